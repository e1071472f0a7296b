//! Runs one command in an inner sandbox, under the tracer, until it ends or reaches a limit.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::fd::AsRawFd;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread;
use std::time::{Duration, Instant};

use rustix::io::{Errno, FdFlags, fcntl_setfd};
use rustix::process::{Pid, Signal, kill_process};

use super::disk::{self, Disk};
use super::stand_in::StandIn;
use super::tools::Tools;
use super::{PRIVATE, filter, mount_system, watchdog};
use crate::catalog::sandbox::SANDBOX;
use crate::model::{
    MAX_OBSERVED_MEMORY_BYTES, MAX_OBSERVED_OUTPUT_BYTES, MAX_OBSERVED_PROCESSES,
    MAX_OBSERVED_TRACE_BYTES,
};
use crate::observe::places::WRITABLE;
use crate::observe::protocol::{Bytes, Job, Limit, RunRecord, Task};
use crate::observe::trace;

/// How often the stand-in serves, and after how many times the limits are checked.
const TICK: Duration = Duration::from_millis(4);
const TICKS_PER_CHECK: u32 = 5;
/// How much is kept of the output, and of the errors.
const KEPT_BYTES: usize = 64 << 10;
const OPEN_FILES: u32 = 1024;

pub struct Runner<'a> {
    pub tools: &'a Tools,
    pub job: &'a Job,
    pub disk: Disk,
    pub stand_in: StandIn,
}

fn private(name: &str) -> String {
    format!("{PRIVATE}/{name}")
}

impl Runner<'_> {
    pub fn run(&mut self, task: &Task) -> io::Result<RunRecord> {
        let mut tracer = self.start(task)?;
        let (output, errors) = (tracer.stdout.take(), tracer.stderr.take());
        let printed = AtomicUsize::new(0);
        let mut record = RunRecord::default();
        thread::scope(|scope| {
            let output = scope.spawn(|| drain(output, &printed, false));
            let errors = scope.spawn(|| drain(errors, &printed, true));
            let watched = self.watch(&mut tracer, &printed, &mut record);
            // Whatever ended the watch, nothing may be left to hold the pipes or touch the disk.
            stop(&mut tracer)?;
            record.status = tracer.wait()?.code();
            record.output = output.join().unwrap_or_default();
            record.errors = errors.join().unwrap_or_default();
            watched
        })?;
        // The supervisor is the first process, so the inner sandbox's is left to it.
        while rustix::process::wait(rustix::process::WaitOptions::empty()).is_ok() {}

        let is_traffic_cut;
        (record.exchanges, is_traffic_cut) = self.stand_in.finish()?;
        self.disk.note_opened(&mut record.opened);
        let log = fs::read(private("trace")).unwrap_or_default();
        record.trace = trace::parse(&String::from_utf8_lossy(&log));
        let reached = [
            (record.trace.lacked_processes, Limit::Processes),
            (is_traffic_cut, Limit::Traffic),
            (record.trace.is_cut, Limit::Trace),
        ];
        let reached = reached.into_iter().find(|(is_reached, _)| *is_reached);
        record.limit = (record.limit.or(self.exceeded(&printed)?)).or(reached.map(|it| it.1));
        record.changes = self.disk.changes();
        Ok(record)
    }

    fn start(&self, task: &Task) -> io::Result<Child> {
        fs::write(
            private("filter"),
            filter::program().map_err(io::Error::other)?,
        )?;
        File::create(private("trace"))?;
        // bubblewrap closes both before the command starts.
        let passed = [
            File::open(private("filter"))?,
            File::create(private("info"))?,
        ];
        for file in &passed {
            fcntl_setfd(file, FdFlags::empty())?;
        }
        let [filter, info] = [0, 1].map(|index| passed[index].as_raw_fd().to_string());

        let mut command = Command::new(&self.tools.strace);
        command.env_clear().args(trace::OPTIONS.split(' '));
        command.args(task.skips_sleep.then_some(trace::SKIP_SLEEP));
        command
            .args(["-o", &private("trace")])
            .arg(&self.tools.bwrap);
        // Without --die-with-parent it lasts until the last process ends, so a detached one is seen.
        let options = "--unshare-user --unshare-pid --unshare-ipc --disable-userns --new-session \
            --cap-drop ALL --ro-bind /etc /etc --symlink /proc/self/fd /dev/fd \
            --symlink fd/0 /dev/stdin --symlink fd/1 /dev/stdout --symlink fd/2 /dev/stderr";
        command.args(options.split(' '));
        command.args(["--seccomp", &filter, "--info-fd", &info]);
        mount_system(&mut command);
        for folder in WRITABLE {
            command.arg("--bind").arg(disk::outside(folder)).arg(folder);
        }
        command.args(["--remount-ro", "/", "--chdir", "/"]);
        let hurried = SANDBOX.without_waits.iter().filter(|_| task.skips_sleep);
        for (name, value) in self.job.environment.iter().chain(hurried) {
            command.args(["--setenv", name, value]);
        }
        // Set in here, the limit on processes leaves room for the supervisor's threads.
        let limited = format!(
            "ulimit -c 0 -u {MAX_OBSERVED_PROCESSES} -n {OPEN_FILES} -d {} && \
             echo 1000 >/proc/self/oom_score_adj && cd \"$1\" && exec -a bash \"$BASH\" -c \"$2\"",
            (4 * MAX_OBSERVED_MEMORY_BYTES) >> 10
        );
        let defaults = task.defaults.iter();
        let defaults =
            defaults.map(|(name, value)| format!(": \"${{{name}:={value}}}\" 2>/dev/null; "));
        let line = String::from_iter(defaults) + &task.command;
        command.arg(&self.tools.bash);
        command.args(["-c", &limited, "bash", &self.job.folder, &line]);

        let (input, mut feed) = io::pipe()?;
        feed.write_all(task.input.as_bytes())?;
        command
            .stdin(input)
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command.spawn()
    }

    fn watch(
        &mut self,
        tracer: &mut Child,
        printed: &AtomicUsize,
        record: &mut RunRecord,
    ) -> io::Result<()> {
        let deadline = Instant::now() + Duration::from_secs(self.job.seconds);
        while record.limit.is_none() {
            for _ in 0..TICKS_PER_CHECK {
                thread::sleep(TICK);
                self.stand_in.serve()?;
                self.disk.note_opened(&mut record.opened);
                if let Some(status) = tracer.try_wait()? {
                    // The tracer ends as bubblewrap does, by exiting, unless it was killed itself.
                    record.limit = status.code().is_none().then_some(Limit::Trace);
                    return Ok(());
                }
            }
            let is_late = Instant::now() >= deadline;
            record.limit = self.exceeded(printed)?.or(is_late.then_some(Limit::Time));
        }
        Ok(())
    }

    fn exceeded(&self, printed: &AtomicUsize) -> io::Result<Option<Limit>> {
        let traced = fs::metadata(private("trace"))?.len();
        Ok(Some(match () {
            () if watchdog::memory() > MAX_OBSERVED_MEMORY_BYTES => Limit::Memory,
            () if self.disk.is_full()? => Limit::Disk,
            () if printed.load(Relaxed) > MAX_OBSERVED_OUTPUT_BYTES => Limit::Output,
            () if self.stand_in.is_full() => Limit::Traffic,
            () if traced > MAX_OBSERVED_TRACE_BYTES => Limit::Trace,
            () => return Ok(None),
        }))
    }
}

