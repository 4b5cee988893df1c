//! Java strings: reading, allocation and the string table.

use std::hash::BuildHasher;
use std::ops::Range;

use hashbrown::HashTable;
use parking_lot::Mutex;
use unstack_classfile::{FieldType, mutf8};
use unstack_heap::{Ref, RefSlot};

use self::JavaString::{Latin1, Utf16};
use crate::{Class, Handle, JResult, Thread, get_vm};

/// The borrowed characters of a string. Like a [`Ref`], it ends at the next safepoint.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum JavaString<'a> {
    Latin1(&'a [u8]),
    /// Has at least one character above U+00FF.
    Utf16(&'a [u16]),
}

impl<'a> JavaString<'a> {
    /// Borrows the characters of the non-null `java.lang.String` `string`. As on HotSpot, a string that no constructor
    /// has initialized is empty.
    #[inline]
    pub fn from_object(string: Ref<'a>) -> JavaString<'a> {
        assert!(Class::from_object(string) == get_vm().get_well_known().string, "the object is not a java.lang.String");
        // SAFETY: `string` is a string.
        unsafe { JavaString::from_object_unchecked(string) }.unwrap_or(Latin1(&[]))
    }

    /// Returns `None` if no constructor has initialized `string`.
    ///
    /// # Safety
    /// `string` must be a non-null `java.lang.String`.
    #[inline(always)]
    pub unsafe fn from_object_unchecked(string: Ref<'a>) -> Option<JavaString<'a>> {
        let well_known = get_vm().get_well_known();
        // SAFETY: a string has these fields, and `value` is a `byte[]` or null.
        unsafe {
            let value = Some(string.load_reference(well_known.string_value_offset)).filter(|value| !value.is_null())?;
            let coder = string.get_field_address(well_known.string_coder_offset).load();
            JavaString::from_value_and_coder(value.as_array_unchecked().as_slice(), coder)
        }
    }

    pub fn iter_code_units(self) -> impl Iterator<Item = u16> + Clone + 'a {
        let (latin1, utf16): (&[u8], &[u16]) = match self {
            JavaString::Latin1(bytes) => (bytes, &[]),
            JavaString::Utf16(units) => (&[], units),
        };
        latin1.iter().map(|&byte| byte.into()).chain(utf16.iter().copied())
    }

    /// The string in modified UTF-8.
    pub fn to_mutf8(self) -> Vec<u8> {
        match self {
            JavaString::Latin1(bytes) if bytes.is_ascii() && !bytes.contains(&0) => bytes.to_vec(),
            _ => mutf8::encode_from_utf16(self.iter_code_units()),
        }
    }

    /// Calls `action` with `units` as Latin-1 if all of them fit, or else as UTF-16.
    fn with_code_units<T>(units: &[u16], action: impl FnOnce(JavaString) -> T) -> T {
        match units.iter().all(|&unit| unit <= 0xFF) {
            true => action(JavaString::Latin1(&units.iter().map(|&unit| unit as u8).collect::<Vec<_>>())),
            false => action(JavaString::Utf16(units)),
        }
    }

    fn with_mutf8<T>(bytes: &[u8], action: impl FnOnce(JavaString) -> T) -> T {
        match bytes.is_ascii() {
            true => action(JavaString::Latin1(bytes)),
            false => JavaString::with_code_units(&mutf8::decode_to_utf16(bytes).collect::<Vec<_>>(), action),
        }
    }

    /// Interprets `bytes`, the `value` field of a string or a builder, according to `coder`.
    #[inline(always)]
    pub fn from_value_and_coder(bytes: &'a [u8], coder: u8) -> Option<Self> {
        if coder == 0 { Some(Latin1(bytes)) } else { bytemuck::try_cast_slice(bytes).ok().map(Utf16) }
    }

    #[inline(always)]
    #[expect(clippy::len_without_is_empty, reason = "no caller needs it")]
    pub fn len(self) -> usize {
        match self {
            Latin1(bytes) => bytes.len(),
            Utf16(units) => units.len(),
        }
    }

    #[inline(always)]
    pub fn get_code_unit(self, index: usize) -> Option<u16> {
        match self {
            Latin1(bytes) => bytes.get(index).map(|&byte| byte.into()),
            Utf16(units) => units.get(index).copied(),
        }
    }

    #[inline(always)]
    pub fn get_subslice(self, range: Range<usize>) -> Option<Self> {
        match self {
            Latin1(bytes) => bytes.get(range).map(Latin1),
            Utf16(units) => units.get(range).map(Utf16),
        }
    }

    #[inline(always)]
    pub fn as_latin1(self) -> Option<&'a [u8]> {
        if let Latin1(bytes) = self { Some(bytes) } else { None }
    }

    #[inline(always)]
    pub fn has_non_latin1(self) -> bool {
        matches!(self, Utf16(units) if units.chunks(32).any(|chunk| chunk.iter().fold(0, |bits, unit| bits | unit) > 0xFF))
    }

    /// Copies the low byte of each code unit to the start of `target`.
    #[inline(always)]
    pub fn write_latin1(self, target: &mut [u8]) {
        match self {
            Latin1(bytes) => copy_bytes(&mut target[..bytes.len()], bytes),
            Utf16(units) => target.iter_mut().zip(units).for_each(|(destination, &unit)| *destination = unit as u8),
        }
    }

    #[inline(always)]
    pub fn write_utf16(self, target: &mut [u16]) {
        match self {
            Latin1(bytes) => target.iter_mut().zip(bytes).for_each(|(destination, &byte)| *destination = byte.into()),
            Utf16(units) => target[..units.len()].copy_from_slice(units),
        }
    }

    /// Copies the slice into the `value` array of a string or a builder, starting at character `index`.
    #[inline(always)]
    pub fn write_with_coder(self, value: &mut [u8], coder: u8, index: usize) {
        match coder {
            0 => self.write_latin1(&mut value[index..]),
            _ => self.write_utf16(&mut bytemuck::cast_slice_mut(value)[index..]),
        }
    }
}

impl std::fmt::Display for JavaString<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.pad(&String::from_utf16_lossy(&self.iter_code_units().collect::<Vec<_>>()))
    }
}

