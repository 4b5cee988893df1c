//! Control groups: the memory and CPU limits of the process, in cgroup v1 and v2.
//!
//! They are read on every VM startup, so this module minimizes system calls.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

const DEFAULT_MOUNT_POINT: &str = "sys/fs/cgroup";
/// Version 1 reports "no limit" as a number near `i64::MAX`.
const MAX_MEMORY_LIMIT: u64 = 1 << 62;

pub struct ControlGroups {
    memory: Option<ControlGroup>,
    cpu: Option<ControlGroup>,
}

/// The process's group in the hierarchy of one controller.
struct ControlGroup {
    mount_point: PathBuf,
    /// Relative to `mount_point`.
    path: PathBuf,
    is_v2: bool,
}

impl ControlGroups {
    /// Finds the groups of the calling process.
    pub fn find_current() -> ControlGroups {
        ControlGroups::from_root(Path::new("/"))
    }

    /// Finds the groups in the file system at `root`.
    fn from_root(root: &Path) -> ControlGroups {
        let memberships = read_text(&root.join("proc/self/cgroup")).unwrap_or_default();
        let [memory, cpu] =
            ["memory", "cpu"].map(|controller| ControlGroup::find_for_controller(root, &memberships, controller));
        ControlGroups { memory, cpu }
    }

    /// The memory limit in bytes.
    pub fn read_memory_limit(&self) -> Option<u64> {
        let group = self.memory.as_ref()?;
        let file_name = if group.is_v2 { "memory.max" } else { "memory.limit_in_bytes" };
        let limit = group.read_lowest_limit(|directory| read_number(&directory.join(file_name)));
        limit.filter(|&limit| limit < MAX_MEMORY_LIMIT)
    }

    /// The CPU quota in processors, rounded up.
    pub fn read_cpu_limit(&self) -> Option<u64> {
        let group = self.cpu.as_ref()?;
        group.read_lowest_limit(|directory| {
            let (quota, period) = if group.is_v2 {
                let text = read_value(&directory.join("cpu.max"))?;
                let (quota, period) = text.split_once(' ')?;
                (quota.parse().ok()?, period.parse().ok()?)
            } else {
                let quota = read_number(&directory.join("cpu.cfs_quota_us"))?;
                (quota, read_number(&directory.join("cpu.cfs_period_us"))?)
            };
            (quota > 0 && period > 0).then(|| u64::div_ceil(quota, period))
        })
    }
}

impl ControlGroup {
    /// `memberships` has a line `ID:CONTROLLERS:PATH` for each hierarchy. A controller that no v1 hierarchy lists
    /// belongs to the v2 hierarchy, whose list is empty.
    fn find_for_controller(root: &Path, memberships: &str, controller: &str) -> Option<ControlGroup> {
        let lists_controller = |list: &str| list.split(',').any(|name| name == controller);
        let hierarchies = || memberships.lines().filter_map(|line| line.split_once(':')?.1.split_once(':'));
        let v1_hierarchy = hierarchies().find(|(controllers, _)| lists_controller(controllers));
        let (controllers, path) = v1_hierarchy.or_else(|| hierarchies().find(|row| row.0.is_empty()))?;
        let (path, is_v2) = (Path::new(path), v1_hierarchy.is_none());
        let locate_group = |mount_point: PathBuf, mount_root: &str| {
            let path = path.strip_prefix(mount_root).ok()?;
            mount_point.join(path).is_dir().then(|| ControlGroup { mount_point, path: path.into(), is_v2 })
        };
        // The mount table is slow to generate, and is needed only for a non-default mount point or a subtree mount.
        locate_group(root.join(DEFAULT_MOUNT_POINT).join(controllers), "/").or_else(|| {
            read_text(&root.join("proc/self/mountinfo"))?.lines().find_map(|line| {
                let (mount, file_system) = line.split_once(" - ")?;
                let is_hierarchy = match *file_system.split(' ').collect::<Vec<_>>() {
                    ["cgroup2", ..] => is_v2,
                    ["cgroup", _, options] => !is_v2 && lists_controller(options),
                    _ => false,
                };
                let mut fields = mount.split(' ').skip(3).filter(|_| is_hierarchy).map(unescape_mount_field);
                let (mount_root, mount_point) = (fields.next()?, fields.next()?);
                locate_group(root.join(mount_point.trim_start_matches('/')), &mount_root)
            })
        })
    }

    /// The limits of a group's ancestors apply to it too.
    fn read_lowest_limit(&self, read_limit: impl Fn(&Path) -> Option<u64>) -> Option<u64> {
        self.path.ancestors().filter_map(|path| read_limit(&self.mount_point.join(path))).min()
    }
}

