//! The first process of the outer sandbox. It takes a job on standard output, which is a socket,
//! and replies with the record. When it ends, the kernel kills whatever is left.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::fd::AsFd;
use std::path::Path;

use rustix::thread::{self, CapabilitySet};

use super::authority::Authority;
use super::disk::Disk;
use super::run::Runner;
use super::stand_in::StandIn;
use super::tools::Tools;
use super::{DISK, PRIVATE, route};
use crate::catalog::sandbox::SANDBOX;
use crate::observe::ObserveError;
use crate::observe::error::Attempted;
use crate::observe::protocol::{Job, Record};

pub fn supervise() -> Result<(), ObserveError> {
    let has_folders = [DISK, PRIVATE].iter().all(|it| Path::new(it).is_dir());
    if !rustix::process::getpid().is_init() || !has_folders {
        return Err(ObserveError::Unconfined);
    }
    keep_capabilities_from_children().to("drop capabilities")?;
    let channel = io::stdout().as_fd().try_clone_to_owned();
    let mut channel = File::from(channel.to("read the job")?);
    let mut request = Vec::new();
    channel.read_to_end(&mut request).to("read the job")?;
    let (tools, mut job): (Tools, Job) = serde_json::from_slice(&request).to("read the job")?;
    drop(request);

    route::make_every_address_local().to("route addresses to the stand-in")?;
    let authority = Authority::new().map_err(io::Error::other);
    let authority = authority.to("make a certificate authority")?;
    write_settings(&authority, &mut job).to("write the sandbox's settings")?;
    let mut runner = Runner {
        disk: Disk::fill(std::mem::take(&mut job.files), &job.watched).to("copy the package")?,
        stand_in: StandIn::listen(&job, authority).to("start the stand-in")?,
        tools: &tools,
        job: &job,
    };
    let mut runs = Vec::new();
    for task in &job.tasks {
        let run = runner.run(task).to("run a command")?;
        // After the first, what went wrong may be the skill's doing, and is a gap in its report.
        if runs.is_empty() && !run.trace.has_started && run.limit.is_none() {
            let told = String::from_utf8_lossy(&run.errors.0);
            let source = io::Error::other(told.trim().to_owned());
            return Err(source).to("start the inner sandbox");
        }
        runs.push(run);
    }
    let (uncopied, zone) = (runner.disk.uncopied, runner.stand_in.zone);
    let record = Record {
        runs,
        uncopied,
        zone,
    };
    let reply = serde_json::to_vec(&record).to("send the record")?;
    channel.write_all(&reply).to("send the record")
}

fn keep_capabilities_from_children() -> io::Result<()> {
    let mut sets = thread::capabilities(None)?;
    // That empties the ambient set too, which is what a program inherits.
    sets.inheritable = CapabilitySet::empty();
    Ok(thread::set_capabilities(None, sets)?)
}

fn write_settings(authority: &Authority, job: &mut Job) -> io::Result<()> {
    let certificate = authority.pem();
    let bundles = SANDBOX.authority_files.iter().map(|it| (it, &certificate));
    let files = SANDBOX.files.iter().map(|(path, text)| (&**path, text));
    for (path, text) in files.chain(bundles) {
        Path::new(path)
            .parent()
            .map(fs::create_dir_all)
            .transpose()?;
        fs::write(path, text)?;
    }
    let bundle = SANDBOX.authority_files.iter().next().unwrap_or_default();
    for name in SANDBOX.authority_variables.iter() {
        job.environment.insert(name.into(), bundle.into());
    }
    Ok(())
}
