//! The baseline translator, from bytecode to IR.
//!
//! [`translate_method`] produces baseline code in one pass over a verified method. It needs no VM: instructions that
//! need resolution are marked as unresolved. `unstack-optimize` later builds better code from such translations and
//! their execution counts.
//!
//! ```
//! use unstack_classfile::ClassFile;
//! use unstack_translate::{TranslateOptions, translate_method};
//!
//! // class A { static int f(int x) { return x * 3 + x; } }
//! let mut bytes = b"\xCA\xFE\xBA\xBE\0\0\0\x3D\0\x08\
//!     \x01\0\x01A\x07\0\x01\x01\0\x10java/lang/Object\x07\0\x03\x01\0\x01f\x01\0\x04(I)I\x01\0\x04Code\
//!     \0\x20\0\x02\0\x04\0\0\0\0\0\x01\0\x08\0\x05\0\x06\0\x01\0\x07\0\0\0\x12\0\x02\0\x01\0\0\0\x06".to_vec();
//! bytes.extend([0x1A, 0x06, 0x68, 0x1A, 0x60, 0xAC, 0, 0, 0, 0, 0, 0]);
//!
//! let class = ClassFile::from_bytes(&bytes)?;
//! let function = translate_method(&class, &class.methods[0], TranslateOptions::default())?;
//! assert_eq!(function.to_string(), "   0  r0 = MulImm a0, 3\n   1  r0 = Add r0, a0\n   2  Return r0\n");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![forbid(unsafe_code)]

mod blocks;
mod bytecodes;
mod operand_stack;
mod passes;
pub mod select;
mod structured_locking;

use std::cell::RefCell;

use bumpalo::Bump;
use unstack_classfile::{ClassFile, DecodeError, FormatError, Member, access};
use unstack_ir::Function;

pub use passes::{Machine, Pass, Passes};

/// Options of the baseline translator.
#[derive(Clone, Copy, Debug, Default)]
pub struct TranslateOptions {
    pub machine: Machine,
    pub passes: Passes,
    /// Begin each block with an `IncrementCounter`.
    pub emits_counters: bool,
    /// The class belongs to the JDK, so its `boolean` results are always 0 or 1, and its locking is structured.
    pub is_trusted: bool,
}

/// A translation failure. Only `TooManySlots` and `TooManySubroutines` can occur for verified code.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum TranslateError {
    #[error(transparent)]
    Format(#[from] FormatError),
    #[error(transparent)]
    Decode(#[from] DecodeError),
    #[error("the method has no Code attribute, or its bytecode fails verification")]
    Unverified,
    #[error("the method needs more than 65,000 frame slots")]
    TooManySlots,
    #[error("the method's subroutines expand to more than 4 million instructions")]
    TooManySubroutines,
}

type Result<T> = std::result::Result<T, TranslateError>;

/// An arena that has grown beyond this size is freed after use instead of being reused.
const MAX_RETAINED_ARENA_BYTES: usize = 256 << 10;

/// Runs `body` with this thread's arena, which is reset afterwards.
pub fn with_arena<T>(body: impl FnOnce(&Bump) -> T) -> T {
    thread_local!(static ARENA: RefCell<Bump> = RefCell::default());
    ARENA.with_borrow_mut(|arena| {
        let result = body(arena);
        if arena.allocated_bytes() > MAX_RETAINED_ARENA_BYTES {
            *arena = Bump::new();
        }
        arena.reset();
        result
    })
}

/// Translates a method of `class` that has code and has been verified.
pub fn translate_method(class: &ClassFile, method: &Member, options: TranslateOptions) -> Result<Function> {
    let code = method.get_code(&class.pool)?.ok_or(TranslateError::Unverified)?;
    let options = TranslateOptions { passes: options.passes.filter_by_machine(options.machine), ..options };
    with_arena(|arena| {
        let build = |counts_monitors| {
            blocks::BaselineTranslator::new(arena, class, method, code, options, counts_monitors)?.build_function()
        };
        let function = build(false)?;
        let is_synchronized = method.access & access::SYNCHRONIZED != 0;
        if options.is_trusted || structured_locking::is_structured(&function, is_synchronized) {
            Ok(function)
        } else {
            build(true)
        }
    })
}
