//! Child processes: resource usage and signals.

use std::os::unix::process::ExitStatusExt;
use std::process::{Child, ExitStatus};
use std::{io, mem};

/// Waits for `child`, and returns its exit status and peak resident set size in bytes.
pub fn wait_for_child(child: Child) -> io::Result<(ExitStatus, u64)> {
    // SAFETY: `rusage` contains only integers, so zero is a valid value. Both pointers refer to live locals.
    unsafe {
        let (mut status, mut usage) = (0, mem::zeroed::<libc::rusage>());
        match libc::wait4(child.id().cast_signed(), &mut status, 0, &mut usage) {
            -1 => Err(io::Error::last_os_error()),
            _ => Ok((ExitStatus::from_raw(status), usage.ru_maxrss as u64 * 1024)),
        }
    }
}

/// Sends `signal` to `child`, whose exit status must not have been collected.
pub fn send_signal(child: &Child, signal: i32) -> io::Result<()> {
    // SAFETY: `kill` has no preconditions.
    match unsafe { libc::kill(child.id().cast_signed(), signal) } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}
