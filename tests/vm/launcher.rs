//! The launcher matches `java` in option handling, error messages and exit codes.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use crate::harness::{
    ProcessOutput, build_hotspot_command, build_jdk_tool_command, build_unstack_command, compile_directory,
    create_temp_directory, find_files, get_project_path, run_command,
};

/// The working directory of every command.
static WORKING_DIRECTORY: LazyLock<PathBuf> = LazyLock::new(|| {
    let (directory, classes) = (create_temp_directory("launcher"), compile_directory("tests/launcher/classes"));
    let write_file = |path: &str, contents: &[u8]| {
        fs::create_dir_all(directory.join(path).parent().unwrap()).unwrap();
        fs::write(directory.join(path), contents).unwrap();
    };
    let echo = fs::read(classes.join("Echo.class")).unwrap();
    write_file("plain/Echo.class", &echo);
    write_file("ä b/Echo.class", &echo);
    write_file("plain/NoMain.class", &fs::read(classes.join("NoMain.class")).unwrap());
    write_file("cut/Echo.class", &echo[..echo.len() / 2]);
    write_file("new/Echo.class", &[&echo[..7], &[99], &echo[8..]].concat());
    write_file("Echo.java", &fs::read(get_project_path("tests/launcher/classes/Echo.java")).unwrap());
    write_file("options", b"# a comment\r\n-cp \"\xc3\xa4 b\"\r\n-Dgiven='x\\ty'\r\nEcho first\r\n");
    write_file("manifest", b"Main-Class: Echo\nClass-Path: lib/echo.jar\nAdd-Opens: java.base/java.lang\n");
    write_file("vm-options", b"-ea\r\n'-Dgiven=a b'\n");
    write_file("corrupt.jar", b"PK");
    write_file("lib/ignored.txt", b"");
    for arguments in ["-cf lib/echo.jar -C plain Echo.class", "-cfm app.jar manifest"] {
        assert_eq!(
            run_command(build_jdk_tool_command("jar").current_dir(&directory).args(arguments.split(' '))).exit_code,
            Some(0)
        );
    }
    directory
});

/// Runs `command_line`, whose arguments are separated by `|`. Leading ones such as `A=b` set environment variables.
fn launch_vm(mut vm: Command, command_line: &str) -> ProcessOutput {
    let mut arguments = command_line.split('|').peekable();
    while let Some(assignment) = arguments.next_if(|argument| !argument.starts_with('-') && argument.contains('=')) {
        vm.envs(assignment.split_once('='));
    }
    run_command(vm.current_dir(&*WORKING_DIRECTORY).env("LC_ALL", "C.UTF-8").args(arguments))
}

fn assert_matches_hotspot(expected_code: i32, command_lines: &[&str]) {
    for command_line in command_lines {
        let (expected, actual) =
            (launch_vm(build_hotspot_command(), command_line), launch_vm(build_unstack_command(), command_line));
        assert_eq!(expected.exit_code, Some(expected_code), "{command_line}: {}", expected.stderr);
        assert_eq!(actual.diff_transcript(&expected.format_transcript()), None, "{command_line}");
        assert_eq!(actual.stderr.lines().next(), expected.stderr.lines().next(), "{command_line}");
    }
}

#[test]
fn launch_options_match_hotspot() {
    assert_matches_hotspot(
        0,
        &[
            "-cp|ä b|-Dgiven=é ü|-ea|Echo|ß x||@options|-version",
            "--class-path=plain|-ea|-da:Echo|-XX:+UseCompressedOops|-server|-Xshare:auto|-Xms8m|-Xss2m|Echo",
            "-classpath|absent:lib/*|-ea:...|--add-opens|java.base/java.lang=ALL-UNNAMED|Echo",
            "@options|second",
            "-jar|app.jar|argument",
            "CLASSPATH=plain|JAVA_TOOL_OPTIONS=-Dgiven='a b'|Echo",
            "JDK_JAVA_OPTIONS=-cp plain -ea|Echo",
            "-Xbootclasspath/a:absent:lib/echo.jar|-esa|Echo",
            "--dry-run|-cp|plain|Echo",
            "--describe-module|java.transaction.xa",
            "Echo.java|argument",
            "-Djava.class.path=absent|-cp|plain|-XX:VMOptionsFile=vm-options|Echo",
            "CLASSPATH=absent|JAVA_TOOL_OPTIONS=|-cp|absent|-Djava.class.path=plain|Echo",
            "--validate-modules",
            "-fullversion",
            "--full-version",
        ],
    );
}

