//! Command line parsing, compatible with `java`: options, then the launch target, then the program's arguments.

use std::collections::VecDeque;
use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use unstack_classfile::ClassFile;
use unstack_config::expand_wildcards;

use crate::options::tokenizer::{tokenize_argument_file, tokenize_options, tokenize_variable};

/// The program to launch.
pub enum Target {
    Class(OsString),
    Jar(OsString),
    Module(OsString),
    /// A source file, which is the first of the program's arguments.
    Source,
}

/// Information to print before, or instead of, running a program.
pub enum Report {
    Help { to_stderr: bool },
    Version { to_stderr: bool },
    FullVersion { to_stderr: bool },
    Settings(String),
    ListModules,
    DescribeModule(OsString),
}

#[derive(Default)]
pub struct Command {
    /// The VM's options, each joined to its value.
    pub options: Vec<OsString>,
    pub reports: Vec<Report>,
    /// Whether the launcher exits after the reports, without running the program.
    pub only_reports: bool,
    pub dry_run: bool,
    pub target: Option<Target>,
    pub arguments: Vec<OsString>,
}

fn prepend_prefix(prefix: &str, rest: impl AsRef<OsStr>) -> OsString {
    [prefix.as_ref(), rest.as_ref()].join(OsStr::new(""))
}

fn build_class_path_option(path: &OsStr) -> OsString {
    prepend_prefix("-Djava.class.path=", path)
}

/// The unparsed part of the command line. Argument files are expanded lazily, since those after the main class are
/// arguments of the program.
struct ArgumentReader {
    remaining: VecDeque<OsString>,
    file_tokens: VecDeque<OsString>,
    expands_files: bool,
    /// The number of trailing elements of `remaining` that came from the command line, not from the environment.
    command_line_count: usize,
}

impl ArgumentReader {
    /// Whether the argument that was read last came from the environment.
    fn is_from_environment(&self) -> bool {
        self.remaining.len() >= self.command_line_count
    }

    fn read_argument(&mut self) -> Result<Option<OsString>, String> {
        while self.file_tokens.is_empty() {
            let Some(argument) = self.remaining.pop_front() else { return Ok(None) };
            match argument.as_bytes() {
                [b'@', b'@', ..] if self.expands_files => {
                    return Ok(Some(OsStr::from_bytes(&argument.as_bytes()[1..]).into()));
                }
                [b'@', path @ ..] if self.expands_files && !path.is_empty() => {
                    let path = Path::new(OsStr::from_bytes(path));
                    let contents = fs::read(path).map_err(|_| format!("Error: could not open `{}'", path.display()))?;
                    self.file_tokens = tokenize_argument_file(&contents).into();
                }
                // The kernel passes all options of a `#!` line as one argument (JEP 330).
                bytes if bytes.starts_with(b"--source") && bytes.contains(&b' ') && !self.is_from_environment() => {
                    let options = tokenize_options(bytes)
                        .ok_or_else(|| format!("Error: Unmatched quote in {}", argument.display()))?;
                    options.into_iter().rev().for_each(|option| self.remaining.push_front(option));
                    self.command_line_count = self.remaining.len();
                }
                _ => return Ok(Some(argument)),
            }
        }
        Ok(self.file_tokens.pop_front())
    }
}

/// For an `option` that takes the next argument as its value, the description in the error if that is missing.
fn get_value_description(option: &str) -> Option<&'static str> {
    Some(match option {
        "-cp" | "-classpath" | "--class-path" => "class path specification",
        "-p" | "--module-path" | "--upgrade-module-path" => "module path specification",
        "-m" | "--module" => "module id",
        "-d" | "--describe-module" => "module name",
        "--add-modules"
        | "--limit-modules"
        | "--add-exports"
        | "--add-opens"
        | "--add-reads"
        | "--patch-module"
        | "--enable-native-access" => "modules to be specified",
        "--source" => "source version",
        "--java-home" => "a JDK directory",
        _ => return None,
    })
}

