//! The class `Support`, whose members are created on demand and emitted only if the pruned program refers to them.
//!
//! Mutation fuzzing changes only `A`, so code that a mutation would make unsafe or nondeterministic belongs here.

use std::mem::{replace, take};

use unstack::classfile::access::*;

use super::generator::*;

/// A field or method of `Support`.
#[derive(Default)]
pub struct Member {
    pub name: String,
    pub declaration: String,
    /// Straight-line code for the class initializer.
    pub initializer: String,
    /// Straight-line code that runs before each round.
    pub round_update: String,
}

impl Generator {
    /// Declares a static final field unless it exists. Returns the instruction that loads it.
    pub fn declare_static_final(&mut self, name: &str, field_type: Type, value_code: &str) -> String {
        if self.members.iter().all(|member| member.name != name) {
            self.members.push(Member {
                name: name.into(),
                declaration: format!("field {:#x} {name} {field_type}\n", STATIC | FINAL),
                initializer: format!("{value_code} putstatic Support {name} {field_type}\n"),
                ..Member::default()
            });
        }
        format!("getstatic Support {name} {field_type}")
    }

    /// Declares a static method whose body gets its parameters and its own call. Returns that call.
    pub fn declare_helper(
        &mut self,
        parameters: &[Type],
        result: Type,
        emit_body: impl FnOnce(&mut Self, &[Local], &str),
    ) -> String {
        let name = format!("helper{}", self.allocate_id());
        let signature = format!("{name} ({}){result}", parameters.concat());
        let call = format!("invokestatic Support {signature}");
        let helper = Method { class: "Support", has_frames: true, execution_count: 1, ..Method::default() };
        let (caller, caller_text) = (replace(&mut self.method, helper), take(&mut self.text));
        parameters.iter().for_each(|parameter| self.declare_parameter(parameter));
        emit_body(self, &self.method.locals.clone(), &call);
        let declaration = self.take_method(STATIC, &signature);
        self.members.push(Member { name, declaration, ..Member::default() });
        (self.method, self.text) = (caller, caller_text);
        call
    }

    /// Returns the listing of `Support`, with the members that `other_classes` refers to directly or indirectly.
    pub fn build_support_class(&mut self, other_classes: &str) -> String {
        let (mut used_members, mut used_text) = (vec![], String::new());
        // A member refers only to earlier members.
        for member in self.members.iter().rev() {
            let reference = format!("Support {} ", member.name);
            if other_classes.contains(&reference) || used_text.contains(&reference) {
                used_text.extend([&*member.declaration, &member.initializer, &member.round_update]);
                used_members.insert(0, member);
            }
        }
        let join =
            |get_text: fn(&Member) -> &str| used_members.iter().map(|member| get_text(member)).collect::<String>();
        format!(
            "class 61 {:#x} Support java/lang/Object\n\
             method 0x0 <init> ()V code 1 1 aload_0 invokespecial java/lang/Object <init> ()V return\n\
             {}method {STATIC:#x} <clinit> ()V code 8 0\n{}return\n\
             method {STATIC:#x} startRound ()V code 1 0\n{}return\n",
            PUBLIC | SUPER,
            join(|member| &member.declaration),
            join(|member| &member.initializer),
            join(|member| &member.round_update),
        )
    }

    /// Stores the top of the stack in a new object that does not escape. Returns its local and the field's `getfield`.
    pub fn store_in_new_object(&mut self) -> (Local, String) {
        let (value, name) = (self.declare_local(true), format!("value{}", self.allocate_id()));
        let field = format!("Support {name} {}", value.value_type);
        let declaration = format!("field 0x0 {name} {}\n", value.value_type);
        self.members.push(Member { name, declaration, ..Member::default() });
        emit!(self, "new Support dup invokespecial Support <init> ()V");
        self.push_type("LSupport;");
        let object = self.declare_local(true);
        self.method.locals.last_mut().unwrap().is_hidden = true;
        self.load_local(object);
        self.load_local(value);
        self.emit_consuming(2, format_args!("putfield {field}"));
        (object, format!("getfield {field}"))
    }
}
