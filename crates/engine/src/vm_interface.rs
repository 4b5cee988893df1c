//! The [`Engine`] implementation, through which the runtime calls the interpreter.

use std::io;
use std::ops::ControlFlow;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use thin_vec::ThinVec;
use unstack_classfile::access;
use unstack_config::Options;
use unstack_heap::{ClassLoaderData, RefSlot};
use unstack_ir::{Insn, LiveSet};
use unstack_runtime::{Class, CodeValidity, Engine, JResult, Method, Thread, Value, VirtualFrame, get_vm};

use crate::code::Code;
use crate::code::frame::{Cursor, Position, Stage};
use crate::interpreter::Interpreter;
use crate::observe::{self, Observer};

/// Creates the interpreter that `options` describe.
pub fn create_engine(options: Options) -> Result<Box<dyn Engine>, String> {
    let observer = Observer::new(&options)?;
    Ok(Box::new(Interpreter::new(
        Options { passes: options.passes.filter_by_machine(options.machine), ..options },
        observer,
    )))
}

impl Interpreter {
    /// The code cache is global, and its code is valid only for the encoding of the VM's engine.
    fn assert_installed(&self) {
        assert!(std::ptr::addr_eq(self, &*get_vm().engine), "the engine is not that of the VM");
    }
}

impl Engine for Interpreter {
    fn prepare_method(&self, thread: &mut Thread, method: &'static Method) -> JResult<()> {
        self.assert_installed();
        if method.entry.load(Acquire) == 0 {
            if !method.class.loader.is_boot() {
                thread.check_metaspace()?;
            }
            get_vm().library.notify_first_call(thread, method);
        }
        if method.entry.load(Acquire) == 0 {
            let code = observe::time_translation(self.observer.as_ref(), || {
                let function = self.translate_method(thread, method)?;
                let get_limit = |counter_insn: &Insn| self.get_initial_counter_limit(counter_insn);
                // SAFETY: `function` is the translation of `method`, and refers only to what its class keeps loaded.
                Ok(unsafe { Code::new(&self.encoding, method, function, None, ThinVec::new(), get_limit) })
            })?;
            _ = method.entry.compare_exchange(0, code.get_entry_address(), Release, Relaxed);
        }
        Ok(())
    }

    fn call_method(&self, thread: &mut Thread, method: &'static Method, arguments: &[Value]) -> JResult<Value> {
        self.prepare_method(thread, method)?;
        let result = self.call_java(thread, method, arguments);
        if method.get_name() == b"<clinit>" && self.observer.is_none() {
            // SAFETY: a class initializer runs once, and its frame has just ended.
            unsafe { Code::free_class_initializer(method) };
        }
        result
    }

    fn for_each_virtual_frame<'t>(
        &self,
        thread: &'t Thread,
        visit: &mut dyn FnMut(VirtualFrame<'t>) -> ControlFlow<()>,
    ) {
        _ = Cursor::iter_frames(thread).try_for_each(|cursor| {
            // SAFETY: no frame of `thread` ends while it is borrowed.
            let arguments = (!cursor.code.is_optimized()).then(|| unsafe { cursor.get_arguments() });
            if cursor.code.method.has_any_flag(access::NATIVE) && cursor.code.method.is_method_handle_intrinsic() {
                return ControlFlow::Continue(());
            }
            cursor
                .code
                .iter_activations(cursor.index)
                .try_for_each(|(method, bci)| visit(VirtualFrame { method, bci, arguments }))
        });
    }

    fn for_each_frame_slot(&self, thread: &Thread, visit: &mut dyn FnMut(&RefSlot)) {
        // A deep stack is mostly recursion through one call site, so the last oop map is cached.
        let mut cached: Option<((u32, usize, Stage), LiveSet)> = None;
        for cursor in Cursor::iter_frames(thread) {
            let Position { code, index, frame, stage } = *cursor;
            let key = (code.get_entry_address(), index, stage);
            cached.take_if(|cached| cached.0 != key);
            let (_, oop_map) = cached.get_or_insert_with(|| (key, code.compute_oop_map(index, stage)));
            let reference_slots = oop_map.iter().filter(|&(_, is_reference)| is_reference);
            // SAFETY: the oop map has the live references of the frame, whose thread is stopped.
            reference_slots.for_each(|(slot, _)| visit(unsafe { frame.get_slot(slot).as_ref_slot() }));
        }
    }

    fn for_each_frame_loader_data(&self, thread: &Thread, visit: &mut dyn FnMut(&'static ClassLoaderData)) {
        for code in Cursor::iter_frames(thread).map(|cursor| cursor.code) {
            visit(code.method.class.layout.loader_data);
            code.dependencies.iter().copied().for_each(&mut *visit);
        }
    }

    fn invalidate_code(&self, thread: &mut Thread, is_affected: &dyn Fn(&Method) -> bool) {
        self.assert_installed();
        self.invalidate_matching(thread, |code| code.contains_method(is_affected));
    }

    fn get_top_frame_validity(&self, thread: &Thread, is_affected: &dyn Fn(&Method) -> bool) -> Option<CodeValidity> {
        let code = Cursor::get_top_frame(thread)?.code;
        let validity = if code.is_invalidated() { CodeValidity::Invalidated } else { CodeValidity::Valid };
        code.contains_method(is_affected).then_some(validity)
    }

    unsafe fn purge_unloaded_classes(&self) {
        self.constant_cells.purge_unloaded();
        self.observer.iter().for_each(|observer| observer.aggregate_unloading_code(&self.encoding));
        // SAFETY: guaranteed by the caller.
        unsafe { Code::purge_unloaded() };
    }

    fn notify_class_linked(&self, thread: &mut Thread, class: &'static Class) -> JResult<()> {
        self.finalizable_roots.add_class(thread, class);
        let methods = if self.options.translates_at_load { class.get_methods() } else { &[] };
        let mut concrete_methods =
            methods.iter().filter(|method| !method.has_any_flag(access::ABSTRACT | access::NATIVE));
        concrete_methods.try_for_each(|method| self.prepare_method(thread, method))
    }

    fn notify_boot_complete(&self) {
        self.observer.iter().for_each(Observer::notify_boot_complete);
    }

    fn write_reports(&self, _thread: &mut Thread) -> io::Result<()> {
        self.observer.iter().try_for_each(|observer| observer.write_reports(&self.options, &self.encoding))
    }
}
