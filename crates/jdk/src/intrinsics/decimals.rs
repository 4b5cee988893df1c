//! Intrinsics for decimal formatting and parsing.

use std::fmt::NumBuffer;
use std::str::FromStr;

use unstack_config::get_jdk;
use unstack_heap::Ref;
use unstack_runtime::JavaString::{self, Latin1};
use unstack_runtime::Thread;

use super::adapter::{TypedIntrinsic, make_intrinsic};
use super::string_slice::{StringSlice, format_integer, new_string};

/// Rust's parser saturates exponents, which is exact only if the numeral has too few digits to offset a large one.
const MAX_NUMERAL_LENGTH: usize = 1000;

pub fn find_intrinsic(class: &str, name: &str, parameters: &str) -> Option<TypedIntrinsic> {
    Some(match (class, name, parameters) {
        ("Integer", "toString", "I") => make_intrinsic!(integer_to_string::<i32>),
        ("Long", "toString", "J") => make_intrinsic!(integer_to_string::<i64>),
        ("Double", "toString", "D") => make_intrinsic!(float_to_string::<f64>),
        ("Float", "toString", "F") => make_intrinsic!(float_to_string::<f32>),
        ("Integer", "parseInt", "LString;I") => {
            make_intrinsic!(|text: JavaString, radix: i32| parse_number::<i32>(text).filter(|_| radix == 10))
        }
        ("Long", "parseLong", "LString;I") => {
            make_intrinsic!(|text: JavaString, radix: i32| parse_number::<i64>(text).filter(|_| radix == 10))
        }
        ("Double", "parseDouble", _) => make_intrinsic!(parse_number::<f64>),
        ("Float", "parseFloat", _) => make_intrinsic!(parse_number::<f32>),
        _ => return None,
    })
}

fn integer_to_string<T: Into<i64>>(thread: &Thread, number: T) -> Option<Ref<'_>> {
    new_string(thread, &[format_integer(&mut NumBuffer::new(), number.into())])
}

/// Bails out on zero, for which the JDK may return a shared constant.
fn float_to_string<T: zmij::Float + Into<f64> + Copy>(thread: &Thread, number: T) -> Option<Ref<'_>> {
    (number.into() != 0.0).then_some(())?;
    new_string(thread, &[format_shortest(&mut zmij::Buffer::new(), number)?])
}

/// Formats `number` with the shortest digits that round-trip, if Java uses no exponent for it. JDK 17 may produce
/// other digits when their count exceeds the type's decimal precision.
pub fn format_shortest<T: zmij::Float + Into<f64> + Copy>(
    buffer: &mut zmij::Buffer,
    number: T,
) -> Option<StringSlice<'_>> {
    let magnitude = number.into().abs();
    let text = (magnitude == 0.0 || (1e-3..1e7).contains(&magnitude)).then(|| buffer.format_finite(number))?;
    let precision = if size_of::<T>() == 4 { f32::DIGITS } else { f64::DIGITS } as usize;
    let significant_digit_count = text.trim_start_matches(['-', '0', '.']).bytes().filter(u8::is_ascii_digit).count();
    (get_jdk().version > 17 || significant_digit_count <= precision).then_some(Latin1(text.as_bytes()))
}

/// Rust and Java parse finite decimal numerals identically, but use different names for infinity.
fn parse_number<T: FromStr>(text: JavaString) -> Option<T> {
    let bytes = text
        .as_latin1()
        .filter(|bytes| bytes.len() <= MAX_NUMERAL_LENGTH && bytes.last().is_some_and(u8::is_ascii_digit))?;
    str::from_utf8(bytes).ok()?.parse().ok()
}
