//! Monitors and identity hashes, both in the mark word: `hash: 30 | queued: 1 | locked: 1`.
//!
//! There are no monitor objects, so none can leak. A thread records its locks on a lock stack. A thread that must
//! wait is added to one of 64 shared queues, indexed by the identity hash, which is stable when the object moves.

use std::cell::UnsafeCell;
use std::collections::VecDeque;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::time::Instant;

use parking_lot::{Mutex, MutexGuard};
use unstack_heap::{Ref, RefSlot};

use crate::{Handle, JResult, SharedThread, Thread, ThreadState, error};

const LOCKED: u32 = 1;
/// Unlocking must wake a thread. Waking clears it, and the woken thread sets it again if others remain, so
/// that a frequently locking owner does not unpark a thread at every exit.
const QUEUED: u32 = 2;
const HASH_SHIFT: u32 = 2;

struct LockRecord {
    object: RefSlot,
    /// Whether an older record holds the same object.
    is_recursive: bool,
}

/// The monitors that a thread has entered, oldest first.
///
/// Safety argument: only its own thread uses it, or another while that one is stopped, and no borrow escapes.
pub struct LockStack(UnsafeCell<Vec<LockRecord>>);

impl LockStack {
    pub(crate) fn new() -> LockStack {
        LockStack(UnsafeCell::default())
    }

    #[inline(always)]
    fn with_records<T>(&self, action: impl FnOnce(&mut Vec<LockRecord>) -> T) -> T {
        // SAFETY: see the safety argument of `LockStack`.
        action(unsafe { &mut *self.0.get() })
    }

    /// Enters a monitor that is unlocked or that the thread holds. Makes no calls.
    #[inline(always)]
    pub fn try_enter(&self, object: Ref) -> bool {
        self.with_records(|records| {
            if records.len() == records.capacity() {
                return false;
            }
            let mark = object.get_mark_word().load(Relaxed);
            let is_recursive = mark & LOCKED != 0;
            let has_entered = match is_recursive {
                true => records.iter().rev().any(|entry| entry.object.contains(object)),
                false => object.get_mark_word().compare_exchange(mark, mark | LOCKED, Acquire, Relaxed).is_ok(),
            };
            if has_entered {
                // SAFETY: the capacity was checked above. The atomic operation hides that from the Rust compiler.
                unsafe { std::hint::assert_unchecked(records.len() != records.capacity()) };
                records.push(LockRecord::new(object, is_recursive));
            }
            has_entered
        })
    }

    /// Exits the last monitor entered, if it is that of `object` and no thread must be woken. Makes no calls.
    #[inline(always)]
    pub fn try_exit(&self, object: Ref) -> bool {
        self.with_records(|records| {
            let has_exited = records
                .last()
                .is_some_and(|last| last.object.contains(object) && (last.is_recursive || try_unlock(object)));
            if has_exited {
                records.pop();
            }
            has_exited
        })
    }

    pub fn contains(&self, object: Ref) -> bool {
        self.with_records(|records| records.iter().rev().any(|entry| entry.object.contains(object)))
    }

    pub fn for_each_slot(&self, visit: &mut dyn FnMut(&RefSlot)) {
        self.with_records(|records| records.iter().for_each(|entry| visit(&entry.object)));
    }
}

impl LockRecord {
    #[inline(always)]
    fn new(object: Ref, is_recursive: bool) -> LockRecord {
        // SAFETY: a record is pushed to a lock stack, which is a root.
        LockRecord { object: unsafe { RefSlot::new(object) }, is_recursive }
    }
}

#[inline(always)]
fn try_unlock(object: Ref) -> bool {
    let mark = object.get_mark_word().load(Relaxed) & !QUEUED;
    object.get_mark_word().compare_exchange(mark, mark & !LOCKED, Release, Relaxed).is_ok()
}

/// The threads whose `monitor` object hashes to this bucket. A queued thread cannot terminate.
#[derive(Default)]
struct MonitorQueues {
    entry_queue: VecDeque<&'static SharedThread>,
    wait_set: VecDeque<&'static SharedThread>,
}

