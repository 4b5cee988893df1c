//! Threaded code: the composition of handlers.
//!
//! A handler is composed from types: an [`Architecture`] locates the operands, a [`Superinstruction`] lists the
//! micro-ops, and a [`DispatchStrategy`] selects the next handler. Every handler ends in a tail call, which LLVM
//! compiles to a jump.

use std::marker::PhantomData;
use std::sync::atomic::Ordering::Relaxed;

use unstack_encoding::Dispatch;
use unstack_encoding::{Form, MIN_SLOT, OperandLayout};
use unstack_heap::Scalar;
use unstack_ir::{ControlKind, Op, Reg};
use unstack_platform::handler_abi::SpareRegister;
use unstack_runtime::{FrameAnchor, Thread};
use unstack_translate::Machine;

use super::micro_op::{Flow, Inputs, MicroOp};
pub use super::strategies::{ByteToken, Direct, Switch, Token};
use crate::code::calling_convention::{Handler, HandlerTable, Registers};
use crate::code::frame::Frame;

/// The exit reason for a safepoint, in the high half of the thread's `ip`. Other values index the failed micro-op.
pub const SAFEPOINT_EXIT: usize = 0xFF;

/// The register engine or the stack engine: its superinstructions and their handlers.
pub trait Architecture: Sized + 'static {
    const MACHINE: Machine;
    const IS_STACK: bool = matches!(Self::MACHINE, Machine::Stack);
    /// Indexed by token. Token 0 has no micro-ops, and exits to the slow path.
    fn get_superinstructions() -> &'static [&'static [Form]];
    /// The prefix of the superinstructions that is not profile-selected.
    fn get_fixed_superinstructions() -> &'static [&'static [Form]];
    /// Indexed by token, or for `ByteToken` by opcode.
    fn get_handlers(dispatch: Dispatch) -> &'static [Handler];

    fn get_handler_table() -> HandlerTable {
        HandlerTable {
            machine: Self::MACHINE,
            superinstructions: Self::get_superinstructions(),
            fixed_superinstructions: Self::get_fixed_superinstructions(),
            direct_handlers: Self::get_handlers(Dispatch::Direct),
            entry_point: Self::run_threaded_code,
        }
    }

    /// Runs from the superinstruction at `registers.ip` until an exit to the slow path or for a safepoint.
    fn run_threaded_code(dispatch: Dispatch, registers: Registers) -> u64 {
        match dispatch {
            Dispatch::Direct => registers.dispatch_next::<Self, Direct>(),
            Dispatch::Token => registers.dispatch_next::<Self, Token>(),
            Dispatch::Switch => registers.dispatch_next::<Self, Switch>(),
            Dispatch::ByteToken => registers.dispatch_next::<Self, ByteToken>(),
        }
    }
}

/// A [`Dispatch`] as a type.
pub trait DispatchStrategy: Sized + 'static {
    const DISPATCH: Dispatch;
    const OPCODE_SIZE: usize = Self::DISPATCH.get_opcode_size();
    /// The handler to call for the superinstruction at `ip`.
    ///
    /// # Safety
    /// `ip` must be the address of a superinstruction that is encoded for `A` and this strategy.
    unsafe fn get_next_handler<A: Architecture>(ip: usize) -> Handler;

    /// The handler of `G`. As a method, it is compiled in the code generation unit of its strategy's module.
    ///
    /// # Safety
    /// The arguments must be the fields of valid [`Registers`] at a superinstruction `G` that is encoded for `A`
    /// and this strategy.
    #[inline(never)]
    unsafe extern "C" fn run_handler<A: Architecture, G: Superinstruction>(
        ip: usize,
        frame: Frame,
        stack_pointer: SpareRegister,
        _: SpareRegister,
        thread: &Thread,
        accumulator: u64,
        double_accumulator: f64,
    ) -> u64 {
        // SAFETY: guaranteed by the caller. `Registers::tail_call_handler` initializes `stack_pointer` for stack code.
        unsafe {
            let stack_pointer = if A::IS_STACK { Frame::from_address(stack_pointer.assume_init()) } else { frame };
            let registers = Registers::new(ip, frame, stack_pointer, thread, accumulator, double_accumulator);
            G::run_micro_ops::<A, Self>(registers, Self::OPCODE_SIZE, 0)
        }
    }
}

