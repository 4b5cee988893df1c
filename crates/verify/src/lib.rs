//! The bytecode verifier (JVMS 4.10): checks that each instruction's operands have the required types.
//!
//! One set of type rules defines the effect of each instruction on a frame, and two drivers apply it. Type checking
//! validates the code against its `StackMapTable` in a single pass. Type inference computes the frames of class
//! files that predate that attribute. Other classes are accessed only through a [`Hierarchy`].
//!
//! [`ClassPath`] is a hierarchy that needs no VM:
//!
//! ```
//! use unstack_classfile::{ClassFile, SupportedVersions};
//! use unstack_verify::{ClassPath, VerificationResult};
//!
//! // class A { static int f() { return null; } }
//! let mut bytes = b"\xCA\xFE\xBA\xBE\0\0\0\x3D\0\x08\
//!     \x01\0\x01A\x07\0\x01\x01\0\x10java/lang/Object\x07\0\x03\x01\0\x01f\x01\0\x03()I\x01\0\x04Code\
//!     \0\x20\0\x02\0\x04\0\0\0\0\0\x01\0\x08\0\x05\0\x06\0\x01\0\x07\0\0\0\x0E\0\x01\0\0\0\0\0\x02".to_vec();
//! bytes.extend([0x01, 0xAC, 0, 0, 0, 0, 0, 0]);
//!
//! let class = ClassFile::parse_checked(&bytes, None, SupportedVersions::for_release(17))?;
//! let VerificationResult::Rejected(rejection) = ClassPath::new(None).verify_class(&class) else { panic!() };
//! assert_eq!(
//!     rejection.to_string(),
//!     "Bad type on operand stack in A.f()I at offset 1: expected int, found null"
//! );
//! # Ok::<(), unstack_classfile::FormatError>(())
//! ```

#![forbid(unsafe_code)]

mod abstract_interpreter;
mod class_path;
mod code_layout;
mod error;
mod hierarchy;
mod members;
mod rules;
mod stack_map;
mod static_constraints;
mod symbols;
mod type_checking;
mod type_inference;
mod type_vector;
mod types;

use unstack_classfile::version::JAVA_6;
use unstack_classfile::{ClassFile, Member};

pub use class_path::{ClassPath, UnavailableClass, VerificationResult};
pub use error::{Mismatch, Rejection, RejectionKind, VerifyError};
pub use hierarchy::Hierarchy;
pub use types::TypeName;

use self::abstract_interpreter::{AbstractInterpreter, Frame};
use self::code_layout::CodeLayout;
use self::error::{Failure, Result};
use self::hierarchy::HierarchyAdapter;
use self::stack_map::StackMap;
use self::symbols::Symbols;
use self::type_vector::TypeVector;

/// Verifies every method of `class`. `this` identifies it in `hierarchy`.
///
/// The class should have passed [`ClassFile::check_format`]. Unreachable code in a class older than
/// version 51 may remain untyped: only its static operands and branch targets are checked.
pub fn verify_class<H: Hierarchy>(
    class: &ClassFile,
    this: H::Class,
    hierarchy: &mut H,
) -> std::result::Result<(), VerifyError<H::Error>> {
    let mut adapter = HierarchyAdapter::new(hierarchy, this);
    let result = Verifier::new(Symbols::new(class, &mut adapter)).verify_class(&class.methods);
    adapter.convert_result(result)
}

/// Verifies one method, and calls `visit` with the types before each instruction, in offset order.
///
/// If the method is rejected, `visit` is called for the instructions reached before the failure.
pub fn visit_method_types<'a, H: Hierarchy>(
    class: &'a ClassFile<'a>,
    method: &Member<'a>,
    this: H::Class,
    hierarchy: &mut H,
    mut visit: impl FnMut(u32, FrameTypes),
) -> std::result::Result<(), VerifyError<H::Error>> {
    let mut adapter = HierarchyAdapter::new(hierarchy, this);
    let mut verifier = Verifier::new(Symbols::new(class, &mut adapter));
    verifier.interpreter.trace = Some(Default::default());
    let result = verifier.verify_class(&[*method]);
    let interpreter = &verifier.interpreter;
    let mut last_locals = None;
    for (&bci, &frame) in interpreter.trace.iter().flatten() {
        let has_same_locals = last_locals.replace(frame.locals) == Some(frame.locals);
        visit(bci, FrameTypes { interpreter, frame, has_same_locals });
    }
    drop(verifier);
    adapter.convert_result(result)
}

