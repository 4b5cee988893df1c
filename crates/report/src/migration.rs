//! Schema migration: reads stored counts and profiles of any supported `format_version` as the current one.

use std::collections::BTreeMap;
use std::mem;

use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::schema::{FORMAT_VERSION, Profile, Stats};

/// The operations of version 1 that have another name in version 2.
const RENAMED_OPERATIONS: [(&str, &str); 17] = [
    ("CallExact", "CallDirect"),
    ("CallLeaf", "CallIntrinsic"),
    ("CallLinked", "CallDynamic"),
    ("Choose", "Select"),
    ("Count", "IncrementCounter"),
    ("IfAllBut8", "IfNeImm8"),
    ("IfOnly8", "IfEqImm8"),
    ("IfOtherMethod", "IfNotMethod"),
    ("IfWithin", "IfInRange"),
    ("IsWithin", "IsInRange"),
    ("KeepAlive", "ReachabilityFence"),
    ("Leave", "Deoptimize"),
    ("Length", "ArrayLength"),
    ("LinkToExact", "LinkToDirect"),
    // Not `RegisterFinalizer`: that has no result, so the forms of a sequence that contains it would be invalid.
    ("NewFinalized", "New"),
    ("OwnClass", "LoadClassMirror"),
    ("TryLeaf", "TryIntrinsic"),
];

/// The reason that a stored report cannot be read.
#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    #[error("not {expected}: {source}")]
    Malformed { expected: &'static str, source: serde_json::Error },
    #[error("the file has format_version {0}; this release of unstack reads versions 1 to {FORMAT_VERSION}")]
    UnsupportedVersion(u64),
}

impl Stats {
    /// Parses the output of `--stats`, and migrates it to [`FORMAT_VERSION`].
    pub fn from_json(json: &[u8]) -> Result<Stats, ReadError> {
        parse_and_migrate(json, "a --stats file", migrate_stats)
    }
}

impl Profile {
    /// Parses the output of `--profile`, and migrates it to [`FORMAT_VERSION`].
    pub fn from_json(json: &[u8]) -> Result<Profile, ReadError> {
        parse_and_migrate(json, "a profile", migrate_profile)
    }
}

fn parse_and_migrate<T: DeserializeOwned>(
    json: &[u8],
    expected: &'static str,
    migrate_version_1: fn(&mut T),
) -> Result<T, ReadError> {
    #[derive(Deserialize)]
    struct Header {
        format_version: u64,
    }
    let wrap_error = |source| ReadError::Malformed { expected, source };
    // The version is checked first, because a later one may not match the schema.
    let Header { format_version } = serde_json::from_slice(json).map_err(wrap_error)?;
    if !(1..=FORMAT_VERSION.into()).contains(&format_version) {
        return Err(ReadError::UnsupportedVersion(format_version));
    }
    let mut report = serde_json::from_slice(json).map_err(wrap_error)?;
    if format_version == 1 {
        migrate_version_1(&mut report);
    }
    Ok(report)
}

fn migrate_stats(stats: &mut Stats) {
    stats.format_version = FORMAT_VERSION;
    for counts in [&mut stats.total, &mut stats.boot, &mut stats.library, &mut stats.application] {
        migrate_count_keys(&mut counts.opcodes);
        migrate_count_keys(&mut counts.pairs);
    }
}

fn migrate_profile(profile: &mut Profile) {
    profile.format_version = FORMAT_VERSION;
    migrate_stats(&mut profile.stats);
    let translations = profile.methods.iter_mut().flat_map(|method| &mut method.translations);
    for line in translations.flat_map(|translation| &mut translation.lines) {
        line.text = migrate_instruction_text(&line.text);
        line.form = rename_leading_operation(&line.form);
    }
    for form in profile.runs.iter_mut().flat_map(|sequence| &mut sequence.forms) {
        *form = rename_leading_operation(form);
    }
}

/// Each key is a space-separated list of operations. The counts of keys that become equal are summed.
fn migrate_count_keys(counts: &mut BTreeMap<String, u64>) {
    for (key, count) in mem::take(counts) {
        let key = key.split(' ').map(rename_leading_operation).collect::<Vec<_>>().join(" ");
        let sum = counts.entry(key).or_default();
        *sum = sum.saturating_add(count);
    }
}

/// `text` is `[REGISTER = ]OPERATION[ OPERANDS]`. The operands contain arbitrary Java names and strings, and are kept.
fn migrate_instruction_text(text: &str) -> String {
    match text.split_once(" = ") {
        Some((result, rest)) if !result.contains(' ') => format!("{result} = {}", rename_leading_operation(rest)),
        _ => rename_leading_operation(text),
    }
}

/// Renames the operation at the start of `text`, which a form's flags or an instruction's operands may follow.
fn rename_leading_operation(text: &str) -> String {
    let (name, rest) = text.split_at(text.find([' ', '(']).unwrap_or(text.len()));
    let renamed = RENAMED_OPERATIONS.iter().find(|(old_name, _)| *old_name == name);
    [renamed.map_or(name, |(_, new_name)| new_name), rest].concat()
}

#[cfg(test)]
mod tests {
    use unstack_ir::Op;

    use super::*;

    #[test]
    fn old_names_are_unused_and_new_names_exist() {
        let is_operation = |name| Op::ALL.iter().any(|op| format!("{op:?}") == name);
        for (old_name, new_name) in RENAMED_OPERATIONS {
            assert!(!is_operation(old_name) && is_operation(new_name), "{old_name} -> {new_name}");
        }
    }

    #[test]
    fn equals_sign_in_an_operand_is_not_a_result() {
        assert_eq!(migrate_instruction_text("CallExact (r0), T.x = Count"), "CallDirect (r0), T.x = Count");
    }
}
