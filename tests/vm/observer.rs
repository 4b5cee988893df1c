//! The output of `--stats`, `--profile` and `--trace` is accurate.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use unstack::report::{FORMAT_VERSION, Profile, Stats};

use crate::assembler::assemble_listing;
use crate::harness::{ProcessOutput, build_unstack_command, compile_directory, create_temp_directory, run_command};

pub static CLASSES: LazyLock<PathBuf> = LazyLock::new(|| compile_directory("tests/lab"));

/// Assembles `listing` into the temporary directory `name`, and returns its path.
pub fn assemble_to_directory(name: &str, listing: &str) -> PathBuf {
    let directory = create_temp_directory(name);
    assemble_listing(listing)
        .iter()
        .for_each(|(class, bytes)| fs::write(directory.join(format!("{class}.class")), bytes).unwrap());
    directory
}

fn add_arguments<'c>(vm: &'c mut Command, classes: &Path, arguments: &str) -> &'c mut Command {
    vm.arg("-cp").arg(classes).args(arguments.split(' '))
}

fn launch_vm(classes: &Path, arguments: &str) -> ProcessOutput {
    run_command(add_arguments(&mut build_unstack_command(), classes, arguments))
}

/// Runs a program with `--stats` or `--profile`, and returns the parsed report and standard output.
fn collect_report<T: serde::de::DeserializeOwned>(flag: &str, classes: &Path, arguments: &str) -> (T, String) {
    let file = tempfile::NamedTempFile::new().unwrap();
    let outcome = run_command(add_arguments(
        build_unstack_command().arg(format!("--{flag}={}", file.path().display())),
        classes,
        arguments,
    ));
    assert_eq!(outcome.exit_code, Some(0), "{}", outcome.stderr);
    (serde_json::from_slice(&fs::read(file.path()).unwrap()).unwrap(), outcome.stdout)
}

fn collect_stats(classes: &Path, arguments: &str) -> Stats {
    collect_report("stats", classes, arguments).0
}

#[test]
fn counts_are_reproducible_and_consistent() {
    for engine in ["register", "stack"] {
        let arguments = format!("--engine={engine} Shapes 5000");
        let (first_run, output): (Stats, _) = collect_report("stats", &CLASSES, &arguments);
        assert_eq!(output, launch_vm(&CLASSES, &arguments).stdout);
        assert_eq!(first_run.application, collect_stats(&CLASSES, &arguments).application);
        assert_eq!(first_run.format_version, FORMAT_VERSION);
        let parts = [&first_run.boot, &first_run.library, &first_run.application];
        assert!(parts.iter().all(|part| part.dispatches > 0 && part.code_bytes > 0 && part.bytecode_bytes > 0));
        assert_eq!(first_run.total.dispatches, parts.iter().map(|part| part.dispatches).sum::<u64>());
        assert_eq!(first_run.total.instructions, first_run.total.opcodes.values().sum::<u64>());
        // Without the trained tables, the stack engine has no superinstruction longer than one instruction.
        assert!(first_run.total.dispatches < first_run.total.instructions || cfg!(feature = "untrained"));
        assert!(first_run.translation_nanos > 0);
    }
}

