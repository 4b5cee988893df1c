//! Micro-ops: the fast path of each operation, shared by both engines and all dispatch strategies.
//!
//! A micro-op never throws or collects. If it cannot complete, it returns [`Flow::SlowPath`] without side effects, and
//! a [runtime call](crate::slow_path::runtime_calls) removes the cause. The exception is `Native`, which has its own
//! frame.

use std::sync::atomic::Ordering::{self, Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::fence;

use unstack_heap::{Address, Ref, Scalar, metaspace};
use unstack_ir::semantics::SlotValue;
use unstack_ir::{Insn, MonitorCheck, Op, Operation, PureOperation, StackShuffle, ops, with_operations};
use unstack_platform::cpu::FIELD_LOAD_ORDERING;
use unstack_runtime::{Class, LinkedCallSite, Method, Thread};

use crate::code::frame::Frame;
use crate::code::inline_cache::InlineCache;
use crate::code::side_tables::{Counter, SwitchTable};
use crate::code::stubs::{self, IntrinsicStub, MethodHandleLayout};

/// An instruction's decoded operands. They may contain references, so they borrow the thread.
///
/// Safety invariant: they are those of a linked instruction of verified code, and are read only as the types that its
/// operation has. So a reference source is null or has the class that the instruction needs, and the immediate is
/// valid.
#[derive(Clone, Copy)]
pub struct Inputs<'t> {
    thread: &'t Thread,
    frame: Frame,
    sources: [u64; 3],
    imm: i64,
    /// The slot after the instruction's operand list.
    list_end: Frame,
}

/// The control flow after a micro-op.
pub enum Flow {
    Next,
    Result(u64),
    Branch,
    /// Jumps to the table's target with this index.
    Case(SwitchTable, usize),
    /// Stack code continues with this stack pointer.
    StackPointer(Frame),
    /// Calls the code at an address, whose frame has no header yet.
    Call(u32, Frame),
    /// Replaces the current frame, whose header has been moved.
    TailCall(u32, Frame),
    /// A call that has already returned.
    Returned(Option<u64>),
    Return(Option<u64>),
    SlowPath,
}

pub trait MicroOp: Operation {
    /// `None` means [`Flow::SlowPath`].
    ///
    /// # Safety
    /// `inputs` must be those of this operation. `Native` may reach a safepoint, so after it neither `inputs` nor
    /// anything else that was borrowed from the thread may be used.
    unsafe fn execute_fast_path(inputs: Inputs) -> Option<Flow>;
}

