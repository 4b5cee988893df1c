//! Subroutine inlining.
//!
//! A subroutine is inlined at each `jsr` to it, in a separate context, so that `ret` is an unconditional jump and
//! every slot has one type at every instruction.

use unstack_classfile::Kind;

use super::BaselineTranslator;
use crate::{Result, TranslateError};

/// One activation of a subroutine. Context 0 is the method itself.
#[derive(Clone, Copy, Default)]
pub(super) struct SubroutineContext {
    pub caller: u32,
    entry_bci: u32,
    return_bci: u32,
}

impl BaselineTranslator<'_> {
    /// The subroutine of `context` and its callers, innermost first.
    pub(super) fn iter_subroutines(&self, context: u32) -> impl Iterator<Item = (u32, SubroutineContext)> {
        let chain =
            std::iter::successors(Some(context), |&context_index| Some(self.contexts[context_index as usize].caller));
        chain
            .take_while(|&context_index| context_index != 0)
            .map(|context_index| (context_index, self.contexts[context_index as usize]))
    }

    pub(super) fn call_subroutine(&mut self, context: u32, entry_bci: u32, return_bci: u32) -> Result<()> {
        // Subroutines do not recurse, so one that is called again was exited by a jump.
        let caller = self
            .iter_subroutines(context)
            .find(|(_, subroutine)| subroutine.entry_bci == entry_bci)
            .map_or(context, |(_, subroutine)| subroutine.caller);
        let existing_index = self
            .contexts
            .iter()
            .position(|subroutine| (subroutine.caller, subroutine.return_bci) == (caller, return_bci));
        let context = existing_index.unwrap_or_else(|| {
            self.contexts.push(SubroutineContext { caller, entry_bci, return_bci });
            self.contexts.len() - 1
        });
        self.push_constant(0, Kind::Reference);
        self.stack.get_top_entries(1)?[0].subroutine = context as u32;
        self.emit_goto(context as u32, entry_bci);
        Ok(())
    }

    pub(super) fn return_from_subroutine(&mut self, context: u32, local: u16) -> Result<()> {
        let return_context = self
            .iter_subroutines(context)
            .find_map(|(context_index, _)| self.return_addresses.get(&(context_index, local)));
        let (_, subroutine) =
            self.iter_subroutines(*return_context.unwrap_or(&context)).next().ok_or(TranslateError::Unverified)?;
        self.emit_goto(subroutine.caller, subroutine.return_bci);
        Ok(())
    }
}
