//! Batch execution: many test cases in one file, which a driver from `tests/drivers` processes in one process.

use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use crate::harness::{ASM_JAR, compile_directory, create_temp_directory, run_command};

/// A case may be one of the test programs' classes, which needs the others.
static CLASS_PATH: LazyLock<String> = LazyLock::new(|| {
    format!(
        "{}:{}:{ASM_JAR}",
        compile_directory("tests/drivers").display(),
        compile_directory("tests/programs").display()
    )
});

pub struct Batch {
    path: PathBuf,
    case_count: usize,
}

impl Batch {
    /// Each case is a list of class names and class files.
    pub fn new(cases: impl Iterator<Item = Vec<(String, Vec<u8>)>>) -> Self {
        let (mut file, mut case_count) = (Vec::new(), 0);
        for case in cases {
            file.push(case.len() as u8);
            for bytes in case.iter().flat_map(|(name, class)| [name.as_bytes(), class]) {
                file.extend((bytes.len() as u32).to_be_bytes().iter().chain(bytes));
            }
            case_count += 1;
        }
        static NEXT_BATCH_ID: AtomicU32 = AtomicU32::new(0);
        let path = create_temp_directory("batches").join(format!(
            "{}-{}",
            std::process::id(),
            NEXT_BATCH_ID.fetch_add(1, Relaxed)
        ));
        fs::write(&path, file).unwrap();
        Self { path, case_count }
    }

    /// Returns the driver's output line for each case. After a crash, the line reports it and a new process resumes.
    pub fn run_driver(&self, build_command: fn() -> Command, flags: &str, driver: &str) -> Vec<String> {
        let mut lines = Vec::new();
        while lines.len() < self.case_count {
            let mut command = build_command();
            command.args(flags.split_whitespace()).arg("-cp").arg(&*CLASS_PATH);
            let outcome = run_command(command.arg(driver).arg(&self.path).arg(lines.len().to_string()));
            assert!(outcome.stdout.starts_with("ready\n"), "{command:?} failed to start: {}", outcome.stderr);
            lines.extend(outcome.stdout.lines().filter_map(|line| line.strip_prefix("= ")).map(String::from));
            if lines.len() < self.case_count {
                lines.push(format!("died with {:?}: {:.400}", outcome.exit_code, outcome.stderr));
            }
        }
        lines
    }
}

impl Drop for Batch {
    fn drop(&mut self) {
        // The file is kept after a panic, for debugging.
        if !std::thread::panicking() {
            fs::remove_file(&self.path).unwrap();
        }
    }
}
