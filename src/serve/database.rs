//! The audit's database as it is now. What is slow to make from it is kept until it changes.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex};

use axum::body::Bytes;

use super::log::log;
use super::rejection::Rejection;
use crate::audit::{
    self, Audit, AuditError, Decided, Filter, Marketplace, Monitor, Overview, Resolution, Revision,
};
use crate::report::RuleIndex;
use crate::report::audit::html;
use crate::report::html::Delivery;
use crate::support::locked;

/// Each revision is read before what is made from it, so a change in between only costs a repeat.
pub struct Database {
    pub path: PathBuf,
    monitor: Mutex<Monitor>,
    marketplace: Mutex<(Revision, Arc<Marketplace>)>,
    /// Held while the marketplace is loaded, so that uploads wait for one load together.
    loading: Mutex<()>,
    /// Until a decision is acknowledged, uploads may be judged without it, and so need not wait.
    is_deciding: AtomicBool,
    page: Mutex<Option<(Revision, Bytes)>>,
}

impl Database {
    pub fn open(path: &Path) -> Result<Self, AuditError> {
        let mut monitor = Monitor::open(path)?;
        let loaded = (monitor.revision()?, Arc::new(audit::marketplace(path)?));
        Ok(Self {
            path: path.to_owned(),
            monitor: Mutex::new(monitor),
            marketplace: Mutex::new(loaded),
            loading: Mutex::default(),
            is_deciding: AtomicBool::default(),
            page: Mutex::default(),
        })
    }

    pub fn revision(&self) -> Result<Revision, AuditError> {
        locked(&self.monitor).revision()
    }

    /// With every decision that was acknowledged before the call.
    pub fn marketplace(&self) -> Result<Arc<Marketplace>, AuditError> {
        if !self.is_deciding.load(SeqCst) {
            self.refresh()?;
        }
        Ok(Arc::clone(&locked(&self.marketplace).1))
    }

    fn refresh(&self) -> Result<(), AuditError> {
        let _loading = locked(&self.loading);
        let revision = self.revision()?;
        if !locked(&self.marketplace).0.has_results_of(revision) {
            let loaded = (revision, Arc::new(audit::marketplace(&self.path)?));
            // The old one is freed after the lock is let go.
            let _old = std::mem::replace(&mut *locked(&self.marketplace), loaded);
        }
        Ok(())
    }

    /// Returns once the decision is on disk, and holds for uploads. Call it from one thread at a time.
    pub fn decide(&self, resolution: &Resolution) -> Result<Decided, AuditError> {
        // Another process's decision must not be held back while this one waits for the lock.
        self.refresh()?;
        let _deciding = Raised::new(&self.is_deciding);
        let decided = audit::decide(&self.path, resolution)?;
        if let Err(error) = self.refresh() {
            log(&format!(
                "a decision is recorded, but cannot be read back: {error}"
            ));
        }
        Ok(decided)
    }

    /// The dashboard.
    pub fn page(&self) -> Result<Bytes, Rejection> {
        let mut kept = locked(&self.page);
        let revision = self.revision()?;
        let current = kept.take().filter(|(made_at, _)| *made_at == revision);
        let page = current.map_or_else(|| self.render(), |(_, page)| Ok(page))?;
        *kept = Some((revision, page.clone()));
        Ok(page)
    }

    fn render(&self) -> Result<Bytes, Rejection> {
        let audit = Audit::open(&self.path)?;
        let overview = Overview::new(&audit, &Filter::default())?;
        let (rules, mut page) = (RuleIndex::new(&audit.rules), Vec::new());
        html::write(&mut page, &overview, &rules, Delivery::Served).map_err(Rejection::internal)?;
        Ok(page.into())
    }
}

/// Keeps a flag set until it is dropped, by a panic too.
struct Raised<'a>(&'a AtomicBool);

impl<'a> Raised<'a> {
    fn new(flag: &'a AtomicBool) -> Self {
        flag.store(true, SeqCst);
        Self(flag)
    }
}

impl Drop for Raised<'_> {
    fn drop(&mut self) {
        self.0.store(false, SeqCst);
    }
}
