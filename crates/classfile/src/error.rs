//! Class file format errors.

use std::fmt::Display;

/// A malformed class file. It is one pointer wide, so results stay in registers.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}", .0.1)]
pub struct FormatError(Box<(FormatErrorKind, String)>);

/// Selects the Java error class of a [`FormatError`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FormatErrorKind {
    Malformed,
    UnsupportedVersion,
    /// The file describes a module.
    NotAClass,
}

impl FormatError {
    pub(crate) fn new(message: impl Display) -> Self {
        Self::with_kind(FormatErrorKind::Malformed, message)
    }

    #[cold]
    #[inline(never)]
    pub(crate) fn with_kind(kind: FormatErrorKind, message: impl Display) -> Self {
        Self(Box::new((kind, message.to_string())))
    }

    pub fn get_kind(&self) -> FormatErrorKind {
        self.0.0
    }

    /// The internal name of the error class to throw.
    pub fn get_error_class_name(&self) -> &'static str {
        match self.get_kind() {
            FormatErrorKind::Malformed => "java/lang/ClassFormatError",
            FormatErrorKind::UnsupportedVersion => "java/lang/UnsupportedClassVersionError",
            FormatErrorKind::NotAClass => "java/lang/NoClassDefFoundError",
        }
    }
}