/// Returns to the interpreter loop, which finds the position in the frame anchor.
///
/// # Safety
/// The arguments must be the fields of valid [`Registers`], and `micro_op_index` must be initialized.
#[cold]
#[inline(never)]
pub(super) unsafe extern "C" fn exit_threaded_code(
    ip: usize,
    frame: Frame,
    _: SpareRegister,
    micro_op_index: SpareRegister,
    thread: &Thread,
    accumulator: u64,
) -> u64 {
    // SAFETY: the caller has initialized `micro_op_index`. The loop replaces this anchor before any stack walk.
    unsafe {
        thread.set_frame_anchor(FrameAnchor { ip: ip | micro_op_index.assume_init() << 32, fp: frame.get_address() })
    };
    // If LLVM saw that this returns its argument, handlers would preserve it across the call and lose their tail calls.
    std::hint::black_box(accumulator)
}

/// A type-level list of micro-ops.
pub trait Superinstruction {
    /// Runs the micro-ops. The first has index `micro_op_index`, and its operands start `offset` bytes from the opcode.
    ///
    /// # Safety
    /// The superinstruction at `registers.ip` must have these micro-ops there, encoded for `A` and `D`.
    unsafe fn run_micro_ops<A: Architecture, D: DispatchStrategy>(
        registers: Registers,
        offset: usize,
        micro_op_index: usize,
    ) -> u64;
}

/// Token 0.
pub struct SlowPathEntry;
pub struct EndOfSequence;
pub struct Sequence<S, const FLAGS: u8, Rest>(PhantomData<(S, Rest)>);

impl Superinstruction for SlowPathEntry {
    #[inline(always)]
    unsafe fn run_micro_ops<A: Architecture, D: DispatchStrategy>(registers: Registers, _: usize, _: usize) -> u64 {
        registers.exit_threaded_code(0)
    }
}

impl Superinstruction for EndOfSequence {
    #[inline(always)]
    unsafe fn run_micro_ops<A: Architecture, D: DispatchStrategy>(
        mut registers: Registers,
        offset: usize,
        _: usize,
    ) -> u64 {
        registers.ip = registers.get_next_ip::<D>(offset);
        registers.dispatch_next::<A, D>()
    }
}

impl<S: MicroOp, const FLAGS: u8, Rest: Superinstruction> Superinstruction for Sequence<S, FLAGS, Rest> {
    #[inline(always)]
    unsafe fn run_micro_ops<A: Architecture, D: DispatchStrategy>(
        mut registers: Registers,
        offset: usize,
        micro_op_index: usize,
    ) -> u64 {
        let end = offset + const { EncodedOperands::<A, S, FLAGS>::LAYOUT.get_size(D::DISPATCH) };
        // SAFETY: guaranteed by the caller.
        let operands = unsafe { EncodedOperands::<A, S, FLAGS>::from_address(registers.ip.wrapping_add(offset)) };
        // SAFETY: the inputs are those of `S`, and a handler keeps no `Ref`.
        let Some(flow) = (unsafe { S::execute_fast_path(operands.fetch_inputs(registers)) }) else {
            return registers.exit_threaded_code(micro_op_index);
        };
        registers.stack_pointer =
            registers.stack_pointer.offset(-(EncodedOperands::<A, S, FLAGS>::LAYOUT.pop_count as isize));
        // Each constant guard lets the compiler drop an arm that the operation never takes.
        match flow {
            Flow::Result(bits) if const { S::DESCRIPTOR.has_result } => operands.write_result(&mut registers, bits),
            Flow::Branch if const { S::DESCRIPTOR.is_branch } => {
                return registers.jump_to_target::<A, D>(operands.decode_target::<D>(registers.ip));
            }
            Flow::StackPointer(stack_pointer) if const { matches!(S::OP, Op::Shuffle) } => {
                registers.stack_pointer = stack_pointer
            }
            Flow::Next => {}
            flow if const {
                !matches!(S::DESCRIPTOR.control, ControlKind::FallsThrough) || matches!(S::OP, Op::TryIntrinsic)
            } =>
            {
                return registers.transfer_control::<A, D>(flow, registers.get_next_ip::<D>(end));
            }
            _ => {}
        }
        // SAFETY: the operands of the remaining micro-ops start at `end`.
        unsafe { Rest::run_micro_ops::<A, D>(registers, end, micro_op_index + 1) }
    }
}

