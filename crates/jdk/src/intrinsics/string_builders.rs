//! Intrinsics for `StringBuilder` and, through `AbstractStringBuilder`, for `StringBuffer`.

use std::fmt::NumBuffer;

use unstack_classfile::FieldType;
use unstack_heap::{ArrayView, Ref};
use unstack_runtime::JavaString::{self, Latin1, Utf16};
use unstack_runtime::{Thread, locate_field_unchecked};

use super::adapter::{Object, TypedIntrinsic, define_instance_type, make_intrinsic};
use super::decimals::format_shortest;
use super::string_slice::{StringSlice, as_string, format_integer, new_string};
use super::strings::{copy_chars, find_substring};

pub fn find_intrinsic(name: &str, parameters: &str) -> Option<TypedIntrinsic> {
    Some(match (name, parameters) {
        ("append", "LString;") => {
            make_intrinsic!(|thread: &Thread, this: Builder, text: JavaString| append_slice(thread, this, text))
        }
        ("append", "LObject;" | "LCharSequence;") => {
            make_intrinsic!(|thread: &Thread, this: Builder, text: Ref| append_slice(thread, this, as_string(text)?))
        }
        ("append", "LCharSequence;II") => {
            make_intrinsic!(|thread: &Thread, this: Builder, text: Ref, start: usize, end: usize| {
                append_slice(thread, this, as_string(text)?.get_subslice(start..end)?)
            })
        }
        ("append", "C") => make_intrinsic!(append_char),
        ("append", "I") => make_intrinsic!(append_number::<i32>),
        ("append", "J") => make_intrinsic!(append_number::<i64>),
        // JDK 25 first reserves capacity for the longest possible numeral.
        ("append", "D") if unstack_config::get_jdk().version < 25 => {
            make_intrinsic!(|thread: &Thread, this: Builder, number: f64| {
                append_slice(thread, this, format_shortest(&mut zmij::Buffer::new(), number)?)
            })
        }
        ("append", "[C") => {
            make_intrinsic!(|thread: &Thread, this: Builder, chars: ArrayView<u16>| append_slice(
                thread,
                this,
                Utf16(&chars)
            ))
        }
        ("append", "[CII") => {
            make_intrinsic!(|thread: &Thread, this: Builder, chars: ArrayView<u16>, start: usize, count: usize| {
                append_slice(thread, this, Utf16(chars.get(start..start + count)?))
            })
        }
        ("charAt", _) => make_intrinsic!(|this: Builder, index: usize| this.get_text()?.get_code_unit(index)),
        ("getChars", _) => {
            make_intrinsic!(|this: Builder, start: usize, end: usize, target: ArrayView<u16>, offset: usize| {
                // SAFETY: the only slice is the builder's text, which borrows a `byte[]`.
                unsafe { copy_chars(this.get_text()?, start, end, target, offset) }
            })
        }
        ("indexOf", "LString;I") => {
            make_intrinsic!(|this: Builder, substring: JavaString, from_index: usize| {
                find_substring(this.get_text()?, substring, from_index)
            })
        }
        ("substring", "II") => make_intrinsic!(|thread: &Thread, this: Builder, start: usize, end: usize| {
            new_string(thread, &[this.get_text()?.get_subslice(start..end)?])
        }),
        ("reverse", _) => make_intrinsic!(|this: Builder| {
            let (value, coder, count) = this.read_fields()?;
            // SAFETY: no other slice is live.
            unsafe { value.as_mut_slice() }.get_mut(..count).filter(|_| coder == 0)?.reverse();
            Some(this.0)
        }),
        ("toString", _) => {
            make_intrinsic!(|thread: &Thread, this: Builder| new_string(thread, &[this.get_text()?]))
        }
        _ => return None,
    })
}

define_instance_type!(Builder: "java/lang/AbstractStringBuilder" | "java/lang/StringBuilder");

impl<'t> Builder<'t> {
    /// Returns the `value`, `coder` and `count` fields. Threads may race on the builder, so each field is read once
    /// and the three may be inconsistent.
    #[inline(always)]
    fn read_fields(self) -> Option<(ArrayView<'t, u8>, u8, usize)> {
        // SAFETY: `AbstractStringBuilder` declares these fields as `byte[]`, `byte` and `int`.
        unsafe {
            let Object(value) = Object::from_ref(locate_field_unchecked!(self.0, value).load_reference_unchecked())?;
            let coder = locate_field_unchecked!(self.0, coder).load_unchecked();
            let count = locate_field_unchecked!(self.0, count).load_unchecked::<u32>();
            Some((value.as_array_unchecked(), coder, count as usize))
        }
    }

    #[inline(always)]
    fn set_count(self, count: usize) {
        // SAFETY: `AbstractStringBuilder` declares the `int` field `count`.
        unsafe { locate_field_unchecked!(self.0, count).store_unchecked(count as u32) }
    }

    #[inline(always)]
    fn get_text(self) -> Option<StringSlice<'t>> {
        let (value, coder, count) = self.read_fields()?;
        StringSlice::from_value_and_coder(value.as_slice(), coder)?.get_subslice(0..count)
    }

    /// Replaces the `value` array by a copy of `old_value` with `size` bytes.
    fn grow_value_array(self, thread: &'t Thread, old_value: &[u8], size: usize) -> Option<ArrayView<'t, u8>> {
        let fill = |value: &mut [u8]| value[..old_value.len()].copy_from_slice(old_value);
        let value = thread.try_new_primitive_array(FieldType::Byte, size, fill)?;
        // SAFETY: `AbstractStringBuilder` declares the field `value`.
        thread.mutator.store_reference(unsafe { locate_field_unchecked!(self.0, value) }.as_slot(), value);
        Some(value.as_array())
    }
}

/// Bails out if appending `slice` would change the coder of `builder`.
#[inline(always)]
fn append_slice<'t>(thread: &'t Thread, builder: Builder<'t>, slice: StringSlice) -> Option<Ref<'t>> {
    let (mut value, coder, count) = builder.read_fields()?;
    if if coder == 0 { slice.has_non_latin1() } else { value.len() % 2 != 0 } {
        return None;
    }
    let required_size = (count + slice.len()) << coder;
    if required_size > value.len() {
        value = builder.grow_value_array(thread, &value, required_size.max(2 * value.len() + (2 << coder)))?;
    }
    // SAFETY: the only other slice is `slice`. Every caller borrows it from a string, a `char[]` or the native stack,
    // and the JDK never shares a builder's array with a string.
    slice.write_with_coder(unsafe { value.as_mut_slice() }, coder, count);
    builder.set_count(count + slice.len());
    Some(builder.0)
}

fn append_char<'t>(thread: &'t Thread, this: Builder<'t>, unit: u16) -> Option<Ref<'t>> {
    match u8::try_from(unit) {
        Ok(byte) => append_slice(thread, this, Latin1(&[byte])),
        Err(_) => append_slice(thread, this, Utf16(&[unit])),
    }
}

fn append_number<'t, T: Into<i64>>(thread: &'t Thread, this: Builder<'t>, number: T) -> Option<Ref<'t>> {
    append_slice(thread, this, format_integer(&mut NumBuffer::new(), number.into()))
}
