//! Thread snapshots, for stack traces, thread dumps, `ThreadInfo` and deadlock detection.

use std::fmt::Write;
use std::sync::atomic::Ordering::Relaxed;

use rustc_hash::FxHashMap;
use unstack_classfile::{DisplayUtf8, access};
use unstack_heap::Ref;
use unstack_runtime::{Class, Handle, JResult, Method, Thread, get_class, get_field, get_vm};

use super::threads;
use crate::lang::{StackTrace, get_source_position};

const OWNABLE_SYNCHRONIZER: &str = "java/util/concurrent/locks/AbstractOwnableSynchronizer";

pub struct ThreadSnapshot {
    pub object: Handle,
    pub status: i32,
    pub frames: StackTrace,
    /// The monitors that the thread owns, most recently acquired first.
    pub monitors: Vec<Handle>,
    /// The monitor on which the thread is blocked or waiting, or its `parkBlocker`.
    pub blocker: Handle,
    /// The thread that owns `blocker`.
    pub owner: Handle,
    pub blocked_count: u64,
    pub waited_count: u64,
}

impl ThreadSnapshot {
    pub fn is_blocked(&self) -> bool {
        self.status & 0x400 != 0
    }

    fn is_parked(&self) -> bool {
        self.status & 0x200 != 0
    }

    /// Captures, at a safepoint, each live platform thread whose `Thread` object satisfies `is_selected`.
    pub fn capture_threads(current: &mut Thread, is_selected: impl Fn(Ref) -> bool) -> JResult<Vec<ThreadSnapshot>> {
        let (synchronizer_class, exclusive_owner) = (
            get_class!(current, OWNABLE_SYNCHRONIZER),
            get_field!(current, OWNABLE_SYNCHRONIZER, "exclusiveOwnerThread"),
        );
        let park_blocker = get_field!(current, "java/lang/Thread", "parkBlocker");
        Ok(current.run_at_safepoint(|current, all_threads| {
            let capture_thread = |thread: &Thread| {
                let (object, monitor) = (thread.object.get(current), thread.monitor.get(current));
                let mut snapshot = ThreadSnapshot {
                    object: current.new_handle(object),
                    status: threads::get_status(object),
                    frames: StackTrace::capture_thread(current, thread),
                    monitors: Vec::new(),
                    blocker: current.new_handle(monitor),
                    owner: Handle::NULL,
                    blocked_count: thread.blocked_count.load(Relaxed),
                    waited_count: thread.waited_count.load(Relaxed),
                };
                // A waiting thread has released `monitor`, although its lock stack still contains it.
                thread.locks.for_each_slot(&mut |lock_slot| {
                    let lock = lock_slot.get(current);
                    if lock != monitor && snapshot.monitors.iter().all(|recorded| recorded.get(current) != lock) {
                        snapshot.monitors.insert(0, current.new_handle(lock));
                    }
                });
                if snapshot.is_parked() {
                    let blocker = park_blocker.locate_in(object).load_reference();
                    snapshot.blocker = current.new_handle(blocker);
                    if !blocker.is_null() && Class::from_object(blocker).is_subtype_of(synchronizer_class) {
                        snapshot.owner = current.new_handle(exclusive_owner.locate_in(blocker).load_reference());
                    }
                } else if let Some(owner) = all_threads
                    .iter()
                    .find(|candidate| !candidate.monitor.contains(monitor) && candidate.locks.contains(monitor))
                {
                    snapshot.owner = current.new_handle(owner.object.get(current));
                }
                snapshot
            };
            let is_captured = |thread: &&Thread| {
                let object = thread.object.get(current);
                threads::is_live_platform_thread(object) && is_selected(object)
            };
            all_threads.iter().copied().filter(is_captured).map(capture_thread).collect()
        }))
    }
}

/// Returns an `(owner, synchronizer)` pair for every `AbstractOwnableSynchronizer` in the heap.
pub fn find_owned_synchronizers(thread: &mut Thread) -> JResult<Vec<(Handle, Handle)>> {
    let (synchronizer_class, owner) =
        (get_class!(thread, OWNABLE_SYNCHRONIZER), get_field!(thread, OWNABLE_SYNCHRONIZER, "exclusiveOwnerThread"));
    let mut synchronizers = Vec::new();
    thread.for_each_object(|thread, object| {
        if Class::from_object(object).is_subtype_of(synchronizer_class) {
            synchronizers
                .push((thread.new_handle(owner.locate_in(object).load_reference()), thread.new_handle(object)));
        }
    });
    Ok(synchronizers)
}

