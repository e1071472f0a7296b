//! Measures a server on loopback, as it judges a mirror's skills against a large database.
//!
//!     cargo bench --bench serve -- MIRROR [UPLOADS [SKILLS | DATABASE]]
//!
//! It sends 20,000 uploads by default. Unless a DATABASE is given, it makes one of SKILLS skills,
//! 100,000 by default, in the temporary folder.

#[path = "../../tests/serve/client.rs"]
mod client;
#[allow(dead_code, reason = "the other benchmarks use the rest")]
#[path = "../common/mod.rs"]
mod common;
mod database;
mod load;
#[path = "../common/memory.rs"]
mod memory;

use std::error::Error;
use std::io::{Cursor, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitCode, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs};

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use walkdir::WalkDir;
use zip::{ZipWriter, write::SimpleFileOptions};

use client::{Request, address_of};
use common::generate;
use common::target::{Target, conclude};
use memory::{PEAK, family_kibibytes};

type Result<T> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

/// The uploads are sent in this many parts, and memory is read after each.
const PARTS: usize = 10;
/// The smallest so many of a hundred zips are typical. The few others take much of the time.
const TYPICAL_PERCENT: usize = 90;
/// A prime, so that each part has skills from all over the mirror, and all are sent equally often.
const STRIDE: usize = 1_000_003;

fn main() -> Result<ExitCode> {
    let arguments: Vec<_> = env::args().skip(1).filter(|a| a != "--bench").collect();
    let Some(mirror) = arguments.first().map(Path::new) else {
        println!("usage: cargo bench --bench serve -- MIRROR [UPLOADS [SKILLS | DATABASE]]");
        return Ok(ExitCode::SUCCESS);
    };
    let count: usize = arguments.get(1).map_or(Ok(20_000), |count| count.parse())?;
    let originals = generate::originals(mirror)?;
    if originals.is_empty() || count < PARTS {
        return Err(format!("it needs a mirror with skills, and at least {PARTS} uploads").into());
    }
    let scratch = tempfile::tempdir()?;
    let given = arguments.get(2).map_or("100000", String::as_str);
    let database = match given.parse() {
        Ok(skills) => database::make(mirror, skills, scratch.path())?,
        Err(_) => PathBuf::from(given),
    };
    println!("{}", database::describe(&database)?);

    let order = (0..originals.len().min(count)).map(|n| &originals[n * STRIDE % originals.len()]);
    let uploads: Vec<_> = order.map(|folder| upload(folder)).collect::<Result<_>>()?;
    let mut sizes: Vec<_> = uploads.iter().map(|upload| upload.body.len()).collect();
    sizes.sort();
    let (middle, largest) = (percentile(&sizes, 50), percentile(&sizes, 100));
    println!(
        "{} zips, of {middle} bytes at the median and {largest} at most.",
        sizes.len()
    );
    let is_typical = |upload: &&Request| upload.body.len() <= percentile(&sizes, TYPICAL_PERCENT);
    let typical: Vec<_> = uploads.iter().filter(is_typical).cloned().collect();
    measure(&database, &uploads, &typical, count)
}

fn skillvet(line: &str, database: &Path) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_skillvet"));
    command.args(line.split(' ')).arg("--db").arg(database);
    command.env_remove("SKILLVET_TOKEN");
    command
}

/// The skill as a zip, from the publisher that its folder is in.
fn upload(folder: &Path) -> Result<Request> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for entry in WalkDir::new(folder).sort_by_file_name() {
        let entry = entry?;
        if entry.file_type().is_file() {
            let name = entry.path().strip_prefix(folder)?.to_string_lossy();
            archive.start_file(name.replace('\\', "/"), SimpleFileOptions::default())?;
            archive.write_all(&fs::read(entry.path())?)?;
        }
    }
    let publisher = folder.parent().and_then(Path::file_name);
    let publisher = publisher.map_or("unknown".into(), |name| name.to_string_lossy());
    let query = format!(
        "publisher={}",
        utf8_percent_encode(&publisher, NON_ALPHANUMERIC)
    );
    Ok(Request::scan(&query, archive.finish()?.into_inner()))
}

struct Server(Child);

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

fn measure(
    database: &Path,
    uploads: &[Request],
    typical: &[Request],
    count: usize,
) -> Result<ExitCode> {
    let started = Instant::now();
    let mut command = skillvet("serve --listen 127.0.0.1:0 --jobs 2 --no-osv", database);
    let mut server = Server(command.stdout(Stdio::piped()).spawn()?);
    let address = address_of(&mut server.0)?;
    println!("Ready after {:.2} s.\n", started.elapsed().as_secs_f64());
    let megabytes = |measure| family_kibibytes(server.0.id(), measure) as f64 * 1024.0 / 1e6;

    println!(" uploads  a second  median ms  p99 ms  MB");
    let (mut times, mut memory, mut total, mut refused) =
        (Vec::new(), Vec::new(), Duration::ZERO, 0);
    for part in 0..PARTS {
        let numbers = count * part / PARTS..count * (part + 1) / PARTS;
        let sent = load::send(address, uploads, numbers.clone())?;
        let now = megabytes("VmRSS:");
        row(&numbers.end.to_string(), &sent.times, sent.took, now);
        times.extend(sent.times);
        memory.push(now);
        (total, refused) = (total + sent.took, refused + sent.refused);
    }
    times.sort();
    println!();
    row("all", &times, total, megabytes("VmRSS:"));
    let sent = load::send(address, typical, 0..count / 4)?;
    let (rate, median) = row("typical", &sent.times, sent.took, megabytes("VmRSS:"));
    println!(
        "\nThe processes' peaks add up to {:.0} MB.",
        megabytes(PEAK)
    );
    // Caches fill in the first part. One reading may follow a large skill, so several are compared.
    let least = |parts: &[f64]| parts.iter().copied().fold(f64::INFINITY, f64::min);
    let growth = least(&memory[PARTS - 3..]) / least(&memory[1..4]);
    Ok(conclude(&[
        Target::new("typical uploads a second", rate, 150.0..),
        Target::new("ms at the median", median, ..=50.0),
        Target::new("times the early memory, at the end", growth, ..=1.1),
        Target::new(
            "uploads not judged",
            (refused + sent.refused) as f64,
            ..=0.0,
        ),
    ]))
}

/// Prints a row of the table. Returns its uploads a second, and its median in milliseconds.
fn row(label: &str, sorted: &[Duration], took: Duration, megabytes: f64) -> (f64, f64) {
    let rate = sorted.len() as f64 / took.as_secs_f64();
    let [median, tail] = [50, 99].map(|percent| percentile(sorted, percent).as_secs_f64() * 1e3);
    println!("{label:>8} {rate:>9.0} {median:>10.1} {tail:>7.1} {megabytes:>3.0}");
    (rate, median)
}

fn percentile<T: Copy>(sorted: &[T], percent: usize) -> T {
    sorted[(sorted.len() - 1) * percent / 100]
}
