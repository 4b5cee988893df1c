//! Escape analysis and scalar replacement: an object whose register is used only as the base of field accesses is not
//! allocated, and its fields become registers. Deoptimization materializes it.

use bumpalo::collections::Vec;
use unstack_classfile::FieldType;
use unstack_ir::{Flags, FrameStateValue, Insn, MemoryAccess, MemoryKind, Op, Operand, Reg, ValueLocation};
use unstack_translate::select;

use crate::dead_code;
use crate::graph::Graph;

#[derive(Clone, Copy)]
struct VirtualField {
    object: Reg,
    offset: u32,
    register: Reg,
    /// The operation that stores to the field, if any instruction does.
    store: Option<Op>,
}

fn decode_field_access(insn: &Insn) -> Option<MemoryAccess> {
    insn.op.get_memory_access().filter(|access| access.kind == MemoryKind::Field)
}

pub fn replace_objects(graph: &mut Graph) {
    // Replacing one object can remove the only escape of the objects that were stored in its fields.
    for _ in 0..3 {
        if !replace_non_escaping(graph) {
            break;
        }
        dead_code::remove_dead_code(graph);
    }
}

/// Returns whether any object was replaced.
fn replace_non_escaping(graph: &mut Graph) -> bool {
    if graph.iter_insns().all(|insn| insn.op != Op::New) {
        return false;
    }
    let classes = graph.arena.alloc_slice_fill_copy(graph.register_count, None);
    graph
        .iter_insns()
        .filter(|insn| insn.op == Op::New)
        .for_each(|insn| classes[insn.dst.to_index()] = Some(insn.imm as u32));
    for insn in graph.iter_insns() {
        let is_plain = !insn.flags.contains(Flags::VOLATILE)
            && insn.op.get_descriptor().effect != unstack_ir::Effect::Synchronizes;
        let non_escaping_count = usize::from(decode_field_access(insn).is_some() && is_plain);
        insn.get_sources()[non_escaping_count..].iter().for_each(|source| classes[source.to_index()] = None);
    }
    if classes.iter().all(Option::is_none) {
        return false;
    }
    let is_replaced = |register: Reg| classes.get(register.to_index()).is_some_and(Option::is_some);

    let mut fields: Vec<VirtualField> = Vec::new_in(graph.arena);
    let accesses = Vec::from_iter_in(
        graph.iter_insns().filter(|insn| decode_field_access(insn).is_some() && is_replaced(insn.src[0])).copied(),
        graph.arena,
    );
    let find_field = |fields: &[VirtualField], insn: &Insn| {
        fields.iter().position(|candidate| (candidate.object, candidate.offset) == (insn.src[0], insn.imm as u32))
    };
    for insn in &accesses {
        let index = find_field(&fields, insn).unwrap_or_else(|| {
            fields.push(VirtualField {
                object: insn.src[0],
                offset: insn.imm as u32,
                register: graph.new_register(),
                store: None,
            });
            fields.len() - 1
        });
        if insn.dst == Reg::NONE {
            fields[index].store = Some(insn.op);
        }
    }

    for block in &mut graph.blocks {
        for insn in std::mem::replace(&mut block.insns, Vec::new_in(graph.arena)) {
            if insn.op == Op::New && is_replaced(insn.dst) {
                let own_fields = fields.iter().filter(|field| field.object == insn.dst);
                block.insns.extend(
                    own_fields.map(|field| {
                        Insn::new_constant(field.register, 0, 0).with_reference_result(field.is_reference())
                    }),
                );
            } else if let Some((access, index)) =
                decode_field_access(&insn).and_then(|access| Some((access, find_field(&fields, &insn)?)))
            {
                block.insns.push(to_register_access(&insn, access, fields[index]));
            } else {
                block.insns.push(insn);
            }
        }
    }

    for frame_state in &mut graph.function.frame_states {
        let (mut objects, existing_count) = (smallvec::SmallVec::<Reg, 4>::new(), frame_state.virtual_objects.len());
        for entry in &mut frame_state.values {
            if let Operand::Register(register) = entry.value
                && is_replaced(register)
            {
                let index = objects.iter().position(|&candidate| candidate == register).unwrap_or(objects.len());
                objects.extend((index == objects.len()).then_some(register));
                entry.value = Operand::VirtualObject((existing_count + index) as u16);
            }
        }
        frame_state.virtual_objects.extend(objects.iter().filter_map(|object| classes[object.to_index()]));
        for (object, register) in (existing_count as u16..).zip(objects) {
            frame_state.values.extend(fields.iter().filter(|field| field.object == register).filter_map(|field| {
                let location = ValueLocation::Field { object, store: field.store?, offset: field.offset };
                Some(FrameStateValue {
                    location,
                    value: Operand::Register(field.register),
                    is_reference: field.is_reference(),
                })
            }));
        }
    }
    true
}

impl VirtualField {
    fn is_reference(self) -> bool {
        self.store == Some(Op::PutFieldReference)
    }
}

/// The register instruction that replaces a load or store of `field`. A subword field is truncated when it is read.
fn to_register_access(insn: &Insn, access: MemoryAccess, field: VirtualField) -> Insn {
    match (access.is_store, access.field_type) {
        (true, FieldType::Boolean) => {
            Insn { op: Op::AndImm, imm: 1, ..Insn::new_move(field.register, insn.src[1], false, 0) }
        }
        (true, _) => Insn::new_move(field.register, insn.src[1], field.is_reference(), 0),
        (false, field_type) => {
            let op = if field_type == FieldType::Long {
                Op::Move
            } else {
                select::get_conversion_op(unstack_classfile::Kind::Int, field_type)
            };
            Insn { op, ..Insn::new_move(insn.dst, field.register, insn.has_reference_result(), 0) }
        }
    }
}
