//! Native method linking: symbol lookup, and the wrapper that calls the native function.

use std::fmt::Write;

use unstack_classfile::{self as classfile, DisplayUtf8, FieldType, access, mutf8};
use unstack_config::get_jdk;
use unstack_runtime::{Handle, JResult, Method, NativeFunction, Thread, Value, error, get_method};

use super::abi;
use super::env::{Env, from_word, to_word};
use super::shared_library::SharedLibrary;

/// Looks up the function of `method` by its JNI short name, then by its long name.
pub fn bind_native_method(thread: &mut Thread, method: &'static Method) -> JResult<NativeFunction> {
    let short_name = format!("Java_{}_{}", mangle_name(method.class.name), mangle_name(method.get_name()));
    let parameters: Vec<_> = classfile::iter_parameters(method.get_descriptor()).collect();
    let long_name = format!("{short_name}__{}", mangle_name(&parameters.concat()));
    let libjava = SharedLibrary::open_libjava().ok().filter(|_| method.class.loader.is_boot());
    let mut address = libjava
        .and_then(|libjava| libjava.find_symbol(&short_name).or_else(|| libjava.find_symbol(&long_name)))
        .unwrap_or(0);
    for name in [short_name, long_name] {
        if address == 0 {
            address = thread.with_handle_scope(|thread| find_in_loader(thread, method, &name))?;
        }
    }
    if address == 0 {
        return Err(thread.throw_new(error::UNSATISFIED_LINK, format_args!("'{method}'")));
    }
    // SAFETY: JNI requires a symbol with the mangled name of `method` to be a function with its signature.
    Ok(unsafe { create_native_wrapper(method, address) })
}

fn mangle_name(name: &[u8]) -> String {
    mutf8::decode_to_utf16(name).fold(String::new(), |mut mangled, unit| {
        match u8::try_from(unit).unwrap_or(0) {
            b'/' => mangled.push('_'),
            b'_' => mangled.push_str("_1"),
            b';' => mangled.push_str("_2"),
            b'[' => mangled.push_str("_3"),
            byte if byte.is_ascii_alphanumeric() => mangled.push(byte.into()),
            _ => _ = write!(mangled, "_0{unit:04x}"),
        }
        mangled
    })
}

/// Looks up the symbol `name` in the native libraries of the class loader of `method`.
fn find_in_loader(thread: &mut Thread, method: &'static Method, name: &str) -> JResult<usize> {
    const LOADER: &str = "java/lang/ClassLoader";
    let loader = thread.new_handle(method.class.loader.get_object(thread)).into();
    let name = thread.new_string(name)?.into();
    let address = if get_jdk().version < 25 {
        let find_native = get_method!(thread, LOADER, "findNative", "(Ljava/lang/ClassLoader;Ljava/lang/String;)J");
        thread.call_static(find_native, &[loader, name])?
    } else {
        let descriptor = "(Ljava/lang/ClassLoader;Ljava/lang/Class;Ljava/lang/String;Ljava/lang/String;)J";
        let (class, java_name) =
            (method.class.get_mirror(thread)?, thread.new_string(&DisplayUtf8(method.get_name()).to_string())?);
        let find_native = get_method!(thread, LOADER, "findNative", descriptor);
        thread.call_static(find_native, &[loader, class.into(), name, java_name.into()])?
    };
    Ok(address.to_bits() as usize)
}

/// Creates the wrapper that marshals the arguments of `method` and calls the native function at `address`.
///
/// # Safety
/// The function must conform to JNI and have the signature of `method`, whose calls alone may use the result.
pub(super) unsafe fn create_native_wrapper(method: &'static Method, address: usize) -> NativeFunction {
    let is_static = method.has_any_flag(access::STATIC);
    // The implicit arguments are the `JNIEnv` and, for a static method, the class.
    let implicit_argument_count = 1 + usize::from(is_static);
    let words = abi::assign_words(
        std::iter::repeat_n(FieldType::Reference, implicit_argument_count)
            .chain(method.iter_argument_types())
            .map(abi::get_register_class),
    );
    let stack_word_count = words.iter().filter(|&&word_index| word_index >= abi::REGISTER_COUNT).count();
    let argument_locations: Box<[_]> =
        method.iter_argument_types().zip(words.into_iter().skip(implicit_argument_count)).collect();
    let return_type = method.get_return_type();
    Box::new(move |thread, arguments| {
        let env = Env::get_current();
        let (mut inline_words, mut heap_words) = ([0; abi::REGISTER_COUNT], Vec::new());
        let words: &mut [u64] = if stack_word_count == 0 {
            &mut inline_words
        } else {
            heap_words.resize(abi::REGISTER_COUNT + stack_word_count, 0);
            &mut heap_words
        };
        words[0] = std::ptr::from_ref(env) as u64;
        if is_static {
            // The running method keeps its class reachable, so the mirror slot remains valid.
            let mirror =
                Some(Handle::from_root_slot(method.class.get_mirror_slot())).filter(|mirror| !mirror.is_null());
            words[1] = to_word(mirror.map_or_else(|| method.class.get_mirror(thread), Ok)?);
        }
        for (index, &(field_type, word_index)) in argument_locations.iter().enumerate() {
            words[word_index] = match field_type {
                FieldType::Reference => {
                    // SAFETY: the argument is a reference, and the collector updates its slot until this call returns.
                    to_word(Handle::from_root_slot(unsafe { arguments.get_slot_address(index).as_ref() }))
                }
                _ => arguments.get_bits(index),
            };
        }
        // SAFETY: the function has the signature of `method`, and `words` holds its arguments.
        let result = env.run_in_native(thread, Some(method), || unsafe {
            abi::call_native_function(address, words.as_ptr(), stack_word_count)
        });
        thread.check_exception()?;
        // SAFETY: JNI requires a returned `jobject` to be a local or global reference, an argument or null.
        Ok::<Value, _>(unsafe { from_word(return_type, result.get_bits(abi::get_register_class(return_type))) })
    })
}
