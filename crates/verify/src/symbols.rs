//! Symbol table: the verification types that one class references, and their subtyping. Pool entries and hierarchy
//! queries are cached, so most instructions need no name lookup.

use std::borrow::Cow;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};
use unstack_classfile::{
    ClassFile, Constant, FieldType, MemberRef, descriptor_to_class_name, iter_parameters, split_dimensions,
};

use crate::error::{Failure, Result};
use crate::hierarchy::{ClassRef, HierarchyQueries};
use crate::types::{Type, TypeName, WELL_KNOWN_NAMES};

type Names<'a> = IndexSet<Cow<'a, [u8]>, FxBuildHasher>;

/// The kinds of pool entry that an instruction can get, put or invoke.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum SiteKind {
    Field,
    Method,
    InterfaceMethod,
    Dynamic,
}

/// A member reference or call site, with its descriptor converted to verification types.
#[derive(Clone, Copy)]
pub(super) struct Site<'a> {
    pub kind: SiteKind,
    pub name: &'a [u8],
    /// The class that the reference names.
    pub class: Type,
    /// The range of the parameters in [`Symbols::parameters`].
    pub parameters: (usize, usize),
    /// The type of the field or of the result.
    pub result: Type,
    needs_protected_check: Option<bool>,
}

/// The cached decoding of a pool entry.
#[derive(Clone, Copy)]
enum CachedEntry {
    Empty,
    Class(Type),
    Site(u16),
}

pub(super) struct Symbols<'a> {
    pub class: &'a ClassFile<'a>,
    pub this: Type,
    pub parameters: Vec<Type>,
    /// Whether the rules for type inference apply. Set it with [`Symbols::select_rules`].
    pub uses_inference: bool,
    hierarchy: &'a mut dyn HierarchyQueries,
    names: Names<'a>,
    pool_cache: Vec<CachedEntry>,
    sites: Vec<Site<'a>>,
    assignability_cache: FxHashMap<(Type, Type), bool>,
    merge_cache: FxHashMap<(Type, Type), Type>,
}

impl<'a> Symbols<'a> {
    pub fn new(class: &'a ClassFile<'a>, hierarchy: &'a mut dyn HierarchyQueries) -> Self {
        let entry_count = class.pool.len();
        let mut names = Names::with_capacity_and_hasher(WELL_KNOWN_NAMES.len() + entry_count / 8, FxBuildHasher);
        names.extend(WELL_KNOWN_NAMES.map(Cow::Borrowed));
        // Equal types must be one class at run time. Only the `this_class` entry refers to a hidden class, so that
        // gets a name that no other entry or descriptor can contain.
        let name = if hierarchy.is_hidden() {
            [class.get_name(), b";hidden"].concat().into()
        } else {
            class.get_name().into()
        };
        let this =
            Type::from_name_index(names.insert_full(name).0).expect("only the well-known names precede this class");
        let mut pool_cache = vec![CachedEntry::Empty; entry_count];
        pool_cache[usize::from(class.this_class)] = CachedEntry::Class(this);
        Self {
            class,
            this,
            parameters: Vec::with_capacity(entry_count / 4),
            uses_inference: false,
            hierarchy,
            names,
            pool_cache,
            sites: Vec::with_capacity(entry_count / 4),
            assignability_cache: FxHashMap::default(),
            merge_cache: FxHashMap::default(),
        }
    }

    pub fn select_rules(&mut self, uses_inference: bool) {
        if std::mem::replace(&mut self.uses_inference, uses_inference) != uses_inference {
            self.assignability_cache.clear();
        }
    }

