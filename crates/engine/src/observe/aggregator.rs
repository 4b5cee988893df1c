//! Aggregation of execution counters into the statistics and listings of the reports.

use std::cmp::Reverse;
use std::sync::atomic::Ordering::Relaxed;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};
use unstack_classfile::{DisplayUtf8, ExternalName};
use unstack_encoding::Form;
use unstack_ir::{Insn, Op, StackShuffle};
use unstack_report::{CallSiteProfile, Counts, FusibleSequence, ListingLine, MethodProfile, Translation};
use unstack_runtime::Method;

use super::names::{self, CodeNames};
use crate::code::Code;
use crate::code::encoder::Encoding;
use crate::code::execution_counters::{ExecutionCounters, InsnCounters};

/// The maximum method count of a profile.
const MAX_PROFILED_METHODS: usize = 1000;

#[derive(Default)]
struct CategoryCounts {
    counts: Counts,
    opcodes: FxHashMap<Op, u64>,
    pairs: FxHashMap<(Op, Op), u64>,
}

/// The totals over the code added so far.
#[derive(Default)]
pub struct StatsAggregator {
    /// Boot, library and application.
    categories: [CategoryCounts; 3],
    keeps_listings: bool,
    methods: IndexMap<(String, String), Vec<Translation>>,
    sequences: IndexMap<Vec<Form>, Vec<u64>, FxBuildHasher>,
}

impl StatsAggregator {
    pub fn new(keeps_listings: bool) -> StatsAggregator {
        StatsAggregator { keeps_listings, ..StatsAggregator::default() }
    }

    fn get_category_mut(&mut self, has_booted: bool, method: &Method) -> &mut CategoryCounts {
        let [boot, library, application] = &mut self.categories;
        match (has_booted, method.class.is_trusted) {
            (false, _) => boot,
            (true, true) => library,
            (true, false) => application,
        }
    }

    pub fn add_code(&mut self, encoding: &Encoding, code: &Code) {
        let Some(counters) = code.execution_counters.get() else { return };
        let forms = compute_encoded_forms(encoding, code);
        for (index, (phases, &form)) in counters.counts.iter().zip(&forms).enumerate() {
            for (phase, count) in phases.iter().enumerate().filter(|(_, count)| count.execution_count.load(Relaxed) > 0)
            {
                self.get_category_mut(phase == 1, names::get_origin(code, index).0)
                    .add_insn(encoding, code, index, form, count);
            }
        }
        let ran_in_boot = counters.counts.iter().any(|[boot, _]| boot.execution_count.load(Relaxed) > 0);
        let counts = &mut self.get_category_mut(!ran_in_boot, code.method).counts;
        counts.translations += 1;
        counts.static_dispatches +=
            (0..forms.len()).filter(|&index| code.starts_superinstruction(index)).count() as u64;
        counts.code_bytes += code.size as u64;
        if code.baseline.is_none() {
            counts.methods += 1;
            counts.bytecode_bytes += code.method.get_code().map_or(0, |body| body.bytecode.len() as u64);
        }
        if self.keeps_listings {
            let executed: Vec<u64> = counters
                .counts
                .iter()
                .map(|phases| phases.iter().map(|item| item.execution_count.load(Relaxed)).sum())
                .collect();
            self.add_sequences(encoding, code, &executed);
            let key = (names::format_method_name(code.method), DisplayUtf8(code.method.get_descriptor()).to_string());
            self.methods.entry(key).or_default().push(build_listing(code, counters, &forms, &executed));
        }
    }

    fn add_sequences(&mut self, encoding: &Encoding, code: &Code, execution_counts: &[u64]) {
        let mut start = 0;
        for sequence in encoding.compute_best_forms(&code.function).chunk_by(|_, (_, can_fuse)| *can_fuse) {
            let counts = &execution_counts[start..start + sequence.len()];
            if counts[0] > 0 && encoding.get_base_token(&code.function.insns[start]) != 0 {
                let forms = sequence.iter().map(|(form, _)| *form).collect();
                let sums = self.sequences.entry(forms).or_insert_with(|| vec![0; sequence.len()]);
                sums.iter_mut().zip(counts).for_each(|(sum, count)| *sum += count);
            }
            start += sequence.len();
        }
    }

    pub fn get_category_counts(&self) -> [Counts; 3] {
        self.categories.each_ref().map(|category| Counts {
            opcodes: category.opcodes.iter().map(|(op, &count)| (format!("{op:?}"), count)).collect(),
            pairs: category
                .pairs
                .iter()
                .map(|((first, next), &count)| (format!("{first:?} {next:?}"), count))
                .collect(),
            ..category.counts.clone()
        })
    }

    pub fn take_profile(&mut self) -> (Vec<MethodProfile>, Vec<FusibleSequence>) {
        let methods = self.methods.drain(..).map(|((name, descriptor), translations)| {
            let dispatches = translations.iter().map(|item| item.dispatches).sum();
            MethodProfile { name, descriptor, dispatches, translations }
        });
        let mut methods: Vec<_> = methods.collect();
        methods.sort_by_key(|method| Reverse(method.dispatches));
        methods.truncate(MAX_PROFILED_METHODS);
        let build_sequence = |(forms, counts): (Vec<Form>, _)| FusibleSequence {
            forms: forms.iter().map(Form::to_string).collect(),
            counts,
        };
        (methods, self.sequences.drain(..).map(build_sequence).collect())
    }
}

