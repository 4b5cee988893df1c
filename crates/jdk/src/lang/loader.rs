//! The native methods of `java.lang.ClassLoader`, and the VM's upcalls to `loadClass`.

use unstack_classfile::{get_package_name, mutf8};
use unstack_heap::Address;
use unstack_runtime::{
    Class, ClassDefinition, Handle, HiddenClassOptions, JResult, JavaString, Loader, Thread, Value, error,
    get_reference, get_vm, locate_field, set_fields,
};

use super::class::{has_security_manager, set_protection_domain};
use super::loader_fast_path;
use crate::modules::lazy_module_graph;
use crate::support::{NativeBuilder, wrap_native};

const PLATFORM_LOADER: &str = "jdk/internal/loader/ClassLoaders$PlatformClassLoader";
const APPLICATION_LOADER: &str = "jdk/internal/loader/ClassLoaders$AppClassLoader";

/// The flags of `defineClass0`.
const NESTMATE: i32 = 1;
const HIDDEN: i32 = 2;
const STRONG: i32 = 4;

pub fn find_builtin(name: &str) -> Option<NativeBuilder> {
    Some(match name {
        "defineClass0" => wrap_native(define_for_lookup),
        "defineClass1" => wrap_native(define_from_array),
        "defineClass2" => wrap_native(define_from_buffer),
        "findBootstrapClass" => {
            wrap_native(|thread: &mut Thread, name: Handle| match read_internal_name(thread, name) {
                Some(name) => {
                    let class = get_vm().get_boot_loader().find_class(thread, &name)?;
                    thread.get_mirror_or_null(class)
                }
                None => Ok(Handle::NULL),
            })
        }
        "findLoadedClass0" => wrap_native(|thread: &mut Thread, this: Handle, name: Handle| {
            let (loader, Some(name)) =
                (Loader::from_object(thread, this.get(thread)), read_internal_name(thread, name))
            else {
                return Ok(Handle::NULL);
            };
            lazy_module_graph::notify_class_load(thread, &name);
            let class = loader
                .find_loaded_class(&name)
                .map_or_else(|| loader_fast_path::try_define_class(thread, loader, &name), |class| Ok(Some(class)));
            thread.get_mirror_or_null(class?)
        }),
        _ => return None,
    })
}

pub fn to_internal_name(mut name: Vec<u8>) -> Vec<u8> {
    name.iter_mut().filter(|byte| **byte == b'.').for_each(|byte| *byte = b'/');
    name
}

fn read_internal_name(thread: &Thread, string: Handle) -> Option<Vec<u8>> {
    (!string.is_null()).then(|| to_internal_name(JavaString::from_object(string.get(thread)).to_mutf8()))
}

/// Classifies a loader by the JDK class of its Java object.
pub trait LoaderExt {
    fn is_instance_of(&self, thread: &Thread, class: &str) -> bool;
    /// Whether only the JDK defines classes with this loader.
    fn is_privileged(&self, thread: &Thread) -> bool;
    fn is_builtin(&self, thread: &Thread) -> bool;
}

impl LoaderExt for Loader {
    fn is_instance_of(&self, thread: &Thread, class: &str) -> bool {
        !self.is_boot() && Class::from_object(self.get_object(thread)).is_boot_class(class)
    }

    fn is_privileged(&self, thread: &Thread) -> bool {
        self.is_boot() || self.is_instance_of(thread, PLATFORM_LOADER)
    }

    fn is_builtin(&self, thread: &Thread) -> bool {
        self.is_privileged(thread) || self.is_instance_of(thread, APPLICATION_LOADER)
    }
}

/// Loads the class `name` through a non-boot `loader`, and returns its mirror or null.
pub fn load_class(thread: &mut Thread, loader: &'static Loader, name: &[u8]) -> JResult<Handle> {
    // A built-in loader would only delegate the request, unless a security manager checks it first.
    let is_early = lazy_module_graph::is_deferred() && name.starts_with(b"java/");
    if loader.is_builtin(thread)
        && (is_early || get_vm().get_boot_loader().find_package(get_package_name(name)).is_some())
        && !has_security_manager(thread)?
        && let Some(class) = get_vm().get_boot_loader().find_class(thread, name)?
    {
        return class.get_mirror(thread);
    }
    let object = thread.new_handle(loader.get_object(thread));
    let call_load_class = |thread: &mut Thread| {
        let load = unstack_runtime::get_method!(
            thread,
            "java/lang/ClassLoader",
            "loadClass",
            "(Ljava/lang/String;)Ljava/lang/Class;"
        );
        let binary_name =
            mutf8::decode_to_utf16(name).map(|unit| if unit == u16::from(b'/') { b'.'.into() } else { unit });
        let name = thread.new_string_utf16(&binary_name.collect::<Vec<_>>())?;
        thread.call_virtual(load, &[object.into(), name.into()]).map(Value::to_rust)
    };
    // A loader that has not registered as parallel capable relies on the VM to hold its lock.
    match get_reference!(object.get(thread), parallelLockMap).is_null() {
        true => thread.with_monitor(object, |thread| match loader.find_loaded_class(name) {
            Some(class) => class.get_mirror(thread),
            None => call_load_class(thread),
        }),
        false => call_load_class(thread),
    }
}

