//! Mutation fuzzing: mutated classes are accepted or rejected as on HotSpot, and accepted ones execute safely.
//!
//! `UNSTACK_TEST_SEED` is the first seed, and `UNSTACK_TEST_BATCHES` the number of batches.

use std::collections::BTreeSet;
use std::fs;

use fastrand::Rng;
use unstack::classfile::{ClassFile, DisplayUtf8, iter_instructions};
use unstack::verify::{ClassPath, VerificationResult};

use crate::assembler::assemble_listing;
use crate::batch::Batch;
use crate::generated::generate_listing;
use crate::harness::{
    JDK, build_hotspot_command, build_unstack_command, compile_directory, create_temp_directory, find_files,
    get_test_setting,
};
use crate::libraries::parse_class;

type Classes = Vec<(String, Vec<u8>)>;

const BATCH_SIZE: u64 = 2000;

/// Changes a byte of an instruction, a stack map, a method's header or handlers, or any other.
fn mutate_class(bytes: &mut [u8], only_code: bool, random: &mut Rng) {
    let class = ClassFile::from_bytes(bytes).unwrap();
    let range = |part: &[u8]| {
        let start = part.as_ptr().addr() - bytes.as_ptr().addr();
        start..start + part.len()
    };
    let bodies: Vec<_> = class.methods.iter().filter_map(|method| method.get_code(&class.pool).unwrap()).collect();
    let longest_body = (0..2).filter_map(|_| random.choice(&bodies)).max_by_key(|code| code.bytecode.len());
    let (mut target_range, mut replacement) = (0..bytes.len(), random.u8(..));
    if let Some(code) = longest_body {
        let code_range = range(code.bytecode);
        let starts: Vec<_> =
            iter_instructions(code.bytecode).map(|item| code_range.start + item.unwrap().0 as usize).collect();
        let [start, other] = [(); 2].map(|()| *random.choice(&starts).unwrap());
        match random.u8(..if only_code { 5 } else { 10 }) {
            0..3 => (target_range, replacement) = (start..start + 1, bytes[other]),
            3..5 => target_range = code_range,
            5 => target_range = code_range.start - 8..code_range.start,
            6 => target_range = code_range.end..code_range.end + 2 + 8 * code.handlers.len(),
            7 => target_range = code.get_stack_map_table(&class.pool).map_or(target_range, range),
            _ => {}
        }
    }
    let offset = random.usize(target_range);
    let original = bytes[offset];
    bytes[offset] = *random
        .choice(&[replacement, original.wrapping_add(1), original.wrapping_sub(1), original ^ 1 << (replacement % 8)])
        .unwrap();
}

/// Mutates a generated program or a class compiled by javac. The mutated class is first in the result.
fn generate_mutation(seed: u64, compiled: &[Vec<u8>]) -> Classes {
    let mut random = Rng::with_seed(seed);
    let mut classes = if compiled.is_empty() || random.bool() {
        assemble_listing(&generate_listing(seed, &BTreeSet::new()).0)
    } else {
        let bytes = random.choice(compiled).unwrap();
        vec![(DisplayUtf8(ClassFile::from_bytes(bytes).unwrap().get_name()).to_string(), bytes.clone())]
    };
    mutate_class(&mut classes[0].1, compiled.is_empty(), &mut random);
    if classes.len() == 1 && random.u8(..4) == 0 {
        classes[0].1[7] = random.u8(45..=55);
    }
    classes
}

fn save_failure(seed: u64, classes: &Classes) -> String {
    let directory = create_temp_directory(&format!("failures/mutant-{seed}"));
    classes
        .iter()
        .for_each(|(name, bytes)| fs::write(directory.join(name.replace('/', ".") + ".class"), bytes).unwrap());
    directory.display().to_string()
}

fn get_error_class(result: &str) -> &str {
    result.split(':').next().unwrap()
}

