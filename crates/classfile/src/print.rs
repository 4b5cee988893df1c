//! Disassembler for instructions and constants, similar to `javap -c`.

use std::fmt::{self, Debug, Display};

use crate::{BranchOperands, Constant, ConstantPool, DisplayUtf8, FieldType, Instruction, Shuffle};

impl<'a> Instruction<'a> {
    /// Displays the instruction with its constant pool operand expanded.
    pub fn display(self, pool: &'a ConstantPool<'a>) -> impl Display {
        InstructionDisplay(self, pool)
    }
}

struct InstructionDisplay<'a>(Instruction<'a>, &'a ConstantPool<'a>);

/// Returns the mnemonic prefix for `field_type`, such as `i` in `iload`.
fn get_type_prefix(field_type: impl Into<FieldType>) -> char {
    b"bbcsifldav"[field_type.into() as usize].into()
}

fn to_lowercase_name(variant: impl Debug) -> String {
    format!("{variant:?}").to_lowercase()
}

impl Display for InstructionDisplay<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        use Instruction as I;
        let constant = |index| match self.1.get(index) {
            Ok(constant) => constant.to_string(),
            Err(_) => format!("#{index}"),
        };
        match self.0 {
            I::Null => write!(f, "aconst_null"),
            I::Int(value) => write!(f, "iconst {value}"),
            I::Long(value) => write!(f, "lconst {value}"),
            I::Float(value) => write!(f, "fconst {value}"),
            I::Double(value) => write!(f, "dconst {value}"),
            I::Ldc { index, wide } => write!(f, "ldc{} {}", if wide { "2_w" } else { "" }, constant(index)),
            I::Load(kind, local) => write!(f, "{}load {local}", get_type_prefix(kind)),
            I::Store(kind, local) => write!(f, "{}store {local}", get_type_prefix(kind)),
            I::Increment { local, delta } => write!(f, "iinc {local}, {delta}"),
            I::ArrayLoad(element) => write!(f, "{}aload", get_type_prefix(element)),
            I::ArrayStore(element) => write!(f, "{}astore", get_type_prefix(element)),
            I::Shuffle(shuffle) => Display::fmt(&shuffle, f),
            I::Binary(kind, op) => write!(f, "{}{}", get_type_prefix(kind), to_lowercase_name(op)),
            I::Negate(kind) => write!(f, "{}neg", get_type_prefix(kind)),
            I::Convert(from, to) => write!(f, "{}2{}", get_type_prefix(from), get_type_prefix(to)),
            I::Compare(kind, 0) => write!(f, "{}cmp", get_type_prefix(kind)),
            I::Compare(kind, nan) => write!(f, "{}cmp{}", get_type_prefix(kind), if nan < 0 { 'l' } else { 'g' }),
            I::If(condition, operands, target) => match (operands, to_lowercase_name(condition).as_str()) {
                (BranchOperands::IntZero, condition) => write!(f, "if{condition} {target}"),
                (BranchOperands::IntInt, condition) => write!(f, "if_icmp{condition} {target}"),
                (BranchOperands::RefRef, condition) => write!(f, "if_acmp{condition} {target}"),
                (BranchOperands::RefNull, "eq") => write!(f, "ifnull {target}"),
                (BranchOperands::RefNull, _) => write!(f, "ifnonnull {target}"),
            },
            I::Goto(target) => write!(f, "goto {target}"),
            I::Jsr(target) => write!(f, "jsr {target}"),
            I::Ret(local) => write!(f, "ret {local}"),
            I::Switch(switch) => {
                write!(f, "{}switch {{ ", if switch.low.is_some() { "table" } else { "lookup" })?;
                switch.iter_cases().try_for_each(|(key, target)| write!(f, "{key}: {target}, "))?;
                write!(f, "default: {} }}", switch.default)
            }
            I::Return(Some(kind)) => write!(f, "{}return", get_type_prefix(kind)),
            I::Return(None) => write!(f, "return"),
            I::GetStatic(index) => write!(f, "getstatic {}", constant(index)),
            I::PutStatic(index) => write!(f, "putstatic {}", constant(index)),
            I::GetField(index) => write!(f, "getfield {}", constant(index)),
            I::PutField(index) => write!(f, "putfield {}", constant(index)),
            I::Invoke(kind, index) => write!(f, "invoke{} {}", to_lowercase_name(kind), constant(index)),
            I::InvokeDynamic(index) => write!(f, "invokedynamic {}", constant(index)),
            I::New(index) => write!(f, "new {}", constant(index)),
            I::NewArray(element) => write!(f, "newarray {}", element.get_name()),
            I::ANewArray(index) => write!(f, "anewarray {}", constant(index)),
            I::MultiANewArray { index, dimensions } => write!(f, "multianewarray {}, {dimensions}", constant(index)),
            I::Throw => write!(f, "athrow"),
            I::CheckCast(index) => write!(f, "checkcast {}", constant(index)),
            I::InstanceOf(index) => write!(f, "instanceof {}", constant(index)),
            I::Nop | I::ArrayLength | I::MonitorEnter | I::MonitorExit => f.write_str(&to_lowercase_name(self.0)),
        }
    }
}

impl Display for Shuffle {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&to_lowercase_name(self).replace('x', "_x"))
    }
}

impl Display for Constant<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Self::Int(value) => write!(f, "{value}"),
            Self::Float(value) => write!(f, "{value:?}f"),
            Self::Long(value) => write!(f, "{value}L"),
            Self::Double(value) => write!(f, "{value:?}"),
            Self::Utf8(text) | Self::String(text) => write!(f, "{:?}", DisplayUtf8(text).to_string()),
            Self::Class(name) | Self::MethodType(name) | Self::Module(name) | Self::Package(name) => {
                write!(f, "{}", DisplayUtf8(name))
            }
            Self::Field(member) | Self::Method(member) => {
                write!(
                    f,
                    "{}.{}:{}",
                    DisplayUtf8(member.class_name),
                    DisplayUtf8(member.name),
                    DisplayUtf8(member.descriptor)
                )
            }
            Self::NameAndType(name, descriptor) => write!(f, "{}:{}", DisplayUtf8(name), DisplayUtf8(descriptor)),
            Self::MethodHandle(kind, index) => write!(f, "{kind:?} #{index}"),
            Self::Dynamic(site) | Self::InvokeDynamic(site) => {
                write!(f, "#{}:{}:{}", site.bootstrap_index, DisplayUtf8(site.name), DisplayUtf8(site.descriptor))
            }
        }
    }
}
