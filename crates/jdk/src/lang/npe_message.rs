//! Helpful NullPointerException messages (JEP 358): the action that failed, and the expression that was null.
//!
//! A dataflow analysis of the bytecode finds, for each word on the operand stack, the instruction that pushed it.

use unstack_classfile::Instruction::{self, *};
use unstack_classfile::{
    self as classfile, BranchOperands, Code, ConstantPool, DisplayUtf8, ExternalName, FieldType, InvokeKind, Kind,
    MemberRef, Shuffle, SourceType, access,
};
use unstack_runtime::Method;

/// The maximum nesting depth of a printed expression.
const MAX_EXPRESSION_DEPTH: u32 = 5;

#[derive(Clone, Default)]
struct AbstractState {
    /// The bci that pushed each operand stack word, or `None` if it differs between paths.
    sources: Vec<Option<u32>>,
    /// A bit set of the assigned locals among the first 64.
    assigned_locals: u64,
}

struct Analysis {
    method: &'static Method,
    code: Code<'static>,
    pool: &'static ConstantPool<'static>,
    /// The state before each instruction that has been reached.
    states: Vec<Option<AbstractState>>,
}

/// The message for a null dereference at `bci`, or `None` if the program constructed the exception explicitly.
pub fn build_npe_message(method: &'static Method, bci: u16) -> Option<String> {
    let code = method.get_code()?;
    let mut analysis =
        Analysis { method, code, pool: method.class.get_constant_pool(), states: vec![None; code.bytecode.len() + 1] };
    let (action, depth) = analysis.describe_failed_action(bci.into())?;
    analysis.compute_states(bci.into());
    let source = analysis.find_source(bci.into(), depth).and_then(|source| analysis.decode_instruction(source));
    Some(match (analysis.describe_expression(bci.into(), depth, MAX_EXPRESSION_DEPTH), source) {
        (Some(call), Some(Invoke(..))) => format!("{action} because the return value of \"{call}\" is null"),
        (Some(expression), _) => format!("{action} because \"{expression}\" is null"),
        // HotSpot begins the reason before it finds that it cannot describe the source instruction.
        (None, Some(_)) => format!("{action} because \""),
        (None, None) => action,
    })
}

/// Drops the package of `Object` and `String`.
fn abbreviate_class_name(name: impl ToString) -> String {
    let name = name.to_string();
    let is_common = |rest: &&str| ["Object", "String"].contains(&rest.trim_end_matches("[]"));
    name.strip_prefix("java.lang.").filter(is_common).unwrap_or(&name).into()
}

fn describe_call(callee: MemberRef) -> String {
    // In parameter lists HotSpot abbreviates every name that has one of these two as a prefix.
    let parameter = |descriptor| {
        let name = SourceType(descriptor).to_string();
        let is_short = name.starts_with("java.lang.Object") || name.starts_with("java.lang.String");
        if is_short { name["java.lang.".len()..].into() } else { name }
    };
    let parameters: Vec<String> = classfile::iter_parameters(callee.descriptor).map(parameter).collect();
    format!(
        "{}.{}({})",
        abbreviate_class_name(ExternalName(callee.class_name)),
        DisplayUtf8(callee.name),
        parameters.join(", ")
    )
}

