//! The native methods of `java.lang.Class`. Its simple queries are intrinsics.

use unstack_classfile::{ClassFile, DisplayUtf8, FieldType, InnerClass};
use unstack_config::get_jdk;
use unstack_runtime::{Class, Handle, JResult, JavaString, Loader, Thread, error, get_reference, get_vm, set_fields};

use super::get_module;
use super::members::{self, new_mirror_array};
use crate::support::{NativeBuilder, wrap_native};

type ClassFileRef = &'static ClassFile<'static>;

pub fn find_builtin(name: &str) -> Option<NativeBuilder> {
    Some(match name {
        "forName0" => wrap_native(load_class_by_name),
        "getPrimitiveClass" => wrap_native(|thread: &mut Thread, name: Handle| {
            let name = JavaString::from_object(name.get(thread)).to_string();
            let field_type = b"ZBCSIFJDV"
                .iter()
                .filter_map(|&letter| FieldType::from_byte(letter))
                .find(|field_type| field_type.get_name() == name);
            get_vm()
                .get_well_known()
                .get_primitive_class(field_type.ok_or_else(|| thread.throw_new(error::CLASS_NOT_FOUND, &name))?)
                .get_mirror(thread)
        }),
        "initClassName" => wrap_native(|thread: &mut Thread, this: Handle| get_class_name(thread, this)),
        "getSuperclass" => wrap_native(|thread: &mut Thread, class: &'static Class| {
            thread.get_mirror_or_null(class.superclass.filter(|_| !class.is_interface()))
        }),
        "getInterfaces0" => {
            wrap_native(|thread: &mut Thread, class: &'static Class| new_mirror_array(thread, class.interfaces))
        }
        "getSigners" => wrap_native(|thread: &mut Thread, this: Handle| {
            match thread.new_handle(get_reference!(this.get(thread), vmSigners)) {
                signers if signers.is_null() => Ok(signers),
                signers => thread.clone_object(signers),
            }
        }),
        "setSigners" => wrap_native(|thread: &mut Thread, this: Handle, signers: Handle| {
            if this.get_mirrored_class().file.is_some() {
                set_fields!(thread, this, { vmSigners: signers });
            }
            Ok(())
        }),
        "getProtectionDomain0" => wrap_native(get_protection_domain),
        "getEnclosingMethod0" => wrap_class_file_query(get_enclosing_method),
        "getDeclaringClass0" => wrap_class_file_query(get_declaring_class),
        "getSimpleBinaryName0" => wrap_class_file_query(|thread, _, file| {
            thread.intern_or_null(file.find_inner_class_entry().and_then(|entry| file.pool.get_utf8(entry.name).ok()))
        }),
        "getGenericSignature0" => wrap_class_file_query(|thread, _, file| {
            let signature = thread.check_format(file.attributes.get_signature(&file.pool))?;
            thread.intern_or_null(signature)
        }),
        "getRawAnnotations" => wrap_class_file_query(|thread, _, file| {
            thread.new_bytes_or_null(file.attributes.get_annotations(&file.pool))
        }),
        "getRawTypeAnnotations" => wrap_class_file_query(|thread, _, file| {
            thread.new_bytes_or_null(file.attributes.get_type_annotations(&file.pool))
        }),
        "getConstantPool" => wrap_class_file_query(|thread, class, _| {
            let pool_class = unstack_runtime::get_class!(thread, "jdk/internal/reflect/ConstantPool");
            let pool = thread.new_object(pool_class)?;
            set_fields!(thread, pool, { constantPoolOop: class.get_mirror(thread)? });
            Ok(pool)
        }),
        "getDeclaredFields0" => wrap_native(members::get_declared_fields),
        "getDeclaredMethods0" => wrap_native(members::get_declared_methods),
        "getDeclaredConstructors0" => wrap_native(members::get_declared_constructors),
        "getDeclaredClasses0" => wrap_native(get_declared_classes),
        "getRecordComponents0" => wrap_class_file_query(members::get_record_components),
        "isRecord0" => wrap_native(|_: &mut Thread, class: &'static Class| {
            Ok(class
                .file
                .is_some_and(|file| file.major >= 60 && file.attributes.find_by_name(&file.pool, b"Record").is_some()))
        }),
        "getNestHost0" => {
            wrap_native(|thread: &mut Thread, class: &'static Class| class.get_nest_host(thread)?.get_mirror(thread))
        }
        "getNestMembers0" => wrap_native(get_nest_members),
        "getPermittedSubclasses0" => wrap_class_file_query(|thread, class, _| match class.get_permitted_subclasses() {
            Some(permitted) => {
                let subclasses = resolve_loadable_classes(thread, class, permitted.iter())?;
                new_mirror_array(thread, &subclasses)
            }
            None => Ok(Handle::NULL),
        }),
        "getClassFileVersion0" => wrap_native(|_: &mut Thread, class: &'static Class| {
            let version = |file: ClassFileRef| i32::from(file.minor) << 16 | i32::from(file.major);
            Ok(class.file.map_or(get_jdk().get_class_version().into(), version))
        }),
        _ => return None,
    })
}

