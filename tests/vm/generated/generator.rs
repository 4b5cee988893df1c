//! The primitives of the grammar: random choices, a model of the frame, and parts that can be pruned.
//!
//! Every statement, value and method is a numbered part. A pruned part is still generated, so that all later choices
//! stay the same, and its text is then dropped. That makes any set of pruned parts a valid, smaller program.

use std::collections::BTreeSet;
use std::fmt::{self, Display};

use fastrand::Rng;

use super::classes::Callee;
use super::support::Member;

/// A field descriptor, or [`UNINITIALIZED`].
pub type Type = &'static str;

pub const INT: Type = "I";
pub const NODE: Type = "LA;";
pub const OBJECT: Type = "Ljava/lang/Object;";
pub const STRING: Type = "Ljava/lang/String;";
pub const THROWABLE: Type = "Ljava/lang/Throwable;";
/// One of the two copies of an object whose constructor has not been called.
pub const UNINITIALIZED: Type = "@";
pub const NUMBERS: [Type; 4] = [INT, "J", "F", "D"];
pub const ARRAYS: [Type; 9] = ["[I", "[LA;", "[J", "[D", "[F", "[B", "[Z", "[C", "[S"];

/// Returns the type that a field, element or result has on the stack.
pub fn get_stack_type(value_type: Type) -> Type {
    if "ZBCS".contains(value_type) { INT } else { value_type }
}

pub fn is_reference(value_type: Type) -> bool {
    value_type.len() > 1
}

pub fn count_words(value_type: Type) -> usize {
    if matches!(value_type, "J" | "D") { 2 } else { 1 }
}

/// Returns the first letter of the opcodes for `value_type`.
pub fn get_opcode_prefix(value_type: Type) -> char {
    match value_type {
        "J" => 'l',
        "Z" => 'b',
        _ if is_reference(value_type) => 'a',
        _ => value_type.as_bytes()[0].to_ascii_lowercase().into(),
    }
}

pub fn get_class_name(value_type: Type) -> &'static str {
    value_type.strip_prefix('L').map_or(value_type, |name| name.trim_end_matches(';'))
}

/// Returns the static final field of `A` that holds a value of this type.
pub fn get_fixture_field(value_type: Type) -> String {
    format!(
        "A final{} {value_type}",
        get_class_name(value_type).replace("java/lang/", "").replace('[', "Array").replace(';', "")
    )
}

#[derive(Clone, Copy, PartialEq)]
pub struct Label(u32);

impl Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "L{}", self.0)
    }
}

#[derive(Clone, Copy)]
pub struct Local {
    pub slot: usize,
    pub value_type: Type,
    /// Loop counters and locked objects are only read, so that loops terminate and locking is balanced.
    pub is_read_only: bool,
    /// Only the rule that declared it uses it.
    pub is_hidden: bool,
}

/// The valid jump targets at the current point, each with its expected stack.
#[derive(Clone, Default)]
pub struct Exits {
    pub labels: Vec<(Label, Vec<Type>)>,
    pub subroutines: Vec<(Label, Vec<Type>)>,
    /// The method's result, unless it may not return here.
    pub result: Option<Type>,
}

/// The state of the method being emitted.
#[derive(Default)]
pub struct Method {
    pub class: &'static str,
    /// Without stack maps, a method may have subroutines and ill-typed dead code.
    pub has_frames: bool,
    pub stack: Vec<Type>,
    /// The `new` of each pair of [`UNINITIALIZED`]s on the stack.
    pub allocation_labels: Vec<Label>,
    pub locals: Vec<Local>,
    pub next_slot: usize,
    pub max_locals: usize,
    pub max_stack: usize,
    pub exits: Exits,
    /// The remaining number of parts that may contain nested parts.
    pub part_budget: u32,
    pub nesting: u32,
    /// The maximum number of executions of the current point in one call.
    pub execution_count: u32,
    /// The maximum number of parts that one call executes.
    pub cost: u32,
}

/// A weight, and a rule that emits nothing and returns `None` if it does not apply.
pub type Rule<T> = (u32, fn(&mut Generator, T) -> Option<()>);

/// The constructs that are slow to run, and that therefore only some programs have.
#[derive(Clone, Copy)]
pub struct Features {
    /// `Unsafe`, `VarHandle` and `MutableCallSite`.
    pub has_handles: bool,
    /// Injected `OutOfMemoryError` and `StackOverflowError`.
    pub has_errors: bool,
    /// Loops that wait for another thread.
    pub has_polling: bool,
    /// A round in which the driver may exhaust the heap.
    pub has_exhaustion: bool,
}

