//! The worker process. It opens each package and archive first, so what they do to a parser
//! ends here.

use std::io;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::SystemTime;

use super::protocol::{
    Analysed, Counted, Duty, Order, Recipe, Reply, Setup, receive, receive_order, send,
};
use super::upload::StoredUpload;
use crate::advisory::Advisories;
use crate::audit::stamps::Traced;
use crate::audit::stored::{StoredSkill, to_json};
use crate::audit::{ENGINE, hash_of};
use crate::model::STACK_BYTES;
use crate::package::{Census, Opener, Site};
use crate::scan::Scanner;
use crate::source::fence;

/// Answers orders on standard input until that is closed.
pub fn serve() -> io::Result<()> {
    // A panic is caught and recorded. Its messages would only fill a pipe that nobody reads.
    std::panic::set_hook(Box::new(|_| {}));
    let mut input = io::stdin().lock();
    let setup: Setup = receive(&mut input)?;
    let (orders, received) = mpsc::channel();
    let worker = thread::Builder::new().stack_size(STACK_BYTES);
    worker.spawn(move || {
        let _ = std::panic::catch_unwind(move || work(setup, &received));
        std::process::exit(1);
    })?;
    // This thread only listens, so that even a hung worker ends when its parent does.
    while let Ok(order) = receive_order(&mut input) {
        let _ = orders.send(order);
    }
    Ok(())
}

fn work(setup: Setup, orders: &Receiver<(Order, Vec<u8>)>) -> io::Result<()> {
    let out = &mut io::stdout().lock();
    let (scanner, opener) = match prepare(setup) {
        Ok(ready) => ready,
        Err(cause) => return send(out, &Reply::<()>::Err(cause)),
    };
    send(out, &Reply::Ok(()))?;
    let (mut current, mut traced) = (None, None);
    for (order, bytes) in orders {
        match (order, &current) {
            (Order::Scout(archive), _) => {
                scanner.scout(&opener, archive);
                send(out, &Reply::Ok(()))?;
            }
            (Order::Count(address), _) => {
                traced = None;
                let site = opener.open(address, |folder| {
                    let tree = Arc::new(Traced::new(folder, SystemTime::now()));
                    Arc::<Traced>::clone(traced.insert(tree))
                });
                match site {
                    Ok(site) => {
                        let census = site.census();
                        let (content, digest) = (census.content.clone(), census.digest.clone());
                        send(out, &Reply::Ok(Counted { content, digest }))?;
                        current = Some((site, census));
                    }
                    Err(cause) => send(out, &Reply::<()>::Err(format!("cannot be read: {cause}")))?,
                }
            }
            (Order::Trace, _) => send(out, &Reply::Ok(traced.as_deref().and_then(Traced::trace)))?,
            (Order::LookAround(recipe), Some((site, census))) => {
                let files = site.surroundings(census, &recipe.outside);
                send(out, &Reply::Ok(with_advice(&files.hash, &scanner, &recipe)))?;
            }
            (Order::Analyse, Some((site, census))) => send(out, &analyse(&scanner, site, census))?,
            (Order::Upload { name, .. }, _) => {
                send(
                    out,
                    &Reply::Ok(StoredUpload::analyse(&scanner, &name, bytes)),
                )?;
            }
            (_, None) => return Err(io::ErrorKind::InvalidInput.into()),
        }
    }
    Ok(())
}

fn prepare(setup: Setup) -> Reply<(Scanner, Opener)> {
    if setup.engine != ENGINE {
        return Err("skillvet was replaced while it ran; run the command again".into());
    }
    let advisories = Advisories::open(&setup.advisories).map_err(|error| error.to_string())?;
    match setup.duty {
        Duty::Audit {
            advisories_identity,
        } if advisories_identity != advisories.identity() => {
            return Err("the OSV database changed during the audit; run it again to resume".into());
        }
        Duty::Audit { .. } => {}
        Duty::Uploads => {
            fence::raise(Vec::new());
            outlast_signals().map_err(|error| format!("cannot catch signals: {error}"))?;
        }
    }
    let ready = setup
        .blueprint
        .build(advisories)
        .map_err(|error| error.to_string())?;
    limit_memory(setup.memory_mib).map_err(|error| format!("cannot limit its memory: {error}"))?;
    Ok(ready)
}

/// A terminal or a service manager signals a server's workers too, and it needs them to finish.
fn outlast_signals() -> io::Result<()> {
    #[cfg(unix)]
    for signal in [libc::SIGINT, libc::SIGTERM, libc::SIGHUP] {
        signal_hook::flag::register(signal, Arc::default())?;
    }
    Ok(())
}

#[cfg(target_os = "linux")]
fn limit_memory(mebibytes: u32) -> io::Result<()> {
    use rlimit::Resource;
    // A core file for each crash would fill the disk with pieces of malware.
    rlimit::setrlimit(Resource::CORE, 0, 0)?;
    if mebibytes == 0 {
        return Ok(());
    }
    // The limit counts the whole stack, used or not.
    let wanted = (u64::from(mebibytes) << 20) + STACK_BYTES as u64;
    let (soft, hard) = rlimit::getrlimit(Resource::DATA)?;
    rlimit::setrlimit(Resource::DATA, wanted.min(soft), hard)
}

/// Other systems have no such limit, or do not enforce it.
#[cfg(not(target_os = "linux"))]
fn limit_memory(_: u32) -> io::Result<()> {
    Ok(())
}

fn analyse(scanner: &Scanner, site: &Site, census: &Census) -> Reply<Analysed> {
    let skill = scanner.judge_one(site);
    // Only a panic leaves no digest.
    if let (true, Some(gap)) = (skill.digest.is_empty(), skill.gaps.first()) {
        return Err(gap.reason.clone());
    }
    let facts = &skill.ledger.facts;
    let recipe = Recipe {
        folder_name: facts.is_named_by_folder,
        outside: facts.sought.iter().cloned().collect(),
        requirements: facts.requirements.clone(),
    };
    let surroundings = site.surroundings(census, &recipe.outside);
    Ok(Analysed {
        is_steady: census.matches(&surroundings, &skill),
        surroundings: with_advice(&surroundings.hash, scanner, &recipe),
        recipe,
        traits: to_json(
            &skill
                .ledger
                .traits
                .as_deref()
                .unwrap_or(&Default::default()),
        ),
        result: to_json(&StoredSkill::from(skill)),
    })
}

/// New advisories thus cost an analysis only where they say something new.
fn with_advice(files: &str, scanner: &Scanner, recipe: &Recipe) -> String {
    hash_of([files, &scanner.advice_on(&recipe.requirements)])
}
