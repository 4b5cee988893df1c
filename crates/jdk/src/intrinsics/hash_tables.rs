//! Intrinsics for `HashMap`, `ConcurrentHashMap` and `ThreadLocal`, for keys whose `hashCode` and `equals` are known.

use std::sync::LazyLock;
use std::sync::atomic::Ordering::Acquire;

use unstack_heap::{HEADER_SIZE, Ref, RefSlot};
use unstack_runtime::{Class, Method, Thread, get_vm, locate_field, locate_field_unchecked, set_fields};

use super::adapter::{Object, TypedIntrinsic, define_instance_type, make_intrinsic};
use super::objects::get_identity_hash;
use super::string_slice::StringRef;
use super::strings::{get_hash_code, is_equal_string};

/// A longer bin may be treeified, or be at the treeification threshold.
const MAX_BIN_LENGTH: usize = 7;

define_instance_type!(HashMap: "java/util/HashMap");
define_instance_type!(ConcurrentHashMap: "java/util/concurrent/ConcurrentHashMap");
define_instance_type!(ThreadLocal: "java/lang/ThreadLocal");

pub fn find_intrinsic(class: &str, name: &str, parameters: &str) -> Option<TypedIntrinsic> {
    Some(match (class, name, parameters) {
        ("HashMap", "getNode", "LObject;") => make_intrinsic!(HashMap::get_node),
        ("HashMap", "putVal", _) => make_intrinsic!(HashMap::put_value),
        ("concurrent/ConcurrentHashMap", "get", _) => make_intrinsic!(ConcurrentHashMap::get_value),
        ("ThreadLocal", "get", "") => make_intrinsic!(ThreadLocal::get_value),
        _ => return None,
    })
}

/// Reads a reference field without checks. `$object` must be an instance of the class that declares it.
macro_rules! get_reference_unchecked {
    ($object:expr, $name:ident) => {
        locate_field_unchecked!($object, $name).load_reference_unchecked()
    };
}

impl<'t> HashMap<'t> {
    #[inline(always)]
    fn get_table(self) -> Ref<'t> {
        // SAFETY: `HashMap` declares the reference field `table`.
        unsafe { get_reference_unchecked!(self.0, table) }
    }

    /// [`search_bin`] for a `HashMap`.
    ///
    /// # Safety
    /// `head` must be null or a `HashMap.Node`.
    #[inline(always)]
    unsafe fn search_nodes(head: Ref<'t>, hash: i32, key: Ref<'t>) -> Option<Result<Ref<'t>, Ref<'t>>> {
        // SAFETY: `HashMap.Node` declares these fields, and `next` is null or another node.
        search_bin(
            head,
            hash,
            key,
            #[inline(always)]
            |node| unsafe {
                let hash = locate_field_unchecked!(node, hash).load_unchecked();
                Some((hash, get_reference_unchecked!(node, key), get_reference_unchecked!(node, next)))
            },
        )
    }

    fn get_node(self, thread: &'t Thread, key: Ref<'t>) -> Option<Ref<'t>> {
        let Some(Object(table)) = Object::from_ref(self.get_table()) else { return Some(Ref::NULL) };
        let hash = spread_hash(get_key_hash(thread, key)?);
        // SAFETY: `table` is a `HashMap.Node[]`.
        Some(unsafe { Self::search_nodes(get_bin(table, hash)?.get(thread), hash, key) }?.unwrap_or_default())
    }

    /// `HashMap.putVal`. Bails out if the table must be resized, or for a subclass, which may maintain an entry order.
    fn put_value(
        self,
        thread: &'t Thread,
        hash: i32,
        key: Ref<'t>,
        value: Ref,
        only_if_absent: bool,
    ) -> Option<Ref<'t>> {
        let map = self.0;
        let table = (Class::from_object(map).name == b"java/util/HashMap").then(|| self.get_table())?;
        // SAFETY: `table` is null or a `HashMap.Node[]`.
        let bin = unsafe { get_bin(table, hash) }?;
        let (node_class, head) = (Class::from_object(table).component?, bin.get(thread));
        (head.is_null() || Class::from_object(head) == node_class).then_some(())?;
        // SAFETY: `head` is an element of `table`.
        match unsafe { Self::search_nodes(head, hash, key) }? {
            Ok(node) => {
                let slot = locate_field!(node, value).as_slot();
                let old = slot.get(thread);
                if !only_if_absent || old.is_null() {
                    thread.mutator.store_reference(slot, value);
                }
                Some(old)
            }
            Err(tail) => {
                let (size, modification_count) = (locate_field!(map, size), locate_field!(map, modCount));
                let old_size = size.load::<i32>();
                (old_size < locate_field!(map, threshold).load() && node_class.is_initialized()).then_some(())?;
                let node = thread.try_new_object(node_class)?;
                set_fields!(thread, node, { hash: hash, key: key, value: value });
                let link = if tail.is_null() { bin } else { locate_field!(tail, next).as_slot() };
                thread.mutator.store_reference(link, node);
                size.store(old_size + 1);
                modification_count.store(modification_count.load::<i32>().wrapping_add(1));
                Some(Ref::NULL)
            }
        }
    }
}

impl<'t> ConcurrentHashMap<'t> {
    fn get_value(self, thread: &'t Thread, Object(key): Object<'t>) -> Option<Ref<'t>> {
        let hash = spread_hash(get_key_hash(thread, key)?) & i32::MAX;
        // SAFETY: `table` is null or a `ConcurrentHashMap.Node[]`. That class declares the other fields, and `next` is
        // null or another node.
        unsafe {
            let head = get_bin(get_reference_unchecked!(self.0, table), hash)?.get(thread);
            let result = search_bin(head, hash, key, |node| {
                let hash = locate_field_unchecked!(node, hash).load_unchecked();
                // A negative hash marks a tree bin, a reservation node or a forwarding node.
                (hash >= 0).then(|| (hash, get_reference_unchecked!(node, key), get_reference_unchecked!(node, next)))
            });
            Some(result?.map_or(Ref::NULL, |node| get_reference_unchecked!(node, val)))
        }
    }
}

