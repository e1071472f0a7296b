//! The first stage of a run: finds or makes an analysis for every package.
//! Each thread here drives one worker process, and the calling thread is their watchdog.

mod process;
mod protocol;
mod scout;
mod serve;
mod upload;
mod uploads;
mod watchdog;

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Condvar, Mutex};
use std::thread;
use std::time::Duration;

use rustc_hash::FxHashMap;

pub use process::TOKEN_VARIABLE;
pub use scout::search;
pub use serve::serve;
pub use upload::Unpacked;
pub use uploads::{UploadError, UploadWorkers};

use super::plan::{Plan, Target};
use super::stamps::{Stamp, Stamps, Trace};
use super::store::{Analysis, Packed, PackedAnalysis, Store};
use super::stored::to_json;
use super::{AuditError, ENGINE, Request};
use crate::model::Traits;
use crate::package::Site;
use crate::scan::Scanner;
use crate::support::{hash_of, locked};
use process::{Failure, Worker};
use protocol::{Analysed, Counted, Order, Recipe, Setup};
use watchdog::{Slot, TICK};

/// What one package may cost. Zero means no limit.
#[derive(Debug, Clone, Copy)]
pub struct Limits {
    pub timeout: Duration,
    pub memory_mib: u32,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Tally {
    pub total: usize,
    pub analysed: usize,
    /// Unchanged, or identical to another.
    pub reused: usize,
    pub failed: usize,
}

impl Tally {
    pub fn done(self) -> usize {
        self.analysed + self.reused + self.failed
    }
}

/// Told how a run is going.
pub trait Watcher {
    /// Called often in a stage that counts skills, first with none done.
    fn progress(&mut self, stage: &'static str, done: usize, total: usize);
    /// A stage begins that counts nothing.
    fn stage(&mut self, name: &'static str);
    /// Something that the user should know before the next stage.
    fn announce(&mut self, line: &str);
}

pub enum Attempt {
    Analysed {
        /// That of a stored analysis.
        id: i64,
        stamp: Option<Stamp>,
    },
    /// Never stored as an analysis, so the next run tries again.
    Failed {
        reason: String,
        digest: Option<String>,
    },
}

/// An attempt for each of the plan's targets, and `None` for those of other shards.
pub fn analyse_all(
    scanner: &Scanner,
    plan: &Plan,
    store: &mut Store,
    request: &Request,
    watcher: &mut dyn Watcher,
) -> Result<(Vec<Option<Attempt>>, Tally), AuditError> {
    let total = plan.targets.iter().filter(|t| t.is_in_shard).count();
    let (setup, limits) = (Setup::for_audit(scanner, request), request.limits);
    // Without advisories no requirement is recorded, so no recipe could tell of new ones.
    let checks = if scanner.advisories().is_empty() {
        ""
    } else {
        "advisories"
    };
    let settings = hash_of([ENGINE, &setup.blueprint.identity(), checks]).to_string();
    let pool = Pool {
        plan,
        limits,
        stamps: Stamps::new(plan, scanner, &settings),
        stamped: match request.rehashes {
            true => FxHashMap::default(),
            false => store.stamps()?,
        },
        settings,
        setup,
        store: Mutex::new(store),
        next: AtomicUsize::new(0),
        claims: Claims::default(),
        tally: Mutex::new(Tally {
            total,
            ..Tally::default()
        }),
    };
    let slots: Vec<_> = (0..scanner.jobs().min(total))
        .map(|_| Slot::default())
        .collect();
    let mut attempts: Vec<_> = plan.targets.iter().map(|_| None).collect();
    let tally = || *locked(&pool.tally);
    watcher.progress("Auditing", tally().done(), total);
    thread::scope(|scope| {
        // Each thread drops its sender as it ends.
        let (working, idle) = mpsc::channel::<()>();
        let threads = slots.iter().map(|slot| {
            let (pool, working) = (&pool, working.clone());
            scope.spawn(move || {
                let _working = working;
                pool.drive(slot).inspect_err(|_| pool.stop())
            })
        });
        let threads: Vec<_> = threads.collect();
        drop(working);
        while idle.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
            slots
                .iter()
                .for_each(|slot| slot.tick(TICK, limits.timeout));
            watcher.progress("Auditing", tally().done(), total);
        }
        for thread in threads {
            let done = thread
                .join()
                .unwrap_or_else(|bug| std::panic::resume_unwind(bug));
            for (index, attempt) in done? {
                attempts[index] = Some(attempt);
            }
        }
        Ok::<_, AuditError>(())
    })?;
    watcher.progress("Auditing", tally().done(), total);
    Ok((attempts, tally()))
}

struct Pool<'a> {
    plan: &'a Plan,
    limits: Limits,
    /// The identity of the engine and its settings.
    settings: String,
    setup: Setup,
    stamps: Stamps<'a>,
    /// The last run's analyses and stamps, by path.
    stamped: FxHashMap<String, (i64, Stamp)>,
    store: Mutex<&'a mut Store>,
    /// The index of the next target.
    next: AtomicUsize,
    claims: Claims,
    tally: Mutex<Tally>,
}

/// Trouble with one package, or with the whole run.
enum RequestError {
    Package(Failure),
    Run(AuditError),
}

impl From<Failure> for RequestError {
    fn from(failure: Failure) -> Self {
        Self::Package(failure)
    }
}

impl From<AuditError> for RequestError {
    fn from(error: AuditError) -> Self {
        Self::Run(error)
    }
}

impl Pool<'_> {
    fn stop(&self) {
        self.next.store(self.plan.targets.len(), Relaxed);
    }

