//! Finalizer registration, which happens when `Object.<init>` runs (JLS 12.6.1).
//!
//! Optimized code omits it in the constructors of a direct subclass of `Object` that has no finalizable subclass.
//! Linking such a subclass invalidates that code before any instance exists.

use parking_lot::Mutex;
use rustc_hash::FxHashSet;
use unstack_ir::{Function, Insn, Op, Reg};
use unstack_runtime::{Class, Method, Thread, get_vm};

/// Adds the registration to the translation of `Object.<init>`, before its return.
pub fn insert_registration(function: &mut Function) {
    let index = function.insns.len() - 1;
    let mut registration = Insn::new(Op::RegisterFinalizer, function.insns[index].origin);
    registration.set_source(0, Reg::HEADER.sub_slots(1), true);
    function.insns.insert(index, registration);
    function.stack_tops.extend(function.stack_tops.last().copied());
}

/// The ids of the direct subclasses of `Object` that are finalizable or have a subclass that is.
#[derive(Default)]
pub struct FinalizableRoots(Mutex<FxHashSet<u32>>);

impl FinalizableRoots {
    /// Records a class that is being linked. This is a safepoint.
    pub fn add_class(&self, thread: &mut Thread, class: &'static Class) {
        if class.has_finalizer
            && let Some(root) = class.iter_superclass_chain().find(|superclass| extends_object(superclass))
        {
            self.0.lock().insert(root.get_id());
            get_vm().engine.invalidate_code(thread, &|method| method.class == root && method.is_constructor());
        }
    }

    pub fn constructs_no_finalizable(&self, method: &Method) -> bool {
        method.is_constructor() && extends_object(method.class) && !self.0.lock().contains(&method.class.get_id())
    }
}

fn extends_object(class: &Class) -> bool {
    class.superclass.is_some_and(|superclass| superclass.superclass.is_none())
}
