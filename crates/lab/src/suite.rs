//! Benchmark suites: program discovery and compilation.
//!
//! In a suite directory, a program is `NAME.java` or `NAME/Main.java`. The latter receives its directory as its
//! argument, and may have the files `classpath` (jars) and `packages` (the Debian packages that provide them).

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use tempfile::TempDir;
use unstack_config::Jdk;

use super::{Result, with_path_context};

pub struct Program {
    pub suite: String,
    pub name: String,
    /// Command-line arguments in `java` syntax.
    pub arguments: Vec<OsString>,
    /// Whether each run uses a new temporary working directory instead of the current one.
    pub is_isolated: bool,
}

impl Program {
    /// Creates a program from a user-supplied `java` command line.
    pub fn from_arguments(arguments: &[OsString]) -> Program {
        const OPTIONS_WITH_VALUE: [&str; 7] =
            ["-cp", "-classpath", "--class-path", "-p", "--module-path", "--add-", "--java-home"];
        let mut tokens = arguments.iter().map(|token| token.to_string_lossy());
        let mut name = "program".into();
        while let Some(token) = tokens.next() {
            if !token.starts_with('-') {
                name = token.into();
                break;
            } else if !token.contains('=') && OPTIONS_WITH_VALUE.iter().any(|flag| token.starts_with(flag)) {
                tokens.next();
            }
        }
        Program { suite: String::clone(&name), name, arguments: arguments.into(), is_isolated: false }
    }
}

/// Compiles benchmark programs into a temporary directory that it owns.
pub struct SuiteCompiler<'a> {
    jdk: &'a Jdk,
    output_directory: TempDir,
}

impl<'a> SuiteCompiler<'a> {
    pub fn new(jdk: &'a Jdk) -> Result<SuiteCompiler<'a>> {
        Ok(SuiteCompiler { jdk, output_directory: tempfile::tempdir()? })
    }

    /// Extracts the sources of the built-in suite, and returns their directory.
    pub fn extract_kernels(&self) -> Result<PathBuf> {
        let suite_directory = self.output_directory.path().join("kernels");
        fs::create_dir(&suite_directory)?;
        super::get_resources().kernels.extract(&suite_directory)?;
        Ok(suite_directory)
    }

    /// Compiles the programs in `suite_directories`, restricted to `selected_names` unless that is empty.
    /// Single-file programs receive `divisor` as their argument.
    pub fn compile_programs(
        &self,
        suite_directories: &[PathBuf],
        selected_names: &[String],
        divisor: Option<u32>,
    ) -> Result<Vec<Program>> {
        let sources = suite_directories
            .iter()
            .map(|suite_directory| list_sources(suite_directory))
            .collect::<Result<Vec<_>>>()?;
        let names: Vec<String> = sources.iter().flatten().map(|source| get_file_stem(source)).collect();
        if let Some(unknown) = selected_names.iter().find(|name| !names.contains(name)) {
            return Err(format!("no program '{unknown}'; the programs are {}", names.join(", ")).into());
        }
        let mut programs = Vec::new();
        for (suite_index, mut sources) in sources.into_iter().enumerate() {
            sources.retain(|source| selected_names.is_empty() || selected_names.contains(&get_file_stem(source)));
            let class_directory = self.output_directory.path().join(suite_index.to_string());
            let files: Vec<&PathBuf> = sources.iter().filter(|source| source.is_file()).collect();
            if !files.is_empty() {
                self.run_javac(&files, &class_directory, class_directory.as_os_str())?;
            }
            for source in &sources {
                let name = get_file_stem(source);
                let arguments = if source.is_dir() {
                    let class_directory = class_directory.with_added_extension(programs.len().to_string());
                    let class_path =
                        env::join_paths([class_directory.clone()].into_iter().chain(resolve_jars(source)?))?;
                    self.run_javac(&[&source.join("Main.java")], &class_directory, &class_path)?;
                    vec!["-cp".into(), class_path, "Main".into(), source.into()]
                } else {
                    let divisor = divisor.map(|divisor| divisor.to_string().into());
                    ["-cp".into(), class_directory.clone().into(), name.clone().into()]
                        .into_iter()
                        .chain(divisor)
                        .collect()
                };
                let suite = source.parent().map(get_file_stem).unwrap_or_default();
                programs.push(Program { suite, name, arguments, is_isolated: true });
            }
        }
        Ok(programs)
    }

    fn run_javac(&self, sources: &[&PathBuf], class_directory: &Path, class_path: &OsStr) -> Result<()> {
        let javac = self.jdk.home.join("bin/javac");
        let mut command = Command::new(&javac);
        command.args(["--release", "17", "-encoding", "UTF-8", "-nowarn", "-proc:none", "-cp"]).arg(class_path);
        let output = command.arg("-d").arg(class_directory).args(sources).output();
        let output = output.map_err(|error| {
            with_path_context(&javac)(format!("{error}; a suite requires a JDK that includes javac"))
        })?;
        let make_error = || format!("javac failed:\n{}", String::from_utf8_lossy(&output.stderr)).into();
        if output.status.success() { Ok(()) } else { Err(make_error()) }
    }
}

fn get_file_stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into()
}

/// Returns the programs in `suite_directory`, sorted by name.
fn list_sources(suite_directory: &Path) -> Result<Vec<PathBuf>> {
    let entries =
        suite_directory.canonicalize().and_then(fs::read_dir).map_err(with_path_context(suite_directory))?.flatten();
    let is_program = |path: &PathBuf| {
        path.extension().is_some_and(|extension| extension == "java") || path.join("Main.java").exists()
    };
    let mut sources: Vec<PathBuf> = entries.map(|entry| entry.path()).filter(is_program).collect();
    sources.sort();
    if sources.is_empty() {
        Err(with_path_context(suite_directory)("the directory contains no NAME.java or NAME/Main.java").into())
    } else {
        Ok(sources)
    }
}

/// Resolves the jars in a program's `classpath` file. Relative paths are resolved in Debian's `/usr/share/java`.
fn resolve_jars(program: &Path) -> Result<Vec<PathBuf>> {
    let read_list = |name| fs::read_to_string(program.join(name)).unwrap_or_default();
    let jars: Vec<PathBuf> =
        read_list("classpath").split_whitespace().map(|jar| Path::new("/usr/share/java").join(jar)).collect();
    let Some(missing) = jars.iter().find(|jar| !jar.exists()) else { return Ok(jars) };
    let packages = read_list("packages").split_whitespace().collect::<Vec<_>>().join(" ");
    Err(format!("{} needs {}; on Debian, `apt install {packages}`", get_file_stem(program), missing.display()).into())
}
