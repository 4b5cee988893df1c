//! Differential tests: each program in `tests/programs` matches HotSpot's output and exit code.
//!
//! `UNSTACK_TEST_PROGRAMS=A,B` selects programs, and `UNSTACK_TEST_FLAGS` replaces [`ROTATING_FLAGS`].

use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;

use crate::harness::{
    ASM_JAR, ProcessOutput, build_hotspot_command, build_unstack_command, compile_directory, find_sources,
    get_cached_directory, get_project_path, get_test_setting, read_directive, run_command,
};

const PROGRAMS_DIRECTORY: &str = "tests/programs";

/// Assigned to the programs round-robin.
const ROTATING_FLAGS: [&str; 13] = [
    "--dispatch=token --hot=20",
    "--dispatch=switch",
    "--passes=none",
    "--dispatch=token --passes=copies,constants",
    "--translate=load -Xverify:all",
    "--gc-stress=5000 --hot=5",
    "--engine=stack --dispatch=token",
    "--engine=stack --dispatch=switch",
    "--engine=stack --passes=none",
    "--engine=stack --gc-stress=5000",
    "--gc-stress=safepoints:997 --hot=5",
    "--engine=stack --gc-stress=safepoints:997",
    "--deoptimize-stress=499 --hot=5",
];

static CLASSES: LazyLock<PathBuf> = LazyLock::new(|| compile_directory(PROGRAMS_DIRECTORY));

struct Program {
    name: String,
    flags: String,
}

impl Program {
    fn find_all() -> Vec<Program> {
        let programs = find_sources(PROGRAMS_DIRECTORY)
            .into_iter()
            .filter(|source| source.parent() == Some(&get_project_path(PROGRAMS_DIRECTORY)));
        let programs = programs.map(|source| Program {
            name: source.file_stem().unwrap().to_string_lossy().into(),
            flags: read_directive(&source, "flags").unwrap_or_default(),
        });
        let selected_names = get_test_setting::<String>("PROGRAMS");
        programs
            .filter(|program| {
                selected_names.as_ref().is_none_or(|list| list.split(',').any(|name| name == program.name))
            })
            .collect()
    }

    fn run_on(&self, mut vm: Command, flags: &str) -> ProcessOutput {
        vm.args(flags.split_whitespace()).args(self.flags.split_whitespace());
        run_command(vm.arg("-cp").arg(format!("{}:{ASM_JAR}", CLASSES.display())).arg(&self.name))
    }

    fn get_expected_transcript(&self) -> String {
        let source_path = get_project_path(PROGRAMS_DIRECTORY).join(&self.name).with_extension("java");
        let inputs =
            find_sources("tests/programs/support").into_iter().chain([source_path]).map(|path| fs::read(path).unwrap());
        let directory =
            get_cached_directory(&format!("expected/{}", self.name), inputs.collect::<Vec<_>>(), |directory| {
                let outcome = self.run_on(build_hotspot_command(), "");
                let has_succeeded = outcome.exit_code == Some(0) || self.name.starts_with("Exit");
                assert!(has_succeeded, "{} fails on HotSpot:\n{}{}", self.name, outcome.stdout, outcome.stderr);
                fs::write(directory.join("transcript"), outcome.format_transcript()).unwrap();
            });
        fs::read_to_string(directory.join("transcript")).unwrap()
    }

    fn find_mismatch(&self, flags: &str) -> Option<String> {
        let difference = self
            .run_on(build_unstack_command(), &format!("--check-ir {flags}"))
            .diff_transcript(&self.get_expected_transcript())?;
        Some(format!("{} {flags}\n{difference}", self.name)).inspect(|failure| eprint!("{failure}"))
    }
}

/// Runs every program with the flags that `get_flags` returns for its index.
fn assert_programs_match_hotspot<'f>(get_flags: impl Fn(usize) -> &'f str) {
    let programs = Program::find_all();
    assert!(!programs.is_empty());
    let failed =
        programs.iter().enumerate().filter(|(index, program)| program.find_mismatch(get_flags(*index)).is_some());
    let failed: Vec<_> = failed.map(|(_, program)| &program.name).collect();
    assert!(failed.is_empty(), "these programs differ from HotSpot: {failed:?}");
}

#[test]
fn register_engine_matches_hotspot() {
    assert_programs_match_hotspot(|_| "");
}

#[test]
fn optimized_code_matches_hotspot() {
    assert_programs_match_hotspot(|_| "--hot=2");
}

#[test]
fn stack_engine_matches_hotspot() {
    assert_programs_match_hotspot(|_| "--engine=stack");
}

#[test]
fn flag_combinations_match_hotspot() {
    let selected_flags = get_test_setting::<String>("FLAGS");
    assert_programs_match_hotspot(|index| {
        selected_flags.as_deref().unwrap_or(ROTATING_FLAGS[index % ROTATING_FLAGS.len()])
    });
}

/// Runs each multithreaded program `UNSTACK_TEST_REPEATS` times.
#[test]
fn concurrent_programs_match_hotspot() {
    const CONCURRENT_PROGRAMS: [&str; 5] =
        ["ConcurrentLibrary", "MemoryModel", "Monitors", "ConcurrentLinkage", "Safepoints"];
    for program in Program::find_all().iter().filter(|program| CONCURRENT_PROGRAMS.contains(&&*program.name)) {
        for flags in ["--hot=10", "", "--engine=stack"].iter().cycle().take(get_test_setting("REPEATS").unwrap_or(1)) {
            assert_eq!(program.find_mismatch(flags), None);
        }
    }
}
