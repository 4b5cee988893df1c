//! The constant pool: one offset for each entry, decoded on access.

use crate::{FormatError, InvokeKind, Reader};

mod tag {
    pub const UTF8: u8 = 1;
    pub const INTEGER: u8 = 3;
    pub const FLOAT: u8 = 4;
    pub const LONG: u8 = 5;
    pub const DOUBLE: u8 = 6;
    pub const CLASS: u8 = 7;
    pub const STRING: u8 = 8;
    pub const FIELD: u8 = 9;
    pub const METHOD: u8 = 10;
    pub const INTERFACE_METHOD: u8 = 11;
    pub const NAME_AND_TYPE: u8 = 12;
    pub const METHOD_HANDLE: u8 = 15;
    pub const METHOD_TYPE: u8 = 16;
    pub const DYNAMIC: u8 = 17;
    pub const INVOKE_DYNAMIC: u8 = 18;
    pub const MODULE: u8 = 19;
    pub const PACKAGE: u8 = 20;
}

/// The offset of index 0 and of the index after a long or double. It is out of bounds for any pool.
const INVALID_OFFSET: u32 = u32::MAX;

/// A constant pool entry, with its `CONSTANT_Utf8` references resolved.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Constant<'a> {
    Utf8(&'a [u8]),
    Int(i32),
    Float(f32),
    Long(i64),
    Double(f64),
    Class(&'a [u8]),
    String(&'a [u8]),
    Field(MemberRef<'a>),
    /// A method of a class or of an interface.
    Method(MemberRef<'a>),
    NameAndType(&'a [u8], &'a [u8]),
    /// The kind of handle and the pool index of its member.
    MethodHandle(ReferenceKind, u16),
    MethodType(&'a [u8]),
    Dynamic(DynamicRef<'a>),
    InvokeDynamic(DynamicRef<'a>),
    Module(&'a [u8]),
    Package(&'a [u8]),
}

/// A symbolic reference to a field or method.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MemberRef<'a> {
    pub class_index: u16,
    pub class_name: &'a [u8],
    pub name: &'a [u8],
    pub descriptor: &'a [u8],
    pub is_interface: bool,
}

/// A dynamically computed constant or call site.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DynamicRef<'a> {
    /// An index into the `BootstrapMethods` attribute.
    pub bootstrap_index: u16,
    pub name: &'a [u8],
    pub descriptor: &'a [u8],
}

/// The reference kind of a method handle, numbered as in JVMS 5.4.3.5.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::FromRepr)]
#[repr(u8)]
pub enum ReferenceKind {
    GetField = 1,
    GetStatic,
    PutField,
    PutStatic,
    InvokeVirtual,
    InvokeStatic,
    InvokeSpecial,
    NewInvokeSpecial,
    InvokeInterface,
}

impl ReferenceKind {
    /// Returns the equivalent invoke instruction, or `None` for a field handle.
    pub fn get_invoke_kind(self) -> Option<InvokeKind> {
        match self {
            Self::InvokeVirtual => Some(InvokeKind::Virtual),
            Self::InvokeStatic => Some(InvokeKind::Static),
            Self::InvokeSpecial | Self::NewInvokeSpecial => Some(InvokeKind::Special),
            Self::InvokeInterface => Some(InvokeKind::Interface),
            _ => None,
        }
    }
}

/// The constants of one class file.
#[derive(Clone, Debug)]
pub struct ConstantPool<'a> {
    bytes: &'a [u8],
    offsets: Box<[u32]>,
    /// The major version of the class file, which determines the recognized attributes.
    pub(super) major: u16,
}

impl<'a> ConstantPool<'a> {
    pub(super) fn read_from(source: &mut Reader<'a>, major: u16) -> Result<Self, FormatError> {
        let count = usize::from(source.read_u16()?);
        let mut reader = *source;
        let available_bytes = reader.get_remaining().len();
        let mut offsets = vec![INVALID_OFFSET; count].into_boxed_slice();
        let mut index = 1;
        while index < count {
            offsets[index] = u32::try_from(available_bytes - reader.get_remaining().len()).unwrap_or(INVALID_OFFSET);
            index += 1;
            let size = match reader.read_u8()? {
                tag::UTF8 => reader.read_u16()?.into(),
                tag::CLASS | tag::STRING | tag::METHOD_TYPE | tag::MODULE | tag::PACKAGE => 2,
                tag::METHOD_HANDLE => 3,
                tag::INTEGER | tag::FLOAT | tag::FIELD..=tag::NAME_AND_TYPE => 4,
                tag::DYNAMIC | tag::INVOKE_DYNAMIC => 4,
                tag::LONG | tag::DOUBLE => {
                    index += 1;
                    8
                }
                tag => return Err(FormatError::new(format_args!("Unknown constant tag {tag} in class file"))),
            };
            reader.read_bytes(size)?;
        }
        if index != count {
            return Err(FormatError::new(format_args!("Illegal constant pool size {count} in class file")));
        }
        Ok(Self { bytes: source.read_bytes(available_bytes - reader.get_remaining().len())?, offsets, major })
    }

    /// One more than the highest index.
    #[expect(clippy::len_without_is_empty, reason = "index 0 always counts")]
    pub fn len(&self) -> usize {
        self.offsets.len()
    }

    /// The indices at which an entry begins.
    pub fn iter_indices(&self) -> impl Iterator<Item = u16> {
        (0..=u16::MAX).zip(&self.offsets).filter(|&(_, &offset)| offset != INVALID_OFFSET).map(|(index, _)| index)
    }

    /// The indices of dynamic constants and call sites.
    pub(super) fn iter_dynamic_indices(&self) -> impl Iterator<Item = u16> {
        self.iter_indices()
            .filter(|&index| matches!(self.get_entry_bytes(index), [tag::DYNAMIC | tag::INVOKE_DYNAMIC, ..]))
    }

    #[inline]
    pub fn is_class(&self, index: u16) -> bool {
        matches!(self.get_entry_bytes(index), [tag::CLASS, ..])
    }

    #[inline]
    pub fn is_field_ref(&self, index: u16) -> bool {
        matches!(self.get_entry_bytes(index), [tag::FIELD, ..])
    }

    #[inline]
    pub fn is_method_ref(&self, index: u16) -> bool {
        matches!(self.get_entry_bytes(index), [tag::METHOD | tag::INTERFACE_METHOD, ..])
    }

    /// Returns the bytes of the entry starting at its tag, or an empty slice if `index` is invalid.
    #[inline]
    fn get_entry_bytes(&self, index: u16) -> &'a [u8] {
        let offset = self.offsets.get(usize::from(index));
        offset.and_then(|&offset| self.bytes.get(offset as usize..)).unwrap_or_default()
    }

    #[inline]
    pub fn get(&self, index: u16) -> Result<Constant<'a>, FormatError> {
        let mut reader = Reader::new(self.get_entry_bytes(index));
        Ok(match reader.read_u8().unwrap_or(0) {
            tag::UTF8 => Constant::Utf8(self.get_utf8(index)?),
            tag::INTEGER => Constant::Int(reader.read_i32()?),
            tag::FLOAT => Constant::Float(f32::from_be_bytes(reader.read_array()?)),
            tag::LONG => Constant::Long(i64::from_be_bytes(reader.read_array()?)),
            tag::DOUBLE => Constant::Double(f64::from_be_bytes(reader.read_array()?)),
            tag::CLASS => Constant::Class(self.get_utf8(reader.read_u16()?)?),
            tag::STRING => Constant::String(self.get_utf8(reader.read_u16()?)?),
            tag::FIELD => Constant::Field(self.get_member_ref(index)?),
            tag::METHOD | tag::INTERFACE_METHOD => Constant::Method(self.get_member_ref(index)?),
            tag::NAME_AND_TYPE => {
                let (name, descriptor) = self.get_name_and_type(index)?;
                Constant::NameAndType(name, descriptor)
            }
            tag::METHOD_HANDLE => {
                let kind = ReferenceKind::from_repr(reader.read_u8()?);
                let kind = kind.ok_or_else(|| make_index_error(index, "method handle of a known kind"))?;
                Constant::MethodHandle(kind, reader.read_u16()?)
            }
            tag::METHOD_TYPE => Constant::MethodType(self.get_utf8(reader.read_u16()?)?),
            tag::DYNAMIC => Constant::Dynamic(self.get_dynamic_ref(index)?),
            tag::INVOKE_DYNAMIC => Constant::InvokeDynamic(self.get_dynamic_ref(index)?),
            tag::MODULE => Constant::Module(self.get_utf8(reader.read_u16()?)?),
            tag::PACKAGE => Constant::Package(self.get_utf8(reader.read_u16()?)?),
            _ => return Err(make_index_error(index, "constant")),
        })
    }

    #[inline]
    pub fn get_utf8(&self, index: u16) -> Result<&'a [u8], FormatError> {
        match *self.get_entry_bytes(index) {
            [tag::UTF8, a, b, ref text @ ..] => Ok(Reader::new(text).read_bytes(decode_u16(a, b).into())?),
            _ => Err(make_index_error(index, "UTF-8 string")),
        }
    }

    /// The internal name of a class, or the descriptor of an array class.
    #[inline]
    pub fn get_class_name(&self, index: u16) -> Result<&'a [u8], FormatError> {
        match *self.get_entry_bytes(index) {
            [tag::CLASS, a, b, ..] => self.get_utf8(decode_u16(a, b)),
            _ => Err(make_index_error(index, "class")),
        }
    }

    /// A name and a descriptor.
    #[inline]
    pub fn get_name_and_type(&self, index: u16) -> Result<(&'a [u8], &'a [u8]), FormatError> {
        match *self.get_entry_bytes(index) {
            [tag::NAME_AND_TYPE, a, b, c, d, ..] => {
                Ok((self.get_utf8(decode_u16(a, b))?, self.get_utf8(decode_u16(c, d))?))
            }
            _ => Err(make_index_error(index, "name and type")),
        }
    }

    /// A field, method or interface method.
    #[inline]
    pub fn get_member_ref(&self, index: u16) -> Result<MemberRef<'a>, FormatError> {
        let [tag @ tag::FIELD..=tag::INTERFACE_METHOD, a, b, c, d, ..] = *self.get_entry_bytes(index) else {
            return Err(make_index_error(index, "field or method"));
        };
        let class_index = decode_u16(a, b);
        let class_name = self.get_class_name(class_index)?;
        let (name, descriptor) = self.get_name_and_type(decode_u16(c, d))?;
        Ok(MemberRef { class_index, class_name, name, descriptor, is_interface: tag == tag::INTERFACE_METHOD })
    }

    /// A dynamic constant or call site.
    pub fn get_dynamic_ref(&self, index: u16) -> Result<DynamicRef<'a>, FormatError> {
        let [tag::DYNAMIC | tag::INVOKE_DYNAMIC, a, b, c, d, ..] = *self.get_entry_bytes(index) else {
            return Err(make_index_error(index, "dynamic constant or call site"));
        };
        let (name, descriptor) = self.get_name_and_type(decode_u16(c, d))?;
        Ok(DynamicRef { bootstrap_index: decode_u16(a, b), name, descriptor })
    }
}

#[inline]
fn decode_u16(high: u8, low: u8) -> u16 {
    u16::from_be_bytes([high, low])
}

#[cold]
fn make_index_error(index: u16, expected: &str) -> FormatError {
    FormatError::new(format_args!("Invalid constant pool index {index} in class file: expected a {expected}"))
}
