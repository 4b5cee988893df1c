//! The `JNIEnv`: a thread's transitions between native code and the VM, and its local references.

use std::cell::{Cell, RefCell};
use std::mem::ManuallyDrop;

use unstack_classfile::FieldType;
use unstack_heap::Address;
use unstack_runtime::{Handle, JResult, Method, Thread, Value};

use super::abi::AnyScalar;
use super::table;

/// A thread's `JNIEnv`.
#[repr(C)]
pub struct Env {
    function_table: &'static table::FunctionTable,
    pub(super) call_state: Cell<NativeCallState>,
    /// The `frame_base` of each enclosing local frame. Never dropped: thread-local destructors may use JNI.
    pub(super) frame_bases: ManuallyDrop<RefCell<Vec<usize>>>,
}

/// The state of the innermost native call.
#[derive(Clone, Copy, Default)]
pub(super) struct NativeCallState {
    /// `FindClass` uses the loader of this method's class.
    pub(super) method: Option<&'static Method>,
    /// The index of the first handle of the innermost local frame.
    pub(super) frame_base: usize,
    /// The number of open critical regions. While it is nonzero the thread blocks safepoints, so no object moves.
    pub(super) critical_depth: u32,
}

thread_local! {
    static ENV: Env = const {
        Env {
            function_table: &table::JNI_FUNCTIONS,
            call_state: Cell::new(NativeCallState { method: None, frame_base: 0, critical_depth: 0 }),
            frame_bases: ManuallyDrop::new(RefCell::new(Vec::new())),
        }
    };
}

impl Env {
    pub(super) fn get_current() -> &'static Env {
        // SAFETY: `Env` has no destructor and is not `Sync`, so the reference cannot outlive its thread.
        ENV.with(|env| unsafe { &*std::ptr::from_ref(env) })
    }

    pub(super) fn update_call_state(&self, update: impl FnOnce(&mut NativeCallState)) {
        let mut call_state = self.call_state.get();
        update(&mut call_state);
        self.call_state.set(call_state);
    }

    /// Runs `body` in the blocked state, as the native code of `method`.
    #[inline]
    pub(super) fn run_in_native<T>(
        &self,
        thread: &mut Thread,
        method: Option<&'static Method>,
        body: impl FnOnce() -> T + Send,
    ) -> T {
        let outer_state = self.call_state.replace(NativeCallState {
            method,
            frame_base: thread.get_handle_mark(),
            critical_depth: 0,
        });
        let frame_count = self.frame_bases.borrow().len();
        let result = thread.run_blocking(body);
        self.frame_bases.borrow_mut().truncate(frame_count);
        self.call_state.set(outer_state);
        result
    }
}

/// The `JNIEnv` argument of a JNI function: the capability to enter the VM once.
///
/// It is not `Copy`, so a function cannot obtain a second `&mut Thread` while it is in the VM.
#[repr(transparent)]
pub struct EnvToken(&'static Env);

impl EnvToken {
    /// The token for an exported function that has no `JNIEnv` parameter.
    ///
    /// # Safety
    /// Native code must have called that function, which must neither be in the VM nor have another token.
    pub(super) unsafe fn new() -> EnvToken {
        EnvToken(Env::get_current())
    }

    pub(super) fn get_state(&self) -> &'static Env {
        self.0
    }

    /// Transitions the thread into the VM for the duration of `body`.
    #[inline]
    pub(super) fn run_in_vm<T>(self, body: impl FnOnce(&mut Thread) -> T) -> T {
        // SAFETY: the token proves that native code is running, so nothing is borrowed from the thread.
        let thread = unsafe { Thread::get_current() }.expect("JNI is used only by attached threads");
        if self.0.call_state.get().critical_depth == 0 {
            thread.transition_to_running();
        }
        let result = body(thread);
        if self.0.call_state.get().critical_depth == 0 {
            // SAFETY: the token is consumed, and a JNI function only passes a resulting handle to native code.
            unsafe { thread.transition_to_blocked() };
        }
        result
    }

    /// Runs `body` in the VM, in a new handle scope. An exception remains pending, and the result is then zero.
    #[inline]
    pub(super) fn run_scoped<T: Default + Send>(self, body: impl FnOnce(&mut Thread) -> JResult<T>) -> T {
        self.run_in_vm(|thread| thread.with_handle_scope(body).unwrap_or_default())
    }

    /// Like [`Self::run_scoped`], but returns `JNI_OK`, or `JNI_ERR` if `body` throws.
    pub(super) fn run_for_status(self, body: impl FnOnce(&mut Thread) -> JResult<()>) -> i32 {
        self.run_scoped(|thread| Ok(if body(thread).is_ok() { jni_sys::JNI_OK } else { jni_sys::JNI_ERR }))
    }

    /// Like [`Self::run_scoped`], but returns a new local reference.
    #[inline]
    pub(super) fn run_for_local_ref(self, body: impl FnOnce(&mut Thread) -> JResult<Handle>) -> Handle {
        self.run_in_vm(|thread| {
            let mark = thread.get_handle_mark();
            let result = body(thread).unwrap_or_default();
            escape_handle(thread, mark, result)
        })
    }

    /// Like [`Self::run_scoped`], but returns a value of any Java type.
    #[inline]
    pub(super) fn run_for_value(self, body: impl FnOnce(&mut Thread) -> JResult<Value>) -> AnyScalar {
        self.run_in_vm(|thread| {
            let mark = thread.get_handle_mark();
            AnyScalar::new(match body(thread).unwrap_or(Value::Void) {
                Value::Object(object) => to_word(escape_handle(thread, mark, object)),
                primitive => {
                    thread.free_handles(mark);
                    primitive.to_bits()
                }
            })
        })
    }
}

/// Frees the local handles created since `mark`, and returns a new local handle to the object of `result`.
#[inline]
fn escape_handle(thread: &Thread, mark: usize, result: Handle) -> Handle {
    let object = result.get(thread);
    thread.free_handles(mark);
    thread.new_handle(object)
}

pub(super) fn to_word(handle: Handle) -> u64 {
    handle.get_slot().map_or(0, |slot| slot.get_address().0 as u64)
}

/// Decodes `word`, the C representation of a value of `field_type`.
///
/// # Safety
/// If `field_type` is `Reference`, `word` must be zero or the address of a root slot while the result is used.
#[inline]
pub(super) unsafe fn from_word(field_type: FieldType, word: u64) -> Value {
    match field_type {
        FieldType::Reference if word == 0 => Handle::NULL.into(),
        // SAFETY: guaranteed by the caller.
        FieldType::Reference => Handle::from_root_slot(unsafe { Address(word as usize).as_ref() }).into(),
        _ => Value::from_primitive_bits(field_type, word),
    }
}
