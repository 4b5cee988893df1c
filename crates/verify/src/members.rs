//! Type rules for field access and invocation: receivers, constructors and protected access.

use unstack_classfile::{Instruction, InvokeKind, decode_instruction};

use crate::abstract_interpreter::AbstractInterpreter;
use crate::error::{Failure, Result};
use crate::symbols::Site;
use crate::types::Type;

impl AbstractInterpreter<'_> {
    pub fn execute_getfield(&mut self, index: u16) -> Result<Type> {
        let Site { class, result, .. } = *self.symbols.get_site(index)?;
        let object = self.pop(class)?;
        self.check_protected_access(index, object)?;
        Ok(result)
    }

    pub fn execute_putfield(&mut self, index: u16) -> Result {
        let Site { class, result, .. } = *self.symbols.get_site(index)?;
        let value = self.pop_value(|interpreter| interpreter.symbols.get_type_name(result).to_string())?;
        // HotSpot's inference applies the rule below to the value too. A new object's fields are zero, so it is safe.
        let stores_this =
            self.symbols.uses_inference && value == Type::UNINITIALIZED_THIS && self.is_declared_field(index)?;
        self.check_assignable(result, if stores_this { self.symbols.this } else { value })?;
        let object = self.pop_reference()?;
        // A constructor may set fields of its own class before it calls `super()` or `this()`.
        if object == Type::UNINITIALIZED_THIS && self.is_declared_field(index)? {
            return Ok(());
        }
        self.check_assignable(class, object)?;
        self.check_protected_access(index, object)
    }

    /// Whether the field reference at `index` names the verified class, and that class declares the field.
    fn is_declared_field(&mut self, index: u16) -> Result<bool> {
        let class_file = self.symbols.class;
        let field = class_file.pool.get_member_ref(index)?;
        Ok(self.symbols.get_class_type(field.class_index)? == self.symbols.this
            && class_file
                .fields
                .iter()
                .any(|declared| declared.name == field.name && declared.descriptor == field.descriptor))
    }

    /// Pops the arguments of a call and returns its result type. `kind` is `None` for `invokedynamic`.
    pub fn execute_invoke(&mut self, kind: Option<InvokeKind>, index: u16) -> Result<Type> {
        let Site { name, class, parameters: (start, end), result, .. } = *self.symbols.get_site(index)?;
        for parameter_index in (start..end).rev() {
            self.pop(self.symbols.parameters[parameter_index])?;
        }
        match kind {
            None | Some(InvokeKind::Static) => {}
            Some(InvokeKind::Special) if name == b"<init>" => self.execute_constructor_call(index, class)?,
            Some(InvokeKind::Special) => _ = self.pop(self.symbols.this)?,
            Some(InvokeKind::Interface) => _ = self.pop(class)?,
            Some(InvokeKind::Virtual) => {
                let receiver = self.pop(class)?;
                // Arrays make `Object.clone` public.
                if !(receiver.is_array() && name == b"clone") {
                    self.check_protected_access(index, receiver)?;
                }
            }
        }
        Ok(result)
    }

    fn execute_constructor_call(&mut self, index: u16, class: Type) -> Result {
        const WRONG_CLASS: &str = "Call to wrong <init> method";
        let object = self.pop_if("an uninitialized object", Type::is_uninitialized)?;
        let initialized = if let Some(bci) = object.get_allocation_bci() {
            let (Instruction::New(created), _) = decode_instruction(self.bytecode, bci)? else {
                return Err(Failure::new("Expecting new instruction"));
            };
            let created = self.symbols.get_class_type(created)?;
            if created != class {
                return Err(self.make_mismatch_error(WRONG_CLASS, created, class));
            }
            self.check_protected_access(index, class)?;
            class
        } else {
            if class != self.symbols.this && !self.symbols.has_name(class, self.symbols.class.get_super_name()) {
                return Err(self.make_unexpected_type_error(WRONG_CLASS, "this class or its direct superclass", class));
            }
            self.frame.this_uninitialized = false;
            self.symbols.this
        };
        self.replace_uninitialized(|found| found == object, initialized);
        Ok(())
    }

    /// The protected check (JVMS 4.10.1.8): the receiver of a member from another package must be of this class.
    fn check_protected_access(&mut self, index: u16, object: Type) -> Result {
        let this = self.symbols.this;
        if object == this || !self.symbols.needs_protected_check(index)? {
            return Ok(());
        }
        // `is_assignable` would accept `Object` if this class is an interface.
        if object == Type::OBJECT || !self.symbols.is_assignable(object, this)? {
            return Err(self.make_mismatch_error("Bad access to protected data", this, object));
        }
        Ok(())
    }
}
