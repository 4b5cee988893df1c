//! Links the methods of records as `ObjectMethods` would, and pattern switches as `SwitchBootstraps` would.

use unstack_classfile::{Constant, FieldType, InvokeKind, ReferenceKind, access};
use unstack_config::get_jdk;
use unstack_runtime::{Class, Field, Handle, JResult, JavaString, Thread};

use super::call_site::{CallTarget, DynamicCallSite, MAX_CALLER_NAME_LENGTH};
use super::class_writer::{self, ClassWriter, LINK_METHOD_NAME, OBJECT, STRING, op};
use super::resolution::resolve_descriptor_types;
use crate::support::boxing;

/// Keeps the generated method within the code size limit.
const MAX_CASES: usize = 1000;

pub fn link_object_method(thread: &mut Thread, site: &DynamicCallSite) -> JResult<Option<CallTarget>> {
    let Some((names, fields)) = read_components(site) else { return Ok(None) };
    // The type of each getter's method handle includes the field's type, so that type is loaded.
    fields.iter().try_for_each(|field| site.caller.load_type(thread, field.get_descriptor()).map(drop))?;
    let (this, mut writer) = (site.caller.get_descriptor(), ClassWriter::for_caller(site.caller, "$$Record"));
    let build_descriptor = |parameters: &[&[u8]], return_type: &[u8]| {
        class_writer::build_descriptor(parameters.iter().copied(), return_type)
    };
    match site.name {
        b"equals" if site.descriptor == build_descriptor(&[&this, OBJECT], b"Z") => {
            emit_equals(thread, &mut writer, site.caller, &fields)?
        }
        b"hashCode" if site.descriptor == build_descriptor(&[&this], b"I") => {
            emit_hash_code(thread, &mut writer, &fields)?
        }
        b"toString" if site.descriptor == build_descriptor(&[&this], STRING) && names.len() == fields.len() => {
            let simple_name = get_simple_name(thread, site.caller)?;
            // From JDK 21 on, every call for a record without components returns the same string.
            if fields.is_empty() && get_jdk().version >= 21 {
                writer.emit_aload(1).emit_return(FieldType::Reference);
                writer.add_method(access::STATIC, LINK_METHOD_NAME, &build_descriptor(&[&this, OBJECT], STRING));
                let text = thread.new_string_mutf8(&[&simple_name[..], b"[]"].concat())?;
                return Ok(Some((writer.define_class(thread, Some(site.caller))?, text)));
            }
            emit_to_string(thread, &mut writer, &simple_name, &names, &fields)?;
        }
        _ => return Ok(None),
    }
    writer.add_method(access::STATIC, LINK_METHOD_NAME, site.descriptor);
    Ok(Some((writer.define_class(thread, Some(site.caller))?, Handle::NULL)))
}

/// The component names and fields in the static arguments of `site`, if the caller declares those fields.
fn read_components(site: &DynamicCallSite) -> Option<(Vec<&'static [u8]>, Vec<&'static Field>)> {
    let (record, mut arguments) = (site.caller, site.iter_arguments().map(|(_, argument)| argument));
    let (Constant::Class(name), Constant::String(names)) = (arguments.next()?, arguments.next()?) else { return None };
    let field = |getter| {
        let Constant::MethodHandle(ReferenceKind::GetField, index) = getter else { return None };
        let member =
            record.get_constant_pool().get_member_ref(index).ok().filter(|member| member.class_name == name)?;
        record
            .lookup_field(member.name, member.descriptor)
            .filter(|field| field.class == record && !field.has_any_flag(access::STATIC))
    };
    let fields = arguments.map(field).collect::<Option<Vec<_>>>()?;
    let is_within_limits = names.len() < MAX_CALLER_NAME_LENGTH && fields.len() < MAX_CASES / 2;
    let names: Vec<_> = names.split(|&byte| byte == b';').filter(|_| !names.is_empty()).collect();
    // The JDK puts the names into a format string or a concatenation recipe without escaping them.
    let needs_no_escaping = |name: &&[u8]| !name.is_empty() && !name.iter().any(|byte| matches!(byte, b'%' | 1 | 2));
    (name == record.name && is_within_limits && names.iter().chain([&name]).all(needs_no_escaping))
        .then_some((names, fields))
}

