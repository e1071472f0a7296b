//! The one record of what a package does, and of what could not be followed.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use super::frame::Frame;
use super::values::{Carrying, NAMED_TAINTS_PER_CLASS, Value};
use crate::budget;
use crate::model::{
    Action, Behaviour, FileId, Flow, Hop, MAX_DECODED_BYTES, Mark, Marks, Span, Stance, Target,
};

/// About the memory that each of these takes, with the slack in the tables that hold them.
const BEHAVIOUR_BYTES: usize = 512;
const FLOW_BYTES: usize = 128;
const HOP_BYTES: usize = 2 * size_of::<Hop>();

#[derive(Default)]
pub struct Recorder {
    pub behaviours: Vec<Behaviour>,
    recorded: FxHashMap<(Action, Target, Span, bool), usize>,
    /// The reads and requests whose data reaches the output.
    printed: FxHashSet<Span>,
    pub contacts: Contacts,
    pub gaps: BTreeSet<(FileId, String)>,
    /// The files that reached a limit as they ran.
    pub unfinished: BTreeSet<FileId>,
    /// Each file that runs, imports or orders followed another, with that one.
    pub starts: BTreeSet<(FileId, FileId)>,
    /// The files whose text was given to a POSIX shell, whatever their kind.
    pub run_by_shell: BTreeSet<FileId>,
}

/// The hosts that no rule judges, and the whole addresses behind all hosts.
#[derive(Default)]
pub struct Contacts {
    pub unjudged: Vec<Behaviour>,
    pub known: FxHashSet<(Target, Span, Stance)>,
    /// Each address as it is spelled, by the place that uses it and its host.
    pub addresses: BTreeSet<(Span, String, String)>,
}

impl Recorder {
    /// Records a behaviour. One that is met again, by another route, is merged with the first.
    pub fn record(
        &mut self,
        frame: &Frame,
        (action, target, span): (Action, Target, Span),
        marks: Marks,
        flows: Vec<Flow>,
    ) {
        let marks = frame.marks | marks;
        // What a file holds is there whoever runs it.
        let route = frame.route.as_ref().filter(|_| action != Action::Contain);
        let route = || route.map_or_else(Vec::new, |route| route.hops());
        let decoded = || {
            let plain = frame.decoded.as_deref()?;
            Some(plain[..plain.floor_char_boundary(MAX_DECODED_BYTES)].to_owned())
        };
        let key = (action, target.clone(), span, frame.stance.is_live());
        let index = *self.recorded.entry(key).or_insert(self.behaviours.len());
        let weigh = |flow: &Flow| FLOW_BYTES + flow.hops.len() * HOP_BYTES;
        let Some(known) = self.behaviours.get_mut(index) else {
            let (route, decoded) = (route(), decoded());
            let texts = 2 * target.name.len() + decoded.as_ref().map_or(0, String::len);
            let steps = route.len() * HOP_BYTES + flows.iter().map(weigh).sum::<usize>();
            budget::keep(BEHAVIOUR_BYTES + texts + steps);
            return self.behaviours.push(Behaviour {
                flows,
                route,
                decoded,
                ..Behaviour::new(action, target, span, frame.stance, marks)
            });
        };
        if frame.stance < known.stance || marks.signals().count() > known.marks.signals().count() {
            known.route = route();
        }
        // A mark that softens holds only if it holds on every route.
        let softening = Mark::Documentation
            | Mark::Snippet
            | Mark::Aside
            | Mark::Consented
            | Mark::Inferred
            | Mark::Loose
            | Mark::Disowned
            | Mark::TestCase;
        known.marks =
            (known.marks | marks).without(softening) | known.marks.only(marks).only(softening);
        known.stance = known.stance.min(frame.stance);
        known.decoded = known.decoded.take().or_else(decoded);
        for flow in flows {
            let is_same = |old: &Flow| {
                old.source == flow.source
                    && old.authenticates == flow.authenticates
                    && old.origin == flow.origin
            };
            // What a rule can tell apart is counted apart, so that none crowds out another.
            let kind = |of: &Flow| (of.source.class, of.authenticates, of.origin);
            let alike = known.flows.iter().filter(|old| kind(old) == kind(&flow));
            if alike.count() <= NAMED_TAINTS_PER_CLASS && !known.flows.iter().any(is_same) {
                budget::keep(weigh(&flow));
                known.flows.push(flow);
            }
        }
    }

    /// Notes where the data in `output` came from.
    pub fn note_printed(&mut self, output: &Value) {
        let shown = output.carried(Carrying::Data).filter(|it| it.is_legible());
        self.printed.extend(shown.map(|taint| taint.trail.start()));
    }

    /// The behaviours, with the marks that only later code could give them.
    pub fn take_behaviours(&mut self) -> Vec<Behaviour> {
        let mut behaviours = std::mem::take(&mut self.behaviours);
        for own in &mut behaviours {
            let yields = matches!(own.action, Action::Read | Action::Fetch | Action::Send);
            let is_printed = yields && self.printed.contains(&own.span);
            own.marks = own.marks.with_if(is_printed, Mark::Printed);
        }
        behaviours
    }

    /// One gap for each file and cause is enough to have it looked at. `text` is the file's.
    pub fn gap_at(&mut self, text: &str, span: Span, what: &str) {
        let text = text.as_bytes();
        let before = text.get(..span.range().start).unwrap_or_default();
        budget::take_steps(before.len() / 1024);
        let mut own = self
            .gaps
            .range((span.file(), String::new())..(span.file() + 1, String::new()));
        if !own.any(|(_, known)| known.ends_with(what)) {
            let line = memchr::memchr_iter(b'\n', before).count() + 1;
            self.gaps
                .insert((span.file(), format!("line {line} {what}")));
        }
    }
}
