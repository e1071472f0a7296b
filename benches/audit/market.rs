//! A generated marketplace, and what each command costs on it.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, thread};

use tempfile::TempDir;
use walkdir::WalkDir;

use crate::common::generate;
use crate::common::process::Cost;
use crate::measure::run;

const FORMATS: [&str; 6] = ["text", "json", "jsonl", "csv", "sarif", "html"];
const JUDGE: &str = "--jobs 2 --no-osv --fail-on never";
/// An audit gives no stamp to a file that was written in the last two seconds.
const SETTLING: Duration = Duration::from_secs(3);
const UPLOAD: &str = "---\nname: word-count\ndescription: Counts words.\n---\nCount the words.\n";
/// Beside the copies, so that there is a known skill to decide on.
const DECIDED: &str = "bench/word-count";

pub struct Market {
    folder: TempDir,
    skills: usize,
}

pub struct Costs {
    pub first: Cost,
    /// With one skill in a hundred changed.
    pub repeat: Cost,
    /// For each skill, after the repeat.
    pub kilobytes: f64,
    others: Vec<(String, Cost)>,
}

impl Costs {
    pub fn each(&self) -> impl Iterator<Item = (&str, Cost)> {
        let others = self.others.iter().map(|(what, cost)| (&**what, *cost));
        let audits = [("audit", self.first), ("a repeat", self.repeat)];
        audits.into_iter().chain(others)
    }
}

impl Market {
    pub fn generate(originals: &[PathBuf], skills: usize) -> io::Result<Self> {
        println!("\n{skills} skills, from {} originals", originals.len());
        let folder = tempfile::tempdir()?;
        let mirror = folder.path().join("mirror");
        generate::marketplace(originals, skills, &mirror)?;
        for skill in [folder.path().join("upload"), mirror.join(DECIDED)] {
            fs::create_dir_all(&skill)?;
            fs::write(skill.join("SKILL.md"), UPLOAD)?;
        }
        thread::sleep(SETTLING);
        Ok(Self { folder, skills })
    }

    pub fn scan(&self) -> io::Result<Cost> {
        run(self.folder.path(), &format!("scan mirror {JUDGE}"))
    }

    pub fn measure(&self) -> io::Result<Costs> {
        let folder = self.folder.path();
        let audit = |flags: &str| run(folder, &format!("audit mirror {flags} {JUDGE}"));
        let first = audit("--db a.db")?;
        change_one_in_a_hundred(&folder.join("mirror"))?;
        let repeat = audit("--db a.db")?;
        let bytes = folder.join("a.db").metadata()?.len() as f64;
        println!("The database takes {:.1} MB.", bytes / 1e6);
        for index in 1..=2 {
            fs::copy(folder.join("a.db"), folder.join(format!("{index}.db")))?;
            audit(&format!("--db {index}.db --shard {index}/2"))?;
        }

        let mut others = Vec::new();
        let mut measure = |what: &str, rest: &str| {
            others.push((what.to_owned(), run(folder, &format!("{what} {rest}"))?));
            io::Result::Ok(())
        };
        for format in FORMATS {
            let report = format!("report --format {format}");
            measure(&report, "--db a.db --fail-on never")?;
        }
        measure("merge", "1.db 2.db --db merged.db --fail-on never")?;
        for ruling in ["accepted", "taken-down"] {
            let rest = format!("{DECIDED} --reason Measured --db a.db");
            measure(&format!("decide {ruling}"), &rest)?;
        }
        measure("scan --db", &format!("a.db upload {JUDGE}"))?;
        Ok(Costs {
            first,
            repeat,
            kilobytes: bytes / 1e3 / self.skills as f64,
            others,
        })
    }
}

fn change_one_in_a_hundred(mirror: &Path) -> io::Result<()> {
    let mut manifests = Vec::new();
    for entry in WalkDir::new(mirror).sort_by_file_name() {
        manifests.extend(Some(entry?.into_path()).filter(|path| generate::is_manifest(path)));
    }
    for manifest in manifests.iter().step_by(100) {
        let mut file = fs::File::options().append(true).open(manifest)?;
        writeln!(file, "It has been revised.")?;
    }
    Ok(())
}
