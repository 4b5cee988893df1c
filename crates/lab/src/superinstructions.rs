//! Superinstruction selection (`superinstructions`): prints the most profitable ones as entries of an engine's table.
//!
//! The algorithm is greedy. The profiled instruction sequences are covered as the encoder would cover them, and a
//! candidate's benefit is its saving on that cover. Each selection updates the cover, so no saving is counted twice.
//!
//! To avoid overfitting to the hottest loops, the training set is augmented with variants of the hot sequences. They
//! have smoothed weights, and some of their operations are replaced by similar ones, as in unprofiled programs.

use std::collections::{BTreeMap, BTreeSet, BinaryHeap, HashMap};
use std::io::Write;
use std::path::PathBuf;

use unstack_encoding::{Form, SuperinstructionSet, Tiling, get_fixed_superinstructions};
use unstack_ir::{Effect, Op};

use super::{ENGINE_NAMES, Result, get_machine, profile, with_path_context};

const MAX_SUPERINSTRUCTION_LENGTH: usize = 5;
/// A selection can raise the benefit of other candidates, so all are rescored after this many selections.
const RESCORE_INTERVAL: usize = 32;
/// A sequence with a smaller fraction of its program's executed instructions contributes no candidates.
const MIN_CANDIDATE_WEIGHT: f64 = 1e-5;
/// A sequence with at least this weight gets variants, in which each operation may be replaced at random.
const HOT_SEQUENCE_WEIGHT: f64 = 2e-4;
const VARIANT_COUNT: usize = 16;
const SUBSTITUTION_PROBABILITY: f64 = 0.45;
/// A variant's weight is proportional to its sequence's weight raised to this power. The weights of a program's
/// variants sum to `VARIANTS_WEIGHT`.
const SMOOTHING_EXPONENT: f64 = 0.4;
const VARIANTS_WEIGHT: f64 = 5.0;

#[derive(clap::Args)]
pub struct Arguments {
    /// The engine that the profiles were recorded with
    #[arg(long, default_value = "register", value_parser = ENGINE_NAMES)]
    engine: String,
    /// How many superinstructions to select
    #[arg(long, value_name = "N", default_value_t = 500, value_parser = clap::value_parser!(u16).range(..60_000))]
    count: u16,
    /// A profile excluded from the selection, to measure how well the superinstructions generalize
    #[arg(long, value_name = "PROFILE")]
    hold_out: Vec<PathBuf>,
    /// Files from `unstack --profile=FILE`; each program has equal weight
    #[arg(required = true, value_name = "PROFILE")]
    profiles: Vec<PathBuf>,
}

/// An instruction sequence of one program, and its current cover.
struct Sequence {
    program_index: usize,
    forms: Vec<(Form, bool)>,
    /// Each instruction's fraction of the instructions that its program executed.
    weights: Vec<f64>,
    cover: Tiling,
    /// For each instruction, the current cost from the start of its superinstruction to the end of the sequence,
    /// minus the cost of covering the part of that superinstruction before it.
    residual_costs: Vec<i64>,
    /// The dispatches of the current cover, as a fraction of the program's executed instructions.
    dispatch_weight: f64,
}

impl Sequence {
    fn new(program_index: usize, forms: Vec<(Form, bool)>, weights: Vec<f64>) -> Sequence {
        let cover = Tiling { tokens: Vec::new(), costs: Vec::new() };
        Sequence { program_index, forms, weights, cover, residual_costs: Vec::new(), dispatch_weight: 0.0 }
    }

    fn update_cover(&mut self, superinstructions: &SuperinstructionSet) {
        self.cover = superinstructions.compute_tiling(&self.forms, |_| true);
        (self.residual_costs, self.dispatch_weight) = (Vec::new(), 0.0);
        while let Some(&token) = self.cover.tokens.get(self.residual_costs.len()) {
            let start = self.residual_costs.len();
            self.dispatch_weight += self.weights[start];
            for split_index in start..start + superinstructions.get_forms(token).len() {
                let prefix_cost = superinstructions.compute_tiling(&self.forms[start..split_index], |_| true).costs[0];
                self.residual_costs.push(i64::from(self.cover.costs[start]) - i64::from(prefix_cost));
            }
        }
    }

    /// Estimates the saving of a superinstruction of `forms` at index `start`.
    fn estimate_saving(&self, forms: &[Form], start: usize) -> f64 {
        let end = start + forms.len();
        let Some(cost) = SuperinstructionSet::estimate_cost(forms, &self.forms[start..end]) else { return 0.0 };
        (self.residual_costs[start] - i64::from(cost + self.cover.costs[end])).max(0) as f64 * self.weights[end - 1]
    }
}

struct Candidate {
    forms: Vec<Form>,
    /// The sequence index and start index of each match, sorted.
    occurrences: Vec<(usize, usize)>,
}

