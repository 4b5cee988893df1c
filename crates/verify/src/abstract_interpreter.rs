//! Abstract interpreter over verification types: its frame, and the checked primitives that the type rules use.

use std::collections::BTreeMap;
use std::fmt::Display;

use unstack_classfile::{Code, Kind, Member, iter_parameters};

use crate::error::{Failure, Result, require};
use crate::symbols::Symbols;
use crate::type_vector::{TypeVector, TypeVectorArena};
use crate::types::Type;

pub(super) const BAD_OPERAND: &str = "Bad type on operand stack";

/// The types at one program point. Call [`TypeVectorArena::freeze_nodes`] before storing a copy.
#[derive(Clone, Copy, Default)]
pub(super) struct Frame {
    pub locals: TypeVector,
    /// Words from `depth` on are stale.
    pub stack: TypeVector,
    pub depth: usize,
    /// `flagThisUninit`: set in a constructor until it has called `super()` or `this()`.
    pub this_uninitialized: bool,
}

pub(super) struct AbstractInterpreter<'a> {
    pub symbols: Symbols<'a>,
    pub arena: TypeVectorArena,
    pub bytecode: &'a [u8],
    pub max_locals: usize,
    pub max_stack: usize,
    pub return_type: Type,
    pub is_constructor: bool,
    pub bci: u32,
    pub frame: Frame,
    /// Whether the locals changed since they were last propagated to the exception handlers.
    pub locals_changed: bool,
    /// Whether a local may hold the uninitialized result of a `new`. Compilers rarely emit such code.
    pub has_uninitialized_local: bool,
    /// The frame before each instruction, if tracing is enabled.
    pub trace: Option<BTreeMap<u32, Frame>>,
}

impl<'a> AbstractInterpreter<'a> {
    pub fn new(symbols: Symbols<'a>) -> Self {
        Self {
            symbols,
            arena: TypeVectorArena::default(),
            bytecode: &[],
            max_locals: 0,
            max_stack: 0,
            return_type: Type::VOID,
            is_constructor: false,
            bci: 0,
            frame: Frame::default(),
            locals_changed: false,
            has_uninitialized_local: false,
            trace: None,
        }
    }

    /// Builds the initial frame of `method`, and returns the size of its parameters in words.
    pub fn enter_method(&mut self, method: &Member<'a>, code: &Code<'a>) -> Result<usize> {
        self.arena.clear();
        self.trace.iter_mut().for_each(BTreeMap::clear);
        (self.bytecode, self.max_locals, self.max_stack) =
            (code.bytecode, code.max_locals.into(), code.max_stack.into());
        self.is_constructor = method.name == b"<init>";
        self.has_uninitialized_local = false;
        let this_uninitialized = self.is_constructor && self.symbols.this != Type::OBJECT;
        self.restore_frame(Frame {
            locals: TypeVector::with_len(self.max_locals),
            stack: TypeVector::with_len(self.max_stack),
            depth: 0,
            this_uninitialized,
        });
        let mut word_count = 0;
        if !method.is_static() {
            word_count =
                self.store_local(0, if this_uninitialized { Type::UNINITIALIZED_THIS } else { self.symbols.this })?;
        }
        let mut parameter_iter = iter_parameters(method.descriptor);
        for parameter in &mut parameter_iter {
            let parameter = self.symbols.get_descriptor_type(parameter)?;
            word_count = self.store_local(word_count, parameter)?;
        }
        self.return_type = self.symbols.get_descriptor_type(parameter_iter.get_return_descriptor())?;
        Ok(word_count)
    }

    /// Returns a copy of the frame that later operations do not modify.
    pub fn snapshot_frame(&mut self) -> Frame {
        self.arena.freeze_nodes();
        self.frame
    }

    /// Makes a stored `frame` the current frame.
    pub fn restore_frame(&mut self, frame: Frame) {
        self.frame = frame;
        self.locals_changed = true;
    }

    /// Builds the entry frame of a handler that catches `exception` at the current instruction.
    pub fn build_handler_frame(&mut self, exception: Type) -> Result<Frame> {
        require!(self.max_stack > 0, "Operand stack overflow");
        let mut frame = Frame { depth: 1, ..self.snapshot_frame() };
        self.arena.set(&mut frame.stack, 0, exception);
        Ok(frame)
    }

    /// Runs `visit_handlers` on the frame of a constructor call that throws after partial initialization.
    ///
    /// The handlers are checked with the object both uninitialized and initialized, so they can use it as neither.
    /// `this_uninitialized` is the value of the flag before the call.
    pub fn with_failed_constructor_frame(
        &mut self,
        this_uninitialized: bool,
        visit_handlers: impl FnOnce(&mut Self) -> Result,
    ) -> Result {
        let saved_flag = std::mem::replace(&mut self.frame.this_uninitialized, this_uninitialized);
        visit_handlers(self)?;
        self.frame.this_uninitialized = saved_flag;
        Ok(())
    }

    #[cold]
    pub fn make_mismatch_error(&self, reason: impl Display, expected: Type, found: Type) -> Failure {
        self.make_unexpected_type_error(reason, self.symbols.get_type_name(expected), found)
    }

    #[cold]
    pub fn make_unexpected_type_error(&self, reason: impl Display, expected: impl Display, found: Type) -> Failure {
        Failure::new_mismatch(reason, expected, self.symbols.get_type_name(found))
    }

