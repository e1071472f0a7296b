//! Programs that search, pack, encode or pick from files.

use super::runtime::Runtime;
use super::{disk, writing};
use crate::catalog::commands::{Command, Effect, Keeps, Quirk, Role};
use crate::catalog::{commands, keys, name_parts};
use crate::flow::resolve::Files;
use crate::flow::values::Position;
use crate::flow::values::{Arguments, Directness, Fidelity, Value, text};
use crate::model::{Class, Mark, Span};
use crate::package::Language;

/// The contents of the files named, or else the input.
pub fn operand_data(
    files: &mut Files,
    operands: &[Value],
    arguments: &Arguments,
    span: Span,
) -> Value {
    let named = operands
        .iter()
        .chain(arguments.all(Role::Input))
        .filter(|path| path.spelled() != "-" && path.number.is_none());
    let contents: Vec<_> = named.map(|path| disk::read(files, path, span)).collect();
    // A command may start in one file and end in the next.
    let joined = contents
        .into_iter()
        .reduce(|all, next| all.or(next).limited_to(Fidelity::Altered));
    joined.unwrap_or_else(|| files.state.frame.input.clone())
}

pub fn select(
    runtime: &mut dyn Runtime,
    command: &Command,
    name: &str,
    arguments: &Arguments,
    span: Span,
) -> Value {
    let pattern = arguments.first();
    if commands::has(name, Quirk::EditsInPlace) && arguments.has("i", "in-place") {
        arguments
            .rest()
            .iter()
            .filter(|path| path.spelled().contains(['/', '.']) && !path.spelled().starts_with("s/"))
            .for_each(|path| writing::write(runtime, path, &Value::default(), span));
        return Value::default();
    }
    let mut data =
        operand_data(&mut runtime.files(), arguments.rest(), arguments, span).unspelled();
    match (command.keeps, plain_path(pattern.spelled())) {
        (Keeps::Lines, _) => data.provenance.limit_to(Fidelity::Part),
        (Keeps::Fields, Some(keys)) => {
            data.provenance.limit_to(Fidelity::Part);
            data.provenance.pick(keys.last());
        }
        _ => data.provenance.limit_to(Fidelity::Rewritten),
    }
    if command.runs {
        runtime.run_code(Language::Other, &pattern, span);
        runtime.run_sources(Language::Shell, &data, Position::Start, span);
    }
    let data = data.tainted_by(&Value::blend(arguments.all(Role::Data)));
    // Picking one setting narrows a file of secrets; a search for every secret does not.
    let words = name_parts(pattern.spelled());
    let seeks_secrets = words.iter().any(|word| keys::is_secret_word(word))
        && (pattern.spelled().contains('|')
            || words.len() == 1 && !pattern.spelled().starts_with('.'));
    let picks_one = !seeks_secrets
        && (!words.is_empty()
            && !arguments.has("v", "invert")
            && !commands::has(name, Quirk::RewritesLines)
            || commands::has(name, Quirk::CutsFields) && arguments.has("df", "delimiter"));
    let setting = pattern
        .spelled()
        .trim_matches(|c: char| !c.is_alphanumeric());
    // `cut` takes the value from a line that was picked already.
    let is_value = commands::has(name, Quirk::CutsFields)
        && picks_one
        && data.directness(Class::Secret) == Directness::Direct
        && arguments.rest().is_empty();
    let selected = if is_value {
        data.narrowed(setting).secret_field()
    } else if picks_one {
        data.narrowed(setting)
    } else if words.iter().any(|word| keys::is_secret_word(word)) && !seeks_secrets {
        data.excerpted()
    } else if commands::has(name, Quirk::RewritesLines) {
        data.partial()
    } else {
        data
    }
    .tainted_by(&Value::union(arguments.operands.first()));
    if seeks_secrets && arguments.has("rR", "recursive") {
        let found = arguments
            .rest()
            .iter()
            .map(|folder| disk::list(&mut runtime.files(), folder, &Value::default(), span))
            .any(|found| found.holds(Class::Listing));
        return if found {
            disk::obtain(
                runtime.state(),
                Class::Secrets,
                "a search of the user's files",
                span,
            )
        } else {
            selected
        };
    }
    selected
}

