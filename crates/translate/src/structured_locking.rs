//! Structured locking (JVMS 2.11.10): proves that a method exits as many monitors as it enters, on every path.
//!
//! Code from javac always passes, and so has no run-time cost. Any other method counts its monitors at run time.

use unstack_ir::dataflow::solve_forward;
use unstack_ir::{Effect, Function, Op};

/// Whether each instruction has one monitor count, which is never negative and is zero wherever the method can end.
pub(super) fn is_structured(function: &Function, is_synchronized: bool) -> bool {
    if !function.insns.iter().any(|insn| matches!(insn.op, Op::MonitorEnter | Op::MonitorExit)) {
        return true;
    }
    let require_equal = |count: &mut u32, incoming: &u32| if count == incoming { Ok(false) } else { Err(()) };
    let result = solve_forward(function, 0, require_equal, |index, count, reached_handlers| {
        let (insn, descriptor) = (&function.insns[index], function.insns[index].op.get_descriptor());
        if descriptor.effect != Effect::None && !descriptor.never_throws || insn.is_unresolved() {
            let mut handlers = function.iter_handlers_at(index).inspect(|handler| {
                reached_handlers.push((handler.target, *count));
            });
            let is_caught = handlers.any(|handler| handler.catch_type == 0);
            // The final exit of a synchronized method cannot throw. Any other may name an object that was not entered.
            if !is_caught && *count > u32::from(is_synchronized && insn.op == Op::MonitorExit) {
                return Err(());
            }
        }
        match insn.op {
            Op::MonitorEnter => *count += 1,
            Op::MonitorExit => *count = count.checked_sub(1).ok_or(())?,
            _ if descriptor.is_return && *count > 0 => return Err(()),
            _ => {}
        }
        Ok(())
    });
    result.is_ok()
}
