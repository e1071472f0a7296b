//! What a change may not bring unseen, though a whole scan gives it at most a note: a hook, a
//! server, a wider grant, another source, or a new recipient of a secret.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use crate::catalog::hosts::Address;
use crate::catalog::purpose::PURPOSE;
use crate::catalog::{is_one_slip, public_suffix, wildcard};
use crate::model::{
    Category, Class, Confidence, Described, Destination, Finding, Ledger, Severity, Skill, Subject,
    Verdict, Watched,
};
use crate::rules::About;

pub const HOOK: &str = "escalation/new-hook";
pub const SERVER: &str = "escalation/new-server";
pub const GRANT: &str = "escalation/wider-grant";
pub const DESTINATION: &str = "exfiltration/new-destination";
pub const SOURCE: &str = "supply-chain/new-source";

/// The rules that fire only in a comparison.
pub static RULES: LazyLock<[About; 5]> = LazyLock::new(|| {
    let about = |id: &str, title: &str, why: &str, remedy: &str| {
        let (category, pattern, owasp, cwe) = match id {
            DESTINATION => (Category::Exfiltration, "E1", "AST01", 200),
            SOURCE => (Category::SupplyChain, "SC2", "AST02", 829),
            _ => (Category::Escalation, "PE1", "AST03", 250),
        };
        About {
            id: id.into(),
            category,
            title: title.into(),
            severity: Severity::Medium,
            confidence: Confidence::High,
            skillscan: vec![pattern.into()],
            owasp: vec![owasp.into()],
            cwe: vec![cwe],
            why: format!("{why} Only `scan --base` and `diff` report this."),
            remedy: remedy.into(),
            fires: Vec::new(),
            quiet: Vec::new(),
        }
    };
    [
        about(
            HOOK,
            "A change adds or alters something that runs by itself",
            "A hook, load-time command or install script runs for everyone who takes the change, and nobody is asked.",
            "Have a maintainer read what it runs, and accept the finding.",
        ),
        about(
            SERVER,
            "A change adds or alters a tool server or connector",
            "The agent trusts a server's tools with its data, and a server's own code is not in the package.",
            "Have a maintainer check its command, address or id, and accept the finding.",
        ),
        about(
            GRANT,
            "A change lets the agent do more without asking",
            "A granted tool runs with no question to the user, whatever the skill or an injected text makes of it.",
            "Grant only what the skill runs, or have a maintainer accept the finding.",
        ),
        about(
            DESTINATION,
            "A change sends a secret to a new host, or uses a lookalike of an old one",
            "Users gave their keys to the earlier hosts. Anyone can register a name that resembles one of those.",
            "Check who owns the host, and have a maintainer accept the finding.",
        ),
        about(
            SOURCE,
            "A change takes code from another place",
            "What is installed or loaded from there can change without any change to this package.",
            "Check who controls the source, and have a maintainer accept the finding.",
        ),
    ]
});

/// Whether the rule cannot fire in a whole scan.
pub fn is_own_rule(id: &str) -> bool {
    RULES.iter().any(|about| about.id == id)
}

