//! Access control (JVMS 5.4.4).

use unstack_classfile::{ExternalName, access};

use super::recorded_errors::describe_exception;
use crate::{Class, JResult, Thread, error, get_vm};

impl Class {
    /// Whether two classes are in one run-time package.
    pub fn is_same_package(&self, other: &Class) -> bool {
        std::ptr::eq(self.loader, other.loader) && self.get_package_name() == other.get_package_name()
    }

    /// The host of this class's nest: itself, unless it names a host that lists it as a member.
    pub fn get_nest_host(&'static self, thread: &mut Thread) -> JResult<&'static Class> {
        if let Some(host) = self.lazy.nest_host.get() {
            return Ok(host);
        }
        let host = self.validate_nest_host(thread)?.unwrap_or(self);
        Ok(self.lazy.nest_host.get_or_init(|| host))
    }

    /// The host that this class names, or the reason why it is not a member of that nest.
    fn validate_nest_host(&'static self, thread: &mut Thread) -> JResult<Result<&'static Class, String>> {
        let file = self.file.filter(|_| !self.is_hidden);
        let Some(index) = file.and_then(|file| file.attributes.get_nest_host(&file.pool).ok().flatten()) else {
            return Ok(Ok(self));
        };
        let host = match self.resolve_class(thread, index) {
            Ok(host) => host,
            Err(thrown) if thread.is_pending_instance_of("java/lang/VirtualMachineError") => return Err(thrown),
            Err(_) => {
                let name = ExternalName(self.get_constant_pool().get_class_name(index).unwrap_or_default());
                let reason = thread.with_handle_scope(|thread| describe_exception(thread, thread.catch_exception()));
                return Ok(Err(format!("Nest host resolution of {self} with host {name} failed: {reason}")));
            }
        };
        let members = host.file.and_then(|file| file.attributes.get_nest_members(&file.pool).ok()).unwrap_or_default();
        let reason = if !host.is_same_package(self) {
            "types are in different packages"
        } else if !members.iter().any(|index| host.get_constant_pool().get_class_name(index) == Ok(self.name)) {
            "current type is not listed as a nest member"
        } else {
            return Ok(Ok(host));
        };
        let [own_loader, host_loader] =
            [self, host].map(|class| get_vm().library.describe_loader(thread, class.loader));
        Ok(Err(format!(
            "Type {self} (loader: {own_loader}) is not a nest member of type {host} (loader: {host_loader}): {reason}"
        )))
    }

    /// The suffix of an IllegalAccessError's message that explains why this class or `other` has no valid nest host.
    pub(crate) fn describe_nest_errors(&'static self, thread: &mut Thread, other: &'static Class) -> JResult<String> {
        let results = [self.validate_nest_host(thread)?, other.validate_nest_host(thread)?];
        let reasons: Vec<_> = results.into_iter().filter_map(Result::err).collect();
        Ok(if reasons.is_empty() { String::new() } else { format!(", ({})", reasons.join(", ")) })
    }

    /// Throws IllegalAccessError unless `target` is accessible to this class.
    pub fn require_access(&'static self, thread: &mut Thread, target: &'static Class) -> JResult<()> {
        let message = format_args!("failed to access class {} from class {self}", target.get_element_class());
        self.check_class_access(thread, target, &message, "", [target.get_element_class(), self])
    }

    /// Throws IllegalAccessError unless `target` is accessible to this class. The error has `message` if `target` is
    /// not public, and starts with `module_prefix` if the module system denies access.
    pub fn check_class_access(
        &'static self,
        thread: &mut Thread,
        target: &'static Class,
        message: &dyn std::fmt::Display,
        module_prefix: &str,
        described_classes: [&'static Class; 2],
    ) -> JResult<()> {
        let target = target.get_element_class();
        if self.skips_access_checks || target.is_primitive() || self.is_same_package(target) {
            return Ok(());
        }
        if target.access & access::PUBLIC == 0 {
            return Err(thread.throw_with_modules(error::ILLEGAL_ACCESS, message, &described_classes));
        }
        let module_error =
            if self.is_trusted { None } else { get_vm().library.get_module_access_error(thread, self, target)? };
        module_error.map_or(Ok(()), |reason| {
            Err(thread.throw_new(error::ILLEGAL_ACCESS, format_args!("{module_prefix}{reason}")))
        })
    }

    /// Whether this class may access a member of `declaring_class` that has `flags`, through `referenced_class`.
    pub fn can_access_member(
        &'static self,
        thread: &mut Thread,
        referenced_class: &'static Class,
        declaring_class: &'static Class,
        flags: u16,
    ) -> JResult<bool> {
        if flags & access::PUBLIC != 0 || self == declaring_class || self.skips_access_checks {
            return Ok(true);
        }
        if flags & access::PRIVATE != 0 {
            return Ok(self.get_nest_host(thread)? == declaring_class.get_nest_host(thread)?);
        }
        let is_related = || {
            flags & access::STATIC != 0 || self.is_subtype_of(referenced_class) || referenced_class.is_subtype_of(self)
        };
        let is_subclass = || !self.is_interface() && self.is_subtype_of(declaring_class);
        Ok(self.is_same_package(declaring_class) || (flags & access::PROTECTED != 0 && is_subclass() && is_related()))
    }
}
