//! The classes of a program, its methods, and the calls between them.
//!
//! `B` and `D` extend `A`, `C` extends `B`, and `A` implements `Face`. The driver calls `A.run` in rounds, and loads
//! the subclasses when the call sites are warm. `Late` has an initializer that runs, and may fail, on first use.

use unstack::classfile::access::*;

use super::generator::*;
use super::phases::{LATE_ROUNDS, POISON};

/// The approximate maximum number of parts that one call executes.
const MAX_COST: u32 = 1500;

/// `A` has each as an instance field and as a static one. The first of a type is the most used.
pub const FIELDS: [(&str, Type, u16); 15] = [
    ("i", INT, 0),
    ("other", INT, 0),
    ("z", "Z", 0),
    ("b", "B", 0),
    ("c", "C", 0),
    ("s", "S", 0),
    ("flag", INT, VOLATILE),
    ("j", "J", 0),
    ("stamp", "J", VOLATILE),
    ("f", "F", 0),
    ("d", "D", 0),
    ("next", NODE, 0),
    ("object", OBJECT, 0),
    ("text", STRING, 0),
    ("ints", "[I", 0),
];

/// Each class with its flags and supertypes.
const CLASSES: [(&str, u16, &str); 6] = [
    ("A", PUBLIC | SUPER, "java/lang/Object implements Face implements Probe$Subject"),
    ("B", PUBLIC | SUPER, "A"),
    ("C", PUBLIC | SUPER | FINAL, "B"),
    ("D", PUBLIC | SUPER, "A"),
    ("Face", PUBLIC | INTERFACE | ABSTRACT, "java/lang/Object"),
    ("Late", PUBLIC | SUPER, "java/lang/Object"),
];

#[derive(Clone, Copy, PartialEq)]
pub enum Invocation {
    Constructor,
    Static,
    Final,
    Virtual,
    Interface,
}

#[derive(Clone)]
pub struct Callee {
    pub invocation: Invocation,
    name: String,
    parameters: Vec<Type>,
    pub result: Type,
    /// Unknown until every body is emitted, so calls that require a cost form no cycle.
    cost: Option<u32>,
}

impl Callee {
    fn format_signature(&self) -> String {
        format!("{} ({}){}", self.name, self.parameters.concat(), self.result)
    }
}

/// One class's version and listing.
struct Listing(u16, String);

impl Generator {
    /// Returns the listing of a whole program.
    pub fn generate_program(&mut self) -> String {
        let mut classes = CLASSES.map(|(name, flags, supertypes)| {
            let version = if name == "Face" { 52 } else { self.pick_element(&[49, 49, 50, 52, 61]) };
            Listing(version, format!("class {version} {flags:#x} {name} {supertypes}\n"))
        });
        self.emit_fixed_members(&mut classes);
        self.callees = (0..self.random.usize(6..12)).map(|index| self.create_callee(index)).collect();
        for index in 0..self.callees.len() {
            let callee = self.callees[index].clone();
            let holders = match callee.invocation {
                Invocation::Virtual => vec!["A", self.pick_element(&["B", "C"]), "D"],
                Invocation::Interface => vec!["Face", self.pick_element(&["A", "B"]), self.pick_element(&["C", "D"])],
                _ => vec!["A"],
            };
            let count = self.random.usize(1..=holders.len());
            let costs = holders[..count]
                .iter()
                .map(|class| self.add_method(&mut classes, class, &callee, Self::emit_method_body));
            self.callees[index].cost = costs.max();
        }
        let create_entry_point = |name: &str| Callee {
            invocation: Invocation::Static,
            name: name.into(),
            parameters: vec![],
            result: "V",
            cost: None,
        };
        self.add_method(&mut classes, "Late", &create_entry_point("<clinit>"), Self::emit_method_body);
        self.add_method(&mut classes, "A", &create_entry_point("run"), Self::emit_run_method);
        let listing = classes.map(|Listing(_, text)| text).concat();
        let support = self.build_support_class(&listing);
        listing + &support
    }

