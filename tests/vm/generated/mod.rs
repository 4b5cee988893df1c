//! Differential fuzzing: random programs of valid bytecode must match HotSpot's results. A failing program is shrunk.
//!
//! `UNSTACK_TEST_SEED` is the first seed, `UNSTACK_TEST_BATCHES` the number of batches, and `UNSTACK_TEST_FLAGS`
//! replaces the flag sets. A listing in `tests/listings` is run in the same way, so a shrunk one is a test.

#![expect(clippy::unit_arg, reason = "`Some(emit())` is a rule that always applies")]

mod classes;
mod control;
mod faults;
mod generator;
mod guards;
mod idioms;
mod memory;
mod phases;
mod shrink;
mod statements;
mod support;
mod values;

use std::collections::BTreeSet;
use std::sync::OnceLock;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::{fs, thread};

use fastrand::Rng;
use unstack::translate::Pass;

use self::generator::Generator;
use self::shrink::shrink_program;
use crate::assembler::assemble_listing;
use crate::batch::Batch;
use crate::harness::{
    build_hotspot_command, build_unstack_command, create_temp_directory, find_files, get_project_path, get_test_setting,
};

const BATCH_SIZE: u64 = 100;

/// This many batches run under every flag set, and each later batch under one.
const DEFAULT_BATCH_COUNT: u64 = 2;

/// A small stack makes a stack overflow fast. The timeout for one program is in milliseconds.
const COMMON_FLAGS: &str = "-Xmx256m -Xss256k -Dtimeout=30000";

/// The driver then fills the heap in one round of some programs, and checks only invariants.
const EXHAUST_HEAP: &str = "-Dexhaust=true";

/// Returns the listing, and the parts that could still be pruned.
pub fn generate_listing(seed: u64, pruned: &BTreeSet<u32>) -> (String, Vec<u32>) {
    let mut generator = Generator::new(seed, pruned.clone());
    (generator.generate_program(), generator.parts)
}

/// Returns flag sets that cover each engine, tier and stress mode, with seeded parameters.
fn create_flag_sets(seed: u64) -> Vec<String> {
    if let Some(flags) = get_test_setting("FLAGS") {
        return vec![flags];
    }
    let mut random = Rng::with_seed(seed);
    let passes: String =
        Pass::ALL.iter().filter(|_| random.u8(..4) == 0).map(|pass| format!(",-{}", pass.get_name())).collect();
    let dispatch = random.choice(["direct", "token", "switch"]).unwrap();
    [
        "--hot=1000000 --translate=load".into(),
        "--hot=2".into(),
        format!("--hot={} --gc-stress={}", random.u32(3..12), random.u32(150..300)),
        format!("--hot={} -Dcollector={}", random.u32(4..16), random.u32(5..20)),
        format!("--hot={} --dispatch={dispatch} --passes=all{passes}", random.u32(1..40)),
        format!("--hot={}", random.u32(16..100)),
        format!("--hot={} --deoptimize-stress={}", random.u32(2..12), random.u32(5000..15000)),
        format!("--hot={} --gc-stress=safepoints:{}", random.u32(2..12), random.u32(1500..5000)),
        format!("--hot={} -Xmx8m {EXHAUST_HEAP}", random.u32(2..8)),
        format!("--engine=stack --dispatch={dispatch} --passes=all{passes} --gc-stress=1000"),
    ]
    // The stress modes are slow already, and add no new shapes of IR.
    .map(|flags| if flags.contains("-stress") || flags.contains("-D") { flags } else { format!("--check-ir {flags}") })
    .into()
}

/// Whether unstack's result under `flags` is consistent with HotSpot's result of a normal run.
fn is_match(flags: &str, expected: &str, actual: &str) -> bool {
    if flags.contains(EXHAUST_HEAP) { actual.starts_with("ran") } else { expected == actual }
}

struct Programs(Batch);

impl Programs {
    fn new(listings: &[String]) -> Self {
        Self(Batch::new(listings.iter().map(|listing| assemble_listing(listing))))
    }

    fn run_hotspot(&self, flags: &str) -> Vec<String> {
        self.0.run_driver(build_hotspot_command, &format!("{COMMON_FLAGS} {flags}"), "Rounds")
    }

    fn run_unstack(&self, flags: &str) -> Vec<String> {
        self.0.run_driver(build_unstack_command, &format!("{COMMON_FLAGS} {flags}"), "Rounds")
    }
}