/// Returns the stack trace of each thread in `objects`, or `None` if it is not alive.
pub fn capture_stack_traces(current: &mut Thread, objects: &[Handle]) -> Vec<Option<StackTrace>> {
    if let &[object] = objects {
        return vec![capture_by_handshake(current, object)];
    }
    current.run_at_safepoint(|current, all_threads| {
        let threads_by_id: FxHashMap<_, _> = all_threads.iter().map(|&thread| (thread.get_id(), thread)).collect();
        let capture_trace = |object: &Handle| {
            let target = threads_by_id.get(&threads::get_vm_thread_id(object.get(current)))?;
            Some(StackTrace::capture_thread(current, target))
        };
        objects.iter().map(capture_trace).collect()
    })
}

fn capture_by_handshake(current: &mut Thread, object: Handle) -> Option<StackTrace> {
    let id = threads::get_vm_thread_id(object.get(current));
    let target = get_vm().threads.get_snapshot().into_iter().find(|thread| thread.get_id() == id)?;
    current.run_handshake(&target, |current, target| {
        // The thread may have terminated, and a new one may have reused `id`.
        threads::is_alive(object.get(current)).then(|| StackTrace::capture_thread(current, target))
    })
}

/// Returns the threads in a cycle of the wait-for graph. Unless `includes_synchronizers` is set, only monitors count.
pub fn find_deadlocked_threads(snapshots: &[ThreadSnapshot], includes_synchronizers: bool) -> Vec<Handle> {
    let find_owner_index = |index: &usize| {
        let waiter = Some(&snapshots[*index])
            .filter(|snapshot| snapshot.is_blocked() || (includes_synchronizers && snapshot.is_parked()))?;
        snapshots.iter().position(|other| other.object.is_same_object(waiter.owner))
    };
    let is_in_cycle = |&index: &usize| {
        std::iter::successors(find_owner_index(&index), find_owner_index)
            .take(snapshots.len())
            .any(|other| other == index)
    };
    (0..snapshots.len()).filter(is_in_cycle).map(|index| snapshots[index].object).collect()
}

fn format_source_position(method: &'static Method, bci: u16) -> String {
    let (file, line) = get_source_position(method, bci);
    match (file.map(DisplayUtf8), line) {
        _ if method.has_any_flag(access::NATIVE) => "Native Method".into(),
        (Some(file), Some(line)) => format!("{file}:{line}"),
        (Some(file), None) => file.to_string(),
        (None, _) => "Unknown Source".into(),
    }
}

/// Returns the thread dump that SIGQUIT prints, in HotSpot's format.
pub fn format_thread_dump(thread: &mut Thread) -> JResult<String> {
    let snapshots = ThreadSnapshot::capture_threads(thread, |_| true)?;
    let format_lock =
        |object: Handle| format!("<{:#018x}> (a {})", thread.get_identity_hash(object.get(thread)), object.get_class());
    let mut text = format!("Full thread dump unstack ({}):\n\n", env!("CARGO_PKG_VERSION"));
    for snapshot in &snapshots {
        let object = snapshot.object.get(thread);
        let (name, id) = (threads::get_thread_name(object), threads::get_thread_id(object));
        let daemon = if threads::is_daemon(object) { " daemon" } else { "" };
        let timed = if snapshot.status & 0x20 != 0 { "TIMED_" } else { "" };
        let (state, blocker_prefix) = match snapshot.status & !0xB1 {
            0x400 => ("BLOCKED (on object monitor)", "waiting to lock"),
            0x200 => ("WAITING (parking)", "parking to wait for "),
            0x100 => ("WAITING (on object monitor)", "waiting on"),
            0x40 => ("WAITING (sleeping)", ""),
            _ => ("RUNNABLE", ""),
        };
        _ = writeln!(text, "\"{name}\" #{id}{daemon} prio={}", threads::get_priority(object));
        _ = writeln!(text, "   java.lang.Thread.State: {timed}{state}");
        for (depth, frame) in snapshot.frames.0.iter().enumerate() {
            _ = writeln!(
                text,
                "\tat {}.{}({})",
                frame.method.class,
                DisplayUtf8(frame.method.get_name()),
                format_source_position(frame.method, frame.bci)
            );
            if depth == 0 && !snapshot.blocker.is_null() {
                _ = writeln!(text, "\t- {blocker_prefix} {}", format_lock(snapshot.blocker));
            }
        }
        text.extend(snapshot.monitors.iter().map(|&monitor| format!("\t- locked {}\n", format_lock(monitor))));
        text.push('\n');
    }
    let names = find_deadlocked_threads(&snapshots, true)
        .into_iter()
        .map(|object| threads::get_thread_name(object.get(thread)));
    if let names @ [_, ..] = &names.collect::<Vec<_>>()[..] {
        _ = writeln!(text, "Found a Java-level deadlock among the threads {names:?}.\n");
    }
    Ok(text)
}
