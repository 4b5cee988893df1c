//! Verification types (JVMS 4.10.1.2), packed into 32 bits so that type equality is integer equality.
//!
//! The top byte is the number of array dimensions. The low 24 bits are a simple type, a bytecode offset or the index
//! of a class name, so array class names are never constructed.

use std::fmt::{self, Display};

use unstack_classfile::{ExternalName, FieldType, Kind};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Type(pub u32);

const FIRST_PRIMITIVE: u32 = 1;
const FIRST_UNINITIALIZED: u32 = 0x1_0000;
const FIRST_RETURN_ADDRESS: u32 = 0x2_0000;
const FIRST_CLASS: u32 = 0x3_0000;
const DIMENSION_UNIT: u32 = 1 << 24;

/// The class names that the type rules reference. They have the same indices in every symbol table.
pub(super) const WELL_KNOWN_NAMES: [&[u8]; 8] = [
    b"java/lang/Object",
    b"java/lang/String",
    b"java/lang/Class",
    b"java/lang/Throwable",
    b"java/lang/Cloneable",
    b"java/io/Serializable",
    b"java/lang/invoke/MethodType",
    b"java/lang/invoke/MethodHandle",
];

impl Type {
    /// A word that cannot be used.
    pub const TOP: Self = Self(0);
    pub const BOOLEAN: Self = Self::from_primitive(FieldType::Boolean);
    pub const INT: Self = Self::from_primitive(FieldType::Int);
    pub const FLOAT: Self = Self::from_primitive(FieldType::Float);
    pub const LONG: Self = Self::from_primitive(FieldType::Long);
    pub const DOUBLE: Self = Self::from_primitive(FieldType::Double);
    pub const VOID: Self = Self::from_primitive(FieldType::Void);
    /// The word after a `long` or `double`.
    pub const SECOND_WORD: Self = Self(16);
    pub const NULL: Self = Self(17);
    pub const UNINITIALIZED_THIS: Self = Self(18);
    pub const OBJECT: Self = Self(FIRST_CLASS);
    pub const STRING: Self = Self(FIRST_CLASS + 1);
    pub const CLASS: Self = Self(FIRST_CLASS + 2);
    pub const THROWABLE: Self = Self(FIRST_CLASS + 3);
    pub const CLONEABLE: Self = Self(FIRST_CLASS + 4);
    pub const SERIALIZABLE: Self = Self(FIRST_CLASS + 5);
    pub const METHOD_TYPE: Self = Self(FIRST_CLASS + 6);
    pub const METHOD_HANDLE: Self = Self(FIRST_CLASS + 7);

    /// Types narrower than `int` occur only as the elements of arrays.
    pub const fn from_primitive(field_type: FieldType) -> Self {
        Self(FIRST_PRIMITIVE + field_type as u32)
    }

    /// The widest type of a kind.
    pub fn from_kind(kind: Kind) -> Self {
        [Self::INT, Self::LONG, Self::FLOAT, Self::DOUBLE, Self::OBJECT][kind as usize]
    }

    /// The widest type that a value of `field_type` has in a frame.
    pub fn from_field_type(field_type: FieldType) -> Self {
        field_type.get_kind().map_or(Self::VOID, Self::from_kind)
    }

    /// Returns the type that the `new` at `bci` pushes.
    pub fn new_uninitialized(bci: u32) -> Self {
        Self(FIRST_UNINITIALIZED + bci)
    }

    /// Returns the type that a `jsr` to `entry` pushes.
    pub fn new_return_address(entry: u32) -> Self {
        Self(FIRST_RETURN_ADDRESS + entry)
    }

    pub fn from_name_index(name_index: usize) -> Option<Self> {
        (name_index < (DIMENSION_UNIT - FIRST_CLASS) as usize).then(|| Self(FIRST_CLASS + name_index as u32))
    }

    fn get_offset_in_range(self, start: u32, end: u32) -> Option<u32> {
        (start..end).contains(&self.0).then(|| self.0 - start)
    }

    /// Returns the offset of the `new` that allocated this uninitialized object.
    pub fn get_allocation_bci(self) -> Option<u32> {
        self.get_offset_in_range(FIRST_UNINITIALIZED, FIRST_RETURN_ADDRESS)
    }

    /// Returns the entry offset of the subroutine that this return address returns from.
    pub fn get_subroutine_entry(self) -> Option<u32> {
        self.get_offset_in_range(FIRST_RETURN_ADDRESS, FIRST_CLASS)
    }

    pub fn get_name_index(self) -> Option<usize> {
        self.get_offset_in_range(FIRST_CLASS, DIMENSION_UNIT).map(|name_index| name_index as usize)
    }

    pub fn get_dimensions(self) -> u32 {
        self.0 / DIMENSION_UNIT
    }

    pub fn is_array(self) -> bool {
        self.get_dimensions() > 0
    }

    /// Returns this type with `dimensions` more dimensions, or `None` above the limit of 255.
    pub fn add_dimensions(self, dimensions: usize) -> Option<Self> {
        self.0.checked_add(u32::from(u8::try_from(dimensions).ok()?) * DIMENSION_UNIT).map(Self)
    }

    pub fn get_component_type(self) -> Option<Self> {
        self.0.checked_sub(DIMENSION_UNIT).map(Self)
    }

    /// This type without its dimensions.
    pub fn get_element_type(self) -> Self {
        Self(self.0 % DIMENSION_UNIT)
    }

    /// Whether this is a class or an array.
    pub fn is_object(self) -> bool {
        self.0 >= FIRST_CLASS
    }

    pub fn is_uninitialized(self) -> bool {
        self == Self::UNINITIALIZED_THIS || self.get_allocation_bci().is_some()
    }

    /// Whether this is null or an object, initialized or not.
    pub fn is_reference(self) -> bool {
        self.is_object() || self == Self::NULL || self.is_uninitialized()
    }

    pub fn is_two_words(self) -> bool {
        self == Self::LONG || self == Self::DOUBLE
    }
}

/// A verification type, displayed as in Java source: `int`, `java.lang.String[]`.
#[derive(Clone, Copy, Debug)]
pub struct TypeName<'a> {
    pub(super) value_type: Type,
    pub(super) class_name: Option<&'a [u8]>,
}

impl TypeName<'_> {
    /// False for `top` and for the second word of a `long` or `double`.
    pub fn is_value(self) -> bool {
        !matches!(self.value_type, Type::TOP | Type::SECOND_WORD)
    }
}

impl Display for TypeName<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let element = self.value_type.get_element_type();
        let mut primitives = FieldType::PRIMITIVES.into_iter();
        if let Some(name) = self.class_name {
            ExternalName(name).fmt(f)?;
        } else if let Some(primitive) = primitives.find(|&primitive| Type::from_primitive(primitive) == element) {
            f.write_str(primitive.get_name())?;
        } else if let Some(bci) = element.get_allocation_bci() {
            write!(f, "uninitialized({bci})")?;
        } else if let Some(entry) = element.get_subroutine_entry() {
            write!(f, "returnAddress({entry})")?;
        } else {
            f.write_str(match element {
                Type::SECOND_WORD => "second word",
                Type::NULL => "null",
                Type::UNINITIALIZED_THIS => "uninitializedThis",
                _ => "top",
            })?;
        }
        (0..self.value_type.get_dimensions()).try_for_each(|_| f.write_str("[]"))
    }
}
