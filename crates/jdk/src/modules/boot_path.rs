//! The boot class path. The search order is `--patch-module`, the runtime image, then `-Xbootclasspath/a`.

use std::borrow::Cow;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::sync::LazyLock;

use parking_lot::Mutex;
use unstack_classfile::{ClassSource, DisplayUtf8, get_package_name};
use unstack_config::get_jdk;
use unstack_runtime::get_vm;

use crate::options::settings::get_settings;

type PathEntry = (&'static [u8], Mutex<ClassSource>);

/// Skips the entries of `path_list` that cannot be opened.
fn open_path_list(path_list: &'static [u8]) -> Vec<PathEntry> {
    path_list
        .split(|&byte| byte == b':')
        .filter_map(|name| Some((name, ClassSource::open(OsStr::from_bytes(name)).ok()?.into())))
        .collect()
}

type ModulePatch = (&'static [u8], Vec<PathEntry>);

static PATCHES: LazyLock<Vec<ModulePatch>> =
    LazyLock::new(|| get_settings().iter_patches().map(|(module, path)| (module, open_path_list(path))).collect());

static APPENDED_ENTRIES: LazyLock<Vec<PathEntry>> = LazyLock::new(|| {
    get_settings().properties.get(&b"jdk.boot.class.path.append"[..]).map_or(Vec::new(), |path| open_path_list(path))
});

/// Opens the jars before the program runs, so that it cannot replace them or exhaust the file descriptors first.
pub fn open_entries() {
    LazyLock::force(&PATCHES);
    LazyLock::force(&APPENDED_ENTRIES);
}

fn find_in_entries(entries: &[PathEntry], name: &[u8]) -> Option<Cow<'static, [u8]>> {
    entries.iter().find_map(|entry| entry.1.lock().find_class(name).ok()?).map(Cow::Owned)
}

fn find_in_module(module: &[u8], name: &[u8]) -> Option<Cow<'static, [u8]>> {
    let patched = PATCHES.iter().filter(|patch| patch.0 == module).find_map(|patch| find_in_entries(&patch.1, name));
    patched.or_else(|| get_jdk().image.find_class(module, name).map(Cow::Borrowed))
}

/// The class file for `name`. In the image, searches only `java.base` and the modules defined to the boot loader.
pub fn find_class_bytes(name: &[u8]) -> Option<Cow<'static, [u8]>> {
    find_in_module(b"java.base", name).or_else(|| {
        let package = get_package_name(name);
        if get_vm().get_boot_loader().find_package(package).is_none() {
            return find_in_entries(&APPENDED_ENTRIES, name);
        }
        match get_jdk().image.find_package_module(package) {
            Some(module) => find_in_module(module, name),
            None => PATCHES.iter().find_map(|patch| find_in_entries(&patch.1, name)),
        }
    })
}

/// The module URL or appended entry that contains the class `name`. `None` for a proxy class.
pub fn find_class_location(name: &[u8]) -> Option<String> {
    match get_vm().get_boot_loader().find_package(get_package_name(name)) {
        Some(_) => Some(format!("jrt:/{}", DisplayUtf8(get_jdk().image.find_package_module(get_package_name(name))?))),
        None => APPENDED_ENTRIES
            .iter()
            .find(|entry| entry.1.lock().contains_class(name))
            .map(|entry| String::from_utf8_lossy(entry.0).into()),
    }
}