/// The kernel escapes these characters in octal. systemd's group names often contain a backslash.
fn unescape_mount_field(field: &str) -> String {
    field.replace("\\040", " ").replace("\\011", "\t").replace("\\012", "\n").replace("\\134", "\\")
}

fn read_text(path: &Path) -> Option<String> {
    let mut bytes = Vec::with_capacity(4096);
    // Without `take`, `read_to_end` first queries the file's size and position, which are meaningless in procfs.
    File::open(path).ok()?.take(u64::MAX).read_to_end(&mut bytes).ok()?;
    Some(String::from_utf8_lossy(&bytes).into())
}

/// Reads a single-line controller file with one system call.
fn read_value(path: &Path) -> Option<String> {
    let mut bytes = [0; 64];
    let length = File::open(path).ok()?.read(&mut bytes).ok()?;
    Some(str::from_utf8(&bytes[..length]).ok()?.trim().into())
}

/// `None` also for `max` and `-1`, which mean no limit.
fn read_number(path: &Path) -> Option<u64> {
    read_value(path)?.parse().ok()
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::ControlGroups;

    /// The memory and CPU limits in a file system that has only `files`.
    fn read_limits(files: &[(&str, &str)]) -> (Option<u64>, Option<u64>) {
        let root = tempfile::tempdir().unwrap();
        for (path, contents) in files {
            let path = root.path().join(path);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, format!("{contents}\n")).unwrap();
        }
        let groups = ControlGroups::from_root(root.path());
        (groups.read_memory_limit(), groups.read_cpu_limit())
    }

    #[test]
    fn v2_limits_apply_in_a_cgroup_namespace() {
        let limits = read_limits(&[
            ("proc/self/cgroup", "0::/"),
            ("sys/fs/cgroup/memory.max", "268435456"),
            ("sys/fs/cgroup/cpu.max", "150000 100000"),
        ]);
        assert_eq!(limits, (Some(256 << 20), Some(2)));
    }

    #[test]
    fn the_lowest_limit_among_ancestors_applies() {
        let limits = read_limits(&[
            ("proc/self/cgroup", "0::/outer/middle/inner"),
            ("sys/fs/cgroup/outer/memory.max", "1000"),
            ("sys/fs/cgroup/outer/middle/memory.max", "2000"),
            ("sys/fs/cgroup/outer/middle/cpu.max", "300000 100000"),
            ("sys/fs/cgroup/outer/middle/inner/memory.max", "max"),
            ("sys/fs/cgroup/outer/middle/inner/cpu.max", "max 100000"),
        ]);
        assert_eq!(limits, (Some(1000), Some(3)));
    }

    #[test]
    fn v1_controllers_take_precedence_in_a_hybrid_hierarchy() {
        let limits = read_limits(&[
            ("proc/self/cgroup", "5:cpuset:/other\n4:memory:/a:b\n3:cpu,cpuacct:/job\n0::/"),
            ("sys/fs/cgroup/memory.max", "1"),
            ("sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712"),
            ("sys/fs/cgroup/memory/a:b/memory.limit_in_bytes", "4096"),
            ("sys/fs/cgroup/cpu,cpuacct/job/cpu.cfs_quota_us", "50000"),
            ("sys/fs/cgroup/cpu,cpuacct/job/cpu.cfs_period_us", "100000"),
        ]);
        assert_eq!(limits, (Some(4096), Some(1)));
    }

    #[test]
    fn the_mount_table_locates_partial_and_relocated_hierarchies() {
        let mounts = "1 0 8:1 / / rw - ext4 /dev/sda1 rw\n\
            2 1 0:2 /docker/a\\134x2db /sys/fs/cgroup/memory ro master:5 - cgroup cgroup rw,memory\n\
            3 1 0:3 / /cgroup\\040v2 ro - cgroup2 cgroup2 rw";
        let limits = read_limits(&[
            ("proc/self/cgroup", "4:memory:/docker/a\\x2db/job\n0::/job"),
            ("proc/self/mountinfo", mounts),
            ("sys/fs/cgroup/memory/job/memory.limit_in_bytes", "8192"),
            ("cgroup v2/job/cpu.max", "400000 100000"),
        ]);
        assert_eq!(limits, (Some(8192), Some(4)));
    }

    #[test]
    fn unlimited_missing_and_malformed_values_yield_no_limit() {
        assert_eq!(read_limits(&[]), (None, None));
        let limits = read_limits(&[
            ("proc/self/cgroup", "4:memory:/\n3:cpu:/\nmalformed"),
            ("sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712"),
            ("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1"),
            ("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000"),
        ]);
        assert_eq!(limits, (None, None));
        assert_eq!(read_limits(&[("proc/self/cgroup", "0::/"), ("sys/fs/cgroup/cpu.max", "1 0")]), (None, None));
    }
}
