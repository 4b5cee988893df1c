//! The JNI string functions. They always return a copy, since most strings are not stored in the requested encoding.

use unstack_classfile::mutf8;
use unstack_heap::{Address, Scalar};
use unstack_runtime::{Handle, JResult, JavaString, Thread};

use super::env::{Env, EnvToken};
use super::native_memory::{NullableCStr, borrow_native_slice, copy_to_native};
use super::shared_library::SharedLibrary;

fn get_java_string(thread: &mut Thread, string: Handle) -> JResult<JavaString<'_>> {
    Ok(JavaString::from_object(thread.require_non_null(string)?.get(thread)))
}

fn copy_slice_to_native<T: Scalar>(elements: &[T], is_copy: Option<&mut u8>) -> usize {
    // SAFETY: the address and the size are those of a slice.
    unsafe { copy_to_native(Address(elements.as_ptr() as usize), size_of_val(elements), is_copy) }.0
}

/// # Safety
/// `units` must be readable for `length` code units.
pub unsafe extern "C" fn new_string(env: EnvToken, units: *const u16, length: i32) -> Handle {
    // SAFETY: guaranteed by the caller.
    let units = unsafe { borrow_native_slice(units, length) };
    env.run_for_local_ref(|thread| thread.new_string_utf16(units))
}

pub extern "C" fn new_string_utf(env: EnvToken, text: NullableCStr) -> Handle {
    env.run_for_local_ref(|thread| text.to_bytes().map_or(Ok(Handle::NULL), |bytes| thread.new_string_mutf8(bytes)))
}

pub extern "C" fn get_length(env: EnvToken, string: Handle) -> i32 {
    env.run_scoped(|thread| Ok(get_java_string(thread, string)?.len() as i32))
}

pub extern "C" fn get_utf_length(env: EnvToken, string: Handle) -> i64 {
    env.run_scoped(|thread| Ok(get_java_string(thread, string)?.to_mutf8().len() as i64))
}

pub extern "C" fn get_chars(env: EnvToken, string: Handle, is_copy: Option<&mut u8>) -> usize {
    let units: Vec<u16> = env.run_scoped(|thread| Ok(get_java_string(thread, string)?.iter_code_units().collect()));
    copy_slice_to_native(&units, is_copy)
}

pub extern "C" fn get_utf_chars(env: EnvToken, string: Handle, is_copy: Option<&mut u8>) -> usize {
    let bytes = env.run_scoped(|thread| Ok(get_java_string(thread, string).ok().map(JavaString::to_mutf8)));
    bytes.map_or(0, |bytes| copy_slice_to_native(&bytes, is_copy))
}

fn iter_region(thread: &mut Thread, string: Handle, start: i32, length: i32) -> JResult<impl Iterator<Item = u16>> {
    let string_length = get_java_string(thread, string)?.len();
    if start < 0 || length < 0 || start as usize + length as usize > string_length {
        return Err(thread.throw_without_message("java/lang/StringIndexOutOfBoundsException"));
    }
    Ok(JavaString::from_object(string.get(thread)).iter_code_units().skip(start as usize).take(length as usize))
}

/// # Safety
/// `buffer` must be writable for `length` code units.
pub unsafe extern "C" fn get_region(env: EnvToken, string: Handle, start: i32, length: i32, buffer: Address) {
    env.run_scoped(|thread| {
        for (index, unit) in iter_region(thread, string, start, length)?.enumerate() {
            // SAFETY: `index` is less than `length`.
            unsafe { buffer.add_offset(2 * index).store(unit) };
        }
        Ok(())
    })
}

/// # Safety
/// `buffer` must be null, or writable for the encoded region and a NUL terminator.
pub unsafe extern "C" fn get_utf_region(env: EnvToken, string: Handle, start: i32, length: i32, buffer: Address) {
    env.run_scoped(|thread| {
        let bytes = mutf8::encode_from_utf16(iter_region(thread, string, start, length)?);
        if buffer.0 != 0 {
            // SAFETY: guaranteed by the caller.
            unsafe {
                buffer.copy_from(Address(bytes.as_ptr() as usize), bytes.len());
                buffer.add_offset(bytes.len()).store(0u8);
            }
        }
        Ok(())
    })
}

/// Decodes `bytes`, a command-line argument or a path, with the locale's charset as the JDK does.
pub fn new_platform_string(thread: &mut Thread, bytes: &[u8]) -> JResult<Handle> {
    let decoder =
        (!bytes.is_ascii()).then(|| SharedLibrary::open_libjava().ok()?.find_symbol("JNU_NewStringPlatform")).flatten();
    let Some(decoder) = decoder else { return thread.new_string_mutf8(bytes) };
    // SAFETY: this is the signature of `JNU_NewStringPlatform`.
    let decode = unsafe { std::mem::transmute::<usize, unsafe extern "C" fn(&Env, *const u8) -> Handle>(decoder) };
    let text = [bytes, b"\0"].concat();
    // SAFETY: `text` is NUL-terminated, and the function runs as native code of this thread.
    let call_decoder = || unsafe { decode(Env::get_current(), text.as_ptr()) };
    let string = Env::get_current().run_in_native(thread, None, call_decoder);
    thread.check_exception().map(|()| string)
}
