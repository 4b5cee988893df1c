//! The final form of a function's origins and frame states.

use std::mem::take;

use unstack_ir::{Function, Insn, Op, Origin};

use crate::graph::Graph;

/// Moves the frame state of each loop header from its `Nop` to the next instruction, so that it costs no dispatch.
pub fn attach_loop_headers(graph: &mut Graph) {
    let origins = &mut graph.function.origins;
    for block in &mut graph.blocks {
        let Some(&Insn { op: Op::Nop, origin: header, .. }) = block.insns.first() else { continue };
        if block.insns.len() > 1 {
            block.insns.remove(0);
        }
        let first = &mut block.insns[0];
        origins.push(Origin { loop_header: Some(header), ..origins[usize::from(first.origin)] });
        first.origin = origins.len() as u16 - 1;
    }
}

/// Most origins and frame states belong to instructions that later passes removed.
pub fn remove_unused_origins(function: &mut Function) {
    let (origins, mut frame_states) = (take(&mut function.origins), take(&mut function.frame_states));
    let (mut new_origins, mut new_frame_states) = (vec![None; origins.len()], vec![None; frame_states.len()]);
    let mut keep_origin = |index: u16, loop_header: Option<u16>| {
        let Some(&Origin { position, frame_state, .. }) = origins.get(usize::from(index)) else { return index };
        *new_origins[usize::from(index)].get_or_insert_with(|| {
            let frame_state = frame_state.map(usize::from).map(|frame_state| {
                *new_frame_states[frame_state].get_or_insert_with(|| {
                    function.frame_states.push(take(&mut frame_states[frame_state]));
                    function.frame_states.len() as u16 - 1
                })
            });
            function.origins.push(Origin { position, frame_state, loop_header });
            function.origins.len() as u16 - 1
        })
    };
    keep_origin(0, None);
    for insn in &mut function.insns {
        let loop_header = origins.get(usize::from(insn.origin)).and_then(|origin| origin.loop_header);
        let loop_header = loop_header.map(|header| keep_origin(header, None));
        insn.origin = keep_origin(insn.origin, loop_header);
    }
    function.origins.shrink_to_fit();
    function.frame_states.shrink_to_fit();
}
