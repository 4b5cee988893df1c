//! One-byte opcodes, for [`Dispatch::ByteToken`](crate::Dispatch::ByteToken).
//!
//! A token has 16 bits, so the number of operations does not limit the other dispatch techniques. Here the fixed
//! superinstructions are numbered again, without the operations whose rows are marked `as_rare`. Those are encoded with
//! their operands as usual, but with opcode 0, which exits to the slow path.

use unstack_translate::Machine;

use crate::{Form, get_fixed_superinstructions};

/// The opcode of each token in `table`, which has `N` entries.
const fn assign_opcodes<const N: usize>(table: &[&[Form]]) -> [u8; N] {
    let (mut opcodes, mut last_opcode, mut token) = ([0; N], 0u8, 1);
    while token < N {
        if !matches!(table[token], [form] if form.op.get_descriptor().is_rare) {
            last_opcode = last_opcode.checked_add(1).expect("more than 256 one-byte opcodes: mark a row `as_rare`");
            opcodes[token] = last_opcode;
        }
        token += 1;
    }
    opcodes
}

/// The opcode of each fixed superinstruction of `machine`, indexed by token.
#[inline]
pub const fn get_byte_opcodes(machine: Machine) -> &'static [u8] {
    const REGISTER: &[&[Form]] = get_fixed_superinstructions(Machine::Register);
    const STACK: &[&[Form]] = get_fixed_superinstructions(Machine::Stack);
    match machine {
        Machine::Register => &const { assign_opcodes::<{ REGISTER.len() }>(REGISTER) },
        Machine::Stack => &const { assign_opcodes::<{ STACK.len() }>(STACK) },
    }
}

/// Reorders `handlers`, which are indexed by token. An unused opcode gets the handler of token 0.
pub const fn index_by_byte_opcode<T: Copy>(machine: Machine, handlers: &[T]) -> [T; 256] {
    let (opcodes, mut table, mut token) = (get_byte_opcodes(machine), [handlers[0]; 256], 1);
    while token < handlers.len() {
        if opcodes[token] != 0 {
            table[opcodes[token] as usize] = handlers[token];
        }
        token += 1;
    }
    table
}

#[cfg(test)]
mod tests {
    use unstack_ir::Op;

    use super::*;

    const COMMON: &[Form] = &[Form::from_op(Op::Add)];
    const RARE: &[Form] = &[Form::from_op(Op::FloatRem)];

    #[test]
    fn rare_operations_use_no_opcodes() {
        let table = [&[&[][..]], &[RARE; 300][..], &[COMMON; 255]].concat();
        let opcodes = assign_opcodes::<556>(&table);
        assert_eq!(opcodes[..301], [0; 301]);
        assert!(opcodes[301..].iter().copied().eq(1..=255));
    }

    #[test]
    #[should_panic(expected = "mark a row `as_rare`")]
    fn too_many_common_operations_are_rejected() {
        assign_opcodes::<257>(&[COMMON; 257]);
    }

    #[test]
    fn each_opcode_selects_its_own_handler_or_the_slow_path() {
        for machine in [Machine::Register, Machine::Stack] {
            let table = get_fixed_superinstructions(machine);
            let tokens = index_by_byte_opcode(machine, &Vec::from_iter(0..table.len()));
            for (token, forms) in table.iter().enumerate() {
                let is_rare = forms.iter().any(|form| form.op.get_descriptor().is_rare);
                assert_eq!(tokens[usize::from(get_byte_opcodes(machine)[token])], if is_rare { 0 } else { token });
            }
        }
    }
}
