//! Attribute tables. Lookup is a linear scan, since a table rarely has more than three entries.
//!
//! An attribute introduced after the class file's version is not format-checked, so its accessor reports it as absent.

use crate::reader::{Truncated, define_table_entry};
use crate::version::{JAVA_5, JAVA_7, JAVA_11, JAVA_16, JAVA_17};
use crate::{Constant, ConstantPool, FormatError, Member, Reader, Table, TableEntry, annotations};

type Result<T> = std::result::Result<T, FormatError>;

/// The attributes of a class, a member or a method body.
#[derive(Clone, Copy, Debug, Default)]
pub struct Attributes<'a>(&'a [u8]);

/// One attribute, not yet decoded.
#[derive(Clone, Copy, Debug)]
pub struct Attribute<'a> {
    pub name_index: u16,
    pub bytes: &'a [u8],
}

define_table_entry! {
    /// An entry of `InnerClasses`.
    InnerClass {
        inner_class,
        /// 0 for a local or anonymous class.
        outer_class,
        /// The pool index of the simple name, or 0 for an anonymous class.
        name,
        access,
    }
}

define_table_entry! {
    /// Where a local or anonymous class is declared.
    EnclosingMethod {
        class,
        /// The pool index of a name and type, or 0 outside any method.
        method,
    }
}

define_table_entry! {
    /// An entry of `MethodParameters`.
    MethodParameter {
        /// The pool index of the name, or 0.
        name,
        access,
    }
}

/// An entry of `BootstrapMethods`, as pool indices.
#[derive(Clone, Copy, Debug)]
pub struct BootstrapMethod<'a> {
    pub method_handle: u16,
    pub arguments: Table<'a, u16>,
}

impl<'a> Attribute<'a> {
    #[inline]
    fn read_from(reader: &mut Reader<'a>) -> std::result::Result<Self, Truncated> {
        let (name_index, len) = (reader.read_u16()?, reader.read_u32()?);
        Ok(Self { name_index, bytes: reader.read_bytes(len as usize)? })
    }
}

impl<'a> Attributes<'a> {
    #[inline]
    pub(super) fn read_from(reader: &mut Reader<'a>) -> Result<Self> {
        let count = reader.read_u16()?;
        let start = reader.get_remaining();
        for _ in 0..count {
            Attribute::read_from(reader)?;
        }
        Ok(Self(&start[..start.len() - reader.get_remaining().len()]))
    }