/// The interned strings: weak global handles with their hashes.
#[derive(Default)]
pub(crate) struct StringTable(Mutex<HashTable<(u64, &'static RefSlot)>>);

impl StringTable {
    /// Finds the string with these characters, or else adds `candidate` if it is not null.
    fn find_or_add<'t>(&self, thread: &'t Thread, text: JavaString, candidate: Ref<'t>) -> Ref<'t> {
        let hash = rustc_hash::FxBuildHasher.hash_one(text);
        let mut table = self.0.lock();
        if let Some((_, slot)) =
            table.find(hash, |&(other, slot)| other == hash && JavaString::from_object(slot.get(thread)) == text)
        {
            return slot.get(thread);
        }
        if !candidate.is_null() {
            table.insert_unique(
                hash,
                (hash, get_vm().heap.weak_globals.allocate_slot(&thread.mutator, candidate)),
                |entry| entry.0,
            );
        }
        candidate
    }

    /// Removes the entries whose weak slots a full collection has cleared.
    pub(crate) fn remove_dead_entries(&self) {
        self.0
            .lock()
            .extract_if(|(_, slot)| slot.is_null())
            .for_each(|(_, slot)| get_vm().heap.weak_globals.free_slot(slot));
    }
}

impl Thread {
    /// A new string from characters that are not in the heap.
    fn allocate_string(&mut self, text: JavaString) -> JResult<Handle> {
        let well_known = get_vm().get_well_known();
        let (bytes, coder) = match text {
            JavaString::Latin1(bytes) => (bytes, 0u8),
            JavaString::Utf16(units) => (bytemuck::cast_slice(units), 1),
        };
        let value = self.new_primitive_array(FieldType::Byte, bytes)?;
        let string = self.allocate_instance(well_known.string)?;
        crate::set_fields!(self, string, { value: value, coder: coder });
        Ok(string)
    }

    pub fn new_string(&mut self, text: &str) -> JResult<Handle> {
        match text.is_ascii() {
            true => self.allocate_string(JavaString::Latin1(text.as_bytes())),
            false => self.new_string_utf16(&text.encode_utf16().collect::<Vec<_>>()),
        }
    }

    pub fn new_string_utf16(&mut self, units: &[u16]) -> JResult<Handle> {
        JavaString::with_code_units(units, |text| self.allocate_string(text))
    }

    pub fn new_string_mutf8(&mut self, bytes: &[u8]) -> JResult<Handle> {
        JavaString::with_mutf8(bytes, |text| self.allocate_string(text))
    }

    /// `String.intern`.
    pub fn intern_string<'t>(&'t self, string: Ref<'t>) -> Ref<'t> {
        get_vm().string_table.find_or_add(self, JavaString::from_object(string), string)
    }

    /// The interned string for the modified UTF-8 `bytes`, as `ldc` requires.
    pub fn intern_mutf8(&mut self, bytes: &[u8]) -> JResult<Handle> {
        JavaString::with_mutf8(bytes, |text| match get_vm().string_table.find_or_add(self, text, Ref::NULL) {
            found if !found.is_null() => Ok(self.new_handle(found)),
            _ => {
                let string = self.allocate_string(text)?;
                Ok(self.new_handle(self.intern_string(string.get(self))))
            }
        })
    }
}

/// Most slices are too short to amortize a `memcpy` call, so they are copied with two moves that may overlap.
#[inline(always)]
fn copy_bytes(target: &mut [u8], source: &[u8]) {
    #[inline(always)]
    fn copy_prefix_and_suffix<const WIDTH: usize>(target: &mut [u8], source: &[u8]) {
        for start in [0, source.len() - WIDTH] {
            target[start..start + WIDTH].copy_from_slice(&source[start..start + WIDTH]);
        }
    }
    match source.len() {
        1 => copy_prefix_and_suffix::<1>(target, source),
        2..4 => copy_prefix_and_suffix::<2>(target, source),
        4..8 => copy_prefix_and_suffix::<4>(target, source),
        8..16 => copy_prefix_and_suffix::<8>(target, source),
        16..=32 => copy_prefix_and_suffix::<16>(target, source),
        _ => target.copy_from_slice(source),
    }
}