/// Describes the first recorded value that differs from HotSpot's, with the values before it.
fn find_first_difference(listing: &str, flags: &str) -> Option<String> {
    let program = Programs::new(&[listing.into()]);
    let expected = program.run_hotspot("-Dtrace=true").remove(0);
    assert!(expected.starts_with("ran"), "{expected}");
    let actual = program.run_unstack(&format!("{flags} -Dtrace=true")).remove(0);
    if is_match(flags, &expected, &actual) {
        return None;
    }
    let [expected, actual] = [&expected, &actual].map(|values| values.split('|').collect::<Vec<_>>());
    let index = expected.iter().zip(&actual).position(|(expected, actual)| expected != actual)?;
    let round = expected[..index].iter().rfind(|value| value.starts_with("round")).unwrap_or(&"some round");
    Some(format!(
        "in {round}, after {:?}, expected {} but found {}",
        &expected[index.saturating_sub(4)..index],
        expected[index],
        actual[index]
    ))
}

/// Returns the path of the file.
fn save_listing(seed: u64, listing: &str) -> String {
    let path = create_temp_directory("failures").join(format!("{seed}.listing"));
    fs::write(&path, listing).unwrap();
    path.display().to_string()
}

/// The programs of one batch that differ from HotSpot under `flags`, each as its seed and unstack's result.
struct Failure {
    flags: String,
    results: Vec<(u64, String)>,
}

fn check_batch(first_seed: u64, flag_sets: &[String]) -> Result<(), Failure> {
    let seeds = first_seed..first_seed + BATCH_SIZE;
    let listings: Vec<_> = seeds.clone().map(|seed| generate_listing(seed, &BTreeSet::new()).0).collect();
    let programs = Programs::new(&listings);
    let expected = programs.run_hotspot("");
    for ((seed, listing), result) in seeds.clone().zip(&listings).zip(&expected) {
        assert!(result.starts_with("ran"), "HotSpot cannot run {}: {result}", save_listing(seed, listing));
    }
    for flags in flag_sets {
        let results = seeds.clone().zip(programs.run_unstack(flags)).zip(&expected);
        let results: Vec<_> =
            results.filter(|((_, actual), expected)| !is_match(flags, expected, actual)).map(|pair| pair.0).collect();
        if !results.is_empty() {
            return Err(Failure { flags: flags.clone(), results });
        }
    }
    Ok(())
}

#[test]
fn random_programs_match_hotspot() {
    let (first_seed, batch_count) =
        (get_test_setting("SEED").unwrap_or(0), get_test_setting("BATCHES").unwrap_or(DEFAULT_BATCH_COUNT));
    let (next_batch, first_failure) = (AtomicU64::new(0), OnceLock::new());
    let run_worker = || {
        while let index = next_batch.fetch_add(1, Relaxed)
            && index < batch_count
            && first_failure.get().is_none()
        {
            let seed = first_seed + index * BATCH_SIZE;
            let mut flag_sets = create_flag_sets(seed);
            if index >= DEFAULT_BATCH_COUNT {
                flag_sets = vec![flag_sets.swap_remove(index as usize % flag_sets.len())];
            }
            match check_batch(seed, &flag_sets) {
                Ok(()) => println!("seeds {seed}..{} pass with {flag_sets:?}", seed + BATCH_SIZE),
                Err(failure) => _ = first_failure.set(failure),
            }
        }
    };
    thread::scope(|scope| {
        (0..thread::available_parallelism().unwrap().get()).for_each(|_| _ = scope.spawn(run_worker))
    });
    if let Some(Failure { flags, results }) = first_failure.get() {
        results.iter().for_each(|(seed, result)| eprintln!("seed {seed}: {result}"));
        let (seed, listing) = (results[0].0, shrink_program(results[0].0, flags));
        let difference = find_first_difference(&listing, flags).unwrap_or("it does not fail alone".into());
        panic!("{} programs fail with {flags}\n{}: {difference}", results.len(), save_listing(seed, &listing));
    }
}

/// `UNSTACK_TEST_LISTING` names another listing to run.
#[test]
fn saved_listings_match_hotspot() {
    for path in get_test_setting("LISTING")
        .map_or_else(|| find_files(&get_project_path("tests/listings"), "listing"), |path| vec![path])
    {
        let listing = fs::read_to_string(&path).unwrap();
        let is_applicable = |flags: &String| !flags.contains(EXHAUST_HEAP) || listing.contains("Faults exhaustHeap");
        // A single program is too short for the intervals that suit a batch.
        let stress_flags = ["--hot=9 --gc-stress=2", "--hot=9 --deoptimize-stress=50"].map(String::from);
        for flags in create_flag_sets(0).into_iter().filter(is_applicable).chain(stress_flags) {
            let difference = find_first_difference(&listing, &flags);
            assert_eq!(difference, None, "{} with {flags}", path.display());
        }
    }
}
