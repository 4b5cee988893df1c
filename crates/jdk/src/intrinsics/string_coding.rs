//! Intrinsics for charset encoding and decoding, string compression and inflation, and case conversion.

use unstack_classfile::FieldType;
use unstack_heap::{ArrayView, Ref};
use unstack_runtime::JavaString::{Latin1, Utf16};
use unstack_runtime::{Class, Thread, get_reference};

use super::adapter::{Object, TypedIntrinsic, make_intrinsic};
use super::string_slice::{
    StringRef, StringSlice, as_string, check_scratch_size, new_mapped_string, try_initialize_string,
};

pub fn decode_string(thread: &Thread, string: StringRef, bytes: &[u8], charset: &Class) -> Option<()> {
    match charset.name.strip_prefix(b"sun/nio/cs/").filter(|_| charset.loader.is_boot())? {
        b"ISO_8859_1" => try_initialize_string(thread, string, &[Latin1(bytes)]),
        b"UTF_8" | b"US_ASCII" if bytes.is_ascii() => try_initialize_string(thread, string, &[Latin1(bytes)]),
        // The copy prevents a concurrent write to `bytes` from invalidating the UTF-8 after validation.
        b"UTF_8" => {
            check_scratch_size(3 * bytes.len())?;
            let units: Vec<u16> = String::from_utf8(bytes.to_vec()).ok()?.encode_utf16().collect();
            try_initialize_string(thread, string, &[Utf16(&units)])
        }
        _ => None,
    }
}

/// Bails out if `text` has an unpaired surrogate.
pub fn encode_utf8<'t>(thread: &'t Thread, text: StringSlice) -> Option<Ref<'t>> {
    let copy_to_array = |bytes: &[u8]| {
        thread.try_new_primitive_array(FieldType::Byte, bytes.len(), |array| array.copy_from_slice(bytes))
    };
    match text {
        Latin1(bytes) if bytes.is_ascii() => copy_to_array(bytes),
        _ if check_scratch_size(3 * text.len()).is_none() => None,
        Latin1(bytes) => copy_to_array(bytes.iter().map(|&byte| char::from(byte)).collect::<String>().as_bytes()),
        Utf16(units) => copy_to_array(String::from_utf16(units).ok()?.as_bytes()),
    }
}

