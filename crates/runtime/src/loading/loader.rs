//! Class loading (JVMS 5.3) and class unloading.

use std::borrow::Cow;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};
use unstack_classfile::{DisplayUtf8, FieldType, descriptor_to_class_name, is_field_descriptor, split_dimensions};
use unstack_heap::{ARRAY_BASE, Address, ClassLoaderData, ObjectKind, ObjectLayout, Ref, RefSlot, metaspace};

use super::package_access::PackageAccessCache;
use crate::classes::class::HOLDER_DATA_OFFSET;
use crate::classes::class_builder::allocate_holder;
use crate::{Class, ClassDefinition, Handle, JResult, Thread, Thrown, Vm, error, get_vm};

/// The VM's state for a `java.lang.ClassLoader`, or for the boot loader.
pub struct Loader {
    pub loader_data: &'static ClassLoaderData,
    /// The Java object refers to it, and so keeps `loader_data` reachable. Null for the boot loader.
    pub(crate) holder: Ref<'static>,
    object: &'static RefSlot,
    /// The classes of which it is the defining or an initiating loader.
    classes: Mutex<FxHashMap<&'static [u8], &'static Class>>,
    /// The packages of its named modules.
    packages: Mutex<FxHashMap<Vec<u8>, &'static Package>>,
    /// The boot loader's packages that have a class.
    defined_packages: Mutex<FxHashSet<&'static [u8]>>,
    /// The names of the classes that were built in `loader_data` and then rejected.
    pub(crate) rejected_names: Mutex<FxHashSet<&'static [u8]>>,
    pub(crate) package_access_cache: OnceLock<Box<PackageAccessCache>>,
}

/// A package of a named module.
pub struct Package {
    /// The `java.lang.Module`, in a root slot of its loader.
    pub module: &'static RefSlot,
    /// Set once the package is known to be exported to all modules.
    pub is_exported: AtomicBool,
    /// The protection domain of its classes, once the loader has defined one from the runtime image.
    pub image_domain: OnceLock<&'static RefSlot>,
}

/// Every [`ClassLoaderData`] and every loaded class.
pub(crate) struct ClassLoaderDataGraph {
    boot: &'static Loader,
    #[allow(clippy::vec_box, reason = "classes refer to their `ClassLoaderData` by address")]
    loader_data_list: Mutex<Vec<Box<ClassLoaderData>>>,
    classes: Mutex<Vec<&'static Class>>,
    unloaded_class_count: AtomicU64,
    object_class_id: OnceLock<u32>,
}

impl ClassLoaderDataGraph {
    pub(crate) fn new() -> ClassLoaderDataGraph {
        let boot = Loader::new(Box::leak(Box::default()), Ref::NULL);
        ClassLoaderDataGraph {
            boot,
            loader_data_list: Mutex::default(),
            classes: Mutex::default(),
            unloaded_class_count: 0.into(),
            object_class_id: OnceLock::new(),
        }
    }

    /// The next full collection frees the result unless one of its holders is reachable by then.
    pub(crate) fn create_loader_data(&self) -> &'static ClassLoaderData {
        get_vm().heap.record_unloadable_bytes(4096);
        let loader_data = Box::<ClassLoaderData>::default();
        // SAFETY: the box is dropped only when nothing that refers to its contents is reachable.
        let reference = unsafe { &*std::ptr::from_ref(&*loader_data) };
        self.loader_data_list.lock().push(loader_data);
        reference
    }

    pub(crate) fn add_class(&self, class: &'static Class) {
        self.classes.lock().push(class);
    }

    /// The id of `java.lang.Object`. It is allocated first, so it is the first call's `new_class_address`.
    pub(crate) fn get_object_class_id(&self, new_class_address: Address) -> u32 {
        *self.object_class_id.get_or_init(|| new_class_address.0 as u32)
    }

    /// Frees each [`ClassLoaderData`] that a full collection did not mark, and clears the marks of the others.
    ///
    /// # Safety
    /// The world must still be stopped for that collection.
    pub(crate) unsafe fn unload_unmarked(&self) {
        let mut loader_data_list = self.loader_data_list.lock();
        if loader_data_list.iter().any(|loader_data| !loader_data.is_marked()) {
            // SAFETY: guaranteed by the caller.
            unsafe { get_vm().engine.purge_unloaded_classes() };
            get_vm().constraints.purge_unloaded_classes();
            let mut classes = self.classes.lock();
            let count_before = classes.len();
            classes.retain(|class| class.layout.loader_data.is_marked());
            classes.iter().for_each(|class| class.dispatch_tables.clear_itable());
            self.unloaded_class_count.fetch_add((count_before - classes.len()) as u64, Relaxed);
        }
        loader_data_list.retain(|loader_data| loader_data.take_mark());
        self.boot.loader_data.take_mark();
    }
}

