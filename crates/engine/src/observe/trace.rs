//! Instruction tracing: prints the instructions of selected methods, with the values that they read and write.
//!
//! Slots are untyped and most operations serve several types, so the tracer records the kind of value written to each
//! slot. Whether a value is a reference is never inferred: it comes from the instruction or from liveness.

use std::io::{self, Write};

use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use unstack_classfile::{self as classfile, Constant, FieldType, Instruction, Kind, decode_instruction};
use unstack_heap::Ref;
use unstack_ir::{Insn, Op, Reg};
use unstack_report::{MethodPattern, shorten_class_name, suggest_similar_names};
use unstack_runtime::{Class, JResult, JavaString, Method, Thread, get_reference, get_vm};

use super::names::{self, CodeNames};
use crate::code::frame::Cursor;

pub struct Tracer {
    pattern: MethodPattern,
    state: Mutex<TraceState>,
}

#[derive(Default)]
struct TraceState {
    /// Whether the pattern matches a method, by method id.
    match_cache: FxHashMap<u32, bool>,
    has_traced: bool,
    /// By the slot's address.
    slot_kinds: FxHashMap<usize, Option<Kind>>,
}

/// An instruction's formatted source values, captured before it executes.
pub struct SourceValues(Vec<String>);

impl Tracer {
    pub fn new(pattern: &str) -> Tracer {
        Tracer { pattern: MethodPattern::new(pattern), state: Mutex::default() }
    }

    fn is_traced(&self, state: &mut TraceState, cursor: Cursor) -> bool {
        let method = names::get_origin(cursor.code, cursor.index).0;
        *state
            .match_cache
            .entry(method.get_id())
            .or_insert_with(|| self.pattern.matches(&names::format_method_name(method)))
    }

    pub fn trace_before_insn(&self, thread: &Thread, cursor: Cursor) -> Option<SourceValues> {
        let (state, function) = (&mut *self.state.lock(), &cursor.code.function);
        self.is_traced(state, cursor).then_some(())?;
        state.has_traced = true;
        let insn = &cursor.get_insn();
        if cursor.index == 0 {
            let arguments = (function.slots.start.0..).map(Reg).zip(cursor.code.method.iter_argument_types());
            state.slot_kinds.extend(
                arguments.map(|(slot, field_type)| (cursor.frame.get_slot(slot).get_address(), field_type.get_kind())),
            );
        }
        let mut sources: Vec<(Reg, bool)> = match insn.op.get_descriptor().has_list {
            true => function.lists.iter_registers(insn).collect(),
            false => insn
                .get_sources()
                .iter()
                .enumerate()
                .map(|(index, &slot)| (slot, insn.is_reference_source(index)))
                .collect(),
        };
        sources.dedup();
        let format_source = |&(slot, is_reference): &(Reg, bool)| {
            let value = if is_reference {
                // SAFETY: the instruction is about to read the slot as a reference.
                format_reference(unsafe { cursor.read_reference(thread, slot) })
            } else {
                format_bits(
                    cursor.read_slot(slot),
                    state.get_slot_kind(cursor, slot).or(infer_source_kind(cursor, insn)),
                )
            };
            format!("{}={value}", function.format_register(slot))
        };
        Some(SourceValues(sources.iter().map(format_source).collect()))
    }

    /// `outcome` has the next position, or `None` on a return to Rust.
    pub fn trace_after_insn(
        &self,
        thread: &Thread,
        cursor: Cursor,
        source_values: Option<SourceValues>,
        outcome: &JResult<Option<Cursor>>,
    ) {
        let state = &mut *self.state.lock();
        if let Some(SourceValues(mut values)) = source_values {
            match outcome {
                Err(_) => values.push(format!("throws {}", Class::from_object(thread.get_pending_exception()))),
                Ok(Some(next)) if next.frame == cursor.frame => values.extend(state.record_result(thread, cursor)),
                Ok(_) => {}
            }
            print_trace_line(cursor, &values.join(" "));
        }
        // A call's result is written when its callee returns.
        if let Ok(Some(next)) = *outcome
            && next.frame < cursor.frame
            && let Some(call) = next.index.checked_sub(1).map(|index| next.with_index(index))
            && self.is_traced(state, call)
            && let Some(result_text) = state.record_result(thread, call)
        {
            print_trace_line(call, &format!("returned {result_text}"));
        }
    }

    /// Called on class unloading, after which method ids may be reused.
    pub fn clear_method_cache(&self) {
        self.state.lock().match_cache.clear();
    }

    pub fn check_pattern_matched(&self) -> Result<(), String> {
        if self.state.lock().has_traced {
            return Ok(());
        }
        let (MethodPattern(pattern), classes) = (&self.pattern, get_vm().get_loaded_classes());
        let methods = classes.iter().flat_map(|class| class.get_methods()).filter(|method| has_run(method));
        let suggestions = suggest_similar_names(
            pattern,
            methods.flat_map(|method| [names::format_method_name(method), method.class.to_string()]),
        );
        Err(format!("no executed method matches --trace={pattern}; the closest are {suggestions}"))
    }
}

fn has_run(method: &Method) -> bool {
    crate::code::Code::get_baseline(method).is_some_and(|code| code.execution_counters.get().is_some())
}

impl TraceState {
    /// The primitive kind of the value in `slot`, if it is known.
    fn get_slot_kind(&self, cursor: Cursor, slot: Reg) -> Option<Kind> {
        self.slot_kinds
            .get(&cursor.frame.get_slot(slot).get_address())
            .copied()
            .flatten()
            .filter(|&kind| kind != Kind::Reference)
    }

