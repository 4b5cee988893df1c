//! Operation descriptors: the columns of the table in `op.rs`, and the builder methods that its rows call.

use unstack_classfile::{Condition, FieldType};

use crate::Op;
use crate::semantics::IntRange;

/// The side effects of an instruction, in increasing order of strength.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Effect {
    /// No side effect: the instruction is dead code if its result is unused.
    None,
    /// May throw an exception.
    Throws,
    /// May write to the heap, or throw.
    Writes,
    /// Any side effect, including making other threads' writes visible.
    Synchronizes,
}

/// The control flow of an instruction that does not branch or throw.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum ControlKind {
    FallsThrough,
    /// Enters a callee, which returns to the next instruction.
    Calls,
    Terminates,
}

/// The kind of location that a load or store accesses.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum MemoryKind {
    Field,
    Static,
    Element,
}

/// A load or store that alias analysis tracks.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct MemoryAccess {
    pub kind: MemoryKind,
    /// One of the field types that the operation implements.
    pub field_type: FieldType,
    pub is_store: bool,
}

/// The meaning of an immediate.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum ImmediateKind {
    /// A number, an offset or an address.
    Number,
    Class,
    Method,
    /// The bits of an [`IntRange`].
    Range,
    /// The only value in a range: the low byte of its bits.
    IncludedValue,
    /// One more than the only value outside a range: the low byte of its bits.
    ExcludedValue,
    /// A result of [`compute_reciprocal`](crate::semantics::compute_reciprocal).
    Reciprocal,
}

/// The operation that replaces a binary operation with a constant operand, and the conversion of that constant.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum ImmediateForm {
    /// The immediate is the constant, if that fits in 32 bits.
    Plain(Op),
    Negated(Op),
    /// The immediate is the bits of the constant that are in the mask.
    Masked(Op, u8),
    Reciprocal(Op),
    /// A branch on the range of values that satisfy the condition.
    RangeTest(Condition),
}

/// The branch with the opposite condition.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Inverse {
    SameOperands(Op),
    SwappedOperands(Op),
    /// The same operation, with the complement of its range.
    ComplementRange,
}

/// The operation that computes the condition of a branch as a value, for if-conversion.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum ValueForm {
    /// The result is nonzero if the branch is taken.
    NonzeroIfTaken(Op),
    ZeroIfTaken(Op),
    /// With swapped operands, the result is zero if the branch is taken.
    SwappedZeroIfTaken(Op),
}

