//! `skillvet serve`: judges uploads against an audit, and records decisions, over HTTP.

use std::io::{self, Write};
use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

use axum::http::uri::Authority;
use clap::{Args, ValueHint, value_parser};

use crate::audit::Limits;
use crate::cli::flags::audit_output::DatabaseFile;
use crate::cli::flags::judging::{Baseline, Judging};
use crate::cli::flags::llm::NoModel;
use crate::cli::{Error, Status, failure};
use crate::model::{
    AUDIT_MEMORY_MIB, MAX_ARCHIVE_BYTES, SERVE_QUEUE, SERVE_READ_SECONDS, SERVE_TIMEOUT_SECONDS,
    SERVE_UPLOAD_MIB,
};
use crate::scan::Scanner;
use crate::serve::{self, Access, Settings, Token};

#[derive(Debug, Args)]
pub struct Arguments {
    /// The IP address and port to listen on; any but loopback needs a token, and port 0 picks a free one
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:8750", value_parser = address)]
    listen: SocketAddr,

    #[command(flatten)]
    database: DatabaseFile,

    /// Require the token in this file of every client [default: the one in SKILLVET_TOKEN, if set]
    ///
    /// It has at least 16 characters, allows both scanning and deciding, and is required on every
    /// route but /health.
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    token_file: Option<PathBuf>,

    /// A name by which clients or a proxy reach the server; it needs a token (repeatable)
    #[arg(long, value_name = "HOST[:PORT]", value_parser = serve::public_host)]
    public_host: Vec<Authority>,

    /// Answer 413 to a larger upload
    #[arg(long, value_name = "MIB", default_value_t = SERVE_UPLOAD_MIB)]
    #[arg(value_parser = value_parser!(u32).range(1..=(MAX_ARCHIVE_BYTES >> 20) as i64))]
    max_upload: u32,

    /// Answer 503 once this many uploads wait for a worker
    #[arg(long, value_name = "N", default_value_t = SERVE_QUEUE)]
    queue: u16,

    /// Answer 408 if a request's headers, or its body, take longer to arrive
    #[arg(long, value_name = "SECONDS", default_value_t = SERVE_READ_SECONDS)]
    #[arg(value_parser = value_parser!(u32).range(1..=86_400))]
    read_timeout: u32,

    /// Answer 408 if an upload's analysis takes longer
    #[arg(long, value_name = "SECONDS", default_value_t = SERVE_TIMEOUT_SECONDS)]
    #[arg(value_parser = value_parser!(u32).range(1..))]
    timeout: u32,

    /// Answer 422 if an upload's analysis needs more memory (Linux); 0 for no limit
    #[arg(long, value_name = "MIB", default_value_t = AUDIT_MEMORY_MIB)]
    memory: u32,

    #[command(flatten)]
    judging: Judging<NoModel>,
}

/// No name is looked up, so what needs a token does not depend on a resolver.
fn address(text: &str) -> Result<SocketAddr, &'static str> {
    let parsed = text.replacen("localhost:", "127.0.0.1:", 1).parse();
    parsed.map_err(|_| "expected an IP address and a port, as in 127.0.0.1:8750 or [::1]:8750")
}

pub fn run(arguments: Arguments) -> Result<Status, Error> {
    let token = Token::read(arguments.token_file.as_deref())?;
    let judging = arguments.judging;
    let settings = Settings {
        address: arguments.listen,
        access: Access::new(arguments.listen, arguments.public_host, token)?,
        database: arguments.database.path,
        advisories: judging.database.choice(),
        load_scanner: Box::new(move || {
            scanner(&judging).map_err(|error| failure::describe(&error))
        }),
        limits: Limits {
            timeout: Duration::from_secs(arguments.timeout.into()),
            memory_mib: arguments.memory,
        },
        max_upload_bytes: (arguments.max_upload as usize) << 20,
        queue: arguments.queue.into(),
        read_timeout: Duration::from_secs(arguments.read_timeout.into()),
    };
    serve::run(settings, |address| {
        writeln!(io::stdout(), "listening on http://{address}")
    })?;
    Ok(Status::Success)
}

/// An upload lies in no project, so only `--config` or the user's own policy is obeyed.
fn scanner(judging: &Judging<NoModel>) -> Result<Scanner, Error> {
    let builder = judging.builder(&[], None, None, Baseline::Obey(None))?;
    Ok(builder.for_marketplace().build()?)
}
