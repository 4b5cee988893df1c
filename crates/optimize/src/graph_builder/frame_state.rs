//! Construction of frame states, and of the blocks that deoptimize with them.

use unstack_ir::{FrameState, FrameStateKind, FrameStateValue, Origin, ValueLocation};

use super::{GraphBuilder, Path, ProgramPoint};

/// The limit on the total number of frame state values, which could otherwise be quadratic in the method's size.
const MAX_FRAME_STATE_VALUES: usize = 200_000;

impl GraphBuilder<'_> {
    /// Creates an origin at `program_point`. `resume` gives the resume index and kind of its frame state, if any.
    pub fn create_origin(
        &mut self,
        program_point: &ProgramPoint,
        path: &Path,
        resume: Option<(usize, FrameStateKind)>,
    ) -> u16 {
        let frame_state = resume.filter(|_| !self.has_bailed_out).map(|(resume, kind)| {
            let live = if kind == FrameStateKind::Before {
                program_point.compute_live_in(resume)
            } else {
                program_point.compute_live_across()
            };
            let own_slots = live.iter().map(|(slot, is_reference)| (program_point.flatten_slot(slot), is_reference));
            let create_entry = |(slot, is_reference)| FrameStateValue {
                location: ValueLocation::Slot(slot),
                value: self.get_slot(path, slot),
                is_reference,
            };
            let mut values = Vec::with_capacity(program_point.outer_slots.len() + live.iter().count());
            values.extend(program_point.outer_slots.iter().copied().chain(own_slots).map(create_entry));
            self.frame_state_value_count += values.len();
            self.has_bailed_out |= self.frame_state_value_count > MAX_FRAME_STATE_VALUES;
            self.graph.function.frame_states.push(FrameState {
                resume_index: resume as u32,
                kind,
                values,
                virtual_objects: [].into(),
            });
            self.graph.function.frame_states.len() as u16 - 1
        });
        let origins = &mut self.graph.function.origins;
        // Origin 0 is shared by all instructions without a source position, so it must have no frame state.
        if origins.is_empty() {
            origins.push(Origin::default());
        }
        origins.push(Origin { position: program_point.get_position(), frame_state, loop_header: None });
        origins.len() as u16 - 1
    }

    /// Creates a block that deoptimizes to the baseline instruction at `resume_index`.
    pub fn create_deopt_block(&mut self, program_point: &ProgramPoint, path: &Path, resume_index: usize) -> u32 {
        let origin = self.create_origin(program_point, path, Some((resume_index, FrameStateKind::Before)));
        self.graph.new_deopt_block(origin)
    }

    pub fn emit_deoptimize(&mut self, program_point: &ProgramPoint, path: Path, resume_index: usize) {
        self.graph.get_block_mut(path.block).fallthrough =
            Some(self.create_deopt_block(program_point, &path, resume_index));
    }
}
