//! Instruction selection and encoding: tiles a function with superinstructions to minimize dispatches, and emits them.

use std::sync::OnceLock;
use std::sync::atomic::Ordering::Release;

use rustc_hash::FxHashMap;
use unstack_encoding::{Dispatch, Form, MIN_SLOT, SuperinstructionSet, get_byte_opcodes};
use unstack_heap::{Address, Scalar};
use unstack_ir::{Flags, Function, Insn, Op, Reg};
use unstack_translate::{Machine, Pass, Passes};

use super::calling_convention::{HandlerTable, Registers};

/// A result stays in the accumulator for at most this many instructions, which bounds the search that restores it.
pub const MAX_ACCUMULATOR_AGE: usize = 4;

/// The buffer size for encoding one superinstruction. An operand that a form lacks is written past the end of the
/// encoded bytes, which is faster than a branch.
pub const SCRATCH_SIZE: usize = 128;

/// The encoder for one engine and dispatch strategy.
pub struct Encoding {
    pub machine: Machine,
    pub dispatch: Dispatch,
    passes: Passes,
    /// The forms of each superinstruction, indexed by token.
    table: &'static [&'static [Form]],
    /// The size in bytes of each fixed superinstruction.
    fixed_sizes: Vec<u8>,
    /// The superinstructions that `passes` enables, built on first use.
    enabled_superinstructions: OnceLock<SuperinstructionSet<'static>>,
    /// The tokens of calls fused with argument moves, by move count and call operation.
    calls_with_moves: FxHashMap<(usize, Op), u16>,
    handlers: HandlerTable,
}

/// The token of `op` alone.
fn get_token(op: Op) -> u16 {
    op as u16 + 1
}

fn uses_accumulator(passes: Passes) -> bool {
    passes.contains(Pass::Accumulator) || passes.contains(Pass::TosCache)
}

impl Encoding {
    pub fn new(handlers: HandlerTable, dispatch: Dispatch, passes: Passes) -> Encoding {
        let fixed_superinstructions = handlers.fixed_superinstructions;
        let is_compact =
            dispatch == Dispatch::Token && !uses_accumulator(passes) && !passes.contains(Pass::Superinstructions);
        let calls_with_moves = (0..).zip(fixed_superinstructions).filter_map(|(token, forms)| match forms {
            [_, .., call] if call.op.is_call() && passes.contains(Pass::CopyPropagation) => {
                Some(((forms.len() - 1, call.op), token))
            }
            _ => None,
        });
        let mut encoding = Encoding {
            machine: handlers.machine,
            dispatch: if is_compact { Dispatch::ByteToken } else { dispatch },
            passes,
            table: if is_compact { fixed_superinstructions } else { handlers.superinstructions },
            fixed_sizes: Vec::new(),
            enabled_superinstructions: OnceLock::new(),
            calls_with_moves: calls_with_moves.collect(),
            handlers,
        };
        encoding.fixed_sizes = fixed_superinstructions.iter().map(|forms| encoding.compute_size(forms) as u8).collect();
        encoding
    }

