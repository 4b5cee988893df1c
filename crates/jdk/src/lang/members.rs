//! Core reflection objects for fields, methods, constructors, parameters and record components.
//!
//! Such an object identifies its member by class and `slot`, the member's index in the class file.

use unstack_classfile::{self as classfile, ClassFile, Member, access};
use unstack_heap::Ref;
use unstack_runtime::{
    Class, Field, Handle, JResult, Method, Thread, Value, error, get_reference, get_vm, locate_field, set_fields,
};

use crate::support::{NativeBuilder, wrap_native};

const FIELD_CLASS: &str = "java/lang/reflect/Field";
const METHOD_CLASS: &str = "java/lang/reflect/Method";
const CONSTRUCTOR_CLASS: &str = "java/lang/reflect/Constructor";

/// The access flags that are defined for fields, and for methods.
pub const FIELD_FLAGS: u16 = 0x50DF;
pub const METHOD_FLAGS: u16 = 0x1DFF;

pub fn find_builtin(class: &str, name: &str) -> Option<NativeBuilder> {
    Some(match (class, name) {
        (FIELD_CLASS, "getTypeAnnotationBytes0") => wrap_native(|thread: &mut Thread, this: Handle| {
            let field = get_reflected_field(thread, this)?;
            thread.new_bytes_or_null(field.member.attributes.get_type_annotations(field.class.get_constant_pool()))
        }),
        (_, "getTypeAnnotationBytes0") => wrap_native(|thread: &mut Thread, this: Handle| {
            let method = get_reflected_method(thread, this)?;
            thread.new_bytes_or_null(method.member.attributes.get_type_annotations(method.class.get_constant_pool()))
        }),
        (_, "getParameters0") => wrap_native(get_parameters),
        _ => return None,
    })
}

/// A `Class[]`.
pub fn new_mirror_array(thread: &mut Thread, classes: &[&'static Class]) -> JResult<Handle> {
    thread.new_object_array(get_vm().get_well_known().class, classes, |thread, class| class.get_mirror(thread))
}

fn construct_object(thread: &mut Thread, class: &'static Class, arguments: &[Value]) -> JResult<Handle> {
    thread.construct_object(class.get_only_constructor(), arguments)
}

fn get_generic_signature(thread: &mut Thread, class: &Class, member: &Member<'static>) -> JResult<Handle> {
    let signature = thread.check_format(member.attributes.get_signature(class.get_constant_pool()))?;
    signature.map_or(Ok(Handle::NULL), |text| thread.new_string_mutf8(text))
}

/// A new `java.lang.reflect.Field`.
pub fn reflect_field(thread: &mut Thread, field: &'static Field) -> JResult<Handle> {
    let Field { class, member, .. } = *field;
    let arguments = [
        class.get_mirror(thread)?.into(),
        thread.intern_mutf8(field.get_name())?.into(),
        class.load_type(thread, field.get_descriptor())?.get_mirror(thread)?.into(),
        (member.access & FIELD_FLAGS).into(),
        field.is_trusted_final().into(),
        Value::Int(class.get_fields().element_offset(field).unwrap_or_default() as i32),
        get_generic_signature(thread, class, member)?.into(),
        thread.new_bytes_or_null(member.attributes.get_annotations(class.get_constant_pool()))?.into(),
    ];
    let field_class = unstack_runtime::get_class!(thread, FIELD_CLASS);
    construct_object(thread, field_class, &arguments)
}

/// A new `java.lang.reflect.Method` or `Constructor`.
pub fn reflect_method(thread: &mut Thread, method: &'static Method) -> JResult<Handle> {
    let (class, attributes, pool) = (method.class, method.member.attributes, method.class.get_constant_pool());
    let parameters =
        classfile::iter_parameters(method.get_descriptor()).map(|descriptor| class.load_type(thread, descriptor));
    let parameters = parameters.collect::<JResult<Vec<_>>>()?;
    let return_type = class.load_type(thread, classfile::get_return_descriptor(method.get_descriptor()))?;
    let exception_indices = thread.check_format(attributes.get_exceptions(pool))?;
    let (mirror, parameters) = (class.get_mirror(thread)?.into(), new_mirror_array(thread, &parameters)?.into());
    let exception_types = exception_indices.iter().map(|index| class.resolve_class(thread, index));
    let exception_types = exception_types.collect::<JResult<Vec<_>>>()?;
    let common_arguments = [
        new_mirror_array(thread, &exception_types)?.into(),
        (method.member.access & METHOD_FLAGS).into(),
        Value::Int(class.get_methods().element_offset(method).unwrap_or_default() as i32),
        get_generic_signature(thread, class, method.member)?.into(),
        thread.new_bytes_or_null(attributes.get_annotations(pool))?.into(),
        thread.new_bytes_or_null(attributes.get_parameter_annotations(pool))?.into(),
    ];
    if method.is_constructor() {
        let constructor_class = unstack_runtime::get_class!(thread, CONSTRUCTOR_CLASS);
        return construct_object(thread, constructor_class, &[&[mirror, parameters], &common_arguments[..]].concat());
    }
    let leading_arguments =
        [mirror, thread.intern_mutf8(method.get_name())?.into(), parameters, return_type.get_mirror(thread)?.into()];
    let trailing_arguments = [thread.new_bytes_or_null(attributes.get_annotation_default(pool))?.into()];
    let method_class = unstack_runtime::get_class!(thread, METHOD_CLASS);
    construct_object(thread, method_class, &[&leading_arguments[..], &common_arguments, &trailing_arguments].concat())
}

/// The field that a `java.lang.reflect.Field` represents.
pub fn get_reflected_field(thread: &mut Thread, field: Handle) -> JResult<&'static Field> {
    find_reflected_field(field.get(thread)).ok_or_else(|| thread.throw_without_message(error::NULL_POINTER))
}

