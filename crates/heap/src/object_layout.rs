//! Object layout: headers, and the offsets of each class's reference fields.
//!
//! ```text
//! instance  | layout: u32 | mark: u32 | fields ...
//! array     | layout: u32 | mark: u32 | length: u32 | unused    | elements ...
//! holder    | layout: u32 | mark: u32 | owner: u32  | data: u32 | static fields ...
//! ```
//!
//! A holder is a pseudo-object that contains a class's static fields. It is allocated in the metaspace, so it never
//! moves. A reference to it keeps the class's [`ClassLoaderData`] reachable.

use crate::ClassLoaderData;

pub const HEADER_SIZE: usize = 8;
/// The offset of an array's first element, and the size of a holder without static fields.
pub const ARRAY_BASE: usize = 16;

/// The subclass of `java.lang.ref.Reference`, in decreasing order of strength.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum ReferenceStrength {
    Soft,
    Weak,
    Final,
    Phantom,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum ObjectKind {
    Instance,
    Reference(ReferenceStrength),
    PrimitiveArray,
    ReferenceArray,
}

/// The part of a class that the collector reads.
#[repr(C)]
pub struct ObjectLayout {
    /// An instance's size in bytes, a multiple of 8.
    pub size: u32,
    /// The base-2 logarithm of an array's element size.
    pub element_shift: u8,
    /// The mask applied to a byte that is stored to an array: 1 for `boolean` elements.
    pub element_mask: u8,
    pub kind: ObjectKind,
    /// The offsets of an instance's reference fields.
    pub reference_offsets: Box<[u32]>,
    pub loader_data: &'static ClassLoaderData,
}

impl ObjectLayout {
    #[inline(always)]
    pub fn is_array(&self) -> bool {
        matches!(self.kind, ObjectKind::PrimitiveArray | ObjectKind::ReferenceArray)
    }

    #[inline(always)]
    pub fn get_array_size(&self, length: u32) -> usize {
        (ARRAY_BASE + ((length as usize) << self.element_shift) + 7) & !7
    }
}
