//! Intrinsics for `Unsafe`'s loads, stores and fences. `offset` is relative to `base`, or absolute if that is null.

use std::marker::PhantomData;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{Ordering, fence};

use unstack_heap::{Address, Ref, Scalar};
use unstack_runtime::{Arguments, Class, STATICS_START, Thread, get_vm};

use super::adapter::{Argument, Descriptors, Primitive, TypedIntrinsic, make_intrinsic};

pub fn find_intrinsic(name: &str, parameters: &str) -> Option<TypedIntrinsic> {
    // The overloads that take an absolute address or a byte order delegate to the others.
    if parameters.starts_with('J') || (name.ends_with("Unaligned") && parameters.ends_with('Z')) {
        return None;
    }
    Some(match name {
        "getReference" | "getReferenceVolatile" | "getReferenceAcquire" | "getReferenceOpaque" => {
            make_intrinsic!(Target::get_reference)
        }
        "putReference" | "putReferenceRelease" | "putReferenceOpaque" => {
            make_intrinsic!(Target::put_reference::<false>)
        }
        "putReferenceVolatile" => make_intrinsic!(Target::put_reference::<true>),
        "compareAndExchangeReference" => make_intrinsic!(Target::compare_and_exchange_reference),
        "compareAndSetReference" | "weakCompareAndSetReference" => {
            make_intrinsic!(|target: Target, thread: &Thread, expected: Ref, new: Ref| {
                target.compare_and_exchange_reference(thread, expected, new) == expected
            })
        }
        "compareAndExchangeInt" => make_intrinsic!(Target::compare_and_exchange::<i32>),
        "compareAndExchangeLong" => make_intrinsic!(Target::compare_and_exchange::<i64>),
        "compareAndSetInt" | "weakCompareAndSetInt" => make_intrinsic!(Target::compare_and_set::<i32>),
        "compareAndSetLong" | "weakCompareAndSetLong" => make_intrinsic!(Target::compare_and_set::<i64>),
        "getAndAddInt" => {
            make_intrinsic!(|target: Target, delta: i32| target.fetch_update(|old| delta.wrapping_add(old)))
        }
        "getAndAddLong" => {
            make_intrinsic!(|target: Target, delta: i64| target.fetch_update(|old| delta.wrapping_add(old)))
        }
        "getAndSetInt" => make_intrinsic!(|target: Target, new: i32| target.fetch_update(|_| new)),
        "getAndSetLong" => make_intrinsic!(|target: Target, new: i64| target.fetch_update(|_| new)),
        "getAndSetReference" => make_intrinsic!(Target::swap_reference),
        "getAndBitwiseOrInt" => make_intrinsic!(|target: Target, bits: i32| target.fetch_update(|old: i32| old | bits)),
        "getAndBitwiseAndInt" => {
            make_intrinsic!(|target: Target, bits: i32| target.fetch_update(|old: i32| old & bits))
        }
        "getBoolean" | "getBooleanVolatile" => make_intrinsic!(|target: Target| target.get_volatile::<u8>() != 0),
        "putBoolean" => make_intrinsic!(Target::put_plain::<u8>),
        "putBooleanVolatile" => make_intrinsic!(|target: Target, value: u8| target.put_ordered(value, SeqCst)),
        "fullFence" => make_intrinsic!(|| fence(SeqCst)),
        "loadFence" | "storeFence" | "storeStoreFence" => make_intrinsic!(|| fence(Ordering::AcqRel)),
        "setMemory0" => make_intrinsic!(|target: Target, byte_count: i64, value: u8| {
            // SAFETY: the Java caller guarantees that the range is valid and holds no references.
            unsafe { target.address.fill_elements(byte_count as usize, value) }
        }),
        "copyMemory0" => make_intrinsic!(|source: Target, base: Ref, offset: i64, byte_count: i64| {
            // SAFETY: the Java caller guarantees that both ranges are valid and hold no references.
            unsafe { compute_address(base, offset).copy_from(source.address, byte_count as usize) }
        }),
        "copySwapMemory0" => {
            make_intrinsic!(|source: Target, base: Ref, offset: i64, byte_count: i64, element_size: i64| {
                let (to, from, byte_count) = (compute_address(base, offset), source.address, byte_count as usize);
                // SAFETY: the Java caller guarantees that both ranges are valid and hold no references.
                unsafe {
                    match element_size {
                        2 => copy_swapped(to, from, byte_count, u16::swap_bytes),
                        4 => copy_swapped(to, from, byte_count, u32::swap_bytes),
                        _ => copy_swapped(to, from, byte_count, u64::swap_bytes),
                    }
                }
            })
        }
        _ => {
            let (operation, suffix) = name.split_at_checked(3)?;
            let (type_name, access_mode) =
                suffix.split_at(suffix.rfind(char::is_uppercase).filter(|&index| index > 0).unwrap_or(suffix.len()));
            return match type_name {
                "Byte" => find_accessor::<i8>(operation, access_mode),
                "Char" => find_accessor::<u16>(operation, access_mode),
                "Short" => find_accessor::<i16>(operation, access_mode),
                "Int" | "Float" => find_accessor::<u32>(operation, access_mode),
                "Long" | "Double" => find_accessor::<u64>(operation, access_mode),
                _ => None,
            };
        }
    })
}

