//! POSIX threads: stack bounds, CPU time and names.

use std::mem::MaybeUninit;
use std::os::unix::thread::JoinHandleExt;
use std::thread::JoinHandle;
use std::time::Duration;

use super::clock::read_clock;

/// An OS thread, which may have exited.
#[derive(Clone, Copy)]
pub struct NativeThread {
    pthread: libc::pthread_t,
    stack_end: usize,
    cpu_clock: Option<libc::clockid_t>,
}

impl NativeThread {
    pub fn get_current() -> NativeThread {
        // SAFETY: the ID of the calling thread is valid.
        unsafe { NativeThread::from_pthread(libc::pthread_self()) }
    }

    pub fn from_join_handle<T>(handle: &JoinHandle<T>) -> NativeThread {
        // SAFETY: the ID is valid until the thread is joined or detached, which consumes `handle`.
        unsafe { NativeThread::from_pthread(handle.as_pthread_t()) }
    }

    /// # Safety
    /// `pthread` must be a valid thread ID during the call.
    unsafe fn from_pthread(pthread: libc::pthread_t) -> NativeThread {
        let (mut attributes, mut end, mut size, mut clock) = (MaybeUninit::uninit(), std::ptr::null_mut(), 0, 0);
        // SAFETY: `pthread` is valid. The first call initializes the attributes, which the next two use and destroy.
        unsafe {
            if libc::pthread_getattr_np(pthread, attributes.as_mut_ptr()) == 0 {
                libc::pthread_attr_getstack(attributes.as_ptr(), &raw mut end, &raw mut size);
                libc::pthread_attr_destroy(attributes.as_mut_ptr());
            }
            let cpu_clock = (libc::pthread_getcpuclockid(pthread, &raw mut clock) == 0).then_some(clock);
            NativeThread { pthread, stack_end: end as usize, cpu_clock }
        }
    }

    /// The lowest address of the thread's stack, or 0 if it is unknown.
    pub fn get_stack_end(&self) -> usize {
        self.stack_end
    }

    /// The CPU time of the thread, without system time if `user_only`. Meaningless after the thread has exited.
    pub fn read_cpu_time(&self, user_only: bool) -> Option<Duration> {
        let clock = self.cpu_clock?;
        // The low two bits of a Linux CPU clock ID select the clock type; 1 is user time.
        read_clock(if user_only { clock & !3 | 1 } else { clock })
    }

    /// Sets the name that `ps` and `top` display to the first 15 bytes of `name`.
    ///
    /// # Safety
    /// The thread must not have exited.
    pub unsafe fn set_name(&self, name: &[u8]) {
        let mut buffer = [0u8; 16];
        let length = name.len().min(buffer.len() - 1);
        buffer[..length].copy_from_slice(&name[..length]);
        // SAFETY: the thread is alive, and `buffer` is NUL-terminated.
        unsafe { libc::pthread_setname_np(self.pthread, buffer.as_ptr().cast()) };
    }
}

/// Whether the calling thread is the first thread of the process.
pub fn is_primordial_thread() -> bool {
    // SAFETY: `gettid` has no preconditions.
    std::process::id().cast_signed() == unsafe { libc::gettid() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stack_end_is_within_the_stack_size_of_a_local() {
        const STACK_SIZE: usize = 8 << 20;
        let measure_free_bytes = || {
            let thread = NativeThread::get_current();
            (&raw const thread).addr() - thread.get_stack_end()
        };
        let handle = std::thread::Builder::new().stack_size(STACK_SIZE).spawn(measure_free_bytes).unwrap();
        assert!((STACK_SIZE / 2..=STACK_SIZE).contains(&handle.join().unwrap()));
    }

    #[test]
    fn long_name_is_truncated() {
        // SAFETY: the calling thread is alive.
        unsafe { NativeThread::get_current().set_name(b"0123456789abcdefgh") };
        assert_eq!(std::fs::read_to_string("/proc/thread-self/comm").unwrap(), "0123456789abcde\n");
    }
}
