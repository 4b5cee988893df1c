//! The commands of `unstack-lab`. `UNSTACK_TEST_BLESS=true` rewrites the golden listings.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

use serde_json::Value;
use unstack::encoding::Form;

use crate::harness::{
    JAVA_HOME, JDK_RELEASE, ProcessOutput, build_jdk_tool_command, build_timeout_command, create_temp_directory,
    get_cached_directory, get_project_path, get_test_setting, run_command,
};
use crate::observer::{CLASSES, assemble_to_directory};

/// Runs `command_line`, whose arguments are separated by `|`, with the test classes as the class path.
fn run_lab(directory: &Path, command_line: &str) -> ProcessOutput {
    run_command(
        build_timeout_command(env!("CARGO_BIN_EXE_unstack-lab"))
            .current_dir(directory)
            .env("CLASSPATH", &*CLASSES)
            .args(command_line.split('|')),
    )
}

fn run_lab_successfully(directory: &Path, command_line: &str) -> String {
    let outcome = run_lab(directory, command_line);
    assert_eq!(outcome.exit_code, Some(0), "{command_line}: {}", outcome.stderr);
    outcome.stdout
}

fn read_file(directory: &Path, name: &str) -> String {
    fs::read_to_string(directory.join(name)).unwrap()
}

fn assert_contains_all(text: &str, expected_texts: &[&str]) {
    expected_texts
        .iter()
        .for_each(|expected_text| assert!(text.contains(expected_text), "expected {expected_text} in\n{text}"));
}

#[test]
fn dump_matches_golden_listings() {
    let passes = ["none", "copies", "constants", "fuse", "intrinsics"];
    let stages =
        passes.windows(2).flat_map(|pair| pair.iter().map(|after| format!("--after|{after}|Passes.{}", pair[1])));
    let lines = stages.chain(["Passes.guarded".into(), "--engine|stack|Passes.class.copies".into()]);
    let dump = |command_line: String| {
        format!(
            "$ dump {}\n{}",
            command_line.replace('|', " "),
            run_lab_successfully(&CLASSES, &format!("dump|{command_line}"))
        )
    };
    let actual: String = lines.map(dump).collect();
    if get_test_setting("BLESS") == Some(true) {
        fs::write(get_project_path("tests/lab/passes.txt"), &actual).unwrap();
    }
    assert_eq!(actual, read_file(&get_project_path("tests/lab"), "passes.txt"));
    assert_contains_all(
        &run_lab_successfully(&CLASSES, "dump|java.util.ArrayList.size"),
        &["GetField32 a0, ArrayList.size"],
    );
}

#[test]
fn errors_list_valid_values() {
    for (command_line, expected_message) in [
        ("dump|Passes.fusion", "its methods are <init>, constants, copies, fuse"),
        ("dump|Absent.main", "no class for 'Absent.main'"),
        ("dump|--after|fusion|Passes", "copies,constants,fuse"),
        ("dump|--after|inline|Passes", "unstack-lab profile"),
        ("dump|--engine|stack|--after|fuse|Passes", "tos-cache"),
        ("dump|--engine|heap|Passes", "register, stack"),
        ("compare|--only|Sort", "Sorting"),
        ("compare|--config|--passes=fusion|--|Shapes|1", "copies,constants,fuse"),
        ("compare|--html|/dev/null/page|--|Shapes|1", "/dev/null/page"),
        ("compare|--runs|1|--|Absent", "Could not find or load main class Absent"),
        ("profile|--method|Shapes.cont|--|Shapes|1000", "closest are Shapes.count"),
        ("profile|--from|Passes.class", "not a profile"),
        ("verify|absent.jar", "absent.jar"),
        ("race|.", "no NAME.java"),
    ] {
        let outcome = run_lab(&CLASSES, command_line);
        assert!(
            matches!(outcome.exit_code, Some(1 | 2)) && outcome.stderr.contains(expected_message),
            "{command_line}: {}",
            outcome.stderr
        );
    }
}

