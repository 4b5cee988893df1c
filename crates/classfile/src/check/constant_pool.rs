//! Constant pool checks (JVMS 4.4): each entry references entries of the required kind and is legal in this version.

use super::{Result, ensure, names};
use crate::version::{JAVA_7, JAVA_8, JAVA_11};
use crate::{ClassFile, Constant, DisplayUtf8, ReferenceKind};

impl ClassFile<'_> {
    pub(super) fn check_pool(&self) -> Result {
        let is_method = |descriptor: &[u8]| descriptor.starts_with(b"(");
        for index in self.pool.iter_indices() {
            let is_legal = match self.pool.get(index)? {
                Constant::Utf8(text) => {
                    ensure!(self, self.is_valid_utf8(text), "Illegal UTF8 string in constant pool");
                    true
                }
                Constant::Class(name) => {
                    let is_allowed =
                        if name.starts_with(b"[") { Self::is_descriptor_allowed } else { Self::is_class_name_allowed };
                    ensure!(
                        self,
                        names::is_class_name(name) && is_allowed(self, name),
                        "Illegal class name \"{}\"",
                        DisplayUtf8(name)
                    );
                    true
                }
                Constant::NameAndType(name, descriptor) => {
                    let check = if is_method(descriptor) { Self::check_signature } else { Self::check_variable };
                    check(self, name, descriptor)?;
                    true
                }
                Constant::Field(field) => !is_method(field.descriptor),
                Constant::Method(method) => {
                    is_method(method.descriptor) && (method.is_interface || method.name != b"<clinit>")
                }
                Constant::MethodHandle(kind, member) => {
                    self.major >= JAVA_7 && self.is_valid_method_handle(kind, self.pool.get(member)?)
                }
                Constant::MethodType(descriptor) => {
                    self.major >= JAVA_7 && names::parse_return_descriptor(descriptor).is_some()
                }
                Constant::InvokeDynamic(site) => self.major >= JAVA_7 && is_method(site.descriptor),
                Constant::Dynamic(constant) => self.major >= JAVA_11 && !is_method(constant.descriptor),
                Constant::Module(_) | Constant::Package(_) => self.is_module(self.access),
                Constant::Int(_)
                | Constant::Float(_)
                | Constant::Long(_)
                | Constant::Double(_)
                | Constant::String(_) => true,
            };
            ensure!(
                self,
                is_legal,
                "Illegal constant {} at index {index} for version {}",
                self.pool.get(index)?,
                self.major
            );
        }
        Ok(())
    }

    fn is_valid_method_handle(&self, kind: ReferenceKind, member: Constant) -> bool {
        use ReferenceKind::*;
        match (kind, member) {
            (GetField | GetStatic | PutField | PutStatic, member) => matches!(member, Constant::Field(_)),
            (_, Constant::Method(method)) if (method.name == b"<init>") == (kind == NewInvokeSpecial) => match kind {
                InvokeStatic | InvokeSpecial => !method.is_interface || self.major >= JAVA_8,
                _ => method.is_interface == (kind == InvokeInterface),
            },
            _ => false,
        }
    }

    pub(super) fn check_bootstrap_indices(&self) -> Result {
        if self.major < JAVA_7 {
            return Ok(());
        }
        let bootstrap_count = self.attributes.get_bootstrap_methods(&self.pool)?.len();
        for index in self.pool.iter_dynamic_indices() {
            let bootstrap_index = self.pool.get_dynamic_ref(index)?.bootstrap_index;
            ensure!(self, usize::from(bootstrap_index) < bootstrap_count, "Missing bootstrap method {bootstrap_index}");
        }
        Ok(())
    }
}
