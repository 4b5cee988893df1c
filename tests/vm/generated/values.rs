//! Expression generation: code that pushes one value of a given type, and conditions.

use super::classes::{FIELDS, Invocation};
use super::generator::*;

const INTS: [i32; 18] =
    [7, 8, 31, 32, 33, 64, 127, 128, -128, 255, 32767, 32768, -32769, 65535, 65536, 0x1234_5678, i32::MAX, i32::MIN];
const LONGS: [i64; 12] = [0, 1, -1, 2, 63, 64, 1 << 31, -1 << 31, 1 << 32, 0x0123_4567_89AB_CDEF, i64::MAX, i64::MIN];
const FLOATS: [&str; 14] =
    ["0", "-0", "1", "-1", "2", "0.5", "-2.75", "0.1", "3e9", "-1e19", "1e-44", "NaN", "inf", "-inf"];
const THREE_WAY_COMPARISONS: [(Type, &str); 5] =
    [("J", "lcmp"), ("F", "fcmpl"), ("F", "fcmpg"), ("D", "dcmpl"), ("D", "dcmpg")];
const COMPARISONS: [&str; 6] = ["eq", "ne", "lt", "ge", "gt", "le"];

/// Methods that a VM is likely to inline or intrinsify: the result type, the operand types and the code.
const LIBRARY_CALLS: [(Type, &[Type], &str); 25] = [
    (INT, &[INT, INT], "invokestatic java/lang/Math min (II)I"),
    (INT, &[INT], "invokestatic java/lang/Math abs (I)I"),
    (INT, &[INT, INT], "invokestatic java/lang/Math addExact (II)I"),
    (INT, &[INT, INT], "invokestatic java/lang/Integer rotateLeft (II)I"),
    (INT, &[INT], "invokestatic java/lang/Integer bitCount (I)I"),
    (INT, &[INT], "invokestatic java/lang/Integer numberOfLeadingZeros (I)I"),
    (
        INT,
        &[INT],
        "invokestatic java/lang/Integer valueOf (I)Ljava/lang/Integer; invokevirtual java/lang/Integer intValue ()I",
    ),
    (INT, &["J"], "invokestatic java/lang/Long numberOfTrailingZeros (J)I"),
    (INT, &["F"], "invokestatic java/lang/Float floatToIntBits (F)I"),
    (INT, &[STRING], "invokevirtual java/lang/String length ()I"),
    (INT, &[STRING, INT], "iconst_1 iand invokevirtual java/lang/String charAt (I)C"),
    (INT, &[OBJECT, OBJECT], "invokevirtual java/lang/Object equals (Ljava/lang/Object;)Z"),
    (INT, &[NODE], "invokestatic java/lang/Thread holdsLock (Ljava/lang/Object;)Z"),
    ("J", &["J", "J"], "invokestatic java/lang/Math max (JJ)J"),
    ("J", &["J", INT], "invokestatic java/lang/Long rotateRight (JI)J"),
    ("J", &["D"], "invokestatic java/lang/Double doubleToLongBits (D)J"),
    ("F", &["F", "F"], "invokestatic java/lang/Math min (FF)F"),
    ("D", &["D", "D"], "invokestatic java/lang/Math max (DD)D"),
    ("D", &["D"], "invokestatic java/lang/Math sqrt (D)D"),
    ("D", &["D"], "invokestatic java/lang/Math abs (D)D"),
    (OBJECT, &[INT], "invokestatic java/lang/Integer valueOf (I)Ljava/lang/Integer;"),
    (OBJECT, &[NODE], "invokevirtual java/lang/Object getClass ()Ljava/lang/Class;"),
    (NODE, &[NODE], "invokestatic java/util/Objects requireNonNull (Ljava/lang/Object;)Ljava/lang/Object; checkcast A"),
    (STRING, &[INT], "invokestatic java/lang/String valueOf (I)Ljava/lang/String;"),
    ("[I", &["[I"], "invokevirtual [I clone ()Ljava/lang/Object; checkcast [I"),
];

