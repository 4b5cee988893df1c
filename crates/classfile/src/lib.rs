//! Zero-copy class file parser.
//!
//! [`ClassFile::from_bytes`] only records the offsets of constants and members. Everything else is a lazily
//! decoded view that borrows the file's bytes. Names remain in modified UTF-8.

#![forbid(unsafe_code)]

pub mod access;
mod annotations;
mod attributes;
mod check;
mod class_source;
mod code;
mod constant_pool;
mod decode;
mod descriptor;
mod error;
pub mod image;
mod instruction;
pub mod mutf8;
mod print;
mod reader;
mod source_names;
pub mod version;

pub use attributes::{Attribute, Attributes, BootstrapMethod, EnclosingMethod, InnerClass, MethodParameter};
pub use check::{SupportedVersions, is_field_descriptor};
pub use class_source::{ClassSource, inflate_bytes};
pub use code::{Code, Handler, LineNumber, LocalVariable};
pub use constant_pool::{Constant, ConstantPool, DynamicRef, MemberRef, ReferenceKind};
pub use decode::{DecodeError, decode_instruction, iter_instructions};
pub use descriptor::{
    FieldType, Kind, Parameters, descriptor_to_class_name, get_package_name, get_return_descriptor, iter_class_names,
    iter_parameters, split_dimensions,
};
pub use error::{FormatError, FormatErrorKind};
pub use instruction::{BinaryOp, BranchOperands, Condition, Instruction, InvokeKind, Shuffle, Switch};
pub use mutf8::{DisplayUtf8, ExternalName};
pub use reader::{Reader, Truncated};
pub use reader::{Table, TableEntry};
pub use source_names::{Signature, SourceType};

const MAGIC: u32 = 0xCAFE_BABE;
const UNKNOWN_NAME: &[u8] = b"<Unknown>";

/// A parsed class file.
#[derive(Clone, Debug)]
pub struct ClassFile<'a> {
    pub minor: u16,
    pub major: u16,
    pub pool: ConstantPool<'a>,
    pub access: u16,
    /// The pool index of this class.
    pub this_class: u16,
    /// The pool index of the superclass, or 0 for `java.lang.Object`.
    pub super_class: u16,
    /// The pool indices of the direct superinterfaces.
    pub interfaces: Table<'a, u16>,
    pub fields: Vec<Member<'a>>,
    pub methods: Vec<Member<'a>>,
    pub attributes: Attributes<'a>,
    name: &'a [u8],
    super_name: Option<&'a [u8]>,
}

/// A field, a method or a record component.
#[derive(Clone, Copy, Debug)]
pub struct Member<'a> {
    pub access: u16,
    pub name: &'a [u8],
    pub descriptor: &'a [u8],
    pub attributes: Attributes<'a>,
}

impl<'a> ClassFile<'a> {
    /// Parses the structure of a class file, with only the checks that parsing requires.
    pub fn from_bytes(bytes: &'a [u8]) -> Result<Self, FormatError> {
        let mut reader = Reader::new(bytes);
        let (major, minor) = read_version(&mut reader, UNKNOWN_NAME)?;
        let pool = ConstantPool::read_from(&mut reader, major)?;
        let access = access::normalize_class_flags(reader.read_u16()?, major);
        let this_class = reader.read_u16()?;
        let super_class = reader.read_u16()?;
        let name = pool.get_class_name(this_class)?;
        let super_name = (super_class != 0).then(|| pool.get_class_name(super_class)).transpose()?;
        let interfaces = reader.read_table()?;
        let fields = reader.read_list(|reader| Member::read_from(reader.read_u16()?, reader, &pool))?;
        let mut methods = reader.read_list(|reader| Member::read_from(reader.read_u16()?, reader, &pool))?;
        for initializer in methods.iter_mut().filter(|method| method.name == b"<clinit>") {
            initializer.access = access::normalize_clinit_flags(initializer.access, major);
        }
        let attributes = Attributes::read_from(&mut reader)?;
        if !reader.get_remaining().is_empty() {
            return Err(FormatError::new(format_args!("Extra bytes at the end of class file {}", DisplayUtf8(name))));
        }
        Ok(Self {
            minor,
            major,
            pool,
            access,
            this_class,
            super_class,
            interfaces,
            fields,
            methods,
            attributes,
            name,
            super_name,
        })
    }

    /// The internal name, such as `java/lang/String`.
    pub fn get_name(&self) -> &'a [u8] {
        self.name
    }

    /// The internal name of the superclass.
    pub fn get_super_name(&self) -> Option<&'a [u8]> {
        self.super_name
    }

    /// The internal names of the direct superinterfaces.
    pub fn iter_interface_names(&self) -> impl Iterator<Item = Result<&'a [u8], FormatError>> {
        self.interfaces.iter().map(|index| self.pool.get_class_name(index))
    }

    /// Returns the `InnerClasses` entry that describes this class.
    pub fn find_inner_class_entry(&self) -> Option<InnerClass> {
        let mut entries = self.attributes.get_inner_classes(&self.pool).ok()?.iter();
        let entry = entries.find(|entry| self.pool.get_class_name(entry.inner_class) == Ok(self.name))?;
        Some(InnerClass { access: access::normalize_inner_class_flags(entry.access, self.major), ..entry })
    }

    pub fn is_interface(&self) -> bool {
        self.access & access::INTERFACE != 0
    }
}

/// Checks the magic number and returns the major and minor version.
fn read_version(reader: &mut Reader, name: &[u8]) -> Result<(u16, u16), FormatError> {
    let (magic, minor, major) = (reader.read_u32()?, reader.read_u16()?, reader.read_u16()?);
    if magic != MAGIC {
        return Err(FormatError::new(format_args!(
            "Incompatible magic value {magic} in class file {}",
            DisplayUtf8(name)
        )));
    }
    Ok((major, minor))
}

impl<'a> Member<'a> {
    #[inline]
    fn read_from(access: u16, reader: &mut Reader<'a>, pool: &ConstantPool<'a>) -> Result<Self, FormatError> {
        let name = pool.get_utf8(reader.read_u16()?)?;
        let descriptor = pool.get_utf8(reader.read_u16()?)?;
        Ok(Self { access, name, descriptor, attributes: Attributes::read_from(reader)? })
    }

    pub fn is_static(&self) -> bool {
        self.access & access::STATIC != 0
    }

    /// The body of a method that is neither abstract nor native.
    pub fn get_code(&self, pool: &ConstantPool<'a>) -> Result<Option<Code<'a>>, FormatError> {
        self.attributes.find_by_name(pool, b"Code").map(Code::from_bytes).transpose()
    }
}
