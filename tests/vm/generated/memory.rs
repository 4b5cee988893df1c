//! Mutable locations that are reached through constants, and accessed plainly, by `Unsafe` or by a `VarHandle`.

use super::classes::FIELDS;
use super::generator::*;

/// The suffixes of the methods in `tests/drivers/Containers.java`.
const CONTAINERS: [&str; 9] = ["Array", "List1", "ListN", "Map", "Record", "Lambda", "Optional", "Atomic", "Reference"];

const UNSAFE: &str = "getstatic Handles UNSAFE Lsun/misc/Unsafe;";
const VAR_HANDLE: Type = "Ljava/lang/invoke/VarHandle;";
const CLASS: Type = "Ljava/lang/Class;";

#[derive(Clone, Copy)]
enum Location {
    Static(&'static str, Type),
    Field(&'static str, Type),
    /// The array's type and the index.
    Element(Type, u8),
}

impl Location {
    fn get_value_type(self) -> Type {
        match self {
            Self::Static(_, value_type) | Self::Field(_, value_type) => value_type,
            Self::Element(array, _) => &array[1..],
        }
    }

    /// The operands that precede the value.
    fn get_coordinates(self) -> Vec<Type> {
        match self {
            Self::Static(..) => vec![],
            Self::Field(..) => vec![NODE],
            Self::Element(array, _) => vec![array, INT],
        }
    }

    fn format_instruction(self, is_store: bool) -> String {
        let operation = if is_store { "put" } else { "get" };
        match self {
            Self::Static(name, value_type) => format!("{operation}static A shared_{name} {value_type}"),
            Self::Field(name, value_type) => format!("{operation}field A {name} {value_type}"),
            Self::Element(array, _) => {
                format!("{}a{}", get_opcode_prefix(&array[1..]), if is_store { "store" } else { "load" })
            }
        }
    }

    /// The type's name in the methods of `Unsafe`. An array of references would lack its store check.
    fn get_unsafe_name(self) -> Option<&'static str> {
        let (value_type, names) =
            (self.get_value_type(), [(INT, "Int"), ("J", "Long"), ("F", "Float"), ("D", "Double"), ("B", "Byte")]);
        let primitive = names.into_iter().find(|name| name.0 == value_type).map(|name| name.1);
        primitive.or((is_reference(value_type) && !matches!(self, Self::Element(..))).then_some("Object"))
    }
}

impl Generator {
    /// Returns code that wraps a reference in `depth` containers, and code that unwraps it as a `value_type`.
    pub fn pick_containers(&mut self, depth: u8, value_type: Type) -> (String, String) {
        let (mut wrap, mut unwrap) = (String::new(), format!("checkcast {}", get_class_name(value_type)));
        for _ in 0..depth {
            let name = self.pick_element(&CONTAINERS);
            wrap += &format!(" invokestatic Containers wrap{name} ({OBJECT}){OBJECT}");
            unwrap.insert_str(0, &format!("invokestatic Containers unwrap{name} ({OBJECT}){OBJECT} "));
        }
        (wrap, unwrap)
    }

    /// Returns code that pushes a mutable object from nested containers in a new or existing static final field.
    pub fn pick_constant_path(&mut self, value_type: Type) -> String {
        if let Some((_, path)) = self.try_pick_element(&self.constant_paths.clone()).filter(|path| path.0 == value_type)
        {
            return path;
        }
        let depth = self.pick_element(&[0, 1, 1, 1, 2, 3]);
        let (wrap, unwrap) = self.pick_containers(depth, value_type);
        let (name, value) = (format!("constant{}", self.allocate_id()), self.create_sample(value_type, false) + &wrap);
        let path = format!("{} {unwrap}", self.declare_static_final(&name, OBJECT, &value));
        self.constant_paths.push((value_type, path.clone()));
        path
    }