impl<'t> ThreadLocal<'t> {
    /// Bails out unless the entry is in the first slot that the JDK probes.
    fn get_value(self, thread: &'t Thread) -> Option<Ref<'t>> {
        let Object(thread_object) = Object::from_ref(thread.object.get(thread))?;
        // SAFETY: the objects are a `Thread`, its `ThreadLocalMap`, a `ThreadLocal` and an element of the map's
        // `Entry[]`, which have these fields.
        unsafe {
            let Object(map) = Object::from_ref(get_reference_unchecked!(thread_object, threadLocals))?;
            let hash = locate_field_unchecked!(self.0, threadLocalHashCode).load_unchecked();
            let Object(entry) = Object::from_ref(get_bin(get_reference_unchecked!(map, table), hash)?.get(thread))?;
            (get_reference_unchecked!(entry, referent) == self.0).then(|| get_reference_unchecked!(entry, value))
        }
    }
}

/// Whether instances of `class` are hashed and compared by the bits that [`load_boxed_bits`] returns.
#[inline(always)]
fn is_integral_wrapper(class: &Class) -> bool {
    matches!(class.name, b"java/lang/Integer" | b"java/lang/Long" | b"java/lang/Character")
}

/// Returns the boxed value and its padding bytes, which are zero.
///
/// # Safety
/// The class of `wrapper` must satisfy [`is_integral_wrapper`].
#[inline(always)]
unsafe fn load_boxed_bits(wrapper: Ref) -> u64 {
    // SAFETY: a wrapper has 8 aligned bytes after its header.
    unsafe { wrapper.get_field_address(HEADER_SIZE).load() }
}

#[inline(always)]
fn get_key_hash(thread: &Thread, key: Ref) -> Option<i32> {
    let class = Class::from_object(Object::from_ref(key)?.0);
    if let Some(string) = StringRef::from_ref(key) {
        get_hash_code(string)
    } else if is_integral_wrapper(class) {
        // SAFETY: `key` is a wrapper.
        let bits = unsafe { load_boxed_bits(key) };
        Some((bits ^ bits >> 32) as i32)
    } else {
        has_identity_hash_code(key).then(|| get_identity_hash(thread, key))
    }
}

/// Whether a call of `hashCode` on the non-null `object` is known to select `Object`'s or `Enum`'s.
#[inline(always)]
fn has_identity_hash_code(object: Ref) -> bool {
    static OFFSET: LazyLock<u32> = LazyLock::new(|| {
        let method = get_vm().get_well_known().object.find_declared_method(b"hashCode", b"()I");
        method.expect("java.lang.Object declares hashCode").vtable_offset
    });
    // SAFETY: the class of an object has the vtable entries of `Object`, each of which is zero or a method's id.
    let selected = unsafe {
        let id = Class::from_object(object).get_vtable_entry(*OFFSET).load(Acquire);
        (id != 0).then(|| Method::from_id(id))
    };
    selected.is_some_and(|method| matches!(method.class.name, b"java/lang/Object" | b"java/lang/Enum"))
}

#[inline(always)]
fn spread_hash(hash: i32) -> i32 {
    hash ^ (hash.cast_unsigned() >> 16).cast_signed()
}

/// Returns the slot for `hash` in `table`, whose length is a power of two.
///
/// # Safety
/// `table` must be null or an array of references.
#[inline(always)]
unsafe fn get_bin(table: Ref<'_>, hash: i32) -> Option<&RefSlot> {
    // SAFETY: guaranteed by the caller. The masked index is less than the length.
    unsafe {
        let index_mask = Object::from_ref(table)?.0.get_length_unchecked().checked_sub(1)?;
        Some(table.get_element_address::<Ref>((hash.cast_unsigned() & index_mask) as usize).as_ref())
    }
}

/// Returns `Ok` with the node for `key`, or `Err` with the bin's last node, which is null if the bin is empty.
/// `read_node` returns the hash, key and successor of a node, and receives only `head` and its non-null successors.
#[inline(always)]
fn search_bin<'t>(
    head: Ref<'t>,
    hash: i32,
    key: Ref<'t>,
    read_node: impl Fn(Ref<'t>) -> Option<(i32, Ref<'t>, Ref<'t>)>,
) -> Option<Result<Ref<'t>, Ref<'t>>> {
    let (mut tail, mut node) = (Ref::NULL, head);
    for _ in 0..=MAX_BIN_LENGTH {
        if node.is_null() {
            return Some(Err(tail));
        }
        let (other_hash, other_key, next) = read_node(node)?;
        if other_hash == hash
            && (other_key == key || is_equal_key(Object::from_ref(key)?, Object::from_ref(other_key)?)?)
        {
            return Some(Ok(node));
        }
        (tail, node) = (node, next);
    }
    None
}

#[inline(always)]
fn is_equal_key(Object(key): Object, Object(other_key): Object) -> Option<bool> {
    if let Some(string) = StringRef::from_ref(key) {
        return is_equal_string(string, other_key);
    }
    let class = Some(Class::from_object(key)).filter(|class| is_integral_wrapper(class))?;
    // SAFETY: both keys are wrappers.
    Some(Class::from_object(other_key) == class && unsafe { load_boxed_bits(key) == load_boxed_bits(other_key) })
}
