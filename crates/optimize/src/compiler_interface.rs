//! The optimizer's interface to the VM: profiles, class hierarchy queries and constants.

use smallvec::SmallVec;
use unstack_ir::{Function, Insn, Liveness, Op, Operand};

/// A method's baseline code and its current profile.
pub trait ProfiledMethod {
    fn get_method_id(&self) -> u32;
    fn get_function(&self) -> &Function;
    fn get_liveness(&self) -> &Liveness;
    /// The instruction at `index`, quickened if it has executed.
    fn get_insn(&self, index: usize) -> Insn;
    /// The execution count of the `IncrementCounter` at `index`.
    fn get_count(&self, index: usize) -> u32;
    /// Whether a speculation has failed at the branch, loop header or call at `index`.
    fn has_failed_speculation(&self, index: usize) -> bool;
    /// The class that the method's constant pool entry at `index` has resolved to.
    fn get_resolved_class(&self, index: u16) -> Option<u32>;
    fn has_receiver(&self) -> bool;
    /// Whether the method implements a method handle, and so may rely on types that no cast has checked.
    fn is_lambda_form(&self) -> bool;
    fn get_inlining_policy(&self) -> InliningPolicy;
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum InliningPolicy {
    Never,
    IfProfitable,
    Always,
}

/// The target of a call instruction.
pub enum Callee {
    /// A statically bound method, and the appendix to add to the arguments, if any.
    Direct(u32, Option<Operand>),
    Virtual(ReceiverProfile),
}

/// The receiver type profile of a virtual or interface call.
#[derive(Default)]
pub struct ReceiverProfile {
    pub method: u32,
    /// The observed receiver classes, each with its target method and its probability, most frequent first.
    pub receivers: SmallVec<(u32, u32, f32), 8>,
    /// `receivers` lists every observed class.
    pub is_complete: bool,
    /// The target method, if all observed receivers have selected the same one.
    pub unique_target: Option<u32>,
    /// The call operation that dispatches without an inline cache.
    pub uncached_op: Option<Op>,
}

/// The optimizer's interface to the VM. Classes and methods are ids; a constant object is the address of its root slot.
pub trait CompilerInterface {
    /// The baseline code of `method`, if it has been translated.
    fn get_profiled_method(&self, method: u32) -> Option<&'static dyn ProfiledMethod>;
    /// Records that the optimized code refers to this method or class, and must not outlive it.
    fn add_method_dependency(&self, method: u32);
    fn add_class_dependency(&self, class: u32);
    fn get_callee(&self, caller: &dyn ProfiledMethod, call: &Insn) -> Callee;
    /// The method that `call` selects for a receiver of `class`, if an earlier call has already selected it.
    fn select_method(&self, call: &Insn, class: u32) -> Option<u32>;
    /// The operation and immediate of a direct call to `method`, or of a virtual or interface call to it.
    fn get_direct_call(&self, method: u32) -> (Op, u32);
    fn get_virtual_call(&self, method: u32) -> (Op, u32);
    /// The target method of the method handle `primitive`, whose first source is the constant object at `root_slot`.
    fn get_method_handle_target(&self, primitive: &Insn, root_slot: u32) -> Option<u32>;
    /// The instruction that replaces a call of `method`, with the indices in `arguments` of its sources.
    fn get_intrinsic_insn(&self, method: u32, arguments: &[Operand]) -> Option<(Insn, [usize; 3])>;
    /// The result of `insn`, if it loads a value that can no longer change.
    fn fold_constant_load(&self, baseline: &dyn ProfiledMethod, insn: &Insn, operands: [Operand; 2])
    -> Option<Operand>;
    fn get_object_class(&self, root_slot: u32) -> u32;
    fn get_element_class(&self, array: u32) -> Option<u32>;
    fn is_same_object(&self, left: u32, right: u32) -> bool;
    fn is_subtype(&self, class: u32, supertype: u32) -> bool;
    /// Whether the class has no subtypes.
    fn is_leaf_class(&self, class: u32) -> bool;
    fn has_finalizer(&self, class: u32) -> bool;
    /// Whether `method` is a constructor that calls `Object`'s, and no object that it runs on has a finalizer. Code
    /// that contains the method is invalidated before that changes.
    fn is_non_finalizing_constructor(&self, method: u32) -> bool;
    fn get_mirror(&self, class: u32) -> Option<Operand>;
}
