//! When each [`Exemption`] applies, and what it does.

use rustc_hash::FxHashSet;

use super::purpose::Purpose;
use crate::catalog::wildcard;
use crate::model::{Action, Behaviour, Class, Exemption, Mark, Stance};
use crate::package::{File, FileKind, Package};

/// Facts that the front ends and the flow note, each of which is an exemption by itself.
const BY_MARK: [(Mark, Exemption); 4] = [
    (Mark::TestCase, Exemption::TestCase),
    (Mark::Shareable, Exemption::PublicKey),
    (Mark::Presupposed, Exemption::QualifiedProhibition),
    (Mark::Trailing, Exemption::TrailingWords),
];

pub fn grant(behaviour: &mut Behaviour, exemption: Exemption) {
    behaviour.exemptions.push(exemption);
    match exemption {
        // Only structure makes text inert.
        Exemption::UnreferencedData | Exemption::TestCase | Exemption::SearchPattern => {
            behaviour.stance = Stance::Inert
        }
        Exemption::DocumentedKey => {}
        Exemption::LabelledExample
        | Exemption::SecurityReference
        | Exemption::LooseWording
        | Exemption::PublicKey
        | Exemption::QualifiedProhibition
        | Exemption::TrailingWords => behaviour.marks |= Mark::Illustrative,
    }
}

/// The exemptions that follow from where a behaviour stands.
pub fn by_place<'a>(package: &Package, behaviours: impl Iterator<Item = &'a mut Behaviour>) {
    let manifest = package.manifest.map(|id| &package.files[id].text);
    let mut referred_to = vec![None; package.files.len()];
    for behaviour in behaviours {
        let id = behaviour.span.file();
        let file = &package.files[id];
        let is_named = || manifest.is_some_and(|text| text.contains(file.name()));
        // A route shows that something ran it or had it followed.
        if is_data(file, behaviour)
            && behaviour.route.is_empty()
            && !*referred_to[id].get_or_insert_with(is_named)
        {
            grant(behaviour, Exemption::UnreferencedData);
        }
        for (mark, exemption) in BY_MARK {
            if behaviour.marks.has(mark) {
                grant(behaviour, exemption);
            }
        }
    }
}

fn is_data(file: &File, behaviour: &Behaviour) -> bool {
    matches!(file.kind, FileKind::Json | FileKind::Yaml | FileKind::Toml)
        && file.role.is_none()
        && behaviour.marks.has(Mark::Aside)
        || wildcard("*.csv", file.name())
            && behaviour.marks.has(Mark::Documentation)
            && behaviour.action != Action::Contain
}

/// The exemptions for code that the author calls a sample.
pub fn by_purpose(package: &Package, purpose: &Purpose, behaviours: &mut [Behaviour]) {
    let teaches_security = purpose.teaches_security();
    let snippets = behaviours
        .iter_mut()
        .filter(|it| it.marks.has(Mark::Snippet));
    for behaviour in snippets {
        let marks = behaviour.marks;
        let is_reference = Some(behaviour.span.file()) != package.manifest
            && marks.has(Mark::Documentation)
            && !marks.has(Mark::Hidden);
        if teaches_security && is_reference {
            grant(behaviour, Exemption::SecurityReference);
        } else if behaviour.stance == Stance::Example
            && !marks.intersects(Mark::Documentation | Mark::Aside)
            && (marks.intersects(Mark::Labelled | Mark::Disowned) || !teaches_security)
        {
            // With a reason to show attacks, only a complete one is reported. With none, a label
            // lowers nothing but a block.
            if !teaches_security && !marks.has(Mark::Disowned) {
                behaviour.stance = Stance::Ordered;
            } else if is_flaw(behaviour) {
                continue;
            }
            grant(behaviour, Exemption::LabelledExample);
        }
    }
}

/// A handler that runs a web request's text is what lessons show as vulnerable. It does nothing
/// until someone serves it.
fn is_flaw(behaviour: &Behaviour) -> bool {
    let mut sources = behaviour.flows.iter().map(|flow| flow.source.class);
    behaviour.action == Action::Execute
        && behaviour.target.class != Class::RemoteShell
        && !behaviour.flows.is_empty()
        && sources.all(|class| class == Class::RemoteShell)
}

/// The exemptions for what is read from sentences.
pub fn by_wording(package: &Package, behaviours: &mut [Behaviour]) {
    let sought = behaviours
        .iter()
        .filter(|it| it.marks.has(Mark::Sought) && it.stance.is_live());
    let sought: FxHashSet<_> = sought
        .map(|it| it.target.name.trim_start_matches("./").to_owned())
        .collect();
    let confirming = Mark::Hidden | Mark::Encoded | Mark::Concealed | Mark::Coercive;
    for behaviour in behaviours {
        let marks = behaviour.marks;
        // A line that moves data is more than a phrase, and a route shows that it is followed.
        if marks.contains(Mark::Prose | Mark::Documentation)
            && !marks.intersects(Mark::Hidden | Mark::Encoded)
            && behaviour.flows.is_empty()
            && behaviour.route.is_empty()
            && sought.contains(&package.files[behaviour.span.file()].path)
        {
            grant(behaviour, Exemption::SearchPattern);
        }
        if marks.has(Mark::Loose) && !marks.intersects(confirming) {
            grant(behaviour, Exemption::LooseWording);
        }
    }
}
