//! The test harness: compiles Java sources, and runs them on unstack and on HotSpot.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::hash::{BuildHasher, Hash};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::str::FromStr;
use std::sync::LazyLock;

use rustc_hash::FxBuildHasher;
use unstack::config::Jdk;

/// Debian's `libasm-java`, with which some programs build classes.
pub const ASM_JAR: &str = "/usr/share/java/asm.jar";

pub static JDK: LazyLock<Jdk> =
    LazyLock::new(|| Jdk::find_installation(None).unwrap_or_else(|message| panic!("{message}")));

pub static JAVA_HOME: LazyLock<PathBuf> = LazyLock::new(|| JDK.home.clone());

/// The JDK's feature release, such as 17.
pub static JDK_RELEASE: LazyLock<u16> = LazyLock::new(|| JDK.version as u16);

/// The value of the environment variable `UNSTACK_TEST_<name>`, which scales or filters a test.
pub fn get_test_setting<T: FromStr>(name: &str) -> Option<T> {
    let text = std::env::var(format!("UNSTACK_TEST_{name}")).ok()?;
    Some(text.parse().unwrap_or_else(|_| panic!("UNSTACK_TEST_{name} has the invalid value {text}")))
}

/// Resolves `path` against the project root.
pub fn get_project_path(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// Creates a directory under `target/` that is specific to `name` and the JDK release.
pub fn create_temp_directory(name: &str) -> PathBuf {
    let directory = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("jdk{}", *JDK_RELEASE)).join(name);
    fs::create_dir_all(&directory).unwrap();
    directory
}

/// The files under `directory` with `extension`, sorted by name.
pub fn find_files(directory: &Path, extension: &str) -> Vec<PathBuf> {
    let paths =
        walkdir::WalkDir::new(directory).sort_by_file_name().into_iter().map(|entry| entry.unwrap().into_path());
    paths.filter(|path| path.extension().is_some_and(|actual| actual == extension)).collect()
}

/// A temporary directory that `populate` has filled, now or in an earlier run with the same `inputs` and JDK.
pub fn get_cached_directory(name: &str, inputs: impl Hash, populate: impl FnOnce(&Path)) -> PathBuf {
    let lock = File::create(create_temp_directory("locks").join(name.replace('/', "-"))).unwrap();
    lock.lock().unwrap();
    let directory = create_temp_directory(name);
    let jdk = fs::read(JAVA_HOME.join("release")).unwrap();
    let stamp = directory.join(format!("stamp-{:x}", FxBuildHasher.hash_one((inputs, jdk))));
    if !stamp.exists() {
        fs::remove_dir_all(&directory).and_then(|()| fs::create_dir(&directory)).unwrap();
        populate(&directory);
        File::create(stamp).unwrap();
    }
    directory
}

/// The value of a leading comment such as `// flags: -Xmx16m`, or in a script `# jdk: 21`.
pub fn read_directive(source: &Path, name: &str) -> Option<String> {
    let text = fs::read_to_string(source).unwrap();
    let mut comments = text.lines().map_while(|line| line.strip_prefix("// ").or(line.strip_prefix("# ")));
    comments.find_map(|comment| Some(comment.strip_prefix(name)?.strip_prefix(": ")?.into()))
}

/// Whether the JDK's release is within the bounds of the `jdk` and `max-jdk` directives of `source`.
pub fn supports_release(source: &Path) -> bool {
    let get_bound = |name| read_directive(source, name).map(|release| release.parse::<u16>().unwrap());
    (get_bound("jdk").unwrap_or(0)..=get_bound("max-jdk").unwrap_or(u16::MAX)).contains(&JDK_RELEASE)
}

/// The Java files under the project's `directory` that support the JDK's release.
pub fn find_sources(directory: &str) -> Vec<PathBuf> {
    find_files(&get_project_path(directory), "java").into_iter().filter(|source| supports_release(source)).collect()
}

/// Compiles the files from [`find_sources`] with debug information, and returns the output directory.
pub fn compile_directory(directory: &str) -> PathBuf {
    compile_sources(&directory.replace('/', "-"), &find_sources(directory))
}

/// Compiles `sources` together into the cached directory `name`.
pub fn compile_sources(name: &str, sources: &[PathBuf]) -> PathBuf {
    let contents: Vec<_> = sources.iter().map(|source| fs::read(source).unwrap()).collect();
    get_cached_directory(name, contents, |output_directory| {
        let mut javac = build_jdk_tool_command("javac");
        javac.args(["-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC"]);
        javac.args(["-g", "-nowarn", "-encoding", "UTF-8", "-cp", ASM_JAR, "-d"]).arg(output_directory).args(sources);
        let outcome = run_command(&mut javac);
        assert_eq!(outcome.exit_code, Some(0), "{}", outcome.stderr);
    })
}

/// A command that runs `program` with a timeout, so that a hang is a failure.
pub fn build_timeout_command(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new("timeout");
    command.args(["--signal=KILL", &get_test_setting("TIMEOUT").unwrap_or(120).to_string()]).arg(program);
    command.env("JAVA_HOME", &*JAVA_HOME).stdin(Stdio::null());
    for name in ["JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "CLASSPATH"] {
        command.env_remove(name);
    }
    command
}

/// A command that runs the JDK tool `name`.
pub fn build_jdk_tool_command(name: &str) -> Command {
    build_timeout_command(JAVA_HOME.join("bin").join(name))
}

/// A command that runs HotSpot's interpreter. Its compilers omit the stack traces and messages of frequent exceptions,
/// and its fused bytecode pairs report the offset of the first.
pub fn build_hotspot_command() -> Command {
    let mut java = build_jdk_tool_command("java");
    java.args(["-Xint", "-XX:-RewriteFrequentPairs", "-XX:+UseSerialGC"]);
    java
}

pub fn get_unstack_path() -> PathBuf {
    get_test_setting("VM").unwrap_or_else(|| env!("CARGO_BIN_EXE_unstack").into())
}

pub fn build_unstack_command() -> Command {
    build_timeout_command(get_unstack_path())
}

pub struct ProcessOutput {
    /// `None` if a signal or the timeout terminated the process.
    pub exit_code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

pub fn run_command(command: &mut Command) -> ProcessOutput {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let decode = |bytes| String::from_utf8_lossy(bytes).into_owned();
    ProcessOutput { exit_code: output.status.code(), stdout: decode(&output.stdout), stderr: decode(&output.stderr) }
}

impl ProcessOutput {
    /// The output that must match between two VMs: standard output and the exit code.
    pub fn format_transcript(&self) -> String {
        format!("{}exit: {:?}\n", self.stdout, self.exit_code)
    }

    /// The first lines that differ from the `expected` transcript, and the start of standard error.
    pub fn diff_transcript(&self, expected: &str) -> Option<String> {
        let actual = self.format_transcript();
        let pairs = expected.lines().zip(actual.lines()).filter(|(expected, actual)| expected != actual);
        let lines =
            pairs.take(3).map(|(expected, actual)| format!("  expected: {expected:.400}\n    actual: {actual:.400}\n"));
        let stderr = self.stderr.lines().take(8).map(|line| format!("    stderr: {line:.400}\n"));
        (actual != expected).then(|| lines.chain(stderr).collect())
    }
}
