//! Field and method descriptors, parsed as slices. Malformed input gives unspecified results but never panics.

/// The type encoded by the first byte of a descriptor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u8)]
pub enum FieldType {
    Boolean,
    Byte,
    Char,
    Short,
    Int,
    Float,
    Long,
    Double,
    Reference,
    Void,
}

/// The computational types (JVMS 2.11.1), in opcode order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Int,
    Long,
    Float,
    Double,
    Reference,
}

impl FieldType {
    /// Every type except `Reference`.
    pub const PRIMITIVES: [Self; 9] = {
        use FieldType::*;
        [Boolean, Byte, Char, Short, Int, Float, Long, Double, Void]
    };

    #[inline]
    pub const fn from_byte(byte: u8) -> Option<Self> {
        Some(match byte {
            b'Z' => Self::Boolean,
            b'B' => Self::Byte,
            b'C' => Self::Char,
            b'S' => Self::Short,
            b'I' => Self::Int,
            b'F' => Self::Float,
            b'J' => Self::Long,
            b'D' => Self::Double,
            b'L' | b'[' => Self::Reference,
            b'V' => Self::Void,
            _ => return None,
        })
    }

    /// The type of a well-formed field or return descriptor.
    #[inline]
    pub fn from_descriptor(descriptor: &[u8]) -> Self {
        descriptor.first().and_then(|&byte| Self::from_byte(byte)).unwrap_or(Self::Void)
    }

    /// The first byte of the descriptor.
    pub const fn get_descriptor_char(self) -> u8 {
        b"ZBCSIFJDLV"[self as usize]
    }

    /// The Java keyword, or `reference`.
    pub const fn get_name(self) -> &'static str {
        ["boolean", "byte", "char", "short", "int", "float", "long", "double", "reference", "void"][self as usize]
    }

    /// Returns the computational type, or `None` for `Void`.
    #[inline]
    pub const fn get_kind(self) -> Option<Kind> {
        Some(match self {
            Self::Boolean | Self::Byte | Self::Char | Self::Short | Self::Int => Kind::Int,
            Self::Float => Kind::Float,
            Self::Long => Kind::Long,
            Self::Double => Kind::Double,
            Self::Reference => Kind::Reference,
            Self::Void => return None,
        })
    }

    /// Returns the size of a value in local variable or operand stack words.
    #[inline]
    pub const fn get_word_count(self) -> usize {
        match self.get_kind() {
            Some(kind) => kind.get_word_count(),
            None => 0,
        }
    }
}

impl Kind {
    /// Returns the size of a value in local variable or operand stack words.
    #[inline]
    pub const fn get_word_count(self) -> usize {
        if matches!(self, Self::Long | Self::Double) { 2 } else { 1 }
    }
}

impl From<Kind> for FieldType {
    fn from(kind: Kind) -> Self {
        [Self::Int, Self::Long, Self::Float, Self::Double, Self::Reference][kind as usize]
    }
}

/// The parameter descriptors of a method descriptor.
#[derive(Clone, Debug)]
pub struct Parameters<'a>(&'a [u8]);

/// Splits `(I[JLa/B;)V` into `I`, `[J` and `La/B;`.
#[inline]
pub fn iter_parameters(method_descriptor: &[u8]) -> Parameters<'_> {
    Parameters(method_descriptor.get(1..).unwrap_or_default())
}

/// Returns the return descriptor. A class name may contain `)`, so the parameters are skipped one at a time.
#[inline]
pub fn get_return_descriptor(method_descriptor: &[u8]) -> &[u8] {
    iter_parameters(method_descriptor).get_return_descriptor()
}

/// Converts to the name in a `CONSTANT_Class`: `La/B;` becomes `a/B`, and an array descriptor is unchanged.
#[inline]
pub fn descriptor_to_class_name(descriptor: &[u8]) -> &[u8] {
    match descriptor {
        [b'L', name @ .., b';'] => name,
        _ => descriptor,
    }
}

/// Splits `[[La/B;` into 2 and `La/B;`.
#[inline]
pub fn split_dimensions(descriptor: &[u8]) -> (usize, &[u8]) {
    let dimensions = descriptor.iter().take_while(|&&byte| byte == b'[').count();
    (dimensions, &descriptor[dimensions..])
}

/// The package of a class's internal name.
#[inline]
pub fn get_package_name(name: &[u8]) -> &[u8] {
    &name[..name.iter().rposition(|&byte| byte == b'/').unwrap_or(0)]
}

impl<'a> Parameters<'a> {
    /// Skips the remaining parameters and returns the return descriptor.
    #[inline]
    pub fn get_return_descriptor(mut self) -> &'a [u8] {
        while self.next().is_some() {}
        self.0.get(1..).unwrap_or_default()
    }

    /// Returns the total size of the remaining parameters in words.
    pub fn get_word_count(self) -> usize {
        self.map(|parameter| FieldType::from_descriptor(parameter).get_word_count()).sum()
    }
}

impl<'a> Iterator for Parameters<'a> {
    type Item = &'a [u8];

    #[inline]
    fn next(&mut self) -> Option<&'a [u8]> {
        let element_index = self.0.iter().position(|&byte| byte != b'[')?;
        let last_index = match self.0[element_index] {
            b')' => return None,
            b'L' => self.0.iter().position(|&byte| byte == b';')?,
            _ => element_index,
        };
        self.0.split_off(..=last_index)
    }
}

/// The names of the classes in a well-formed field or method descriptor, in order.
pub fn iter_class_names(descriptor: &[u8]) -> impl Iterator<Item = &[u8]> {
    // Each segment ends with one class name. Only primitive types, brackets and parentheses precede its `L`.
    let segments = descriptor.split(|&byte| byte == b';');
    segments.filter_map(|segment| Some(&segment[segment.iter().position(|&byte| byte == b'L')? + 1..]))
}
