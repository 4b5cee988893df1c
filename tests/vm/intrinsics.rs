//! Every intrinsic has the results, exceptions, effects and object identities of the JDK's own bytecode.
//!
//! `UNSTACK_TEST_SEED` and `UNSTACK_TEST_CALLS` vary the inputs. `UNSTACK_TEST_SHOW=TEXT` compares the individual values
//! of the methods whose signatures contain `TEXT`, and not only their digests.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;

use crate::harness::{
    ASM_JAR, ProcessOutput, build_hotspot_command, build_unstack_command, compile_directory, get_test_setting,
    run_command,
};

/// The first has an effect only on a signal, as in `process.rs`. Both builders override the others and never call them.
const UNREACHABLE_INTRINSICS: [&str; 3] = [
    "Shutdown.logRuntimeExit",
    "AbstractStringBuilder.append(java.lang.Object)",
    "Appendable java.lang.AbstractStringBuilder.append",
];

static CLASSES: LazyLock<PathBuf> = LazyLock::new(|| compile_directory("tests/intrinsics"));

/// The transcript of the JDK's bytecode.
static EXPECTED_TRANSCRIPT: LazyLock<String> = LazyLock::new(|| {
    let outcome = run_driver(build_unstack_command(), "--passes=all,-intrinsics", "IntrinsicProperties");
    assert_eq!(outcome.exit_code, Some(0), "{}", outcome.stderr);
    outcome.format_transcript()
});

fn run_driver(mut vm: Command, flags: &str, main_class: &str) -> ProcessOutput {
    for name in ["SEED", "CALLS", "SHOW"] {
        vm.args(get_test_setting::<String>(name).map(|value| format!("-D{}={value}", name.to_lowercase())));
    }
    vm.args(flags.split_whitespace()).args(["-Xmx128m", "--add-exports=java.base/jdk.internal.misc=ALL-UNNAMED"]);
    run_command(vm.arg("-cp").arg(format!("{}:{ASM_JAR}", CLASSES.display())).arg(main_class))
}

fn assert_matches_bytecode(vm: Command, flags: &str) {
    if let Some(difference) = run_driver(vm, flags, "IntrinsicProperties").diff_transcript(&EXPECTED_TRANSCRIPT) {
        panic!("{difference}");
    }
}

#[test]
fn cold_intrinsics_match_bytecode() {
    assert_matches_bytecode(build_unstack_command(), "--hot=1000000000");
}

#[test]
fn hot_intrinsics_match_bytecode() {
    assert_matches_bytecode(build_unstack_command(), "--hot=2");
}

#[test]
fn intrinsics_match_bytecode_on_the_stack_engine_under_gc_stress() {
    assert_matches_bytecode(build_unstack_command(), "--engine=stack --gc-stress=20000");
}

/// A native method has no bytecode, and runs its intrinsic with any passes.
#[test]
fn native_intrinsics_match_hotspot() {
    assert_matches_bytecode(build_hotspot_command(), "");
}

#[test]
fn driver_calls_every_intrinsic() {
    let list_translated_intrinsics = |flags, main_class| {
        let outcome = run_driver(build_unstack_command(), &format!("-verbose:intrinsics {flags}"), main_class);
        assert_eq!(outcome.exit_code, Some(0), "{}", outcome.stderr);
        let methods = outcome.stdout.lines().filter_map(|line| Some(line.split_once("[intrinsics] ")?.1.to_owned()));
        methods.collect::<BTreeSet<_>>()
    };
    let all_intrinsics = list_translated_intrinsics("--translate=load", "LinkBaseModule");
    let called = list_translated_intrinsics("", "IntrinsicProperties");
    assert!(all_intrinsics.len() > 300, "only {} intrinsics were listed", all_intrinsics.len());
    let is_reachable = |method: &&String| !UNREACHABLE_INTRINSICS.iter().any(|part| method.contains(part));
    let uncalled: Vec<_> = all_intrinsics.difference(&called).filter(is_reachable).collect();
    assert!(uncalled.is_empty(), "tests/intrinsics never calls {uncalled:#?}");
}
