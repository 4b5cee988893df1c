//! Tiered execution: counter overflow, on-stack replacement (OSR), deoptimization and invalidation.
//!
//! A method's entry and each of its loop headers have separate counters, and each may get optimized code. Code whose
//! deoptimization count nears its instruction count has cost as much as a recompilation, and is invalidated. Stack
//! code, and any method on which the optimizer bails out, is only re-encoded.

use std::sync::atomic::Ordering::{Relaxed, Release};

use thin_vec::ThinVec;
use unstack_heap::metaspace;
use unstack_ir::{Insn, Op};
use unstack_optimize as optimize;
use unstack_runtime::{JResult, Thread};
use unstack_translate::Machine;

use super::deoptimize::rebuild_baseline_frames;
use crate::code::Code;
use crate::code::frame::{Cursor, Stage};
use crate::code::side_tables::Counter;
use crate::code::tier_state::{CompiledVersions, TierState};
use crate::compiler::compiler_interface::RuntimeInterface;
use crate::interpreter::Interpreter;

/// Once this many instructions of one method have been re-encoded, the next re-encoding is its last.
const REENCODING_BUDGET: usize = 20_000;

impl Interpreter {
    /// The count at which a new counter overflows.
    pub(crate) fn get_initial_counter_limit(&self, counter_insn: &Insn) -> u32 {
        let triggers_tier_up = self.options.machine == Machine::Stack || counter_insn.is_entry_counter();
        if triggers_tier_up { self.options.hot_threshold } else { Counter::NO_LIMIT }
    }

    /// Returns where the frame continues after the `IncrementCounter` at `cursor` has reached its limit.
    pub(crate) fn handle_counter_overflow(&self, thread: &Thread, cursor: Cursor) -> Cursor {
        let (baseline, counter_insn) = (cursor.code.baseline.unwrap_or(cursor.code), cursor.get_insn());
        let mut versions = baseline.tier_state.versions.lock();
        // SAFETY: the code was compiled for entry from a baseline frame at this counter.
        let enter_code = |code| unsafe { Cursor::new(code, 0, cursor.frame, Stage::Before) };
        let is_optimizable = self.options.machine == Machine::Register
            && !baseline.method.needs_own_frame()
            && counter_insn.is_entry_counter()
            && !versions.has_bailed_out;
        if is_optimizable && let Some(version) = versions.optimized.iter().find(|version| version.0 == cursor.index) {
            return enter_code(version.1);
        }
        if !metaspace::has_headroom() {
            cursor.code.get_counter(cursor.index).postpone_overflow(self.options.hot_threshold);
            return cursor;
        }
        if is_optimizable {
            if self.try_defer_osr(baseline, cursor.index) {
                return cursor;
            }
            match self.compile_optimized_code(thread, baseline, cursor.index, &mut versions) {
                Some(code) => return enter_code(code),
                None => versions.has_bailed_out = true,
            }
        }
        let is_same_counter = |insn: &Insn| insn.op == Op::IncrementCounter && insn.imm == counter_insn.imm;
        let index = cursor
            .code
            .baseline
            .and_then(|_| baseline.function.insns.iter().position(is_same_counter))
            .unwrap_or(cursor.index);
        versions.reencoded.take_if(|(_, index_map)| index_map[index] != index_map[index + 1]);
        let CompiledVersions { reencoded, reencoded_count, .. } = &mut *versions;
        let (code, index_map) = reencoded.get_or_insert_with(|| {
            let keeps_counters = *reencoded_count < REENCODING_BUDGET;
            *reencoded_count += baseline.function.insns.len();
            self.reencode_method(baseline, keeps_counters)
        });
        // SAFETY: re-encoded code has the frame layout of its baseline code, and `index_map` gives the same position.
        unsafe { Cursor::new(code, index_map[index] as usize, cursor.frame, Stage::Before) }
    }

    /// Lowers the threshold of the loop or method that encloses the hot loop at `index`. If its count has reached that
    /// threshold, defers OSR and returns true, since the enclosing code will include this loop.
    fn try_defer_osr(&self, baseline: &Code, index: usize) -> bool {
        let (function, early_threshold) = (&baseline.function, self.options.hot_threshold / 32 + 1);
        let is_outer_header = |&header: &usize| header < index && function.insns[header].is_entry_counter();
        let mut enclosing_header = (0..2).find(is_outer_header);
        for insn in &function.insns[index..] {
            function.for_each_target(insn, |target| {
                enclosing_header = enclosing_header.max(Some(target as usize).filter(is_outer_header))
            });
        }
        let outer_counter = enclosing_header
            .map(|header| baseline.get_counter(header))
            .filter(|outer_counter| outer_counter.get_limit() > early_threshold);
        let is_deferred = outer_counter
            .inspect(|outer_counter| outer_counter.set_limit(early_threshold))
            .is_some_and(|outer_counter| outer_counter.get_count() >= early_threshold);
        if is_deferred {
            baseline.get_counter(index).postpone_overflow(self.options.hot_threshold / 2);
        }
        is_deferred
    }

