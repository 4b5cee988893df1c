//! Benchmark reports: the results of `compare` and `race` as Markdown, HTML, SVG, JSON and CSV.

use std::io::Write;
use std::path::PathBuf;
use std::{env, fs};

use comfy_table::{CellAlignment, presets};
use maud::{DOCTYPE, PreEscaped, html};
use serde::Serialize;
use unstack_config::Jdk;
use unstack_platform::resources::read_processor_model;
use unstack_report::FORMAT_VERSION;

use super::chart::{self, Panel};
use super::measure::{Configuration, Trial};
use super::{Result, write_file};

const STYLE: &str = "body{font:15px/1.5 system-ui,sans-serif;color:#1f2328;background:#fff;max-width:1000px;\
    margin:2em auto;padding:0 1em}svg{max-width:100%;height:auto}div{overflow-x:auto}table{border-collapse:collapse;\
    font-size:13px;font-variant-numeric:tabular-nums}td,th{padding:.3em .7em;border-bottom:1px solid #d0d7de;\
    text-align:right}td{white-space:nowrap}td:first-child,th:first-child{text-align:left}dt{font-weight:600}\
    dd{margin:0 0 .5em;overflow-wrap:anywhere}strong{color:#cf222e}";

/// The output file options.
#[derive(clap::Args)]
pub struct OutputFiles {
    /// Save every sample and count, with the machine and the flags
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Save one row for each program and configuration
    #[arg(long, value_name = "FILE")]
    csv: Option<PathBuf>,
    /// Save one self-contained page with charts
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Save the summary chart
    #[arg(long, value_name = "FILE")]
    svg: Option<PathBuf>,
}

impl OutputFiles {
    /// Checks that each output file is writable, so that an error is reported before the benchmark runs.
    pub fn check_writable(&self) -> Result<()> {
        let open =
            |path| fs::File::options().append(true).create(true).open(path).map_err(super::with_path_context(path));
        let paths = [&self.json, &self.csv, &self.html, &self.svg].into_iter().flatten();
        Ok(paths.map(PathBuf::as_path).try_for_each(|path| open(path).map(drop))?)
    }
}

/// The hardware, compiler, JDK and command line of a benchmark run.
#[derive(Serialize)]
pub struct BenchmarkEnvironment {
    cpu: String,
    compiler: String,
    jdk: String,
    command: String,
}

impl BenchmarkEnvironment {
    fn detect_environment(jdk: &Jdk) -> BenchmarkEnvironment {
        let read_property = |path: PathBuf, key: &str| {
            let text = fs::read_to_string(path).unwrap_or_default();
            let line = text.lines().find_map(|line| line.strip_prefix(key));
            line.unwrap_or("unknown").trim_matches([' ', '\t', ':', '"']).to_owned()
        };
        let core_count = std::thread::available_parallelism().map_or(1, usize::from);
        let unit = if core_count == 1 { "core" } else { "cores" };
        let arguments: Vec<String> = env::args_os().skip(1).map(|argument| argument.to_string_lossy().into()).collect();
        BenchmarkEnvironment {
            cpu: format!("{}, {core_count} {unit}", read_processor_model().as_deref().unwrap_or("unknown")),
            compiler: super::get_resources().compiler.into(),
            jdk: read_property(jdk.home.join("release"), "JAVA_VERSION="),
            command: format!(
                "unstack-lab {}",
                shlex::try_join(arguments.iter().map(String::as_str)).unwrap_or_default()
            ),
        }
    }
}

#[derive(Serialize)]
pub struct Results {
    format_version: u32,
    #[serde(flatten)]
    environment: BenchmarkEnvironment,
    pub configurations: Vec<Configuration>,
    pub trials: Vec<Trial>,
}

pub struct Table {
    pub title: String,
    pub note: String,
    /// The first row is the header.
    pub rows: Vec<Vec<String>>,
}

/// The tables and charts of a report.
#[derive(Default)]
pub struct Report {
    pub title: &'static str,
    pub summary: Vec<Panel>,
    pub tables: Vec<Table>,
    /// A chart for each program.
    pub details: Vec<Panel>,
}

impl Results {
    pub fn new(jdk: &Jdk, configurations: Vec<Configuration>, trials: Vec<Trial>) -> Results {
        Results {
            format_version: FORMAT_VERSION,
            environment: BenchmarkEnvironment::detect_environment(jdk),
            configurations,
            trials,
        }
    }

    /// Iterates over the successful trials, grouped by suite.
    pub fn iter_suites(&self) -> impl Iterator<Item = Vec<&Trial>> {
        let suites = self.trials.chunk_by(|a, b| a.suite == b.suite);
        suites
            .map(|suite| Vec::from_iter(suite.iter().filter(|trial| trial.failure.is_none())))
            .filter(|suite| !suite.is_empty())
    }

    fn format_failures(&self) -> Vec<String> {
        let format_failure =
            |trial: &Trial| Some(format!("no measurements for {}: {}", trial.program, trial.failure.as_ref()?));
        self.trials.iter().filter_map(format_failure).collect()
    }

