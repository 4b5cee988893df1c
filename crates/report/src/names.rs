//! Display names for classes and constant pool operands, and the patterns that select methods by name.

use unstack_classfile::{
    self as classfile, Constant, ConstantPool, DisplayUtf8, ExternalName, FieldType, Instruction, decode_instruction,
};
use unstack_ir::{ImmediateKind, MemoryKind, Op};

/// A dotted class name without its package, to keep listings narrow. Array classes use Java source syntax.
pub fn shorten_class_name(class: &str) -> String {
    let element = class.trim_start_matches('[');
    let dimensions = class.len() - element.len();
    let name = match element.as_bytes() {
        &[letter] if dimensions > 0 => FieldType::from_byte(letter).map_or(element, |field_type| field_type.get_name()),
        [b'L', .., b';'] if dimensions > 0 => &element[1..element.len() - 1],
        _ => element,
    };
    name.rsplit('.').next().unwrap_or(name).to_owned() + &"[]".repeat(dimensions)
}

/// `Class.method`, `Class` or `method`, where any prefix of the class's package may be omitted.
pub struct MethodPattern(pub String);

impl MethodPattern {
    /// The package may have slashes or dots.
    pub fn new(text: &str) -> MethodPattern {
        MethodPattern(text.replace('/', "."))
    }

    /// Whether it matches `method`, a name such as `java.lang.String.length`.
    pub fn matches(&self, method: &str) -> bool {
        // The name of a hidden class contains a slash.
        let method = method.replace('/', ".");
        let matches_suffix =
            |name: &str| name.strip_suffix(&self.0).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'));
        matches_suffix(&method) || method.rsplit_once('.').is_some_and(|(class, _)| matches_suffix(class))
    }
}

/// The five dotted `names` whose suffixes have the least edit distance to `query`, as a list for an error message.
pub fn suggest_similar_names(query: &str, names: impl Iterator<Item = String>) -> String {
    let distance = |name: &str| {
        let suffix = name.rmatch_indices('.').nth(query.matches('.').count()).map_or(name, |(dot, _)| &name[dot + 1..]);
        strsim::damerau_levenshtein(query, suffix)
    };
    let ranked: std::collections::BTreeSet<_> = names.map(|name| (distance(&name), name.len(), name)).collect();
    ranked.into_iter().take(5).map(|(.., name)| name).collect::<Vec<_>>().join(", ")
}

/// The constant pool entry that the bytecode at `bci` references, if the immediate of `op` represents it.
pub fn format_pool_operand(body: &classfile::Code, pool: &ConstantPool, bci: u16, op: Op) -> Option<String> {
    use Instruction as I;
    let index = match (decode_instruction(body.bytecode, bci.into()).ok()?.0, op.get_memory_kind()) {
        (I::GetField(index) | I::PutField(index), Some(MemoryKind::Field)) => index,
        (I::GetStatic(index) | I::PutStatic(index) | I::Ldc { index, .. }, Some(MemoryKind::Static)) => index,
        (I::Invoke(_, index) | I::InvokeDynamic(index), _) if op.is_call() => index,
        (I::NewArray(element), _) if op == Op::NewArray => return Some(format!("{}[]", element.get_name())),
        (I::ANewArray(index), _) if op == Op::NewArray => return Some(format_pool_entry(pool, index)? + "[]"),
        (I::New(index) | I::CheckCast(index) | I::InstanceOf(index) | I::MultiANewArray { index, .. }, _) => {
            (op.get_descriptor().immediate_kind == ImmediateKind::Class).then_some(index)?
        }
        _ => return None,
    };
    format_pool_entry(pool, index)
}

/// A short name for an entry of a constant pool.
pub fn format_pool_entry(pool: &ConstantPool, index: u16) -> Option<String> {
    let class = |name| shorten_class_name(&ExternalName(name).to_string());
    Some(match pool.get(index).ok()? {
        Constant::Field(member) | Constant::Method(member) => {
            format!("{}.{}", class(member.class_name), DisplayUtf8(member.name))
        }
        Constant::InvokeDynamic(site) => DisplayUtf8(site.name).to_string(),
        Constant::Class(name) => class(name),
        constant => constant.to_string(),
    })
}
