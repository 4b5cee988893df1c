//! Class construction: allocates a class's object layout, holder, members and vtable in its `ClassLoaderData`.

use std::sync::OnceLock;

use unstack_classfile::{ClassFile, FieldType, Member, access};
use unstack_heap::{
    ARRAY_BASE, Address, ClassLoaderData, HEADER_SIZE, ObjectKind, ObjectLayout, Ref, ReferenceStrength,
};

use super::class::{HOLDER_DATA_OFFSET, LazyData, Members};
use super::dispatch_tables::DispatchTables;
use super::field_layout::{FieldLayout, get_injected_fields, get_type_size};
use crate::{Class, ClassState, Field, Loader, Method, get_vm};

/// The bytes of a vtable entry.
const VTABLE_ENTRY_SIZE: u32 = 4;

/// The properties of a class that are known before field layout.
pub(crate) struct ClassBuilder {
    pub loader: &'static Loader,
    pub loader_data: &'static ClassLoaderData,
    pub name: &'static [u8],
    pub file: Option<&'static ClassFile<'static>>,
    pub access: u16,
    pub field_type: FieldType,
    pub component: Option<&'static Class>,
    pub superclass: Option<&'static Class>,
    pub interfaces: &'static [&'static Class],
    pub is_hidden: bool,
    pub is_trusted: bool,
    pub skips_access_checks: bool,
}

impl ClassBuilder {
    pub fn new(loader: &'static Loader, loader_data: &'static ClassLoaderData) -> ClassBuilder {
        ClassBuilder {
            loader,
            loader_data,
            name: b"",
            file: None,
            access: 0,
            field_type: FieldType::Reference,
            component: None,
            superclass: None,
            interfaces: &[],
            is_hidden: false,
            is_trusted: true,
            skips_access_checks: false,
        }
    }

    fn get_object_kind(&self) -> ObjectKind {
        let reference_class_name = self.name.strip_prefix(b"java/lang/ref/").filter(|_| self.loader.is_boot());
        match (self.component, reference_class_name) {
            (Some(component), _) if component.is_primitive() => ObjectKind::PrimitiveArray,
            (Some(_), _) => ObjectKind::ReferenceArray,
            (_, Some(b"SoftReference")) => ObjectKind::Reference(ReferenceStrength::Soft),
            (_, Some(b"WeakReference")) => ObjectKind::Reference(ReferenceStrength::Weak),
            (_, Some(b"FinalReference")) => ObjectKind::Reference(ReferenceStrength::Final),
            (_, Some(b"PhantomReference")) => ObjectKind::Reference(ReferenceStrength::Phantom),
            _ => self.superclass.map_or(ObjectKind::Instance, |superclass| superclass.layout.kind),
        }
    }

    /// Whether the class declares or inherits a nonempty `finalize` method.
    fn has_finalizer(&self) -> bool {
        let is_finalize =
            |method: &&Member| method.name == b"finalize" && method.descriptor == b"()V" && !method.is_static();
        match self.file.and_then(|file| Some(file.methods.iter().find(is_finalize)?.get_code(&file.pool))) {
            Some(Ok(Some(code))) => code.bytecode.len() > 1,
            Some(_) => true,
            None => self.superclass.is_some_and(|superclass| superclass.has_finalizer),
        }
    }

    /// Whether a subclass can override `method`.
    fn needs_vtable_entry(&self, method: &Member) -> bool {
        self.access & (access::INTERFACE | access::FINAL) == 0
            && method.access & (access::STATIC | access::PRIVATE | access::FINAL) == 0
            && method.name != b"<init>"
    }

    fn build_object_layout(&self, field_layout: &FieldLayout) -> ObjectLayout {
        let inherited = self.superclass.iter().flat_map(|superclass| &superclass.layout.reference_offsets).copied();
        ObjectLayout {
            size: field_layout.fields_end.next_multiple_of(8),
            element_shift: self.component.map_or(0, |component| get_type_size(component.field_type).ilog2() as u8),
            element_mask: if self.component.is_some_and(|component| component.field_type == FieldType::Boolean) {
                1
            } else {
                !0
            },
            kind: self.get_object_kind(),
            reference_offsets: inherited.chain(field_layout.iter_reference_offsets(false)).collect(),
            loader_data: self.loader_data,
        }
    }

