//! Makes a large database quickly, by auditing a mirror and multiplying its rows.

use std::path::{Path, PathBuf};
use std::process::Stdio;

use rusqlite::{Connection, OpenFlags};

use crate::common::process::measure;
use crate::{Result, skillvet};

/// The share of the skills that is taken down, if so many are blocked.
const SKILLS_PER_TAKEDOWN: u32 = 100;

/// Each copy has its own path, name and publisher. No upload is compared with a result, which stays
/// that of its original.
const MULTIPLY: &str = "
    WITH RECURSIVE rounds(n) AS (
        SELECT 1 UNION ALL SELECT n + 1 FROM rounds WHERE n * (SELECT count(*) FROM skills) < ?1),
    copies AS (
        SELECT skills.*, path || '-' || n AS new_path, name || '-' || n AS new_name,
               publisher || '-' || n AS new_publisher
        FROM rounds CROSS JOIN skills LIMIT max(0, ?1 - (SELECT count(*) FROM skills)))
    INSERT OR IGNORE INTO skills
        (path, name, publisher, verdict, complete, digest, version, downloads, analysis, result)
    SELECT new_path, new_name, new_publisher, verdict, complete, digest, version, downloads, analysis,
           result
    FROM copies";

/// Takes down as many copies of the skills that are taken down as make `?1` in all.
const MULTIPLY_TAKEDOWNS: &str = "
    INSERT INTO takedowns (path, digest, name, publisher, verdict, reason, made, run, particulars)
    SELECT copy.path, copy.digest, copy.name, copy.publisher, copy.verdict, reason, made, run, particulars
    FROM skills AS copy JOIN takedowns USING (digest)
    WHERE copy.path NOT IN (SELECT path FROM takedowns)
    GROUP BY copy.id LIMIT max(0, ?1 - (SELECT count(*) FROM takedowns))";
const DECIDE_COPIES: &str = "
    INSERT INTO decisions (path, digest, decision, reason, made)
    SELECT path, digest, 'taken-down', reason, made FROM takedowns
    WHERE path NOT IN (SELECT path FROM decisions)";

pub fn make(mirror: &Path, skills: u32, folder: &Path) -> Result<PathBuf> {
    let database = folder.join("audit.db");
    let mut audit = skillvet("audit --no-osv --fail-on never", &database);
    measure(audit.arg(mirror).stdout(Stdio::null()), &[0], |_| ())?;
    let connection = Connection::open(&database)?;
    let takedowns = skills.div_ceil(SKILLS_PER_TAKEDOWN);
    let sql = "SELECT path FROM skills WHERE verdict = 'block' ORDER BY id LIMIT ?";
    let mut blocked = connection.prepare(sql)?;
    let blocked = blocked.query_map([takedowns], |row| row.get(0))?;
    let blocked: Vec<String> = blocked.collect::<rusqlite::Result<_>>()?;
    if !blocked.is_empty() {
        let mut decide = skillvet("decide taken-down --reason Blocked", &database);
        measure(
            decide.arg("--").args(blocked).stdout(Stdio::null()),
            &[0],
            |_| (),
        )?;
    }
    connection.execute(MULTIPLY, [skills])?;
    connection.execute(MULTIPLY_TAKEDOWNS, [takedowns])?;
    connection.execute(DECIDE_COPIES, [])?;
    Ok(database)
}

pub fn describe(database: &Path) -> Result<String> {
    let connection = Connection::open_with_flags(database, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
    let sql = "SELECT format('The database holds %d skills and %d takedowns.',
                   (SELECT count(*) FROM skills),
                   (SELECT count(*) FROM decisions WHERE decision = 'taken-down' AND ended ISNULL))";
    Ok(connection.query_row(sql, [], |row| row.get(0))?)
}
