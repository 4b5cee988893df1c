//! POSIX clocks.

use std::time::Duration;

/// The time since an arbitrary origin that is the same for all processes.
#[inline]
pub fn get_monotonic_time() -> Duration {
    read_clock(libc::CLOCK_MONOTONIC).unwrap_or_default()
}

#[inline]
pub(super) fn read_clock(id: libc::clockid_t) -> Option<Duration> {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `clock_gettime` writes only `time`.
    (unsafe { libc::clock_gettime(id, &raw mut time) } == 0)
        .then(|| Duration::new(time.tv_sec as u64, time.tv_nsec as u32))
}
