//! Intrinsics for `Math`, and for the inner loops of `BigInteger`.

use unstack_classfile::FieldType;
use unstack_heap::{ArrayView, Ref};
use unstack_runtime::Thread;

use super::adapter::{TypedIntrinsic, make_intrinsic};

/// The functions of `Math` and `StrictMath` whose results are fully specified.
pub fn find_exact_math_intrinsic(name: &str, parameters: &str) -> Option<TypedIntrinsic> {
    Some(match (name, parameters) {
        ("sqrt", _) => make_intrinsic!(f64::sqrt),
        ("floor", _) => make_intrinsic!(f64::floor),
        ("ceil", _) => make_intrinsic!(f64::ceil),
        ("rint", _) => make_intrinsic!(f64::round_ties_even),
        ("round", "D") => make_intrinsic!(|value: f64| round_half_up(value) as i64),
        ("round", "F") => make_intrinsic!(|value: f32| round_half_up(value.into()) as i32),
        ("fma", "DDD") => make_intrinsic!(f64::mul_add),
        ("fma", "FFF") => make_intrinsic!(f32::mul_add),
        ("multiplyHigh", _) => make_intrinsic!(|a: i64, b: i64| ((i128::from(a) * i128::from(b)) >> 64) as i64),
        ("unsignedMultiplyHigh", _) => make_intrinsic!(|a: u64, b: u64| ((u128::from(a) * u128::from(b)) >> 64) as u64),
        _ => return None,
    })
}

/// Rounds to the nearest integer, with ties toward positive infinity.
fn round_half_up(value: f64) -> f64 {
    let floor = value.floor();
    if value - floor >= 0.5 { floor + 1.0 } else { floor }
}

/// The functions for which `Math` allows an error of 1 ulp, and for which HotSpot also has intrinsics.
///
/// These implementations are correctly rounded. They are therefore monotonic, and exact wherever the result is
/// representable, as in `log10(1e15)`; and `pow(10, n)` equals the literal.
pub fn find_transcendental_intrinsic(name: &str) -> Option<TypedIntrinsic> {
    Some(match name {
        "sin" => make_intrinsic!(pxfm::f_sin),
        "cos" => make_intrinsic!(pxfm::f_cos),
        "tan" => make_intrinsic!(pxfm::f_tan),
        "exp" => make_intrinsic!(pxfm::f_exp),
        "log" => make_intrinsic!(pxfm::f_log),
        "log10" => make_intrinsic!(pxfm::f_log10),
        "pow" => make_intrinsic!(compute_power),
        _ => return None,
    })
}

fn compute_power(base: f64, exponent: f64) -> Option<f64> {
    match exponent {
        2.0 => Some(base * base),
        0.5 if base > 0.0 => Some(base.sqrt()),
        // For a `base` of 1 or -1 and a non-finite `exponent`, IEEE 754 can return 1 where Java returns NaN.
        _ => exponent.is_finite().then(|| pxfm::f_pow(base, exponent)),
    }
}

/// `BigInteger` and `MutableBigInteger`, whose magnitudes have the most significant word first.
pub fn find_big_integer_intrinsic(name: &str, parameters: &str) -> Option<TypedIntrinsic> {
    Some(match (name, parameters) {
        ("add", "[I[I") => make_intrinsic!(add_magnitudes),
        ("subtract", "[I[I") => {
            make_intrinsic!(|thread: &Thread, minuend: ArrayView<u32>, subtrahend: ArrayView<u32>| {
                (minuend.len() >= subtrahend.len()).then_some(())?;
                thread.try_new_primitive_array(FieldType::Int, minuend.len(), |difference| {
                    difference.copy_from_slice(&minuend);
                    apply_with_carry(difference, &subtrahend, u32::borrowing_sub);
                })
            })
        }
        ("implMultiplyToLen", _) => make_intrinsic!(multiply_magnitudes),
        ("implSquareToLen", _) => {
            make_intrinsic!(|thread: &Thread,
                             x: ArrayView<u32>,
                             length: usize,
                             product: Option<ArrayView<u32>>,
                             size: usize| {
                (size == 2 * length).then(|| multiply_magnitudes(thread, x, length, x, length, product))
            })
        }
        ("mulAdd", _) => {
            make_intrinsic!(|sum: ArrayView<u32>, x: ArrayView<u32>, offset: usize, length: usize, factor: u32| {
                let end = sum.len().checked_sub(offset).filter(|_| sum.get_object() != x.get_object() && length > 0)?;
                // SAFETY: the only other slice is of `x`, which is another array.
                let sum = unsafe { sum.as_mut_slice() };
                Some(multiply_add(&mut sum[end.checked_sub(length)?..end], x.get(..length)?, factor))
            })
        }
        ("destructiveMulAdd", _) => make_intrinsic!(|x: ArrayView<u32>, factor: u32, addend: u32| {
            // SAFETY: no other slice is live.
            let x = unsafe { x.as_mut_slice() };
            x.iter_mut().rev().fold(addend, |carry, word| store_low_word(word, word.carrying_mul(factor, carry)));
        }),
        ("mulsub", _) => make_intrinsic!(|_: Ref,
                                          remainder: ArrayView<u32>,
                                          x: ArrayView<u32>,
                                          factor: u32,
                                          length: usize,
                                          offset: usize| {
            let x = x.get(..length).filter(|_| remainder.get_object() != x.get_object())?;
            // SAFETY: the only other slice is `x`, which borrows another array.
            let remainder = unsafe { remainder.as_mut_slice() };
            Some(remainder.get_mut(offset + 1..=offset + length)?.iter_mut().zip(x).rev().fold(
                0,
                |carry, (word, operand_word)| {
                    let (low, high) = operand_word.carrying_mul(factor, carry);
                    high + u32::from(store_low_word(word, word.overflowing_sub(low)))
                },
            ))
        },),
        _ => return None,
    })
}

