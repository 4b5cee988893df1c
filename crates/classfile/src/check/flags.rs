//! Access flag checks: the legal combinations (JVMS 4.1, 4.5 and 4.6). Later versions are stricter.

use super::{Result, ensure};
use crate::access::*;
use crate::version::{JAVA_5, JAVA_8, JAVA_9, JAVA_17};
use crate::{ClassFile, DisplayUtf8, FormatError, FormatErrorKind, Member};

/// Whether all of `required` and none of `forbidden` are set.
fn has_flags(flags: u16, required: u16, forbidden: u16) -> bool {
    flags & (required | forbidden) == required
}

fn has_at_most_one(flags: u16, mask: u16) -> bool {
    (flags & mask).count_ones() <= 1
}

impl ClassFile<'_> {
    /// Returns `flags` if the class file version is at least `min_major`, and 0 otherwise.
    fn filter_flags_by_version(&self, min_major: u16, flags: u16) -> u16 {
        if self.major >= min_major { flags } else { 0 }
    }

    pub(super) fn is_module(&self, flags: u16) -> bool {
        flags & self.filter_flags_by_version(JAVA_9, MODULE) != 0
    }

    pub(super) fn check_class_flags(&self, flags: u16) -> Result {
        if self.is_module(flags) {
            let message = format!("{} is not a class because access_flag ACC_MODULE is set", DisplayUtf8(self.name));
            return Err(FormatError::with_kind(FormatErrorKind::NotAClass, message));
        }
        let is_legal = if flags & INTERFACE != 0 {
            has_flags(
                normalize_class_flags(flags, self.major),
                ABSTRACT,
                FINAL | self.filter_flags_by_version(JAVA_5, SUPER | ENUM),
            )
        } else {
            has_at_most_one(flags, ABSTRACT | FINAL)
                && has_flags(flags, 0, self.filter_flags_by_version(JAVA_5, ANNOTATION))
        };
        ensure!(self, is_legal, "Illegal class modifiers {flags:#X}");
        Ok(())
    }

    pub(super) fn is_valid_field_access(&self, flags: u16) -> bool {
        if self.is_interface() {
            has_flags(
                flags,
                PUBLIC | STATIC | FINAL,
                PRIVATE | PROTECTED | VOLATILE | TRANSIENT | self.filter_flags_by_version(JAVA_5, ENUM),
            )
        } else {
            has_at_most_one(flags, PUBLIC | PRIVATE | PROTECTED) && has_at_most_one(flags, FINAL | VOLATILE)
        }
    }

    pub(super) fn has_valid_method_access(&self, method: &Member) -> bool {
        let flags = method.access;
        let strict = if self.major < JAVA_17 { STRICT } else { 0 };
        let non_abstract_flags =
            PRIVATE | STATIC | FINAL | NATIVE | self.filter_flags_by_version(JAVA_5, SYNCHRONIZED | strict);
        let is_legal = has_at_most_one(flags, PUBLIC | PRIVATE | PROTECTED)
            && (flags & ABSTRACT == 0 || flags & non_abstract_flags == 0);
        match (method.name, self.is_interface()) {
            (b"<clinit>", _) => method.is_static(),
            (b"<init>", true) => false,
            (b"<init>", false) => {
                is_legal
                    && has_flags(
                        flags,
                        0,
                        STATIC
                            | FINAL
                            | SYNCHRONIZED
                            | NATIVE
                            | ABSTRACT
                            | self.filter_flags_by_version(JAVA_5, BRIDGE),
                    )
            }
            (_, false) => is_legal,
            _ if self.major >= JAVA_8 => {
                is_legal && flags & (PUBLIC | PRIVATE) != 0 && has_flags(flags, 0, FINAL | SYNCHRONIZED | NATIVE)
            }
            _ => has_flags(flags, PUBLIC | ABSTRACT, STATIC | FINAL | NATIVE) && (is_legal || self.major < JAVA_5),
        }
    }
}
