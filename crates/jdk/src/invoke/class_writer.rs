//! Class file writer for the small hidden classes that link common call sites without `java.lang.invoke`.
//!
//! A generated class skips verification and access checks, and normally has its class constants resolved at definition.

use unstack_classfile::{self as classfile, FieldType, InvokeKind, access};
use unstack_runtime::{Class, ClassDefinition, Field, HiddenClassOptions, JResult, Method, Thread, get_vm};

use crate::support::boxing;

/// The name of the static method that a call site is linked to. It is hidden from reflection.
pub const LINK_METHOD_NAME: &[u8] = b"<link>";
/// The constant pool index of the generated class itself.
pub const THIS_CLASS_INDEX: u16 = 2;

/// The opcodes that generated classes use.
pub mod op {
    pub const SIPUSH: u8 = 0x11;
    pub const LDC_W: u8 = 0x13;
    pub const ILOAD: u8 = 0x15;
    pub const AALOAD: u8 = 0x32;
    pub const AASTORE: u8 = 0x53;
    pub const POP: u8 = 0x57;
    pub const DUP: u8 = 0x59;
    pub const SWAP: u8 = 0x5F;
    pub const IADD: u8 = 0x60;
    pub const IMUL: u8 = 0x68;
    pub const I2L: u8 = 0x85;
    pub const LCMP: u8 = 0x94;
    pub const IFEQ: u8 = 0x99;
    pub const IFNE: u8 = 0x9A;
    pub const IF_ICMPNE: u8 = 0xA0;
    pub const IF_ICMPGT: u8 = 0xA3;
    pub const IF_ACMPEQ: u8 = 0xA5;
    pub const IRETURN: u8 = 0xAC;
    pub const RETURN: u8 = 0xB1;
    pub const GETFIELD: u8 = 0xB4;
    pub const PUTFIELD: u8 = 0xB5;
    pub const INVOKEVIRTUAL: u8 = 0xB6;
    pub const INVOKESPECIAL: u8 = 0xB7;
    pub const INVOKESTATIC: u8 = 0xB8;
    pub const INVOKEINTERFACE: u8 = 0xB9;
    pub const NEW: u8 = 0xBB;
    pub const ANEWARRAY: u8 = 0xBD;
    pub const CHECKCAST: u8 = 0xC0;
    pub const INSTANCEOF: u8 = 0xC1;
    pub const IFNONNULL: u8 = 0xC7;
}

/// A class file table: an entry count and the encoded entries.
#[derive(Default)]
struct EntryTable {
    count: u16,
    bytes: Vec<u8>,
}

impl EntryTable {
    fn add_entry(&mut self, parts: &[&[u8]]) -> u16 {
        parts.iter().for_each(|part| self.bytes.extend(*part));
        self.count += 1;
        self.count
    }
}

fn encode_u16s(values: &[u16]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_be_bytes()).collect()
}

/// A forward branch whose target is not known yet.
#[must_use]
pub struct Branch(usize);

/// A class under construction. Instructions are buffered until [`ClassWriter::add_method`] consumes them.
#[derive(Default)]
pub struct ClassWriter {
    pool: EntryTable,
    interfaces: EntryTable,
    fields: EntryTable,
    methods: EntryTable,
    classes: Vec<(u16, &'static Class)>,
    code: Vec<u8>,
    /// Whether the classes in the pool are resolved on first use by the host's loader, and not bound at definition.
    pub resolves_lazily: bool,
}

impl ClassWriter {
    pub fn new(name: &[u8]) -> ClassWriter {
        let mut writer = ClassWriter::default();
        writer.add_text_entry(7, name);
        writer
    }

    /// Starts a class whose name is that of `caller` followed by `suffix`.
    pub fn for_caller(caller: &Class, suffix: &str) -> ClassWriter {
        let name = caller.name.iter().map(|&byte| if byte == b'+' && caller.is_hidden { b'_' } else { byte });
        ClassWriter::new(&name.chain(suffix.bytes()).collect::<Vec<_>>())
    }

    fn add_utf8(&mut self, text: &[u8]) -> u16 {
        self.pool.add_entry(&[&[1], &encode_u16s(&[text.len() as u16]), text])
    }

    fn add_text_entry(&mut self, tag: u8, text: &[u8]) -> u16 {
        let text = self.add_utf8(text);
        self.pool.add_entry(&[&[tag], &text.to_be_bytes()])
    }

    pub fn add_class_ref(&mut self, class: &'static Class) -> u16 {
        let existing_index = self.classes.iter().find(|entry| entry.1 == class).map(|entry| entry.0);
        existing_index.unwrap_or_else(|| {
            let index = self.add_text_entry(7, class.name);
            self.classes.push((index, class));
            index
        })
    }

