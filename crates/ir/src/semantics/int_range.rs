//! Ranges of `int` values, which represent comparisons with constants and the optimizer's facts.

use unstack_classfile::Condition;

/// The `int`s from `first` to `last` inclusive. It may wrap around, so its complement is a range too. Never empty.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct IntRange {
    pub first: i32,
    pub last: i32,
}

impl IntRange {
    pub const ZERO: IntRange = IntRange { first: 0, last: 0 };
    pub const NOT_ZERO: IntRange = IntRange { first: 1, last: -1 };
    pub const BOOLEAN: IntRange = IntRange { first: 0, last: 1 };
    pub const CHAR: IntRange = IntRange { first: 0, last: 0xFFFF };
    pub const NON_NEGATIVE: IntRange = IntRange { first: 0, last: i32::MAX };

    /// The values `x` for which `x condition constant` is true, or `None` if it is true for all values or for none.
    pub fn from_condition(condition: Condition, constant: i32) -> Option<IntRange> {
        let range = |first, last| Some(IntRange { first, last });
        match condition {
            Condition::Eq => range(constant, constant),
            Condition::Lt => range(i32::MIN, constant.checked_sub(1)?),
            Condition::Gt => range(constant.checked_add(1)?, i32::MAX),
            Condition::Ne => IntRange::from_condition(Condition::Eq, constant).map(IntRange::to_complement),
            Condition::Ge => IntRange::from_condition(Condition::Lt, constant).map(IntRange::to_complement),
            Condition::Le => IntRange::from_condition(Condition::Gt, constant).map(IntRange::to_complement),
        }
    }

    pub fn to_complement(self) -> IntRange {
        IntRange { first: self.last.wrapping_add(1), last: self.first.wrapping_sub(1) }
    }

    #[inline(always)]
    fn get_width(self) -> u32 {
        self.last.wrapping_sub(self.first) as u32
    }

    #[inline(always)]
    pub fn contains(self, value: i32) -> bool {
        value.wrapping_sub(self.first) as u32 <= self.get_width()
    }

    /// Whether `other` is a subset of `self`.
    pub fn contains_range(self, other: IntRange) -> bool {
        u64::from(other.first.wrapping_sub(self.first) as u32) + u64::from(other.get_width()) <= self.get_width().into()
    }

    pub fn to_bits(self) -> i64 {
        (u64::from(self.get_width()) << 32 | u64::from(self.first as u32)) as i64
    }

    #[inline(always)]
    pub fn from_bits(bits: u64) -> IntRange {
        IntRange { first: bits as i32, last: (bits as i32).wrapping_add((bits >> 32) as i32) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::semantics::EDGE_CASES;

    #[test]
    fn int_range_matches_condition() {
        use Condition::*;
        for (value, constant) in EDGE_CASES.into_iter().flat_map(|value| EDGE_CASES.map(|constant| (value, constant))) {
            let order = value.cmp(&constant);
            let expected = [order.is_eq(), order.is_ne(), order.is_lt(), order.is_ge(), order.is_gt(), order.is_le()];
            for (condition, expected) in [Eq, Ne, Lt, Ge, Gt, Le].into_iter().zip(expected) {
                if let Some(range) = IntRange::from_condition(condition, constant) {
                    assert_eq!(IntRange::from_bits(range.to_bits() as u64).contains(value), expected);
                }
            }
        }
    }
}
