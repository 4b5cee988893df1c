//! Links lambdas and method references as `LambdaMetafactory` would.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use unstack_classfile::{self as classfile, Constant, FieldType, InvokeKind, Kind, ReferenceKind, access};
use unstack_config::get_jdk;
use unstack_runtime::{Class, Handle, JResult, Method, Thread, error, get_vm, is_signature_polymorphic};

use super::call_site::{CallTarget, DynamicCallSite};
use super::class_writer::{self, ClassWriter, LINK_METHOD_NAME, OBJECT, THIS_CLASS_INDEX, op};
use super::resolution::{resolve_descriptor_types, resolve_handle_member, wrap_pending_exception};
use crate::lang::LoaderExt;
use crate::support::boxing::{self, can_widen, get_wrapped_type};

/// The flags of `altMetafactory`.
const SERIALIZABLE: i32 = 1;
const HAS_MARKERS: i32 = 2;
const HAS_BRIDGES: i32 = 4;

/// These keep the generated class within the class file format's limits.
const MAX_MEMBERS: usize = 32;
const MAX_PARAMETERS: usize = 120;

struct MethodType {
    descriptor: &'static [u8],
    parameters: Vec<&'static Class>,
    return_type: &'static Class,
}

struct Lambda {
    caller: &'static Class,
    name: &'static [u8],
    /// Maps the captured values to the functional interface.
    factory_type: MethodType,
    interfaces: Vec<&'static Class>,
    /// The interface's method, then its bridges.
    method_types: Vec<MethodType>,
    /// The interface's method as this site instantiates it.
    dynamic_type: MethodType,
    kind: ReferenceKind,
    referenced_class: &'static Class,
    target: &'static Method,
    /// The type of the target's method handle: it includes the receiver, or returns the new object.
    implementation_type: MethodType,
    is_serializable: bool,
}

pub fn link_lambda(thread: &mut Thread, site: &DynamicCallSite) -> JResult<Option<CallTarget>> {
    let Some(lambda) = resolve_lambda(thread, site).filter(|lambda| lambda.can_link_directly(thread)) else {
        return thread.check_exception().map(|()| None);
    };
    // The JDK wraps any failure to define or initialize the class in an InternalError.
    let factory =
        lambda.generate_class(thread).and_then(|factory| factory.class.initialize_class(thread).map(|()| factory));
    let factory = factory.map_err(|thrown| match thread.is_pending_instance_of("java/lang/VirtualMachineError") {
        true => thrown,
        false => wrap_pending_exception(thread, error::INTERNAL),
    })?;
    let instance =
        if lambda.factory_type.parameters.is_empty() { thread.new_object(factory.class)? } else { Handle::NULL };
    Ok(Some((factory, instance)))
}

/// Resolves the static arguments of `site`. Any exception remains pending.
fn resolve_lambda(thread: &mut Thread, site: &DynamicCallSite) -> Option<Lambda> {
    let (caller, mut arguments) = (site.caller, site.iter_arguments());
    let load_method_type = |thread: &mut Thread, descriptor| {
        let (parameters, return_type) = resolve_descriptor_types(thread, caller, descriptor).ok()?;
        Some(MethodType { descriptor, parameters, return_type })
    };
    let read_method_type = |thread: &mut Thread, argument: Option<(u16, Constant<'static>)>| match argument? {
        (_, Constant::MethodType(descriptor)) => load_method_type(thread, descriptor),
        _ => None,
    };
    let read_int =
        |argument: Option<(u16, Constant)>| if let (_, Constant::Int(value)) = argument? { Some(value) } else { None };

    let factory_type = load_method_type(thread, site.descriptor)?;
    let mut method_types = vec![read_method_type(thread, arguments.next())?];
    let (_, Constant::MethodHandle(kind, index)) = arguments.next()? else { return None };
    let reference = caller.get_constant_pool().get_member_ref(index).ok()?;
    let (referenced_class, Some(target)) = resolve_handle_member(thread, caller, kind, reference).ok()? else {
        return None;
    };
    let mut implementation_type = load_method_type(thread, reference.descriptor)?;
    match kind {
        ReferenceKind::InvokeStatic => {}
        ReferenceKind::NewInvokeSpecial => implementation_type.return_type = referenced_class,
        _ => implementation_type.parameters.insert(0, referenced_class),
    }
    let dynamic_type = read_method_type(thread, arguments.next())?;

    let flags = if site.bootstrap.name == b"altMetafactory" { read_int(arguments.next())? } else { 0 };
    let mut interfaces = vec![factory_type.return_type];
    for _ in 0..if flags & HAS_MARKERS != 0 { read_int(arguments.next())? } else { 0 } {
        let (index, Constant::Class(_)) = arguments.next()? else { return None };
        let marker = caller.resolve_class(thread, index).ok()?;
        interfaces.extend((!interfaces.contains(&marker)).then_some(marker));
    }
    for _ in 0..if flags & HAS_BRIDGES != 0 { read_int(arguments.next())? } else { 0 } {
        let bridge = read_method_type(thread, arguments.next())?;
        method_types.iter().all(|other| other.descriptor != bridge.descriptor).then_some(())?;
        method_types.push(bridge);
    }
    let (serializable, is_serializable) = (get_vm().get_well_known().array_interfaces[1], flags & SERIALIZABLE != 0);
    match (is_serializable, interfaces.iter().any(|interface| interface.is_subtype_of(serializable))) {
        (true, false) => interfaces.push(serializable),
        (false, true) => return None,
        _ => {}
    }
    let name = site.name;
    let lambda = Lambda {
        caller,
        name,
        factory_type,
        interfaces,
        method_types,
        dynamic_type,
        kind,
        referenced_class,
        target,
        implementation_type,
        is_serializable,
    };
    arguments.next().is_none().then_some(lambda)
}

