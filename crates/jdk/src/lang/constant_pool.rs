//! `jdk.internal.reflect.ConstantPool`, which the annotation parser uses to read element values.

use unstack_classfile::{Constant, MemberRef};
use unstack_runtime::{Class, Handle, JResult, Thread, Value, error, get_vm};

use super::{reflect_field, reflect_method};
use crate::support::{NativeBuilder, wrap_native};

/// Returns the value for one constant pool entry, or `None` if the entry has the wrong tag.
type Query = fn(&mut Thread, &'static Class, u16, Constant<'static>) -> JResult<Option<Value>>;

pub fn find_builtin(name: &str) -> Option<NativeBuilder> {
    let query: Query = match name {
        "getSize0" => {
            return Some(wrap_native(|_: &mut Thread, _: Handle, class: &'static Class| {
                Ok(class.get_constant_pool().len() as i32)
            }));
        }
        "getIntAt0" | "getLongAt0" | "getFloatAt0" | "getDoubleAt0" => get_number_query(name),
        "getUTF8At0" => |thread, _, _, entry| match entry {
            Constant::Utf8(text) => wrap_value(thread.new_string_mutf8(text)?),
            _ => Ok(None),
        },
        "getStringAt0" => |thread, _, _, entry| match entry {
            Constant::String(text) => wrap_value(thread.intern_mutf8(text)?),
            _ => Ok(None),
        },
        "getClassAt0" => |thread, class, index, entry| match entry {
            Constant::Class(_) => wrap_value(class.resolve_class(thread, index)?.get_mirror(thread)?),
            _ => Ok(None),
        },
        "getClassAtIfLoaded0" => |thread, class, _, entry| match entry {
            Constant::Class(name) => wrap_value(thread.get_mirror_or_null(class.loader.find_loaded_class(name))?),
            _ => Ok(None),
        },
        "getMethodAt0" | "getFieldAt0" => |thread, class, _, entry| reflect_member(thread, class, entry),
        "getMethodAtIfLoaded0" | "getFieldAtIfLoaded0" => |thread, class, _, entry| match as_member_ref(entry) {
            Some(member) if class.loader.find_loaded_class(member.class_name).is_none() => wrap_value(Handle::NULL),
            _ => reflect_member(thread, class, entry),
        },
        "getClassRefIndexAt0" => |_, _, _, entry| Ok(as_member_ref(entry).map(|member| member.class_index.into())),
        "getNameAndTypeRefIndexAt0" => |_, class, _, entry| {
            let expected = match entry {
                Constant::InvokeDynamic(site) => Some((site.name, site.descriptor)),
                _ => as_member_ref(entry).map(|member| (member.name, member.descriptor)),
            };
            let is_match = |&index: &u16| {
                expected.is_some() && class.get_constant_pool().get_name_and_type(index).ok() == expected
            };
            Ok(class.get_constant_pool().iter_indices().find(is_match).map(Value::from))
        },
        "getMemberRefInfoAt0" => |thread, _, _, entry| match as_member_ref(entry) {
            Some(member) => new_string_array(thread, &[member.class_name, member.name, member.descriptor]),
            None => Ok(None),
        },
        "getNameAndTypeRefInfoAt0" => |thread, _, _, entry| match entry {
            Constant::NameAndType(name, descriptor) => new_string_array(thread, &[name, descriptor]),
            _ => Ok(None),
        },
        "getTagAt0" => |_, _, _, entry| wrap_value(get_tag(entry)),
        _ => return None,
    };
    Some(wrap_native(move |thread: &mut Thread, _: Handle, class: &'static Class, index: i32| {
        let index =
            u16::try_from(index).ok().filter(|&index| (1..class.get_constant_pool().len()).contains(&index.into()));
        let index = index.ok_or_else(|| thread.throw_illegal_argument("Constant pool index out of bounds"))?;
        let result =
            class.get_constant_pool().get(index).map_or(Ok(None), |entry| query(thread, class, index, entry))?;
        result.ok_or_else(|| thread.throw_illegal_argument("Wrong type at constant pool index"))
    }))
}

fn wrap_value(value: impl Into<Value>) -> JResult<Option<Value>> {
    Ok(Some(value.into()))
}

fn get_number_query(name: &str) -> Query {
    match name {
        "getIntAt0" => |_, _, _, entry| if let Constant::Int(value) = entry { wrap_value(value) } else { Ok(None) },
        "getLongAt0" => |_, _, _, entry| if let Constant::Long(value) = entry { wrap_value(value) } else { Ok(None) },
        "getFloatAt0" => |_, _, _, entry| if let Constant::Float(value) = entry { wrap_value(value) } else { Ok(None) },
        _ => |_, _, _, entry| if let Constant::Double(value) = entry { wrap_value(value) } else { Ok(None) },
    }
}

fn as_member_ref(entry: Constant<'_>) -> Option<MemberRef<'_>> {
    if let Constant::Field(member) | Constant::Method(member) = entry { Some(member) } else { None }
}

fn new_string_array(thread: &mut Thread, texts: &[&[u8]]) -> JResult<Option<Value>> {
    wrap_value(
        thread
            .new_object_array(get_vm().get_well_known().string, texts, |thread, text| thread.new_string_mutf8(text))?,
    )
}

fn reflect_member(thread: &mut Thread, class: &'static Class, entry: Constant) -> JResult<Option<Value>> {
    let Some(MemberRef { class_index, name, descriptor, .. }) = as_member_ref(entry) else { return Ok(None) };
    let referenced_class = class.resolve_class(thread, class_index)?;
    let reflected = match entry {
        Constant::Field(_) => referenced_class.lookup_field(name, descriptor).map(|field| reflect_field(thread, field)),
        _ => referenced_class.lookup_method(name, descriptor).map(|method| reflect_method(thread, method)),
    };
    let throw_missing = || thread.throw_new(error::ILLEGAL_ARGUMENT, "Unable to look up member in target class");
    wrap_value(reflected.ok_or_else(throw_missing)??)
}

/// The tag that the entry has in the class file.
fn get_tag(entry: Constant) -> i32 {
    match entry {
        Constant::Utf8(_) => 1,
        Constant::Int(_) => 3,
        Constant::Float(_) => 4,
        Constant::Long(_) => 5,
        Constant::Double(_) => 6,
        Constant::Class(_) => 7,
        Constant::String(_) => 8,
        Constant::Field(_) => 9,
        Constant::Method(method) => 10 + i32::from(method.is_interface),
        Constant::NameAndType(..) => 12,
        Constant::MethodHandle(..) => 15,
        Constant::MethodType(_) => 16,
        Constant::Dynamic(_) => 17,
        Constant::InvokeDynamic(_) => 18,
        Constant::Module(_) => 19,
        Constant::Package(_) => 20,
    }
}
