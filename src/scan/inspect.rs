//! Shows a package as the rules see it: every behaviour, and what fires on it.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};

use super::evidence::{Evidence, one_line, whole_words};
use super::{Error, Scanner, dependencies, judge};
use crate::model::{
    Behaviour, Class, Flow, Hop, InspectedBehaviour, InspectedFlow, InspectedHit, InspectedHop,
    InspectedPackage, Inspection, Mark, Nearest, Skill, Target,
};
use crate::package::{Package, Site};
use crate::rules::{Hit, RuleSet, WRONG_ACTION};
use crate::source::Source;

/// How many of the behaviours that a rule does not match are shown for it.
const NEAREST: usize = 5;

impl Scanner {
    /// With `rule`, keeps to the behaviours that it matches or comes nearest to.
    pub(crate) fn inspect(&self, source: &Source, rule: Option<&str>) -> Result<Inspection, Error> {
        let found = self.find(std::slice::from_ref(source))?;
        let sites: Vec<_> = found.sites.iter().collect();
        Ok(Inspection {
            rule: rule.map(str::to_owned),
            packages: self.in_parallel(&sites, |site| self.inspect_one(site, rule))?,
            gaps: found.gaps,
        })
    }

    fn inspect_one(&self, site: &Site, rule: Option<&str>) -> InspectedPackage {
        let inspect = || {
            let (package, mut analysis) = judge::analyse(site, &self.rules);
            dependencies::weigh(&package, &mut analysis, &self.advisories);
            let shown = behaviours(&package, &analysis.behaviours, &self.rules, rule);
            let omitted = analysis.behaviours.len() - shown.len();
            (
                judge::judge(&package, analysis, &self.rules),
                shown,
                omitted,
            )
        };
        let (mut skill, behaviours, omitted): (Skill, _, _) =
            catch_unwind(AssertUnwindSafe(inspect))
                .unwrap_or_else(|_| (judge::crashed(site), Vec::new(), 0));
        skill.ledger.archive = site.archive_name();
        skill.name_real_files();
        InspectedPackage {
            path: skill.path,
            verdict: skill.verdict,
            behaviours,
            omitted,
            gaps: skill.gaps,
        }
    }
}

/// All of them by place; or those that `rule` matches, and then the few nearest to matching.
pub fn behaviours(
    package: &Package,
    all: &[Behaviour],
    rules: &RuleSet,
    rule: Option<&str>,
) -> Vec<InspectedBehaviour> {
    let mut hits = BTreeMap::<_, Vec<_>>::new();
    for hit in rules.check(all) {
        let key = std::ptr::from_ref(hit.behaviour);
        hits.entry(key).or_default().push(hit);
    }
    let mut nearest = rule.map(|id| rules.nearest(id, all)).into_iter().flatten();
    let rank = |behaviour| {
        let (distance, nearest) = nearest.next().unzip();
        (distance.unwrap_or(0), behaviour, nearest)
    };
    let mut ranked: Vec<(_, &Behaviour, _)> = all.iter().map(rank).collect();
    ranked.sort_by_key(|&(distance, one, _)| {
        let file = &package.files[one.span.file()];
        let what = (one.action, one.target.class, &one.target.name);
        (distance, &file.path, &file.member, one.span, what)
    });
    // One that fails on its action and on more is shown only for want of a nearer one.
    let farthest = ranked.first().map_or(0, |first| first.0).max(WRONG_ACTION);
    ranked.retain(|(distance, ..)| *distance <= farthest);
    ranked.truncate(ranked.partition_point(|(distance, ..)| *distance == 0) + NEAREST);
    let evidence = Evidence::new(package);
    let describe = |(_, behaviour, nearest): (_, &Behaviour, Option<Nearest>)| {
        let hits = hits.remove(&std::ptr::from_ref(behaviour));
        let hits = hits.unwrap_or_default();
        let has_fired = hits.iter().any(|hit| Some(&*hit.about.id) == rule);
        describe(behaviour, &hits, nearest.filter(|_| !has_fired), &evidence)
    };
    ranked.into_iter().map(describe).collect()
}

fn describe(
    behaviour: &Behaviour,
    hits: &[Hit],
    mut nearest: Option<Nearest>,
    evidence: &Evidence,
) -> InspectedBehaviour {
    let target = |target: &Target| match target.class {
        // Its name is the start of the decoded text, which may end in half a secret.
        Class::Decoded => Target::new(target.class, ""),
        class => Target::new(class, evidence.redacted(&target.name)),
    };
    let hop = |hop: &Hop| InspectedHop {
        at: evidence.spot(hop.span),
        note: evidence.redacted(&hop.note),
    };
    let flow = |flow: &Flow| InspectedFlow {
        source: target(&flow.source),
        origin: flow.origin,
        authenticates: flow.authenticates,
        hops: flow.hops.iter().map(hop).collect(),
    };
    let hit = |hit: &Hit| InspectedHit {
        rule: hit.about.id.clone(),
        severity: hit.severity,
        confidence: hit.confidence,
        message: evidence.redacted(&hit.message),
        replaces: hit.replaced.iter().map(|id| (*id).to_owned()).collect(),
    };
    let decoded = behaviour.decoded.as_deref().map(whole_words);
    for mismatch in nearest.iter_mut().flat_map(|nearest| &mut nearest.failed) {
        mismatch.found = evidence.redacted(&mismatch.found);
    }
    let marks = Mark::ALL.iter().copied();
    InspectedBehaviour {
        action: behaviour.action,
        target: target(&behaviour.target),
        at: evidence.spot(behaviour.span),
        text: evidence.opening(behaviour.span),
        decoded: decoded.map(|plain| one_line(&evidence.redacted(plain))),
        stance: behaviour.stance,
        marks: marks.filter(|mark| behaviour.marks.has(*mark)).collect(),
        route: behaviour.route.iter().map(hop).collect(),
        flows: behaviour.flows.iter().map(flow).collect(),
        exemptions: behaviour.exemptions.clone(),
        hits: hits.iter().map(hit).collect(),
        nearest,
    }
}
