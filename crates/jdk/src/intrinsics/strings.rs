//! Intrinsics for `String` and `Character`.

use smallvec::SmallVec;
use unstack_classfile::FieldType;
use unstack_heap::{ArrayView, Ref};
use unstack_runtime::JavaString::{self, Latin1, Utf16};
use unstack_runtime::{Class, Thread, get_vm, locate_field, locate_field_unchecked};

use super::adapter::{Object, TypedIntrinsic, make_intrinsic};
use super::string_coding::{decode_string, encode_utf8};
use super::string_slice::{
    StringRef, StringSlice, as_string, check_scratch_size, compute_polynomial_hash, find_mismatch, new_mapped_string,
    new_string, to_java_index, try_initialize_string,
};

/// A slice is stored once in the list of operands, and again with its separator in the list that is joined.
const SCRATCH_SIZE_PER_SLICE: usize = 3 * size_of::<StringSlice>();

/// `parameters` is the descriptor's parameter list, with each `java/lang/` prefix removed.
pub fn find_string_intrinsic(name: &str, parameters: &str) -> Option<TypedIntrinsic> {
    Some(match (name, parameters) {
        ("charAt", _) => make_intrinsic!(JavaString::get_code_unit),
        ("codePointAt", "I") => {
            make_intrinsic!(|this: JavaString, index: usize| this.get_code_unit(index).filter(is_non_surrogate))
        }
        ("equals", _) => make_intrinsic!(is_equal_string),
        ("hashCode", _) => make_intrinsic!(get_hash_code),
        ("compareTo", "LString;") => make_intrinsic!(compare_strings),
        ("equalsIgnoreCase", _) => make_intrinsic!(|this: JavaString, other: JavaString| {
            is_equal_ignoring_case(this.as_latin1()?, other.as_latin1()?)
        }),
        ("startsWith", "LString;") => {
            make_intrinsic!(|this: JavaString, prefix: JavaString| has_substring_at(this, prefix, 0))
        }
        ("startsWith", "LString;I") => make_intrinsic!(has_substring_at),
        ("endsWith", _) => make_intrinsic!(|this: JavaString, end: JavaString| {
            has_substring_at(this, end, this.len().saturating_sub(end.len()))
        }),
        ("regionMatches", "ILString;II") => {
            make_intrinsic!(|this: JavaString, offset: usize, other: JavaString, from_index: usize, count: usize| {
                has_substring_at(this, other.get_subslice(from_index..from_index + count)?, offset)
            },)
        }
        ("regionMatches", "ZILString;II") => {
            make_intrinsic!(|this: JavaString,
                             ignores_case: bool,
                             offset: usize,
                             other: JavaString,
                             from_index: usize,
                             count: usize| {
                let (region, other_region) = (
                    this.get_subslice(offset..offset + count)?.as_latin1()?,
                    other.get_subslice(from_index..from_index + count)?.as_latin1()?,
                );
                if ignores_case { is_equal_ignoring_case(region, other_region) } else { Some(region == other_region) }
            },)
        }
        ("indexOf", "I") => make_intrinsic!(|this: JavaString, unit: u32| find_code_unit(this, unit, 0)),
        ("indexOf", "II") => make_intrinsic!(find_code_unit),
        ("indexOf", "LString;") => {
            make_intrinsic!(|this: JavaString, substring: JavaString| find_substring(this, substring, 0))
        }
        ("indexOf", "LString;I") => make_intrinsic!(find_substring),
        ("contains", _) => make_intrinsic!(|this: JavaString, substring: Ref| {
            Some(find_substring(this, as_string(substring)?, 0)? >= 0)
        }),
        ("lastIndexOf", "I") => {
            make_intrinsic!(|this: JavaString, unit: u32| find_last_code_unit(this, unit, this.len()))
        }
        ("lastIndexOf", "II") => make_intrinsic!(find_last_code_unit),
        ("lastIndexOf", "LString;") => make_intrinsic!(|this: JavaString, substring: JavaString| {
            Some(to_java_index(memchr::memmem::rfind(this.as_latin1()?, substring.as_latin1()?)))
        }),
        ("substring", "I") => make_intrinsic!(|thread: &Thread, this: StringRef, start: usize| {
            get_substring(thread, this, start, this.get_text()?.len())
        }),
        ("substring" | "subSequence", "II") => make_intrinsic!(get_substring),
        ("trim", _) => make_intrinsic!(|thread: &Thread, this: StringRef| {
            let bytes = this.get_text()?.as_latin1()?;
            let is_not_space = |&byte: &u8| byte > b' ';
            get_substring(thread, this, bytes.iter().position(is_not_space)?, bytes.iter().rposition(is_not_space)? + 1)
        }),
        ("concat", _) => make_intrinsic!(|thread: &Thread, this: JavaString, other: JavaString| {
            (this.len() > 0 && other.len() > 0).then(|| new_string(thread, &[this, other]))
        }),
        ("replace", "CC") => make_intrinsic!(replace_char),
        ("replace", "LCharSequence;LCharSequence;") => make_intrinsic!(replace_substring),
        ("split", "LString;I") => make_intrinsic!(split_string),
        ("repeat", _) => make_intrinsic!(|thread: &Thread, this: JavaString, count: usize| {
            (2..1000).contains(&count).then(|| new_string(thread, &smallvec::from_elem::<_, 16>(this, count)))
        }),
        ("join", "LString;LString;LString;[LString;I") => make_intrinsic!(join_strings),
        ("toCharArray", _) => make_intrinsic!(|thread: &Thread, this: JavaString| {
            thread.try_new_primitive_array(FieldType::Char, this.len(), |chars| this.write_utf16(chars))
        }),
        ("getChars", _) => {
            make_intrinsic!(|this: JavaString, start: usize, end: usize, target: ArrayView<u16>, offset: usize| {
                // SAFETY: the only slice is `this`, which borrows a `byte[]`.
                unsafe { copy_chars(this, start, end, target, offset) }
            })
        }
        ("<init>", "[C") => make_intrinsic!(|thread: &Thread, this: StringRef, chars: ArrayView<u16>| {
            try_initialize_string(thread, this, &[Utf16(&chars)])
        }),
        ("<init>", "[CII") => {
            make_intrinsic!(|thread: &Thread, this: StringRef, chars: ArrayView<u16>, start: usize, count: usize| {
                try_initialize_string(thread, this, &[Utf16(chars.get(start..start + count)?)])
            })
        }
        ("<init>", "[BIILjava/nio/charset/Charset;") => {
            make_intrinsic!(|thread: &Thread,
                             this: StringRef,
                             bytes: ArrayView<u8>,
                             start: usize,
                             count: usize,
                             Object(charset): Object| {
                decode_string(thread, this, bytes.get(start..start + count)?, Class::from_object(charset))
            },)
        }
        ("encodeUTF8", "B[BZ") => make_intrinsic!(|thread: &Thread, coder: u8, value: ArrayView<u8>| {
            encode_utf8(thread, StringSlice::from_value_and_coder(&value, coder)?)
        }),
        ("valueOf", "C") => make_intrinsic!(|thread: &Thread, unit: u16| new_string(thread, &[Utf16(&[unit])])),
        ("intern", _) => make_intrinsic!(|thread: &Thread, this: StringRef| this
            .get_text()
            .map(|_| thread.intern_string(this.get_object()))),
        _ => return None,
    })
}