/// `None` if `field` is null or was allocated without a constructor.
#[inline]
pub fn find_reflected_field(field: Ref) -> Option<&'static Field> {
    let mirror = get_reference!(check_non_null(field)?, clazz);
    Class::from_mirror(check_non_null(mirror)?).get_fields().get(locate_field!(field, slot).load::<u32>() as usize)
}

/// The method that a `java.lang.reflect.Method` or `Constructor` represents.
pub fn get_reflected_method(thread: &mut Thread, executable: Handle) -> JResult<&'static Method> {
    find_reflected_method(executable.get(thread)).ok_or_else(|| thread.throw_without_message(error::NULL_POINTER))
}

/// `None` if `executable` is null or was allocated without a constructor.
pub fn find_reflected_method(executable: Ref) -> Option<&'static Method> {
    // The two classes declare these fields separately, so each needs its own cached offsets.
    let (method, constructor) = (executable, executable);
    let (mirror, slot) = match Class::from_object(check_non_null(executable)?).name == METHOD_CLASS.as_bytes() {
        true => (get_reference!(method, clazz), locate_field!(method, slot)),
        false => (get_reference!(constructor, clazz), locate_field!(constructor, slot)),
    };
    Class::from_mirror(check_non_null(mirror)?).get_methods().get(slot.load::<u32>() as usize)
}

#[inline]
pub(super) fn check_non_null(object: Ref) -> Option<Ref> {
    (!object.is_null()).then_some(object)
}

pub fn get_declared_fields(thread: &mut Thread, class: &'static Class, only_public: bool) -> JResult<Handle> {
    class.link_class(thread)?;
    let fields: Vec<_> =
        class.get_fields().iter().filter(|field| !only_public || field.has_any_flag(access::PUBLIC)).collect();
    let field_class = unstack_runtime::get_class!(thread, FIELD_CLASS);
    thread.new_object_array(field_class, fields, reflect_field)
}

/// Omits names that start with `<`: class initializers and the factories of generated classes.
pub fn get_declared_methods(thread: &mut Thread, class: &'static Class, only_public: bool) -> JResult<Handle> {
    let method_class = unstack_runtime::get_class!(thread, METHOD_CLASS);
    get_declared_executables(thread, class, only_public, method_class, |method| !method.get_name().starts_with(b"<"))
}

pub fn get_declared_constructors(thread: &mut Thread, class: &'static Class, only_public: bool) -> JResult<Handle> {
    let constructor_class = unstack_runtime::get_class!(thread, CONSTRUCTOR_CLASS);
    get_declared_executables(thread, class, only_public, constructor_class, Method::is_constructor)
}

fn get_declared_executables(
    thread: &mut Thread,
    class: &'static Class,
    only_public: bool,
    element_class: &'static Class,
    is_match: fn(&Method) -> bool,
) -> JResult<Handle> {
    class.link_class(thread)?;
    let methods = class
        .get_methods()
        .iter()
        .filter(|method| is_match(method) && (!only_public || method.has_any_flag(access::PUBLIC)));
    thread.new_object_array(element_class, methods.collect::<Vec<_>>(), reflect_method)
}

fn get_parameters(thread: &mut Thread, this: Handle) -> JResult<Handle> {
    let method = get_reflected_method(thread, this)?;
    let pool = method.class.get_constant_pool();
    let Some(entries) = thread.check_format(method.member.attributes.get_method_parameters(pool))? else {
        return Ok(Handle::NULL);
    };
    let parameter = unstack_runtime::get_class!(thread, "java/lang/reflect/Parameter");
    thread.new_object_array(parameter, entries.iter().enumerate(), |thread, (index, entry)| {
        let name = (entry.name != 0).then(|| pool.get_utf8(entry.name)).transpose();
        let name = name.map_err(|_| thread.throw_illegal_argument("Wrong type at constant pool index"))?;
        let arguments =
            [thread.intern_or_null(name)?.into(), entry.access.into(), this.into(), Value::Int(index as i32)];
        construct_object(thread, parameter, &arguments)
    })
}

pub fn get_record_components(
    thread: &mut Thread,
    class: &'static Class,
    file: &'static ClassFile<'static>,
) -> JResult<Handle> {
    let Some(components) = thread.check_format(file.attributes.get_record_components(&file.pool))? else {
        return Ok(Handle::NULL);
    };
    let element_class = unstack_runtime::get_class!(thread, "java/lang/reflect/RecordComponent");
    thread.new_object_array(element_class, &components, |thread, member| {
        let accessor = class.find_declared_method(member.name, &[b"()", member.descriptor].concat());
        let component = thread.new_object(element_class)?;
        set_fields!(thread, component, {
            clazz: class.get_mirror(thread)?,
            name: thread.intern_mutf8(member.name)?,
            r#type: class.load_type(thread, member.descriptor)?.get_mirror(thread)?,
            accessor: accessor.map_or(Ok(Handle::NULL), |method| reflect_method(thread, method))?,
            signature: {
                let signature = thread.check_format(member.attributes.get_signature(&file.pool))?;
                thread.intern_or_null(signature)?
            },
            annotations: thread.new_bytes_or_null(member.attributes.get_annotations(&file.pool))?,
            typeAnnotations: thread.new_bytes_or_null(member.attributes.get_type_annotations(&file.pool))?,
        });
        Ok(component)
    })
}
