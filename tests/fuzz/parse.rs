//! Fuzz target: the parser, format checks and accessors must not panic on any input, even if the checks fail.
#![no_main]

use unstack_classfile::{ClassFile, SupportedVersions, iter_instructions};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(class) = ClassFile::from_bytes(bytes) else { return };
    let pool = &class.pool;
    _ = class.check_format(SupportedVersions::for_release(25));
    pool.iter_indices().flat_map(|index| pool.get(index)).for_each(|constant| drop(constant.to_string()));
    _ = (class.attributes.get_record_components(pool), class.attributes.get_bootstrap_methods(pool));
    for member in class.fields.iter().chain(&class.methods) {
        _ = (member.attributes.iter_annotation_types(pool).count(), member.attributes.get_constant_value(pool));
        if let Ok(Some(code)) = member.get_code(pool) {
            let last_bci = iter_instructions(code.bytecode).flatten().last().map_or(0, |(bci, _)| bci);
            _ = (code.find_line_number(pool, last_bci), code.find_local_name(pool, 0, last_bci));
        }
    }
});