/// `getChars` of a string or a builder, whose characters are `text`.
///
/// # Safety
/// No slice of `target` may be live.
#[inline(always)]
pub unsafe fn copy_chars(
    text: StringSlice,
    start: usize,
    end: usize,
    target: ArrayView<u16>,
    offset: usize,
) -> Option<()> {
    let substring = text.get_subslice(start..end)?;
    // SAFETY: guaranteed by the caller.
    let target = unsafe { target.as_mut_slice() };
    target.get_mut(offset..offset + substring.len()).map(|target| substring.write_utf16(target))
}

/// Whether the UTF-16 code unit `unit` is a complete code point.
fn is_non_surrogate(unit: &u16) -> bool {
    !(0xD800..0xE000).contains(unit)
}

#[inline]
pub fn get_hash_code(this: StringRef) -> Option<i32> {
    let string = this.get_object();
    // SAFETY: a string has the `int` field `hash`.
    let cached_hash = unsafe { locate_field_unchecked!(string, hash).load_unchecked() };
    if cached_hash != 0 || locate_field!(string, hashIsZero).load::<u8>() != 0 {
        return Some(cached_hash);
    }
    let hash = match this.get_text()? {
        Latin1(bytes) => compute_polynomial_hash(0, bytes),
        Utf16(units) => compute_polynomial_hash(0, units),
    };
    match hash {
        0 => locate_field!(string, hashIsZero).store(1u8),
        _ => locate_field!(string, hash).store(hash),
    }
    Some(hash)
}

/// `String.equals`.
#[inline(always)]
pub fn is_equal_string(this: StringRef, other: Ref) -> Option<bool> {
    if this.get_object() == other {
        return Some(true);
    }
    let Some(other) = StringRef::from_ref(other) else { return Some(false) };
    Some(this.get_text()? == other.get_text()?)
}