/// Whether `from` is adaptable to `to`. Unless `is_strict`, the conversion may include a run-time cast.
fn is_adaptable(thread: &mut Thread, from: &'static Class, to: &'static Class, is_strict: bool) -> bool {
    match (from.field_type, to.field_type) {
        (FieldType::Void, _) | (_, FieldType::Void) => from == to,
        (FieldType::Reference, FieldType::Reference) => !is_strict || from.is_subtype_of(to),
        (FieldType::Reference, to) => get_wrapped_type(from).map_or(!is_strict, |from| can_widen(from, to)),
        (from, FieldType::Reference) => {
            boxing::get_boxing_method(thread, from).is_ok_and(|boxing_method| boxing_method.class.is_subtype_of(to))
        }
        (from, to) => can_widen(from, to),
    }
}

impl Lambda {
    /// Whether the JDK would accept the site and call its target directly.
    fn can_link_directly(&self, thread: &mut Thread) -> bool {
        let Lambda { caller, target, referenced_class, implementation_type, dynamic_type, .. } = self;
        let is_direct = match self.kind {
            ReferenceKind::InvokeSpecial => target.class == *caller && target.has_any_flag(access::PRIVATE),
            ReferenceKind::NewInvokeSpecial => referenced_class.is_concrete(),
            _ => !referenced_class.is_array(),
        } && (!target.has_any_flag(access::PROTECTED) || caller.is_same_package(target.class))
            && !referenced_class.is_hidden
            && !target.is_caller_sensitive()
            && !is_signature_polymorphic(target);

        let has_receiver = !target.has_any_flag(access::STATIC) && !target.is_constructor();
        let captured_count = self.factory_type.parameters.len();
        let actual = self.factory_type.parameters.iter().chain(&dynamic_type.parameters);
        let is_compatible = |thread: &mut Thread, index, actual: &'static Class, expected: &'static Class| match index {
            0 if has_receiver => actual.is_subtype_of(expected),
            _ if index < captured_count => actual == expected,
            _ => is_adaptable(thread, actual, expected, true),
        };
        let is_instantiated = |thread: &mut Thread, method: &MethodType| {
            method.parameters.len() == dynamic_type.parameters.len()
                && dynamic_type
                    .parameters
                    .iter()
                    .zip(&method.parameters)
                    .all(|(actual, expected)| actual.is_subtype_of(expected))
                && is_adaptable(thread, dynamic_type.return_type, method.return_type, true)
        };
        is_direct
            && self
                .interfaces
                .iter()
                .all(|interface| interface.is_interface() && interface.get_permitted_subclasses().is_none())
            && self.interfaces.len() + self.method_types.len() <= MAX_MEMBERS
            && !self.name.starts_with(b"<")
            && implementation_type.parameters.len() == captured_count + dynamic_type.parameters.len()
            && implementation_type.parameters.len() <= MAX_PARAMETERS
            && actual
                .zip(&implementation_type.parameters)
                .enumerate()
                .all(|(index, (actual, expected))| is_compatible(thread, index, actual, expected))
            && (dynamic_type.return_type.field_type == FieldType::Void
                || is_adaptable(thread, implementation_type.return_type, dynamic_type.return_type, false))
            && self.method_types.iter().all(|method| is_instantiated(thread, method))
    }

