//! The `unstack-lab` command: argument parsing, subcommand dispatch and exit code.

#![forbid(unsafe_code)]
#![expect(clippy::print_stderr, reason = "the lab, unlike the VM, may end on a write error")]

mod chart;
mod class_path;
mod compare;
mod cross_vm_benchmark;
mod dump;
mod measure;
mod profile;
mod report;
mod statistics;
mod suite;
mod superinstructions;
mod verify;

use std::ffi::OsString;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::OnceLock;
use std::{env, fmt, fs};

use clap::Parser;
use unstack_translate::Machine;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Measures unstack's stack and register engines, and shows what they run.
#[derive(Parser)]
#[command(name = "unstack-lab", version)]
enum Command {
    /// Times and counts a program, or a built-in suite, on each engine
    Compare(compare::Arguments),
    /// Times directories of programs on unstack and every installed HotSpot
    Race(cross_vm_benchmark::Arguments),
    /// Shows bytecode and IR side by side, without running the program
    Dump(dump::Arguments),
    /// Verifies class files, directories and jars
    Verify(verify::Arguments),
    /// Runs a program, and shows its hot methods with a count on each instruction
    Profile(profile::Arguments),
    /// Selects the superinstructions that save the most dispatches in the given profiles
    Superinstructions(superinstructions::Arguments),
}

/// What the executable's package embeds at build time.
pub struct BuildResources {
    /// The sources of the built-in benchmark suite.
    pub kernels: include_dir::Dir<'static>,
    /// The compiler's version and the build profile.
    pub compiler: &'static str,
}

static RESOURCES: OnceLock<&BuildResources> = OnceLock::new();

fn get_resources() -> &'static BuildResources {
    RESOURCES.get().expect("`main` sets the resources")
}

/// Runs the command line of the process.
pub fn main(resources: &'static BuildResources) -> ExitCode {
    RESOURCES.get_or_init(|| resources);
    let mut out = BufWriter::new(io::stdout());
    let result = match Command::parse_from(get_normalized_arguments()) {
        Command::Compare(arguments) => compare::run_command(&arguments, &mut out),
        Command::Race(arguments) => cross_vm_benchmark::run_command(&arguments, &mut out),
        Command::Dump(arguments) => dump::run_command(&arguments, &mut out),
        Command::Verify(arguments) => verify::run_command(&arguments, &mut out),
        Command::Profile(arguments) => profile::run_command(&arguments, &mut out),
        Command::Superinstructions(arguments) => superinstructions::run_command(&arguments, &mut out),
    };
    let flush_result = out.flush();
    match result.and(flush_result.map_err(Into::into)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) if error.downcast_ref().is_some_and(|io: &io::Error| io.kind() == io::ErrorKind::BrokenPipe) => {
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

/// Returns the command line, with each `-cp` or `-classpath` before `--` replaced by `--class-path`.
fn get_normalized_arguments() -> Vec<OsString> {
    let mut arguments: Vec<OsString> = env::args_os().collect();
    let lab_arguments = arguments.iter_mut().take_while(|argument| *argument != "--");
    lab_arguments
        .filter(|argument| *argument == "-cp" || *argument == "-classpath")
        .for_each(|argument| *argument = "--class-path".into());
    arguments
}

/// The values of `--engine`.
const ENGINE_NAMES: [&str; 2] = ["register", "stack"];

/// Returns the execution model of `engine_name`, which is one of [`ENGINE_NAMES`].
fn get_machine(engine_name: &str) -> Machine {
    if engine_name == "stack" { Machine::Stack } else { Machine::Register }
}

/// Returns a function that prefixes an error message with `path`.
fn with_path_context<E: fmt::Display>(path: &Path) -> impl Fn(E) -> String {
    move |error| format!("{}: {error}", path.display())
}

fn write_file(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    Ok(fs::write(path, contents).map_err(with_path_context(path))?)
}

/// Returns the path of the `unstack` executable in the directory of this executable.
fn get_vm_path() -> Result<PathBuf> {
    Ok(env::current_exe()?.with_file_name("unstack"))
}

/// `flag=path`, for a path that need not be Unicode.
fn format_path_flag(flag: &str, path: &Path) -> OsString {
    [flag.as_ref(), path.as_os_str()].join("=".as_ref())
}

/// Returns `part` as a percentage of `total`.
fn compute_percentage(part: u64, total: u64) -> f64 {
    100.0 * part as f64 / total.max(1) as f64
}
