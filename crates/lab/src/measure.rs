//! Measurement: runs each program in a new process, and records its time and memory if all outputs match.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::io::{Read, Seek};
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::time::Instant;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde::Serialize;
use unstack_config::Jdk;
use unstack_platform::process::wait_for_child;
use unstack_report::Stats;

use super::statistics::Estimate;
use super::suite::Program;
use super::{Result, format_path_flag, get_vm_path, with_path_context};

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum VmKind {
    Register,
    Stack,
    /// Another JVM.
    Peer,
    /// Another JVM with a JIT compiler, shown for reference.
    Jit,
}

/// A VM and its options.
#[derive(Clone, Serialize)]
pub struct Configuration {
    pub name: String,
    pub kind: VmKind,
    /// The command line that precedes the program's arguments.
    pub command: Vec<String>,
    /// The index of the configuration that this one is compared with.
    pub baseline: Option<usize>,
    /// The version of its class library, if that differs from unstack's. A program's output may depend on the
    /// library, so only outputs with the same library are compared.
    #[serde(skip)]
    pub library_version: Option<u32>,
}

impl Configuration {
    pub fn new(name: &str, kind: VmKind, command: Vec<String>) -> Configuration {
        Configuration { name: name.into(), kind, command, baseline: None, library_version: None }
    }

    pub fn for_unstack(name: &str, flags: &[String], jdk: &Jdk) -> Result<Configuration> {
        let mut options = unstack_config::Options::default();
        flags.iter().try_for_each(|flag| options.parse_flag(flag).map(drop))?;
        let kind = if options.machine == unstack_translate::Machine::Stack { VmKind::Stack } else { VmKind::Register };
        let vm = [get_vm_path()?.display().to_string(), "--java-home".into(), jdk.home.display().to_string()];
        Ok(Configuration::new(name, kind, [&vm, flags].concat()))
    }

    /// Another JVM, from its command line.
    pub fn for_peer(command_line: &str) -> Result<Configuration> {
        let mut command = split_command_line(command_line)?;
        // Programs may run in a different working directory.
        if command[0].contains('/') {
            command[0] = std::path::absolute(&command[0])?.display().to_string();
        }
        Ok(Configuration::new(command_line, VmKind::Peer, command))
    }

    pub fn is_unstack(&self) -> bool {
        matches!(self.kind, VmKind::Register | VmKind::Stack)
    }
}

/// Splits a command line as a shell would.
pub fn split_command_line(command_line: &str) -> Result<Vec<String>> {
    Ok(shlex::split(command_line)
        .filter(|arguments| !arguments.is_empty())
        .ok_or(format!("'{command_line}' is not a command line"))?)
}

/// The measurements of one configuration on one program.
#[derive(Default, Serialize)]
pub struct Measurements {
    /// Wall time of the whole process, by round.
    pub seconds: Vec<f64>,
    pub time: Option<Estimate>,
    /// The maximum resident set size over all rounds.
    pub peak_bytes: u64,
    pub stats: Option<Stats>,
}

/// One program on every configuration.
#[derive(Serialize)]
pub struct Trial {
    pub suite: String,
    pub program: String,
    pub arguments: Vec<String>,
    /// The reason that the measurements were discarded.
    #[serde(rename = "refusal")]
    pub failure: Option<String>,
    /// In the order of the configurations.
    #[serde(rename = "costs")]
    pub measurements: Vec<Measurements>,
    /// For each class library version, the name and standard output of the first configuration that used it.
    #[serde(skip)]
    expected_outputs: BTreeMap<Option<u32>, (String, Vec<u8>)>,
}

/// The result of one process execution.
pub struct Sample {
    seconds: f64,
    peak_bytes: u64,
    status: ExitStatus,
    stdout: Vec<u8>,
    stderr: Vec<u8>,
    stats: Option<Stats>,
}

impl Trial {
    pub fn new(program: &Program, configuration_count: usize) -> Trial {
        Trial {
            suite: program.suite.clone(),
            program: program.name.clone(),
            arguments: program.arguments.iter().map(|argument| argument.to_string_lossy().into()).collect(),
            failure: None,
            measurements: (0..configuration_count).map(|_| Measurements::default()).collect(),
            expected_outputs: BTreeMap::new(),
        }
    }

