//! Compares skillvet with other scanners, each in its bulk mode with its default, static analysers.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fs, io};

use clap::ValueEnum;

use crate::bench::{Bench, THREADS};
use crate::common::target::Target;
use crate::job::Job;
use crate::reports::{self, Mention};
use crate::sample::Sample;
use crate::skills;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Name {
    Cisco,
    CcAudit,
    SkillVeil,
}

struct Peer {
    name: Name,
    program: &'static str,
    /// Split at spaces. The folder of skills follows.
    arguments: &'static str,
    codes: &'static [i32],
    read: fn(&Path) -> io::Result<Vec<Mention>>,
    /// The share of skills that its report must name. A peer may refuse a malformed one.
    share: f64,
}

const CISCO: Peer = Peer {
    name: Name::Cisco,
    program: "skill-scanner",
    arguments: "scan-all --recursive --format json",
    codes: &[0],
    read: reports::by_skill,
    share: 0.8,
};
const CC_AUDIT: Peer = Peer {
    name: Name::CcAudit,
    program: "cc-audit",
    arguments: "check --format json --config cc-audit.yaml",
    codes: &[0, 1],
    read: reports::cc_audit,
    // It names only the skills that have findings.
    share: 0.1,
};
const SKILL_VEIL: Peer = Peer {
    name: Name::SkillVeil,
    program: "skill-veil",
    arguments: "scan-dataset --format json --no-update-check",
    // It exits 2, after its report, if it refused any package.
    codes: &[0, 1, 2],
    read: reports::skill_veil,
    share: 0.8,
};

/// Makes a network namespace with no interface up, which needs no privileges.
const UNSHARE: [&str; 2] = ["--net", "--map-root-user"];

impl Peer {
    fn path(&self, bench: &Bench) -> PathBuf {
        bench.options.peers.join("bin").join(self.program)
    }
}

fn chosen(bench: &Bench) -> Vec<Peer> {
    let against = &bench.options.against;
    let is_chosen = |peer: &Peer| against.is_empty() || against.contains(&peer.name);
    [CISCO, CC_AUDIT, SKILL_VEIL]
        .into_iter()
        .filter(is_chosen)
        .collect()
}

/// Lets a run fail before its other parts have taken their time.
pub fn require(bench: &Bench) -> io::Result<()> {
    let mut programs = chosen(bench).into_iter().map(|peer| peer.path(bench));
    programs.find(|path| !path.exists()).map_or(Ok(()), |path| {
        Err(io::Error::other(format!(
            "{} is missing: run benches/speed/install-peers, or leave it out with --only or --against",
            path.display()
        )))
    })
}

pub fn compare(bench: &Bench) -> io::Result<Vec<Target>> {
    let originals = bench.skills.iter().step_by(bench.options.every.get());
    let sample = Sample::write(bench.path("sample"), originals)?;
    println!(
        "\nThe peers, on {} of {} skills ({:.1} MB)",
        sample.count,
        bench.skills.len(),
        skills::bytes(&sample.folder)? as f64 / 1e6
    );
    let (runner, peers) = (Runner::new(bench), chosen(bench));
    let mut skillvet = bench.skillvet("skillvet", &sample.folder, THREADS);
    let given = sample.clone();
    skillvet.check = Box::new(move |output| given.check(&reports::by_skill(output)?, 1.0));
    let mut jobs = vec![skillvet, bench.floor(&sample.folder)?];
    // For each peer, the index of its scan, and of the start-up to take off.
    let mut rows = Vec::new();
    for peer in &peers {
        let mut start_up = None;
        match peer.name {
            Name::Cisco => {
                let mut job = runner.cisco_start_up()?;
                bench.warm(&mut job)?;
                start_up = Some(jobs.len());
                jobs.push(job);
            }
            Name::CcAudit => runner.configure_cc_audit()?,
            Name::SkillVeil => {}
        }
        rows.push((peer, jobs.len(), start_up));
        jobs.push(runner.scan(peer, &sample)?);
    }

    let costs = bench.compare(&mut jobs)?;
    let cpu = |job: usize| costs[job].cpu_seconds;
    for (peer, scan, start_up) in &rows {
        if start_up.is_some_and(|start_up| cpu(*scan) < 2.0 * cpu(start_up)) {
            let program = peer.program;
            println!(
                "Start-up is most of {program}'s time, so its ratio is rough: use more skills."
            );
        }
    }
    let mut ratios: Vec<_> = rows
        .into_iter()
        .map(|(peer, scan, start_up)| (peer, (cpu(scan) - start_up.map_or(0.0, cpu)) / cpu(0)))
        .collect();
    ratios.sort_by(|(_, one), (_, other)| one.total_cmp(other));
    let cisco = ratios.iter().find(|(peer, _)| peer.name == Name::Cisco);
    let cisco = cisco.map(|(_, ratio)| {
        Target::new(
            "times less CPU time than Cisco, its start-up taken off",
            *ratio,
            30.0..,
        )
    });
    let fastest = ratios.first().map(|(peer, ratio)| {
        let (program, count) = (peer.program, peers.len());
        let what = format!("times less CPU time than {program}, the fastest of {count}");
        Target::new(&what, *ratio, 12.0..)
    });
    Ok(cisco.into_iter().chain(fastest).collect())
}

