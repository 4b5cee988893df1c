//! The IR printer: `r3 = Add a0, r2`. The prefix `a` marks an argument slot and `r` any other slot.

use std::fmt::{self, Display};

use crate::semantics::IntRange;
use crate::{Function, ImmediateKind, Insn, Op, Reg};

/// Maps an instruction's immediate to a symbolic name.
pub trait Symbolizer {
    /// A name for the class, method or field of the instruction at `index`, if it has one.
    fn symbolize_immediate(&self, index: usize, insn: &Insn) -> Option<String>;
}

/// Prints every immediate as a number.
pub struct NumericSymbolizer;

impl Symbolizer for NumericSymbolizer {
    fn symbolize_immediate(&self, _: usize, _: &Insn) -> Option<String> {
        None
    }
}

impl Function {
    /// The name of a slot.
    pub fn format_register(&self, slot: Reg) -> String {
        match slot < Reg::HEADER {
            true => format!("a{}", slot.0 - self.slots.start.0),
            false => format!("r{}", slot.get_frame_offset() - Reg::FIRST_LOCAL.get_frame_offset()),
        }
    }

    /// Formats `insn`, which is the instruction at `index` or its quickened form.
    pub fn format_insn(&self, index: usize, insn: &Insn, symbolizer: &dyn Symbolizer) -> String {
        let descriptor = insn.op.get_descriptor();
        let mut operands: Vec<String> = match descriptor.has_list {
            true => vec![format!(
                "({})",
                join_with_commas(self.lists.iter_registers(insn).map(|(slot, _)| self.format_register(slot)))
            )],
            false => insn.get_sources().iter().map(|&slot| self.format_register(slot)).collect(),
        };
        operands.extend(symbolizer.symbolize_immediate(index, insn).or_else(|| self.format_immediate(insn)));
        let result = insn.get_result().map(|slot| self.format_register(slot) + " = ").unwrap_or_default();
        let target = if descriptor.is_branch { format!(" -> {}", insn.link) } else { String::new() };
        format!("{}{target}", format!("{result}{:?} {}", insn.op, operands.join(", ")).trim_end())
    }

    fn format_immediate(&self, insn: &Insn) -> Option<String> {
        let descriptor = insn.op.get_descriptor();
        Some(match descriptor.immediate_kind {
            _ if insn.is_unresolved() => "?".into(),
            ImmediateKind::Range => {
                let IntRange { first, last } = IntRange::from_bits(insn.imm as u64);
                let bound =
                    |value: i32, unbounded: i32| if value == unbounded { String::new() } else { value.to_string() };
                format!("{}..{}", bound(first, i32::MIN), bound(last, i32::MAX))
            }
            ImmediateKind::Reciprocal => (insn.imm as i32).to_string(),
            _ if descriptor.is_switch => {
                let switch = &self.switches[insn.link as usize];
                let cases = switch.cases.iter().map(|(key, target)| format!("{key} -> {target}"));
                join_with_commas(cases.chain([format!("else -> {}", switch.default)]))
            }
            _ if insn.op == Op::IncrementCounter || descriptor.immediate_size == 0 => return None,
            _ => insn.imm.to_string(),
        })
    }
}

fn join_with_commas(parts: impl Iterator<Item = String>) -> String {
    parts.collect::<Vec<_>>().join(", ")
}

impl Display for Function {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for (index, insn) in self.insns.iter().enumerate() {
            writeln!(f, "{index:4}  {}", self.format_insn(index, insn, &NumericSymbolizer))?;
        }
        self.handlers
            .iter()
            .try_for_each(|handler| writeln!(f, "      catch {:?} -> {}", handler.range, handler.target))
    }
}