    fn compile_optimized_code(
        &self,
        thread: &Thread,
        baseline: &'static Code,
        index: usize,
        versions: &mut CompiledVersions,
    ) -> Option<&'static Code> {
        let method_entry_index = usize::from(baseline.function.has_intrinsic());
        // SAFETY: only the optimizer uses it, for `baseline`.
        let interface =
            unsafe { RuntimeInterface::new(thread, baseline.method, &self.constant_cells, &self.finalizable_roots) };
        let osr_entry_index = if index == method_entry_index { 0 } else { index };
        let function = optimize::optimize_method(
            &interface,
            baseline,
            osr_entry_index,
            self.options.passes,
            self.options.checks_ir,
        )?;
        let max_deopt_count = self.options.hot_threshold.min(function.insns.len() as u32 + 16);
        let dependencies = interface.into_dependencies();
        // SAFETY: the optimizer preserves the types of `baseline`, and has recorded what `function` refers to.
        let code = unsafe { Code::new(&self.encoding, baseline.method, function, Some(baseline), dependencies, |_| 0) };
        code.tier_state
            .remaining_deopt_count
            .store(max_deopt_count.saturating_mul(versions.get_backoff_factor()), Relaxed);
        code.tier_state.osr_entry_index.store(index as u32, Relaxed);
        versions.compile_count += 1;
        versions.optimized.push((index, code));
        if index == method_entry_index {
            baseline.method.entry.store(code.get_entry_address(), Release);
        }
        Some(code)
    }

    /// Re-encodes `baseline`. With `keeps_counters`, the blocks that have not executed yet keep their counters.
    fn reencode_method(&self, baseline: &'static Code, keeps_counters: bool) -> (&'static Code, ThinVec<u32>) {
        let mut function = baseline.function.clone();
        let (mut index_map, mut kept_count) = (ThinVec::new(), 0);
        for index in 0..function.insns.len() {
            let mut insn = baseline.get_insn(index);
            if insn.op == Op::CallCached
                && let Some(inline_cache) = baseline.get_inline_cache(index)
                && inline_cache.is_megamorphic()
                && let Some(op) = inline_cache.get_uncached_op()
            {
                (insn.op, insn.imm) = (op, inline_cache.method.get_id().into());
            }
            index_map.push(kept_count as u32);
            if insn.op != Op::IncrementCounter || (keeps_counters && baseline.get_counter(index).get_count() == 0) {
                function.insns[kept_count] = insn;
                baseline
                    .function
                    .stack_tops
                    .get(index)
                    .inspect(|&&stack_pointer| function.stack_tops[kept_count] = stack_pointer);
                kept_count += 1;
            }
        }
        index_map.push(kept_count as u32);
        function.insns.truncate(kept_count);
        function.renumber_insns(|index| index_map[index as usize]);
        function.handlers.retain(|handler| !handler.range.is_empty());
        // SAFETY: `function` has the instructions of `baseline`, quickened and without some counters.
        let code =
            unsafe { Code::new(&self.encoding, baseline.method, function, Some(baseline), ThinVec::new(), |_| 0) };
        baseline.method.entry.store(code.get_entry_address(), Release);
        (code, index_map)
    }

    /// Stops the world, and invalidates the optimized code for which `is_invalid` holds, non-entrant code included.
    pub(crate) fn invalidate_matching(&self, thread: &mut Thread, is_invalid: impl Fn(&Code) -> bool) {
        thread.run_at_safepoint(|_, _| {
            for code in Code::invalidate_all(&self.encoding, is_invalid) {
                let baseline = code.baseline.expect("optimized code has baseline code");
                let backoff_factor = baseline.tier_state.versions.lock().get_backoff_factor();
                TierState::invalidate_code(
                    baseline,
                    self.get_recompile_delay().saturating_mul(backoff_factor),
                    Code::is_invalidated,
                );
            }
        });
    }

    /// How many counter increments baseline code runs for, to update its profile, before it is optimized again.
    fn get_recompile_delay(&self) -> u32 {
        self.options.hot_threshold / 16 + 1
    }

    /// Executes a `Deoptimize`, or handles the failure of an instruction that deoptimizes instead of throwing.
    pub(crate) fn deoptimize_frame(&self, thread: &mut Thread, cursor: Cursor) -> JResult<Cursor> {
        let resumed = rebuild_baseline_frames(thread, cursor, cursor.get_insn().origin)?;
        // OSR code exits at the back edge of an enclosing loop, which is not a failed speculation.
        if resumed.frame == cursor.frame
            && resumed.index < cursor.code.tier_state.osr_entry_index.load(Relaxed) as usize
        {
            return Ok(resumed);
        }
        let cause_index = cursor.code.function.origins[usize::from(cursor.get_insn().origin)].position.index as usize;
        let insn = resumed.code.function.insns[cause_index];
        // Other causes appear in the counters and inline caches once the baseline code has run.
        if cursor.get_insn().op != Op::Deoptimize
            || insn.is_entry_counter()
            || (insn.op.get_descriptor().is_branch && insn.link as usize == resumed.index)
        {
            resumed.code.tier_state.record_failed_speculation(cause_index);
        }
        if let (Some(baseline), 1) =
            (cursor.code.baseline, cursor.code.tier_state.remaining_deopt_count.fetch_sub(1, Relaxed))
        {
            TierState::invalidate_code(baseline, self.get_recompile_delay(), |code| std::ptr::eq(code, cursor.code));
        }
        Ok(resumed)
    }
}
