//! The JNI functions on classes, members, references, exceptions, monitors and buffers.

use jni_sys::{JNINativeMethod, jobjectRefType};
use unstack_classfile::{Constant, ConstantPool, DisplayUtf8, FieldType, Signature, access, descriptor_to_class_name};
use unstack_config::get_jdk;
use unstack_heap::Address;
use unstack_runtime::{
    Field, Handle, JResult, Loader, Location, Method, Thread, Value, error, get_class, get_field, get_method, get_vm,
    locate_field,
};

use super::abi::{AnyScalar, get_register_class};
use super::bind;
use super::env::{Env, EnvToken, from_word};
use super::native_memory::{NullableCStr, borrow_native_slice};
use crate::{lang, system};

pub extern "C" fn get_version() -> i32 {
    match get_jdk().version {
        17 => jni_sys::JNI_VERSION_10,
        21 => jni_sys::JNI_VERSION_21,
        _ => jni_sys::JNI_VERSION_24,
    }
}

/// # Safety
/// `bytes` must be readable for `length` bytes.
pub unsafe extern "C" fn define_class(
    env: EnvToken,
    name: NullableCStr,
    loader: Handle,
    bytes: *const u8,
    length: i32,
) -> Handle {
    env.run_for_local_ref(|thread| {
        // SAFETY: guaranteed by the caller.
        let bytes = unsafe { borrow_native_slice(bytes, length) }.to_vec();
        lang::define_class(thread, loader, name.to_bytes(), bytes)?.get_mirror(thread)
    })
}

/// Returns the loader of the running native method or of the class that is loading a library, or the system loader.
fn get_context_loader(env: &Env, thread: &mut Thread) -> JResult<&'static Loader> {
    const LIBRARIES: &str = "jdk/internal/loader/NativeLibraries";
    match env.call_state.get().method {
        Some(method) if method.class.is_boot_class(LIBRARIES) => {
            let get_from_class = get_method!(thread, LIBRARIES, "getFromClass", "()Ljava/lang/Class;");
            let class = thread.call_method(get_from_class, &[])?;
            Ok(thread.get_mirrored_class(class.to_rust())?.loader)
        }
        Some(method) => Ok(method.class.loader),
        None => {
            let system_loader = get_field!(thread, "java/lang/ClassLoader", "scl");
            Ok(Loader::from_object(thread, system_loader.locate_static(thread).load_reference()))
        }
    }
}

pub extern "C" fn find_class(env: EnvToken, name: NullableCStr) -> Handle {
    let state = env.get_state();
    env.run_for_local_ref(|thread| {
        // Legacy libraries pass a descriptor as `name`, which HotSpot accepts.
        let class = get_context_loader(state, thread)?
            .load_class(thread, descriptor_to_class_name(name.to_bytes_or_empty()))?;
        class.initialize_class(thread)?;
        class.get_mirror(thread)
    })
}

pub extern "C" fn from_reflected_method(env: EnvToken, method: Handle) -> Option<&'static Method> {
    env.run_scoped(|thread| {
        let method = lang::get_reflected_method(thread, method)?;
        method.class.initialize_class(thread).map(|()| Some(method))
    })
}

pub extern "C" fn from_reflected_field(env: EnvToken, field: Handle) -> Option<&'static Field> {
    env.run_scoped(|thread| {
        let field = lang::get_reflected_field(thread, field)?;
        field.class.initialize_class(thread).map(|()| Some(field))
    })
}

pub extern "C" fn to_reflected_method(env: EnvToken, _: Handle, method: &'static Method) -> Handle {
    env.run_for_local_ref(|thread| lang::reflect_method(thread, method))
}

pub extern "C" fn to_reflected_field(env: EnvToken, _: Handle, field: &'static Field) -> Handle {
    env.run_for_local_ref(|thread| lang::reflect_field(thread, field))
}

pub extern "C" fn get_superclass(env: EnvToken, class: Handle) -> Handle {
    env.run_for_local_ref(|thread| {
        let class = thread.get_mirrored_class(class)?;
        class.superclass.filter(|_| !class.is_interface()).map_or(Ok(Handle::NULL), |parent| parent.get_mirror(thread))
    })
}

