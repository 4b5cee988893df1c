//! Stubs: IR for native methods, method handle intrinsics, and intrinsics that are tried before a method's bytecode.

use unstack_classfile::{FieldType, access};
use unstack_heap::{Ref, metaspace};
use unstack_ir::intrinsics::IntrinsicOp;
use unstack_ir::{Function, Insn, Op, Reg};
use unstack_runtime::{Intrinsic, IntrinsicKind, IntrinsicRow, JResult, Method, Thread, get_field, get_vm};

use super::Code;
use super::frame::{Cursor, Frame, Stage};

/// The IR operation that the intrinsic registry gives for `method`.
pub fn find_intrinsic_op(method: &'static Method) -> Option<IntrinsicOp> {
    match get_vm().library.find_intrinsic(method, IntrinsicKind::Operation)? {
        IntrinsicRow::Operation(op) => Some(op),
        IntrinsicRow::Function(_) => None,
    }
}

/// A method's intrinsic, with the signature information needed to call it.
pub struct IntrinsicStub {
    intrinsic: Intrinsic,
    pub method: &'static Method,
    parameter_count: usize,
    has_result: bool,
    has_receiver: bool,
}

impl IntrinsicStub {
    /// Calls the intrinsic on the arguments below `arguments_end`; `None` if it falls back to the bytecode.
    ///
    /// # Safety
    /// The arguments of a call of the method must be below `arguments_end`, and the receiver must not be null.
    #[inline(always)]
    pub unsafe fn try_call(&self, thread: &Thread, arguments_end: Frame) -> Option<Option<u64>> {
        // SAFETY: guaranteed by the caller, whose frame outlasts the call.
        unsafe { (self.intrinsic)(thread, arguments_end.get_arguments(self.parameter_count)) }
            .map(|bits| self.has_result.then_some(bits))
    }

    /// Whether the arguments below `arguments_end` begin with a null receiver.
    #[inline(always)]
    pub fn has_null_receiver(&self, arguments_end: Frame) -> bool {
        self.has_receiver && arguments_end.offset(-(self.parameter_count as isize)).read_u32() == 0
    }

    /// Makes `function` try `intrinsic` first.
    pub fn prepend_to_function(intrinsic: Intrinsic, method: &'static Method, function: &mut Function) {
        let (parameter_count, has_result) =
            (method.iter_argument_types().count(), method.get_return_type() != FieldType::Void);
        let has_receiver = !method.has_any_flag(access::STATIC);
        let stub = method.class.layout.loader_data.allocate_value(IntrinsicStub {
            intrinsic,
            method,
            parameter_count,
            has_result,
            has_receiver,
        });
        function.renumber_insns(|index| index + 1);
        function.insns.insert(0, Insn { imm: metaspace::get_id(stub).into(), ..Insn::new(Op::TryIntrinsic, 0) });
        if let Some(&stack_pointer) = function.stack_tops.first() {
            function.stack_tops.insert(0, stack_pointer);
        }
    }
}

/// The offsets of `handle.form.vmentry.vmTarget`.
#[derive(Clone, Copy)]
pub struct MethodHandleLayout([u16; 4]);

impl MethodHandleLayout {
    #[inline(always)]
    pub fn from_bits(bits: i64) -> MethodHandleLayout {
        MethodHandleLayout(bytemuck::cast(bits))
    }

    /// The id of the method that invokes a method handle.
    ///
    /// # Safety
    /// `self` must be the immediate of an `InvokeBasic`, and `handle` a `MethodHandle`.
    #[inline(always)]
    pub unsafe fn get_target(self, handle: Ref) -> u32 {
        let [form, entry, target, _] = self.0.map(usize::from);
        // SAFETY: guaranteed by the caller. The JDK prepares a handle's form, and so its entry, in the constructor.
        unsafe { handle.load_reference(form).load_reference(entry).get_field_address(target).load() }
    }
}