/// Kills the inner sandbox's first process, with which the kernel kills all the others. The tracer
/// is left to write their last calls, and then ends by itself.
fn stop(tracer: &mut Child) -> io::Result<()> {
    loop {
        let has_ended = tracer.try_wait()?;
        let info = serde_json::from_slice::<serde_json::Value>(&fs::read(private("info"))?);
        let first = info.ok().and_then(|info| info["child-pid"].as_i64());
        match first.and_then(|first| Pid::from_raw(first.try_into().ok()?)) {
            Some(first) => match kill_process(first, Signal::KILL) {
                // It has most often ended already.
                Ok(()) | Err(Errno::SRCH) => return Ok(()),
                Err(error) => return Err(error.into()),
            },
            None if has_ended.is_some() => return Ok(()),
            // No command has started yet, and bubblewrap is about to name the process.
            None => thread::sleep(TICK),
        }
    }
}

/// Keeps the start of what comes through `pipe`, or else its end.
fn drain(pipe: Option<impl Read>, printed: &AtomicUsize, keeps_end: bool) -> Bytes {
    let (mut kept, mut buffer) = (Vec::new(), vec![0; KEPT_BYTES]);
    let Some(mut pipe) = pipe else {
        return Bytes::default();
    };
    while let Ok(length @ 1..) = pipe.read(&mut buffer) {
        printed.fetch_add(length, Relaxed);
        kept.extend_from_slice(&buffer[..length]);
        match keeps_end {
            true => drop(kept.drain(..kept.len().saturating_sub(KEPT_BYTES))),
            false => kept.truncate(KEPT_BYTES),
        }
    }
    Bytes(kept)
}
