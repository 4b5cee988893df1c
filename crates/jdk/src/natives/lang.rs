//! The built-in native methods for reflection, class loading, modules and stack inspection, by class.

use unstack_runtime::{Handle, Method, Thread};

use crate::intrinsics;
use crate::lang::{
    array, callers, class, constant_pool, loader, member_name, members, module, object, reflective_call, stack_trace,
    stack_walker, unsafe_natives,
};
use crate::support::{NativeBuilder, wrap_native, wrap_untyped_native};

/// The VM's built-in implementation of a native method of a boot class.
pub fn find_builtin(method: &'static Method) -> Option<NativeBuilder> {
    if !method.class.loader.is_boot() {
        return None;
    }
    let (class, name) = (str::from_utf8(method.class.name).ok()?, str::from_utf8(method.get_name()).ok()?);
    let builtin: Option<NativeBuilder> = match class {
        "java/lang/Class" => class::find_builtin(name),
        "java/lang/ClassLoader" => loader::find_builtin(name),
        "java/lang/Module" | "jdk/internal/loader/BootLoader" => module::find_builtin(name),
        "java/lang/reflect/Array" => array::find_builtin(name, method),
        "java/lang/reflect/Executable" | "java/lang/reflect/Field" => members::find_builtin(class, name),
        "jdk/internal/reflect/ConstantPool" => constant_pool::find_builtin(name),
        "jdk/internal/misc/Unsafe" => unsafe_natives::find_builtin(name),
        "java/lang/invoke/MethodHandleNatives" => member_name::find_builtin(name),
        "java/lang/Throwable" | "java/lang/StackTraceElement" | "java/lang/NullPointerException" => {
            stack_trace::find_builtin(name)
        }
        "java/lang/StackStreamFactory" | "java/lang/StackStreamFactory$AbstractStackWalker" => {
            stack_walker::find_builtin(name)
        }
        "java/lang/StackFrameInfo" => stack_walker::find_builtin(name),
        "jdk/internal/reflect/Reflection" | "java/security/AccessController" | "java/lang/SecurityManager" => {
            callers::find_builtin(name)
        }
        _ if method.class.is_vm_generated() => Some(wrap_untyped_native(intrinsics::concat::join_on_slow_path)),
        _ if class.starts_with("jdk/internal/reflect/") => reflective_call::find_builtin(name, method),
        _ => find_misc_builtin(class, name),
    };
    builtin.or_else(|| intrinsics::as_native(method))
}

fn find_misc_builtin(class: &str, name: &str) -> Option<NativeBuilder> {
    Some(match (class, name) {
        ("java/lang/Object", "clone") => wrap_native(object::clone_if_cloneable),
        ("java/lang/Object", "getClass") => {
            wrap_native(|thread: &mut Thread, this: Handle| this.get_class().get_mirror(thread))
        }
        ("java/lang/System", "arraycopy") => wrap_native(array::copy_array),
        ("java/lang/String", "intern") => wrap_native(|thread: &mut Thread, this: Handle| {
            Ok(thread.new_handle(thread.intern_string(this.get(thread))))
        }),
        ("jdk/internal/misc/ScopedMemoryAccess", "closeScope0") => wrap_native(callers::close_scope),
        // Without a JIT compiler the Vector API uses its scalar Java fallback.
        ("jdk/internal/vm/vector/VectorSupport", "getMaxLaneCount") => wrap_native(|_: &mut Thread| Ok(-1)),
        ("jdk/internal/vm/vector/VectorSupport", "getCPUFeatures") => {
            wrap_native(|thread: &mut Thread| thread.new_string(""))
        }
        _ => return None,
    })
}
