//! Calls from Rust to Java.

use crate::{Handle, JResult, Method, Thread, Value, get_vm};

impl Thread {
    /// Runs `method` without virtual dispatch. Its class is initialized or being initialized. A receiver comes first.
    pub fn call_method(&mut self, method: &'static Method, arguments: &[Value]) -> JResult<Value> {
        get_vm().engine.call_method(self, method, arguments)
    }

    /// Initializes the class of the static `method`, then runs it.
    pub fn call_static(&mut self, method: &'static Method, arguments: &[Value]) -> JResult<Value> {
        method.class.initialize_class(self)?;
        self.call_method(method, arguments)
    }

    /// Runs the override of `method` that the first argument's class selects.
    pub fn call_virtual(&mut self, method: &'static Method, arguments: &[Value]) -> JResult<Value> {
        let receiver = self.require_non_null(arguments[0].to_rust())?;
        let target = receiver.get_class().dispatch_method(self, method)?;
        self.call_method(target, arguments)
    }

    /// Allocates an instance of a constructor's class and runs the constructor. Throws if the class is abstract.
    pub fn construct_object(&mut self, constructor: &'static Method, arguments: &[Value]) -> JResult<Handle> {
        let object = self.new_instance(constructor.class)?;
        let arguments: smallvec::SmallVec<Value, 8> = [object.into()].iter().chain(arguments).copied().collect();
        self.call_method(constructor, &arguments).map(|_| object)
    }
}
