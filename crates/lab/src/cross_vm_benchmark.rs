//! Cross-VM benchmark (`race`): compares the time and memory of both engines with every installed HotSpot.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::path::PathBuf;

use unstack_config::Jdk;

use super::Result;
use super::chart::{Bar, Panel};
use super::measure::{Configuration, Measurements, Trial, VmKind, create_progress_bar};
use super::report::{OutputFiles, Report, Results, Table};
use super::statistics::compute_geometric_mean;
use super::suite::SuiteCompiler;

/// A peer whose first run takes at least this multiple of the fastest peer's time is not run again.
const RERUN_CUTOFF_RATIO: f64 = 1.25;
/// If a peer runs a program in less than this time, the run count is multiplied: short runs are noisy and cheap.
const SHORT_RUN_SECONDS: f64 = 0.2;
const SHORT_RUN_MULTIPLIER: usize = 7;
const TIMES_NOTE: &str = "Medians for whole processes, each -Xint with the faster of its Serial and G1 collectors. Speed \
    is against each program's\nfastest other interpreter. One that is much slower on its first run is timed once.";

#[derive(clap::Args)]
pub struct Arguments {
    /// A JDK to compare with [default: those in /usr/lib/jvm]
    #[arg(long, value_name = "DIRECTORY")]
    jdk: Vec<PathBuf>,
    /// Add another interpreter, such as 'jamvm'
    #[arg(long, value_name = "COMMAND")]
    peer: Vec<String>,
    /// Timed runs of each configuration; seven times as many for a short program
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = clap::value_parser!(u16).range(1..=100))]
    runs: u16,
    /// Only these programs
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    only: Vec<String>,
    #[command(flatten)]
    files: OutputFiles,
    /// Directories of NAME.java or NAME/Main.java, such as benches/programs
    #[arg(required = true, value_name = "DIRECTORY")]
    suite_directories: Vec<PathBuf>,
}

impl Arguments {
    /// Returns the home directories of the JDKs to compare with, by version.
    fn find_jdk_homes(&self, default_jdk: &Jdk) -> Result<BTreeMap<u32, PathBuf>> {
        let open_jdk = |home: &PathBuf| Jdk::find_installation(Some(home)).map(|jdk| (jdk.version, jdk.home));
        if !self.jdk.is_empty() {
            return self.jdk.iter().map(|home| Ok(open_jdk(home)?)).collect();
        }
        let installed = fs::read_dir("/usr/lib/jvm").into_iter().flatten().flatten();
        Ok(installed
            .filter_map(|entry| open_jdk(&entry.path()).ok())
            .chain([(default_jdk.version, default_jdk.home.clone())])
            .collect())
    }

    /// Configurations that differ only in their collector share a name, and the faster one is reported.
    fn build_configurations(&self, default_jdk: &Jdk) -> Result<Vec<Configuration>> {
        let homes = self.find_jdk_homes(default_jdk)?;
        let configure_hotspot = |version: u32, name: String, kind, flags: &[&str]| {
            let java = homes[&version].join("bin/java").display().to_string();
            let command = [java].into_iter().chain(flags.iter().map(|&flag| flag.into())).collect();
            // If no HotSpot uses unstack's class library, unstack's output is compared with that of the other versions.
            let other_library =
                (version != default_jdk.version && homes.contains_key(&default_jdk.version)).then_some(version);
            Configuration { library_version: other_library, ..Configuration::new(&name, kind, command) }
        };
        let mut configurations = vec![
            Configuration::for_unstack("unstack", &[], default_jdk)?,
            Configuration::for_unstack("unstack, stack", &["--engine=stack".into()], default_jdk)?,
        ];
        for (&version, home) in homes.iter().rev() {
            for collector in ["-XX:+UseSerialGC", "-XX:+UseG1GC"] {
                configurations.push(configure_hotspot(
                    version,
                    format!("HotSpot {version} -Xint"),
                    VmKind::Peer,
                    &["-Xint", collector],
                ));
            }
            if home.join("lib/zero").exists() {
                configurations.push(configure_hotspot(
                    version,
                    format!("Zero {version}"),
                    VmKind::Peer,
                    &["-zero", "-XX:+UseSerialGC"],
                ));
            }
        }
        for command_line in &self.peer {
            configurations.push(Configuration::for_peer(command_line)?);
        }
        if let Some(&newest) = homes.keys().last() {
            configurations.push(configure_hotspot(newest, format!("HotSpot {newest} JIT"), VmKind::Jit, &[]));
        }
        Ok(configurations)
    }
}