pub extern "C" fn is_assignable(env: EnvToken, from: Handle, to: Handle) -> bool {
    env.run_scoped(|thread| Ok(thread.get_mirrored_class(from)?.is_subtype_of(thread.get_mirrored_class(to)?)))
}

pub extern "C" fn get_module(env: EnvToken, class: Handle) -> Handle {
    env.run_for_local_ref(|thread| {
        let class = thread.get_mirrored_class(class)?;
        lang::get_module(thread, class)
    })
}

pub extern "C" fn throw_exception(env: EnvToken, exception: Handle) -> i32 {
    env.run_for_status(|thread| {
        thread.require_non_null(exception).map(|exception| _ = thread.throw_object(exception.get(thread)))
    })
}

pub extern "C" fn throw_new(env: EnvToken, class: Handle, message: NullableCStr) -> i32 {
    env.run_for_status(|thread| {
        thread.catch_exception();
        let message = message.to_bytes().map(|text| thread.new_string_mutf8(text).map(Value::from)).transpose()?;
        let descriptor: &[u8] = if message.is_some() { b"(Ljava/lang/String;)V" } else { b"()V" };
        let constructor = thread.get_mirrored_class(class)?.find_method(thread, None, b"<init>", descriptor)?;
        let exception = thread.construct_object(constructor, message.as_slice())?;
        thread.throw_object(exception.get(thread));
        Ok(())
    })
}

pub extern "C" fn get_pending_exception(env: EnvToken) -> Handle {
    env.run_in_vm(|thread| thread.new_handle(thread.get_pending_exception()))
}

/// A collection may move the pending exception but never clears it, so no thread state transition is needed.
pub extern "C" fn has_exception(_: EnvToken) -> bool {
    // SAFETY: the token proves that nothing is borrowed from the thread, and the check does not access the heap.
    unsafe { Thread::get_current() }.is_some_and(|thread| thread.check_exception().is_err())
}

pub extern "C" fn describe_exception(env: EnvToken) {
    env.run_scoped(|thread| {
        let exception = thread.catch_exception();
        if !exception.is_null() {
            unstack_runtime::console::print_error(format_args!(
                "Exception in thread \"{}\" ",
                system::get_thread_name(thread.object.get(thread))
            ));
            let print_stack_trace = get_method!(thread, "java/lang/Throwable", "printStackTrace", "()V");
            _ = thread.call_virtual(print_stack_trace, &[exception.into()]).map_err(|_| thread.catch_exception());
        }
        Ok(())
    })
}

pub extern "C" fn clear_exception(env: EnvToken) {
    env.run_in_vm(|thread| _ = thread.take_exception())
}

pub extern "C" fn report_fatal_error(_: &Env, message: NullableCStr) -> ! {
    unstack_runtime::console::print_output(format_args!(
        "FATAL ERROR in native method: {}\n",
        DisplayUtf8(message.to_bytes_or_empty())
    ));
    std::process::abort()
}

/// The handle area grows on demand, so every non-negative `capacity` succeeds.
pub extern "C" fn ensure_local_capacity(_: &Env, capacity: i32) -> i32 {
    if capacity < 0 { jni_sys::JNI_ERR } else { jni_sys::JNI_OK }
}

pub extern "C" fn push_local_frame(env: EnvToken, capacity: i32) -> i32 {
    let state = env.get_state();
    if capacity >= 0 {
        state.frame_bases.borrow_mut().push(state.call_state.get().frame_base);
        env.run_in_vm(|thread| state.update_call_state(|call_state| call_state.frame_base = thread.get_handle_mark()));
    }
    ensure_local_capacity(state, capacity)
}

