//! Member lookup for resolution (JVMS 5.4.3), overriding (5.4.5) and selection (5.4.6).

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use unstack_classfile::{DisplayUtf8, Signature, access};

use crate::error::ErrorDescriptor;
use crate::{Class, Field, JResult, Method, Thread, error};

/// A one-byte hash that distinguishes most methods of a class, and is fast to compute and to search for.
fn hash_signature(name: &[u8], descriptor: &[u8]) -> u8 {
    let sample = |index: usize| usize::from(name.get(index).copied().unwrap_or_default());
    (name.len() * 37 + descriptor.len() * 11 + sample(name.len() / 2) * 5 + sample(name.len().wrapping_sub(1))) as u8
}

/// A class with more fields or methods than this finds them by a hash table, and any other by a linear search.
const MAX_LINEAR_SEARCH_LENGTH: usize = 512;

/// The index of each field among the fields and of each method among the methods, by name and descriptor.
pub(crate) type MemberIndices = FxHashMap<(&'static [u8], &'static [u8]), usize>;

impl Class {
    #[cold]
    fn find_member_index(&self, name: &[u8], descriptor: &[u8]) -> Option<usize> {
        let file = self.file?;
        let indices = self.lazy.member_indices.get_or_init(|| {
            let members = file.fields.iter().enumerate().chain(file.methods.iter().enumerate());
            Box::new(members.map(|(index, member)| ((member.name, member.descriptor), index)).collect())
        });
        indices.get(&(name, descriptor)).copied()
    }

