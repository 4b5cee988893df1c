//! Code layout: the instruction boundaries of a method and the exception handlers that cover each instruction.

use unstack_classfile::{Code, decode_instruction};

use crate::abstract_interpreter::AbstractInterpreter;
use crate::error::{Failure, Result};
use crate::types::Type;

/// Marks the start of an instruction or the end of the code.
const BOUNDARY: u8 = 1;
const NEW: u8 = 2;
const TRY_START: u8 = 4;

const NEW_OPCODE: u8 = 0xBB;

#[derive(Clone, Copy)]
pub(super) struct ExceptionHandler {
    start: u32,
    end: u32,
    /// The maximum `end` in the subtree rooted at this handler.
    max_end: u32,
    pub target: u32,
    pub exception: Type,
}

#[derive(Default)]
pub(super) struct CodeLayout {
    flags: Vec<u8>,
    /// An implicit interval tree, sorted by `start`. The root of each subtree is the middle element of its slice.
    handlers: Vec<ExceptionHandler>,
}

impl CodeLayout {
    pub fn scan_code(&mut self, interpreter: &mut AbstractInterpreter, code: &Code) -> Result {
        let len = code.bytecode.len();
        self.flags.clear();
        self.flags.resize(len + 1, 0);
        while let Some(&opcode) = code.bytecode.get(interpreter.bci as usize) {
            self.flags[interpreter.bci as usize] = if opcode == NEW_OPCODE { BOUNDARY | NEW } else { BOUNDARY };
            interpreter.bci = decode_instruction(code.bytecode, interpreter.bci)?.1;
        }
        self.flags[len] = BOUNDARY;

        self.handlers.clear();
        for handler in code.handlers.iter() {
            let [start, end, target] = [handler.start, handler.end, handler.target].map(u32::from);
            interpreter.bci = target;
            if !(self.is_instruction(start) && self.has_flag(end, BOUNDARY) && self.is_instruction(target)) {
                return Err(Failure::new_malformed(format_args!("Illegal exception table entry for {start}..{end}")));
            }
            let exception = if handler.catch_type == 0 {
                Type::THROWABLE
            } else {
                interpreter.symbols.get_class_type(handler.catch_type)?
            };
            if !interpreter.symbols.is_assignable(exception, Type::THROWABLE)? {
                return Err(interpreter.make_mismatch_error(
                    "Catch type is not a subclass of Throwable",
                    Type::THROWABLE,
                    exception,
                ));
            }
            self.flags[start as usize] |= TRY_START;
            self.handlers.push(ExceptionHandler { start, end, max_end: end, target, exception });
        }
        self.handlers.sort_by_key(|handler| handler.start);
        compute_max_end(&mut self.handlers);
        interpreter.bci = 0;
        Ok(())
    }

    pub fn check_variable_ranges(&self, interpreter: &AbstractInterpreter, code: &Code) -> Result {
        for variable in code.iter_local_variables(&interpreter.symbols.class.pool) {
            let (start, end) = (variable.start.into(), u32::from(variable.start) + u32::from(variable.length));
            if !(self.is_instruction(start) && self.has_flag(end, BOUNDARY)) {
                return Err(Failure::new_malformed(format_args!("Illegal local variable table range {start}..{end}")));
            }
        }
        Ok(())
    }

    fn has_flag(&self, bci: u32, flag: u8) -> bool {
        self.flags.get(bci as usize).is_some_and(|flags| flags & flag != 0)
    }

    pub fn is_instruction(&self, bci: u32) -> bool {
        self.has_flag(bci, BOUNDARY) && bci as usize + 1 < self.flags.len()
    }

    pub fn is_new(&self, bci: u32) -> bool {
        self.has_flag(bci, NEW)
    }

    pub fn get_handlers(&self) -> &[ExceptionHandler] {
        &self.handlers
    }

    /// Visits the handlers that cover the current instruction, unless they were already visited with these locals.
    #[inline]
    pub fn for_each_handler(
        &self,
        interpreter: &mut AbstractInterpreter,
        mut visit: impl FnMut(&mut AbstractInterpreter, &ExceptionHandler) -> Result,
    ) -> Result {
        if self.handlers.is_empty()
            || !(std::mem::take(&mut interpreter.locals_changed) || self.has_flag(interpreter.bci, TRY_START))
        {
            return Ok(());
        }
        visit_covering_handlers(&self.handlers, interpreter.bci, &mut |handler| visit(interpreter, handler))
    }
}

fn compute_max_end(handlers: &mut [ExceptionHandler]) -> u32 {
    let (left, [root, right @ ..]) = handlers.split_at_mut(handlers.len() / 2) else { return 0 };
    root.max_end = root.end.max(compute_max_end(left)).max(compute_max_end(right));
    root.max_end
}

fn visit_covering_handlers(
    handlers: &[ExceptionHandler],
    bci: u32,
    visit: &mut dyn FnMut(&ExceptionHandler) -> Result,
) -> Result {
    let (left, [root, right @ ..]) = handlers.split_at(handlers.len() / 2) else { return Ok(()) };
    if bci < root.max_end {
        visit_covering_handlers(left, bci, visit)?;
        if root.start <= bci {
            if bci < root.end {
                visit(root)?;
            }
            visit_covering_handlers(right, bci, visit)?;
        }
    }
    Ok(())
}
