//! The interpreter loop: enters threaded code, and handles every exit from it.
//!
//! The slow path executes one instruction from its IR, with the same micro-op as the handlers. It serves unresolved and
//! unencodable instructions, the rest of a superinstruction after a bailout, and all code when there is an observer.

pub mod runtime_calls;

use std::sync::atomic::Ordering::Relaxed;

use unstack_classfile::FieldType;
use unstack_ir::{FrameStateKind, Insn, Op, Reg};
use unstack_runtime::{Class, FrameAnchor, HAS_DEBUG_ASSERTIONS, JResult, Method, Thread, Thrown, Value, get_vm};

use self::runtime_calls::RuntimeCallResult;
use crate::code::Code;
use crate::code::calling_convention::Registers;
use crate::code::encoder::MAX_ACCUMULATOR_AGE;
use crate::code::frame::{Cursor, Frame, Stage};
use crate::code::quickening::Linker;
use crate::handlers::dispatch::SAFEPOINT_EXIT;
use crate::handlers::micro_op::{self, Flow, Inputs};
use crate::interpreter::Interpreter;
use crate::tiering::deoptimize::{deoptimize_invalidated, rebuild_baseline_frames};

/// An unoptimized build does not eliminate the handlers' tail calls, so it uses only the slow path.
const HAS_TAIL_CALLS: bool = !cfg!(debug_assertions) && !matches!(env!("UNSTACK_OPT_LEVEL").as_bytes(), b"0" | b"1");

/// The next instruction, or none when the outermost frame has returned to Rust.
type NextCursor = Option<Cursor>;

impl Interpreter {
    /// Calls a prepared method from Rust.
    pub(crate) fn call_java(&self, thread: &mut Thread, method: &Method, arguments: &[Value]) -> JResult<Value> {
        if HAS_DEBUG_ASSERTIONS {
            assert_valid_arguments(method, arguments);
        }
        let saved_anchor = thread.get_frame_anchor();
        let entry_frame = match Cursor::get_top_frame(thread) {
            Some(top_frame) => top_frame.frame.get_slot(top_frame.code.function.slots.end),
            // SAFETY: the stack is empty, so its first slot is free.
            None => unsafe { Frame::from_address(thread.get_stack_base().0) },
        };
        let (result, callee) = (
            entry_frame.get_slot(Reg::FIRST_LOCAL),
            entry_frame.get_slot(Reg::FIRST_LOCAL.add_slots(1 + arguments.len())),
        );
        thread.check_stack(callee.get_address())?;
        entry_frame.write(saved_anchor.ip as u64);
        entry_frame.offset(1).write(saved_anchor.fp as u64);
        (1..).zip(arguments).for_each(|(slot, argument)| result.offset(slot).write(argument.to_bits()));
        callee.set_header((Code::get_halt_address(&self.encoding), entry_frame));
        let code = Code::get_current(method).expect("a prepared method has code");
        // SAFETY: the frame has its header and its arguments, and `check_stack` has found room for it.
        let outcome = self.run_interpreter_loop(thread, unsafe { Cursor::new(code, 0, callee, Stage::Before) });
        // SAFETY: the frames of this call have ended, so the saved anchor describes the newest frame again.
        unsafe { thread.set_frame_anchor(saved_anchor) };
        // SAFETY: the method has just returned a value of its return type, with no safepoint since.
        outcome.map(|()| unsafe { Value::from_bits(thread, method.get_return_type(), result.read()) })
    }

