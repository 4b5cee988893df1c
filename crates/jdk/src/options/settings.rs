//! VM option parsing, for options from the launcher, `JAVA_TOOL_OPTIONS` and `JNI_CreateJavaVM`.

use std::ffi::OsStr;
use std::num::NonZeroU32;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::PathBuf;
use std::sync::OnceLock;

use indexmap::IndexMap;
use unstack_heap::MAX_HEAP;
use unstack_runtime::Verification;

use super::tokenizer::{tokenize_argument_file, tokenize_options, tokenize_variable};

/// Options that map to a system property. If its name ends in a dot, each occurrence sets a numbered property.
const MODULE_OPTIONS: [(&str, &str); 10] = [
    ("--module-path", "jdk.module.path"),
    ("--upgrade-module-path", "jdk.module.upgrade.path"),
    ("--limit-modules", "jdk.module.limitmods"),
    ("--illegal-native-access", "jdk.module.illegal.native.access"),
    ("--add-modules", "jdk.module.addmods."),
    ("--add-reads", "jdk.module.addreads."),
    ("--add-exports", "jdk.module.addexports."),
    ("--add-opens", "jdk.module.addopens."),
    ("--patch-module", "jdk.module.patch."),
    ("--enable-native-access", "jdk.module.enable.native.access."),
];

/// Option prefixes, each with the unsupported feature that it requires.
const UNSUPPORTED_OPTIONS: [(&str, &str); 6] = [
    ("-agentlib:", "JVMTI agents"),
    ("-agentpath:", "JVMTI agents"),
    ("-Xrun", "JVMTI agents"),
    ("-javaagent:", "Java agents"),
    ("-XX:StartFlightRecording", "Flight Recorder"),
    ("-Xshare:dump", "class-data archives"),
];

/// Prefixes of HotSpot-specific tuning options.
const IGNORED_OPTION_PREFIXES: &str = "-XX -Xint -Xmixed -Xcomp -Xbatch -Xshare -Xmn -Xlog -Xnoclassgc -Xcheck:jni -Xdebug -Xdiag \
    -Xverify: -noverify -server -client -zero -verbose: --illegal-access= --finalization= -splash: -Xnoagent -Xoss -Xminf -Xmaxf \
    -Xmaxjitcodesize -Xprof -Xoptimize -Xusealtsigs -Xsqnopause -Xconcurrentio -noasyncgc";

/// The hooks that a caller of `JNI_CreateJavaVM` may pass as options. The VM calls none.
const JNI_HOOKS: [&str; 3] = ["vfprintf", "exit", "abort"];

pub const MIN_HEAP: usize = 2 << 20;
const MAX_STACK_SIZE: usize = 1 << 30;

/// A percentage of RAM. A `Percentage` flag takes precedence over the older `Fraction` flag, in any order.
#[derive(Default)]
pub struct RamPercentage {
    percentage: Option<f64>,
    divisor: Option<NonZeroU32>,
}

impl RamPercentage {
    /// The percentage, or `default` if neither flag is set.
    pub fn get_or(&self, default: f64) -> f64 {
        self.percentage.or(self.divisor.map(|divisor| 100.0 / f64::from(divisor.get()))).unwrap_or(default)
    }
}

#[derive(Default)]
pub struct Settings {
    pub java_home: Option<PathBuf>,
    pub engine: unstack_config::Options,
    pub properties: IndexMap<Vec<u8>, Vec<u8>>,
    /// The options as `RuntimeMXBean.getInputArguments` lists them.
    pub arguments: Vec<Vec<u8>>,
    /// The unparsed scope of each `-ea` and `-da`: `a.B`, `a.b...`, `...` or empty.
    pub assertions: Vec<(String, bool)>,
    pub system_assertions: bool,
    pub max_heap: Option<usize>,
    pub initial_heap: usize,
    pub min_heap: usize,
    pub max_direct_memory: Option<usize>,
    pub max_ram: Option<usize>,
    pub max_ram_percentage: RamPercentage,
    pub min_ram_percentage: RamPercentage,
    /// `-XX:-UseContainerSupport`.
    pub ignores_container: bool,
    /// `-XX:-MaxFDLimit`.
    pub keeps_descriptor_limit: bool,
    pub prints_final_flags: bool,
    pub prints_command_line_flags: bool,
    pub stack_size: Option<usize>,
    pub processor_count: Option<i32>,
    pub verification: Verification,
    pub gc_stress: Option<NonZeroU32>,
    pub safepoint_gc_stress: Option<NonZeroU32>,
    pub deoptimize_stress: Option<NonZeroU32>,
    pub enable_preview: bool,
    pub verbose_class: bool,
    pub verbose_gc: bool,
    pub verbose_intrinsics: bool,
    pub ignore_explicit_gc: bool,
    pub exit_on_out_of_memory: bool,
    pub crash_on_out_of_memory: bool,
    /// The value of each `-XX:OnOutOfMemoryError`.
    pub out_of_memory_commands: Vec<String>,
    pub no_stack_traces: bool,
    /// `-XX:MaxJavaStackTraceDepth`, where zero means no limit.
    max_trace_depth: Option<u32>,
    /// `-XX:-ShowCodeDetailsInExceptionMessages`.
    pub no_helpful_npe_messages: bool,
    /// Build the module graph during boot even if the program may never need it.
    pub eager_module_graph: bool,
    /// `-Xrs`: reduce signal usage.
    pub no_signals: bool,
}

