//! Profile report (`profile`): dispatch counts by method, operation and call site.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use indicatif::HumanCount;
use unstack_report::{CallSiteProfile, MethodPattern, MethodProfile, Profile, Translation, suggest_similar_names};

use super::{Result, compute_percentage, format_path_flag, get_vm_path, with_path_context, write_file};

#[derive(clap::Args)]
pub struct Arguments {
    /// How many methods, operations and pairs to rank
    #[arg(long, value_name = "N", default_value_t = 20)]
    top: usize,
    /// How many of the hottest methods to list in full
    #[arg(long, value_name = "N", default_value_t = 3)]
    listings: usize,
    /// List every translation of Class.method, Class or method instead
    #[arg(long)]
    method: Option<String>,
    /// Write folded stacks, for a flame graph
    #[arg(long, value_name = "FILE")]
    folded: Option<PathBuf>,
    /// Save the profile
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Show a saved profile instead of running a program
    #[arg(long, value_name = "FILE", conflicts_with_all = ["json", "java"])]
    from: Option<PathBuf>,
    /// The program, as arguments to `unstack`
    #[arg(last = true, value_name = "JAVA ARGS", required_unless_present = "from")]
    java: Vec<OsString>,
}

pub fn run_command(arguments: &Arguments, out: &mut dyn Write) -> Result<()> {
    if let Some(path) = &arguments.from {
        return write_report(&read_profile(path)?, arguments, out);
    }
    let temp_directory = tempfile::tempdir()?;
    let path = arguments.json.clone().unwrap_or(temp_directory.path().join("profile.json"));
    // Truncate the file: a VM that fails early writes nothing, and a stale profile must not be reported.
    write_file(&path, "")?;
    let vm = get_vm_path()?;
    let status = Command::new(&vm)
        .arg(format_path_flag("--profile", &path))
        .args(&arguments.java)
        .status()
        .map_err(with_path_context(&vm))?;
    if fs::metadata(&path)?.len() > 0 {
        write_report(&read_profile(&path)?, arguments, out)?;
    }
    if status.success() { Ok(()) } else { Err(format!("the program failed with {status}").into()) }
}

pub fn read_profile(path: &Path) -> Result<Profile> {
    let json = fs::read(path).map_err(with_path_context(path))?;
    Ok(Profile::from_json(&json).map_err(with_path_context(path))?)
}

fn write_report(profile: &Profile, arguments: &Arguments, out: &mut dyn Write) -> Result<()> {
    if let Some(path) = &arguments.folded {
        write_file(path, format_folded_stacks(profile).ok_or("the profile's stacks do not form a tree")?)?;
    }
    let (stats, total) = (&profile.stats, profile.stats.total.dispatches);
    if let Some(method_name) = &arguments.method {
        let pattern = MethodPattern::new(method_name);
        let matching_methods: Vec<_> = profile.methods.iter().filter(|method| pattern.matches(&method.name)).collect();
        if matching_methods.is_empty() {
            let similar_names =
                suggest_similar_names(method_name, profile.methods.iter().map(|method| method.name.clone()));
            return Err(format!("no hot method matches '{method_name}'; the closest are {similar_names}").into());
        }
        return matching_methods.into_iter().try_for_each(|method| write_listing(method, 0, total, out));
    }
    let [boot, library, application] = [&stats.boot, &stats.library, &stats.application].map(|part| part.dispatches);
    writeln!(
        out,
        "{} dispatches for {} instructions on the {} engine: boot {:.1}%, library {:.1}%, application {:.1}%",
        HumanCount(total),
        HumanCount(stats.total.instructions),
        stats.engine,
        compute_percentage(boot, total),
        compute_percentage(library, total),
        compute_percentage(application, total),
    )?;
    let mut tiers = BTreeMap::new();
    for translation in profile.methods.iter().flat_map(|method| &method.translations) {
        *tiers.entry(translation.tier.clone()).or_default() += translation.dispatches;
    }
    let methods = profile.methods.iter().map(|method| (method.name.clone() + &method.descriptor, method.dispatches));
    let rankings = [
        ("Hot methods, by dispatches", methods.collect::<Vec<_>>(), total),
        ("Their tiers", tiers.into_iter().collect(), total),
        ("Operations", stats.total.opcodes.clone().into_iter().collect(), stats.total.instructions),
        ("Pairs", stats.total.pairs.clone().into_iter().collect(), stats.total.instructions),
        ("Call sites", profile.methods.iter().flat_map(iter_call_sites).collect(), total),
    ];
    for (title, mut rows, total_count) in rankings {
        rows.sort_by_key(|row| Reverse(row.1));
        writeln!(out, "\n{title}")?;
        for (name, count) in rows.into_iter().take(arguments.top) {
            writeln!(
                out,
                "{:>15} {:5.1}%  {name}",
                HumanCount(count).to_string(),
                compute_percentage(count, total_count)
            )?;
        }
    }
    // Omit translations below 5% of the method's dispatches: they were replaced early and are not its final code.
    let mut hottest = profile.methods.iter().take(arguments.listings);
    hottest.try_for_each(|method| write_listing(method, method.dispatches / 20, total, out))
}