impl Candidate {
    /// The exponent below 1 favors a superinstruction that helps many programs over one that helps a single loop.
    fn estimate_benefit(&self, sequences: &[Sequence], program_count: usize) -> u64 {
        let (mut savings, mut first_uncovered) = (vec![0.0; program_count], (0, 0));
        for &(sequence_index, start) in
            self.occurrences.iter().filter(|occurrence| sequences[occurrence.0].program_index < program_count)
        {
            let saving = sequences[sequence_index].estimate_saving(&self.forms, start);
            if saving > 0.0 && (sequence_index, start) >= first_uncovered {
                savings[sequences[sequence_index].program_index] += saving;
                first_uncovered = (sequence_index, start + self.forms.len());
            }
        }
        (savings.into_iter().filter(|&saving| saving > 0.0).map(|saving| saving.powf(0.7)).sum::<f64>() * 1e9) as u64
    }
}

pub fn run_command(arguments: &Arguments, out: &mut dyn Write) -> Result<()> {
    let (paths, program_count) = ([&arguments.profiles[..], &arguments.hold_out].concat(), arguments.profiles.len());
    let mut sequences = read_sequences(&paths, &arguments.engine)?;
    let profiled_count = sequences.len();
    sequences.extend(generate_variants(&sequences, program_count));
    let candidates = collect_candidates(&sequences, program_count);
    let machine = get_machine(&arguments.engine);
    let mut superinstructions = SuperinstructionSet::new(get_fixed_superinstructions(machine), |_, _| true);
    sequences.iter_mut().for_each(|sequence| sequence.update_cover(&superinstructions));

    let (mut selected, mut queue) = (BTreeSet::new(), BinaryHeap::new());
    while selected.len() < arguments.count.into() {
        if selected.len() % RESCORE_INTERVAL == 0 || queue.is_empty() {
            queue = candidates
                .iter()
                .map(|candidate| candidate.estimate_benefit(&sequences, program_count))
                .zip(0..)
                .collect();
        }
        let Some(best_index) =
            pop_best_candidate(&mut queue, |index| candidates[index].estimate_benefit(&sequences, program_count))
        else {
            break;
        };
        let Candidate { forms, occurrences } = &candidates[best_index];
        superinstructions.insert(forms);
        selected.insert(forms);
        occurrences
            .chunk_by(|a, b| a.0 == b.0)
            .for_each(|occurrences| sequences[occurrences[0].0].update_cover(&superinstructions));
    }
    for forms in selected {
        writeln!(out, "    {};", forms.iter().map(Form::to_string).collect::<Vec<_>>().join(", "))?;
    }
    for (program_index, path) in paths.iter().enumerate() {
        let program_sequences =
            sequences[..profiled_count].iter().filter(|sequence| sequence.program_index == program_index);
        let saved: f64 =
            program_sequences.map(|sequence| sequence.weights.iter().sum::<f64>() - sequence.dispatch_weight).sum();
        let suffix = if program_index < program_count { "" } else { " (held out)" };
        eprintln!("{:.3} dispatches per instruction in {}{suffix}", 1.0 - saved, path.display());
    }
    Ok(())
}

/// Pops the candidate with the highest current benefit, lazily rescoring the stale entries of `queue`.
fn pop_best_candidate(queue: &mut BinaryHeap<(u64, usize)>, estimate_benefit: impl Fn(usize) -> u64) -> Option<usize> {
    loop {
        let (previous_benefit, index) = queue.pop().filter(|entry| entry.0 > 0)?;
        match estimate_benefit(index) {
            benefit if benefit >= previous_benefit => return Some(index),
            benefit => queue.push((benefit, index)),
        }
    }
}

fn read_sequences(paths: &[PathBuf], engine: &str) -> Result<Vec<Sequence>> {
    let (mut sequences, mut form_cache) = (Vec::new(), HashMap::<String, Form>::new());
    for (program_index, path) in paths.iter().enumerate() {
        let profile = profile::read_profile(path)?;
        if profile.stats.engine != engine {
            return Err(with_path_context(path)(format!(
                "a profile of the {} engine, not {engine}",
                profile.stats.engine
            ))
            .into());
        }
        for sequence in profile.runs {
            let mut forms = Vec::new();
            let weights: Vec<f64> =
                sequence.counts.iter().map(|&n| n as f64 / profile.stats.total.instructions as f64).collect();
            for name in sequence.forms.iter().take(weights.len()) {
                if !form_cache.contains_key(name) {
                    form_cache.insert(name.clone(), name.parse().map_err(with_path_context(path))?);
                }
                forms.push((form_cache[name], true));
            }
            sequences.push(Sequence::new(program_index, forms, weights));
        }
    }
    Ok(sequences)
}