    fn emit_fixed_members(&mut self, [a, b, c, d, _, late]: &mut [Listing; 6]) {
        let types = || NUMBERS.into_iter().chain([NODE, OBJECT, STRING]).chain(ARRAYS);
        for (name, value_type, flags) in FIELDS {
            emit!(self, "field {flags:#x} {name} {value_type} field {:#x} shared_{name} {value_type}", flags | STATIC);
        }
        types()
            .for_each(|value_type| emit!(self, "field {:#x} {}", STATIC | FINAL, &get_fixture_field(value_type)[2..]));
        emit!(self, "method {STATIC:#x} <clinit> ()V code 2 0");
        for value_type in types() {
            self.push_constant(value_type);
            self.emit_consuming(1, format_args!("putstatic {}", get_fixture_field(value_type)));
        }
        emit!(self, "return method {PUBLIC:#x} noteFields ()V code 2 1");
        for (name, value_type, _) in FIELDS.into_iter().filter(|field| !is_reference(field.1)) {
            emit!(
                self,
                "aload_0 getfield A {name} {value_type} invokestatic Probe note ({})V",
                get_stack_type(value_type)
            );
        }
        a.1 += &(std::mem::take(&mut self.text) + "return\n");
        a.1 += &format!(
            "method {FINAL:#x} populate ()LA; code 3 1 aload_0 aload_0 putfield A next LA; aload_0 iconst_3 putfield A i I\n\
             aload_0 ldc 'text putfield A text {STRING} aload_0 iconst_4 newarray 10 putfield A ints [I aload_0 areturn\n"
        );
        // `D` has numbers at the offsets where `B` has references.
        b.1 += &format!("field 0x0 label {STRING} field 0x0 link LA;\n");
        d.1 += "field 0x0 poison0 I field 0x0 poison1 I\n";
        let initialize_b = format!("aload_0 ldc 'label putfield B label {STRING} aload_0 aload_0 putfield B link LA;");
        let initialize_d =
            [0, 1].map(|index| format!("aload_0 ldc {} putfield D poison{index} I ", POISON as i32)).concat();
        for (class, parent, initializer, weight) in [
            (a, "java/lang/Object", "", "getfield A i I"),
            (b, "A", &initialize_b, "getfield B label Ljava/lang/String; invokevirtual java/lang/String length ()I"),
            (c, "B", "", "getfield B link LA; getfield A other I"),
            (d, "A", &initialize_d, "getfield D poison0 I"),
        ] {
            class.1 += &format!(
                "method {PUBLIC:#x} <init> ()V code 2 1 aload_0 invokespecial {parent} <init> ()V {initializer} return\n\
                 method {PUBLIC:#x} getWeight ()I code 1 1 aload_0 {weight} ireturn\n"
            );
        }
        late.1 += &format!("field {STATIC:#x} value I value 7\n");
    }

    fn create_callee(&mut self, index: usize) -> Callee {
        use Invocation::*;
        let count = if self.is_one_in(10) { 9 } else { self.random.usize(..4) };
        let mut types = |count| (0..count).map(|_| self.pick_type()).collect();
        if index == 0 || index == 3 {
            return Callee {
                invocation: Constructor,
                name: "<init>".into(),
                parameters: types(1 + index / 2),
                result: "V",
                cost: None,
            };
        }
        let parameters = types(count);
        let result =
            if self.is_one_in(4) { self.pick_element(&["V", "V", "V", "Z", "B", "C", "S"]) } else { self.pick_type() };
        let invocation = self.pick_element(&[Static, Static, Final, Virtual, Virtual, Interface]);
        Callee { invocation, name: format!("m{index}"), parameters, result, cost: None }
    }

    /// Adds a method to a class, and returns its cost.
    fn add_method(
        &mut self,
        classes: &mut [Listing; 6],
        class: &'static str,
        callee: &Callee,
        emit_body: fn(&mut Self, &Callee),
    ) -> u32 {
        let Listing(version, text) = &mut classes[CLASSES.iter().position(|entry| entry.0 == class).unwrap()];
        let may_lock = class != "Face" && !callee.name.starts_with('<');
        let flags = PUBLIC
            | if may_lock && self.is_one_in(8) { SYNCHRONIZED } else { 0 }
            | match callee.invocation {
                Invocation::Static => STATIC,
                Invocation::Final => FINAL,
                _ => 0,
            };
        // The early methods are the smallest, so that chains of them are inlined.
        let finished_count = self.callees.iter().filter(|callee| callee.cost.is_some()).count();
        let part_budget =
            self.pick_element(&[0, 2, 4, 8, 16, 40, 80, 160][finished_count.min(8) / 3..(finished_count + 3).min(8)]);
        self.method = Method { class, has_frames: *version > 50, part_budget, execution_count: 1, ..Method::default() };
        self.method.exits.result = Some(callee.result);
        let receiver = (flags & STATIC == 0).then_some(if class == "Face" { OBJECT } else { NODE });
        receiver.iter().chain(&callee.parameters).for_each(|value_type| self.declare_parameter(value_type));
        self.emit_part("", |g| emit_body(g, callee));
        if !self.text.is_empty() {
            *text += &self.take_method(flags, &callee.format_signature());
        }
        self.method.cost
    }

    fn emit_method_body(&mut self, callee: &Callee) {
        if callee.invocation == Invocation::Constructor {
            self.emit_constructor_prologue();
        } else if matches!(self.method.class, "B" | "C" | "D") && self.is_one_in(2) {
            self.emit_part("", |g| g.emit_super_call(callee));
        }
        let part_budget = self.method.part_budget;
        (0..part_budget.min(48) / 12).for_each(|_| self.declare_random_local());
        while self.method.part_budget > 2 {
            self.emit_statement();
        }
        if part_budget > 8 {
            self.record_locals(0);
        }
        self.method.part_budget = part_budget.min(4);
        self.emit_return(callee.result);
    }

