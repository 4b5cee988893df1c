//! Constant folding of loads: which loads are constant in optimized code, and which may change at any safepoint.
//!
//! Invariant: a load is folded only if the JVMS or the JDK's `@Stable` guarantees that its value cannot change again. A
//! folded object is held in a write-once cell, so its class is fixed even if `Unsafe` or JNI writes a final field.

use std::cell::RefCell;

use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use unstack_classfile::{self as classfile, FieldType, Instruction, access, decode_instruction};
use unstack_heap::{Address, ClassLoaderData, Ref, RefSlot};
use unstack_ir::{Insn, MemoryKind, Op, Operand};
use unstack_runtime::{Class, Field, JavaString, Location, Method, Thread, Value, get_vm};
use unstack_translate::select;

/// # Safety
/// `cell` must be the address of a root slot whose loader data is alive, such as that of an [`Operand::Object`].
pub unsafe fn read_cell(thread: &Thread, cell: u32) -> Ref<'_> {
    // SAFETY: guaranteed by the caller.
    unsafe { Address(cell as usize).as_ref::<RefSlot>() }.get(thread)
}

/// The cell of an object and an offset in it, or 0 and the address of a static field.
type CellKey = (u32, usize);

/// The cell for each folded location, so that recompilation adds no roots.
#[derive(Default)]
pub struct CellCache(Mutex<FxHashMap<CellKey, (u32, &'static ClassLoaderData)>>);

impl CellCache {
    /// Drops the cells of loaders being unloaded. Requires a stop-the-world pause.
    pub fn purge_unloaded(&self) {
        self.0.lock().retain(|_, (_, loader_data)| loader_data.is_marked());
    }
}

/// The constant objects that one compilation has encountered.
pub struct ConstantObjects<'t> {
    thread: &'t Thread,
    cache: &'t CellCache,
    objects: RefCell<Vec<ConstantObject>>,
}

#[derive(Clone, Copy)]
struct ConstantObject {
    cell: u32,
    /// The loader data that the object is reachable from. Cells for the object's referents must belong to it too, or
    /// the referents would outlive the object.
    loader_data: &'static ClassLoaderData,
    /// How many of its array dimensions have elements that change only from zero.
    stable_dimensions: usize,
}

impl<'t> ConstantObjects<'t> {
    /// # Safety
    /// The result may be passed only linked instructions of baseline code, and cells that it has returned.
    pub unsafe fn new(thread: &'t Thread, cache: &'t CellCache) -> ConstantObjects<'t> {
        ConstantObjects { thread, cache, objects: RefCell::default() }
    }

    pub fn get_object(&self, cell: u32) -> Ref<'t> {
        // SAFETY: guaranteed by the caller of `new`. No loader is unloaded during `'t`.
        unsafe { read_cell(self.thread, cell) }
    }

    /// The constant in `cell`, which is written once and which `loader_data` keeps alive.
    pub fn add_root(&self, cell: &RefSlot, loader_data: &'static ClassLoaderData) -> Operand {
        if cell.is_null() {
            return Operand::Constant(0);
        }
        let cell = cell.get_address().0 as u32;
        self.objects.borrow_mut().push(ConstantObject { cell, loader_data, stable_dimensions: 0 });
        Operand::Object(cell)
    }

    /// The result of an instruction of `method`, if it loads a constant.
    pub fn fold_load(&self, method: &'static Method, insn: &Insn, [base, index]: [Operand; 2]) -> Option<Operand> {
        let Operand::Object(cell) = base else {
            return insn.op.get_memory_access().and_then(|_| self.fold_static_load(method, insn));
        };
        let ConstantObject { loader_data, stable_dimensions, .. } =
            *self.objects.borrow().iter().find(|constant| constant.cell == cell)?;
        let (object, memory_kind) = (self.get_object(cell), insn.op.get_memory_kind());
        let class = Class::from_object(object);
        // In unreachable code, the object may be of any class.
        let (location, field_type, stable_dimensions, is_zero_constant) = match (memory_kind, index) {
            _ if insn.op == Op::ArrayLength => {
                return class.is_array().then(|| Operand::Constant(object.get_length().into()));
            }
            _ if insn.op == Op::StringLength && class == get_vm().get_well_known().string => {
                return Some(Operand::Constant(JavaString::from_object(object).iter_code_units().count() as i64));
            }
            (Some(MemoryKind::Field), _) => {
                let mut fields = class.iter_superclass_chain().flat_map(Class::get_fields);
                let field = fields
                    .find(|field| !field.has_any_flag(access::STATIC) && field.get_offset() as i64 == insn.imm)?;
                (field.is_stable() || is_constant_final_field(field)).then_some(())?;
                // A constructor outside the JDK may have published its object before it writes the field.
                let is_zero_constant = !field.is_stable() && field.class.loader.is_boot();
                (field.locate_in(object), field.field_type, count_stable_dimensions(field), is_zero_constant)
            }
            (Some(MemoryKind::Element), Operand::Constant(index)) => {
                let field_type = class.component?.field_type;
                let index = Some(index as u32).filter(|&index| stable_dimensions > 0 && index < object.get_length())?;
                let address = object.get_element_address::<u8>((index as usize) << class.layout.element_shift);
                // SAFETY: the array has an element of `field_type` at `index`.
                (unsafe { Location::new(address, field_type) }, field_type, stable_dimensions - 1, false)
            }
            _ => return None,
        };
        let is_reference = field_type == FieldType::Reference;
        (select::get_load_op(memory_kind?, field_type) == insn.op && insn.has_reference_result() == is_reference)
            .then_some(())?;
        let value = match is_reference {
            true => {
                let offset = location.get_address().0 - object.get_field_address(0).0;
                self.copy_to_cell(location.load_reference(), (cell, offset), loader_data, stable_dimensions)
            }
            false => self.read_primitive(location),
        };
        (value != Operand::Constant(0) || is_zero_constant).then_some(value)
    }

    /// The value of an `ldc`, of the method's own mirror, or of a static field that can never change again.
    fn fold_static_load(&self, method: &'static Method, insn: &Insn) -> Option<Operand> {
        let (class, address) = (method.class, Address(insn.imm as usize));
        if address == class.get_mirror_slot().get_address() {
            return Some(self.add_root(class.get_mirror_slot(), class.layout.loader_data));
        }
        match decode_instruction(method.get_code()?.bytecode, insn.origin.into()).ok()?.0 {
            Instruction::Ldc { index, .. } => Some(match class.get_constant_pool().get_dynamic_ref(index) {
                Ok(constant) if !insn.has_reference_result() => {
                    // SAFETY: the immediate is the address of the resolved constant, which has the type of its
                    // descriptor.
                    self.read_primitive(unsafe {
                        Location::new(address, FieldType::from_descriptor(constant.descriptor))
                    })
                }
                // SAFETY: the immediate is the address of the resolved constant, which is a reference.
                _ => self.add_root(unsafe { address.as_ref() }, class.layout.loader_data),
            }),
            Instruction::GetStatic(index) => {
                let field = class.get_resolved_field(index, method, true, false)?;
                let is_constant =
                    if field.has_any_flag(access::FINAL) { is_never_reassigned(field) } else { field.is_stable() };
                (is_constant && field.class.is_initialized()).then_some(())?;
                let location = field.locate_static(self.thread);
                let value = match field.field_type {
                    FieldType::Reference => self.copy_to_cell(
                        location.load_reference(),
                        (0, address.0),
                        field.class.layout.loader_data,
                        count_stable_dimensions(field),
                    ),
                    _ => self.read_primitive(location),
                };
                (value != Operand::Constant(0) || field.has_any_flag(access::FINAL)).then_some(value)
            }
            _ => None,
        }
    }

    fn read_primitive(&self, location: Location) -> Operand {
        Operand::Constant(match location.load_value(self.thread) {
            value @ (Value::Long(_) | Value::Double(_)) => value.to_bits() as i64,
            value => (value.to_bits() as i32).into(),
        })
    }

    /// The reference `value`, which was loaded from `key`, in a cell of `loader_data`.
    fn copy_to_cell(
        &self,
        value: Ref,
        key: CellKey,
        loader_data: &'static ClassLoaderData,
        stable_dimensions: usize,
    ) -> Operand {
        if value.is_null() {
            return Operand::Constant(0);
        }
        let (mut objects, mut cache) = (self.objects.borrow_mut(), self.cache.0.lock());
        let is_same =
            |cell: u32, owner: &ClassLoaderData| self.get_object(cell) == value && std::ptr::eq(owner, loader_data);
        if let Some(existing) = objects.iter_mut().find(|entry| is_same(entry.cell, entry.loader_data)) {
            existing.stable_dimensions = existing.stable_dimensions.max(stable_dimensions);
            return Operand::Object(existing.cell);
        }
        let cell = match cache.get(&key) {
            Some(&(cell, owner)) if is_same(cell, owner) => cell,
            _ => {
                let cell = loader_data.allocate_root_slot();
                self.thread.mutator.store_reference(cell, value);
                cache.insert(key, (cell.get_address().0 as u32, loader_data));
                cell.get_address().0 as u32
            }
        };
        objects.push(ConstantObject { cell, loader_data, stable_dimensions });
        Operand::Object(cell)
    }
}

