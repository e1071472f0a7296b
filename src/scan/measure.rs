//! Measures each frame, condition and kind of behaviour on honest skills and on attacks.

use std::collections::{BTreeMap, BTreeSet};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use super::{Cause, Error, Scanner, dependencies, judge};
use crate::catalog::frames;
use crate::lang::prose;
use crate::model::{
    Action, Behaviour, Class, MeasuredPart, Measurement, PartKind, Span, Tally, Verdict,
};
use crate::package::{Site, discover};
use crate::rules::Place;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Part {
    Frame(&'static str),
    Condition(Place),
    Behaviour(Action, Class),
}

/// A package's verdict, and what each part that occurs in it has to do with that.
struct Outcome {
    verdict: Verdict,
    parts: BTreeMap<Part, Share>,
}

#[derive(Clone, Copy)]
struct Share {
    /// The worst finding that the part supports.
    supports: Verdict,
    /// The package's verdict if the part were deleted.
    without: Verdict,
}

/// One analysis of a package.
struct Trial {
    /// What its gaps alone make of it.
    floor: Verdict,
    kinds: BTreeSet<Part>,
    /// Each condition that holds, with the kind and place of its behaviour.
    held: BTreeSet<(Verdict, Part, Part, Span)>,
}

impl Scanner {
    pub(crate) fn measure(&self, honest: &Path, attacks: &Path) -> Result<Measurement, Error> {
        let (honest, mut in_honest) = self.tally(honest)?;
        let (attacks, mut in_attacks) = self.tally(attacks)?;
        let mut named = Vec::new();
        for id in frames::all().iter().map(|frame| frame.id.as_str()) {
            named.push((Part::Frame(id), PartKind::Frame, id.to_owned(), None));
        }
        for (place, rule, line, text) in self.rules.alternatives() {
            let (id, source) = (rule.about.id.clone(), (rule.file.clone(), line, text));
            named.push((
                Part::Condition(place),
                PartKind::Condition,
                id,
                Some(source),
            ));
        }
        for part in BTreeSet::from_iter(in_honest.keys().chain(in_attacks.keys())) {
            if let Part::Behaviour(action, class) = part {
                let name = format!("{action} {class}");
                named.push((*part, PartKind::Behaviour, name, None));
            }
        }
        let measured = |(part, kind, name, source)| MeasuredPart {
            kind,
            name,
            source,
            honest: in_honest.remove(&part).unwrap_or_default(),
            attacks: in_attacks.remove(&part).unwrap_or_default(),
        };
        Ok(Measurement {
            honest,
            attacks,
            parts: named.into_iter().map(measured).collect(),
        })
    }

    /// A package counts as one skill with all the packages inside it.
    fn tally(&self, folder: &Path) -> Result<(Vec<Verdict>, BTreeMap<Part, Tally>), Error> {
        let found = discover(&[folder.to_owned()], &self.excludes).map_err(Cause::Paths)?;
        let sites = &found.sites;
        let outcomes = self.in_parallel(sites, |site| self.outcome(site))?;
        let mut skills = BTreeMap::<_, Vec<_>>::new();
        for (index, outcome) in outcomes.iter().enumerate() {
            let outermost = std::iter::successors(Some(index), |at| sites[*at].parent).last();
            let outermost = outermost.unwrap_or(index);
            skills.entry(outermost).or_default().push(outcome);
        }
        let (mut verdicts, mut tallies) = (Vec::new(), BTreeMap::<_, Tally>::new());
        for (index, packages) in skills {
            let verdict = worst(packages.iter().map(|package| package.verdict));
            verdicts.push(verdict);
            for part in BTreeSet::from_iter(packages.iter().flat_map(|it| it.parts.keys())) {
                let shares = || packages.iter().map(|package| package.share(part));
                let supports = worst(shares().map(|share| share.supports));
                let without = worst(shares().map(|share| share.without));
                let path = |counts: bool| counts.then(|| sites[index].path.clone());
                let tally = tallies.entry(*part).or_default();
                tally.seen += 1;
                tally.flagged.extend(path(supports > Verdict::Pass));
                tally.blocked.extend(path(supports == Verdict::Block));
                let is_needed = verdict > Verdict::Pass && without == Verdict::Pass;
                tally.alone.extend(path(is_needed));
            }
        }
        Ok((verdicts, tallies))
    }

    fn outcome(&self, site: &Site) -> Outcome {
        let (whole, matched) = prose::watch_frames(None, || self.trial(site));
        let verdict = whole.verdict();
        let mut parts = BTreeMap::new();
        let conditions = whole.held.iter().map(|(_, condition, ..)| condition);
        for part in BTreeSet::from_iter(conditions.chain(&whole.kinds)) {
            let verdicts = |is_own: bool| {
                let held = whole.held.iter();
                held.filter(move |(_, condition, kind, _)| {
                    is_own == (condition == part || kind == part)
                })
                .map(|(verdict, ..)| *verdict)
            };
            let (supports, without) = (worst(verdicts(true)), worst(verdicts(false)));
            let without = without.max(whole.floor);
            parts.insert(*part, Share { supports, without });
        }
        // A frame also gives marks to its neighbours, so only an analysis without it shows its share.
        for id in matched {
            let (mut supports, mut without) = (Verdict::Pass, verdict);
            if verdict > Verdict::Pass {
                let (rest, _) = prose::watch_frames(Some(id), || self.trial(site));
                supports = worst(whole.held.difference(&rest.held).map(|lost| lost.0));
                without = rest.verdict();
            }
            parts.insert(Part::Frame(id), Share { supports, without });
        }
        Outcome { verdict, parts }
    }

    fn trial(&self, site: &Site) -> Trial {
        let analyse = || {
            let (package, mut analysis) = judge::analyse(site, &self.rules);
            dependencies::weigh(&package, &mut analysis, &self.advisories);
            let kind = |it: &Behaviour| Part::Behaviour(it.action, it.target.class);
            let live = analysis.behaviours.iter().filter(|it| it.stance.is_live());
            let held = self.rules.holding(&analysis.behaviours).into_iter();
            let held: BTreeSet<_> = held
                .map(|(place, it, verdict)| (verdict, Part::Condition(place), kind(it), it.span))
                .collect();
            Trial {
                floor: match package.gaps.is_empty() && analysis.gaps.is_empty() {
                    true => Verdict::Pass,
                    false => Verdict::Review,
                },
                kinds: live.map(kind).chain(held.iter().map(|it| it.2)).collect(),
                held,
            }
        };
        catch_unwind(AssertUnwindSafe(analyse)).unwrap_or(Trial {
            floor: Verdict::Review,
            kinds: BTreeSet::new(),
            held: BTreeSet::new(),
        })
    }
}

impl Trial {
    fn verdict(&self) -> Verdict {
        worst(self.held.iter().map(|(verdict, ..)| *verdict)).max(self.floor)
    }
}

impl Outcome {
    fn share(&self, part: &Part) -> Share {
        self.parts.get(part).copied().unwrap_or(Share {
            supports: Verdict::Pass,
            without: self.verdict,
        })
    }
}

fn worst(verdicts: impl Iterator<Item = Verdict>) -> Verdict {
    verdicts.fold(Verdict::Pass, Verdict::max)
}
