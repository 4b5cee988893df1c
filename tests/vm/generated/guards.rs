//! Guarded accesses, in loops where the guarded reference is invariant.
//!
//! A guard narrows a reference, a chain of copies obscures its origin, and a chain of accesses depends on it.

use super::generator::*;
use super::phases::{BOXED_INT, GUARDED_TYPES};

/// The type of the operand, the type of the result, and the code, in which `%` is the class of the operand.
const ACCESSES: [(&[Type], Type, &str); 17] = [
    (NODE_TYPES, INT, "getfield % i I"),
    (NODE_TYPES, INT, "getfield % j J l2i"),
    (NODE_TYPES, INT, "invokevirtual % getWeight ()I"),
    (NODE_TYPES, NODE, "getfield % next LA;"),
    (NODE_TYPES, STRING, "getfield % text Ljava/lang/String;"),
    (NODE_TYPES, "[I", "getfield % ints [I"),
    (&["LB;", "LC;"], STRING, "getfield % label Ljava/lang/String;"),
    (&["LB;", "LC;"], NODE, "getfield % link LA;"),
    (&[STRING], INT, "invokevirtual % length ()I"),
    (&[STRING], INT, "iconst_1 invokevirtual % charAt (I)C"),
    (&[STRING], INT, "invokevirtual % isEmpty ()Z"),
    (&[BOXED_INT], INT, "invokevirtual % intValue ()I"),
    (&["[I", "[J", "[LA;"], INT, "arraylength"),
    (&["[I"], INT, "iconst_3 iaload"),
    (&["[J"], INT, "iconst_2 laload l2i"),
    (&["[LA;"], NODE, "iconst_0 aaload"),
    (&["[LA;"], NODE, "iconst_3 aaload"),
];
const NODE_TYPES: &[Type] = &[NODE, "LB;", "LC;"];

impl Generator {
    /// Sums guarded accesses to one reference in up to two nested loops.
    pub fn emit_guarded_loop(&mut self) -> Option<()> {
        self.require_initialized_stack()?;
        self.with_scope(|g| {
            let target = g.pick_element(&GUARDED_TYPES);
            if g.is_one_in(6) {
                g.push_value(OBJECT);
            } else {
                let value_type = if NODE_TYPES.contains(&target) && g.is_one_in(4) { NODE } else { OBJECT };
                emit!(g, "{}", g.declare_input(value_type, target));
                g.push_type(value_type);
            }
            let source = g.declare_local(true);
            g.push_int(0);
            let sum = g.declare_local(false);
            let loop_depth = g.pick_element(&[0, 1, 1, 1, 1, 2]);
            g.emit_nested_loops(loop_depth, &|g| {
                for _ in 0..g.pick_element(&[1, 1, 2]) {
                    let target = if g.is_one_in(6) { g.pick_element(&GUARDED_TYPES) } else { target };
                    g.emit_part("", |g| g.add_guarded_access(source, target, sum));
                }
            });
            g.load_local(sum);
            g.record_value();
        });
        Some(())
    }

    /// Emits one guarded access through existing locals.
    pub fn emit_guarded_access(&mut self) -> Option<()> {
        self.require_initialized_stack()?;
        let source = self.pick_local(|local| local.value_type == OBJECT || local.value_type == NODE)?;
        let sum = self.pick_local(|local| local.value_type == INT && !local.is_read_only)?;
        let target = self.pick_element(if source.value_type == NODE { NODE_TYPES } else { &GUARDED_TYPES });
        self.add_guarded_access(source, target, sum);
        Some(())
    }

    /// Adds to `sum` a value that is loaded through `source` if that is a `target`.
    fn add_guarded_access(&mut self, source: Local, target: Type, sum: Local) {
        let [try_start, try_end, skip] = self.create_labels();
        let mut may_throw = false;
        emit!(self, "{try_start}:");
        self.with_scope(|g| {
            let (class, mut may_be_null) = (get_class_name(target), g.is_one_in(4));
            match g.random.u8(..10) {
                0..4 => {
                    g.test_type(source, target, skip);
                    g.load_cast(source, target);
                }
                4..8 => may_be_null = g.select_if_instance(source, target),
                8 => {
                    may_throw = true;
                    g.load_cast(source, target);
                }
                _ => {
                    // The array store check is the only guard.
                    may_throw = true;
                    emit!(g, "iconst_1 anewarray {class} dup iconst_0");
                    g.emit_local_access("load", source);
                    emit!(g, "aastore iconst_0 aaload");
                    g.push_type(target);
                }
            }
            let mut reference = g.declare_local(true);
            reference = g.copy_indirectly(reference);
            if may_be_null {
                g.load_local(reference);
                g.emit_consuming(1, format_args!("ifnull {skip}"));
            }
            while reference.value_type != INT {
                if g.is_one_in(12) {
                    g.emit_statement();
                } else if g.is_one_in(3) {
                    reference = g.copy_indirectly(reference);
                }
                let accesses: Vec<_> =
                    ACCESSES.iter().filter(|access| access.0.contains(&reference.value_type)).collect();
                let (_, result, code) = g.pick_element(&accesses);
                g.load_local(reference);
                g.emit_consuming(1, code.replace('%', get_class_name(reference.value_type)));
                g.push_type(result);
                reference = g.declare_local(true);
            }
            g.load_local(sum);
            g.load_local(reference);
            g.emit_consuming(2, "iadd");
            g.emit_local_access("store", sum);
        });
        emit!(self, "{try_end}:");
        self.bind_label(skip);
        if may_throw && !self.is_one_in(4) {
            self.emit_handlers(&[(try_start, try_end, "java/lang/RuntimeException")]);
        }
    }

