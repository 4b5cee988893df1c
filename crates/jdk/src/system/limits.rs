//! Resource limits: the memory, processors and file descriptors available to the process.

use std::sync::LazyLock;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use unstack_platform::cgroup::ControlGroups;
use unstack_platform::resources::{self, Resource};

use crate::options::settings::get_settings;

/// The default maximum heap size is at least this, if the machine is large enough. The value is HotSpot's.
const SMALL_HEAP_SIZE: f64 = 130_862_280.0;
/// A container can be resized, but programs also query the processor count in loops.
const PROCESSOR_COUNT_TTL: Duration = Duration::from_millis(100);

static CONTROL_GROUPS: LazyLock<Option<ControlGroups>> =
    LazyLock::new(|| (!get_settings().ignores_container).then(ControlGroups::find_current));

pub fn get_processor_count() -> i32 {
    static CACHE: Mutex<Option<(Instant, i32)>> = Mutex::new(None);
    get_settings().processor_count.unwrap_or_else(|| {
        let mut cache = CACHE.lock();
        cache.take_if(|(time, _)| time.elapsed() > PROCESSOR_COUNT_TTL);
        cache.get_or_insert_with(|| (Instant::now(), count_usable_processors())).1
    })
}

fn count_usable_processors() -> i32 {
    let quota = CONTROL_GROUPS.as_ref().and_then(ControlGroups::read_cpu_limit);
    resources::count_available_processors().min(quota.unwrap_or(u64::MAX)) as i32
}

/// Returns the memory limit in bytes of the process's container.
pub fn get_container_memory_limit() -> Option<usize> {
    CONTROL_GROUPS.as_ref()?.read_memory_limit().map(|limit| limit as usize)
}

/// Raises the soft limit on open files to the hard limit. Java has no API for that, and programs rely on the VM.
pub fn raise_descriptor_limit() {
    Resource::OpenFiles.raise_soft_limit();
}

/// Returns `-XX:MaxRAM`, or the minimum of physical memory, the container's limit and the address space limit.
fn get_usable_memory() -> usize {
    get_settings().max_ram.unwrap_or_else(|| {
        resources::get_physical_memory_size()
            .min(Resource::AddressSpace.get_soft_limit())
            .min(get_container_memory_limit().unwrap_or(usize::MAX))
    })
}

/// Returns the maximum heap size without `-Xmx`: 25% of usable memory, or up to 50% when memory is small.
pub fn compute_default_max_heap() -> usize {
    let (settings, memory) = (get_settings(), get_usable_memory() as f64);
    let small_machine_size = memory * settings.min_ram_percentage.get_or(50.0) / 100.0;
    let size = if small_machine_size < SMALL_HEAP_SIZE {
        small_machine_size
    } else {
        (memory * settings.max_ram_percentage.get_or(25.0) / 100.0).max(SMALL_HEAP_SIZE)
    };
    (size as usize).max(settings.initial_heap).max(settings.min_heap)
}
