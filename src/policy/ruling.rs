//! Applies a policy to a judged package, and keeps track of which entries were needed.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::Path;

use super::Policy;
use super::file::{LastDay, Level, Suppress};
use super::scope::{PathGlob, location_of};
use crate::model::{
    Finding, Notice, NoticeKind, PolicyUse, Skill, Suppression, Suppressor, Verdict,
};
use crate::rules::advice::suggestion;

/// The entries that matched something.
#[derive(Default)]
pub struct Usage {
    /// By where each starts in the policy file.
    entries: BTreeSet<usize>,
    baseline: BTreeSet<(String, String)>,
    /// The line and text of each path that missed something only by its letter case.
    miscased: BTreeSet<(usize, String)>,
    /// The text of each glob in `skills` that matched a skill.
    skill_globs: BTreeSet<String>,
}

impl Policy {
    pub fn apply(&self, skill: &mut Skill, usage: &mut Usage) {
        self.note_miscased(skill, usage);
        for (_, glob) in self.skill_globs() {
            if glob.covers_skill(&self.anchors, &skill.ledger.location) {
                usage.skill_globs.insert(glob.pattern().to_owned());
            }
        }
        for gap in std::mem::take(&mut skill.gaps) {
            match self.acceptance(skill, skill.entry(&gap.file, gap.member.as_deref()), usage) {
                Some(_) if !gap.is_unjudged() => skill.ledger.excused_gaps.push(gap),
                _ => skill.gaps.push(gap),
            }
        }
        let findings = std::mem::take(&mut skill.findings);
        self.admit(skill, findings, usage);
        self.admit(skill, self.feeds.findings(skill), usage);
        self.admit(skill, self.capability_findings(skill), usage);
        // The tier rests on all that came before, and its caps cannot feed back into it.
        skill.ledger.trust = self.trust(skill);
        self.admit(skill, self.tier_findings(skill), usage);
    }

    /// Each glob of each capability rule, with where its entry starts.
    fn skill_globs(&self) -> impl Iterator<Item = (Range<usize>, &PathGlob)> {
        self.restrictions.iter().flat_map(|entry| {
            let globs = entry.rule.skills.iter().flatten();
            globs.map(|glob| (entry.span.clone(), glob))
        })
    }

    /// Windows and macOS forgive such a path, so its author expects it to match.
    fn note_miscased(&self, skill: &Skill, usage: &mut Usage) {
        let mut note = |span, glob: &PathGlob, location: &Path| {
            if glob.misses_by_case(&self.anchors, location) {
                let key = (self.document.line(span), glob.pattern().to_owned());
                usage.miscased.insert(key);
            }
        };
        let folder = &skill.ledger.location;
        for (span, glob) in self.skill_globs() {
            note(span, glob, folder);
        }
        for entry in &self.settings.provenance {
            let globs = entry.get_ref().path.iter();
            globs.for_each(|glob| note(entry.span(), glob, folder));
        }
        for entry in &self.settings.suppress {
            let path = &entry.get_ref().path;
            let findings = skill.findings.iter().filter(|f| entry.get_ref().names(f));
            for file in findings.filter_map(|f| location_of(skill, skill.entry_at(&f.location))) {
                path.iter().for_each(|glob| note(entry.span(), glob, &file));
            }
        }
    }

    fn admit(&self, skill: &mut Skill, findings: Vec<Finding>, usage: &mut Usage) {
        for mut finding in findings {
            let level = self.settings.levels.get(finding.rule.as_str());
            finding.ruling.level = match level {
                Some(Level::Note) => Some(Verdict::Pass),
                Some(Level::Review) => Some(Verdict::Review),
                Some(Level::Block) => Some(Verdict::Block),
                Some(Level::Off) | None => None,
            };
            let is_off = level == Some(&Level::Off);
            finding.ruling.suppression = self
                .suppression(skill, &finding, usage)
                .or_else(|| is_off.then(|| because(Suppressor::Level, "the rule is switched off")));
            match finding.ruling.suppression {
                Some(_) => skill.ledger.set_aside.push(finding),
                None => {
                    let counts = finding.verdict() > Verdict::Pass;
                    finding.ruling.entry = counts.then(|| self.entry_for(skill, &finding).into());
                    skill.findings.push(finding);
                }
            }
        }
        skill.settle();
    }

