//! The JNI array functions. The element size comes from the array's class, so one function covers all primitive types.

use unstack_classfile::FieldType;
use unstack_heap::Address;
use unstack_runtime::{Handle, JResult, Thread, error, get_vm};

use super::env::EnvToken;
use super::native_memory::{copy_to_native, free_native_copy};

pub extern "C" fn get_length(env: EnvToken, array: Handle) -> i32 {
    env.run_scoped(|thread| Ok(thread.require_non_null(array)?.get_length() as i32))
}

pub extern "C" fn new_primitive_array<const TYPE_TAG: char>(env: EnvToken, length: i32) -> Handle {
    env.run_for_local_ref(|thread| {
        thread
            .new_array(get_vm().get_well_known().get_array_class(FieldType::from_descriptor(&[TYPE_TAG as u8])), length)
    })
}

pub extern "C" fn new_object_array(env: EnvToken, length: i32, element: Handle, initial_element: Handle) -> Handle {
    env.run_for_local_ref(|thread| {
        let array_class = thread.get_mirrored_class(element)?.get_array_class(thread)?;
        let array = thread.new_array(array_class, length)?;
        if !initial_element.is_null() {
            (0..array.get_length()).for_each(|index| array.store_element(thread, index, initial_element));
        }
        Ok(array)
    })
}

fn check_index(thread: &mut Thread, array: Handle, index: i32) -> JResult<usize> {
    let length = thread.require_non_null(array)?.get_length() as u32;
    if (index as u32) < length { Ok(index as usize) } else { Err(thread.throw_index_out_of_bounds(index, length)) }
}

pub extern "C" fn get_element(env: EnvToken, array: Handle, index: i32) -> Handle {
    env.run_for_local_ref(|thread| check_index(thread, array, index).map(|index| array.load_element(thread, index)))
}

pub extern "C" fn set_element(env: EnvToken, array: Handle, index: i32, value: Handle) {
    env.run_scoped(|thread| {
        let index = check_index(thread, array, index)?;
        if let Some(element) = array
            .get_class()
            .component
            .filter(|&element_class| !value.is_null() && !value.get_class().is_subtype_of(element_class))
        {
            let message = format_args!("type mismatch: can not store {} to {element}[{index}]", value.get_class());
            return Err(thread.throw_new(error::ARRAY_STORE, message));
        }
        array.store_element(thread, index, value);
        Ok(())
    })
}

/// Returns the address and the size in bytes of the `count` elements from index `start`. The address is valid
/// until the next safepoint.
fn locate_region(thread: &mut Thread, array: Handle, start: i32, count: i32) -> JResult<(Address, usize)> {
    let (length, end) = (thread.require_non_null(array)?.get_length(), i64::from(start) + i64::from(count));
    if count < 0 {
        return Err(thread.throw_new(error::ARRAY_INDEX, format_args!("Length {count} is negative")));
    }
    if start < 0 || end > length as i64 {
        let message = format_args!("Array region {start}..{end} out of bounds for length {length}");
        return Err(thread.throw_new(error::ARRAY_INDEX, message));
    }
    let array = array.get(thread);
    let shift = array.get_layout().element_shift;
    Ok((array.get_element_address::<u8>((start as usize) << shift), (count as usize) << shift))
}

fn locate_all_elements(thread: &mut Thread, array: Handle) -> JResult<(Address, usize)> {
    let length = thread.require_non_null(array)?.get_length();
    locate_region(thread, array, 0, length as i32)
}

/// # Safety
/// `buffer` must be writable for `count` elements.
pub unsafe extern "C" fn get_region(env: EnvToken, array: Handle, start: i32, count: i32, buffer: Address) {
    env.run_scoped(|thread| {
        let (elements, size) = locate_region(thread, array, start, count)?;
        // SAFETY: the region is in bounds, and the caller guarantees `buffer`.
        unsafe { buffer.copy_from(elements, size) };
        Ok(())
    })
}

/// # Safety
/// `array` must be null or an array of primitives, and `buffer` must be readable for `count` elements.
pub unsafe extern "C" fn set_region(env: EnvToken, array: Handle, start: i32, count: i32, buffer: Address) {
    env.run_scoped(|thread| {
        let (elements, size) = locate_region(thread, array, start, count)?;
        // SAFETY: the region is in bounds, `thread` has no borrowed slice, and the caller guarantees the rest.
        unsafe { elements.copy_from(buffer, size) };
        Ok(())
    })
}

pub extern "C" fn get_elements(env: EnvToken, array: Handle, is_copy: Option<&mut u8>) -> usize {
    env.run_scoped(|thread| {
        let (elements, size) = locate_all_elements(thread, array)?;
        // SAFETY: the array has `size` bytes at `elements`.
        Ok(unsafe { copy_to_native(elements, size, is_copy) }.0)
    })
}

/// # Safety
/// `array` must be an array of primitives, and `copy` an unreleased result of [`get_elements`] for it.
pub unsafe extern "C" fn release_elements(env: EnvToken, array: Handle, copy: Address, mode: i32) {
    let state = env.get_state();
    if mode != jni_sys::JNI_ABORT {
        env.run_scoped(|thread| {
            let (elements, size) = locate_all_elements(thread, array)?;
            // SAFETY: `copy` has the size of the array, and `thread` has no borrowed slice.
            unsafe { elements.copy_from(copy, size) };
            Ok(())
        });
    }
    if mode != jni_sys::JNI_COMMIT {
        // SAFETY: guaranteed by the caller.
        unsafe { free_native_copy(state, array, copy) };
    }
}

pub extern "C" fn get_critical_elements(env: EnvToken, array: Handle, is_copy: Option<&mut u8>) -> usize {
    is_copy.into_iter().for_each(|flag| *flag = 0);
    let state = env.get_state();
    env.run_scoped(|thread| {
        let (elements, _) = locate_all_elements(thread, array)?;
        state.update_call_state(|call_state| call_state.critical_depth += 1);
        Ok(elements.0)
    })
}

pub extern "C" fn release_critical_elements(env: EnvToken) {
    let state = env.get_state();
    env.run_in_vm(|_| {
        state.update_call_state(|call_state| call_state.critical_depth = call_state.critical_depth.saturating_sub(1))
    })
}
