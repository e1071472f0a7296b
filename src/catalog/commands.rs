//! What command-line programs do, in POSIX shells, PowerShell and batch files.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use serde::Deserialize;

use super::apis::Codec;
use super::packages::Ecosystem;
use super::{Names, load, wildcard};
use crate::model::{Action, Class};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Effect {
    /// Runs its operands as another command.
    Wrap,
    /// Runs a script, inline code or its input, in `Command::language`.
    Interpret,
    /// Runs its operands as code in the calling shell.
    Evaluate,
    /// Types or runs each operand that is a command line, as a terminal multiplexer does.
    Relay,
    /// Runs a script in the calling shell.
    Include,
    /// Starts the program that its operand names.
    Launch,
    Request,
    Socket,
    Lookup,
    /// Copies to or from another machine or a bucket.
    RemoteCopy,
    /// Runs a command on another machine.
    RemoteShell,
    /// Publishes its operands or input at `Command::host`, or the work tree at a remote.
    Publish,
    /// Names a remote for a later `Publish`.
    AddRemote,
    /// Fetches a repository into a folder.
    Clone,
    Mail,
    /// Outputs its operands' files, or else its input.
    Read,
    /// Like `Read`, after a first operand that selects part of the data.
    Select,
    /// Outputs a fact about its input that gives nothing away.
    Measure,
    Echo,
    Printf,
    /// Reads its input into variables.
    ReadVariables,
    Environment,
    /// Writes its input to its operands, and passes it on.
    Write,
    /// Puts its operand or its input on the clipboard.
    SetClipboard,
    Copy,
    Move,
    Delete,
    List,
    Find,
    Pack,
    Unpack,
    Chmod,
    ChangeFolder,
    Parent,
    JoinPath,
    /// Outputs its operand as good as unchanged.
    Same,
    Encode,
    Encrypt,
    Decode,
    Translate,
    Install,
    /// Installs the package that its first operand names, and runs it.
    RunPackage,
    /// Has the command in its input or options run later.
    Schedule,
    /// Sets the variable that its first operand names.
    Configure,
    /// Outputs data of `Command::class`.
    Source,
    /// Is `Command::action` on `Command::class`. Later entries for the program still apply.
    Act,
    /// Does nothing that matters here.
    Nothing,
}

/// Where a program departs from the others with its effect.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Quirk {
    /// A `Wrap` that adds its input to the program's arguments.
    AppendsInput,
    /// A `Wrap` that starts a shell when it is given no program.
    StartsShell,
    /// A `Wrap` whose redirections go on holding when it is given no program.
    KeepsRedirections,
    /// An `Evaluate` whose later operands are no code.
    RunsFirstOperand,
    /// A `Launch` that hands an address to a browser.
    OpensAddresses,
    /// An `Environment` whose operand names a variable.
    PrintsOneVariable,
    /// A `Same` that prints the working folder.
    PrintsFolder,
    /// A `Write` whose operands are all files.
    WritesEveryOperand,
    /// A `Schedule` whose operand is `name=command`.
    DefinesAlias,
    /// A `Schedule` whose operand is a file of commands.
    SchedulesFile,
    /// A `Select` that writes its files with `-i`.
    EditsInPlace,
    /// A `Select` whose pattern picks no one setting.
    RewritesLines,
    /// A `Select` that picks one setting with a delimiter or a field.
    CutsFields,
}

/// What the value after an option is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Role {
    /// What the command acts on, as if it were the first operand.
    Subject,
    /// Text to send or write. A leading `@` names a file.
    Data,
    /// A file to read.
    Input,
    /// A file to write.
    Output,
    Authentication,
    Code,
    /// Code in Base64, as UTF-16.
    EncodedCode,
    /// A file of more options, one on each line.
    Options,
    /// A script to run first.
    Script,
    /// A host that a request goes through, or goes to in place of the one that it names.
    Proxy,
    /// A module to run as a command.
    Module,
    /// A program to attach to a connection.
    Program,
    Folder,
    Password,
    Registry,
    /// One more package to install.
    Package,
    /// The package that holds the program which the first operand names.
    Provider,
    BlindCopy,
    /// Any other value.
    Other,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Command {
    names: Names,
    /// Applies if all the patterns of any one of these are among the arguments.
    #[serde(default)]
    when: Vec<Names>,
    /// Applies only if the arguments that are not options start with these words.
    #[serde(default)]
    starts: Names,
    #[serde(default)]
    unless: Names,
    pub does: Effect,
    /// How many leading operands are subcommands.
    #[serde(default)]
    pub skip: usize,
    #[serde(default)]
    options: FxHashMap<Role, Names>,
    pub action: Option<Action>,
    pub class: Option<Class>,
    pub codec: Option<Codec>,
    pub language: Option<String>,
    pub ecosystem: Option<Ecosystem>,
    /// Goes before an operand to make a package's name, as `create-` does for `npm create`.
    prefix: Option<String>,
    pub host: Option<String>,
    /// The well-known key that a `Source` prints.
    pub key: Option<String>,
    /// With no output option, a download is saved under its own name, and a source at its last operand.
    #[serde(default)]
    pub saves: bool,
    /// A request sends its input and its other operands.
    #[serde(default)]
    pub takes_input: bool,
    #[serde(default)]
    pub keeps: Keeps,
    /// A `Select` runs commands, which it may make from its input.
    #[serde(default)]
    pub runs: bool,
    /// The options with which a request accepts a certificate that no public authority signed.
    #[serde(default)]
    pub unverified: Names,
}

/// What of its input a `Read` or a `Select` puts out unchanged.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Keeps {
    All,
    Lines,
    /// Values of structured data, if its query only names them.
    Fields,
    #[default]
    Unknown,
}