fn find_accessor<T: Scalar + Primitive>(operation: &str, access_mode: &str) -> Option<TypedIntrinsic> {
    Some(match (operation, access_mode) {
        ("get", "" | "Unaligned") => make_intrinsic!(Target::get_plain::<T>),
        ("put", "" | "Unaligned") => make_intrinsic!(Target::put_plain::<T>),
        ("get", "Volatile" | "Acquire" | "Opaque") => make_intrinsic!(Target::get_volatile::<T>),
        ("put", "Volatile") => make_intrinsic!(|target: Target, value: T| target.put_ordered(value, SeqCst)),
        ("put", "Release" | "Opaque") => {
            make_intrinsic!(|target: Target, value: T| target.put_ordered(value, Ordering::Release))
        }
        _ => return None,
    })
}

/// HotSpot stores static fields in the class mirror, and programs pass it as `base` without calling `staticFieldBase`.
#[inline(always)]
fn compute_address(base: Ref, offset: i64) -> Address {
    let is_static = offset >= STATICS_START as i64
        && !base.is_null()
        && Class::from_object(base) == get_vm().get_well_known().class;
    if is_static { Class::from_mirror(base).holder } else { base }.get_field_address(offset as usize)
}

/// The memory that a method of `Unsafe` accesses. It consumes three arguments: the receiver, `base` and `offset`.
///
/// The Java caller guarantees that the memory holds a value of the type that the method accesses, and that it is
/// aligned unless the access is plain.
#[derive(Clone, Copy)]
struct Target<'t> {
    address: Address,
    lifetime: PhantomData<Ref<'t>>,
}

impl<'t> Argument<'t> for Target<'t> {
    fn match_descriptors(descriptors: &mut Descriptors) -> bool {
        descriptors.take(3).copied().eq([&b"Ljdk/internal/misc/Unsafe;"[..], b"Ljava/lang/Object;", b"J"])
    }

    #[inline(always)]
    unsafe fn read_arguments(thread: &'t Thread, arguments: &mut Arguments) -> Option<Self> {
        // SAFETY: the arguments are two references and a `long`.
        let (_, base, offset) = unsafe { <(Ref, Ref, i64)>::read_arguments(thread, arguments) }?;
        Some(Target { address: compute_address(base, offset), lifetime: PhantomData })
    }
}

impl<'t> Target<'t> {
    fn get_plain<T: Scalar>(self) -> T {
        // SAFETY: the target holds a `T`.
        unsafe { self.address.as_ptr::<T>().read_unaligned() }
    }

    fn put_plain<T: Scalar>(self, value: T) {
        // SAFETY: the target holds a `T`, and no slice is live.
        unsafe { self.address.as_ptr::<T>().write_unaligned(value) }
    }

    fn get_volatile<T: Scalar>(self) -> T {
        // SAFETY: the target holds an aligned `T`.
        unsafe { T::load(self.address, SeqCst) }
    }

    #[inline(always)]
    fn put_ordered<T: Scalar>(self, value: T, order: Ordering) {
        // SAFETY: the target holds an aligned `T`, and no slice is live.
        unsafe { value.store(self.address, order) }
    }

    fn compare_and_exchange<T: Scalar>(self, expected: T, new: T) -> T {
        // SAFETY: the target holds an aligned `T`, and no slice is live.
        unsafe { T::compare_exchange(self.address, expected, new) }
    }

    fn compare_and_set<T: Scalar + PartialEq>(self, expected: T, new: T) -> bool {
        self.compare_and_exchange(expected, new) == expected
    }

    /// Atomically applies `transform` to the value, and returns the previous value.
    fn fetch_update<T: Scalar + PartialEq>(self, transform: impl Fn(T) -> T) -> T {
        loop {
            let old = self.get_volatile();
            if self.compare_and_set(old, transform(old)) {
                return old;
            }
        }
    }

    fn get_reference(self) -> Ref<'t> {
        // SAFETY: the target holds a reference, and no collection runs during `'t`.
        unsafe { Ref::from_bits(self.get_volatile()) }
    }

    /// Applies the write barrier for a store of `value`, and returns the bits to store.
    #[inline(always)]
    fn prepare_reference_store(self, thread: &Thread, value: Ref) -> u32 {
        // SAFETY: the target holds a reference.
        thread.mutator.apply_write_barrier(unsafe { self.address.as_ref() }, value);
        value.to_bits()
    }

    fn put_reference<const VOLATILE: bool>(self, thread: &Thread, value: Ref) {
        self.put_ordered(
            self.prepare_reference_store(thread, value),
            if VOLATILE { SeqCst } else { Ordering::Release },
        );
    }

    fn swap_reference(self, thread: &Thread, new: Ref) -> Ref<'t> {
        let new_bits = self.prepare_reference_store(thread, new);
        // SAFETY: as for `get_reference`.
        unsafe { Ref::from_bits(self.fetch_update(|_| new_bits)) }
    }

    fn compare_and_exchange_reference(self, thread: &Thread, expected: Ref, new: Ref) -> Ref<'t> {
        let new_bits = self.prepare_reference_store(thread, new);
        // SAFETY: as for `get_reference`.
        unsafe { Ref::from_bits(self.compare_and_exchange(expected.to_bits(), new_bits)) }
    }
}

/// Copies between ranges that may overlap. Each element is stored once, so no thread observes an unswapped value.
///
/// # Safety
/// As for [`Address::copy_from`].
unsafe fn copy_swapped<T: Scalar>(to: Address, from: Address, byte_count: usize, swap: impl Fn(T) -> T) {
    let copy_element = |index: usize| {
        let [to, from] = [to, from].map(|start| start.add_offset(index * size_of::<T>()).as_ptr::<T>());
        // SAFETY: guaranteed by the caller.
        unsafe { to.write_unaligned(swap(from.read_unaligned())) }
    };
    let indices = 0..byte_count / size_of::<T>();
    if to <= from { indices.for_each(copy_element) } else { indices.rev().for_each(copy_element) }
}
