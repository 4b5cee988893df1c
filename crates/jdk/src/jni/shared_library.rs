//! Dynamic loading of shared libraries, including the JDK libraries that the VM calls directly.

use std::ffi::{CString, c_void};
use std::os::unix::ffi::OsStringExt;
use std::sync::OnceLock;

use unstack_classfile::DisplayUtf8;
use unstack_config::get_jdk;
use unstack_platform::dynamic_linker;

/// An open handle from `dlopen`.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct SharedLibrary(usize);

impl SharedLibrary {
    /// Loads the library at `path`. The error is the dynamic linker's message.
    ///
    /// # Safety
    /// The library's initializers must be safe to run.
    pub(super) unsafe fn open(path: Vec<u8>) -> Result<SharedLibrary, String> {
        let path = CString::new(path).map_err(|error| error.to_string())?;
        // SAFETY: guaranteed by the caller.
        match unsafe { dynamic_linker::open_library(&path) } {
            Ok(handle) => Ok(SharedLibrary(handle as usize)),
            Err(message) => Err(DisplayUtf8(&message).to_string()),
        }
    }

    fn open_jdk_library(file_name: &str) -> Result<SharedLibrary, String> {
        let path = get_jdk().home.join("lib").join(file_name).into_os_string().into_vec();
        // SAFETY: the libraries of the JDK are trusted, like its classes.
        unsafe { SharedLibrary::open(path) }
    }

    pub fn open_libjava() -> Result<SharedLibrary, String> {
        static LIBJAVA: OnceLock<Result<SharedLibrary, String>> = OnceLock::new();
        LIBJAVA.get_or_init(|| SharedLibrary::open_jdk_library("libjava.so")).clone()
    }

    pub fn open_libzip() -> Result<SharedLibrary, String> {
        SharedLibrary::open_jdk_library("libzip.so")
    }

    pub(super) fn get_raw_handle(self) -> usize {
        self.0
    }

    /// Returns the address of the symbol `name`.
    pub fn find_symbol(self, name: &str) -> Option<usize> {
        let name = CString::new(name).ok()?;
        // SAFETY: the handle is open: the VM never closes its own, and native code passes only open ones.
        unsafe { dynamic_linker::find_symbol(self.0 as *mut c_void, &name) }
    }
}
