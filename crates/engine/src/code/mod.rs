//! The code cache: encoded code, and the mapping from code addresses to instructions.

pub mod calling_convention;
pub mod encoder;
pub mod execution_counters;
pub mod frame;
pub mod inline_cache;
pub mod quickening;
pub mod side_tables;
pub mod stubs;
pub mod tier_state;

use std::collections::BTreeMap;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};

use parking_lot::Mutex;
use smallvec::SmallVec;
use thin_vec::ThinVec;
use unstack_classfile::{FieldType, access};
use unstack_heap::metaspace::{self, Block};
use unstack_heap::{Address, ClassLoaderData};
use unstack_ir::{Function, Insn, LiveSet, Liveness, Op, Reg, RetainedLocals, SourcePosition};
use unstack_runtime::Method;

use self::encoder::{Encoding, SCRATCH_SIZE};
use self::execution_counters::ExecutionCounters;
use self::frame::Stage;
use self::inline_cache::InlineCache;
use self::quickening::Link;
use self::side_tables::{Counter, SwitchTable};
use self::tier_state::TierState;

/// A block's header starts with a pointer to its `Code`, and ends with the base slot of the operand stack.
const HEADER_SIZE: usize = 12;

/// One translation of a method. It lives until one of its `dependencies` is unloaded, which an active frame prevents.
pub struct Code {
    pub method: &'static Method,
    pub function: Function,
    /// The method's baseline code, or `None` if this is the baseline code.
    pub baseline: Option<&'static Code>,
    /// The loader data of the classes that it references other than through its method's constant pool.
    pub dependencies: ThinVec<&'static ClassLoaderData>,
    pub tier_state: TierState,
    /// Present only if the engine has an observer.
    pub execution_counters: OnceLock<Box<ExecutionCounters>>,
    is_invalidated: AtomicBool,
    block: Block,
    /// The address of each instruction's superinstruction.
    addresses: Box<[u32]>,
    /// The size in bytes of the instructions and switch tables.
    pub size: usize,
    /// The `Link` of each initially unresolved instruction, indexed by its immediate.
    links: Box<[AtomicU64]>,
    liveness: OnceLock<Box<Liveness>>,
    retained_locals: OnceLock<Box<RetainedLocals>>,
}

#[allow(clippy::vec_box, reason = "each block holds a pointer to its `Code`")]
static CODE_CACHE: Mutex<Vec<Box<Code>>> = Mutex::new(Vec::new());
/// The optimized code that has not been invalidated, so that an invalidation need not visit the whole code cache.
static VALID_OPTIMIZED_CODE: Mutex<Vec<&'static Code>> = Mutex::new(Vec::new());
static HALT_ADDRESS: AtomicUsize = AtomicUsize::new(0);

/// For each metaspace granule that holds code: its block's address, then the index of its first instruction.
#[inline]
fn get_code_map_entry(address: usize) -> Address {
    metaspace::get_granule_entry(address)
}

impl Code {
    /// Encodes `function`. An `IncrementCounter` without a counter gets a new one, with its limit from `get_limit`.
    ///
    /// # Safety
    /// `function` must be a translation of the verified `method` for `encoding`. The metadata and counters that its
    /// immediates, scopes and frame states refer to must live as long as the class of `method` and `dependencies`.
    pub unsafe fn new(
        encoding: &Encoding,
        method: &'static Method,
        mut function: Function,
        baseline: Option<&'static Code>,
        dependencies: ThinVec<&'static ClassLoaderData>,
        get_limit: impl Fn(&Insn) -> u32,
    ) -> &'static Code {
        let tokens = encoding.select_tokens(&mut function);
        let (mut addresses, mut superinstructions, mut end) =
            (Vec::with_capacity(tokens.len()), Vec::with_capacity(tokens.len()), HEADER_SIZE);
        while let Some(&token) = tokens.get(addresses.len()) {
            let members = addresses.len()..addresses.len() + encoding.get_forms(token).len().max(1);
            addresses.resize(members.end, end as u32);
            end += encoding.get_size(token, &function.insns[members.start]);
            superinstructions.push((token, members));
        }
        // Several instructions may share a table.
        let switches = function.insns.iter().filter(|insn| insn.op.is_switch());
        let mut tables: BTreeMap<u32, (Op, usize)> = switches.map(|insn| (insn.link, (insn.op, 0))).collect();
        let mut table_words = 0;
        for (&link, (op, offset)) in &mut tables {
            *offset = end.next_multiple_of(4) + 4 * table_words;
            table_words += SwitchTable::encode_words(*op, &function.switches[link as usize], |_| 0).len();
        }
        let counter_count =
            function.insns.iter().filter(|insn| insn.op == Op::IncrementCounter && insn.imm == 0).count();
        let size = end + 4 * table_words;
        let block = Block::new(size.next_multiple_of(4) + counter_count * Counter::SIZE);
        let start = block.get_address();
        addresses.iter_mut().for_each(|address| *address += start.0 as u32);
        let address = |index: u32| addresses[index as usize];

