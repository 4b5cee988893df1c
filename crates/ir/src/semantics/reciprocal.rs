//! Division by a constant, as a multiplication by its reciprocal.

/// Packs a `divisor` above 1 into the low half, and the multiplier that replaces division by it into the high half
/// (Granlund and Montgomery, "Division by Invariant Integers using Multiplication", 1994).
pub fn compute_reciprocal(divisor: i32) -> Option<i64> {
    (divisor > 1).then(|| ((((1u64 << compute_shift(divisor)) / divisor as u64 + 1) << 32) | divisor as u64) as i64)
}

#[inline(always)]
fn compute_shift(divisor: i32) -> u32 {
    32 + ((divisor - 1) as u32 | 1).ilog2()
}

#[inline(always)]
pub(crate) fn divide_by_reciprocal(dividend: i32, reciprocal: u64) -> i32 {
    let floor = i64::from(dividend).wrapping_mul((reciprocal >> 32) as i64) >> compute_shift(reciprocal as i32);
    (floor as i32).wrapping_sub(dividend >> 31)
}

#[inline(always)]
pub(crate) fn compute_remainder(dividend: i32, reciprocal: u64) -> i32 {
    dividend.wrapping_sub(divide_by_reciprocal(dividend, reciprocal).wrapping_mul(reciprocal as i32))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::semantics::EDGE_CASES;

    #[test]
    fn reciprocal_multiplication_matches_division() {
        for divisor in (2..2000).chain(EDGE_CASES).filter(|&divisor| divisor > 1) {
            let multiples = [i32::MAX / divisor * divisor, i32::MIN / divisor * divisor, divisor, -divisor];
            let neighbors = multiples
                .into_iter()
                .flat_map(|multiple| [multiple.wrapping_sub(1), multiple, multiple.wrapping_add(1)]);
            for dividend in neighbors.chain(EDGE_CASES) {
                let reciprocal = compute_reciprocal(divisor).unwrap() as u64;
                assert_eq!(divide_by_reciprocal(dividend, reciprocal), dividend / divisor, "{dividend} / {divisor}");
                assert_eq!(compute_remainder(dividend, reciprocal), dividend % divisor);
            }
        }
    }
}