pub extern "C" fn pop_local_frame(env: EnvToken, result: Handle) -> Handle {
    let state = env.get_state();
    env.run_in_vm(|thread| {
        let result = result.get(thread);
        if let Some(frame_base) = state.frame_bases.borrow_mut().pop() {
            state.update_call_state(|call_state| {
                thread.free_handles(std::mem::replace(&mut call_state.frame_base, frame_base))
            });
        }
        thread.new_handle(result)
    })
}

pub extern "C" fn new_local_ref(env: EnvToken, object: Handle) -> Handle {
    env.run_in_vm(|thread| thread.new_handle(object.get(thread)))
}

pub extern "C" fn delete_local_ref(env: EnvToken, object: Handle) {
    let frame_base = env.get_state().call_state.get().frame_base;
    env.run_in_vm(|thread| thread.free_handle(object, frame_base))
}

fn get_global_handles<const WEAK: bool>() -> &'static unstack_heap::GlobalHandles {
    if WEAK { &get_vm().heap.weak_globals } else { &get_vm().heap.strong_globals }
}

pub extern "C" fn new_global_ref<const WEAK: bool>(env: EnvToken, object: Handle) -> Handle {
    env.run_in_vm(|thread| match object.is_null() {
        true => Handle::NULL,
        false => {
            Handle::from_root_slot(get_global_handles::<WEAK>().allocate_slot(&thread.mutator, object.get(thread)))
        }
    })
}

/// # Safety
/// `object` must be null, or an undeleted result of [`new_global_ref`] with the same `WEAK`.
pub unsafe extern "C" fn delete_global_ref<const WEAK: bool>(env: EnvToken, object: Handle) {
    env.run_in_vm(|_| object.get_slot().into_iter().for_each(|slot| get_global_handles::<WEAK>().free_slot(slot)))
}

pub extern "C" fn get_object_ref_type(_: &Env, object: Handle) -> jobjectRefType {
    match object.get_slot() {
        None => jobjectRefType::JNIInvalidRefType,
        Some(slot) if get_vm().heap.strong_globals.contains(slot) => jobjectRefType::JNIGlobalRefType,
        Some(slot) if get_vm().heap.weak_globals.contains(slot) => jobjectRefType::JNIWeakGlobalRefType,
        Some(_) => jobjectRefType::JNILocalRefType,
    }
}

pub extern "C" fn is_same_object(env: EnvToken, a: Handle, b: Handle) -> bool {
    env.run_in_vm(|_| a.is_same_object(b))
}

pub extern "C" fn allocate_object(env: EnvToken, class: Handle) -> Handle {
    env.run_for_local_ref(|thread| {
        let class = thread.get_mirrored_class(class)?;
        thread.new_instance(class)
    })
}

pub extern "C" fn get_object_class(env: EnvToken, object: Handle) -> Handle {
    env.run_for_local_ref(|thread| thread.require_non_null(object)?.get_class().get_mirror(thread))
}

pub extern "C" fn is_instance(env: EnvToken, object: Handle, class: Handle) -> bool {
    env.run_scoped(|thread| Ok(object.is_null() || object.get_class().is_subtype_of(thread.get_mirrored_class(class)?)))
}

pub extern "C" fn is_virtual_thread(env: EnvToken, object: Handle) -> bool {
    env.run_in_vm(|thread| !object.is_null() && system::is_virtual_thread(object.get(thread)))
}

pub extern "C" fn get_method_id<const STATIC: bool>(
    env: EnvToken,
    class: Handle,
    name: NullableCStr,
    descriptor: NullableCStr,
) -> Option<&'static Method> {
    let state = env.get_state();
    env.run_scoped(|thread| {
        let (class, name) = (thread.get_mirrored_class(class)?, name.to_bytes().unwrap_or(b"<init>"));
        class.initialize_class(thread)?;
        let found = class
            .lookup_method(name, descriptor.to_bytes_or_empty())
            .filter(|method| method.has_any_flag(access::STATIC) == STATIC);
        found.map(Some).ok_or_else(|| {
            // HotSpot's message is only `name` if that is not in its symbol table. These classes approximate the table.
            let supertypes = class.iter_superclass_chain().chain(class.get_all_interfaces().iter().copied());
            let mut classes = supertypes.chain(state.call_state.get().method.map(|method| method.class));
            let contains_name =
                |pool: &ConstantPool| pool.iter_indices().any(|index| pool.get(index) == Ok(Constant::Utf8(name)));
            if !classes.any(|class| class.file.is_some_and(|file| contains_name(&file.pool))) {
                return thread.throw_new(error::NO_SUCH_METHOD, DisplayUtf8(name));
            }
            let (modifier, owner) = (if STATIC { "static " } else { "" }, class.get_descriptor());
            let message = format_args!(
                "{modifier}{}.{}{}",
                DisplayUtf8(&owner),
                DisplayUtf8(name),
                DisplayUtf8(descriptor.to_bytes_or_empty())
            );
            thread.throw_new(error::NO_SUCH_METHOD, message)
        })
    })
}

