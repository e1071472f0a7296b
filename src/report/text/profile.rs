//! A skill's capability profile: a line per kind, or a line per capability when verbose.

use std::io::{self, Write};

use super::Options;
use crate::model::{Capability, CapabilityKind, file_name};
use crate::report::escape::visible;
use crate::report::layout::write_wrapped;
use crate::support::text::{clip, shortlist};

const TARGETS_SHOWN: usize = 5;
const TARGET_LENGTH: usize = 60;
const INDENT: usize = 4;
const KIND_WIDTH: usize = "dependency  ".len();

/// Expects `capabilities` sorted, as they are in a report.
pub fn write(
    out: &mut dyn Write,
    label: &str,
    capabilities: &[Capability],
    options: Options,
) -> io::Result<()> {
    if capabilities.is_empty() {
        return Ok(());
    }
    writeln!(out, "  {}", options.palette.strong(format!("{label}:")))?;
    if options.verbose {
        write_each(out, capabilities, options)
    } else {
        write_by_kind(out, capabilities)
    }
}

fn write_each(out: &mut dyn Write, all: &[Capability], options: Options) -> io::Result<()> {
    for capability in all {
        let file = file_name(&capability.file, capability.member.as_deref());
        let place = format!("at {}:{}", visible(&file), capability.line);
        writeln!(
            out,
            "{:INDENT$}{:KIND_WIDTH$}{} {}",
            "",
            capability.kind,
            visible(&describe(
                &capability.target,
                std::slice::from_ref(capability)
            )),
            options.palette.faint(place),
        )?;
    }
    Ok(())
}

fn write_by_kind(out: &mut dyn Write, all: &[Capability]) -> io::Result<()> {
    for section in all.chunk_by(|a, b| a.kind == b.kind) {
        let targets: Vec<String> = section
            .chunk_by(|a, b| a.target == b.target)
            .map(|uses| describe(&clip(&uses[0].target, TARGET_LENGTH), uses))
            .collect();
        write!(out, "{:INDENT$}{:KIND_WIDTH$}", "", section[0].kind)?;
        write_wrapped(
            out,
            INDENT + KIND_WIDTH,
            &shortlist(&targets, TARGETS_SHOWN),
        )?;
    }
    Ok(())
}

/// A target with what is done to it and its class, as in `~/.ssh (read, ssh-key)`.
fn describe(target: &str, uses: &[Capability]) -> String {
    // That a command is run, and a dependency installed, goes without saying.
    let uses = uses.iter().filter(|capability| {
        ![CapabilityKind::Command, CapabilityKind::Dependency].contains(&capability.kind)
    });
    let actions = uses.clone().map(|capability| capability.action);
    let mut words = Vec::new();
    for word in actions.chain(uses.map(|capability| capability.class)) {
        if !word.is_empty() && !words.contains(&word) {
            words.push(word);
        }
    }
    if words.is_empty() {
        target.to_owned()
    } else {
        format!("{target} ({})", words.join(", "))
    }
}
