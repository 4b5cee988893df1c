//! Configuration comparison (`compare`): measures one program or a suite on several VM configurations.

use std::ffi::OsString;
use std::io::Write;
use std::path::PathBuf;
use std::sync::Mutex;
use std::thread;

use indicatif::{HumanCount, ProgressBar};
use unstack_config::Jdk;
use unstack_report::Counts;
use unstack_translate::Passes;

use super::chart::{Bar, Panel};
use super::measure::{Configuration, Sample, Trial, create_progress_bar, split_command_line};
use super::report::{OutputFiles, Report, Results, Table};
use super::statistics::{Estimate, compute_geometric_mean, compute_mean};
use super::suite::{Program, SuiteCompiler};
use super::{ENGINE_NAMES, Result, get_machine};

const PLAIN_STACK: &str = "--engine=stack --passes=none";
const TUNED_STACK: &str = "--engine=stack";
const PAPER_REGISTER: &str = "--engine=register --passes=copies,constants";
const FULL_REGISTER: &str = "--engine=register";
const DISPATCH_STRATEGIES: [&str; 3] = ["switch", "token", "direct"];
/// Keeps the default comparison under two minutes.
const BUILT_IN_DIVISOR: u32 = 10;

#[derive(clap::Args)]
pub struct Arguments {
    /// Run every combination of engine and dispatch, with all passes or with those of the paper
    #[arg(long, value_name = "PASSES", value_parser = ["all", "paper"], num_args = 0..=1, require_equals = true, default_missing_value = "all")]
    grid: Option<String>,
    /// The dispatch of every configuration [default: direct]
    #[arg(long, value_parser = DISPATCH_STRATEGIES, conflicts_with = "grid")]
    dispatch: Option<String>,
    /// Disable each pass in turn
    #[arg(long)]
    ablate: bool,
    /// A custom configuration, such as '--passes=all,-inline'; the first is the baseline
    #[arg(long, value_name = "FLAGS", allow_hyphen_values = true)]
    config: Vec<String>,
    /// Add another JVM, such as 'java -Xint'
    #[arg(long, value_name = "COMMAND")]
    peer: Vec<String>,
    /// Timed runs of each configuration; 0 collects only counts
    #[arg(long, value_name = "N", default_value_t = 7, value_parser = clap::value_parser!(u16).range(..=1000))]
    runs: u16,
    /// Skip the counted run, which takes many times as long as a timed one
    #[arg(long)]
    no_counts: bool,
    /// A directory of programs, instead of the built-in kernels
    #[arg(long, value_name = "DIRECTORY", conflicts_with = "java")]
    suite: Vec<PathBuf>,
    /// Only these programs of the suite
    #[arg(long, value_name = "NAMES", value_delimiter = ',', conflicts_with = "java")]
    only: Vec<String>,
    /// The kernels do 1/N of their work [default: 10 for the built-in ones]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..1 << 31), conflicts_with = "java")]
    divisor: Option<u32>,
    #[command(flatten)]
    files: OutputFiles,
    /// The program, as arguments to `java`
    #[arg(last = true, value_name = "JAVA ARGS")]
    java: Vec<OsString>,
}

impl Arguments {
    /// Returns groups of configuration names and flags. The first entry of each group is its baseline.
    fn build_configuration_groups(&self) -> Vec<Vec<(String, String)>> {
        let mut groups = Vec::new();
        if let Some(passes) = &self.grid {
            let pair = if passes == "all" { [TUNED_STACK, FULL_REGISTER] } else { [PLAIN_STACK, PAPER_REGISTER] };
            groups.extend(DISPATCH_STRATEGIES.map(|dispatch| {
                let build_entry =
                    |(engine, flags)| (format!("{engine}, {dispatch}"), format!("{flags} --dispatch={dispatch}"));
                ["stack", "register"].into_iter().zip(pair).map(build_entry).collect()
            }));
        }
        if self.ablate {
            groups.extend(ENGINE_NAMES.map(|engine| {
                let ablations = Passes::ALL.filter_by_machine(get_machine(engine)).iter().map(|pass| pass.get_name());
                let ablations =
                    ablations.map(|pass| (format!("{engine} - {pass}"), format!("--engine={engine} --passes=-{pass}")));
                [(engine.into(), format!("--engine={engine}"))].into_iter().chain(ablations).collect()
            }));
        }
        if !self.config.is_empty() {
            groups.push(self.config.iter().map(|flags| (flags.clone(), flags.clone())).collect());
        }
        if groups.is_empty() {
            let default_group = [
                ("plain stack", PLAIN_STACK),
                ("tuned stack", TUNED_STACK),
                ("register as in the paper", PAPER_REGISTER),
                ("register with everything", FULL_REGISTER),
            ];
            groups.push(default_group.map(|(name, flags)| (name.into(), flags.into())).into());
        }
        groups
    }