/// Returns a key that is equal for operations that can replace each other.
fn get_substitution_class(op: Op) -> impl Ord {
    let (descriptor, name) = (op.get_descriptor(), format!("{op:?}"));
    let float_type = ["Double", "Float"].iter().position(|float_type| name.contains(float_type));
    let is_special = descriptor.has_list
        || descriptor.effect == Effect::Synchronizes
        || !op.falls_through()
        || op == Op::IncrementCounter;
    (
        descriptor.source_count,
        descriptor.has_result,
        descriptor.is_branch,
        op.is_pure(),
        float_type,
        is_special.then_some(op),
    )
}

/// Generates synthetic variants of the hot sequences.
fn generate_variants(sequences: &[Sequence], program_count: usize) -> Vec<Sequence> {
    let iter_hot = || {
        sequences
            .iter()
            .filter(|sequence| sequence.program_index < program_count && sequence.weights[0] >= HOT_SEQUENCE_WEIGHT)
    };
    let mut substitution_classes = BTreeMap::<_, Vec<Op>>::new();
    iter_hot()
        .flat_map(|sequence| &sequence.forms)
        .for_each(|(form, _)| substitution_classes.entry(get_substitution_class(form.op)).or_default().push(form.op));
    let mut totals = vec![0.0; program_count];
    iter_hot().for_each(|sequence| {
        totals[sequence.program_index] +=
            sequence.weights.iter().map(|weight| weight.powf(SMOOTHING_EXPONENT)).sum::<f64>()
    });
    let mut random = fastrand::Rng::with_seed(0);
    let generate_variant = |sequence: &Sequence| {
        let mut forms = sequence.forms.clone();
        for (form, _) in &mut forms {
            let substitutes = &substitution_classes[&get_substitution_class(form.op)];
            if random.f64() < SUBSTITUTION_PROBABILITY {
                form.op = substitutes[random.usize(..substitutes.len())];
                form.accumulator_source = form
                    .accumulator_source
                    .map(|input| if form.op.get_descriptor().is_commutative { 0 } else { input });
            }
        }
        let scale = VARIANTS_WEIGHT / VARIANT_COUNT as f64 / totals[sequence.program_index];
        Sequence::new(
            sequence.program_index,
            forms,
            sequence.weights.iter().map(|weight| weight.powf(SMOOTHING_EXPONENT) * scale).collect(),
        )
    };
    iter_hot().flat_map(|sequence| std::iter::repeat_n(sequence, VARIANT_COUNT)).map(generate_variant).collect()
}

/// Iterates over each subsequence that could be a superinstruction, with its start index.
fn iter_windows(sequence: &Sequence) -> impl Iterator<Item = (usize, &[(Form, bool)])> {
    (1..=MAX_SUPERINSTRUCTION_LENGTH).flat_map(|length| sequence.forms.windows(length).enumerate())
}

fn collect_candidates(sequences: &[Sequence], program_count: usize) -> Vec<Candidate> {
    let get_operations = |window: &[(Form, bool)]| window.iter().map(|entry| entry.0.op).collect::<Vec<_>>();
    let mut by_operations = BTreeMap::<Vec<Op>, BTreeMap<Vec<Form>, Vec<(usize, usize)>>>::new();
    for sequence in sequences.iter().filter(|sequence| sequence.program_index < program_count) {
        for (start, window) in iter_windows(sequence) {
            let mut forms: Vec<Form> = window.iter().map(|entry| entry.0).collect();
            let last_index = forms.len() - 1;
            if sequence.weights[start + last_index] < MIN_CANDIDATE_WEIGHT
                || forms.iter().any(|form| !form.op.get_descriptor().is_fusible)
            {
                continue;
            }
            // Also add less specialized forms, which match more occurrences.
            let variants = by_operations.entry(get_operations(window)).or_default();
            forms[last_index].is_transient = false;
            for input in [forms[0].accumulator_source, None] {
                forms[0].accumulator_source = input;
                variants.entry(forms.clone()).or_default();
                variants.entry(forms.iter().map(|&form| Form { is_transient: false, ..form }).collect()).or_default();
            }
            variants.entry(forms.iter().map(|form| Form::from_op(form.op)).collect()).or_default();
        }
    }
    for (index, sequence) in sequences.iter().enumerate() {
        for (start, window) in iter_windows(sequence) {
            let variants = by_operations.get_mut(&get_operations(window)).into_iter().flatten();
            for (_, occurrences) in
                variants.filter(|(forms, _)| SuperinstructionSet::estimate_cost(forms, window).is_some())
            {
                occurrences.push((index, start));
            }
        }
    }
    by_operations.into_values().flatten().map(|(forms, occurrences)| Candidate { forms, occurrences }).collect()
}