pub extern "C" fn get_field_id<const STATIC: bool>(
    env: EnvToken,
    class: Handle,
    name: NullableCStr,
    descriptor: NullableCStr,
) -> Option<&'static Field> {
    env.run_scoped(|thread| {
        let class = thread.get_mirrored_class(class)?;
        class.initialize_class(thread)?;
        let (name, descriptor) = (name.to_bytes_or_empty(), descriptor.to_bytes_or_empty());
        let found = class.lookup_field_where(name, descriptor, |field| field.has_any_flag(access::STATIC) == STATIC);
        found.map(Some).ok_or_else(|| match STATIC {
            true => thread.throw_new(error::NO_SUCH_FIELD, DisplayUtf8(name)),
            false => thread.throw_new(
                error::NO_SUCH_FIELD,
                format_args!("{class}.{} {}", DisplayUtf8(name), DisplayUtf8(descriptor)),
            ),
        })
    })
}

/// Throws NullPointerException if `field` is an instance field and `holder` is null.
fn require_holder(thread: &mut Thread, holder: Handle, field: &Field) -> JResult<()> {
    if field.has_any_flag(access::STATIC) { Ok(()) } else { thread.require_non_null(holder).map(drop) }
}

/// Like HotSpot, does not check the class of `holder`.
///
/// # Safety
/// If `field` is an instance field, `holder` must be an object that has it.
unsafe fn locate_in_holder<'t>(thread: &'t Thread, holder: Handle, field: &Field) -> Location<'t> {
    if field.has_any_flag(access::STATIC) {
        return field.locate_static(thread);
    }
    // SAFETY: the object has the field, and `thread` is borrowed for `'t`.
    unsafe { Location::new(holder.get(thread).get_field_address(field.get_offset()), field.field_type) }
}

/// # Safety
/// If `field` is an instance field, `holder` must be null or an object that has it.
pub unsafe extern "C" fn get_field(env: EnvToken, holder: Handle, field: &Field) -> AnyScalar {
    env.run_for_value(|thread| {
        require_holder(thread, holder, field)?;
        // SAFETY: guaranteed by the caller.
        Ok(unsafe { locate_in_holder(thread, holder, field) }.load_value(thread))
    })
}

/// # Safety
/// As for [`get_field`], and `value` must be a valid value of the type of `field`.
pub unsafe extern "C" fn set_field(env: EnvToken, holder: Handle, field: &Field, value: AnyScalar) {
    env.run_scoped(|thread| {
        require_holder(thread, holder, field)?;
        // A boolean field stores only the lowest bit, as with `putfield`.
        let value_type = if field.field_type == FieldType::Boolean { FieldType::Byte } else { field.field_type };
        // SAFETY: guaranteed by the caller.
        let (location, value) = unsafe {
            (
                locate_in_holder(thread, holder, field),
                from_word(value_type, value.get_bits(get_register_class(value_type))),
            )
        };
        location.store_value(thread, value);
        Ok(())
    })
}