    /// Writes the output files and prints the tables. Returns an error if any trial failed.
    pub fn write_report(&self, report: &Report, files: &OutputFiles, out: &mut dyn Write) -> Result<()> {
        let contents = [
            serde_json::to_vec_pretty(self)?,
            self.render_csv()?,
            self.render_html(report).into(),
            chart::render_svg(&report.summary).0.into(),
        ];
        for (path, contents) in [&files.json, &files.csv, &files.html, &files.svg].into_iter().zip(contents) {
            path.iter().try_for_each(|path| write_file(path, &contents))?;
        }
        for Table { title, note, rows } in &report.tables {
            let mut table = comfy_table::Table::new();
            let mut cells = rows.iter().map(|row| row.iter().map(|cell| cell.replace('|', "\\|")));
            table.load_style(presets::ASCII_MARKDOWN).set_header(cells.next().into_iter().flatten()).add_rows(cells);
            table.column_iter_mut().skip(1).for_each(|column| column.set_cell_alignment(CellAlignment::Right));
            writeln!(out, "### {title}\n\n{table}\n\n{note}\n")?;
        }
        let (BenchmarkEnvironment { cpu, compiler, jdk, .. }, failures) = (&self.environment, self.format_failures());
        if !report.tables.is_empty() {
            writeln!(out, "{cpu}; {compiler}; JDK {jdk}.")?;
        }
        if failures.is_empty() { Ok(()) } else { Err(failures.join("\n").into()) }
    }

    fn render_html(&self, report: &Report) -> String {
        let BenchmarkEnvironment { cpu, compiler, jdk, command } = &self.environment;
        let markup = html! {
            (DOCTYPE)
            html lang="en" {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width";
                title { (report.title) }
                style { (PreEscaped(STYLE)) }
                h1 { (report.title) }
                @for failure in self.format_failures() { p { strong { (failure) } } }
                (chart::render_svg(&report.summary))
                @for Table { title, note, rows } in &report.tables {
                    h2 { (title) }
                    div { table {
                        @for (row_index, row) in rows.iter().enumerate() {
                            tr { @for cell in row { @if row_index == 0 { th { (cell) } } @else { td { (cell) } } } }
                        }
                    } }
                    p { (note) }
                }
                @if report.details.iter().any(|panel| !panel.bars.is_empty()) {
                    h2 { "Each program" }
                    (chart::render_svg(&report.details))
                }
                h2 { "How this was measured" }
                dl {
                    @for (term, value) in [("Command", command), ("CPU", cpu), ("Compiler", compiler), ("JDK", jdk)] {
                        dt { (term) } dd { (value) }
                    }
                    @for configuration in &self.configurations { dt { (configuration.name) } dd { code { (configuration.command.join(" ")) } } }
                }
            }
        };
        markup.into_string()
    }

    fn render_csv(&self) -> Result<Vec<u8>> {
        const HEADER: &str = "suite program configuration command cpu compiler jdk runs median_seconds low_seconds \
            high_seconds peak_bytes dispatches instructions moves code_bytes bytecode_bytes code_bytes_fetched \
            frame_reads frame_writes";
        // A spreadsheet would interpret a cell that starts with one of these characters as a formula.
        let escape_cell = |cell: &String| {
            if cell.starts_with(['=', '+', '-', '@', '\t', '\r']) { format!("'{cell}") } else { cell.clone() }
        };
        let (mut writer, BenchmarkEnvironment { cpu, compiler, jdk, .. }) =
            (csv::Writer::from_writer(Vec::new()), &self.environment);
        writer.write_record(HEADER.split(' '))?;
        for trial in self.iter_suites().flatten() {
            for (configuration, measurements) in self.configurations.iter().zip(&trial.measurements) {
                let command = configuration.command.join(" ");
                let names = [&trial.suite, &trial.program, &configuration.name, &command, cpu, compiler, jdk];
                let time =
                    measurements.time.map(|time| [time.median, time.low, time.high, measurements.peak_bytes as f64]);
                let counts = measurements.stats.as_ref().map(|stats| &stats.total).map(|total| {
                    [
                        total.dispatches,
                        total.instructions,
                        total.moves,
                        total.code_bytes,
                        total.bytecode_bytes,
                        total.code_bytes_fetched,
                        total.frame_reads,
                        total.frame_writes,
                    ]
                });
                let row = names.map(escape_cell).into_iter().chain([measurements.seconds.len().to_string()]);
                writer.write_record(row.chain(format_cells(time)).chain(format_cells(counts)))?;
            }
        }
        Ok(writer.into_inner()?)
    }
}

/// Returns `N` empty cells if `numbers` is `None`.
fn format_cells<T: ToString, const N: usize>(numbers: Option<[T; N]>) -> [String; N] {
    numbers.map_or([const { String::new() }; N], |numbers| numbers.map(|number| number.to_string()))
}
