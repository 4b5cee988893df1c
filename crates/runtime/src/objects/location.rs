//! Checked access to fields: typed locations, and lookup of the fields of JDK classes by name.
//!
//! An access panics unless the object has the field, and the Rust type has the field's size and kind. It does not check
//! the Java class of a reference that it stores.

use std::marker::PhantomData;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU32, AtomicU64};

use unstack_classfile::{FieldType, access};
use unstack_heap::{Address, Ref, RefSlot, Scalar, metaspace};

use crate::classes::field_layout::get_type_size;
use crate::{Class, Field, Handle, Thread, Value};

/// A field of one object, or a static field. No collection runs during `'t`.
#[derive(Clone, Copy)]
pub struct Location<'t> {
    address: Address,
    field_type: FieldType,
    lifetime: PhantomData<Ref<'t>>,
}

impl<'t> Location<'t> {
    /// # Safety
    /// `address` must hold a value of `field_type`, which no slice borrows, and no collection may run during `'t`.
    #[inline(always)]
    pub unsafe fn new(address: Address, field_type: FieldType) -> Self {
        Location { address, field_type, lifetime: PhantomData }
    }

    #[inline(always)]
    pub fn get_address(self) -> Address {
        self.address
    }

    #[inline(always)]
    fn check_primitive<T>(self) -> Address {
        assert!(self.field_type != FieldType::Reference && get_type_size(self.field_type) as usize == size_of::<T>());
        self.address
    }

    #[inline(always)]
    pub fn load<T: Scalar>(self) -> T {
        // SAFETY: the location holds a primitive of the size of `T`.
        unsafe { self.check_primitive::<T>().load() }
    }

    #[inline(always)]
    pub fn store<T: Scalar>(self, value: T) {
        // SAFETY: the location holds a primitive of the size of `T`.
        unsafe { self.check_primitive::<T>().store(value) }
    }

    /// Stores `new` if the location holds `expected`. Returns the previous value.
    #[inline]
    pub fn compare_exchange<T: Scalar>(self, expected: T, new: T) -> T {
        // SAFETY: the location holds a primitive of the size of `T`.
        unsafe { T::compare_exchange(self.check_primitive::<T>(), expected, new) }
    }

    #[inline(always)]
    pub fn as_slot(self) -> &'t RefSlot {
        assert!(self.field_type == FieldType::Reference);
        // SAFETY: the location holds a reference, and does not move during `'t`.
        unsafe { self.address.as_ref() }
    }

    #[inline(always)]
    pub fn load_reference(self) -> Ref<'t> {
        // SAFETY: the slot holds a reference, and no collection runs during `'t`.
        unsafe { Ref::from_bits(self.as_slot().get_address().load()) }
    }

    /// # Safety
    /// The location must hold a primitive of the size of `T`.
    #[inline(always)]
    pub unsafe fn load_unchecked<T: Scalar>(self) -> T {
        // SAFETY: guaranteed by the caller.
        if cfg!(debug_assertions) { self.load() } else { unsafe { self.address.load() } }
    }

    /// # Safety
    /// As for [`Location::load_unchecked`].
    #[inline(always)]
    pub unsafe fn store_unchecked<T: Scalar>(self, value: T) {
        // SAFETY: guaranteed by the caller.
        if cfg!(debug_assertions) { self.store(value) } else { unsafe { self.address.store(value) } }
    }

    /// # Safety
    /// The location must hold a reference.
    #[inline(always)]
    pub unsafe fn load_reference_unchecked(self) -> Ref<'t> {
        debug_assert!(self.field_type == FieldType::Reference);
        // SAFETY: guaranteed by the caller. No collection runs during `'t`.
        unsafe { Ref::from_bits(self.address.load()) }
    }

    pub fn load_value(self, thread: &Thread) -> Value {
        let bits = match get_type_size(self.field_type) {
            _ if self.field_type == FieldType::Reference => return thread.new_handle(self.load_reference()).into(),
            1 => self.load::<u8>().into(),
            2 => self.load::<u16>().into(),
            4 => self.load::<u32>().into(),
            _ => self.load(),
        };
        Value::from_primitive_bits(self.field_type, bits)
    }

    /// Stores `value`, narrowing it as `putfield` does.
    pub fn store_value(self, thread: &Thread, value: Value) {
        match (self.field_type, get_type_size(self.field_type)) {
            (FieldType::Reference, _) => value.to_rust::<Handle>().store_to(thread, self),
            (FieldType::Boolean, _) => self.store(value.to_bits() as u8 & 1),
            (_, 1) => self.store(value.to_bits() as u8),
            (_, 2) => self.store(value.to_bits() as u16),
            (_, 4) => self.store(value.to_bits() as u32),
            _ => self.store(value.to_bits()),
        }
    }
}

