//! Pending exceptions: throwing and catching Java exceptions in Rust.
//!
//! The thread stores the exception. The error value [`Thrown`] only indicates that one is pending.

use std::fmt::Display;

use unstack_heap::Ref;

use crate::{Class, Handle, Thread, get_vm};

/// Indicates that the thread has a pending exception.
#[derive(Debug)]
pub struct Thrown(());

pub type JResult<T> = Result<T, Thrown>;

/// An error that is not thrown yet: its class and its message.
pub type ErrorDescriptor = (&'static str, String);

pub const ABSTRACT_METHOD: &str = "java/lang/AbstractMethodError";
pub const ARITHMETIC: &str = "java/lang/ArithmeticException";
pub const ARRAY_INDEX: &str = "java/lang/ArrayIndexOutOfBoundsException";
pub const ARRAY_STORE: &str = "java/lang/ArrayStoreException";
pub const CLASS_CAST: &str = "java/lang/ClassCastException";
pub const CLASS_CIRCULARITY: &str = "java/lang/ClassCircularityError";
pub const CLASS_FORMAT: &str = "java/lang/ClassFormatError";
pub const CLASS_NOT_FOUND: &str = "java/lang/ClassNotFoundException";
pub const ERROR: &str = "java/lang/Error";
pub const ILLEGAL_ACCESS: &str = "java/lang/IllegalAccessError";
pub const ILLEGAL_ARGUMENT: &str = "java/lang/IllegalArgumentException";
pub const ILLEGAL_MONITOR_STATE: &str = "java/lang/IllegalMonitorStateException";
pub const INCOMPATIBLE_CLASS_CHANGE: &str = "java/lang/IncompatibleClassChangeError";
pub const INITIALIZER: &str = "java/lang/ExceptionInInitializerError";
pub const INSTANTIATION: &str = "java/lang/InstantiationError";
pub const INTERNAL: &str = "java/lang/InternalError";
pub const INTERRUPTED: &str = "java/lang/InterruptedException";
pub const LINKAGE: &str = "java/lang/LinkageError";
pub const NEGATIVE_ARRAY_SIZE: &str = "java/lang/NegativeArraySizeException";
pub const NO_CLASS_DEF_FOUND: &str = "java/lang/NoClassDefFoundError";
pub const NO_SUCH_FIELD: &str = "java/lang/NoSuchFieldError";
pub const NO_SUCH_METHOD: &str = "java/lang/NoSuchMethodError";
pub const NULL_POINTER: &str = "java/lang/NullPointerException";
pub const OUT_OF_MEMORY: &str = "java/lang/OutOfMemoryError";
pub const STACK_OVERFLOW: &str = "java/lang/StackOverflowError";
pub const UNSATISFIED_LINK: &str = "java/lang/UnsatisfiedLinkError";
pub const UNSUPPORTED_OPERATION: &str = "java/lang/UnsupportedOperationException";
pub const VERIFY: &str = "java/lang/VerifyError";

impl Thread {
    /// Makes `exception`, which is not null, pending.
    #[inline]
    pub fn throw_object(&self, exception: Ref) -> Thrown {
        // SAFETY: a thread's own roots need no write barrier.
        unsafe { self.pending_exception.set_without_barrier(exception) };
        Thrown(())
    }

    /// Throws a new instance of the boot class named `class`.
    #[cold]
    pub fn throw_new(&mut self, class: &str, message: impl Display) -> Thrown {
        self.throw_with_cause(class, Some(&message.to_string()), Handle::NULL)
    }

    #[cold]
    pub fn throw_error(&mut self, (class, message): ErrorDescriptor) -> Thrown {
        self.throw_new(class, message)
    }

    /// Throws a new instance without a message.
    #[cold]
    pub fn throw_without_message(&mut self, class: &str) -> Thrown {
        self.throw_with_cause(class, None, Handle::NULL)
    }

    #[cold]
    pub fn throw_with_cause(&mut self, class: &str, message: Option<&str>, cause: Handle) -> Thrown {
        if get_vm().well_known.get().is_none() {
            let message = message.unwrap_or_default();
            crate::console::print_error(format_args!(
                "Error: the JDK's core classes cannot be loaded: {class}: {message}\n"
            ));
            std::process::exit(1);
        }
        self.pending_exception.clear();
        let result = self.with_handle_scope(|thread| {
            let class = get_vm().get_boot_loader().load_class(thread, class.as_bytes())?;
            let message = message.map(|text| thread.new_string(text)).transpose()?;
            let exception = thread.new_exception(class, message)?;
            if !cause.is_null() {
                crate::set_fields!(thread, exception, { cause: cause });
            }
            Ok(thread.throw_object(exception.get(thread)))
        });
        result.unwrap_or_else(|thrown| thrown)
    }

    /// Constructs a throwable of `class`, with the no-argument constructor if there is no `message`.
    pub fn new_exception(&mut self, class: &'static Class, message: Option<Handle>) -> JResult<Handle> {
        let descriptor = if message.is_some() { "(Ljava/lang/String;)V" } else { "()V" };
        let constructor = class.require_method(self, "<init>", descriptor)?;
        self.construct_object(constructor, message.map(crate::Value::from).as_slice())
    }

    /// Throws StackOverflowError or OutOfMemoryError, constructed from the stack and heap reserves. If those are in use
    /// or exhausted, throws a preallocated instance.
    #[cold]
    pub(super) fn throw_resource_error(&mut self, class: &str, message: Option<&str>) -> Thrown {
        if class == OUT_OF_MEMORY {
            get_vm().library.notify_out_of_memory(self, message.unwrap_or_default());
        }
        match self.is_using_reserves.get() || !get_vm().heap.has_error_reserve() {
            true => self.throw_object(get_vm().get_well_known().get_preallocated_error(class).get(self)),
            false => self.with_reserves(|thread| thread.throw_with_cause(class, message, Handle::NULL)),
        }
    }

    /// Runs `body` with access to the stack and heap reserves, which the program may not use. It may collect.
    pub fn with_reserves<T>(&mut self, body: impl FnOnce(&mut Thread) -> T) -> T {
        let was_using_reserves = self.is_using_reserves.replace(true);
        self.poll_safepoint();
        let result = body(self);
        self.is_using_reserves.set(was_using_reserves);
        self.poll_safepoint();
        result
    }

    /// Fails if an exception is pending.
    #[inline]
    pub fn check_exception(&self) -> JResult<()> {
        if self.pending_exception.is_null() { Ok(()) } else { Err(Thrown(())) }
    }

    /// The pending exception, or null.
    #[inline]
    pub fn get_pending_exception(&self) -> Ref<'_> {
        self.pending_exception.get(self)
    }

    /// Clears the pending exception and returns it.
    pub fn catch_exception(&self) -> Handle {
        self.new_handle(self.take_exception())
    }

    /// Like [`Thread::catch_exception`], but without creating a handle.
    #[inline]
    pub fn take_exception(&self) -> Ref<'_> {
        let exception = self.pending_exception.get(self);
        self.pending_exception.clear();
        exception
    }

    /// Whether the pending exception is an instance of the boot class named `class`.
    pub fn is_pending_instance_of(&self, class: &str) -> bool {
        Class::from_object(self.pending_exception.get(self))
            .iter_superclass_chain()
            .any(|superclass| superclass.is_boot_class(class))
    }

    /// Returns `object`, or throws NullPointerException if it is null.
    #[inline]
    pub fn require_non_null(&mut self, object: Handle) -> JResult<Handle> {
        if object.is_null() { Err(self.throw_without_message(NULL_POINTER)) } else { Ok(object) }
    }

    #[cold]
    pub fn throw_index_out_of_bounds(&mut self, index: i32, length: u32) -> Thrown {
        self.throw_new(ARRAY_INDEX, format_args!("Index {index} out of bounds for length {length}"))
    }

    #[cold]
    pub fn throw_class_cast(&mut self, from: &'static Class, to: &'static Class) -> Thrown {
        self.throw_with_modules(CLASS_CAST, format_args!("class {from} cannot be cast to class {to}"), &[from, to])
    }

    /// Throws with `message`, followed by the modules and loaders of `classes`.
    #[cold]
    pub fn throw_with_modules(&mut self, class: &str, message: impl Display, classes: &[&'static Class]) -> Thrown {
        self.throw_with_origins(class, message, classes, false)
    }

    /// Throws a LinkageError with `message`, followed by the modules, loaders and parent loaders of `classes`.
    #[cold]
    pub fn throw_linkage_error(&mut self, message: impl Display, classes: &[&'static Class]) -> Thrown {
        self.throw_with_origins(LINKAGE, message, classes, true)
    }

    fn throw_with_origins(
        &mut self,
        class: &str,
        message: impl Display,
        classes: &[&'static Class],
        with_parents: bool,
    ) -> Thrown {
        match get_vm().library.describe_origins(self, classes, with_parents) {
            Ok(origins) => self.throw_new(class, format_args!("{message} ({origins})")),
            Err(thrown) => thrown,
        }
    }

    /// The class that `mirror` represents. Throws NullPointerException if `mirror` is null.
    pub fn get_mirrored_class(&mut self, mirror: Handle) -> JResult<&'static Class> {
        Ok(self.require_non_null(mirror)?.get_mirrored_class())
    }

    pub fn throw_illegal_argument(&mut self, message: impl std::fmt::Display) -> Thrown {
        self.throw_new(ILLEGAL_ARGUMENT, message)
    }

    /// Converts a format error in `result` to a pending Java exception.
    pub fn check_format<T>(&mut self, result: Result<T, unstack_classfile::FormatError>) -> JResult<T> {
        result.map_err(|format_error| self.throw_format_error(format_error))
    }
}