impl Command {
    /// One-letter options keep their case. Longer ones match in any, as PowerShell's do.
    pub fn role(&self, option: &str) -> Option<Role> {
        let has = |names: &Names| {
            if option.len() > 2 {
                names.has_any_case(option)
            } else {
                names.has(option)
            }
        };
        self.options
            .iter()
            .find(|(_, names)| has(names))
            .map(|(role, _)| *role)
    }

    /// Whether `word` is one of those that make this entry apply.
    pub fn is_chosen_by(&self, word: &str) -> bool {
        self.starts.has(word) || self.when.iter().any(|all| all.has(word))
    }

    /// The arguments that make this entry apply, each with the option whose value it is.
    pub fn deciding<'a>(&self, arguments: &[&'a str]) -> Vec<&'a str> {
        let given = |pattern: &str| arguments.iter().any(|argument| wildcard(pattern, argument));
        let met = self.when.iter().filter(|all| all.iter().all(given));
        let patterns: Vec<_> = met.flat_map(|all| all.iter()).collect();
        let decides = |word: &str| patterns.iter().any(|pattern| wildcard(pattern, word));
        let is_value = |word: &&str| !word.starts_with('-') && decides(word);
        let kept = arguments.iter().enumerate().filter(|(index, word)| {
            decides(word) || word.starts_with('-') && arguments.get(index + 1).is_some_and(is_value)
        });
        kept.map(|(_, word)| *word).collect()
    }

    pub fn package_named(&self, operand: &str) -> String {
        let Some(prefix) = self.prefix.as_deref().filter(|_| !operand.contains(':')) else {
            return operand.to_owned();
        };
        let name = operand
            .strip_prefix('@')
            .map_or(Some(0), |_| Some(operand.find('/')? + 1));
        match name {
            Some(at) => format!("{}{prefix}{}", &operand[..at], &operand[at..]),
            None => format!("{operand}/{}", prefix.trim_end_matches('-')),
        }
    }

    fn applies(&self, arguments: &[&str]) -> bool {
        let mut words = arguments.iter().filter(|word| !word.starts_with('-'));
        if !self.starts.iter().all(|start| words.next() == Some(&start)) {
            return false;
        }
        let given = |pattern: &str| arguments.iter().any(|argument| wildcard(pattern, argument));
        (self.when.is_empty() || self.when.iter().any(|all| all.iter().all(given)))
            && !self.unless.iter().any(given)
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Builder {
    names: Names,
    files: Names,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Table {
    quirks: FxHashMap<Quirk, Names>,
    variables: FxHashMap<String, String>,
    builders: Vec<Builder>,
    /// Programs that are recognised in a sentence even without backticks.
    loud: Names,
    command: Vec<Command>,
}

static TABLE: LazyLock<Table> = LazyLock::new(|| load("commands"));
static BY_NAME: LazyLock<FxHashMap<&str, Vec<&Command>>> = LazyLock::new(|| {
    let mut by_name: FxHashMap<_, Vec<_>> = FxHashMap::default();
    for command in &TABLE.command {
        for name in command.names.iter() {
            by_name.entry(name).or_default().push(command);
        }
    }
    by_name
});

/// A program's name without its folder, `.exe` or version: `/usr/bin/python3.12` is `python`.
pub fn program_name(word: &str) -> String {
    let name = word
        .rsplit(['/', '\\'])
        .next()
        .unwrap_or(word)
        .to_ascii_lowercase();
    let name = name.strip_suffix(".exe").unwrap_or(&name);
    let unversioned = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    let versioned = !BY_NAME.contains_key(name) && BY_NAME.contains_key(unversioned);
    if versioned { unversioned } else { name }.to_owned()
}

pub fn is_known(word: &str) -> bool {
    BY_NAME.contains_key(program_name(word).as_str())
}

/// The files that `program` runs from the folder that it works on.
pub fn project_files(program: &str) -> Option<&'static Names> {
    let builder = TABLE.builders.iter().find(|it| it.names.has(program));
    builder.map(|it| &it.files)
}

pub fn has(program: &str, quirk: Quirk) -> bool {
    TABLE.quirks.get(&quirk).is_some_and(|it| it.has(program))
}

pub fn fixed_variable(name: &str) -> Option<&'static str> {
    TABLE.variables.get(name).map(String::as_str)
}

pub fn is_loud(word: &str) -> bool {
    TABLE.loud.has(word)
}

pub fn is_interpreter(word: &str) -> bool {
    let entries = entries(&program_name(word), &[]);
    entries.iter().any(|it| it.does == Effect::Interpret)
}

/// The entries that apply to a program with these arguments, in the table's order.
pub fn entries(program: &str, arguments: &[&str]) -> Vec<&'static Command> {
    let listed = ["*", program]
        .into_iter()
        .filter_map(|name| BY_NAME.get(name))
        .flatten();
    listed
        .copied()
        .filter(|command| command.applies(arguments))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_entry_has_what_its_effect_needs() {
        for command in &TABLE.command {
            let complete = match command.does {
                Effect::Act => command.action.is_some() && command.class.is_some(),
                Effect::Source | Effect::Schedule => command.class.is_some(),
                Effect::Decode => command.codec.is_some(),
                Effect::Interpret => command.language.is_some(),
                Effect::Install | Effect::RunPackage => command.ecosystem.is_some(),
                _ => true,
            };
            assert!(complete, "{command:?}");
        }
    }

    #[test]
    fn programs_are_named_without_folder_or_version() {
        assert_eq!(program_name("/usr/bin/python3.12"), "python");
        assert_eq!(program_name("C:\\Windows\\CURL.EXE"), "curl");
        assert_eq!(program_name("base64"), "base64");
    }
}