    /// Reads a location, writes one that may alias it, and reads the first again.
    pub fn emit_aliased_accesses(&mut self) -> Option<()> {
        let local = self
            .pick_local(|local| local.value_type == NODE || local.value_type.starts_with('['))
            .filter(|_| !self.is_one_in(3));
        let holder_type = local
            .map_or_else(|| self.pick_element(&[NODE, "[I", "[I", "[J", "[B", "[D", "[LA;"]), |local| local.value_type);
        let (name, field_type, _) = self.pick_element(&FIELDS);
        let location = match holder_type {
            _ if self.is_one_in(5) => Location::Static(name, field_type),
            NODE => Location::Field(name, field_type),
            array => Location::Element(array, self.random.u8(..4)),
        };
        let (value_type, operand_count) = (get_stack_type(location.get_value_type()), location.get_coordinates().len());
        let path = if local.is_none() { self.pick_constant_path(holder_type) } else { String::new() };
        let push_coordinates = |g: &mut Self, may_differ: bool| {
            match local {
                _ if operand_count == 0 => {}
                _ if may_differ => g.push_terminal(holder_type),
                Some(local) => g.load_local(local),
                None => {
                    emit!(g, "{path}");
                    g.push_type(holder_type);
                }
            }
            match location {
                Location::Element(..) if may_differ && g.is_one_in(2) => g.push_masked_int(3),
                Location::Element(_, index) => g.push_int(index.into()),
                _ => {}
            }
        };
        let emit_read = |g: &mut Self| {
            push_coordinates(g, false);
            let access = g.pick_access(location, false);
            g.emit_consuming(operand_count, access);
            g.push_type(value_type);
        };
        let emit_write = |g: &mut Self| {
            let may_differ = g.is_one_in(2) && local.is_some();
            push_coordinates(g, may_differ);
            if NUMBERS.contains(&value_type) && g.is_one_in(2) {
                emit_read(g);
                emit!(g, "{0}const_1 {0}add", get_opcode_prefix(value_type));
            } else {
                g.push_value(value_type);
            }
            let access = g.pick_access(location, true);
            g.emit_consuming(operand_count + 1, access);
        };
        self.write_between_reads(emit_read, emit_write);
        Some(())
    }

    /// Calls through a `MutableCallSite` before and after a change of its target.
    pub fn retarget_call_site(&mut self) -> Option<()> {
        self.features.has_handles.then_some(())?;
        // All programs share the call site, so each resets it when `Support` is initialized.
        let reset = self.declare_static_final("site", INT, "iconst_0 dup invokestatic Handles$Site setTarget (I)V");
        emit!(self, "{reset} pop");
        let emit_read = |g: &mut Self| {
            emit!(g, "invokestatic Handles$Site {} ()I", g.pick_element(&["invokeTarget", "invokeInvoker"]));
            g.push_type(INT);
        };
        self.write_between_reads(emit_read, |g| {
            g.push_value(INT);
            g.emit_consuming(1, "invokestatic Handles$Site setTarget (I)V");
        });
        Some(())
    }

    fn write_between_reads(&mut self, emit_read: impl Fn(&mut Self), emit_write: impl FnOnce(&mut Self)) {
        emit_read(self);
        self.record_value();
        match self.random.u8(..5) {
            0 => self.emit_statement(),
            1 => self.emit_conditionally(Self::emit_condition, emit_write),
            2 => self.emit_conditionally(Self::branch_on_phase, emit_write),
            _ => emit_write(self),
        }
        emit_read(self);
        self.record_value();
    }

    /// Returns code with the stack effect of the plain load or store of `location`.
    fn pick_access(&mut self, location: Location, is_store: bool) -> String {
        let Some(type_name) = location.get_unsafe_name().filter(|_| self.features.has_handles && self.is_one_in(2))
        else {
            return location.format_instruction(is_store);
        };
        let (value_type, coordinates) = (location.get_value_type(), location.get_coordinates());
        let parameters: Vec<_> =
            coordinates.iter().copied().chain(is_store.then_some(get_stack_type(value_type))).collect();
        let result = if is_store { "V" } else { get_stack_type(value_type) };
        self.declare_helper(&parameters, result, |g, locals, _| {
            // `Unsafe` makes no null or bounds check, and the stack traces of a `VarHandle` may differ.
            if !coordinates.is_empty() {
                locals[..coordinates.len()].iter().for_each(|&local| g.emit_local_access("load", local));
                emit!(
                    g,
                    "{} {}",
                    location.format_instruction(false),
                    if count_words(value_type) == 2 { "pop2" } else { "pop" }
                );
            }
            match g.is_one_in(2) {
                true => g.access_by_unsafe(location, type_name, locals),
                false => g.access_by_var_handle(location, locals),
            }
            emit!(g, "{}return", if is_store { String::new() } else { get_opcode_prefix(result).into() });
            g.method.max_stack = 4;
        })
    }