    /// Formats the result of the instruction that has just completed, and records its kind.
    fn record_result(&mut self, thread: &Thread, cursor: Cursor) -> Option<String> {
        let (insn, function) = (cursor.get_insn(), &cursor.code.function);
        let slot = insn.get_result()?;
        let is_reference = cursor
            .code
            .get_liveness()
            .compute_live_in(function, cursor.index + 1)
            .iter()
            .any(|live| live == (slot, true));
        let kind = match insn.op {
            op if op.get_descriptor().is_copy => self.get_slot_kind(cursor, insn.src[0]),
            op if let Some(kind) = infer_kind_from_name(op, true) => Some(kind),
            op if names::has_origin(cursor.code, cursor.index) => infer_kind_from_bytecode(cursor, op),
            op => insn
                .get_sources()
                .iter()
                .find_map(|&source| self.get_slot_kind(cursor, source))
                .filter(|_| op.is_pure()),
        };
        self.slot_kinds.insert(cursor.frame.get_slot(slot).get_address(), kind);
        let value = match is_reference {
            // SAFETY: the slot is a live reference after the instruction.
            true => format_reference(unsafe { cursor.read_reference(thread, slot) }),
            false => format_bits(cursor.read_slot(slot), kind),
        };
        Some(format!("=> {}={value}", function.format_register(slot)))
    }
}

fn print_trace_line(cursor: Cursor, values: &str) {
    let text = cursor.code.function.format_insn(cursor.index, &cursor.get_insn(), &CodeNames(cursor.code));
    let line = format!(
        "{} {:4}  {text:40}  {values}",
        names::format_method_name(names::get_origin(cursor.code, cursor.index).0),
        cursor.index
    );
    _ = io::stderr().write_all(format!("{}\n", line.trim_end()).as_bytes());
}

/// The kind of a source that was written by a constant or by an untraced instruction.
fn infer_source_kind(cursor: Cursor, insn: &Insn) -> Option<Kind> {
    match insn.op {
        Op::Return => cursor.code.method.get_return_type().get_kind(),
        op => infer_kind_from_name(op, false),
    }
}

/// The kind of the result or sources of `op`, if its name contains it, as in `IntToDouble` or `IfLongLt`.
fn infer_kind_from_name(op: Op, is_result: bool) -> Option<Kind> {
    let name = format!("{op:?}");
    let returns_int = ["Compare", "Count", "Zeros", "Length", "InstanceOf"].iter().any(|word| name.contains(word));
    let word = match name.split_once("To") {
        _ if is_result && returns_int => "Int",
        Some((_, "Byte" | "Char" | "Short")) => "Int",
        Some((_, to)) if is_result => to,
        _ => name.trim_start_matches("If"),
    };
    [Kind::Int, Kind::Long, Kind::Float, Kind::Double].into_iter().find(|kind| word.starts_with(&format!("{kind:?}")))
}

/// The kind of value that an instruction's bytecode pushes.
fn infer_kind_from_bytecode(cursor: Cursor, op: Op) -> Option<Kind> {
    use Instruction as I;
    let (method, bci) = names::get_origin(cursor.code, cursor.index);
    let (body, pool) = (method.get_code()?, method.class.get_constant_pool());
    match decode_instruction(body.bytecode, bci.into()).ok()?.0 {
        I::Float(_) => Some(Kind::Float),
        I::Double(_) => Some(Kind::Double),
        I::Store(kind, _) => Some(kind),
        I::Ldc { index, .. } => match pool.get(index).ok()? {
            Constant::Float(_) => Some(Kind::Float),
            Constant::Double(_) => Some(Kind::Double),
            _ => None,
        },
        // A constant's origin may be the bytecode of the instruction that uses it.
        _ if op.get_descriptor().is_constant => None,
        I::Binary(kind, _) | I::Negate(kind) => Some(kind),
        I::Increment { .. } => Some(Kind::Int),
        I::ArrayLoad(field_type) | I::Convert(_, field_type) => field_type.get_kind(),
        I::GetField(index) | I::GetStatic(index) => {
            FieldType::from_descriptor(pool.get_member_ref(index).ok()?.descriptor).get_kind()
        }
        I::Invoke(_, index) => get_return_kind(pool.get_member_ref(index).ok()?.descriptor),
        I::InvokeDynamic(index) => get_return_kind(pool.get_dynamic_ref(index).ok()?.descriptor),
        _ => None,
    }
}

fn get_return_kind(descriptor: &[u8]) -> Option<Kind> {
    FieldType::from_descriptor(classfile::get_return_descriptor(descriptor)).get_kind()
}

fn format_reference(object: Ref) -> String {
    if object.is_null() {
        return "null".into();
    }
    let class = Class::from_object(object);
    // A string has no value before its constructor has run.
    if class == get_vm().get_well_known().string && !get_reference!(object, value).is_null() {
        return format!("{:?}", JavaString::from_object(object).to_string());
    }
    format!("{}@{:x}", shorten_class_name(&class.to_string()), object.to_bits())
}

/// Formats a primitive, or a dead reference, which must not be dereferenced.
fn format_bits(bits: u64, kind: Option<Kind>) -> String {
    match kind {
        Some(Kind::Reference) => format!("@{:x}", bits as u32),
        Some(Kind::Int) => (bits as i32).to_string(),
        Some(Kind::Float) => format!("{:?}", f32::from_bits(bits as u32)),
        Some(Kind::Double) => format!("{:?}", f64::from_bits(bits)),
        Some(Kind::Long) | None => (bits as i64).to_string(),
    }
}