    /// Defines the lambda's class and returns its factory, which for a non-capturing lambda returns the appendix.
    fn generate_class(&self, thread: &mut Thread) -> JResult<&'static Method> {
        static COUNT: AtomicU32 = AtomicU32::new(1);
        let number = if get_jdk().version == 17 { format!("${}", COUNT.fetch_add(1, Relaxed)) } else { String::new() };
        let mut writer = ClassWriter::for_caller(self.caller, &format!("$$Lambda{number}"));
        // An application loader observes the load requests of the JDK's lambda class, so it must observe the same here.
        writer.resolves_lazily = !self.caller.loader.is_builtin(thread);
        self.interfaces.iter().for_each(|interface| writer.add_interface(interface));
        let captured = || classfile::iter_parameters(self.factory_type.descriptor);
        let declare = |(number, descriptor)| {
            let name = format!("arg${number}");
            (
                writer.add_field(access::PRIVATE | access::FINAL, name.as_bytes(), descriptor),
                FieldType::from_descriptor(descriptor),
            )
        };
        let fields: Vec<_> = (1..).zip(captured()).map(declare).collect();
        let emit_field_stores = |writer: &mut ClassWriter, mut local| {
            for &(field, field_type) in &fields {
                local = writer.emit_byte(op::DUP).emit_load(field_type, local);
                writer.emit_with_operand(op::PUTFIELD, field);
            }
        };

        emit_field_stores(writer.emit_aload(0), 1);
        writer
            .emit_call(unstack_runtime::get_method!(thread, "java/lang/Object", "<init>", "()V"))
            .emit_return(FieldType::Void);
        writer.add_method(access::PRIVATE, b"<init>", &class_writer::build_descriptor(captured(), b"V"));
        if fields.is_empty() {
            writer.emit_aload(0).emit_return(FieldType::Reference);
            writer.add_method(access::STATIC, LINK_METHOD_NAME, &class_writer::build_descriptor([OBJECT], OBJECT));
        } else {
            emit_field_stores(writer.emit_with_operand(op::NEW, THIS_CLASS_INDEX), 0);
            writer.emit_return(FieldType::Reference);
            writer.add_method(access::STATIC, LINK_METHOD_NAME, self.factory_type.descriptor);
        }
        for method in &self.method_types {
            self.write_forwarding_method(thread, &mut writer, &fields, method)?;
        }
        if self.is_serializable {
            self.write_serialization_method(thread, &mut writer, &fields)?;
        }
        writer.define_class(thread, Some(self.caller))
    }

    fn write_forwarding_method(
        &self,
        thread: &mut Thread,
        writer: &mut ClassWriter,
        fields: &[(u16, FieldType)],
        method: &MethodType,
    ) -> JResult<()> {
        if self.target.is_constructor() {
            writer.emit_with_class(op::NEW, self.referenced_class).emit_byte(op::DUP);
        }
        for &(field, _) in fields {
            writer.emit_aload(0).emit_with_operand(op::GETFIELD, field);
        }
        let (mut local, expected) = (1, &self.implementation_type.parameters[fields.len()..]);
        for ((declared, &instantiated), expected) in
            method.parameters.iter().zip(&self.dynamic_type.parameters).zip(expected)
        {
            local = writer.emit_load(declared.field_type, local);
            emit_conversion(thread, writer, declared, instantiated)?;
            emit_conversion(thread, writer, instantiated, expected)?;
        }
        let kind = match self.kind {
            ReferenceKind::InvokeStatic => InvokeKind::Static,
            ReferenceKind::NewInvokeSpecial => InvokeKind::Special,
            _ => InvokeKind::Virtual,
        };
        writer.emit_invoke(kind, self.referenced_class, self.target.get_name(), self.target.get_descriptor());
        if method.return_type.field_type != FieldType::Void {
            emit_conversion(thread, writer, self.implementation_type.return_type, method.return_type)?;
        }
        writer.emit_return(method.return_type.field_type);
        writer.add_method(access::PUBLIC, self.name, method.descriptor);
        Ok(())
    }

    /// Generates `writeReplace`, which substitutes a `SerializedLambda` for the lambda.
    fn write_serialization_method(
        &self,
        thread: &mut Thread,
        writer: &mut ClassWriter,
        fields: &[(u16, FieldType)],
    ) -> JResult<()> {
        let serialized = unstack_runtime::get_class!(thread, "java/lang/invoke/SerializedLambda");
        let is_inherited_default = self.target.class.is_interface() && !self.referenced_class.is_interface();
        let declaring_class = if is_inherited_default { self.referenced_class } else { self.target.class };
        let kind = match self.kind {
            ReferenceKind::InvokeVirtual | ReferenceKind::InvokeInterface if !declaring_class.is_interface() => {
                ReferenceKind::InvokeVirtual
            }
            kind => kind,
        };
        writer.emit_with_class(op::NEW, serialized).emit_byte(op::DUP).emit_with_class(op::LDC_W, self.caller);
        writer
            .emit_string(self.factory_type.return_type.name)
            .emit_string(self.name)
            .emit_string(self.method_types[0].descriptor)
            .emit_int(kind as i16);
        writer
            .emit_string(declaring_class.name)
            .emit_string(self.target.get_name())
            .emit_string(self.target.get_descriptor());
        writer
            .emit_string(self.dynamic_type.descriptor)
            .emit_int(fields.len() as i16)
            .emit_with_class(op::ANEWARRAY, get_vm().get_well_known().object);
        for (index, &(field, field_type)) in (0..).zip(fields) {
            writer.emit_byte(op::DUP).emit_int(index).emit_aload(0).emit_with_operand(op::GETFIELD, field);
            writer.emit_boxing(thread, field_type)?.emit_byte(op::AASTORE);
        }
        writer.emit_call(serialized.get_only_constructor()).emit_return(FieldType::Reference);
        writer.add_method(
            access::PRIVATE | access::FINAL,
            b"writeReplace",
            &class_writer::build_descriptor([], OBJECT),
        );
        Ok(())
    }
}

