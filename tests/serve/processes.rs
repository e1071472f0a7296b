//! Finds, watches and signals the processes that a test started.

use std::fs;
use std::thread::sleep;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};

/// The limit is there only to end a test that would otherwise hang.
#[track_caller]
pub fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(started.elapsed().as_secs() < 300, "never: {what}");
        sleep(Duration::from_millis(5));
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Process(pub u32);

impl Process {
    /// Its state and its parent.
    fn stat(self) -> Option<(char, u32)> {
        let stat = fs::read_to_string(format!("/proc/{}/stat", self.0)).ok()?;
        let mut fields = stat.rsplit_once(") ")?.1.split(' ');
        Some((fields.next()?.parse().ok()?, fields.next()?.parse().ok()?))
    }

    pub fn is_alive(self) -> bool {
        self.stat().is_some_and(|(state, _)| state != 'Z')
    }

    pub fn children(self) -> Vec<Self> {
        let entries = fs::read_dir("/proc").unwrap().flatten();
        let all = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
        let is_child = |other: &Self| other.stat().is_some_and(|(_, parent)| parent == self.0);
        all.map(Self).filter(is_child).collect()
    }

    pub fn signal(self, signal: Signal) {
        kill_process(Pid::from_raw(self.0 as i32).unwrap(), signal).unwrap();
    }

    /// A stopped worker takes an upload and never answers, as one does that hangs on it.
    pub fn stop(self) -> Self {
        self.signal(Signal::STOP);
        wait_until("it stops", || matches!(self.stat(), Some(('T', _))));
        self
    }

    pub fn wait_for_input(self) {
        let input = fs::File::open(format!("/proc/{}/fd/0", self.0)).unwrap();
        wait_until("it is sent an upload", || {
            rustix::io::ioctl_fionread(&input).unwrap() > 0
        });
    }
}