/// Reads the unaligned operand at `address`.
///
/// # Safety
/// The bytes must be in a code block.
#[inline(always)]
unsafe fn read_operand<T: Scalar>(address: usize) -> T {
    // SAFETY: guaranteed by the caller. The encoder wrote the operands before it wrote the opcode.
    unsafe { (address as *const T).read_unaligned() }
}

/// The operands of one micro-op.
struct EncodedOperands<A, S, const FLAGS: u8> {
    address: usize,
    /// The four bytes at `PACKED_OFFSET`. Load throughput limits a handler, so small operands share one load.
    packed: u32,
    types: PhantomData<(A, S)>,
}

impl<A: Architecture, S: MicroOp, const FLAGS: u8> EncodedOperands<A, S, FLAGS> {
    const FORM: Form = Form::new(S::OP, FLAGS);
    const LAYOUT: OperandLayout = *Self::FORM.get_layout(A::MACHINE);
    const PACKED_OFFSET: usize = if S::DESCRIPTOR.immediate_size < 4 { 0 } else { S::DESCRIPTOR.immediate_size };
    /// How many bytes of `packed` belong to this micro-op.
    const PACKED_SIZE: usize = match Self::LAYOUT {
        OperandLayout { list_end: Some(last), .. } => last as usize + 1 - Self::PACKED_OFFSET,
        OperandLayout { target: Some(end), .. } | OperandLayout { size: end, .. } => end as usize - Self::PACKED_OFFSET,
    };

    /// # Safety
    /// `address` must hold the operands of this form, in the superinstruction that the registers passed to the result
    /// run.
    #[inline(always)]
    unsafe fn from_address(address: usize) -> Self {
        // SAFETY: guaranteed by the caller. Bytes past the operands are mapped, and are ignored.
        let packed = unsafe { read_operand(address.wrapping_add(Self::PACKED_OFFSET)) };
        EncodedOperands { address, packed, types: PhantomData }
    }

    /// Reads the operand at `offset`, which comes from `LAYOUT`.
    #[inline(always)]
    fn read_at<T: Scalar>(&self, offset: usize) -> T {
        // SAFETY: guaranteed by the caller of `from_address`.
        unsafe { read_operand(self.address.wrapping_add(offset)) }
    }

    #[inline(always)]
    fn decode_slot(&self, frame: Frame, offset: u8) -> Frame {
        let byte = match usize::from(offset) - Self::PACKED_OFFSET {
            byte_index @ ..4 if const { Self::PACKED_SIZE > 1 } => (self.packed >> (8 * byte_index)) as u8,
            _ => self.read_at(offset.into()),
        };
        frame.get_slot(MIN_SLOT).offset(byte.into())
    }

    #[inline(always)]
    fn read_source<const INDEX: usize>(&self, registers: Registers) -> u64 {
        let slot = if const { INDEX >= S::DESCRIPTOR.source_count } {
            return 0;
        } else if const { Self::FORM.reads_accumulator(INDEX) } {
            return if const { S::DESCRIPTOR.has_double_sources } {
                registers.double_accumulator.to_bits()
            } else {
                registers.accumulator
            };
        } else if let Some(offset) = const { Self::LAYOUT.sources[INDEX] } {
            self.decode_slot(registers.frame, offset)
        } else {
            registers.stack_pointer.offset(const { INDEX as isize - S::DESCRIPTOR.source_count as isize })
        };
        let is_wide =
            const { S::OP.is_pure() || INDEX + S::DESCRIPTOR.wide_source_count >= S::DESCRIPTOR.source_count };
        if is_wide { slot.read() } else { slot.read_u32().into() }
    }

