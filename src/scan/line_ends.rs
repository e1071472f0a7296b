//! What a carriage return hides. To an editor it ends a line, and to a shell it is one more
//! letter, so a script can show a comment or an argument where the shell runs a command.
//! A code page can do the same, where it takes a backslash for half of a letter.

use std::cell::OnceCell;
use std::collections::BTreeSet;

use crate::flow::{self, Analysis};
use crate::lang::{self, Origin};
use crate::model::{FileId, Verdict};
use crate::package::{File, FileKind, Language, Package};
use crate::rules::{Hit, RuleSet};

/// Adds the harm that only the shell's reading shows. The rest of that reading is left out, so
/// that a script which was merely saved on Windows keeps the result of its clean form.
/// Returns how many more analyses that took.
pub fn add_hidden(package: &mut Package, analysis: &mut Analysis, rules: &RuleSet) -> usize {
    let mut readings = 0;
    let mut read = |package: &mut Package, in_shell: &BTreeSet<_>, analysis: &mut Analysis| {
        readings += 1;
        add_reading(package, in_shell, analysis, rules);
    };
    if package.files.iter().any(|file| file.literal.is_some()) {
        read(package, &BTreeSet::new(), analysis);
    }
    let files = package.files.iter().enumerate();
    let differing = files.filter(|(_, file)| file.in_shell.is_some());
    let differing = BTreeSet::from_iter(differing.map(|(id, _)| id));
    let is_run =
        |id: &FileId| analysis.run_by_shell.contains(id) || has_stray_return(&package.files[*id]);
    let run = BTreeSet::from_iter(differing.iter().copied().filter(is_run));
    if !run.is_empty() {
        read(package, &run, analysis);
    }
    // A hidden command gave one more file to a shell, which may do the same with any other.
    if (differing.difference(&run)).any(|id| analysis.run_by_shell.contains(id)) {
        read(package, &differing, analysis);
    }
    readings
}

/// Whether a carriage return stands alone among line feeds, as no editor saves one. Any part of such
/// a file may reach a shell: a recipe, a fence, or a piece of a longer command.
fn has_stray_return(file: &File) -> bool {
    with_joined_lines(file).is_some_and(|text| text.contains('\n'))
}

/// The text as a shell reads it, if that has fewer lines than a person sees.
fn with_joined_lines(file: &File) -> Option<&str> {
    let lines = |text: &str| memchr::memchr_iter(b'\n', text.as_bytes()).count();
    let reading = file.in_shell.as_ref().or(file.literal.as_ref())?;
    (lines(&reading.text) < lines(&file.text)).then_some(&reading.text)
}

/// Where a shell stops running a script that was saved on Windows.
fn stop_in(file: &File, id: FileId) -> Option<usize> {
    let is_script = file.kind == FileKind::Code(Language::Shell);
    let reading = file.literal.as_ref().filter(|it| is_script && it.is_crlf)?;
    lang::unclosed_block(&reading.text, &Origin::file(id))
}

/// Whether the literal reading is the usual one up to `end`.
fn agrees_until(file: &File, end: usize) -> bool {
    let mut reading = file.literal.iter();
    reading.all(|it| it.text.as_bytes().get(..end) == file.text.as_bytes().get(..end))
}

/// Reads every file literally, and those `in_shell` as a shell does.
fn add_reading(
    package: &mut Package,
    in_shell: &BTreeSet<FileId>,
    analysis: &mut Analysis,
    rules: &RuleSet,
) {
    let swap_readings = |package: &mut Package| {
        let files = package.files.iter_mut().enumerate();
        files.for_each(|(id, file)| file.swap_readings(in_shell.contains(&id)));
    };
    swap_readings(package);
    let literal = flow::analyse(package);
    swap_readings(package);

    analysis.run_by_shell.extend(literal.run_by_shell);

    let stops = vec![OnceCell::new(); package.files.len()];
    let stop = |id: FileId| {
        // A script that is fed to a shell as text may be fed without its start.
        let is_whole = !analysis.run_by_shell.contains(&id);
        *stops[id].get_or_init(|| stop_in(&package.files[id], id).filter(|_| is_whole))
    };
    // Zsh can close a block without its keyword, so what blocks counts wherever it stands.
    let is_moot = |hit: &Hit| {
        let span = hit.behaviour.span;
        hit.strength().0 < Verdict::Block
            && stop(span.file()).is_some_and(|stop| stop <= span.range().start)
    };
    // A command that falls apart into lines may repeat its finding on another of them.
    let gist = |hit: &Hit| {
        let (file, verdict) = (hit.behaviour.span.file(), hit.strength().0);
        (file, hit.about.id.clone(), hit.message.clone(), verdict)
    };
    let known: BTreeSet<_> = rules.check(&analysis.behaviours).iter().map(gist).collect();
    let mut hits = rules.check(&literal.behaviours);
    hits.retain(|hit| hit.strength().0 > Verdict::Pass && !known.contains(&gist(hit)));
    hits.retain(|hit| !is_moot(hit));
    hits.dedup_by_key(|hit| std::ptr::from_ref(hit.behaviour));
    let hidden: Vec<_> = hits.iter().map(|hit| hit.behaviour.clone()).collect();
    analysis.behaviours.extend(hidden);
    analysis.starts.extend(literal.starts);
    analysis.wanted.extend(literal.wanted);
    analysis.wanted.sort();
    analysis.wanted.dedup();
    // In a script from Windows, an argument on a continued line would seem to be a missing program.
    if package.files.iter().find_map(with_joined_lines).is_some() {
        analysis.needed.extend(literal.needed);
    }
    for gap in literal.gaps {
        let is_moot = || stop(gap.0).is_some_and(|stop| agrees_until(&package.files[gap.0], stop));
        if !analysis.gaps.contains(&gap) && !is_moot() {
            analysis.gaps.push(gap);
        }
    }
}
