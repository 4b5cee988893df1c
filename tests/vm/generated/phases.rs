//! Phase changes. An input is a static field that cycles through a few values during warm-up. Each input then gets an
//! unexpected value in a separate round, so that the speculations fail one at a time.

use std::ops::Range;

use super::generator::*;
use super::support::Member;
use super::values::format_array_allocation;

/// The rounds after the warm-up.
pub const LATE_ROUNDS: Range<usize> = 8..20;

pub const BOXED_INT: Type = "Ljava/lang/Integer;";

/// The types that guards test for. `C` and the last four have no subtypes.
pub const GUARDED_TYPES: [Type; 10] = [NODE, NODE, "LB;", "LC;", "[LA;", STRING, STRING, BOXED_INT, "[I", "[J"];

/// A type-confused load interprets these bits as a reference to unmapped memory.
pub const POISON: i64 = 0x7F7F_7F70_7F7F_7F70;

impl Generator {
    /// Returns straight-line code that pushes a new value which is not null. A boundary value may be empty or extreme.
    pub fn create_sample(&mut self, value_type: Type, is_boundary: bool) -> String {
        let create_node = |class: &str| {
            // The first cast keeps the verifier from loading the subclass.
            format!("new {class} dup invokespecial {class} <init> ()V checkcast A invokevirtual A populate ()LA;")
        };
        match value_type {
            INT if is_boundary => format!("ldc {}", self.pick_element(&[0, 0, 0, -1, 8, i32::MIN, i32::MAX])),
            INT => format!("ldc {}", self.random.u8(1..8)),
            NODE => create_node(self.pick_element(&["A", "A", "A", "B", "C", "D"][if is_boundary { 3 } else { 0 }..])),
            "LB;" => create_node(self.pick_element(&["B", "C"])) + " checkcast B",
            "LC;" => create_node("C") + " checkcast C",
            STRING if is_boundary => format!("ldc '{}", self.pick_element(&["", "x", "\u{3A9}mega"])),
            STRING => format!("ldc '{}", self.pick_element(&["three", "seven", "\u{3A9}mega"])),
            BOXED_INT => format!("ldc {} invokestatic java/lang/Integer valueOf (I){value_type}", POISON as i32),
            OBJECT => {
                let class = self.pick_element(&GUARDED_TYPES);
                self.create_sample(class, is_boundary)
            }
            _ => {
                let length =
                    if is_boundary { self.pick_element(&[0, 1, 3, 12]) } else { self.pick_element(&[4, 7, 12]) };
                let (allocation, element_type, element) = match &value_type[1..] {
                    NODE if is_boundary => ("anewarray B checkcast [LA;".into(), OBJECT, create_node("B")),
                    NODE => (format_array_allocation(value_type), OBJECT, self.create_sample(NODE, false)),
                    "J" => (format_array_allocation(value_type), "J", format!("ldc {POISON}L")),
                    INT => (format_array_allocation(value_type), INT, format!("ldc {}", POISON as i32)),
                    other => (
                        format_array_allocation(value_type),
                        other,
                        format!("{}const_1", get_opcode_prefix(get_stack_type(other))),
                    ),
                };
                let fill = format!("invokestatic java/util/Arrays fill ([{element_type}{element_type})V");
                format!("bipush {length} {allocation} dup {element} {fill}")
            }
        }
    }

    /// Declares an input whose first warm-up value has `dominant_type`. Returns the instruction that loads it.
    pub fn declare_input(&mut self, value_type: Type, dominant_type: Type) -> String {
        let name = format!("input{}", self.inputs.len());
        let (field, violation_round) =
            (format!("Support {name} {value_type}"), LATE_ROUNDS.start + self.inputs.len() * 5 % LATE_ROUNDS.len());
        let select_value = self.declare_helper(&[], value_type, |g, _, _| {
            let return_if = |g: &mut Self, inverse_test: String, value: String| {
                let [next] = g.create_labels();
                emit!(
                    g,
                    "getstatic Probe round I {inverse_test} {next} {value} {}return",
                    get_opcode_prefix(value_type)
                );
                g.bind_label(next);
            };
            let unexpected = if is_reference(value_type) && g.is_one_in(3) {
                "aconst_null".into()
            } else {
                g.create_sample(value_type, true)
            };
            let comparison = g.pick_element(&["ne", "ne", "ne", "lt"]);
            return_if(g, format!("bipush {violation_round} if_icmp{comparison}"), unexpected);
            for period in 2..g.pick_element(&[2, 3, 3, 4]) {
                let value = g.create_sample(value_type, false);
                return_if(g, format!("bipush {period} irem ifne"), value);
            }
            emit!(g, "{} {}return", g.create_sample(dominant_type, false), get_opcode_prefix(value_type));
            g.method.max_stack = 4;
        });
        self.members.push(Member {
            declaration: format!("field 0x8 {name} {value_type}\n"),
            round_update: format!("{select_value} putstatic {field}\n"),
            name,
            ..Member::default()
        });
        self.inputs.push((value_type, format!("getstatic {field}")));
        format!("getstatic {field}")
    }

    /// Pushes a new or existing input. `value_type` is `int` or a reference type.
    pub fn load_input(&mut self, value_type: Type) {
        let existing: Vec<_> =
            self.inputs.iter().filter(|input| input.0 == value_type).map(|input| input.1.clone()).collect();
        let load = self.try_pick_element(&existing).filter(|_| self.random.usize(..=existing.len() * 2) > 0);
        emit!(self, "{}", load.unwrap_or_else(|| self.declare_input(value_type, value_type)));
        self.push_type(value_type);
    }

    /// Jumps to `target` depending on an input, a loop counter or the round, without side effects.
    pub fn branch_on_phase(&mut self, target: Label) {
        match self.pick_local(|local| local.is_read_only && local.value_type == INT) {
            Some(counter) if self.is_one_in(2) => self.load_local(counter),
            _ if self.is_one_in(2) => self.load_input(INT),
            _ => {
                emit!(self, "getstatic Probe round I");
                self.push_type(INT);
            }
        }
        let test = self.pick_element(&["iconst_1 iand ifeq", "iconst_2 iand ifne", "ifle", "ifgt"]);
        self.emit_consuming(1, format_args!("{test} {target}"));
    }
}
