//! The input and the result of a direct linker.

use unstack_classfile::{BootstrapMethod, Constant, DynamicRef, MemberRef, ReferenceKind, Table};
use unstack_runtime::{Class, Handle, Method};

/// A generated class's name is the caller's with a suffix, and must fit in a `CONSTANT_Utf8` entry.
pub const MAX_CALLER_NAME_LENGTH: usize = 65_000;

/// A static method and its appendix.
pub type CallTarget = (&'static Method, Handle);

/// An `invokedynamic` whose bootstrap method is static.
pub struct DynamicCallSite {
    pub caller: &'static Class,
    pub name: &'static [u8],
    pub descriptor: &'static [u8],
    pub bootstrap: MemberRef<'static>,
    pub arguments: Table<'static, u16>,
}

impl DynamicCallSite {
    pub fn from_pool_index(caller: &'static Class, index: u16) -> Option<DynamicCallSite> {
        let DynamicRef { bootstrap_index, name, descriptor } =
            caller.get_constant_pool().get_dynamic_ref(index).ok()?;
        let BootstrapMethod { method_handle, arguments } =
            *caller.get_bootstrap_methods().get(usize::from(bootstrap_index))?;
        let Ok(Constant::MethodHandle(ReferenceKind::InvokeStatic, index)) =
            caller.get_constant_pool().get(method_handle)
        else {
            return None;
        };
        Some(DynamicCallSite {
            caller,
            name,
            descriptor,
            bootstrap: caller.get_constant_pool().get_member_ref(index).ok()?,
            arguments,
        })
    }

    /// The static arguments with their constant pool indices.
    pub fn iter_arguments(&self) -> impl Iterator<Item = (u16, Constant<'static>)> {
        self.arguments
            .iter()
            .map(|index| (index, self.caller.get_constant_pool().get(index).unwrap_or(Constant::Utf8(b""))))
    }
}
