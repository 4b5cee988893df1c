//! Modified UTF-8: each UTF-16 code unit is encoded separately, and NUL takes two bytes.
//!
//! Unpaired surrogates are legal, so conversion to a Java string never uses `str`.

use std::fmt::{self, Display, Write};

use smallvec::SmallVec;

/// The UTF-16 units of `bytes`. A malformed byte becomes U+FFFD.
pub fn decode_to_utf16(mut bytes: &[u8]) -> impl Iterator<Item = u16> + Clone {
    std::iter::from_fn(move || {
        bytes.first()?;
        let (unit, len) = decode_first_unit(bytes).unwrap_or((0xFFFD, 1));
        bytes = &bytes[len..];
        Some(unit)
    })
}

/// Returns the first code unit and its encoded length, or `None` if the encoding is malformed.
#[inline]
pub(super) fn decode_first_unit(bytes: &[u8]) -> Option<(u16, usize)> {
    let get_low_bits = |byte: u8, count: u32| u16::from(byte) & ((1 << count) - 1);
    match *bytes {
        [a @ 0x01..=0x7F, ..] => Some((a.into(), 1)),
        [a @ 0xC0..=0xDF, b @ 0x80..=0xBF, ..] => Some((get_low_bits(a, 5) << 6 | get_low_bits(b, 6), 2)),
        [a @ 0xE0..=0xEF, b @ 0x80..=0xBF, c @ 0x80..=0xBF, ..] => {
            Some((get_low_bits(a, 4) << 12 | get_low_bits(b, 6) << 6 | get_low_bits(c, 6), 3))
        }
        _ => None,
    }
}

/// Encodes UTF-16 units.
pub fn encode_from_utf16(units: impl IntoIterator<Item = u16>) -> Vec<u8> {
    let units = units.into_iter();
    let mut bytes = Vec::with_capacity(units.size_hint().0);
    let continuation = |bits: u16| 0x80 | (bits & 0x3F) as u8;
    for unit in units {
        match unit {
            0x01..=0x7F => bytes.push(unit as u8),
            0 | 0x80..=0x7FF => bytes.extend([0xC0 | (unit >> 6) as u8, continuation(unit)]),
            _ => bytes.extend([0xE0 | (unit >> 12) as u8, continuation(unit >> 6), continuation(unit)]),
        }
    }
    bytes
}

/// Converts an internal name to its external form by replacing slashes with dots.
pub fn to_external_name(name: &[u8]) -> SmallVec<u8, 128> {
    name.iter().map(|&byte| if byte == b'/' { b'.' } else { byte }).collect()
}

fn iter_chars(bytes: &[u8]) -> impl Iterator<Item = char> {
    char::decode_utf16(decode_to_utf16(bytes)).map(|c| c.unwrap_or(char::REPLACEMENT_CHARACTER))
}

/// Displays modified UTF-8 verbatim.
#[derive(Clone, Copy, Debug)]
pub struct DisplayUtf8<'a>(pub &'a [u8]);

/// Displays an internal class name with dots, as in `java.lang.String`.
#[derive(Clone, Copy, Debug)]
pub struct ExternalName<'a>(pub &'a [u8]);

impl Display for DisplayUtf8<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match str::from_utf8(self.0) {
            Ok(text) if text.is_ascii() => f.write_str(text),
            _ => iter_chars(self.0).try_for_each(|c| f.write_char(c)),
        }
    }
}

impl Display for ExternalName<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        DisplayUtf8(&to_external_name(self.0)).fmt(f)
    }
}
