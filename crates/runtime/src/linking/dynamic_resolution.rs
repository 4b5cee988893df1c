//! Resolution sites: classes, loadable constants and dynamically linked calls. Resolving one may run Java code, and
//! every later attempt must have the same outcome (JVMS 5.4.3).

use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use unstack_classfile::{Constant, FieldType};
use unstack_heap::{Address, Ref, RefSlot, metaspace};

use super::recorded_errors::{create_resolution_record, throw_recorded_error};
use crate::{Class, Handle, JResult, Method, Thread, error, get_vm};

/// A linked `invokedynamic`, or call of a signature-polymorphic method.
#[repr(C)]
pub struct LinkedCallSite {
    /// A prepared static method.
    pub method: &'static Method,
    /// Its extra last argument.
    pub appendix: &'static RefSlot,
}

/// The key of an operation whose first outcome is permanent.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum ResolutionSite {
    /// A class or a loadable constant in the pool.
    PoolEntry(u16),
    /// The calls through one reference to a signature-polymorphic method.
    Polymorphic(u16),
    /// The `invokedynamic` with this method id and bytecode index.
    InvokeDynamic(u32, u16),
    Initialization,
}

/// The metaspace address that a site resolved to, or the root slot that holds its error.
type ResolutionOutcome = Result<u32, &'static RefSlot>;

/// A class's failed resolutions, and the successful ones that have no constant pool entry of their own.
#[derive(Default)]
pub(crate) struct ResolutionTable(Mutex<FxHashMap<ResolutionSite, ResolutionOutcome>>);

impl Class {
    fn get_pool_outcome(&self, site: ResolutionSite) -> Option<ResolutionOutcome> {
        let ResolutionSite::PoolEntry(index) = site else { return None };
        self.get_resolution(index).map(Ok)
    }

    fn get_outcome(&self, site: ResolutionSite) -> Option<ResolutionOutcome> {
        self.get_pool_outcome(site).or_else(|| self.lazy.resolution_table.0.lock().get(&site).copied())
    }

    /// Records `outcome` for `site`. If the site already has an outcome, returns that one instead.
    fn record_outcome(
        &self,
        thread: &Thread,
        site: ResolutionSite,
        outcome: Result<u32, Ref>,
    ) -> Option<ResolutionOutcome> {
        let mut outcomes = self.lazy.resolution_table.0.lock();
        let previous = self.get_pool_outcome(site).or_else(|| outcomes.get(&site).copied());
        match (previous, site, outcome) {
            (Some(_), ..) => {}
            (None, ResolutionSite::PoolEntry(index), Ok(id)) => _ = self.record_resolution(index, id),
            (None, ..) => _ = outcomes.insert(site, outcome.map_err(|error| self.allocate_root_slot(thread, error))),
        }
        previous
    }

    /// Records why a site failed.
    pub(crate) fn record_failure(&self, thread: &Thread, site: ResolutionSite, failure: Handle) {
        self.record_outcome(thread, site, Err(failure.get(thread)));
    }

    pub(crate) fn get_failure(&self, thread: &Thread, site: ResolutionSite) -> Handle {
        self.get_outcome(site).and_then(Result::err).map_or(Handle::NULL, |slot| thread.new_handle(slot.get(thread)))
    }

    /// Runs `resolve` unless `site` has an outcome. If threads race, all of them get the first recorded outcome.
    pub(crate) fn resolve_once(
        &self,
        thread: &mut Thread,
        site: ResolutionSite,
        resolve: impl FnOnce(&mut Thread) -> JResult<u32>,
    ) -> JResult<u32> {
        let replay_outcome = |thread: &mut Thread, previous: ResolutionOutcome| {
            previous.map_err(|slot| {
                thread.with_handle_scope(|thread| throw_recorded_error(thread, Handle::from_root_slot(slot)))
            })
        };
        if let Some(previous) = self.get_outcome(site) {
            return replay_outcome(thread, previous);
        }
        match thread.with_handle_scope(resolve) {
            Ok(id) => {
                self.record_outcome(thread, site, Ok(id)).map_or(Ok(id), |previous| replay_outcome(thread, previous))
            }
            Err(_) if thread.is_pending_instance_of(error::LINKAGE) => thread.with_handle_scope(|thread| {
                let error = thread.catch_exception();
                let record = create_resolution_record(thread, error)?;
                match self.record_outcome(thread, site, Err(record.get(thread))) {
                    Some(previous) => replay_outcome(thread, previous),
                    None => Err(thread.throw_object(error.get(thread))),
                }
            }),
            Err(thrown) => Err(thrown),
        }
    }

