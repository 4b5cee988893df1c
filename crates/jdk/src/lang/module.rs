//! Modules. The VM records each package's module, and calls Java to check readability and qualified exports.

use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;

use unstack_classfile::ExternalName;
use unstack_config::get_jdk;
use unstack_heap::{Ref, RefSlot};
use unstack_runtime::{
    Class, Handle, JResult, JavaString, Loader, Package, Thread, Value, get_reference, get_vm, set_fields,
};

use super::LoaderExt;
use crate::modules::{boot_path, lazy_module_graph};
use crate::support::{NativeBuilder, wrap_native};

const MODULE_CLASS: &str = "java/lang/Module";

static JAVA_BASE: OnceLock<&RefSlot> = OnceLock::new();
static BOOT_UNNAMED: OnceLock<&RefSlot> = OnceLock::new();

pub fn find_builtin(name: &str) -> Option<NativeBuilder> {
    Some(match name {
        "defineModule0" => wrap_native(define_module),
        "addReads0" | "addExports0" | "addExportsToAllUnnamed0" => wrap_native(|_: &mut Thread| Ok(())),
        "addExportsToAll0" => wrap_native(|thread: &mut Thread, module: Handle, name: Handle| {
            let loader = Loader::from_object(thread, get_reference!(module.get(thread), loader));
            loader
                .find_package(&read_package_name(name.get(thread)))
                .inspect(|package| package.is_exported.store(true, Relaxed));
            Ok(())
        }),
        "setBootLoaderUnnamedModule0" => wrap_native(|thread: &mut Thread, module: Handle| {
            BOOT_UNNAMED
                .get_or_init(|| get_vm().heap.strong_globals.allocate_slot(&thread.mutator, module.get(thread)));
            Ok(())
        }),
        "getSystemPackageNames" => wrap_native(|thread: &mut Thread| {
            let packages: indexmap::IndexSet<_> =
                iter_boot_class_locations(|_| true).map(|(class, _)| class.get_package_name()).collect();
            thread.new_object_array(get_vm().get_well_known().string, packages, |thread, name| {
                thread.new_string_mutf8(name)
            })
        }),
        "getSystemPackageLocation" => wrap_native(|thread: &mut Thread, name: Handle| {
            let name = read_package_name(name.get(thread));
            // Java caches only successful lookups, so a miss must not scan every class.
            let first = get_vm()
                .has_boot_class_in(&name)
                .then(|| iter_boot_class_locations(|class| class.get_package_name() == name).next())
                .flatten();
            first.map_or(Ok(Handle::NULL), |(_, location)| thread.new_string(&location))
        }),
        _ => return None,
    })
}

/// The classes that the boot loader read from the boot class path and that satisfy `is_match`, with their locations.
fn iter_boot_class_locations(is_match: impl Fn(&Class) -> bool) -> impl Iterator<Item = (&'static Class, String)> {
    let is_candidate =
        move |class: &&Class| class.loader.is_boot() && class.file.is_some() && !class.is_hidden && is_match(class);
    get_vm()
        .get_loaded_classes()
        .into_iter()
        .filter(is_candidate)
        .filter_map(|class| Some((class, boot_path::find_class_location(class.name)?)))
}

fn read_package_name(string: Ref) -> Vec<u8> {
    super::loader::to_internal_name(JavaString::from_object(string).to_mutf8())
}

fn read_optional_string(string: Ref) -> Option<String> {
    (!string.is_null()).then(|| JavaString::from_object(string).to_string())
}

fn define_module(
    thread: &mut Thread,
    module: Handle,
    _: bool,
    version: Handle,
    _: Handle,
    packages: Handle,
) -> JResult<()> {
    let loader = Loader::from_object(thread, get_reference!(module.get(thread), loader));
    let is_base = loader.is_boot()
        && read_optional_string(get_reference!(module.get(thread), name)).is_some_and(|name| name == "java.base");
    let slot = if is_base { register_java_base(thread, module) } else { loader.loader_data.allocate_root_slot() };
    if !is_base {
        thread.mutator.store_reference(slot, module.get(thread));
    }
    set_fields!(thread, slot.get(thread), {
        vmVersion: version,
        descriptor: get_reference!(module.get(thread), descriptor),
    });
    let names = packages.get(thread).get_element_slots().iter().map(|slot| read_package_name(slot.get(thread)));
    if let Err((package, owner)) = loader.add_packages(names.collect(), slot) {
        let [name, owner] = [module.get(thread), owner.get(thread)]
            .map(|object| read_optional_string(get_reference!(object, name)).unwrap_or_default());
        let message = format_args!(
            "Package {} for module {name} is already in another module, {owner}, defined to the class loader",
            ExternalName(&package)
        );
        return Err(thread.throw_new("java/lang/IllegalStateException", message));
    }
    Ok(())
}

/// Assigns `module` to every loaded class, unless `java.base` already has an object. Returns that object's root slot.
fn register_java_base(thread: &Thread, module: Handle) -> &'static RefSlot {
    JAVA_BASE.get_or_init(|| {
        for mirror in get_vm().get_loaded_classes().iter().map(|class| class.get_mirror_slot().get(thread)) {
            if !mirror.is_null() && get_reference!(mirror, module).is_null() {
                set_fields!(thread, mirror, { module: module });
            }
        }
        get_vm().heap.strong_globals.allocate_slot(&thread.mutator, module.get(thread))
    })
}

/// Creates the `Module` object of `java.base` before its definition, which sets the remaining fields.
pub fn create_java_base_stub(thread: &mut Thread) -> JResult<()> {
    let class = unstack_runtime::get_class!(thread, MODULE_CLASS);
    let module = thread.new_object(class)?;
    set_fields!(thread, module, { name: thread.intern_mutf8(b"java.base")?, enableNativeAccess: 1u8 });
    register_java_base(thread, module);
    Ok(())
}

