//! The graph builder: abstract interpretation of baseline blocks in reverse postorder, merging states at join points.

pub mod abstract_state;
mod block_order;
mod check_elimination;
mod constant_folding;
mod devirtualization;
mod frame_state;
mod guards;
mod inlining;
mod local_throws;
mod osr;
mod straight_line;
mod value_numbering;

use std::ops::Range;

use bumpalo::Bump;
use bumpalo::collections::{CollectIn, Vec};
use unstack_ir::semantics::IntRange;
use unstack_ir::{FrameStateKind, Function, InlineScope, Insn, LiveSet, Op, Operand, Reg, SourcePosition};
use unstack_translate::{Pass, Passes};

use self::abstract_state::{AbstractState, Fact};
use self::block_order::{BlockOrder, LoopInfo};
use crate::graph::{Graph, Loop};
use crate::{CompilerInterface, ProfiledMethod};

/// Methods with more instructions or slots than this are not optimized.
const MAX_METHOD_SIZE: usize = 12_000;
const MAX_REGISTERS: usize = 10_000;

/// A block under construction, and the abstract state at its end.
#[derive(Clone)]
pub struct Path<'a> {
    pub block: u32,
    pub state: AbstractState<'a>,
}

/// A baseline instruction in one inline scope.
#[derive(Clone, Copy)]
pub struct ProgramPoint<'a> {
    pub baseline: &'static dyn ProfiledMethod,
    pub scope: u16,
    pub index: usize,
    /// The estimated number of executions per entry to the optimized code.
    pub frequency: f32,
    /// The distance in slots from the outermost frame to this scope's frame.
    pub frame_offset: usize,
    /// The callers' slots that are live across the call, and whether each is a reference.
    pub outer_slots: &'a [(Reg, bool)],
    /// Some caller has an exception handler that covers the call.
    pub has_outer_handler: bool,
}

impl ProgramPoint<'_> {
    /// Converts `slot` of this scope's frame to a slot relative to the outermost frame.
    pub fn flatten_slot(&self, slot: Reg) -> Reg {
        slot.add_slots(self.frame_offset)
    }

    pub fn get_position(&self) -> SourcePosition {
        SourcePosition {
            scope: self.scope,
            bci: self.baseline.get_function().insns[self.index].origin,
            index: self.index as u32,
        }
    }

    pub fn compute_live_in(&self, index: usize) -> LiveSet {
        self.baseline.get_liveness().compute_live_in(self.baseline.get_function(), index)
    }

    pub fn compute_live_across(&self) -> LiveSet {
        self.baseline.get_liveness().compute_live_across(self.baseline.get_function(), self.index)
    }

    pub fn may_be_caught(&self) -> bool {
        self.has_outer_handler || self.baseline.get_function().iter_handlers_at(self.index).next().is_some()
    }
}

/// A loop's header block and its phis: for each slot that the loop writes, its register and whether it is a reference.
type LoopHeader<'a> = (u32, &'a [(Reg, Reg, bool)]);

/// The graph builder's state for one inline scope.
struct ScopeState<'a, 'p> {
    block_order: &'p BlockOrder<'a>,
    /// The index in `block_order` of the current block.
    block_index: usize,
    incoming_paths: Vec<'a, Vec<'a, Path<'a>>>,
    loop_headers: &'a mut [Option<LoopHeader<'a>>],
}

/// A path that returns from an inlined method, with its result.
pub type ReturnPath<'a> = (Path<'a>, Option<Operand>);

pub struct GraphBuilder<'a> {
    pub arena: &'a Bump,
    pub vm: &'a dyn CompilerInterface,
    pub passes: Passes,
    pub graph: Graph<'a>,
    root_method: &'static dyn ProfiledMethod,
    /// For each register, its defining instruction, if it has exactly one.
    pub definitions: Vec<'a, Option<Insn>>,
    /// For each register, the one that it refines, or itself.
    pub roots: Vec<'a, Reg>,
    frame_state_value_count: usize,
    /// The number of instructions emitted so far.
    pub insn_count: usize,
    pub has_bailed_out: bool,
    /// The paths on which the current instruction throws to a handler, each with its exception.
    pub exception_paths: Vec<'a, (Path<'a>, Operand)>,
}