impl Field {
    /// The location of this instance field in `object`.
    #[inline]
    pub fn locate_in<'t>(&self, object: Ref<'t>) -> Location<'t> {
        assert!(
            !self.has_any_flag(access::STATIC) && Class::from_object(object).is_subtype_of(self.class),
            "the object's class does not have the field"
        );
        // SAFETY: the object has the field.
        unsafe { Location::new(object.get_field_address(self.get_offset()), self.field_type) }
    }

    /// The location of this static field.
    #[inline]
    pub fn locate_static<'t>(&self, _thread: &'t Thread) -> Location<'t> {
        assert!(self.has_any_flag(access::STATIC), "the field is not static");
        // SAFETY: the class's holder has the field, and `_thread` is borrowed for `'t`.
        unsafe { Location::new(self.get_static_address(), self.field_type) }
    }
}

impl Thread {
    /// The element at `index` of an `array` of any type.
    pub fn load_element_value(&self, array: Handle, index: usize) -> Value {
        self.locate_element(array, index).load_value(self)
    }

    /// Stores `value` to an `array` of any type. The mutable borrow excludes slices of the array.
    pub fn store_element_value(&mut self, array: Handle, index: usize, value: Value) {
        self.locate_element(array, index).store_value(self, value);
    }

    fn locate_element(&self, array: Handle, index: usize) -> Location<'_> {
        assert!(index < array.get_length());
        let field_type = array.get_class().component.expect("an array class has a component type").field_type;
        let address = array.get(self).get_element_address::<u8>(index * get_type_size(field_type) as usize);
        // SAFETY: `index` is in bounds, and the one caller that stores excludes slices.
        unsafe { Location::new(address, field_type) }
    }
}

/// The inline cache of one expansion of [`locate_field!`](crate::locate_field), which must always name the same field.
pub struct FieldCache {
    /// The id of the first boot class that was seen, then 24 bits of the offset and 8 of the type. Zero if empty.
    entry: AtomicU64,
    /// The id of the field, or zero until it is resolved.
    field_id: AtomicU32,
    name: &'static str,
}

impl FieldCache {
    pub const fn new(name: &'static str) -> FieldCache {
        FieldCache { entry: AtomicU64::new(0), field_id: AtomicU32::new(0), name }
    }

    #[inline(always)]
    pub fn locate_in<'t>(&self, object: Ref<'t>) -> Location<'t> {
        let entry = self.entry.load(Relaxed);
        if entry as u32 != object.get_layout_id() {
            return self.locate_slow_path(object);
        }
        // SAFETY: `object` has the class for which the entry was built, which is never unloaded.
        unsafe { Self::apply_entry(entry, object) }
    }

    /// # Safety
    /// `object` must be an instance of the class that declares the field.
    #[inline(always)]
    pub unsafe fn locate_in_unchecked<'t>(&self, object: Ref<'t>) -> Location<'t> {
        match self.entry.load(Relaxed) {
            entry if entry == 0 || cfg!(debug_assertions) => self.locate_slow_path(object),
            // SAFETY: guaranteed by the caller.
            entry => unsafe { Self::apply_entry(entry, object) },
        }
    }

    /// # Safety
    /// `object` must have the field that `entry` describes.
    #[inline(always)]
    unsafe fn apply_entry(entry: u64, object: Ref<'_>) -> Location<'_> {
        let address = object.get_field_address((entry >> 32) as usize & 0xFF_FFFF);
        // SAFETY: guaranteed by the caller. The top byte of an entry is a `FieldType`.
        unsafe { Location::new(address, std::mem::transmute::<u8, FieldType>((entry >> 56) as u8)) }
    }

    #[cold]
    #[inline(never)]
    fn locate_slow_path<'t>(&self, object: Ref<'t>) -> Location<'t> {
        let class = Class::from_object(object);
        let field = match self.field_id.load(Acquire) {
            0 => self.resolve_field(class),
            // SAFETY: `resolve_field` stored the id of a field of a boot class.
            id => unsafe { metaspace::from_id(id) },
        };
        let location = field.locate_in(object);
        if self.entry.load(Relaxed) == 0 && class.loader.is_boot() && !class.is_hidden {
            let entry = u64::from(class.get_id()) | (field.get_offset() as u64) << 32 | (field.field_type as u64) << 56;
            self.entry.store(entry, Relaxed);
        }
        location
    }

    /// An application subclass may hide the field, so this uses the declaration in the topmost superclass.
    #[cold]
    fn resolve_field(&self, class: &'static Class) -> &'static Field {
        let name = self.name.trim_start_matches("r#");
        let field = class.iter_superclass_chain().filter_map(|class| class.find_field_by_name(name)).last();
        let field = field.filter(|field| field.class.loader.is_boot());
        let field = field.unwrap_or_else(|| panic!("{class} inherits no field `{name}` from a boot class"));
        self.field_id.store(metaspace::get_id(field), Release);
        field
    }
}

