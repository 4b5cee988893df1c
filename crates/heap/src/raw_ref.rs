//! Compressed references without a lifetime, for the collector. Code outside this crate uses [`Ref`](crate::Ref).

use std::sync::atomic::AtomicU32;

use crate::{
    ARRAY_BASE, Address, HEADER_SIZE, OLD_START, ObjectKind, ObjectLayout, RefSlot, Scalar, YOUNG_START, metaspace,
};

/// An object's address divided by 8, or zero for null.
///
/// Safety argument: the type is private to this crate, which accesses an object through it in two cases only. A
/// [`Ref`](crate::Ref) has checked that it is not null. Or a collection is running, whose caller guarantees that every
/// root and field holds a reference or null, and which takes offsets only from the object's layout.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
#[repr(transparent)]
pub(crate) struct RawRef(pub u32);

impl RawRef {
    pub const NULL: RawRef = RawRef(0);

    #[inline(always)]
    pub fn from_address(address: Address) -> RawRef {
        RawRef((address.0 >> 3) as u32)
    }

    #[inline(always)]
    pub fn is_null(self) -> bool {
        self.0 == 0
    }

    #[inline(always)]
    pub fn is_young(self) -> bool {
        self.0 >= (YOUNG_START >> 3) as u32
    }

    /// False for null and for holders.
    #[inline(always)]
    pub fn is_in_heap(self) -> bool {
        self.0 >= (OLD_START >> 3) as u32
    }

    #[inline(always)]
    pub fn get_field_address(self, offset: usize) -> Address {
        Address((self.0 as usize) << 3).add_offset(offset)
    }

    #[inline(always)]
    fn get_field<T>(self, offset: usize) -> &'static T {
        // SAFETY: see the safety argument of `RawRef`.
        unsafe { self.get_field_address(offset).as_ref() }
    }

    #[inline(always)]
    pub fn get_slot(self, offset: usize) -> &'static RefSlot {
        self.get_field(offset)
    }

    #[inline(always)]
    pub fn load_field<T: Scalar>(self, offset: usize) -> T {
        // SAFETY: see the safety argument of `RawRef`.
        unsafe { self.get_field_address(offset).load() }
    }

    #[inline(always)]
    pub fn store_field<T: Scalar>(self, offset: usize, value: T) {
        // SAFETY: see the safety argument of `RawRef`.
        unsafe { self.get_field_address(offset).store(value) }
    }

    #[inline(always)]
    pub fn get_layout_id(self) -> u32 {
        *self.get_field(0)
    }

    #[inline(always)]
    pub fn get_layout(self) -> &'static ObjectLayout {
        // SAFETY: a header contains a layout's id, and a live object keeps the layout's `ClassLoaderData` loaded.
        unsafe { metaspace::from_id(self.get_layout_id()) }
    }

    #[inline(always)]
    pub fn get_mark_word(self) -> &'static AtomicU32 {
        self.get_field(4)
    }

    /// An array's length.
    #[inline(always)]
    pub fn get_length(self) -> u32 {
        *self.get_field(HEADER_SIZE)
    }

    /// The layout of the class that owns this holder.
    #[inline(always)]
    pub fn get_owner_layout(self) -> &'static ObjectLayout {
        // SAFETY: a holder is freed together with its owner.
        unsafe { metaspace::from_id(*self.get_field(HEADER_SIZE)) }
    }

    /// The object's size in bytes.
    #[inline(always)]
    pub fn get_size(self) -> usize {
        let layout = self.get_layout();
        if layout.is_array() { layout.get_array_size(self.get_length()) } else { layout.size as usize }
    }

    /// Visits every reference field or element.
    #[inline(always)]
    pub fn for_each_slot<'a>(self, mut visit: impl FnMut(&'a RefSlot)) {
        let layout = self.get_layout();
        if layout.kind == ObjectKind::ReferenceArray {
            (0..self.get_length() as usize)
                .for_each(|index| visit(self.get_slot(ARRAY_BASE + index * size_of::<Self>())));
        } else {
            layout.reference_offsets.iter().for_each(|&offset| visit(self.get_slot(offset as usize)));
        }
    }
}
