//! Syntax checks of names, descriptors and modified UTF-8 (JVMS 4.2, 4.3 and 4.4.7).

use super::{Result, ensure};
use crate::version::{JAVA_1_4, JAVA_5, JAVA_7};
use crate::{ClassFile, DisplayUtf8, iter_class_names, mutf8};

const MAX_DIMENSIONS: usize = 255;

fn is_unqualified(name: &[u8]) -> bool {
    !name.is_empty() && !name.iter().any(|byte| matches!(byte, b'.' | b';' | b'[' | b'/'))
}

fn is_method_name(name: &[u8]) -> bool {
    matches!(name, b"<init>" | b"<clinit>")
        || is_unqualified(name) && !name.iter().any(|byte| matches!(byte, b'<' | b'>'))
}

/// Returns the remainder of `text` after a leading binary class name.
fn skip_binary_name(text: &[u8]) -> Option<&[u8]> {
    let mut segment_start = 0;
    for (index, byte) in text.iter().enumerate() {
        match byte {
            b'/' if index > segment_start => segment_start = index + 1,
            b'.' | b';' | b'[' | b'/' => return (index > segment_start).then(|| &text[index..]),
            _ => {}
        }
    }
    (text.len() > segment_start).then_some(&[])
}

/// Returns the remainder of `text` after a leading field descriptor.
fn skip_field_type(text: &[u8]) -> Option<&[u8]> {
    let dimensions = text.iter().position(|&byte| byte != b'[').filter(|&count| count <= MAX_DIMENSIONS)?;
    match &text[dimensions..] {
        [b'L', name @ ..] => skip_binary_name(name)?.strip_prefix(b";"),
        [b'Z' | b'B' | b'C' | b'S' | b'I' | b'F' | b'J' | b'D', rest @ ..] => Some(rest),
        _ => None,
    }
}

/// Whether `text` is one well-formed field descriptor, of at most 255 dimensions.
pub fn is_field_descriptor(text: &[u8]) -> bool {
    skip_field_type(text).is_some_and(<[u8]>::is_empty)
}

/// The return descriptor, if `text` is a method descriptor.
pub(super) fn parse_return_descriptor(text: &[u8]) -> Option<&[u8]> {
    let mut rest = text.strip_prefix(b"(")?;
    while let Some(next) = skip_field_type(rest) {
        rest = next;
    }
    rest.strip_prefix(b")").filter(|&result| result == b"V" || is_field_descriptor(result))
}

/// Whether `name` is a Java identifier. Every non-ASCII character is treated as a letter.
fn is_identifier(name: &[u8]) -> bool {
    let is_identifier_part = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | 0x80..);
    name.first().is_some_and(|first| !first.is_ascii_digit()) && name.iter().all(is_identifier_part)
}

pub(super) fn is_class_name(name: &[u8]) -> bool {
    if name.starts_with(b"[") {
        is_field_descriptor(name)
    } else {
        skip_binary_name(name).is_some_and(<[u8]>::is_empty)
    }
}

impl ClassFile<'_> {
    pub(super) fn is_valid_utf8(&self, mut bytes: &[u8]) -> bool {
        // `fold` has no early exit, so the all-ASCII fast path is vectorized.
        if bytes.iter().fold(true, |is_ascii, byte| is_ascii & (0x01..=0x7F).contains(byte)) {
            return true;
        }
        while let Some((unit, len)) = mutf8::decode_first_unit(bytes) {
            let is_shortest = matches!((len, unit), (1, _) | (2, 0 | 0x80..) | (3, 0x800..));
            if !is_shortest && self.major >= JAVA_1_4 {
                break;
            }
            bytes = &bytes[len..];
        }
        bytes.is_empty()
    }

    /// Before version 49, the name of a member is a Java identifier.
    fn is_member_name_allowed(&self, name: &[u8]) -> bool {
        self.major >= JAVA_5 || is_identifier(name)
    }

    /// Before version 49, a class name is made of the characters of Java identifiers, and slashes.
    pub(super) fn is_class_name_allowed(&self, name: &[u8]) -> bool {
        self.major >= JAVA_5 || {
            let without_slashes: Vec<u8> = name.iter().map(|&byte| if byte == b'/' { b'_' } else { byte }).collect();
            is_identifier(&without_slashes)
        }
    }

    /// Applies [`Self::is_class_name_allowed`] to each class name in a well-formed field or method descriptor.
    pub(super) fn is_descriptor_allowed(&self, descriptor: &[u8]) -> bool {
        self.major >= JAVA_5 || iter_class_names(descriptor).all(|name| self.is_class_name_allowed(name))
    }

    pub(super) fn check_variable_name(&self, name: &[u8]) -> Result {
        ensure!(
            self,
            is_unqualified(name) && self.is_member_name_allowed(name),
            "Illegal field name \"{}\"",
            DisplayUtf8(name)
        );
        Ok(())
    }

    /// Checks the name and type of a field, local variable or record component.
    pub(super) fn check_variable(&self, name: &[u8], descriptor: &[u8]) -> Result {
        self.check_variable_name(name)?;
        ensure!(
            self,
            is_field_descriptor(descriptor) && self.is_descriptor_allowed(descriptor),
            "Field \"{}\" has illegal signature \"{}\"",
            DisplayUtf8(name),
            DisplayUtf8(descriptor)
        );
        Ok(())
    }

    /// Checks the name and type of a method.
    pub(super) fn check_signature(&self, name: &[u8], descriptor: &[u8]) -> Result {
        let is_valid_name = is_method_name(name) && (name.starts_with(b"<") || self.is_member_name_allowed(name));
        ensure!(self, is_valid_name, "Illegal method name \"{}\"", DisplayUtf8(name));
        let is_legal = parse_return_descriptor(descriptor).is_some_and(|result| match name {
            b"<clinit>" if self.major >= JAVA_7 => descriptor == b"()V",
            b"<clinit>" | b"<init>" => result == b"V",
            _ => true,
        });
        let is_legal = is_legal && self.is_descriptor_allowed(descriptor);
        ensure!(
            self,
            is_legal,
            "Method \"{}\" has illegal signature \"{}\"",
            DisplayUtf8(name),
            DisplayUtf8(descriptor)
        );
        Ok(())
    }
}
