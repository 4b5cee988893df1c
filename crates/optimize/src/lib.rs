//! The speculative optimizer: translates hot code again, from the baseline code and profiles of a method and its
//! callees.
//!
//! The graph builder makes one forward pass over the executed paths, assigns each value a virtual register, and folds
//! constants, eliminates checks and inlines calls. An unexecuted path or a failed speculation becomes a `Deoptimize`,
//! which rebuilds the baseline frames and resumes in them. An exception that may be caught also deoptimizes. Graph
//! passes follow, then slot allocation and block layout.

#![forbid(unsafe_code)]

mod block_layout;
mod check;
mod compiler_interface;
mod dead_code;
mod dominators;
mod escape_analysis;
mod frame_state_tables;
mod graph;
mod graph_builder;
mod guard_dependence;
mod if_conversion;
mod implicit_null_checks;
mod jump_threading;
mod licm;
mod liveness;
mod slot_allocation;

use unstack_ir::Function;
use unstack_translate::{Pass, Passes, with_arena};

pub use self::compiler_interface::{Callee, CompilerInterface, InliningPolicy, ProfiledMethod, ReceiverProfile};
use self::graph::Graph;

/// Builds optimized code that continues a frame of `baseline` at `entry`: 0, or for OSR a loop's `IncrementCounter`.
///
/// Returns `None` if the method exceeds a size limit of the graph builder. With `checks_ir`, panics if a pass produces
/// invalid IR.
pub fn optimize_method(
    vm: &dyn CompilerInterface,
    baseline: &'static dyn ProfiledMethod,
    entry: usize,
    passes: Passes,
    checks_ir: bool,
) -> Option<Function> {
    let checker = checks_ir.then(|| check::Checker {
        vm,
        entry_slots: baseline.get_liveness().compute_live_in(baseline.get_function(), entry).iter().collect(),
    });
    with_arena(|arena| {
        let mut graph = graph_builder::GraphBuilder::new(arena, vm, baseline, passes).build_graph(entry)?;
        let mut run_pass = |name: &str, is_enabled: bool, pass: fn(&mut Graph)| {
            if is_enabled {
                pass(&mut graph);
                checker.iter().for_each(|checker| checker.check_graph(&graph, name));
            }
        };
        run_pass("graph building", true, |_| {});
        run_pass("jump threading", passes.contains(Pass::JumpThreading), jump_threading::thread_jumps);
        run_pass("scalar replacement", passes.contains(Pass::ScalarReplacement), escape_analysis::replace_objects);
        run_pass("if-conversion", passes.contains(Pass::IfConversion), if_conversion::convert_branches);
        run_pass("loop-invariant code motion", passes.contains(Pass::Licm), licm::hoist_invariants);
        run_pass("removal of refinements", true, guard_dependence::remove_refinements);
        run_pass("slot allocation", true, slot_allocation::assign_slots);
        run_pass(
            "null check merging",
            passes.contains(Pass::CheckElimination),
            implicit_null_checks::make_checks_implicit,
        );
        run_pass("attachment of loop headers", true, frame_state_tables::attach_loop_headers);
        let function = block_layout::linearize_graph(graph, passes.contains(Pass::JumpThreading));
        checker.iter().for_each(|checker| checker.check_function(&function, "block layout"));
        Some(function)
    })
}