/// The current equivalent of a legacy `option` from early Java releases.
fn translate_legacy_option(option: &str) -> Option<String> {
    let has_size_suffix =
        |prefix: &&str| option.strip_prefix(prefix).is_some_and(|size| size.starts_with(char::is_numeric));
    Some(match option {
        "-verbosegc" => "-verbose:gc".into(),
        "-debug" => "-Xdebug".into(),
        "-verify" => "-Xverify:all".into(),
        "-verifyremote" => "-Xverify:remote".into(),
        _ if option == "-noclassgc" || ["-ms", "-mx", "-ss", "-oss"].iter().any(has_size_suffix) => {
            format!("-X{}", &option[1..])
        }
        _ => return None,
    })
}

impl Command {
    pub fn parse_arguments(arguments: Vec<OsString>) -> Result<Command, String> {
        const OPTIONS_VARIABLE: &str = "JDK_JAVA_OPTIONS";
        let command_line_count = arguments.len();
        let remaining = tokenize_variable(OPTIONS_VARIABLE, "NOTE: ")?.into_iter().chain(arguments).collect();
        let mut reader =
            ArgumentReader { remaining, file_tokens: VecDeque::new(), expands_files: true, command_line_count };
        let mut command = Command::default();
        let (mut class_path, mut is_jar, mut is_source) = (None, false, false);
        let (mut main, mut ignores_rest) = (None, false);
        while main.is_none()
            && command.target.is_none()
            && let Some(argument) = reader.read_argument()?
        {
            let (text, is_from_environment) = (argument.to_string_lossy().into_owned(), reader.is_from_environment());
            let (name, inline_value) = match text.split_once('=').filter(|_| text.starts_with("--")) {
                Some((name, _)) => (name, argument.as_bytes().get(name.len() + 1..).map(OsStr::from_bytes)),
                None => (&*text, None),
            };
            let value = match (get_value_description(name), inline_value) {
                (Some(description), None) => {
                    reader.read_argument()?.ok_or_else(|| format!("Error: {name} requires {description}"))?
                }
                _ => inline_value.unwrap_or_default().into(),
            };
            match name {
                _ if ignores_rest && name != "--java-home" => {}
                "-cp" | "-classpath" | "--class-path" => {
                    command.options.push(build_class_path_option(class_path.insert(expand_wildcards(&value))));
                }
                "-p" => command.options.push(prepend_prefix("--module-path=", value)),
                "-m" | "--module" => command.target = Some(Target::Module(value)),
                "-jar" => is_jar = true,
                "--source" => {
                    is_source = true;
                    command.options.push(prepend_prefix("-Djdk.internal.javac.source=", value));
                }
                "--disable-@files" => reader.expands_files = false,
                "--dry-run" => command.dry_run = true,
                "-Xdiag" => command.options.push("-Dsun.java.launcher.diag=true".into()),
                "-h" | "-?" | "-help" | "-X" | "--help" | "--help-extra" => {
                    command.add_report(Report::Help { to_stderr: !name.starts_with("--") }, true)
                }
                "-version" | "--version" => command.add_report(Report::Version { to_stderr: name == "-version" }, true),
                "-showversion" | "--show-version" => {
                    command.add_report(Report::Version { to_stderr: name == "-showversion" }, false)
                }
                "-Xinternalversion" => command.add_report(Report::Version { to_stderr: false }, true),
                "-fullversion" | "--full-version" => {
                    command.add_report(Report::FullVersion { to_stderr: name == "-fullversion" }, true)
                }
                "--validate-modules" => {
                    command.only_reports = true;
                    command.options.push("-Djdk.module.validation=true".into());
                }
                "--list-modules" => command.add_report(Report::ListModules, true),
                "-d" | "--describe-module" => command.add_report(Report::DescribeModule(value), true),
                _ if name.starts_with("-XshowSettings") => command.reports.insert(0, Report::Settings(name.into())),
                _ if get_value_description(name).is_some() => {
                    command.options.push(prepend_prefix(&format!("{name}="), value))
                }
                _ if name.starts_with('-') => {
                    command.options.push(translate_legacy_option(name).map_or(argument, OsString::from))
                }
                _ if is_from_environment => {
                    return Err(format!("Error: Cannot specify main class in environment variable {OPTIONS_VARIABLE}"));
                }
                _ => main = Some(argument),
            }
            ignores_rest |= matches!(name, "-version" | "--version" | "-fullversion" | "--full-version");
            if is_from_environment && (is_jar || command.dry_run || command.only_reports || command.target.is_some()) {
                return Err(format!("Error: Option {text} is not allowed in environment variable {OPTIONS_VARIABLE}"));
            }
        }
        command.arguments = reader.file_tokens.into_iter().chain(reader.remaining).collect();
        let environment_class_path = std::env::var_os("CLASSPATH").map(|path| expand_wildcards(&path));
        let default_class_path = (main.is_some() && !is_source).then(|| ".".into());
        match main {
            Some(main) => {
                command.select_target(main, class_path.or(environment_class_path.clone()), is_jar, is_source)?
            }
            None if is_jar && !command.only_reports => return Err("Error: -jar requires jar file specification".into()),
            None => {}
        }
        // It is inserted first, so that any explicit class path overrides it.
        command
            .options
            .splice(..0, environment_class_path.or(default_class_path).as_deref().map(build_class_path_option));
        command.add_launch_properties();
        Ok(command)
    }

