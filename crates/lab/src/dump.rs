//! Disassembly (`dump`): prints bytecode and its baseline IR side by side.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use unstack_classfile::{
    self, ClassFile, ClassSource, Code, DisplayUtf8, ExternalName, Instruction, Member, Signature,
};
use unstack_config::Jdk;
use unstack_ir::{Function, Insn, Op, Symbolizer};
use unstack_report::{format_pool_entry, format_pool_operand, shorten_class_name};
use unstack_translate::{Machine, Pass, Passes, TranslateOptions, translate_method};
use unstack_verify::{ClassPath, FrameTypes, TypeName, visit_method_types};

use super::class_path::{ClassPathOptions, parse_class};
use super::{ENGINE_NAMES, Result, get_machine, with_path_context};

/// The passes that need neither resolution nor profile data.
const BASELINE_PASSES: [Pass; 4] =
    [Pass::CopyPropagation, Pass::ImmediateOperands, Pass::BranchFusion, Pass::Intrinsics];
/// A wider cell overflows in its own row and does not widen the column.
const MAX_COLUMN_WIDTH: usize = 48;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    class_path_options: ClassPathOptions,
    /// The engine whose code is shown
    #[arg(long, default_value = "register", value_parser = ENGINE_NAMES)]
    engine: String,
    /// Apply the passes up to this one, or `none`
    #[arg(long, value_name = "PASS")]
    after: Option<String>,
    /// A class name or class file, optionally with a method; or a jar or `directory/`
    #[arg(value_name = "CLASS[.method]")]
    target: String,
}

impl Arguments {
    fn build_settings(&self) -> Result<TranslateOptions> {
        let machine = get_machine(&self.engine);
        let passes = match self.after.as_deref() {
            None => Passes::ALL,
            Some("none") => Passes::NONE,
            Some(name) => {
                let last_pass: Pass = name.parse()?;
                let passes = Pass::ALL[..=last_pass as usize]
                    .iter()
                    .copied()
                    .fold(Passes::NONE, Passes::with_pass)
                    .filter_by_machine(machine);
                if !last_pass.applies_to(machine) {
                    return Err(format!(
                        "the {} engine's passes are {}",
                        self.engine,
                        Passes::ALL.filter_by_machine(machine)
                    )
                    .into());
                } else if !BASELINE_PASSES.contains(&last_pass) {
                    let (target, engine) = (&self.target, &self.engine);
                    return Err(format!(
                        "'{name}' requires resolution and profile data, which `dump` does not collect. Try\n  \
                        unstack-lab profile --method {target} -- --engine={engine} --passes={passes} JAVA ARGS"
                    )
                    .into());
                }
                passes
            }
        };
        Ok(TranslateOptions { machine, passes, ..TranslateOptions::default() })
    }
}

pub fn run_command(arguments: &Arguments, out: &mut dyn Write) -> Result<()> {
    let (settings, jdk, target) =
        (arguments.build_settings()?, arguments.class_path_options.find_jdk()?, arguments.target.as_str());
    let source = (target.ends_with(".jar") || target.ends_with('/')).then(|| PathBuf::from(target));
    let class_path = arguments.class_path_options.open_class_path(&jdk, source.as_slice())?;
    let mut dumper = Dumper { jdk: &jdk, class_path, settings, out, errors: Vec::new() };
    match &source {
        Some(source) => dumper.dump_source(source)?,
        None => dumper.dump_target(target)?,
    }
    if dumper.errors.is_empty() { Ok(()) } else { Err(dumper.errors.join("\n").into()) }
}

struct Dumper<'a> {
    jdk: &'a Jdk,
    class_path: ClassPath<'a>,
    settings: TranslateOptions,
    out: &'a mut dyn Write,
    /// The errors so far. An error in one class does not prevent dumping the others.
    errors: Vec<String>,
}