#[test]
fn verify_distinguishes_rejected_from_undecided() {
    let undecided_directory = assemble_to_directory(
        "lab-undecided",
        "class 49 0x21 Open java/lang/Object method 0x8 f (LShapes;)Ljava/lang/Number; code 1 1 aload_0 areturn
        class 49 0x21 Fine java/lang/Object",
    );
    let undecided = ["undecided: ./Open.class: Shapes is not on the class path", "1 verified, 1 undecided, 0 rejected"];
    assert_contains_all(&run_lab_successfully(&undecided_directory, "verify|-cp|.|."), &undecided);
    let decided = run_lab(&undecided_directory, "verify|Open.class");
    assert_eq!(decided.exit_code, Some(1));
    assert_contains_all(&decided.stdout, &["rejected: Open.class", "java.lang.Number"]);

    let rejected_directory = assemble_to_directory(
        "lab-rejected",
        "class 49 0x21 Bad java/lang/Object method 0x8 f ()I code 1 0 aconst_null ireturn
        method 0x8 g ()V code 1 0 pop return",
    );
    fs::write(rejected_directory.join("Cut.class"), b"\xCA\xFE\xBA\xBE").unwrap();
    assert_eq!(
        run_command(build_jdk_tool_command("jar").current_dir(&rejected_directory).args([
            "-c0f",
            "bad.jar",
            "Bad.class"
        ]))
        .exit_code,
        Some(0)
    );
    let outcome = run_lab(&rejected_directory, "verify|bad.jar|Cut.class");
    assert_eq!(outcome.exit_code, Some(1));
    assert_contains_all(
        &outcome.stdout,
        &["bad.jar!Bad.class", "Bad.f()I at offset 1", "Bad.g()V", "Truncated", "2 rejected"],
    );
    let directory_dump = run_lab(&rejected_directory, "dump|./");
    assert_contains_all(&directory_dump.stdout, &["int Bad.f()", "void Bad.g()"]);
    assert_contains_all(&directory_dump.stderr, &["Bad.f()I", "Bad.g()V", "Cut.class: Truncated"]);

    let mut jar = fs::read(rejected_directory.join("bad.jar")).unwrap();
    // Sets an unknown compression method, which is 36 bytes before the entry's name in the central directory.
    let name_offset = jar.windows(9).rposition(|bytes| bytes == b"Bad.class").unwrap();
    jar[name_offset - 36] = 77;
    fs::write(rejected_directory.join("damaged.jar"), jar).unwrap();
    let corrupt_output = run_lab(&rejected_directory, "verify|damaged.jar|Cut.class");
    assert_contains_all(&corrupt_output.stderr, &["damaged.jar: Bad.class: "]);
    assert_contains_all(&corrupt_output.stdout, &["Truncated", "1 rejected"]);

    let dump = run_lab(&rejected_directory, "dump|Bad.class.f");
    assert!(
        dump.exit_code == Some(1) && dump.stdout.contains("[null]") && dump.stderr.contains("Bad.f()I"),
        "{}",
        dump.stdout
    );
}

#[test]
fn compare_runs_builtin_suite_in_any_directory() {
    let directory = create_temp_directory("lab-ladder");
    let table = run_lab_successfully(
        &directory,
        "compare|--only|Streams|--divisor|1000|--runs|2|--json|all.json|--svg|chart.svg",
    );
    assert_contains_all(
        &table,
        &["plain stack", "tuned stack", "register as in the paper", "register with everything"],
    );
    assert_contains_all(&read_file(&directory, "chart.svg"), &["<svg xmlns", "100.0%"]);
    let results: Value = serde_json::from_str(&read_file(&directory, "all.json")).unwrap();
    assert!(results["format_version"] == 2 && ["cpu", "compiler", "jdk"].iter().all(|&key| results[key].is_string()));
    let measurements = results["trials"][0]["costs"].as_array().unwrap();
    assert!(
        measurements
            .iter()
            .all(|measurement| measurement["seconds"].as_array().unwrap().len() == 2 && measurement["peak_bytes"] != 0)
    );
    let [plain, tuned, paper, full] =
        [0, 1, 2, 3].map(|index| measurements[index]["stats"]["dispatches"].as_u64().unwrap());
    assert!(tuned < plain && paper < plain && full < paper, "{plain} {tuned} {paper} {full}");
}

#[test]
fn compare_reports_grid_and_ablations() {
    let table = run_lab_successfully(&CLASSES, "compare|--grid=paper|--ablate|--runs|1|--no-counts|--|Shapes|1");
    assert_contains_all(&table, &["stack, switch", "register, direct", "register - fuse", "stack - tos-cache"]);
}

#[test]
fn compare_omits_timings_when_outputs_differ() {
    let directory = create_temp_directory("lab-refusal");
    let outcome = run_lab(&directory, "compare|--runs|1|--peer|echo other|--json|all.json|--|Shapes|1");
    assert_eq!((outcome.exit_code, outcome.stdout.as_str()), (Some(1), ""));
    assert_contains_all(&outcome.stderr, &["outputs differ at line 1", "'echo other' printed \"other Shapes 1\\n\""]);
    assert!(!read_file(&directory, "all.json").contains("median"));
}

#[test]
fn names_are_escaped_in_html_and_csv() {
    let name = "=<b>\"a,&b";
    let listing =
        format!("class 49 0x21 {name} java/lang/Object method 0x9 main ([Ljava/lang/String;)V code 0 1 return");
    let directory = assemble_to_directory("lab-names", &listing);
    run_lab_successfully(
        &directory,
        &format!("compare|--runs|1|--no-counts|--html|page.html|--csv|rows.csv|--|-cp|.|{name}"),
    );
    let html = read_file(&directory, "page.html");
    assert!(html.contains("=&lt;b&gt;&quot;a,&amp;b") && !html.contains("<b>"));
    let mut rows = csv::Reader::from_path(directory.join("rows.csv")).unwrap();
    let programs: Vec<String> = rows.records().map(|row| row.unwrap()[1].into()).collect();
    assert_eq!(programs, vec![format!("'{name}"); 4]);
}