    fn run_interpreter_loop(&self, thread: &mut Thread, mut cursor: Cursor) -> JResult<()> {
        let threads = &get_vm().threads;
        loop {
            if threads.is_stressed() {
                thread.poll_limit.store(0, Relaxed);
            }
            if HAS_TAIL_CALLS
                && self.observer.is_none()
                && cursor.code.starts_superinstruction(cursor.index)
                && !cursor.code.is_invalidated()
            {
                // SAFETY: all code has this encoding, and the mutable borrow of `thread` excludes any live `Ref`.
                let accumulator = unsafe { self.encoding.run_threaded_code(load_registers(thread, cursor)) };
                let FrameAnchor { ip, fp } = thread.get_frame_anchor();
                let (address, micro_op_index) = (ip as u32 as usize, ip >> 32);
                if Code::is_halt_address(address) {
                    return Ok(());
                }
                // SAFETY: the exit from threaded code has stored its superinstruction and its frame.
                cursor = unsafe { Cursor::from_address(address, Frame::from_address(fp)) };
                if micro_op_index == SAFEPOINT_EXIT {
                    poll_safepoint(thread, cursor);
                    if let Err(thrown) = self.deliver_async_error(thread, cursor) {
                        cursor = self.unwind_stack(thread).ok_or(thrown)?;
                    }
                    continue;
                }
                // Code is invalidated in a stop-the-world pause, so threaded code enters it only by a return.
                let stage = if cursor.code.is_invalidated() { Stage::After } else { Stage::Before };
                cursor = cursor.with_index(cursor.index + micro_op_index).with_stage(stage);
                // The previous micro-op may have written its result only to the accumulator.
                if let Some(result) =
                    (micro_op_index > 0).then(|| cursor.code.function.insns[cursor.index - 1].get_result()).flatten()
                {
                    cursor.frame.get_slot(result).write(accumulator);
                }
                if !cursor.code.is_invalidated()
                    && let Some(thrown) = try_throw(thread, cursor)
                {
                    cursor = self.unwind_from(thread, cursor).ok_or(thrown)?;
                    continue;
                }
            }
            cursor.publish_position(thread);
            if HAS_DEBUG_ASSERTIONS {
                assert_valid_position(thread, cursor);
            }
            let (handle_mark, mut insn) = (thread.get_handle_mark(), cursor.get_insn());
            let outcome = match &self.observer {
                _ if cursor.code.is_invalidated()
                    && let Some(resumed) = deoptimize_invalidated(thread, cursor) =>
                {
                    resumed.map(Some)
                }
                None => self.execute_slow_path(thread, cursor, &mut insn),
                Some(observer) => observer
                    .observe_insn(thread, cursor, insn, |thread| self.execute_slow_path(thread, cursor, &mut insn)),
            };
            thread.free_handles(handle_mark);
            cursor = match outcome {
                Ok(Some(next)) => next,
                Ok(None) => return Ok(()),
                Err(thrown) => self.unwind_stack(thread).ok_or(thrown)?,
            };
        }
    }

    /// Throws the thread's asynchronous error, if it has one, at the target of a jump. Optimized code has no frame
    /// state there, so it is invalidated, and its baseline code throws.
    fn deliver_async_error(&self, thread: &mut Thread, cursor: Cursor) -> JResult<()> {
        if thread.has_async_error() {
            cursor.publish_position(thread);
            match cursor.code.is_optimized() {
                true => self.invalidate_matching(thread, |code| std::ptr::eq(code, cursor.code)),
                false => thread.with_handle_scope(|thread| thread.check_async_error())?,
            }
        }
        Ok(())
    }

    /// Executes `insn` from its IR. If it throws, the thread's published position identifies the throwing instruction.
    #[inline(always)]
    fn execute_slow_path(&self, thread: &mut Thread, cursor: Cursor, insn: &mut Insn) -> JResult<NextCursor> {
        // A type test of null must not load the type.
        let is_null_type_test = insn.op.get_descriptor().is_type_test && cursor.read_slot(insn.src[0]) as u32 == 0;
        if insn.is_unresolved() && !is_null_type_test {
            let (link, is_permanent) = Linker::resolve_insn(thread, cursor.code, insn, self.uses_inline_caches())?;
            *insn = link.apply_to_insn(*insn);
            if is_permanent {
                // SAFETY: the linker has just resolved this instruction, and all code has this encoding.
                unsafe { cursor.code.quicken_insn(&self.encoding, cursor.index, link) };
                *insn = cursor.get_insn();
            }
        }
        loop {
            // SAFETY: `insn` is at `cursor`, and is linked unless it tests null. `thread` is borrowed mutably, for
            // `Native`.
            let flow = unsafe { micro_op::execute_micro_op(insn.op, Inputs::from_insn(thread, cursor.frame, insn)) };
            let flow = match flow {
                // SAFETY: the micro-op of `insn` has just failed, without side effects.
                Flow::SlowPath => match unsafe { self.call_runtime(thread, cursor, insn) }? {
                    RuntimeCallResult::Retry => continue,
                    RuntimeCallResult::Completed(result) => Flow::Returned(result),
                    RuntimeCallResult::ResumeAt(next) => return Ok(Some(next)),
                },
                flow => flow,
            };
            // SAFETY: `flow` is the outcome of `insn`.
            return Ok(unsafe { apply_control_flow(thread, cursor, insn, flow) });
        }
    }