    fn add_member_ref(&mut self, tag: u8, class: u16, name: &[u8], descriptor: &[u8]) -> u16 {
        let parts = [self.add_utf8(name), self.add_utf8(descriptor)];
        let name_and_type = self.pool.add_entry(&[&[12], &encode_u16s(&parts)]);
        self.pool.add_entry(&[&[tag], &encode_u16s(&[class, name_and_type])])
    }

    pub fn add_interface(&mut self, interface: &'static Class) {
        let index = self.add_class_ref(interface);
        self.interfaces.add_entry(&[&index.to_be_bytes()]);
    }

    /// Declares a field, and returns the constant pool index of its field reference.
    pub fn add_field(&mut self, flags: u16, name: &[u8], descriptor: &[u8]) -> u16 {
        let header = [flags, self.add_utf8(name), self.add_utf8(descriptor), 0];
        self.fields.add_entry(&[&encode_u16s(&header)]);
        self.add_member_ref(9, THIS_CLASS_INDEX, name, descriptor)
    }

    /// Declares a method whose body is the instructions emitted since the previous method.
    pub fn add_method(&mut self, flags: u16, name: &[u8], descriptor: &[u8]) {
        let code = std::mem::take(&mut self.code);
        let header = encode_u16s(&[flags, self.add_utf8(name), self.add_utf8(descriptor), u16::from(!code.is_empty())]);
        if code.is_empty() {
            self.methods.add_entry(&[&header]);
            return;
        }
        // `max_stack` covers every argument, widened, and every field, plus 16 words.
        let max_locals = classfile::iter_parameters(descriptor).get_word_count() as u16 + 1;
        let limits = encode_u16s(&[2 * (max_locals + self.fields.count) + 16, max_locals]);
        let (attribute, length) = (self.add_utf8(b"Code").to_be_bytes(), code.len() as u32);
        self.methods.add_entry(&[
            &header,
            &attribute,
            &(length + 12).to_be_bytes(),
            &limits,
            &length.to_be_bytes(),
            &code,
            &[0; 4],
        ]);
    }

    pub fn emit_byte(&mut self, opcode: u8) -> &mut Self {
        self.code.push(opcode);
        self
    }

    pub fn emit_with_operand(&mut self, opcode: u8, operand: u16) -> &mut Self {
        self.emit_byte(opcode).code.extend(operand.to_be_bytes());
        self
    }

    pub fn emit_with_class(&mut self, opcode: u8, class: &'static Class) -> &mut Self {
        let index = self.add_class_ref(class);
        self.emit_with_operand(opcode, index)
    }

    pub fn emit_int(&mut self, value: i16) -> &mut Self {
        self.emit_with_operand(op::SIPUSH, value.cast_unsigned())
    }

    pub fn emit_string(&mut self, text: &[u8]) -> &mut Self {
        let index = self.add_text_entry(8, text);
        self.emit_with_operand(op::LDC_W, index)
    }

    /// Emits a load of `local`, and returns the index of the next local.
    pub fn emit_load(&mut self, field_type: FieldType, local: u8) -> u8 {
        self.emit_byte(op::ILOAD + field_type.get_kind().map_or(0, |kind| kind as u8)).emit_byte(local);
        local.wrapping_add(field_type.get_word_count() as u8)
    }

    pub fn emit_aload(&mut self, local: u8) -> &mut Self {
        self.emit_load(FieldType::Reference, local);
        self
    }

    pub fn emit_getfield(&mut self, field: &'static Field) -> &mut Self {
        let class = self.add_class_ref(field.class);
        let index = self.add_member_ref(9, class, field.get_name(), field.get_descriptor());
        self.emit_with_operand(op::GETFIELD, index)
    }

    pub fn emit_return(&mut self, return_type: FieldType) {
        self.emit_byte(return_type.get_kind().map_or(op::RETURN, |kind| op::IRETURN + kind as u8));
    }

    pub fn emit_pop(&mut self, field_type: FieldType) {
        if field_type != FieldType::Void {
            self.emit_byte(op::POP + field_type.get_word_count() as u8 - 1);
        }
    }

    pub fn emit_branch(&mut self, opcode: u8) -> Branch {
        Branch(self.emit_with_operand(opcode, 0).code.len() - 3)
    }

    /// Sets the target of `branches` to the next instruction.
    pub fn bind_branches(&mut self, branches: impl IntoIterator<Item = Branch>) {
        for Branch(start) in branches {
            let offset = (self.code.len() - start) as u16;
            self.code[start + 1..start + 3].copy_from_slice(&offset.to_be_bytes());
        }
    }

