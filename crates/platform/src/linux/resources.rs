//! Resource limits of the process, and the processors and memory of the machine. See also [`crate::cgroup`].

/// A resource that `ulimit` restricts.
#[derive(Clone, Copy, Debug)]
#[repr(u32)]
pub enum Resource {
    AddressSpace = libc::RLIMIT_AS,
    Data = libc::RLIMIT_DATA,
    OpenFiles = libc::RLIMIT_NOFILE,
    /// The stack of the primordial thread.
    Stack = libc::RLIMIT_STACK,
}

impl Resource {
    /// The limit in effect, or `usize::MAX` if there is none.
    pub fn get_soft_limit(self) -> usize {
        self.get_limits().rlim_cur as usize
    }

    /// Raises the soft limit to the hard limit.
    pub fn raise_soft_limit(self) {
        let limits = self.get_limits();
        if limits.rlim_cur < limits.rlim_max {
            // SAFETY: the call only reads the new limits.
            unsafe { libc::setrlimit(self as _, &libc::rlimit { rlim_cur: limits.rlim_max, ..limits }) };
        }
    }

    fn get_limits(self) -> libc::rlimit {
        let mut limits = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: libc::RLIM_INFINITY };
        // SAFETY: the call writes only `limits`.
        unsafe { libc::getrlimit(self as _, &raw mut limits) };
        limits
    }
}

/// The number of processors in the affinity mask of the calling thread, at least 1.
pub fn count_available_processors() -> u64 {
    // SAFETY: an all-zero set is valid, and the kernel writes only within its size. It fails above 1,024 processors.
    let count = unsafe {
        let mut set = std::mem::zeroed();
        match libc::sched_getaffinity(0, size_of_val(&set), &raw mut set) {
            0 => libc::CPU_COUNT(&set).into(),
            _ => libc::sysconf(libc::_SC_NPROCESSORS_ONLN),
        }
    };
    count.max(1) as u64
}

/// The size of physical memory in bytes.
pub fn get_physical_memory_size() -> usize {
    // SAFETY: `sysconf` has no preconditions.
    unsafe { (libc::sysconf(libc::_SC_PHYS_PAGES) * libc::sysconf(libc::_SC_PAGESIZE)) as usize }
}

/// Writes the load averages over 1, 5 and 15 minutes to a prefix of `averages`, and returns its length.
pub fn read_load_averages(averages: &mut [f64]) -> Option<usize> {
    // SAFETY: the call writes at most `averages.len()` elements.
    unsafe { libc::getloadavg(averages.as_mut_ptr(), averages.len().min(3) as i32) }.try_into().ok()
}

/// The model name of the first processor.
pub fn read_processor_model() -> Option<String> {
    let text = std::fs::read_to_string("/proc/cpuinfo").ok()?;
    let model = text.lines().find_map(|line| line.strip_prefix("model name"))?;
    Some(model.trim_matches([' ', '\t', ':']).to_owned())
}
