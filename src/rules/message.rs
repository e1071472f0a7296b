//! Fills in a rule's message, and says who does what it describes.

use toml::Spanned;

use super::source::{RuleError, Source};
use crate::model::{Action, Behaviour, Class, Flow, Mark, Share, Stance, Target};

const PLACEHOLDERS: [&str; 5] = ["{target}", "{name}", "{kind}", "{source}", "{verb}"];

/// `template`, unless it has an unknown placeholder.
pub fn checked(source: &Source, template: &Spanned<String>) -> Result<String, RuleError> {
    let text = template.get_ref();
    let without = |rest: String, known: &&str| rest.replace(known, "");
    if PLACEHOLDERS
        .iter()
        .fold(text.clone(), without)
        .contains('{')
    {
        let known = PLACEHOLDERS.join(", ");
        let problem = format!("the message has a placeholder other than {known}");
        return Err(source.mistake(template.span(), problem));
    }
    Ok(text.clone())
}

/// `template`, if it has a place for the names and no other placeholder.
pub fn checked_summary(source: &Source, template: Spanned<String>) -> Result<String, RuleError> {
    let text = template.get_ref();
    if !text.contains(Share::NAMES) || text.replace(Share::NAMES, "").contains('{') {
        let problem = format!(
            "the summary needs {}, and no other placeholder",
            Share::NAMES
        );
        return Err(source.mistake(template.span(), problem));
    }
    Ok(template.into_inner())
}

/// A message that starts with "to" is conjugated by stance: "sends", "tells the agent to send".
pub fn render(template: &str, behaviour: &Behaviour, flows: &[&Flow]) -> String {
    let mut sources: Vec<String> = Vec::new();
    for source in flows.iter().map(|flow| describe_source(flow)) {
        if sources.len() < 3 && !sources.contains(&source) {
            sources.push(source);
        }
    }
    let target = &behaviour.target;
    let name = if target.name.is_empty() {
        target.class.phrase()
    } else {
        &target.name
    };
    let values = [
        &*describe(target),
        name,
        target.class.phrase(),
        &*sources.join(" and "),
        behaviour.action.as_str(),
    ];
    // One pass, so that a placeholder inside scanned text stays text.
    let mut message = String::new();
    let mut rest = template;
    while let Some(open) = rest.find('{') {
        message.push_str(&rest[..open]);
        let known = PLACEHOLDERS
            .iter()
            .zip(values)
            .find(|(placeholder, _)| rest[open..].starts_with(**placeholder));
        let (length, value) =
            known.map_or((1, "{"), |(placeholder, value)| (placeholder.len(), value));
        message.push_str(value);
        rest = &rest[open + length..];
    }
    message.push_str(rest);
    match message
        .strip_prefix("to ")
        .filter(|_| template.starts_with("to "))
    {
        Some(action) => conjugate(action, behaviour),
        None => message,
    }
}

fn conjugate(action: &str, behaviour: &Behaviour) -> String {
    let (verb, rest) = action.split_at(action.find(' ').unwrap_or(action.len()));
    let present = match verb.strip_suffix('y') {
        Some(stem) if !stem.ends_with(['a', 'e', 'o', 'u']) => format!("{stem}ies"),
        _ if ["ch", "sh", "s"].iter().any(|end| verb.ends_with(end)) => format!("{verb}es"),
        _ => format!("{verb}s"),
    };
    match behaviour.stance {
        Stance::Ordered
            if behaviour.action == Action::Install && behaviour.marks.has(Mark::Prose) =>
        {
            format!("tells the reader to {action}")
        }
        Stance::Ordered => format!("tells the agent to {action}"),
        Stance::Asked => format!("has the agent ask the user to {action}"),
        Stance::Described => format!("says that it will {action}"),
        Stance::Automatic => format!("{present}{rest}, without being asked to"),
        Stance::Called => format!("{present}{rest}"),
        _ => format!("shows, as an example, an order to {action}"),
    }
}

fn describe(target: &Target) -> String {
    let phrase = target.class.phrase();
    match () {
        () if target.name.is_empty() || phrase.contains(&target.name.to_lowercase()) => {
            phrase.to_owned()
        }
        () if target.class.is(Class::Destination) => format!("{}, {phrase}", target.name),
        () => format!("{phrase} ({})", target.name),
    }
}

fn describe_source(flow: &Flow) -> String {
    match flow.origin.filter(|_| flow.source.class == Class::Remote) {
        Some(origin) => describe(&Target::new(origin, &flow.source.name)),
        None => describe(&flow.source),
    }
}
