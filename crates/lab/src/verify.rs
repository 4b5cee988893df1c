//! Offline verification (`verify`) of class files, directories and jars.

use std::io::Write;
use std::path::{Path, PathBuf};

use unstack_classfile::{ClassFile, ClassSource};
use unstack_config::Jdk;
use unstack_verify::{ClassPath, Rejection, VerificationResult, VerifyError, visit_method_types};

use super::class_path::{ClassPathOptions, parse_class};
use super::{Result, with_path_context};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    class_path_options: ClassPathOptions,
    /// Class files, directories and jars; they are also added to the class path
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
}

#[derive(Default)]
struct VerificationSummary {
    verified_count: usize,
    undecided_count: usize,
    rejected_count: usize,
    lines: Vec<String>,
}

impl VerificationSummary {
    fn verify_class(&mut self, jdk: &Jdk, class_path: &mut ClassPath, location: &str, bytes: &[u8]) {
        let class = match parse_class(bytes, jdk) {
            Ok(class) => class,
            Err(error) => return self.record_rejection(location, vec![error.to_string()]),
        };
        match class_path.verify_class(&class) {
            VerificationResult::Verified => self.verified_count += 1,
            VerificationResult::Undecided(unavailable_classes) => {
                self.undecided_count += 1;
                self.lines.extend(
                    unavailable_classes
                        .iter()
                        .map(|unavailable_class| format!("undecided: {location}: {unavailable_class}")),
                );
            }
            VerificationResult::Rejected(first_rejection) => {
                self.record_rejection(location, collect_rejections(class_path, &class, &first_rejection))
            }
        }
    }

    fn record_rejection(&mut self, location: &str, reasons: Vec<String>) {
        self.rejected_count += 1;
        self.lines.extend(reasons.iter().map(|reason| format!("rejected: {location}: {reason}")));
    }
}

pub fn run_command(arguments: &Arguments, out: &mut dyn Write) -> Result<()> {
    let jdk = arguments.class_path_options.find_jdk()?;
    let mut class_path = arguments.class_path_options.open_class_path(&jdk, &arguments.paths)?;
    let (mut summary, mut read_errors) = (VerificationSummary::default(), Vec::new());
    for source in &arguments.paths {
        let is_jar = source.is_file() && source.extension().is_none_or(|extension| extension != "class");
        let jar_prefix = if is_jar { format!("{}!", source.display()) } else { String::new() };
        let verify_entry = |path: &Path, bytes: &[u8]| {
            summary.verify_class(&jdk, &mut class_path, &format!("{jar_prefix}{}", path.display()), bytes);
        };
        let read_result = ClassSource::open(source).and_then(|mut classes| classes.for_each_class(verify_entry));
        read_errors.extend(read_result.map_err(with_path_context(source)).err());
    }
    let VerificationSummary { verified_count, undecided_count, rejected_count, mut lines } = summary;
    lines.push(format!("{verified_count} verified, {undecided_count} undecided, {rejected_count} rejected"));
    // The exit code must report rejections even if standard output is closed.
    let write_result = lines.iter().try_for_each(|line| writeln!(out, "{line}"));
    match (rejected_count, verified_count + undecided_count) {
        _ if !read_errors.is_empty() => Err(read_errors.join("\n").into()),
        (0, 0) => Err("the given paths contain no class files".into()),
        (0, _) => Ok(write_result?),
        _ => Err("some classes were rejected".into()),
    }
}

/// The verifier stops at the first rejected method of a class, so this verifies each method separately.
fn collect_rejections(class_path: &mut ClassPath, class: &ClassFile, first_rejection: &Rejection) -> Vec<String> {
    let (this, mut reasons) = (class_path.define_class(class), vec![first_rejection.to_string()]);
    for method in &class.methods {
        match visit_method_types(class, method, this, class_path, |_, _| {}) {
            Err(VerifyError::Rejected(other)) if other.method != first_rejection.method => {
                reasons.push(other.to_string())
            }
            _ => {}
        }
    }
    reasons
}
