//! The launcher: the entry point of the `unstack` command.

mod command_line;

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::process;

use unstack_config::get_jdk;
use unstack_platform::malloc;
use unstack_platform::resources::Resource;
use unstack_runtime::{Class, Handle, JResult, JavaString, Thread, Value, console, get_field, get_method, get_vm};

use self::command_line::{Command, Report, Target};
use crate::jni::new_platform_string;
use crate::options::settings::Settings;
use crate::support::exit;
use crate::system;
use crate::vm::boot;

const HELPER_CLASS: &str = "sun/launcher/LauncherHelper";
const VM_CREATION_ERROR: &str =
    "Error: Could not create the Java Virtual Machine.\nError: A fatal exception has occurred. Program will exit.";

fn exit_with_error(message: impl std::fmt::Display) -> ! {
    console::print_error(format_args!("{message}\n"));
    process::exit(1)
}

fn print_text(to_stderr: bool, text: &str) {
    if to_stderr { console::print_error(text) } else { console::print_output(text) }
}

fn print_help(to_stderr: bool) {
    print_text(to_stderr, &[include_str!("help.txt"), unstack_config::Options::HELP].concat());
}

/// Runs the command line `arguments`, which exclude the executable name, and exits the process.
pub fn main(arguments: Vec<OsString>, create_engine: boot::EngineFactory) -> ! {
    malloc::prefer_huge_pages_for_malloc();
    let command = Command::parse_arguments(arguments).unwrap_or_else(|message| exit_with_error(message));
    let options = command.options.iter().map(|option| option.as_bytes());
    let settings = Settings::parse_options(options, false)
        .unwrap_or_else(|message| exit_with_error(format!("{message}\n{VM_CREATION_ERROR}")));
    if let Some(&Report::Help { to_stderr }) =
        command.reports.iter().find(|report| matches!(report, Report::Help { .. }))
    {
        print_help(to_stderr);
        process::exit(0);
    }
    if command.target.is_none() && !command.only_reports {
        print_help(true);
        process::exit(1);
    }
    let stack_size = Thread::get_native_stack_size(settings.stack_size.unwrap_or(boot::DEFAULT_STACK_SIZE));
    // The primordial thread starts sooner and has the fastest `malloc`, but its stack size is fixed by `RLIMIT_STACK`.
    // The arguments and the environment use up to a quarter of that.
    if stack_size <= Resource::Stack.get_soft_limit() / 4 * 3 {
        run_vm(&command, settings, create_engine);
    }
    let main =
        std::thread::Builder::new().stack_size(stack_size).spawn(move || run_vm(&command, settings, create_engine));
    _ = main.unwrap_or_else(|error| exit_with_error(format!("Error: the main thread cannot start: {error}"))).join();
    process::abort()
}

fn run_vm(command: &Command, settings: Settings, create_engine: boot::EngineFactory) -> ! {
    let thread = boot::start_vm(settings, create_engine).unwrap_or_else(|message| exit_with_error(message));
    let status = i32::from(launch_program(thread, command).is_err());
    // SAFETY: neither `thread` nor a handle is used afterward.
    unsafe { system::detach_thread(thread) };
    match system::shut_down_vm() {
        Some(thread) => exit::exit_process(thread, status),
        None => process::exit(status),
    }
}

fn launch_program(thread: &mut Thread, command: &Command) -> JResult<()> {
    command.reports.iter().try_for_each(|report| print_report(thread, report))?;
    let Some(target) = command.target.as_ref().filter(|_| !command.only_reports) else { return Ok(()) };
    let class = load_main_class(thread, target)?;
    if command.dry_run {
        return Ok(());
    }
    let to_java_string = |thread: &mut Thread, argument: &OsString| new_platform_string(thread, argument.as_bytes());
    let arguments =
        Value::from(thread.new_object_array(get_vm().get_well_known().string, &command.arguments, to_java_string)?);
    let (is_static, takes_arguments) = get_main_signature(thread)?;
    let main = class.require_method(thread, "main", if takes_arguments { "([Ljava/lang/String;)V" } else { "()V" })?;
    let arguments = takes_arguments.then_some(arguments);
    get_vm().start_gc_stress(thread);
    class.initialize_class(thread)?;
    if is_static {
        return thread.call_static(main, arguments.as_slice()).map(drop);
    }
    let constructor = class.require_method(thread, "<init>", "()V")?;
    let receiver = thread.construct_object(constructor, &[])?;
    thread.call_virtual(main, &[&[receiver.into()], arguments.as_slice()].concat()).map(drop)
}

