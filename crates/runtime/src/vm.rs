//! The VM singleton, and the two interfaces through which the runtime calls the layers above it.

use std::borrow::Cow;
use std::fmt::Display;
use std::io;
use std::num::NonZeroU32;
use std::ops::ControlFlow;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use unstack_heap::{ClassLoaderData, Heap, Ref, RefSlot};

use crate::classes::signature_polymorphic::SpecializedMethods;
use crate::loading::loader::ClassLoaderDataGraph;
use crate::loading::loader_constraints::LoaderConstraintTable;
use crate::objects::collect::Collector;
use crate::objects::string::StringTable;
use crate::{
    Arguments, Class, Handle, IntrinsicKind, IntrinsicRow, JResult, Loader, Method, NativeFunction, Thread,
    ThreadState, Threads, Value, WellKnownClasses,
};

/// Which classes are verified.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub enum Verification {
    /// Every class that is not the JDK's own.
    #[default]
    Remote,
    All,
}

#[derive(Clone, Debug)]
pub struct Options {
    pub max_heap: usize,
    /// `-Xss`: a thread may recurse at least as deep as it would on HotSpot with this many bytes.
    pub stack_size: usize,
    pub verification: Verification,
    /// The newest class file major version that the running JDK supports.
    pub max_class_version: u16,
    pub enable_preview: bool,
    /// Collect and verify the heap at every Nth allocation, once [`Vm::start_gc_stress`] has been called.
    pub gc_stress: Option<NonZeroU32>,
    /// Collect and verify the heap at every Nth safepoint poll. It implies that `gc_stress` is set.
    pub safepoint_gc_stress: Option<NonZeroU32>,
    /// Deoptimize running optimized code at every Nth opportunity.
    pub deoptimize_stress: Option<NonZeroU32>,
    pub verbose_class: bool,
    pub verbose_gc: bool,
}

/// One Java-level frame, physical or inlined.
#[derive(Clone, Copy)]
pub struct VirtualFrame<'t> {
    pub method: &'static Method,
    pub bci: u16,
    /// The frame's slots, unless it was inlined. Only the arguments that are still live may be read.
    pub arguments: Option<Arguments<'t>>,
}

/// Whether optimized code may continue to run.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum CodeValidity {
    Valid,
    Invalidated,
}