    fn build_configurations(&self, jdk: &Jdk) -> Result<Vec<Configuration>> {
        let mut configurations = Vec::new();
        for group in self.build_configuration_groups() {
            let baseline = Some(configurations.len());
            for (name, flags) in group {
                let dispatch = self.dispatch.iter().map(|dispatch| format!("--dispatch={dispatch}"));
                let flags: Vec<String> = dispatch.chain(split_command_line(&flags)?).collect();
                configurations.push(Configuration { baseline, ..Configuration::for_unstack(&name, &flags, jdk)? });
            }
        }
        for command_line in &self.peer {
            configurations.push(Configuration { baseline: Some(0), ..Configuration::for_peer(command_line)? });
        }
        Ok(configurations)
    }
}

pub fn run_command(arguments: &Arguments, out: &mut dyn Write) -> Result<()> {
    if arguments.runs == 0 && arguments.no_counts {
        return Err("--runs 0 with --no-counts leaves nothing to measure".into());
    }
    let jdk = Jdk::find_installation(None)?;
    let (configurations, compiler) = (arguments.build_configurations(&jdk)?, SuiteCompiler::new(&jdk)?);
    arguments.files.check_writable()?;
    let Arguments { java, suite, only, divisor, .. } = arguments;
    let programs = match (java.is_empty(), suite.is_empty()) {
        (false, _) => vec![Program::from_arguments(java)],
        (true, false) => compiler.compile_programs(suite, only, *divisor)?,
        (true, true) => {
            compiler.compile_programs(&[compiler.extract_kernels()?], only, divisor.or(Some(BUILT_IN_DIVISOR)))?
        }
    };
    let timed_indices: Vec<usize> = (0..configurations.len()).collect();
    let counted_indices: Vec<usize> = timed_indices
        .iter()
        .copied()
        .filter(|&index| configurations[index].is_unstack() && !arguments.no_counts)
        .collect();
    let progress_bar = create_progress_bar(
        programs.len() * (timed_indices.len() * usize::from(arguments.runs) + counted_indices.len()),
    )?;
    let mut trials: Vec<Trial> = programs.iter().map(|program| Trial::new(program, timed_indices.len())).collect();
    for round in 0..arguments.runs.into() {
        for (trial, program) in trials.iter_mut().zip(&programs) {
            trial.run_timed_round(program, &configurations, &timed_indices, round, &progress_bar)?;
        }
    }
    collect_counts(&mut trials, &programs, &configurations, &counted_indices, &progress_bar)?;
    drop(progress_bar);
    let results = Results::new(&jdk, configurations, trials);
    let mut report = Report { title: "Stack against register", ..Report::default() };
    for trials in results.iter_suites() {
        let suite = SuiteResults { configurations: &results.configurations, trials: &trials };
        suite.report_times(&mut report);
        suite.report_counts(&mut report);
    }
    results.write_report(&report, &arguments.files, out)
}

/// Counts are unaffected by CPU contention, so programs with isolated working directories run in parallel.
fn collect_counts(
    trials: &mut [Trial],
    programs: &[Program],
    configurations: &[Configuration],
    counted_indices: &[usize],
    progress_bar: &ProgressBar,
) -> Result<()> {
    let queue = Mutex::new(trials.iter_mut().zip(programs).filter(|(trial, _)| trial.failure.is_none()));
    let take_next_trial = || queue.lock().ok()?.next();
    let run_worker = || {
        while let Some((trial, program)) = take_next_trial() {
            for &index in counted_indices {
                progress_bar.set_message(format!("counting {}, {}", program.name, configurations[index].name));
                let sample =
                    Sample::collect_with_stats(program, &configurations[index]).map_err(|error| error.to_string())?;
                trial.record_sample(index, &configurations[index], sample);
                progress_bar.inc(1);
            }
        }
        Ok::<(), String>(())
    };
    let core_count = thread::available_parallelism()?.get();
    thread::scope(|scope| {
        let workers: Vec<_> = (0..core_count.min(programs.len())).map(|_| scope.spawn(run_worker)).collect();
        workers.into_iter().try_for_each(|worker| Ok(worker.join().expect("a count worker thread panicked")?))
    })
}