/// `LauncherHelper` loads and validates the class; on failure it prints the error and exits.
fn load_main_class(thread: &mut Thread, target: &Target) -> JResult<&'static Class> {
    let (mode, name): (i32, &OsStr) = match target {
        Target::Class(name) => (1, name),
        Target::Jar(path) => (2, path),
        Target::Module(name) => (3, name),
        Target::Source if get_jdk().version < 25 => (4, "jdk.compiler/com.sun.tools.javac.launcher.Main".as_ref()),
        Target::Source => (4, "jdk.compiler/com.sun.tools.javac.launcher.SourceLauncher".as_ref()),
    };
    let load = get_method!(thread, HELPER_CLASS, "checkAndLoadMain", "(ZILjava/lang/String;)Ljava/lang/Class;");
    let name = new_platform_string(thread, name.as_bytes())?;
    thread.call_static(load, &[true.into(), mode.into(), name.into()]).map(Value::to_rust)
}

/// Whether the `main` that `LauncherHelper` selected is static, and whether it has a `String[]` parameter.
fn get_main_signature(thread: &mut Thread) -> JResult<(bool, bool)> {
    Ok(match get_jdk().version {
        17 => (true, true),
        21 => {
            let flags = get_field!(thread, HELPER_CLASS, "mainType").locate_static(thread).load::<i32>();
            (flags & 2 == 0, flags & 1 == 0)
        }
        _ => (
            get_field!(thread, HELPER_CLASS, "isStaticMain").locate_static(thread).load::<u8>() != 0,
            get_field!(thread, HELPER_CLASS, "noArgMain").locate_static(thread).load::<u8>() == 0,
        ),
    })
}

fn print_report(thread: &mut Thread, report: &Report) -> JResult<()> {
    match report {
        Report::Help { .. } => Ok(Value::Void),
        &Report::FullVersion { to_stderr } => {
            let get_property =
                get_method!(thread, "java/lang/System", "getProperty", "(Ljava/lang/String;)Ljava/lang/String;");
            let key = thread.new_string("java.runtime.version")?;
            let version: Handle = thread.call_static(get_property, &[key.into()])?.to_rust();
            let version = JavaString::from_object(version.get(thread)).to_string();
            let text = if to_stderr {
                format!("openjdk full version \"{version}\"\n")
            } else {
                format!("openjdk {version}\n")
            };
            print_text(to_stderr, &text);
            Ok(Value::Void)
        }
        &Report::Version { to_stderr } => {
            let print_version = get_method!(thread, "java/lang/VersionProps", "print", "(Z)V");
            thread.call_static(print_version, &[to_stderr.into()])
        }
        Report::Settings(option) => {
            let show_settings = get_method!(thread, HELPER_CLASS, "showSettings", "(ZLjava/lang/String;JJJ)V");
            let sizes = [
                crate::options::settings::get_settings().initial_heap,
                get_vm().options.max_heap,
                get_vm().options.stack_size,
            ]
            .map(|size| Value::Long(size as i64));
            let option = thread.new_string(option)?;
            thread.call_static(show_settings, &[&[true.into(), option.into()], &sizes[..]].concat())
        }
        Report::ListModules => {
            let list_modules = get_method!(thread, HELPER_CLASS, "listModules", "()V");
            thread.call_static(list_modules, &[])
        }
        Report::DescribeModule(name) => {
            let describe = get_method!(thread, HELPER_CLASS, "describeModule", "(Ljava/lang/String;)V");
            let name = new_platform_string(thread, name.as_bytes())?;
            thread.call_static(describe, &[name.into()])
        }
    }
    .map(drop)
}
