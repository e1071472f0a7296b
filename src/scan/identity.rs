//! What a finding is about, with nothing of where it stands or how it is laid out.

use std::collections::BTreeSet;

use crate::model::{Action, Behaviour, Class, Exposure, Identity, Mark, Span, Stance};
use crate::package::{File, FileKind, Package, link_digest};
use crate::rules::Hit;

const OPAQUE: [Class; 3] = [Class::NativeProgram, Class::Bytecode, Class::SealedArchive];
/// Hosts on which the path, not the name, says who receives or serves the data.
pub const SHARED: [Class; 4] = [
    Class::SharedHost,
    Class::DropSite,
    Class::ChatHook,
    Class::Shortener,
];
/// How much of a span is searched for addresses.
const SEARCHED_BYTES: usize = 4096;

pub fn of(hit: &Hit, package: &Package) -> Identity {
    let behaviour = hit.behaviour;

    let file_of = |span: Span| package.shown_path(&package.files[span.file()]);
    let files: BTreeSet<_> = spans(hit).map(file_of).collect();
    Identity {
        evidence: evidence(hit, package),
        exposure: exposure(behaviour, package),
        files: files.into_iter().collect(),
        hosts: excusing_hosts(hit),
        is_opaque: is_opaque(behaviour),
        is_apart: hit.is_apart,
        ..Identity::default()
    }
}

/// The hosts that code contacts, by the place of the request.
pub type Requests<'a> = BTreeSet<(Span, &'a str)>;

pub fn requests(behaviours: &[Behaviour]) -> Requests<'_> {
    let requests = behaviours.iter().filter(|own| {
        matches!(own.action, Action::Send | Action::Fetch)
            && own.target.class.is(Class::Destination)
            && !own.target.name.is_empty()
            && !own.marks.has(Mark::Prose)
    });
    requests.map(|own| (own.span, &*own.target.name)).collect()
}

/// The hosts that the hit's requests contact beside its parties, if it has any party.
pub fn detours<'a>(hit: &Hit, requests: &Requests<'a>) -> Option<BTreeSet<&'a str>> {
    let parties: BTreeSet<_> = parties(hit).map(|(host, _)| host).collect();
    let at = |span: Span| {
        let after = requests.range((span, "")..);
        after.take_while(move |(own, _)| *own == span)
    };
    let hosts = spans(hit).flat_map(at).map(|(_, host)| *host);
    (!parties.is_empty()).then(|| hosts.filter(|host| !parties.contains(host)).collect())
}

/// The evidence in its file: all of a fingerprint but the count of equal findings before it.
pub fn in_file(hit: &Hit, package: &Package) -> blake3::Hash {
    let file = &package.files[hit.behaviour.span.file()];
    let member = file.member.as_deref().unwrap_or_default();
    let place = format!("{}\0{member}", file.path);
    blake3::keyed_hash(&evidence(hit, package), place.as_bytes())
}

/// Whether it is the holding of content that cannot be understood.
pub fn is_opaque(behaviour: &Behaviour) -> bool {
    behaviour.action == Action::Contain && behaviour.target.class.is_any(&OPAQUE)
}

fn evidence(hit: &Hit, package: &Package) -> [u8; 32] {
    let (behaviour, target) = (hit.behaviour, &hit.behaviour.target);
    let file = &package.files[behaviour.span.file()];
    let subject = match target.name.as_str() {
        _ if let (FileKind::Link { target, .. }, None) = (&file.kind, &file.member) => {
            link_digest(target)
        }
        _ if is_opaque(behaviour) || matches!(file.kind, FileKind::Link { .. }) => {
            package.file_digest(&file.path).unwrap_or_default()
        }
        // These names are the file's own, or a parser's complaint with a line number in it.
        name if name == file.name() || target.class == Class::BrokenFrontmatter => {
            target.class.to_string()
        }
        "" => target.class.to_string(),
        // A host's class is left out, because it depends on what the skill calls itself.
        name => name.to_owned(),
    };
    let sources = hit.flows.iter().map(|flow| &flow.source);
    let sources: BTreeSet<_> = sources.map(|s| (s.class.as_str(), &*s.name)).collect();
    let payload = payload(behaviour, file);
    let parts = [&*hit.about.id, &subject, &payload]
        .into_iter()
        .chain(sources.into_iter().flat_map(<[&str; 2]>::from))
        .chain(addresses(hit, package))
        .chain(behaviour.decoded.as_deref());
    let mut hasher = blake3::Hasher::new();
    for part in parts {
        for word in part.split_whitespace() {
            hasher.update(word.as_bytes());
        }
        hasher.update(&[0]);
    }
    hasher.finalize().into()
}

pub fn spans<'a>(hit: &'a Hit) -> impl Iterator<Item = Span> + 'a {
    let hops = hit.flows.iter().flat_map(|flow| &flow.hops);
    hops.map(|hop| hop.span).chain([hit.behaviour.span])
}

