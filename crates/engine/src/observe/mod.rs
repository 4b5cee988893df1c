//! Instrumentation of every executed instruction, for `--stats`, `--profile` and `--trace`.
//!
//! With an observer, the engine runs the same encoded code through its micro-ops and never through its handlers, so the
//! handlers have no instrumentation overhead. Each `Code` has execution counters, which are aggregated when its class
//! is unloaded or the process exits.

mod aggregator;
mod names;
mod stack_sampler;
mod trace;

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::Instant;

use parking_lot::Mutex;
use unstack_config::Options;
use unstack_ir::{Insn, Op};
use unstack_report::{Counts, FORMAT_VERSION, Profile, Stats};
use unstack_runtime::{Class, JResult, Thread, get_vm};

use self::aggregator::StatsAggregator;
use self::stack_sampler::StackSampler;
use self::trace::Tracer;
use crate::code::Code;
use crate::code::encoder::Encoding;
use crate::code::execution_counters::{ExecutionCounters, InsnCounters};
use crate::code::frame::{Cursor, Position};
use crate::handlers::micro_op::{self, Flow, Inputs};

/// A report's output file, created at startup so that an invalid path fails before the program runs.
struct ReportFile(File, PathBuf);

impl ReportFile {
    fn create(path: &Path) -> Result<ReportFile, String> {
        let file = File::create(path).map_err(|error| format!("cannot write {}: {error}", path.display()))?;
        Ok(ReportFile(file, path.into()))
    }

    fn write_json(&self, serialize: impl FnOnce(&mut dyn Write) -> serde_json::Result<()>) -> io::Result<()> {
        let mut writer = BufWriter::new(&self.0);
        let result =
            serialize(&mut writer).map_err(io::Error::from).and_then(|()| writeln!(writer).and(writer.flush()));
        result.map_err(|error| io::Error::other(format!("cannot write {}: {error}", self.1.display())))
    }
}

pub(super) struct Observer {
    stats_file: Option<ReportFile>,
    profile_file: Option<ReportFile>,
    tracer: Option<Tracer>,
    has_booted: AtomicBool,
    translation_nanos: AtomicU64,
    aggregator: Mutex<StatsAggregator>,
    sampler: StackSampler,
}

impl Observer {
    /// An observer, if `options` requests statistics, a profile or a trace.
    pub fn new(options: &Options) -> Result<Option<Observer>, String> {
        let create = |path: &Option<PathBuf>| path.as_deref().map(ReportFile::create).transpose();
        let (stats, profile) = (create(&options.stats_path)?, create(&options.profile_path)?);
        Ok((stats.is_some() || profile.is_some() || options.trace_pattern.is_some()).then(|| Observer {
            aggregator: Mutex::new(StatsAggregator::new(profile.is_some())),
            stats_file: stats,
            profile_file: profile,
            tracer: options.trace_pattern.as_deref().map(Tracer::new),
            has_booted: false.into(),
            translation_nanos: 0.into(),
            sampler: StackSampler::default(),
        }))
    }

    /// Counts `insn` and runs it through `execute`, which returns the next position, or `None` on a return to Rust.
    #[inline]
    pub fn observe_insn(
        &self,
        thread: &mut Thread,
        cursor: Cursor,
        insn: Insn,
        execute: impl FnOnce(&mut Thread) -> JResult<Option<Cursor>>,
    ) -> JResult<Option<Cursor>> {
        let counters = ExecutionCounters::get_or_create(cursor.code);
        let insn_counters = &counters.counts[cursor.index][usize::from(self.has_booted.load(Relaxed))];
        insn_counters.execution_count.fetch_add(1, Relaxed);
        if insn.op.is_call() {
            self.record_receiver(thread, cursor, counters, insn_counters);
        }
        self.sampler.count_insn(thread, self.profile_file.is_some());
        let traced = self.tracer.as_ref().map(|tracer| (tracer, tracer.trace_before_insn(thread, cursor)));
        let outcome = execute(thread);
        if !matches!(outcome, Ok(Some(next)) if next.index == cursor.index + 1) {
            insn_counters.taken_count.fetch_add(1, Relaxed);
        }
        if let Some((tracer, source_values)) = traced {
            tracer.trace_after_insn(thread, cursor, source_values, &outcome);
            return outcome;
        }
        Ok(outcome?.map(|next| self.run_counted_fast_path(thread, next)))
    }

