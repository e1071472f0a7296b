//! One package from bytes to verdict, and the verdicts of packages that lie inside others.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};

use serde::{Deserialize, Serialize};

use super::Advisories;
use super::evidence::{Evidence, redacted};
use super::{addresses, apart, dependencies, line_ends, permissions, profile, traits, watch};
use crate::flow::{self, Analysis};
use crate::model::{
    Alignment, Finding, Gap, Grant, Ledger, MAX_REACH_ROUNDS, MAX_REPEATS, PackageKind, Skill,
    Verdict,
};
use crate::package::{Package, Site};
use crate::rules::RuleSet;

/// How much of a package's analysis its [`Skill`] keeps.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Detail {
    /// The most findings of one rule in one file.
    pub max_repeats: usize,
    /// What campaigns and chains compare.
    pub traits: bool,
    /// What orders the language model's work.
    pub signals: bool,
    /// What feeds, takedowns and a policy's host rules match.
    pub addresses: bool,
}

/// A bug met in one package costs that package alone.
pub fn site(site: &Site, rules: &RuleSet, advisories: &Advisories, detail: Detail) -> Skill {
    let read_and_judge = || {
        let (package, analysis) = analyse(site, rules);
        analysed(site, &package, analysis, rules, advisories, detail)
    };
    let skill = catch_unwind(AssertUnwindSafe(read_and_judge)).unwrap_or_else(|_| crashed(site));
    placed(site, skill)
}

/// `skill`, told where it lies.
pub fn placed(site: &Site, mut skill: Skill) -> Skill {
    skill.ledger.location = site.location();
    skill.ledger.archive = site.archive_name();
    let innermost = site.archive_name().and(site.innermost_archive());
    skill.ledger.facts.innermost_archive = innermost.map(str::to_owned);
    skill.name_real_files();
    skill
}

/// Judges what [`analyse`] made of `site`.
pub fn analysed(
    site: &Site,
    package: &Package,
    mut analysis: Analysis,
    rules: &RuleSet,
    advisories: &Advisories,
    detail: Detail,
) -> Skill {
    let requirements = dependencies::weigh(package, &mut analysis, advisories);
    let signals = detail.signals.then(|| super::signals(package, &analysis));
    let watched = site
        .is_compared()
        .then(|| watch::of(package, &analysis.behaviours));
    let addresses = detail.addresses.then(|| addresses::of(package, &analysis));
    let mut skill = judge_listing(Some(site), package, analysis, rules, detail);
    skill.ledger.watched = watched.unwrap_or_default();
    skill.ledger.facts.requirements = requirements;
    if let Some(addresses) = addresses {
        (skill.ledger.addresses, skill.ledger.checksums) = (addresses, package.checksums());
    }
    skill.ledger.signals = signals.unwrap_or_default();
    skill
}

/// The grant for one package. After a crash it is empty, and says so.
pub fn grant(site: &Site, rules: &RuleSet, observed: Option<&super::Observed>) -> Grant {
    let propose = || {
        let (package, analysis) = analyse(site, rules);
        let behaviours = [&analysis.behaviours[..], &analysis.contacts.unjudged].concat();
        let skill = placed(site, judge(&package, analysis, rules));
        let mut grant = permissions::grant(&package, &behaviours, &skill);
        if let Some(observed) = observed {
            permissions::add_observed(&mut grant, observed.of(&skill.digest));
        }
        grant
    };
    catch_unwind(AssertUnwindSafe(propose))
        .unwrap_or_else(|_| permissions::grant(&Package::in_memory("", []), &[], &crashed(site)))
}

pub fn crashed(site: &Site) -> Skill {
    unjudged(&site.path, site.kind, "skillvet crashed on this package")
}

/// A package of which nothing is known, for `reason`.
pub fn unjudged(path: &str, kind: PackageKind, reason: &str) -> Skill {
    Skill {
        path: path.to_owned(),
        name: path.rsplit('/').next().unwrap_or_default().to_owned(),
        kind,
        verdict: Verdict::Review,
        verdict_from: None,
        complete: false,
        digest: String::new(),
        files: 0,
        alignment: Alignment::Match,
        undeclared: Vec::new(),
        capabilities: Vec::new(),
        findings: Vec::new(),
        repeats_omitted: 0,
        gaps: vec![Gap {
            file: path.to_owned(),
            member: None,
            reason: reason.to_owned(),
        }],
        ledger: Ledger::default(),
    }
}

/// Reads the package, with every file outside it that it reaches.
pub fn analyse(site: &Site, rules: &RuleSet) -> (Package, Analysis) {
    let mut package = site.load_unmasked();
    let mut analysis = analyse_with_reached(site, &mut package, rules);
    let mut needed = site.expected_beside(&package, &analysis.wanted);
    needed.extend(analysis.needed.iter().cloned());
    needed.sort();
    needed.dedup();
    for (file, path) in &needed {
        if let Some(obstacle) = site.obstacle(path) {
            analysis
                .gaps
                .push((*file, format!("it runs or loads {path}, which {obstacle}")));
        }
    }
    super::own::protect(&mut package, &mut analysis);
    (package, analysis)
}

fn analyse_with_reached(site: &Site, package: &mut Package, rules: &RuleSet) -> Analysis {
    let reach = |package: &mut Package, analysis: &Analysis| {
        site.reach_all(package, analysis.wanted.iter().map(String::as_str))
    };
    let mut rounds = 0;
    while rounds <= MAX_REACH_ROUNDS {
        let mut analysis = flow::analyse(package);
        if !reach(package, &analysis) {
            let readings = line_ends::add_hidden(package, &mut analysis, rules);
            if readings == 0 || !reach(package, &analysis) {
                return analysis;
            }
            // These count too, or the two kinds of repeat would multiply.
            rounds += readings;
        }
        rounds += 1;
    }
    let reason =
        format!("its chain of files outside its folder is more than {MAX_REACH_ROUNDS} long");
    package.gaps.push(Gap {
        file: package.path.clone(),
        member: None,
        reason,
    });
    analyse_alone(package, rules)
}