/// Calls a native method's implementation from its own frame, without exiting threaded code. `None` means that an
/// exception is pending, which also prevents the slow path from calling it a second time.
///
/// # Safety
/// `frame` must be the top frame of `thread`, and be at the `Native` instruction of `method`.
#[inline(never)]
pub unsafe fn run_native(thread: &mut Thread, method: &'static Method, frame: Frame) -> Option<u64> {
    thread.check_exception().ok()?;
    let code = Code::get_current(method)?;
    let index = usize::from(code.function.has_intrinsic());
    // SAFETY: guaranteed by the caller.
    let cursor = unsafe { Cursor::new(code, index, frame, Stage::Before) };
    cursor.publish_position(thread);
    // SAFETY: the frame outlasts this call.
    let arguments = unsafe { cursor.get_arguments() };
    let call = |thread: &mut Thread| {
        let native = method.get_native(thread)?;
        if !method.has_any_flag(access::SYNCHRONIZED) {
            return native(thread, arguments);
        }
        let monitor = if method.has_any_flag(access::STATIC) {
            method.class.get_mirror(thread)?
        } else {
            // SAFETY: the receiver is a reference, and a `Native` instruction keeps its arguments live.
            unsafe { arguments.get(thread, 0) }
        };
        thread.with_monitor(monitor, |thread| native(thread, arguments))
    };
    thread.with_handle_scope(|thread| call(thread).ok().map(|result| result.to_bits()))
}

/// Builds the IR body of a native method.
pub fn build_native_stub(thread: &mut Thread, method: &'static Method) -> JResult<Function> {
    let mut function = Function::new(method.iter_argument_types().count());
    let (first_argument, last_argument, result) = (function.slots.start, Reg::HEADER.sub_slots(1), function.stack_base);
    let mut body = Insn { imm: method.get_id().into(), ..Insn::new(Op::Native, 0) };
    body.link = function.lists.add_list(method.iter_argument_types().map(|item| item == FieldType::Reference));
    body.src[2] = Reg::HEADER;
    function.slots.end = result.add_slots(1);
    function.stack_tops = [result; 2].into();
    let intrinsic_op = method.is_method_handle_intrinsic().then(|| find_intrinsic_op(method)).flatten();
    if method.is_method_handle_intrinsic() {
        let target_offset = get_field!(thread, "java/lang/invoke/MemberName", "vmTarget").get_offset();
        body.set_source(0, last_argument, true);
        match intrinsic_op {
            Some(IntrinsicOp::InvokeBasic) => {
                let form_offset = get_field!(thread, "java/lang/invoke/MethodHandle", "form").get_offset();
                let entry_offset = get_field!(thread, "java/lang/invoke/LambdaForm", "vmentry").get_offset();
                (body.op, body.imm) = (
                    Op::InvokeBasic,
                    bytemuck::cast([form_offset, entry_offset, target_offset, 0].map(|item| item as u16)),
                );
                body.set_source(0, first_argument, true);
            }
            Some(IntrinsicOp::LinkToStatic | IntrinsicOp::LinkToSpecial) => {
                (body.op, body.imm) = (Op::LinkToDirect, target_offset as i64)
            }
            Some(IntrinsicOp::LinkToSelected) => {
                (body.op, body.imm) = (Op::LinkToSelected, target_offset as i64);
                body.set_source(1, first_argument, true);
            }
            _ => {}
        }
    }
    function.insns = match (body.op, method.get_return_type()) {
        (Op::Native, FieldType::Void) => vec![Insn { dst: result, ..body }, Insn::new(Op::ReturnVoid, 0)],
        (Op::Native, return_type) => {
            let mut return_insn = Insn::new(Op::Return, 0);
            return_insn.set_source(0, result, return_type == FieldType::Reference);
            function.stack_tops[1] = result.add_slots(1);
            vec![Insn { dst: result, ..body }, return_insn]
        }
        _ if intrinsic_op == Some(IntrinsicOp::LinkToSpecial) => {
            vec![Insn { op: Op::CheckNull, ..Insn::new_move(Reg::NONE, first_argument, true, 0) }, body]
        }
        _ => vec![body],
    };
    Ok(function)
}
