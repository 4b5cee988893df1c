//! Control flow statements: jumps, loops, switches, handlers, locks and subroutines.

use super::generator::*;

/// The maximum number of executions of any instruction in one call.
const MAX_EXECUTION_COUNT: u32 = 64;

const CATCH_TYPES: [&str; 7] = [
    "any",
    "any",
    "java/lang/RuntimeException",
    "java/lang/ArithmeticException",
    "java/lang/NullPointerException",
    "java/lang/IndexOutOfBoundsException",
    "java/lang/IllegalStateException",
];

impl Generator {
    /// Emits a body that `guard` may jump over. The body need not complete normally.
    pub fn emit_conditionally(&mut self, guard: fn(&mut Self, Label), emit_body: impl FnOnce(&mut Self)) {
        let ([end], stack) = (self.create_labels(), self.method.stack.clone());
        guard(self, end);
        emit_body(self);
        self.method.stack = stack;
        self.bind_label(end);
    }

    /// Emits a conditional jump, return or throw, optionally followed by dead code.
    pub fn emit_abrupt_exit(&mut self) -> Option<()> {
        let Exits { labels, result, .. } = self.method.exits.clone();
        let jump = self
            .require_initialized_stack()
            .and_then(|()| self.try_pick_element(&labels))
            .filter(|_| !self.is_one_in(3));
        let rare_guard: fn(&mut Self, Label) = |g, end| {
            g.push_masked_int(3);
            g.emit_consuming(1, format_args!("ifne {end}"))
        };
        let (guard, original_stack) = (
            self.pick_element(&[Self::emit_condition, Self::branch_during_warm_up, rare_guard]),
            self.method.stack.clone(),
        );
        self.emit_conditionally(guard, |g| {
            match (jump, result) {
                (Some((label, stack)), _) => {
                    g.adjust_stack(&stack);
                    g.emit_goto(label)
                }
                (_, Some(result)) if g.is_one_in(2) => g.emit_return(result),
                _ => g.emit_throw(),
            }
            g.method.stack = original_stack;
            if g.is_one_in(4) && g.method.has_frames {
                let [dead] = g.create_labels();
                g.bind_label(dead);
                g.emit_statement();
            } else if g.is_one_in(4) && !g.method.has_frames {
                emit!(
                    g,
                    "{}",
                    g.pick_element(&["nop", "dup2_x2 ladd", "pop2 pop2 pop2 areturn", "monitorexit athrow"])
                );
            }
        });
        Some(())
    }

    pub fn emit_return(&mut self, result: Type) {
        if result == "V" {
            return emit!(self, "return");
        }
        self.push_value(get_stack_type(result));
        self.emit_consuming(1, format_args!("{}return", get_opcode_prefix(get_stack_type(result))));
    }

    fn emit_throw(&mut self) {
        match self.pick_element(&["IllegalStateException", "ArithmeticException", "Error", ""]) {
            "" => emit!(self, "aconst_null athrow"),
            class => emit!(self, "new java/lang/{class} dup invokespecial java/lang/{class} <init> ()V athrow"),
        }
    }

    /// Emits a counted loop of at most seven iterations, in one of the forms that compilers and obfuscators produce.
    pub fn emit_loop(&mut self, emit_body: impl FnOnce(&mut Self)) -> Option<()> {
        self.require_initialized_stack()?;
        let (count, execution_count) = (self.random.i32(1..8), self.method.execution_count);
        let start = self.pick_element(&[0, 0, 0, 0, 0, -3, i32::MIN + 4000, i32::MAX - 4000]);
        let step = self.pick_element(&[1, 1, 1, 1, -1, -1, 2, 300]);
        self.method.execution_count =
            Some(execution_count * 7).filter(|&execution_count| execution_count <= MAX_EXECUTION_COUNT)?;
        self.with_scope(|g| {
            let array = g
                .pick_local(|local| local.value_type.starts_with('['))
                .filter(|_| (start, step) == (0, 1) && g.is_one_in(2));
            let limit = match array {
                Some(array) => {
                    g.load_local(array);
                    Some(g.declare_local(true))
                }
                None if (start, step) == (0, 1) && g.is_one_in(2) => {
                    if g.is_one_in(2) {
                        g.push_masked_int(count);
                    } else {
                        g.load_input(INT);
                        emit!(g, "bipush 7 iand");
                    }
                    Some(g.declare_local(true))
                }
                None => None,
            };
            g.push_int(start);
            let counter = g.declare_local(true);
            // Jumps if the loop continues when `jumps_to_continue` is set, and otherwise if it ends.
            let emit_test = |g: &mut Self, jumps_to_continue: bool, target: Label| {
                g.load_local(counter);
                match limit {
                    Some(limit) => g.load_local(limit),
                    None => g.push_int(start + count * step),
                }
                let length = if array.is_some() { "arraylength " } else { "" };
                let comparison = [["le", "gt"], ["ge", "lt"]][usize::from(step > 0)][usize::from(jumps_to_continue)];
                g.emit_consuming(2, format_args!("{length}if_icmp{comparison} {target}"));
            };
            let [header, middle, next, bottom, end] = g.create_labels();
            g.method.exits.labels.extend([next, end].map(|label| (label, g.method.stack.clone())));
            let form = g.pick_element(&[
                LoopForm::TestFirst,
                LoopForm::TestFirst,
                LoopForm::JumpToTest,
                LoopForm::TestLast,
                LoopForm::Irreducible,
                LoopForm::ExceptionBackEdge,
            ]);
            let form = if form == LoopForm::ExceptionBackEdge && !g.method.stack.is_empty() {
                LoopForm::TestFirst
            } else {
                form
            };
            match form {
                LoopForm::TestFirst => {
                    g.bind_label(header);
                    emit_test(g, false, end)
                }
                LoopForm::JumpToTest => {
                    g.emit_goto(bottom);
                    g.bind_label(header)
                }
                LoopForm::TestLast => g.bind_label(header),
                LoopForm::Irreducible => {
                    g.emit_condition(middle);
                    g.bind_label(header);
                    g.emit_statements();
                    g.bind_label(middle)
                }
                LoopForm::ExceptionBackEdge => {
                    emit!(g, "aconst_null");
                    g.push_type(THROWABLE);
                    g.bind_label(header);
                    g.emit_consuming(1, "pop")
                }
            }
            emit_body(g);
            g.bind_label(next);
            g.increment_local(counter, step);
            match form {
                LoopForm::TestFirst => g.emit_goto(header),
                LoopForm::ExceptionBackEdge => {
                    emit_test(g, false, end);
                    emit!(g, "{bottom}:");
                    g.emit_throw();
                    emit!(g, "try {bottom} {end} {header} any");
                }
                _ => {
                    g.bind_label(bottom);
                    emit_test(g, true, header)
                }
            }
            g.bind_label(end);
        });
        self.method.execution_count = execution_count;
        Some(())
    }

