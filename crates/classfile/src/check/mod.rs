//! Format checking (JVMS 4.8): the checks that need neither instruction decoding nor loading of another class.

mod attributes;
mod constant_pool;
mod flags;
mod names;

use std::fmt::Display;
use std::hash::Hash;

use rustc_hash::FxHashSet;

pub use self::names::is_field_descriptor;

use self::attributes::Owner;
use crate::version::{JAVA_1, JAVA_12};
use crate::{
    ClassFile, DisplayUtf8, FormatError, FormatErrorKind, Member, Reader, UNKNOWN_NAME, access, iter_parameters,
    read_version,
};

type Result<T = ()> = std::result::Result<T, FormatError>;

const PREVIEW_MINOR: u16 = 0xFFFF;
const MAX_PARAMETER_WORDS: usize = 255;

/// The class file versions that a runtime accepts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SupportedVersions {
    /// The runtime's own major version: 61 for Java 17.
    pub major: u16,
    /// Whether `--enable-preview` is set.
    pub preview: bool,
}

impl SupportedVersions {
    /// Returns the versions that Java `release` accepts without preview features.
    pub const fn for_release(release: u16) -> Self {
        Self { major: release + JAVA_1 - 1, preview: false }
    }

    fn check_version(self, name: &[u8], major: u16, minor: u16) -> Result {
        let (name, max_major) = (DisplayUtf8(name), self.major);
        let version = || format!("(class file version {major}.{minor})");
        let message = if major < JAVA_1 {
            format!("{name} {} was compiled with an invalid major version", version())
        } else if major > max_major {
            format!(
                "{name} has been compiled by a more recent version of the Java Runtime {}, \
                 this version of the Java Runtime only recognizes class file versions up to {max_major}.0",
                version()
            )
        } else if major < JAVA_12 || minor == 0 {
            return Ok(());
        } else if minor != PREVIEW_MINOR {
            format!("{name} {} was compiled with an invalid non-zero minor version", version())
        } else if major != max_major {
            format!(
                "{name} {} was compiled with preview features that are unsupported. This version of \
                 the Java Runtime only recognizes preview features for class file version {max_major}.{minor}",
                version()
            )
        } else if !self.preview {
            format!("Preview features are not enabled for {name} {}. Try running with '--enable-preview'", version())
        } else {
            return Ok(());
        };
        Err(FormatError::with_kind(FormatErrorKind::UnsupportedVersion, message))
    }
}

/// Fails with a formatted message unless the condition holds.
macro_rules! ensure {
    ($class:expr, $condition:expr, $($message:tt)+) => {
        if !$condition {
            return Err($class.make_format_error(format_args!($($message)+)));
        }
    };
}
use ensure;

impl<'a> ClassFile<'a> {
    /// Parses and format-checks a class whose expected name is `name`.
    ///
    /// The version is checked first, so a file from a newer release reports an unsupported version even if it
    /// cannot be parsed. `name` is used only in error messages.
    pub fn parse_checked(bytes: &'a [u8], name: Option<&[u8]>, supported_versions: SupportedVersions) -> Result<Self> {
        let name = name.unwrap_or(UNKNOWN_NAME);
        let (major, minor) = read_version(&mut Reader::new(bytes), name)?;
        supported_versions.check_version(name, major, minor)?;
        let class = Self::from_bytes(bytes)?;
        class.check_format(supported_versions)?;
        Ok(class)
    }

    /// Checks the version, constants, names, descriptors, flags and attributes.
    pub fn check_format(&self, supported_versions: SupportedVersions) -> Result {
        supported_versions.check_version(self.name, self.major, self.minor)?;
        self.check_pool()?;
        self.check_class_flags(self.access)?;
        self.check_supertypes()?;
        self.fields.iter().try_for_each(|field| self.check_field(field))?;
        self.methods.iter().try_for_each(|method| self.check_method(method))?;
        for (members, kind) in [(&self.fields, "field"), (&self.methods, "method")] {
            if let Some((name, descriptor)) =
                find_duplicate(members.iter().map(|member| (member.name, member.descriptor)))
            {
                let (name, descriptor) = (DisplayUtf8(name), DisplayUtf8(descriptor));
                return Err(self.make_format_error(format_args!(
                    "Duplicate {kind} name \"{name}\" with signature \"{descriptor}\""
                )));
            }
        }
        self.check_attributes(self.attributes, Owner::Class)?;
        self.check_bootstrap_indices()
    }

    #[cold]
    fn make_format_error(&self, reason: impl Display) -> FormatError {
        FormatError::new(format_args!("{reason} in class file {}", DisplayUtf8(self.name)))
    }

    fn check_supertypes(&self) -> Result {
        const OBJECT: &[u8] = b"java/lang/Object";
        let interfaces = self.iter_interface_names().collect::<Result<Vec<_>>>()?;
        for name in interfaces.iter().chain(&self.super_name).chain([&self.name]) {
            ensure!(self, !name.starts_with(b"["), "Bad class name \"{}\"", DisplayUtf8(name));
        }
        ensure!(self, self.super_name.is_some() || self.name == OBJECT, "Invalid superclass index 0");
        ensure!(
            self,
            !self.is_interface() || self.super_name == Some(OBJECT),
            "Interfaces must have java.lang.Object as superclass"
        );
        match find_duplicate(interfaces.into_iter()) {
            Some(name) => {
                Err(self.make_format_error(format_args!("Duplicate interface name \"{}\"", DisplayUtf8(name))))
            }
            None => Ok(()),
        }
    }

    fn check_field(&self, field: &Member<'a>) -> Result {
        ensure!(self, self.is_valid_field_access(field.access), "Illegal field modifiers {:#X}", field.access);
        self.check_variable(field.name, field.descriptor)?;
        self.check_attributes(field.attributes, Owner::Field(field))
    }

    fn check_method(&self, method: &Member<'a>) -> Result {
        let name = DisplayUtf8(method.name);
        self.check_signature(method.name, method.descriptor)?;
        ensure!(self, self.has_valid_method_access(method), "Method {name} has illegal modifiers {:#X}", method.access);
        let word_count = iter_parameters(method.descriptor).get_word_count() + usize::from(!method.is_static());
        ensure!(self, word_count <= MAX_PARAMETER_WORDS, "Too many arguments in the signature of method {name}");
        self.check_attributes(method.attributes, Owner::Method)?;
        let needs_code = method.access & (access::NATIVE | access::ABSTRACT) == 0;
        let Some(code) = method.get_code(&self.pool)? else {
            ensure!(self, !needs_code, "Absent Code attribute in method that is not native or abstract");
            return Ok(());
        };
        ensure!(self, needs_code, "Code attribute in native or abstract methods");
        ensure!(self, word_count <= code.max_locals.into(), "Arguments can't fit into locals");
        self.check_code(&code)
    }
}

/// Returns the first item that equals an earlier one.
fn find_duplicate<T: Copy + Eq + Hash>(mut items: impl Iterator<Item = T>) -> Option<T> {
    let mut seen = FxHashSet::with_capacity_and_hasher(items.size_hint().0, Default::default());
    items.find(|&item| !seen.insert(item))
}