impl<'a> GraphBuilder<'a> {
    pub fn new(
        arena: &'a Bump,
        vm: &'a dyn CompilerInterface,
        root_method: &'static dyn ProfiledMethod,
        passes: Passes,
    ) -> GraphBuilder<'a> {
        let mut function = Function::new(root_method.get_function().slots.start.get_frame_offset().unsigned_abs());
        function.scopes.push(InlineScope { method: root_method.get_method_id(), caller: None, frame_offset: 0 });
        let graph = Graph::new(arena, function);
        let definitions = bumpalo::vec![in arena; None; graph.register_count];
        let (roots, exception_paths) =
            ((0..graph.register_count as u16).map(Reg).collect_in(arena), Vec::new_in(arena));
        GraphBuilder {
            arena,
            vm,
            passes,
            graph,
            root_method,
            definitions,
            roots,
            frame_state_value_count: 0,
            insn_count: 0,
            has_bailed_out: false,
            exception_paths,
        }
    }

    pub fn build_graph(mut self, entry: usize) -> Option<Graph<'a>> {
        let (baseline, Range { start, end }) = (self.root_method, self.root_method.get_function().slots.clone());
        if baseline.get_function().insns.len().max(end.to_index() - start.to_index()) > MAX_METHOD_SIZE {
            return None;
        }
        let frequency = osr::estimate_entry_frequency(entry);
        let program_point = ProgramPoint {
            baseline,
            scope: 0,
            index: entry,
            frequency,
            frame_offset: 0,
            outer_slots: &[],
            has_outer_handler: false,
        };
        let mut path = Path { block: self.graph.new_block(1.0), state: AbstractState::new(self.arena) };
        self.reserve_frame(&program_point, &mut path);
        for (slot, _) in program_point.compute_live_in(entry).iter() {
            let register = self.new_register(None);
            self.graph.precolored.push((register, slot));
            self.set_slot(&mut path, slot, Operand::Register(register));
        }
        if !osr::is_osr_entry(entry) && baseline.has_receiver() {
            let receiver = path.state.slots[0];
            self.add_fact(&mut path, receiver, Fact::InRange(IntRange::NOT_ZERO));
        }
        self.build_scope(program_point, &BlockOrder::new(self.arena, baseline, entry), path);
        (!self.has_bailed_out).then_some(self.graph)
    }

    pub fn reserve_frame(&self, program_point: &ProgramPoint, path: &mut Path) {
        let end = program_point.flatten_slot(program_point.baseline.get_function().slots.end).to_index()
            - self.graph.function.slots.start.to_index();
        if end > path.state.slots.len() {
            path.state.slots.resize(end, Operand::Constant(0));
        }
    }

    /// The value in `slot`, which is relative to the outermost frame.
    pub fn get_slot(&self, path: &Path, slot: Reg) -> Operand {
        path.state.slots[slot.to_index() - self.graph.function.slots.start.to_index()]
    }

    pub fn set_slot(&self, path: &mut Path, slot: Reg, value: Operand) {
        path.state.slots[slot.to_index() - self.graph.function.slots.start.to_index()] = value;
    }

    pub fn new_register(&mut self, definition: Option<Insn>) -> Reg {
        self.definitions.push(definition);
        let register = self.graph.new_register();
        self.roots.push(register);
        register
    }

    pub fn append_insn(&mut self, block: u32, insn: Insn) {
        self.insn_count += 1;
        self.graph.get_block_mut(block).insns.push(insn);
    }

    /// Emits `dst = value`. It cannot throw or deoptimize, so it needs no origin.
    pub fn emit_move(&mut self, block: u32, dst: Reg, value: Operand, is_reference: bool) {
        let insn = match value {
            Operand::Register(source) => Insn::new_move(dst, source, is_reference, 0),
            Operand::Constant(value) => Insn::new_constant(dst, value, 0),
            Operand::Object(root_slot) => Insn { dst, imm: root_slot.into(), ..Insn::new(Op::ConstObject, 0) },
            Operand::VirtualObject(_) => unreachable!("virtual objects do not exist before scalar replacement"),
        };
        self.append_insn(block, insn.with_reference_result(is_reference));
    }

    /// Appends `branch` to `path`, which continues on the fallthrough edge, and returns the path of the taken edge.
    pub fn fork_path(&mut self, path: &mut Path<'a>, branch: Insn, frequencies: [f32; 2]) -> Path<'a> {
        let [taken, next] = frequencies.map(|frequency| self.graph.new_block(frequency));
        self.append_insn(path.block, Insn { link: taken, ..branch });
        self.graph.get_block_mut(path.block).fallthrough = Some(next);
        path.block = next;
        Path { block: taken, state: path.state.clone() }
    }

    /// Builds the graph for the blocks in `block_order`. For an inlined method, returns the paths on which it returns.
    pub fn build_scope(
        &mut self,
        mut program_point: ProgramPoint<'a>,
        block_order: &BlockOrder<'a>,
        entry: Path<'a>,
    ) -> Vec<'a, ReturnPath<'a>> {
        let (arena, mut return_paths) = (self.arena, Vec::new_in(self.arena));
        let incoming_paths = block_order.blocks.iter().map(|_| Vec::new_in(arena)).collect_in(arena);
        let mut scope_state = ScopeState {
            block_order,
            block_index: 0,
            incoming_paths,
            loop_headers: arena.alloc_slice_fill_copy(block_order.blocks.len(), None),
        };
        scope_state.incoming_paths[0].push(entry);
        let (outer_exception_paths, mut uncaught) =
            (std::mem::replace(&mut self.exception_paths, Vec::new_in(arena)), Vec::new_in(arena));
        let scale = program_point.frequency / block_order.blocks[0].count.max(1) as f32;
        for (block_index, block) in block_order.blocks.iter().enumerate() {
            (scope_state.block_index, program_point.index, program_point.frequency) =
                (block_index, block.insns.start, scale * block.count.max(1) as f32);
            self.has_bailed_out |= self.graph.register_count.max(self.graph.function.origins.len() / 4) > MAX_REGISTERS;
            let incoming_paths = std::mem::replace(&mut scope_state.incoming_paths[block_index], Vec::new_in(arena));
            let Some(mut path) =
                self.merge_paths(&program_point, program_point.index, incoming_paths).filter(|_| !self.has_bailed_out)
            else {
                continue;
            };
            if let Some(loop_info) = block.loop_info {
                scope_state.loop_headers[block_index] = Some(self.begin_loop(&program_point, &mut path, loop_info));
            }
            let mut path = Some(path);
            for index in block.insns.clone() {
                let (Some(current), op) = (path.take(), program_point.baseline.get_function().insns[index].op) else {
                    break;
                };
                program_point.index = index;
                match op.falls_through() && !op.get_descriptor().is_branch {
                    true => path = self.visit_insn(&program_point, current),
                    false => return_paths.extend(self.visit_terminator(&program_point, &mut scope_state, current)),
                }
                while let Some((mut path, exception)) = self.exception_paths.pop() {
                    match self.find_handler(&path, program_point.baseline, index, exception).flatten() {
                        Some(target) => {
                            let class = self.get_exact_class(&path, exception).unwrap_or(0);
                            let exception = self.narrow_type(&mut path, exception, class);
                            self.set_slot(
                                &mut path,
                                program_point.flatten_slot(program_point.baseline.get_function().stack_base),
                                exception,
                            );
                            self.add_edge(&program_point, &mut scope_state, path, target);
                        }
                        None => uncaught.push((path, exception)),
                    }
                }
            }
            if let Some(path) = path {
                self.add_edge(&program_point, &mut scope_state, path, block.insns.end);
            }
        }
        self.exception_paths = outer_exception_paths;
        self.exception_paths.extend(uncaught);
        return_paths
    }

    /// Merges the `paths` that reach the instruction at `index`. A slot whose values differ gets a phi register.
    pub fn merge_paths(
        &mut self,
        program_point: &ProgramPoint,
        index: usize,
        mut paths: Vec<'a, Path<'a>>,
    ) -> Option<Path<'a>> {
        if paths.len() <= 1 {
            return paths.pop();
        }
        let mut merged = Path { block: self.graph.new_block(program_point.frequency), state: paths[0].state.clone() };
        paths[1..].iter().for_each(|path| merged.state.intersect_with(&path.state));
        for (slot, is_reference) in program_point.compute_live_in(index).iter() {
            let slot = program_point.flatten_slot(slot);
            if paths.iter().all(|path| self.get_slot(path, slot) == self.get_slot(&merged, slot)) {
                continue;
            }
            let root = self.get_root(self.get_slot(&merged, slot));
            if paths.iter().all(|path| self.get_root(self.get_slot(path, slot)) == root) {
                // The slot's type here is no narrower than on any path.
                let is_refined = paths.iter().all(|path| self.get_slot(path, slot) != root);
                let value = if is_refined { self.pin_value(&mut merged, root, 0) } else { root };
                self.set_slot(&mut merged, slot, value);
                continue;
            }
            let register = self.new_register(None);
            let classes = self.iter_facts(&paths[0], self.get_slot(&paths[0], slot)).flat_map(|fact| match fact {
                Fact::ExactClass(class) | Fact::Subtype(class) => {
                    [Some(Fact::ExactClass(class)), Some(Fact::Subtype(class))]
                }
                Fact::InRange(_) => [None; 2],
            });
            for fact in classes.flatten().chain([Fact::InRange(if is_reference {
                IntRange::NOT_ZERO
            } else {
                IntRange::BOOLEAN
            })]) {
                if paths.iter().all(|path| self.evaluate_fact(path, self.get_slot(path, slot), fact) == Some(true)) {
                    merged.state.add_fact(register, fact, Reg::NONE);
                }
            }
            paths.iter().for_each(|path| self.emit_move(path.block, register, self.get_slot(path, slot), is_reference));
            self.set_slot(&mut merged, slot, Operand::Register(register));
        }
        paths.iter().for_each(|path| self.graph.get_block_mut(path.block).fallthrough = Some(merged.block));
        Some(merged)
    }

    fn begin_loop(&mut self, program_point: &ProgramPoint, path: &mut Path<'a>, loop_info: LoopInfo) -> LoopHeader<'a> {
        let (live, mut phis) = (program_point.compute_live_in(program_point.index), Vec::new_in(self.arena));
        for (slot, is_reference) in live.iter() {
            if !matches!(loop_info, LoopInfo::Reducible(written) if written.binary_search(&slot).is_err()) {
                let (slot, register) = (program_point.flatten_slot(slot), self.new_register(None));
                self.emit_move(path.block, register, self.get_slot(path, slot), is_reference);
                self.set_slot(path, slot, Operand::Register(register));
                phis.push((slot, register, is_reference));
            }
        }
        // This frame state is valid both before the loop and at the start of each iteration.
        let origin = self.create_origin(program_point, path, Some((program_point.index + 1, FrameStateKind::Before)));
        let header = self.graph.new_block(program_point.frequency);
        self.graph.get_block_mut(header).insns.push(Insn::new(Op::Nop, origin));
        if matches!(loop_info, LoopInfo::Irreducible) {
            path.state.kill_all();
        } else {
            path.state.kill_loads();
            let may_speculate =
                self.passes.contains(Pass::Licm) && !program_point.baseline.has_failed_speculation(program_point.index);
            self.graph.get_block_mut(path.block).preheader_deopt_origin = may_speculate.then_some(origin);
            self.graph.loops.push(Loop { preheader: path.block, header });
        }
        self.graph.get_block_mut(path.block).fallthrough = Some(header);
        path.block = header;
        (header, phis.into_bump_slice())
    }

    /// Connects `path` to the block that starts at `target`, or deoptimizes if that edge has never executed.
    fn add_edge(
        &mut self,
        program_point: &ProgramPoint,
        scope_state: &mut ScopeState<'a, '_>,
        path: Path<'a>,
        target: usize,
    ) {
        let (header, phis) = match scope_state.block_order.find_successor(scope_state.block_index, target) {
            Some(block_index) if block_index > scope_state.block_index => {
                return scope_state.incoming_paths[block_index].push(path);
            }
            Some(block_index) if let Some(header) = scope_state.loop_headers[block_index] => header,
            _ => return self.emit_deoptimize(program_point, path, target),
        };
        // The phis are a parallel move, so one that is the source of a later phi is first copied to a temporary.
        let mut values: Vec<Operand> = phis.iter().map(|phi| self.get_slot(&path, phi.0)).collect_in(self.arena);
        for (index, value) in values.iter_mut().enumerate() {
            if phis[..index].iter().any(|earlier_phi| self.get_root(*value) == Operand::Register(earlier_phi.1)) {
                let copy = self.new_register(None);
                self.emit_move(path.block, copy, *value, phis[index].2);
                *value = Operand::Register(copy);
            }
        }
        phis.iter().zip(values).for_each(|(phi, value)| self.emit_move(path.block, phi.1, value, phi.2));
        self.graph.get_block_mut(path.block).fallthrough = Some(header);
    }

    fn visit_terminator(
        &mut self,
        program_point: &ProgramPoint<'a>,
        scope_state: &mut ScopeState<'a, '_>,
        mut path: Path<'a>,
    ) -> Option<ReturnPath<'a>> {
        let insn = program_point.baseline.get_insn(program_point.index);
        let operands = self.get_operands(program_point, &path, &insn);
        match insn.op {
            Op::Goto => self.add_edge(program_point, scope_state, path, insn.link as usize),
            op if op.is_switch() => self.visit_switch(program_point, scope_state, path, insn),
            Op::Return if program_point.scope != 0 => return Some((path, Some(operands[0]))),
            Op::ReturnVoid if program_point.scope != 0 => return Some((path, None)),
            Op::ReturnBoolean if program_point.scope != 0 => {
                let result =
                    self.fold_or_emit(program_point, &mut path, Insn { op: Op::AndImm, imm: 1, ..insn }, operands);
                return Some((path, result));
            }
            Op::Throw if self.is_always_caught(program_point, &path, operands[0]) => {
                self.exception_paths.push((path, operands[0]))
            }
            op if op.get_descriptor().is_branch => self.visit_branch(program_point, scope_state, path, insn, operands),
            _ => _ = self.emit_insn(program_point, &mut path, insn, operands),
        }
        None
    }

    fn visit_branch(
        &mut self,
        program_point: &ProgramPoint,
        scope_state: &mut ScopeState<'a, '_>,
        mut path: Path<'a>,
        insn: Insn,
        operands: [Operand; 3],
    ) {
        let (mut taken, mut next) = (insn.link as usize, program_point.index + 1);
        let (mut insn, operands) = match self.fold_branch(&path, insn, operands) {
            Ok(is_taken) => {
                return self.add_edge(program_point, scope_state, path, if is_taken { taken } else { next });
            }
            Err(test) => test,
        };
        let is_executed =
            |target: usize| scope_state.block_order.find_successor(scope_state.block_index, target).is_some();
        let are_both_executed = is_executed(taken) && is_executed(next);
        insn = self.bind_operands(&mut path, insn, operands);
        if are_both_executed {
            let probability = program_point.baseline.get_count(next) as f32
                / scope_state.block_order.blocks[scope_state.block_index].count.max(1) as f32;
            let frequencies = [1.0 - probability, probability]
                .map(|probability| program_point.frequency * probability.clamp(0.001, 1.0));
            let mut taken_path = self.fork_path(&mut path, insn, frequencies);
            self.add_branch_facts(&mut taken_path, &insn, true);
            self.add_edge(program_point, scope_state, taken_path, taken);
        } else {
            if is_executed(taken) && insn.try_invert_branch() {
                (taken, next) = (next, taken);
            }
            insn.link = self.create_deopt_block(program_point, &path, taken);
            self.append_insn(path.block, insn);
        }
        self.add_branch_facts(&mut path, &insn, false);
        self.add_edge(program_point, scope_state, path, next);
    }

    fn visit_switch(
        &mut self,
        program_point: &ProgramPoint,
        scope_state: &mut ScopeState<'a, '_>,
        mut path: Path<'a>,
        insn: Insn,
    ) {
        let (table, operands) = (
            &program_point.baseline.get_function().switches[insn.link as usize],
            self.get_operands(program_point, &path, &insn),
        );
        if let (Operand::Constant(key), true) = (operands[0], self.passes.contains(Pass::ConstantFolding)) {
            return self.add_edge(program_point, scope_state, path, table.get_target(key as i32) as usize);
        }
        let insn =
            Insn { link: self.graph.function.switches.len() as u32, ..self.bind_operands(&mut path, insn, operands) };
        self.append_insn(path.block, insn);
        let (mut table, mut blocks) = (table.clone(), rustc_hash::FxHashMap::default());
        let scale =
            program_point.frequency / scope_state.block_order.blocks[scope_state.block_index].count.max(1) as f32;
        table.map_targets(|target| {
            *blocks.entry(target).or_insert_with(|| {
                let block = self.graph.new_block(scale * program_point.baseline.get_count(target as usize) as f32);
                self.add_edge(program_point, scope_state, Path { block, state: path.state.clone() }, target as usize);
                block
            })
        });
        self.graph.function.switches.push(table);
    }
}