/// Iterates over the virtual and interface call sites of `method`, with their execution counts.
fn iter_call_sites(method: &MethodProfile) -> impl Iterator<Item = (String, u64)> {
    let lines = method.translations.iter().flat_map(|translation| &translation.lines);
    lines.filter(|line| line.count > 0).filter_map(|line| {
        let (caller, callee) = (line.inlined.as_ref().unwrap_or(&method.name), line.text.rsplit(", ").next()?);
        let location = line.source_line.map(|line_number| format!(":{line_number}")).unwrap_or_default();
        Some((format!("{caller}{location} calls {callee}; {}", format_call_site(line.site.as_ref()?)), line.count))
    })
}

fn format_call_site(site: &CallSiteProfile) -> String {
    const MAX_RECEIVERS_SHOWN: usize = 4;
    let call_count = site.receivers.iter().map(|receiver| receiver.1).sum();
    let receivers = site
        .receivers
        .iter()
        .take(MAX_RECEIVERS_SHOWN)
        .map(|(class, count)| format!("{class} {:.0}%", compute_percentage(*count, call_count)));
    let overflow_note = (site.receivers.len() > MAX_RECEIVERS_SHOWN)
        .then(|| format!("{} more", site.receivers.len() - MAX_RECEIVERS_SHOWN));
    format!("{}: {}", site.state, receivers.chain(overflow_note).collect::<Vec<_>>().join(", "))
}

/// Lists the translations of `method` that have at least `min_dispatches` dispatches.
fn write_listing(method: &MethodProfile, min_dispatches: u64, total: u64, out: &mut dyn Write) -> Result<()> {
    for Translation { tier, dispatches, code_bytes, lines } in &method.translations {
        if *dispatches < min_dispatches {
            continue;
        }
        let (name, descriptor, percentage) = (&method.name, &method.descriptor, compute_percentage(*dispatches, total));
        writeln!(out, "\n{name}{descriptor}: {tier}, {code_bytes} bytes, {percentage:.1}% of dispatches")?;
        let mut previous_location = None;
        for (index, line) in lines.iter().enumerate() {
            let location = (line.inlined.as_deref(), line.source_line);
            let annotation = match location {
                (None, None) => String::new(),
                _ if previous_location.replace(location) == Some(location) => String::new(),
                (method, Some(line_number)) => format!("{}:{line_number}", method.unwrap_or_default()),
                (method, None) => method.unwrap_or_default().into(),
            };
            let (count, fusion_marker) =
                (HumanCount(line.count).to_string(), if line.starts_group { ' ' } else { '+' });
            let flags = line.form.find('(').map_or("", |start| &line.form[start..]);
            let row = format!("{count:>15} {index:4} {fusion_marker} {flags:5} {:56} {annotation}", line.text);
            writeln!(out, "{}", row.trim_end())?;
            if let Some(site) = line.site.as_ref().filter(|site| !site.receivers.is_empty()) {
                writeln!(out, "{:31}{}", "", format_call_site(site))?;
            }
        }
    }
    Ok(())
}

/// Formats one line per stack: its frames, outermost first, then its instruction count.
fn format_folded_stacks(profile: &Profile) -> Option<String> {
    let (mut paths, mut text) = (Vec::<String>::new(), String::new());
    for node in &profile.stacks {
        let frame = profile.frames.get(node.frame)?.replace([';', '\n'], "_");
        let path = match node.caller {
            Some(caller) => format!("{};{frame}", paths.get(caller)?),
            None => frame,
        };
        if node.instructions > 0 {
            text += &format!("{path} {}\n", node.instructions);
        }
        paths.push(path);
    }
    Some(text)
}