/// Wraps `body` as a native method that returns null for array classes and primitive types.
fn wrap_class_file_query(body: fn(&mut Thread, &'static Class, ClassFileRef) -> JResult<Handle>) -> NativeBuilder {
    wrap_native(move |thread: &mut Thread, class: &'static Class| {
        class.file.map_or(Ok(Handle::NULL), |file| body(thread, class, file))
    })
}

/// Sets the fields of a newly allocated `mirror`.
pub fn initialize_mirror(thread: &mut Thread, class: &'static Class, mirror: Handle) -> JResult<()> {
    set_fields!(thread, mirror, {
        classLoader: class.loader.get_object(thread),
        module: get_module(thread, class)?,
        componentType: thread.get_mirror_or_null(class.component)?,
    });
    if get_jdk().version >= 25 {
        set_fields!(thread, mirror, { modifiers: class.get_modifiers(), primitive: u8::from(class.is_primitive()) });
    }
    // A generated class has the protection domain of its nest host, and an array class that of its element class.
    let origin = if class.is_vm_generated() { Some(class.get_nest_host(thread)?) } else { class.component };
    if let Some(origin) = origin.filter(|origin| !origin.loader.is_boot()) {
        let origin_mirror = origin.get_mirror(thread)?;
        let domain = get_protection_domain(thread, origin_mirror)?;
        set_protection_domain(thread, mirror, domain);
    }
    Ok(())
}

/// The protection domain stored in `mirror`.
pub fn get_protection_domain(thread: &mut Thread, mirror: Handle) -> JResult<Handle> {
    Ok(thread.new_handle(if get_jdk().version >= 25 {
        get_reference!(mirror.get(thread), protectionDomain)
    } else {
        get_reference!(mirror.get(thread), vmDomain)
    }))
}

pub fn set_protection_domain(thread: &Thread, mirror: Handle, domain: Handle) {
    match get_jdk().version {
        25.. => set_fields!(thread, mirror, { protectionDomain: domain }),
        _ => set_fields!(thread, mirror, { vmDomain: domain }),
    }
}

/// The result of `Class.getName`.
pub fn get_class_name(thread: &mut Thread, mirror: Handle) -> JResult<Handle> {
    if get_reference!(mirror.get(thread), name).is_null() {
        let name = thread.new_string_utf16(&mirror.get_mirrored_class().get_java_name())?;
        set_fields!(thread, mirror, { name: thread.intern_string(name.get(thread)) });
    }
    Ok(thread.new_handle(get_reference!(mirror.get(thread), name)))
}

pub fn has_security_manager(thread: &mut Thread) -> JResult<bool> {
    Ok(get_jdk().version < 25
        && !unstack_runtime::get_field!(thread, "java/lang/System", "security")
            .locate_static(thread)
            .as_slot()
            .is_null())
}

fn load_class_by_name(
    thread: &mut Thread,
    name: Handle,
    should_initialize: bool,
    loader: Handle,
    caller: Handle,
) -> JResult<Handle> {
    let binary_name = JavaString::from_object(thread.require_non_null(name)?.get(thread)).to_mutf8();
    if binary_name.contains(&b'/') {
        return Err(thread.throw_new(error::CLASS_NOT_FOUND, DisplayUtf8(&binary_name)));
    }
    let name = super::loader::to_internal_name(binary_name);
    let is_legal = name.starts_with(b"[")
        || name
            .split(|&byte| byte == b'/')
            .all(|part| !part.is_empty() && !part.contains(&b';') && !part.contains(&b'['));
    let loader = Loader::from_object(thread, loader.get(thread));
    let class = match (is_legal, caller.is_null()) {
        (false, _) => None,
        (true, true) => loader.find_class(thread, &name)?,
        (true, false) => loader.find_class_checked(thread, caller.get_mirrored_class(), &name)?,
    };
    let class = class.ok_or_else(|| thread.throw_new(error::CLASS_NOT_FOUND, DisplayUtf8(&name)))?;
    if should_initialize {
        class.initialize_class(thread)?;
    }
    class.get_mirror(thread)
}