const VALUE_RULES: [Rule<Type>; 17] = [
    (24, |g, value_type| Some(g.push_terminal(value_type))),
    (14, Generator::push_arithmetic),
    (4, Generator::push_conversion),
    (1, |g, value_type| (value_type == INT).then(|| g.push_comparison())),
    (8, Generator::push_field),
    (5, Generator::push_element),
    (1, Generator::push_array_length),
    (8, |g, value_type| g.emit_call(|callee| get_stack_type(callee.result) == value_type).map(drop)),
    (2, Generator::push_library_call),
    (3, |g, value_type| Some(g.emit_if_else(|g| g.push_value(value_type), |g| g.push_value(value_type)))),
    (2, Generator::push_assignment),
    (2, Generator::push_pending_value),
    (1, |g, value_type| {
        g.emit_statement();
        g.push_value(value_type);
        Some(())
    }),
    (5, Generator::push_allocation),
    (3, Generator::push_cast),
    (1, |g, value_type| (value_type == INT).then(|| g.push_type_test())),
    (8, |g, value_type| (value_type == OBJECT).then(|| g.push_reference())),
];

impl Generator {
    pub fn push_value(&mut self, value_type: Type) {
        let depth = self.method.stack.len();
        self.emit_part(&format!("getstatic {}\n", get_fixture_field(value_type)), |g| {
            g.apply_rule(&VALUE_RULES, value_type)
        });
        self.method.stack.truncate(depth);
        self.push_type(value_type);
    }

    pub fn push_reference(&mut self) {
        let value_type = self.pick_reference_type();
        self.push_value(value_type);
    }

    pub fn push_terminal(&mut self, value_type: Type) {
        match self.pick_local(|local| {
            local.value_type == value_type || value_type == OBJECT && is_reference(local.value_type)
        }) {
            Some(local) if !self.is_one_in(if is_reference(value_type) { 8 } else { 3 }) => {
                self.emit_local_access("load", local)
            }
            _ if self.is_one_in(8) => emit!(self, "getstatic {}", get_fixture_field(value_type)),
            _ if (value_type == INT || is_reference(value_type)) && self.is_one_in(4) => {
                return self.load_input(value_type);
            }
            _ if (value_type == NODE || value_type.starts_with('[')) && self.is_one_in(8) => {
                emit!(self, "{}", self.pick_constant_path(value_type))
            }
            _ if is_reference(value_type) && self.is_one_in(15) => emit!(self, "aconst_null"),
            _ if value_type == NODE && self.is_one_in(2) => {
                emit!(self, "getstatic Probe receiver {OBJECT} checkcast A")
            }
            _ if value_type == OBJECT && self.is_one_in(2) => emit!(self, "getstatic Probe polymorphicValue {OBJECT}"),
            _ if value_type == INT && self.is_one_in(5) => emit!(self, "getstatic Probe round I"),
            _ => return self.push_constant(value_type),
        }
        self.push_type(value_type);
    }

    /// Pushes a value with no data dependencies. Every array has four to seven elements.
    pub fn push_constant(&mut self, value_type: Type) {
        match value_type {
            INT => {
                let value = if self.is_one_in(3) { self.pick_element(&INTS) } else { self.random.i32(-2..7) };
                return self.push_int(value);
            }
            "J" | "F" | "D" if self.is_one_in(4) => {
                emit!(self, "{}const_{}", get_opcode_prefix(value_type), self.random.u8(..2))
            }
            "J" => emit!(self, "ldc {}L", self.pick_element(&LONGS)),
            "F" | "D" => emit!(self, "ldc {}{}", self.pick_element(&FLOATS), get_opcode_prefix(value_type)),
            NODE => emit!(self, "new A dup invokespecial A <init> ()V"),
            OBJECT => emit!(self, "ldc_w {}", self.pick_element(&["A", "'one", "[I"])),
            STRING => emit!(self, "ldc '{}", self.pick_element(&["one", "two", "\u{3A9}mega", "x"])),
            _ => emit!(self, "bipush {} {}", self.random.u8(4..8), format_array_allocation(value_type)),
        }
        self.push_type(value_type);
    }

