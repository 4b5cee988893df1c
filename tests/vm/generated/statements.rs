//! Statements: code that preserves the types on the operand stack, which need not be empty.

use super::generator::*;

/// Each opcode, the number of stack words that it moves, and the number that it skips.
const STACK_SHUFFLES: [(&str, usize, usize); 9] = [
    ("pop", 1, 0),
    ("pop2", 2, 0),
    ("dup", 1, 0),
    ("dup_x1", 1, 1),
    ("dup_x2", 1, 2),
    ("dup2", 2, 0),
    ("dup2_x1", 2, 1),
    ("dup2_x2", 2, 2),
    ("swap", 1, 1),
];

const STATEMENT_RULES: [Rule<()>; 28] = [
    (10, |g, ()| Some(g.emit_expression_statement())),
    (10, |g, ()| g.pick_local(|local| !local.is_read_only).map(|local| g.assign_local(local))),
    (8, |g, ()| g.put_field()),
    (5, |g, ()| g.put_element()),
    (6, |g, ()| g.emit_call(|_| true).map(|result| g.consume_result(result))),
    (5, |g, ()| Some(g.emit_block())),
    (4, |g, ()| g.emit_non_escaping_object()),
    (6, |g, ()| g.emit_aliased_accesses()),
    (3, |g, ()| g.rotate_locals()),
    (3, |g, ()| g.emit_guarded_access()),
    (10, |g, ()| g.emit_guarded_loop()),
    (4, |g, ()| g.emit_failure_site()),
    (2, |g, ()| g.retarget_call_site()),
    (2, |g, ()| g.poll_other_thread()),
    (3, |g, ()| g.emit_correlated_branches()),
    (3, |g, ()| Some(g.emit_garbage_allocation())),
    (4, |g, ()| Some(g.shuffle_stack())),
    (4, |g, ()| g.method.stack.last().copied().filter(|top| NUMBERS.contains(top)).map(|top| g.apply_operator(top))),
    (4, |g, ()| Some(g.emit_if_else(Generator::emit_statements, Generator::emit_statements))),
    (3, |g, ()| Some(g.emit_conditionally(Generator::emit_condition, Generator::emit_statements))),
    (7, |g, ()| g.emit_loop(Generator::emit_loop_body)),
    (2, |g, ()| Some(g.emit_switch())),
    (6, |g, ()| g.emit_overlapping_handlers()),
    (4, |g, ()| g.emit_abrupt_exit()),
    (2, |g, ()| g.require_initialized_stack().map(|()| g.emit_synchronized(Generator::emit_statements))),
    (2, |g, ()| g.emit_subroutine()),
    (8, |g, ()| g.call_subroutine()),
    (1, |g, ()| g.emit_recursive_call()),
];

impl Generator {
    pub fn emit_statement(&mut self) {
        self.emit_part("", |g| g.apply_rule(&STATEMENT_RULES, ()));
    }

    pub fn emit_statements(&mut self) {
        (0..self.random.u8(1..4)).for_each(|_| self.emit_statement());
    }

    /// Makes the top of the stack part of the program's output.
    pub fn record_value(&mut self) {
        let top = self.method.stack.last().copied().filter(|top| !is_reference(top)).unwrap_or(OBJECT);
        self.emit_consuming(1, format_args!("invokestatic Probe note ({top})V"));
    }

    /// Some locals are left unread, and so are dead before their scope ends.
    pub fn record_locals(&mut self, start_index: usize) {
        for local in self.method.locals.clone().into_iter().skip(start_index) {
            if !self.is_one_in(if is_reference(local.value_type) { 2 } else { 4 }) {
                self.emit_part("", |g| {
                    g.load_local(local);
                    g.record_value()
                });
            }
        }
    }

    pub fn consume_value(&mut self) {
        let top = *self.method.stack.last().unwrap();
        match self.pick_local(|local| {
            !local.is_read_only && (local.value_type == top || local.value_type == OBJECT && is_reference(top))
        }) {
            _ if self.is_one_in(8) => self.emit_consuming(1, if count_words(top) == 2 { "pop2" } else { "pop" }),
            Some(local) if !self.is_one_in(3) => {
                self.method.stack.pop();
                self.emit_local_access("store", local);
            }
            _ => self.record_value(),
        }
    }

    pub fn consume_result(&mut self, result: Type) {
        if result != "V" {
            self.consume_value();
        }
    }

