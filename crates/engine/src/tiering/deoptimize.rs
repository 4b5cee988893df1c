//! Deoptimization: replaces a frame of optimized code with the equivalent baseline frames.

use smallvec::SmallVec;
use unstack_ir::{FrameState, Operand, Reg, SourcePosition, ValueLocation};
use unstack_runtime::{Class, Handle, JResult, Thread};

use crate::code::Code;
use crate::code::frame::{Cursor, Frame, Stage};
use crate::compiler::constant_loads;
use crate::handlers::micro_op::{self, Flow, Inputs};

/// Rebuilds the baseline frames from the frame state of `origin`, where `cursor` is the thread's position. Publishes
/// and returns the position at which to resume.
///
/// Invariant: the frames are always rebuilt, so that every handler runs and every monitor is exited. Virtual objects
/// may use the heap's reserve. If that is exhausted too they are null, and the new position throws OutOfMemoryError.
pub fn rebuild_baseline_frames(thread: &mut Thread, cursor: Cursor, origin: u16) -> JResult<Cursor> {
    let function = &cursor.code.function;
    let frame_state = function.get_origin_frame_state(origin).expect("`origin` has a frame state");
    let mut objects = SmallVec::<Handle, 4>::new();
    let outcome = if frame_state.virtual_objects.is_empty() {
        Ok(())
    } else {
        // SAFETY: the frame state is that of running code.
        unsafe { materialize_objects(thread, frame_state, &mut objects) }
    };

    // The new frames overlap the old one, so every value is read before any is written.
    let read_value = |value: Operand| match value {
        Operand::Register(slot) => cursor.read_slot(slot),
        Operand::Constant(bits) => bits as u64,
        // SAFETY: the cell belongs to a dependency of the running code.
        Operand::Object(cell) => unsafe { constant_loads::read_cell(thread, cell) }.to_bits().into(),
        Operand::VirtualObject(object) => objects[usize::from(object)].to_bits().into(),
    };
    let mut values = SmallVec::<u64, 32>::new();
    frame_state.values.iter().for_each(|saved| values.push(read_value(saved.value)));

    let create_zeroed_frame = |scope: u16| -> (&'static Code, Frame) {
        let (method, scope) = (cursor.code.get_scope_method(scope.into()), function.scopes[usize::from(scope)]);
        let own_baseline = cursor.code.baseline.filter(|baseline| baseline.method == method);
        let code = own_baseline.or_else(|| Code::get_baseline(method)).expect("an inlined method has baseline code");
        let frame = cursor.frame.offset(scope.frame_offset as isize);
        // The oop map of baseline code also includes dead locals, which a frame state omits.
        let variables =
            (code.function.slots.start.0..Reg::HEADER.0).chain(Reg::FIRST_LOCAL.0..code.function.stack_base.0);
        variables.for_each(|slot| frame.get_slot(Reg(slot)).write(0));
        (code, frame)
    };
    let mut scope = function.origins[usize::from(origin)].position.scope;
    let (code, frame) = create_zeroed_frame(scope);
    let mut callee = frame;
    while let Some(SourcePosition { scope: caller, index: call_index, .. }) = function.scopes[usize::from(scope)].caller
    {
        let (code, frame) = create_zeroed_frame(caller);
        callee.set_header((code.get_address(call_index as usize + 1), frame));
        (scope, callee) = (caller, frame);
    }

    for (saved, &bits) in frame_state.values.iter().zip(&values) {
        match saved.location {
            ValueLocation::Slot(slot) => cursor.frame.get_slot(slot).write(bits),
            ValueLocation::Field { object, .. } if objects[usize::from(object)].is_null() => {}
            ValueLocation::Field { object, store, offset } => {
                let sources = [read_value(Operand::VirtualObject(object)), bits, 0];
                // SAFETY: these are the operands of a store that scalar replacement removed, read since the last
                // safepoint.
                let inputs = unsafe { Inputs::new(thread, cursor.frame, sources, offset.into(), cursor.frame) };
                // SAFETY: `inputs` are those of `store`.
                while matches!(unsafe { micro_op::execute_micro_op(store, inputs) }, Flow::SlowPath) {
                    thread.mutator.reserve_remembered_set();
                }
            }
        }
    }

    let stage = Stage::from_frame_state_kind(frame_state.kind);
    // SAFETY: the frames now have their headers, and every value that is live at `resume_index`.
    let resumed = unsafe { Cursor::new(code, frame_state.resume_index as usize, frame, stage) };
    resumed.publish_position(thread);
    outcome.map(|()| resumed)
}

/// Allocates the objects that scalar replacement removed. Those that cannot be allocated are null.
///
/// # Safety
/// `frame_state` must belong to code that has an active frame.
unsafe fn materialize_objects(
    thread: &mut Thread,
    frame_state: &FrameState,
    objects: &mut SmallVec<Handle, 4>,
) -> JResult<()> {
    let mut outcome = Ok(());
    let allocate = |&class: &u32| {
        // SAFETY: the class is a dependency of the code, which its frame keeps loaded.
        let class = unsafe { Class::from_id(class) };
        if let Some(object) = thread.try_new_object(class) {
            return thread.new_handle(object);
        }
        thread.with_reserves(|thread| thread.new_object(class)).unwrap_or_else(|thrown| {
            outcome = Err(thrown);
            Handle::NULL
        })
    };
    objects.extend(frame_state.virtual_objects.iter().map(allocate));
    outcome
}

/// Deoptimizes the frame at `cursor`, whose code has been invalidated, if it has just completed an instruction that may
/// block or is at a loop header. Between those points it continues on the slow path, for a bounded time.
pub fn deoptimize_invalidated(thread: &mut Thread, cursor: Cursor) -> Option<JResult<Cursor>> {
    let function = &cursor.code.function;
    let Some(completed_insn) =
        (cursor.stage == Stage::After).then(|| &function.insns[cursor.index - 1]).filter(|insn| insn.op.may_block())
    else {
        return function
            .get_loop_header(&function.insns[cursor.index])
            .map(|origin| rebuild_baseline_frames(thread, cursor, origin));
    };
    let bits = completed_insn.get_result().map_or(0, |slot| cursor.read_slot(slot));
    let reference_slot = completed_insn.get_result().filter(|_| completed_insn.has_reference_result());
    // SAFETY: the instruction has just written its result, with no safepoint since.
    let object = reference_slot.map(|slot| thread.new_handle(unsafe { cursor.read_reference(thread, slot) }));
    let call_cursor = cursor.with_index(cursor.index - 1).with_stage(Stage::During);
    call_cursor.publish_position(thread);
    Some(rebuild_baseline_frames(thread, call_cursor, completed_insn.origin).map(|resumed| {
        if let Some(slot) = resumed.code.function.insns[resumed.index].get_result() {
            resumed.frame.get_slot(slot).write(object.map_or(bits, |object| object.to_bits().into()));
        }
        resumed.with_index(resumed.index + 1)
    }))
}
