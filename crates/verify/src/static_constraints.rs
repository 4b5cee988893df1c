//! The static constraints (JVMS 4.9.1): operand checks that are independent of the frame. They also apply to
//! unreachable code.

use unstack_classfile::version::{JAVA_5, JAVA_7, JAVA_8};
use unstack_classfile::{DisplayUtf8, Instruction, InvokeKind, Switch};

use crate::abstract_interpreter::AbstractInterpreter;
use crate::error::{Failure, Result, require};
use crate::symbols::{SiteKind, make_array_type};
use crate::types::Type;

impl AbstractInterpreter<'_> {
    #[inline(always)]
    pub fn check_operands(&mut self, instruction: Instruction) -> Result {
        use Instruction as I;
        match instruction {
            I::Load(kind, slot) | I::Store(kind, slot) => self.check_local(slot.into(), kind.get_word_count())?,
            I::Increment { local, .. } | I::Ret(local) => self.check_local(local.into(), 1)?,
            I::Ldc { index, wide } => {
                let constant = self.symbols.get_constant_type(index)?;
                if constant.is_two_words() != wide || constant == Type::CLASS && self.symbols.class.major < JAVA_5 {
                    let expected =
                        if wide { "a long or double" } else { "a constant of one word that this version can load" };
                    return Err(self.make_unexpected_type_error("Invalid type in ldc", expected, constant));
                }
            }
            I::Switch(switch) => self.check_switch(switch)?,
            I::GetStatic(index) | I::PutStatic(index) | I::GetField(index) | I::PutField(index) => {
                let field = self.symbols.get_site(index)?;
                let is_array_field = field.class.is_array() && matches!(instruction, I::GetField(_) | I::PutField(_));
                if field.kind != SiteKind::Field || is_array_field {
                    return Err(self.make_constant_error(index, "a field of a class"));
                }
            }
            I::Invoke(kind, index) => self.check_invoke(kind, index)?,
            I::InvokeDynamic(index) => {
                let site = self.symbols.get_site(index)?;
                if site.kind != SiteKind::Dynamic || site.name.starts_with(b"<") {
                    return Err(self.make_constant_error(index, "a dynamic call site"));
                }
                require!(
                    self.get_trailing_operands() == [0, 0],
                    "Third and fourth operand bytes of invokedynamic must be zero"
                );
            }
            I::New(index) => {
                let class = self.symbols.get_class_type(index)?;
                if class.is_array() {
                    return Err(self.make_unexpected_type_error("Illegal new instruction", "a class", class));
                }
            }
            I::ANewArray(index) => _ = make_array_type(self.symbols.get_class_type(index)?, 1)?,
            I::MultiANewArray { index, dimensions } => {
                let class = self.symbols.get_class_type(index)?;
                require!(
                    (1..=class.get_dimensions()).contains(&dimensions.into()),
                    "Illegal dimension {dimensions} for {}",
                    self.symbols.get_type_name(class)
                );
            }
            I::CheckCast(index) | I::InstanceOf(index) => _ = self.symbols.get_class_type(index)?,
            _ => {}
        }
        Ok(())
    }

    #[cold]
    fn make_constant_error(&self, index: u16, expected: &str) -> Failure {
        match self.symbols.class.pool.get(index) {
            Ok(found) => {
                Failure::new_mismatch(format_args!("Illegal type at constant pool entry {index}"), expected, found)
            }
            Err(error) => error.into(),
        }
    }

    /// The last two bytes of `invokeinterface` or `invokedynamic`.
    fn get_trailing_operands(&self) -> [u8; 2] {
        [3, 4].map(|offset| self.bytecode[self.bci as usize + offset])
    }

    fn check_switch(&self, switch: Switch) -> Result {
        let start = self.bci as usize + 1;
        let is_zero_padded = self.bytecode[start..start.next_multiple_of(4)].iter().all(|&byte| byte == 0);
        require!(is_zero_padded || self.symbols.class.major >= JAVA_7, "Nonzero padding byte in a switch");
        require!(switch.iter_cases().is_sorted_by(|a, b| a.0 < b.0), "The keys of a lookupswitch are not in order");
        Ok(())
    }

    fn check_invoke(&mut self, kind: InvokeKind, index: u16) -> Result {
        let method = *self.symbols.get_site(index)?;
        let is_compatible = match (method.kind, kind) {
            (SiteKind::Method, kind) => kind != InvokeKind::Interface,
            (SiteKind::InterfaceMethod, InvokeKind::Interface) => true,
            (SiteKind::InterfaceMethod, InvokeKind::Special | InvokeKind::Static) => self.symbols.class.major >= JAVA_8,
            _ => false,
        };
        if !is_compatible {
            return Err(self.make_constant_error(
                index,
                if kind == InvokeKind::Interface { "a method of an interface" } else { "a method of a class" },
            ));
        }
        match kind {
            InvokeKind::Special if method.name == b"<init>" => {}
            _ if method.name.starts_with(b"<") => {
                return Err(Failure::new(format_args!("Illegal call to internal method {}", DisplayUtf8(method.name))));
            }
            InvokeKind::Special if !self.can_invoke_special(method.class, method.kind)? => {
                return Err(self.make_unexpected_type_error(
                    "Bad invokespecial instruction",
                    "this class, a superclass or a direct superinterface",
                    method.class,
                ));
            }
            InvokeKind::Interface => {
                let parameters = &self.symbols.parameters[method.parameters.0..method.parameters.1];
                let word_count =
                    1 + parameters.len() + parameters.iter().filter(|parameter| parameter.is_two_words()).count();
                let [count, zero] = self.get_trailing_operands();
                if usize::from(count) != word_count {
                    return Err(Failure::new_mismatch(
                        "Inconsistent args count operand in invokeinterface",
                        word_count,
                        count,
                    ));
                }
                require!(zero == 0, "Fourth operand byte of invokeinterface must be zero");
            }
            _ => {}
        }
        Ok(())
    }

    fn can_invoke_special(&mut self, class: Type, kind: SiteKind) -> Result<bool> {
        let symbols = &mut self.symbols;
        if class == symbols.this || symbols.has_name(class, symbols.class.get_super_name()) {
            return Ok(true);
        }
        if symbols.uses_inference {
            // An indirect superclass from another loader may have the same name as `class` and be a different class.
            return Ok(symbols.has_superclass(class)? && symbols.is_assignable(symbols.this, class)?);
        }
        Ok(symbols.class.iter_interface_names().any(|name| symbols.has_name(class, name.ok()))
            || symbols.is_assignable(symbols.this, class)? && kind == SiteKind::Method)
    }
}