    pub fn emit_loop_body(&mut self) {
        if self.is_one_in(2) {
            let idiom =
                self.pick_element(&[Self::rotate_locals, Self::emit_guarded_access, Self::emit_aliased_accesses]);
            self.emit_part("", |g| _ = idiom(g));
        }
        self.emit_statements();
    }

    /// Emits a body inside `depth` nested loops, or fewer if those would run too long.
    pub fn emit_nested_loops(&mut self, depth: u8, emit_body: &dyn Fn(&mut Self)) {
        if depth == 0 || self.emit_loop(|g| g.emit_nested_loops(depth - 1, emit_body)).is_none() {
            emit_body(self);
        }
    }

    pub fn emit_switch(&mut self) {
        let (arms @ [.., end], low) =
            (self.create_labels::<4>(), self.pick_element(&[0, 0, 1, -3, 1000, i32::MIN, i32::MAX - 7]));
        if self.is_one_in(4) {
            self.push_value(INT);
        } else {
            self.push_masked_int(7);
            self.push_int(low);
            self.emit_consuming(1, "iadd");
        }
        let default_label = self.pick_element(&arms);
        if self.is_one_in(2) {
            let targets: Vec<_> = (0..self.random.u8(1..9)).map(|_| self.pick_element(&arms).to_string()).collect();
            self.emit_consuming(1, format_args!("tableswitch {default_label} {low} {}", targets.join(",")));
        } else {
            let keys: std::collections::BTreeSet<_> = (low..=low + 7).chain([i32::MIN, -1, 65536, i32::MAX]).collect();
            let keys: Vec<_> = keys.into_iter().filter(|_| self.is_one_in(3)).collect();
            let cases: String = keys.iter().map(|key| format!(",{key}={}", self.pick_element(&arms))).collect();
            self.emit_consuming(1, format_args!("lookupswitch {default_label} -{cases}"));
        }
        for &arm in &arms[..3] {
            self.bind_label(arm);
            self.emit_statement();
            if !self.is_one_in(3) {
                self.emit_goto(end);
            }
        }
        self.bind_label(end);
    }

    /// Emits statements under handlers whose ranges may overlap without nesting.
    pub fn emit_overlapping_handlers(&mut self) -> Option<()> {
        self.require_initialized_stack()?;
        let boundaries = self.create_labels::<4>();
        for boundary in &boundaries[..3] {
            emit!(self, "{boundary}:");
            self.emit_statement();
        }
        emit!(self, "{}:", boundaries[3]);
        let handlers: Vec<_> = (0..self.random.u8(1..3))
            .map(|_| {
                let (try_start, try_end) = self.pick_element(&[(0, 3), (0, 3), (0, 2), (1, 3), (1, 2)]);
                (boundaries[try_start], boundaries[try_end], self.pick_element(&CATCH_TYPES))
            })
            .collect();
        self.emit_handlers(&handlers);
        Some(())
    }

    pub fn emit_try_catch(&mut self, class: &str, emit_body: impl FnOnce(&mut Self)) {
        let [try_start, try_end] = self.create_labels();
        emit!(self, "{try_start}:");
        emit_body(self);
        emit!(self, "{try_end}:");
        self.emit_handlers(&[(try_start, try_end, class)]);
    }