static SETTINGS: OnceLock<Settings> = OnceLock::new();

/// The options that the VM was created with.
pub fn get_settings() -> &'static Settings {
    SETTINGS.get().expect("the options are parsed before the VM is created")
}

/// Parses a size such as `64m` or `0x4000000`.
fn parse_size(text: &str) -> Option<usize> {
    let unit = "kmgt".find(text.chars().last()?.to_ascii_lowercase());
    let digits = &text[..text.len() - usize::from(unit.is_some())];
    let (digits, radix) =
        digits.strip_prefix("0x").or(digits.strip_prefix("0X")).map_or((digits, 10), |rest| (rest, 16));
    usize::from_str_radix(digits, radix).ok()?.checked_mul(1 << unit.map_or(0, |unit| 10 * (unit + 1)))
}

fn split_at_equals(option: &[u8]) -> (&[u8], &[u8]) {
    let mut parts = option.splitn(2, |&byte| byte == b'=');
    (parts.next().unwrap_or_default(), parts.next().unwrap_or_default())
}

/// Replaces `-XX:VMOptionsFile` and `-XX:Flags` with the options in their files.
fn expand_option_files(options: impl Iterator<Item = Vec<u8>>) -> Result<Vec<Vec<u8>>, String> {
    let mut expanded = Vec::new();
    for option in options {
        let (name, value) = split_at_equals(&option);
        let path = OsStr::from_bytes(value);
        let read_file =
            |kind| std::fs::read(path).map_err(|_| format!("Could not open {kind} file '{}'", path.display()));
        match name {
            b"-XX:VMOptionsFile" => {
                let tokens = tokenize_options(&read_file("options")?)
                    .ok_or_else(|| format!("Unmatched quote in {}", path.display()))?;
                expanded.extend(tokens.into_iter().map(OsStringExt::into_vec));
            }
            // These flags have no `-XX:` prefix, and every other option overrides them.
            b"-XX:Flags" => {
                let flags = tokenize_argument_file(&read_file("flags")?);
                expanded.splice(..0, flags.iter().map(|flag| [b"-XX:", flag.as_bytes()].concat()));
            }
            _ => expanded.push(option),
        }
    }
    Ok(expanded)
}

