//! Measures the memory of a run's processes together, which no limit on one process does.

use std::fs;
use std::path::Path;

/// What a process holds that no file on the system's disk backs.
const FIELDS: [&str; 4] = ["RssAnon:", "RssShmem:", "VmPTE:", "VmSwap:"];

/// In bytes, for every process but the supervisor. Pages that are shared count for each holder.
pub fn memory() -> u64 {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    let processes = entries.filter(|entry| {
        let number = entry.file_name().to_str().and_then(|it| it.parse().ok());
        number.is_some_and(|number: u32| number > 1)
    });
    processes.filter_map(|it| of_process(&it.path())).sum()
}

/// The first thread may have ended, and then only the others tell.
fn of_process(folder: &Path) -> Option<u64> {
    let mut threads = fs::read_dir(folder.join("task")).ok()?.flatten();
    threads.find_map(|thread| {
        let status = fs::read(thread.path().join("status")).ok()?;
        let status = String::from_utf8_lossy(&status);
        let kilobytes = status.lines().filter_map(|line| {
            let value = FIELDS.iter().find_map(|name| line.strip_prefix(name))?;
            value.trim().strip_suffix(" kB")?.parse::<u64>().ok()
        });
        kilobytes.reduce(|sum, one| sum + one).map(|sum| sum << 10)
    })
}
