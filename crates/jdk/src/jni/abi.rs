//! The mapping of Java types to the native calling convention.

use unstack_classfile::FieldType;
use unstack_platform::native_abi::RegisterClass;
pub use unstack_platform::native_abi::{AnyScalar, REGISTER_COUNT, assign_words, call_native_function};

pub fn get_register_class(field_type: FieldType) -> RegisterClass {
    match field_type {
        FieldType::Float | FieldType::Double => RegisterClass::Float,
        _ => RegisterClass::Integer,
    }
}