#[test]
fn module_launches_match_hotspot() {
    let path = compile_directory("tests/launcher/module").display().to_string();
    assert_matches_hotspot(0, &[&format!("-p|{path}|--add-modules|java.sql|-m|app/demo.Main|argument")]);
    assert_matches_hotspot(1, &[&format!("-p|{path}|-m|absent/demo.Main")]);
}

#[test]
fn launch_errors_match_hotspot() {
    assert_matches_hotspot(
        1,
        &[
            "Absent",
            "-cp|plain|NoMain",
            "-cp|cut|Echo",
            "-cp|new|Echo",
            "-cp",
            "-jar|absent.jar",
            "-jar|corrupt.jar",
            "-jar|lib/echo.jar",
            "@absent",
            "-Xmxmuch|Echo",
            "--unknown|Echo",
            "-XX:+DisplayVMOutputToStderr|-XX:VMOptionsFile=absent|Echo",
            "JDK_JAVA_OPTIONS=-jar|app.jar",
            "JDK_JAVA_OPTIONS=@options|second",
        ],
    );
}

#[test]
fn legacy_option_names_are_accepted() {
    assert_eq!(
        launch_vm(build_unstack_command(), "-ms8m|-mx32m|-ss2m|-verifyremote|-noclassgc|-cp|plain|Echo").exit_code,
        Some(0)
    );
}

#[test]
fn observable_flags_match_hotspot() {
    let classes = compile_directory("tests/launcher/classes").display().to_string();
    for (expected_code, flag) in [
        (0, "MaxJavaStackTraceDepth=7"),
        (0, "MaxJavaStackTraceDepth=0"),
        (0, "-StackTraceInThrowable"),
        (0, "-ShowCodeDetailsInExceptionMessages"),
        (3, "+ExitOnOutOfMemoryError"),
    ] {
        assert_matches_hotspot(expected_code, &[&format!("-Xmx16m|-XX:{flag}|-cp|{classes}|ExceptionFlags")]);
    }
}

#[test]
fn class_file_runs_by_path() {
    assert!(launch_vm(build_unstack_command(), "ä b/Echo.class|argument").stdout.starts_with("[argument]"));
}

#[test]
fn errors_name_missing_jdk_or_unsupported_feature() {
    let old_jdk = WORKING_DIRECTORY.join("old");
    fs::create_dir_all(&old_jdk)
        .and_then(|()| fs::write(old_jdk.join("release"), "JAVA_VERSION=\"11.0.2\"\n"))
        .unwrap();
    for (command_line, expected_message) in [
        ("--java-home|old|Echo", "is Java version \"11.0.2\", which is not supported"),
        ("--java-home|plain|Echo", "is not a JDK"),
        ("-javaagent:app.jar|Echo", "needs Java agents"),
        ("-agentlib:jdwp|Echo", "needs JVMTI agents"),
        ("-XX:StartFlightRecording=duration=1s|Echo", "needs Flight Recorder"),
    ] {
        let outcome = launch_vm(build_unstack_command(), command_line);
        assert!(
            outcome.exit_code == Some(1) && outcome.stderr.contains(expected_message),
            "{command_line}: {}",
            outcome.stderr
        );
    }
    let no_jdk_output = run_command(Command::new(env!("CARGO_BIN_EXE_unstack")).env_clear().arg("Echo"));
    assert!(no_jdk_output.stderr.contains("no JDK was found"), "{}", no_jdk_output.stderr);
}

#[test]
fn jdk_launcher_loads_vm_as_library() {
    // `cargo test` writes the library to a directory whose name contains a hash, and does not report that name.
    let build_directory = Path::new(env!("CARGO_BIN_EXE_unstack")).with_file_name("build/unstack-libjvm");
    let libraries = find_files(&build_directory, "so").into_iter();
    let library = libraries.max_by_key(|path| path.metadata().unwrap().modified().unwrap()).unwrap();
    let directory = create_temp_directory("altjvm");
    _ = fs::remove_file(directory.join("libjvm.so"));
    std::os::unix::fs::symlink(library, directory.join("libjvm.so")).unwrap();
    let outcome = launch_vm(
        build_jdk_tool_command("java"),
        &format!("-XXaltjvm={}|-showversion|-cp|plain|Echo|é", directory.display()),
    );
    assert!(outcome.stderr.contains("unstack") && outcome.stdout.starts_with("[é]"), "{}", outcome.stderr);
    assert_eq!(outcome.exit_code, Some(0));
}

#[test]
fn lazy_module_graph_queries_match_hotspot() {
    let classes = compile_directory("tests/launcher/classes").display().to_string();
    let queries = "identity exports platform boot resource service finder package trace private proxy properties \
        threads handlers interrupted deep";
    for query in queries.split(' ') {
        assert_matches_hotspot(0, &[&format!("-cp|{classes}|LazyModuleGraph|{query}")]);
    }
}
