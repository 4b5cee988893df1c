//! Type rules (JVMS 4.10.1.9): the effect of each instruction on a frame. The drivers handle control flow, and the
//! operands have already passed the static constraints.

use unstack_classfile::{BranchOperands, FieldType, Instruction, Kind, Shuffle};

use crate::abstract_interpreter::{AbstractInterpreter, BAD_OPERAND};
use crate::error::{Failure, Result, require};
use crate::symbols::make_array_type;
use crate::types::Type;

impl AbstractInterpreter<'_> {
    #[inline(always)]
    pub fn execute_instruction(&mut self, instruction: Instruction) -> Result {
        use Instruction as I;
        if let Some(trace) = &mut self.trace {
            self.arena.freeze_nodes();
            trace.insert(self.bci, self.frame);
        }
        let result = match instruction {
            I::Null => Type::NULL,
            I::Int(_) => Type::INT,
            I::Long(_) => Type::LONG,
            I::Float(_) => Type::FLOAT,
            I::Double(_) => Type::DOUBLE,
            I::Ldc { index, .. } => self.symbols.get_constant_type(index)?,
            I::Load(kind, slot) => self.load_local(slot.into(), kind)?,
            I::Store(kind, slot) => {
                let value = match kind {
                    Kind::Reference => self.pop_if("a reference", |found| {
                        found.is_reference() || found.get_subroutine_entry().is_some()
                    })?,
                    _ => self.pop(Type::from_kind(kind))?,
                };
                return self.store_local(slot.into(), value).map(drop);
            }
            I::Increment { local, .. } => return self.load_local(local.into(), Kind::Int).map(drop),
            I::ArrayLoad(element) => {
                let array = self.pop_indexed_array(element)?;
                if element == FieldType::Reference {
                    array.get_component_type().unwrap_or(Type::NULL)
                } else {
                    Type::from_field_type(element)
                }
            }
            I::ArrayStore(element) => {
                self.pop(Type::from_field_type(element))?;
                return self.pop_indexed_array(element).map(drop);
            }
            I::Shuffle(shuffle) => return self.execute_shuffle(shuffle),
            I::Binary(kind, op) => {
                self.pop(if op.is_shift() { Type::INT } else { Type::from_kind(kind) })?;
                self.pop(Type::from_kind(kind))?
            }
            I::Negate(kind) => self.pop(Type::from_kind(kind))?,
            I::Convert(from, to) => self.pop_operands(1, Type::from_kind(from), Type::from_field_type(to))?,
            I::Compare(kind, _) => self.pop_operands(2, Type::from_kind(kind), Type::INT)?,
            I::If(_, BranchOperands::IntZero, _) | I::Switch(_) => return self.pop(Type::INT).map(drop),
            I::If(_, BranchOperands::IntInt, _) => self.pop_operands(2, Type::INT, Type::VOID)?,
            I::If(_, BranchOperands::RefNull, _) => return self.pop_reference().map(drop),
            I::If(_, BranchOperands::RefRef, _) => {
                return self.pop_identity_operand().and_then(|()| self.pop_identity_operand());
            }
            I::MonitorEnter | I::MonitorExit => return self.pop_identity_operand(),
            I::Nop | I::Goto(_) => return Ok(()),
            I::Jsr(_) | I::Ret(_) if !self.symbols.uses_inference => {
                return Err(Failure::new("Bad instruction: stack maps cannot describe jsr and ret"));
            }
            I::Jsr(entry) => Type::new_return_address(entry),
            I::Ret(_) => return Ok(()),
            I::Return(kind) => return self.check_return(kind),
            I::GetStatic(index) => self.symbols.get_site(index)?.result,
            I::PutStatic(index) => {
                let value = self.symbols.get_site(index)?.result;
                return self.pop(value).map(drop);
            }
            I::GetField(index) => self.execute_getfield(index)?,
            I::PutField(index) => return self.execute_putfield(index),
            I::Invoke(kind, index) => self.execute_invoke(Some(kind), index)?,
            I::InvokeDynamic(index) => self.execute_invoke(None, index)?,
            I::New(_) => {
                // An object from an earlier execution of this `new` would have the same type as the new object.
                let object = Type::new_uninitialized(self.bci);
                require!(
                    self.replace_uninitialized(|found| found == object, Type::TOP) == 0,
                    "Uninitialized object exists on the stack when its `new` runs again"
                );
                object
            }
            I::NewArray(element) => {
                self.pop_operands(1, Type::INT, make_array_type(Type::from_primitive(element), 1)?)?
            }
            I::ANewArray(index) => {
                let array = make_array_type(self.symbols.get_class_type(index)?, 1)?;
                self.pop_operands(1, Type::INT, array)?
            }
            I::MultiANewArray { index, dimensions } => {
                let array = self.symbols.get_class_type(index)?;
                self.pop_operands(dimensions, Type::INT, array)?
            }
            I::ArrayLength => {
                self.pop_if("an array", |found| found.is_array() || found == Type::NULL)?;
                Type::INT
            }
            I::Throw => return self.pop(Type::THROWABLE).map(drop),
            I::CheckCast(index) => {
                self.pop(Type::OBJECT)?;
                self.symbols.get_class_type(index)?
            }
            I::InstanceOf(_) => self.pop_operands(1, Type::OBJECT, Type::INT)?,
        };
        if result == Type::VOID { Ok(()) } else { self.push(result) }
    }

    /// Pops `count` operands of type `operand`, and returns `result`.
    fn pop_operands(&mut self, count: u8, operand: Type, result: Type) -> Result<Type> {
        for _ in 0..count {
            self.pop(operand)?;
        }
        Ok(result)
    }

    /// Pops the operand of `if_acmp` or a monitor instruction. Only type checking allows it to be uninitialized.
    fn pop_identity_operand(&mut self) -> Result {
        if self.symbols.uses_inference { self.pop(Type::OBJECT).map(drop) } else { self.pop_reference().map(drop) }
    }

    /// Pops an index and the array below it.
    fn pop_indexed_array(&mut self, element: FieldType) -> Result<Type> {
        self.pop(Type::INT)?;
        let is_compatible = |component: Type| match element {
            FieldType::Reference => component.is_object(),
            FieldType::Byte if component == Type::BOOLEAN => true,
            _ => component == Type::from_primitive(element),
        };
        self.pop_if(format_args!("an array of {}", element.get_name()), |found| {
            found == Type::NULL || found.get_component_type().is_some_and(is_compatible)
        })
    }

    fn execute_shuffle(&mut self, shuffle: Shuffle) -> Result {
        let (moved_count, skipped_count) = shuffle.get_word_counts();
        let mut words = [Type::TOP; 4];
        let words = &mut words[..skipped_count + moved_count];
        for (index, word) in words.iter_mut().enumerate().rev() {
            *word = self.pop_word(|_| "a value".into())?;
            let is_split_value = *word == Type::SECOND_WORD && (index == 0 || index == skipped_count);
            if is_split_value || *word == Type::TOP {
                return Err(self.make_unexpected_type_error(
                    BAD_OPERAND,
                    format_args!("whole values for {shuffle}"),
                    *word,
                ));
            }
        }
        let (below, top) = words.split_at(skipped_count);
        let result: &[&[Type]] = match shuffle {
            Shuffle::Pop | Shuffle::Pop2 => &[],
            Shuffle::Swap => &[top, below],
            _ => &[top, below, top],
        };
        result.iter().copied().flatten().try_for_each(|&word| self.push_word(word))
    }

    fn check_return(&mut self, kind: Option<Kind>) -> Result {
        let found = match kind {
            Some(kind) => self.pop(Type::from_kind(kind))?,
            None => Type::VOID,
        };
        if !self.symbols.is_assignable(found, self.return_type)? {
            return Err(self.make_mismatch_error("Bad return type", self.return_type, found));
        }
        require!(
            !(self.is_constructor && self.frame.this_uninitialized),
            "Constructor must call super() or this() before return"
        );
        Ok(())
    }
}