impl Analysis {
    fn decode_instruction(&self, bci: u32) -> Option<Instruction<'static>> {
        Some(classfile::decode_instruction(self.code.bytecode, bci).ok()?.0)
    }

    fn get_member(&self, index: u16) -> Option<MemberRef<'static>> {
        self.pool.get_member_ref(index).ok()
    }

    /// The action that failed at `bci`, and the operand stack depth of the null reference.
    fn describe_failed_action(&self, bci: u32) -> Option<(String, usize)> {
        let element = |field_type: FieldType| match field_type {
            FieldType::Byte => "byte/boolean",
            FieldType::Reference => "object",
            _ => field_type.get_name(),
        };
        let instruction = self.decode_instruction(bci)?;
        let action = match instruction {
            ArrayLoad(field_type) => format!("load from {} array", element(field_type)),
            ArrayStore(field_type) => format!("store to {} array", element(field_type)),
            ArrayLength => "read the array length".into(),
            Throw => "throw exception".into(),
            MonitorEnter => "enter synchronized block".into(),
            MonitorExit => "exit synchronized block".into(),
            GetField(index) => format!("read field \"{}\"", DisplayUtf8(self.get_member(index)?.name)),
            PutField(index) => format!("assign field \"{}\"", DisplayUtf8(self.get_member(index)?.name)),
            Invoke(kind, index) if kind != InvokeKind::Static && self.get_member(index)?.name != b"<init>" => {
                format!("invoke \"{}\"", describe_call(self.get_member(index)?))
            }
            _ => return None,
        };
        Some((format!("Cannot {action}"), self.get_stack_effect(instruction)?.0 - 1))
    }

    /// The number of words that `instruction` pops and pushes.
    fn get_stack_effect(&self, instruction: Instruction) -> Option<(usize, usize)> {
        let field = |index| Some(FieldType::from_descriptor(self.get_member(index)?.descriptor).get_word_count());
        let call = |descriptor, receiver: bool| {
            let result = FieldType::from_descriptor(classfile::get_return_descriptor(descriptor));
            (classfile::iter_parameters(descriptor).get_word_count() + usize::from(receiver), result.get_word_count())
        };
        Some(match instruction {
            Nop | Increment { .. } | Goto(_) | Ret(_) | Return(_) | CheckCast(_) | Instruction::Shuffle(_) => (0, 0),
            Null | Int(_) | Float(_) | Ldc { wide: false, .. } | New(_) | Jsr(_) => (0, 1),
            Long(_) | Double(_) | Ldc { wide: true, .. } => (0, 2),
            Load(kind, _) => (0, kind.get_word_count()),
            Store(kind, _) => (kind.get_word_count(), 0),
            ArrayLoad(field_type) => (2, field_type.get_word_count()),
            ArrayStore(field_type) => (2 + field_type.get_word_count(), 0),
            Binary(kind, op) => {
                (kind.get_word_count() + if op.is_shift() { 1 } else { kind.get_word_count() }, kind.get_word_count())
            }
            Negate(kind) => (kind.get_word_count(), kind.get_word_count()),
            Convert(from, to) => (from.get_word_count(), to.get_word_count()),
            Compare(kind, _) => (2 * kind.get_word_count(), 1),
            If(_, BranchOperands::IntInt | BranchOperands::RefRef, _) => (2, 0),
            If(..) | Switch(_) | Throw | MonitorEnter | MonitorExit => (1, 0),
            GetStatic(index) => (0, field(index)?),
            PutStatic(index) => (field(index)?, 0),
            GetField(index) => (1, field(index)?),
            PutField(index) => (1 + field(index)?, 0),
            Invoke(kind, index) => call(self.get_member(index)?.descriptor, kind != InvokeKind::Static),
            InvokeDynamic(index) => call(self.pool.get_dynamic_ref(index).ok()?.descriptor, false),
            NewArray(_) | ANewArray(_) | ArrayLength | InstanceOf(_) => (1, 1),
            MultiANewArray { dimensions, .. } => (dimensions.into(), 1),
        })
    }

    /// Iterates over the bytecode until the state at `target` is known.
    fn compute_states(&mut self, target: u32) {
        self.states[0] = Some(AbstractState::default());
        for handler in self.code.handlers.iter() {
            self.states[usize::from(handler.target)]
                .get_or_insert(AbstractState { sources: vec![None], assigned_locals: 0 });
        }
        let mut reached_count = 0;
        while std::mem::replace(&mut reached_count, self.states.iter().flatten().count()) != reached_count {
            let mut bci = 0;
            while let Ok((instruction, next)) = classfile::decode_instruction(self.code.bytecode, bci) {
                if bci == target && self.states[bci as usize].is_some() {
                    return;
                }
                if let Some(mut after) = self.apply_instruction(bci, instruction) {
                    // HotSpot's analysis treats a switch as falling through, which affects its messages.
                    if instruction.can_fall_through() || matches!(instruction, Switch(_)) {
                        self.merge_state(next, &mut after);
                    }
                    instruction.for_each_target(|target| self.merge_state(target, &mut after));
                }
                bci = next;
            }
        }
    }

    fn apply_instruction(&self, bci: u32, instruction: Instruction) -> Option<AbstractState> {
        let mut state = self.states[bci as usize].clone()?;
        let (pop_count, push_count) = self.get_stack_effect(instruction)?;
        let stack = &mut state.sources;
        stack.truncate(stack.len().checked_sub(pop_count)?);
        stack.extend(std::iter::repeat_n(Some(bci), push_count));
        match instruction {
            Instruction::Shuffle(shuffle) => {
                let (moved_count, skipped_count) = shuffle.get_word_counts();
                let base_index = stack.len().checked_sub(moved_count + skipped_count)?;
                let top = stack[base_index + skipped_count..].to_vec();
                match shuffle {
                    Shuffle::Pop | Shuffle::Pop2 => stack.truncate(base_index),
                    Shuffle::Swap => stack.swap(base_index, base_index + 1),
                    _ => _ = stack.splice(base_index..base_index, top),
                }
            }
            Store(kind, local) if local < 64 => {
                state.assigned_locals |= if kind.get_word_count() == 2 { 3 } else { 1 } << local
            }
            _ => {}
        }
        Some(state)
    }

    /// As on HotSpot, the merged state replaces `incoming`, and so also flows to the later successors.
    fn merge_state(&mut self, bci: u32, incoming: &mut AbstractState) {
        let state = self.states[bci as usize].get_or_insert_with(|| incoming.clone());
        state.assigned_locals |= incoming.assigned_locals;
        for (source, other) in state.sources.iter_mut().zip(&incoming.sources) {
            source.take_if(|source| Some(*source) != *other);
        }
        incoming.clone_from(state);
    }

    /// The bci of the instruction that pushed the word at operand stack `depth` before `bci`.
    fn find_source(&self, bci: u32, depth: usize) -> Option<u32> {
        *self.states[bci as usize].as_ref()?.sources.iter().rev().nth(depth)?
    }

    fn describe_expression(&self, bci: u32, depth: usize, remaining_depth: u32) -> Option<String> {
        let source = self.find_source(bci, depth).filter(|_| remaining_depth > 0)?;
        Some(match self.decode_instruction(source)? {
            Load(Kind::Int | Kind::Reference, local) => {
                let is_assigned = local >= 64 || self.states[bci as usize].as_ref()?.assigned_locals >> local & 1 != 0;
                self.describe_local(source, local, is_assigned)
            }
            Null => "null".into(),
            Int(value) => value.to_string(),
            ArrayLoad(FieldType::Int | FieldType::Reference) => {
                let array = self.describe_expression(source, 1, remaining_depth - 1).unwrap_or("<array>".into());
                let index = self.describe_expression(source, 0, remaining_depth).unwrap_or("...".into());
                format!("{array}[{index}]")
            }
            GetStatic(index) => {
                let field = self.get_member(index)?;
                format!("{}.{}", abbreviate_class_name(ExternalName(field.class_name)), DisplayUtf8(field.name))
            }
            GetField(index) => {
                let owner = self
                    .describe_expression(source, 0, remaining_depth - 1)
                    .map(|owner| owner + ".")
                    .unwrap_or_default();
                format!("{owner}{}", DisplayUtf8(self.get_member(index)?.name))
            }
            Invoke(_, index) => describe_call(self.get_member(index)?),
            _ => return None,
        })
    }

    fn describe_local(&self, bci: u32, local: u16, is_assigned: bool) -> String {
        if let Some(name) = self.code.find_local_name(self.pool, local, bci) {
            return DisplayUtf8(name).to_string();
        }
        let receiver_count = usize::from(!self.method.has_any_flag(access::STATIC));
        let mut argument_indices = self
            .method
            .iter_argument_types()
            .enumerate()
            .flat_map(|(index, field_type)| vec![index; field_type.get_word_count()]);
        match argument_indices.nth(local.into()).filter(|_| !is_assigned) {
            Some(index) if index < receiver_count => "this".into(),
            Some(index) => format!("<parameter{}>", index + 1 - receiver_count),
            None => format!("<local{local}>"),
        }
    }
}
