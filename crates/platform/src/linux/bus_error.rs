//! SIGBUS handling. An access to a mapped file raises it beyond the file's end or when the disk is full.
//!
//! Recovery maps a temporary zero page over the faulting one, so that the access completes in any code.

use std::ptr::null_mut;
use std::sync::{Mutex, OnceLock, PoisonError};

use libc::{MAP_FAILED, MREMAP_DONTUNMAP, MREMAP_FIXED, MREMAP_MAYMOVE};

use crate::cpu::PAGE_SIZE;

/// An access to a page without contents. It exists only during the signal handler.
pub struct BusError {
    page_address: usize,
}

/// Runs in the signal handler, and returns whether the access can be resumed.
pub type RecoveryFunction = fn(&BusError) -> bool;

static RECOVERY_FUNCTION: OnceLock<RecoveryFunction> = OnceLock::new();
/// The action for SIGBUS before the VM started, which may be that of a program that embeds it.
static PREVIOUS_BUS_ACTION: OnceLock<libc::sigaction> = OnceLock::new();

extern "C" fn handle_bus_error(signal: i32, info: &libc::siginfo_t, _: *mut libc::c_void) {
    // SAFETY: the kernel sets the address for this code. The action was valid when it was saved.
    unsafe {
        let errno = *libc::__errno_location();
        let is_recovered = info.si_code == libc::BUS_ADRERR && {
            let error = BusError { page_address: info.si_addr() as usize / PAGE_SIZE * PAGE_SIZE };
            RECOVERY_FUNCTION.get().is_some_and(|recover| recover(&error))
        };
        if !is_recovered {
            // A faulting instruction raises the signal again by itself; a signal that a process sent does not.
            PREVIOUS_BUS_ACTION.get().inspect(|&action| _ = libc::sigaction(signal, action, std::ptr::null_mut()));
            if info.si_code <= 0 {
                libc::raise(signal);
            }
        }
        *libc::__errno_location() = errno;
    }
}

/// Installs the SIGBUS handler. If `recover` returns false, the previous action handles the signal. Only the first call
/// has an effect.
///
/// # Safety
/// `recover` must be async-signal-safe.
pub unsafe fn install_bus_error_handler(recover: RecoveryFunction) {
    RECOVERY_FUNCTION.get_or_init(|| recover);
    // SAFETY: zero is a valid `sigaction`, and the handler has the signature that `SA_SIGINFO` requires.
    PREVIOUS_BUS_ACTION.get_or_init(|| unsafe {
        let [mut action, mut previous]: [libc::sigaction; 2] = std::mem::zeroed();
        action.sa_sigaction = handle_bus_error as *const () as usize;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_RESTART;
        libc::sigaction(libc::SIGBUS, &raw const action, &raw mut previous);
        previous
    });
}

impl BusError {
    /// Replaces the faulting page with a zero page until [`restore_pages`]. Returns false if the system refuses.
    ///
    /// # Safety
    /// The page must stay mapped until `restore_pages` is called.
    #[must_use]
    pub unsafe fn replace_page(&self) -> bool {
        let mut pages = REPLACED_PAGES.lock().unwrap_or_else(PoisonError::into_inner);
        if !pages.iter().flatten().any(|page| page.address == self.page_address) {
            let Some(page) = ReplacedPage::new(self) else { return false };
            pages.rotate_right(1);
            pages[0] = Some(page);
        }
        true
    }
}

/// Restores every replaced page. A thread that has not yet resumed its access only faults again.
#[cold]
pub fn restore_pages() {
    REPLACED_PAGES.lock().unwrap_or_else(PoisonError::into_inner).fill_with(|| None);
}

/// A page of a file mapping that a zero page has replaced. Dropping this restores the page.
struct ReplacedPage {
    address: usize,
    /// The temporary address of the original mapping.
    saved_address: usize,
}

/// The newest first. One instruction accesses at most four pages, so evicting the oldest still lets it complete.
/// This lock neither allocates nor is held where SIGBUS can occur, so the signal handler may take it.
static REPLACED_PAGES: Mutex<[Option<ReplacedPage>; 16]> = Mutex::new([const { None }; _]);

impl ReplacedPage {
    /// The page stays mapped throughout, since other threads may access it.
    fn new(error: &BusError) -> Option<ReplacedPage> {
        let address = error.page_address;
        let (page, no_hint) = (address as *mut libc::c_void, null_mut::<libc::c_void>());
        // SAFETY: the page has no contents, since accessing it faults. The calls affect no other existing mapping.
        unsafe {
            let mut saved = libc::mremap(page, PAGE_SIZE, PAGE_SIZE, MREMAP_MAYMOVE | MREMAP_DONTUNMAP, no_hint);
            if saved == MAP_FAILED {
                // Linux before 5.13 can duplicate only a shared mapping, which a length of zero requests.
                saved = libc::mremap(page, 0, PAGE_SIZE, MREMAP_MAYMOVE, no_hint);
            }
            let replaced = (saved != MAP_FAILED).then(|| ReplacedPage { address, saved_address: saved as usize })?;
            let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_FIXED;
            (libc::mmap(page, PAGE_SIZE, libc::PROT_READ | libc::PROT_WRITE, flags, -1, 0) == page).then_some(replaced)
        }
    }
}

impl Drop for ReplacedPage {
    fn drop(&mut self) {
        let (saved, page) = (self.saved_address as *mut libc::c_void, self.address as *mut libc::c_void);
        // SAFETY: by the contract of `BusError::replace_page`, `page` is still the zero page.
        unsafe { libc::mremap(saved, PAGE_SIZE, PAGE_SIZE, MREMAP_MAYMOVE | MREMAP_FIXED, page) };
    }
}
