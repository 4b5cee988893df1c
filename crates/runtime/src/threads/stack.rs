//! Stack overflow checks: the limits of a thread's Java stack and native stack.
//!
//! `-Xss` guarantees HotSpot's recursion depth. Frames here may be larger than HotSpot's or much smaller, so the limit
//! in bytes starts low and is raised until the stack holds more activations than HotSpot's could. An unbounded
//! recursion then costs about as much as on HotSpot.

use std::cell::Cell;
use std::io;
use std::ops::ControlFlow;

use unstack_heap::{Address, Region};
use unstack_platform::thread::NativeThread;

use crate::{JResult, Thread, error};

/// Memory above the limit for the largest frame, so that a call's stack check is independent of the callee's size.
const MAX_FRAME_BYTES: usize = 2 << 20;
/// Memory for constructing a StackOverflowError, on the Java stack and on the native one.
const ERROR_RESERVE_BYTES: usize = 256 << 10;
/// Bytes for the handlers of a StackOverflowError. Deoptimization may replace their frames with larger ones, and a
/// `finally` block must be able to reach the call depth of its `try` block.
const OVERFLOW_HANDLER_RESERVE: usize = 16 << 10;
/// Inlining makes some frames larger than HotSpot's, so the stack may reach `-Xss` times this.
const MAX_SIZE_FACTOR: usize = 3;
/// The minimum size of an activation on HotSpot: a compiled frame of 32 bytes, with one recursive call inlined.
const MIN_HOTSPOT_ACTIVATION_BYTES: usize = 16;
/// The part of `-Xss` that HotSpot keeps free of Java frames, its shadow zone.
const HOTSPOT_SHADOW_BYTES: usize = 80 << 10;

pub(crate) struct Stack {
    region: Region,
    /// The address that frames must stay below, and the highest that it can be raised to.
    limit: Cell<usize>,
    max_limit: usize,
    max_depth: usize,
    native_limit: usize,
    /// Set from an overflow until an exception is caught well below the limit.
    has_overflowed: Cell<bool>,
}

impl Stack {
    /// Reserves a Java stack for an `-Xss` of `stack_size` bytes, and computes the native stack limit of `thread`.
    pub(crate) fn new(stack_size: usize, thread: NativeThread) -> io::Result<Stack> {
        let max_size = stack_size.saturating_mul(MAX_SIZE_FACTOR).clamp(ERROR_RESERVE_BYTES, 1 << 36);
        let region = Region::map_committed(max_size + ERROR_RESERVE_BYTES + 2 * MAX_FRAME_BYTES)?;
        let hotspot_frame_bytes = (max_size / MAX_SIZE_FACTOR).max(2 * HOTSPOT_SHADOW_BYTES) - HOTSPOT_SHADOW_BYTES;
        Ok(Stack {
            limit: Cell::new(region.get_start() + max_size / MAX_SIZE_FACTOR / 2),
            max_limit: region.get_start() + max_size,
            max_depth: hotspot_frame_bytes / MIN_HOTSPOT_ACTIVATION_BYTES,
            native_limit: thread.get_stack_end() + ERROR_RESERVE_BYTES,
            has_overflowed: Cell::new(false),
            region,
        })
    }
}

impl Thread {
    /// The lowest address of the Java stack, which grows upward.
    pub fn get_stack_base(&self) -> Address {
        Address(self.stack.region.get_start())
    }

    pub(crate) fn get_stack_limit(&self) -> usize {
        let error_reserve = usize::from(self.is_using_reserves.get()) * ERROR_RESERVE_BYTES;
        self.stack.limit.get()
            + error_reserve.max(usize::from(self.stack.has_overflowed.get()) * OVERFLOW_HANDLER_RESERVE)
    }

    /// Records that the frame at `fp` catches an exception. This is a safepoint.
    #[inline]
    pub fn notify_exception_caught(&mut self, fp: usize) {
        if self.stack.has_overflowed.get() && fp + OVERFLOW_HANDLER_RESERVE < self.stack.limit.get() {
            self.stack.has_overflowed.set(false);
            self.poll_safepoint();
        }
    }

    /// Throws StackOverflowError if a frame at `fp`, or another call into the VM, would not fit.
    #[inline]
    pub fn check_stack(&mut self, fp: usize) -> JResult<()> {
        let native_limit =
            self.stack.native_limit - if self.is_using_reserves.get() { ERROR_RESERVE_BYTES / 2 } else { 0 };
        if (&raw const native_limit as usize) < native_limit
            || (fp >= self.get_stack_limit() && !self.raise_stack_limit(fp))
        {
            self.stack.has_overflowed.set(true);
            return Err(self.throw_resource_error(error::STACK_OVERFLOW, None));
        }
        Ok(())
    }

    /// Raises the limit to where frames of the current mean size reach `max_depth`, and at least above `fp`. Returns
    /// false if the stack is too deep or too large for that. The next safepoint poll updates the poll limit.
    #[cold]
    fn raise_stack_limit(&self, fp: usize) -> bool {
        let Stack { region, limit, max_limit, max_depth, .. } = &self.stack;
        if fp >= *max_limit {
            return false;
        }
        let mut depth = 1;
        self.for_each_virtual_frame(|_| {
            depth += 1;
            ControlFlow::Continue(())
        });
        if depth <= *max_depth {
            let used = fp - region.get_start();
            let estimate = used.saturating_mul(*max_depth) / depth + used / 64;
            limit.set(region.get_start().saturating_add(estimate).min(*max_limit));
        }
        depth <= *max_depth
    }
}
