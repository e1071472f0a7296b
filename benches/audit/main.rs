//! Measures audits of two marketplaces generated from a mirror, one ten times the other's size.
//!
//!     cargo bench --bench audit -- MIRROR [SKILLS]
//!
//! SKILLS is the larger size, 100,000 by default. The copies go in the temporary folder.

#[path = "../common/mod.rs"]
mod common;
mod market;
mod measure;
#[path = "../common/memory.rs"]
mod memory;

use std::path::Path;
use std::process::ExitCode;
use std::{env, io};

use common::generate;
use common::target::{Target, conclude};
use market::Market;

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
    let small = Market::generate(&originals, size / 10)?.measure()?;
    let market = Market::generate(&originals, size)?;
    let large = market.measure()?;
    let scan = market.scan()?;

    let memory = large.each().map(|(_, cost)| cost.megabytes);
    let memory = memory.fold(0.0, f64::max);
    let first = large.first.seconds;
    let (repeated, overhead) = (large.repeat.seconds / first, first / scan.seconds);
    let mut targets = vec![
        Target::new("seconds for the large audit", first, ..=600.0),
        Target::new("MB in any command", memory, ..=1000.0),
        Target::new("KB a skill in the database", large.kilobytes, ..=3.0),
        Target::new("times a scan, for a first audit", overhead, ..=1.1),
        Target::new("of that, with 1% changed", repeated, ..=0.08),
    ];
    for ((what, small), (_, large)) in small.each().zip(large.each()) {
        let what = format!("times as long at ten times the skills: {what}");
        targets.push(Target::new(&what, large.seconds / small.seconds, ..=12.0));
    }
    Ok(conclude(&targets))
}