    fn push_arithmetic(&mut self, value_type: Type) -> Option<()> {
        NUMBERS.contains(&value_type).then(|| {
            self.push_value(value_type);
            self.apply_operator(value_type);
        })
    }

    /// Replaces the number on top of the stack by a function of it.
    pub fn apply_operator(&mut self, value_type: Type) {
        let operations = ["add", "add", "sub", "mul", "div", "rem", "neg", "and", "or", "xor", "shl", "shr", "ushr"];
        let (is_integral, opcode_prefix) = (matches!(value_type, INT | "J"), get_opcode_prefix(value_type));
        let operation = self.pick_element(&operations[..if is_integral { 13 } else { 7 }]);
        if operation == "neg" {
            return emit!(self, "{opcode_prefix}neg");
        }
        self.push_value(if operation.contains("sh") { INT } else { value_type });
        if is_integral && matches!(operation, "div" | "rem") && self.is_one_in(2) {
            emit!(self, "{opcode_prefix}const_1 {opcode_prefix}or");
        }
        self.emit_consuming(1, format_args!("{opcode_prefix}{operation}"));
    }

    fn push_conversion(&mut self, target_type: Type) -> Option<()> {
        let source_type = NUMBERS
            .contains(&target_type)
            .then(|| self.pick_element(&NUMBERS))
            .filter(|&source_type| source_type != target_type || target_type == INT)?;
        self.push_value(source_type);
        emit!(
            self,
            "{}2{}",
            get_opcode_prefix(source_type),
            if source_type == target_type {
                self.pick_element(&['b', 'c', 's'])
            } else {
                get_opcode_prefix(target_type)
            }
        );
        Some(())
    }

    fn push_comparison(&mut self) {
        let (value_type, instruction) = self.pick_element(&THREE_WAY_COMPARISONS);
        self.push_value(value_type);
        self.push_value(value_type);
        self.emit_consuming(2, instruction);
        self.push_type(INT);
    }

    fn push_type_test(&mut self) {
        self.push_reference();
        let class = self.pick_element(&["A", "A", "B", "C", "Face", "java/lang/String", "[I", "[Ljava/lang/Object;"]);
        self.emit_consuming(1, format_args!("instanceof {class}"));
        self.push_type(INT);
    }

    /// Pushes the object that holds a field of this type, unless it is static. Returns the rest of the instruction.
    pub fn push_field_holder(&mut self, value_type: Type) -> Option<(bool, String)> {
        let fields: Vec<_> = FIELDS.iter().filter(|field| get_stack_type(field.1) == value_type).collect();
        let bound = if self.is_one_in(2) { fields.len().min(1) } else { fields.len() };
        let (name, descriptor, _) = self.try_pick_element(&fields[..bound])?;
        if value_type == INT && self.method.class != "Late" && self.is_one_in(40) {
            return Some((false, "static Late value I".into()));
        }
        if self.is_one_in(4) {
            return Some((false, format!("static A shared_{name} {descriptor}")));
        }
        self.push_value(NODE);
        Some((true, format!("field A {name} {descriptor}")))
    }

    fn push_field(&mut self, value_type: Type) -> Option<()> {
        let (has_holder, field) = self.push_field_holder(value_type)?;
        self.emit_consuming(has_holder.into(), format_args!("get{field}"));
        self.replace_null(value_type);
        Some(())
    }

    /// Usually replaces a null on top of the stack, since an exception would skip the rest of the method.
    fn replace_null(&mut self, value_type: Type) {
        if is_reference(value_type) && !self.is_one_in(8) {
            let [not_null] = self.create_labels();
            emit!(self, "dup ifnonnull {not_null} pop");
            self.push_terminal(value_type);
            self.bind_label(not_null);
        }
    }

