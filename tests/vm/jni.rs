//! A user's JNI library behaves as it does on HotSpot.

use std::process::Command;

use crate::harness::{
    JAVA_HOME, build_hotspot_command, build_unstack_command, compile_directory, create_temp_directory,
    get_project_path, run_command,
};

#[test]
fn jni_functions_match_hotspot() {
    let (library_directory, include_directory) = (create_temp_directory("jni"), JAVA_HOME.join("include"));
    let mut gcc = Command::new("gcc");
    gcc.args(["-shared", "-fPIC", "-Wall", "-Werror", "-I"])
        .arg(&include_directory)
        .arg("-I")
        .arg(include_directory.join("linux"));
    let gcc_output = run_command(
        gcc.arg(get_project_path("tests/jni/natives.c")).arg("-o").arg(library_directory.join("libnatives.so")),
    );
    assert_eq!(gcc_output.exit_code, Some(0), "{}", gcc_output.stderr);

    let classes = compile_directory("tests/jni");
    let run_natives = |vm: &mut Command| {
        vm.arg(format!("-Djava.library.path={}", library_directory.display()));
        run_command(vm.args(["-Xmx32m", "-cp"]).arg(&classes).arg("Natives"))
    };
    let expected = run_natives(&mut build_hotspot_command()).format_transcript();
    assert!(expected.contains("no library threw"), "{expected}");
    assert_eq!(run_natives(&mut build_unstack_command()).diff_transcript(&expected), None);
    assert_eq!(run_natives(build_unstack_command().arg("--gc-stress=3")).diff_transcript(&expected), None);
}
