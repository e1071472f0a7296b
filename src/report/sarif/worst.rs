//! SARIF for more skills than fit in memory: only the findings that the log has room for are kept.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::{self, Write};

use super::{MAX_RESULTS, log, notification, overflow, set_aside_note};
use crate::model::{Confidence, Finding, Ledger, Report, Severity, Skill, Verdict};
use crate::report::RuleIndex;
use crate::report::escape::write_json;
use crate::report::words::marks;

type Strength = (Verdict, Severity, Confidence);

pub struct Worst {
    /// Its skills have lost all but their paths and gaps.
    report: Report,
    /// Worst first, and then by the skill's index and the fold's.
    kept: BTreeMap<(Reverse<Strength>, usize, usize), Vec<Finding>>,
    left_out: Vec<Verdict>,
    set_aside: usize,
}

impl Worst {
    pub fn new(frame: Report) -> Self {
        Self {
            report: frame,
            kept: BTreeMap::new(),
            left_out: Vec::new(),
            set_aside: 0,
        }
    }

    pub fn add(&mut self, mut skill: Skill) {
        if skill.findings.is_empty() && skill.gaps.is_empty() && skill.repeats_omitted == 0 {
            self.set_aside += skill.ledger.set_aside.len();
            return;
        }
        for (index, fold) in marks(&skill).into_iter().enumerate() {
            let place = (
                Reverse(fold.first.strength()),
                self.report.skills.len(),
                index,
            );
            self.kept.insert(place, fold.each().cloned().collect());
            if self.kept.len() > MAX_RESULTS {
                let mildest = self.kept.pop_last();
                self.left_out
                    .extend(mildest.map(|((Reverse((verdict, ..)), ..), _)| verdict));
            }
        }
        skill.findings = Vec::new();
        self.set_aside += skill.ledger.set_aside.len();
        (skill.capabilities, skill.ledger) = (Vec::new(), Ledger::default());
        self.report.skills.push(skill);
    }

    pub fn write(
        mut self,
        out: &mut dyn Write,
        rules: &RuleIndex,
        remarks: &[String],
    ) -> io::Result<()> {
        for ((_, skill, _), findings) in self.kept {
            self.report.skills[skill].findings.extend(findings);
        }
        let mut log = log(&self.report, rules, MAX_RESULTS);
        self.left_out.sort_by_key(|verdict| Reverse(*verdict));
        let remarks = remarks.iter().map(|text| notification("warning", text));
        let more = set_aside_note(self.set_aside).into_iter();
        let more = more
            .chain(overflow(&self.left_out, MAX_RESULTS))
            .chain(remarks);
        let invocations = log.runs.iter_mut().flat_map(|run| &mut run.invocations);
        if let Some(invocation) = invocations.flatten().next() {
            let notifications = invocation
                .tool_execution_notifications
                .get_or_insert_default();
            notifications.extend(more);
        }
        write_json(out, &log)
    }
}
