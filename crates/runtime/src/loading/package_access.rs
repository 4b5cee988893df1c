//! Package access checks: the security manager's check of each class that another class requests by name.

use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};
use unstack_heap::RefSlot;

use crate::{Class, JResult, Loader, Thread, get_vm};

/// The classes of one loader that need no further check. The loader keeps all of them alive.
///
/// HotSpot checks a class once for each protection domain, and counts requests that precede the security manager as
/// passed. A manager whose own code requests classes relies on that to avoid infinite recursion.
pub(crate) struct PackageAccessCache {
    /// The classes that the loader had loaded before the security manager was installed.
    exempt_class_ids: FxHashSet<u32>,
    /// For a class's id, the protection domains that have passed the check, in root slots of the loader.
    domains: Mutex<FxHashMap<u32, Vec<&'static RefSlot>>>,
}

impl Loader {
    /// [`Loader::find_class`] with the package access check for `requester`. Every request by Java code must use this.
    pub fn find_class_checked(
        &'static self,
        thread: &mut Thread,
        requester: &'static Class,
        name: &[u8],
    ) -> JResult<Option<&'static Class>> {
        if self.is_boot() || requester.loader.is_boot() || !get_vm().library.has_security_manager(thread)? {
            return self.find_class(thread, name);
        }
        let cache = self.package_access_cache.get_or_init(|| {
            let exempt_class_ids = self.get_initiated_classes().into_iter().map(Class::get_id).collect();
            Box::new(PackageAccessCache { exempt_class_ids, domains: Mutex::default() })
        });
        let class = self.find_class(thread, name)?;
        if let Some(class) = class.map(Class::get_element_class).filter(|class| !class.is_primitive()) {
            thread.with_handle_scope(|thread| self.check_package_access(thread, cache, requester, class))?;
        }
        Ok(class)
    }

    fn check_package_access(
        &'static self,
        thread: &mut Thread,
        cache: &PackageAccessCache,
        requester: &'static Class,
        class: &'static Class,
    ) -> JResult<()> {
        let domain = get_vm().library.get_protection_domain(thread, requester)?;
        let contains_domain = |slots: &Vec<&RefSlot>| slots.iter().any(|slot| slot.contains(domain.get(thread)));
        // A root slot would keep the domain of another loader's class reachable, and that loader with it.
        let is_cacheable = std::ptr::eq(requester.loader, self);
        let is_cached = || {
            cache.exempt_class_ids.contains(&class.get_id())
                || cache.domains.lock().get(&class.get_id()).is_some_and(contains_domain)
        };
        if domain.is_null() || (is_cacheable && is_cached()) {
            return Ok(());
        }
        get_vm().library.check_package_access(thread, self, class, domain)?;
        if is_cacheable {
            let slot = self.loader_data.allocate_root_slot();
            thread.mutator.store_reference(slot, domain.get(thread));
            cache.domains.lock().entry(class.get_id()).or_default().push(slot);
        }
        Ok(())
    }
}

impl Class {
    /// Checks the direct supertypes. They were loaded before this class had a protection domain.
    pub(crate) fn check_supertype_packages(&'static self, thread: &mut Thread) -> JResult<()> {
        if self.is_trusted || !get_vm().library.has_security_manager(thread)? {
            return Ok(());
        }
        let mut supertypes = self.superclass.iter().chain(self.interfaces);
        supertypes.try_for_each(|supertype| self.load_class(thread, supertype.name).map(drop))
    }
}