    #[inline(always)]
    fn fetch_inputs<'t>(&self, registers: Registers<'t>) -> Inputs<'t> {
        let Registers { thread, frame, .. } = registers;
        let imm = match const { S::DESCRIPTOR.immediate_size } {
            0 => 0,
            1 => (self.packed as u8).into(),
            2 => (self.packed as u16).into(),
            4 => self.read_at::<i32>(0).into(),
            _ => self.read_at(0),
        };
        let list_end =
            if let Some(offset) = const { Self::LAYOUT.list_end } { self.decode_slot(frame, offset) } else { frame };
        let sources =
            [self.read_source::<0>(registers), self.read_source::<1>(registers), self.read_source::<2>(registers)];
        // SAFETY: these are the operands of the running instruction, which has an opcode only once it is linked.
        unsafe { Inputs::new(thread, frame, sources, imm, list_end) }
    }

    #[inline(always)]
    fn decode_target<D: DispatchStrategy>(&self, ip: usize) -> u32 {
        let offset = const { if let Some(offset) = Self::LAYOUT.target { offset as usize } else { 0 } };
        if const { D::OPCODE_SIZE == 1 } {
            (ip as u32).wrapping_add_signed(self.read_at::<i16>(offset).into())
        } else {
            self.read_at(offset)
        }
    }

    #[inline(always)]
    fn write_result(&self, registers: &mut Registers, bits: u64) {
        registers.accumulator = bits;
        if const { S::DESCRIPTOR.may_return_double } {
            registers.double_accumulator = f64::from_bits(bits);
        }
        if let Some(offset) = const { Self::LAYOUT.result } {
            self.decode_slot(registers.frame, offset).write(bits);
        } else if const { A::IS_STACK && !S::DESCRIPTOR.has_explicit_result } {
            if const { !Self::FORM.is_transient } {
                registers.stack_pointer.write(bits);
            }
            registers.stack_pointer = registers.stack_pointer.offset(1);
        }
    }
}

/// In these methods, `A` and `D` are those of the running handler, which the VM's one encoding determines.
impl Registers<'_> {
    #[inline(always)]
    fn dispatch_next<A: Architecture, D: DispatchStrategy>(self) -> u64 {
        // SAFETY: `ip` is a superinstruction, by the invariant of `Registers`, and its opcode selects the handler.
        unsafe { self.tail_call_handler::<A>(D::get_next_handler::<A>(self.ip), SpareRegister::uninit()) }
    }

    /// # Safety
    /// `handler` must be the one for the code at `ip`, and `spare` what it expects.
    #[inline(always)]
    pub(crate) unsafe fn tail_call_handler<A: Architecture>(self, handler: Handler, spare: SpareRegister) -> u64 {
        let stack_pointer =
            if A::IS_STACK { SpareRegister::new(self.stack_pointer.get_address()) } else { SpareRegister::uninit() };
        // SAFETY: guaranteed by the caller.
        unsafe {
            handler(self.ip, self.frame, stack_pointer, spare, self.thread, self.accumulator, self.double_accumulator)
        }
    }

    #[inline(always)]
    fn exit_threaded_code(self, micro_op_index: usize) -> u64 {
        // SAFETY: the registers are valid, and the index is initialized.
        unsafe {
            exit_threaded_code(
                self.ip,
                self.frame,
                SpareRegister::uninit(),
                SpareRegister::new(micro_op_index),
                self.thread,
                self.accumulator,
            )
        }
    }

    #[inline(always)]
    fn get_next_ip<D: DispatchStrategy>(self, size: usize) -> usize {
        self.ip.wrapping_add(size.wrapping_add(D::OPCODE_SIZE - 1) & !(D::OPCODE_SIZE - 1))
    }

    /// Every loop contains a jump, so every jump polls for a safepoint.
    #[inline(always)]
    pub(crate) fn jump_to_target<A: Architecture, D: DispatchStrategy>(mut self, target: u32) -> u64 {
        self.ip = target as usize;
        if self.frame.get_address() >= self.thread.poll_limit.load(Relaxed) {
            return self.exit_threaded_code(SAFEPOINT_EXIT);
        }
        self.dispatch_next::<A, D>()
    }

    #[inline(always)]
    fn transfer_control<A: Architecture, D: DispatchStrategy>(mut self, flow: Flow, next_ip: usize) -> u64 {
        match flow {
            Flow::Case(table, target_index) => return self.dispatch_case::<A, D>(table, target_index),
            Flow::Call(entry, callee) => {
                callee.set_header((next_ip, self.frame));
                self.enter_callee(entry, callee);
            }
            Flow::TailCall(entry, callee) => self.enter_callee(entry, callee),
            Flow::Returned(result) => self.resume_caller((next_ip, self.frame), result),
            Flow::Return(result) => self.resume_caller(self.frame.get_header(), result),
            _ => {}
        }
        self.dispatch_next::<A, D>()
    }

    #[inline(always)]
    fn load_stack_pointer(&mut self) {
        // SAFETY: `ip` is a superinstruction, by the invariant of `Registers`, so a header or another one precedes it.
        self.stack_pointer = self.frame.get_slot(Reg(unsafe { read_operand(self.ip.wrapping_sub(2)) }));
    }

    /// The 16 bits before `entry` hold the base slot of the callee's operand stack.
    #[inline(always)]
    fn enter_callee(&mut self, entry: u32, frame: Frame) {
        (self.ip, self.frame) = (entry as usize, frame);
        self.load_stack_pointer();
    }

    /// The 16 bits before a return address hold the result slot.
    #[inline(always)]
    fn resume_caller(&mut self, (ip, frame): (usize, Frame), result: Option<u64>) {
        (self.ip, self.frame) = (ip, frame);
        self.load_stack_pointer();
        if let Some(bits) = result {
            self.stack_pointer.write(bits);
            (self.stack_pointer, self.accumulator) = (self.stack_pointer.offset(1), bits);
        }
    }
}