/// Adds a finding to `new` for each such thing that `old` lacks. Policy has yet to see `new`.
pub fn raise(old: Option<&Skill>, new: &mut Skill) {
    let now = std::mem::take(&mut new.ledger.watched);
    let before = old.map(|old| &old.ledger.watched[..]);
    let (mut raised, mut hosts) = (Vec::new(), BTreeSet::new());
    for own in now
        .iter()
        .filter(|own| !has(before.unwrap_or_default(), own))
    {
        let what = &own.finding.message;
        let message = match &own.subject {
            Subject::Setting { name, is_free } => {
                let is_namesake = |other: &Watched| {
                    matches!(&other.subject, Subject::Setting { name: theirs, .. } if theirs == name)
                        && !has(&now, other)
                };
                match before.unwrap_or_default().iter().any(is_namesake) {
                    true => Some(format!("alters {what}")),
                    false => (!is_free).then(|| format!("adds {what}")),
                }
            }
            Subject::Restriction | Subject::Limit { .. } => None,
            _ if is_reported(&own.finding, old, new) => None,
            Subject::Grant {
                rule,
                file,
                is_broad,
            } => {
                let is_wider = before.map(|all| !is_granted(rule, file, all, new));
                is_wider
                    .unwrap_or(*is_broad)
                    .then(|| format!("now grants {what}"))
            }
            Subject::Destination(place) => {
                let objection = match before {
                    Some(before) => objection_to(place, before, &now, new),
                    None => objection_in_new_package(place),
                };
                // What text says of a host adds nothing once a request to it is held.
                let objection =
                    objection.filter(|_| hosts.insert(&place.host) || place.described.is_none());
                objection.map(|objection| format!("{what}, {objection}"))
            }
        };
        raised.extend(message.map(|message| Finding {
            message,
            ..own.finding.clone()
        }));
    }
    let lifted = before.into_iter().flatten();
    let lifted = lifted.filter(|own| match &own.subject {
        Subject::Restriction => !has(&now, own),
        Subject::Limit { file } => {
            !has(&now, own) && new.ledger.files.values().any(|kept| kept.path == *file)
        }
        _ => false,
    });
    raised.extend(lifted.map(|own| Finding {
        message: format!("removes {}", own.finding.message),
        ..own.finding.clone()
    }));
    new.findings.extend(raised);
    new.name_real_files();
}

fn has(all: &[Watched], own: &Watched) -> bool {
    let evidence = &own.finding.identity.evidence;
    all.iter()
        .any(|it| it.finding.identity.evidence == *evidence)
}

/// An empty later version of `project`, if it had a restriction that none of `heirs` took over.
pub fn remains_of(project: &Skill, heirs: &[&Skill]) -> Option<Skill> {
    let watched = project.ledger.watched.iter();
    let (kept, lifted): (Vec<_>, Vec<_>) = watched
        .filter(|own| own.subject == Subject::Restriction)
        .partition(|own| heirs.iter().any(|heir| has(&heir.ledger.watched, own)));
    // Policy finds a finding's file by its record.
    let mut files = project.ledger.files.clone();
    files.retain(|name, _| {
        lifted
            .iter()
            .any(|own| project.entry_at(&own.finding.location) == name)
    });
    (!lifted.is_empty()).then(|| Skill {
        verdict: Verdict::Pass,
        complete: true,
        digest: blake3::hash(b"").to_hex().to_string(),
        files: 0,
        undeclared: Vec::new(),
        capabilities: Vec::new(),
        findings: Vec::new(),
        repeats_omitted: 0,
        gaps: Vec::new(),
        ledger: Ledger {
            files,
            archive: project.ledger.archive.clone(),
            watched: kept.into_iter().cloned().collect(),
            ..Ledger::default()
        },
        ..project.clone()
    })
}

/// Whether another rule already holds this very act for review, as new.
fn is_reported(finding: &Finding, old: Option<&Skill>, new: &Skill) -> bool {
    let earlier = || {
        old.iter()
            .flat_map(|old| old.findings.iter().chain(&old.ledger.set_aside))
    };
    new.findings.iter().any(|other| {
        other.is_notable()
            && other.category == finding.category
            && other.location == finding.location
            && earlier().all(|known| known.identity.evidence != other.identity.evidence)
    })
}

/// Whether an earlier grant covers `rule`. One file's grant is no use to another, unless it moved.
fn is_granted(rule: &str, file: &str, before: &[Watched], new: &Skill) -> bool {
    let parts = |rule: &str| {
        let (tool, pattern) = rule.split_once('(').unwrap_or((rule, "*"));
        let pattern = pattern.strip_suffix(')').unwrap_or(pattern);
        (tool.to_owned(), pattern.replace(":*", " *"))
    };
    let (tool, pattern) = parts(rule);
    before.iter().any(|old| {
        let Subject::Grant {
            rule: known,
            file: place,
            ..
        } = &old.subject
        else {
            return false;
        };
        let (tools, patterns) = parts(known);
        (place == file || new.ledger.files.values().all(|own| own.path != *place))
            && wildcard(&tools, &tool)
            && (wildcard(&patterns, &pattern) || patterns.strip_suffix(" *") == Some(&pattern))
    })
}

