//! Call and field linking: resolves an instruction's symbolic reference, and selects its quickened operation.

use unstack_classfile::{self as classfile, FieldType, Instruction, InvokeKind, access, decode_instruction};
use unstack_heap::{Address, metaspace};
use unstack_ir::{Flags, Function, Insn, MemoryKind, Op};
use unstack_runtime::{Class, JResult, LinkedCallSite, Method, MethodTarget, Thread, Thrown, error, get_vm};
use unstack_translate::select;

use super::Code;
use super::inline_cache::{Binding, InlineCache};

/// The result of resolving an instruction.
#[derive(Clone, Copy)]
pub struct Link {
    op: Op,
    imm: u32,
    is_volatile: bool,
}

impl Link {
    fn new(op: Op, imm: u32) -> Link {
        Link { op, imm, is_volatile: false }
    }

    pub fn to_bits(self) -> u64 {
        u64::from(self.imm) << 32 | (self.op as u64) << 8 | u64::from(self.is_volatile) << 1 | 1
    }

    #[inline]
    pub fn from_bits(bits: u64) -> Option<Link> {
        let op = Op::ALL[usize::from((bits >> 8) as u16)];
        (bits != 0).then_some(Link { op, imm: (bits >> 32) as u32, is_volatile: bits & 2 != 0 })
    }

    #[inline]
    pub fn apply_to_insn(self, insn: Insn) -> Insn {
        let mut flags = insn.flags - Flags::UNRESOLVED;
        flags.set(Flags::VOLATILE, self.is_volatile);
        Insn { op: self.op, imm: self.imm.into(), flags, ..insn }
    }
}

/// `Err(None)` if resolution needs a thread, because it may run Java code.
type LinkResult<T> = Result<T, Option<Thrown>>;

/// Links the instructions of one method.
pub struct Linker<'a> {
    method: &'static Method,
    bytecode: &'static [u8],
    function: &'a Function,
    /// Without a thread, only entries that are already resolved are used.
    thread: Option<&'a mut Thread>,
    uses_inline_caches: bool,
    /// The link is valid only for this thread, which is still initializing a class that it requires.
    is_provisional: bool,
}