    /// Finds the handler of the pending exception, in the frames above the last entry frame.
    #[inline(never)]
    fn unwind_stack(&self, thread: &mut Thread) -> NextCursor {
        self.unwind_from(thread, Cursor::get_top_frame(thread)?)
    }

    /// Like [`Interpreter::unwind_stack`], where `top_frame` is the thread's position.
    ///
    /// It is inlined because a cursor that is returned in memory stalls the loads that copy it.
    #[inline(always)]
    fn unwind_from(&self, thread: &mut Thread, top_frame: Cursor) -> NextCursor {
        let mut cursor = top_frame.with_stage(Stage::During);
        loop {
            cursor.publish_position(thread);
            let insn = &cursor.code.function.insns[cursor.index];
            if cursor
                .code
                .function
                .get_frame_state(insn)
                .is_some_and(|frame_state| frame_state.kind == FrameStateKind::During { may_be_caught: true })
            {
                // Optimized code has no handlers, but its baseline code has.
                rebuild_for_unwinding(thread, insn.origin);
                cursor = Cursor::get_top_frame(thread)?;
            } else if let Some(target) = find_handler(thread, cursor.code, cursor.index) {
                let handler = cursor.with_index(target);
                cursor.frame.get_slot(cursor.code.function.stack_base).write(thread.take_exception().to_bits().into());
                // The exception is a root only at the handler.
                handler.publish_position(thread);
                thread.notify_exception_caught(cursor.frame.get_address());
                poll_safepoint(thread, handler);
                return Some(handler);
            } else {
                cursor = cursor.get_caller()?;
            }
        }
    }
}

#[inline(always)]
fn load_registers(thread: &Thread, cursor: Cursor) -> Registers<'_> {
    let function = &cursor.code.function;
    let recent_insns = function.insns[cursor.index.saturating_sub(MAX_ACCUMULATOR_AGE)..cursor.index].iter();
    let accumulator = recent_insns.rev().find_map(Insn::get_result).map_or(0, |slot| cursor.read_slot(slot));
    let stack_pointer = function.stack_tops.get(cursor.index).map_or(cursor.frame, |&slot| cursor.frame.get_slot(slot));
    let ip = cursor.code.get_address(cursor.index);
    // SAFETY: the frame is valid at `ip`, by the invariant of `Cursor`, and the other registers are restored from it.
    unsafe { Registers::new(ip, cursor.frame, stack_pointer, thread, accumulator, f64::from_bits(accumulator)) }
}

fn assert_valid_arguments(method: &Method, arguments: &[Value]) {
    let expected = method.iter_argument_types().map(|field_type| field_type == FieldType::Reference);
    let actual = arguments.iter().map(|argument| matches!(argument, Value::Object(_)));
    assert!(expected.eq(actual), "the arguments {arguments:?} do not match '{method}'");
}

/// Asserts that `thread` may access the heap, and that the instruction at `cursor` names only slots of its frame.
fn assert_valid_position(thread: &Thread, cursor: Cursor) {
    let (method, index, insn) = (cursor.code.method, cursor.index, cursor.get_insn());
    assert!(thread.is_current_and_running(), "'{method}' runs on a thread that is blocked or is not the calling one");
    assert!(cursor.frame.get_address() > thread.get_stack_base().0, "the frame of '{method}' is below the stack");
    let slots = cursor.code.function.slots.start.0..cursor.code.function.slots.end.0;
    for Reg(slot) in insn.get_sources().iter().copied().chain(insn.get_result()) {
        assert!(slots.contains(&slot), "instruction {index} of '{method}' names slot {slot}, outside {slots:?}");
    }
}

#[inline(always)]
fn poll_safepoint(thread: &mut Thread, cursor: Cursor) {
    if cursor.frame.get_address() >= thread.poll_limit.load(Relaxed) {
        cursor.publish_position(thread);
        thread.poll_safepoint();
    }
}