impl Dumper<'_> {
    fn dump_source(&mut self, source: &Path) -> Result<()> {
        let mut result = Ok(());
        let dump_entry = |path: &Path, bytes: &[u8]| {
            if result.is_ok() {
                result = self.dump_class(path, bytes, None);
            }
        };
        ClassSource::open(source)
            .and_then(|mut classes| classes.for_each_class(dump_entry))
            .map_err(with_path_context(source))?;
        result
    }

    /// The last component of `target` is a method name if `target` itself is not a class.
    fn dump_target(&mut self, target: &str) -> Result<()> {
        let with_method = target.rsplit_once('.').map(|(class, method)| (class, Some(method)));
        for (class, method) in [(target, None)].into_iter().chain(with_method) {
            let bytes = match class.ends_with(".class") {
                true => Some(fs::read(class).map_err(with_path_context(Path::new(class)))?.into()),
                false => self.class_path.read_class_bytes(class.replace('.', "/").as_bytes())?,
            };
            if let Some(bytes) = bytes {
                return self.dump_class(Path::new(class), &bytes, method);
            }
        }
        let hint = "specify the fully qualified name, and -cp if required";
        Err(format!("no class for '{target}' in the JDK or on the class path; {hint}").into())
    }

    fn dump_class(&mut self, path: &Path, bytes: &[u8], method_name: Option<&str>) -> Result<()> {
        let class = match parse_class(bytes, self.jdk) {
            Ok(class) => class,
            Err(error) => {
                self.errors.push(with_path_context(path)(error));
                return Ok(());
            }
        };
        let is_selected =
            |method: &&Member| method_name.is_none_or(|name| DisplayUtf8(method.name).to_string() == name);
        let methods: Vec<&Member> = class.methods.iter().filter(is_selected).collect();
        if let Some(name) = method_name.filter(|_| methods.is_empty()) {
            let method_names: BTreeSet<String> =
                class.methods.iter().map(|method| DisplayUtf8(method.name).to_string()).collect();
            let method_names = Vec::from_iter(method_names).join(", ");
            return Err(format!(
                "{} has no method '{name}'; its methods are {method_names}",
                ExternalName(class.get_name())
            )
            .into());
        }
        let this = self.class_path.define_class(&class);
        methods.into_iter().try_for_each(|method| self.dump_method(&class, this, method))
    }

    fn dump_method(&mut self, class: &ClassFile, this: usize, method: &Member) -> Result<()> {
        let name = format!("{}.{}", ExternalName(class.get_name()), DisplayUtf8(method.name));
        writeln!(self.out, "{}", Signature(name, method.descriptor))?;
        let Some(code) = method.get_code(&class.pool)? else { return Ok(writeln!(self.out, "  no bytecode\n")?) };
        let (mut types, mut locals) = (BTreeMap::new(), String::new());
        let verification_result = visit_method_types(class, method, this, &mut self.class_path, |bci, frame| {
            types.insert(bci, format_frame_types(frame, &mut locals));
        });
        // A method that fails verification has no IR, but the types computed up to the failure show the cause.
        let body = MethodBody { class, code };
        let translated =
            verification_result.map_err(Box::from).and_then(|()| body.translate_with_legend(method, self.settings));
        let (function, legend) = translated.unwrap_or_else(|error| {
            self.errors.push(error.to_string());
            (Function::new(0), None)
        });
        if let Some(legend) = legend {
            writeln!(self.out, "  {legend}")?;
        }
        let rows = body.build_rows(&function, &types);
        let width = |column: usize| {
            rows.iter()
                .map(|row| row[column].chars().count())
                .filter(|&width| width <= MAX_COLUMN_WIDTH)
                .max()
                .unwrap_or(0)
        };
        let (bytecode_width, ir_width) = (width(1), width(2));
        for [line, bytecode, ir, types] in &rows {
            writeln!(
                self.out,
                "{}",
                format!("{line:>6} {bytecode:bytecode_width$} | {ir:ir_width$} | {types}").trim_end()
            )?;
        }
        for handler in &function.handlers {
            let catch_type = format_pool_entry(&class.pool, handler.catch_type).unwrap_or("any".into());
            writeln!(self.out, "  catch {catch_type} in {:?} -> {}", handler.range, handler.target)?;
        }
        Ok(writeln!(self.out)?)
    }
}

/// Formats the operand stack, and the locals if they differ from `previous_locals`.
fn format_frame_types(frame: FrameTypes, previous_locals: &mut String) -> String {
    let name = |type_name: TypeName| shorten_class_name(&type_name.to_string());
    let stack: Vec<String> = frame.iter_stack().filter(|type_name| type_name.is_value()).map(name).collect();
    let mut text = format!("[{}]", stack.join(", "));
    if !frame.has_same_locals {
        let locals = frame.iter_locals().enumerate().filter(|(_, type_name)| type_name.is_value());
        let locals: String = locals.map(|(local, type_name)| format!(" {local}:{}", name(type_name))).collect();
        if locals != *previous_locals {
            text += &format!("  locals{locals}");
            *previous_locals = locals;
        }
    }
    text
}

struct MethodBody<'a> {
    class: &'a ClassFile<'a>,
    code: Code<'a>,
}

impl Symbolizer for MethodBody<'_> {
    fn symbolize_immediate(&self, _: usize, insn: &Insn) -> Option<String> {
        format_pool_operand(&self.code, &self.class.pool, insn.origin, insn.op)
    }
}

