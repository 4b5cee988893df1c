//! The fixed superinstructions, which an engine has regardless of any profile.

use unstack_ir::{Op, with_operations};
use unstack_translate::Machine;

use crate::Form;

/// Passes the hand-written table entries of the `Register` or `Stack` engine to the macro `$consumer`, in brackets
/// and after any other tokens.
#[macro_export]
macro_rules! with_fixed_entries {
    (Stack $consumer:ident $($before:tt)*) => { $consumer! { $($before)* [] } };
    (Register $consumer:ident $($before:tt)*) => { $consumer! { $($before)* [
        // A call with the moves of its last arguments. An unresolved call may be quickened to any of these.
        Move, CallStatic;
        Move, Move, CallStatic;
        Move, Move, Move, CallStatic;
        Move, Move, Move, Move, CallStatic;
        Move, CallDirect;
        Move, Move, CallDirect;
        Move, Move, Move, CallDirect;
        Move, Move, Move, Move, CallDirect;
        Move, CallVirtual;
        Move, Move, CallVirtual;
        Move, Move, Move, CallVirtual;
        Move, Move, Move, Move, CallVirtual;
        Move, CallInterface;
        Move, Move, CallInterface;
        Move, Move, Move, CallInterface;
        Move, Move, Move, Move, CallInterface;
        Move, CallCached;
        Move, Move, CallCached;
        Move, Move, Move, CallCached;
        Move, Move, Move, Move, CallCached;
        Move, CallDynamic;
        Move, Move, CallDynamic;
        Move, Move, Move, CallDynamic;
        Move, Move, Move, Move, CallDynamic;
        Move, CallIntrinsic;
        Move, Move, CallIntrinsic;
        Move, Move, Move, CallIntrinsic;
        Move, Move, Move, Move, CallIntrinsic;
        // A constant operand of an operation that has no form with an immediate.
        Const, Sub;
        Const, LongCompare;
        Const, Load32;
        Const, Return;
        Const, ReturnBoolean;
        Const64, Mul;
        Const64, And;
        Const64, Xor;
        Const64, DoubleAdd;
        Const64, DoubleSub;
        Const64, DoubleMul;
        Const64, DoubleDiv;
    ] } };
}

/// The `flags` argument of [`Form::new`] for the letters of a table entry.
#[macro_export]
macro_rules! form_flags {
    () => { 0 };
    (a $($rest:ident)*) => { 1 + $crate::form_flags!($($rest)*) };
    (b $($rest:ident)*) => { 2 + $crate::form_flags!($($rest)*) };
    (c $($rest:ident)*) => { 3 + $crate::form_flags!($($rest)*) };
    (t) => { 4 };
}

/// Builds the table of fixed groups: the empty group, one group for each operation, then the entries in brackets.
macro_rules! build_table {
    ([$($entries:tt)*]) => { with_operations! { build_table [$($entries)*] } };
    ([$($($op:ident $(($($flag:ident)+))?),+;)*]
        pure { $($(#[$pure_doc:meta])* $pure:ident: $pure_shape:expr => $meaning:expr;)* }
        other { $($(#[$doc:meta])* $other:ident: $shape:expr;)* }
    ) => {
        &[
            &[],
            $(&[Form::from_op(Op::$pure)],)*
            $(&[Form::from_op(Op::$other)],)*
            $(&[$(Form::new(Op::$op, form_flags!($($($flag)+)?))),+],)*
        ]
    };
}

/// The superinstructions of `machine` that do not depend on a profile, starting at token 0.
pub const fn get_fixed_superinstructions(machine: Machine) -> &'static [&'static [Form]] {
    const REGISTER: &[&[Form]] = with_fixed_entries!(Register build_table);
    const STACK: &[&[Form]] = with_fixed_entries!(Stack build_table);
    match machine {
        Machine::Register => REGISTER,
        Machine::Stack => STACK,
    }
}
