//! The JNI function table.

use std::ffi::VaList;
use std::mem::offset_of;

use jni_sys::JNINativeInterface__24 as Layout;
use unstack_heap::Address;

use super::native_memory::free_native_copy;
use super::{arrays, calls, invocation, objects, strings};

const SLOT_COUNT: usize = size_of::<Layout>() / size_of::<usize>();

#[repr(transparent)]
pub struct FunctionTable<const SIZE: usize = SLOT_COUNT>(pub [*const (); SIZE]);

// SAFETY: every entry is null or a function pointer.
unsafe impl<const SIZE: usize> Sync for FunctionTable<SIZE> {}

/// Each row fills consecutive slots, starting at the named field; `* N` repeats the row for N types.
macro_rules! build_function_table {
    ($($first:ident $(* $times:literal)?: $($function:expr),+;)*) => {{
        let mut slots = [std::ptr::null(); SLOT_COUNT];
        $(
            let (row, first) = ([$($function as *const ()),+], offset_of!(Layout, $first) / size_of::<usize>());
            let mut index = 0;
            while index < row.len() $(* $times)? {
                slots[first + index] = row[index % row.len()];
                index += 1;
            }
        )*
        FunctionTable(slots)
    }};
}

pub static JNI_FUNCTIONS: FunctionTable = build_function_table! {
    GetVersion: objects::get_version;
    DefineClass: objects::define_class;
    FindClass: objects::find_class;
    FromReflectedMethod: objects::from_reflected_method, objects::from_reflected_field;
    ToReflectedMethod: objects::to_reflected_method;
    GetSuperclass: objects::get_superclass;
    IsAssignableFrom: objects::is_assignable;
    ToReflectedField: objects::to_reflected_field;
    Throw: objects::throw_exception, objects::throw_new;
    ExceptionOccurred: objects::get_pending_exception, objects::describe_exception, objects::clear_exception;
    FatalError: objects::report_fatal_error;
    PushLocalFrame: objects::push_local_frame, objects::pop_local_frame;
    NewGlobalRef: objects::new_global_ref::<false>, objects::delete_global_ref::<false>;
    DeleteLocalRef: objects::delete_local_ref;
    IsSameObject: objects::is_same_object;
    NewLocalRef: objects::new_local_ref;
    EnsureLocalCapacity: objects::ensure_local_capacity;
    AllocObject: objects::allocate_object;
    NewObject: calls::new_object_variadic, calls::new_object::<VaList>, calls::new_object::<Address>;
    GetObjectClass: objects::get_object_class;
    IsInstanceOf: objects::is_instance;
    GetMethodID: objects::get_method_id::<false>;
    CallObjectMethod * 10: calls::call_virtual_variadic, calls::call_virtual::<VaList>, calls::call_virtual::<Address>;
    CallNonvirtualObjectMethod * 10: calls::call_nonvirtual_variadic, calls::call_nonvirtual::<VaList>, calls::call_nonvirtual::<Address>;
    GetFieldID: objects::get_field_id::<false>;
    GetObjectField * 9: objects::get_field;
    SetObjectField * 9: objects::set_field;
    GetStaticMethodID: objects::get_method_id::<true>;
    CallStaticObjectMethod * 10: calls::call_static_variadic, calls::call_static::<VaList>, calls::call_static::<Address>;
    GetStaticFieldID: objects::get_field_id::<true>;
    GetStaticObjectField * 9: objects::get_field;
    SetStaticObjectField * 9: objects::set_field;
    NewString: strings::new_string, strings::get_length, strings::get_chars, free_native_copy;
    NewStringUTF: strings::new_string_utf, strings::get_utf_length, strings::get_utf_chars, free_native_copy;
    GetArrayLength: arrays::get_length;
    NewObjectArray: arrays::new_object_array, arrays::get_element, arrays::set_element;
    NewBooleanArray: arrays::new_primitive_array::<'Z'>, arrays::new_primitive_array::<'B'>, arrays::new_primitive_array::<'C'>;
    NewShortArray: arrays::new_primitive_array::<'S'>, arrays::new_primitive_array::<'I'>, arrays::new_primitive_array::<'J'>;
    NewFloatArray: arrays::new_primitive_array::<'F'>, arrays::new_primitive_array::<'D'>;
    GetBooleanArrayElements * 8: arrays::get_elements;
    ReleaseBooleanArrayElements * 8: arrays::release_elements;
    GetBooleanArrayRegion * 8: arrays::get_region;
    SetBooleanArrayRegion * 8: arrays::set_region;
    RegisterNatives: objects::register_natives, objects::unregister_natives;
    MonitorEnter: objects::enter_monitor, objects::exit_monitor;
    GetJavaVM: invocation::get_java_vm;
    GetStringRegion: strings::get_region, strings::get_utf_region;
    GetPrimitiveArrayCritical: arrays::get_critical_elements, arrays::release_critical_elements;
    GetStringCritical: strings::get_chars, free_native_copy;
    NewWeakGlobalRef: objects::new_global_ref::<true>, objects::delete_global_ref::<true>;
    ExceptionCheck: objects::has_exception;
    NewDirectByteBuffer: objects::new_direct_byte_buffer, objects::get_direct_buffer_address, objects::get_direct_buffer_capacity;
    GetObjectRefType: objects::get_object_ref_type;
    GetModule: objects::get_module;
    IsVirtualThread: objects::is_virtual_thread;
    GetStringUTFLengthAsLong: strings::get_utf_length;
};

#[cfg(test)]
mod tests {
    #[test]
    fn only_the_reserved_slots_are_empty() {
        let null_indices: Vec<_> =
            (0..super::SLOT_COUNT).filter(|&index| super::JNI_FUNCTIONS.0[index].is_null()).collect();
        assert_eq!(null_indices, [0, 1, 2, 3]);
    }
}