        let (mut link_count, mut next_counter) = (0, start.add_offset(size.next_multiple_of(4)));
        for insn in &mut function.insns {
            if insn.is_unresolved() {
                (insn.imm, link_count) = (link_count, link_count + 1);
            } else if insn.op == Op::IncrementCounter && insn.imm == 0 {
                // SAFETY: the block has `counter_count` counters after the tables.
                unsafe { Counter::from_address(next_counter) }.set_limit(get_limit(insn));
                (insn.imm, next_counter) = (next_counter.0 as i64, next_counter.add_offset(Counter::SIZE));
            } else if insn.op.is_switch() {
                insn.imm = start.add_offset(tables[&insn.link].1).0 as i64;
            }
        }
        for (link, (op, offset)) in tables {
            let words = SwitchTable::encode_words(op, &function.switches[link as usize], address);
            for (index, word) in words.into_iter().enumerate() {
                // SAFETY: the block is new, and has room for the table at the aligned `offset`.
                unsafe { start.add_offset(offset + 4 * index).store(word) };
            }
        }
        let mut bytes = vec![0; end + SCRATCH_SIZE];
        for (token, members) in superinstructions {
            let start_address = addresses[members.start];
            let buffer = bytes[start_address as usize - start.0..]
                .first_chunk_mut()
                .expect("the buffer ends with SCRATCH_SIZE bytes");
            encoding.encode_superinstruction(
                buffer,
                start_address,
                (token, &function.insns[members]),
                &function,
                address,
            );
        }
        // SAFETY: the block is new, and both it and `bytes` have at least `end` bytes.
        unsafe {
            start.copy_from(Address(bytes.as_ptr() as usize), end);
            start.add_offset(HEADER_SIZE - 2).store(function.stack_base.0);
        }
        let mut index = 0;
        for granule in (start.0..start.0 + end).step_by(metaspace::GRANULE_SIZE) {
            index += addresses[index..].iter().take_while(|&&address| (address as usize) < granule).count();
            // SAFETY: the granule is in the new block, which owns its entry.
            unsafe { get_code_map_entry(granule).store((index as u64) << 32 | start.0 as u64) };
        }

