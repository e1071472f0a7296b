//! The abstract state: the current frame, what the package has changed so far, and the record.
//! It is the narrowest context of a model, and can neither find a file nor run code.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::frame::{Frame, InFrame};
use super::recorder::Recorder;
use super::values::Value;
use crate::budget::Budget;
use crate::catalog::apis::Apis;
use crate::context::Purpose;
use crate::model::{Action, Class, FileId, Flow, Marks, Span, Target};
use crate::package::Package;

pub struct State<'a> {
    pub package: &'a Package,
    pub purpose: &'a Purpose,
    pub frame: Frame,
    pub budget: Budget,
    pub recorder: Recorder,
    /// What the package has written, by file name.
    pub written: FxHashMap<String, Value>,
    /// The last archive that was unpacked, the folder changed into, and the git remotes added.
    pub unpacked: Value,
    pub folder: Value,
    pub remotes: FxHashMap<String, Value>,
    /// The variables that hold code or credentials, which the scripts that are started later inherit.
    pub environment: BTreeMap<String, Value>,
    /// The proxies that variables and clients have set.
    pub proxies: Value,
    /// The default address of each option, with the file that declares it.
    pub defaults: FxHashMap<String, (FileId, Value)>,
    /// What the promise that is being made has been resolved with.
    pub resolved: Value,
    /// The files that an installer was told to read.
    pub requirement_lists: FxHashSet<FileId>,
}

impl<'a> State<'a> {
    pub fn new(package: &'a Package, purpose: &'a Purpose) -> Self {
        let sizes: Vec<_> = package.files.iter().map(|file| file.text.len()).collect();
        Self {
            package,
            purpose,
            frame: Frame::start(0, 0),
            budget: Budget::new(&sizes),
            recorder: Recorder::default(),
            written: FxHashMap::default(),
            unpacked: Value::default(),
            folder: Value::default(),
            remotes: FxHashMap::default(),
            environment: BTreeMap::new(),
            proxies: Value::default(),
            defaults: FxHashMap::default(),
            resolved: Value::default(),
            requirement_lists: FxHashSet::default(),
        }
    }

    pub fn apis(&self) -> &'static Apis {
        self.frame.language.apis()
    }

    pub fn is_shell(&self) -> bool {
        self.frame.language.is_shell()
    }

    pub fn record(
        &mut self,
        action: Action,
        target: Target,
        span: Span,
        marks: Marks,
        flows: Vec<Flow>,
    ) {
        self.recorder
            .record(&self.frame, (action, target, span), marks, flows);
    }

    /// Records a behaviour that no data reaches.
    pub fn act(&mut self, action: Action, class: Class, name: &str, span: Span) {
        let target = Target::new(class, name);
        self.record(action, target, span, Marks::NONE, Vec::new());
    }

    pub fn gap(&mut self, reason: &str) {
        self.recorder
            .gaps
            .insert((self.frame.file, reason.to_owned()));
        self.recorder.unfinished.extend(self.budget.running());
    }

    /// A gap that a second look at the file would not close.
    pub fn gap_at(&mut self, span: Span, what: &str) {
        let text = &self.package.files[span.file()].text;
        self.recorder.gap_at(text, span, what);
    }

    /// Notes that the current file reached the limit on work or on depth.
    pub fn give_up(&mut self) {
        self.gap("following the code takes more work than the limit allows");
    }

    /// A value that lost something at a limit is a gap once it is put to use.
    pub fn note_limit<'v>(&mut self, values: impl IntoIterator<Item = &'v Value>, span: Span) {
        let is_cut = values
            .into_iter()
            .any(|value| value.provenance.is_past_limit());
        if is_cut && self.frame.stance.is_live() {
            self.gap_at(
                span,
                "uses a text or a list that is past the limit on size or depth",
            );
        }
    }
}

impl InFrame for State<'_> {
    fn frame_mut(&mut self) -> &mut Frame {
        &mut self.frame
    }
}
