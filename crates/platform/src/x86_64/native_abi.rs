//! The x86-64 System V calling convention, for calls to a function whose signature is known only at run time.

use std::arch::naked_asm;

const INTEGER_REGISTER_COUNT: usize = 6;
const FLOAT_REGISTER_COUNT: usize = 8;
/// The number of argument words that are passed in registers. Later words are passed on the stack.
pub const REGISTER_COUNT: usize = INTEGER_REGISTER_COUNT + FLOAT_REGISTER_COUNT;

/// The kind of register that passes a scalar.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum RegisterClass {
    Integer,
    Float,
}

/// A return value or last parameter of any scalar type. It occupies one integer and one SSE register, and native code
/// uses the one for its declared type; so one function implements `GetIntField`, `GetDoubleField` and the others.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct AnyScalar(u64, f64);

impl AnyScalar {
    #[inline]
    pub fn new(bits: u64) -> AnyScalar {
        AnyScalar(bits, f64::from_bits(bits))
    }

    #[inline]
    pub fn get_bits(self, class: RegisterClass) -> u64 {
        if class == RegisterClass::Float { self.1.to_bits() } else { self.0 }
    }
}

/// Returns the index of each parameter in the word array of [`call_native_function`].
pub fn assign_words(parameters: impl Iterator<Item = RegisterClass>) -> Vec<usize> {
    let (mut integers, mut floats, mut stack) =
        (0..INTEGER_REGISTER_COUNT, INTEGER_REGISTER_COUNT..REGISTER_COUNT, REGISTER_COUNT..);
    parameters
        .filter_map(|class| {
            if class == RegisterClass::Float { floats.next() } else { integers.next() }.or_else(|| stack.next())
        })
        .collect()
}

/// Calls `function` with [`REGISTER_COUNT`] words from `words` in registers, and the next `stack_word_count` on the
/// stack.
///
/// # Safety
/// `words` must point to that many words, and they must be valid arguments for `function`.
#[unsafe(naked)]
pub unsafe extern "C" fn call_native_function(
    function: usize,
    words: *const u64,
    stack_word_count: usize,
) -> AnyScalar {
    naked_asm!(
        ".cfi_startproc",
        "push rbp; .cfi_def_cfa_offset 16; .cfi_offset rbp, -16",
        "mov rbp, rsp; .cfi_def_cfa_register rbp",
        "mov r11, rdi; mov r10, rsi",
        "lea rax, [8 * rdx]; sub rsp, rax; and rsp, -16",
        "2: sub rdx, 1; jb 3f",
        "mov rax, [r10 + 8 * rdx + 112]; mov [rsp + 8 * rdx], rax; jmp 2b",
        "3: mov rdi, [r10]; mov rsi, [r10 + 8]; mov rdx, [r10 + 16]",
        "mov rcx, [r10 + 24]; mov r8, [r10 + 32]; mov r9, [r10 + 40]",
        ".irp n, 0,1,2,3,4,5,6,7; movq xmm\\n, [r10 + 48 + 8 * \\n]; .endr",
        "call r11",
        "leave; .cfi_def_cfa rsp, 8",
        "ret",
        ".cfi_endproc",
    )
}

#[cfg(test)]
mod tests {
    use super::RegisterClass::{Float, Integer};
    use super::*;

    #[test]
    fn arguments_beyond_the_registers_are_passed_on_the_stack() {
        extern "C" fn join_digits(a: u64, b: f64, c: u64, d: u64, e: u64, f: u64, g: u64, h: u64, i: u64) -> f64 {
            [a, b as u64, c, d, e, f, g, h, i].into_iter().fold(0, |number, digit| 10 * number + digit) as f64
        }
        let indices = assign_words([Integer, Float].into_iter().chain([Integer; 7]));
        let mut words = [0; REGISTER_COUNT + 2];
        for (index, bits) in indices.into_iter().zip([1, 2f64.to_bits(), 3, 4, 5, 6, 7, 8, 9]) {
            words[index] = bits;
        }
        // SAFETY: `words` has the arguments of `join_digits`, two of them for the stack.
        let result = unsafe { call_native_function(join_digits as *const () as usize, words.as_ptr(), 2) };
        assert_eq!(f64::from_bits(result.get_bits(Float)), 123_456_789.0);
    }
}