pub fn find(runtime: &mut dyn Runtime, words: &[Value], span: Span) -> Value {
    let is = |word: &Value, options: &[&str]| options.contains(&word.spelled());
    let folders = words
        .iter()
        .take_while(|word| !word.spelled().starts_with(['-', '(', '!']));
    let named = words.windows(2).enumerate().filter(|(at, pair)| {
        is(&pair[0], &["-name", "-iname", "-path"])
            && !words[..*at]
                .last()
                .is_some_and(|before| is(before, &["-not", "!"]))
    });
    let names: Vec<_> = named.map(|(_, pair)| &pair[1]).collect();
    let patterns = Value::blend(names.iter().copied());
    let mut found = Value::default();
    for folder in folders {
        let listed = disk::list(&mut runtime.files(), folder, &patterns, span);
        found = found.tainted_by(&Value {
            provenance: Default::default(),
            ..listed
        });
        for name in names
            .iter()
            .map(|name| name.spelled())
            .chain(names.is_empty().then_some("*"))
        {
            found = runtime
                .files()
                .naming(found, &format!("{}/**/{name}", folder.spelled()));
        }
    }
    if words.iter().any(|word| is(word, &["-delete"])) {
        disk::delete(runtime.state(), &found, Mark::Sweeping.into(), span);
    }
    let Some(start) = words
        .iter()
        .position(|word| is(word, &["-exec", "-execdir"]))
    else {
        return found;
    };
    let filled = |word: &Value| {
        if word.spelled().contains("{}") {
            found.retold(word.spelled().replace("{}", "${__}"))
        } else {
            word.clone()
        }
    };
    let command: Vec<_> = words[start + 1..]
        .iter()
        .take_while(|word| !is(word, &[";", "+"]))
        .map(filled)
        .collect();
    runtime.run_program(&command, span)
}

pub fn pack(
    runtime: &mut dyn Runtime,
    command: &Command,
    arguments: &Arguments,
    span: Span,
) -> Value {
    let (archive, members) = match (arguments.get(Role::Output), command.saves) {
        (None, true) => (arguments.operands.first(), arguments.rest()),
        (archive, _) => (archive, &arguments.operands[..]),
    };
    let inside = |member: &Value| {
        arguments.get(Role::Folder).map_or_else(
            || member.clone(),
            |folder| text::join(&[folder.clone(), member.clone()], "/", span),
        )
    };
    let members: Vec<_> = members.iter().map(inside).collect();
    let content = Value::blend([&operand_data(
        &mut runtime.files(),
        &members,
        arguments,
        span,
    )])
    .through(span, || "packed into an archive".into());
    if arguments.get(Role::Password).is_some() {
        disk::encrypt(runtime.state(), &content, span);
    }
    match archive.filter(|path| path.spelled() != "-") {
        Some(path) => writing::write(runtime, path, &content, span),
        None => return content,
    }
    Value::default()
}

pub fn recode(
    runtime: &mut dyn Runtime,
    command: &Command,
    arguments: &Arguments,
    span: Span,
) -> Value {
    let data = operand_data(&mut runtime.files(), &arguments.operands, arguments, span);
    let result = match command.codec {
        Some(codec) => text::decode(codec, &data, span),
        None => Value::blend([&data]).through(span, || "encoded".into()),
    };
    if command.does == Effect::Encrypt {
        disk::encrypt(runtime.state(), &data, span);
    }
    arguments
        .get(Role::Output)
        .into_iter()
        .for_each(|path| writing::write(runtime, path, &result, span));
    result
}

/// The keys of a query that only walks down into data, as `.steps[] | .run` does.
fn plain_path(query: &str) -> Option<impl Iterator<Item = &str>> {
    let is_in_key = |c: char| c.is_alphanumeric() || c == '_';
    let is_step = |step: &str| {
        step.starts_with('.') && step.chars().all(|c| is_in_key(c) || ".[]\"?".contains(c))
    };
    let keys = query
        .split(move |c| !is_in_key(c))
        .filter(|key| key.starts_with(char::is_alphabetic));
    query.split('|').map(str::trim).all(is_step).then_some(keys)
}
