//! Soak tests: memory is bounded under workloads that retain nothing, and the VM handles large live sets.
//!
//! `UNSTACK_TEST_PERCENT` scales the iteration counts and the 64 MB heap.

use crate::harness::{ASM_JAR, build_unstack_command, compile_directory, get_test_setting, run_command};

fn scale_count(full_count: u32) -> u32 {
    full_count * get_test_setting("PERCENT").unwrap_or(20) / 100
}

/// Returns the driver's measurements of peak resident memory, in KB.
fn run_soak_workload(heap_flag: &str, workload: &str, full_count: u32) -> Vec<u64> {
    let count = scale_count(full_count);
    let class_path = format!("{}:{ASM_JAR}", compile_directory("tests/drivers").display());
    let outcome = run_command(build_unstack_command().args([
        heap_flag,
        "-cp",
        &class_path,
        "Soak",
        workload,
        &count.to_string(),
    ]));
    assert_eq!(outcome.exit_code, Some(0), "{workload}: {}", outcome.stderr);
    outcome.stdout.lines().map(|line| line.parse().unwrap()).collect()
}

#[test]
fn peak_memory_is_bounded() {
    const TOLERANCE_KB: u64 = 16 << 10;
    // An iteration of `garbage` allocates 100 KB.
    let workloads = [
        ("loaders", 100_000),
        ("hidden", 100_000),
        ("threads", 100_000),
        ("monitors", 2_000_000),
        ("buffers", 200_000),
        ("garbage", 200_000),
    ];
    for (workload, count) in workloads {
        let [midpoint_kb, final_kb] = run_soak_workload(&format!("-Xmx{}m", scale_count(64)), workload, count)[..]
        else {
            panic!("{workload} did not print two measurements")
        };
        println!("{workload}: {midpoint_kb} KB at the midpoint, {final_kb} KB at the end");
        assert!(final_kb <= midpoint_kb + TOLERANCE_KB, "{workload} grew from {midpoint_kb} KB to {final_kb} KB");
    }
}

/// The reported free memory changes only on a TLAB refill, which must be rare in an allocation loop.
#[test]
fn threads_allocate_from_tlabs() {
    const OBJECT_COUNT: u32 = 20_000;
    for engine in ["--engine=register", "--engine=stack"] {
        let outcome = run_command(
            build_unstack_command()
                .args([engine, "-cp"])
                .arg(compile_directory("tests/drivers"))
                .args(["Refills", &OBJECT_COUNT.to_string()]),
        );
        let refill_counts: Vec<u32> = outcome.stdout.lines().map(|line| line.parse().unwrap()).collect();
        assert_eq!(refill_counts.len(), 3, "{}", outcome.stderr);
        assert!(
            refill_counts.iter().all(|count| (1..OBJECT_COUNT / 100).contains(count)),
            "{engine}: {refill_counts:?}"
        );
    }
}

#[test]
fn thousands_of_live_threads_complete() {
    assert!(run_soak_workload("-Xmx64m", "crowd", 2000).is_empty());
}

/// Without unloading, the classes would exhaust the metaspace.
#[test]
fn classes_unload_with_large_heap() {
    assert!(run_soak_workload("-Xmx2g", "sprawl", 70_000).is_empty());
}

/// An iteration retains 64 KB, so the full count retains 4 GB.
#[test]
fn large_live_heap_completes() {
    assert_eq!(run_soak_workload("-Xmx6g", "hoard", 1 << 16).len(), 2);
}