#[test]
fn unoptimized_stack_engine_dispatches_once_per_bytecode() {
    let body = "iload_1 iconst_3 swap dup_x1 iadd pop2 lconst_1 dup2 lcmp pop aload_0 arraylength istore_2 nop \
        iload_1 invokestatic Counted same (I)I pop iinc 1 -1 goto test";
    let classes = assemble_to_directory(
        "observer-counted",
        &format!(
            "class 49 0x21 Counted java/lang/Object method 0x8 same (I)I code 1 1 iload_0 ireturn
            method 0x9 main ([Ljava/lang/String;)V code 4 3 sipush 1000 istore_1 test: iload_1 ifle end {body} end: return"
        ),
    );
    let (in_loop, outside) = (2 + 19 + 2, 2 + 2 + 1);
    for dispatch in ["direct", "token", "switch"] {
        let counts =
            collect_stats(&classes, &format!("--engine=stack --passes=none --dispatch={dispatch} Counted")).application;
        assert_eq!((counts.dispatches, counts.instructions), (1000 * in_loop + outside, 1000 * in_loop + outside));
        assert_eq!((counts.methods, counts.bytecode_bytes, counts.opcodes["Increment"]), (2, 36, 1000));
    }
}

#[test]
fn small_loop_counts_are_exact() {
    let classes = assemble_to_directory(
        "observer-loop",
        "class 49 0x21 Loop java/lang/Object method 0x9 main ([Ljava/lang/String;)V code 2 3 bipush 10 istore_1
        again: iload_1 istore_2 iinc 1 -1 iload_1 ifne again return",
    );
    // Const; ten times Move, AddImm, IfNotZero; ReturnVoid. With one-byte opcodes they take 3, 3, 4, 4 and 1 bytes.
    let counts = collect_stats(&classes, "--passes=copies,constants --dispatch=token Loop").application;
    assert_eq!((counts.dispatches, counts.static_dispatches, counts.moves), (32, 5, 10));
    assert_eq!(
        (counts.frame_reads, counts.frame_writes, counts.code_bytes_fetched),
        (30, 21, 3 + 10 * (3 + 4 + 4) + 1)
    );
    let pairs: Vec<_> = counts.pairs.iter().map(|(pair, &count)| (pair.as_str(), count)).collect();
    assert_eq!(pairs, [("AddImm IfNotZero", 10), ("Const Move", 1), ("IfNotZero ReturnVoid", 1), ("Move AddImm", 10)]);
}

#[test]
fn call_and_argument_moves_share_one_dispatch() {
    let classes = assemble_to_directory(
        "observer-arguments",
        "class 49 0x21 Calls java/lang/Object method 0x8 less (III)I code 2 3 iload_0 iload_2 isub ireturn
        method 0x9 main ([Ljava/lang/String;)V code 3 3 sipush 300 istore_1 iconst_1 istore_2
        again: iload_1 iload_1 iload_2 invokestatic Calls less (III)I dup istore_1 ifne again return",
    );
    let counts = collect_stats(&classes, "--passes=copies,constants Calls").application;
    assert_eq!((counts.dispatches, counts.opcodes["Move"], counts.moves), (3 + 300 * 4, 300 * 3, 0));
}

#[test]
fn byte_token_code_encodes_all_constant_and_branch_sizes() {
    let sum: String = [127, 128, -128, -129, 32767, 32768, -32768, -32769]
        .map(|n| format!("ldc {n} invokestatic Far add (I)V "))
        .concat();
    let classes = assemble_to_directory(
        "observer-far",
        &format!(
            "class 49 0x21 Far java/lang/Object field 0x8 sum I
            method 0x8 add (I)V code 3 1 getstatic Far sum I iconst_3 imul iload_0 iadd putstatic Far sum I return
            method 0x9 main ([Ljava/lang/String;)V code 3 2 iconst_0 istore_1 again: {sum} {}
            iload_1 sipush 18000 if_icmplt again
            getstatic java/lang/System out Ljava/io/PrintStream; getstatic Far sum I
            invokevirtual java/io/PrintStream println (I)V return",
            "iinc 1 1 ".repeat(6000)
        ),
    );
    let actual = launch_vm(&classes, "--passes=copies,constants --dispatch=token Far");
    assert_eq!((actual.exit_code, actual.stdout), (Some(0), launch_vm(&classes, "Far").stdout));
}

/// Nearly all of the measured code is the JDK's.
#[test]
fn token_code_is_at_most_twice_bytecode_size() {
    let total = collect_stats(&CLASSES, "--passes=copies,constants --dispatch=token Shapes 1").total;
    assert!(total.code_bytes <= 2 * total.bytecode_bytes, "{} for {}", total.code_bytes, total.bytecode_bytes);
}

#[test]
fn call_sites_report_inline_cache_states_and_receivers() {
    let (profile, _): (Profile, _) = collect_report("profile", &CLASSES, "--passes=inline-caches Shapes 1000");
    let method = profile.methods.iter().find(|method| method.name == "Shapes.count").unwrap();
    let sites: Vec<_> = method.translations[0].lines.iter().filter_map(|line| line.site.as_ref()).collect();
    let actual: Vec<_> =
        sites.iter().map(|site| (site.state.as_str(), site.receivers.len(), site.receivers[0].1)).collect();
    assert_eq!(actual, [("monomorphic", 1, 1000), ("polymorphic", 2, 500), ("megamorphic", 10, 100)]);
    assert_eq!(sites[0].receivers[0].0, "Shapes$Line");
    // Each class misses once, and two of the ten exceed the cache's capacity. Two sites call `println`, once each.
    let counts = &profile.stats.application;
    assert_eq!((counts.cache_hits, counts.cache_misses), (999 + 998 + 792, 1 + 2 + 208 + 2));
}

#[test]
fn counts_persist_after_class_unloading() {
    let [(retained_profile, retained_output), (unloaded_profile, unloaded_output)] = ["true", "false"]
        .map(|retains_classes| collect_report::<Profile>("profile", &CLASSES, &format!("Unloading {retains_classes}")));
    assert!(unloaded_output.trim().parse::<u32>().unwrap() >= retained_output.trim().parse::<u32>().unwrap() + 2);
    let get_guest_dispatches = |profile: &Profile| {
        profile.methods.iter().find(|method| method.name == "Unloading$Guest.run").unwrap().dispatches
    };
    assert!(get_guest_dispatches(&retained_profile) > 1000 && unloaded_profile.stats.collections > 0);
    assert_eq!(get_guest_dispatches(&unloaded_profile), get_guest_dispatches(&retained_profile));
}

#[test]
fn trace_prints_source_and_result_values() {
    for engine in ["register", "stack"] {
        let outcome = launch_vm(&CLASSES, &format!("--engine={engine} --trace=Shapes.scale Shapes 1"));
        assert_eq!(outcome.format_transcript(), launch_vm(&CLASSES, "Shapes 1").format_transcript());
        assert!(outcome.stderr.lines().all(|line| line.starts_with("Shapes.scale ")), "{}", outcome.stderr);
        for value in ["a0=-3", "=-10", "a1=1099511627776", "a2=0.5", "a3=\"four\"", "=4", "=549755813885.0"] {
            assert!(
                outcome.stderr.split_whitespace().any(|word| word.ends_with(value)),
                "{value} in {}",
                outcome.stderr
            );
        }
    }
}

#[test]
fn errors_list_valid_values() {
    for (flag, expected_message) in [
        ("--engine=heap", "register, stack"),
        ("--dispatch=fast", "direct, token, switch"),
        ("--passes=all,-fusion", "copies,constants,fuse"),
        ("--trace=Shapes.cont", "closest are Shapes.count"),
        ("--stats=", "--stats needs a value"),
        ("--stats=/dev/null/file", "cannot write /dev/null/file"),
    ] {
        let outcome = launch_vm(&CLASSES, &format!("{flag} Shapes 1"));
        assert!(
            outcome.exit_code == Some(1) && outcome.stderr.contains(expected_message),
            "{flag}: {}",
            outcome.stderr
        );
    }
}