pub fn run_command(arguments: &Arguments, out: &mut dyn Write) -> Result<()> {
    let jdk = Jdk::find_installation(None)?;
    let (configurations, compiler) = (arguments.build_configurations(&jdk)?, SuiteCompiler::new(&jdk)?);
    arguments.files.check_writable()?;
    let programs = compiler.compile_programs(&arguments.suite_directories, &arguments.only, None)?;
    let (progress_bar, mut trials) = (create_progress_bar(programs.len() * configurations.len())?, Vec::new());
    for program in &programs {
        let (mut trial, mut selected_indices) =
            (Trial::new(program, configurations.len()), Vec::from_iter(0..configurations.len()));
        trial.run_timed_round(program, &configurations, &selected_indices, 0, &progress_bar)?;
        let (fastest, mut run_count) = (get_fastest_peer_time(&configurations, &trial), usize::from(arguments.runs));
        if fastest < SHORT_RUN_SECONDS {
            run_count *= SHORT_RUN_MULTIPLIER;
        } else {
            selected_indices.retain(|&index| {
                configurations[index].kind != VmKind::Peer
                    || get_median_time(&trial.measurements[index]) < RERUN_CUTOFF_RATIO * fastest
            });
        }
        progress_bar.inc_length(((run_count - 1) * selected_indices.len()) as u64);
        (1..run_count).try_for_each(|round| {
            trial.run_timed_round(program, &configurations, &selected_indices, round, &progress_bar)
        })?;
        trials.push(trial);
    }
    drop(progress_bar);
    let results = Results::new(&jdk, configurations, trials);
    let mut report = Report { title: "unstack beside HotSpot", ..Report::default() };
    results
        .iter_suites()
        .for_each(|trials| ResultTable::new(&results.configurations).add_to_report(&trials, &mut report));
    results.write_report(&report, &arguments.files, out)
}

fn get_median_time(measurements: &Measurements) -> f64 {
    measurements.time.map_or(f64::INFINITY, |time| time.median)
}

/// Returns the median time of the fastest peer interpreter.
fn get_fastest_peer_time(configurations: &[Configuration], trial: &Trial) -> f64 {
    let peers =
        configurations.iter().zip(&trial.measurements).filter(|(configuration, _)| configuration.kind == VmKind::Peer);
    peers.map(|(_, measurements)| get_median_time(measurements)).fold(f64::INFINITY, f64::min)
}

/// Groups the configurations into the columns of the result tables.
struct ResultTable<'a> {
    configurations: &'a [Configuration],
    /// The first configuration of each name, starting with the register engine.
    columns: Vec<&'a Configuration>,
}

impl<'a> ResultTable<'a> {
    fn new(configurations: &'a [Configuration]) -> Self {
        ResultTable {
            configurations,
            columns: configurations.chunk_by(|a, b| a.name == b.name).map(|variants| &variants[0]).collect(),
        }
    }

    /// Returns the measurements of the fastest configuration that has the name of `column`.
    fn get_fastest_measurements<'t>(&self, trial: &'t Trial, column: &Configuration) -> &'t Measurements {
        let variants = self
            .configurations
            .iter()
            .zip(&trial.measurements)
            .filter(|(configuration, _)| configuration.name == column.name);
        let fastest = variants
            .map(|(_, measurements)| measurements)
            .min_by(|a, b| get_median_time(a).total_cmp(&get_median_time(b)));
        fastest.expect("`column` is an element of `self.configurations`")
    }

    fn compute_speedup(&self, trials: &[&Trial], column: &Configuration) -> f64 {
        let speedups = trials.iter().map(|trial| {
            get_fastest_peer_time(self.configurations, trial)
                / get_median_time(self.get_fastest_measurements(trial, column))
        });
        compute_geometric_mean(speedups).unwrap_or(0.0)
    }

    fn build_panel(&self, title: String, trials: &[&Trial]) -> Panel {
        let bars = self.columns.iter().map(|&column| {
            let value = self.compute_speedup(trials, column);
            Bar { label: column.name.clone(), kind: column.kind, value, interval: None, text: format!("{value:.2}x") }
        });
        Panel { title, bars: bars.collect() }
    }

    fn build_row(&self, label: &str, format_cell: impl Fn(&Configuration) -> String) -> Vec<String> {
        [label.into()].into_iter().chain(self.columns.iter().map(|column| format_cell(column))).collect()
    }

    fn add_to_report(&self, trials: &[&Trial], report: &mut Report) {
        let format_speedup =
            |trials: &[&Trial], column: &Configuration| format!("{:.2}x", self.compute_speedup(trials, column));
        let append_speedup =
            |row: Vec<String>, trials: &[&Trial]| [row, vec![format_speedup(trials, self.columns[0])]].concat();
        let header = self.build_row("program", |column| column.name.clone());
        let (mut time_rows, mut memory_rows) = (vec![[header.clone(), vec!["speed".into()]].concat()], vec![header]);
        for &trial in trials {
            let format_seconds = |column: &Configuration| {
                format!("{:.3}", get_median_time(self.get_fastest_measurements(trial, column)))
            };
            let format_megabytes = |column: &Configuration| {
                format!("{:.0}", self.get_fastest_measurements(trial, column).peak_bytes as f64 / 1e6)
            };
            time_rows.push(append_speedup(self.build_row(&trial.program, format_seconds), &[trial]));
            memory_rows.push(self.build_row(&trial.program, format_megabytes));
            report.details.push(self.build_panel(trial.program.clone(), &[trial]));
        }
        time_rows.push(append_speedup(
            self.build_row("speed, geometric mean", |column| format_speedup(trials, column)),
            trials,
        ));
        let suite = &trials[0].suite;
        let build_table =
            |title, note: &str, rows| Table { title: format!("{suite}: {title}"), note: note.into(), rows };
        report.tables.push(build_table("seconds", TIMES_NOTE, time_rows));
        report.tables.push(build_table("peak memory", "Resident megabytes.", memory_rows));
        report.summary.push(self.build_panel(format!("{suite}: speed against the fastest other interpreter"), trials));
    }
}
