//! The interpreter's VM-wide state, and the translation of a method to baseline IR.

use unstack_classfile::{FieldType, access};
use unstack_config::Options;
use unstack_ir::{self as ir, Function};
use unstack_runtime::{Class, IntrinsicKind, IntrinsicRow, JResult, Loader, Method, Thread, error, get_vm};
use unstack_translate::{self as translate, Machine, Pass, TranslateOptions};

use crate::code::encoder::Encoding;
use crate::code::quickening::Linker;
use crate::code::stubs::{self, IntrinsicStub};
use crate::compiler::constant_loads::CellCache;
use crate::compiler::finalization::{self, FinalizableRoots};
use crate::handlers::dispatch::Architecture;
use crate::handlers::generated::{register, stack};
use crate::observe::Observer;

pub struct Interpreter {
    pub options: Options,
    pub encoding: Encoding,
    pub observer: Option<Observer>,
    pub constant_cells: CellCache,
    pub finalizable_roots: FinalizableRoots,
}

impl Interpreter {
    pub fn new(options: Options, observer: Option<Observer>) -> Interpreter {
        let handlers = match options.machine {
            Machine::Register => register::Register::get_handler_table(),
            Machine::Stack => stack::Stack::get_handler_table(),
        };
        let encoding = Encoding::new(handlers, options.dispatch, options.passes);
        Interpreter {
            options,
            encoding,
            observer,
            constant_cells: CellCache::default(),
            finalizable_roots: FinalizableRoots::default(),
        }
    }

    pub fn uses_inline_caches(&self) -> bool {
        self.options.passes.contains(Pass::InlineCaches)
    }

    pub fn translate_method(&self, thread: &mut Thread, method: &'static Method) -> JResult<Function> {
        let (Options { machine, passes, .. }, class) = (&self.options, method.class);
        let mut function = match class.file {
            _ if method.has_any_flag(access::ABSTRACT) => {
                return Err(thread.throw_new(error::ABSTRACT_METHOD, format_args!("'{method}'")));
            }
            Some(file) if !method.has_any_flag(access::NATIVE) => {
                let has_counters = passes.contains(Pass::Retranslate);
                let passes = if is_builtin_loader(thread, class.loader) {
                    *passes
                } else {
                    passes.without_pass(Pass::Intrinsics)
                };
                let settings = TranslateOptions {
                    machine: *machine,
                    passes,
                    emits_counters: has_counters,
                    is_trusted: class.is_trusted,
                };
                let mut function =
                    translate::translate_method(file, method.member, settings).map_err(|translate_error| {
                        thread.throw_new(error::VERIFY, format_args!("Cannot run '{method}': {translate_error}"))
                    })?;
                if class.superclass.is_none() && method.is_constructor() {
                    finalization::insert_registration(&mut function);
                }
                if self.options.checks_ir {
                    check_baseline(method, &function);
                }
                function
            }
            _ => stubs::build_native_stub(thread, method)?,
        };
        Linker::link_resolved(method, &mut function);
        if let Some(IntrinsicRow::Function(intrinsic)) = (class.loader.is_boot() && passes.contains(Pass::Intrinsics))
            .then(|| get_vm().library.find_intrinsic(method, IntrinsicKind::Function))
            .flatten()
        {
            IntrinsicStub::prepend_to_function(intrinsic, method, &mut function);
        }
        Ok(function)
    }
}

/// Whether `loader` is the boot, platform or application loader, which resolve `java.lang` without running user code.
fn is_builtin_loader(thread: &Thread, loader: &Loader) -> bool {
    let class = || Class::from_object(loader.get_object(thread));
    loader.is_boot() || (class().loader.is_boot() && class().name.starts_with(b"jdk/internal/loader/ClassLoaders$"))
}

fn check_baseline(method: &Method, function: &Function) {
    let parameters = method.iter_argument_types().enumerate();
    let entry_slots = parameters
        .map(|(index, parameter_type)| (function.slots.start.add_slots(index), parameter_type == FieldType::Reference));
    if let Err(error) = ir::check_function(function, entry_slots, function.slots.end) {
        panic!("invalid IR after translation of '{method}': {error}");
    }
}
