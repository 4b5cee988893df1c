//! Dispatch microbenchmark: the time per iteration of three small loops, for each engine and dispatch strategy.
//!
//! A process can host only one VM, so each configuration runs in a child process that times its own loops.

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};
use std::time::Duration;

use criterion::{Criterion, criterion_group, criterion_main};
use unstack::config::Jdk;

const CLASS_DIRECTORY: &str = concat!(env!("CARGO_TARGET_TMPDIR"), "/dispatch");
/// With few passes enabled, dispatch dominates the run time.
const ENGINES: [(&str, &str); 2] = [("stack", "none"), ("register", "copies,constants")];

fn bench_dispatch(criterion: &mut Criterion) {
    let mut javac = Command::new(Jdk::find_installation(None).unwrap().home.join("bin/javac"));
    assert!(javac.args(["-d", CLASS_DIRECTORY, "benches/dispatch/Loops.java"]).status().unwrap().success());
    for (engine, passes) in ENGINES {
        for dispatch in ["direct", "token", "switch"] {
            let mut command = Command::new(env!("CARGO_BIN_EXE_unstack"));
            command.args([
                format!("--engine={engine}"),
                format!("--passes={passes}"),
                format!("--dispatch={dispatch}"),
            ]);
            let mut vm = command
                .args(["-cp", CLASS_DIRECTORY, "Loops"])
                .stdin(Stdio::piped())
                .stdout(Stdio::piped())
                .spawn()
                .unwrap();
            let (mut requests, mut responses) =
                (vm.stdin.take().unwrap(), BufReader::new(vm.stdout.take().unwrap()).lines());
            for name in ["arithmetic", "branches", "calls"] {
                criterion.bench_function(&format!("dispatch/{name}/{engine}/{dispatch}"), |bencher| {
                    bencher.iter_custom(|iteration_count| {
                        writeln!(requests, "{name} {iteration_count}").unwrap();
                        Duration::from_nanos(responses.next().unwrap().unwrap().parse().unwrap())
                    })
                });
            }
            drop(requests);
            assert!(vm.wait().unwrap().success());
        }
    }
}

criterion_group!(benches, bench_dispatch);
criterion_main!(benches);
