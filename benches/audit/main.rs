//! Measures audits of two marketplaces generated from a mirror, one ten times the other's size.
//!
//!     cargo bench --bench audit -- MIRROR [SKILLS]
//!
//! SKILLS is the larger size, 100,000 by default. The copies go in the temporary folder.

#[path = "../common/mod.rs"]
mod common;
mod measure;
#[path = "../common/memory.rs"]
mod memory;

use std::path::Path;
use std::process::ExitCode;
use std::{env, fs, io};

use common::generate;
use common::target::{Target, conclude};
use measure::run;

const FORMATS: [&str; 6] = ["text", "json", "jsonl", "csv", "sarif", "html"];

fn main() -> io::Result<ExitCode> {
    let arguments: Vec<_> = env::args().skip(1).filter(|a| a != "--bench").collect();
    let Some(mirror) = arguments.first() else {
        println!("usage: cargo bench --bench audit -- MIRROR [SKILLS]");
        return Ok(ExitCode::SUCCESS);
    };
    let size = arguments.get(1).map_or(Ok(100_000), |size| size.parse());
    let size: usize = size.map_err(io::Error::other)?;
    let originals = generate::originals(Path::new(mirror))?;
    if originals.is_empty() {
        return Err(io::Error::other(format!("no skill found under {mirror}")));
    }
    let folder = tempfile::tempdir()?;
    let folder = folder.path();
    for (name, skills) in [("small", size / 10), ("large", size)] {
        println!(
            "{name}: {skills} skills, from {} originals",
            originals.len()
        );
        generate::marketplace(&originals, skills, &folder.join(name))?;
    }

    let judge = |line: &str| run(folder, &format!("{line} --jobs 2 --no-osv"));
    let small = judge("audit small --db small.db")?;
    let large = judge("audit large --db large.db")?;
    let repeat = judge("audit large --db large.db")?;
    let scan = judge("scan large")?;
    let mut others = Vec::new();
    for format in FORMATS {
        others.push(run(
            folder,
            &format!("report --db large.db --format {format}"),
        )?);
    }
    for index in 1..=2 {
        fs::copy(folder.join("large.db"), folder.join(format!("{index}.db")))?;
        judge(&format!("audit large --db {index}.db --shard {index}/2"))?;
    }
    others.push(run(folder, "merge 1.db 2.db --db merged.db")?);
    let stored = folder.join("large.db").metadata()?.len() as f64 / 1e6;
    println!("The database takes {stored:.0} MB.");

    let costs = others.iter().chain([&large, &repeat]);
    let memory = costs.map(|cost| cost.megabytes).fold(0.0, f64::max);
    let (growth, repeated) = (large.seconds / small.seconds, repeat.seconds / scan.seconds);
    Ok(conclude(&[
        Target::new("seconds for the large audit", large.seconds, ..=600.0),
        Target::new("MB in audit, report and merge", memory, ..=1000.0),
        Target::new("times the small audit", growth, ..=12.0),
        Target::new("of a scan's time, for a repeat", repeated, ..=0.25),
    ]))
}
