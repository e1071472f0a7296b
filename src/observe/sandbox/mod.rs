//! Two sandboxes, one inside the other. The outer has no files of the user's and no route out, and
//! holds the supervisor, the tracer and the stand-in. Each command runs in an inner one, with its
//! own users, processes and mounts, from which it can neither see nor signal them.

mod authority;
mod disk;
mod filter;
mod route;
mod run;
mod stand_in;
mod supervisor;
mod tools;
mod watchdog;

use std::fs::File;
use std::io::{self, Read, Write};
use std::net::Shutdown;
use std::os::fd::OwnedFd;
use std::os::unix::fs::MetadataExt;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::time::Duration;

use rustix::fs::{MemfdFlags, memfd_create};

pub use supervisor::supervise;

use super::ObserveError;
use super::error::Attempted;
use super::protocol::{Job, Record};
use crate::catalog::sandbox::SANDBOX;
use crate::model::{MAX_OBSERVED_DISK_BYTES, MAX_OBSERVED_TRACE_BYTES};
use tools::Tools;

/// The folders of the outer sandbox that hold the inner one's files, and the tracer's.
const DISK: &str = "/disk";
const PRIVATE: &str = "/private";
/// Who root runs the sandbox as. No limit on processes binds root itself.
const NOBODY: u32 = 65534;
/// How much longer than its commands' time the supervisor may take for each.
const GRACE_SECONDS: u64 = 60;

pub struct Sandbox {
    tools: Tools,
    /// skillvet itself, which is the supervisor.
    program: File,
}

impl Sandbox {
    pub fn find() -> Result<Self, ObserveError> {
        // bubblewrap passes on whatever skillvet's caller left open, and one folder is a way out.
        close_fds::set_fds_cloexec_threadsafe(3, &[]);
        Ok(Self {
            tools: Tools::find()?,
            program: own_program().to("open skillvet's own program")?,
        })
    }

    pub fn run(&self, job: &Job) -> Result<Record, ObserveError> {
        let (mut channel, far_end) = UnixStream::pair().to("open a channel to the sandbox")?;
        let program = self.program.try_clone().to("open skillvet's own program")?;
        let mut child = (self.command())
            .stdin(program)
            .stdout(OwnedFd::from(far_end))
            .stderr(Stdio::piped())
            .spawn()
            .to(match is_root() {
                true => "start bubblewrap as the user 65534, which root needs to be able to become",
                false => "start bubblewrap",
            })?;
        let reply = self.ask(&mut channel, job);
        if reply
            .as_ref()
            .is_err_and(|it| it.kind() == io::ErrorKind::WouldBlock)
        {
            // The supervisor dies with bubblewrap, and every process with the supervisor.
            child.kill().to("stop the sandbox")?;
        }
        let ended = child.wait_with_output().to("wait for the sandbox")?;
        reply.map_err(|error| {
            let told = String::from_utf8_lossy(&ended.stderr);
            ObserveError::SetUp(match told.trim().trim_start_matches("error: ") {
                "" => format!("its supervisor gave no record ({}; {error})", ended.status),
                told => told.to_owned(),
            })
        })
    }

    fn ask(&self, channel: &mut UnixStream, job: &Job) -> io::Result<Record> {
        let seconds = (job.seconds + GRACE_SECONDS) * job.tasks.len() as u64;
        channel.set_read_timeout(Some(Duration::from_secs(seconds)))?;
        channel.write_all(&serde_json::to_vec(&(&self.tools, job))?)?;
        channel.shutdown(Shutdown::Write)?;
        let mut reply = Vec::new();
        channel.read_to_end(&mut reply)?;
        Ok(serde_json::from_slice(&reply)?)
    }

    fn command(&self) -> Command {
        let mut command = Command::new(&self.tools.bwrap);
        command.env_clear().current_dir("/");
        if is_root() {
            command.uid(NOBODY).gid(NOBODY);
        }
        // The supervisor routes, listens and reads what was written. It passes no capability on.
        let options = "--unshare-user --unshare-net --unshare-pid --unshare-ipc --unshare-uts \
            --unshare-cgroup-try --uid 1000 --gid 1000 --as-pid-1 --die-with-parent --new-session \
            --cap-add CAP_NET_ADMIN --cap-add CAP_NET_BIND_SERVICE --cap-add CAP_DAC_READ_SEARCH \
            --dir /etc --dir /tmp";
        command.args(options.split(' '));
        command.args(["--hostname", &SANDBOX.host_name]);
        mount_system(&mut command);
        let sizes = [
            MAX_OBSERVED_DISK_BYTES,
            MAX_OBSERVED_TRACE_BYTES + (1 << 20),
        ];
        for (folder, size) in [DISK, PRIVATE].into_iter().zip(sizes) {
            command.args(["--size", &size.to_string(), "--tmpfs", folder]);
        }
        // Started from a descriptor, it needs no path that the sandbox's user can reach.
        command.args(["/proc/self/fd/0", "observe-supervisor"]);
        command
    }
}

fn is_root() -> bool {
    rustix::process::getuid().is_root() || rustix::process::geteuid().is_root()
}

/// What both sandboxes see of the real machine.
fn mount_system(bwrap: &mut Command) {
    for path in SANDBOX.system.iter() {
        bwrap.args(["--ro-bind-try", path, path]);
    }
    for device in SANDBOX.devices.iter() {
        bwrap.args(["--dev-bind", device, device]);
    }
    bwrap.args(["--proc", "/proc"]);
}

/// A copy, if not every user may run the file.
fn own_program() -> io::Result<File> {
    let mut program = File::open("/proc/self/exe")?;
    if program.metadata()?.mode() & 0o005 == 0o005 {
        return Ok(program);
    }
    let mut copy = File::from(memfd_create("skillvet", MemfdFlags::CLOEXEC)?);
    io::copy(&mut program, &mut copy)?;
    Ok(copy)
}

/// The time, as the trace counts it.
fn now() -> u64 {
    let elapsed = std::time::UNIX_EPOCH.elapsed().unwrap_or_default();
    elapsed.as_micros() as u64
}
