//! Asynchronous signals. The handler only increments a pending count; a thread waits for the counts to change.

use std::cell::UnsafeCell;
use std::mem::MaybeUninit;
use std::sync::Once;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::SeqCst;

pub use libc::{SIGFPE, SIGHUP, SIGILL, SIGINT, SIGPIPE, SIGQUIT, SIGSEGV, SIGTERM, SIGXFSZ};

/// Ordered by signal number, starting at 1.
const SIGNAL_NAMES: &str = "HUP INT QUIT ILL TRAP ABRT BUS FPE KILL USR1 SEGV USR2 PIPE ALRM TERM STKFLT CHLD CONT STOP TSTP \
    TTIN TTOU URG XCPU XFSZ VTALRM PROF WINCH IO PWR SYS";
const SIGNAL_ALIASES: [(&str, i32); 2] = [("CLD", libc::SIGCHLD), ("POLL", libc::SIGIO)];

/// The action of the process for a signal.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Disposition {
    Default,
    Ignore,
    /// Like `Ignore`, but not inherited by child processes.
    Discard,
    /// Counts the signal for [`take_pending_signals`].
    Record,
    /// The address of a handler that other code installed.
    Foreign(usize),
}

impl Disposition {
    /// Decodes a C `sighandler_t`.
    pub fn from_raw(handler: usize) -> Disposition {
        let known = [Disposition::Default, Disposition::Ignore, Disposition::Discard, Disposition::Record];
        known.into_iter().find(|known| known.to_raw() == handler).unwrap_or(Disposition::Foreign(handler))
    }

    /// Encodes a C `sighandler_t`.
    pub fn to_raw(self) -> usize {
        // A static gives each function a single address.
        static HANDLERS: [extern "C" fn(i32); 2] = [discard_signal, record_signal];
        match self {
            Disposition::Default => libc::SIG_DFL,
            Disposition::Ignore => libc::SIG_IGN,
            Disposition::Discard => HANDLERS[0] as usize,
            Disposition::Record => HANDLERS[1] as usize,
            Disposition::Foreign(address) => address,
        }
    }
}

/// A POSIX semaphore, since `sem_post` is async-signal-safe.
struct Semaphore(UnsafeCell<MaybeUninit<libc::sem_t>>);

// SAFETY: POSIX semaphore operations are thread-safe.
unsafe impl Sync for Semaphore {}

static SIGNAL_SEMAPHORE: Semaphore = Semaphore(UnsafeCell::new(MaybeUninit::uninit()));
static PENDING_COUNTS: [AtomicU32; 65] = [const { AtomicU32::new(0) }; 65];

fn initialize_semaphore() {
    static INITIALIZATION: Once = Once::new();
    // SAFETY: every other use of the semaphore follows this call.
    INITIALIZATION.call_once(|| _ = unsafe { libc::sem_init(SIGNAL_SEMAPHORE.0.get().cast(), 0, 0) });
}

extern "C" fn record_signal(signal: i32) {
    PENDING_COUNTS[signal as usize].fetch_add(1, SeqCst);
    // SAFETY: `replace_disposition` initialized the semaphore before it installed this handler.
    unsafe { libc::sem_post(SIGNAL_SEMAPHORE.0.get().cast()) };
}

extern "C" fn discard_signal(_: i32) {}

/// Sets the disposition of `signal` and returns the previous one, or `None` if `signal` cannot be handled.
///
/// # Safety
/// The address in a [`Disposition::Foreign`] must be that of an async-signal-safe handler.
pub unsafe fn replace_disposition(signal: i32, disposition: Disposition) -> Option<Disposition> {
    initialize_semaphore();
    // SAFETY: this module's handlers are async-signal-safe, and the caller guarantees that for any other.
    let previous = unsafe { libc::signal(signal, disposition.to_raw()) };
    (previous != libc::SIG_ERR).then(|| Disposition::from_raw(previous))
}

/// Blocks until a signal is recorded. It may also return when none is pending.
pub fn wait_for_signal() {
    initialize_semaphore();
    // SAFETY: the semaphore is initialized.
    unsafe { libc::sem_wait(SIGNAL_SEMAPHORE.0.get().cast()) };
}

/// Removes and yields each recorded occurrence of a signal, in order of signal number.
pub fn take_pending_signals() -> impl Iterator<Item = i32> {
    (0..).zip(&PENDING_COUNTS).flat_map(|(signal, count)| std::iter::repeat_n(signal, count.swap(0, SeqCst) as usize))
}

/// Returns the number of the signal `name`, which has no `SIG` prefix.
pub fn find_signal(name: &str) -> Option<i32> {
    let alias = SIGNAL_ALIASES.iter().find(|(alias, _)| *alias == name).map(|&(_, signal)| signal);
    alias.or_else(|| SIGNAL_NAMES.split(' ').position(|signal_name| signal_name == name).map(|index| index as i32 + 1))
}

/// Sends `signal` to the calling thread.
pub fn raise_signal(signal: i32) {
    // SAFETY: `raise` has no preconditions.
    unsafe { libc::raise(signal) };
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn recorded_signal_is_pending_once_per_occurrence() {
        let signal = find_signal("USR1").unwrap();
        // SAFETY: the disposition is not `Foreign`.
        unsafe { replace_disposition(signal, Disposition::Record) }.unwrap();
        raise_signal(signal);
        raise_signal(signal);
        wait_for_signal();
        assert_eq!(Vec::from_iter(take_pending_signals()), [libc::SIGUSR1; 2]);
        assert_eq!(take_pending_signals().next(), None);
        // SAFETY: the disposition is not `Foreign`.
        assert_eq!(unsafe { replace_disposition(signal, Disposition::Default) }, Some(Disposition::Record));
    }
}
