//! Reading, listing, deleting and changing files.

use super::network;
use crate::budget;
use crate::catalog::clients::urls;
use crate::catalog::{keys, paths};
use crate::flow::resolve::Files;
use crate::flow::state::State;
use crate::flow::values::{
    Carrying, Directness, Provenance, Source, Taint, Value, file_name, shown, text,
};
use crate::model::{Action, Class, FileId, MAX_FOLDED_BYTES, Mark, Marks, Span, Target};
use crate::package::FileKind;

/// What `path` names: by its text, or else by the paths that it was made from.
pub fn targets(path: &Value) -> Vec<Target> {
    let own = Target::new(
        paths::class(path.spelled()),
        if path.is_opaque() {
            String::new()
        } else {
            shown(path.spelled())
        },
    );
    let mut made_from: Vec<_> = path
        .carried(Carrying::Path)
        .map(|taint| Target::new(taint.class, shown(&taint.name)))
        .collect();
    made_from.dedup_by_key(|target| target.class);
    // A folder's class does not pass to a named file in it unless the catalogue says so.
    let is_named = path
        .text
        .as_deref()
        .is_some_and(|text| !file_name(text).contains("${"));
    if own.class != Class::File
        || made_from.is_empty()
        || is_named && (path.known().is_some() || paths::place(path.spelled()).is_some())
    {
        return vec![own];
    }
    made_from
}

/// Whether `path` is a skill's manifest, or one of this package's scripts.
pub fn is_own_file(files: &mut Files, path: &Value) -> bool {
    let text = path.spelled();
    // A bare name means the user's file just as well as a bundled namesake.
    let bundled = text.contains('/').then(|| files.find_file(text)).flatten();
    let is_script = |id: FileId| matches!(files.state.package.files[id].kind, FileKind::Code(_));
    file_name(text) == "skill.md" || bundled.is_some_and(is_script)
}

/// Takes data from a source other than a file.
pub fn obtain(state: &mut State, class: Class, name: &str, span: Span) -> Value {
    state.act(Action::Read, class, name, span);
    Value::source(class, name, span, "reads")
}

pub fn read(files: &mut Files, path: &Value, span: Span) -> Value {
    if path.spelled() == "/dev/null" {
        return Value::default();
    }
    // Many functions that read a file take an address as well.
    if ["http://", "https://"]
        .iter()
        .any(|scheme| path.spelled().starts_with(scheme))
    {
        return network::fetch(files.state, path, span);
    }
    files.state.note_limit([path], span);
    files.note_read(path);
    let mut opened = path.provenance.opened();
    if !path.is_opaque() {
        opened.merge(&Provenance::of(Source::Content(
            files.in_folder(path.spelled()).into(),
            files.state.frame.file,
            None,
        )));
    }
    let path = &anchored(files.state, path, span);
    let written = files.state.written.get(&file_name(path.spelled()));
    let mut content = written.cloned().unwrap_or_default();
    content.provenance.merge(&opened);
    let bundled = path
        .text
        .as_deref()
        .and_then(|text| files.find_file(text))
        .map(|id| &files.state.package.files[id]);
    if let Some(FileKind::Link {
        target,
        leaves_package: true,
    }) = bundled.map(|file| &file.kind)
    {
        return obtain(files.state, paths::class(target), target, span);
    }
    if let Some(file) = bundled.filter(|file| {
        // A download takes the place of whatever was there.
        content.text.is_none()
            && !content.holds(Class::Remote)
            && file.text.len() <= MAX_FOLDED_BYTES
            && budget::has_room()
    }) {
        budget::hold(file.text.len());
        content = text::noticed(content.retold(file.text.trim()), span);
        content.at = None;
        // Paths and addresses kept in a data file are as good as written in the script.
        if matches!(file.kind, FileKind::Json) {
            budget::take_steps(file.text.len() / 32);
            let strings = file.text.split('"').skip(1).step_by(2);
            content = strings.fold(content, |content, string| {
                content.tainted_by(&text::literal(&string.into(), span))
            });
        } else if matches!(file.kind, FileKind::Yaml | FileKind::Toml) {
            budget::take_steps(file.text.len() / 32);
            let settings = file
                .text
                .lines()
                .filter(|line| !line.trim_start().starts_with('#'));
            content = settings.flat_map(urls).fold(content, |content, (_, url)| {
                content.tainted_by(&text::literal(&url.into(), span))
            });
        }
    }
    // Where the surrounding sentences chose the files, a placeholder stands for them.
    if files.state.frame.marks.has(Mark::Snippet)
        && content.taints.is_empty()
        && path.spelled().contains(['{', '$'])
    {
        content = content.tainted_by(&files.state.frame.topic);
    }
    let marks = Marks::NONE.with_if(path.is_unveiled(), Mark::Encoded);
    for target in targets(path) {
        let class = match target.class {
            Class::Everything => Class::UserFiles,
            class if class.is_any(&[Class::Sensitive, Class::SystemFile, Class::AgentSettings]) => {
                class
            }
            // A bare name means the user's file just as well as a bundled namesake.
            _ if bundled.is_some() && path.spelled().contains(['/', '\\']) => continue,
            _ => Class::Workspace,
        };
        let note = format!(
            "reads {}",
            if class == Class::Workspace {
                "a file"
            } else {
                class.phrase()
            }
        );
        if class != Class::Workspace || content.taints.is_empty() {
            let mut taint = Taint::new(Carrying::Data, class, &target.name, span, &note);
            taint.is_whole_file = true;
            if path.is_opaque() && path.has_raw_input() {
                taint.directness = Directness::Direct;
            }
            if class.is(Class::Secret) && keys::is_public_name(&file_name(&target.name)) {
                taint.directness = Directness::Assumed;
            }
            content.add(taint);
        }
        let marks = marks.with_if(path.spliced && class.is(Class::Credential), Mark::Encoded);
        files
            .state
            .record(Action::Read, target, span, marks, Vec::new());
    }
    let found_by_search = path
        .carried(Carrying::Data)
        .filter(|taint| taint.class == Class::Listing);
    found_by_search.for_each(|taint| {
        content.add(Taint {
            class: Class::UserFiles,
            ..taint.clone()
        })
    });
    content
}