/// `@Stable` applies to the dimensions of the field's declared type, not to further arrays stored as elements.
fn count_stable_dimensions(field: &Field) -> usize {
    let dimensions = classfile::split_dimensions(field.get_descriptor()).0;
    if dimensions > 0 && field.is_stable() { dimensions } else { 0 }
}

/// Whether an instruction of `method` loads a field that is not declared volatile, but that the collector or another
/// thread's native call may write at any safepoint. Only its own package can access such a field.
pub fn reads_field_written_by_vm(method: &'static Method, insn: &Insn) -> bool {
    const FIELDS: [(&str, &[u8]); 4] = [
        ("java/lang/ref/Reference", b"referent"),
        ("java/lang/ref/Reference", b"discovered"),
        ("java/lang/ref/SoftReference", b"clock"),
        ("java/lang/invoke/CallSite", b"target"),
    ];
    let class = method.class;
    let find_field = || match decode_instruction(method.get_code()?.bytecode, insn.origin.into()).ok()?.0 {
        Instruction::GetField(index) => class.get_resolved_field(index, method, false, false),
        Instruction::GetStatic(index) => class.get_resolved_field(index, method, true, false),
        _ => None,
    };
    matches!(insn.op, Op::GetField32 | Op::GetStatic64)
        && (class.name.starts_with(b"java/lang/ref/") || class.name.starts_with(b"java/lang/invoke/"))
        && find_field().is_some_and(|field| {
            FIELDS.iter().any(|&(class_name, name)| field.get_name() == name && field.class.is_boot_class(class_name))
        })
}

