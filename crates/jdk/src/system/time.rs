//! The clocks of `System`.

use std::time::{Duration, SystemTime};

use unstack_platform::clock;

pub fn get_nano_time() -> i64 {
    clock::get_monotonic_time().as_nanos() as i64
}

pub fn get_time_since_epoch() -> Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
}