impl<'a> Linker<'a> {
    fn new(
        method: &'static Method,
        function: &'a Function,
        thread: Option<&'a mut Thread>,
        uses_inline_caches: bool,
    ) -> Linker<'a> {
        let bytecode = method.get_code().map_or(&[][..], |code| code.bytecode);
        Linker { method, bytecode, function, thread, uses_inline_caches, is_provisional: false }
    }

    /// Links the instructions that need no side effect to link, so that they can be fused into superinstructions.
    ///
    /// It reads only this class's resolved constant pool entries, never a loader's class table. So each entry's first
    /// resolution, with its loader calls and checks, still happens when an instruction that references it first runs.
    pub fn link_resolved(method: &'static Method, function: &mut Function) {
        let mut insns = std::mem::take(&mut function.insns);
        let mut linker = Linker::new(method, function, None, false);
        for insn in insns.iter_mut().filter(|insn| insn.is_unresolved()) {
            if let Ok(link) = linker.link_insn(insn) {
                *insn = link.apply_to_insn(*insn);
            }
        }
        function.insns = insns;
    }

    /// Resolves `insn`, and also returns whether the link is permanent.
    pub fn resolve_insn(
        thread: &mut Thread,
        code: &Code,
        insn: &Insn,
        uses_inline_caches: bool,
    ) -> JResult<(Link, bool)> {
        let mut linker = Linker::new(code.method, &code.function, Some(thread), uses_inline_caches);
        let link =
            linker.link_insn(insn).map_err(|thrown| thrown.expect("with a thread, only an exception stops linking"))?;
        Ok((link, !linker.is_provisional))
    }

    fn get_or_resolve<T>(
        &mut self,
        resolved: Option<T>,
        resolve: impl FnOnce(&mut Thread) -> JResult<T>,
    ) -> LinkResult<T> {
        resolved.map_or_else(|| resolve(self.thread.as_deref_mut().ok_or(None)?).map_err(Some), Ok)
    }

    fn resolve_class(&mut self, index: u16) -> LinkResult<&'static Class> {
        let current_class = self.method.class;
        self.get_or_resolve(current_class.get_resolved_class(index), |thread| {
            current_class.resolve_class(thread, index)
        })
    }

    fn initialize_class(&mut self, class: &'static Class) -> LinkResult<()> {
        // A thread enters a static method only after the initialization check for the method's class.
        let is_guarded = self.method.class == class && self.method.has_any_flag(access::STATIC);
        self.get_or_resolve(class.is_initialized().then_some(()), |thread| class.initialize_class(thread))?;
        self.is_provisional = !class.is_initialized() && !is_guarded;
        Ok(())
    }

    fn link_insn(&mut self, insn: &Insn) -> LinkResult<Link> {
        use Instruction as I;
        let (method, class) = (self.method, self.method.class);
        let link_address = |cell: Address| Link::new(insn.op, cell.0 as u32);
        if insn.op == Op::LoadClassMirror {
            self.get_or_resolve((!class.get_mirror_slot().is_null()).then_some(()), |thread| {
                class.get_mirror(thread).map(drop)
            })?;
            return Ok(Link { op: Op::GetStatic32, ..link_address(class.get_mirror_slot().get_address()) });
        }
        match decode_instruction(self.bytecode, insn.origin.into()).map_err(|_| None)?.0 {
            I::Ldc { index, .. } => self
                .get_or_resolve(class.get_resolved_constant(index), |thread| class.resolve_constant(thread, index))
                .map(link_address),
            I::GetField(index) => self.link_field_access(index, MemoryKind::Field, false),
            I::PutField(index) => self.link_field_access(index, MemoryKind::Field, true),
            I::GetStatic(index) => self.link_field_access(index, MemoryKind::Static, false),
            I::PutStatic(index) => self.link_field_access(index, MemoryKind::Static, true),
            I::Invoke(kind, index) => self.link_call(insn, kind, index),
            I::InvokeDynamic(index) => {
                let call_site =
                    self.get_or_resolve(None, |thread| method.link_call_site(thread, insn.origin, index))?;
                self.link_call_site(insn, call_site)
            }
            I::New(index) => {
                let class = self.resolve_class(index)?;
                self.get_or_resolve(class.is_concrete().then_some(()), |thread| {
                    Err(thread.throw_new(error::INSTANTIATION, class))
                })?;
                // Every instance of `Class` is a mirror.
                let is_allowed = class != get_vm().get_well_known().class;
                self.get_or_resolve(is_allowed.then_some(()), |thread| {
                    Err(thread.throw_new(error::ILLEGAL_ACCESS, class))
                })?;
                self.initialize_class(class)?;
                Ok(Link::new(Op::New, class.get_id()))
            }
            I::NewArray(field_type) => {
                Ok(Link::new(insn.op, get_vm().get_well_known().get_array_class(field_type).get_id()))
            }
            I::ANewArray(index) => {
                let element = self.resolve_class(index)?;
                let array =
                    self.get_or_resolve(element.find_array_class(), |thread| element.get_array_class(thread))?;
                Ok(Link::new(insn.op, array.get_id()))
            }
            I::MultiANewArray { index, .. } | I::CheckCast(index) | I::InstanceOf(index) => {
                Ok(Link::new(insn.op, self.resolve_class(index)?.get_id()))
            }
            _ => Err(None),
        }
    }

    fn link_field_access(&mut self, index: u16, memory_kind: MemoryKind, is_store: bool) -> LinkResult<Link> {
        let (method, class, is_static) = (self.method, self.method.class, memory_kind == MemoryKind::Static);
        let resolved = class.get_resolved_field(index, method, is_static, is_store);
        let field =
            self.get_or_resolve(resolved, |thread| class.resolve_field(thread, index, method, is_static, is_store))?;
        if is_static {
            self.initialize_class(field.class)?;
        }
        let (field_type, is_volatile): (FieldType, bool) = (field.field_type, field.has_any_flag(access::VOLATILE));
        let op = if is_store {
            select::get_store_op(memory_kind, field_type, is_volatile)
        } else {
            select::get_load_op(memory_kind, field_type)
        };
        Ok(Link {
            op,
            imm: if is_static { field.get_static_address().0 } else { field.get_offset() } as u32,
            is_volatile,
        })
    }

    fn link_call(&mut self, insn: &Insn, kind: InvokeKind, index: u16) -> LinkResult<Link> {
        let class = self.method.class;
        // Most call sites never execute, so one that may need an inline cache is linked at its first execution.
        let is_direct = matches!(kind, InvokeKind::Static | InvokeKind::Special);
        let resolved = is_direct.then(|| class.get_resolved_call(kind, index)).flatten();
        match self.get_or_resolve(resolved, |thread| class.resolve_call(thread, kind, index))? {
            MethodTarget::Direct(callee) => {
                if kind == InvokeKind::Static {
                    self.initialize_class(callee.class)?;
                }
                self.link_direct_call(callee)
            }
            MethodTarget::Virtual(callee, resolved_class) => {
                self.link_cached_call(callee, resolved_class, Binding::Virtual)
            }
            MethodTarget::Checked(callee, resolved_class) => {
                self.link_cached_call(callee, resolved_class, Binding::Direct)
            }
            MethodTarget::CheckedSpecial(callee, resolved_class) => {
                self.link_cached_call(callee, resolved_class, Binding::Special)
            }
            MethodTarget::Dynamic(call_site) => self.link_call_site(insn, call_site),
        }
    }

    fn link_direct_call(&mut self, callee: &'static Method) -> LinkResult<Link> {
        self.get_or_resolve(Code::get_current(callee).map(drop), |thread| {
            get_vm().engine.prepare_method(thread, callee)
        })?;
        let (op, imm) = select_direct_call_op(callee);
        Ok(Link::new(op, imm))
    }

    fn link_cached_call(
        &self,
        callee: &'static Method,
        resolved_class: &'static Class,
        binding: Binding,
    ) -> LinkResult<Link> {
        self.thread.as_ref().ok_or(None)?;
        let inline_cache = InlineCache::new(callee, resolved_class, binding, self.uses_inline_caches);
        Ok(match inline_cache.get_uncached_op().filter(|_| !self.uses_inline_caches) {
            Some(op) => Link::new(op, callee.get_id()),
            None => Link::new(
                Op::CallCached,
                metaspace::get_id(self.method.class.layout.loader_data.allocate_value(inline_cache)),
            ),
        })
    }

    fn link_call_site(&mut self, insn: &Insn, call_site: &'static LinkedCallSite) -> LinkResult<Link> {
        let argument_count = self.function.lists.get_length(insn);
        match classfile::iter_parameters(call_site.method.get_descriptor()).count() > argument_count {
            true => Ok(Link::new(Op::CallDynamic, metaspace::get_id(call_site))),
            false => self.link_direct_call(call_site.method),
        }
    }
}

/// The operation that calls `method` through the receiver's vtable or itable.
pub fn select_table_call_op(method: &Method) -> Op {
    if method.vtable_offset == 0 { Op::CallInterface } else { Op::CallVirtual }
}

/// The operation and immediate for a direct call of `callee`, which must be prepared.
pub fn select_direct_call_op(callee: &Method) -> (Op, u32) {
    match Code::get_baseline(callee).map(|code| &code.function) {
        Some(function) if function.has_intrinsic() => (Op::CallIntrinsic, function.insns[0].imm as u32),
        _ => (if callee.has_any_flag(access::STATIC) { Op::CallStatic } else { Op::CallDirect }, callee.get_id()),
    }
}