    pub fn iter(self) -> impl Iterator<Item = Attribute<'a>> {
        let mut reader = Reader::new(self.0);
        std::iter::from_fn(move || Attribute::read_from(&mut reader).ok())
    }

    /// Returns the contents of every attribute named `name`.
    #[inline]
    pub fn find_all_by_name(self, pool: &ConstantPool<'a>, name: &[u8]) -> impl Iterator<Item = &'a [u8]> {
        self.iter()
            .filter(move |attribute| {
                pool.get_utf8(attribute.name_index).is_ok_and(|attribute_name| attribute_name == name)
            })
            .map(|attribute| attribute.bytes)
    }

    /// Returns the contents of the first attribute named `name`.
    #[inline]
    pub fn find_by_name(self, pool: &ConstantPool<'a>, name: &[u8]) -> Option<&'a [u8]> {
        self.find_all_by_name(pool, name).next()
    }

    /// Returns `self`, or an empty table if the class file version is below `min_major`.
    fn filter_by_version(self, pool: &ConstantPool, min_major: u16) -> Self {
        if pool.major >= min_major { self } else { Self::default() }
    }

    fn decode_attribute<T>(
        self,
        pool: &ConstantPool<'a>,
        name: &[u8],
        parse: impl FnOnce(&mut Reader<'a>) -> Result<T>,
    ) -> Result<Option<T>> {
        self.find_by_name(pool, name).map(|bytes| parse(&mut Reader::new(bytes))).transpose()
    }

    fn decode_table<T: TableEntry>(self, pool: &ConstantPool<'a>, name: &[u8]) -> Result<Option<Table<'a, T>>> {
        self.decode_attribute(pool, name, |reader| Ok(reader.read_table()?))
    }

    pub fn get_constant_value(self, pool: &ConstantPool<'a>) -> Result<Option<Constant<'a>>> {
        self.decode_attribute(pool, b"ConstantValue", |reader| pool.get(reader.read_u16()?))
    }

    /// The pool indices of the classes in a method's `throws` clause.
    pub fn get_exceptions(self, pool: &ConstantPool<'a>) -> Result<Table<'a, u16>> {
        self.decode_table(pool, b"Exceptions").map(Option::unwrap_or_default)
    }

    pub fn get_source_file(self, pool: &ConstantPool<'a>) -> Result<Option<&'a [u8]>> {
        self.decode_attribute(pool, b"SourceFile", |reader| pool.get_utf8(reader.read_u16()?))
    }

    /// The generic signature.
    pub fn get_signature(self, pool: &ConstantPool<'a>) -> Result<Option<&'a [u8]>> {
        self.filter_by_version(pool, JAVA_5)
            .decode_attribute(pool, b"Signature", |reader| pool.get_utf8(reader.read_u16()?))
    }

    pub fn get_inner_classes(self, pool: &ConstantPool<'a>) -> Result<Table<'a, InnerClass>> {
        self.decode_table(pool, b"InnerClasses").map(Option::unwrap_or_default)
    }

    pub fn get_enclosing_method(self, pool: &ConstantPool<'a>) -> Result<Option<EnclosingMethod>> {
        self.filter_by_version(pool, JAVA_5).decode_attribute(pool, b"EnclosingMethod", |reader| {
            Ok(EnclosingMethod { class: reader.read_u16()?, method: reader.read_u16()? })
        })
    }

    /// The pool index of the nest's host.
    pub fn get_nest_host(self, pool: &ConstantPool<'a>) -> Result<Option<u16>> {
        self.filter_by_version(pool, JAVA_11).decode_attribute(pool, b"NestHost", |reader| Ok(reader.read_u16()?))
    }

    /// The pool indices of the nest's other members.
    pub fn get_nest_members(self, pool: &ConstantPool<'a>) -> Result<Table<'a, u16>> {
        self.filter_by_version(pool, JAVA_11).decode_table(pool, b"NestMembers").map(Option::unwrap_or_default)
    }

    /// The pool indices of the permitted subclasses, if the class is sealed.
    pub fn get_permitted_subclasses(self, pool: &ConstantPool<'a>) -> Result<Option<Table<'a, u16>>> {
        self.filter_by_version(pool, JAVA_17).decode_table(pool, b"PermittedSubclasses")
    }

    /// The components, if the class is a record. They have no access flags.
    pub fn get_record_components(self, pool: &ConstantPool<'a>) -> Result<Option<Vec<Member<'a>>>> {
        self.filter_by_version(pool, JAVA_16)
            .decode_attribute(pool, b"Record", |reader| reader.read_list(|reader| Member::read_from(0, reader, pool)))
    }

    pub fn get_method_parameters(self, pool: &ConstantPool<'a>) -> Result<Option<Table<'a, MethodParameter>>> {
        self.decode_attribute(pool, b"MethodParameters", |reader| {
            let count = reader.read_u8()?;
            Ok(reader.read_entries(count.into())?)
        })
    }

    /// Parses all bootstrap methods. Cache the result for constant-time indexing.
    pub fn get_bootstrap_methods(self, pool: &ConstantPool<'a>) -> Result<Vec<BootstrapMethod<'a>>> {
        self.filter_by_version(pool, JAVA_7)
            .decode_attribute(pool, b"BootstrapMethods", |reader| reader.read_list(BootstrapMethod::read_from))
            .map(Option::unwrap_or_default)
    }

    /// The raw `RuntimeVisibleAnnotations`, in the format that reflection expects.
    pub fn get_annotations(self, pool: &ConstantPool<'a>) -> Option<&'a [u8]> {
        self.filter_by_version(pool, JAVA_5).find_by_name(pool, b"RuntimeVisibleAnnotations")
    }

    /// The raw `RuntimeVisibleParameterAnnotations`.
    pub fn get_parameter_annotations(self, pool: &ConstantPool<'a>) -> Option<&'a [u8]> {
        self.filter_by_version(pool, JAVA_5).find_by_name(pool, b"RuntimeVisibleParameterAnnotations")
    }

    /// The raw `RuntimeVisibleTypeAnnotations`.
    pub fn get_type_annotations(self, pool: &ConstantPool<'a>) -> Option<&'a [u8]> {
        self.filter_by_version(pool, JAVA_5).find_by_name(pool, b"RuntimeVisibleTypeAnnotations")
    }

    /// The raw `AnnotationDefault`.
    pub fn get_annotation_default(self, pool: &ConstantPool<'a>) -> Option<&'a [u8]> {
        self.filter_by_version(pool, JAVA_5).find_by_name(pool, b"AnnotationDefault")
    }

    /// The descriptors of the runtime-visible annotations, such as `Ljava/lang/Deprecated;`.
    /// Iteration stops at a malformed annotation, which must not make class loading fail.
    pub fn iter_annotation_types(self, pool: &ConstantPool<'a>) -> impl Iterator<Item = &'a [u8]> {
        annotations::iter_type_indices(self.get_annotations(pool).unwrap_or_default())
            .map_while(|index| pool.get_utf8(index).ok())
    }
}

impl<'a> BootstrapMethod<'a> {
    pub(super) fn read_from(reader: &mut Reader<'a>) -> Result<Self> {
        Ok(Self { method_handle: reader.read_u16()?, arguments: reader.read_table()? })
    }
}
