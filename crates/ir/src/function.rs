//! A function: its instructions and their side tables.

use std::ops::Range;

use thin_vec::ThinVec;

use crate::{FrameState, InlineScope, Insn, Op, Origin, Reg};

/// The cases of a switch, sorted by key.
#[derive(Clone, Debug, Default)]
pub struct Switch {
    pub cases: Vec<(i32, u32)>,
    pub default: u32,
}

impl Switch {
    pub fn iter_targets(&self) -> impl Iterator<Item = u32> {
        self.cases.iter().map(|case| case.1).chain([self.default])
    }

    pub fn map_targets(&mut self, mut map_target: impl FnMut(u32) -> u32) {
        self.cases.iter_mut().for_each(|case| case.1 = map_target(case.1));
        self.default = map_target(self.default);
    }

    pub fn get_target(&self, key: i32) -> u32 {
        self.cases.binary_search_by_key(&key, |case| case.0).map_or(self.default, |index| self.cases[index].1)
    }
}

/// An exception thrown in `range` is delivered to `target`, in the first slot of the operand stack.
#[derive(Clone, Debug)]
pub struct Handler {
    pub range: Range<u32>,
    pub target: u32,
    /// The constant pool index of the class caught, or 0 for every class.
    pub catch_type: u16,
}

/// The register lists that instructions read: each list's length, and which of its registers hold references.
#[derive(Clone, Debug, Default)]
pub struct RegisterLists(Vec<u16>);

impl RegisterLists {
    /// Returns the list's index. A list is its length, then a bit for each item.
    pub fn add_list(&mut self, references: impl Iterator<Item = bool>) -> u32 {
        let start = self.0.len();
        self.0.push(0);
        for (item, is_reference) in references.enumerate() {
            self.0.extend((item % 16 == 0).then_some(0));
            self.0[start] += 1;
            self.0[start + 1 + item / 16] |= u16::from(is_reference) << (item % 16);
        }
        start as u32
    }

    /// The length of an instruction's list.
    #[inline]
    pub fn get_length(&self, insn: &Insn) -> usize {
        self.0[insn.link as usize].into()
    }

    /// The first register of an instruction's list.
    #[inline]
    pub fn get_start(&self, insn: &Insn) -> Reg {
        insn.get_list_end().sub_slots(self.get_length(insn))
    }

    /// The registers in an instruction's list, and whether each is a reference.
    #[inline]
    pub fn iter_registers(&self, insn: &Insn) -> impl ExactSizeIterator<Item = (Reg, bool)> {
        let (start, bits) = (self.get_start(insn), &self.0[insn.link as usize + 1..]);
        (0..self.get_length(insn)).map(move |item| (start.add_slots(item), bits[item / 16] >> (item % 16) & 1 != 0))
    }
}

/// A translated method. Thousands stay in memory, so the tables that are usually empty take one word each.
#[derive(Clone, Debug)]
pub struct Function {
    pub insns: Vec<Insn>,
    pub lists: RegisterLists,
    pub switches: ThinVec<Switch>,
    /// In search order.
    pub handlers: ThinVec<Handler>,
    /// The slots that the method may use, starting at its first argument.
    pub slots: Range<Reg>,
    /// The first slot of the operand stack.
    pub stack_base: Reg,
    /// In stack code, the first free slot before each instruction.
    pub stack_tops: ThinVec<Reg>,
    /// In optimized code: the source positions of instructions, and the deoptimization metadata.
    pub origins: ThinVec<Origin>,
    pub scopes: ThinVec<InlineScope>,
    pub frame_states: ThinVec<FrameState>,
}

impl Function {
    pub fn new(parameter_count: usize) -> Function {
        Function {
            insns: Vec::new(),
            lists: RegisterLists::default(),
            switches: ThinVec::new(),
            handlers: ThinVec::new(),
            slots: Reg::HEADER.sub_slots(parameter_count)..Reg::FIRST_LOCAL,
            stack_base: Reg::FIRST_LOCAL,
            stack_tops: ThinVec::new(),
            origins: ThinVec::new(),
            scopes: ThinVec::new(),
            frame_states: ThinVec::new(),
        }
    }

    /// Whether the first instruction is a `TryIntrinsic`, so that the method body starts at index 1.
    #[inline]
    pub fn has_intrinsic(&self) -> bool {
        self.insns[0].op == Op::TryIntrinsic
    }

    /// Calls `visit` with the index of each branch or switch target of `insn`.
    #[inline]
    pub fn for_each_target(&self, insn: &Insn, mut visit: impl FnMut(u32)) {
        if insn.op.get_descriptor().is_branch {
            visit(insn.link);
        } else if insn.op.is_switch() {
            self.switches[insn.link as usize].iter_targets().for_each(visit);
        }
    }

    /// For each instruction, whether it is the entry, a branch target or the start of an exception handler.
    pub fn compute_labels(&self) -> Vec<bool> {
        let mut labels = vec![false; self.insns.len()];
        labels[0] = true;
        self.insns.iter().for_each(|insn| self.for_each_target(insn, |target| labels[target as usize] = true));
        self.handlers.iter().for_each(|handler| labels[handler.target as usize] = true);
        labels
    }

    /// Maps every stored instruction index through `new_index`.
    pub fn renumber_insns(&mut self, new_index: impl Fn(u32) -> u32) {
        self.insns
            .iter_mut()
            .filter(|insn| insn.op.get_descriptor().is_branch)
            .for_each(|insn| insn.link = new_index(insn.link));
        self.switches.iter_mut().for_each(|switch| switch.map_targets(&new_index));
        for Handler { range, target, .. } in &mut self.handlers {
            (*range, *target) = (new_index(range.start)..new_index(range.end), new_index(*target));
        }
    }

    /// The exception handlers that cover the instruction at `index`, in search order.
    pub fn iter_handlers_at(&self, index: usize) -> impl Iterator<Item = &Handler> {
        self.handlers.iter().filter(move |handler| handler.range.contains(&(index as u32)))
    }

    /// The values that baseline code needs if `insn` deoptimizes.
    #[inline]
    pub fn get_frame_state(&self, insn: &Insn) -> Option<&FrameState> {
        self.get_origin_frame_state(insn.origin)
    }

    #[inline]
    pub fn get_origin_frame_state(&self, origin: u16) -> Option<&FrameState> {
        self.frame_states.get(usize::from(self.origins.get(usize::from(origin))?.frame_state?))
    }

    /// The slots that the frame state of `origin` reads, and whether each is a reference.
    #[inline]
    pub fn iter_frame_state_reads(&self, origin: u16) -> impl Iterator<Item = (Reg, bool)> {
        self.get_origin_frame_state(origin).into_iter().flat_map(FrameState::iter_registers)
    }

    /// The origin of the loop header that `insn` is the first instruction of, in optimized code.
    #[inline]
    pub fn get_loop_header(&self, insn: &Insn) -> Option<u16> {
        self.origins.get(usize::from(insn.origin))?.loop_header
    }

    /// The slots that must hold values before `insn`, and whether each is a reference.
    #[inline]
    pub fn iter_reads(&self, insn: &Insn) -> impl Iterator<Item = (Reg, bool)> {
        let sources =
            insn.get_sources().iter().enumerate().map(|(index, &source)| (source, insn.is_reference_source(index)));
        let list = insn.op.get_descriptor().has_list.then(|| self.lists.iter_registers(insn));
        let loop_state = self.get_loop_header(insn).and_then(|origin| self.get_origin_frame_state(origin));
        sources.chain(list.into_iter().flatten()).chain(loop_state.into_iter().flat_map(FrameState::iter_registers))
    }
}