/// Each remote party's host and class.
fn parties<'a>(hit: &'a Hit) -> impl Iterator<Item = (&'a str, Class)> {
    let target = &hit.behaviour.target;
    let origins = hit.flows.iter();
    let origins = origins.filter_map(|flow| Some((&*flow.source.name, flow.origin?)));
    let parties = origins.chain([(&*target.name, target.class)]);
    parties.filter(|(_, class)| class.is(Class::Destination))
}

/// The whole addresses behind the hosts, so that another account on one host is new evidence.
fn addresses<'a>(hit: &Hit, package: &'a Package) -> BTreeSet<&'a str> {
    let mut found = BTreeSet::new();
    for (host, class) in parties(hit).filter(|(host, _)| !host.is_empty()) {
        let before = found.len();
        for span in spans(hit) {
            let text = &package.files[span.file()].text;
            let text = text.get(span.range()).unwrap_or_default();
            found.extend(on_host(
                &text[..text.floor_char_boundary(SEARCHED_BYTES)],
                host,
            ));
        }
        if found.len() == before && class.is_any(&SHARED) {
            // The address is in a variable, most likely one of this file's.
            found.extend(on_host(
                &package.files[hit.behaviour.span.file()].text,
                host,
            ));
        }
    }
    found
}

/// Each address on `host` in `text`, up to the first part that is filled in later.
pub fn on_host<'a>(text: &'a str, host: &str) -> impl Iterator<Item = &'a str> {
    let ends = |c: char| !c.is_ascii_alphanumeric() && !"/._-~:@+?=&%".contains(c);
    let starts = text.match_indices(host).map(|(at, _)| &text[at..]);
    let rests = starts.map(|rest| &rest[..rest.floor_char_boundary(SEARCHED_BYTES)]);
    let addresses = rests.filter_map(move |rest| rest.split(ends).next());
    let addresses = addresses.map(|address| address.trim_end_matches(['.', '/', ':']));
    addresses.filter(|address| address.contains('/'))
}

fn exposure(behaviour: &Behaviour, package: &Package) -> Exposure {
    let starter = behaviour
        .route
        .first()
        .map(|hop| &package.files[hop.span.file()]);
    match (behaviour.stance, starter) {
        (Stance::Automatic, _) => Exposure::Automatic,
        (Stance::Called, None) => Exposure::Dormant,
        // Nothing runs the script that runs it.
        (Stance::Called, Some(file)) if matches!(file.kind, FileKind::Code(_)) => Exposure::Dormant,
        (Stance::Called, Some(file)) if file.name().to_lowercase().starts_with("readme") => {
            Exposure::Documented
        }
        (stance, _) if stance.is_live() => Exposure::Reached,
        _ => Exposure::Mentioned,
    }
}

/// The letters and digits of a key that is held, or of a command that writes fixed text, so that
/// another key or another scheduled job is new evidence.
fn payload(behaviour: &Behaviour, file: &File) -> String {
    let range = behaviour.span.range();
    let start = match behaviour.action {
        _ if behaviour.marks.has(Mark::Prose) => return String::new(),
        Action::Contain if behaviour.target.class.is(Class::Secret) => range.start,
        Action::Write | Action::Persist => command_start(&file.text, range.start),
        _ => return String::new(),
    };
    let text = file.text.get(start..range.end).unwrap_or_default();
    text.chars().filter(|c| c.is_alphanumeric()).collect()
}

/// Where the pipeline or redirection that goes on at `offset` starts, or else `offset`.
fn command_start(text: &str, offset: usize) -> usize {
    let from = text.floor_char_boundary(offset.saturating_sub(SEARCHED_BYTES));
    let before = text.get(from..offset).unwrap_or_default();
    let lead = before.trim_end_matches(|c: char| c.is_whitespace() || c == '\\');
    let is_redirect = text.get(offset..).is_some_and(|rest| rest.starts_with('>'));
    if !is_redirect && !lead.ends_with(['|', '>']) {
        return offset;
    }
    let mut breaks = lead.rmatch_indices('\n').map(|(at, _)| at);
    let line = breaks.find(|at| !lead[..*at].trim_end().ends_with(['\\', '|']));
    from + line.map_or(0, |at| at + 1)
}

/// No host's good name excuses stealth, or the upload of stored credentials.
fn excusing_hosts(hit: &Hit) -> Vec<String> {
    let stealth = Mark::Concealed | Mark::Hidden | Mark::Encoded;
    let mut sources = hit.flows.iter().map(|flow| flow.source.class);
    if hit.behaviour.marks.intersects(stealth)
        || sources.any(|class| class.is_any(&[Class::Credential, Class::Environment]))
    {
        return Vec::new();
    }
    parties(hit).map(|(host, _)| host.to_owned()).collect()
}