impl Settings {
    /// Parses `JAVA_TOOL_OPTIONS`, then `options`, then `_JAVA_OPTIONS`.
    pub fn parse_options<'a>(
        options: impl Iterator<Item = &'a [u8]>,
        ignore_unknown: bool,
    ) -> Result<Settings, String> {
        let leading_options = tokenize_variable("JAVA_TOOL_OPTIONS", "")?.into_iter().map(OsStringExt::into_vec);
        let trailing_options = tokenize_variable("_JAVA_OPTIONS", "")?.into_iter().map(OsStringExt::into_vec);
        let mut settings = Settings::default();
        let options = expand_option_files(leading_options.chain(options.map(<[u8]>::to_vec)).chain(trailing_options))?;
        // The flag also applies to the options before it.
        let last_flag = options
            .iter()
            .rev()
            .find_map(|option| option.strip_suffix(b"IgnoreUnrecognizedVMOptions")?.strip_prefix(b"-XX:"));
        let ignore_unknown = ignore_unknown || last_flag == Some(b"+");
        for option in options {
            if !settings.apply_option(&option)? && !ignore_unknown {
                return Err(format!("Unrecognized option: {}", String::from_utf8_lossy(&option)));
            }
            let launcher_prefixes = [&b"-Djava.class.path="[..], b"-Dsun.java.command=", b"-Dsun.java.launcher"];
            if !launcher_prefixes.iter().any(|prefix| option.starts_with(prefix)) {
                settings.arguments.push(option);
            }
        }
        if let Some(size) = settings.max_direct_memory {
            settings.set_property(b"sun.nio.MaxDirectMemorySize", size.to_string().as_bytes());
        }
        // Otherwise building the graph would run under GC stress, or be counted in the program's statistics.
        let engine = &settings.engine;
        settings.eager_module_graph =
            settings.gc_stress.is_some() || engine.stats_path.is_some() || engine.profile_path.is_some();
        match settings.max_heap {
            Some(..MIN_HEAP) => Err("Too small maximum heap".into()),
            Some(max) if max < settings.initial_heap => {
                Err("Initial heap size set to a larger value than the maximum heap size".into())
            }
            Some(max) if max < settings.min_heap => Err("Incompatible minimum and maximum heap sizes specified".into()),
            _ => Ok(settings),
        }
    }

    /// Applies `option`, preserving the bytes of any path in it. Returns whether it is recognized.
    fn apply_option(&mut self, option: &[u8]) -> Result<bool, String> {
        let (name, value) = split_at_equals(option);
        if let Some(key) = name.strip_prefix(b"-D") {
            // Only the corresponding options may set these properties.
            let is_reserved = matches!(key, b"sun.nio.MaxDirectMemorySize" | b"jdk.boot.class.path.append")
                || MODULE_OPTIONS.iter().any(|entry| key.starts_with(entry.1.as_bytes()));
            if !is_reserved {
                self.set_property(key, value);
            }
        } else if name == b"--java-home" {
            self.java_home = Some(OsStr::from_bytes(value).into());
        } else if let Some(path) = option.strip_prefix(b"-Xbootclasspath/a:") {
            let path_list = self.properties.entry(b"jdk.boot.class.path.append".into()).or_default();
            path_list.extend((!path_list.is_empty()).then_some(b':').iter().chain(path));
        } else if let Some((_, key)) = MODULE_OPTIONS.iter().find(|entry| entry.0.as_bytes() == name) {
            let number =
                if key.ends_with('.') { self.iter_numbered_properties(key).count().to_string() } else { String::new() };
            self.set_property(format!("{key}{number}").as_bytes(), value);
        } else {
            return self.apply_text_option(&String::from_utf8_lossy(option));
        }
        Ok(true)
    }

    fn apply_text_option(&mut self, option: &str) -> Result<bool, String> {
        if let Some((_, feature)) = UNSUPPORTED_OPTIONS.iter().find(|entry| option.starts_with(entry.0)) {
            return Err(format!("Error: {option} needs {feature}, which unstack does not support"));
        }
        let size_prefix = ["-Xmx", "-Xms", "-Xss"].iter().find(|prefix| option.starts_with(*prefix));
        let (name, value) = size_prefix.map_or(option.split_once('=').unwrap_or((option, "")), |_| option.split_at(4));
        let invalid = |description: &str| format!("Invalid {description}: {option}");
        let size = |description| parse_size(value).ok_or_else(|| invalid(description));
        let stack_size = |unit: usize| {
            let bytes = size("thread stack size")?.checked_mul(unit).filter(|&bytes| bytes <= MAX_STACK_SIZE);
            bytes.map(|bytes| (bytes != 0).then_some(bytes)).ok_or_else(|| invalid("thread stack size"))
        };
        let percentage =
            || value.parse().ok().filter(|number| (0.0..=100.0).contains(number)).ok_or_else(|| invalid("percentage"));
        let divisor = || value.parse().map_err(|_| invalid("fraction"));
        match name {
            "-Xmx" | "-XX:MaxHeapSize" => self.max_heap = Some(size("maximum heap size")?.min(MAX_HEAP)),
            "-Xms" => [self.initial_heap, self.min_heap] = [size("initial heap size")?.min(MAX_HEAP); 2],
            "-XX:InitialHeapSize" => self.initial_heap = size("initial heap size")?.min(MAX_HEAP),
            "-XX:MinHeapSize" => self.min_heap = size("minimum heap size")?.min(MAX_HEAP),
            "-Xss" => self.stack_size = stack_size(1)?,
            "-XX:ThreadStackSize" => self.stack_size = stack_size(1 << 10)?,
            "-XX:MaxDirectMemorySize" => self.max_direct_memory = Some(size("size")?),
            "-XX:MaxRAM" => self.max_ram = Some(size("size")?),
            "-XX:MaxRAMPercentage" => self.max_ram_percentage.percentage = Some(percentage()?),
            "-XX:MinRAMPercentage" => self.min_ram_percentage.percentage = Some(percentage()?),
            "-XX:MaxRAMFraction" => self.max_ram_percentage.divisor = Some(divisor()?),
            "-XX:MinRAMFraction" => self.min_ram_percentage.divisor = Some(divisor()?),
            "-XX:AutoBoxCacheMax" => {
                self.set_property(b"java.lang.Integer.IntegerCache.high", size("cache size")?.to_string().as_bytes())
            }
            "-XX:OnOutOfMemoryError" => self.out_of_memory_commands.push(value.into()),
            "-XX:ActiveProcessorCount" => self.processor_count = value.parse().ok().filter(|&count| count > 0),
            "-XX:MaxJavaStackTraceDepth" => self.max_trace_depth = Some(value.parse().map_err(|_| invalid("depth"))?),
            "-Xverify" | "-Xverify:all" | "-Xfuture" => self.verification = Verification::All,
            "-Xrs" => self.no_signals = true,
            "-verbose" | "-verbose:class" | "-Xlog:class+load" => self.verbose_class = true,
            "-verbose:gc" | "-Xlog:gc" | "-Xlog:gc*" | "-XX:+PrintGC" => self.verbose_gc = true,
            "-verbose:intrinsics" => self.verbose_intrinsics = true,
            "-esa" | "-enablesystemassertions" => self.system_assertions = true,
            "-dsa" | "-disablesystemassertions" => self.system_assertions = false,
            "--enable-preview" => self.enable_preview = true,
            "--show-module-resolution" => self.set_property(b"jdk.module.showModuleResolution", b"true"),
            "--sun-misc-unsafe-memory-access" => self.set_property(b"sun.misc.unsafe.memory.access", value.as_bytes()),
            "--gc-stress" if option == name => self.gc_stress = Some(NonZeroU32::MIN),
            "--gc-stress" if let ("safepoints", interval) = value.split_once(':').unwrap_or((value, "1")) => {
                self.safepoint_gc_stress = Some(interval.parse().map_err(|_| invalid("number of safepoints"))?);
                self.gc_stress = Some(NonZeroU32::MAX);
            }
            "--gc-stress" => self.gc_stress = Some(value.parse().map_err(|_| invalid("number of allocations"))?),
            "--deoptimize-stress" if option == name => self.deoptimize_stress = Some(NonZeroU32::MIN),
            "--deoptimize-stress" => self.deoptimize_stress = Some(value.parse().map_err(|_| invalid("interval"))?),
            _ => match option.split_once(':').unwrap_or((option, "")) {
                ("-ea" | "-enableassertions", scope) => self.assertions.push((scope.into(), true)),
                ("-da" | "-disableassertions", scope) => self.assertions.push((scope.into(), false)),
                ("-XX", flag) => self.apply_flag(flag),
                _ if JNI_HOOKS.contains(&option) => {}
                _ if IGNORED_OPTION_PREFIXES.split(' ').any(|prefix| option.starts_with(prefix)) => {}
                _ => return self.engine.parse_flag(option).map_err(|message| format!("Error: {message}")),
            },
        }
        Ok(true)
    }

    /// Applies `+Name` or `-Name`. Ignores HotSpot flags that have no observable effect on a program.
    fn apply_flag(&mut self, flag: &str) {
        let is_enabled = flag.starts_with('+');
        match flag.trim_start_matches(['+', '-']) {
            "DisableExplicitGC" => self.ignore_explicit_gc = is_enabled,
            "ExitOnOutOfMemoryError" => self.exit_on_out_of_memory = is_enabled,
            "CrashOnOutOfMemoryError" => self.crash_on_out_of_memory = is_enabled,
            "MaxFDLimit" => self.keeps_descriptor_limit = !is_enabled,
            "UseContainerSupport" => self.ignores_container = !is_enabled,
            "ReduceSignalUsage" => self.no_signals = is_enabled,
            "PrintFlagsFinal" => self.prints_final_flags = is_enabled,
            "PrintCommandLineFlags" => self.prints_command_line_flags = is_enabled,
            "StackTraceInThrowable" => self.no_stack_traces = !is_enabled,
            "ShowCodeDetailsInExceptionMessages" => self.no_helpful_npe_messages = !is_enabled,
            _ => {}
        }
    }

    /// The maximum number of frames in a stack trace.
    pub fn get_max_trace_depth(&self) -> usize {
        match self.max_trace_depth {
            None => 1024,
            Some(0) => i32::MAX as usize,
            Some(depth) => depth as usize,
        }
    }

    fn set_property(&mut self, key: &[u8], value: &[u8]) {
        self.properties.insert(key.into(), value.into());
    }

    fn iter_numbered_properties<'a>(&'a self, prefix: &'a str) -> impl Iterator<Item = &'a [u8]> {
        self.properties.iter().filter(move |(key, _)| key.starts_with(prefix.as_bytes())).map(|(_, value)| &value[..])
    }

    /// Each `--patch-module`'s module and path.
    pub fn iter_patches(&self) -> impl Iterator<Item = (&[u8], &[u8])> {
        self.iter_numbered_properties("jdk.module.patch.").map(split_at_equals)
    }

    pub fn install_global(self) -> &'static Settings {
        SETTINGS.get_or_init(|| self)
    }

    pub fn is_installed() -> bool {
        SETTINGS.get().is_some()
    }
}