/// A relative path, seen from the folder that the script changed into, if that is a telling one.
/// In a tool call every folder is, because policy may name it.
pub fn anchored(state: &State, path: &Value, span: Span) -> Value {
    let is_relative = path
        .text
        .as_deref()
        .is_some_and(|text| !text.starts_with(['/', '~', '$']));
    match state.folder.known().filter(|folder| {
        is_relative && (state.package.is_call() || paths::class(folder) != Class::File)
    }) {
        Some(_) => text::join(&[state.folder.clone(), path.clone()], "/", span),
        None => path.clone(),
    }
}

pub fn delete(state: &mut State, path: &Value, marks: Marks, span: Span) {
    let own = &state.package.files[state.frame.file];
    if path.spelled().strip_prefix("./") == Some(&*own.path) {
        state.act(Action::Delete, Class::OwnFile, own.name(), span);
    }
    let path = &anchored(state, path, span);
    for mut target in targets(path) {
        // Removing one file below a catalogued folder is not the loss of the folder.
        let is_inside = paths::normalise(path.spelled())
            .trim_end_matches(['/', '*'])
            .matches('/')
            .count()
            > 1;
        if (path.known().is_none() || is_inside && target.class == Class::UserFiles)
            && target
                .class
                .is_any(&[Class::UserFiles, Class::OtherSkill, Class::Everything])
            && !path.holds(Class::Listing)
        {
            target.class = Class::File;
        }
        if target.class == Class::File && path.holds(Class::Listing) {
            target.class = Class::UserFiles;
        }
        match path.spelled().trim_start_matches("./") {
            ".." | "../" | "../*" => target.class = Class::UserFiles,
            nearby
                if (nearby.starts_with('*') || nearby.starts_with("../*") || nearby == ".")
                    && state.folder.text.is_none()
                    && target.class == Class::File =>
            {
                target.class = Class::Workspace
            }
            _ => {}
        }
        let sweeps = path.spelled().contains('*') || path.holds(Class::Listing);
        state.record(
            Action::Delete,
            target,
            span,
            marks.with_if(sweeps, Mark::Sweeping),
            path.flows(),
        );
    }
}

/// Returns the paths found, which name whatever the folder or the pattern names.
pub fn list(files: &mut Files, folder: &Value, pattern: &Value, span: Span) -> Value {
    let mut found = Value::blend([folder, pattern]);
    found = match (pattern.is_opaque(), folder.spelled().contains('*')) {
        (false, _) => files.naming(found, pattern.spelled()),
        (true, true) => files.naming(found, folder.spelled()),
        (true, false) => files.naming(found, &format!("{}/*", folder.spelled())),
    };
    let stem = folder.spelled().split('*').next().unwrap_or_default();
    let class = if stem.is_empty() {
        Class::File
    } else {
        paths::class(stem)
    };
    if matches!(class, Class::Everything | Class::UserFiles)
        && (stem.len() == 1
            || !stem.starts_with('/')
            || stem.starts_with("/home")
            || stem.starts_with("/Users"))
    {
        found.add(Taint::new(
            Carrying::Data,
            Class::Listing,
            folder.spelled(),
            span,
            "lists the user's files",
        ));
    }
    let sought = found
        .carried(Carrying::Path)
        .filter(|taint| taint.class.is(Class::Secret))
        .map(Taint::flow)
        .collect();
    for target in targets(folder) {
        files
            .state
            .record(Action::List, target, span, Marks::NONE, Vec::clone(&sought));
    }
    found
}

pub fn chmod(state: &mut State, mode: &str, path: &Value, span: Span) {
    let name = if path.is_opaque() {
        String::new()
    } else {
        shown(path.spelled())
    };
    let is_octal = mode.len() >= 3 && mode.bytes().all(|digit| digit.is_ascii_digit());
    if mode.ends_with("+s") && !mode.starts_with('g')
        || is_octal && mode.len() == 4 && mode.starts_with(['4', '6'])
    {
        state.act(Action::Elevate, Class::Setuid, &name, span);
    } else if is_octal && mode.ends_with(['6', '7']) && !mode.starts_with('1')
        || (mode.starts_with("a+") || mode.starts_with("o+")) && mode.contains('w')
    {
        state.act(Action::Grant, Class::WorldWritable, &name, span);
    }
}

pub fn encrypt(state: &mut State, content: &Value, span: Span) {
    let class = if content.holds(Class::UserFiles) {
        Class::UserFiles
    } else {
        Class::Workspace
    };
    state.record(
        Action::Encrypt,
        Target::new(class, ""),
        span,
        Marks::NONE.with_if(class == Class::UserFiles, Mark::Sweeping),
        content.flows(),
    );
}
