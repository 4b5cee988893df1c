//! The printer of a test case's output: the usual listing, with each instruction's frame state after a semicolon.
//!
//! ```text
//! Deoptimize                  ; resumes at main:exit {total=r0}
//! r1 = GetField32 a0, 8       ; deoptimizes to main:loop {&box=a0}
//! CallStatic (), log          ; during main:entry+1 > inner:entry {&point=Point#0, #0.8=r1}
//! ```
//!
//! A position is a block and a number of baseline instructions after its label, preceded by the positions of inlined
//! calls. `Point#0` is a virtual object, and `#0.8` is its field at offset 8. A loop header's frame state is omitted.

use unstack_ir::{
    Flags, FrameState, FrameStateKind, Function, ImmediateKind, Insn, Op, Operand, Reg, Symbolizer, ValueLocation,
};

use crate::mock_vm::MockVm;

impl Symbolizer for MockVm {
    fn symbolize_immediate(&self, _: usize, insn: &Insn) -> Option<String> {
        let id = match insn.op.get_descriptor().immediate_kind {
            ImmediateKind::Class | ImmediateKind::Method => insn.imm,
            _ if insn.op == Op::IfNotMethod => insn.imm >> 32,
            _ if insn.op == Op::GetStatic32 && insn.imm as usize <= self.symbols.len() => insn.imm,
            _ => return None,
        };
        Some(self.get_name(id as u32).into())
    }
}

pub fn format_function(vm: &MockVm, function: &Function) -> String {
    let format_line = |(index, insn): (usize, &Insn)| {
        let text = format!("{index:2}  {}", function.format_insn(index, insn, vm));
        let Some(frame_state) = function.get_frame_state(insn).filter(|_| insn.op != Op::Nop) else {
            return text + "\n";
        };
        let usage = match frame_state.kind {
            FrameStateKind::During { .. } => "during",
            _ if insn.flags.contains(Flags::DEOPTIMIZES_ON_FAILURE) => "deoptimizes to",
            _ => "resumes at",
        };
        format!("{text:36} ; {usage} {}\n", format_frame_state(vm, function, insn, frame_state))
    };
    function.insns.iter().enumerate().map(format_line).collect()
}

fn format_frame_state(vm: &MockVm, function: &Function, insn: &Insn, frame_state: &FrameState) -> String {
    let (mut positions, mut variables) = (Vec::new(), Vec::new());
    let mut next = Some((function.origins[usize::from(insn.origin)].position.scope, frame_state.resume_index));
    while let Some((scope, index)) = next {
        let scope = function.scopes[usize::from(scope)];
        let method = vm.find_method(scope.method).unwrap();
        let &(label, start) = method.labels.iter().rfind(|label| label.1 <= index as usize).unwrap();
        let offset =
            if index as usize > start + 1 { format!("+{}", index as usize - start - 1) } else { String::new() };
        positions.insert(0, format!("{}:{label}{offset}", vm.get_name(method.id)));
        variables.extend(method.variables.iter().map(|&(name, slot)| (name, slot.add_slots(scope.frame_offset))));
        next = scope.caller.map(|caller| (caller.scope, caller.index));
    }
    // An argument of a call has no variable.
    let format_slot = |slot: Reg| match variables.iter().find(|variable| variable.1 == slot) {
        Some((name, _)) if *name != "&exception" => name,
        _ => "stack",
    };
    let values = frame_state.values.iter().map(|entry| {
        let value = match entry.value {
            Operand::Register(slot) => function.format_register(slot),
            Operand::Constant(value) => value.to_string(),
            Operand::Object(class) => vm.get_name(class).into(),
            Operand::VirtualObject(index) => {
                format!("{}#{index}", vm.get_name(frame_state.virtual_objects[usize::from(index)]))
            }
        };
        match entry.location {
            ValueLocation::Slot(slot) => format!("{}={value}", format_slot(slot)),
            ValueLocation::Field { object, offset, .. } => format!("#{object}.{offset}={value}"),
        }
    });
    format!("{} {{{}}}", positions.join(" > "), Vec::from_iter(values).join(", "))
}