    /// Executes and counts instructions while their micro-ops succeed and stay in this frame. Most do, and this loop is
    /// several times faster than the slow path.
    fn run_counted_fast_path(&self, thread: &Thread, cursor: Cursor) -> Cursor {
        let Position { code, frame, mut index, .. } = *cursor;
        if code.is_invalidated() {
            return cursor;
        }
        let (counts, phase) =
            (&ExecutionCounters::get_or_create(code).counts, usize::from(self.has_booted.load(Relaxed)));
        let mut countdown = self.sampler.get_countdown();
        while countdown > 0 && frame.get_address() < thread.poll_limit.load(Relaxed) {
            let quickened;
            let mut insn = &code.function.insns[index];
            if insn.is_unresolved() {
                quickened = code.get_insn(index);
                insn = &quickened;
            }
            let descriptor = insn.op.get_descriptor();
            let stays_in_frame = descriptor.is_branch
                || (insn.op.falls_through() && !descriptor.has_list && insn.op != Op::TryIntrinsic);
            if !stays_in_frame || insn.is_unresolved() {
                break;
            }
            let sources = [0, 1, 2].map(|source| {
                if source < descriptor.source_count { frame.get_slot(insn.src[source]).read() } else { 0 }
            });
            let (insn_counters, mut next) = (&counts[index][phase], index + 1);
            // SAFETY: these are the operands of the frame's next instruction, which is linked. `Native` has a list.
            match unsafe { micro_op::execute_micro_op(insn.op, Inputs::new(thread, frame, sources, insn.imm, frame)) } {
                Flow::SlowPath => break,
                Flow::Result(bits) if let Some(slot) = insn.get_result() => frame.get_slot(slot).write(bits),
                Flow::Branch => next = insn.link as usize,
                _ => {}
            }
            insn_counters.execution_count.fetch_add(1, Relaxed);
            if next != index + 1 {
                insn_counters.taken_count.fetch_add(1, Relaxed);
            }
            (index, countdown) = (next, countdown - 1);
        }
        self.sampler.set_countdown(countdown);
        cursor.with_index(index)
    }

    fn record_receiver(
        &self,
        thread: &Thread,
        cursor: Cursor,
        counters: &ExecutionCounters,
        insn_counters: &InsnCounters,
    ) {
        let call = cursor.get_insn();
        let Some(&slot) = call.get_sources().first() else { return };
        // SAFETY: the first source of a call is its receiver, and the call has not started.
        let receiver = unsafe { cursor.read_reference(thread, slot) };
        if receiver.is_null() {
            return;
        }
        let class = Class::from_object(receiver);
        if cursor
            .code
            .get_inline_cache(cursor.index)
            .is_some_and(|inline_cache| inline_cache.iter_receivers().any(|(cached_class, ..)| cached_class == class))
        {
            insn_counters.cache_hits.fetch_add(1, Relaxed);
        }
        if self.profile_file.is_some() && (call.op.get_descriptor().is_virtual_call || call.is_unresolved()) {
            *counters.receivers.lock().entry(cursor.index).or_default().entry_ref(class.name).or_default() += 1;
        }
    }

    pub fn notify_boot_complete(&self) {
        self.has_booted.store(true, Relaxed);
    }

    /// Aggregates the counters of the code that is about to be freed. Requires a stop-the-world pause.
    pub fn aggregate_unloading_code(&self, encoding: &Encoding) {
        let mut aggregator = self.aggregator.lock();
        Code::list_all()
            .into_iter()
            .filter(|code| code.is_unloading())
            .for_each(|code| aggregator.add_code(encoding, code));
        self.sampler.clear_method_cache();
        self.tracer.iter().for_each(Tracer::clear_method_cache);
    }

    pub fn write_reports(&self, options: &Options, encoding: &Encoding) -> io::Result<()> {
        let mut aggregator = self.aggregator.lock();
        Code::list_all().into_iter().for_each(|code| aggregator.add_code(encoding, code));
        let [boot, library, application] = aggregator.get_category_counts();
        let mut total = Counts::default();
        [&boot, &library, &application].into_iter().for_each(|part| total.add_counts(part));
        let stats = Stats {
            format_version: FORMAT_VERSION,
            engine: format!("{:?}", options.machine).to_lowercase(),
            dispatch: format!("{:?}", options.dispatch).to_lowercase(),
            passes: options.passes.iter().map(|pass| pass.get_name().into()).collect(),
            translation_nanos: self.translation_nanos.load(Relaxed),
            collections: get_vm().get_collection_count(),
            total,
            boot,
            library,
            application,
        };
        self.stats_file
            .iter()
            .try_for_each(|file| file.write_json(|writer| serde_json::to_writer_pretty(writer, &stats)))?;
        if let Some(file) = &self.profile_file {
            let ((methods, runs), (frames, stacks)) = (aggregator.take_profile(), self.sampler.take_call_tree());
            let profile = Profile { format_version: FORMAT_VERSION, stats, methods, runs, frames, stacks };
            file.write_json(|writer| serde_json::to_writer(writer, &profile))?;
        }
        self.tracer.iter().try_for_each(Tracer::check_pattern_matched).map_err(io::Error::other)
    }
}

/// Runs `translate`, and adds its duration to the `translation_nanos` of `observer`.
pub fn time_translation<T>(observer: Option<&Observer>, translate: impl FnOnce() -> T) -> T {
    let start = observer.map(|observer| (observer, Instant::now()));
    let result = translate();
    if let Some((observer, start)) = start {
        observer.translation_nanos.fetch_add(start.elapsed().as_nanos() as u64, Relaxed);
    }
    result
}