    /// Emits handlers that all resume at the current point.
    pub fn emit_handlers(&mut self, handlers: &[(Label, Label, &str)]) {
        let ([end], stack) = (self.create_labels(), self.method.stack.clone());
        for (try_start, try_end, class) in handlers {
            let [handler] = self.create_labels();
            self.emit_goto(end);
            self.method.stack = vec![THROWABLE];
            self.bind_label(handler);
            emit!(self, "try {try_start} {try_end} {handler} {class}");
            if self.is_one_in(6) {
                let [handled] = self.create_labels();
                emit!(self, "getstatic Probe round I iconst_1 iand ifeq {handled} athrow");
                self.bind_label(handled);
            }
            if self.is_one_in(4) {
                self.emit_consuming(1, "pop")
            } else {
                self.record_value()
            }
            if self.is_one_in(2) {
                self.record_locals(0);
            }
            self.emit_statement();
            self.adjust_stack(&stack);
        }
        self.bind_label(end);
    }

    pub fn emit_synchronized(&mut self, emit_body: impl FnOnce(&mut Self)) {
        self.with_scope(|g| {
            g.push_reference();
            let lock = g.declare_local(true);
            g.emit_local_access("load", lock);
            emit!(g, "dup invokestatic Faults trackLock ({OBJECT})V monitorenter");
            g.emit_try_finally(emit_body, |g| {
                g.emit_local_access("load", lock);
                emit!(g, "monitorexit");
            });
        });
    }

    /// The body may end only normally or by an exception.
    pub fn emit_try_finally(&mut self, emit_body: impl FnOnce(&mut Self), emit_finally: impl Fn(&mut Self)) {
        self.with_scope(|g| {
            let ([try_start, try_end, handler, end], stack) = (g.create_labels(), g.method.stack.clone());
            g.method.exits = Exits::default();
            emit!(g, "{try_start}:");
            emit_body(g);
            emit!(g, "{try_end}:");
            emit_finally(g);
            emit!(g, "goto {end}");
            g.method.stack = vec![THROWABLE];
            g.bind_label(handler);
            emit_finally(g);
            emit!(g, "athrow try {try_start} {try_end} {handler} any");
            g.method.stack = stack;
            g.bind_label(end);
        });
    }

    /// Declares a subroutine, whose callers may keep values of different types in the slots that it does not access.
    pub fn emit_subroutine(&mut self) -> Option<()> {
        self.require_initialized_stack().filter(|()| !self.method.has_frames)?;
        let ([entry, after], execution_count) = (self.create_labels(), self.method.execution_count);
        self.method.execution_count =
            Some(execution_count * 8).filter(|&execution_count| execution_count <= MAX_EXECUTION_COUNT)?;
        self.emit_goto(after);
        self.with_scope(|g| {
            g.method.exits = Exits { result: g.method.exits.result, ..Exits::default() };
            let address = Local { slot: g.reserve_slots(1), value_type: OBJECT, is_read_only: true, is_hidden: true };
            g.bind_label(entry);
            let shuffles = ["dup", "iconst_0 swap"];
            let shuffle = g.try_pick_element(&shuffles).filter(|_| g.is_one_in(4));
            shuffle.iter().for_each(|code| emit!(g, "{code}"));
            g.emit_local_access("store", address);
            shuffle.iter().for_each(|_| emit!(g, "pop"));
            g.emit_statements();
            emit!(g, "{}ret {}", if address.slot > 255 { "wide " } else { "" }, address.slot);
        });
        self.method.execution_count = execution_count;
        self.bind_label(after);
        self.with_scope(|g| {
            g.method.next_slot = g.method.max_locals;
            g.method.exits.subroutines.push((entry, g.method.stack.clone()));
            for _ in 0..2 {
                g.with_scope(|g| {
                    let start_index = g.method.locals.len();
                    g.declare_random_local();
                    g.call_subroutine();
                    g.emit_statement();
                    g.record_locals(start_index);
                });
            }
        });
        Some(())
    }

    pub fn call_subroutine(&mut self) -> Option<()> {
        self.require_initialized_stack()?;
        let ((entry, stack), original_stack) =
            (self.try_pick_element(&self.method.exits.subroutines.clone())?, self.method.stack.clone());
        self.adjust_stack(&stack);
        emit!(self, "{} {entry}", if self.is_one_in(5) { "jsr_w" } else { "jsr" });
        self.adjust_stack(&original_stack);
        Some(())
    }

    /// Calls any method, this one and later ones included, as often as the driver allows in a round.
    pub fn emit_recursive_call(&mut self) -> Option<()> {
        let callee = self.try_pick_element(&self.callees.clone())?;
        self.emit_conditionally(
            |g, end| emit!(g, "invokestatic Probe mayRecurse ()Z ifeq {end}"),
            |g| {
                let result = g.emit_invocation(&callee);
                g.consume_result(result);
            },
        );
        Some(())
    }
}

#[derive(Clone, Copy, PartialEq)]
enum LoopForm {
    TestFirst,
    JumpToTest,
    TestLast,
    Irreducible,
    ExceptionBackEdge,
}
