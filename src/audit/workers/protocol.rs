//! What an audit or a server and its workers say to each other: one line of JSON each, in turns.
//! Only an upload's bytes are sent as they are, after the line that gives their number.

use std::io::{self, BufRead, Read, Write};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::Limits;
use crate::advisory::Choice;
use crate::audit::{ENGINE, Request};
use crate::model::{Class, MAX_RESULT_BYTES};
use crate::package::{Address, ArchiveAddress};
use crate::scan::{Blueprint, Scanner};

#[derive(Serialize, Deserialize)]
pub struct Setup {
    pub engine: String,
    pub blueprint: Blueprint,
    pub advisories: Choice,
    pub memory_mib: u32,
    pub duty: Duty,
}

#[derive(Serialize, Deserialize)]
pub enum Duty {
    /// All of a run's analyses must rest on the same advisories.
    Audit { advisories_identity: String },
    /// It may read no package from disk. Each answer says which advisories it rests on.
    Uploads,
}

impl Setup {
    pub fn new(scanner: &Scanner, advisories: &Choice, limits: Limits, duty: Duty) -> Self {
        Self {
            engine: ENGINE.to_owned(),
            blueprint: scanner.blueprint(),
            advisories: advisories.clone(),
            memory_mib: limits.memory_mib,
            duty,
        }
    }

    pub fn for_audit(scanner: &Scanner, request: &Request) -> Self {
        let advisories_identity = scanner.advisories().identity();
        let duty = Duty::Audit {
            advisories_identity,
        };
        Self::new(scanner, &request.advisories, request.limits, duty)
    }
}

#[derive(Serialize, Deserialize)]
pub enum Order {
    /// Search this archive for packages. The answer says only that the worker came through.
    Scout(ArchiveAddress),
    /// Take up this package, and hash it. Answered by [`Counted`].
    Count(Address),
    /// Hash the files and advisories that the recipe names. Answered by the hash.
    LookAround(Recipe),
    /// Answered by [`Analysed`].
    Analyse,
    /// Answered by the [`Trace`](crate::audit::stamps::Trace) of all that was read for the package,
    /// if it has one.
    Trace,
    /// Find and analyse the packages in the archive of `length` bytes that follows. Answered by
    /// [`StoredUpload`](super::upload::StoredUpload), or by why the archive is refused.
    Upload { name: String, length: usize },
}

/// An answer, or why there is none.
pub type Reply<T> = Result<T, String>;

#[derive(Serialize, Deserialize)]
pub struct Counted {
    pub content: String,
    pub digest: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Analysed {
    pub recipe: Recipe,
    /// The hash of the files and advisories that the recipe names.
    pub surroundings: String,
    /// Whether the bytes that were analysed are those that were hashed.
    pub is_steady: bool,
    /// As they are stored.
    pub traits: String,
    pub result: String,
}

/// What an analysis depended on besides the package's own bytes.
#[derive(Clone, Serialize, Deserialize)]
pub struct Recipe {
    pub folder_name: bool,
    pub outside: Vec<String>,
    pub requirements: Vec<(Class, String)>,
}

impl Recipe {
    pub fn has_surroundings(&self) -> bool {
        !self.outside.is_empty() || !self.requirements.is_empty()
    }
}

pub fn send(out: &mut impl Write, message: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    out.write_all(&line)?;
    out.flush()
}

pub fn receive<T: DeserializeOwned>(input: &mut impl BufRead) -> io::Result<T> {
    let mut line = Vec::new();
    input.take(MAX_RESULT_BYTES).read_until(b'\n', &mut line)?;
    match line.last() {
        Some(b'\n') => Ok(serde_json::from_slice(&line)?),
        _ if line.len() as u64 == MAX_RESULT_BYTES => Err(io::ErrorKind::FileTooLarge.into()),
        _ => Err(io::ErrorKind::UnexpectedEof.into()),
    }
}

/// An order, and the bytes that follow it.
pub fn receive_order(input: &mut impl BufRead) -> io::Result<(Order, Vec<u8>)> {
    let order = receive(input)?;
    let mut bytes = Vec::new();
    if let Order::Upload { length, .. } = order {
        bytes.resize(length, 0);
        input.read_exact(&mut bytes)?;
    }
    Ok((order, bytes))
}