    /// The address of the value of an `ldc`, if the entry at `index` is resolved.
    pub fn get_resolved_constant(&self, index: u16) -> Option<Address> {
        match self.get_constant_pool().get(index) {
            Ok(Constant::Class(_)) => Some(self.get_resolved_class(index)?.get_mirror_slot())
                .filter(|slot| !slot.is_null())
                .map(RefSlot::get_address),
            _ => self.get_resolution(index).map(|address| Address(address as usize)),
        }
    }

    /// Resolves an `ldc` of any constant but a number. Returns the address of a reference slot or an 8-byte primitive.
    pub fn resolve_constant(&'static self, thread: &mut Thread, index: u16) -> JResult<Address> {
        let constant =
            self.get_constant_pool().get(index).map_err(|format_error| thread.throw_format_error(format_error))?;
        if let Constant::Class(_) = constant {
            let class = self.resolve_class(thread, index)?;
            return thread
                .with_handle_scope(|thread| class.get_mirror(thread).map(drop))
                .map(|()| class.get_mirror_slot().get_address());
        }
        let resolve = |thread: &mut Thread| {
            let object = match constant {
                Constant::String(text) => thread.intern_mutf8(text)?,
                _ => get_vm().library.resolve_constant(thread, self, index)?,
            };
            let address = match constant {
                Constant::Dynamic(dynamic)
                    if FieldType::from_descriptor(dynamic.descriptor) != FieldType::Reference =>
                {
                    let field = object.get_class().require_field_by_name(thread, "value")?;
                    let bits = field.locate_in(object.get(thread)).load_value(thread).to_bits();
                    Address(metaspace::get_id(self.layout.loader_data.allocate_value(bits)) as usize)
                }
                _ => self.allocate_root_slot(thread, object.get(thread)).get_address(),
            };
            Ok(address.0 as u32)
        };
        self.resolve_once(thread, ResolutionSite::PoolEntry(index), resolve).map(|address| Address(address as usize))
    }

    pub(crate) fn get_linked_call_site(&self, site: ResolutionSite) -> Option<&'static LinkedCallSite> {
        // SAFETY: `link_call_site` records a `LinkedCallSite` for every call site.
        self.get_outcome(site)?.ok().map(|id| unsafe { metaspace::from_id(id) })
    }

    pub(crate) fn link_call_site(
        &'static self,
        thread: &mut Thread,
        site: ResolutionSite,
        index: u16,
    ) -> JResult<&'static LinkedCallSite> {
        let link = |thread: &mut Thread| {
            let (method, appendix) = get_vm().library.link_call(thread, self, index)?;
            self.keep_alive(thread, method.class);
            method.class.initialize_class(thread)?;
            get_vm().engine.prepare_method(thread, method)?;
            Ok(metaspace::get_id(self.layout.loader_data.allocate_value(LinkedCallSite {
                method,
                appendix: self.allocate_root_slot(thread, appendix.get(thread)),
            })))
        };
        // SAFETY: `link` returns the id of a `LinkedCallSite`, and nothing else is recorded for a call site.
        self.resolve_once(thread, site, link).map(|id| unsafe { metaspace::from_id(id) })
    }
}

impl Method {
    /// Links the `invokedynamic` at `bci`, whose pool entry is `index`.
    pub fn link_call_site(&self, thread: &mut Thread, bci: u16, index: u16) -> JResult<&'static LinkedCallSite> {
        self.class.link_call_site(thread, ResolutionSite::InvokeDynamic(self.get_id(), bci), index)
    }
}
