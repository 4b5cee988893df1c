//! Loader constraints (JVMS 5.3.4): sets of loaders that must resolve one name to the same class.

use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use unstack_classfile::{ExternalName, iter_class_names};

use crate::{Class, JResult, Loader, Thread, get_vm};

/// The names in `descriptor` that two loaders could resolve differently. Only the JDK's loaders define `java/` names.
pub(crate) fn iter_constrained_names(descriptor: &[u8]) -> impl Iterator<Item = &[u8]> {
    iter_class_names(descriptor).filter(|name| !name.starts_with(b"java/"))
}

#[derive(Default)]
struct LoaderConstraint {
    /// Keyed by address, so that lookups stay fast with many loaders under one parent.
    loaders: FxHashMap<usize, &'static Loader>,
    class: Option<&'static Class>,
}

fn get_loader_key(loader: &Loader) -> usize {
    std::ptr::from_ref(loader).addr()
}

impl LoaderConstraint {
    fn contains(&self, loader: &Loader) -> bool {
        self.loaders.contains_key(&get_loader_key(loader))
    }
}

#[derive(Default)]
pub(crate) struct LoaderConstraintTable(Mutex<FxHashMap<Box<[u8]>, Vec<LoaderConstraint>>>);

impl LoaderConstraintTable {
    /// Requires both `loaders` to resolve every name in a field or method `descriptor` to the same class. Returns a
    /// name that violates this.
    pub(crate) fn add_constraints<'a>(
        &self,
        descriptor: &'a [u8],
        loaders: [&'static Loader; 2],
    ) -> Option<ExternalName<'a>> {
        if std::ptr::eq(loaders[0], loaders[1]) {
            return None;
        }
        iter_constrained_names(descriptor).find(|name| !self.merge_constraints(name, loaders)).map(ExternalName)
    }

    fn merge_constraints(&self, name: &[u8], loaders: [&'static Loader; 2]) -> bool {
        let mut table = self.0.lock();
        let loaded = loaders.map(|loader| loader.find_loaded_class(name));
        if let [Some(first), Some(second)] = loaded {
            return first == second;
        }
        let constraints = table.entry(name.into()).or_default();
        let is_matching = |constraint: &LoaderConstraint| loaders.iter().any(|loader| constraint.contains(loader));
        let mut classes = constraints
            .iter()
            .filter(|constraint| is_matching(constraint))
            .map(|constraint| constraint.class)
            .chain(loaded)
            .flatten();
        let class = classes.next();
        if classes.any(|other| Some(other) != class) {
            return false;
        }
        let mut matching: Vec<LoaderConstraint> =
            constraints.extract_if(.., |constraint| is_matching(constraint)).collect();
        matching.sort_by_key(|constraint| constraint.loaders.len());
        let mut merged = LoaderConstraint { class, ..matching.pop().unwrap_or_default() };
        merged.loaders.extend(matching.into_iter().flat_map(|constraint| constraint.loaders));
        merged.loaders.extend(loaders.map(|loader| (get_loader_key(loader), loader)));
        constraints.push(merged);
        true
    }

    /// Returns the class that `loader` has already loaded under the name of `class`, if any. Otherwise checks `class`
    /// against the loader's constraint, binds the constraint to it, calls `record` and returns `class`. One lock covers
    /// all steps, so that no constraint is added between them.
    pub(crate) fn check_and_record_class(
        &self,
        thread: &mut Thread,
        loader: &'static Loader,
        class: &'static Class,
        record: impl FnOnce(&Thread),
    ) -> JResult<&'static Class> {
        let mut table = self.0.lock();
        if let Some(existing) = loader.find_loaded_class(class.name) {
            return Ok(existing);
        }
        let constraint = table
            .get_mut(class.name)
            .and_then(|constraints| constraints.iter_mut().find(|constraint| constraint.contains(loader)));
        let bound_class = constraint.map_or(class, |constraint| *constraint.class.get_or_insert(class));
        if bound_class == class {
            record(thread);
            return Ok(class);
        }
        drop(table);
        let [requesting_loader, defining_loader] =
            [loader, bound_class.loader].map(|loader| get_vm().library.describe_loader(thread, loader));
        let message = format_args!(
            "loader constraint violation: loader {requesting_loader} wants to load {} {class}. A different {} with the same name \
             was previously loaded by {defining_loader}.",
            class.get_kind_name(),
            bound_class.get_kind_name()
        );
        Err(thread.throw_linkage_error(message, &[bound_class]))
    }

    pub(crate) fn purge_unloaded_classes(&self) {
        self.0.lock().retain(|_, constraints| {
            constraints.retain_mut(|constraint| {
                constraint.loaders.retain(|_, loader| loader.loader_data.is_marked());
                constraint.class.take_if(|class| !class.layout.loader_data.is_marked());
                constraint.loaders.len() > 1
            });
            !constraints.is_empty()
        });
    }
}
