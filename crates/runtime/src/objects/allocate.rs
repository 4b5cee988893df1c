//! Object allocation, including the slow path that triggers collections.

use std::time::Duration;

use unstack_classfile::FieldType;
use unstack_heap::{Address, CollectionKind, CollectionResult, HEADER_SIZE, Ref, Scalar, metaspace};

use crate::classes::field_layout::get_type_size;
use crate::{Class, Handle, JResult, Thread, error, get_vm};

/// How long a failed allocation waits for the reference handler, cleaners and finalizers before each retry. The waits
/// are bounded because those threads may need a lock that the allocating thread holds.
const REFERENCE_PROCESSING_DELAYS: [Duration; 3] =
    [Duration::from_millis(5), Duration::from_millis(40), Duration::from_millis(200)];

impl Thread {
    /// Allocates `size` zeroed bytes if that needs no collection.
    #[inline]
    fn try_allocate(&self, size: usize) -> Option<Address> {
        self.mutator.allocate_in_tlab(size).or_else(|| self.allocate_outside_tlab(size))
    }

    fn allocate_outside_tlab(&self, size: usize) -> Option<Address> {
        if get_vm().collector.get_stress_period().is_some() {
            None
        } else {
            get_vm().heap.allocate_bytes(&self.mutator, size)
        }
    }

    #[inline]
    fn allocate_bytes(&mut self, size: usize) -> JResult<Address> {
        self.try_allocate(size).map_or_else(|| self.allocate_slow_path(size), Ok)
    }

    #[cold]
    fn allocate_slow_path(&mut self, size: usize) -> JResult<Address> {
        let heap = &get_vm().heap;
        let mut memory = None;
        if let Some(period) = get_vm().collector.get_stress_period() {
            self.stress_allocation_count.set((self.stress_allocation_count.get() + 1) % period);
            memory =
                (self.stress_allocation_count.get() != 0).then(|| heap.allocate_bytes(&self.mutator, size)).flatten();
        }
        let is_using_reserves = self.is_using_reserves.get();
        let allocate_from_reserve = || is_using_reserves.then(|| heap.allocate_from_reserve(size)).flatten();
        let memory = memory
            // Collecting a full heap again for each allocation from the reserve would free nothing.
            .or_else(|| heap.is_exhausted().then(allocate_from_reserve).flatten())
            .or_else(|| self.collect_and_allocate(size))
            .or_else(allocate_from_reserve);
        if get_vm().collector.get_stress_period().is_some() {
            self.mutator.disable_tlab();
        }
        memory.ok_or_else(|| self.throw_resource_error(error::OUT_OF_MEMORY, Some("Java heap space")))
    }

    /// Invariant: an allocation fails only after a full collection has cleared every soft reference, and after the
    /// references that collections enqueued have had time to release what they retain.
    fn collect_and_allocate(&mut self, size: usize) -> Option<Address> {
        if size > get_vm().heap.get_limit() {
            self.collect_last_resort();
            return None;
        }
        let (mut kind, mut unprocessed_references) = (CollectionKind::Young, 0);
        let mut may_defer = !self.is_using_reserves.get();
        loop {
            let result = match self.collect_for_allocation(kind, size, std::mem::take(&mut may_defer)) {
                Ok(Some(memory)) => return Some(memory),
                // A `WeakHashMap` drops values only when the program uses it after their keys' references have been
                // enqueued, so allocation must not proceed faster than the reference handler.
                Ok(None) => {
                    self.wait_for_reference_handler();
                    match get_vm().heap.allocate_bytes(&self.mutator, size) {
                        None => continue,
                        memory => return memory,
                    }
                }
                Err(result) => result,
            };
            unprocessed_references += result.unprocessed_references;
            kind = match result.kind {
                CollectionKind::Young => CollectionKind::Full,
                CollectionKind::Full => CollectionKind::LastResort,
                CollectionKind::LastResort => break,
            };
        }
        self.retry_after_reference_processing(unprocessed_references, |thread| {
            thread.collect_for_allocation(CollectionKind::LastResort, size, false)
        })?
    }

    fn retry_after_reference_processing<T>(
        &mut self,
        mut unprocessed_references: usize,
        attempt: impl Fn(&mut Thread) -> Result<T, CollectionResult>,
    ) -> Option<T> {
        for delay in REFERENCE_PROCESSING_DELAYS {
            if unprocessed_references == 0 || self.is_using_reserves.get() {
                break;
            }
            self.run_blocking(|| std::thread::sleep(delay));
            match attempt(self) {
                Ok(value) => return Some(value),
                Err(result) => unprocessed_references = result.unprocessed_references,
            }
        }
        None
    }

