//! The compiler interface: implements the optimizer's queries on the VM. No query runs Java code or collects.

use std::cell::RefCell;

use thin_vec::ThinVec;
use unstack_classfile::access;
use unstack_heap::{ClassLoaderData, metaspace};
use unstack_ir::{Flags, Function, Insn, Liveness, Op, Operand};
use unstack_optimize::{Callee, CompilerInterface, InliningPolicy, ProfiledMethod, ReceiverProfile};
use unstack_runtime::{Class, LinkedCallSite, Method, Thread};

use super::constant_loads::{self, CellCache, ConstantObjects};
use super::finalization::FinalizableRoots;
use super::intrinsics::{self, is_optimization_barrier};
use crate::code::Code;
use crate::code::inline_cache::InlineCache;
use crate::code::quickening::{select_direct_call_op, select_table_call_op};
use crate::code::stubs::{IntrinsicStub, MethodHandleLayout};

impl ProfiledMethod for Code {
    fn get_method_id(&self) -> u32 {
        self.method.get_id()
    }

    fn get_function(&self) -> &Function {
        &self.function
    }

    fn get_liveness(&self) -> &Liveness {
        self.get_liveness()
    }

    fn get_insn(&self, index: usize) -> Insn {
        let mut insn = self.get_insn(index);
        if constant_loads::reads_field_written_by_vm(self.method, &insn) {
            insn.flags |= Flags::VOLATILE;
        }
        insn
    }

    fn get_count(&self, index: usize) -> u32 {
        self.get_counter(index).get_count()
    }

    fn has_failed_speculation(&self, index: usize) -> bool {
        self.tier_state.has_failed_speculation(index)
    }

    fn get_resolved_class(&self, index: u16) -> Option<u32> {
        self.method.class.get_resolved_class(index).map(Class::get_id)
    }

    fn has_receiver(&self) -> bool {
        !self.method.has_any_flag(access::STATIC)
    }

    fn is_lambda_form(&self) -> bool {
        self.method.is_lambda_form()
    }

    fn get_inlining_policy(&self) -> InliningPolicy {
        match self.method {
            method if method.needs_own_frame() || is_optimization_barrier(method) => InliningPolicy::Never,
            method if method.is_force_inline() || method.is_lambda_form() => InliningPolicy::Always,
            _ => InliningPolicy::IfProfitable,
        }
    }
}

/// The VM's state as visible to one compilation. It borrows the thread, so nothing is moved or unloaded meanwhile.
pub struct RuntimeInterface<'t> {
    root_class: &'static Class,
    constants: ConstantObjects<'t>,
    finalizable_roots: &'t FinalizableRoots,
    dependencies: RefCell<ThinVec<&'static ClassLoaderData>>,
}

impl<'t> RuntimeInterface<'t> {
    /// # Safety
    /// The result may be passed only to the optimizer, with the baseline code of `root_method`. The optimizer queries
    /// only ids, cells and instructions that come from baseline code or from earlier answers.
    pub(crate) unsafe fn new(
        thread: &'t Thread,
        root_method: &'static Method,
        constant_cells: &'t CellCache,
        finalizable_roots: &'t FinalizableRoots,
    ) -> RuntimeInterface<'t> {
        RuntimeInterface {
            root_class: root_method.class,
            // SAFETY: guaranteed by the caller.
            constants: unsafe { ConstantObjects::new(thread, constant_cells) },
            finalizable_roots,
            dependencies: RefCell::default(),
        }
    }

    fn get_class(&self, id: u32) -> &'static Class {
        // SAFETY: guaranteed by the caller of `new`.
        unsafe { Class::from_id(id) }
    }

    fn get_method(&self, id: u32) -> &'static Method {
        // SAFETY: guaranteed by the caller of `new`.
        unsafe { Method::from_id(id) }
    }

    fn get_inline_cache(&self, call: &Insn) -> Option<&'static InlineCache> {
        // SAFETY: guaranteed by the caller of `new`.
        unsafe { InlineCache::from_insn(call) }
    }

    /// The loader data that the compiled code depends on.
    pub fn into_dependencies(self) -> ThinVec<&'static ClassLoaderData> {
        self.dependencies.into_inner()
    }
}