    fn load_cast(&mut self, source: Local, target: Type) {
        self.emit_local_access("load", source);
        emit!(self, "checkcast {}", get_class_name(target));
        self.push_type(target);
    }

    /// Jumps to `failure` unless `source` is a `target`.
    fn test_type(&mut self, source: Local, target: Type, failure: Label) {
        let class = get_class_name(target);
        let push_flag = |g: &mut Self, source: Local| {
            g.emit_if_else_with(
                |g, else_label| g.test_type(source, target, else_label),
                |g| g.push_int(1),
                |g| g.push_int(0),
            )
        };
        match self.random.u8(..10) {
            0 => {
                self.emit_local_access("load", source);
                emit!(self, "ifnull {failure}");
                self.emit_local_access("load", source);
                emit!(
                    self,
                    "invokevirtual java/lang/Object getClass ()Ljava/lang/Class; ldc {class} if_acmpne {failure}"
                );
            }
            1 => {
                emit!(self, "ldc {class}");
                self.emit_local_access("load", source);
                emit!(self, "invokevirtual java/lang/Class isInstance ({OBJECT})Z ifeq {failure}");
            }
            2 => {
                let call = self.declare_helper(&[OBJECT], "Z", |g, parameters, _| {
                    push_flag(g, parameters[0]);
                    g.emit_consuming(1, "ireturn");
                });
                self.emit_local_access("load", source);
                emit!(self, "{call} ifeq {failure}");
            }
            3 => self.with_scope(|g| {
                push_flag(g, source);
                let flag = g.declare_local(true);
                g.emit_conditionally(Self::branch_on_phase, |g| emit!(g, "nop"));
                g.load_local(flag);
                g.emit_consuming(1, format_args!("ifeq {failure}"));
            }),
            _ => {
                self.emit_local_access("load", source);
                emit!(self, "instanceof {class} ifeq {failure}");
            }
        }
    }

    /// Pushes `source` if it is a `target`, and otherwise a default. Returns whether the default is null.
    fn select_if_instance(&mut self, source: Local, target: Type) -> bool {
        let mut is_null = !self.is_one_in(3);
        if self.is_one_in(2) {
            let call = self.declare_helper(&[OBJECT], target, |g, parameters, _| {
                is_null = g.select_if_instance(parameters[0], target);
                g.emit_consuming(1, "areturn");
            });
            self.emit_local_access("load", source);
            emit!(self, "{call}");
            self.push_type(target);
        } else {
            self.emit_if_else_with(
                |g, else_label| g.test_type(source, target, else_label),
                |g| g.load_cast(source, target),
                |g| g.push_default(target, is_null),
            );
        }
        is_null
    }

    fn push_default(&mut self, value_type: Type, is_null: bool) {
        if is_null {
            emit!(self, "aconst_null");
            self.push_type(value_type);
        } else {
            self.load_input(value_type);
        }
    }

    /// Returns a local that has received `reference` through helpers, fields, containers and merges.
    fn copy_indirectly(&mut self, mut reference: Local) -> Local {
        let value_type = reference.value_type;
        while self.is_one_in(2) {
            match self.random.u8(..8) {
                0..2 => {
                    let call = self.declare_helper(&[value_type], value_type, |g, parameters, _| {
                        let copy = g.copy_indirectly(parameters[0]);
                        g.load_local(copy);
                        g.emit_consuming(1, "areturn");
                    });
                    self.load_local(reference);
                    emit!(self, "{call}");
                }
                2..5 => {
                    self.load_local(reference);
                    let (object, load_field) = self.store_in_new_object();
                    if self.is_one_in(2) {
                        // A second store keeps the first from being forwarded before scalar replacement.
                        self.emit_conditionally(Self::branch_on_phase, |g| {
                            g.load_local(object);
                            g.load_local(reference);
                            g.emit_consuming(2, load_field.replacen("get", "put", 1));
                        });
                    }
                    self.emit_local_access("load", object);
                    emit!(self, "{load_field}");
                    self.push_type(value_type);
                }
                5..7 => self.emit_if_else_with(
                    Self::branch_on_phase,
                    |g| g.load_local(reference),
                    |g| if g.is_one_in(2) { g.load_local(reference) } else { g.load_input(value_type) },
                ),
                _ => {
                    let (wrap, unwrap) = self.pick_containers(1, value_type);
                    self.load_local(reference);
                    emit!(self, "{wrap} {unwrap}");
                }
            }
            reference = self.declare_local(true);
        }
        reference
    }
}
