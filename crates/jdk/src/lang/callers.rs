//! Caller inspection: native methods for caller-sensitive methods and access control.

use std::ops::ControlFlow;

use unstack_classfile::access;
use unstack_runtime::{Class, CodeValidity, Handle, JResult, Method, Thread, get_reference, get_vm, set_fields};

use super::class::get_protection_domain;
use super::new_mirror_array;
use crate::support::{NativeBuilder, wrap_native};

pub fn find_builtin(name: &str) -> Option<NativeBuilder> {
    Some(match name {
        "getCallerClass" => wrap_native(|thread: &mut Thread| thread.get_mirror_or_null(find_caller_class(thread))),
        "areNestMates" => wrap_native(|thread: &mut Thread, a: &'static Class, b: &'static Class| {
            Ok(a.get_nest_host(thread)? == b.get_nest_host(thread)?)
        }),
        "getClassContext" => wrap_native(|thread: &mut Thread| {
            let methods = collect_methods(thread)
                .into_iter()
                .filter(|method| !method.has_any_flag(access::NATIVE) && !is_reflection_frame(method));
            new_mirror_array(thread, &methods.map(|method| method.class).collect::<Vec<_>>())
        }),
        // `caller` is null if an attached native thread calls `doPrivileged` directly.
        "getProtectionDomain" => wrap_native(|thread: &mut Thread, caller: Handle| {
            let caller = thread.require_non_null(caller)?;
            get_protection_domain(thread, caller)
        }),
        "ensureMaterializedForStackWalk" => wrap_native(|_: &mut Thread| Ok(())),
        "getInheritedAccessControlContext" => wrap_native(|thread: &mut Thread| {
            Ok(thread.new_handle(get_reference!(thread.object.get(thread), inheritedAccessControlContext)))
        }),
        "getStackAccessControlContext" => wrap_native(get_stack_access_context),
        _ => return None,
    })
}

/// Whether `method` only forwards a call made through reflection or a method handle.
fn is_reflection_frame(method: &Method) -> bool {
    let is_accessor = |class: &Class| class.is_boot_class("jdk/internal/reflect/MethodAccessorImpl");
    method.class.is_trusted
        && ((method.get_name() == b"invoke" && method.class.is_boot_class("java/lang/reflect/Method"))
            || method.class.iter_superclass_chain().any(is_accessor)
            || method.is_lambda_form()
            || method.is_method_handle_intrinsic())
}

/// The class that called the caller-sensitive method that called `getCallerClass`.
fn find_caller_class(thread: &Thread) -> Option<&'static Class> {
    let (mut depth, mut caller) = (0, None);
    thread.for_each_virtual_frame(|frame| {
        depth += 1;
        caller = (depth > 2 && !is_reflection_frame(frame.method)).then_some(frame.method.class);
        caller.map_or(ControlFlow::Continue(()), |_| ControlFlow::Break(()))
    });
    caller
}

/// The method of each frame, newest first.
fn collect_methods(thread: &Thread) -> Vec<&'static Method> {
    let mut methods = Vec::new();
    thread.for_each_virtual_frame(|frame| {
        methods.push(frame.method);
        ControlFlow::Continue(())
    });
    methods
}

/// The classes of the frames down to the nearest `doPrivileged`, and that call's context argument if there is one.
fn collect_unprivileged_callers(thread: &Thread) -> (Vec<&'static Class>, Option<Handle>) {
    let (mut classes, mut privileged) = (Vec::new(), None);
    thread.for_each_virtual_frame(|frame| {
        let class = frame.method.class;
        if let Some(arguments) = frame.arguments
            && frame.method.get_name() == b"executePrivileged"
            && class.is_boot_class("java/security/AccessController")
        {
            // SAFETY: `context` and `caller` are references, which `executePrivileged` keeps live for stack walks.
            let [context, caller] = [1, 2].map(|index| unsafe { arguments.get_reference(thread, index) });
            privileged = Some(thread.new_handle(context));
            classes.push(if caller.is_null() { class } else { Class::from_mirror(caller) });
            return ControlFlow::Break(());
        }
        classes.push(class);
        ControlFlow::Continue(())
    });
    (classes, privileged)
}

/// The protection domains of the frames down to the nearest `doPrivileged`, and that call's context argument.
fn get_stack_access_context(thread: &mut Thread) -> JResult<Handle> {
    let (classes, privileged) = collect_unprivileged_callers(thread);
    let mut domains: Vec<Handle> = Vec::new();
    for class in classes.into_iter().filter(|class| !class.loader.is_boot()) {
        let mirror = class.get_mirror(thread)?;
        let domain = get_protection_domain(thread, mirror)?;
        if !domain.is_null() && !domains.iter().any(|other| other.is_same_object(domain)) {
            domains.push(domain);
        }
    }
    if domains.is_empty() && privileged.is_some_and(Handle::is_null) {
        return Ok(Handle::NULL);
    }
    let context_class = unstack_runtime::get_class!(thread, "java/security/AccessControlContext");
    let context = thread.new_object(context_class)?;
    if !domains.is_empty() {
        let element_class = unstack_runtime::get_class!(thread, "java/security/ProtectionDomain");
        let domains = thread.new_object_array(element_class, domains, |_, domain| Ok(domain))?;
        set_fields!(thread, context, { context: domains });
    }
    set_fields!(thread, context, {
        privilegedContext: privileged.unwrap_or_default(),
        isPrivileged: u8::from(privileged.is_some()),
        isAuthorized: 1u8,
    });
    Ok(context)
}

/// `ScopedMemoryAccess.closeScope0`. The scope is already marked closed, so this waits until no thread can still rely
/// on an earlier liveness check: a thread inside an access, or one whose optimized code has hoisted the check.
pub fn close_scope(thread: &mut Thread) -> JResult<bool> {
    let is_scoped = |method: &Method| method.class.is_boot_class("jdk/internal/misc/ScopedMemoryAccess");
    let (engine, mut has_invalidated) = (&get_vm().engine, false);
    let current_id = thread.get_id();
    for other in get_vm().threads.get_snapshot().iter().filter(|other| other.get_id() != current_id) {
        loop {
            let (validity, is_accessing) = thread.run_handshake(other, |_, other| {
                let is_accessing = collect_methods(other).into_iter().any(is_scoped);
                (engine.get_top_frame_validity(other, &is_scoped), is_accessing)
            });
            // Code that is optimized after the invalidation starts after the scope was closed.
            if validity == Some(CodeValidity::Valid) && !has_invalidated {
                engine.invalidate_code(thread, &is_scoped);
                has_invalidated = true;
            } else if validity != Some(CodeValidity::Invalidated) && !is_accessing {
                break;
            }
            thread.run_blocking(std::thread::yield_now);
        }
    }
    Ok(true)
}