impl MethodBody<'_> {
    /// Returns the source name of the local used at `bci`. A stored variable's scope starts at the next instruction.
    fn find_local_name(&self, bci: u32) -> Option<String> {
        let (local, bci) = match unstack_classfile::decode_instruction(self.code.bytecode, bci).ok()? {
            (Instruction::Load(_, local) | Instruction::Increment { local, .. }, _) => (local, [bci, bci]),
            (Instruction::Store(_, local), next) => (local, [next, bci]),
            _ => return None,
        };
        bci.into_iter()
            .find_map(|bci| self.code.find_local_name(&self.class.pool, local, bci))
            .map(|name| DisplayUtf8(name).to_string())
    }

    /// Returns the IR and its register legend.
    fn translate_with_legend(&self, method: &Member, settings: TranslateOptions) -> Result<(Function, Option<String>)> {
        Ok((translate_method(self.class, method, settings)?, self.build_legend(method)?))
    }

    /// Maps registers to source variable names. Uses stack code, which has the same frame and an explicit move for
    /// every use of a local.
    fn build_legend(&self, method: &Member) -> Result<Option<String>> {
        if self.code.iter_local_variables(&self.class.pool).next().is_none() {
            return Ok(None);
        }
        let unoptimized_settings =
            TranslateOptions { machine: Machine::Stack, passes: Passes::NONE, ..TranslateOptions::default() };
        let (function, mut names) =
            (translate_method(self.class, method, unoptimized_settings)?, BTreeMap::<_, BTreeSet<_>>::new());
        for insn in function.insns.iter().filter(|insn| matches!(insn.op, Op::LoadLocal | Op::StoreLocal)) {
            if let Some(name) = self.find_local_name(insn.origin.into()) {
                names.entry(if insn.op == Op::LoadLocal { insn.src[0] } else { insn.dst }).or_default().insert(name);
            }
        }
        let format_entry =
            |(slot, names)| format!("{} = {}", function.format_register(slot), Vec::from_iter(names).join(" or "));
        Ok((!names.is_empty()).then(|| names.into_iter().map(format_entry).collect::<Vec<_>>().join(", ")))
    }

    fn format_bytecode(&self, bci: u32, instruction: Instruction) -> String {
        use Instruction as I;
        let (pool, full_text) = (&self.class.pool, instruction.display(&self.class.pool).to_string());
        let pool_index = match instruction {
            I::GetField(index) | I::PutField(index) | I::GetStatic(index) | I::PutStatic(index) => Some(index),
            I::Invoke(_, index) | I::InvokeDynamic(index) | I::New(index) | I::ANewArray(index) => Some(index),
            I::CheckCast(index) | I::InstanceOf(index) => Some(index),
            _ => None,
        };
        match (
            pool_index.and_then(|index| format_pool_entry(pool, index)).zip(full_text.split_once(' ')),
            self.find_local_name(bci),
        ) {
            (Some((operand, (mnemonic, _))), _) => format!("{bci:4}  {mnemonic} {operand}"),
            (_, Some(name)) => format!("{bci:4}  {full_text} ({name})"),
            _ => format!("{bci:4}  {full_text}"),
        }
    }

    /// Builds rows of source line, bytecode, IR and types. Each IR instruction is aligned with its bytecode origin.
    fn build_rows(&self, function: &Function, types: &BTreeMap<u32, String>) -> Vec<[String; 4]> {
        let mut translations = BTreeMap::<u32, Vec<String>>::new();
        for (index, insn) in function.insns.iter().enumerate() {
            let text = format!("{index:3}  {}", function.format_insn(index, insn, self));
            translations.entry(insn.origin.into()).or_default().push(text);
        }
        let lines: BTreeMap<u16, u16> =
            self.code.iter_line_numbers(&self.class.pool).map(|row| (row.start, row.line)).collect();
        let mut rows = vec![["line", "      bytecode", "     IR", "types before"].map(String::from)];
        for (bci, instruction) in
            unstack_classfile::iter_instructions(self.code.bytecode).map_while(std::result::Result::ok)
        {
            let mut ir = translations.remove(&bci).into_iter().flatten();
            let line = lines.get(&(bci as u16)).map(u16::to_string).unwrap_or_default();
            let types = types.get(&bci).cloned().unwrap_or_default();
            rows.push([line, self.format_bytecode(bci, instruction), ir.next().unwrap_or_default(), types]);
            rows.extend(ir.map(|text| [String::new(), String::new(), text, String::new()]));
        }
        rows
    }
}