impl CategoryCounts {
    fn add_insn(&mut self, encoding: &Encoding, code: &Code, index: usize, form: Form, count: &InsnCounters) {
        let (insn, counts) = (code.get_insn(index), &mut self.counts);
        let [hits, taken_count, executed] =
            [&count.cache_hits, &count.taken_count, &count.execution_count].map(|item| item.load(Relaxed));
        let dispatch_count = if code.starts_superinstruction(index) { executed } else { 0 };
        let (reads, writes) = count_frame_accesses(&insn, form);
        counts.dispatches += dispatch_count;
        counts.instructions += executed;
        counts.code_bytes_fetched += dispatch_count * encoding.dispatch.get_opcode_size() as u64
            + executed * form.get_layout(encoding.machine).get_size(encoding.dispatch) as u64;
        counts.frame_reads += executed * reads as u64;
        counts.frame_writes += executed * writes as u64;
        counts.cache_hits += hits;
        match insn.op {
            Op::Move if is_argument_move(code, index) => {}
            Op::Shuffle | Op::Pop => counts.moves += executed,
            op if op.get_descriptor().is_copy => counts.moves += executed,
            Op::CallCached => counts.cache_misses += executed.saturating_sub(hits),
            op if op.get_descriptor().is_virtual_call => counts.table_calls += executed,
            _ => {}
        }
        *self.opcodes.entry(insn.op).or_default() += executed;
        if executed > taken_count && insn.op.falls_through() && !insn.op.is_call() {
            *self.pairs.entry((insn.op, code.get_insn(index + 1).op)).or_default() += executed - taken_count;
        }
    }
}

/// Whether the move at `index` is fused with a call, and so is in effect one of its operands.
fn is_argument_move(code: &Code, index: usize) -> bool {
    let next_index = (index..code.function.insns.len()).find(|&next| code.get_insn(next).op != Op::Move);
    next_index.is_some_and(|next_index| {
        code.get_insn(next_index).op.is_call() && code.get_address(next_index) == code.get_address(index)
    })
}

/// How many slots an instruction reads and writes.
fn count_frame_accesses(insn: &Insn, form: Form) -> (usize, usize) {
    match insn.op {
        Op::Pop => (0, 0),
        Op::Shuffle => {
            let StackShuffle { copy_count: top, skip_count: skip, .. } = StackShuffle::from_bits(insn.imm);
            (2 * top + skip, 2 * top + skip)
        }
        _ => (
            insn.get_sources().len() - usize::from(form.accumulator_source.is_some()),
            usize::from(insn.get_result().is_some() && !form.is_transient),
        ),
    }
}

/// The form in which each instruction is currently encoded.
fn compute_encoded_forms(encoding: &Encoding, code: &Code) -> Vec<Form> {
    let (tokens, mut forms) = (encoding.select_tokens(&mut code.function.clone()), Vec::new());
    while let Some(&token) = tokens.get(forms.len()) {
        match encoding.get_forms(token) {
            [] => forms.push(Form::from_op(code.function.insns[forms.len()].op)),
            superinstruction => forms.extend(superinstruction),
        }
    }
    for (index, form) in forms.iter_mut().enumerate().filter(|(index, _)| code.function.insns[*index].is_unresolved()) {
        form.op = code.get_insn(index).op;
    }
    forms
}

fn build_listing(code: &Code, counters: &ExecutionCounters, forms: &[Form], execution_counts: &[u64]) -> Translation {
    let build_line = |index: usize| {
        let (insn, (method, bci)) = (code.get_insn(index), names::get_origin(code, index));
        ListingLine {
            text: code.function.format_insn(index, &insn, &CodeNames(code)),
            form: forms[index].to_string(),
            starts_group: code.starts_superinstruction(index),
            count: execution_counts[index],
            inlined: code.iter_activations(index).nth(1).map(|_| names::format_method_name(method)),
            source_line: method
                .get_code()
                .filter(|_| names::has_origin(code, index))
                .and_then(|body| body.find_line_number(method.class.get_constant_pool(), bci.into())),
            site: insn.op.get_descriptor().is_virtual_call.then(|| build_call_site_profile(code, counters, index)),
        }
    };
    let lines: Vec<ListingLine> = (0..forms.len()).map(build_line).collect();
    let tier = match code.baseline {
        None => "first",
        Some(_) if code.function.scopes.is_empty() => "retranslated",
        Some(_) => "optimised",
    };
    let dispatches = lines.iter().filter(|build_line| build_line.starts_group).map(|build_line| build_line.count).sum();
    Translation { tier: tier.into(), dispatches, code_bytes: code.size, lines }
}

fn build_call_site_profile(code: &Code, counters: &ExecutionCounters, index: usize) -> CallSiteProfile {
    let state = match code.get_inline_cache(index) {
        None => "table",
        Some(inline_cache) if inline_cache.is_megamorphic() => "megamorphic",
        Some(inline_cache) => ["empty", "monomorphic", "polymorphic"][inline_cache.iter_receivers().count().min(2)],
    };
    let receiver_counts = counters.receivers.lock().remove(&index).unwrap_or_default();
    let mut receivers: Vec<_> =
        receiver_counts.iter().map(|(name, &calls)| (ExternalName(name).to_string(), calls)).collect();
    receivers.sort_by(|a, b| (b.1, &a.0).cmp(&(a.1, &b.0)));
    CallSiteProfile { state: state.into(), receivers }
}
