//! Links string concatenation as `StringConcatFactory` would.
//!
//! Sites whose arguments have the same erased types share a method, and pass it their recipe as the appendix. The
//! method converts objects and floating-point numbers to strings, then calls an intrinsic to concatenate.

use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use unstack_classfile::{self as classfile, Constant, FieldType, access};
use unstack_runtime::{Handle, JResult, Method, Thread, get_vm};

use super::call_site::{CallTarget, DynamicCallSite};
use super::class_writer::{self, ClassWriter, LINK_METHOD_NAME, OBJECT, STRING, op};
use super::resolution::resolve_descriptor_types;
use crate::intrinsics::concat::{CLASS_NAME, JOIN_METHOD_NAME, LITERAL_TAG, MAX_ARGUMENT_SLOTS};

const HELPER_CLASS: &str = "java/lang/StringConcatHelper";

/// The tags in a `StringConcatFactory` recipe.
const ARGUMENT_TAG: u8 = 1;
const CONSTANT_TAG: u8 = 2;

pub fn link_concat(thread: &mut Thread, site: &DynamicCallSite) -> JResult<Option<CallTarget>> {
    let parameters = classfile::iter_parameters(site.descriptor);
    let is_supported = parameters.clone().get_word_count() <= MAX_ARGUMENT_SLOTS
        && parameters.clone().get_return_descriptor() == STRING;
    let Some(literals) =
        parse_literals(site).filter(|literals| is_supported && literals.len() == parameters.clone().count() + 1)
    else {
        return Ok(None);
    };
    resolve_descriptor_types(thread, site.caller, site.descriptor)?;
    // The JDK calls `valueOf` for a single primitive, and some of its results are interned.
    if let ([prefix, suffix], Some(parameter)) = (&literals[..], parameters.clone().next())
        && prefix.is_empty()
        && suffix.is_empty()
        && FieldType::from_descriptor(parameter) != FieldType::Reference
    {
        let descriptor =
            class_writer::build_descriptor([if matches!(parameter, b"B" | b"S") { b"I" } else { parameter }], STRING);
        return Ok(get_vm()
            .get_well_known()
            .string
            .find_declared_method(b"valueOf", &descriptor)
            .map(|method| (method, Handle::NULL)));
    }
    let get_tag = |field_type: FieldType| {
        if matches!(field_type, FieldType::Float | FieldType::Double) { b'L' } else { field_type.get_descriptor_char() }
    };
    let mut arguments = parameters.map(FieldType::from_descriptor).map(get_tag);
    let (mut tags, mut recipe) = (Vec::new(), vec![Handle::NULL]);
    for literal in literals {
        if !literal.is_empty() {
            tags.push(LITERAL_TAG);
            recipe.push(thread.intern_mutf8(&literal)?);
        }
        tags.extend(arguments.next());
    }
    recipe[0] = thread.new_primitive_array(FieldType::Byte, &tags)?;
    // A simple concatenation has one or two objects and literals. `tags` has `L` for floating-point numbers too.
    let has_only_objects = classfile::iter_parameters(site.descriptor)
        .all(|parameter| FieldType::from_descriptor(parameter) == FieldType::Reference);
    let is_simple = has_only_objects && tags.len() <= 2 && tags.contains(&b'L');
    let method = get_method(thread, site.descriptor, if is_simple { &tags } else { &[] })?;
    Ok(Some((method, thread.new_tuple(&recipe)?)))
}

/// The method with which the JDK converts an object to a string.
pub fn get_stringifier(thread: &mut Thread) -> JResult<&'static Method> {
    Ok(unstack_runtime::get_method!(thread, HELPER_CLASS, "stringOf", "(Ljava/lang/Object;)Ljava/lang/String;"))
}

/// The text before, between and after the arguments.
fn parse_literals(site: &DynamicCallSite) -> Option<Vec<Vec<u8>>> {
    if site.bootstrap.name == b"makeConcat" {
        let count = classfile::iter_parameters(site.descriptor).count() + 1;
        return site.iter_arguments().next().is_none().then(|| vec![Vec::new(); count]);
    }
    let mut texts = site
        .iter_arguments()
        .map(|(_, argument)| if let Constant::String(text) = argument { Some(text) } else { None });
    let mut literals = vec![Vec::new()];
    for &byte in texts.next()?? {
        match byte {
            ARGUMENT_TAG => literals.push(Vec::new()),
            CONSTANT_TAG => literals.last_mut()?.extend(texts.next()??),
            _ => literals.last_mut()?.push(byte),
        }
    }
    texts.next().is_none().then_some(literals)
}

