//! Intrinsics for `ByteBuffer`'s accessors, and for the jimage readers that compilers use to list classes.

use unstack_classfile::FieldType;
use unstack_heap::{Address, Ref};
use unstack_runtime::JavaString::{self, Latin1};
use unstack_runtime::{Thread, locate_field_unchecked};

use super::adapter::{Primitive, TypedIntrinsic, borrow_bytes, define_instance_type, make_intrinsic};
use super::string_slice::new_string;

define_instance_type!(Buffer: "java/nio/ByteBuffer" | "java/nio/HeapByteBuffer" | "java/nio/DirectByteBuffer");

impl<'t> Buffer<'t> {
    /// Returns the address and the limit. The JDK keeps the bytes between them valid while the buffer is reachable.
    /// Bails out if the buffer belongs to a memory segment, which needs checks.
    #[inline(always)]
    fn get_memory_range(self) -> Option<(Address, usize)> {
        // SAFETY: `ByteBuffer` has these fields, with these types.
        unsafe {
            let base = locate_field_unchecked!(self.0, hb).load_reference_unchecked();
            let offset = locate_field_unchecked!(self.0, address).load_unchecked::<u64>();
            let limit = locate_field_unchecked!(self.0, limit).load_unchecked::<u32>();
            let segment = locate_field_unchecked!(self.0, segment).load_reference_unchecked();
            segment.is_null().then(|| (base.get_field_address(offset as usize), limit as usize))
        }
    }

    /// Returns the bytes from `index` up to the limit.
    #[inline(always)]
    fn get_bytes_from(self, index: usize) -> Option<&'t [u8]> {
        let (start, limit) = self.get_memory_range()?;
        // SAFETY: the range is valid, and no collection runs during `'t`.
        unsafe { borrow_bytes(start, limit) }.get(index..)
    }

    /// Returns an unaligned pointer to the value at `index`, if it ends within the limit.
    #[inline(always)]
    fn locate_value<T>(self, index: usize) -> Option<*mut T> {
        let (start, limit) = self.get_memory_range()?;
        (index + size_of::<T>() <= limit).then(|| start.add_offset(index).as_ptr())
    }

    /// Converts `value` between the native byte order and that of the buffer.
    #[inline(always)]
    fn convert_byte_order<T: bytemuck::Pod>(self, mut value: T) -> T {
        // SAFETY: `ByteBuffer` declares the `boolean` field `nativeByteOrder`.
        if size_of::<T>() > 1 && unsafe { locate_field_unchecked!(self.0, nativeByteOrder).load_unchecked::<u8>() } == 0
        {
            bytemuck::bytes_of_mut(&mut value).reverse();
        }
        value
    }

    #[inline(always)]
    fn get_value<T: bytemuck::Pod>(self, index: usize) -> Option<T> {
        // SAFETY: the pointer is in bounds, and every bit pattern is a `T`.
        Some(self.convert_byte_order(unsafe { self.locate_value::<T>(index)?.read_unaligned() }))
    }

    #[inline(always)]
    fn put_value<T: bytemuck::Pod>(self, index: usize, value: T) -> Option<Ref<'t>> {
        // SAFETY: the pointer is in bounds, and the intrinsics that store borrow no slice.
        unsafe { self.locate_value::<T>(index)?.write_unaligned(self.convert_byte_order(value)) };
        Some(self.0)
    }

    /// Performs `access` at the position, and advances the position by the size of `T` if it succeeds.
    #[inline(always)]
    fn access_at_position<T, R>(self, access: impl FnOnce(usize) -> Option<R>) -> Option<R> {
        // SAFETY: `Buffer` declares the `int` field `position`.
        let (position, index) = unsafe {
            let position = locate_field_unchecked!(self.0, position);
            (position, position.load_unchecked::<u32>())
        };
        // SAFETY: as above.
        access(index as usize).inspect(|_| unsafe { position.store_unchecked(index + size_of::<T>() as u32) })
    }
}

/// `HeapByteBuffer` and `DirectByteBuffer`, whose read-only subclasses override every `put`.
pub fn find_buffer_intrinsic(name: &str, parameters: &str) -> Option<TypedIntrinsic> {
    let (operation, type_name) = name.split_at_checked(3)?;
    // An overload with an address or an array parameter is not a scalar accessor.
    let type_tag = type_name.chars().next().map_or('B', |initial| if initial == 'L' { 'J' } else { initial });
    let index_descriptor = if operation == "put" { parameters.strip_suffix(type_tag)? } else { parameters };
    match type_name {
        "" => find_accessor::<i8>(operation, index_descriptor),
        "Char" => find_accessor::<u16>(operation, index_descriptor),
        "Short" => find_accessor::<i16>(operation, index_descriptor),
        "Int" | "Float" => find_accessor::<u32>(operation, index_descriptor),
        "Long" | "Double" => find_accessor::<u64>(operation, index_descriptor),
        _ => None,
    }
}

fn find_accessor<T: bytemuck::Pod + Primitive>(operation: &str, index: &str) -> Option<TypedIntrinsic> {
    Some(match (operation, index) {
        ("get", "I") => make_intrinsic!(Buffer::get_value::<T>),
        ("put", "I") => make_intrinsic!(Buffer::put_value::<T>),
        ("get", "") => {
            make_intrinsic!(|this: Buffer| this.access_at_position::<T, _>(|index| this.get_value::<T>(index)))
        }
        ("put", "") => make_intrinsic!(
            |this: Buffer, value: T| this.access_at_position::<T, _>(|index| this.put_value(index, value))
        ),
        _ => return None,
    })
}

/// Reads the NUL-terminated string at `offset`. Bails out unless it is ASCII.
fn read_ascii_string(buffer: Buffer<'_>, offset: usize) -> Option<&[u8]> {
    let remaining_bytes = buffer.get_bytes_from(offset)?;
    Some(&remaining_bytes[..memchr::memchr(0, remaining_bytes)?]).filter(|text| text.is_ascii())
}

/// `ImageStringsReader` and `ImageLocation`.
pub fn find_image_intrinsic(name: &str, parameters: &str) -> Option<TypedIntrinsic> {
    Some(match (name, parameters) {
        ("unmaskedHashCode", "LString;I") => make_intrinsic!(|text: JavaString, seed: u32| {
            let bytes = text.as_latin1().filter(|bytes| bytes.iter().all(|byte| (1..0x80).contains(byte)))?;
            Some(unstack_classfile::image::update_hash(seed, bytes))
        }),
        ("stringFromByteBuffer", "Ljava/nio/ByteBuffer;I") => {
            make_intrinsic!(|thread: &Thread, buffer: Buffer, offset: usize| {
                new_string(thread, &[Latin1(read_ascii_string(buffer, offset)?)])
            })
        }
        ("stringFromByteBufferMatches", _) => {
            make_intrinsic!(|buffer: Buffer, offset: usize, text: JavaString, start: usize| {
                let stored = read_ascii_string(buffer, offset)?;
                Some(if text.as_latin1()?.get(start..)?.starts_with(stored) { stored.len() as i32 } else { -1 })
            })
        }
        ("decompress", "Ljava/nio/ByteBuffer;I") => {
            make_intrinsic!(|thread: &Thread, buffer: Buffer, offset: usize| {
                let attributes = unstack_classfile::image::decode_attributes(buffer.get_bytes_from(offset)?)?;
                thread.try_new_primitive_array(FieldType::Long, attributes.len(), |array| {
                    array.copy_from_slice(&attributes.map(|value| value as u64))
                })
            })
        }
        _ => return None,
    })
}