    pub fn get_type_name(&self, value_type: Type) -> TypeName<'_> {
        TypeName {
            value_type,
            class_name: value_type.get_element_type().get_name_index().map(|name_index| &*self.names[name_index]),
        }
    }

    fn intern_class_name(&mut self, name: Cow<'a, [u8]>) -> Result<Type> {
        Type::from_name_index(self.names.insert_full(name).0).ok_or_else(|| Failure::new("Too many class names"))
    }

    /// Returns the verification type of a value with the given `descriptor`.
    pub fn get_descriptor_type(&mut self, descriptor: &'a [u8]) -> Result<Type> {
        let (dimensions, element) = split_dimensions(descriptor);
        let element = match FieldType::from_descriptor(element) {
            FieldType::Reference => self.intern_class_name(descriptor_to_class_name(element).into())?,
            primitive if dimensions == 0 => Type::from_field_type(primitive),
            primitive => Type::from_primitive(primitive),
        };
        make_array_type(element, dimensions)
    }

    /// The type of the class constant at `index`.
    #[inline]
    pub fn get_class_type(&mut self, index: u16) -> Result<Type> {
        match self.pool_cache.get(usize::from(index)) {
            Some(&CachedEntry::Class(class)) => Ok(class),
            _ => self.read_class(index),
        }
    }

    fn read_class(&mut self, index: u16) -> Result<Type> {
        let name = self.class.pool.get_class_name(index)?;
        let class =
            if name.starts_with(b"[") { self.get_descriptor_type(name)? } else { self.intern_class_name(name.into())? };
        self.pool_cache[usize::from(index)] = CachedEntry::Class(class);
        Ok(class)
    }

    /// The type that loading the constant at `index` pushes.
    pub fn get_constant_type(&mut self, index: u16) -> Result<Type> {
        Ok(match self.class.pool.get(index)? {
            Constant::Int(_) => Type::INT,
            Constant::Float(_) => Type::FLOAT,
            Constant::Long(_) => Type::LONG,
            Constant::Double(_) => Type::DOUBLE,
            Constant::String(_) => Type::STRING,
            Constant::Class(_) => Type::CLASS,
            Constant::MethodType(_) => Type::METHOD_TYPE,
            Constant::MethodHandle(..) => Type::METHOD_HANDLE,
            Constant::Dynamic(constant) => self.get_descriptor_type(constant.descriptor)?,
            other => return Err(Failure::new_mismatch("Invalid type in ldc", "a loadable constant", other)),
        })
    }

    /// The member or call site at `index`.
    #[inline]
    pub fn get_site(&mut self, index: u16) -> Result<&mut Site<'a>> {
        let site_index = match self.pool_cache.get(usize::from(index)) {
            Some(&CachedEntry::Site(site_index)) => site_index,
            _ => self.read_site(index)?,
        };
        Ok(&mut self.sites[usize::from(site_index)])
    }

    fn read_site(&mut self, index: u16) -> Result<u16> {
        let unpack_member =
            |kind, member: MemberRef<'a>| (kind, Some(member.class_index), member.name, member.descriptor);
        let (kind, class, name, mut descriptor) = match self.class.pool.get(index)? {
            Constant::Field(field) => unpack_member(SiteKind::Field, field),
            Constant::Method(method) if method.is_interface => unpack_member(SiteKind::InterfaceMethod, method),
            Constant::Method(method) => unpack_member(SiteKind::Method, method),
            Constant::InvokeDynamic(site) => (SiteKind::Dynamic, None, site.name, site.descriptor),
            other => return Err(Failure::new_mismatch("Illegal type of constant", "a field or method", other)),
        };
        let class = class.map_or(Ok(Type::TOP), |index| self.get_class_type(index))?;
        let parameter_start = self.parameters.len();
        if kind != SiteKind::Field {
            let mut parameter_iter = iter_parameters(descriptor);
            for parameter in &mut parameter_iter {
                let parameter = self.get_descriptor_type(parameter)?;
                self.parameters.push(parameter);
            }
            descriptor = parameter_iter.get_return_descriptor();
        }
        let (parameters, result) = ((parameter_start, self.parameters.len()), self.get_descriptor_type(descriptor)?);
        let site_index = self.sites.len() as u16;
        self.sites.push(Site { kind, name, class, parameters, result, needs_protected_check: None });
        self.pool_cache[usize::from(index)] = CachedEntry::Site(site_index);
        Ok(site_index)
    }

    /// Whether the member at `index` is protected and inherited from another package.
    pub fn needs_protected_check(&mut self, index: u16) -> Result<bool> {
        if let Some(cached) = self.get_site(index)?.needs_protected_check {
            return Ok(cached);
        }
        let result = self.hierarchy.needs_protected_check(&self.class.pool.get_member_ref(index)?)?.unwrap_or(false);
        self.get_site(index)?.needs_protected_check = Some(result);
        Ok(result)
    }

    /// Whether `class` is a proper superclass of the class being verified.
    pub fn has_superclass(&mut self, class: Type) -> Result<bool> {
        let Some(name) = to_class_ref(&self.names, self.this, class) else { return Ok(false) };
        Ok(self.hierarchy.has_superclass(name)?.unwrap_or(true))
    }

    pub fn has_name(&self, class: Type, name: Option<&[u8]>) -> bool {
        class.get_name_index().is_some_and(|name_index| Some(&*self.names[name_index]) == name)
    }

    /// Whether type `from` is assignable to type `to`.
    #[inline]
    pub fn is_assignable(&mut self, from: Type, to: Type) -> Result<bool> {
        if from == to { Ok(true) } else { self.is_proper_subtype(from, to) }
    }

    fn is_proper_subtype(&mut self, mut from: Type, mut to: Type) -> Result<bool> {
        while let (Some(from_component), Some(to_component)) = (from.get_component_type(), to.get_component_type()) {
            (from, to) = (from_component, to_component);
        }
        if !from.is_object() || to.get_name_index().is_none() {
            return Ok(from == Type::NULL && to.is_object());
        }
        if to == Type::OBJECT {
            return Ok(true);
        }
        if let Some(&cached) = self.assignability_cache.get(&(from, to)) {
            return Ok(cached);
        }
        let name = |class| to_class_ref(&self.names, self.this, class);
        // Every class is assignable to every interface: `invokeinterface` checks its receiver at run time.
        let result = match self.hierarchy.is_interface(name(to))? {
            // HotSpot's inference treats a one-dimensional primitive array as `Object`.
            is_interface
                if self.uses_inference && from.get_component_type().is_some_and(|component| !component.is_object()) =>
            {
                is_interface.unwrap_or(true)
            }
            _ if from.is_array() => matches!(to, Type::CLONEABLE | Type::SERIALIZABLE),
            Some(false) => self.hierarchy.is_subclass(name(from), name(to))?.unwrap_or(true),
            Some(true) | None => true,
        };
        self.assignability_cache.insert((from, to), result);
        Ok(result)
    }

    /// Returns the merged type of a word that has type `old` on one path and `new` on another.
    pub fn merge_types(&mut self, old: Type, new: Type) -> Result<Type> {
        match (old, new) {
            _ if old == new => Ok(old),
            (Type::NULL, object) | (object, Type::NULL) if object.is_object() => Ok(object),
            _ if old.is_object() && new.is_object() => self.merge_objects(old, new),
            _ => Ok(Type::TOP),
        }
    }

    fn merge_objects(&mut self, mut old: Type, mut new: Type) -> Result<Type> {
        let mut dimensions = 0;
        while let Some(pair) =
            old.get_component_type().zip(new.get_component_type()).filter(|(a, b)| a.is_object() && b.is_object())
        {
            (old, new) = pair;
            dimensions += 1;
        }
        let element = match (old, new) {
            (Type::OBJECT, _) | (_, Type::OBJECT) => Type::OBJECT,
            (array, interface @ (Type::CLONEABLE | Type::SERIALIZABLE))
            | (interface @ (Type::CLONEABLE | Type::SERIALIZABLE), array)
                if array.is_array() =>
            {
                interface
            }
            _ if old.is_array() || new.is_array() => Type::OBJECT,
            _ => self.merge_classes(old, new)?,
        };
        make_array_type(element, dimensions)
    }

    fn merge_classes(&mut self, old: Type, new: Type) -> Result<Type> {
        if let Some(&cached) = self.merge_cache.get(&(old, new)) {
            return Ok(cached);
        }
        let name = |class| to_class_ref(&self.names, self.this, class);
        // Every class is assignable to an interface, so an interface is a valid merge result. So is a missing class.
        let merged = if self.hierarchy.is_interface(name(old))? != Some(false) {
            old
        } else if self.hierarchy.is_interface(name(new))? != Some(false) {
            new
        } else {
            match self.hierarchy.find_common_superclass(name(old), name(new))? {
                Some(common) => self.intern_class_name(common.into())?,
                None => old,
            }
        };
        self.merge_cache.insert((old, new), merged);
        Ok(merged)
    }
}

fn to_class_ref<'n>(names: &'n Names, this: Type, class: Type) -> ClassRef<'n> {
    class.get_name_index().filter(|_| class != this).map(|name_index| &*names[name_index])
}

pub(super) fn make_array_type(element: Type, dimensions: usize) -> Result<Type> {
    element.add_dimensions(dimensions).ok_or_else(|| Failure::new("Array with too many dimensions"))
}
