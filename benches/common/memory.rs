//! The memory of a process and its children together, from `/proc`.

use std::fs;

/// The most that each has had so far, whose sum no moment's total exceeds.
pub const PEAK: &str = "VmHWM:";

/// The sum of `measure`, a field of their `status` files. Zero where there is no `/proc`.
pub fn family_kibibytes(parent: u32, measure: &str) -> u64 {
    let parent = parent.to_string();
    let own = |entry: fs::DirEntry| {
        let status = fs::read_to_string(entry.path().join("status")).ok()?;
        let field = |name| {
            let line = status.lines().find_map(|line| line.strip_prefix(name))?;
            line.split_whitespace().next()
        };
        let is_family = [field("Pid:"), field("PPid:")].contains(&Some(&parent));
        field(measure).filter(|_| is_family)?.parse::<u64>().ok()
    };
    let processes = fs::read_dir("/proc").into_iter().flatten().flatten();
    processes.filter_map(own).sum()
}
