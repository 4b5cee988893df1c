//! A mock VM: the classes, methods, constants and profiles that a test case declares.

use std::collections::HashMap;

use indexmap::IndexSet;
use unstack_ir::{Function, Insn, Liveness, Op, Operand, Reg};
use unstack_optimize::{Callee, CompilerInterface, InliningPolicy, ProfiledMethod, ReceiverProfile};

pub struct MockMethod {
    pub id: u32,
    pub has_receiver: bool,
    pub inlining_policy: InliningPolicy,
    /// The immediate of each `IncrementCounter` is its count.
    pub function: Function,
    pub liveness: Liveness,
    /// The name and the first instruction of each block.
    pub labels: Vec<(&'static str, usize)>,
    pub variables: Vec<(&'static str, Reg)>,
    /// The indices of the instructions at which a speculation has failed.
    pub failed_speculations: Vec<usize>,
}

/// The id of a class, method or selector is its index in `symbols`, plus 1. A constant object has the id of its class.
#[derive(Default)]
pub struct MockVm {
    pub symbols: IndexSet<&'static str>,
    pub methods: Vec<&'static MockMethod>,
    pub superclasses: HashMap<u32, u32>,
    pub final_classes: Vec<u32>,
    /// The value of each constant static field, by address.
    pub constants: HashMap<i64, Operand>,
    /// For each selector, the receiver classes with their probabilities.
    pub receivers: HashMap<u32, Vec<(u32, f32)>>,
}

impl MockVm {
    pub fn intern_symbol(&mut self, name: &'static str) -> u32 {
        self.symbols.insert_full(name).0 as u32 + 1
    }

    pub fn get_name(&self, id: u32) -> &'static str {
        self.symbols[id as usize - 1]
    }

    pub fn find_method(&self, id: u32) -> Option<&'static MockMethod> {
        self.methods.iter().copied().find(|method| method.id == id)
    }

    fn iter_supertypes(&self, class: u32) -> impl Iterator<Item = u32> {
        std::iter::successors(Some(class), |class| self.superclasses.get(class).copied())
    }
}

impl ProfiledMethod for MockMethod {
    fn get_method_id(&self) -> u32 {
        self.id
    }

    fn get_function(&self) -> &Function {
        &self.function
    }

    fn get_liveness(&self) -> &Liveness {
        &self.liveness
    }

    fn get_insn(&self, index: usize) -> Insn {
        self.function.insns[index]
    }

    fn get_count(&self, index: usize) -> u32 {
        assert_eq!(self.function.insns[index].op, Op::IncrementCounter, "instruction {index} must follow a label");
        self.function.insns[index].imm as u32
    }

    fn has_failed_speculation(&self, index: usize) -> bool {
        self.failed_speculations.contains(&index)
    }

    fn get_resolved_class(&self, index: u16) -> Option<u32> {
        Some(index.into())
    }

    fn has_receiver(&self) -> bool {
        self.has_receiver
    }

    fn is_lambda_form(&self) -> bool {
        false
    }

    fn get_inlining_policy(&self) -> InliningPolicy {
        self.inlining_policy
    }
}

impl CompilerInterface for MockVm {
    fn get_profiled_method(&self, method: u32) -> Option<&'static dyn ProfiledMethod> {
        self.find_method(method).map(|method| method as _)
    }

    fn add_method_dependency(&self, _: u32) {}

    fn add_class_dependency(&self, _: u32) {}

    fn get_callee(&self, _: &dyn ProfiledMethod, call: &Insn) -> Callee {
        let method = call.imm as u32;
        if !call.op.get_descriptor().is_virtual_call {
            return Callee::Direct(method, None);
        }
        let mut profile =
            ReceiverProfile { method, is_complete: true, uncached_op: Some(call.op), ..Default::default() };
        for &(class, probability) in self.receivers.get(&method).into_iter().flatten() {
            let target = self.select_method(call, class).expect("each profiled receiver has the method");
            profile.receivers.push((class, target, probability));
        }
        let mut targets = profile.receivers.iter().map(|receiver| receiver.1);
        profile.unique_target = targets.next().filter(|&first| targets.all(|target| target == first));
        Callee::Virtual(profile)
    }

    fn select_method(&self, call: &Insn, class: u32) -> Option<u32> {
        self.iter_supertypes(class).find_map(|class| {
            let name = format!("{}.{}", self.get_name(class), self.get_name(call.imm as u32));
            self.methods.iter().map(|method| method.id).find(|&id| self.get_name(id) == name)
        })
    }

    fn get_direct_call(&self, method: u32) -> (Op, u32) {
        (if self.find_method(method).unwrap().has_receiver { Op::CallDirect } else { Op::CallStatic }, method)
    }

    fn get_virtual_call(&self, method: u32) -> (Op, u32) {
        (Op::CallVirtual, method)
    }

    fn get_method_handle_target(&self, _: &Insn, _: u32) -> Option<u32> {
        None
    }

    fn get_intrinsic_insn(&self, _: u32, _: &[Operand]) -> Option<(Insn, [usize; 3])> {
        None
    }

    fn fold_constant_load(&self, _: &dyn ProfiledMethod, insn: &Insn, _: [Operand; 2]) -> Option<Operand> {
        self.constants.get(&insn.imm).copied().filter(|_| insn.op == Op::GetStatic32)
    }

    fn get_object_class(&self, root_slot: u32) -> u32 {
        root_slot
    }

    fn get_element_class(&self, _: u32) -> Option<u32> {
        None
    }

    fn is_same_object(&self, left: u32, right: u32) -> bool {
        left == right
    }

    fn is_subtype(&self, class: u32, supertype: u32) -> bool {
        self.iter_supertypes(class).any(|class| class == supertype)
    }

    fn is_leaf_class(&self, class: u32) -> bool {
        self.final_classes.contains(&class)
    }

    fn has_finalizer(&self, _: u32) -> bool {
        false
    }

    fn is_non_finalizing_constructor(&self, _: u32) -> bool {
        false
    }

    fn get_mirror(&self, _: u32) -> Option<Operand> {
        None
    }
}