    fn drive(&self, slot: &Slot) -> Result<Vec<(usize, Attempt)>, AuditError> {
        let (mut attempts, mut idle) = (Vec::new(), None);
        loop {
            let index = self.next.fetch_add(1, Relaxed);
            match self.plan.targets.get(index) {
                None => return Ok(attempts),
                Some(target) if !target.is_in_shard => {}
                Some(target) => {
                    let settle = || self.settle(target, slot, &mut idle);
                    attempts.push((index, self.unchanged(target).map_or_else(settle, Ok)?));
                }
            }
        }
    }

    /// The last run's analysis, if its stamp holds. No worker is needed, since no file is opened.
    fn unchanged(&self, target: &Target) -> Option<Attempt> {
        let (id, stamp) = self.stamped.get(&target.path)?;
        self.stamps.holds(target, stamp).then(|| {
            locked(&self.tally).reused += 1;
            let (id, stamp) = (*id, Some(stamp.clone()));
            Attempt::Analysed { id, stamp }
        })
    }

    fn settle(
        &self,
        target: &Target,
        slot: &Slot,
        idle: &mut Option<Worker>,
    ) -> Result<Attempt, AuditError> {
        let (site, is_fresh) = (&target.site, idle.is_none());
        let start = || Worker::start(slot, &self.setup, self.limits);
        let mut worker = idle.take().map_or_else(start, Ok)?;
        let (failure, digest) = match worker.ask::<Counted>(&Order::Count(site.address())) {
            Ok(counted) => match self.find_or_analyse(site, &counted, &mut worker) {
                Ok((id, recipe)) => {
                    // The analysis is stored, so a worker that dies now costs only the stamp.
                    let trace = worker.ask::<Option<Trace>>(&Order::Trace);
                    *idle = trace.is_ok().then_some(worker);
                    let stamp = trace
                        .ok()
                        .flatten()
                        .zip(recipe)
                        .and_then(|(trace, recipe)| {
                            (self.stamps).make(target, &trace, !recipe.requirements.is_empty())
                        });
                    return Ok(Attempt::Analysed { id, stamp });
                }
                Err(RequestError::Run(error)) => return Err(error),
                Err(RequestError::Package(failure)) => (failure, counted.digest),
            },
            // It may have died between two packages, which is no fault of this one.
            Err(failure) if !is_fresh && !failure.is_timeout => {
                drop(worker);
                return self.settle(target, slot, idle);
            }
            Err(failure) => (failure, None),
        };
        locked(&self.tally).failed += 1;
        let reason = failure.reason;
        Ok(Attempt::Failed { reason, digest })
    }

    /// Returns the id of the analysis, and its recipe if it may be used again.
    fn find_or_analyse(
        &self,
        site: &Site,
        counted: &Counted,
        worker: &mut Worker,
    ) -> Result<(i64, Option<Recipe>), RequestError> {
        let content = hash_of([&*self.settings, &counted.content]);
        let spelled = content.to_hex();
        let key = |recipe: &Recipe, surroundings: &str| {
            let folder = recipe.folder_name.then(|| site.folder_name());
            let folder = folder.unwrap_or_default();
            let around = if recipe.has_surroundings() {
                surroundings
            } else {
                ""
            };
            hash_of([&*spelled, &to_json(recipe), &folder, around])
        };
        let _claim = self.claims.take(&spelled);
        let recipes = locked(&self.store).recipes(&content)?;
        for recipe in recipes
            .iter()
            .flat_map(|r| serde_json::from_str::<Recipe>(r))
        {
            let surroundings = match recipe.has_surroundings() {
                true => worker.ask(&Order::LookAround(recipe.clone()))?,
                false => String::new(),
            };
            let known = locked(&self.store).find_analysis(&key(&recipe, &surroundings))?;
            if let Some(id) = known {
                locked(&self.tally).reused += 1;
                return Ok((id, Some(recipe)));
            }
        }
        let made: Analysed = worker.ask(&Order::Analyse)?;
        let analysis = Analysis {
            key: (made.is_steady).then(|| key(&made.recipe, &made.surroundings)),
            content,
            recipe: Packed::new(&to_json(&made.recipe)),
            packed: PackedAnalysis {
                traits_version: Traits::VERSION,
                traits: Packed::new(&made.traits),
                result: Packed::new(&made.result),
            },
        };
        let id = locked(&self.store).save_analysis(analysis)?;
        locked(&self.tally).analysed += 1;
        Ok((id, made.is_steady.then_some(made.recipe)))
    }
}

/// The contents that are being worked on, so that an identical package waits for the result.
#[derive(Default)]
struct Claims {
    held: Mutex<BTreeSet<String>>,
    released: Condvar,
}

struct Claim<'a>(&'a Claims, &'a str);

impl Claims {
    fn take<'a>(&'a self, content: &'a str) -> Claim<'a> {
        let is_held = |held: &mut BTreeSet<String>| !held.insert(content.to_owned());
        drop(self.released.wait_while(locked(&self.held), is_held));
        Claim(self, content)
    }
}

impl Drop for Claim<'_> {
    fn drop(&mut self) {
        locked(&self.0.held).remove(self.1);
        self.0.released.notify_all();
    }
}