    pub fn build_class(self) -> &'static Class {
        let ClassBuilder { loader, loader_data, name, file, superclass, component, .. } = self;
        let (fields, methods) = file.map_or((&[][..], &[][..]), |file| (&file.fields, &file.methods));
        let injected = if loader.is_boot() { get_injected_fields(name) } else { &[] };
        let fields_start = superclass.map_or(HEADER_SIZE as u32, |superclass| superclass.fields_end);
        let field_layout = FieldLayout::new(fields.iter().chain(injected), fields_start);

        let inherited_slots = superclass.map_or(0, |superclass| superclass.dispatch_tables.vtable_len);
        let vtable_len =
            inherited_slots + methods.iter().filter(|method| self.needs_vtable_entry(method)).count() as u32;
        let is_primary = component.is_none() && self.access & access::INTERFACE == 0;
        let is_instantiable = self.access & access::ABSTRACT == 0 || component.is_some();
        let vtable_size = if is_instantiable { VTABLE_ENTRY_SIZE * vtable_len } else { 0 };

        let class = loader_data.allocate_with_trailer(vtable_size as usize, |address| Class {
            layout: self.build_object_layout(&field_layout),
            dispatch_tables: DispatchTables::new(address.0 as u32, superclass, is_primary, vtable_len),
            component,
            holder: allocate_holder(loader_data, field_layout.statics_end as usize, address),
            access: self.access,
            state: (if file.is_some() { ClassState::Loaded } else { ClassState::Initialized } as u8).into(),
            field_type: self.field_type,
            has_finalizer: self.has_finalizer(),
            is_hidden: self.is_hidden,
            is_trusted: self.is_trusted,
            skips_access_checks: self.skips_access_checks,
            fields_end: field_layout.fields_end,
            name,
            loader,
            superclass,
            interfaces: self.interfaces,
            file,
            members: OnceLock::new(),
            lazy: LazyData::default(),
        });
        let root_offsets = [HOLDER_DATA_OFFSET as u32].into_iter().chain(field_layout.iter_reference_offsets(true));
        // SAFETY: these are the distinct reference slots of the new, zeroed holder.
        unsafe {
            loader_data.register_root_slots(root_offsets.map(|offset| class.holder.get_field_address(offset as usize)))
        };

        let build_field = |&(member, offset): &(&'static Member, u32)| Field {
            class,
            member,
            offset,
            field_type: FieldType::from_descriptor(member.descriptor),
        };
        let mut vtable_offsets =
            (inherited_slots..vtable_len).map(|slot| size_of::<Class>() as u32 + VTABLE_ENTRY_SIZE * slot);
        let method = |member| {
            let vtable_offset = if self.needs_vtable_entry(member) { vtable_offsets.next() } else { None };
            Method::new(class, member, vtable_offset.unwrap_or(0))
        };
        class.members.get_or_init(|| Members {
            fields: loader_data.allocate_slice(field_layout.fields.iter().map(build_field)),
            methods: loader_data.allocate_slice(methods.iter().map(method)),
        });
        get_vm().loaders.add_class(class);
        class
    }
}

/// Allocates a holder of `size` bytes for the class or layout at the address `owner`.
pub(crate) fn allocate_holder(loader_data: &ClassLoaderData, size: usize, owner: Address) -> Ref<'static> {
    let holder = loader_data.allocate_bytes(size.max(ARRAY_BASE));
    // SAFETY: both words are in the new allocation, which never moves.
    unsafe {
        // Java code receives it as the base of static fields, so its class is `java.lang.Object`.
        holder.store(get_vm().loaders.get_object_class_id(owner));
        holder.add_offset(HEADER_SIZE).store(owner.0 as u32);
        Ref::from_bits((holder.0 / 8) as u32)
    }
}
