//! Test case reduction: shrinks a failing program by pruning its parts.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use super::{Programs, generate_listing, is_match};

/// No further process starts after this time.
const TIMEOUT: Duration = Duration::from_secs(60);
/// A process costs more than a program, so each tests this many candidates.
const CANDIDATES_PER_PROCESS: usize = 24;

/// Returns whether the program still fails with each set of parts pruned. Candidates after `deadline` are omitted.
fn test_candidates(seed: u64, flags: &str, candidates: &[BTreeSet<u32>], deadline: Instant) -> Vec<bool> {
    let test_group = |group: &[BTreeSet<u32>]| {
        let listings: Vec<_> = group.iter().map(|pruned| generate_listing(seed, pruned).0).collect();
        let programs = Programs::new(&listings);
        // If the failure is a hang, most candidates run until their timeout.
        let results =
            programs.run_hotspot("").into_iter().zip(programs.run_unstack(&format!("{flags} -Dtimeout=2000")));
        results.map(|(expected, actual)| expected.starts_with("ran") && !is_match(flags, &expected, &actual))
    };
    candidates.chunks(CANDIDATES_PER_PROCESS).take_while(|_| Instant::now() < deadline).flat_map(test_group).collect()
}

/// Prunes chunks of parts, halving the chunk size in each iteration.
pub fn shrink_program(seed: u64, flags: &str) -> String {
    let (mut pruned, mut chunk_count, deadline) = (BTreeSet::new(), 16, Instant::now() + TIMEOUT);
    loop {
        let (listing, parts) = generate_listing(seed, &pruned);
        if Instant::now() > deadline {
            return listing;
        }
        let chunks: Vec<_> = parts.chunks(parts.len().div_ceil(chunk_count).max(1)).collect();
        let single_candidates: Vec<_> =
            chunks.iter().map(|chunk| pruned.iter().chain(*chunk).copied().collect()).collect();
        let removable =
            chunks.iter().zip(test_candidates(seed, flags, &single_candidates, deadline)).filter(|(_, fails)| *fails);
        let accumulate = |pruned_parts: &mut BTreeSet<u32>, (chunk, _): (&&[u32], bool)| {
            pruned_parts.extend(*chunk);
            Some(pruned_parts.clone())
        };
        let cumulative_candidates: Vec<_> = removable.scan(pruned.clone(), accumulate).collect();
        match test_candidates(seed, flags, &cumulative_candidates, deadline).iter().rposition(|&fails| fails) {
            Some(index) => pruned = cumulative_candidates[index].clone(),
            None if chunk_count >= parts.len() => return listing,
            None => {}
        }
        chunk_count = (chunk_count * 2).min(parts.len().max(1));
    }
}
