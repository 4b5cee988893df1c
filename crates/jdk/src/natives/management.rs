//! The native methods of the `java.lang.management` MXBeans.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use unstack_classfile::FieldType;
use unstack_heap::{CollectionStats, SpaceUsage, metaspace};
use unstack_runtime::{Handle, JResult, JavaString, SharedThread, Thread, Value, get_class, get_method, get_vm};

use super::properties;
use crate::options::settings::get_settings;
use crate::support::{NativeBuilder, boxing, make_noop_native, make_nullary_native, throw_unsupported, wrap_native};
use crate::system::flags::get_flags;
use crate::system::get_time_since_epoch;
use crate::system::thread_dump::{self, ThreadSnapshot};
use crate::system::threads::{self, THREAD_COUNTS};

/// Both arrays are indexed by generation: young, then old.
const POOL_NAMES: [&str; 2] = ["Nursery", "Old Space"];
const COLLECTOR_NAMES: [&str; 2] = ["Scavenge", "Mark Compact"];
const POOL_CLASS: &str = "sun/management/MemoryPoolImpl";
const THREAD_INFO_CLASS: &str = "java/lang/management/ThreadInfo";

static CPU_TIME_ENABLED: AtomicBool = AtomicBool::new(true);

pub fn find_builtin(bean: &str, name: &str) -> Option<NativeBuilder> {
    Some(match (bean, name) {
        ("VMManagementImpl", "getVersion0") => wrap_native(|thread: &mut Thread| thread.new_string("4.0")),
        ("VMManagementImpl", "initOptionalSupportFields") => wrap_native(initialize_support_fields),
        ("VMManagementImpl", "isThreadCpuTimeEnabled") => make_nullary_native(|_| CPU_TIME_ENABLED.load(Relaxed)),
        ("VMManagementImpl", "isThreadContentionMonitoringEnabled" | "isThreadAllocatedMemoryEnabled") => {
            make_noop_native()
        }
        ("VMManagementImpl", "getTotalClassCount") => make_nullary_native(|_| {
            let loaded = get_vm().get_loaded_classes().iter().filter(|class| class.file.is_some()).count();
            loaded as i64 + get_vm().get_unloaded_class_count() as i64
        }),
        ("VMManagementImpl", "getUnloadedClassCount") => {
            make_nullary_native(|_| get_vm().get_unloaded_class_count() as i64)
        }
        ("VMManagementImpl", "getVerboseClass") => make_nullary_native(|_| get_settings().verbose_class),
        ("VMManagementImpl", "getVerboseGC") => make_nullary_native(|_| get_settings().verbose_gc),
        ("ClassLoadingImpl", "setVerboseClass") => wrap_native(|thread: &mut Thread, is_enabled| {
            require_unchanged_verbosity(thread, is_enabled, get_settings().verbose_class)
        }),
        ("MemoryImpl", "setVerboseGC") => wrap_native(|thread: &mut Thread, _: Handle, is_enabled| {
            require_unchanged_verbosity(thread, is_enabled, get_settings().verbose_gc)
        }),
        ("VMManagementImpl", "getProcessId") => make_nullary_native(|_| std::process::id() as i32),
        ("VMManagementImpl", "getUptime0") => make_nullary_native(|_| get_vm().get_uptime().as_millis() as i64),
        ("VMManagementImpl", "getStartupTime") => {
            let start = get_time_since_epoch().saturating_sub(get_vm().get_uptime()).as_millis() as i64;
            make_nullary_native(move |_| start)
        }
        ("VMManagementImpl", "getTotalThreadCount") => make_nullary_native(|_| THREAD_COUNTS.lock().started_count),
        ("VMManagementImpl", "getLiveThreadCount") => make_nullary_native(|_| THREAD_COUNTS.lock().live_count),
        ("VMManagementImpl", "getPeakThreadCount") => make_nullary_native(|_| THREAD_COUNTS.lock().peak_count),
        ("VMManagementImpl", "getDaemonThreadCount") => make_nullary_native(|_| THREAD_COUNTS.lock().daemon_count),

        ("MemoryImpl" | "MemoryManagerImpl", "getMemoryPools0") => wrap_native(create_pool_beans),
        ("MemoryImpl" | "MemoryPoolImpl", "getMemoryManagers0") => wrap_native(create_collector_beans),
        ("MemoryImpl", "getMemoryUsage0") => wrap_native(|thread: &mut Thread, _: Handle, is_heap: bool| {
            let heap = &get_vm().heap;
            match is_heap {
                true => create_memory_usage(
                    thread,
                    get_settings().initial_heap,
                    heap.get_used_bytes(),
                    heap.get_committed_bytes(),
                    heap.get_limit(),
                ),
                false => create_memory_usage(
                    thread,
                    0,
                    metaspace::get_used_bytes(),
                    metaspace::get_used_bytes(),
                    metaspace::SIZE,
                ),
            }
        }),
        ("MemoryPoolImpl", "getUsage0") => make_pool_usage_native(|usage| usage.used),
        ("MemoryPoolImpl", "getPeakUsage0") => make_pool_usage_native(|usage| usage.peak),
        ("MemoryPoolImpl", "getCollectionUsage0") => make_pool_usage_native(|usage| usage.after_collection),
        ("MemoryPoolImpl", "resetPeakUsage0") => wrap_native(|thread: &mut Thread, this| {
            Ok(get_vm().heap.reset_peak(get_bean_index(thread, this, POOL_NAMES)?))
        }),
        ("GarbageCollectorImpl", "getCollectionCount") => {
            make_collection_stats_native(|stats| stats.count.load(Relaxed))
        }
        ("GarbageCollectorImpl", "getCollectionTime") => {
            make_collection_stats_native(|stats| stats.nanos.load(Relaxed) / 1_000_000)
        }
        // The collectors record no per-collection statistics, and send no notifications.
        ("GcInfoBuilder", _) | ("GarbageCollectorExtImpl", "setNotificationEnabled") => make_noop_native(),

        ("ThreadImpl", "getThreads") => wrap_native(threads::get_all_threads),
        ("ThreadImpl", "getThreadInfo1") => wrap_native(|thread: &mut Thread, ids, max_depth, result: Handle| {
            let infos = create_thread_infos(thread, ids, false, false, max_depth)?;
            (0..infos.get_length())
                .for_each(|index| result.store_element(thread, index, infos.load_element(thread, index)));
            Ok(())
        }),
        ("ThreadImpl", "dumpThreads0") => wrap_native(create_thread_infos),
        ("ThreadImpl", "findMonitorDeadlockedThreads0") => {
            wrap_native(|thread: &mut Thread| find_deadlocked_threads(thread, false))
        }
        ("ThreadImpl", "findDeadlockedThreads0") => {
            wrap_native(|thread: &mut Thread| find_deadlocked_threads(thread, true))
        }
        ("ThreadImpl", "getThreadTotalCpuTime0") => {
            wrap_native(|thread: &mut Thread, id| get_cpu_time(thread, id, false))
        }
        ("ThreadImpl", "getThreadUserCpuTime0") => {
            wrap_native(|thread: &mut Thread, id| get_cpu_time(thread, id, true))
        }
        ("ThreadImpl", "getThreadTotalCpuTime1") => make_cpu_times_native(false),
        ("ThreadImpl", "getThreadUserCpuTime1") => make_cpu_times_native(true),
        ("ThreadImpl", "setThreadCpuTimeEnabled0") => {
            wrap_native(|_: &mut Thread, enabled| Ok(CPU_TIME_ENABLED.store(enabled, Relaxed)))
        }
        ("ThreadImpl", "resetPeakThreadCount0") => make_nullary_native(|_| {
            let mut counts = THREAD_COUNTS.lock();
            counts.peak_count = counts.live_count;
        }),

        ("Flag", "initialize") => make_noop_native(),
        ("Flag", "getInternalFlagCount") => make_nullary_native(|_| get_flags().len() as i32),
        ("Flag", "getAllFlagNames") => wrap_native(|thread: &mut Thread| {
            properties::new_platform_string_array(thread, &Vec::from_iter(get_flags().iter().map(|flag| flag.name)))
        }),
        ("Flag", "getFlags") => wrap_native(fill_flags),
        _ => return None,
    })
}