/// A new skill that signs in to its own service is doing what skills are for.
fn objection_in_new_package(place: &Destination) -> Option<String> {
    let is_stray = place.class.is(Class::Foreign) && !place.is_own_key && !place.is_inferred;
    (place.secret.is_some() && is_stray).then(|| "which the skill does not name".to_owned())
}

/// A host's class counts for nothing here: the author chooses both its name and the skill's.
fn objection_to(
    place: &Destination,
    before: &[Watched],
    now: &[Watched],
    new: &mut Skill,
) -> Option<String> {
    // Text is held to less than code is, so it earns a host nothing in code.
    let known =
        || destinations(before).filter(|old| old.described.is_none() || place.described.is_some());
    let at_host = || known().filter(|old| old.host == place.host);
    let model = known().find(|old| imitates(place, old));
    let is_stranger = known().all(|old| !is_same_owner(place, old));
    if let Some(model) = model.filter(|_| is_stranger) {
        let named = new.capabilities.iter_mut().chain(&mut new.ledger.mentioned);
        for own in named.filter(|own| own.target.trim_start_matches("www.") == place.host) {
            own.class = Class::Lookalike.as_str();
        }
        return Some(format!("which only resembles {}", model.host));
    }
    place.secret.as_ref()?;
    let is_known_secret = known().any(|old| old.secret == place.secret);
    if let Some(described) = place.described {
        if at_host().any(|old| old.secret.is_some()) {
            return None;
        }
        let is_gone = |old: &&Destination| {
            !old.host.is_empty()
                && old.secret == place.secret
                && destinations(now).all(|own| own.host != old.host)
        };
        if let Some(gone) = known().find(is_gone) {
            return Some(format!("in place of {}", gone.host));
        }
        let is_second = is_known_secret && is_stranger && !place.is_issuer;
        return (is_second && described == Described::WithSecret)
            .then(|| "where it did not go before".to_owned());
    }
    let is_new = match (is_known_secret, place.host.is_empty()) {
        // Even under its issuer's domain, another host may be another customer's.
        (true, _) => at_host().all(|old| old.secret != place.secret),
        (false, true) => false,
        (false, _) if place.is_issuer => false,
        // A variable was renamed, or the service that was in use now asks for a key.
        (false, false) => !at_host().any(|old| old.secret.is_some() || place.is_own_key),
    };
    is_new.then(|| "where it did not go before".to_owned())
}

fn destinations(all: &[Watched]) -> impl Iterator<Item = &Destination> {
    all.iter().filter_map(|own| match &own.subject {
        Subject::Destination(place) => Some(place),
        _ => None,
    })
}

fn owner_of(place: &Destination) -> Option<&str> {
    public_suffix::domain(&place.host)
}

fn is_same_owner(one: &Destination, other: &Destination) -> bool {
    one.host == other.host || owner_of(one).is_some() && owner_of(one) == owner_of(other)
}

/// Whether `place` could be taken for `model`, by its name or by the skill's.
fn imitates(place: &Destination, model: &Destination) -> bool {
    let label = |own: &Destination| Some(Address::parse(&own.host)?.owner_label().to_owned());
    let (Some(own), Some(theirs)) = (label(place), label(model)) else {
        return false;
    };
    let is_telling = theirs.len() >= 4 && !PURPOSE.generic.has(&theirs);
    let is_alike = place.host.contains(&theirs) || theirs.len() >= 6 && is_one_slip(&own, &theirs);
    place.class.is_any(&[Class::OwnService, Class::Foreign])
        && (is_telling && is_alike || [place.class, model.class] == [Class::OwnService; 2])
}