/// The trials of one suite, which are aggregated together.
struct SuiteResults<'a> {
    configurations: &'a [Configuration],
    trials: &'a [&'a Trial],
}

impl SuiteResults<'_> {
    fn get_baseline_index(&self, index: usize) -> usize {
        self.configurations[index].baseline.unwrap_or(index)
    }

    /// Each round contributes one sample: the geometric mean of `metric` over `trials`.
    fn estimate_metric(trials: &[&Trial], metric: impl Fn(&Trial, usize) -> f64) -> Option<Estimate> {
        let rounds = 0..trials[0].measurements[0].seconds.len();
        Estimate::from_samples(
            rounds.filter_map(|round| compute_geometric_mean(trials.iter().map(|trial| metric(trial, round)))),
        )
    }

    fn estimate_speedup(&self, trials: &[&Trial], index: usize) -> Option<Estimate> {
        let baseline = self.get_baseline_index(index);
        SuiteResults::estimate_metric(trials, |trial, round| {
            trial.measurements[baseline].seconds[round] / trial.measurements[index].seconds[round]
        })
    }

    fn build_speedup_panel(&self, title: String, trials: &[&Trial]) -> Panel {
        let bars = self.configurations.iter().enumerate().filter_map(|(index, configuration)| {
            let Estimate { median, low, high, .. } = self.estimate_speedup(trials, index)?;
            let (label, interval) = (configuration.name.clone(), (low < high).then_some((low, high)));
            Some(Bar { label, kind: configuration.kind, value: median, interval, text: format!("{median:.2}x") })
        });
        Panel { title, bars: bars.collect() }
    }

    /// Builds a table with one row per program, or `None` if the suite has a single program.
    fn build_program_table(
        &self,
        title: String,
        note: &str,
        format_cell: impl Fn(&Trial, usize) -> Option<String>,
    ) -> Option<Table> {
        let columns = Vec::from_iter(
            (0..self.configurations.len()).filter(|&index| format_cell(self.trials[0], index).is_some()),
        );
        let header =
            ["program".into()].into_iter().chain(columns.iter().map(|&index| self.configurations[index].name.clone()));
        let rows = self.trials.iter().map(|trial| {
            [trial.program.clone()]
                .into_iter()
                .chain(columns.iter().filter_map(|&index| format_cell(trial, index)))
                .collect()
        });
        (self.trials.len() > 1).then(|| Table {
            title,
            note: note.into(),
            rows: [header.collect()].into_iter().chain(rows).collect(),
        })
    }

    fn report_times(&self, report: &mut Report) {
        let Trial { suite, measurements, .. } = self.trials[0];
        let Some(Estimate { confidence, .. }) = measurements[0].time else { return };
        let format_milliseconds =
            |time: Estimate| time.format_with_interval(|seconds| format!("{:.0}", seconds * 1e3), " ms");
        let mut rows = vec![["configuration", "time", "speed", "against", "peak memory"].map(String::from).to_vec()];
        for (index, configuration) in self.configurations.iter().enumerate() {
            let time =
                SuiteResults::estimate_metric(self.trials, |trial, round| trial.measurements[index].seconds[round]);
            let speedup = self.estimate_speedup(self.trials, index).filter(|_| self.get_baseline_index(index) != index);
            let memory =
                compute_geometric_mean(self.trials.iter().map(|trial| trial.measurements[index].peak_bytes as f64));
            rows.push(vec![
                configuration.name.clone(),
                time.map(format_milliseconds).unwrap_or_default(),
                speedup
                    .map(|speedup| speedup.format_with_interval(|ratio| format!("{ratio:.2}"), "x"))
                    .unwrap_or_default(),
                speedup.map(|_| self.configurations[self.get_baseline_index(index)].name.clone()).unwrap_or_default(),
                format!("{:.0} MB", memory.unwrap_or(0.0) / 1e6),
            ]);
        }
        let mean_note = if self.trials.len() > 1 { ", each the geometric mean of the programs" } else { "" };
        let note = match measurements[0].seconds.len() {
            1 => format!("Whole processes, in one round{mean_note}."),
            rounds => format!(
                "Whole processes: medians of {rounds} rounds{mean_note}, with {:.0}% intervals.",
                confidence * 100.0
            ),
        };
        let format_cell = |trial: &Trial, index: usize| trial.measurements[index].time.map(format_milliseconds);
        report.tables.extend(self.build_program_table(
            format!("{suite}: time of each"),
            "Medians, with their intervals.",
            format_cell,
        ));
        report.tables.push(Table { title: format!("{suite}: time"), note, rows });
        report.summary.push(self.build_speedup_panel(format!("{suite}: speed (more is better)"), self.trials));
        if self.trials.len() > 1 {
            report
                .details
                .extend(self.trials.iter().map(|&trial| self.build_speedup_panel(trial.program.clone(), &[trial])));
        }
    }

    /// Returns the mean over the programs of `numerator` for configuration `index`, as a percentage of `denominator`
    /// for configuration `reference_index`.
    fn compute_mean_percentage(
        &self,
        (index, numerator): (usize, Metric),
        (reference_index, denominator): (usize, Metric),
    ) -> Option<f64> {
        let get_count = |trial: &Trial, index: usize, metric: Metric| {
            Some(metric(&trial.measurements[index].stats.as_ref()?.total))
        };
        compute_mean(self.trials.iter().filter_map(|trial| {
            Some(super::compute_percentage(
                get_count(trial, index, numerator)?,
                get_count(trial, reference_index, denominator)?,
            ))
        }))
    }

    fn report_counts(&self, report: &mut Report) {
        const METRICS: [(&str, Metric); 6] = [
            ("dispatches", |counts| counts.dispatches),
            ("static", |counts| counts.static_dispatches),
            ("code", |counts| counts.code_bytes),
            ("fetched", |counts| counts.code_bytes_fetched),
            ("reads", |counts| counts.frame_reads),
            ("writes", |counts| counts.frame_writes),
        ];
        let (suite, dispatches) = (&self.trials[0].suite, METRICS[0].1);
        let header =
            ["configuration"].into_iter().chain(METRICS.map(|(name, _)| name)).chain(["moves", "code/bytecode"]);
        let (mut rows, mut bars) = (vec![header.map(String::from).collect::<Vec<_>>()], Vec::new());
        for (index, configuration) in self.configurations.iter().enumerate() {
            let compare_with_baseline = |numerator, denominator| {
                self.compute_mean_percentage((index, numerator), (self.get_baseline_index(index), denominator))
            };
            let Some(value) = compare_with_baseline(dispatches, dispatches) else { continue };
            bars.push(Bar {
                label: configuration.name.clone(),
                kind: configuration.kind,
                value,
                interval: None,
                text: format!("{value:.1}%"),
            });
            let percentages = METRICS.map(|(_, metric)| compare_with_baseline(metric, metric));
            let moves = compare_with_baseline(|counts| counts.moves, |counts| counts.instructions);
            let size = self
                .compute_mean_percentage((index, |counts| counts.code_bytes), (index, |counts| counts.bytecode_bytes));
            let cells = percentages.into_iter().chain([moves]).flatten().map(|percentage| format!("{percentage:.1}%"));
            rows.push(
                [configuration.name.clone()]
                    .into_iter()
                    .chain(cells)
                    .chain(size.map(|size| format!("{:.2}x", size / 100.0)))
                    .collect(),
            );
        }
        if bars.is_empty() {
            return;
        }
        let format_cell = |trial: &Trial, index: usize| {
            Some(HumanCount(trial.measurements[index].stats.as_ref()?.total.dispatches).to_string())
        };
        report.tables.extend(self.build_program_table(
            format!("{suite}: dispatches of each"),
            "Exact counts, startup included.",
            format_cell,
        ));
        let note = "Exact counts, as a share of those of the baseline, the row of 100% above; with several programs, \
            the mean share.\nStatic: dispatches in the executed code. Fetched: code bytes. Reads, writes: frame \
            slots. Moves: of the baseline's instructions.";
        report.tables.push(Table { title: format!("{suite}: counts"), note: note.into(), rows });
        report.summary.push(Panel { title: format!("{suite}: dispatches (fewer is better)"), bars });
    }
}

type Metric = fn(&Counts) -> u64;