fn initialize_support_fields(thread: &mut Thread) -> JResult<()> {
    let class = get_class!(thread, "sun/management/VMManagementImpl");
    for feature in ["currentThreadCpuTime", "otherThreadCpuTime", "objectMonitorUsage", "synchronizerUsage"] {
        class.require_field_by_name(thread, &format!("{feature}Support"))?.locate_static(thread).store(1u8);
    }
    Ok(())
}

/// Verbose logging is configurable only on the command line.
fn require_unchanged_verbosity(thread: &mut Thread, is_requested: bool, is_enabled: bool) -> JResult<()> {
    if is_requested == is_enabled { Ok(()) } else { Err(throw_unsupported(thread, "changing a log with setVerbose")) }
}

/// Returns the index in `names` of the name of `bean`, a memory pool or a collector.
fn get_bean_index(thread: &mut Thread, bean: Handle, names: [&str; 2]) -> JResult<usize> {
    let name = bean.get_class().require_field_by_name(thread, "name")?.locate_in(bean.get(thread)).load_reference();
    Ok(usize::from(JavaString::from_object(name).to_string() == names[1]))
}

fn create_pool_beans(thread: &mut Thread) -> JResult<Handle> {
    let constructor = get_method!(thread, POOL_CLASS, "<init>", "(Ljava/lang/String;ZJJ)V");
    let bean_class = get_class!(thread, "java/lang/management/MemoryPoolMXBean");
    thread.new_object_array(bean_class, POOL_NAMES, |thread, name| {
        let (name, no_threshold) = (thread.new_string(name)?, Value::Long(-1));
        thread.construct_object(constructor, &[name.into(), true.into(), no_threshold, no_threshold])
    })
}