fn get_enclosing_method(thread: &mut Thread, class: &'static Class, file: ClassFileRef) -> JResult<Handle> {
    let Some(enclosing) = thread.check_format(file.attributes.get_enclosing_method(&file.pool))? else {
        return Ok(Handle::NULL);
    };
    let (name, descriptor) = file.pool.get_name_and_type(enclosing.method).ok().unzip();
    let outer = class.resolve_class(thread, enclosing.class)?.get_mirror(thread)?;
    let elements = [outer, thread.intern_or_null(name)?, thread.intern_or_null(descriptor)?];
    thread.new_tuple(&elements)
}

fn iter_inner_class_entries(class: &Class) -> impl Iterator<Item = InnerClass> {
    class.file.into_iter().flat_map(|file| file.attributes.get_inner_classes(&file.pool).unwrap_or_default().iter())
}

/// The `InnerClasses` entries for the members of `outer`.
fn iter_member_class_entries(outer: &Class) -> impl Iterator<Item = InnerClass> {
    iter_inner_class_entries(outer)
        .filter(|entry| outer.get_constant_pool().get_class_name(entry.outer_class) == Ok(outer.name))
}

/// Null for a local or anonymous class, which its enclosing class must still list in `InnerClasses`.
fn get_declaring_class(thread: &mut Thread, class: &'static Class, file: ClassFileRef) -> JResult<Handle> {
    let Some(own_entry) = file.find_inner_class_entry() else { return Ok(Handle::NULL) };
    let is_member = own_entry.outer_class != 0;
    let outer = match thread.check_format(file.attributes.get_enclosing_method(&file.pool))? {
        _ if is_member => class.resolve_class(thread, own_entry.outer_class)?,
        Some(enclosing) => class.resolve_class(thread, enclosing.class)?,
        None => return Ok(Handle::NULL),
    };
    for entry in iter_inner_class_entries(outer) {
        let get_name = |index| outer.get_constant_pool().get_class_name(index).ok();
        if get_name(entry.inner_class) == Some(class.name)
            && get_name(entry.outer_class) == is_member.then_some(outer.name)
            && outer.resolve_class(thread, entry.inner_class)? == class
        {
            return thread.get_mirror_or_null(is_member.then_some(outer));
        }
    }
    let message = format_args!("{outer} and {class} disagree on InnerClasses attribute");
    Err(thread.throw_new(error::INCOMPATIBLE_CLASS_CHANGE, message))
}

fn get_declared_classes(thread: &mut Thread, class: &'static Class) -> JResult<Handle> {
    let members = iter_member_class_entries(class).map(|entry| class.resolve_class(thread, entry.inner_class));
    let members = members.collect::<JResult<Vec<_>>>()?;
    new_mirror_array(thread, &members)
}

/// Resolves the constant pool `indices` of `class`, omitting the classes that fail to load.
fn resolve_loadable_classes(
    thread: &mut Thread,
    class: &'static Class,
    indices: impl Iterator<Item = u16>,
) -> JResult<Vec<&'static Class>> {
    indices
        .filter_map(|index| match class.resolve_class(thread, index) {
            Err(_) if !thread.is_pending_instance_of("java/lang/VirtualMachineError") => {
                thread.catch_exception();
                None
            }
            result => Some(result),
        })
        .collect()
}

fn get_nest_members(thread: &mut Thread, class: &'static Class) -> JResult<Handle> {
    let host = class.get_nest_host(thread)?;
    let member_indices =
        host.file.filter(|file| file.major >= 55).map(|file| file.attributes.get_nest_members(&file.pool));
    let member_indices = thread.check_format(member_indices.transpose())?.unwrap_or_default();
    let mut members = vec![host];
    for member in resolve_loadable_classes(thread, host, member_indices.iter())? {
        if member.get_nest_host(thread)? == host {
            members.push(member);
        }
    }
    new_mirror_array(thread, &members)
}
