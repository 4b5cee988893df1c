//! Linking (JVMS 5.4): verification, and the loader constraints that overriding imposes.

use unstack_classfile::access;
use unstack_verify::{Hierarchy, VerifyError, verify_class};

use crate::loading::loader_constraints::iter_constrained_names;
use crate::{Class, ClassState, JResult, Thread, Thrown, Verification, get_vm};

impl Verification {
    pub(crate) fn should_verify(self, is_trusted: bool) -> bool {
        !is_trusted || self == Verification::All
    }
}

impl Class {
    /// Links the supertypes, then this class. Threads that race here do the same work twice, harmlessly.
    #[inline]
    pub fn link_class(&'static self, thread: &mut Thread) -> JResult<()> {
        if self.get_state() >= ClassState::Linked { Ok(()) } else { self.link_slow_path(thread) }
    }

    fn link_slow_path(&'static self, thread: &mut Thread) -> JResult<()> {
        thread.check_stack(0)?;
        let unlinked: Vec<_> =
            self.iter_superclass_chain().skip(1).take_while(|class| class.get_state() < ClassState::Linked).collect();
        unlinked.iter().rev().chain(self.interfaces).try_for_each(|supertype| supertype.link_class(thread))?;
        self.check_supertype_packages(thread)?;
        if !self.skips_access_checks && get_vm().options.verification.should_verify(self.is_trusted) {
            self.verify_class(thread)?;
        }
        if !self.is_trusted || (self.is_vm_generated() && !self.loader.is_boot()) {
            self.constrain_overrides(thread)?;
        }
        // The engine invalidates code first, since another thread may instantiate the class once it is `Linked`.
        get_vm().engine.notify_class_linked(thread, self)?;
        self.state.fetch_max(ClassState::Linked as u8, std::sync::atomic::Ordering::AcqRel);
        Ok(())
    }

    fn verify_class(&'static self, thread: &mut Thread) -> JResult<()> {
        let Some(file) = self.file else { return Ok(()) };
        verify_class(file, self, &mut RuntimeHierarchy { thread, current_class: self }).map_err(|error| match error {
            VerifyError::Rejected(rejection) => thread.throw_new(rejection.get_error_class_name(), rejection),
            VerifyError::Hierarchy(thrown) => thrown,
        })
    }

    /// A call is verified against the descriptor of the method that it resolves to, and runs the selected one. So the
    /// loaders of every such pair must resolve that descriptor to the same classes (JVMS 5.4.2).
    fn constrain_overrides(&'static self, thread: &mut Thread) -> JResult<()> {
        for (method, inherited) in self.iter_overrides() {
            let operation = format_args!("selecting overriding method '{method}'");
            self.check_loader_constraints(thread, inherited.class, method.get_descriptor(), &operation)?;
        }
        let interfaces = if self.is_interface() { &[] } else { self.get_all_interfaces() };
        for interface in interfaces {
            for method in
                interface.get_methods().iter().filter(|method| !method.has_any_flag(access::STATIC | access::PRIVATE))
            {
                if iter_constrained_names(method.get_descriptor()).next().is_some()
                    && let Some(selected) = self.find_implementation(method)
                {
                    let operation = format_args!("selecting method '{method}'");
                    selected.class.check_loader_constraints(thread, interface, method.get_descriptor(), &operation)?;
                }
            }
        }
        Ok(())
    }
}

/// The verifier's view of the class hierarchy, through the loader of `current_class`.
struct RuntimeHierarchy<'t> {
    thread: &'t mut Thread,
    current_class: &'static Class,
}

impl Hierarchy for RuntimeHierarchy<'_> {
    type Class = &'static Class;
    type Error = Thrown;

    fn load_class(&mut self, name: &[u8]) -> JResult<Self::Class> {
        self.current_class.load_class(self.thread, name)
    }

    fn get_name(&self, class: Self::Class) -> &[u8] {
        class.name
    }

    fn is_hidden(&self, class: Self::Class) -> bool {
        class.is_hidden
    }

    fn is_interface(&self, class: Self::Class) -> bool {
        class.is_interface()
    }

    fn get_superclass(&self, class: Self::Class) -> JResult<Option<Self::Class>> {
        Ok(class.superclass)
    }

    fn get_declared_access(&self, class: Self::Class, name: &[u8], descriptor: &[u8]) -> Option<u16> {
        match descriptor.starts_with(b"(") {
            true => Some(class.find_declared_method(name, descriptor)?.member.access),
            false => Some(class.find_declared_field(name, descriptor)?.member.access),
        }
    }

    fn is_same_package(&self, a: Self::Class, b: Self::Class) -> bool {
        a.is_same_package(b)
    }
}