    /// The method that this class itself declares.
    pub fn find_declared_method(&self, name: &[u8], descriptor: &[u8]) -> Option<&'static Method> {
        let methods = self.get_methods();
        if methods.len() > MAX_LINEAR_SEARCH_LENGTH && descriptor.starts_with(b"(") {
            return self.find_member_index(name, descriptor).map(|index| &methods[index]);
        }
        let hashes = self.lazy.method_hashes.get_or_init(|| {
            methods.iter().map(|method| hash_signature(method.get_name(), method.get_descriptor())).collect()
        });
        let mut candidates = memchr::memchr_iter(hash_signature(name, descriptor), hashes).map(|index| &methods[index]);
        candidates.find(|method| method.get_name() == name && method.get_descriptor() == descriptor)
    }

    /// The methods with this name and descriptor in the class and its superclasses, nearest first.
    pub(crate) fn iter_matching_methods(
        &'static self,
        name: &[u8],
        descriptor: &[u8],
    ) -> impl Iterator<Item = &'static Method> {
        self.iter_superclass_chain().filter_map(move |class| class.find_declared_method(name, descriptor))
    }

    /// The field that this class itself declares.
    pub fn find_declared_field(&self, name: &[u8], descriptor: &[u8]) -> Option<&'static Field> {
        let fields = self.get_fields();
        if fields.len() > MAX_LINEAR_SEARCH_LENGTH && !descriptor.starts_with(b"(") {
            return self.find_member_index(name, descriptor).map(|index| &fields[index]);
        }
        fields.iter().find(|field| field.get_name() == name && field.get_descriptor() == descriptor)
    }

    /// Every direct or indirect superinterface once, in breadth-first order, starting with this class's own.
    pub fn get_all_interfaces(&'static self) -> &'static [&'static Class] {
        self.lazy.all_interfaces.get_or_init(|| {
            let mut interfaces: IndexSet<&Class, FxBuildHasher> =
                self.iter_superclass_chain().flat_map(|class| class.interfaces).copied().collect();
            let mut next = 0;
            while let Some(&interface) = interfaces.get_index(next) {
                interfaces.extend(interface.interfaces);
                next += 1;
            }
            interfaces.into_iter().collect()
        })
    }

    /// Field lookup: the class, then its superinterfaces, then its superclass.
    pub fn lookup_field(&'static self, name: &[u8], descriptor: &[u8]) -> Option<&'static Field> {
        self.lookup_field_where(name, descriptor, |_| true)
    }

    /// Field lookup among the fields that satisfy `filter`.
    pub fn lookup_field_where(
        &'static self,
        name: &[u8],
        descriptor: &[u8],
        filter: impl Fn(&Field) -> bool,
    ) -> Option<&'static Field> {
        let (mut worklist, mut visited) = (Vec::new(), FxHashSet::default());
        for class in self.iter_superclass_chain() {
            let mut next = Some(class);
            while let Some(candidate) = next {
                if let Some(field) = candidate.find_declared_field(name, descriptor).filter(|field| filter(field)) {
                    return Some(field);
                }
                if !candidate.is_interface() || visited.insert(candidate.get_id()) {
                    worklist.extend(candidate.interfaces.iter().rev());
                }
                next = worklist.pop();
            }
        }
        None
    }

    /// Method lookup in a class or an interface. A signature-polymorphic method is found for any descriptor.
    pub fn lookup_method(&'static self, name: &[u8], descriptor: &[u8]) -> Option<&'static Method> {
        if name.starts_with(b"<") {
            return self.find_declared_method(name, descriptor);
        }
        // An interface inherits only the public instance methods of Object.
        let is_inherited = |method: &&Method| {
            !self.is_interface()
                || method.class == self
                || (method.has_any_flag(access::PUBLIC) && !method.has_any_flag(access::STATIC))
        };
        self.iter_matching_methods(name, descriptor)
            .next()
            .filter(is_inherited)
            .or_else(|| self.iter_superclass_chain().find_map(|class| class.find_polymorphic_method(name)))
            .or_else(|| {
                let candidates = self.find_maximally_specific_methods(name, descriptor);
                candidates.iter().find(|method| !method.has_any_flag(access::ABSTRACT)).or(candidates.first()).copied()
            })
    }

    fn find_maximally_specific_methods(&'static self, name: &[u8], descriptor: &[u8]) -> Vec<&'static Method> {
        let declared =
            self.get_all_interfaces().iter().filter_map(|interface| interface.find_declared_method(name, descriptor));
        let candidates: Vec<_> =
            declared.filter(|method| !method.has_any_flag(access::PRIVATE | access::STATIC)).collect();
        let is_overridden_by =
            |method: &Method, other: &Method| other != method && other.class.is_subtype_of(method.class);
        candidates
            .iter()
            .copied()
            .filter(|method| !candidates.iter().any(|other| is_overridden_by(method, other)))
            .collect()
    }

    /// The methods of this class that override one of a superclass, each with the nearest that it overrides.
    pub(crate) fn iter_overrides(&'static self) -> impl Iterator<Item = (&'static Method, &'static Method)> {
        let can_be_virtual =
            |method: &&Method| !method.has_any_flag(access::STATIC | access::PRIVATE) && !method.is_constructor();
        self.get_methods().iter().filter(can_be_virtual).filter_map(move |method| {
            let inherited = self.superclass?.iter_matching_methods(method.get_name(), method.get_descriptor());
            Some((method, inherited.filter(can_be_virtual).find(|other| method.is_direct_override_of(other))?))
        })
    }

    /// The result of [`Class::select_method`] for the interface method `resolved`, or `None` if it finds no candidate.
    pub(crate) fn find_implementation(&'static self, resolved: &Method) -> Option<&'static Method> {
        let mut declared = self.iter_matching_methods(resolved.get_name(), resolved.get_descriptor());
        declared
            .find(|method| !method.has_any_flag(access::STATIC | access::PRIVATE))
            .or_else(|| self.find_default_method(resolved).ok()?)
    }

    /// The method that an instance of this class runs for `resolved`.
    pub fn select_method(&'static self, thread: &mut Thread, resolved: &'static Method) -> JResult<&'static Method> {
        if resolved.has_any_flag(access::PRIVATE | access::STATIC) {
            return Ok(resolved);
        }
        if resolved.class.is_interface() && !self.is_subtype_of(resolved.class) {
            return Err(self.throw_not_implemented(thread, resolved.class));
        }
        let (name, descriptor) = (resolved.get_name(), resolved.get_descriptor());
        let declared = self
            .iter_superclass_chain()
            .take_while(|&class| class != resolved.class)
            .filter_map(|class| class.find_declared_method(name, descriptor));
        let candidates: Vec<_> =
            declared.filter(|method| !method.has_any_flag(access::STATIC | access::PRIVATE)).collect();
        // Overriding is transitive, so collect the direct and indirect overriders of `resolved`, superclasses first.
        let mut overriders = vec![resolved];
        for &candidate in candidates.iter().rev() {
            if overriders.iter().any(|other| candidate.is_direct_override_of(other)) {
                overriders.push(candidate);
            }
        }
        match overriders[overriders.len() - 1] {
            selected if selected.class.is_interface() => self
                .find_default_method(resolved)
                .map_err(|error_descriptor| thread.throw_error(error_descriptor))?
                .ok_or_else(|| self.throw_abstract_method_error(thread, resolved, None)),
            selected
                if !selected.has_any_flag(access::PUBLIC)
                    && resolved.class.is_interface()
                    && !resolved.is_virtual_alias() =>
            {
                Err(self.throw_not_public(thread, selected))
            }
            selected if selected.has_any_flag(access::ABSTRACT) => {
                Err(self.throw_abstract_method_error(thread, resolved, Some(selected)))
            }
            selected => Ok(selected),
        }
    }

    /// The only non-abstract maximally specific superinterface method, if there is one.
    pub(crate) fn find_default_method(
        &'static self,
        resolved: &Method,
    ) -> Result<Option<&'static Method>, ErrorDescriptor> {
        let mut candidates = self.find_maximally_specific_methods(resolved.get_name(), resolved.get_descriptor());
        candidates.retain(|method| !method.has_any_flag(access::ABSTRACT));
        if candidates.len() > 1 {
            let names: Vec<_> = candidates
                .iter()
                .map(|method| format!("{:?}.{}", method.class, DisplayUtf8(method.get_name())))
                .collect();
            return Err((
                error::INCOMPATIBLE_CLASS_CHANGE,
                format!("Conflicting default methods: {}", names.join(" ")),
            ));
        }
        Ok(candidates.pop())
    }

    /// The quoted signature of a method of this class, for error messages.
    pub(crate) fn format_method_name(&self, name: &[u8], descriptor: &[u8]) -> String {
        format!("'{}'", Signature(format_args!("{self}.{}", DisplayUtf8(name)), descriptor))
    }

    pub fn throw_not_implemented(&self, thread: &mut Thread, interface: &Class) -> crate::Thrown {
        let message = format_args!("Class {self} does not implement the requested interface {interface}");
        thread.throw_new(error::INCOMPATIBLE_CLASS_CHANGE, message)
    }

    /// Throws because `invokeinterface` has `selected` a method that is not public for an instance of this class.
    pub fn throw_not_public(&self, thread: &mut Thread, selected: &Method) -> crate::Thrown {
        thread.throw_new(error::ILLEGAL_ACCESS, self.format_method_name(selected.get_name(), selected.get_descriptor()))
    }

    fn throw_abstract_method_error(
        &self,
        thread: &mut Thread,
        resolved: &Method,
        selected: Option<&Method>,
    ) -> crate::Thrown {
        let modifier = if resolved.has_any_flag(access::ABSTRACT) { "abstract " } else { "" };
        let signature = Signature(DisplayUtf8(resolved.get_name()), resolved.get_descriptor());
        let selected = selected.filter(|&selected| selected != resolved);
        let message = format_args!(
            "Receiver class {self} does not define or inherit an implementation of the resolved method \
             '{modifier}{signature}' of {} {}.{}",
            resolved.class.get_kind_name(),
            resolved.class,
            selected.map(|selected| format!(" Selected method is 'abstract {selected}'.")).unwrap_or_default()
        );
        thread.throw_new(error::ABSTRACT_METHOD, message)
    }

    /// The constructor of a JDK class that declares exactly one.
    pub fn get_only_constructor(&self) -> &'static Method {
        self.get_methods().iter().find(|method| method.is_constructor()).expect("the class has a constructor")
    }
}

impl Method {
    /// The method that `invokevirtual` dispatches on when it resolves to this one.
    ///
    /// Only `invokeinterface` requires the selected method to be public (JVMS 6.5), and a selection is cached under
    /// the resolved method's id. So an interface's method has a second id for `invokevirtual`.
    pub fn get_virtual_alias(&'static self) -> &'static Method {
        let class = self.class;
        let Some(index) = class.get_methods().element_offset(self).filter(|_| class.is_interface()) else {
            return self;
        };
        let aliases = || class.get_methods().iter().map(|method| Method::new(class, method.member, 0));
        &class.lazy.virtual_aliases.get_or_init(|| class.layout.loader_data.allocate_slice(aliases()))[index]
    }

    fn is_virtual_alias(&self) -> bool {
        self.class.lazy.virtual_aliases.get().is_some_and(|aliases| aliases.element_offset(self).is_some())
    }

    /// Whether this instance method overrides `other`, of the same name and descriptor, without transitivity.
    fn is_direct_override_of(&self, other: &Method) -> bool {
        other.has_any_flag(access::PUBLIC | access::PROTECTED) || self.class.is_same_package(other.class)
    }
}