/// Emits a cast, or a boxing, unboxing or widening conversion, of the top operand stack value.
fn emit_conversion(
    thread: &mut Thread,
    writer: &mut ClassWriter,
    from: &'static Class,
    to: &'static Class,
) -> JResult<()> {
    match (from.field_type, to.field_type) {
        // The verifier guarantees a value's class, but not that it implements an interface.
        (FieldType::Reference, FieldType::Reference)
            if from == to
                || to == get_vm().get_well_known().object
                || (from.is_subtype_of(to) && !from.get_element_class().is_interface()) => {}
        (FieldType::Reference, FieldType::Reference) => _ = writer.emit_with_class(op::CHECKCAST, to),
        (FieldType::Reference, to) => {
            let (wrapper, field_type) = match (get_wrapped_type(from), to) {
                (Some(field_type), _) => (from, field_type),
                (None, FieldType::Boolean | FieldType::Char) => (boxing::get_boxing_method(thread, to)?.class, to),
                (None, _) => (unstack_runtime::get_class!(thread, "java/lang/Number"), to),
            };
            emit_conversion(thread, writer, from, wrapper)?;
            let name = format!("{}Value", field_type.get_name());
            writer.emit_invoke(
                InvokeKind::Virtual,
                wrapper,
                name.as_bytes(),
                &[b'(', b')', field_type.get_descriptor_char()],
            );
            emit_widening(writer, field_type, to);
        }
        (from, FieldType::Reference) => {
            let field_type = get_wrapped_type(to).unwrap_or(from);
            emit_widening(writer, from, field_type);
            writer.emit_boxing(thread, field_type)?;
            let wrapper = boxing::get_boxing_method(thread, field_type)?.class;
            emit_conversion(thread, writer, wrapper, to)?;
        }
        (from, to) => emit_widening(writer, from, to),
    }
    Ok(())
}

fn emit_widening(writer: &mut ClassWriter, from: FieldType, to: FieldType) {
    // There are three conversion opcodes per source kind, one for each other kind in order.
    let [from, to] = [from, to].map(|field_type| field_type.get_kind().unwrap_or(Kind::Int) as u8);
    if from < to {
        writer.emit_byte(op::I2L + 3 * from + to - 1);
    }
}
