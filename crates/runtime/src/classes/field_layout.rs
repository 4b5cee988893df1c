//! Field layout: the offsets of instance fields and static fields.

use std::sync::LazyLock;

use unstack_classfile::{FieldType, Member, access};
use unstack_heap::ARRAY_BASE;

/// Static fields have offsets that no field of a mirror has, since programs pass `Unsafe` the mirror as their base.
pub const STATICS_START: usize = 112;

/// The lowest offset of a field smaller than 4 bytes. HotSpot's first field is here, so libraries assume this offset
/// for a class's only `boolean` and for `AccessibleObject.override`. Alignment pads an object to 16 bytes anyway.
pub const FIRST_SUBWORD_OFFSET: u32 = 12;

/// The fields that the VM adds to the boot class named `class`. They are not visible to reflection.
pub(crate) fn get_injected_fields(class: &[u8]) -> &'static [Member<'static>] {
    const OBJECT: &[u8] = b"Ljava/lang/Object;";
    type InjectedFields = (&'static [u8], Vec<Member<'static>>);
    static INJECTED: LazyLock<[InjectedFields; 5]> = LazyLock::new(|| {
        let field = |name: &'static str, descriptor| Member {
            access: access::PRIVATE | access::SYNTHETIC,
            name: name.as_bytes(),
            descriptor,
            attributes: Default::default(),
        };
        [
            (
                b"java/lang/Class",
                vec![field("vmHolder", OBJECT), field("vmDomain", OBJECT), field("vmSigners", OBJECT)],
            ),
            (b"java/lang/ClassLoader", vec![field("vmHolder", OBJECT)]),
            (b"java/lang/Module", vec![field("vmVersion", OBJECT)]),
            // The id of a method, or the offset of a field.
            (b"java/lang/invoke/MemberName", vec![field("vmTarget", b"I")]),
            (b"java/lang/invoke/ResolvedMethodName", vec![field("vmTarget", b"I")]),
        ]
    });
    INJECTED.iter().find(|entry| entry.0 == class).map_or(&[], |entry| &entry.1)
}

/// The size of a field or an array element, in bytes.
#[inline(always)]
pub(crate) fn get_type_size(field_type: FieldType) -> u32 {
    match field_type {
        FieldType::Long | FieldType::Double => 8,
        FieldType::Int | FieldType::Float | FieldType::Reference => 4,
        FieldType::Char | FieldType::Short => 2,
        FieldType::Boolean | FieldType::Byte | FieldType::Void => 1,
    }
}

/// The offsets of a class's declared and injected fields.
pub(crate) struct FieldLayout {
    /// Each with its offset in an instance, or in the holder if it is static.
    pub fields: Vec<(&'static Member<'static>, u32)>,
    pub fields_end: u32,
    pub statics_end: u32,
}

impl FieldLayout {
    /// The instance fields begin at `start`.
    pub fn new(members: impl Iterator<Item = &'static Member<'static>>, start: u32) -> FieldLayout {
        let mut fields: Vec<_> = members.map(|member| (member, 0)).collect();
        let statics_start = if fields.iter().any(|(field, _)| field.is_static()) { STATICS_START } else { ARRAY_BASE };
        let fields_end = assign_offsets(&mut fields, false, start);
        let statics_end = assign_offsets(&mut fields, true, statics_start as u32);
        FieldLayout { fields, fields_end, statics_end }
    }

    /// The offsets of the static or the instance fields that hold references.
    pub fn iter_reference_offsets(&self, is_static: bool) -> impl Iterator<Item = u32> {
        let is_selected = move |field: &Member| {
            field.is_static() == is_static && FieldType::from_descriptor(field.descriptor) == FieldType::Reference
        };
        self.fields.iter().filter(move |(field, _)| is_selected(field)).map(|&(_, offset)| offset)
    }
}

/// Assigns offsets from `start` on to the static or the instance fields, largest first, and fills the alignment gap
/// before the first one. Returns the end offset.
fn assign_offsets(fields: &mut [(&Member, u32)], is_static: bool, start: u32) -> u32 {
    let (mut end, mut gap) = (start, start..start);
    for size in [8, 4, 2, 1] {
        for (member, offset) in &mut *fields {
            if member.is_static() != is_static || get_type_size(FieldType::from_descriptor(member.descriptor)) != size {
                continue;
            }
            if gap.len() >= size as usize {
                gap.end -= size;
                *offset = gap.end;
            } else {
                let min_offset = if size < 4 { end.max(FIRST_SUBWORD_OFFSET) } else { end };
                *offset = min_offset.next_multiple_of(size);
                end = min_offset;
                if *offset != end {
                    gap = end..*offset;
                }
                end = *offset + size;
            }
        }
    }
    end
}