fn compare_strings(this: JavaString, other: JavaString) -> i32 {
    let difference = match (this, other) {
        (Latin1(a), Latin1(b)) => find_mismatch(a, b).map(|index| i32::from(a[index]) - i32::from(b[index])),
        _ => this
            .iter_code_units()
            .zip(other.iter_code_units())
            .map(|(a, b)| i32::from(a) - i32::from(b))
            .find(|&delta| delta != 0),
    };
    difference.unwrap_or(this.len() as i32 - other.len() as i32)
}

fn is_equal_ignoring_case(a: &[u8], b: &[u8]) -> Option<bool> {
    (a.len() != b.len() || (a.is_ascii() && b.is_ascii())).then(|| a.eq_ignore_ascii_case(b))
}

fn has_substring_at(this: JavaString, substring: JavaString, offset: usize) -> Option<bool> {
    Some(match (this.get_subslice(offset..offset + substring.len()), substring) {
        (None, _) => false,
        (Some(Latin1(region)), Latin1(substring)) => region.first() == substring.first() && region == substring,
        (Some(region), _) => region.iter_code_units().eq(substring.iter_code_units()),
    })
}

fn find_code_unit(this: JavaString, unit: u32, from_index: usize) -> Option<i32> {
    let index = match this.get_subslice(from_index..this.len())? {
        Latin1(bytes) => memchr::memchr(unit.try_into().ok()?, bytes),
        Utf16(units) => u16::try_from(unit).map(|unit| units.iter().position(|&candidate| candidate == unit)).ok()?,
    };
    Some(to_java_index(index.map(|index| from_index + index)))
}

fn find_last_code_unit(this: JavaString, unit: u32, from_index: usize) -> Option<i32> {
    let bytes = this.as_latin1()?;
    Some(to_java_index(memchr::memrchr(unit.try_into().ok()?, &bytes[..bytes.len().min(from_index + 1)])))
}

pub fn find_substring(this: StringSlice, substring: StringSlice, from_index: usize) -> Option<i32> {
    let index = match (this.get_subslice(from_index..this.len())?, substring) {
        (Latin1(bytes), Latin1(&[byte])) => memchr::memchr(byte, bytes),
        // On short inputs the setup cost of `memmem` exceeds the cost of the search.
        (Latin1(bytes), Latin1(substring @ [first, ..])) if bytes.len() < 256 => {
            memchr::memchr_iter(*first, bytes).find(|&offset| bytes[offset..].starts_with(substring))
        }
        (Latin1(bytes), Latin1(substring)) => memchr::memmem::find(bytes, substring),
        (remainder, _) => (0..=remainder.len()).find(|&offset| {
            remainder.get_code_unit(offset) == substring.get_code_unit(0)
                && remainder
                    .get_subslice(offset..offset + substring.len())
                    .is_some_and(|region| region.iter_code_units().eq(substring.iter_code_units()))
                || substring.len() == 0
        }),
    };
    Some(to_java_index(index.map(|index| from_index + index)))
}

fn get_substring<'t>(thread: &'t Thread, this: StringRef<'t>, start: usize, end: usize) -> Option<Ref<'t>> {
    let text = this.get_text()?;
    let substring = text.get_subslice(start..end)?;
    if substring.len() == text.len() { Some(this.get_object()) } else { new_string(thread, &[substring]) }
}

fn replace_char<'t>(thread: &'t Thread, this: StringRef<'t>, old: u16, new: u16) -> Option<Ref<'t>> {
    let (bytes, old, new) = (this.get_text()?.as_latin1()?, u8::try_from(old).ok()?, u8::try_from(new).ok()?);
    if old == new || memchr::memchr(old, bytes).is_none() {
        return Some(this.get_object());
    }
    new_mapped_string(thread, bytes, |&byte| if byte == old { new } else { byte })
}

/// Splits `text` at each occurrence of `separator`. Bails out if `separator` is empty.
fn split_at_separator<'a>(text: StringSlice<'a>, separator: StringSlice) -> Option<SmallVec<StringSlice<'a>, 16>> {
    let (mut slices, mut start) = (SmallVec::new(), 0);
    while let Ok(end) = usize::try_from(find_substring(text, separator, start).filter(|_| separator.len() > 0)?) {
        check_scratch_size(slices.len() * SCRATCH_SIZE_PER_SLICE)?;
        slices.push(text.get_subslice(start..end)?);
        start = end + separator.len();
    }
    slices.push(text.get_subslice(start..text.len())?);
    Some(slices)
}