/// Makes an [`Architecture`] of the groups that every operation has by itself, the other fixed groups,
/// and profile-selected superinstructions.
///
/// In a table entry, `a`, `b` or `c` reads that source from the accumulator, and `t` marks a transient result.
macro_rules! define_architecture {
    ($name:ident; $($rows:tt)*) => {
        pub struct $name;
        unstack_encoding::with_fixed_entries!($name define_architecture @entries $name [$($rows)*]);
    };
    (@entries $name:ident [$($rows:tt)*] [$($fixed:tt)*]) => {
        unstack_ir::with_operations!(define_architecture @with $name [$($fixed)*] [$($rows)*]);
    };
    (@with $name:ident [$($fixed:tt)*] [$($rows:tt)*]
        pure { $($(#[$pure_doc:meta])* $pure:ident: $pure_descriptor:expr => $semantics:expr;)* }
        other { $($(#[$doc:meta])* $other:ident: $descriptor:expr;)* }
    ) => {
        define_architecture!(@rows fixed $name $($pure;)* $($other;)* $($fixed)*);
        define_architecture!(@rows define $name $($pure;)* $($other;)* $($fixed)* $($rows)*);
    };
    (@sequence) => { EndOfSequence };
    (@sequence $op:ident [$($flag:ident)*] $($rest:tt)*) => {
        Sequence<ops::$op, { form_flags!($($flag)*) }, define_architecture!(@sequence $($rest)*)>
    };
    (@rows $rule:ident $name:ident $($($op:ident $(($($flag:ident)+))?),+;)*) => {
        define_architecture!(@$rule $name $(
            [$(Form::new(Op::$op, form_flags!($($($flag)+)?))),+] define_architecture!(@sequence $($op [$($($flag)+)?])+),
        )*);
    };
    (@fixed $name:ident $([$($form:expr),+] $sequence:ty,)*) => {
        const FIXED_COUNT: usize = unstack_encoding::get_fixed_superinstructions(unstack_translate::Machine::$name).len();
        static BYTE_HANDLERS: [Handler; 256] = unstack_encoding::index_by_byte_opcode(
            unstack_translate::Machine::$name,
            &[ByteToken::run_handler::<$name, SlowPathEntry> as Handler, $(ByteToken::run_handler::<$name, $sequence>),*],
        );
    };
    (@define $name:ident $([$($form:expr),+] $sequence:ty,)*) => {
        use $crate::code::calling_convention::Handler;
        use $crate::handlers::dispatch::*;
        use unstack_encoding::{Dispatch, Form, form_flags};
        use unstack_ir::{Op, ops};

        const SUPERINSTRUCTIONS: &[&[Form]] = &[&[], $(&[$($form),+]),*];

        const fn build_handler_table<D: DispatchStrategy>() -> [Handler; SUPERINSTRUCTIONS.len()] {
            [D::run_handler::<$name, SlowPathEntry>, $(D::run_handler::<$name, $sequence>),*]
        }

        impl Architecture for $name {
            const MACHINE: unstack_translate::Machine = unstack_translate::Machine::$name;

            fn get_superinstructions() -> &'static [&'static [Form]] {
                SUPERINSTRUCTIONS
            }

            fn get_fixed_superinstructions() -> &'static [&'static [Form]] {
                &SUPERINSTRUCTIONS[..FIXED_COUNT]
            }

            #[inline(always)]
            fn get_handlers(dispatch: Dispatch) -> &'static [Handler] {
                static HANDLERS: [[Handler; SUPERINSTRUCTIONS.len()]; 3] =
                    [build_handler_table::<Direct>(), build_handler_table::<Token>(), build_handler_table::<Switch>()];
                if dispatch == Dispatch::ByteToken { &BYTE_HANDLERS } else { &HANDLERS[dispatch as usize] }
            }
        }
    };
}
pub(super) use define_architecture;