    /// Emits a call of a static method of the generated class.
    pub fn emit_own_call(&mut self, name: &[u8], descriptor: &[u8]) {
        let index = self.add_member_ref(10, THIS_CLASS_INDEX, name, descriptor);
        self.emit_with_operand(op::INVOKESTATIC, index);
    }

    pub fn emit_invoke(
        &mut self,
        kind: InvokeKind,
        referenced_class: &'static Class,
        name: &[u8],
        descriptor: &[u8],
    ) -> &mut Self {
        let class = self.add_class_ref(referenced_class);
        let index = self.add_member_ref(10 + u8::from(referenced_class.is_interface()), class, name, descriptor);
        match kind {
            InvokeKind::Static => self.emit_with_operand(op::INVOKESTATIC, index),
            InvokeKind::Special => self.emit_with_operand(op::INVOKESPECIAL, index),
            _ if !referenced_class.is_interface() => self.emit_with_operand(op::INVOKEVIRTUAL, index),
            _ => self
                .emit_with_operand(op::INVOKEINTERFACE, index)
                .emit_byte(classfile::iter_parameters(descriptor).get_word_count() as u8 + 1)
                .emit_byte(0),
        }
    }

    /// Emits a call of `method` with the invoke instruction that javac would use.
    pub fn emit_call(&mut self, method: &'static Method) -> &mut Self {
        let kind = match method {
            _ if method.has_any_flag(access::STATIC) => InvokeKind::Static,
            _ if method.is_constructor() => InvokeKind::Special,
            _ => InvokeKind::Virtual,
        };
        self.emit_invoke(kind, method.class, method.get_name(), method.get_descriptor())
    }

    /// Emits a boxing conversion of the top operand stack value if `field_type` is primitive.
    pub fn emit_boxing(&mut self, thread: &mut Thread, field_type: FieldType) -> JResult<&mut Self> {
        Ok(if field_type == FieldType::Reference {
            self
        } else {
            self.emit_call(boxing::get_boxing_method(thread, field_type)?)
        })
    }

    /// Defines the class in `host`'s nest, or in the boot loader, and returns its [`LINK_METHOD_NAME`] method.
    pub fn define_class(mut self, thread: &mut Thread, host: Option<&'static Class>) -> JResult<&'static Method> {
        let header = encode_u16s(&[
            access::FINAL | access::SUPER | access::SYNTHETIC,
            THIS_CLASS_INDEX,
            self.add_class_ref(get_vm().get_well_known().object),
        ]);
        // Version 52 lets a factory set final fields.
        let mut bytes =
            [&encode_u16s(&[0xCAFE, 0xBABE, 0, 52, self.pool.count + 1])[..], &self.pool.bytes, &header].concat();
        for table in [self.interfaces, self.fields, self.methods, EntryTable::default()] {
            bytes.extend(table.count.to_be_bytes().iter().chain(&table.bytes));
        }
        let hidden_options =
            Some(HiddenClassOptions { nestmate: host, is_strong: !host.is_some_and(|host| host.is_hidden) });
        let definition = ClassDefinition {
            bytes: bytes.into(),
            name: None,
            is_trusted: true,
            skips_access_checks: true,
            hidden_options,
            source: None,
        };
        let class = host.map_or(get_vm().get_boot_loader(), |host| host.loader).define_class(thread, definition)?;
        let bound_classes = self
            .classes
            .into_iter()
            .filter(|(_, referenced_class)| !self.resolves_lazily || referenced_class.is_hidden);
        bound_classes.for_each(|(index, referenced_class)| class.bind_class(thread, index, referenced_class));
        Ok(class
            .get_methods()
            .iter()
            .find(|method| method.get_name() == LINK_METHOD_NAME)
            .expect("a generated class declares `<link>`"))
    }
}

/// The method descriptor with `parameters` and `return_type`.
pub fn build_descriptor<'a>(parameters: impl IntoIterator<Item = &'a [u8]>, return_type: &[u8]) -> Vec<u8> {
    [b"(", &parameters.into_iter().collect::<Vec<_>>().concat()[..], b")", return_type].concat()
}

pub const OBJECT: &[u8] = b"Ljava/lang/Object;";
pub const STRING: &[u8] = b"Ljava/lang/String;";

/// A field descriptor with a class or an array replaced by `Object`.
pub fn erase_descriptor(descriptor: &[u8]) -> &[u8] {
    if FieldType::from_descriptor(descriptor) == FieldType::Reference { OBJECT } else { descriptor }
}