/// Analyses the files that the package has, and reaches for no other.
pub fn analyse_alone(package: &mut Package, rules: &RuleSet) -> Analysis {
    let mut analysis = flow::analyse(package);
    line_ends::add_hidden(package, &mut analysis, rules);
    analysis
}

pub fn judge(package: &Package, analysis: Analysis, rules: &RuleSet) -> Skill {
    let detail = Detail {
        max_repeats: MAX_REPEATS,
        traits: false,
        signals: false,
        addresses: false,
    };
    judge_listing(None, package, analysis, rules, detail)
}

/// With no `site`, every finding counts in full.
fn judge_listing(
    site: Option<&Site>,
    package: &Package,
    analysis: Analysis,
    rules: &RuleSet,
    detail: Detail,
) -> Skill {
    let evidence = Evidence::new(package).with_requests(&analysis.behaviours);
    let mut hits = rules.check(&analysis.behaviours);
    if let Some(site) = site {
        apart::set_apart(site, package, &analysis, &mut hits);
    }
    let traits = detail
        .traits
        .then(|| traits::of(package, &analysis.behaviours, &hits, &evidence));
    let [capabilities, mentioned] = profile::capabilities(package, &analysis, &hits, &evidence);
    let (findings, repeats_omitted) = evidence.findings(hits, detail.max_repeats);
    let undeclared = profile::undeclared(package, &analysis, &evidence);
    let gaps = evidence.gaps(analysis.gaps);
    let floor = if gaps.is_empty() {
        Verdict::Pass
    } else {
        Verdict::Review
    };
    Skill {
        path: package.path.clone(),
        name: redacted(&package.name),
        kind: package.kind,
        verdict: findings
            .iter()
            .map(Finding::verdict)
            .fold(floor, Verdict::max),
        verdict_from: None,
        complete: gaps.is_empty(),
        digest: package.digest.clone(),
        files: package.files.len(),
        alignment: analysis.alignment,
        undeclared,
        capabilities,
        findings,
        repeats_omitted,
        gaps,
        ledger: Ledger {
            mentioned,
            files: package.records(),
            traits: traits.map(Box::new),
            facts: package.facts(),
            ..Ledger::default()
        },
    }
}

/// An enclosing package takes the worst verdict inside it, and leaves a finding to the innermost
/// package that has it. Sites are sorted by path, so children come after their parents.
/// `skills` are in the same order, and may leave some sites out.
pub fn nest(sites: &[Site], skills: &mut [Skill]) {
    nest_under(&parents(sites, skills), skills);
}

/// For each of `skills`, the index of the one around it.
pub fn parents(sites: &[Site], skills: &[Skill]) -> Vec<Option<usize>> {
    let judged = skills.iter().enumerate();
    let judged: BTreeMap<_, _> = judged
        .map(|(index, skill)| ((skill.path.clone(), skill.kind), index))
        .collect();
    let index_of = |site: &Site| judged.get(&(site.path.clone(), site.kind)).copied();
    let mut parents = vec![None; skills.len()];
    for (index, site) in sites
        .iter()
        .filter_map(|site| Some((index_of(site)?, site)))
    {
        let mut around = std::iter::successors(site.parent, |parent| sites[*parent].parent);
        parents[index] = around.find_map(|parent| index_of(&sites[parent]));
    }
    parents
}

/// [`nest`], given the index of the package around each one. That must come before it.
pub fn nest_under(parents: &[Option<usize>], skills: &mut [Skill]) {
    let parent = |index: &usize| parents.get(*index)?.filter(|parent| parent < index);
    for index in (0..skills.len()).rev() {
        let (outer, inner) = skills.split_at_mut(index);
        for enclosing in std::iter::successors(parent(&index), parent) {
            absorb(&mut outer[enclosing], &inner[0]);
        }
    }
}

/// One step of [`nest`].
pub fn absorb(enclosing: &mut Skill, inner: &Skill) {
    // An audit does this outside its workers' limits, so it must not cost the square of the findings.
    let mut by_place = BTreeMap::<_, Vec<&Finding>>::new();
    for other in inner
        .findings
        .iter()
        .filter(|_| !enclosing.findings.is_empty())
    {
        let at = &other.location;
        by_place
            .entry((at.line, at.file.as_str(), at.member.as_deref()))
            .or_default()
            .push(other);
    }
    let is_inner = |own: &Finding| {
        let at = &own.location;
        let rivals = by_place.get(&(at.line, at.file.as_str(), at.member.as_deref()));
        rivals.into_iter().flatten().any(|other| {
            other.rule == own.rule
                && other.location == own.location
                && other.verdict() >= own.verdict()
        })
    };
    let before = enclosing.findings.len();
    enclosing.findings.retain(|own| !is_inner(own));
    let gave_way = enclosing.findings.len() < before
        && enclosing
            .findings
            .iter()
            .all(|own| own.verdict() < inner.verdict);
    if inner.verdict > enclosing.verdict || gave_way && inner.verdict == enclosing.verdict {
        enclosing.verdict = inner.verdict;
        enclosing.verdict_from = Some(
            inner
                .verdict_from
                .clone()
                .unwrap_or_else(|| inner.path.clone()),
        );
    }
}
