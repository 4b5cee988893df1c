//! Process-level behavior: signals, closed pipes and resource limits.

use std::io::{BufRead, BufReader, Read};
use std::process::{Child, ChildStdout, Command, Stdio};

use unstack_platform::process::send_signal;
use unstack_platform::signal::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};

use crate::harness::{JAVA_HOME, compile_directory, get_unstack_path, run_command};

/// Spawns `program` without a `timeout` wrapper, and waits for its first line. It exits when its standard input closes.
fn spawn_program(program: &str) -> (Child, BufReader<ChildStdout>) {
    // A background job inherits SIGINT as ignored, and the VM would keep that disposition.
    let mut vm = Command::new("env");
    vm.arg("--default-signal").arg(get_unstack_path());
    vm.arg("-cp").arg(compile_directory("tests/process")).arg(program).env("JAVA_HOME", &*JAVA_HOME);
    let mut child = vm.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut output = BufReader::new(child.stdout.take().unwrap());
    assert_eq!(output.by_ref().lines().next().unwrap().unwrap(), "ready");
    (child, output)
}

#[test]
fn termination_signals_run_shutdown_hooks() {
    for signal in [SIGINT, SIGTERM, SIGHUP] {
        let (mut child, output) = spawn_program("SignalTarget");
        send_signal(&child, signal).unwrap();
        assert_eq!(std::io::read_to_string(output).unwrap(), "hook\n");
        assert_eq!(child.wait().unwrap().code(), Some(128 + signal));
    }
}

#[test]
fn sigquit_dumps_threads_and_continues() {
    let (mut child, mut output) = spawn_program("SignalTarget");
    send_signal(&child, SIGQUIT).unwrap();
    let lines = output.by_ref().lines().map(Result::unwrap);
    let dump: String = lines.take_while(|line| !line.contains("Signal Dispatcher")).collect();
    for expected_text in
        ["\"main\" #", "at SignalTarget.main(SignalTarget.java:", "(a java.lang.Class)", "\"Reference Handler\""]
    {
        assert!(dump.contains(expected_text), "expected {expected_text} in {dump}");
    }
    assert_eq!(child.wait().unwrap().code(), Some(0));
}

#[test]
fn closed_stdout_is_reported_to_program() {
    let (child, output) = spawn_program("ContinuousOutput");
    drop(output);
    let result = child.wait_with_output().unwrap();
    assert_eq!((result.status.code(), &result.stderr[..]), (Some(3), &b""[..]));
}

#[test]
fn address_space_limit_is_respected_or_reported() {
    let run_with_ulimit = |flag| {
        let mut shell = Command::new("sh");
        shell.args(["-c", "ulimit -v 4000000; exec \"$@\"", "sh"]).arg(get_unstack_path());
        run_command(shell.args([flag, "-version"]).env("JAVA_HOME", &*JAVA_HOME))
    };
    assert_eq!(run_with_ulimit("-Xint").exit_code, Some(0));
    let too_large = run_with_ulimit("-Xmx8g");
    assert!(too_large.exit_code == Some(1) && too_large.stderr.contains("Could not reserve"), "{}", too_large.stderr);
}
