//! Monitor instructions: those of the bytecode, those of a synchronized method, and the checks of structured locking.

use unstack_classfile::Kind;
use unstack_ir::{MonitorCheck, Op, Operand};

use super::BaselineTranslator;
use crate::Result;

impl BaselineTranslator<'_> {
    /// A `monitorenter` or `monitorexit` of the bytecode.
    pub(crate) fn emit_monitor_bytecode(&mut self, op: Op) -> Result<()> {
        // A synchronized method may exit its own monitor and enter it again.
        if op == Op::MonitorExit && self.lock_slot.is_none() {
            self.emit_monitor_check(MonitorCheck::BeforeExit)?;
        }
        self.emit_operation(op, None)?;
        if let Some(monitor_count_slot) = self.monitor_count_slot {
            self.stack.increment_local(monitor_count_slot, if op == Op::MonitorEnter { 1 } else { -1 });
        }
        Ok(())
    }

    /// Enters or exits the monitor of a synchronized method.
    pub(super) fn emit_method_monitor(&mut self, op: Op) -> Result<()> {
        let Some(lock_slot) = self.lock_slot else { return Ok(()) };
        self.stack.push(Operand::Register(lock_slot), Kind::Reference);
        self.emit_operation(op, None)
    }

    pub(super) fn emit_monitor_check(&mut self, check: MonitorCheck) -> Result<()> {
        let Some(monitor_count_slot) = self.monitor_count_slot else { return Ok(()) };
        self.stack.push(Operand::Register(monitor_count_slot), Kind::Int);
        self.stack.emit_op(Op::CheckMonitors, None)?.imm = check as i64;
        Ok(())
    }
}