    fn get_superinstructions(&self) -> &SuperinstructionSet<'static> {
        let passes = self.passes;
        // A fixed superinstruction of several forms is one instruction with its operands: moves or a constant.
        let is_fixed = |token: usize, forms: &[Form]| {
            token < self.fixed_sizes.len()
                && passes.contains(if forms[0].op == Op::Move {
                    Pass::CopyPropagation
                } else {
                    Pass::ImmediateOperands
                })
        };
        let is_allowed = |token: usize, forms: &[Form]| {
            (forms.len() <= 1 || passes.contains(Pass::Superinstructions) || is_fixed(token, forms))
                && (uses_accumulator(passes) || forms.iter().all(|form| form.accumulator_source.is_none()))
        };
        self.enabled_superinstructions.get_or_init(|| SuperinstructionSet::new(self.table, is_allowed))
    }

    /// Runs until an exit to the slow path or for a safepoint, and returns the accumulator.
    ///
    /// # Safety
    /// The code at `registers.ip` must have this encoding. A native method may reach a safepoint, so nothing that was
    /// borrowed from `registers.thread` may be used afterward.
    #[inline]
    pub unsafe fn run_threaded_code(&self, registers: Registers) -> u64 {
        (self.handlers.entry_point)(self.dispatch, registers)
    }

    /// The forms of superinstruction `token`; empty for token 0.
    #[inline]
    pub fn get_forms(&self, token: u16) -> &'static [Form] {
        self.table[usize::from(token)]
    }

    /// The token of `insn` alone, or 0 if it must take the slow path.
    #[inline]
    pub fn get_base_token(&self, insn: &Insn) -> u16 {
        let is_byte_slot = |slot: Reg| (slot == Reg::NONE) | (slot.0.wrapping_sub(MIN_SLOT.0) < 256);
        let descriptor = insn.op.get_descriptor();
        let immediate_fits = (descriptor.immediate_size != 2) | (insn.imm >> 16 == 0);
        let [a, b, c] = insn.src.map(is_byte_slot);
        let is_encodable =
            immediate_fits & a & b & c & (is_byte_slot(insn.dst) | insn.op.is_call()) & !insn.is_unresolved();
        u16::from(is_encodable) * get_token(insn.op)
    }

    /// For each instruction: its form with maximal accumulator use, and whether it can fuse with its predecessor.
    pub fn compute_best_forms(&self, function: &Function) -> Vec<(Form, bool)> {
        self.compute_best_forms_with_labels(&function.insns, &function.compute_labels())
    }

    fn compute_best_forms_with_labels(&self, insns: &[Insn], labels: &[bool]) -> Vec<(Form, bool)> {
        let mut forms: Vec<(Form, bool)> = Vec::with_capacity(insns.len());
        let (mut accumulator_slot, mut age, mut is_double, mut can_extend) = (Reg::NONE, 0, false, false);
        for (index, insn) in insns.iter().enumerate() {
            let is_encodable = self.get_base_token(insn) != 0;
            let is_usable = age < MAX_ACCUMULATOR_AGE
                && !labels[index]
                && (is_double || !insn.op.get_descriptor().has_double_sources);
            let is_in_accumulator = |slot: &Reg| *slot == accumulator_slot && is_usable;
            let accumulator_source = insn.get_sources().iter().position(is_in_accumulator).map(|source| source as u8);
            let can_fuse = can_extend && is_encodable && !labels[index];
            if can_fuse
                && age == 0
                && !insn.op.get_descriptor().has_list
                && insns[index - 1].flags.contains(Flags::DEAD_AFTER_NEXT)
            {
                forms[index - 1].0.is_transient =
                    insn.get_sources().iter().filter(|slot| is_in_accumulator(slot)).count() == 1;
            }
            forms.push((Form { accumulator_source, ..Form::from_op(insn.op) }, can_fuse));
            (accumulator_slot, age) = match insn.get_result() {
                Some(result) => (result, 0),
                None if labels[index] || insn.op.get_descriptor().has_list => (Reg::NONE, 1),
                None => (accumulator_slot, age + 1),
            };
            is_double = if age == 0 { insn.op.get_descriptor().may_return_double } else { is_double };
            can_extend = is_encodable && insn.op.falls_through() && !insn.op.is_call();
        }
        forms
    }

    /// For each instruction, the token to use if a superinstruction starts there.
    pub fn select_tokens(&self, function: &mut Function) -> Vec<u16> {
        if self.machine == Machine::Register {
            canonicalize_commutative_operands(&mut function.insns);
        }
        let (insns, labels) = (&function.insns, function.compute_labels());
        // Code with an entry counter is recompiled if it gets hot, and most stays cold, so tiling it is not profitable.
        let is_cold = insns.iter().take(2).any(|insn| insn.is_entry_counter() || insn.op == Op::Native);
        let mut tokens = if is_cold {
            insns.iter().map(|insn| self.get_base_token(insn)).collect()
        } else {
            let best_forms = self.compute_best_forms_with_labels(insns, &labels);
            self.get_superinstructions()
                .compute_tiling(&best_forms, |index| self.get_base_token(&insns[index]) != 0)
                .tokens
        };
        for (index, insn) in insns.iter().enumerate() {
            if insn.op.is_call() && (is_cold || insn.is_unresolved()) {
                self.fuse_argument_moves(&insns[..=index], &labels, &mut tokens);
            } else if self.dispatch == Dispatch::ByteToken {
                tokens[index] = select_compact_token(tokens[index], index, insn);
            }
        }
        tokens
    }

    /// Fuses the last of `insns`, a call, with the preceding moves, in the layout that it will have after quickening.
    fn fuse_argument_moves(&self, insns: &[Insn], labels: &[bool], tokens: &mut [u16]) {
        let call_index = insns.len() - 1;
        if self.get_base_token(&Insn { flags: Flags::empty(), ..insns[call_index] }) == 0 {
            return;
        }
        for start in (0..call_index).rev().take_while(|&index| insns[index].op == Op::Move && !labels[index + 1]) {
            match self.calls_with_moves.get(&(call_index - start, insns[call_index].op)) {
                Some(&token) if tokens[start] != 0 => tokens[start] = token,
                _ => return,
            }
        }
    }

    /// The size of superinstruction `token`, which starts with `first`. Token 0 reserves the size of `first` alone.
    #[inline]
    pub fn get_size(&self, token: u16, first: &Insn) -> usize {
        let token = if token == 0 { get_token(first.op) } else { token };
        self.fixed_sizes
            .get(usize::from(token))
            .map_or_else(|| self.compute_size(self.get_forms(token)), |&size| size.into())
    }

    fn compute_size(&self, forms: &[Form]) -> usize {
        let opcode_size = self.dispatch.get_opcode_size();
        (opcode_size + forms.iter().map(|form| form.get_layout(self.machine).get_size(self.dispatch)).sum::<usize>())
            .next_multiple_of(opcode_size)
    }

    /// Encodes the superinstruction for `start_address`. `get_address` maps an instruction index to its address.
    #[inline(always)]
    pub fn encode_superinstruction(
        &self,
        bytes: &mut [u8; SCRATCH_SIZE],
        start_address: u32,
        (token, insns): (u16, &[Insn]),
        function: &Function,
        get_address: impl Fn(u32) -> u32,
    ) {
        let (mut start, last) = (self.dispatch.get_opcode_size(), &insns[insns.len() - 1]);
        let base = if self.dispatch == Dispatch::ByteToken { start_address } else { 0 };
        bytes[..4].copy_from_slice(&self.get_opcode(if last.is_unresolved() { 0 } else { token }).to_le_bytes());
        for (form, insn) in self.get_forms(token).iter().zip(insns) {
            let layout = form.get_layout(self.machine);
            let get_position =
                |offset: Option<u8>| offset.map_or(SCRATCH_SIZE - 4, |offset| start + usize::from(offset));
            bytes[start..][..8].copy_from_slice(&insn.imm.to_le_bytes());
            let target = get_address(if layout.target.is_some() { insn.link } else { 0 }).wrapping_sub(base);
            bytes[get_position(layout.target)..][..4].copy_from_slice(&target.to_le_bytes());
            let [a, b, c] = layout.sources;
            let slots = [insn.dst, insn.src[0], insn.src[1], insn.src[2], insn.get_list_end()];
            for (offset, slot) in [layout.result, a, b, c, layout.list_end].into_iter().zip(slots) {
                bytes[get_position(offset)] = slot.0.wrapping_sub(MIN_SLOT.0) as u8;
            }
            start += layout.get_size(self.dispatch);
        }
        if last.op.is_call() {
            let result = last.get_result().unwrap_or_else(|| function.lists.get_start(last));
            bytes[self.get_size(token, &insns[0]) - 2..][..2].copy_from_slice(&result.0.to_le_bytes());
        }
    }

    /// Patches a superinstruction whose last instruction has just been resolved. The opcode is written last, so a
    /// thread that concurrently executes the old opcode reads no new operand.
    ///
    /// # Safety
    /// `insns` must be the superinstruction at `start_address`, which has token 0 and which no other thread patches.
    pub unsafe fn patch_superinstruction(&self, start_address: Address, insns: &[Insn], function: &Function) {
        let token = match insns {
            [.., _, call] => self.calls_with_moves[&(insns.len() - 1, call.op)],
            _ => self.get_base_token(&insns[0]),
        };
        let (mut bytes, opcode_size) = ([0; SCRATCH_SIZE], self.dispatch.get_opcode_size());
        self.encode_superinstruction(&mut bytes, start_address.0 as u32, (token, insns), function, |_| 0);
        let operands = &bytes[opcode_size..self.get_size(token, &insns[0])];
        // SAFETY: guaranteed by the caller. Token 0 has reserved the size of the resolved superinstruction.
        unsafe {
            start_address.add_offset(opcode_size).copy_from(Address(operands.as_ptr() as usize), operands.len());
            self.write_opcode(start_address, token);
        }
    }

    #[inline]
    fn get_opcode(&self, token: u16) -> u32 {
        match self.dispatch {
            Dispatch::Direct => self.handlers.get_direct_opcode(token),
            Dispatch::Token | Dispatch::Switch => token.into(),
            Dispatch::ByteToken => get_byte_opcodes(self.machine)[usize::from(token)].into(),
        }
    }

    /// # Safety
    /// `start_address` must be that of a superinstruction in this encoding whose operands are valid for `token`.
    pub unsafe fn write_opcode(&self, start_address: Address, token: u16) {
        // SAFETY: guaranteed by the caller.
        unsafe {
            match self.dispatch {
                Dispatch::Direct => self.get_opcode(token).store(start_address, Release),
                Dispatch::Token | Dispatch::Switch => token.store(start_address, Release),
                Dispatch::ByteToken => (self.get_opcode(token) as u8).store(start_address, Release),
            }
        }
    }
}

/// The token for `insn` in code with one-byte opcodes.
fn select_compact_token(token: u16, index: usize, insn: &Insn) -> u16 {
    /// In instructions: each takes at most 16 bytes, and a branch offset has 16 bits.
    const MAX_BRANCH_DISTANCE: usize = i16::MAX as usize / 16;
    let descriptor = insn.op.get_descriptor();
    if descriptor.is_branch && index.abs_diff(insn.link as usize) > MAX_BRANCH_DISTANCE {
        return 0;
    }
    let short_forms = if token == get_token(insn.op) { descriptor.short_forms } else { &[] };
    short_forms.iter().find(|op| op.get_descriptor().can_encode_immediate(insn.imm)).map_or(token, |&op| get_token(op))
}

/// Makes the previous result the first source of a commutative operation, which halves the number of forms needed.
fn canonicalize_commutative_operands(insns: &mut [Insn]) {
    for index in 1..insns.len() {
        if insns[index].op.get_descriptor().is_commutative && insns[index].src[1] == insns[index - 1].dst {
            insns[index].swap_sources();
        }
    }
}
