//! Class loader fast path: defines classes for the built-in loaders without running most of their Java code.
//!
//! Java loads the first class of each package from each module, jar or directory. That defines the package, checks
//! its sealing and creates its protection domain, which the package's other classes then share.
//!
//! Invariant: a class gets the bytes that the loader would have read now. So the contents of the class path are never
//! cached, and wherever the loader might choose differently, its Java code runs.

use std::fs;
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::LazyLock;

use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use unstack_classfile::get_package_name;
use unstack_config::get_jdk;
use unstack_heap::Ref;
use unstack_runtime::{Class, ClassDefinition, Handle, JResult, JavaString, Loader, Thread, get_reference, get_vm};

use super::LoaderExt;
use super::class::{get_protection_domain, set_protection_domain};
use super::open_jar::{MAX_ENTRY_SIZE, OpenJar};
use crate::options::settings::get_settings;

/// The index of a class path entry, and the name of a package in it.
type PackageKey = (usize, Vec<u8>);

/// The name of the first class that was requested in each package.
static FIRST_CLASSES: LazyLock<Mutex<FxHashMap<PackageKey, Vec<u8>>>> = LazyLock::new(Mutex::default);

/// Defines the class that `loadClass` is about to search for. `loadClass` has just acquired the lock for `name`, and
/// calls `findLoadedClass` first.
pub fn try_define_class(thread: &mut Thread, loader: &'static Loader, name: &[u8]) -> JResult<Option<&'static Class>> {
    if loader.is_boot() || !loader.is_builtin(thread) || !is_called_by_load_class(thread) {
        return Ok(None);
    }
    let (bytes, source, domain) = match loader.find_package(get_package_name(name)) {
        Some(package) => {
            let image = &get_jdk().image;
            let bytes =
                image.find_package_module(get_package_name(name)).and_then(|module| image.find_class(module, name));
            let is_unpatched = get_settings().iter_patches().next().is_none();
            let Some((bytes, domain)) = bytes.zip(package.image_domain.get()).filter(|_| is_unpatched) else {
                return Ok(None);
            };
            (bytes.into(), "jrt:/".into(), Handle::from_root_slot(domain))
        }
        None => {
            let Some((bytes, source, first_class)) = read_from_class_path(thread, loader, name) else {
                return Ok(None);
            };
            if get_vm().get_boot_loader().find_class(thread, name)?.is_some() {
                return Ok(None);
            }
            let first_mirror = first_class.get_mirror(thread)?;
            (bytes.into(), source, get_protection_domain(thread, first_mirror)?)
        }
    };
    let trusted = source == "jrt:/";
    let definition = ClassDefinition {
        bytes,
        name: Some(name),
        is_trusted: trusted,
        skips_access_checks: false,
        hidden_options: None,
        source: Some(&source),
    };
    let class = loader.define_class(thread, definition)?;
    let mirror = class.get_mirror(thread)?;
    set_protection_domain(thread, mirror, domain);
    Ok(Some(class))
}

/// Whether `findLoadedClass` was called by `loadClass`.
fn is_called_by_load_class(thread: &Thread) -> bool {
    let (mut depth, mut is_loading) = (0, false);
    thread.for_each_virtual_frame(|frame| {
        depth += 1;
        is_loading = frame.method.get_name() == b"loadClassOrNull" && frame.method.class.loader.is_boot();
        if depth == 3 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    is_loading
}

/// The bytes of the class `name`, their source, and a loaded class from the same package and class path entry.
fn read_from_class_path(
    thread: &Thread,
    loader: &'static Loader,
    name: &[u8],
) -> Option<(Vec<u8>, String, &'static Class)> {
    let class_path = Some(get_reference!(loader.get_object(thread), ucp))
        .filter(|path| !path.is_null() && !loader.is_privileged(thread))?;
    // Java's encoding of other file names depends on the locale.
    let file_name = format!("{}.class", str::from_utf8(name).ok().filter(|name| name.is_ascii())?);
    let find_first_class = |index| {
        let first_name =
            FIRST_CLASSES.lock().entry((index, get_package_name(name).into())).or_insert_with(|| name.into()).clone();
        loader.find_loaded_class(&first_name).filter(|first_class| std::ptr::eq(first_class.loader, loader))
    };
    let readers = get_reference!(get_reference!(class_path, loaders), elementData);
    let readers = readers.get_element_slots().iter().map(|slot| slot.get(thread));
    for (index, reader) in readers.take_while(|reader| !reader.is_null()).enumerate() {
        if let Some(jar_file) = get_jar_file(reader) {
            let jar = OpenJar::new(jar_file)?;
            let Some(entry) = jar.find_entry(&file_name)? else { continue };
            let first_class = find_first_class(index).filter(|_| !jar.is_verified())?;
            let path = if get_jdk().version >= 25 {
                get_reference!(jar_file, filePath)
            } else {
                get_reference!(jar_file, name)
            };
            return Some((jar.read_entry(entry)?, format!("file:{}", JavaString::from_object(path)), first_class));
        }
        Class::from_object(reader).is_boot_class("jdk/internal/loader/URLClassPath$FileLoader").then_some(())?;
        let directory = JavaString::from_object(get_reference!(get_reference!(reader, dir), path)).to_string();
        let path = format!("{directory}/{file_name}");
        let Ok(metadata) = fs::metadata(&path) else {
            (directory.is_ascii() || Path::new(&directory).is_dir()).then_some(())?;
            continue;
        };
        let first_class =
            find_first_class(index).filter(|_| metadata.is_file() && metadata.len() <= MAX_ENTRY_SIZE as u64)?;
        return Some((fs::read(path).ok()?, format!("file:{directory}/"), first_class));
    }
    None
}

/// The `JarFile` of a `URLClassPath` `reader`, unless a jar index lets it load from other jars.
fn get_jar_file(reader: Ref) -> Option<Ref> {
    Class::from_object(reader).is_boot_class("jdk/internal/loader/URLClassPath$JarLoader").then_some(())?;
    Some(get_reference!(reader, jar))
        .filter(|jar| !jar.is_null() && (get_jdk().version > 17 || get_reference!(reader, index).is_null()))
}
