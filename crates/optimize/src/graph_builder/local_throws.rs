//! Throw-to-jump conversion: a `Throw` whose handler is known, in its own scope or a caller's, becomes a jump.

use unstack_ir::Operand;
use unstack_translate::Pass;

use super::{GraphBuilder, Path, ProgramPoint};
use crate::ProfiledMethod;

impl GraphBuilder<'_> {
    /// The handler for `exception` at `index`: `Some(None)` if there is none, and `None` if that is unknown.
    pub fn find_handler(
        &self,
        path: &Path,
        baseline: &dyn ProfiledMethod,
        index: usize,
        exception: Operand,
    ) -> Option<Option<usize>> {
        let class = self.get_exact_class(path, exception)?;
        for handler in baseline.get_function().iter_handlers_at(index) {
            if handler.catch_type == 0 || self.vm.is_subtype(class, baseline.get_resolved_class(handler.catch_type)?) {
                return Some(Some(handler.target as usize));
            }
        }
        Some(None)
    }

    pub fn is_always_caught(&self, program_point: &ProgramPoint, path: &Path, exception: Operand) -> bool {
        let scopes = &self.graph.function.scopes;
        let positions = std::iter::successors(Some(program_point.get_position()), |position| {
            scopes[usize::from(position.scope)].caller
        });
        let mut handlers = positions.map_while(|position| {
            let baseline = self.vm.get_profiled_method(scopes[usize::from(position.scope)].method)?;
            self.find_handler(path, baseline, position.index as usize, exception)
        });
        self.passes.contains(Pass::JumpThreading) && handlers.any(|handler| handler.is_some())
    }
}
