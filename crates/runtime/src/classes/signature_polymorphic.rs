//! Signature-polymorphic methods (JVMS 2.9.3), for which each call site specifies the descriptor.

use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use unstack_classfile::{self as classfile, FieldType, InvokeKind, Member, access};

use crate::{Class, Method, get_vm};

/// The results of [`Method::specialize_descriptor`], by name and descriptor.
pub(crate) type SpecializedMethods = Mutex<FxHashMap<Vec<u8>, &'static Method>>;

/// Whether `method` accepts any descriptor.
#[inline]
pub fn is_signature_polymorphic(method: &Method) -> bool {
    method.member.access & (access::NATIVE | access::VARARGS) == access::NATIVE | access::VARARGS
        && (method.class.is_boot_class("java/lang/invoke/MethodHandle")
            || method.class.is_boot_class("java/lang/invoke/VarHandle"))
}

impl Class {
    pub(crate) fn find_polymorphic_method(&self, name: &[u8]) -> Option<&'static Method> {
        let methods = if self.name.starts_with(b"java/lang/invoke/") { self.get_methods() } else { &[] };
        methods.iter().find(|method| method.get_name() == name && is_signature_polymorphic(method))
    }
}

impl Method {
    /// Whether the class library links a call of `kind` to this method.
    pub(crate) fn is_linked_by_library(&self, kind: InvokeKind) -> bool {
        kind == InvokeKind::Virtual && is_signature_polymorphic(self) && !self.is_method_handle_intrinsic()
    }

    /// Whether this is one of MethodHandle's `invokeBasic` and `linkTo` methods, which the engine implements.
    #[inline]
    pub fn is_method_handle_intrinsic(&self) -> bool {
        is_signature_polymorphic(self) && (self.get_name() == b"invokeBasic" || self.get_name().starts_with(b"linkTo"))
    }

    /// The copy of this method handle intrinsic that has `descriptor`, with every reference type erased.
    pub fn specialize_descriptor(&'static self, descriptor: &[u8]) -> &'static Method {
        let erase = |type_descriptor: &[u8]| match FieldType::from_descriptor(type_descriptor)
            .get_kind()
            .map(FieldType::from)
        {
            Some(FieldType::Reference) => b"Ljava/lang/Object;".to_vec(),
            other => vec![other.unwrap_or(FieldType::Void).get_descriptor_char()],
        };
        let mut key = [self.get_name(), b"("].concat();
        key.extend(classfile::iter_parameters(descriptor).flat_map(erase).chain(*b")"));
        key.extend(erase(classfile::get_return_descriptor(descriptor)));
        get_vm().specialized_methods.lock().entry(key).or_insert_with_key(|key| {
            let loader_data = self.class.layout.loader_data;
            let descriptor = loader_data.allocate_slice(key[self.get_name().len()..].iter().copied());
            loader_data.allocate_value(Method::new(
                self.class,
                loader_data.allocate_value(Member { descriptor, ..*self.member }),
                0,
            ))
        })
    }
}