/// Stores `low` in `word`, and returns `carry`.
#[inline(always)]
fn store_low_word<Carry>(word: &mut u32, (low, carry): (u32, Carry)) -> Carry {
    *word = low;
    carry
}

/// Adds or subtracts `other`, which must not be longer than `words`, in place. Returns the carry or borrow.
#[inline(always)]
fn apply_with_carry(words: &mut [u32], other: &[u32], operation: impl Fn(u32, u32, bool) -> (u32, bool)) -> bool {
    let (high, low) = words.split_at_mut(words.len() - other.len());
    let carry = low
        .iter_mut()
        .zip(other)
        .rev()
        .fold(false, |carry, (word, &operand_word)| store_low_word(word, operation(*word, operand_word, carry)));
    carry && high.iter_mut().rev().all(|word| store_low_word(word, operation(*word, 0, true)))
}

fn add_magnitudes<'t>(thread: &'t Thread, x: ArrayView<u32>, y: ArrayView<u32>) -> Option<Ref<'t>> {
    let (longer, shorter) = if x.len() < y.len() { (&*y, &*x) } else { (&*x, &*y) };
    let mut has_carry = false;
    let sum = thread.try_new_primitive_array(FieldType::Int, longer.len(), |sum| {
        sum.copy_from_slice(longer);
        has_carry = apply_with_carry(sum, shorter, u32::carrying_add);
    })?;
    if !has_carry {
        return Some(sum);
    }
    thread.try_new_primitive_array(FieldType::Int, longer.len() + 1, |extended_sum: &mut [u32]| {
        extended_sum[0] = 1;
        extended_sum[1..].copy_from_slice(&sum.as_array());
    })
}

/// Adds `x * factor` to `sum`, which has the same length, and returns the carry.
fn multiply_add(sum: &mut [u32], x: &[u32], factor: u32) -> u32 {
    sum.iter_mut().zip(x).rev().fold(0, |carry, (word, operand_word)| {
        store_low_word(word, operand_word.carrying_mul_add(factor, *word, carry))
    })
}

/// Stores the product in `destination` if that is long enough, or else in a new array.
fn multiply_magnitudes<'t>(
    thread: &'t Thread,
    x: ArrayView<u32>,
    x_length: usize,
    y: ArrayView<u32>,
    y_length: usize,
    destination: Option<ArrayView<'t, u32>>,
) -> Option<Ref<'t>> {
    let is_aliased = destination.is_some_and(|array| [x.get_object(), y.get_object()].contains(&array.get_object()));
    (x_length > 0 && y_length > 0 && !is_aliased).then_some(())?;
    let (x, y, length) = (x.get(..x_length)?, y.get(..y_length)?, x_length + y_length);
    let destination = match destination.filter(|destination| destination.len() >= length) {
        Some(destination) => destination,
        None => thread.try_new_primitive_array::<u32>(FieldType::Int, length, |_| ())?.as_array(),
    };
    // SAFETY: the only other slices are `x` and `y`, which borrow other arrays.
    let product = unsafe { destination.as_mut_slice() };
    product[x_length..length].fill(0);
    for (index, &factor) in x.iter().enumerate().rev() {
        product[index] = multiply_add(&mut product[index + 1..=index + y_length], y, factor);
    }
    Some(destination.get_object())
}
