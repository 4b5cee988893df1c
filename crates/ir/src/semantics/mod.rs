//! Semantics of pure operations: adapters from typed Rust functions to slots.

mod int_range;
mod reciprocal;

pub use int_range::IntRange;
pub use reciprocal::compute_reciprocal;
pub(crate) use reciprocal::{compute_remainder, divide_by_reciprocal};

/// A type whose values occupy the low bits of a slot.
pub trait SlotValue: Copy {
    fn from_slot(bits: u64) -> Self;
    fn to_slot(self) -> u64;
    /// The bits as an immediate holds them: 32-bit values are sign-extended.
    #[inline]
    fn to_constant(self) -> i64 {
        if size_of::<Self>() == 8 { self.to_slot() as i64 } else { (self.to_slot() as i32).into() }
    }
}

macro_rules! impl_slot_value {
    ($($type:ty: $from:expr, $to:expr;)*) => {$(
        impl SlotValue for $type {
            #[inline(always)]
            fn from_slot(bits: u64) -> Self {
                $from(bits)
            }
            #[inline(always)]
            fn to_slot(self) -> u64 {
                $to(self)
            }
        }
        impl OpResult for $type {
            type Value = Self;
            #[inline(always)]
            fn into_value(self) -> Option<Self> {
                Some(self)
            }
        }
    )*};
}

impl_slot_value! {
    bool: |bits| bits & 1 != 0, u64::from;
    i8: |bits| bits as i8, |value| u64::from(value as u32);
    i16: |bits| bits as i16, |value| u64::from(value as u32);
    u16: |bits| bits as u16, u64::from;
    i32: |bits| bits as i32, |value| u64::from(value as u32);
    u32: |bits| bits as u32, u64::from;
    i64: |bits| bits as i64, |value| value as u64;
    u64: u64::from, u64::from;
    f32: |bits| f32::from_bits(bits as u32), |value: f32| value.to_bits().into();
    f64: f64::from_bits, f64::to_bits;
}

/// A value, or an `Option` of one if the operation can fail.
pub trait OpResult {
    type Value: SlotValue;
    fn into_value(self) -> Option<Self::Value>;
}

impl<T: SlotValue> OpResult for Option<T> {
    type Value = T;
    #[inline(always)]
    fn into_value(self) -> Option<T> {
        self
    }
}

/// A function of one or two slots.
pub trait Semantics<Parameters, T> {
    fn evaluate_slots(self, a: u64, b: u64) -> Option<T>;
}

impl<A: SlotValue, R: OpResult, F: FnOnce(A) -> R> Semantics<(A, R), R::Value> for F {
    #[inline(always)]
    fn evaluate_slots(self, a: u64, _: u64) -> Option<R::Value> {
        self(A::from_slot(a)).into_value()
    }
}

impl<A: SlotValue, B: SlotValue, R: OpResult, F: FnOnce(A, B) -> R> Semantics<(A, B, R), R::Value> for F {
    #[inline(always)]
    fn evaluate_slots(self, a: u64, b: u64) -> Option<R::Value> {
        self(A::from_slot(a), B::from_slot(b)).into_value()
    }
}

#[cfg(test)]
const EDGE_CASES: [i32; 14] =
    [i32::MIN, i32::MIN + 1, -65536, -7, -1, 0, 1, 2, 3, 7, 641, 1 << 30, i32::MAX - 1, i32::MAX];
