//! Class initialization (JVMS 5.5).

use parking_lot::{Condvar, Mutex};
use unstack_classfile::{Constant, access};

use super::dynamic_resolution::ResolutionSite;
use super::recorded_errors::create_initialization_record;
use crate::{Class, ClassState, JResult, Thread, Thrown, Value, error};

/// The id of each class being initialized, with the id of the initializing thread. The lock guards their states.
static IN_PROGRESS: Mutex<Vec<(u32, usize)>> = Mutex::new(Vec::new());
static INITIALIZATION_FINISHED: Condvar = Condvar::new();

impl Class {
    /// Returns once the class is initialized, or is being initialized by `thread` itself.
    #[inline]
    pub fn initialize_class(&'static self, thread: &mut Thread) -> JResult<()> {
        if self.is_initialized() {
            Ok(())
        } else {
            thread.with_handle_scope(|thread| self.initialize_slow_path(thread))
        }
    }

    fn initialize_slow_path(&'static self, thread: &mut Thread) -> JResult<()> {
        self.link_class(thread)?;
        crate::get_vm().library.notify_class_initializing(thread, self)?;
        let entry = (self.get_id(), thread.get_id());
        let observed_state = thread.run_blocking(|| {
            let mut in_progress = IN_PROGRESS.lock();
            INITIALIZATION_FINISHED.wait_while(&mut in_progress, |entries| {
                self.get_state() == ClassState::Initializing && !entries.contains(&entry)
            });
            let observed_state = self.get_state();
            if observed_state == ClassState::Linked {
                self.set_state(ClassState::Initializing);
                in_progress.push(entry);
            }
            observed_state
        });
        match observed_state {
            ClassState::Linked => {}
            ClassState::Erroneous => {
                let message = format!("Could not initialize class {self}");
                let cause = self.get_failure(thread, ResolutionSite::Initialization);
                return Err(thread.throw_with_cause(error::NO_CLASS_DEF_FOUND, Some(&message), cause));
            }
            _ => return Ok(()),
        }
        let result = self.run_initializers(thread).map_err(|_| self.handle_initialization_error(thread));
        let mut in_progress = IN_PROGRESS.lock();
        self.set_state(if result.is_ok() { ClassState::Initialized } else { ClassState::Erroneous });
        in_progress.retain(|&other| other != entry);
        INITIALIZATION_FINISHED.notify_all();
        result
    }

    fn run_initializers(&'static self, thread: &mut Thread) -> JResult<()> {
        thread.check_stack(0)?;
        for field in self.get_fields().iter().filter(|field| field.has_any_flag(access::STATIC)) {
            let value = match field.member.attributes.get_constant_value(self.get_constant_pool()) {
                Ok(Some(Constant::Int(value))) => Value::Int(value),
                Ok(Some(Constant::Long(value))) => Value::Long(value),
                Ok(Some(Constant::Float(value))) => Value::Float(value),
                Ok(Some(Constant::Double(value))) => Value::Double(value),
                Ok(Some(Constant::String(text))) => Value::Object(thread.intern_mutf8(text)?),
                _ => continue,
            };
            field.locate_static(thread).store_value(thread, value);
        }
        if !self.is_interface() {
            self.superclass.map_or(Ok(()), |superclass| superclass.initialize_class(thread))?;
            self.initialize_interfaces(thread, &mut Vec::new())?;
        }
        match self.find_declared_method(b"<clinit>", b"()V") {
            Some(initializer) => thread.call_method(initializer, &[]).map(drop),
            None => Ok(()),
        }
    }

    /// Initializes the superinterfaces that declare a default method, each after its own superinterfaces.
    fn initialize_interfaces(&'static self, thread: &mut Thread, visited: &mut Vec<u32>) -> JResult<()> {
        thread.check_stack(0)?;
        for interface in self.interfaces {
            if !visited.contains(&interface.get_id()) {
                visited.push(interface.get_id());
                interface.initialize_interfaces(thread, visited)?;
                if !interface.is_initialized()
                    && interface
                        .get_methods()
                        .iter()
                        .any(|method| !method.has_any_flag(access::ABSTRACT | access::STATIC))
                {
                    interface.initialize_class(thread)?;
                }
            }
        }
        Ok(())
    }

    /// Records why initialization failed, and wraps the pending exception unless it is an Error.
    fn handle_initialization_error(&self, thread: &mut Thread) -> Thrown {
        let is_error = thread.is_pending_instance_of(error::ERROR);
        let exception = thread.catch_exception();
        match create_initialization_record(thread, exception) {
            Ok(record) => self.record_failure(thread, ResolutionSite::Initialization, record),
            Err(_) => _ = thread.catch_exception(),
        }
        let mut wrap = || {
            let constructor = crate::get_method!(thread, error::INITIALIZER, "<init>", "(Ljava/lang/Throwable;)V");
            thread.construct_object(constructor, &[exception.into()])
        };
        let thrown = if is_error { Ok(exception) } else { wrap() };
        thrown.map_or_else(|thrown| thrown, |exception| thread.throw_object(exception.get(thread)))
    }
}