fn create_collector_beans(thread: &mut Thread) -> JResult<Handle> {
    let extension_class =
        get_vm().get_boot_loader().find_class(thread, b"com/sun/management/internal/GarbageCollectorExtImpl")?;
    let class = extension_class.unwrap_or(get_class!(thread, "sun/management/GarbageCollectorImpl"));
    let constructor = class.require_method(thread, "<init>", "(Ljava/lang/String;)V")?;
    let bean_class = get_class!(thread, "java/lang/management/MemoryManagerMXBean");
    thread.new_object_array(bean_class, COLLECTOR_NAMES, |thread, name| {
        let name = thread.new_string(name)?;
        thread.construct_object(constructor, &[name.into()])
    })
}

fn create_memory_usage(
    thread: &mut Thread,
    initial: usize,
    used: usize,
    committed: usize,
    max: usize,
) -> JResult<Handle> {
    let sizes = [initial, used.min(max), committed.max(used).min(max), max].map(|size| Value::Long(size as i64));
    let constructor = get_method!(thread, "java/lang/management/MemoryUsage", "<init>", "(JJJJ)V");
    thread.construct_object(constructor, &sizes)
}

fn make_pool_usage_native(get_used_bytes: fn(&SpaceUsage) -> usize) -> NativeBuilder {
    wrap_native(move |thread: &mut Thread, this| {
        let usage = get_vm().heap.get_usage(get_bean_index(thread, this, POOL_NAMES)?);
        create_memory_usage(thread, 0, get_used_bytes(&usage), usage.capacity, usage.limit)
    })
}

fn make_collection_stats_native(read_counter: fn(&CollectionStats) -> u64) -> NativeBuilder {
    wrap_native(move |thread: &mut Thread, this| {
        Ok(read_counter(
            [&get_vm().heap.young_stats, &get_vm().heap.full_stats][get_bean_index(thread, this, COLLECTOR_NAMES)?],
        ) as i64)
    })
}

fn find_deadlocked_threads(thread: &mut Thread, includes_synchronizers: bool) -> JResult<Handle> {
    let deadlocked_threads = thread_dump::find_deadlocked_threads(
        &ThreadSnapshot::capture_threads(thread, |_| true)?,
        includes_synchronizers,
    );
    if deadlocked_threads.is_empty() { Ok(Handle::NULL) } else { threads::new_thread_array(thread, deadlocked_threads) }
}

