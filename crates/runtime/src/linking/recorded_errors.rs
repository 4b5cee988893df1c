//! Saved resolution and initialization errors (JVMS 5.4.3 and 5.5).
//!
//! Such a record lives as long as its class. So it has no backtrace, which would keep the loaders of the failed
//! thread's frames alive, and it shares no mutable state with an exception that the program has caught.

use unstack_heap::Ref;

use crate::{
    Handle, JResult, JavaString, Thread, Thrown, error, get_class, get_field, get_method, get_reference, set_fields,
};

const THROWABLE: &str = "java/lang/Throwable";

fn read_string(string: Ref) -> Option<String> {
    (!string.is_null()).then(|| JavaString::from_object(string).to_string())
}

/// The class and the message of `exception`, read without running its code.
pub(crate) fn describe_exception(thread: &Thread, exception: Handle) -> String {
    let message = read_string(get_reference!(exception.get(thread), detailMessage));
    format!("{}{}", exception.get_class(), message.map(|message| format!(": {message}")).unwrap_or_default())
}

/// A copy of `exception` without a cause, a stack trace or suppressed exceptions.
fn copy_without_context(thread: &mut Thread, exception: Handle) -> JResult<Handle> {
    let copy = thread.clone_object(exception)?;
    set_fields!(thread, copy, {
        cause: copy,
        backtrace: Ref::NULL,
        depth: 0i32,
        stackTrace: get_field!(thread, THROWABLE, "UNASSIGNED_STACK").locate_static(thread).load_reference(),
        suppressedExceptions: get_field!(thread, THROWABLE, "SUPPRESSED_SENTINEL").locate_static(thread).load_reference(),
    });
    Ok(copy)
}

/// Applies `copy` to `exception` and to its direct cause, and links the results.
fn copy_with_cause(
    thread: &mut Thread,
    exception: Handle,
    copy: fn(&mut Thread, Handle) -> JResult<Handle>,
) -> JResult<Handle> {
    let result = copy(thread, exception)?;
    let cause = thread.new_handle(get_reference!(exception.get(thread), cause));
    if !cause.is_null() && !cause.is_same_object(exception) {
        set_fields!(thread, result, { cause: copy(thread, cause)? });
    }
    Ok(result)
}

/// The copy of a resolution `error` that a class saves.
pub(crate) fn create_resolution_record(thread: &mut Thread, error: Handle) -> JResult<Handle> {
    copy_with_cause(thread, error, copy_without_context)
}

/// Throws a new error with the class, message and cause in `record`.
pub(crate) fn throw_recorded_error(thread: &mut Thread, record: Handle) -> Thrown {
    let copy_with_trace = |thread: &mut Thread, exception| {
        let copy = copy_without_context(thread, exception)?;
        let fill_in_stack_trace = get_method!(thread, THROWABLE, "fillInStackTrace", "()Ljava/lang/Throwable;");
        thread.call_method(fill_in_stack_trace, &[copy.into()]).map(|_| copy)
    };
    copy_with_cause(thread, record, copy_with_trace)
        .map_or_else(|thrown| thrown, |error| thread.throw_object(error.get(thread)))
}

/// The cause of the NoClassDefFoundErrors that follow an initializer's `exception`: its class, message, thread and
/// stack trace elements.
pub(crate) fn create_initialization_record(thread: &mut Thread, exception: Handle) -> JResult<Handle> {
    let current = thread.require_non_null(thread.new_handle(thread.object.get(thread)))?;
    let name = read_string(get_reference!(current.get(thread), name)).unwrap_or_default();
    let message = format!("Exception {} [in thread \"{name}\"]", describe_exception(thread, exception));
    let (class, message) = (get_class!(thread, error::INITIALIZER), thread.new_string(&message)?);
    let record = thread.new_exception(class, Some(message))?;
    let get_stack_trace = get_method!(thread, THROWABLE, "getStackTrace", "()[Ljava/lang/StackTraceElement;");
    let set_stack_trace = get_method!(thread, THROWABLE, "setStackTrace", "([Ljava/lang/StackTraceElement;)V");
    let elements = thread.call_method(get_stack_trace, &[exception.into()])?;
    thread.call_method(set_stack_trace, &[record.into(), elements])?;
    set_fields!(thread, record, { backtrace: Ref::NULL });
    Ok(record)
}
