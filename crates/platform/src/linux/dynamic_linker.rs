//! Dynamic loading of shared libraries.

use std::ffi::{CStr, c_void};

use crate::cpu::MULTIARCH_TUPLE;

/// The union of the directories that Linux builds of HotSpot search for JNI libraries, separated by colons.
pub fn get_default_library_path() -> String {
    format!(
        "/usr/java/packages/lib:/usr/lib/{MULTIARCH_TUPLE}/jni:/lib/{MULTIARCH_TUPLE}:/usr/lib/{MULTIARCH_TUPLE}:\
        /usr/lib/jni:/usr/lib64:/lib64:/lib:/usr/lib"
    )
}

/// Loads the library at `path`, and returns its handle or the dynamic linker's error message.
///
/// # Safety
/// The library's initializers must be safe to run.
pub unsafe fn open_library(path: &CStr) -> Result<*mut c_void, Vec<u8>> {
    // SAFETY: guaranteed by the caller.
    let library = unsafe { libc::dlopen(path.as_ptr(), libc::RTLD_LAZY) };
    if !library.is_null() {
        return Ok(library);
    }
    // SAFETY: the message is null, or a C string that is valid until this thread next calls the dynamic linker.
    unsafe {
        let message = libc::dlerror();
        Err(if message.is_null() { Vec::new() } else { CStr::from_ptr(message).to_bytes().to_vec() })
    }
}

/// Returns the address of the symbol `name`.
///
/// # Safety
/// `library` must be an open handle.
pub unsafe fn find_symbol(library: *mut c_void, name: &CStr) -> Option<usize> {
    // SAFETY: guaranteed by the caller.
    Some(unsafe { libc::dlsym(library, name.as_ptr()) } as usize).filter(|&address| address != 0)
}

/// # Safety
/// `library` must be an open handle. Neither it nor its symbols may be used afterward.
pub unsafe fn close_library(library: *mut c_void) {
    // SAFETY: guaranteed by the caller.
    unsafe { libc::dlclose(library) };
}
