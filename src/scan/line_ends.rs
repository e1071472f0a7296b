//! What a carriage return hides. To an editor it ends a line, and to a shell it is one more
//! letter, so a script can show a comment or an argument where the shell runs a command.
//! A code page can do the same, where it takes a backslash for half of a letter.

use std::collections::BTreeSet;

use crate::flow::{self, Analysis};
use crate::model::Verdict;
use crate::package::{File, Package};
use crate::rules::{Hit, RuleSet};

/// Adds the harm that only the shell's reading shows. The rest of that reading is left out, so
/// that a script which was merely saved on Windows keeps the result of its clean form.
pub fn add_hidden(package: &mut Package, analysis: &mut Analysis, rules: &RuleSet) {
    if package.files.iter().all(|file| file.literal.is_none()) {
        return;
    }
    swap_readings(package);
    let literal = flow::analyse(package);
    swap_readings(package);

    // A command that falls apart into lines may repeat its finding on another of them.
    let gist = |hit: &Hit| {
        let (file, verdict) = (hit.behaviour.span.file(), hit.strength().0);
        (file, hit.about.id.clone(), hit.message.clone(), verdict)
    };
    let known: BTreeSet<_> = rules.check(&analysis.behaviours).iter().map(gist).collect();
    let mut hits = rules.check(&literal.behaviours);
    hits.retain(|hit| hit.strength().0 > Verdict::Pass && !known.contains(&gist(hit)));
    hits.dedup_by_key(|hit| std::ptr::from_ref(hit.behaviour));
    let hidden: Vec<_> = hits.iter().map(|hit| hit.behaviour.clone()).collect();
    analysis.behaviours.extend(hidden);
    analysis.starts.extend(literal.starts);
    for gap in literal.gaps {
        if !analysis.gaps.contains(&gap) {
            analysis.gaps.push(gap);
        }
    }
}

fn swap_readings(package: &mut Package) {
    package.files.iter_mut().for_each(File::swap_readings);
}
