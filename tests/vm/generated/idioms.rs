//! Statement patterns that optimizations match, and that independent random choices would rarely produce.

use super::classes::{FIELDS, Invocation};
use super::generator::*;

impl Generator {
    pub fn emit_garbage_allocation(&mut self) {
        emit!(self, "invokestatic Probe allocateGarbage ()V");
    }

    /// Allocates an object and accesses its fields. It escapes only if a nested statement makes it.
    pub fn emit_non_escaping_object(&mut self) -> Option<()> {
        self.emit_call(|callee| callee.invocation == Invocation::Constructor)?;
        self.with_scope(|g| {
            let object = g.declare_local(true);
            g.method.locals.last_mut().unwrap().is_hidden = !g.is_one_in(3);
            for _ in 0..g.random.u8(1..4) {
                let (name, value_type, _) = g.pick_element(&FIELDS);
                let emit_body = |g: &mut Self| {
                    g.load_local(object);
                    g.push_value(get_stack_type(value_type));
                    g.emit_consuming(2, format_args!("putfield A {name} {value_type}"));
                };
                g.emit_part("", emit_body);
                if g.is_one_in(2) {
                    g.emit_conditionally(Self::emit_condition, emit_body);
                }
                if g.is_one_in(3) {
                    g.emit_garbage_allocation()
                } else {
                    g.emit_statement()
                }
                g.emit_part("", |g| {
                    g.emit_local_access("load", object);
                    emit!(g, "getfield A {name} {value_type}");
                    g.push_type(get_stack_type(value_type));
                    g.record_value();
                });
            }
        });
        Some(())
    }

    /// Swaps two locals, which in a loop is a cycle of copies.
    pub fn rotate_locals(&mut self) -> Option<()> {
        let first = self.pick_local(|local| !local.is_read_only)?;
        let second = self.pick_local(|local| {
            !local.is_read_only && local.value_type == first.value_type && local.slot != first.slot
        })?;
        self.load_local(first);
        self.load_local(second);
        self.method.stack.truncate(self.method.stack.len() - 2);
        [first, second].into_iter().for_each(|local| self.emit_local_access("store", local));
        Some(())
    }

    /// Several paths set a local and a flag, merge, and then branch on the flag.
    pub fn emit_correlated_branches(&mut self) -> Option<()> {
        let (local, [unset]) = (self.pick_local(|local| !local.is_read_only)?, self.create_labels());
        let emit_arm = |g: &mut Self| {
            g.assign_local(local);
            let flag = g.random.i32(0..2);
            g.push_int(flag);
        };
        self.emit_if_else(|g| g.emit_if_else(emit_arm, emit_arm), emit_arm);
        self.emit_consuming(1, format_args!("ifeq {unset}"));
        self.load_local(local);
        self.record_value();
        self.bind_label(unset);
        Some(())
    }
}