pub struct Generator {
    pub random: Rng,
    pub text: String,
    pub method: Method,
    pub callees: Vec<Callee>,
    pub features: Features,
    pub members: Vec<Member>,
    /// The type of each input, and the instruction that loads it.
    pub inputs: Vec<(Type, String)>,
    /// The type of each object behind a constant, and the code that loads it.
    pub constant_paths: Vec<(Type, String)>,
    /// The parts that are in the text.
    pub parts: Vec<u32>,
    pruned: BTreeSet<u32>,
    last_id: u32,
    /// Factors for the rule weights. Each program omits some rules, so that the others are combined more often.
    rule_biases: [u32; 61],
    /// For the same reason it has few types.
    types: Vec<Type>,
}

/// Emits a line of the listing.
macro_rules! emit {
    ($generator:expr, $($line:tt)+) => {{
        let line = format!($($line)+);
        $generator.text.extend([&line, "\n"]);
    }};
}
pub(super) use emit;

impl Generator {
    pub fn new(seed: u64, pruned: BTreeSet<u32>) -> Self {
        let mut random = Rng::with_seed(seed);
        let rule_biases = std::array::from_fn(|_| [0, 1, 1, 4][random.usize(..4)]);
        let mut types = vec![INT, INT, INT, NODE, NODE];
        types.extend(random.choose_multiple(["J", "J", "F", "D", OBJECT, OBJECT, STRING, "[I"], 3));
        types.extend(random.choice(ARRAYS));
        let [has_handles, has_errors, has_polling, has_exhaustion] =
            [3, 4, 12, 3].map(|period| random.u8(..period) == 0);
        let features = Features { has_handles, has_errors, has_polling, has_exhaustion };
        let (text, method, callees, members, inputs, constant_paths, parts) = Default::default();
        Self {
            random,
            text,
            method,
            callees,
            features,
            members,
            inputs,
            constant_paths,
            parts,
            pruned,
            last_id: 0,
            rule_biases,
            types,
        }
    }

    pub fn is_one_in(&mut self, count: u32) -> bool {
        self.random.u32(..count) == 0
    }

    pub fn pick_element<T: Clone>(&mut self, choices: &[T]) -> T {
        self.try_pick_element(choices).unwrap()
    }

    pub fn try_pick_element<T: Clone>(&mut self, choices: &[T]) -> Option<T> {
        self.random.choice(choices).cloned()
    }

    pub fn pick_type(&mut self) -> Type {
        self.types[self.random.usize(..self.types.len())]
    }

    pub fn pick_reference_type(&mut self) -> Type {
        std::iter::repeat_with(|| self.pick_type()).find(|value_type| is_reference(value_type)).unwrap()
    }

    /// Emits a part, or `replacement` if it is pruned.
    pub fn emit_part(&mut self, replacement: &str, emit_body: impl FnOnce(&mut Self)) {
        let (part_id, start, part_count) = (self.allocate_id(), self.text.len(), self.parts.len());
        self.parts.push(part_id);
        self.method.cost += self.method.execution_count;
        emit_body(self);
        if self.pruned.contains(&part_id) {
            self.text.replace_range(start.., replacement);
            self.parts.truncate(part_count);
        }
    }

    /// Applies one of the rules. The first always applies, and is the only choice when the budget is exhausted.
    pub fn apply_rule<T: Copy>(&mut self, rules: &[Rule<T>], argument: T) {
        let has_budget = self.method.part_budget > 0 && self.random.u32(2..9) > self.method.nesting;
        let rules = if has_budget { rules } else { &rules[..1] };
        let rule_biases = std::iter::once(1).chain(self.rule_biases.into_iter().cycle().skip(rules.len() * 7));
        let weights: Vec<u32> = rules.iter().zip(rule_biases).map(|(rule, bias)| rule.0 * bias).collect();
        self.method.part_budget = self.method.part_budget.saturating_sub(1);
        self.method.nesting += 1;
        loop {
            let mut remainder = self.random.u32(..weights.iter().sum::<u32>());
            let rule_index = weights
                .iter()
                .position(|&weight| remainder.checked_sub(weight).map(|reduced| remainder = reduced).is_none());
            if rules[rule_index.unwrap()].1(self, argument).is_some() {
                break;
            }
        }
        self.method.nesting -= 1;
    }

    pub fn allocate_id(&mut self) -> u32 {
        self.last_id += 1;
        self.last_id
    }

    pub fn create_labels<const N: usize>(&mut self) -> [Label; N] {
        std::array::from_fn(|_| Label(self.allocate_id()))
    }

