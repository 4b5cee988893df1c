//! Stack frame substitution for reflection accessors. Since JDK 21, reflection calls through method handles. The VM
//! selects the native accessors, which start sooner and run faster here, and reports their frames as HotSpot's.

use std::sync::OnceLock;

use unstack_classfile::{self as classfile, Instruction, access};
use unstack_runtime::{Class, Method, get_vm};

use super::stack_trace::FramePosition;

/// A native accessor's class, and for each of its entry methods the method and bci that stack traces report.
struct Accessor {
    class: &'static Class,
    substitutions: Vec<(&'static Method, &'static Method, u16)>,
}

/// For methods, and for constructors.
static ACCESSORS: [OnceLock<Accessor>; 2] = [const { OnceLock::new() }; 2];

/// Called before the `native` method of an accessor first runs.
pub fn register_accessor(native: &'static Method) {
    let class = native.class;
    let outer =
        class.name.strip_suffix(b"$NativeAccessor").and_then(|name| get_vm().get_boot_loader().find_loaded_class(name));
    let find_substitute = |entry: &'static Method| {
        let substitute = outer?.find_declared_method(entry.get_name(), entry.get_descriptor())?;
        Some((entry, substitute, find_first_call(substitute, 0, |_, name| name == b"invokeImpl")?))
    };
    if outer.is_some() {
        let accessor =
            || Accessor { class, substitutions: class.get_methods().iter().filter_map(find_substitute).collect() };
        ACCESSORS[usize::from(native.get_name() == b"newInstance0")].get_or_init(accessor);
    }
}

/// The bci of the first call at or after `start` whose class and method names satisfy `is_match`.
fn find_first_call(method: &Method, start: u16, is_match: impl Fn(&[u8], &[u8]) -> bool) -> Option<u16> {
    classfile::iter_instructions(method.get_code()?.bytecode).flatten().find_map(|(bci, instruction)| {
        let Instruction::Invoke(_, index) = instruction else { return None };
        let callee = method.class.get_constant_pool().get_member_ref(index).ok()?;
        (bci >= start.into() && is_match(callee.class_name, callee.name)).then_some(bci as u16)
    })
}

/// `frame` as stack traces report it, or `None` if it is hidden.
#[inline]
pub fn to_visible_frame(frame: FramePosition) -> Option<FramePosition> {
    let Some(accessor) =
        ACCESSORS.iter().filter_map(OnceLock::get).find(|candidate| candidate.class == frame.method.class)
    else {
        return (!frame.method.is_hidden()).then_some(frame);
    };
    match accessor.substitutions.iter().find(|entry| std::ptr::eq(entry.0, frame.method)) {
        Some(&(_, method, bci)) => Some(FramePosition { method, bci }),
        None => (!frame.method.has_any_flag(access::NATIVE)).then_some(frame),
    }
}

/// Whether `bci` in `method` is the substitute for a native accessor's frame.
pub fn is_substitute(method: &Method, bci: u16) -> bool {
    let mut substitutions = ACCESSORS.iter().filter_map(OnceLock::get).flat_map(|accessor| &accessor.substitutions);
    substitutions.any(|entry| entry.1 == method && entry.2 == bci)
}

/// The bci at which the substitute `accessor` wraps an `exception_class` instance in an InvocationTargetException.
pub fn find_wrapping_bci(accessor: &Method, exception_class: &'static Class) -> Option<u16> {
    let catches = |handler: &classfile::Handler| {
        let caught = accessor.class.get_constant_pool().get_class_name(handler.catch_type);
        exception_class.iter_superclass_chain().any(|class| caught == Ok(class.name))
    };
    let handler = accessor.get_code()?.handlers.iter().find(catches)?;
    find_first_call(accessor, handler.target, |class, _| {
        class == super::reflective_call::INVOCATION_TARGET_EXCEPTION.as_bytes()
    })
}
