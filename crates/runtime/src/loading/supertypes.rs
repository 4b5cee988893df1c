//! Supertype loading and checks during class definition (JVMS 5.3.5).

use unstack_classfile::version::JAVA_25;
use unstack_classfile::{ClassFile, DisplayUtf8, Table, access};

use crate::{Class, JResult, Loader, Thread, error, get_vm};

/// The superclass and the superinterfaces.
type Supertypes = (Option<&'static Class>, Vec<&'static Class>);

impl Loader {
    pub(crate) fn load_supertypes(&'static self, thread: &mut Thread, file: &ClassFile) -> JResult<Supertypes> {
        thread.check_stack(0)?;
        let load_interface = |name| thread.check_format(name).and_then(|name| self.load_class(thread, name));
        let interfaces = file.iter_interface_names().map(load_interface).collect::<JResult<_>>()?;
        Ok((file.get_super_name().map(|name| self.load_class(thread, name)).transpose()?, interfaces))
    }

    /// Also checks for circularity: a class that is not hidden could be among its own supertypes.
    pub(crate) fn load_supertypes_acyclic(&'static self, thread: &mut Thread, file: &ClassFile) -> JResult<Supertypes> {
        if thread
            .definitions_in_progress
            .borrow()
            .iter()
            .any(|(loader, name)| std::ptr::eq(*loader, self) && **name == *file.get_name())
        {
            return Err(thread.throw_new(error::CLASS_CIRCULARITY, DisplayUtf8(file.get_name())));
        }
        thread.definitions_in_progress.borrow_mut().push((self, file.get_name().into()));
        let supertypes = self.load_supertypes(thread, file);
        thread.definitions_in_progress.borrow_mut().pop();
        supertypes
    }
}

impl Class {
    pub(crate) fn check_supertypes(&'static self, thread: &mut Thread) -> JResult<()> {
        let throw_incompatible =
            |thread: &mut Thread, message: String| Err(thread.throw_new(error::INCOMPATIBLE_CLASS_CHANGE, message));
        if let Some(supertype) = self.superclass {
            if supertype.is_interface() {
                return throw_incompatible(thread, format!("class {self} has interface {supertype} as super class"));
            }
            if supertype.access & access::FINAL != 0 {
                return throw_incompatible(thread, format!("class {self} cannot inherit from final class {supertype}"));
            }
        }
        if let Some(&other) = self.interfaces.iter().find(|interface| !interface.is_interface()) {
            let message = format_args!("class {self} can not implement {other}, because it is not an interface");
            return Err(thread.throw_with_modules(error::INCOMPATIBLE_CLASS_CHANGE, message, &[other]));
        }
        if self.skips_access_checks || (self.is_trusted && !self.is_hidden) {
            return Ok(());
        }
        for &supertype in self.superclass.iter().chain(self.interfaces) {
            if !supertype.permits_subclass(thread, self)? {
                let verb = match (supertype.is_interface(), self.is_interface()) {
                    (false, _) => "inherit from sealed class",
                    (true, false) => "implement sealed interface",
                    (true, true) => "extend sealed interface",
                };
                return throw_incompatible(
                    thread,
                    match get_vm().options.max_class_version {
                        JAVA_25.. if !supertype.is_listed_subclass(self) => format!(
                            "Failed listed permitted subclass check: class {self} is not a permitted subclass of {supertype}"
                        ),
                        _ => format!("class {self} cannot {verb} {supertype}"),
                    },
                );
            }
            let role = match supertype.get_kind_name() {
                "interface" => "superinterface",
                "abstract class" => "abstract superclass",
                _ => "superclass",
            };
            self.check_class_access(
                thread,
                supertype,
                &format_args!("class {self} cannot access its {role} {supertype}"),
                if supertype.is_interface() {
                    "superinterface check failed: "
                } else {
                    "superclass access check failed: "
                },
                [self, supertype],
            )?;
        }
        if let Some((_, inherited)) = self.iter_overrides().find(|(_, inherited)| inherited.has_any_flag(access::FINAL))
        {
            let (name, descriptor) = (DisplayUtf8(inherited.get_name()), DisplayUtf8(inherited.get_descriptor()));
            return throw_incompatible(
                thread,
                format!("class {self} overrides final method {}.{name}{descriptor}", inherited.class),
            );
        }
        Ok(())
    }

    /// Whether this class is not sealed, or permits `subclass` to extend it.
    fn permits_subclass(&'static self, thread: &mut Thread, subclass: &'static Class) -> JResult<bool> {
        Ok(self.get_permitted_subclasses().is_none()
            || (self.is_listed_subclass(subclass)
                && (subclass.access & access::PUBLIC != 0 || self.is_same_package(subclass))
                && get_vm().library.is_same_module(thread, self, subclass)?))
    }

    fn is_listed_subclass(&self, subclass: &Class) -> bool {
        self.get_permitted_subclasses()
            .unwrap_or_default()
            .iter()
            .any(|index| self.get_constant_pool().get_class_name(index) == Ok(subclass.name))
    }

    /// The pool indices of the classes that may extend this one, if it is sealed.
    pub fn get_permitted_subclasses(&self) -> Option<Table<'static, u16>> {
        let file = self.file?;
        file.attributes.get_permitted_subclasses(&file.pool).ok()?
    }
}
