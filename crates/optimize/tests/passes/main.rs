//! File tests of the optimizer: baseline IR and a profile in, optimized IR out, with the IR checker on.
//!
//! Each `*.ir` file in this directory has the cases of one pass. `UNSTACK_TEST_BLESS=1` rewrites the expected outputs.
//!
//! ```text
//! === title
//! changed_by PASS
//! the input, as described in parser.rs
//! ---
//! the expected output, as described in printer.rs
//! ```
//!
//! All passes run. `changed_by` or `unchanged_by` asserts whether disabling one changes the output, so that blessing
//! cannot hide a pass that has stopped working.

mod mock_vm;
mod parser;
mod printer;

use std::path::Path;
use std::{env, fs, panic};

use unstack_optimize::optimize_method;
use unstack_translate::Passes;

/// Returns the listing of the first method of `input`, optimized.
fn run_case(input: &str) -> String {
    let case = parser::parse_case(input);
    let optimize = |passes| {
        let function = optimize_method(&case.vm, case.vm.methods[0], case.entry, passes, true);
        printer::format_function(&case.vm, &function.expect("the method is within the size limits"))
    };
    let output = optimize(Passes::ALL);
    for &(pass, expects_change) in &case.pass_assertions {
        let has_changed = optimize(Passes::ALL.without_pass(pass)) != output;
        assert_eq!(has_changed, expects_change, "whether pass '{}' changes the output:\n{output}", pass.get_name());
    }
    output
}

fn run_file(name: &str) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/passes").join(name).with_extension("ir");
    let (text, is_blessing) = (fs::read_to_string(&path).unwrap(), env::var_os("UNSTACK_TEST_BLESS").is_some());
    let (mut blessed_cases, mut failures) = (Vec::new(), Vec::new());
    let cases = text.strip_prefix("=== ").expect("the file starts with the title of a case");
    for case in cases.split("\n=== ") {
        let (source, expected) = case.split_once("\n---\n").unwrap_or((case.trim_end(), ""));
        let (title, input) = source.split_once('\n').expect("the case has an input");
        let output = panic::catch_unwind(|| run_case(input)).unwrap_or_else(|_| panic!("{name}.ir: {title}"));
        if output != expected {
            failures.push(format!("=== {title}\nexpected:\n{expected}actual:\n{output}"));
        }
        blessed_cases.push(format!("=== {source}\n---\n{output}"));
    }
    if is_blessing {
        fs::write(&path, blessed_cases.join("\n")).unwrap();
    } else {
        assert!(failures.is_empty(), "{name}.ir differs; UNSTACK_TEST_BLESS=1 updates it\n{}", failures.join("\n"));
    }
}

macro_rules! define_file_tests {
    ($($name:ident)*) => {
        $(#[test]
        fn $name() {
            run_file(stringify!($name));
        })*

        #[test]
        fn every_file_has_a_test() {
            for entry in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/passes")).unwrap() {
                if let Some(name) = entry.unwrap().file_name().to_str().unwrap().strip_suffix(".ir") {
                    assert!([$(stringify!($name)),*].contains(&name), "`define_file_tests!` does not list {name}");
                }
            }
        }
    };
}

define_file_tests! {
    block_layout
    check_elimination
    constant_folding
    devirtualization
    escape_analysis
    guard_dependence
    if_conversion
    implicit_null_checks
    inlining
    jump_threading
    licm
    local_throws
    osr
    slot_allocation
    value_numbering
}
