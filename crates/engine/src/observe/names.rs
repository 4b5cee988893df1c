//! Symbolization of methods and immediates, and the patterns that select methods by name.

use unstack_classfile::DisplayUtf8;
use unstack_heap::metaspace;
use unstack_ir::{ImmediateKind, Insn, Op, Symbolizer};
use unstack_report::{format_pool_operand, shorten_class_name};
use unstack_runtime::{Class, LinkedCallSite, Method};

use crate::code::Code;
use crate::code::stubs::IntrinsicStub;

/// Such as `java.lang.String.length`.
pub(super) fn format_method_name(method: &Method) -> String {
    format!("{}.{}", method.class, DisplayUtf8(method.get_name()))
}

/// The innermost method that contains instruction `index`, and its bytecode offset there.
pub(super) fn get_origin(code: &Code, index: usize) -> (&'static Method, u16) {
    code.iter_activations(index).next().unwrap_or((code.method, 0))
}

/// Whether [`get_origin`] is exact for the instruction. Optimized code records an origin only for instructions that may
/// fail, and attributes the rest to the start of its method.
pub(super) fn has_origin(code: &Code, index: usize) -> bool {
    code.function.scopes.is_empty() || code.function.insns[index].origin != 0
}

/// Formats an immediate by its link target, or else by its bytecode's constant pool entry.
pub(super) struct CodeNames<'a>(pub &'a Code);

impl Symbolizer for CodeNames<'_> {
    fn symbolize_immediate(&self, index: usize, _: &Insn) -> Option<String> {
        // Only the immediates of the code's own instructions are known to be valid.
        let insn = self.0.get_insn(index);
        let from_pool = || {
            let (method, bci) = get_origin(self.0, index);
            has_origin(self.0, index).then_some(())?;
            format_pool_operand(&method.get_code()?, method.class.get_constant_pool(), bci, insn.op)
        };
        let (id, class) = (insn.imm as u32, |class: &Class| shorten_class_name(&class.to_string()));
        let method = |method: &Method| format!("{}.{}", class(method.class), DisplayUtf8(method.get_name()));
        Some(match insn.op {
            _ if insn.is_unresolved() => from_pool()? + "?",
            // SAFETY: the immediate of a linked instruction has the declared kind, and outlives the code.
            op if op.get_descriptor().immediate_kind == ImmediateKind::Class => class(unsafe { Class::from_id(id) }),
            // SAFETY: as above.
            op if op.get_descriptor().immediate_kind == ImmediateKind::Method => method(unsafe { Method::from_id(id) }),
            // SAFETY: the high half is the id of the expected method, a dependency of the code.
            Op::IfNotMethod => method(unsafe { Method::from_id((insn.imm >> 32) as u32) }),
            Op::CallCached => method(self.0.get_inline_cache(index)?.method),
            // SAFETY: the linker sets the immediate to an `IntrinsicStub`, in loader data that outlives the code.
            Op::CallIntrinsic | Op::TryIntrinsic => method(unsafe { metaspace::from_id::<IntrinsicStub>(id) }.method),
            // SAFETY: as above.
            Op::CallDynamic => method(unsafe { metaspace::from_id::<LinkedCallSite>(id) }.method),
            _ => from_pool()?,
        })
    }
}