/// An interpreter.
pub trait Engine: Send + Sync {
    /// Makes `method.entry` valid. It calls [`Library::notify_first_call`] first, so it may collect.
    fn prepare_method(&self, thread: &mut Thread, method: &'static Method) -> JResult<()>;
    /// Runs `method` without virtual dispatch, and returns its result.
    fn call_method(&self, thread: &mut Thread, method: &'static Method, arguments: &[Value]) -> JResult<Value>;
    /// Visits the frames of the calling thread or of a stopped one, newest first.
    fn for_each_virtual_frame<'t>(
        &self,
        thread: &'t Thread,
        visit: &mut dyn FnMut(VirtualFrame<'t>) -> ControlFlow<()>,
    );
    /// Visits the live references in a stopped thread's frames.
    fn for_each_frame_slot(&self, thread: &Thread, visit: &mut dyn FnMut(&RefSlot));
    /// Visits each [`ClassLoaderData`] that the code in a stopped thread's frames depends on.
    fn for_each_frame_loader_data(&self, thread: &Thread, visit: &mut dyn FnMut(&'static ClassLoaderData));
    /// Invalidates, at a safepoint, the optimized code that contains a method for which `is_affected` holds. A frame
    /// of that code deoptimizes when its call returns or at a loop's back edge.
    fn invalidate_code(&self, thread: &mut Thread, is_affected: &dyn Fn(&Method) -> bool);
    /// Whether the newest frame of a stopped thread runs optimized code that contains a method for which `is_affected`
    /// holds, and if so whether that code has been invalidated.
    fn get_top_frame_validity(&self, thread: &Thread, is_affected: &dyn Fn(&Method) -> bool) -> Option<CodeValidity>;
    /// Drops all code and inline cache entries that refer to an unmarked [`ClassLoaderData`].
    ///
    /// # Safety
    /// The world must be stopped, and a full collection must have marked all live loader data.
    unsafe fn purge_unloaded_classes(&self);
    /// Called when `class` has passed linking, before its state says so. Racing threads may each call it.
    fn notify_class_linked(&self, thread: &mut Thread, class: &'static Class) -> JResult<()>;
    /// Called after the JDK has booted and before the main class is loaded.
    fn notify_boot_complete(&self);
    /// Writes the requested reports. Called once, directly before the process exits.
    fn write_reports(&self, thread: &mut Thread) -> io::Result<()>;
}

/// The installed class library.
pub trait Library: Send + Sync {
    /// The bytes of a class on the boot class path.
    fn read_boot_class(&self, thread: &mut Thread, name: &[u8]) -> Option<Cow<'static, [u8]>>;
    /// Whether a loader other than the boot loader has registered as parallel capable.
    fn is_parallel_capable(&self, thread: &Thread, loader: &'static Loader) -> bool;
    /// Calls `loadClass` on a loader other than the boot loader, and returns the mirror or null.
    fn load_class(&self, thread: &mut Thread, loader: &'static Loader, name: &[u8]) -> JResult<Handle>;
    fn has_security_manager(&self, thread: &mut Thread) -> JResult<bool>;
    /// The `ProtectionDomain` of `class`, or null.
    fn get_protection_domain(&self, thread: &mut Thread, class: &'static Class) -> JResult<Handle>;
    /// Throws unless the security manager permits code in `domain` to use `class`, which `loader` has returned.
    fn check_package_access(
        &self,
        thread: &mut Thread,
        loader: &'static Loader,
        class: &'static Class,
        domain: Handle,
    ) -> JResult<()>;
    /// Sets the fields of a new `mirror`: loader, module, component type and those specific to this JDK version.
    fn initialize_mirror(&self, thread: &mut Thread, class: &'static Class, mirror: Handle) -> JResult<()>;
    /// The error message if the module system denies `from` access to the public class `to` of another package.
    fn get_module_access_error(
        &self,
        thread: &mut Thread,
        from: &'static Class,
        to: &'static Class,
    ) -> JResult<Option<String>>;
    /// Whether two classes are in one module.
    fn is_same_module(&self, thread: &mut Thread, a: &'static Class, b: &'static Class) -> JResult<bool>;
    /// HotSpot's description of the modules of `classes`, such as "A and B are in unnamed module of loader 'app'".
    fn describe_origins(&self, thread: &mut Thread, classes: &[&'static Class], with_parents: bool) -> JResult<String>;
    /// A loader's name for messages, such as `'app'`.
    fn describe_loader(&self, thread: &Thread, loader: &'static Loader) -> String;
    /// Called before `method` is prepared. It may run Java code that `method` depends on.
    fn notify_first_call(&self, thread: &mut Thread, method: &'static Method);
    /// Called before `class` is initialized. It may initialize other classes first.
    fn notify_class_initializing(&self, thread: &mut Thread, class: &'static Class) -> JResult<()>;
    /// Finds the implementation of a native method, or throws UnsatisfiedLinkError.
    fn bind_native(&self, thread: &mut Thread, method: &'static Method) -> JResult<NativeFunction>;
    /// The intrinsic registry's row of `kind` for `method`. Only methods of the boot loader have rows.
    fn find_intrinsic(&self, method: &'static Method, kind: IntrinsicKind) -> Option<IntrinsicRow>;
    /// Resolves the MethodType, MethodHandle or Dynamic constant at `index`. A primitive result is boxed.
    fn resolve_constant(&self, thread: &mut Thread, class: &'static Class, index: u16) -> JResult<Handle>;
    /// Links an `invokedynamic` whose pool entry is `index`, or a call of a signature-polymorphic method whose
    /// reference is. Returns the static method to call, and the appendix that it takes as an extra last argument.
    fn link_call(&self, thread: &mut Thread, caller: &'static Class, index: u16) -> JResult<(&'static Method, Handle)>;
    /// Publishes a thread's state in its `java.lang.Thread`.
    fn set_thread_state(&self, thread_object: Ref, state: ThreadState);
    /// Called before an OutOfMemoryError is thrown. It may exit the process.
    fn notify_out_of_memory(&self, thread: &mut Thread, message: &str);
    /// Called at the safepoint after a collection that may have added pending references.
    fn notify_collection_complete(&self);
}

pub struct Vm {
    pub options: Options,
    pub heap: Heap,
    pub threads: Threads,
    pub engine: Box<dyn Engine>,
    pub library: &'static dyn Library,
    pub(super) loaders: ClassLoaderDataGraph,
    pub(super) constraints: LoaderConstraintTable,
    pub(super) string_table: StringTable,
    pub(super) collector: Collector,
    pub(super) well_known: OnceLock<WellKnownClasses>,
    pub(super) specialized_methods: SpecializedMethods,
    start_time: Instant,
}

static VM_PATH: OnceLock<Vm> = OnceLock::new();

/// The VM. [`Vm::create_instance`] must have been called.
#[inline]
pub fn get_vm() -> &'static Vm {
    VM_PATH.get().expect("the VM exists before any of its threads")
}

impl Vm {
    /// Reserves the heap and creates the VM. Then attach a [`Thread`] and call [`WellKnownClasses::load_classes`].
    pub fn create_instance(
        options: Options,
        engine: Box<dyn Engine>,
        library: &'static dyn Library,
    ) -> io::Result<&'static Vm> {
        let heap = Heap::new(options.max_heap)?;
        Ok(VM_PATH.get_or_init(|| Vm {
            options,
            heap,
            engine,
            library,
            threads: Threads::default(),
            loaders: ClassLoaderDataGraph::new(),
            constraints: LoaderConstraintTable::default(),
            string_table: StringTable::default(),
            collector: Collector::default(),
            well_known: OnceLock::new(),
            specialized_methods: SpecializedMethods::default(),
            start_time: Instant::now(),
        }))
    }

    #[inline]
    pub fn get_well_known(&self) -> &WellKnownClasses {
        self.well_known.get().expect("the well-known classes are loaded before any Java code runs")
    }

    /// Prints a line of a `-verbose` log in HotSpot's format.
    pub fn log_line(&self, tags: &str, line: impl Display) {
        crate::console::print_output(format_args!("[{:.3}s][info][{tags}] {line}\n", self.get_uptime().as_secs_f64()));
    }

    pub fn get_uptime(&self) -> Duration {
        self.start_time.elapsed()
    }
}