impl Vm {
    #[inline]
    pub fn get_boot_loader(&self) -> &'static Loader {
        self.loaders.boot
    }

    /// The currently loaded classes. The next safepoint may unload any that the boot loader did not define.
    pub fn get_loaded_classes(&self) -> Vec<&'static Class> {
        self.loaders.classes.lock().clone()
    }

    /// Whether the boot loader has defined a class in the package with the internal name `package`.
    pub fn has_boot_class_in(&self, package: &[u8]) -> bool {
        self.get_boot_loader().defined_packages.lock().contains(package)
    }

    pub fn get_unloaded_class_count(&self) -> u64 {
        self.loaders.unloaded_class_count.load(Relaxed)
    }
}

impl Loader {
    fn new(loader_data: &'static ClassLoaderData, holder: Ref<'static>) -> &'static Loader {
        loader_data.allocate_value(Loader {
            loader_data,
            holder,
            object: loader_data.allocate_root_slot(),
            classes: Mutex::default(),
            packages: Mutex::default(),
            defined_packages: Mutex::default(),
            rejected_names: Mutex::default(),
            package_access_cache: OnceLock::new(),
        })
    }

    /// The loader of the `java.lang.ClassLoader` `object`, or the boot loader for null.
    pub fn from_object(thread: &Thread, object: Ref) -> &'static Loader {
        if object.is_null() {
            return get_vm().get_boot_loader();
        }
        let slot = crate::locate_field!(object, vmHolder).as_slot();
        assert!(Class::from_object(object) != get_vm().get_well_known().class, "the object is not a class loader");
        if slot.is_null() {
            let loader_data = get_vm().loaders.create_loader_data();
            let owner = loader_data.allocate_value(ObjectLayout {
                size: 0,
                element_shift: 0,
                element_mask: 0,
                kind: ObjectKind::Instance,
                reference_offsets: [].into(),
                loader_data,
            });
            let loader = Loader::new(
                loader_data,
                allocate_holder(loader_data, ARRAY_BASE, Address(metaspace::get_id(owner) as usize)),
            );
            // SAFETY: the data word is in the new holder.
            unsafe { loader.holder.get_field_address(HOLDER_DATA_OFFSET).store(metaspace::get_id(loader)) };
            thread.mutator.store_reference(loader.object, object);
            thread.mutator.store_reference_if_null(slot, loader.holder);
        }
        // SAFETY: the holder's data word was set to its loader's id above.
        unsafe { metaspace::from_id(slot.get(thread).get_field_address(HOLDER_DATA_OFFSET).load()) }
    }

    #[inline]
    pub fn is_boot(&self) -> bool {
        self.holder.is_null()
    }

    /// The `java.lang.ClassLoader`, or null.
    pub fn get_object<'t>(&self, thread: &'t Thread) -> Ref<'t> {
        self.object.get(thread)
    }

    /// The package with this internal name, if one of the loader's named modules has it.
    pub fn find_package(&self, name: &[u8]) -> Option<&'static Package> {
        self.packages.lock().get(name).copied()
    }

    /// Adds the packages of a new `module`. If one is already defined, adds none and returns its name and module.
    pub fn add_packages(&self, names: Vec<Vec<u8>>, module: &'static RefSlot) -> Result<(), (Vec<u8>, &RefSlot)> {
        let mut packages = self.packages.lock();
        if let Some((name, package)) = names.iter().find_map(|name| packages.get_key_value(name)) {
            return Err((name.clone(), package.module));
        }
        let added = self.loader_data.allocate_slice(names.iter().map(|_| Package {
            module,
            is_exported: false.into(),
            image_domain: OnceLock::new(),
        }));
        packages.extend(names.into_iter().zip(added));
        Ok(())
    }

    /// The class that this loader has already loaded under `name`.
    pub fn find_loaded_class(&self, name: &[u8]) -> Option<&'static Class> {
        if !name.starts_with(b"[") {
            return self.classes.lock().get(name).copied();
        }
        let (dimensions, element) = split_array_name(name)?;
        let element = match FieldType::from_descriptor(element) {
            FieldType::Reference => self.find_loaded_class(descriptor_to_class_name(element))?,
            primitive => get_vm().get_well_known().get_primitive_class(primitive),
        };
        (0..dimensions).try_fold(element, |class, _| class.find_array_class())
    }

    /// The classes of which this is the defining or an initiating loader.
    pub(crate) fn get_initiated_classes(&self) -> Vec<&'static Class> {
        self.classes.lock().values().copied().collect()
    }

    /// Loads a class or an array class. An exception from `loadClass` propagates. `None` means that `loadClass`
    /// returned null or that the boot loader has no such class.
    pub fn find_class(&'static self, thread: &mut Thread, name: &[u8]) -> JResult<Option<&'static Class>> {
        if let Some(class) = self.find_loaded_class(name) {
            return Ok(Some(class));
        }
        match name {
            [] => Ok(None),
            [b'[', ..] => self.find_array_class(thread, name),
            _ if self.is_boot() => {
                let Some(bytes) = get_vm().library.read_boot_class(thread, name) else { return Ok(None) };
                let source = Some(if matches!(bytes, Cow::Borrowed(_)) { "jrt:/" } else { "-Xbootclasspath/a" });
                let definition = ClassDefinition {
                    bytes,
                    name: Some(name),
                    is_trusted: true,
                    skips_access_checks: false,
                    hidden_options: None,
                    source,
                };
                thread.with_handle_scope(|thread| self.define_class(thread, definition).map(Some))
            }
            _ => thread.with_handle_scope(|thread| self.request_class(thread, name)),
        }
    }

    /// Calls `loadClass`, and records the result.
    fn request_class(&'static self, thread: &mut Thread, name: &[u8]) -> JResult<Option<&'static Class>> {
        let is_same = |(loader, other): &(&Loader, Box<[u8]>)| std::ptr::eq(*loader, self) && **other == *name;
        if thread.loads_in_progress.borrow().iter().any(is_same) && !get_vm().library.is_parallel_capable(thread, self)
        {
            return Err(thread.throw_new(error::CLASS_CIRCULARITY, DisplayUtf8(name)));
        }
        thread.loads_in_progress.borrow_mut().push((self, name.into()));
        let result = get_vm().library.load_class(thread, self, name);
        thread.loads_in_progress.borrow_mut().pop();
        let class = Some(result?).filter(|mirror| !mirror.is_null()).map(|mirror| mirror.get_mirrored_class());
        // The verifier assumes that a name denotes a reference type that stays loaded as long as the loader. But
        // `loadClass` can also return the primitive type or the hidden class that has the requested name.
        let is_valid = |class: &&Class| class.name == name && !class.is_primitive() && !class.is_hidden;
        class.filter(is_valid).map(|class| self.record_class(thread, class)).transpose()
    }

    fn find_array_class(&'static self, thread: &mut Thread, name: &[u8]) -> JResult<Option<&'static Class>> {
        let Some((dimensions, element)) = split_array_name(name) else { return Ok(None) };
        let element = match FieldType::from_descriptor(element) {
            FieldType::Reference => self.find_class(thread, descriptor_to_class_name(element))?,
            primitive => Some(get_vm().get_well_known().get_primitive_class(primitive)),
        };
        element.map(|element| (0..dimensions).try_fold(element, |class, _| class.get_array_class(thread))).transpose()
    }

    /// Loads a class that the VM depends on, or throws NoClassDefFoundError.
    pub fn load_class(&'static self, thread: &mut Thread, name: &[u8]) -> JResult<&'static Class> {
        let result = self.find_class(thread, name);
        require_class(thread, name, result)
    }

    /// Records `class` under its name, unless another thread has recorded a class first. Returns the recorded class.
    fn record_class(&'static self, thread: &mut Thread, class: &'static Class) -> JResult<&'static Class> {
        get_vm().constraints.check_and_record_class(thread, self, class, |thread| {
            self.classes.lock().insert(class.name, class);
            if !std::ptr::eq(class.loader, self) && !class.loader.is_boot() {
                thread.mutator.store_reference(self.loader_data.allocate_root_slot(), class.holder);
            }
        })
    }

    pub(crate) fn record_definition(
        &'static self,
        thread: &mut Thread,
        class: &'static Class,
    ) -> JResult<&'static Class> {
        if self.is_boot() {
            self.defined_packages.lock().insert(class.get_package_name());
        }
        let recorded_class = self.record_class(thread, class)?;
        // Threads may race to load a boot class; no other loader may define a name twice.
        if recorded_class != class && !self.is_boot() {
            return Err(self.throw_duplicate_definition(thread, recorded_class));
        }
        Ok(recorded_class)
    }

    pub(crate) fn throw_duplicate_definition(&'static self, thread: &mut Thread, existing: &'static Class) -> Thrown {
        let (loader, kind_name) = (get_vm().library.describe_loader(thread, self), existing.get_kind_name());
        let message = format_args!("loader {loader} attempted duplicate {kind_name} definition for {existing}.");
        thread.throw_linkage_error(message, &[existing])
    }
}

/// Converts the `result` of a search for `name` to what resolution reports.
fn require_class(thread: &mut Thread, name: &[u8], result: JResult<Option<&'static Class>>) -> JResult<&'static Class> {
    let cause = match result {
        Ok(Some(class)) => return Ok(class),
        Ok(None) => Handle::NULL,
        Err(_) if thread.is_pending_instance_of(error::CLASS_NOT_FOUND) => thread.catch_exception(),
        Err(thrown) => return Err(thrown),
    };
    Err(thread.throw_with_cause(error::NO_CLASS_DEF_FOUND, Some(&DisplayUtf8(name).to_string()), cause))
}

/// The dimension count and the element's descriptor, if `name` is well formed. Programs can request any name.
fn split_array_name(name: &[u8]) -> Option<(usize, &[u8])> {
    is_field_descriptor(name).then(|| split_dimensions(name))
}

impl Class {
    /// Loads a class that this class refers to, or throws NoClassDefFoundError.
    pub fn load_class(&'static self, thread: &mut Thread, name: &[u8]) -> JResult<&'static Class> {
        let result = self.loader.find_class_checked(thread, self, name);
        require_class(thread, name, result)
    }

    /// Like [`Class::load_class`], for a field descriptor or `V`.
    pub fn load_type(&'static self, thread: &mut Thread, descriptor: &[u8]) -> JResult<&'static Class> {
        match FieldType::from_descriptor(descriptor) {
            FieldType::Reference => self.load_class(thread, descriptor_to_class_name(descriptor)),
            primitive => Ok(get_vm().get_well_known().get_primitive_class(primitive)),
        }
    }

    /// Keeps `other` loaded for as long as this class is.
    pub fn keep_alive(&self, thread: &Thread, other: &Class) {
        if !self.is_outlived_by(other) {
            self.allocate_root_slot(thread, other.holder);
        }
    }
}