    /// Pushes an array whose elements have this type, and an index. Returns the opcode prefix.
    pub fn push_array_and_index(&mut self, value_type: Type) -> Option<char> {
        let has_element_type = |array: Type| array.starts_with('[') && get_stack_type(&array[1..]) == value_type;
        let local_type = self
            .pick_local(|local| has_element_type(local.value_type))
            .map(|local| local.value_type)
            .filter(|_| !self.is_one_in(4));
        let array = local_type.or_else(|| {
            self.try_pick_element(&ARRAYS.into_iter().filter(|array| has_element_type(array)).collect::<Vec<_>>())
        })?;
        self.push_value(array);
        match (self.random.u8(..20), self.pick_local(|local| local.is_read_only && local.value_type == INT)) {
            (0, _) => self.push_value(INT),
            (1..8, Some(counter)) => self.load_local(counter),
            (index @ 8..12, _) => self.push_int((index - 8).into()),
            _ => self.push_masked_int(3),
        }
        Some(get_opcode_prefix(&array[1..]))
    }

    pub fn push_masked_int(&mut self, mask: i32) {
        self.push_value(INT);
        self.push_int(mask);
        self.emit_consuming(1, "iand");
    }

    fn push_element(&mut self, value_type: Type) -> Option<()> {
        let opcode_prefix = self.push_array_and_index(value_type)?;
        self.emit_consuming(2, format_args!("{opcode_prefix}aload"));
        self.replace_null(value_type);
        Some(())
    }

    fn push_array_length(&mut self, value_type: Type) -> Option<()> {
        let array = self.pick_local(|local| value_type == INT && local.value_type.starts_with('['))?;
        self.push_value(array.value_type);
        emit!(self, "arraylength");
        Some(())
    }

    fn push_library_call(&mut self, value_type: Type) -> Option<()> {
        let (_, operands, code) =
            self.try_pick_element(&LIBRARY_CALLS.into_iter().filter(|row| row.0 == value_type).collect::<Vec<_>>())?;
        operands.iter().for_each(|operand| self.push_value(operand));
        emit!(self, "{code}");
        Some(())
    }

    fn push_assignment(&mut self, value_type: Type) -> Option<()> {
        let local = self.pick_local(|local| local.value_type == value_type && !local.is_read_only)?;
        self.push_value(value_type);
        emit!(self, "{}", if count_words(value_type) == 2 { "dup2" } else { "dup" });
        self.emit_local_access("store", local);
        Some(())
    }

    /// Keeps a value on the stack while its source may change.
    fn push_pending_value(&mut self, value_type: Type) -> Option<()> {
        if let Some(local) =
            self.pick_local(|local| local.value_type == value_type && !local.is_read_only).filter(|_| self.is_one_in(2))
        {
            self.load_local(local);
            self.assign_local(local);
        } else {
            self.push_value(value_type);
            self.emit_statements();
        }
        Some(())
    }

    pub fn push_allocation(&mut self, value_type: Type) -> Option<()> {
        if value_type == NODE && self.is_one_in(8) {
            // The cast keeps the verifier from loading the subclass.
            let class = self.pick_element(&["B", "C", "D"]);
            emit!(self, "new {class} dup invokespecial {class} <init> ()V checkcast A");
        } else if value_type == NODE {
            self.emit_call(|callee| callee.invocation == Invocation::Constructor)?;
        } else if value_type.starts_with('[') {
            self.push_masked_int(3);
            emit!(self, "{} iadd", if self.is_one_in(20) { "iconst_m1" } else { "iconst_4" });
            match self.random.u8(..8) {
                0 => emit!(self, "iconst_4 multianewarray [{value_type} 2 iconst_0 aaload"),
                1 if value_type == "[LA;" => emit!(self, "anewarray B checkcast {value_type}"),
                _ => emit!(self, "{}", format_array_allocation(value_type)),
            }
        } else {
            return None;
        }
        Some(())
    }

