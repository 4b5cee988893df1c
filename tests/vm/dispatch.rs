//! Tail call elimination: stable Rust does not guarantee it, so these check that no handler grows the native stack.

use std::process::Command;

use unstack::ir::Op;

use crate::harness::{build_unstack_command, get_unstack_path, run_command};
use crate::observer::CLASSES;

const HANDLER_SYMBOLS: [&str; 2] = ["DispatchStrategy>::run_handler", "switch_tree::dispatch_decision_tree"];

/// A handler that called the next would need a `ret` afterward. One without a `ret` exits only by jumps.
#[test]
fn handlers_end_in_tail_calls() {
    let mut objdump = Command::new("objdump");
    let listing =
        run_command(objdump.args(["--disassemble", "--demangle", "--no-show-raw-insn"]).arg(get_unstack_path()));
    let is_handler = |function: &&str| {
        function.lines().next().is_some_and(|name| HANDLER_SYMBOLS.iter().any(|symbol| name.contains(symbol)))
    };
    let handlers: Vec<&str> = listing.stdout.split("\n\n").filter(is_handler).collect();
    // Two engines have three dispatch strategies each, but the compiler merges identical handlers.
    assert!(handlers.len() > 3 * Op::ALL.len(), "only {} handlers: {}", handlers.len(), listing.stderr);
    let is_return = |line: &str| line.split('\t').nth(1).is_some_and(|instruction| instruction.starts_with("ret"));
    let returning_handlers: Vec<_> = handlers.iter().filter(|handler| handler.lines().any(is_return)).collect();
    assert!(
        returning_handlers.is_empty(),
        "{} handlers return, such as\n{}",
        returning_handlers.len(),
        returning_handlers[0]
    );
}

/// Eight bytes of native stack per loop iteration would total 24 MB.
#[test]
fn dispatch_does_not_grow_native_stack() {
    for engine in ["--engine=register", "--engine=stack"] {
        for dispatch in ["--dispatch=direct", "--dispatch=token", "--dispatch=switch"] {
            let outcome = run_command(
                build_unstack_command()
                    .args([engine, dispatch, "-Xss256k", "-cp"])
                    .arg(&*CLASSES)
                    .args(["Shapes", "3000000"]),
            );
            assert_eq!(outcome.stdout.lines().next(), Some("16500000"), "{engine} {dispatch}: {}", outcome.stderr);
        }
    }
}