    #[inline]
    pub fn push_word(&mut self, word: Type) -> Result {
        if self.frame.depth >= self.max_stack {
            return Err(Failure::new_mismatch(
                "Operand stack overflow",
                format_args!("at most {} words", self.max_stack),
                "more",
            ));
        }
        self.arena.set(&mut self.frame.stack, self.frame.depth, word);
        self.frame.depth += 1;
        Ok(())
    }

    #[inline]
    pub fn push(&mut self, value: Type) -> Result {
        self.push_word(value)?;
        if value.is_two_words() { self.push_word(Type::SECOND_WORD) } else { Ok(()) }
    }

    /// Pops the top word. `expected` describes it in the stack underflow error.
    #[inline]
    pub fn pop_word(&mut self, expected: impl FnOnce(&Self) -> String) -> Result<Type> {
        let Some(depth) = self.frame.depth.checked_sub(1) else {
            return Err(Failure::new_mismatch("Operand stack underflow", expected(self), "an empty stack"));
        };
        self.frame.depth = depth;
        Ok(self.arena.get(self.frame.stack, depth))
    }

    /// Pops a one-word or two-word value. The words of a two-word value are always adjacent on the stack.
    #[inline]
    pub fn pop_value(&mut self, expected: impl Fn(&Self) -> String + Copy) -> Result<Type> {
        match self.pop_word(expected)? {
            Type::SECOND_WORD => self.pop_word(expected),
            value => Ok(value),
        }
    }

    /// Pops a value that is assignable to `expected`, and returns its actual type.
    #[inline]
    pub fn pop(&mut self, expected: Type) -> Result<Type> {
        let found = self.pop_value(|interpreter| interpreter.symbols.get_type_name(expected).to_string())?;
        self.check_assignable(expected, found)
    }

    #[inline]
    pub fn check_assignable(&mut self, expected: Type, found: Type) -> Result<Type> {
        if self.symbols.is_assignable(found, expected)? {
            Ok(found)
        } else {
            Err(self.make_mismatch_error(BAD_OPERAND, expected, found))
        }
    }

    /// Pops a value that satisfies `predicate`. `expected` describes such a value in the error message.
    #[inline]
    pub fn pop_if(&mut self, expected: impl Display, predicate: impl FnOnce(Type) -> bool) -> Result<Type> {
        let found = self.pop_value(|_| expected.to_string())?;
        if predicate(found) { Ok(found) } else { Err(self.make_unexpected_type_error(BAD_OPERAND, expected, found)) }
    }

    pub fn pop_reference(&mut self) -> Result<Type> {
        self.pop_if("a reference", Type::is_reference)
    }

    #[inline]
    pub fn check_local(&self, slot: usize, word_count: usize) -> Result {
        if slot + word_count > self.max_locals {
            let expected = format_args!("a local below {}", self.max_locals);
            return Err(Failure::new_mismatch("Illegal local variable number", expected, slot + word_count - 1));
        }
        Ok(())
    }

    pub fn get_local(&self, slot: usize) -> Type {
        self.arena.get(self.frame.locals, slot)
    }

    /// Returns the type of local `slot`, which must be of `kind`.
    #[inline]
    pub fn load_local(&self, slot: usize, kind: Kind) -> Result<Type> {
        const REASON: &str = "Bad local variable type";
        self.check_local(slot, kind.get_word_count())?;
        match (kind, self.get_local(slot)) {
            (Kind::Reference, found) if found.is_reference() => Ok(found),
            (Kind::Reference, found) => Err(self.make_unexpected_type_error(REASON, "a reference", found)),
            (_, found) if found != Type::from_kind(kind) => {
                Err(self.make_mismatch_error(REASON, Type::from_kind(kind), found))
            }
            // A subroutine may have overwritten only the second word.
            (_, found) if found.is_two_words() && self.get_local(slot + 1) != Type::SECOND_WORD => {
                Err(self.make_mismatch_error(REASON, found, Type::TOP))
            }
            (_, found) => Ok(found),
        }
    }

    /// Stores `value` in local `slot`, and returns the index of the next slot.
    #[inline]
    pub fn store_local(&mut self, slot: usize, value: Type) -> Result<usize> {
        let word_count = 1 + usize::from(value.is_two_words());
        self.check_local(slot, word_count)?;
        if self.get_local(slot) == Type::SECOND_WORD && slot > 0 && self.get_local(slot - 1).is_two_words() {
            self.set_local(slot - 1, Type::TOP);
        }
        self.set_local(slot, value);
        if word_count == 2 {
            self.set_local(slot + 1, Type::SECOND_WORD);
        }
        Ok(slot + word_count)
    }

    #[inline]
    fn set_local(&mut self, slot: usize, word: Type) {
        if self.get_local(slot) != word {
            self.arena.set(&mut self.frame.locals, slot, word);
            self.locals_changed = true;
            self.has_uninitialized_local |= word.get_allocation_bci().is_some();
        }
    }

    /// Replaces the uninitialized types that satisfy `predicate`, and returns how many were on the stack.
    pub fn replace_uninitialized(&mut self, predicate: impl Fn(Type) -> bool, replacement: Type) -> usize {
        if self.has_uninitialized_local || predicate(Type::UNINITIALIZED_THIS) {
            let mut start = 0;
            while let Some((slot, found)) = self.arena.find_used_slot(self.frame.locals, start, self.max_locals) {
                if predicate(found) {
                    self.set_local(slot, replacement);
                }
                start = slot + 1;
            }
        }
        let mut count = 0;
        for slot in 0..self.frame.depth {
            if predicate(self.arena.get(self.frame.stack, slot)) {
                self.arena.set(&mut self.frame.stack, slot, replacement);
                count += 1;
            }
        }
        count
    }
}
