//! The parser of a test case's input: declarations, then methods in baseline IR. The first method is optimized.
//!
//! ```text
//! # A comment.
//! extends Circle Shape                    a class and its superclass
//! final Circle                            a class without subclasses
//! constant 100 7                          the static field at address 100 is constant: a number, or a class's instance
//! receivers area Circle 0.7 Square 0.3    the type profile of the virtual calls of `area`
//! osr_entry loop                          the block at which the optimized code starts
//!
//! method Shape.scale(&this, factor)       a method, optionally followed by `never_inline`
//! entry: 100                              a block and its execution count, optionally followed by `failed_speculation`
//!     area = CallVirtual (&this), area    an instruction, as in listings; `volatile` and `unresolved` are operands
//!     IfInRange area, 1..9 -> exit        a branch ends its block
//! catch entry..exit Error -> handler      a handler, which finds its exception in `&exception`
//! ```
//!
//! A variable whose name starts with `&` holds a reference. The parser adds the moves of a call's arguments. The
//! addresses of static fields start at 100, since lower ones are the root slots of constant objects.

use unstack_classfile::FieldType;
use unstack_ir::semantics::IntRange;
use unstack_ir::{Flags, Function, Handler, Insn, Liveness, MemoryKind, Op, Operand, Reg, check_function};
use unstack_optimize::InliningPolicy;
use unstack_translate::Pass;

use crate::mock_vm::{MockMethod, MockVm};

/// The operand stack starts above this many local variables.
const MAX_LOCALS: usize = 24;
const MAX_ARGUMENTS: usize = 8;

#[derive(Default)]
pub struct TestCase {
    pub vm: MockVm,
    /// The index of the instruction at which the optimized code starts.
    pub entry: usize,
    /// Passes, and whether disabling each must change the output.
    pub pass_assertions: Vec<(Pass, bool)>,
}

type Tokens = Vec<&'static str>;

/// Leaks `input` and the methods, since the optimizer requires baseline code to be `'static`.
pub fn parse_case(input: &str) -> TestCase {
    let lines = String::from(input).leak().lines().filter(|line| !line.trim_start().starts_with('#'));
    let split_line = |line: &'static str| line.split([' ', ',', '(', ')']).filter(|token| !token.is_empty()).collect();
    let lines: Vec<Tokens> = lines.map(split_line).filter(|tokens: &Tokens| !tokens.is_empty()).collect();
    let (declarations, methods) = lines.split_at(lines.iter().position(|line| line[0] == "method").expect("a method"));
    let mut case = TestCase::default();
    for lines in methods.chunk_by(|_, next| next[0] != "method") {
        let method = MethodParser::parse_method(&mut case.vm, lines);
        case.vm.methods.push(Box::leak(Box::new(method)));
    }
    declarations.iter().for_each(|tokens| parse_declaration(&mut case, tokens));
    case
}