/// A [`Ref`] or a [`Handle`].
pub trait ToRef<'t> {
    fn to_ref(self, thread: &'t Thread) -> Ref<'t>;
}

impl<'t, 'r: 't> ToRef<'t> for Ref<'r> {
    #[inline(always)]
    fn to_ref(self, _: &'t Thread) -> Ref<'t> {
        self
    }
}

impl<'t> ToRef<'t> for Handle {
    #[inline(always)]
    fn to_ref(self, thread: &'t Thread) -> Ref<'t> {
        self.get(thread)
    }
}

/// A value that [`set_fields!`](crate::set_fields) can store.
pub trait FieldValue {
    fn store_to(self, thread: &Thread, location: Location);
}

impl FieldValue for Ref<'_> {
    #[inline(always)]
    fn store_to(self, thread: &Thread, location: Location) {
        thread.mutator.store_reference(location.as_slot(), self);
    }
}

impl FieldValue for Handle {
    #[inline]
    fn store_to(self, thread: &Thread, location: Location) {
        self.get(thread).store_to(thread, location);
    }
}

macro_rules! impl_field_values {
    ($($type:ty)*) => {$(
        impl FieldValue for $type {
            #[inline(always)]
            fn store_to(self, _: &Thread, location: Location) {
                location.store(self);
            }
        }
    )*};
}

impl_field_values!(u8 u16 u32 i32 u64 i64);

/// The [`Location`] of a field that a boot class declares, in a [`Ref`]: `locate_field!(string, hash)`.
#[macro_export]
macro_rules! locate_field {
    ($object:expr, $name:ident) => {{
        static CACHE: $crate::FieldCache = $crate::FieldCache::new(stringify!($name));
        CACHE.locate_in($object)
    }};
}

/// [`locate_field!`] without the class check, for hot polymorphic code. It is unsafe: see
/// [`FieldCache::locate_in_unchecked`].
#[macro_export]
macro_rules! locate_field_unchecked {
    ($object:expr, $name:ident) => {{
        static CACHE: $crate::FieldCache = $crate::FieldCache::new(stringify!($name));
        CACHE.locate_in_unchecked($object)
    }};
}

/// The value of a reference field, as [`locate_field!`] names it.
#[macro_export]
macro_rules! get_reference {
    ($object:expr, $name:ident) => {
        $crate::locate_field!($object, $name).load_reference()
    };
}

/// Stores to the fields of a [`Ref`] or a [`Handle`] in order. With a handle, computing a value may reach a safepoint.
#[macro_export]
macro_rules! set_fields {
    ($thread:expr, $object:expr, { $($name:ident: $value:expr),+ $(,)? }) => {{$(
        let value = $value;
        let location = $crate::locate_field!($crate::ToRef::to_ref($object, $thread), $name);
        $crate::FieldValue::store_to(value, $thread, location);
    )+}};
}