fn is_constant_final_field(field: &Field) -> bool {
    let class = field.class;
    // `CallSite.target` is declared final, but the VM writes it.
    let is_method_handle_field =
        class.loader.is_boot() && class.get_package_name() == b"java/lang/invoke" && !class.name.ends_with(b"CallSite");
    (field.is_trusted_final() && is_never_reassigned(field))
        || (field.has_any_flag(access::FINAL) && (is_method_handle_field || class.is_boot_class("java/lang/String")))
}

/// A native method sets `System.out`, and before class file version 53 any method of a class may write its finals.
fn is_never_reassigned(field: &Field) -> bool {
    const PUTSTATIC: u8 = 0xB3;
    const PUTFIELD: u8 = 0xB5;
    let initializer: &[u8] = if field.has_any_flag(access::STATIC) { b"<clinit>" } else { b"<init>" };
    let class = field.class;
    let writes_field = |method: &Method| {
        let bytecode = method.get_code().map_or(&[][..], |code| code.bytecode);
        memchr::memchr2(PUTSTATIC, PUTFIELD, bytecode).is_some()
            && classfile::iter_instructions(bytecode).flatten().any(|(_, instruction)| match instruction {
                Instruction::PutStatic(index) | Instruction::PutField(index) => {
                    class.get_constant_pool().get_member_ref(index).is_ok_and(|member| member.name == field.get_name())
                }
                _ => false,
            })
    };
    let mut other_methods = class.get_methods().iter().filter(|method| method.get_name() != initializer);
    !class.is_boot_class("java/lang/System")
        && (class.file.is_some_and(|file| file.major >= classfile::version::JAVA_9) || !other_methods.any(writes_field))
}
