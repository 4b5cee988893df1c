//! The system properties that the VM defines.

use std::os::unix::ffi::{OsStrExt, OsStringExt};

use unstack_config::get_jdk;
use unstack_platform::dynamic_linker;
use unstack_runtime::{Handle, JResult, Thread, get_vm};

use crate::jni::new_platform_string;
use crate::options::settings::get_settings;

pub fn new_platform_string_array<T: AsRef<[u8]>>(thread: &mut Thread, strings: &[T]) -> JResult<Handle> {
    thread.new_object_array(get_vm().get_well_known().string, strings, |thread, string| {
        new_platform_string(thread, string.as_ref())
    })
}

/// Returns alternating keys and values. A later entry overrides an earlier one with the same key.
pub fn get_vm_properties(thread: &mut Thread) -> JResult<Handle> {
    let (home, version) = (&get_jdk().home, get_jdk().version.to_string());
    let get_option = |key: &str| get_settings().properties.get(key.as_bytes()).cloned();
    let join_paths = |paths: [Option<Vec<u8>>; 2]| paths.into_iter().flatten().collect::<Vec<_>>().join(&b':');
    let library_path = join_paths([
        std::env::var_os("LD_LIBRARY_PATH").map(OsStringExt::into_vec),
        Some(dynamic_linker::get_default_library_path().into()),
    ]);
    // The option only appends to it, since the JDK loads its own libraries from this path.
    let boot_library_path =
        join_paths([Some(home.join("lib").into_os_string().into_vec()), get_option("sun.boot.library.path")]);
    let defaults: [(&str, &[u8]); _] =
        [("java.home", home.as_os_str().as_bytes()), ("java.class.path", b""), ("java.library.path", &library_path)];
    // JDK 25 would shape text through the foreign-function API.
    let defaults =
        defaults.into_iter().chain((get_jdk().version >= 25).then_some(("sun.font.layout.ffm", &b"false"[..])));
    let read_only: [(&str, &[u8]); _] = [
        ("sun.boot.library.path", &boot_library_path),
        ("java.vm.specification.name", b"Java Virtual Machine Specification"),
        ("java.vm.specification.vendor", b"Oracle Corporation"),
        ("java.vm.specification.version", version.as_bytes()),
        ("java.vm.name", b"unstack 64-Bit VM"),
        ("java.vm.vendor", b"unstack"),
        // Libraries parse this as the version of the JDK.
        ("java.vm.version", get_jdk().runtime_version.as_bytes()),
        ("java.vm.info", concat!("interpreted mode, unstack ", env!("CARGO_PKG_VERSION")).as_bytes()),
        ("jdk.debug", b"release"),
    ];
    let user_properties = get_settings().properties.iter().flat_map(|(key, value)| [&key[..], value]);
    let flatten = |(key, value): (&'static str, _)| [key.as_bytes(), value];
    let keys_and_values: Vec<_> =
        defaults.flat_map(flatten).chain(user_properties).chain(read_only.into_iter().flat_map(flatten)).collect();
    new_platform_string_array(thread, &keys_and_values)
}
