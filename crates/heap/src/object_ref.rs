//! Heap references whose lifetime ends at the next safepoint, and the slots that hold them for longer.
//!
//! A [`Ref`] borrows a [`NoSafepoint`] token, and whatever can reach a safepoint takes that token mutably. So the
//! compiler rejects a reference that is live across a collection without a root.

use std::marker::PhantomData;
use std::ops::Deref;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use crate::raw_ref::RawRef;
use crate::{ARRAY_BASE, Address, HEADER_SIZE, ObjectKind, ObjectLayout, Scalar, metaspace};

/// A token that proves that objects stay at their addresses.
///
/// # Safety
/// No collection may run while a shared borrow of the token exists.
pub unsafe trait NoSafepoint {}

/// A compressed reference to a Java object, or null. No collection runs during `'t`.
///
/// The methods that read the object panic if it is null, or is not the kind of object that they need.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
#[repr(transparent)]
pub struct Ref<'t>(pub(crate) RawRef, PhantomData<&'t ()>);

impl<'t> Ref<'t> {
    pub const NULL: Self = Ref(RawRef::NULL, PhantomData);

    /// # Safety
    /// `bits` must be null or refer to an object, which must neither move nor be freed during `'t`.
    #[inline(always)]
    pub unsafe fn from_bits(bits: u32) -> Self {
        Ref(RawRef(bits), PhantomData)
    }

    #[inline(always)]
    pub fn to_bits(self) -> u32 {
        self.0.0
    }

    /// Writes an object header to `memory`.
    ///
    /// # Safety
    /// `memory` must be a zeroed allocation for an instance of `layout`. No safepoint may have passed since it was
    /// allocated, and none may pass during `'t`.
    #[inline(always)]
    pub unsafe fn initialize_object(memory: Address, layout: &ObjectLayout) -> Self {
        // SAFETY: guaranteed by the caller.
        unsafe { memory.store(metaspace::get_id(layout)) };
        Ref(RawRef::from_address(memory), PhantomData)
    }

    /// Writes an array header to `memory`.
    ///
    /// # Safety
    /// As for [`Ref::initialize_object`], with an allocation for `length` elements.
    #[inline(always)]
    pub unsafe fn initialize_array(memory: Address, layout: &ObjectLayout, length: u32) -> Self {
        debug_assert!(layout.is_array());
        // SAFETY: guaranteed by the caller.
        unsafe {
            memory.add_offset(HEADER_SIZE).store(length);
            Ref::initialize_object(memory, layout)
        }
    }

    #[inline(always)]
    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    #[inline(always)]
    pub fn is_young(self) -> bool {
        self.0.is_young()
    }

    #[inline(always)]
    fn expect_object(self) -> RawRef {
        assert!(!self.is_null(), "the reference is null");
        self.0
    }

    #[inline(always)]
    pub fn get_field_address(self, offset: usize) -> Address {
        self.0.get_field_address(offset)
    }

    #[inline(always)]
    pub fn get_element_address<T>(self, index: usize) -> Address {
        self.get_field_address(ARRAY_BASE + index * size_of::<T>())
    }

    /// # Safety
    /// The object must have a reference field or element at `offset`.
    #[inline(always)]
    pub unsafe fn load_reference(self, offset: usize) -> Ref<'t> {
        Ref(self.0.get_slot(offset).get_raw(), PhantomData)
    }

    /// The metaspace address of the object's class.
    #[inline(always)]
    pub fn get_layout_id(self) -> u32 {
        self.expect_object().get_layout_id()
    }

    #[inline(always)]
    pub fn get_layout(self) -> &'static ObjectLayout {
        self.expect_object().get_layout()
    }

    /// The word that holds the lock bits and the identity hash.
    #[inline(always)]
    pub fn get_mark_word(self) -> &'t AtomicU32 {
        self.expect_object().get_mark_word()
    }

    /// The object's size in bytes.
    #[inline(always)]
    pub fn get_size(self) -> usize {
        self.expect_object().get_size()
    }

    /// An array's length.
    #[inline(always)]
    pub fn get_length(self) -> u32 {
        assert!(self.get_layout().is_array(), "the object is not an array");
        self.0.get_length()
    }

    /// # Safety
    /// The object must be an array.
    #[inline(always)]
    pub unsafe fn get_length_unchecked(self) -> u32 {
        debug_assert!(self.get_layout().is_array());
        self.0.get_length()
    }

    /// Views an array of primitives of the size of `T`.
    #[inline(always)]
    pub fn as_array<T: Scalar>(self) -> ArrayView<'t, T> {
        assert!(self.is_array_of::<T>(), "the object is not an array of {}", std::any::type_name::<T>());
        ArrayView(self, PhantomData)
    }

    /// # Safety
    /// The object must be an array of primitives of the size of `T`.
    #[inline(always)]
    pub unsafe fn as_array_unchecked<T: Scalar>(self) -> ArrayView<'t, T> {
        debug_assert!(self.is_array_of::<T>());
        ArrayView(self, PhantomData)
    }

    #[inline(always)]
    fn is_array_of<T>(self) -> bool {
        let layout = self.get_layout();
        layout.kind == ObjectKind::PrimitiveArray && u32::from(layout.element_shift) == size_of::<T>().ilog2()
    }

    /// The elements of an array of references.
    #[inline(always)]
    pub fn get_element_slots(self) -> &'t [RefSlot] {
        assert!(self.get_layout().kind == ObjectKind::ReferenceArray, "the object is not an array of references");
        // SAFETY: the array has that many reference elements, and stays at its address during `'t`.
        unsafe { std::slice::from_raw_parts(self.get_field_address(ARRAY_BASE).as_ptr(), self.0.get_length() as usize) }
    }

    /// The element at `index` of an array of references.
    #[inline(always)]
    pub fn load_element(self, index: usize) -> Ref<'t> {
        Ref(self.get_element_slots()[index].get_raw(), PhantomData)
    }

    /// Visits every reference field or element.
    #[inline(always)]
    pub fn for_each_slot(self, visit: impl FnMut(&'t RefSlot)) {
        self.expect_object().for_each_slot(visit);
    }
}