static QUEUES: [Mutex<MonitorQueues>; 64] =
    [const { Mutex::new(MonitorQueues { entry_queue: VecDeque::new(), wait_set: VecDeque::new() }) }; 64];

fn dequeue_thread(queue: &mut VecDeque<&'static SharedThread>, object: Ref) -> Option<&'static SharedThread> {
    queue.remove(queue.iter().position(|thread| thread.monitor.contains(object))?)
}

impl Thread {
    /// The object's identity hash, if it has one yet.
    #[inline(always)]
    pub fn get_assigned_hash(object: Ref) -> Option<i32> {
        Some((object.get_mark_word().load(Relaxed) >> HASH_SHIFT) as i32).filter(|&hash| hash != 0)
    }

    pub fn get_identity_hash(&self, object: Ref) -> i32 {
        loop {
            if let Some(hash) = Thread::get_assigned_hash(object) {
                return hash;
            }
            let mut state = self.hash_state.get();
            state ^= state << 13;
            state ^= state >> 17;
            state ^= state << 5;
            self.hash_state.set(state);
            let mark = object.get_mark_word().load(Relaxed) & (LOCKED | QUEUED);
            _ = object.get_mark_word().compare_exchange(mark, mark | state << HASH_SHIFT, Relaxed, Relaxed);
        }
    }

    fn lock_queues(&self, object: Ref) -> MutexGuard<'static, MonitorQueues> {
        QUEUES[self.get_identity_hash(object) as usize % QUEUES.len()].lock()
    }

    fn enqueue_thread(&self, queue: &mut VecDeque<&'static SharedThread>, object: Ref) {
        self.mutator.store_reference(&self.monitor, object);
        self.is_signaled.store(false, Relaxed);
        // SAFETY: the thread leaves the queue before it returns from its wait, so before it can detach.
        queue.push_back(unsafe { Thread::from_id(self.get_id()) });
    }

    /// Enters the monitor of an object that is not null.
    pub fn enter_monitor(&mut self, object: Handle) {
        let is_recursive = self.locks.contains(object.get(self));
        if !is_recursive {
            self.lock_object(object, false);
        }
        self.locks.with_records(|records| records.push(LockRecord::new(object.get(self), is_recursive)));
    }

    fn lock_object(&mut self, object: Handle, mut was_signaled: bool) {
        const MAX_SPIN_ATTEMPTS: u32 = 4;
        let mut attempts = 0;
        while object.get(self).get_mark_word().fetch_or(LOCKED, Acquire) & LOCKED != 0 {
            attempts += 1;
            if attempts <= MAX_SPIN_ATTEMPTS {
                (0..2 << attempts).for_each(|_| std::hint::spin_loop());
                continue;
            }
            let mut queues = self.lock_queues(object.get(self));
            if object.get(self).get_mark_word().fetch_or(QUEUED, Relaxed) & LOCKED != 0 {
                self.enqueue_thread(&mut queues.entry_queue, object.get(self));
                drop(queues);
                self.wait_until(ThreadState::Blocked, None, |thread| thread.is_signaled());
                (was_signaled, attempts) = (true, 0);
            }
        }
        self.monitor.clear();
        if was_signaled
            && self
                .lock_queues(object.get(self))
                .entry_queue
                .iter()
                .any(|other| other.monitor.contains(object.get(self)))
        {
            object.get(self).get_mark_word().fetch_or(QUEUED, Relaxed);
        }
    }

    fn unlock_object(&self, object: Ref) {
        if !try_unlock(object) {
            let mut queues = self.lock_queues(object);
            object.get_mark_word().fetch_and(!(LOCKED | QUEUED), Release);
            // The queue lock keeps `successor` from terminating during this call, since that thread acquires it next.
            // It must be released before the unpark, or `successor` would block on it while holding the monitor.
            let successor = dequeue_thread(&mut queues.entry_queue, object).map(SharedThread::signal_waiter);
            drop(queues);
            successor.inspect(std::thread::Thread::unpark);
        }
    }

    /// Exits the monitor of `object`. Returns false if the thread does not hold it.
    #[must_use]
    pub fn try_exit_monitor(&self, object: Ref) -> bool {
        let record = self.locks.with_records(|records| {
            Some(records.remove(records.iter().rposition(|entry| entry.object.contains(object))?))
        });
        record
            .inspect(|record| {
                if !record.is_recursive {
                    self.unlock_object(object)
                }
            })
            .is_some()
    }

    /// `monitorexit`, whose exception has no message on HotSpot.
    pub fn exit_monitor(&mut self, object: Handle) -> JResult<()> {
        match self.try_exit_monitor(object.get(self)) {
            true => Ok(()),
            false => Err(self.throw_without_message(error::ILLEGAL_MONITOR_STATE)),
        }
    }

    /// Runs `body` in the object's monitor.
    pub fn with_monitor<T>(&mut self, object: Handle, body: impl FnOnce(&mut Thread) -> JResult<T>) -> JResult<T> {
        self.enter_monitor(object);
        let result = body(self);
        self.exit_monitor(object).and(result)
    }

    /// Exits the `count` monitors that the thread entered last.
    pub fn release_monitors(&self, count: usize) {
        for locked in self.locks.with_records(|locked| locked.split_off(locked.len().saturating_sub(count))) {
            if !locked.is_recursive {
                self.unlock_object(locked.object.get(self));
            }
        }
    }

    pub(crate) fn release_all_monitors(&self) {
        self.release_monitors(usize::MAX);
    }

    /// Throws unless the thread holds the object's monitor.
    pub fn require_monitor(&mut self, object: Handle) -> JResult<()> {
        if self.locks.contains(object.get(self)) {
            Ok(())
        } else {
            Err(self.throw_new(error::ILLEGAL_MONITOR_STATE, "current thread is not owner"))
        }
    }

    /// `Object.wait`. The thread's lock records stay on its lock stack during the wait.
    pub fn wait_on_monitor(&mut self, object: Handle, deadline: Option<Instant>) -> JResult<()> {
        self.require_monitor(object)?;
        let mut notified = false;
        if !self.is_interrupted(false) {
            self.enqueue_thread(&mut self.lock_queues(object.get(self)).wait_set, object.get(self));
            self.unlock_object(object.get(self));
            let state = ThreadState::Waiting { timed: deadline.is_some() };
            self.wait_until(state, deadline, |thread| thread.is_signaled() || thread.is_interrupted(false));
            let mut queues = self.lock_queues(object.get(self));
            let index = queues.wait_set.iter().position(|&other| other.get_id() == self.get_id());
            notified = index.and_then(|index| queues.wait_set.remove(index)).is_none();
            drop(queues);
            self.wait_until(ThreadState::Blocked, None, |thread| !notified || thread.is_signaled());
            self.lock_object(object, notified);
        }
        // A notified thread returns normally, so that an interrupt never causes a lost notification.
        if !notified && self.is_interrupted(true) {
            return Err(self.throw_without_message(error::INTERRUPTED));
        }
        Ok(())
    }

    /// `Object.notify` and `notifyAll`: moves waiters to the entry queue, so each wakes when the monitor is unlocked.
    pub fn notify_monitor(&mut self, object: Handle, notify_all: bool) -> JResult<()> {
        self.require_monitor(object)?;
        let object = object.get(self);
        // Waiting assigns an identity hash, so an object without one has no waiters.
        if Thread::get_assigned_hash(object).is_some() {
            let mut queues = self.lock_queues(object);
            while let Some(waiter) = dequeue_thread(&mut queues.wait_set, object) {
                crate::get_vm().library.set_thread_state(waiter.object.get(self), ThreadState::Blocked);
                queues.entry_queue.push_back(waiter);
                object.get_mark_word().fetch_or(QUEUED, Relaxed);
                if !notify_all {
                    break;
                }
            }
        }
        Ok(())
    }
}