    /// `operands` are the coordinates, and for a store the value.
    fn access_by_unsafe(&mut self, location: Location, type_name: &str, operands: &[Local]) {
        let (value_type, value) = (location.get_value_type(), operands.get(location.get_coordinates().len()));
        let reflect = |name: &str, method: &str, result: &str| {
            let find = format!("invokevirtual java/lang/Class getDeclaredField ({STRING})Ljava/lang/reflect/Field;");
            format!(
                "{UNSAFE} ldc A ldc '{name} {find} invokevirtual sun/misc/Unsafe {method} (Ljava/lang/reflect/Field;){result}"
            )
        };
        let address = match location {
            Location::Static(name, _) => {
                let name = format!("shared_{name}");
                let base = reflect(&name, "staticFieldBase", OBJECT);
                // On HotSpot the base is the class's mirror, and libraries rely on that.
                let base =
                    if self.is_one_in(2) { "ldc A".into() } else { self.declare_static_final("base", OBJECT, &base) };
                let offset = reflect(&name, "staticFieldOffset", "J");
                format!("{base} {}", self.declare_static_final(&format!("offset_{name}"), "J", &offset))
            }
            Location::Field(name, _) => {
                let offset = reflect(name, "objectFieldOffset", "J");
                format!("aload_0 {}", self.declare_static_final(&format!("offset_{name}"), "J", &offset))
            }
            Location::Element(..) => {
                let constant = format!("getstatic sun/misc/Unsafe ARRAY_{}", type_name.to_uppercase());
                format!("aload_0 iload_1 {constant}_INDEX_SCALE I imul {constant}_BASE_OFFSET I iadd i2l")
            }
        };
        let (erased, mode) =
            (if is_reference(value_type) { OBJECT } else { value_type }, self.pick_element(&["", "", "Volatile"]));
        emit!(self, "{UNSAFE} {address}");
        if let Some(&value) = value {
            self.emit_local_access("load", value);
            return emit!(self, "invokevirtual sun/misc/Unsafe put{type_name}{mode} ({OBJECT}J{erased})V");
        }
        emit!(self, "invokevirtual sun/misc/Unsafe get{type_name}{mode} ({OBJECT}J){erased}");
        if is_reference(value_type) {
            emit!(self, "checkcast {}", get_class_name(value_type));
        }
    }

    fn access_by_var_handle(&mut self, location: Location, operands: &[Local]) {
        let (value_type, coordinates) = (location.get_value_type(), location.get_coordinates());
        let find = |name: &str, method: &str| {
            let lookup = "java/lang/invoke/MethodHandles$Lookup";
            let field_type = format!("ldc [{value_type} invokevirtual java/lang/Class getComponentType (){CLASS}");
            let code = format!(
                "invokestatic java/lang/invoke/MethodHandles lookup ()L{lookup}; ldc A ldc '{name} {field_type} \
                 invokevirtual {lookup} {method} ({CLASS}{STRING}{CLASS}){VAR_HANDLE}"
            );
            (format!("handle_{name}"), code)
        };
        let (name, code) = match location {
            Location::Static(name, _) => find(&format!("shared_{name}"), "findStaticVarHandle"),
            Location::Field(name, _) => find(name, "findVarHandle"),
            Location::Element(array, _) => (
                format!("handle_{value_type}"),
                format!(
                    "ldc {array} invokestatic java/lang/invoke/MethodHandles arrayElementVarHandle ({CLASS}){VAR_HANDLE}"
                ),
            ),
        };
        emit!(self, "{}", self.declare_static_final(&name, VAR_HANDLE, &code));
        operands.iter().for_each(|&operand| self.emit_local_access("load", operand));
        let (is_store, coordinates) = (operands.len() > coordinates.len(), coordinates.concat());
        let signature = match is_store {
            true => {
                format!(
                    "{} ({coordinates}{value_type})V",
                    self.pick_element(&["set", "set", "setRelease", "setVolatile", "getAndSet"])
                )
            }
            false => {
                format!(
                    "{} ({coordinates}){value_type}",
                    self.pick_element(&["get", "get", "getOpaque", "getAcquire", "getVolatile"])
                )
            }
        };
        emit!(self, "invokevirtual java/lang/invoke/VarHandle {signature}");
    }
}