/// An array of primitives, which dereferences to its elements.
///
/// Two views may be of one array, so writing needs `unsafe`. Bulk reads through the slice are not atomic: a Java thread
/// that races with them can change which values they see, and nothing else, since every bit pattern is a `T`.
#[derive(Clone, Copy)]
pub struct ArrayView<'t, T>(Ref<'t>, PhantomData<T>);

impl<'t, T: Scalar> ArrayView<'t, T> {
    #[inline(always)]
    pub fn get_object(self) -> Ref<'t> {
        self.0
    }

    #[inline(always)]
    fn as_raw_slice(self) -> *mut [T] {
        std::ptr::slice_from_raw_parts_mut(self.0.get_element_address::<T>(0).as_ptr(), self.0.0.get_length() as usize)
    }

    #[inline(always)]
    pub fn as_slice(self) -> &'t [T] {
        // SAFETY: the array stays at its address during `'t`, and whoever writes to it excludes slices.
        unsafe { &*self.as_raw_slice() }
    }

    /// # Safety
    /// No other slice of this array may be used while the result is.
    #[inline(always)]
    pub unsafe fn as_mut_slice(self) -> &'t mut [T] {
        // SAFETY: guaranteed by the caller.
        unsafe { &mut *self.as_raw_slice() }
    }
}

impl<T: Scalar> Deref for ArrayView<'_, T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        self.as_slice()
    }
}

/// A memory location that holds a reference or null, and that the collector updates: a field, an element or a root.
#[derive(Debug)]
#[repr(transparent)]
pub struct RefSlot(AtomicU32);

impl RefSlot {
    /// A slot that holds `value`.
    ///
    /// # Safety
    /// Every collection must visit the slot as one of the [`Roots`](crate::Roots) while it is not null.
    #[inline(always)]
    pub unsafe fn new(value: Ref) -> RefSlot {
        RefSlot(AtomicU32::new(value.to_bits()))
    }

    #[inline(always)]
    pub fn get<'t>(&self, _token: &'t impl NoSafepoint) -> Ref<'t> {
        Ref(self.get_raw(), PhantomData)
    }

    #[inline(always)]
    pub fn is_null(&self) -> bool {
        self.get_raw().is_null()
    }

    #[inline(always)]
    pub fn contains(&self, object: Ref) -> bool {
        self.get_raw() == object.0
    }

    #[inline(always)]
    pub fn clear(&self) {
        self.set_raw(RawRef::NULL);
    }

    /// Stores `value` as [`Mutator::store_reference`](crate::Mutator::store_reference) does, without the write barrier.
    ///
    /// # Safety
    /// The slot must be in a frame, a handle or a young object, or the barrier must have been applied to it.
    #[inline(always)]
    pub unsafe fn set_without_barrier(&self, value: Ref) {
        self.set_raw(value.0);
    }

    #[inline(always)]
    pub fn get_address(&self) -> Address {
        Address(std::ptr::from_ref(self) as usize)
    }

    #[inline(always)]
    pub(crate) fn get_raw(&self) -> RawRef {
        RawRef(self.0.load(Relaxed))
    }

    #[inline(always)]
    pub(crate) fn set_raw(&self, value: RawRef) {
        self.0.store(value.0, Relaxed)
    }

    pub(crate) fn set_raw_if_null(&self, value: RawRef) {
        use std::sync::atomic::Ordering::SeqCst;
        _ = self.0.compare_exchange(0, value.0, SeqCst, SeqCst);
    }
}
