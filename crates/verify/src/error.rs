//! Verification errors. A type rule supplies the reason, and the driver adds the location.

use std::fmt::{self, Display};

use unstack_classfile::{ClassFile, DecodeError, DisplayUtf8, ExternalName, FormatError, Member};

/// Why a class was not verified.
#[derive(Debug, thiserror::Error)]
pub enum VerifyError<E> {
    #[error(transparent)]
    Rejected(Box<Rejection>),
    /// The [`Hierarchy`](crate::Hierarchy) could not give a class that a check needs.
    #[error(transparent)]
    Hierarchy(E),
}

/// A method that fails verification.
#[derive(Clone, Debug, Default, PartialEq, Eq, thiserror::Error)]
pub struct Rejection {
    pub kind: RejectionKind,
    /// The class's name, with dots.
    pub class: String,
    /// The method's name and descriptor.
    pub method: String,
    pub offset: u32,
    pub reason: String,
    pub mismatch: Option<Mismatch>,
}

/// Selects the Java error class of a [`Rejection`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum RejectionKind {
    #[default]
    Unsafe,
    /// A table that describes the code is malformed.
    Malformed,
    /// The `StackMapTable` cannot be decoded.
    Unreadable,
}

/// The expected and actual values of a failed check.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mismatch {
    pub expected: String,
    pub found: String,
}

impl Rejection {
    /// The internal name of the error class to throw.
    pub fn get_error_class_name(&self) -> &'static str {
        match self.kind {
            RejectionKind::Unsafe => "java/lang/VerifyError",
            RejectionKind::Malformed | RejectionKind::Unreadable => "java/lang/ClassFormatError",
        }
    }
}

impl Display for Rejection {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} in {}.{} at offset {}", self.reason, self.class, self.method, self.offset)?;
        self.mismatch
            .iter()
            .try_for_each(|Mismatch { expected, found }| write!(f, ": expected {expected}, found {found}"))
    }
}

pub(super) type Result<T = ()> = std::result::Result<T, Failure>;

/// A [`VerifyError`] without its type parameter, so that the rules are compiled once.
pub(super) enum Failure {
    Rejected(Box<Rejection>),
    /// The hierarchy's error waits in [`Questions`](crate::Questions).
    HierarchyError,
}

impl Failure {
    #[cold]
    #[inline(never)]
    fn with_kind(kind: RejectionKind, reason: &dyn Display, mismatch: Option<Mismatch>) -> Self {
        Self::Rejected(Box::new(Rejection { kind, reason: reason.to_string(), mismatch, ..Rejection::default() }))
    }

    pub fn new(reason: impl Display) -> Self {
        Self::with_kind(RejectionKind::Unsafe, &reason, None)
    }

    pub fn new_malformed(reason: impl Display) -> Self {
        Self::with_kind(RejectionKind::Malformed, &reason, None)
    }

    pub fn new_unreadable(reason: impl Display) -> Self {
        Self::with_kind(RejectionKind::Unreadable, &reason, None)
    }

    #[cold]
    pub fn new_mismatch(reason: impl Display, expected: impl Display, found: impl Display) -> Self {
        Self::with_kind(
            RejectionKind::Unsafe,
            &reason,
            Some(Mismatch { expected: expected.to_string(), found: found.to_string() }),
        )
    }

    pub fn with_location(mut self, class: &ClassFile, method: &Member, offset: u32) -> Self {
        if let Self::Rejected(rejection) = &mut self {
            rejection.class = ExternalName(class.get_name()).to_string();
            rejection.method = format!("{}{}", DisplayUtf8(method.name), DisplayUtf8(method.descriptor));
            rejection.offset = offset;
        }
        self
    }
}

impl From<DecodeError> for Failure {
    fn from(error: DecodeError) -> Self {
        Self::new(error)
    }
}

/// The pool has passed format checking, so the error is an invalid pool index in an instruction.
impl From<FormatError> for Failure {
    fn from(error: FormatError) -> Self {
        Self::new(error)
    }
}

/// Rejects the method with a formatted reason unless the condition holds.
macro_rules! require {
    ($condition:expr, $($reason:tt)+) => {
        if !$condition {
            return Err($crate::Failure::new(format_args!($($reason)+)));
        }
    };
}
pub(super) use require;