fn parse_declaration(TestCase { vm, entry, pass_assertions }: &mut TestCase, tokens: &[&'static str]) {
    match *tokens {
        ["changed_by", pass] => pass_assertions.push((pass.parse().unwrap(), true)),
        ["unchanged_by", pass] => pass_assertions.push((pass.parse().unwrap(), false)),
        ["osr_entry", label] => *entry = find_label(&vm.methods[0].labels, label) as usize,
        ["extends", class, superclass] => {
            let [class, superclass] = [class, superclass].map(|name| vm.intern_symbol(name));
            vm.superclasses.insert(class, superclass);
        }
        ["final", class] => {
            let class = vm.intern_symbol(class);
            vm.final_classes.push(class);
        }
        ["constant", address, value] => {
            let value = value.parse().map_or_else(|_| Operand::Object(vm.intern_symbol(value)), Operand::Constant);
            vm.constants.insert(address.parse().unwrap(), value);
        }
        ["receivers", selector, ref entries @ ..] => {
            let selector = vm.intern_symbol(selector);
            let entries = entries.chunks(2).map(|pair| (vm.intern_symbol(pair[0]), pair[1].parse().unwrap())).collect();
            vm.receivers.insert(selector, entries);
        }
        _ => panic!("unknown declaration {tokens:?}"),
    }
}

fn find_label(labels: &[(&str, usize)], name: &str) -> u32 {
    labels.iter().find(|label| label.0 == name).unwrap_or_else(|| panic!("unknown label '{name}'")).1 as u32
}

fn is_reference(variable: &str) -> bool {
    variable.starts_with('&')
}

struct MethodParser<'v> {
    vm: &'v mut MockVm,
    function: Function,
    variables: Vec<(&'static str, Reg)>,
    next_local: Reg,
    /// The index of each branch, with the label of its target.
    branches: Vec<(usize, &'static str)>,
}

impl MethodParser<'_> {
    fn parse_method(vm: &mut MockVm, lines: &[Tokens]) -> MockMethod {
        let (name, parameters) = (lines[0][1], &lines[0][2..]);
        let (parameters, inlining_policy) = match parameters.strip_suffix(&["never_inline"]) {
            Some(parameters) => (parameters, InliningPolicy::Never),
            None => (parameters, InliningPolicy::IfProfitable),
        };
        let mut function = Function::new(parameters.len());
        function.stack_base = Reg::FIRST_LOCAL.add_slots(MAX_LOCALS);
        function.slots.end = function.stack_base.add_slots(MAX_ARGUMENTS);
        let mut variables = Vec::from_iter(parameters.iter().copied().zip((function.slots.start.0..).map(Reg)));
        let entry_slots = Vec::from_iter(variables.iter().map(|&(name, slot)| (slot, is_reference(name))));
        variables.push(("&exception", function.stack_base));

        let mut parser = MethodParser { vm, function, variables, next_local: Reg::FIRST_LOCAL, branches: Vec::new() };
        let (mut labels, mut failed_speculations, mut handlers) = (Vec::new(), Vec::new(), Vec::new());
        for tokens in &lines[1..] {
            match tokens[..] {
                ["catch", range, class, "->", target] => {
                    handlers.push((range.split_once("..").unwrap(), class, target))
                }
                [label, count, ref attributes @ ..] if let Some(label) = label.strip_suffix(':') => {
                    let insns = &mut parser.function.insns;
                    labels.push((label, insns.len()));
                    failed_speculations.extend((attributes == ["failed_speculation"]).then_some(insns.len()));
                    insns.push(Insn { imm: count.parse().unwrap(), ..Insn::new(Op::IncrementCounter, 0) });
                }
                [result, "=", name, ref operands @ ..] => parser.parse_insn(Some(result), name, operands),
                _ => parser.parse_insn(None, tokens[0], &tokens[1..]),
            }
        }

        let MethodParser { vm, mut function, variables, branches, .. } = parser;
        branches.into_iter().for_each(|(index, label)| function.insns[index].link = find_label(&labels, label));
        for ((start, end), class, target) in handlers {
            let [start, end, target] = [start, end, target].map(|label| find_label(&labels, label));
            function.handlers.push(Handler { range: start..end, target, catch_type: vm.intern_symbol(class) as u16 });
        }
        check_function(&function, entry_slots.into_iter(), function.slots.end)
            .unwrap_or_else(|error| panic!("invalid input in method {name}: {error}"));
        let (id, liveness) = (vm.intern_symbol(name), Liveness::from_function(&function));
        let has_receiver = parameters.first() == Some(&"&this");
        MockMethod { id, has_receiver, inlining_policy, function, liveness, labels, variables, failed_speculations }
    }

    fn get_or_allocate_slot(&mut self, name: &'static str) -> Reg {
        self.variables.iter().find(|variable| variable.0 == name).map(|variable| variable.1).unwrap_or_else(|| {
            let slot = self.next_local;
            assert!(slot < self.function.stack_base, "the method has more than {MAX_LOCALS} variables");
            self.variables.push((name, slot));
            self.next_local = slot.add_slots(1);
            slot
        })
    }

    fn parse_insn(&mut self, result: Option<&'static str>, name: &str, operands: &[&'static str]) {
        let op = *Op::ALL.iter().find(|op| format!("{op:?}") == name).unwrap_or_else(|| panic!("unknown '{name}'"));
        let mut insn = Insn::new(op, 0).with_reference_result(result.is_some_and(is_reference));
        insn.dst = result.map_or(Reg::NONE, |result| self.get_or_allocate_slot(result));
        let source_count = if op.is_call() { operands.len() - 1 } else { op.get_descriptor().source_count };
        let (sources, mut other_operands) = operands.split_at(source_count);
        if op.is_call() {
            self.emit_argument_moves(&mut insn, sources);
        } else {
            for (index, source) in sources.iter().enumerate() {
                insn.set_source(index, self.get_or_allocate_slot(source), is_reference(source));
            }
        }
        if let Some(access) = op.get_memory_access().filter(|access| access.kind == MemoryKind::Element) {
            insn.imm = if insn.has_reference_result() { FieldType::Reference } else { access.field_type } as i64;
        }
        if let [others @ .., "->", label] = other_operands {
            self.branches.push((self.function.insns.len(), label));
            other_operands = others;
        }
        for &operand in other_operands {
            match operand {
                "volatile" => insn.flags |= Flags::VOLATILE,
                "unresolved" => insn.flags |= Flags::UNRESOLVED,
                _ => insn.imm = self.parse_immediate(operand),
            }
        }
        self.function.insns.push(insn);
    }

    fn emit_argument_moves(&mut self, call: &mut Insn, arguments: &[&'static str]) {
        let stack_base = self.function.stack_base;
        for (index, argument) in arguments.iter().enumerate() {
            let source = self.get_or_allocate_slot(argument);
            self.function.insns.push(Insn::new_move(stack_base.add_slots(index), source, is_reference(argument), 0));
        }
        call.link = self.function.lists.add_list(arguments.iter().copied().map(is_reference));
        call.src[2] = stack_base.add_slots(arguments.len());
        if call.op.get_descriptor().source_count > 0 {
            call.set_source(0, stack_base, true);
        }
    }

    fn parse_immediate(&mut self, text: &'static str) -> i64 {
        let parse_bound = |text: &str, default| if text.is_empty() { default } else { text.parse().unwrap() };
        match text.split_once("..") {
            Some((first, last)) => {
                IntRange { first: parse_bound(first, i32::MIN), last: parse_bound(last, i32::MAX) }.to_bits()
            }
            None => text.parse().unwrap_or_else(|_| self.vm.intern_symbol(text).into()),
        }
    }
}