/// The method for sites with `descriptor`. `simple_tags` is the recipe of a simple concatenation, or else empty.
fn get_method(thread: &mut Thread, descriptor: &[u8], simple_tags: &[u8]) -> JResult<&'static Method> {
    static METHODS: Mutex<Option<FxHashMap<Vec<u8>, &Method>>> = Mutex::new(None);
    let link_descriptor = class_writer::build_descriptor(
        classfile::iter_parameters(descriptor).map(class_writer::erase_descriptor).chain([OBJECT]),
        STRING,
    );
    let key = [&link_descriptor, simple_tags].concat();
    if let Some(&method) = METHODS.lock().get_or_insert_default().get(&key) {
        return Ok(method);
    }
    let mut writer = ClassWriter::new(CLASS_NAME.as_bytes());
    match simple_tags {
        [] => write_general_method(thread, &mut writer, descriptor, &link_descriptor)?,
        _ => write_simple_method(thread, &mut writer, simple_tags, &link_descriptor)?,
    }
    let method = writer.define_class(thread, None)?;
    Ok(METHODS.lock().get_or_insert_default().entry(key).or_insert(method))
}

/// Calls the JDK's helper for one or two operands, whose frame appears in the stack trace of a `toString`.
fn write_simple_method(
    thread: &mut Thread,
    writer: &mut ClassWriter,
    tags: &[u8],
    link_descriptor: &[u8],
) -> JResult<()> {
    let mut local = 0;
    for &tag in tags {
        match tag {
            // A simple concatenation with a literal has one argument, and then the recipe.
            LITERAL_TAG => _ = writer.emit_aload(1).emit_int(1).emit_byte(op::AALOAD),
            _ => local = writer.emit_load(FieldType::Reference, local),
        }
    }
    writer.emit_call(match tags {
        [_] => {
            unstack_runtime::get_method!(thread, HELPER_CLASS, "newStringOf", "(Ljava/lang/Object;)Ljava/lang/String;")
        }
        _ => unstack_runtime::get_method!(
            thread,
            HELPER_CLASS,
            "simpleConcat",
            "(Ljava/lang/Object;Ljava/lang/Object;)Ljava/lang/String;"
        ),
    });
    writer.emit_return(FieldType::Reference);
    writer.add_method(access::STATIC, LINK_METHOD_NAME, link_descriptor);
    Ok(())
}

fn write_general_method(
    thread: &mut Thread,
    writer: &mut ClassWriter,
    descriptor: &[u8],
    link_descriptor: &[u8],
) -> JResult<()> {
    let (mut local, mut join_signature) = (0, vec![OBJECT]);
    writer.emit_aload(classfile::iter_parameters(descriptor).get_word_count() as u8);
    for parameter in classfile::iter_parameters(descriptor) {
        local = writer.emit_load(FieldType::from_descriptor(parameter), local);
        let to_string = match FieldType::from_descriptor(parameter) {
            FieldType::Float => {
                unstack_runtime::get_method!(thread, "java/lang/String", "valueOf", "(F)Ljava/lang/String;")
            }
            FieldType::Double => {
                unstack_runtime::get_method!(thread, "java/lang/String", "valueOf", "(D)Ljava/lang/String;")
            }
            FieldType::Reference => get_stringifier(thread)?,
            _ => {
                join_signature.push(parameter);
                continue;
            }
        };
        writer.emit_call(to_string);
        join_signature.push(STRING);
    }
    let join_signature = class_writer::build_descriptor(join_signature, STRING);
    writer.emit_own_call(JOIN_METHOD_NAME.as_bytes(), &join_signature);
    writer.emit_return(FieldType::Reference);
    writer.add_method(access::STATIC, LINK_METHOD_NAME, link_descriptor);
    writer.add_method(access::STATIC | access::NATIVE, JOIN_METHOD_NAME.as_bytes(), &join_signature);
    Ok(())
}