    /// Consumes and pushes values until the stack has these types.
    pub fn adjust_stack(&mut self, expected_types: &[Type]) {
        while !expected_types.starts_with(&self.method.stack) {
            self.consume_value();
        }
        expected_types[self.method.stack.len()..].iter().for_each(|value_type| self.push_value(value_type));
    }

    fn push_any_value(&mut self) {
        let value_type = self.pick_type();
        self.push_value(value_type);
    }

    fn emit_expression_statement(&mut self) {
        self.push_any_value();
        self.consume_value();
    }

    pub fn assign_local(&mut self, local: Local) {
        if local.value_type == INT && self.is_one_in(3) {
            let amount = self.pick_element(&[1, 1, -1, 3, 127, -128, 128, 32767, -32768]);
            return self.increment_local(local, amount);
        }
        if NUMBERS.contains(&local.value_type) && self.is_one_in(2) {
            self.load_local(local);
            self.apply_operator(local.value_type);
        } else {
            self.push_value(local.value_type);
        }
        self.method.stack.pop();
        self.emit_local_access("store", local);
    }

    fn put_field(&mut self) -> Option<()> {
        let value_type = self.pick_type();
        let (has_holder, field) = self.push_field_holder(value_type)?;
        if NUMBERS.contains(&value_type) && self.is_one_in(3) {
            emit!(self, "{}get{field}", if has_holder { "dup " } else { "" });
            self.push_type(value_type);
            self.apply_operator(value_type);
        } else {
            self.push_value(value_type);
        }
        self.emit_consuming(1 + usize::from(has_holder), format_args!("put{field}"));
        Some(())
    }

    fn put_element(&mut self) -> Option<()> {
        let value_type = self.pick_type();
        if value_type == "[I" {
            self.push_value(value_type);
            self.push_masked_int(1);
            self.push_value(value_type);
            self.push_masked_int(1);
            self.push_masked_int(3);
            self.emit_consuming(5, format_args!("invokestatic java/lang/System arraycopy ({OBJECT}I{OBJECT}II)V"));
            return Some(());
        }
        let opcode_prefix = self.push_array_and_index(value_type)?;
        if NUMBERS.contains(&value_type) && self.is_one_in(3) {
            emit!(self, "dup2 {opcode_prefix}aload");
            self.push_type(value_type);
            self.apply_operator(value_type);
        } else {
            self.push_value(value_type);
        }
        self.emit_consuming(3, format_args!("{opcode_prefix}astore"));
        Some(())
    }

    pub fn declare_random_local(&mut self) {
        self.push_any_value();
        self.declare_local(false);
    }

    fn emit_block(&mut self) {
        self.with_scope(|g| {
            let ([end], start_index) = (g.create_labels(), g.method.locals.len());
            g.with_scope(|g| {
                g.method.exits.labels.push((end, g.method.stack.clone()));
                (0..g.random.u8(1..3)).for_each(|_| g.declare_random_local());
                g.emit_statements();
                g.record_locals(start_index);
            });
            g.bind_label(end);
        });
    }

    /// Rearranges new values and those already on the stack.
    fn shuffle_stack(&mut self) {
        let original_stack = self.method.stack.clone();
        (0..self.random.u8(1..4)).for_each(|_| self.push_any_value());
        for _ in 0..4 {
            let (name, moved, skipped) = self.pick_element(&STACK_SHUFFLES);
            let mut stack = self.method.stack.clone();
            let Some((top, below)) = split_words(&mut stack, moved).zip(split_words(&mut stack, skipped)) else {
                continue;
            };
            let result = match name {
                "pop" | "pop2" => vec![],
                "swap" => [top, below].concat(),
                _ => [&top[..], &below, &top].concat(),
            };
            self.method.stack = stack;
            result.into_iter().for_each(|value_type| self.push_type(value_type));
            emit!(self, "{name}");
        }
        self.adjust_stack(&original_stack);
    }
}

/// Pops whole, initialized values of exactly `count` words.
fn split_words(stack: &mut Vec<Type>, mut count: usize) -> Option<Vec<Type>> {
    let mut popped_types = vec![];
    while count > 0 {
        popped_types.insert(0, stack.pop().filter(|&value_type| value_type != UNINITIALIZED)?);
        count = count.checked_sub(count_words(popped_types[0]))?;
    }
    Some(popped_types)
}