    fn add_report(&mut self, report: Report, replaces_program: bool) {
        self.reports.push(report);
        self.only_reports |= replaces_program;
    }

    fn select_target(
        &mut self,
        main: OsString,
        class_path: Option<OsString>,
        is_jar: bool,
        is_source: bool,
    ) -> Result<(), String> {
        let lowercase_name = main.as_bytes().to_ascii_lowercase();
        self.target = Some(if is_jar {
            check_jar(Path::new(&main))?;
            self.options.push(build_class_path_option(&main));
            Target::Jar(main)
        } else if is_source || (lowercase_name.ends_with(b".java") && Path::new(&main).exists()) {
            self.options.push("--add-modules=ALL-DEFAULT".into());
            self.arguments.insert(0, main);
            Target::Source
        } else if main.as_bytes().ends_with(b".class") && Path::new(&main).is_file() {
            let (root, name) = locate_class(Path::new(&main))?;
            let entries: Vec<_> = [root].into_iter().chain(class_path).collect();
            self.options.push(build_class_path_option(&entries.join(OsStr::new(":"))));
            Target::Class(name)
        } else {
            Target::Class(main)
        });
        Ok(())
    }

    /// Sets the system properties that identify the launch target to the class library and tools.
    fn add_launch_properties(&mut self) {
        let name = match &self.target {
            Some(Target::Class(name) | Target::Jar(name)) => Some(name),
            Some(Target::Module(name)) => {
                let module = name.as_bytes().split(|&byte| byte == b'/').next().unwrap_or_default();
                self.options.push(prepend_prefix("-Djdk.module.main=", OsStr::from_bytes(module)));
                Some(name)
            }
            Some(Target::Source) | None => None,
        };
        let line: Vec<_> = name.into_iter().chain(&self.arguments).cloned().collect();
        if !line.is_empty() {
            self.options.push(prepend_prefix("-Dsun.java.command=", line.join(OsStr::new(" "))));
        }
        self.options.push("-Dsun.java.launcher=SUN_STANDARD".into());
    }
}

/// A ZIP file ends with an end-of-central-directory record, followed by a comment of at most 64 KB.
fn check_jar(path: &Path) -> Result<(), String> {
    let mut file = File::open(path).map_err(|_| format!("Error: Unable to access jarfile {}", path.display()))?;
    let mut tail = Vec::new();
    _ = file.seek(SeekFrom::End(-0x1_0016));
    match file.read_to_end(&mut tail) {
        Ok(_) if tail.windows(4).rev().any(|window| window == b"PK\x05\x06") => Ok(()),
        _ => Err(format!("Error: Invalid or corrupt jarfile {}", path.display())),
    }
}

/// The class path entry that contains the class file at `path`, and the name of the class.
fn locate_class(path: &Path) -> Result<(OsString, OsString), String> {
    let format_error = |reason: String| format!("Error: Could not load main class {}: {reason}", path.display());
    let bytes = fs::read(path).map_err(|error| format_error(error.to_string()))?;
    let file = ClassFile::from_bytes(&bytes).map_err(|error| format_error(error.to_string()))?;
    let name = unstack_classfile::DisplayUtf8(file.get_name()).to_string();
    let path = std::path::absolute(path).map_err(|error| format_error(error.to_string()))?;
    let root = path.ancestors().nth(name.split('/').count()).filter(|_| path.ends_with(format!("{name}.class")));
    let root = root.ok_or_else(|| format_error(format!("its path must end in {name}.class")))?;
    Ok((root.into(), name.into()))
}