/// # Safety
/// `flow` must be the outcome of `insn`, the instruction at `cursor`.
#[inline(always)]
unsafe fn apply_control_flow(thread: &mut Thread, cursor: Cursor, insn: &Insn, flow: Flow) -> NextCursor {
    let complete_insn = |call: Cursor, result: Option<u64>| {
        call.code.function.insns[call.index]
            .get_result()
            .zip(result)
            .inspect(|&(slot, bits)| call.frame.get_slot(slot).write(bits));
        call.with_index(call.index + 1).with_stage(Stage::After)
    };
    let mut take_jump = |target: Cursor| {
        poll_safepoint(thread, target);
        target
    };
    Some(match flow {
        Flow::Next | Flow::StackPointer(_) | Flow::SlowPath => complete_insn(cursor, None),
        Flow::Result(bits) => complete_insn(cursor, Some(bits)),
        Flow::Returned(result) => complete_insn(cursor, result),
        Flow::Branch => take_jump(cursor.with_index(insn.link as usize)),
        Flow::Case(table, target_index) => {
            take_jump(cursor.with_index(cursor.code.find_index(table.get_target(target_index) as usize)))
        }
        Flow::Call(entry, callee) => {
            callee.set_header((cursor.code.get_address(cursor.index + 1), cursor.frame));
            // SAFETY: `entry` is that of the callee, whose frame now has its arguments and its header.
            unsafe { Cursor::from_address(entry as usize, callee) }
        }
        // SAFETY: `entry` is that of the callee, and the micro-op has moved the header to its frame.
        Flow::TailCall(entry, callee) => unsafe { Cursor::from_address(entry as usize, callee) },
        Flow::Return(result) => match cursor.get_caller() {
            Some(call) => complete_insn(call, result),
            None => {
                cursor.frame.get_header().1.get_slot(Reg::FIRST_LOCAL).write(result.unwrap_or(0));
                return None;
            }
        },
    })
}

/// If `cursor` is at a `Throw` of an object, makes it the pending exception. This is what the slow path would do, and
/// saves its cost in each `finally` block that rethrows.
#[inline(always)]
fn try_throw(thread: &Thread, cursor: Cursor) -> Option<Thrown> {
    let insn = Some(&cursor.code.function.insns[cursor.index]).filter(|insn| insn.op == Op::Throw)?;
    // SAFETY: the source of a `Throw` is a live reference.
    let exception = unsafe { cursor.read_reference(thread, insn.src[0]) };
    (!exception.is_null()).then(|| thread.throw_object(exception))
}

/// Deoptimizes the top frame at `origin`. A failure only replaces the pending exception.
#[inline(never)]
fn rebuild_for_unwinding(thread: &mut Thread, origin: u16) {
    let cursor = Cursor::get_top_frame(thread).expect("the frame has been published");
    _ = thread.with_handle_scope(|thread| rebuild_baseline_frames(thread, cursor, origin).map(drop));
}

/// The target of the handler of the pending exception at instruction `index` of `code`.
#[inline(always)]
fn find_handler(thread: &mut Thread, code: &Code, index: usize) -> Option<usize> {
    // An iterator adapter would not be inlined, and this runs for every frame that an exception passes.
    for handler in &code.function.handlers {
        if handler.range.contains(&(index as u32))
            && (handler.catch_type == 0 || is_caught(thread, code.method.class, handler.catch_type))
        {
            return Some(handler.target as usize);
        }
    }
    None
}

/// Whether the pending exception has the type at `catch_type` in the pool of `class`. If that type fails to resolve, the
/// error replaces the pending exception.
#[inline(never)]
fn is_caught(thread: &mut Thread, class: &'static Class, catch_type: u16) -> bool {
    let catch_class = class.get_resolved_class(catch_type).or_else(|| {
        thread.with_handle_scope(|thread| {
            let exception = thread.catch_exception();
            class.resolve_class(thread, catch_type).ok().inspect(|_| _ = thread.throw_object(exception.get(thread)))
        })
    });
    catch_class.is_some_and(|catch_class| Class::from_object(thread.get_pending_exception()).is_subtype_of(catch_class))
}