    /// Binds a jump target, with the current stack map frame.
    pub fn bind_label(&mut self, label: Label) {
        let Method { has_frames: true, locals, stack, allocation_labels, .. } = &self.method else {
            return emit!(self, "{label}:");
        };
        let (mut items, mut slot) = (vec![], 0);
        for local in locals {
            items.extend(std::iter::repeat_n("top", local.slot - slot).chain([get_class_name(local.value_type)]));
            slot = local.slot + count_words(local.value_type);
        }
        let mut allocation_labels =
            allocation_labels.iter().flat_map(|allocation_label| [allocation_label, allocation_label]);
        let stack = stack.iter().map(|&value_type| {
            if value_type == UNINITIALIZED {
                format!("@{}", allocation_labels.next().unwrap())
            } else {
                get_class_name(value_type).into()
            }
        });
        let [locals, stack] = [items.join(","), stack.collect::<Vec<_>>().join(",")]
            .map(|list| if list.is_empty() { "-".into() } else { list });
        emit!(self, "{label}: frame {locals} {stack}");
    }

    pub fn emit_goto(&mut self, label: Label) {
        emit!(self, "{} {label}", if self.is_one_in(10) { "goto_w" } else { "goto" });
    }

    pub fn push_type(&mut self, value_type: Type) {
        self.method.stack.push(value_type);
        self.method.max_stack = self.method.max_stack.max(self.method.stack.iter().copied().map(count_words).sum());
    }

    /// Emits code that pops `count` values.
    pub fn emit_consuming(&mut self, count: usize, code: impl Display) {
        self.method.stack.truncate(self.method.stack.len() - count);
        emit!(self, "{code}");
    }

    /// An uninitialized object may not cross a backward branch, a handler or a subroutine.
    pub fn require_initialized_stack(&self) -> Option<()> {
        self.method.allocation_labels.is_empty().then_some(())
    }

    pub fn reserve_slots(&mut self, word_count: usize) -> usize {
        self.method.next_slot += word_count;
        self.method.max_locals = self.method.max_locals.max(self.method.next_slot);
        self.method.next_slot - word_count
    }

    pub fn declare_parameter(&mut self, value_type: Type) {
        let slot = self.reserve_slots(count_words(value_type));
        self.method.locals.push(Local { slot, value_type, is_read_only: false, is_hidden: false });
    }

    /// Takes the text that has been emitted, and returns it as the listing of a method.
    pub fn take_method(&mut self, flags: u16, signature: &str) -> String {
        // The rules use up to four stack words that the model does not track.
        let (stack, locals) = (self.method.max_stack + 4, self.method.max_locals);
        format!("method {flags:#x} {signature} code {stack} {locals}\n{}", std::mem::take(&mut self.text))
    }

    /// Stores the top of the stack in a new local.
    pub fn declare_local(&mut self, is_read_only: bool) -> Local {
        let value_type = self.method.stack.pop().unwrap();
        if self.is_one_in(150) {
            self.reserve_slots(255);
        }
        let local =
            Local { slot: self.reserve_slots(count_words(value_type)), value_type, is_read_only, is_hidden: false };
        self.emit_local_access("store", local);
        self.method.locals.push(local);
        local
    }

    /// The slots that `emit_body` declares are free afterwards, for values of other types.
    pub fn with_scope(&mut self, emit_body: impl FnOnce(&mut Self)) {
        let (count, next_slot, exits) = (self.method.locals.len(), self.method.next_slot, self.method.exits.clone());
        emit_body(self);
        self.method.locals.truncate(count);
        (self.method.next_slot, self.method.exits) = (next_slot, exits);
    }

    /// Picks a local that satisfies `predicate`, with a bias toward the newest.
    pub fn pick_local(&mut self, predicate: impl Fn(&Local) -> bool) -> Option<Local> {
        let candidates: Vec<_> =
            self.method.locals.iter().copied().filter(|local| !local.is_hidden && predicate(local)).collect();
        let start_index = if self.is_one_in(2) { candidates.len().saturating_sub(2) } else { 0 };
        self.try_pick_element(&candidates[start_index..])
    }

    /// Emits a load or a store in any of its forms.
    pub fn emit_local_access(&mut self, operation: &str, Local { slot, value_type, .. }: Local) {
        let wide = if slot > 255 || self.is_one_in(30) { "wide " } else { "" };
        let separator = if wide.is_empty() && slot < 4 && !self.is_one_in(10) { '_' } else { ' ' };
        emit!(self, "{wide}{}{operation}{separator}{slot}", get_opcode_prefix(value_type));
    }

    pub fn load_local(&mut self, local: Local) {
        self.emit_local_access("load", local);
        self.push_type(local.value_type);
    }

    pub fn increment_local(&mut self, Local { slot, .. }: Local, amount: i32) {
        emit!(self, "{}iinc {slot} {amount}", if slot > 255 || i8::try_from(amount).is_err() { "wide " } else { "" });
    }

    pub fn push_int(&mut self, value: i32) {
        match value {
            -1 => emit!(self, "iconst_m1"),
            0..=5 => emit!(self, "iconst_{value}"),
            -128..=127 => emit!(self, "bipush {value}"),
            -32768..=32767 => emit!(self, "sipush {value}"),
            _ => emit!(self, "ldc {value}"),
        }
        self.push_type(INT);
    }
}