        let code = Box::new(Code {
            method,
            function,
            baseline,
            dependencies,
            tier_state: TierState::default(),
            execution_counters: OnceLock::new(),
            is_invalidated: false.into(),
            block,
            addresses: addresses.into(),
            size: size - HEADER_SIZE,
            links: (0..link_count).map(|_| AtomicU64::new(0)).collect(),
            liveness: OnceLock::new(),
            retained_locals: OnceLock::new(),
        });
        // SAFETY: the block starts with a header, which no other thread reads yet.
        unsafe { start.store(std::ptr::from_ref::<Code>(&code) as u64) };
        CODE_CACHE.lock().push(code);
        // SAFETY: the block is complete.
        let code = unsafe { Code::from_address(start.0) };
        if code.is_optimized() {
            VALID_OPTIMIZED_CODE.lock().push(code);
        }
        code
    }

    /// The code that contains the instruction at `address`.
    ///
    /// # Safety
    /// `address` must be in the header or the instructions of a `Code` that is not freed while the result is used.
    #[inline]
    pub unsafe fn from_address(address: usize) -> &'static Code {
        // SAFETY: `new` wrote the entry of each granule of the instructions.
        let block = Address(unsafe { get_code_map_entry(address).load::<u32>() } as usize);
        // SAFETY: `new` stored a pointer to the `Code` in the block header. See `Code` for its lifetime.
        unsafe { &*(block.load::<u64>() as *const Code) }
    }

    /// The code that a call of `method` currently enters.
    #[inline]
    pub fn get_current(method: &Method) -> Option<&'static Code> {
        let entry = method.entry.load(Acquire);
        // SAFETY: the engine stores only entry addresses there, and removes one before it frees the code.
        (entry != 0).then(|| unsafe { Code::from_address(entry as usize) })
    }

    /// The baseline code of `method`.
    #[inline]
    pub fn get_baseline(method: &Method) -> Option<&'static Code> {
        Code::get_current(method).map(|code| code.baseline.unwrap_or(code))
    }

    /// All code in the code cache. The references are valid until the next safepoint.
    pub fn list_all() -> Vec<&'static Code> {
        // SAFETY: each address is that of code in the cache.
        CODE_CACHE.lock().iter().map(|code| unsafe { Code::from_address(code.get_entry_address() as usize) }).collect()
    }

    /// The return address of a call from Rust: token 0, with the first local as the result slot.
    pub fn get_halt_address(encoding: &Encoding) -> usize {
        static BLOCK: OnceLock<Block> = OnceLock::new();
        BLOCK.get_or_init(|| {
            let block = Block::new(8);
            // SAFETY: the block is new and has 8 bytes. Token 0 has no operands.
            unsafe {
                block.get_address().add_offset(2).store(Reg::FIRST_LOCAL.0);
                encoding.write_opcode(block.get_address().add_offset(4), 0);
            }
            HALT_ADDRESS.store(block.get_address().0 + 4, Relaxed);
            block
        });
        HALT_ADDRESS.load(Relaxed)
    }

    #[inline]
    pub fn is_halt_address(address: usize) -> bool {
        address == HALT_ADDRESS.load(Relaxed)
    }

    #[inline]
    pub fn get_entry_address(&self) -> u32 {
        (self.block.get_address().0 + HEADER_SIZE) as u32
    }

    /// The address of the superinstruction that contains instruction `index`.
    #[inline]
    pub fn get_address(&self, index: usize) -> usize {
        self.addresses[index] as usize
    }

    /// Whether instruction `index` has its own dispatch.
    #[inline]
    pub fn starts_superinstruction(&self, index: usize) -> bool {
        index == 0 || self.addresses[index - 1] != self.addresses[index]
    }

    /// The index of the first instruction of the superinstruction at `address`.
    #[inline]
    pub fn find_index(&self, address: usize) -> usize {
        assert!(address.wrapping_sub(self.get_entry_address() as usize) < self.size, "`address` is not in the code");
        // SAFETY: the granule is in this code's block.
        let start_index = unsafe { get_code_map_entry(address).add_offset(4).load::<u32>() } as usize;
        start_index
            + self.addresses[start_index..].iter().take_while(|&&candidate| (candidate as usize) < address).count()
    }

    /// Instruction `index`, with any quickening applied.
    #[inline(always)]
    pub fn get_insn(&self, index: usize) -> Insn {
        let insn = &self.function.insns[index];
        // Merging the two cases field by field would cause a store-forwarding stall.
        if !insn.is_unresolved() {
            return *insn;
        }
        Link::from_bits(self.links[insn.imm as usize].load(Acquire)).map_or(*insn, |link| link.apply_to_insn(*insn))
    }

    /// Permanently applies `link` to instruction `index`, unless another thread has already quickened it.
    ///
    /// # Safety
    /// `link` must be the permanent link of that instruction, and `encoding` that of this code.
    pub unsafe fn quicken_insn(&self, encoding: &Encoding, index: usize, link: Link) {
        let slot = &self.links[self.function.insns[index].imm as usize];
        if slot.compare_exchange(0, link.to_bits(), AcqRel, Acquire).is_ok() {
            let address = self.get_address(index);
            let superinstruction: SmallVec<Insn, 5> =
                (self.find_index(address)..=index).map(|index| self.get_insn(index)).collect();
            // SAFETY: the superinstruction is at `address` and has token 0, and only this thread has linked it.
            unsafe { encoding.patch_superinstruction(Address(address), &superinstruction, &self.function) };
        }
    }

    /// The inline cache of instruction `index`, if it is a `CallCached`.
    pub fn get_inline_cache(&self, index: usize) -> Option<&'static InlineCache> {
        // SAFETY: the instruction's immediate is valid, by the contracts of `new` and `quicken_insn`.
        unsafe { InlineCache::from_insn(&self.get_insn(index)) }
    }

    /// The counter of the `IncrementCounter` at `index`.
    pub fn get_counter(&self, index: usize) -> Counter {
        let insn = &self.function.insns[index];
        assert!(insn.op == Op::IncrementCounter, "instruction {index} has no counter");
        // SAFETY: `new` allocated the counter, in this code or in its baseline code.
        unsafe { Counter::from_address(Address(insn.imm as usize)) }
    }

    /// The method of the inlining scope at `index` of optimized code.
    #[inline]
    pub fn get_scope_method(&self, index: usize) -> &'static Method {
        // SAFETY: guaranteed by the caller of `new`.
        unsafe { Method::from_id(self.function.scopes[index].method) }
    }

    pub fn get_liveness(&self) -> &Liveness {
        self.liveness.get_or_init(|| Box::new(Liveness::from_function(&self.function)))
    }

    /// The live slots at instruction `index`, each marked with whether the collector must treat it as a reference.
    pub fn compute_oop_map(&self, index: usize, stage: Stage) -> LiveSet {
        let (function, liveness) = (&self.function, self.get_liveness());
        let mut oop_map = match stage {
            Stage::During => liveness.compute_live_across(function, index),
            Stage::Before | Stage::After => liveness.compute_live_in(function, index),
        };
        if !self.is_optimized() && !self.method.has_any_flag(access::NATIVE) {
            let parameters =
                || self.method.iter_argument_types().map(|parameter_type| parameter_type == FieldType::Reference);
            let retained_locals =
                self.retained_locals.get_or_init(|| Box::new(RetainedLocals::from_function(function, parameters())));
            retained_locals.add_to_live_set(&mut oop_map, function, index);
        }
        oop_map
    }

    #[inline]
    pub fn is_optimized(&self) -> bool {
        !self.function.scopes.is_empty()
    }

    /// Whether it is optimized code that contains, as its own or inlined, a method for which `predicate` holds.
    pub fn contains_method(&self, predicate: &dyn Fn(&Method) -> bool) -> bool {
        (0..self.function.scopes.len()).any(|scope| predicate(self.get_scope_method(scope)))
    }

    #[inline(always)]
    pub fn is_invalidated(&self) -> bool {
        self.is_invalidated.load(Relaxed)
    }

    /// Invalidates the optimized code for which `is_invalid` holds, and returns it. Every frame of that code then exits
    /// to the slow path, which deoptimizes it. Requires a stop-the-world pause.
    pub fn invalidate_all(encoding: &Encoding, is_invalid: impl Fn(&Code) -> bool) -> Vec<&'static Code> {
        let invalidated: Vec<_> = VALID_OPTIMIZED_CODE.lock().extract_if(.., |code| is_invalid(code)).collect();
        for code in &invalidated {
            code.is_invalidated.store(true, Relaxed);
            // SAFETY: each address is that of a superinstruction, and token 0 is valid for any of them.
            code.addresses.iter().for_each(|&address| unsafe { encoding.write_opcode(Address(address as usize), 0) });
        }
        invalidated
    }

    /// The methods that contain instruction `index`, innermost first, each with its bytecode offset.
    #[inline]
    pub fn iter_activations(&self, index: usize) -> impl Iterator<Item = (&'static Method, u16)> {
        let (function, bci) = (&self.function, self.function.insns[index].origin);
        let mut next = Some(
            function
                .origins
                .get(usize::from(bci))
                .map_or(SourcePosition { bci, ..SourcePosition::default() }, |origin| origin.position),
        );
        std::iter::from_fn(move || {
            let site = next?;
            let scope = function.scopes.get(usize::from(site.scope));
            next = scope.and_then(|scope| scope.caller);
            Some((scope.map_or(self.method, |_| self.get_scope_method(site.scope.into())), site.bci))
        })
    }

    /// Frees the baseline code of a `<clinit>` method that has run, unless it was recompiled.
    ///
    /// # Safety
    /// `method` must have no active frame, and no reference to its code may be used afterward.
    pub unsafe fn free_class_initializer(method: &Method) {
        let Some(code) =
            Code::get_current(method).filter(|code| code.baseline.is_none() && code.tier_state.is_baseline_only())
        else {
            return;
        };
        method.entry.store(0, Relaxed);
        let mut code_cache = CODE_CACHE.lock();
        if let Some(index) = code_cache.iter().rposition(|candidate| std::ptr::eq(&**candidate, code)) {
            code_cache.swap_remove(index);
        }
    }

    pub fn is_unloading(&self) -> bool {
        !self.method.class.layout.loader_data.is_marked()
            || self.dependencies.iter().any(|loader_data| !loader_data.is_marked())
    }

    /// Frees the code of classes being unloaded, and code that depends on them.
    ///
    /// # Safety
    /// The world must be stopped, and a full collection must have marked all live loader data.
    pub unsafe fn purge_unloaded() {
        let mut code_cache = CODE_CACHE.lock();
        for code in code_cache.iter().filter(|code| code.baseline.is_none() && !code.is_unloading()) {
            TierState::invalidate_code(code, 1, Code::is_unloading);
            let inline_caches = (0..code.addresses.len()).filter_map(|index| code.get_inline_cache(index));
            inline_caches.for_each(InlineCache::purge_unloaded);
        }
        VALID_OPTIMIZED_CODE.lock().retain(|code| !code.is_unloading());
        code_cache.retain(|code| !code.is_unloading());
    }
}