    fn suppression(
        &self,
        skill: &Skill,
        finding: &Finding,
        usage: &mut Usage,
    ) -> Option<Suppression> {
        let identity = &finding.identity;
        let accepted = identity
            .is_opaque
            .then(|| self.acceptance(skill, skill.entry_at(&finding.location), usage));
        let mut found = accepted.flatten();
        // Every entry that matches is in use, even where an earlier one would do.
        for entry in &self.settings.suppress {
            let suppress = entry.get_ref();
            if self.holds(suppress.expires) && self.covers(suppress, skill, finding) {
                usage.entries.insert(entry.span().start);
                // The fingerprint of opaque content is made from its digest.
                let is_exact = suppress.digest.is_some() || suppress.fingerprint.is_some();
                let by = match is_exact && identity.is_opaque {
                    true => Suppressor::Acceptance,
                    false => Suppressor::Entry,
                };
                if found.is_none() || by == Suppressor::Acceptance {
                    found = Some(because(by, &suppress.reason.0));
                }
            }
        }
        if let Some(key) = self
            .baseline
            .as_ref()
            .and_then(|known| known.entry_for(skill, finding))
        {
            usage.baseline.insert(key);
            found.get_or_insert_with(|| because(Suppressor::Baseline, "it is in the baseline"));
        }
        let is_trusted = |host: &str| self.settings.trusted_hosts.iter().any(|t| t.matches(host));
        let hosts = identity.hosts.iter().map(String::as_str);
        if !identity.hosts.is_empty() && hosts.chain(identity.detours()).all(is_trusted) {
            found.get_or_insert_with(|| because(Suppressor::TrustedHost, "its host is trusted"));
        }
        found
    }

    /// The whole flow must be in scope, or any file could feed secrets to a suppressed uploader.
    /// So must whatever a change has put it to use. A fingerprint covers the sources itself.
    fn covers(&self, entry: &Suppress, skill: &Skill, finding: &Finding) -> bool {
        let is_in_scope = |file: &str| {
            let by_path = entry.path.as_ref().is_none_or(|glob| {
                let folder = || {
                    entry
                        .fingerprint
                        .as_ref()
                        .map(|_| skill.ledger.location.clone())
                };
                let place = location_of(skill, file).or_else(folder);
                place.is_some_and(|at| glob.covers(&self.anchors, &at))
            });
            by_path
                && entry
                    .digest
                    .as_ref()
                    .is_none_or(|digest| digest.covers(skill, file))
        };
        let mut files = finding
            .identity
            .files
            .iter()
            .filter(|_| entry.fingerprint.is_none())
            .map(String::as_str)
            .chain([skill.entry_at(&finding.location)]);
        let is_as_accepted = match (&entry.fingerprint, &entry.path) {
            (Some(_), _) => finding.identity.goes_only_via(entry.via.as_deref()),
            (None, Some(glob)) => {
                let mut users = finding.ruling.put_to_use_by.iter();
                users.all(|file| glob.covers(&self.anchors, file))
            }
            (None, None) => true,
        };
        entry.names(finding)
            && is_as_accepted
            && entry.verdict.is_none_or(|most| finding.verdict() <= most)
            && entry
                .exposure
                .is_none_or(|most| finding.identity.exposure <= most)
            && files.all(is_in_scope)
    }

    fn acceptance(&self, skill: &Skill, file: &str, usage: &mut Usage) -> Option<Suppression> {
        let entry = self.settings.accept.iter().find(|entry| {
            self.holds(entry.get_ref().expires) && entry.get_ref().digest.covers(skill, file)
        })?;
        usage.entries.insert(entry.span().start);
        Some(because(Suppressor::Acceptance, &entry.get_ref().reason.0))
    }

    fn holds(&self, expires: Option<LastDay>) -> bool {
        expires.is_none_or(|LastDay(day)| self.today <= day)
    }