macro_rules! define_pure_micro_ops {
    (
        pure { $($(#[$pure_doc:meta])* $pure:ident: $pure_descriptor:expr => $semantics:expr;)* }
        other { $($(#[$doc:meta])* $other:ident: $descriptor:expr;)* }
    ) => {
        $(impl MicroOp for ops::$pure {
            #[inline(always)]
            unsafe fn execute_fast_path(inputs: Inputs) -> Option<Flow> {
                inputs.evaluate_pure::<Self>()
            }
        })*

        /// Executes the micro-op of an operation that is known only at run time.
        ///
        /// # Safety
        /// As for [`MicroOp::execute_fast_path`].
        #[inline(always)]
        pub unsafe fn execute_micro_op(op: Op, inputs: Inputs) -> Flow {
            // SAFETY: guaranteed by the caller.
            unsafe {
                match op {
                    $(Op::$pure => ops::$pure::execute_fast_path(inputs).unwrap_or(Flow::SlowPath),)*
                    $(Op::$other => ops::$other::execute_fast_path(inputs).unwrap_or(Flow::SlowPath),)*
                }
            }
        }
    };
}
with_operations!(define_pure_micro_ops);

macro_rules! define_micro_ops {
    ($inputs:ident; $($($op:ident)|+ => $body:expr;)*) => {$($(
        impl MicroOp for ops::$op {
            #[inline(always)]
            #[allow(unused_variables, unused_unsafe)]
            unsafe fn execute_fast_path($inputs: Inputs) -> Option<Flow> {
                // SAFETY: by the invariant of `Inputs`, the operands have the types that the verifier and the linker
                // established for this operation. Each body checks the rest, null and bounds, before it accesses
                // memory.
                unsafe { $body }
            }
        }
    )+)*};
}

define_micro_ops! { inputs;
    Nop | Pop | ReachabilityFence => Some(Flow::Next);
    Select => produce_result(std::hint::select_unpredictable(inputs.is_null(0), inputs.sources[2], inputs.sources[1]));
    Shuffle => Some(Flow::StackPointer(shuffle_stack(inputs.list_end, StackShuffle::from_bits(inputs.imm))));
    RegisterFinalizer => check_fast_path(!inputs.get_class_of(0)?.has_finalizer);
    NewMultiArray | LoadClassMirror | Throw | Deoptimize | Refine | ConstObject => None;
    // The interpreter loop has `&mut Thread` and lends it only to the handlers, which keep no `Ref` between micro-ops.
    // `Native` has no sources, and the accumulator is dead after it, so every live reference is in a frame.
    Native => stubs::run_native(Thread::from_id(inputs.thread.get_id()), inputs.get_method(), inputs.frame).map(Flow::Result);

    GetFieldByte => load_value::<i8>(inputs.get_field_address()?);
    GetFieldChar => load_value::<u16>(inputs.get_field_address()?);
    GetFieldShort => load_value::<i16>(inputs.get_field_address()?);
    GetField32 => load_value::<u32>(inputs.get_field_address()?);
    GetField64 => load_value::<u64>(inputs.get_field_address()?);
    PutFieldBoolean => store_value::<u8>(inputs.get_field_address()?, inputs.sources[1] as u8 & 1, Relaxed);
    PutField8 => store_value(inputs.get_field_address()?, inputs.get_source::<i8>(1), Relaxed);
    PutField16 => store_value(inputs.get_field_address()?, inputs.get_source::<u16>(1), Relaxed);
    PutField32 => store_value(inputs.get_field_address()?, inputs.get_source::<u32>(1), Relaxed);
    PutField64 => store_value(inputs.get_field_address()?, inputs.get_source::<u64>(1), Relaxed);
    PutFieldReference => inputs.store_reference(inputs.get_field_address()?, 1, Release);
    PutVolatileBoolean => store_value::<u8>(inputs.get_field_address()?, inputs.sources[1] as u8 & 1, SeqCst);
    PutVolatile8 => store_value(inputs.get_field_address()?, inputs.get_source::<i8>(1), SeqCst);
    PutVolatile16 => store_value(inputs.get_field_address()?, inputs.get_source::<u16>(1), SeqCst);
    PutVolatile32 => store_value(inputs.get_field_address()?, inputs.get_source::<u32>(1), SeqCst);
    PutVolatile64 => store_value(inputs.get_field_address()?, inputs.get_source::<u64>(1), SeqCst);
    PutVolatileReference => inputs.store_reference(inputs.get_field_address()?, 1, SeqCst);

    GetStaticByte => load_value::<i8>(inputs.get_address());
    GetStaticChar => load_value::<u16>(inputs.get_address());
    GetStaticShort => load_value::<i16>(inputs.get_address());
    GetStatic32 => load_value::<u32>(inputs.get_address());
    GetStatic64 => load_value::<u64>(inputs.get_address());
    PutStaticBoolean => store_value::<u8>(inputs.get_address(), inputs.sources[0] as u8 & 1, Relaxed);
    PutStatic8 => store_value(inputs.get_address(), inputs.get_source::<i8>(0), Relaxed);
    PutStatic16 => store_value(inputs.get_address(), inputs.get_source::<u16>(0), Relaxed);
    PutStatic32 => store_value(inputs.get_address(), inputs.get_source::<u32>(0), Relaxed);
    PutStatic64 => store_value(inputs.get_address(), inputs.get_source::<u64>(0), Relaxed);
    PutStaticReference => inputs.store_reference(inputs.get_address(), 0, Release);
    PutStaticVolatileBoolean => store_value::<u8>(inputs.get_address(), inputs.sources[0] as u8 & 1, SeqCst);
    PutStaticVolatile8 => store_value(inputs.get_address(), inputs.get_source::<i8>(0), SeqCst);
    PutStaticVolatile16 => store_value(inputs.get_address(), inputs.get_source::<u16>(0), SeqCst);
    PutStaticVolatile32 => store_value(inputs.get_address(), inputs.get_source::<u32>(0), SeqCst);
    PutStaticVolatile64 => store_value(inputs.get_address(), inputs.get_source::<u64>(0), SeqCst);
    PutStaticVolatileReference => inputs.store_reference(inputs.get_address(), 0, SeqCst);

    LoadByte => inputs.load_element::<i8>();
    LoadChar => inputs.load_element::<u16>();
    LoadShort => inputs.load_element::<i16>();
    Load32 => inputs.load_element::<u32>();
    Load64 => inputs.load_element::<u64>();
    Store8 => store_value(inputs.get_element_address::<u8>()?, inputs.sources[2] as u8 & inputs.get_object(0)?.get_layout().element_mask, Relaxed);
    Store16 => store_value(inputs.get_element_address::<u16>()?, inputs.get_source::<u16>(2), Relaxed);
    Store32 => store_value(inputs.get_element_address::<u32>()?, inputs.get_source::<u32>(2), Relaxed);
    Store64 => store_value(inputs.get_element_address::<u64>()?, inputs.get_source::<u64>(2), Relaxed);
    StoreReference => {
        let address = inputs.get_element_address::<u32>()?;
        check_fast_path(inputs.is_null(2) || inputs.get_class_of(2)?.check_subtype_fast_path(inputs.get_element_class()?)?)?;
        inputs.store_reference(address, 2, Release)
    };
    LoadUtf16 => produce_result(inputs.get_reference(0).get_element_address::<u16>(inputs.get_source::<u32>(1) as usize).load::<u16>());
    GetRawByte => load_unaligned::<i8>(inputs.get_raw_address()?);
    GetRaw32 => load_unaligned::<u32>(inputs.get_raw_address()?);
    GetRaw64 => load_unaligned::<u64>(inputs.get_raw_address()?);
    ArrayLength => produce_result(inputs.get_object(0)?.get_length_unchecked());
    StringLength => inputs.get_string_parts().and_then(|(bytes, coder)| produce_result(bytes.get_length_unchecked().wrapping_shr(coder.into())));
    CharAt => {
        let ((bytes, coder), index) = (inputs.get_string_parts()?, inputs.get_source::<u32>(1) as usize);
        if coder == 0 {
            check_fast_path(index < bytes.get_length_unchecked() as usize)?;
            return produce_result(u16::from(bytes.get_element_address::<u8>(index).load::<u8>()));
        }
        check_fast_path(index < bytes.get_length_unchecked() as usize / 2)?;
        produce_result(bytes.get_element_address::<u16>(index).load::<u16>())
    };

    New => {
        let layout = &inputs.get_class().layout;
        produce_result(Ref::initialize_object(inputs.thread.mutator.allocate_in_tlab(layout.size as usize)?, layout).to_bits())
    };
    NewArray => {
        // A negative length, read as unsigned, is too large for any TLAB.
        let (layout, length) = (&inputs.get_class().layout, inputs.get_source(0));
        produce_result(Ref::initialize_array(inputs.thread.mutator.allocate_in_tlab(layout.get_array_size(length))?, layout, length).to_bits())
    };
    CheckCast => check_fast_path(inputs.is_null(0) || inputs.get_class_of(0)?.check_subtype_fast_path(inputs.get_class())?);
    InstanceOf => produce_result(!inputs.is_null(0) && inputs.get_class_of(0)?.check_subtype_fast_path(inputs.get_class())?);
    IfClass => branch_if(inputs.has_class());
    IfNotClass => branch_if(!inputs.has_class());
    IfNotMethod => branch_if(
        inputs.is_null(0) || inputs.get_class_of(0)?.get_cached_selection(inputs.get_method()) != (inputs.imm >> 32) as u32
    );
    CheckNull => check_fast_path(!inputs.is_null(0));
    GetClass => produce_result(check_non_zero(inputs.get_class_of(0)?.get_mirror_slot().get(inputs.thread).to_bits())?);
    CurrentThread => produce_result(inputs.thread.object.get(inputs.thread).to_bits());
    MonitorEnter => check_fast_path(inputs.thread.locks.try_enter(inputs.get_object(0)?));
    CheckMonitors => check_fast_path(inputs.get_source::<i32>(0).signum() == i32::from(inputs.imm == MonitorCheck::BeforeExit as i64));
    MonitorExit => check_fast_path(inputs.thread.locks.try_exit(inputs.get_object(0)?));

    TableSwitch => Some(Flow::Case(inputs.get_switch_table(), inputs.get_switch_table().lookup_dense(inputs.get_source(0))));
    LookupSwitch => Some(Flow::Case(inputs.get_switch_table(), inputs.get_switch_table().lookup_sparse(inputs.get_source(0))));
    CallStatic => inputs.call_method(inputs.imm as u32);
    CallDirect => inputs.get_object(0).and(inputs.call_method(inputs.imm as u32));
    CallVirtual => inputs.call_method(check_non_zero(inputs.get_class_of(0)?.get_vtable_entry(inputs.get_method().vtable_offset).load(Acquire))?);
    CallInterface => inputs.call_method(check_non_zero(inputs.get_class_of(0)?.get_itable_entry(inputs.imm as u32))?);
    CallCached => inputs.call_method(inputs.get_metadata::<InlineCache>().select_method(inputs.get_class_of(0)?)?);
    CallDynamic => {
        let call_site = inputs.get_metadata::<LinkedCallSite>();
        inputs.list_end.write(call_site.appendix.get(inputs.thread).to_bits().into());
        Inputs { list_end: inputs.list_end.offset(1), ..inputs }.call_method(call_site.method.get_id())
    };
    CallIntrinsic => {
        let stub = inputs.get_metadata::<IntrinsicStub>();
        check_fast_path(!stub.has_null_receiver(inputs.list_end))?;
        stub.try_call(inputs.thread, inputs.list_end).map(Flow::Returned).or_else(|| inputs.call_method(stub.method.get_id()))
    };
    Return => Some(Flow::Return(Some(inputs.sources[0])));
    ReturnBoolean => Some(Flow::Return(Some(inputs.sources[0] & 1)));
    ReturnVoid => Some(Flow::Return(None));

    TryIntrinsic => Some(inputs.get_metadata::<IntrinsicStub>().try_call(inputs.thread, inputs.frame).map_or(Flow::Next, Flow::Return));
    InvokeBasic => Some(Flow::TailCall(get_entry_address(inputs.get_method_handle_target()?)?, inputs.frame));
    LinkToDirect => inputs.link_to_method(inputs.get_member_name_target()?);
    LinkToSelected => inputs.link_to_method(Method::from_id(check_non_zero(inputs.get_class_of(1)?.get_cached_selection(inputs.get_member_name_target()?))?));
    IncrementCounter => check_fast_path(Counter::from_address(inputs.get_address()).try_increment());
}

/// Marks the failure branch as cold, so that the handler's fast path is straight-line code.
#[inline(always)]
fn check_fast_path(condition: bool) -> Option<Flow> {
    if !condition {
        std::hint::cold_path();
        return None;
    }
    Some(Flow::Next)
}

#[inline(always)]
fn check_non_zero(value: u32) -> Option<u32> {
    check_fast_path(value != 0).map(|_| value)
}

#[inline(always)]
fn produce_result(value: impl SlotValue) -> Option<Flow> {
    Some(Flow::Result(value.to_slot()))
}

#[inline(always)]
fn branch_if(is_taken: bool) -> Option<Flow> {
    Some(if is_taken { Flow::Branch } else { Flow::Next })
}

/// Also loads volatile fields.
///
/// # Safety
/// As for [`Scalar::load`].
#[inline(always)]
unsafe fn load_value<T: Scalar + SlotValue>(address: Address) -> Option<Flow> {
    // SAFETY: guaranteed by the caller.
    produce_result(unsafe { T::load(address, FIELD_LOAD_ORDERING) })
}

/// Loads for `Unsafe`, whose addresses need not be aligned, as those of atomic types must be.
///
/// # Safety
/// `address` must be mapped.
#[inline(always)]
unsafe fn load_unaligned<T: Scalar + SlotValue>(address: Address) -> Option<Flow> {
    // SAFETY: guaranteed by the caller.
    let value = unsafe { address.as_ptr::<T>().read_unaligned() };
    fence(Acquire);
    produce_result(value)
}

/// # Safety
/// As for [`Scalar::store`].
#[inline(always)]
unsafe fn store_value<T: Scalar>(address: Address, value: T, order: Ordering) -> Option<Flow> {
    // SAFETY: guaranteed by the caller.
    unsafe { value.store(address, order) };
    Some(Flow::Next)
}

#[inline(always)]
fn get_entry_address(method: &Method) -> Option<u32> {
    check_non_zero(method.entry.load(Acquire))
}

#[inline(always)]
fn shuffle_stack(
    end: Frame,
    StackShuffle { copy_count: top, skip_count: skip, pop_count: pops }: StackShuffle,
) -> Frame {
    let (top, depth) = (top as isize, (top + skip) as isize);
    (-depth..0).rev().for_each(|slot| end.offset(slot + top).write(end.offset(slot).read()));
    (0..top).for_each(|slot| end.offset(slot - depth).write(end.offset(slot).read()));
    end.offset(top - pops as isize)
}

impl<'t> Inputs<'t> {
    /// # Safety
    /// The arguments must satisfy the invariant of [`Inputs`], with no safepoint since `sources` were read.
    #[inline(always)]
    pub unsafe fn new(thread: &'t Thread, frame: Frame, sources: [u64; 3], imm: i64, list_end: Frame) -> Self {
        Inputs { thread, frame, sources, imm, list_end }
    }

    /// Reads the operands of `insn` from `frame`.
    ///
    /// # Safety
    /// `frame` must be the top frame of `thread` and be before `insn`, which is linked or does not read its immediate.
    #[inline(always)]
    pub unsafe fn from_insn(thread: &'t Thread, frame: Frame, insn: &Insn) -> Self {
        let read_source = |index: usize| insn.get_sources().get(index).map_or(0, |&slot| frame.get_slot(slot).read());
        let sources = [read_source(0), read_source(1), read_source(2)];
        Inputs { thread, frame, sources, imm: insn.imm, list_end: frame.get_slot(insn.get_list_end()) }
    }

    #[inline(always)]
    fn evaluate_pure<O: PureOperation>(self) -> Option<Flow> {
        let result = O::evaluate_slots(
            self.sources[0],
            if O::DESCRIPTOR.source_count == 2 { self.sources[1] } else { self.imm as u64 },
        )?;
        if O::DESCRIPTOR.is_branch { branch_if(result != 0) } else { produce_result(result) }
    }

    #[inline(always)]
    pub fn get_source<T: SlotValue>(self, index: usize) -> T {
        T::from_slot(self.sources[index])
    }

    #[inline(always)]
    pub fn is_null(self, index: usize) -> bool {
        self.get_source::<u32>(index) == 0
    }

    #[inline(always)]
    pub fn get_reference(self, index: usize) -> Ref<'t> {
        // SAFETY: the source is a reference, by the invariant of `Inputs`, and the thread is borrowed for `'t`.
        unsafe { Ref::from_bits(self.get_source(index)) }
    }

    /// The reference source at `index`, unless it is null.
    #[inline(always)]
    pub fn get_object(self, index: usize) -> Option<Ref<'t>> {
        check_fast_path(!self.is_null(index)).map(|_| self.get_reference(index))
    }

    #[inline(always)]
    pub fn get_class_of(self, index: usize) -> Option<&'static Class> {
        self.get_object(index).map(Class::from_object)
    }

    #[inline(always)]
    fn has_class(self) -> bool {
        !self.is_null(0) && self.get_reference(0).get_layout_id() == self.imm as u32
    }

    #[inline(always)]
    fn get_address(self) -> Address {
        Address(self.imm as usize)
    }

    #[inline(always)]
    fn get_switch_table(self) -> SwitchTable {
        // SAFETY: the immediate is the address of the table, by the invariant of `Inputs`.
        unsafe { SwitchTable::from_address(self.get_address()) }
    }

    #[inline(always)]
    pub fn get_class(self) -> &'static Class {
        // SAFETY: the immediate is the id of a class, by the invariant of `Inputs`.
        unsafe { Class::from_id(self.imm as u32) }
    }

    #[inline(always)]
    pub fn get_method(self) -> &'static Method {
        // SAFETY: the immediate is the id of a method, by the invariant of `Inputs`.
        unsafe { Method::from_id(self.imm as u32) }
    }

    /// The method that an `InvokeBasic` calls, unless its method handle is null.
    #[inline(always)]
    pub fn get_method_handle_target(self) -> Option<&'static Method> {
        // SAFETY: the source is a `MethodHandle`, by the invariant of `Inputs`, and it keeps its target loaded.
        Some(unsafe { Method::from_id(MethodHandleLayout::from_bits(self.imm).get_target(self.get_object(0)?)) })
    }

    /// The method of the `MemberName` of a `LinkToDirect` or `LinkToSelected`, unless that is null.
    #[inline(always)]
    pub fn get_member_name_target(self) -> Option<&'static Method> {
        // SAFETY: the immediate is the offset of `vmTarget`, and the JDK passes only a `MemberName` of a resolved
        // method.
        Some(unsafe { Method::from_id(self.get_field_address()?.load()) })
    }

    /// The metaspace value that the immediate points to.
    #[inline(always)]
    pub fn get_metadata<T>(self) -> &'static T {
        // SAFETY: the immediate is the id of a `T`, by the invariant of `Inputs`.
        unsafe { metaspace::from_id(self.imm as u32) }
    }

    #[inline(always)]
    fn get_field_address(self) -> Option<Address> {
        Some(self.get_object(0)?.get_field_address(self.imm as usize))
    }

    /// The address of an `Unsafe` access whose base is not a mirror.
    #[inline(always)]
    fn get_raw_address(self) -> Option<Address> {
        check_fast_path(!self.has_class()).map(|_| self.get_reference(0).get_field_address(self.sources[1] as usize))
    }

    /// A string's bytes, and the base-2 logarithm of the size of a character.
    #[inline(always)]
    fn get_string_parts(self) -> Option<(Ref<'t>, u8)> {
        let (string, [value, coder]) = (self.get_object(0)?, (self.imm as u16).to_le_bytes());
        // SAFETY: the source is a string and the immediate has its field offsets, by the invariant of `Inputs`.
        Some(unsafe { (string.load_reference(value.into()), string.get_field_address(coder.into()).load()) })
    }

    #[inline(always)]
    fn get_element_address<T>(self) -> Option<Address> {
        let (array, index) = (self.get_object(0)?, self.get_source::<u32>(1));
        // SAFETY: the source is an array, by the invariant of `Inputs`.
        check_fast_path(index < unsafe { array.get_length_unchecked() })
            .map(|_| array.get_element_address::<T>(index as usize))
    }

    #[inline(always)]
    pub fn get_element_class(self) -> Option<&'static Class> {
        self.get_class_of(0)?.component
    }

    #[inline(always)]
    fn load_element<T: Scalar + SlotValue>(self) -> Option<Flow> {
        // SAFETY: the index is in bounds, and the elements have the size of `T`, by the invariant of `Inputs`.
        produce_result(unsafe { self.get_element_address::<T>()?.load::<T>() })
    }

    /// # Safety
    /// `address` must be that of a reference field or element.
    #[inline(always)]
    unsafe fn store_reference(self, address: Address, source: usize, order: Ordering) -> Option<Flow> {
        // SAFETY: guaranteed by the caller. The write barrier precedes the store.
        unsafe {
            check_fast_path(self.thread.mutator.try_apply_write_barrier(address.as_ref(), self.get_reference(source)))?;
            store_value(address, self.get_source::<u32>(source), order)
        }
    }

    /// One comparison checks both for stack overflow and for a safepoint.
    ///
    /// # Safety
    /// `method` must be the id of a prepared method.
    #[inline(always)]
    unsafe fn call_method(self, method: u32) -> Option<Flow> {
        check_fast_path(self.list_end.get_address() < self.thread.poll_limit.load(Relaxed))?;
        // SAFETY: guaranteed by the caller.
        Some(Flow::Call(unsafe { Method::from_id(method) }.entry.load(Acquire), self.list_end))
    }

    /// Tail-calls `method`, dropping the last argument by moving the frame header down one slot.
    #[inline(always)]
    fn link_to_method(self, method: &Method) -> Option<Flow> {
        let (entry, callee) = (get_entry_address(method)?, self.frame.offset(-1));
        callee.set_header(self.frame.get_header());
        Some(Flow::TailCall(entry, callee))
    }
}
