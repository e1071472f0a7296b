//! Why a command could not run.

use std::io;
use std::path::PathBuf;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Scan(#[from] crate::scan::Error),
    #[error(transparent)]
    Policy(#[from] crate::policy::PolicyError),
    #[error(transparent)]
    Rules(#[from] crate::rules::RuleError),
    #[error(transparent)]
    Advisory(#[from] crate::advisory::AdvisoryError),
    #[error(transparent)]
    Audit(#[from] crate::audit::AuditError),
    #[error("{} is a database of the audit, and the report would replace it", .0.display())]
    OutputIsDatabase(PathBuf),
    #[error(transparent)]
    Source(#[from] crate::source::SourceError),
    #[error("--base compares folders of a git working tree; `skillvet diff` takes any source")]
    BaseOfSource,
    #[error(transparent)]
    Llm(#[from] crate::llm::LlmError),
    #[error("--llm-dry-run takes the place of a report, and is written only as text or json")]
    DryRunFormat,
    #[error(transparent)]
    Installed(#[from] crate::installed::InstalledError),
    #[error(transparent)]
    Install(#[from] crate::install::InstallError),
    #[error("cannot install {name}")]
    NotInstalled {
        name: String,
        source: crate::install::InstallError,
    },
    #[error(
        "`install` writes only what it has judged, so it takes neither --exclude nor --llm-dry-run"
    )]
    PartlyJudged,
    #[error(transparent)]
    Guard(#[from] crate::guard::GuardError),
    #[error("the guard reads a host's call from a pipe; `skillvet guard add AGENT` sets that up")]
    GuardOnTerminal,
    #[error(transparent)]
    Server(#[from] crate::mcp::ServerError),
    #[error(transparent)]
    Serve(#[from] crate::serve::ServeError),
    #[error(transparent)]
    Observe(#[from] crate::observe::ObserveError),
    #[error("cannot read {} as a report of `skillvet observe --format json`", path.display())]
    NoObservation { path: PathBuf, source: io::Error },
    #[error("cannot use {} as a root", path.display())]
    Root { path: PathBuf, source: io::Error },
    #[error("the current folder is the whole disk; name the folders to scan with --root")]
    NoRoot,
    #[error("cannot find skillvet's own program")]
    OwnProgram(#[source] io::Error),
    #[error("refused, because {reason}: `{argument}`")]
    Refused { argument: String, reason: String },
    #[error("{} already exists", .0.display())]
    Exists(PathBuf),
    #[error("{} is left as it is, because it cannot be read as a baseline; mend it, or delete it to start anew", path.display())]
    NoBaseline {
        path: PathBuf,
        source: crate::policy::PolicyError,
    },
    #[error("two reports would be written to {}", .0.display())]
    SameOutput(PathBuf),
    #[error("{} is a link; name the file to write with --output", .0.display())]
    LinkedOutput(PathBuf),
    #[error("cannot write to {}", path.display())]
    OutputFile { path: PathBuf, source: io::Error },
    #[error("cannot write to standard output")]
    Stdout(#[source] io::Error),
    #[error("no rule is named `{name}`; {}", advice(near))]
    UnknownRule { name: String, near: Vec<String> },
    #[error("`{name}` names several rules: {}", ids.join(", "))]
    AmbiguousRule { name: String, ids: Vec<String> },
}

fn advice(near: &[String]) -> String {
    match near {
        [] => "`skillvet rules` lists them".to_owned(),
        _ => format!("did you mean {}?", near.join(" or ")),
    }
}