/// A class's `java.lang.Module`; null until `java.base` is defined.
fn get_module_ref<'t>(thread: &'t Thread, class: &Class) -> Ref<'t> {
    let class = class.get_element_class();
    match class.loader.find_package(class.get_package_name()) {
        Some(package) => package.module.get(thread),
        None if !class.loader.is_boot() => get_reference!(class.loader.get_object(thread), unnamedModule),
        None if class.is_primitive() || class.loader.find_package(b"java/lang").is_none() => {
            JAVA_BASE.get().map_or(Ref::NULL, |slot| slot.get(thread))
        }
        None => BOOT_UNNAMED.get().map_or(Ref::NULL, |slot| slot.get(thread)),
    }
}

pub fn get_module(thread: &Thread, class: &'static Class) -> JResult<Handle> {
    Ok(thread.new_handle(get_module_ref(thread, class)))
}

pub fn is_same_module(thread: &Thread, a: &'static Class, b: &'static Class) -> JResult<bool> {
    Ok(get_module_ref(thread, a) == get_module_ref(thread, b))
}

/// The error message if the module system denies `from` access to the public class `to`.
pub fn get_module_access_error(
    thread: &mut Thread,
    from: &'static Class,
    to: &'static Class,
) -> JResult<Option<String>> {
    // All of the `java` packages of `java.base` are exported.
    if !from.loader.is_boot() && to.loader.is_boot() && !to.name.starts_with(b"java/") {
        lazy_module_graph::build_module_graph(thread);
    }
    let is_exported_to_all = |package: &Package| package.is_exported.load(Relaxed);
    let is_exported = to.loader.find_package(to.get_package_name()).is_none_or(is_exported_to_all);
    if is_exported && from.loader.find_package(from.get_package_name()).is_none() {
        return Ok(None);
    }
    thread.with_handle_scope(|thread| {
        let (from_module, to_module) = (get_module(thread, from)?, get_module(thread, to)?);
        if from_module.is_same_object(to_module) {
            return Ok(None);
        }
        let can_read = unstack_runtime::get_method!(thread, MODULE_CLASS, "canRead", "(Ljava/lang/Module;)Z");
        let exports =
            unstack_runtime::get_method!(thread, MODULE_CLASS, "isExported", "(Ljava/lang/String;Ljava/lang/Module;)Z");
        let package = ExternalName(to.get_package_name()).to_string();
        let reads = thread.call_method(can_read, &[from_module.into(), to_module.into()])?.to_rust();
        let mut call_is_exported = || {
            let name = thread.new_string(&package)?;
            thread.call_method(exports, &[to_module.into(), name.into(), from_module.into()]).map(Value::to_rust)
        };
        if reads && (is_exported || call_is_exported()?) {
            return Ok(None);
        }
        let [from_module, to_module] = [from_module, to_module].map(|module| {
            match read_optional_string(get_reference!(module.get(thread), name)) {
                Some(name) => format!("module {name}"),
                None => format!("unnamed module @{:#x}", thread.get_identity_hash(module.get(thread))),
            }
        });
        let reason = match reads {
            true => format!("{to_module} does not export {package} to {from_module}"),
            false => format!("{from_module} does not read {to_module}"),
        };
        Ok(Some(format!("class {from} (in {from_module}) cannot access class {to} (in {to_module}) because {reason}")))
    })
}

/// A loader's name for messages, such as `'app'`.
pub fn describe_loader(thread: &Thread, loader: &'static Loader) -> String {
    match loader.get_object(thread) {
        Ref::NULL => "'bootstrap'".into(),
        object => read_optional_string(get_reference!(object, nameAndId))
            .unwrap_or_else(|| Class::from_object(object).to_string()),
    }
}

/// Describes the modules and loaders of `classes`, as in "A and B are in unnamed module of loader 'app'".
pub fn describe_origins(thread: &Thread, classes: &[&'static Class], with_parents: bool) -> JResult<String> {
    let describe = |class| describe_origin(thread, class, with_parents);
    if let &[first, second] = classes
        && is_same_module(thread, first, second)?
    {
        return Ok(format!("{first} and {second} are in {}", describe(first)));
    }
    let descriptions = classes.iter().map(|class| format!("{class} is in {}", describe(class)));
    Ok(descriptions.collect::<Vec<_>>().join("; "))
}

fn describe_origin(thread: &Thread, class: &Class, with_parent: bool) -> String {
    let (module, loader) = (get_module_ref(thread, class), class.loader);
    let name =
        if module.is_null() { Some("java.base".into()) } else { read_optional_string(get_reference!(module, name)) };
    let is_jdk =
        || loader.is_builtin(thread) && get_jdk().image.find_package_module(class.get_package_name()).is_some();
    let version = if module.is_null() || loader.is_boot() || is_jdk() {
        None
    } else {
        read_optional_string(get_reference!(module, vmVersion))
    };
    let module = match (name, version) {
        (None, _) => "unnamed module".into(),
        (Some(name), None) => format!("module {name}"),
        (Some(name), Some(version)) => format!("module {name}@{version}"),
    };
    let parent = (with_parent && !loader.is_builtin(thread)).then(|| {
        let parent = Loader::from_object(thread, get_reference!(loader.get_object(thread), parent));
        format!(", parent loader {}", describe_loader(thread, parent))
    });
    format!("{module} of loader {}{}", describe_loader(thread, loader), parent.unwrap_or_default())
}