impl CompilerInterface for RuntimeInterface<'_> {
    fn get_profiled_method(&self, method: u32) -> Option<&'static dyn ProfiledMethod> {
        Code::get_baseline(self.get_method(method)).map(|code| code as &dyn ProfiledMethod)
    }

    fn add_method_dependency(&self, method: u32) {
        self.add_class_dependency(self.get_method(method).class.get_id());
    }

    fn add_class_dependency(&self, class: u32) {
        let (class, mut dependencies) = (self.get_class(class), self.dependencies.borrow_mut());
        if !self.root_class.is_outlived_by(class)
            && !dependencies.iter().any(|loader_data| std::ptr::eq(*loader_data, class.layout.loader_data))
        {
            dependencies.push(class.layout.loader_data);
        }
    }

    fn get_callee(&self, caller: &dyn ProfiledMethod, call: &Insn) -> Callee {
        let (id, mut selection) = (call.imm as u32, ReceiverProfile::default());
        match (call.op, self.get_inline_cache(call)) {
            (Op::CallIntrinsic, _) => {
                // SAFETY: the linker sets the immediate of a `CallIntrinsic` to an `IntrinsicStub`.

                return Callee::Direct(unsafe { metaspace::from_id::<IntrinsicStub>(id) }.method.get_id(), None);
            }
            (Op::CallDynamic, _) => {
                // SAFETY: the linker sets the immediate of a `CallDynamic` to a `LinkedCallSite`.
                let call_site: &LinkedCallSite = unsafe { metaspace::from_id(id) };
                let appendix = self
                    .constants
                    .add_root(call_site.appendix, self.get_method(caller.get_method_id()).class.layout.loader_data);
                return Callee::Direct(call_site.method.get_id(), Some(appendix));
            }
            (Op::CallVirtual | Op::CallInterface, _) => (selection.method, selection.uncached_op) = (id, Some(call.op)),
            (_, None) => return Callee::Direct(id, None),
            (_, Some(inline_cache)) => {
                let total_hits = (inline_cache.iter_receivers().map(|receiver| receiver.2).sum::<u32>()
                    + inline_cache.get_table_hit_count())
                .max(1) as f32;
                selection = ReceiverProfile {
                    method: inline_cache.method.get_id(),
                    receivers: inline_cache
                        .iter_receivers()
                        .map(|receiver| (receiver.0.get_id(), receiver.1.get_id(), receiver.2 as f32 / total_hits))
                        .collect(),
                    is_complete: !inline_cache.is_megamorphic(),
                    unique_target: inline_cache.get_unique_target().map(Method::get_id),
                    uncached_op: inline_cache.get_uncached_op(),
                };
                selection.receivers.sort_by(|left, right| right.2.total_cmp(&left.2));
            }
        }
        Callee::Virtual(selection)
    }

    fn select_method(&self, call: &Insn, class: u32) -> Option<u32> {
        let (class, inline_cache) = (self.get_class(class), self.get_inline_cache(call));
        let method = inline_cache.map_or_else(|| self.get_method(call.imm as u32), |inline_cache| inline_cache.method);
        // In unreachable code, `class` may be unrelated to `method`.
        ((class.is_concrete() || class.is_array()) && class.is_subtype_of(method.class)).then_some(())?;
        // SAFETY: `class` is instantiable, and inherits `method`.
        let selected = unsafe {
            match inline_cache {
                Some(inline_cache) => inline_cache.lookup_in_tables(class),
                None => Some(class.get_cached_selection(method)).filter(|&id| id != 0),
            }
        };
        selected.filter(|&id| Code::get_current(self.get_method(id)).is_some())
    }

    fn get_direct_call(&self, method: u32) -> (Op, u32) {
        select_direct_call_op(self.get_method(method))
    }

    fn get_virtual_call(&self, method: u32) -> (Op, u32) {
        (select_table_call_op(self.get_method(method)), method)
    }

    fn get_method_handle_target(&self, primitive: &Insn, cell: u32) -> Option<u32> {
        let object = self.constants.get_object(cell);
        let class_name = if primitive.op == Op::InvokeBasic {
            "java/lang/invoke/MethodHandle"
        } else {
            "java/lang/invoke/MemberName"
        };
        Class::from_object(object).iter_superclass_chain().find(|superclass| superclass.is_boot_class(class_name))?;
        match primitive.op {
            // SAFETY: `object` is a `MethodHandle`, as checked above.
            Op::InvokeBasic => Some(unsafe { MethodHandleLayout::from_bits(primitive.imm).get_target(object) }),
            // SAFETY: `object` is a `MemberName`, as checked above, and the immediate is the offset of `vmTarget`.
            _ => Some(unsafe { object.get_field_address(primitive.imm as usize).load() })
                .filter(|&id: &u32| id as usize >= metaspace::START),
        }
    }

    fn get_intrinsic_insn(&self, method: u32, arguments: &[Operand]) -> Option<(Insn, [usize; 3])> {
        let replacement = intrinsics::build_intrinsic_insn(&self.constants, self.get_method(method), arguments)?;
        if replacement.0.op == Op::InstanceOf {
            self.add_class_dependency(replacement.0.imm as u32);
        }
        Some(replacement)
    }

    fn fold_constant_load(&self, source: &dyn ProfiledMethod, insn: &Insn, operands: [Operand; 2]) -> Option<Operand> {
        self.constants.fold_load(self.get_method(source.get_method_id()), insn, operands)
    }

    fn get_object_class(&self, cell: u32) -> u32 {
        self.constants.get_object(cell).get_layout_id()
    }

    fn get_element_class(&self, array: u32) -> Option<u32> {
        self.get_class(array).component.map(Class::get_id)
    }

    fn is_same_object(&self, left: u32, right: u32) -> bool {
        self.constants.get_object(left) == self.constants.get_object(right)
    }

    fn is_subtype(&self, class: u32, supertype: u32) -> bool {
        self.get_class(class).is_subtype_of(self.get_class(supertype))
    }

    fn is_leaf_class(&self, class: u32) -> bool {
        self.get_class(class).is_exact_type()
    }

    fn has_finalizer(&self, class: u32) -> bool {
        self.get_class(class).has_finalizer
    }

    fn is_non_finalizing_constructor(&self, method: u32) -> bool {
        self.finalizable_roots.constructs_no_finalizable(self.get_method(method))
    }

    fn get_mirror(&self, class: u32) -> Option<Operand> {
        let class = self.get_class(class);
        Some(self.constants.add_root(class.get_mirror_slot(), class.layout.loader_data))
            .filter(|mirror| matches!(mirror, Operand::Object(_)))
    }
}