#[test]
fn race_reports_time_and_memory_for_each_vm() {
    let (directory, startup) = (create_temp_directory("lab-race"), get_project_path("benches/startup"));
    let command_line =
        format!("race|{}|--only|Hello|--runs|1|--jdk|{}|--svg|chart.svg", startup.display(), JAVA_HOME.display());
    assert_contains_all(
        &run_lab_successfully(&directory, &command_line),
        &["startup: seconds", "startup: peak memory", "| Hello ", "-Xint", "JIT"],
    );
    assert_contains_all(&read_file(&directory, "chart.svg"), &["unstack", "-Xint"]);
}

#[test]
fn race_compares_outputs_on_the_same_class_library() {
    // A mock JDK of another version, whose `java` prints different output.
    let version = if *JDK_RELEASE == 21 { 17 } else { 21 };
    let mock_jdk = get_cached_directory("lab-other-jdk", version, |home| {
        fs::write(home.join("release"), format!("JAVA_VERSION=\"{version}\"")).unwrap();
        fs::create_dir(home.join("bin")).and_then(|()| fs::create_dir(home.join("lib"))).unwrap();
        fs::write(home.join("bin/java"), "#!/bin/sh\necho other\n").unwrap();
        fs::set_permissions(home.join("bin/java"), fs::Permissions::from_mode(0o755)).unwrap();
        for path in ["lib/modules", "lib/libjava.so"] {
            symlink(JAVA_HOME.join(path), home.join(path)).unwrap();
        }
    });
    let mock_only = format!("race|{}|--only|Hello|--runs|1|--jdk|.", get_project_path("benches/startup").display());
    let both_jdks = format!("{mock_only}|--jdk|{}", JAVA_HOME.display());
    assert_contains_all(
        &run_lab_successfully(&mock_jdk, &both_jdks),
        &[&format!("HotSpot {version} -Xint"), "| Hello "],
    );
    assert_contains_all(&run_lab(&mock_jdk, &mock_only).stderr, &["outputs differ", "printed \"other\\n\""]);
    assert_contains_all(
        &run_lab(&mock_jdk, &format!("{both_jdks}|--peer|echo")).stderr,
        &["outputs differ", "'echo' printed"],
    );
}

#[test]
fn profile_reports_listings_stacks_and_superinstructions() {
    let directory = create_temp_directory("lab-profile");
    let report = run_lab_successfully(&directory, "profile|--json|shapes.json|--folded|stacks.txt|--|Shapes|200000");
    let hottest = report.lines().skip_while(|line| !line.starts_with("Hot methods")).nth(1).unwrap();
    assert_contains_all(hottest, &["Shapes.count"]);
    assert_contains_all(&report, &["Pairs", "Shapes$Angle 50%", ": optimised"]);
    assert_contains_all(
        &run_lab_successfully(&directory, "profile|--from|shapes.json|--method|java/lang/String"),
        &["java.lang.String."],
    );
    let stacks = read_file(&directory, "stacks.txt");
    assert!(stacks.lines().all(|line| line.rsplit_once(' ').unwrap().1.parse::<u64>().is_ok()));
    assert_contains_all(&stacks, &["Shapes.main;Shapes.count;Shapes$Square.sides "]);

    let rows = run_lab_successfully(&directory, "superinstructions|--count|40|shapes.json");
    let parse_forms =
        |row: &str| row.trim().trim_end_matches(';').split(", ").map(|form| form.parse().unwrap()).collect();
    let superinstructions: std::collections::BTreeSet<Vec<Form>> = rows.lines().map(parse_forms).collect();
    assert_eq!(superinstructions.len(), 40);
    assert!(
        superinstructions.iter().all(|superinstruction| superinstruction.len() <= 5
            && !superinstruction[superinstruction.len() - 1].is_transient)
    );
    let mut pairs = superinstructions.iter().flat_map(|superinstruction| superinstruction.windows(2));
    assert!(pairs.all(|pair| !pair[0].op.is_call() && (!pair[0].is_transient || pair[1].accumulator_source.is_some())));
    assert_contains_all(
        &run_lab(&directory, "superinstructions|--engine|stack|shapes.json").stderr,
        &["of the register engine"],
    );
}

#[test]
fn version_1_profile_loads_with_current_operation_names() {
    let fixtures = get_project_path("crates/report/tests/version_1");
    let report = run_lab_successfully(&fixtures, "profile|--from|profile.json|--method|Count.Length");
    assert_contains_all(&report, &["Count.Length([ILjava/lang/String;)I: first", "r1 = ArrayLength a0"]);
    assert_contains_all(&run_lab_successfully(&fixtures, "superinstructions|profile.json"), &["ArrayLength"]);
}