    /// Where the policy came from, and what in it is stale. When `skills` are only those that
    /// changed, an entry counts as unused only if its path lies inside one of them.
    pub fn account(&self, usage: &Usage, skills: &[Skill], is_partial: bool) -> PolicyUse {
        let is_in_view = |pattern: Option<&str>| {
            let holds_it = |skill: &Skill| {
                let folder = self.anchors.name(&skill.ledger.location);
                pattern.is_some_and(|path| Path::new(path).starts_with(folder))
            };
            !is_partial || skills.iter().any(holds_it)
        };
        let suppressions = self.settings.suppress.iter().map(|entry| {
            let Suppress {
                rule,
                path,
                expires,
                ..
            } = entry.get_ref();
            let path = path.as_ref().map(PathGlob::pattern);
            let rule = rule.as_ref().map_or("a finding", |rule| rule.get_ref());
            (
                entry.span(),
                format!("the suppression of {rule}"),
                *expires,
                !crate::llm::is_own_rule(rule)
                    && !super::reputation::is_own_rule(rule)
                    && (is_partial || !super::additions::is_own_rule(rule))
                    && is_in_view(path),
            )
        });
        let acceptances = self.settings.accept.iter().map(|entry| {
            (
                entry.span(),
                "the accepted digest".to_owned(),
                entry.get_ref().expires,
                is_in_view(None),
            )
        });

        let mut account = self.provenance.clone();
        for (span, what, expires, was_tried) in suppressions.chain(acceptances) {
            let (kind, state) = match expires {
                Some(LastDay(day)) if !self.holds(expires) => {
                    (NoticeKind::Expired, format!("expired on {day}"))
                }
                _ if !usage.entries.contains(&span.start) && was_tried => (
                    NoticeKind::Unused,
                    "matches nothing that was scanned".to_owned(),
                ),
                _ => continue,
            };
            let (file, line) = (&self.document.name, self.document.line(span));
            let message = format!("{file}:{line}: {what} {state}");
            account.notices.push(Notice { kind, message });
        }
        for (span, glob) in self.skill_globs() {
            let (file, line) = (&self.document.name, self.document.line(span));
            let pattern = glob.pattern();
            if usage.skill_globs.contains(pattern)
                || usage.miscased.contains(&(line, pattern.to_owned()))
                || is_partial && glob.has_a_start(&self.anchors)
            {
                continue;
            }
            let folders = skills
                .iter()
                .map(|skill| self.anchors.name(&skill.ledger.location));
            let folders: Vec<_> = folders.collect();
            let names: Vec<_> = folders.iter().map(String::as_str).collect();
            let by_name = names
                .iter()
                .find(|name| name.ends_with(&format!("/{pattern}")));
            let advice = by_name.map(|name| format!("did you mean `{name}`?"));
            let advice = advice.or_else(|| suggestion(pattern, &names));
            let advice = advice.unwrap_or("it is a folder's path from the policy file".into());
            account.notices.push(Notice {
                kind: NoticeKind::Unused,
                message: format!(
                    "{file}:{line}: `{pattern}` in `skills` matches no skill that was scanned; {advice}"
                ),
            });
        }
        for (line, pattern) in &usage.miscased {
            let file = &self.document.name;
            account.notices.push(Notice {
                kind: NoticeKind::NotApplied,
                message: format!(
                    "{file}:{line}: `{pattern}` was not applied to a path that differs in letter case"
                ),
            });
        }
        let stale = skills.iter().map(|skill| self.stale_entries(usage, skill));
        account.note_stale_baseline(stale.sum());
        account
    }

    /// How many of the baseline's entries for `skill` matched nothing.
    pub fn stale_entries(&self, usage: &Usage, skill: &Skill) -> usize {
        let entries = self.baseline.iter().flat_map(|all| all.entries_of(skill));
        entries.filter(|key| !usage.baseline.contains(key)).count()
    }
}

impl Suppress {
    fn names(&self, finding: &Finding) -> bool {
        let (mut rules, mut fingerprints) = (self.rule.iter(), self.fingerprint.iter());
        rules.all(|rule| *rule.get_ref() == finding.rule)
            && fingerprints.all(|own| own.0 == finding.fingerprint)
    }
}

impl PolicyUse {
    pub fn note_stale_baseline(&mut self, entries: usize) {
        let stale = match entries {
            0 => return,
            1 => "1 entry no longer matches".to_owned(),
            count => format!("{count} entries no longer match"),
        };
        self.notices.extend(self.baseline.iter().map(|file| Notice {
            kind: NoticeKind::Unused,
            message: format!("{file}: {stale}"),
        }));
    }
}

fn because(by: Suppressor, reason: &str) -> Suppression {
    let reason = reason.to_owned();
    Suppression { by, reason }
}