    /// Times `program` once on each configuration in `selected_indices`. The order is rotated by `round`.
    pub fn run_timed_round(
        &mut self,
        program: &Program,
        configurations: &[Configuration],
        selected_indices: &[usize],
        round: usize,
        progress_bar: &ProgressBar,
    ) -> Result<()> {
        for &index in selected_indices.iter().cycle().skip(round).take(selected_indices.len()) {
            progress_bar.set_message(format!("{}, {}", program.name, configurations[index].name));
            if self.failure.is_none() {
                self.record_sample(
                    index,
                    &configurations[index],
                    Sample::from_execution(program, &configurations[index], None)?,
                );
            }
            progress_bar.inc(1);
        }
        Ok(())
    }

    /// Records `sample`. If its process failed or its output differs, discards all measurements of the trial.
    pub fn record_sample(&mut self, index: usize, configuration: &Configuration, sample: Sample) {
        let name = &configuration.name;
        let (reference_name, expected) = self
            .expected_outputs
            .entry(configuration.library_version)
            .or_insert_with(|| (name.clone(), sample.stdout.clone()));
        let failure = if sample.status.success() {
            find_first_difference(expected, &sample.stdout).map(|(line, expected, actual)| {
                format!("outputs differ at line {line}: '{reference_name}' printed {expected}, and '{name}' printed {actual}")
            })
        } else {
            let stderr = String::from_utf8_lossy(&sample.stderr);
            Some(format!("configuration '{name}' failed with {}: {:.300}", sample.status, stderr.trim()))
        };
        self.failure = self.failure.take().or(failure);
        let measurements = &mut self.measurements[index];
        if self.failure.is_some() {
            self.measurements.fill_with(Measurements::default);
        } else if sample.stats.is_some() {
            measurements.stats = sample.stats;
        } else {
            measurements.seconds.push(sample.seconds);
            measurements.time = Estimate::from_samples(measurements.seconds.iter().copied());
            measurements.peak_bytes = measurements.peak_bytes.max(sample.peak_bytes);
        }
    }
}

fn find_first_difference(expected: &[u8], actual: &[u8]) -> Option<(usize, String, String)> {
    fn iter_lines(text: &[u8]) -> impl Iterator<Item = Option<&[u8]>> {
        text.split_inclusive(|&byte| byte == b'\n').map(Some).chain([None])
    }
    let format_line = |line: Option<&[u8]>| match line {
        Some(line) => format!("{:?}", format!("{:.100}", String::from_utf8_lossy(line))),
        None => "end of output".into(),
    };
    let (index, (expected, actual)) =
        iter_lines(expected).zip(iter_lines(actual)).enumerate().find(|(_, (a, b))| a != b)?;
    Some((index + 1, format_line(expected), format_line(actual)))
}

impl Sample {
    /// Runs `program` with `--stats`. The overhead of counting makes the sample's time invalid.
    pub fn collect_with_stats(program: &Program, configuration: &Configuration) -> Result<Sample> {
        let file = tempfile::NamedTempFile::new()?;
        let mut sample =
            Sample::from_execution(program, configuration, Some(format_path_flag("--stats", file.path())))?;
        if sample.status.success() {
            let stats = Stats::from_json(&fs::read(file.path())?);
            sample.stats = Some(stats.map_err(|error| format!("{}: {error}", program.name))?);
        }
        Ok(sample)
    }

    fn from_execution(program: &Program, configuration: &Configuration, flag: Option<OsString>) -> Result<Sample> {
        let (vm, working_directory) = (Path::new(&configuration.command[0]), tempfile::tempdir()?);
        // Files, unlike pipes, need no reader that runs concurrently with the timed process.
        let (stdout, stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
        let mut command = Command::new(vm);
        command.args(&configuration.command[1..]).args(flag).args(&program.arguments);
        command.stdin(Stdio::null()).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
        if program.is_isolated {
            command.current_dir(working_directory.path());
        }
        let start = Instant::now();
        let (status, peak_bytes) = wait_for_child(command.spawn().map_err(with_path_context(vm))?)?;
        let seconds = start.elapsed().as_secs_f64();
        let read_output = |mut file: fs::File| {
            let mut bytes = Vec::new();
            file.rewind().and_then(|()| file.read_to_end(&mut bytes)).map(|_| bytes)
        };
        Ok(Sample {
            seconds,
            peak_bytes,
            status,
            stdout: read_output(stdout)?,
            stderr: read_output(stderr)?,
            stats: None,
        })
    }
}

/// Creates a progress bar, which is drawn on standard error if that is a terminal.
pub fn create_progress_bar(run_count: usize) -> Result<ProgressBar> {
    let style = ProgressStyle::with_template("{bar:30} {pos}/{len} {elapsed}  {wide_msg}")?;
    Ok(ProgressBar::new(run_count as u64).with_style(style).with_finish(ProgressFinish::AndClear))
}
