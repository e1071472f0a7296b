//! The measurements of skillvet by itself and against the floor.

use std::collections::BTreeMap;
use std::{fs, io};

use crate::bench::{Bench, THREADS};
use crate::common::generate;
use crate::common::target::Target;
use crate::job::median;
use crate::skills;

/// One skill alone might be all prose or all code.
const TYPICAL_SKILLS: usize = 5;
/// The smaller marketplace has one in this many of the mirror's skills.
const SHARE: usize = 5;
/// The smaller file is large enough that start-up does not hide how the time grows.
const FILE_BYTES: usize = 400_000;

pub fn floor(bench: &Bench) -> io::Result<Vec<Target>> {
    println!("\nThe mirror, against the floor");
    let mut floor = bench.floor(&bench.mirror)?;
    bench.warm(&mut floor)?;
    let costs = bench.compare(&mut [bench.skillvet("skillvet", &bench.mirror, THREADS), floor])?;
    let ratio = costs[0].cpu_seconds / costs[1].cpu_seconds;
    Ok(vec![
        Target::new("times the floor's CPU time", ratio, ..=2.4),
        Target::new("MB of peak memory", costs[0].megabytes, ..=300.0),
    ])
}

pub fn threads(bench: &Bench) -> io::Result<Vec<Target>> {
    println!("\nThe mirror, by threads");
    bench.warm(&mut bench.floor(&bench.mirror)?)?;
    let costs = bench.compare(&mut [
        bench.skillvet("one thread", &bench.mirror, 1),
        bench.skillvet("two threads", &bench.mirror, 2),
    ])?;
    let gain = costs[0].seconds / costs[1].seconds;
    Ok(vec![Target::new(
        "times as fast on two threads",
        gain,
        1.8..,
    )])
}

pub fn typical(bench: &Bench) -> io::Result<Vec<Target>> {
    println!("\nSkills of the median size, each in a new process");
    let mut jobs = Vec::new();
    for (bytes, skill) in skills::median_sized(&bench.skills, TYPICAL_SKILLS)? {
        let name = format!("{bytes} bytes in {} files", skills::files(skill).count());
        jobs.push(bench.skillvet(&name, skill, THREADS));
    }
    let costs = bench.compare_often(&mut jobs, 7)?;
    let milliseconds = median(costs.iter().map(|cost| cost.seconds * 1e3));
    Ok(vec![Target::new(
        "ms for a typical skill",
        milliseconds,
        ..=30.0,
    )])
}

pub fn more_skills(bench: &Bench) -> io::Result<Vec<Target>> {
    println!("\nTen times the skills");
    let originals: Vec<_> = bench.skills.iter().step_by(SHARE).cloned().collect();
    // Whole rounds of copies, so that both sizes have the same mixture.
    let files = originals.iter().flat_map(|skill| skills::files(skill));
    let round = files
        .flatten()
        .filter(|file| generate::is_manifest(file))
        .count();
    let (few, many) = (bench.path("few"), bench.path("many"));
    generate::marketplace(&originals, round, &few)?;
    generate::marketplace(&originals, round * 10, &many)?;
    let costs = bench.compare(&mut [
        bench.skillvet("one copy of each", &few, THREADS),
        bench.skillvet("ten copies", &many, THREADS),
    ])?;
    fs::remove_dir_all(many)?;
    let growth = costs[1].cpu_seconds / costs[0].cpu_seconds;
    let what = "times the CPU time for ten times the skills";
    Ok(vec![Target::new(what, growth, ..=12.0)])
}

pub fn larger_files(bench: &Bench) -> io::Result<Vec<Target>> {
    println!("\nA file ten times the size");
    let passages: BTreeMap<String, String> =
        toml::from_str(include_str!("passages.toml")).map_err(io::Error::other)?;
    let mut targets = Vec::new();
    for (file, passage) in &passages {
        // Numbers of one width, so that ten times the passages are ten times the bytes.
        let numbered = |number: usize| passage.replace('@', &(100_000 + number).to_string());
        let repeats = FILE_BYTES / numbered(0).len();
        let mut jobs = Vec::new();
        for repeats in [repeats, repeats * 10] {
            let text: String = (0..repeats).map(numbered).collect();
            let skill = bench.path(&format!("large-{}-{repeats}", targets.len()));
            skills::write(&skill, file, &text)?;
            let name = format!("{file} of {:.1} MB", text.len() as f64 / 1e6);
            jobs.push(bench.skillvet(&name, &skill, THREADS));
        }
        let costs = bench.compare(&mut jobs)?;
        let growth = costs[1].cpu_seconds / costs[0].cpu_seconds;
        let what = format!("times the CPU time for a {file} ten times the size");
        targets.push(Target::new(&what, growth, ..=12.0));
    }
    Ok(targets)
}
