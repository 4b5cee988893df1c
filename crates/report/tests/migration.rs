//! Files of `format_version` 1, recorded by `version_1/record.sh`, load as the current version.

use serde_json::{Value, json};
use unstack_ir::Op;
use unstack_report::{FORMAT_VERSION, Profile, Stats};

const STATS: &[u8] = include_bytes!("version_1/stats.json");
const PROFILE: &[u8] = include_bytes!("version_1/profile.json");

fn parse_unmigrated<T: serde::de::DeserializeOwned>(json: &[u8]) -> T {
    serde_json::from_slice(json).unwrap()
}

fn assert_operations_exist(text: &str) {
    for name in text.split('(').next().unwrap().split(' ') {
        assert!(Op::ALL.iter().any(|op| format!("{op:?}") == name), "unknown operation in {text}");
    }
}

#[test]
fn counts_move_to_current_operation_names() {
    let profile_stats = (parse_unmigrated::<Profile>(PROFILE).stats, Profile::from_json(PROFILE).unwrap().stats);
    for (old, new) in [(parse_unmigrated(STATS), Stats::from_json(STATS).unwrap()), profile_stats] {
        assert_eq!((old.format_version, new.format_version), (1, FORMAT_VERSION));
        assert_eq!(new.total.opcodes["ArrayLength"], old.total.opcodes["Length"]);
        assert_eq!(new.total.opcodes["New"], old.total.opcodes["New"] + old.total.opcodes["NewFinalized"]);
        assert_eq!(new.total.pairs["IncrementCounter ArrayLength"], old.total.pairs["Count Length"]);
        let get_parts = |stats: Stats| [stats.total, stats.boot, stats.library, stats.application];
        for (old, new) in get_parts(old).iter().zip(get_parts(new)) {
            new.opcodes.keys().chain(new.pairs.keys()).for_each(|key| assert_operations_exist(key));
            assert_eq!(new.opcodes.values().sum::<u64>(), old.instructions);
            assert_eq!(new.pairs.values().sum::<u64>(), old.pairs.values().sum::<u64>());
        }
    }
}

#[test]
fn listings_rename_operations_and_keep_java_names() {
    let profile = Profile::from_json(PROFILE).unwrap();
    let translations = profile.methods.iter().flat_map(|method| &method.translations);
    let lines: Vec<_> = translations.flat_map(|translation| &translation.lines).collect();
    for expected_text in [
        "IncrementCounter",
        "r1 = ArrayLength a0",
        "r1 = GetField32 a0, Count.Length",
        "r0 = New Count$Leave",
        "CallDirect (r1), Count$Leave.<init>",
        "r1 = GetStatic32 \"r0 = Count\"",
        "r0 = CallStatic (r0, r1), Count.Length",
    ] {
        assert!(lines.iter().any(|line| line.text == expected_text), "no line {expected_text}");
    }
    let sequence_forms = profile.runs.iter().flat_map(|sequence| &sequence.forms);
    lines.iter().map(|line| &line.form).chain(sequence_forms).for_each(|form| assert_operations_exist(form));
    let expected_forms = ["New", "CheckNull(a)", "ReachabilityFence(a)", "Goto"];
    assert!(profile.runs.iter().any(|sequence| sequence.forms == expected_forms));
}

/// This also fails if the schema drops or renames a field.
#[test]
fn fields_without_operation_names_are_unchanged() {
    fn clear_migrated_fields(value: &mut Value) {
        match value {
            Value::Array(elements) => elements.iter_mut().for_each(clear_migrated_fields),
            Value::Object(fields) => fields.iter_mut().for_each(|(name, field)| match name.as_str() {
                "format_version" | "opcodes" | "pairs" | "text" | "form" | "forms" => *field = Value::Null,
                _ => clear_migrated_fields(field),
            }),
            _ => {}
        }
    }
    let mut old = json!([parse_unmigrated::<Value>(STATS), parse_unmigrated::<Value>(PROFILE)]);
    let mut new = json!([Stats::from_json(STATS).unwrap(), Profile::from_json(PROFILE).unwrap()]);
    clear_migrated_fields(&mut old);
    clear_migrated_fields(&mut new);
    assert_eq!(new, old);
}

#[test]
fn current_version_is_not_migrated() {
    let stats = Stats { format_version: FORMAT_VERSION, ..parse_unmigrated(STATS) };
    assert_eq!(Stats::from_json(&serde_json::to_vec(&stats).unwrap()).unwrap().total, stats.total);
}

#[test]
fn unsupported_and_malformed_files_are_rejected() {
    for (json, expected_message) in [
        (
            &br#"{"format_version": 3}"#[..],
            "the file has format_version 3; this release of unstack reads versions 1 to 2",
        ),
        (br#"{"format_version": 0}"#, "the file has format_version 0;"),
        (b"{}", "not a profile: missing field `format_version`"),
        (STATS, "not a profile: invalid type"),
        (&PROFILE[..1000], "not a profile: EOF"),
    ] {
        let message = Profile::from_json(json).unwrap_err().to_string();
        assert!(message.starts_with(expected_message), "{message}");
    }
}