/// Allocates the string of `prefix`, `slices` delimited by `separator`, and `suffix`.
fn join_slices<'t>(
    thread: &'t Thread,
    [prefix, suffix]: [StringSlice; 2],
    separator: StringSlice,
    slices: &[StringSlice],
) -> Option<Ref<'t>> {
    let mut joined_slices = SmallVec::<StringSlice, 24>::new();
    for (index, &slice) in slices.iter().enumerate() {
        joined_slices.extend(&[if index == 0 { prefix } else { separator }, slice]);
    }
    joined_slices.push(suffix);
    new_string(thread, &joined_slices).filter(|_| !slices.is_empty())
}

fn replace_substring<'t>(thread: &'t Thread, this: StringRef<'t>, old: Ref, new: Ref) -> Option<Ref<'t>> {
    let (old, new) = (as_string(old)?, as_string(new)?);
    // If `old` and `new` are the same single character, the JDK may return `this`.
    let slices = split_at_separator(this.get_text()?, old).filter(|_| old != new)?;
    if slices.len() == 1 { Some(this.get_object()) } else { join_slices(thread, [Latin1(b""); 2], new, &slices) }
}

fn join_strings<'t>(
    thread: &'t Thread,
    prefix: JavaString,
    suffix: JavaString,
    separator: JavaString,
    Object(strings): Object,
    count: usize,
) -> Option<Ref<'t>> {
    check_scratch_size(count * SCRATCH_SIZE_PER_SLICE)?;
    let slices = strings.get_element_slots().get(..count)?.iter().map(|slot| as_string(slot.get(thread)));
    join_slices(thread, [prefix, suffix], separator, &slices.collect::<Option<SmallVec<StringSlice, 16>>>()?)
}

/// Handles only a `pattern` of one character that is not a regular expression metacharacter.
fn split_string<'t>(thread: &'t Thread, this: JavaString, pattern: JavaString, limit: i32) -> Option<Ref<'t>> {
    matches!(pattern, Latin1([byte]) if limit == 0 && !b".$|()[{^?*+\\".contains(byte)).then_some(())?;
    let slices = split_at_separator(this, pattern).filter(|slices| slices.len() > 1)?;
    let slices = &slices[..=slices.iter().rposition(|slice| slice.len() > 0)?];
    let array = thread.try_new_array(get_vm().get_well_known().string.find_array_class()?, slices.len())?;
    for (slot, slice) in array.get_element_slots().iter().zip(slices) {
        thread.mutator.store_reference(slot, new_string(thread, &[*slice])?);
    }
    Some(array)
}

/// `Character`'s predicates and case mappings, for ASCII.
pub fn find_character_intrinsic(name: &str, parameters: &str) -> Option<TypedIntrinsic> {
    fn to_ascii(unit: u32) -> Option<u8> {
        u8::try_from(unit).ok().filter(u8::is_ascii)
    }
    fn is_identifier_start(byte: u8) -> bool {
        byte.is_ascii_alphabetic() || byte == b'_' || byte == b'$'
    }
    if (name, parameters) == ("codePointAt", "[CII") {
        return Some(make_intrinsic!(|chars: ArrayView<u16>, index: usize, end: usize| {
            Utf16(chars.get(..end)?).get_code_unit(index).filter(is_non_surrogate)
        }));
    }
    Some(match matches!(parameters, "C" | "I").then_some(name)? {
        "isLetter" | "isAlphabetic" => make_intrinsic!(|unit: u32| Some(to_ascii(unit)?.is_ascii_alphabetic())),
        "isDigit" => make_intrinsic!(|unit: u32| Some(to_ascii(unit)?.is_ascii_digit())),
        "isLetterOrDigit" => make_intrinsic!(|unit: u32| Some(to_ascii(unit)?.is_ascii_alphanumeric())),
        "isUpperCase" => make_intrinsic!(|unit: u32| Some(to_ascii(unit)?.is_ascii_uppercase())),
        "isLowerCase" => make_intrinsic!(|unit: u32| Some(to_ascii(unit)?.is_ascii_lowercase())),
        "isWhitespace" => make_intrinsic!(|unit: u32| Some(matches!(to_ascii(unit)?, 0x09..=0x0D | 0x1C..=0x20))),
        "isJavaIdentifierStart" => make_intrinsic!(|unit: u32| to_ascii(unit).map(is_identifier_start)),
        "isJavaIdentifierPart" => make_intrinsic!(|unit: u32| {
            to_ascii(unit)
                .filter(|byte| !byte.is_ascii_control())
                .map(|byte| is_identifier_start(byte) || byte.is_ascii_digit())
        }),
        "toLowerCase" => make_intrinsic!(|unit: u32| Some(to_ascii(unit)?.to_ascii_lowercase())),
        "toUpperCase" => make_intrinsic!(|unit: u32| Some(to_ascii(unit)?.to_ascii_uppercase())),
        _ => return None,
    })
}
