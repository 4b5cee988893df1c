//! Runtime calls for the slow path: exceptions, allocation, table updates, blocking, and operations with no fast path.

use smallvec::SmallVec;
use unstack_ir::{Flags, Insn, MemoryKind, MonitorCheck, Op};
use unstack_runtime::{Class, Engine, Handle, JResult, STATICS_START, Thread, error};

use crate::code::frame::Cursor;
use crate::code::inline_cache::InlineCache;
use crate::code::stubs::IntrinsicStub;
use crate::handlers::micro_op::{self, Flow, Inputs};
use crate::interpreter::Interpreter;
use crate::observe;

pub enum RuntimeCallResult {
    /// The cause of the bailout is resolved, so the micro-op can be executed again.
    Retry,
    /// The instruction has been executed, with this result.
    Completed(Option<u64>),
    /// Execution continues in other code, after a tier transition.
    ResumeAt(Cursor),
}

impl Interpreter {
    /// Completes `insn`, throws its exception, or removes the cause of its bailout.
    ///
    /// # Safety
    /// `insn` must be the linked instruction at `cursor`, the published position, and its micro-op must have just
    /// failed.
    #[inline(never)]
    pub(crate) unsafe fn call_runtime(
        &self,
        thread: &mut Thread,
        cursor: Cursor,
        insn: &Insn,
    ) -> JResult<RuntimeCallResult> {
        // SAFETY: guaranteed by the caller. A failed `Native` may have collected, but it has no sources.
        let inputs = unsafe { Inputs::from_insn(thread, cursor.frame, insn) };
        let list_end = cursor.frame.get_slot(insn.get_list_end());
        macro_rules! require_non_null {
            ($operand:expr) => {
                match $operand {
                    Some(operand) => operand,
                    None => return Err(thread.throw_without_message(error::NULL_POINTER)),
                }
            };
        }
        let return_object = |object: Handle| Ok(RuntimeCallResult::Completed(Some(object.to_bits().into())));
        match insn.op {
            Op::IncrementCounter => {
                return Ok(RuntimeCallResult::ResumeAt(observe::time_translation(self.observer.as_ref(), || {
                    self.handle_counter_overflow(thread, cursor)
                })));
            }
            op if op == Op::Deoptimize || insn.flags.contains(Flags::DEOPTIMIZES_ON_FAILURE) => {
                return self.deoptimize_frame(thread, cursor).map(RuntimeCallResult::ResumeAt);
            }
            Op::Native => thread.check_exception()?,
            Op::Throw => return Err(thread.throw_object(require_non_null!(inputs.get_object(0)))),
            // A pure operation can fail only by dividing by zero.
            op if op.is_pure() => {
                return Err(thread.throw_new(error::ARITHMETIC, "/ by zero"));
            }
            Op::New => return return_object(thread.new_object(inputs.get_class())?),
            Op::RegisterFinalizer => {
                let object = thread.new_handle(require_non_null!(inputs.get_object(0)));
                return thread.register_finalizer(object).map(|_| RuntimeCallResult::Completed(None));
            }
            Op::NewArray => return return_object(thread.new_array(inputs.get_class(), inputs.get_source(0))?),
            Op::NewMultiArray => {
                let lengths: SmallVec<i32, 4> = cursor
                    .code
                    .function
                    .lists
                    .iter_registers(insn)
                    .map(|(slot, _)| cursor.read_slot(slot) as i32)
                    .collect();
                return return_object(thread.new_multi_array(inputs.get_class(), &lengths)?);
            }
            Op::MonitorEnter => {
                let object = thread.new_handle(require_non_null!(inputs.get_object(0)));
                thread.enter_monitor(object);
                return Ok(RuntimeCallResult::Completed(None));
            }
            Op::MonitorExit => {
                let object = thread.new_handle(require_non_null!(inputs.get_object(0)));
                return thread.exit_monitor(object).map(|()| RuntimeCallResult::Completed(None));
            }
            Op::CheckMonitors => {
                if insn.imm == MonitorCheck::Unwinding as i64 {
                    thread.release_monitors(inputs.get_source::<i32>(0).max(0) as usize);
                }
                return Err(thread.throw_without_message(error::ILLEGAL_MONITOR_STATE));
            }
            Op::GetRawByte | Op::GetRaw32 | Op::GetRaw64 => {
                let (mirror, offset) = (require_non_null!(inputs.get_object(0)), inputs.get_source::<u64>(1));
                let base = if offset >= STATICS_START as u64 { Class::from_mirror(mirror).holder } else { mirror };
                let sources = [0, base.get_field_address(offset as usize).0 as u64, 0];
                // SAFETY: a null base with the absolute address is the same access.
                let flow = unsafe {
                    micro_op::execute_micro_op(insn.op, Inputs::new(thread, cursor.frame, sources, insn.imm, list_end))
                };
                let Flow::Result(bits) = flow else { unreachable!("null is not a mirror") };
                return Ok(RuntimeCallResult::Completed(Some(bits)));
            }
            Op::CheckCast | Op::InstanceOf => {
                // The test fills the table that the micro-op reads.
                let (class, target) = (require_non_null!(inputs.get_class_of(0)), inputs.get_class());
                if !class.is_subtype_of(target) && insn.op == Op::CheckCast {
                    return Err(thread.throw_class_cast(class, target));
                }
            }
            Op::CallIntrinsic if inputs.get_metadata::<IntrinsicStub>().has_null_receiver(list_end) => {
                return Err(thread.throw_without_message(error::NULL_POINTER));
            }
            Op::GetClass => _ = require_non_null!(inputs.get_class_of(0)).get_mirror(thread)?,
            Op::CallVirtual | Op::CallInterface => {
                let (class, method) = (require_non_null!(inputs.get_class_of(0)), inputs.get_method());
                class.dispatch_method(thread, method)?;
            }
            Op::CallCached => {
                let class = require_non_null!(inputs.get_class_of(0));
                inputs.get_metadata::<InlineCache>().handle_miss(thread, class)?;
            }
            Op::InvokeBasic => {
                let method = require_non_null!(inputs.get_method_handle_target());
                self.prepare_method(thread, method)?;
            }
            Op::LinkToDirect | Op::LinkToSelected => {
                let method = require_non_null!(inputs.get_member_name_target());
                match insn.op {
                    Op::LinkToDirect => self.prepare_method(thread, method)?,
                    _ => _ = require_non_null!(inputs.get_class_of(1)).dispatch_method(thread, method)?,
                }
            }
            op if let Some(access) = op.get_memory_access() => {
                if op.get_descriptor().throws_on_null {
                    require_non_null!(inputs.get_object(0));
                }
                if access.kind == MemoryKind::Element {
                    let (index, length) = (inputs.get_source(1), inputs.get_reference(0).get_length());
                    let classes =
                        (op == Op::StoreReference).then(|| inputs.get_class_of(2).zip(inputs.get_element_class()));
                    check_array_access(thread, index, length, classes.flatten())?;
                }
                thread.mutator.reserve_remembered_set();
            }
            op if op.get_descriptor().throws_on_null => _ = require_non_null!(inputs.get_object(0)),
            _ => {}
        }
        if insn.op.is_call() {
            thread.check_async_error()?;
            thread.poll_safepoint();
            thread.check_stack(list_end.offset(1).get_address())?;
        }
        Ok(RuntimeCallResult::Retry)
    }
}

/// Throws unless `index` is below `length`, and the class of a stored reference is a subtype of the element class.
fn check_array_access(
    thread: &mut Thread,
    index: i32,
    length: u32,
    value_and_element_class: Option<(&'static Class, &'static Class)>,
) -> JResult<()> {
    if index.cast_unsigned() >= length {
        return Err(thread.throw_index_out_of_bounds(index, length));
    }
    match value_and_element_class {
        Some((value, element)) if !value.is_subtype_of(element) => Err(thread.throw_new(error::ARRAY_STORE, value)),
        _ => Ok(()),
    }
}