    /// Throws OutOfMemoryError if the metaspace is full even after unloading. Call it before allocating metadata or
    /// code on a program's behalf. It may collect.
    pub fn check_metaspace(&mut self) -> JResult<()> {
        if self.is_using_reserves.get() || metaspace::has_headroom() {
            return Ok(());
        }
        let unload = |thread: &mut Thread| {
            let result = thread.collect_last_resort();
            if metaspace::has_headroom() { Ok(()) } else { Err(result) }
        };
        let Err(result) = unload(self) else { return Ok(()) };
        self.retry_after_reference_processing(result.unprocessed_references, unload)
            .ok_or_else(|| self.throw_resource_error(error::OUT_OF_MEMORY, Some("Metaspace")))
    }

    /// Initializes `class`, which is not abstract, and allocates an instance.
    pub fn new_object(&mut self, class: &'static Class) -> JResult<Handle> {
        class.initialize_class(self)?;
        self.allocate_instance(class)
    }

    /// Makes `object` finalizable if its class has a finalizer, and returns it.
    pub fn register_finalizer(&mut self, object: Handle) -> JResult<Handle> {
        if object.get_class().has_finalizer {
            let register = crate::get_method!(self, "java/lang/ref/Finalizer", "register", "(Ljava/lang/Object;)V");
            self.call_static(register, &[object.into()])?;
        }
        Ok(object)
    }

    /// Allocates an instance without initializing `class` or registering a finalizer.
    pub(crate) fn allocate_instance(&mut self, class: &'static Class) -> JResult<Handle> {
        assert!(class.is_concrete(), "{class} is not instantiable");
        let memory = self.allocate_bytes(class.layout.size as usize)?;
        // SAFETY: `memory` has just been allocated with the size of an instance.
        Ok(self.new_handle(unsafe { Ref::initialize_object(memory, &class.layout) }))
    }

