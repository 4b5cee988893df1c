//! Fault injection: errors and concurrent writes at a seeded visit of a site, inside regions whose handlers must run.
//!
//! `tests/drivers/Faults.java` counts the visits, and checks the regions' invariants after each round.

use super::generator::*;

/// A polling loop that misses the other thread's write ends after this many iterations, which take about a second.
const MAX_POLL_COUNT: i32 = 1 << 29;

impl Generator {
    /// Emits nested regions around a site that may fail.
    pub fn emit_failure_site(&mut self) -> Option<()> {
        self.require_initialized_stack()?;
        let depth = self.random.u8(1..4);
        self.nest_regions(depth, true, &|g| match g.random.u8(..4) {
            0 if g.features.has_errors => g.overflow_stack(),
            1 | 2 if g.features.has_errors => {
                let arguments = g.pick_visit();
                emit!(
                    g,
                    "{arguments} invokestatic Faults getArrayLength (II)I newarray 11 putstatic Probe garbage {OBJECT}"
                );
            }
            _ => {
                // This allocation fails when the driver has exhausted the heap.
                emit!(g, "bipush {} newarray 10 putstatic Probe garbage {OBJECT}", g.random.u8(..100));
                g.emit_statement();
            }
        });
        Some(())
    }

    /// Returns code that pushes a new site's number, and the visit at which it fails.
    fn pick_visit(&mut self) -> String {
        format!("ldc {} bipush {}", self.allocate_id(), self.random.u8(3..20))
    }

    fn nest_regions(&mut self, depth: u8, may_catch: bool, emit_body: &dyn Fn(&mut Self)) {
        if depth == 0 {
            return emit_body(self);
        }
        let emit_inner = |g: &mut Self| g.nest_regions(depth - 1, may_catch, emit_body);
        match self.random.u8(..4) {
            0 => self.emit_synchronized(emit_inner),
            1 if may_catch => {
                let class = self.pick_element(&["any", "java/lang/OutOfMemoryError", "java/lang/StackOverflowError"]);
                self.emit_try_catch(class, emit_inner);
            }
            _ => self.protect_with_finally(emit_inner),
        }
    }

    /// The finally block reads an object that does not escape, so an exception must materialize it.
    fn protect_with_finally(&mut self, emit_body: impl FnOnce(&mut Self)) {
        self.with_scope(|g| {
            let amount = g.random.i32(1..6);
            g.push_int(amount);
            let (object, load_field) = g.store_in_new_object();
            let update_balance = |g: &mut Self, operation: &str| {
                emit!(g, "getstatic Faults finallyBalance I");
                g.emit_local_access("load", object);
                emit!(g, "{load_field} {operation} putstatic Faults finallyBalance I");
            };
            update_balance(g, "iadd");
            g.emit_try_finally(emit_body, |g| update_balance(g, "isub"));
        });
    }

    /// Calls a recursion that is shallow except at one visit. Its frames have no effect that depends on their number.
    fn overflow_stack(&mut self) {
        let recursion = self.declare_helper(&[INT], "V", |g, parameters, call| {
            let ([end], depth) = (g.create_labels(), g.random.u8(..3));
            g.emit_local_access("load", parameters[0]);
            emit!(g, "ifeq {end}");
            g.nest_regions(depth, false, &|g| emit!(g, "iload_0 iconst_1 isub {call}"));
            g.bind_label(end);
            emit!(g, "return");
        });
        let arguments = self.pick_visit();
        let call = self.declare_helper(&[], "V", |g, _, _| {
            emit!(g, "{arguments} invokestatic Faults getVisitMask (II)I iconst_2 ior {recursion} return")
        });
        emit!(self, "{call}");
    }

    /// At one visit, loops until another thread sets a flag or clears a weak reference, and records the outcome.
    pub fn poll_other_thread(&mut self) -> Option<()> {
        self.features.has_polling.then_some(())?;
        let call = self.declare_helper(&[], INT, |g, _, _| {
            let ([header, changed], arguments) = (g.create_labels(), g.pick_visit());
            let [start] = g.create_labels();
            emit!(g, "{arguments} invokestatic Faults shouldPoll (II)Z ifne {start} iconst_1 ireturn");
            g.bind_label(start);
            let test = if g.is_one_in(2) {
                emit!(g, "invokestatic Background scheduleClearing ()Ljava/lang/ref/WeakReference;");
                g.push_type("Ljava/lang/ref/WeakReference;");
                let slot = g.declare_local(true).slot;
                let test = g.pick_element(&[
                    "ifnull",
                    "checkcast java/lang/String ifnull",
                    "instanceof java/lang/String ifeq",
                ]);
                format!("wide aload {slot} invokevirtual java/lang/ref/WeakReference get (){OBJECT} {test}")
            } else {
                emit!(g, "invokestatic Background scheduleFlags ()V");
                let load = g.pick_element(&[
                    "getstatic Background volatileFlags I",
                    "invokestatic java/lang/Thread onSpinWait ()V getstatic Background flags I",
                ]);
                format!("{load} {}", g.pick_element(&["ifne", "bipush 8 iand ifne", "i2b iflt"]))
            };
            g.push_int(MAX_POLL_COUNT);
            let counter = g.declare_local(true);
            g.bind_label(header);
            emit!(g, "{test} {changed}");
            g.increment_local(counter, -1);
            g.emit_local_access("load", counter);
            emit!(g, "ifgt {header} iconst_0 ireturn");
            g.bind_label(changed);
            emit!(g, "iconst_1 ireturn");
        });
        emit!(self, "{call}");
        self.push_type(INT);
        self.record_value();
        Some(())
    }
}
