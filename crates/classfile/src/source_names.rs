//! Source names: types and method signatures in Java source syntax, for messages.

use std::fmt::{self, Display};

use crate::{
    ExternalName, FieldType, descriptor_to_class_name, get_return_descriptor, iter_parameters, split_dimensions,
};

/// Displays a field descriptor: `[Ljava/lang/String;` becomes `java.lang.String[]`.
pub struct SourceType<'a>(pub &'a [u8]);

impl Display for SourceType<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (dimensions, element) = split_dimensions(self.0);
        match FieldType::from_descriptor(element) {
            FieldType::Reference => ExternalName(descriptor_to_class_name(element)).fmt(f)?,
            primitive => f.write_str(primitive.get_name())?,
        }
        f.write_str(&"[]".repeat(dimensions))
    }
}

/// Displays a method name and descriptor: `int name(long, java.lang.String)`.
pub struct Signature<'a, N>(pub N, pub &'a [u8]);

impl<N: Display> Display for Signature<'_, N> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let parameters: Vec<_> = iter_parameters(self.1).map(|parameter| SourceType(parameter).to_string()).collect();
        write!(f, "{} {}({})", SourceType(get_return_descriptor(self.1)), self.0, parameters.join(", "))
    }
}
