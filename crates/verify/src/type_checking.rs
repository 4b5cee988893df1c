//! Verification by type checking (JVMS 4.10.1): a single pass in which the frame at every control transfer must be
//! assignable to the stack map frame at its target.

use unstack_classfile::{Instruction, InvokeKind, decode_instruction};

use crate::abstract_interpreter::{AbstractInterpreter, Frame};
use crate::code_layout::{CodeLayout, ExceptionHandler};
use crate::error::{Failure, Result, require};
use crate::stack_map::StackMap;

pub(super) fn check_types(interpreter: &mut AbstractInterpreter, layout: &CodeLayout, stack_map: &StackMap) -> Result {
    let check_handler = |interpreter: &mut AbstractInterpreter, handler: &ExceptionHandler| {
        let frame = interpreter.build_handler_frame(handler.exception)?;
        check_branch_target(interpreter, frame, handler.target, stack_map)
    };
    let mut declared = stack_map.frames.iter().peekable();
    let (mut bci, mut falls_through) = (0, true);
    while (bci as usize) < interpreter.bytecode.len() {
        interpreter.bci = bci;
        if let Some((_, frame)) = declared.next_if(|&&(frame_bci, _)| frame_bci == bci) {
            if falls_through {
                check_frame_assignable(interpreter, interpreter.frame, frame, bci)?;
            }
            interpreter.restore_frame(*frame);
        } else {
            require!(falls_through, "Expecting a stack map frame");
        }
        layout.for_each_handler(interpreter, check_handler)?;

        let (instruction, next_bci) = decode_instruction(interpreter.bytecode, bci)?;
        let this_uninitialized = interpreter.frame.this_uninitialized;
        interpreter.check_operands(instruction)?;
        interpreter.execute_instruction(instruction)?;
        instruction
            .try_for_each_target(|target| check_branch_target(interpreter, interpreter.frame, target, stack_map))?;
        if matches!(instruction, Instruction::Invoke(InvokeKind::Special, _)) {
            interpreter.with_failed_constructor_frame(this_uninitialized, |interpreter| {
                layout.for_each_handler(interpreter, check_handler)
            })?;
        }
        (bci, falls_through) = (next_bci, instruction.can_fall_through());
    }
    require!(!falls_through, "Control flow falls through code end");
    Ok(())
}

fn check_branch_target(
    interpreter: &mut AbstractInterpreter,
    frame: Frame,
    target: u32,
    stack_map: &StackMap,
) -> Result {
    let make_missing_frame_error =
        || Failure::new(format_args!("Expecting a stackmap frame at branch target {}", target as i32));
    check_frame_assignable(
        interpreter,
        frame,
        stack_map.find_frame(target).ok_or_else(make_missing_frame_error)?,
        target,
    )
}

fn check_frame_assignable(
    interpreter: &mut AbstractInterpreter,
    frame: Frame,
    declared: &Frame,
    target: u32,
) -> Result {
    let format_reason =
        |part: &dyn std::fmt::Display| format!("Inconsistent stackmap frames at branch target {target} ({part})");
    if frame.depth != declared.depth {
        return Err(Failure::new_mismatch(format_reason(&"stack size"), declared.depth, frame.depth));
    }
    for (part, vector, declared, len) in [
        ("local", frame.locals, declared.locals, interpreter.max_locals),
        ("stack word", frame.stack, declared.stack, frame.depth),
    ] {
        let mut start = 0;
        while let Some((slot, found, expected)) = interpreter.arena.find_difference(vector, declared, start, len) {
            if !interpreter.symbols.is_assignable(found, expected)? {
                return Err(interpreter.make_mismatch_error(
                    format_reason(&format_args!("{part} {slot}")),
                    expected,
                    found,
                ));
            }
            start = slot + 1;
        }
    }
    if frame.this_uninitialized && !declared.this_uninitialized {
        return Err(Failure::new_mismatch(format_reason(&"this"), "an initialized object", "uninitializedThis"));
    }
    Ok(())
}