    /// Calls the superclass's constructor, and stores the parameters in fields before or after that.
    fn emit_constructor_prologue(&mut self) {
        let call = "aload_0 invokespecial java/lang/Object <init> ()V";
        let call_first = !self.is_one_in(4);
        emit!(self, "{}", if call_first { call } else { "nop" });
        for local in self.method.locals.clone().into_iter().skip(1) {
            if let Some((name, value_type, _)) = FIELDS.iter().find(|field| field.1 == local.value_type) {
                emit!(self, "aload_0");
                self.emit_local_access("load", local);
                emit!(self, "putfield A {name} {value_type}");
            }
        }
        if !call_first {
            emit!(self, "{call}");
        }
    }

    fn emit_super_call(&mut self, callee: &Callee) {
        let count = self.method.locals.len();
        self.method.locals.clone().into_iter().for_each(|local| self.load_local(local));
        self.emit_consuming(count, format_args!("invokespecial A {}", callee.format_signature()));
        self.method.cost += MAX_COST / 4;
        self.record_result(callee.result);
    }

    fn record_result(&mut self, result: Type) {
        if result != "V" {
            self.push_type(get_stack_type(result));
            self.record_value();
        }
    }

    /// Calls every method, and records the results and the static fields.
    fn emit_run_method(&mut self, _: &Callee) {
        self.method.part_budget = 0;
        emit!(self, "invokestatic Support startRound ()V");
        if self.features.has_exhaustion {
            let (round, free_bytes) = (self.random.usize(LATE_ROUNDS), self.pick_element(&[0, 0, 64, 256, 1024]));
            emit!(self, "bipush {round} sipush {free_bytes} invokestatic Faults exhaustHeap (II)V");
        }
        emit!(self, "getstatic Probe receiver {OBJECT} checkcast A");
        self.push_type(NODE);
        self.declare_local(true);
        for callee in self.callees.clone() {
            self.emit_part("", |g| {
                g.emit_try_catch("any", |g| {
                    if g.emit_invocation(&callee) != "V" {
                        g.record_value();
                    }
                })
            });
        }
        // In a large method some call or store usually prevents hoisting, so these loops get methods of their own.
        for _ in 0..3 {
            self.emit_part("", |g| {
                let call = g.declare_helper(&[], "V", |g, _, _| {
                    g.emit_guarded_loop();
                    emit!(g, "return");
                });
                g.emit_try_catch("any", |g| emit!(g, "{call}"));
            });
        }
        for (name, value_type, _) in FIELDS {
            self.emit_part("", |g| {
                emit!(g, "getstatic A shared_{name} {value_type}");
                g.record_result(value_type)
            });
        }
        emit!(self, "return");
    }

    /// Calls a finished method that satisfies `predicate`, within [`MAX_COST`]. Returns the type that the call pushes.
    pub fn emit_call(&mut self, predicate: impl Fn(&Callee) -> bool) -> Option<Type> {
        let Method { cost, execution_count, .. } = self.method;
        let is_within_budget =
            |callee: &Callee| callee.cost.is_some_and(|callee_cost| cost + execution_count * callee_cost <= MAX_COST);
        let choices: Vec<_> =
            self.callees.iter().filter(|callee| predicate(callee) && is_within_budget(callee)).cloned().collect();
        let callee = self.try_pick_element(&choices)?;
        self.method.cost += execution_count * callee.cost?;
        Some(self.emit_invocation(&callee))
    }

    /// Returns the type that the call pushes, or `V`.
    pub fn emit_invocation(&mut self, callee: &Callee) -> Type {
        let (depth, mut result) = (self.method.stack.len(), get_stack_type(callee.result));
        let instruction = match callee.invocation {
            Invocation::Static => "invokestatic A",
            Invocation::Constructor => {
                let [allocation_label] = self.create_labels();
                emit!(self, "{allocation_label}: new A dup");
                self.method.allocation_labels.push(allocation_label);
                self.push_type(UNINITIALIZED);
                self.push_type(UNINITIALIZED);
                result = NODE;
                "invokespecial A"
            }
            Invocation::Interface if !self.is_one_in(3) => {
                let receiver = if self.is_one_in(40) { STRING } else { NODE };
                self.push_value(receiver);
                "invokeinterface Face"
            }
            _ => {
                self.push_value(NODE);
                "invokevirtual A"
            }
        };
        callee.parameters.iter().for_each(|parameter| self.push_value(parameter));
        self.emit_consuming(
            self.method.stack.len() - depth,
            format_args!("{instruction} {}", callee.format_signature()),
        );
        if callee.invocation == Invocation::Constructor {
            self.method.allocation_labels.pop();
        }
        if result != "V" {
            self.push_type(result);
        }
        result
    }
}