/// # Safety
/// `natives` must point to `count` entries, each with valid C strings and null or a function of that signature.
pub unsafe extern "C" fn register_natives(
    env: EnvToken,
    class: Handle,
    natives: *const JNINativeMethod,
    count: i32,
) -> i32 {
    env.run_for_status(|thread| {
        let class = thread.get_mirrored_class(class)?;
        // SAFETY: guaranteed by the caller.
        for native in unsafe { borrow_native_slice(natives, count) } {
            // SAFETY: guaranteed by the caller.
            let [name, descriptor] =
                [native.name, native.signature].map(|text| unsafe { NullableCStr::from_ptr(text) }.to_bytes_or_empty());
            let reason = match class.lookup_method(name, descriptor) {
                Some(method) if method.has_any_flag(access::NATIVE) => {
                    // SAFETY: guaranteed by the caller.
                    let create_wrapper = || unsafe { bind::create_native_wrapper(method, native.fnPtr as usize) };
                    method.bind_native((!native.fnPtr.is_null()).then(create_wrapper));
                    continue;
                }
                Some(_) => "is not declared as native",
                None => "name or signature does not match",
            };
            let method = Signature(format_args!("{class}.{}", DisplayUtf8(name)), descriptor);
            return Err(thread.throw_new(error::NO_SUCH_METHOD, format_args!("Method '{method}' {reason}")));
        }
        Ok(())
    })
}

pub extern "C" fn unregister_natives(env: EnvToken, class: Handle) -> i32 {
    env.run_for_status(|thread| {
        thread
            .get_mirrored_class(class)
            .map(|class| class.get_methods().iter().for_each(|method| method.bind_native(None)))
    })
}

pub extern "C" fn enter_monitor(env: EnvToken, object: Handle) -> i32 {
    env.run_for_status(|thread| thread.require_non_null(object).map(|object| thread.enter_monitor(object)))
}

pub extern "C" fn exit_monitor(env: EnvToken, object: Handle) -> i32 {
    env.run_for_status(|thread| {
        thread.require_non_null(object)?;
        thread.require_monitor(object)?;
        thread.exit_monitor(object)
    })
}

/// Creates a direct `ByteBuffer` for the memory at `address`.
///
/// # Safety
/// `address` must be valid for `capacity` bytes while the buffer is used.
pub unsafe fn new_direct_buffer(thread: &mut Thread, address: Address, capacity: i64) -> JResult<Handle> {
    let (descriptor, capacity) = match get_jdk().version {
        17 => ("(JI)V", Value::Int(capacity as i32)),
        _ => ("(JJ)V", Value::Long(capacity)),
    };
    let constructor = get_method!(thread, "java/nio/DirectByteBuffer", "<init>", descriptor);
    thread.construct_object(constructor, &[Value::Long(address.0 as i64), capacity])
}

/// # Safety
/// As for [`new_direct_buffer`].
pub unsafe extern "C" fn new_direct_byte_buffer(env: EnvToken, address: Address, capacity: i64) -> Handle {
    // SAFETY: guaranteed by the caller.
    env.run_for_local_ref(|thread| unsafe { new_direct_buffer(thread, address, capacity) })
}

/// A class may implement the interface `DirectBuffer` without extending `Buffer`, so both are checked.
fn is_direct_buffer(thread: &mut Thread, buffer: Handle) -> JResult<bool> {
    Ok(!buffer.is_null()
        && buffer.get_class().is_subtype_of(get_class!(thread, "sun/nio/ch/DirectBuffer"))
        && buffer.get_class().is_subtype_of(get_class!(thread, "java/nio/Buffer")))
}

pub extern "C" fn get_direct_buffer_address(env: EnvToken, buffer: Handle) -> i64 {
    env.run_scoped(|thread| {
        Ok(if is_direct_buffer(thread, buffer)? { locate_field!(buffer.get(thread), address).load() } else { 0 })
    })
}

pub extern "C" fn get_direct_buffer_capacity(env: EnvToken, buffer: Handle) -> i64 {
    env.run_scoped(|thread| {
        Ok(match is_direct_buffer(thread, buffer)? {
            true => locate_field!(buffer.get(thread), capacity).load::<i32>().into(),
            false => -1,
        })
    })
}