/// Returns a `ThreadInfo` or null for each element of `ids`, or for every thread if `ids` is null.
fn create_thread_infos(
    thread: &mut Thread,
    ids: Handle,
    includes_monitors: bool,
    includes_synchronizers: bool,
    max_depth: i32,
) -> JResult<Handle> {
    let ids = (!ids.is_null()).then(|| ids.get(thread).as_array::<i64>().to_vec());
    let locks = if includes_synchronizers { thread_dump::find_owned_synchronizers(thread)? } else { Vec::new() };
    let mut snapshots = ThreadSnapshot::capture_threads(thread, |object| {
        ids.as_ref().is_none_or(|ids| ids.contains(&threads::get_thread_id(object)))
    })?;
    snapshots
        .iter_mut()
        .for_each(|snapshot| snapshot.frames.0.truncate(usize::try_from(max_depth).unwrap_or(usize::MAX)));
    let selected: Vec<_> = match &ids {
        Some(ids) => ids
            .iter()
            .map(|&id| snapshots.iter().find(|snapshot| threads::get_thread_id(snapshot.object.get(thread)) == id))
            .collect(),
        None => snapshots.iter().map(Some).collect(),
    };
    let descriptor = "(Ljava/lang/Thread;ILjava/lang/Object;Ljava/lang/Thread;JJJJ[Ljava/lang/StackTraceElement;\
        [Ljava/lang/Object;[I[Ljava/lang/Object;)V";
    let constructor = get_method!(thread, THREAD_INFO_CLASS, "<init>", descriptor);
    thread.new_object_array(constructor.class, selected, |thread, snapshot| {
        let Some(snapshot) = snapshot else { return Ok(Handle::NULL) };

        let locked_monitors = if includes_monitors { snapshot.monitors.clone() } else { Vec::new() };
        let locked_synchronizers: Vec<_> =
            locks.iter().filter(|(owner, _)| owner.is_same_object(snapshot.object)).map(|pair| pair.1).collect();
        // The VM does not measure blocked or waiting time, and does not record which frame acquired a monitor.
        let (unknown, depths) =
            (Value::Long(-1), thread.new_primitive_array(FieldType::Int, &vec![-1; locked_monitors.len()])?);
        let arguments = [
            snapshot.object.into(),
            snapshot.status.into(),
            snapshot.blocker.into(),
            snapshot.owner.into(),
            Value::Long(snapshot.blocked_count as i64),
            unknown,
            Value::Long(snapshot.waited_count as i64),
            unknown,
            snapshot.frames.create_elements(thread)?.into(),
            thread.new_tuple(&locked_monitors)?.into(),
            depths.into(),
            thread.new_tuple(&locked_synchronizers)?.into(),
        ];
        thread.construct_object(constructor, &arguments)
    })
}

/// Returns the CPU time in nanoseconds of thread `id`, or -1 if it is not alive. An `id` of 0 is the calling thread.
fn get_cpu_time(thread: &mut Thread, id: i64, user_only: bool) -> JResult<i64> {
    let object = match id {
        0 => Some(thread.new_handle(thread.object.get(thread))),
        _ => threads::get_live_thread_objects(thread)
            .into_iter()
            .find(|object| threads::get_thread_id(object.get(thread)) == id),
    };
    let read_thread_clock = |target: &SharedThread| target.native_thread.read_cpu_time(user_only);
    Ok(object
        .and_then(|object| threads::with_live_thread(object.get(thread), read_thread_clock)?)
        .map_or(-1, |time| time.as_nanos() as i64))
}

fn make_cpu_times_native(user_only: bool) -> NativeBuilder {
    wrap_native(move |thread: &mut Thread, ids: Handle, times: Handle| {
        (0..ids.get_length().min(times.get_length())).try_for_each(|index| {
            let id = thread.load_element_value(ids, index).to_rust();
            let time = get_cpu_time(thread, id, user_only)?;
            Ok(thread.store_element_value(times, index, time.into()))
        })
    })
}

fn fill_flags(thread: &mut Thread, names: Handle, result: Handle) -> JResult<i32> {
    let descriptor = "(Ljava/lang/String;Ljava/lang/Object;ZZLcom/sun/management/VMOption$Origin;)V";
    let constructor = get_method!(thread, "com/sun/management/internal/Flag", "<init>", descriptor);
    let origin_class = get_class!(thread, "com/sun/management/VMOption$Origin");
    origin_class.initialize_class(thread)?;
    let is_requested = |name: &str| {
        let get_name = |index| Some(names.load_element(thread, index)).filter(|element| !element.is_null());
        names.is_null()
            || (0..names.get_length())
                .filter_map(get_name)
                .any(|element| JavaString::from_object(element.get(thread)).to_string() == name)
    };
    let selected: Vec<_> =
        get_flags().into_iter().filter(|flag| is_requested(flag.name)).take(result.get_length()).collect();
    for (index, flag) in selected.iter().enumerate() {
        let (name, value) = (flag.name, flag.value);
        let origin = origin_class
            .require_field_by_name(thread, if flag.is_from_command_line() { "VM_CREATION" } else { "DEFAULT" })?;
        let field_type = if matches!(value, Value::Long(_)) { FieldType::Long } else { FieldType::Boolean };
        let (name, value) = (thread.new_string(name)?.into(), boxing::to_object(thread, field_type, value)?.into());
        let origin = origin.locate_static(thread).load_value(thread);
        let flag = thread.construct_object(constructor, &[name, value, false.into(), true.into(), origin])?;
        result.store_element(thread, index, flag);
    }
    Ok(selected.len() as i32)
}