    /// Like [`Thread::new_object`] for an initialized `class`, unless that requires a collection.
    #[inline(always)]
    pub fn try_new_object(&self, class: &Class) -> Option<Ref<'_>> {
        let memory = self.try_allocate(Some(class).filter(|class| class.is_concrete())?.layout.size as usize)?;
        // SAFETY: `memory` has just been allocated with the size of an instance.
        Some(unsafe { Ref::initialize_object(memory, &class.layout) })
    }

    /// An instance of the array class `class`.
    pub fn new_array(&mut self, class: &'static Class, length: i32) -> JResult<Handle> {
        let length = u32::try_from(length).map_err(|_| self.throw_new(error::NEGATIVE_ARRAY_SIZE, length))?;
        if length > i32::MAX as u32 - 2 {
            return Err(self.throw_resource_error(error::OUT_OF_MEMORY, Some("Requested array size exceeds VM limit")));
        }
        assert!(class.is_array(), "{class} is not an array class");
        let memory = self.allocate_bytes(class.layout.get_array_size(length))?;
        // SAFETY: `memory` has just been allocated for `length` elements.
        Ok(self.new_handle(unsafe { Ref::initialize_array(memory, &class.layout, length) }))
    }

    /// Nested arrays, with one length for each of the outermost dimensions of `class`.
    pub fn new_multi_array(&mut self, class: &'static Class, lengths: &[i32]) -> JResult<Handle> {
        if let Some(negative) = lengths.iter().find(|&&length| length < 0) {
            return Err(self.throw_new(error::NEGATIVE_ARRAY_SIZE, negative));
        }
        if let Some(array) = self.try_new_multi_array(class, lengths) {
            return Ok(self.new_handle(array));
        }
        let array = self.new_array(class, lengths[0])?;
        if let (Some(component), inner_lengths @ [_, ..]) = (class.component, &lengths[1..]) {
            for index in 0..array.get_length() {
                self.with_handle_scope(|thread| {
                    thread
                        .new_multi_array(component, inner_lengths)
                        .map(|subarray| array.store_element(thread, index, subarray))
                })?;
            }
        }
        Ok(array)
    }

    /// The fast path for arrays that fit in the TLAB, and so need neither handles nor the write barrier.
    fn try_new_multi_array(&self, class: &Class, lengths: &[i32]) -> Option<Ref<'_>> {
        let length = lengths[0] as u32;
        let memory = self.mutator.allocate_in_tlab(class.component.map(|_| class.layout.get_array_size(length))?)?;
        // SAFETY: `memory` has just been allocated for `length` elements of an array class.
        let array = unsafe { Ref::initialize_array(memory, &class.layout, length) };
        if let (Some(component), inner_lengths @ [_, ..]) = (class.component, &lengths[1..]) {
            for slot in array.get_element_slots() {
                let subarray = self.try_new_multi_array(component, inner_lengths)?;
                // SAFETY: `array` is young.
                unsafe { slot.set_without_barrier(subarray) };
            }
        }
        Some(array)
    }

    /// An array of the primitive `element_type` that contains `values`.
    pub fn new_primitive_array<T: Scalar>(&mut self, element_type: FieldType, values: &[T]) -> JResult<Handle> {
        let array = self.new_array(
            get_vm().get_well_known().get_array_class(element_type),
            values.len().try_into().unwrap_or(i32::MAX),
        )?;
        // SAFETY: the array is new, so it has no other slice.
        unsafe { array.get(self).as_array().as_mut_slice() }.copy_from_slice(values);
        Ok(array)
    }

    /// An array of `component` that contains the result of `create_element` for each of `elements`.
    pub fn new_object_array<T>(
        &mut self,
        component: &'static Class,
        elements: impl IntoIterator<Item = T, IntoIter: ExactSizeIterator>,
        mut create_element: impl FnMut(&mut Thread, T) -> JResult<Handle>,
    ) -> JResult<Handle> {
        let elements = elements.into_iter();
        let class = component.get_array_class(self)?;
        let array = self.new_array(class, elements.len() as i32)?;
        for (index, element) in elements.enumerate() {
            self.with_handle_scope(|thread| {
                create_element(thread, element).map(|value| array.store_element(thread, index, value))
            })?;
        }
        Ok(array)
    }

    /// A shallow copy, without the check for `Cloneable`.
    pub fn clone_object(&mut self, original: Handle) -> JResult<Handle> {
        let memory = self.allocate_bytes(original.get(self).get_size())?;
        // SAFETY: `memory` has just been allocated with the size of `original`.
        let copy = self.new_handle(unsafe { self.copy_object(original.get(self), memory) });
        self.register_finalizer(copy)
    }

    /// A shallow copy that is not registered for finalization, unless that requires a collection.
    #[inline]
    pub fn try_clone_object(&self, original: Ref) -> Option<Ref<'_>> {
        let memory = self.try_allocate(original.get_size())?;
        // SAFETY: `memory` has just been allocated with the size of `original`.
        Some(unsafe { self.copy_object(original, memory) })
    }

    /// # Safety
    /// `memory` must be a new allocation of the size of `original`.
    #[inline]
    unsafe fn copy_object(&self, original: Ref, memory: Address) -> Ref<'_> {
        let body_size = original.get_size() - HEADER_SIZE;
        // SAFETY: guaranteed by the caller. The write barrier follows.
        let copy = unsafe {
            memory.add_offset(HEADER_SIZE).copy_from(original.get_field_address(HEADER_SIZE), body_size);
            Ref::initialize_object(memory, original.get_layout())
        };
        if !copy.is_young() {
            copy.for_each_slot(|slot| {
                let value = slot.get(self);
                slot.clear();
                self.mutator.store_reference(slot, value);
            });
        }
        copy
    }

    /// Allocates an instance of the array class `class`, unless that requires a garbage collection.
    #[inline(always)]
    pub fn try_new_array(&self, class: &Class, length: usize) -> Option<Ref<'_>> {
        let length = Some(length).filter(|&length| length < 1 << 30)? as u32;
        let memory = self.try_allocate(class.component.map(|_| class.layout.get_array_size(length))?)?;
        // SAFETY: `memory` has just been allocated for `length` elements of an array class.
        Some(unsafe { Ref::initialize_array(memory, &class.layout, length) })
    }

    /// Allocates an array of the primitive `element_type`, unless that requires a collection, and lets `fill` write it.
    #[inline(always)]
    pub fn try_new_primitive_array<T: Scalar>(
        &self,
        element_type: FieldType,
        length: usize,
        fill: impl FnOnce(&mut [T]),
    ) -> Option<Ref<'_>> {
        assert!(element_type != FieldType::Reference && get_type_size(element_type) as usize == size_of::<T>());
        let array = self.try_new_array(get_vm().get_well_known().get_array_class(element_type), length)?;
        // SAFETY: the elements have the size of `T`. The array is new, so it has no other slice.
        fill(unsafe { array.as_array_unchecked().as_mut_slice() });
        Some(array)
    }

    /// Allocates an instance without running a constructor. Throws if `class` is not instantiable.
    pub fn new_instance(&mut self, class: &'static Class) -> JResult<Handle> {
        if !class.is_concrete() {
            return Err(self.throw_new("java/lang/InstantiationException", class));
        }
        if class == get_vm().get_well_known().class {
            return Err(self.throw_new("java/lang/IllegalAccessException", class));
        }
        self.new_object(class)
    }

    /// A `byte[]`, or null.
    pub fn new_bytes_or_null(&mut self, bytes: Option<&[u8]>) -> JResult<Handle> {
        bytes.map_or(Ok(Handle::NULL), |bytes| self.new_primitive_array(FieldType::Byte, bytes))
    }

    /// An interned string, or null.
    pub fn intern_or_null(&mut self, text: Option<&[u8]>) -> JResult<Handle> {
        text.map_or(Ok(Handle::NULL), |text| self.intern_mutf8(text))
    }

    pub fn get_mirror_or_null(&mut self, class: Option<&'static Class>) -> JResult<Handle> {
        class.map_or(Ok(Handle::NULL), |class| class.get_mirror(self))
    }

    /// An `Object[]`.
    pub fn new_tuple(&mut self, elements: &[Handle]) -> JResult<Handle> {
        self.new_object_array(get_vm().get_well_known().object, elements, |_, &element| Ok(element))
    }
}
