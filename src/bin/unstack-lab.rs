//! The `unstack-lab` executable: benchmarking, profiling and disassembly tools.

use include_dir::include_dir;
use unstack_lab::BuildResources;

static RESOURCES: BuildResources = BuildResources {
    kernels: include_dir!("$CARGO_MANIFEST_DIR/benches/programs"),
    compiler: concat!(env!("UNSTACK_COMPILER"), ", ", env!("UNSTACK_PROFILE"), " build"),
};

fn main() -> std::process::ExitCode {
    unstack_lab::main(&RESOURCES)
}