/// The inner loops of `StringCoding`, `StringLatin1` and `StringUTF16`, which charset coders and builders call.
pub fn find_intrinsic(class: &str, name: &str, parameters: &str) -> Option<TypedIntrinsic> {
    Some(match (class, name, parameters) {
        ("StringCoding", "hasNegatives", _) => make_intrinsic!(|bytes: ArrayView<u8>, start: usize, count: usize| {
            Some(!bytes.get(start..start + count)?.is_ascii())
        }),
        ("StringCoding", "countPositives", _) => make_intrinsic!(|bytes: ArrayView<u8>, start: usize, count: usize| {
            Some(count_leading_matches(bytes.get(start..start + count)?, |byte| byte < 0x80) as i32)
        }),
        ("StringCoding", "implEncodeAsciiArray", _) => make_intrinsic!(encode_prefix::<0x7F>),
        ("ISO_8859_1$Encoder", "implEncodeISOArray", _) => make_intrinsic!(encode_prefix::<0xFF>),
        ("StringUTF16", "compress", "[CI[BII") => {
            make_intrinsic!(|chars: ArrayView<u16>,
                             source_start: usize,
                             bytes: ArrayView<u8>,
                             target_start: usize,
                             count: usize| {
                // The return value on failure differs between JDK versions.
                (!Utf16(chars.get(source_start..source_start + count)?).has_non_latin1())
                    .then(|| encode_prefix::<0xFF>(chars, source_start, bytes, target_start, count))?
            },)
        }
        ("StringLatin1", "inflate", "[BI[CII") => {
            make_intrinsic!(|bytes: ArrayView<u8>,
                             source_start: usize,
                             chars: ArrayView<u16>,
                             target_start: usize,
                             count: usize| {
                // SAFETY: the only other slice is of `bytes`, which has another element type.
                let chars = unsafe { chars.as_mut_slice() }.get_mut(target_start..target_start + count)?;
                bytes.get(source_start..source_start + count).map(|bytes| Latin1(bytes).write_utf16(chars))
            },)
        }
        ("StringLatin1", "inflate", "[BI[BII") => {
            make_intrinsic!(|bytes: ArrayView<u8>,
                             source_start: usize,
                             value: ArrayView<u8>,
                             target_start: usize,
                             count: usize| {
                (bytes.get_object() != value.get_object()).then_some(())?;
                // SAFETY: the only other slice is of `bytes`, which is another array.
                let value = unsafe { value.as_mut_slice() };
                let units = bytemuck::try_cast_slice_mut(value).ok()?.get_mut(target_start..target_start + count)?;
                bytes.get(source_start..source_start + count).map(|bytes| Latin1(bytes).write_utf16(units))
            },)
        }
        ("StringLatin1", "toLowerCase", _) => {
            make_intrinsic!(|thread: &Thread, this: StringRef, _: Ref, Object(locale): Object| {
                convert_case(thread, this, locale, u8::is_ascii_uppercase, u8::to_ascii_lowercase)
            })
        }
        ("StringLatin1", "toUpperCase", _) => {
            make_intrinsic!(|thread: &Thread, this: StringRef, _: Ref, Object(locale): Object| {
                convert_case(thread, this, locale, u8::is_ascii_lowercase, u8::to_ascii_uppercase)
            })
        }
        ("StringUTF16", "getChar", _) => make_intrinsic!(|value: ArrayView<u8>, index: usize| {
            StringSlice::from_value_and_coder(&value, 1)?.get_code_unit(index)
        }),
        ("StringUTF16", "putChar", _) => make_intrinsic!(|value: ArrayView<u8>, index: usize, unit: u16| {
            // SAFETY: no other slice is live.
            let value = unsafe { value.as_mut_slice() };
            value.get_mut(2 * index..2 * index + 2).map(|destination| destination.copy_from_slice(&unit.to_ne_bytes()))
        }),
        _ => return None,
    })
}

/// Counts the leading `elements` that satisfy `predicate`.
fn count_leading_matches<T: Copy>(elements: &[T], predicate: impl Fn(T) -> bool) -> usize {
    let is_matching_chunk =
        |chunk: &&[T; 16]| chunk.iter().fold(true, |all_match, &element| all_match & predicate(element));
    let chunked_count = 16 * elements.as_chunks().0.iter().take_while(is_matching_chunk).count();
    chunked_count + elements[chunked_count..].iter().take_while(|&&element| predicate(element)).count()
}

/// Copies `chars` to `bytes` up to the first code unit that exceeds `MAX`, and returns the number copied.
fn encode_prefix<const MAX: u16>(
    chars: ArrayView<u16>,
    source_start: usize,
    bytes: ArrayView<u8>,
    target_start: usize,
    count: usize,
) -> Option<i32> {
    // SAFETY: the only other slice is of `chars`, which has another element type.
    let bytes = unsafe { bytes.as_mut_slice() };
    let (chars, bytes) =
        (chars.get(source_start..source_start + count)?, bytes.get_mut(target_start..target_start + count)?);
    let count = count_leading_matches(chars, |unit| unit <= MAX);
    Utf16(&chars[..count]).write_latin1(bytes);
    Some(count as i32)
}

fn convert_case<'t>(
    thread: &'t Thread,
    this: StringRef<'t>,
    locale: Ref,
    needs_conversion: impl Fn(&u8) -> bool,
    convert: impl Fn(&u8) -> u8,
) -> Option<Ref<'t>> {
    let bytes = this.get_text()?.as_latin1().filter(|bytes| bytes.is_ascii())?;
    if !bytes.iter().any(needs_conversion) {
        return Some(this.get_object());
    }
    let Object(base_locale) = Object::from_ref(get_reference!(locale, baseLocale))?;
    let language = as_string(get_reference!(base_locale, language))?;
    (!matches!(language, Latin1(b"tr" | b"az" | b"lt"))).then_some(())?;
    new_mapped_string(thread, bytes, convert)
}
