//! Speculative linking of `VarHandle` calls: a type guard, then a direct call of the JDK's access method for the handle
//! class that the call's descriptor predicts. Any other handle takes the slow path, which is linked on first use.

use unstack_classfile::{self as classfile, FieldType, InvokeKind, MemberRef, access};
use unstack_runtime::{Class, Handle, JResult, Method, Thread, get_vm};

use super::call_site::CallTarget;
use super::class_writer::{self, ClassWriter, LINK_METHOD_NAME, op};
use super::resolution::resolve_descriptor_types;

const VAR_HANDLE: &str = "java/lang/invoke/VarHandle";

pub fn link_var_handle(thread: &mut Thread, caller: &'static Class, call: MemberRef) -> JResult<Option<CallTarget>> {
    let (parameters, return_type) = resolve_descriptor_types(thread, caller, call.descriptor)?;
    let Some((predicted_class, access_method)) = predict_handle_class(thread, call)? else { return Ok(None) };
    let var_handle_class = unstack_runtime::get_class!(thread, VAR_HANDLE);
    let push_arguments = |writer: &mut ClassWriter| {
        writer.emit_aload(0);
        parameters.iter().fold(1, |local, parameter| writer.emit_load(parameter.field_type, local));
    };

    let mut writer = ClassWriter::for_caller(caller, "$$VarHandle");
    let mismatch_branch = writer.emit_aload(0).emit_with_class(op::INSTANCEOF, predicted_class).emit_branch(op::IFEQ);
    let exact_branch = writer
        .emit_aload(0)
        .emit_getfield(unstack_runtime::get_field!(thread, VAR_HANDLE, "exact"))
        .emit_branch(op::IFNE);
    push_arguments(&mut writer);
    writer.emit_call(access_method);
    match return_type.field_type {
        FieldType::Void => writer.emit_pop(access_method.get_return_type()),
        FieldType::Reference if return_type != get_vm().get_well_known().object => {
            let instance_branch =
                writer.emit_byte(op::DUP).emit_with_class(op::INSTANCEOF, return_type).emit_branch(op::IFNE);
            let cast = unstack_runtime::get_method!(
                thread,
                "java/lang/Class",
                "cast",
                "(Ljava/lang/Object;)Ljava/lang/Object;"
            );
            writer
                .emit_with_class(op::LDC_W, return_type)
                .emit_byte(op::SWAP)
                .emit_call(cast)
                .bind_branches([instance_branch]);
        }
        _ => {}
    }
    writer.emit_return(return_type.field_type);
    writer.bind_branches([mismatch_branch, exact_branch]);
    push_arguments(&mut writer);
    writer
        .emit_invoke(InvokeKind::Virtual, var_handle_class, call.name, call.descriptor)
        .emit_return(return_type.field_type);
    writer.add_method(
        access::STATIC,
        LINK_METHOD_NAME,
        &[b"(", &var_handle_class.get_descriptor()[..], &call.descriptor[1..]].concat(),
    );
    Ok(Some((writer.define_class(thread, Some(caller))?, Handle::NULL)))
}

/// The predicted class of the handle, and its static method for the access mode of `call`.
fn predict_handle_class(thread: &mut Thread, call: MemberRef) -> JResult<Option<(&'static Class, &'static Method)>> {
    let parameters: Vec<_> = classfile::iter_parameters(call.descriptor).collect();
    let return_type = class_writer::erase_descriptor(classfile::get_return_descriptor(call.descriptor));
    let last_parameter =
        parameters.last().map_or(return_type, |last_parameter| class_writer::erase_descriptor(last_parameter));
    let (operand_count, value, result): (_, _, &[u8]) = match call.name {
        name if name.starts_with(b"set") => (1, last_parameter, b"V"),
        name if name.starts_with(b"getAnd") => (1, last_parameter, last_parameter),
        name if name.starts_with(b"get") => (0, return_type, return_type),
        name if name.starts_with(b"compareAndExchange") => (2, last_parameter, last_parameter),
        _ => (2, last_parameter, b"Z"),
    };
    let value_type = FieldType::from_descriptor(value);
    let Some(coordinates) = parameters.len().checked_sub(operand_count).map(|count| &parameters[..count]) else {
        return Ok(None);
    };
    let class_suffix = format!("{}{}s", value_type.get_name()[..1].to_uppercase(), &value_type.get_name()[1..]);
    let name = match coordinates {
        _ if value_type == FieldType::Void || (return_type != result && (return_type != b"V" || result == b"Z")) => {
            return Ok(None);
        }
        [] => format!("{VAR_HANDLE}{class_suffix}$FieldStaticReadWrite"),
        [_] => format!("{VAR_HANDLE}{class_suffix}$FieldInstanceReadWrite"),
        [b"[B", _] if value_type != FieldType::Byte => format!("{VAR_HANDLE}ByteArrayAs{class_suffix}$ArrayHandle"),
        [b"Ljava/nio/ByteBuffer;", _] => format!("{VAR_HANDLE}ByteArrayAs{class_suffix}$ByteBufferHandle"),
        [[b'[', ..], _] => format!("{VAR_HANDLE}{class_suffix}$Array"),
        _ => return Ok(None),
    };
    let erased = parameters.iter().map(|candidate| class_writer::erase_descriptor(candidate));
    let descriptor =
        class_writer::build_descriptor([&b"Ljava/lang/invoke/VarHandle;"[..]].into_iter().chain(erased), result);
    let predicted_class = get_vm().get_boot_loader().find_class(thread, name.as_bytes())?;
    Ok(predicted_class.and_then(|predicted_class| {
        Some((
            predicted_class,
            predicted_class
                .lookup_method(call.name, &descriptor)
                .filter(|candidate| candidate.has_any_flag(access::STATIC))?,
        ))
    }))
}