/// Starts peers, with no network where the system allows that.
struct Runner<'a> {
    bench: &'a Bench,
    can_unshare: bool,
}

impl<'a> Runner<'a> {
    fn new(bench: &'a Bench) -> Self {
        let trial = Command::new("unshare").args(UNSHARE).arg("true").output();
        let can_unshare = trial.is_ok_and(|trial| trial.status.success());
        if !can_unshare {
            println!("`unshare` does not work here, so only their options keep the peers offline.");
        }
        Self { bench, can_unshare }
    }

    fn command(&self, peer: &Peer, arguments: &str) -> Command {
        let program = peer.path(self.bench);
        let mut command = if self.can_unshare {
            let mut command = self.bench.command(Path::new("unshare"));
            command.args(UNSHARE).arg(program);
            command
        } else {
            self.bench.command(&program)
        };
        command
            .args(arguments.split(' '))
            .env("RAYON_NUM_THREADS", THREADS.to_string())
            // A library of Cisco's would download a price list when it is imported.
            .env("LITELLM_LOCAL_MODEL_COST_MAP", "True");
        command
    }

    fn ask(&self, peer: &Peer, arguments: &str) -> io::Result<String> {
        let output = self.command(peer, arguments).output()?;
        if !output.status.success() {
            let told = String::from_utf8_lossy(&output.stderr);
            let problem = format!("`{} {arguments}` failed: {told}", peer.program);
            return Err(io::Error::other(problem));
        }
        Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned())
    }

    /// Its default configuration, but for the lines that would skip the temporary folder.
    fn configure_cc_audit(&self) -> io::Result<()> {
        self.ask(&CC_AUDIT, "init")?;
        let default = fs::read_to_string(self.bench.path(".cc-audit.yaml"))?;
        let is_kept = |line: &&str| !line.contains("**/tmp/**") && !line.contains("**/temp/**");
        let kept: String = default.split_inclusive('\n').filter(is_kept).collect();
        fs::write(self.bench.path("cc-audit.yaml"), kept)
    }

    fn scan(&self, peer: &Peer, sample: &Sample) -> io::Result<Job> {
        let mut command = self.command(peer, peer.arguments);
        command.arg(&sample.folder);
        let (sample, read, share) = (sample.clone(), peer.read, peer.share);
        Ok(Job {
            name: self.ask(peer, "--version")?,
            command,
            codes: peer.codes,
            check: Box::new(move |output| sample.check(&read(output)?, share)),
        })
    }

    fn cisco_start_up(&self) -> io::Result<Job> {
        let folder = self.bench.path("start-up");
        skills::write(&folder.join("tiny"), "SKILL.md", "Sort the notes.\n")?;
        let mut command = self.command(&CISCO, CISCO.arguments);
        command.arg(folder);
        let check = |output: &Path| match (CISCO.read)(output)?.as_slice() {
            [] => Err(io::Error::other("its report is empty")),
            _ => Ok("one tiny skill".to_owned()),
        };
        Ok(Job {
            name: "skill-scanner's start-up".to_owned(),
            command,
            codes: CISCO.codes,
            check: Box::new(check),
        })
    }
}