/// Whether the verification results match, or differ in a way that the JVMS allows.
fn is_equivalent_result(expected: &str, actual: &str, version: u8) -> bool {
    let mentions =
        |patterns: &[&str]| patterns.iter().any(|pattern| expected.contains(pattern) || actual.contains(pattern));
    let both_reject = expected != "accepted" && actual != "accepted";
    get_error_class(expected) == get_error_class(actual)
        // Shifting instructions corrupts both the code and its tables, and either may be checked first.
        || both_reject && mentions(&["exception table", "StackMapTable", "local variable table"])
        // In version 50, one method's undecodable stack map races with another's fallback to inference (JVMS 4.10).
        // HotSpot's order of methods is unspecified.
        || version == 50 && actual == "accepted" && expected.contains("StackMapTable format error")
        // A class with a corrupted name may be loaded before or after the check that it fails.
        || both_reject && mentions(&["NoClassDefFoundError"]) && mentions(&["VerifyError"])
        || expected.starts_with("died") && !actual.starts_with("died")
        // In the names of old classes, HotSpot allows only some characters outside ASCII.
        || version < 49 && !expected.is_ascii() && mentions(&["illegal signature", "Illegal class name", "Illegal field name", "Illegal method name"])
        // HotSpot checks the class's name and interfaces before it has parsed the rest.
        || get_error_class(actual) == "java.lang.ClassFormatError" && mentions(&["NoClassDefFoundError", "IncompatibleClassChangeError", "IllegalAccessError", "ClassCircularityError"])
}

#[test]
fn verification_results_match_hotspot() {
    let compiled: Vec<_> =
        find_files(&compile_directory("tests/programs"), "class").iter().map(|path| fs::read(path).unwrap()).collect();
    let (first_seed, mut differences, mut accepted_count) = (get_test_setting("SEED").unwrap_or(0), vec![], 0);
    for start in (0..get_test_setting("BATCHES").unwrap_or(1)).map(|batch| first_seed + batch * BATCH_SIZE) {
        let mutations: Vec<_> = (start..start + BATCH_SIZE).map(|seed| generate_mutation(seed, &compiled)).collect();
        let batch = Batch::new(mutations.iter().cloned());
        let expected = batch.run_driver(build_hotspot_command, "", "LinkResults");
        let actual = batch.run_driver(build_unstack_command, "--translate=load", "LinkResults");
        for (((seed, classes), expected), actual) in (start..).zip(&mutations).zip(&expected).zip(&actual) {
            accepted_count += usize::from(actual == "accepted");
            if !is_equivalent_result(expected, actual, classes[0].1[7]) {
                differences.push(format!(
                    "{}\n  HotSpot: {expected:.200}\n  unstack: {actual:.200}",
                    save_failure(seed, classes)
                ));
            }
        }
        println!("up to seed {}: {accepted_count} accepted, {} differ", start + BATCH_SIZE - 1, differences.len());
    }
    assert!(accepted_count > 0 && differences.is_empty(), "{} differ:\n{}", differences.len(), differences.join("\n"));
}

/// Mutated code that still verifies covers instruction sequences that the generator does not produce.
#[test]
fn verified_mutations_match_hotspot() {
    let first_seed = get_test_setting("SEED").unwrap_or(0);
    let mut class_path = ClassPath::new(Some(&JDK.image));
    for start in (0..get_test_setting("BATCHES").unwrap_or(1)).map(|batch| first_seed + batch * BATCH_SIZE) {
        let verifies = |(_, classes): &(u64, Classes)| {
            !matches!(class_path.verify_class(&parse_class(&classes[0].1).unwrap()), VerificationResult::Rejected(_))
        };
        let verified: Vec<_> =
            (start..start + BATCH_SIZE / 4).map(|seed| (seed, generate_mutation(seed, &[]))).filter(verifies).collect();
        let batch = |verified: &[(u64, Classes)]| Batch::new(verified.iter().map(|item| item.1.clone()));
        let results = batch(&verified).run_driver(build_hotspot_command, "-Xmx32m -Dtimeout=500", "Rounds");
        // The others do not terminate, or do not link.
        let (terminating, expected): (Vec<_>, Vec<_>) =
            verified.into_iter().zip(results).filter(|(_, result)| result.starts_with("ran")).unzip();
        assert!(!terminating.is_empty());
        let batch = batch(&terminating);
        for flags in ["--hot=2", "--engine=stack"] {
            let actual = batch.run_driver(build_unstack_command, &format!("-Xmx32m {flags}"), "Rounds");
            // A mutation may exit another monitor than it entered, which JVMS 2.11.10 lets a VM leave undetected.
            let mismatches = terminating
                .iter()
                .zip(expected.iter().zip(actual))
                .filter(|(_, (expected, actual))| *expected != actual && !actual.ends_with("a monitor is still held"));
            let mismatches: Vec<_> = mismatches
                .map(|((seed, classes), (_, actual))| format!("{}: {actual}", save_failure(*seed, classes)))
                .collect();
            assert!(mismatches.is_empty(), "with {flags}: {mismatches:#?}");
        }
    }
}