/// The types in a frame, word by word. A `long` or `double` takes two words.
#[derive(Clone, Copy)]
pub struct FrameTypes<'v, 'a> {
    interpreter: &'v AbstractInterpreter<'a>,
    frame: Frame,
    /// If true, the locals equal those of the previously visited frame, so the visitor can skip them.
    pub has_same_locals: bool,
}

impl<'v> FrameTypes<'v, '_> {
    /// All `max_locals` local variables.
    pub fn iter_locals(self) -> impl Iterator<Item = TypeName<'v>> {
        self.iter_types(self.frame.locals, self.interpreter.max_locals)
    }

    /// The operand stack, from the bottom up.
    pub fn iter_stack(self) -> impl Iterator<Item = TypeName<'v>> {
        self.iter_types(self.frame.stack, self.frame.depth)
    }

    fn iter_types(self, vector: TypeVector, len: usize) -> impl Iterator<Item = TypeName<'v>> {
        (0..len).map(move |slot| self.interpreter.symbols.get_type_name(self.interpreter.arena.get(vector, slot)))
    }
}

/// The buffers that the methods of a class share.
struct Verifier<'a> {
    interpreter: AbstractInterpreter<'a>,
    layout: CodeLayout,
    stack_map: StackMap,
}

impl<'a> Verifier<'a> {
    fn new(symbols: Symbols<'a>) -> Self {
        Self {
            interpreter: AbstractInterpreter::new(symbols),
            layout: CodeLayout::default(),
            stack_map: StackMap::default(),
        }
    }

    fn verify_class(&mut self, methods: &[Member<'a>]) -> Result {
        match self.interpreter.symbols.class.major {
            ..JAVA_6 => self.verify_methods(methods, true),
            JAVA_6 => self.verify_with_fallback(methods),
            _ => self.verify_methods(methods, false),
        }
    }

    /// Stack maps are optional in version 50, so verification falls back to inference if type checking fails
    /// (JVMS 4.10). As on HotSpot, an undecodable table is an error if there is no other failure.
    fn verify_with_fallback(&mut self, methods: &[Member<'a>]) -> Result {
        let mut result = Ok(());
        for method in methods {
            match self.verify_methods(&[*method], false) {
                Err(Failure::Rejected(rejection)) if rejection.kind == RejectionKind::Unreadable => {
                    result = result.and(Err(Failure::Rejected(rejection)));
                }
                Err(Failure::Rejected(_)) => return self.verify_methods(methods, true),
                other => other?,
            }
        }
        result
    }

    fn verify_methods(&mut self, methods: &[Member<'a>], uses_inference: bool) -> Result {
        self.interpreter.symbols.select_rules(uses_inference);
        methods.iter().try_for_each(|method| {
            self.verify_method(method)
                .map_err(|failure| failure.with_location(self.interpreter.symbols.class, method, self.interpreter.bci))
        })
    }

    fn verify_method(&mut self, method: &Member<'a>) -> Result {
        let Self { interpreter, layout, stack_map } = self;
        interpreter.bci = 0;
        let Some(code) = method.get_code(&interpreter.symbols.class.pool)? else { return Ok(()) };
        let parameter_words = interpreter.enter_method(method, &code)?;
        layout.scan_code(interpreter, &code)?;
        if interpreter.symbols.uses_inference {
            return type_inference::infer_types(interpreter, layout);
        }
        layout.check_variable_ranges(interpreter, &code)?;
        stack_map.parse_table(interpreter, layout, &code, parameter_words)?;
        type_checking::check_types(interpreter, layout, stack_map)
    }
}
