//! Regression tests: each case in `tests/cases` matches HotSpot's output and exit code, on both engines.
//!
//! A case is `NAME.java`, which is compiled alone, or `NAME.sh`, which gets the VM's path as `$1`.
//! `UNSTACK_TEST_PROGRAMS=A,B` selects cases.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use crate::harness::{
    ASM_JAR, JAVA_HOME, ProcessOutput, build_timeout_command, compile_sources, create_temp_directory, find_files,
    get_cached_directory, get_project_path, get_test_setting, get_unstack_path, read_directive, run_command,
    supports_release,
};

struct Case {
    name: String,
    source: PathBuf,
}

impl Case {
    fn find_all(area: &str) -> Vec<Case> {
        let directory = get_project_path("tests/cases").join(area);
        let selected_names = get_test_setting::<String>("PROGRAMS");
        let sources = ["java", "sh"].into_iter().flat_map(|extension| find_files(&directory, extension));
        let cases = sources
            .filter(|source| supports_release(source))
            .map(|source| Case { name: source.file_stem().unwrap().to_string_lossy().into(), source });
        cases
            .filter(|case| selected_names.as_ref().is_none_or(|list| list.split(',').any(|n| n == case.name)))
            .collect()
    }

    /// Runs the case in an empty working directory.
    fn run_case(&self, vm: &Path) -> ProcessOutput {
        let mut command;
        if self.source.extension().is_some_and(|extension| extension == "sh") {
            command = build_timeout_command("bash");
            command.arg(&self.source).arg(vm);
        } else {
            let classes = compile_sources(&format!("cases/{}", self.name), std::slice::from_ref(&self.source));
            command = build_timeout_command(vm);
            command.args(read_directive(&self.source, "flags").unwrap_or_default().split_whitespace());
            command.arg("-XX:-OmitStackTraceInFastThrow");
            command.arg("-cp").arg(format!("{}:{ASM_JAR}", classes.display())).arg(&self.name);
        }
        let working_directory = tempfile::tempdir_in(create_temp_directory("cases")).unwrap();
        run_command(command.current_dir(&working_directory))
    }

    fn get_expected_transcript(&self) -> String {
        let directory = get_cached_directory(
            &format!("cases/{}-expected", self.name),
            fs::read(&self.source).unwrap(),
            |directory| {
                let outcome = self.run_case(&JAVA_HOME.join("bin/java"));
                assert!(!outcome.stdout.is_empty(), "{} prints nothing on HotSpot:\n{}", self.name, outcome.stderr);
                fs::write(directory.join("transcript"), outcome.format_transcript()).unwrap();
            },
        );
        fs::read_to_string(directory.join("transcript")).unwrap()
    }
}

/// A script case takes the VM as one path, so the flags go into a wrapper.
fn create_engine_wrapper(engine: &str) -> PathBuf {
    let (vm, flags) = (get_unstack_path(), format!("--engine={engine} --check-ir"));
    let directory = get_cached_directory(&format!("{engine}-engine"), (&vm, &flags), |directory| {
        let (wrapper, vm) = (directory.join("unstack"), shlex::try_quote(vm.to_str().unwrap()).unwrap());
        fs::write(&wrapper, format!("#!/bin/sh\nexec {vm} {flags} \"$@\"\n")).unwrap();
        fs::set_permissions(wrapper, fs::Permissions::from_mode(0o755)).unwrap();
    });
    directory.join("unstack")
}

fn assert_area_matches_hotspot(area: &str) {
    let engines = ["register", "stack"].map(|engine| (engine, create_engine_wrapper(engine)));
    let mut failures = String::new();
    for case in Case::find_all(area) {
        let expected = case.get_expected_transcript();
        for (engine, vm) in &engines {
            if let Some(difference) = case.run_case(vm).diff_transcript(&expected) {
                failures += &format!("{} on the {engine} engine\n{difference}", case.name);
            }
        }
    }
    assert!(failures.is_empty(), "these cases differ from HotSpot:\n{failures}");
}

#[test]
fn optimizer_cases_match_hotspot() {
    assert_area_matches_hotspot("optimizer");
}

#[test]
fn memory_cases_match_hotspot() {
    assert_area_matches_hotspot("memory");
}

#[test]
fn linking_cases_match_hotspot() {
    assert_area_matches_hotspot("linking");
}

#[test]
fn library_cases_match_hotspot() {
    assert_area_matches_hotspot("library");
}

/// Compares only the results. `docs/testing.md` describes how to measure the time and memory of these cases.
#[test]
fn scaling_cases_match_hotspot() {
    assert_area_matches_hotspot("scaling");
}
