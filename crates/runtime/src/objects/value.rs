//! Java values, and their conversion to and from Rust types.

use unstack_classfile::FieldType;
use unstack_heap::Ref;

use crate::Class;

use crate::{Handle, Thread};

/// A value of a computational type: `boolean`, `byte`, `char` and `short` are widened to `Int`.
#[derive(Clone, Copy, Debug)]
pub enum Value {
    Void,
    Int(i32),
    Long(i64),
    Float(f32),
    Double(f64),
    Object(Handle),
}

impl Value {
    /// The value as a frame slot holds it. A reference's bits are valid until the next safepoint.
    #[inline]
    pub fn to_bits(self) -> u64 {
        match self {
            Value::Void => 0,
            Value::Int(value) => value.cast_unsigned().into(),
            Value::Long(value) => value.cast_unsigned(),
            Value::Float(value) => value.to_bits().into(),
            Value::Double(value) => value.to_bits(),
            Value::Object(handle) => handle.to_bits().into(),
        }
    }

    /// The inverse of [`Value::to_bits`].
    ///
    /// # Safety
    /// If `field_type` is `Reference`, `bits` must be null or refer to an object, with no safepoint since it was read.
    #[inline]
    pub unsafe fn from_bits(thread: &Thread, field_type: FieldType, bits: u64) -> Value {
        match field_type {
            // SAFETY: guaranteed by the caller.
            FieldType::Reference => thread.new_handle(unsafe { Ref::from_bits(bits as u32) }).into(),
            _ => Value::from_primitive_bits(field_type, bits),
        }
    }

    /// Reads as many low bits of `bits` as the primitive `field_type` has, and ignores the rest.
    #[inline]
    pub fn from_primitive_bits(field_type: FieldType, bits: u64) -> Value {
        match field_type {
            FieldType::Void => Value::Void,
            FieldType::Boolean => Value::Int((bits as u8 != 0).into()),
            FieldType::Byte => Value::Int((bits as i8).into()),
            FieldType::Char => Value::Int((bits as u16).into()),
            FieldType::Short => Value::Int((bits as i16).into()),
            FieldType::Int => Value::Int(bits as i32),
            FieldType::Long => Value::Long(bits as i64),
            FieldType::Float => Value::Float(f32::from_bits(bits as u32)),
            FieldType::Double => Value::Double(f64::from_bits(bits)),
            FieldType::Reference => panic!("`field_type` is not primitive"),
        }
    }

    /// The value as a `T`, which must be its type.
    #[inline]
    pub fn to_rust<T: FromValue>(self) -> T {
        T::from_value(self)
    }
}

/// A Rust type that represents a Java type.
pub trait FromValue: Sized {
    fn from_value(value: Value) -> Self;
    /// Whether the Java type is a reference type.
    const IS_REFERENCE: bool;
}

macro_rules! impl_primitive_conversions {
    ($($type:ty: $variant:ident, $from_bits:expr;)*) => {$(
        impl From<$type> for Value {
            #[inline]
            fn from(value: $type) -> Value {
                Value::$variant(value.into())
            }
        }
        impl FromValue for $type {
            #[inline]
            fn from_value(value: Value) -> Self {
                $from_bits(value.to_bits())
            }
            const IS_REFERENCE: bool = false;
        }
    )*};
}

impl_primitive_conversions! {
    bool: Int, |bits| bits as u8 != 0;
    i8: Int, |bits| bits as i8;
    u16: Int, |bits| bits as u16;
    i16: Int, |bits| bits as i16;
    i32: Int, |bits| bits as i32;
    i64: Long, |bits| bits as i64;
    f32: Float, |bits| f32::from_bits(bits as u32);
    f64: Double, f64::from_bits;
}

impl From<()> for Value {
    fn from((): ()) -> Value {
        Value::Void
    }
}

impl From<Handle> for Value {
    fn from(handle: Handle) -> Value {
        Value::Object(handle)
    }
}

impl FromValue for Handle {
    fn from_value(value: Value) -> Handle {
        match value {
            Value::Object(handle) => handle,
            _ => Handle::NULL,
        }
    }

    const IS_REFERENCE: bool = true;
}

/// A `java.lang.Class` argument that cannot be null, such as a receiver.
impl FromValue for &'static Class {
    fn from_value(value: Value) -> Self {
        value.to_rust::<Handle>().get_mirrored_class()
    }

    const IS_REFERENCE: bool = true;
}