/// The parameters of a class definition, other than the class file bytes.
#[derive(Default)]
struct DefineRequest {
    loader: Handle,
    name: Option<Vec<u8>>,
    domain: Handle,
    source: Handle,
    hidden_options: Option<HiddenClassOptions>,
}

impl DefineRequest {
    fn define_class(self, thread: &mut Thread, bytes: Vec<u8>) -> JResult<Handle> {
        let loader = Loader::from_object(thread, self.loader.get(thread));
        let source = (!self.source.is_null()).then(|| JavaString::from_object(self.source.get(thread)).to_string());
        let is_from_image =
            source.as_ref().is_some_and(|source| source.starts_with("jrt:/")) && loader.is_builtin(thread);
        // Reflection's generated accessors use private members and call other classes' constructors.
        let skips_access_checks = loader.is_instance_of(thread, "jdk/internal/reflect/DelegatingClassLoader");
        let definition = ClassDefinition {
            bytes: bytes.into(),
            name: self.name.as_deref(),
            is_trusted: skips_access_checks || loader.is_privileged(thread) || is_from_image,
            skips_access_checks,
            hidden_options: self.hidden_options,
            source: source.as_deref(),
        };
        let class = loader.define_class(thread, definition)?;
        if let Some(package) = loader.find_package(class.get_package_name()).filter(|_| is_from_image) {
            package.image_domain.get_or_init(|| class.allocate_root_slot(thread, self.domain.get(thread)));
        }
        let mirror = class.get_mirror(thread)?;
        set_protection_domain(thread, mirror, self.domain);
        Ok(mirror)
    }
}

/// JNI's `DefineClass`.
pub fn define_class(
    thread: &mut Thread,
    loader: Handle,
    name: Option<&[u8]>,
    bytes: Vec<u8>,
) -> JResult<&'static Class> {
    let request = DefineRequest { loader, name: name.map(Vec::from), ..DefineRequest::default() };
    Ok(request.define_class(thread, bytes)?.get_mirrored_class())
}

fn copy_array_range(thread: &mut Thread, array: Handle, start: i32, length: i32) -> JResult<Vec<u8>> {
    let bytes = thread.require_non_null(array)?.get(thread).as_array::<u8>();
    let range = bytes.get(start as usize..).and_then(|rest| rest.get(..length as usize)).map(Vec::from);
    range.ok_or_else(|| thread.throw_without_message(error::ARRAY_INDEX))
}

#[expect(clippy::too_many_arguments, reason = "matches the Java method's signature")]
pub fn define_from_array(
    thread: &mut Thread,
    loader: Handle,
    name: Handle,
    array: Handle,
    start: i32,
    length: i32,
    domain: Handle,
    source: Handle,
) -> JResult<Handle> {
    let bytes = copy_array_range(thread, array, start, length)?;
    DefineRequest { loader, name: read_internal_name(thread, name), domain, source, hidden_options: None }
        .define_class(thread, bytes)
}

/// `defineClass2`, which only `ClassLoader` calls.
#[expect(clippy::too_many_arguments, reason = "matches the Java method's signature")]
fn define_from_buffer(
    thread: &mut Thread,
    loader: Handle,
    name: Handle,
    buffer: Handle,
    start: i32,
    length: i32,
    domain: Handle,
    source: Handle,
) -> JResult<Handle> {
    let mut bytes = vec![0; length as usize];
    let source_address =
        Address(locate_field!(buffer.get(thread), address).load::<u64>() as usize).add_offset(start as usize);
    // SAFETY: `ClassLoader` passes a range of a direct buffer, which `buffer` keeps allocated. `bytes` has that length.
    unsafe { Address(bytes.as_mut_ptr() as usize).copy_bytes_from(source_address, bytes.len()) };
    DefineRequest { loader, name: read_internal_name(thread, name), domain, source, hidden_options: None }
        .define_class(thread, bytes)
}

#[expect(clippy::too_many_arguments, reason = "matches the Java method's signature")]
fn define_for_lookup(
    thread: &mut Thread,
    loader: Handle,
    lookup: Handle,
    name: Handle,
    array: Handle,
    start: i32,
    length: i32,
    domain: Handle,
    should_initialize: bool,
    flags: i32,
    class_data: Handle,
) -> JResult<Handle> {
    let nest_host = (flags & NESTMATE != 0).then_some(thread.get_mirrored_class(lookup)?);
    let hidden_options =
        (flags & HIDDEN != 0).then_some(HiddenClassOptions { nestmate: nest_host, is_strong: flags & STRONG != 0 });
    let request =
        DefineRequest { loader, name: read_internal_name(thread, name), domain, source: Handle::NULL, hidden_options };
    let bytes = copy_array_range(thread, array, start, length)?;
    let mirror = request.define_class(thread, bytes)?;
    set_fields!(thread, mirror, { classData: class_data });
    let class = mirror.get_mirrored_class();
    if should_initialize { class.initialize_class(thread) } else { class.link_class(thread) }.map(|()| mirror)
}