/// The class whose static methods compare and hash values of a type.
fn get_helper_class(thread: &mut Thread, field_type: FieldType) -> JResult<&'static Class> {
    match field_type {
        FieldType::Reference => Ok(unstack_runtime::get_class!(thread, "java/util/Objects")),
        primitive => Ok(boxing::get_boxing_method(thread, primitive)?.class),
    }
}

fn emit_equals(
    thread: &mut Thread,
    writer: &mut ClassWriter,
    record: &'static Class,
    fields: &[&'static Field],
) -> JResult<()> {
    let equal_branch = writer.emit_aload(0).emit_aload(1).emit_branch(op::IF_ACMPEQ);
    let mut unequal_branches = vec![writer.emit_aload(1).emit_with_class(op::INSTANCEOF, record).emit_branch(op::IFEQ)];
    // The JDK compares the last component first.
    for field in fields.iter().rev() {
        let (owner, operands) =
            (get_helper_class(thread, field.field_type)?, [class_writer::erase_descriptor(field.get_descriptor()); 2]);
        writer.emit_aload(0).emit_getfield(field).emit_aload(1).emit_getfield(field);
        unequal_branches.push(match field.field_type {
            FieldType::Reference => writer
                .emit_invoke(InvokeKind::Static, owner, b"equals", &class_writer::build_descriptor(operands, b"Z"))
                .emit_branch(op::IFEQ),
            FieldType::Float | FieldType::Double => writer
                .emit_invoke(InvokeKind::Static, owner, b"compare", &class_writer::build_descriptor(operands, b"I"))
                .emit_branch(op::IFNE),
            FieldType::Long => writer.emit_byte(op::LCMP).emit_branch(op::IFNE),
            _ => writer.emit_branch(op::IF_ICMPNE),
        });
    }
    writer.bind_branches([equal_branch]);
    writer.emit_int(1).emit_return(FieldType::Boolean);
    writer.bind_branches(unequal_branches);
    writer.emit_int(0).emit_return(FieldType::Boolean);
    Ok(())
}

fn emit_hash_code(thread: &mut Thread, writer: &mut ClassWriter, fields: &[&'static Field]) -> JResult<()> {
    writer.emit_int(0);
    for field in fields {
        let (owner, descriptor) = (
            get_helper_class(thread, field.field_type)?,
            class_writer::build_descriptor([class_writer::erase_descriptor(field.get_descriptor())], b"I"),
        );
        writer.emit_int(31).emit_byte(op::IMUL).emit_aload(0).emit_getfield(field);
        writer.emit_invoke(InvokeKind::Static, owner, b"hashCode", &descriptor).emit_byte(op::IADD);
    }
    writer.emit_return(FieldType::Int);
    Ok(())
}

fn get_simple_name(thread: &mut Thread, class: &'static Class) -> JResult<Vec<u8>> {
    let getter = unstack_runtime::get_method!(thread, "java/lang/Class", "getSimpleName", "()Ljava/lang/String;");
    let mirror = class.get_mirror(thread)?;
    let name: Handle = thread.call_method(getter, &[mirror.into()])?.to_rust();
    Ok(JavaString::from_object(name.get(thread)).to_mutf8())
}

fn emit_to_string(
    thread: &mut Thread,
    writer: &mut ClassWriter,
    simple_name: &[u8],
    names: &[&[u8]],
    fields: &[&'static Field],
) -> JResult<()> {
    const BUILDER_CLASS: &str = "java/lang/StringBuilder";
    let builder = unstack_runtime::get_class!(thread, BUILDER_CLASS);
    // Its frame is in the stack trace of a component's `toString`.
    let stringifier = match get_jdk().version {
        17 => {
            unstack_runtime::get_method!(
                thread,
                "java/util/Objects",
                "toString",
                "(Ljava/lang/Object;)Ljava/lang/String;"
            )
        }
        _ => super::concat::get_stringifier(thread)?,
    };
    let append = |writer: &mut ClassWriter, descriptor: &[u8]| {
        let descriptor = if descriptor == b"B" || descriptor == b"S" { b"I" } else { descriptor };
        writer.emit_invoke(
            InvokeKind::Virtual,
            builder,
            b"append",
            &class_writer::build_descriptor([descriptor], &builder.get_descriptor()),
        );
    };
    writer.emit_with_class(op::NEW, builder).emit_byte(op::DUP).emit_string(&[simple_name, b"["].concat());
    writer.emit_call(unstack_runtime::get_method!(thread, BUILDER_CLASS, "<init>", "(Ljava/lang/String;)V"));
    for (index, (name, field)) in names.iter().zip(fields).enumerate() {
        append(writer.emit_string(&[if index == 0 { b"" } else { &b", "[..] }, name, b"="].concat()), STRING);
        writer.emit_aload(0).emit_getfield(field);
        match field.field_type {
            FieldType::Reference => append(writer.emit_call(stringifier), STRING),
            _ => append(writer, field.get_descriptor()),
        }
    }
    append(writer.emit_int(b']'.into()), b"C");
    writer
        .emit_call(unstack_runtime::get_method!(thread, BUILDER_CLASS, "toString", "()Ljava/lang/String;"))
        .emit_return(FieldType::Reference);
    Ok(())
}

/// Links a switch whose labels are all classes. The linked method returns the index of the first label, at or after
/// the restart index, of which the selector is an instance.
pub fn link_type_switch(thread: &mut Thread, site: &DynamicCallSite) -> JResult<Option<CallTarget>> {
    let (parameters, return_type) = resolve_descriptor_types(thread, site.caller, site.descriptor)?;
    let types: Vec<_> = parameters.iter().chain([&return_type]).map(|resolved| resolved.field_type).collect();
    let case_count = site.iter_arguments().count();
    if types != [FieldType::Reference, FieldType::Int, FieldType::Int]
        || case_count > MAX_CASES
        || !site.iter_arguments().all(|(_, label)| matches!(label, Constant::Class(_)))
    {
        return Ok(None);
    }
    let mut writer = ClassWriter::for_caller(site.caller, "$$TypeSwitch");
    let emit_cases = |thread: &mut Thread, writer: &mut ClassWriter, is_restart: bool| {
        let non_null_branch = writer.emit_aload(0).emit_branch(op::IFNONNULL);
        writer.emit_int(-1).emit_return(FieldType::Int);
        writer.bind_branches([non_null_branch]);
        for (case, (index, _)) in (0..).zip(site.iter_arguments()) {
            let skip_branch = is_restart
                .then(|| (writer.emit_load(FieldType::Int, 1), writer.emit_int(case).emit_branch(op::IF_ICMPGT)).1);
            let mismatch_branch = writer
                .emit_aload(0)
                .emit_with_class(op::INSTANCEOF, site.caller.resolve_class(thread, index)?)
                .emit_branch(op::IFEQ);
            writer.emit_int(case).emit_return(FieldType::Int);
            writer.bind_branches(skip_branch.into_iter().chain([mismatch_branch]));
        }
        writer.emit_int(case_count as i16).emit_return(FieldType::Int);
        Ok(())
    };
    // Only a failed guard restarts a switch, so restart index 0 has its own copy without the index comparisons.
    writer.emit_load(FieldType::Int, 1);
    let restart_branch = writer.emit_branch(op::IFNE);
    emit_cases(thread, &mut writer, false)?;
    writer.bind_branches([restart_branch]);
    writer.emit_load(FieldType::Int, 1);
    writer
        .emit_int(case_count as i16 + 1)
        .emit_call(unstack_runtime::get_method!(thread, "java/util/Objects", "checkIndex", "(II)I"))
        .emit_byte(op::POP);
    emit_cases(thread, &mut writer, true)?;
    writer.add_method(access::STATIC, LINK_METHOD_NAME, site.descriptor);
    Ok(Some((writer.define_class(thread, Some(site.caller))?, Handle::NULL)))
}