    fn push_cast(&mut self, value_type: Type) -> Option<()> {
        let class = is_reference(value_type)
            .then(|| if value_type == NODE && self.is_one_in(3) { "B" } else { get_class_name(value_type) })?;
        if self.is_one_in(4) {
            let source = self.pick_element(&[value_type, value_type, value_type, OBJECT]);
            self.push_value(source);
            emit!(self, "checkcast {class} checkcast {}", get_class_name(value_type));
            return Some(());
        }
        let local = self.pick_local(|local| local.value_type == OBJECT || local.value_type == value_type)?;
        let [else_label, end] = self.create_labels();
        self.emit_local_access("load", local);
        emit!(self, "instanceof {class} ifeq {else_label}");
        self.emit_local_access("load", local);
        emit!(self, "checkcast {class} checkcast {} goto {end}", get_class_name(value_type));
        self.bind_label(else_label);
        self.push_value(value_type);
        self.bind_label(end);
        Some(())
    }

    /// Branches to two blocks that have the same effect on the stack.
    pub fn emit_if_else(&mut self, emit_then: impl FnOnce(&mut Self), emit_else: impl FnOnce(&mut Self)) {
        self.emit_if_else_with(Self::emit_condition, emit_then, emit_else);
    }

    /// Like [`Self::emit_if_else`], where `emit_branch` may jump to the block of `emit_else`.
    pub fn emit_if_else_with(
        &mut self,
        emit_branch: impl FnOnce(&mut Self, Label),
        emit_then: impl FnOnce(&mut Self),
        emit_else: impl FnOnce(&mut Self),
    ) {
        let ([else_label, end], stack) = (self.create_labels(), self.method.stack.clone());
        emit_branch(self, else_label);
        emit_then(self);
        self.emit_goto(end);
        self.method.stack = stack;
        self.bind_label(else_label);
        emit_else(self);
        self.bind_label(end);
    }

    /// May jump to `target`.
    pub fn emit_condition(&mut self, target: Label) {
        const CONDITION_RULES: [Rule<Label>; 8] = [
            (6, |g, target| g.emit_branch(&[INT, INT], "if_icmp", target)),
            (3, |g, target| g.emit_branch(&[INT], "if", target)),
            (7, Generator::emit_non_int_branch),
            (1, |g, target| Some((0..2).for_each(|_| g.emit_condition(target)))),
            (1, |g, target| Some(g.branch_during_warm_up(target))),
            (3, |g, target| Some(g.branch_on_phase(target))),
            (2, |g, target| {
                g.emit_if_else(|g| g.push_int(1), |g| g.push_int(0));
                Some(g.emit_consuming(1, format_args!("ifeq {target}")))
            }),
            (2, |g, target| {
                g.push_type_test();
                Some(g.emit_consuming(1, format_args!("ifne {target}")))
            }),
        ];
        self.apply_rule(&CONDITION_RULES, target);
    }

    fn emit_non_int_branch(&mut self, target: Label) -> Option<()> {
        let ((value_type, comparison), reference) =
            (self.pick_element(&THREE_WAY_COMPARISONS), self.pick_reference_type());
        match self.random.u8(..5) {
            0..2 => self.emit_branch(&[value_type, value_type], &format!("{comparison} if"), target),
            2..4 => self.emit_branch(&[reference], "if", target),
            _ => self.emit_branch(&[reference, reference], "if_acmp", target),
        }
    }

    fn emit_branch(&mut self, operands: &[Type], opcode_prefix: &str, target: Label) -> Option<()> {
        operands.iter().for_each(|value_type| self.push_value(value_type));
        let opcode_suffix = match operands {
            [value_type] if is_reference(value_type) => self.pick_element(&["null", "nonnull"]),
            [value_type, _] if is_reference(value_type) => self.pick_element(&COMPARISONS[..2]),
            _ => self.pick_element(&COMPARISONS),
        };
        Some(self.emit_consuming(operands.len(), format_args!("{opcode_prefix}{opcode_suffix} {target}")))
    }

    /// Jumps in all early rounds, so that what follows first runs when the method is hot.
    pub fn branch_during_warm_up(&mut self, target: Label) {
        emit!(self, "getstatic Probe round I bipush {} if_icmplt {target}", self.random.u8(4..20));
    }
}

pub fn format_array_allocation(value_type: Type) -> String {
    "ZCFDBSIJ".find(&value_type[1..]).map_or("anewarray A".into(), |position| format!("newarray {}", position + 4))
}