/// Defines [`OpDescriptor`] from entries of the form `column: type = default, builder(parameters) => value`.
macro_rules! define_columns {
    ($($(#[$doc:meta])* $column:ident: $type:ty = $default:expr
        $(, $builder:ident($($parameter:ident: $parameter_type:ty)?) => $value:expr)*;)*
    ) => {
        /// The operands, control flow, side effects and other properties of an operation.
        #[derive(Clone, Copy, Debug)]
        pub struct OpDescriptor {
            $($(#[$doc])* pub $column: $type,)*
        }

        #[allow(clippy::wrong_self_convention, reason = "a builder is a constant function of a `Copy` value")]
        impl OpDescriptor {
            pub(crate) const DEFAULT: OpDescriptor = OpDescriptor { $($column: $default,)* };

            $($(pub(crate) const fn $builder(self, $($parameter: $parameter_type)?) -> OpDescriptor {
                OpDescriptor { $column: $value, ..self }
            })*)*
        }
    };
}

define_columns! {
    // Operands.
    has_result: bool = false, with_result() => true;
    source_count: usize = 0, with_sources(count: usize) => count;
    /// The size of the immediate in bytes. Sizes 1 and 2 are unsigned.
    immediate_size: usize = 0, with_imm(size: usize) => size;
    immediate_kind: ImmediateKind = ImmediateKind::Number, with_imm_kind(kind: ImmediateKind) => kind;
    /// The instruction also reads a list of consecutive registers.
    has_list: bool = false, with_list() => true;
    /// The number of 64-bit sources, counted from the last. Only pure operations read other sources at that width.
    wide_source_count: usize = 0, with_wide_sources(count: usize) => count;
    has_double_sources: bool = false, with_f64_sources() => true;
    may_return_double: bool = false, with_f64_result() => true;
    /// Even in stack code, the instruction encodes its sources and does not pop them.
    has_explicit_sources: bool = false, with_explicit_sources() => true;
    /// Even in stack code, the instruction encodes its result slot and does not push the result.
    has_explicit_result: bool = false, with_explicit_result() => true;

    // Control flow.
    control: ControlKind = ControlKind::FallsThrough,
        as_call() => ControlKind::Calls,
        as_terminator() => ControlKind::Terminates;
    is_branch: bool = false, with_target() => true;
    is_switch: bool = false, as_switch() => true;
    is_return: bool = false, as_return() => true;
    /// The callee depends on the class of the receiver.
    is_virtual_call: bool = false, as_virtual() => true;

    // Effects.
    effect: Effect = Effect::None,
        may_throw() => Effect::Throws,
        may_write() => Effect::Writes,
        may_synchronize() => Effect::Synchronizes;
    /// Although `effect` keeps the instruction from being removed or moved, it throws no exception.
    never_throws: bool = false, without_exceptions() => true;
    /// A thread may block in the instruction indefinitely, so that invalidation cannot wait for it to finish.
    may_block: bool = false, as_blocking() => true;
    memory_access: Option<MemoryAccess> = None, with_access(access: MemoryAccess) => Some(access);
    /// The instruction throws if its first source is null.
    throws_on_null: bool = false, with_null_check() => true;
    /// The instruction accesses its first source, and can fail only if that is null.
    throws_only_on_null: bool = false, without_other_checks() => true;
    /// The instruction tests its source against a class, which it does not resolve if the source is null.
    is_type_test: bool = false, as_type_test() => true;

    // Facts for the optimizer.
    /// The result is the source.
    is_copy: bool = false, as_copy() => true;
    /// The result is the immediate.
    is_constant: bool = false, as_constant() => true;
    is_commutative: bool = false, as_commutative() => true;
    /// The immediate for which the result is the source.
    identity: Option<i8> = None, with_identity(immediate: i8) => Some(immediate);
    /// A range that contains the low 32 bits of the result.
    result_range: Option<IntRange> = None, with_result_in(range: IntRange) => Some(range);
    /// The result is a new object whose exact class is the immediate.
    is_allocation: bool = false, as_allocation() => true;
    /// The result is a property of the sources that no store changes, so value numbering may reuse it.
    is_immutable_load: bool = false, as_immutable() => true;
    /// Although the operation is not pure, LICM may hoist it out of any loop in which its sources are invariant.
    is_hoistable: bool = false, as_hoistable() => true;
    /// The values of the source for which a branch without an immediate is taken.
    taken_range: Option<IntRange> = None, taken_in(range: IntRange) => Some(range);

    // Related operations.
    immediate_form: Option<ImmediateForm> = None, with_imm_form(form: ImmediateForm) => Some(form);
    inverse: Option<Inverse> = None, with_inverse(inverse: Inverse) => Some(inverse);
    value_form: Option<ValueForm> = None, with_value_form(form: ValueForm) => Some(form);
    /// The forms with a shorter immediate, in order of preference, for code with one-byte opcodes.
    short_forms: &'static [Op] = &[], with_short_forms(forms: &'static [Op]) => forms;

    // Encoding.
    /// The operation has no one-byte opcode, so code with one-byte opcodes executes it on the slow path.
    is_rare: bool = false, as_rare() => true;
    /// The operation may be part of a superinstruction. One that always calls the runtime gains nothing from that.
    is_fusible: bool = true, as_unfusible() => false;
}

impl OpDescriptor {
    /// Whether the immediate of this short form can represent `imm`, the immediate of its long form.
    pub fn can_encode_immediate(&self, imm: i64) -> bool {
        let range = IntRange::from_bits(imm as u64);
        let fits = |value: i64| matches!(value >> (8 * self.immediate_size - 1), 0 | -1);
        let is_single_value = |range: IntRange| range.first == range.last;
        match self.immediate_kind {
            ImmediateKind::IncludedValue => is_single_value(range) && fits(range.first.into()),
            ImmediateKind::ExcludedValue => is_single_value(range.to_complement()) && fits(range.first.into()),
            _ => fits(imm),
        }
    }
}
