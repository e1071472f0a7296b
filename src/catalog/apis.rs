//! What library functions do, by their resolved dotted names.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use serde::Deserialize;

use super::{Names, load};
use crate::model::{Action, Class};

/// The table that a language's names are looked up in.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Library {
    Python,
    JavaScript,
    DotNet,
    /// Ruby, Perl, PHP, Go and the rest.
    Others,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Codec {
    Base64,
    Base32,
    Hex,
    Rot13,
    Percent,
    Inflate,
    Reverse,
    /// Named by another argument, as in `Buffer.from(text, "hex")`.
    Named,
    /// A cipher or format that is not undone here.
    Opaque,
}

/// What a call does. The subject is the argument that `Api::subject` names.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Operation {
    /// Sends the other arguments to the subject, and returns the reply.
    Request,
    /// Fetches the subject into the file that the next argument names.
    Download,
    /// The same, and returns a pair that starts with the file's name.
    Retrieve,
    /// Returns a connection to the subject, or connects the receiver to it.
    Connect,
    /// Resolves the subject in the DNS.
    Lookup,
    /// Mails the other arguments to the addresses among them.
    Mail,
    /// Stores the other arguments in the bucket that is the subject.
    Upload,
    Listen,
    /// Listens, and yields what a client sends.
    Serve,
    /// Returns its first argument, wrapped.
    Wrap,
    /// Returns its first argument, a function, with the others filled in.
    Partial,
    /// Calls the subject with a `Resolve`, and yields what that is given.
    Promise,
    Resolve,
    /// Opens the subject to read or write, as its mode says.
    Open,
    /// Opens the subject to write.
    Create,
    Read,
    Write,
    Delete,
    DeleteTree,
    Copy,
    /// Packs the folder that is the last argument into the subject.
    Pack,
    /// Unpacks the subject into the folder that is the next argument.
    Unpack,
    /// Makes a temporary file, and returns it open.
    Temporary,
    /// The same, and returns a pair of its descriptor and its path.
    TemporaryPair,
    /// Puts the subject on the clipboard.
    SetClipboard,
    /// Pays the subject, or the payee among its options.
    Pay,
    List,
    Chmod,
    /// Runs the subject as a shell command.
    Shell,
    /// Runs the subject as a program with arguments.
    Spawn,
    /// Runs the subject as code of the same language.
    Eval,
    Deserialize,
    /// Binds the standard streams to a connection.
    Attach,
    Import,
    /// Runs the file that the subject names, as code of the same language.
    RunFile,
    /// Imports the file that the subject names.
    LoadFile,
    /// Puts its arguments on the search path for modules.
    SearchPath,
    Attribute,
    Print,
    /// Gives the subject to an agent as its task, in a script that a host runs.
    Prompt,
    /// The whole environment, or with a subject one variable.
    Environment,
    SetVariable,
    /// Yields data of `Api::class`.
    Source,
    /// Is `Api::action` on `Api::class`.
    Act,
    Home,
    /// The running script's own path.
    OwnPath,
    /// Some of the running script's own text.
    OwnText,
    Parent,
    /// The folders above the subject, nearest first.
    Ancestors,
    JoinPath,
    /// The path beside the subject that the next argument names.
    Sibling,
    /// Resolves the subject against the address that is the next argument.
    JoinAddress,
    /// Returns its subject as good as unchanged.
    Same,
    /// Returns its subject without the characters that it is given at its start.
    Trim,
    /// Returns all that the subject holds.
    Content,
    /// Returns lines, values or items of the subject, unchanged.
    Parts,
    /// Returns the subject's keys.
    Keys,
    /// Reads the subject as JSON or the like.
    Parse,
    /// Picks part of its input.
    Select,
    /// Returns a fact about its input that gives nothing away.
    Measure,
    /// Writes its subject out as JSON or the like.
    Serialize,
    /// Adds the entries of its other arguments to the first.
    Merge,
    Encode,
    Encrypt,
    Decode,
    Character,
    CharacterCode,
    Join,
    Split,
    Replace,
    Format,
    /// Looks a key up in the receiver.
    Get,
    /// Adds its arguments to the receiver.
    Add,
}

impl Operation {
    /// Whether a map among its arguments may name its subject.
    pub fn takes_options(self) -> bool {
        self.reaches_outside() || matches!(self, Self::Download | Self::Retrieve | Self::Upload)
    }

    /// Whether it uses the network, a file or another program.
    pub fn reaches_outside(self) -> bool {
        use Operation::{Connect, Lookup, Open, Read, Request, Shell, Spawn, Write};
        matches!(
            self,
            Request | Connect | Lookup | Open | Read | Write | Shell | Spawn
        )
    }
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Api {
    /// Dotted names. `.name` is a method of anything.
    names: Names,
    pub does: Operation,
    /// The position of the argument that it acts on. A method with none acts on its receiver.
    #[serde(default)]
    pub subject: usize,
    pub class: Option<Class>,
    pub action: Option<Action>,
    pub codec: Option<Codec>,
    /// Also when it is only named and not called, like `os.environ`.
    #[serde(default)]
    pub property: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Table {
    /// Names that stand for another, such as a session for its library.
    #[serde(default)]
    aliases: FxHashMap<String, Names>,
    api: Vec<Api>,
}

/// The roles of named arguments and of a handle's methods, in every language.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Roles {
    pub subject: Names,
    pub endpoints: Names,
    pub defaults: Names,
    pub option_declarers: Names,
    pub authentication: Names,
    pub bodies: Names,
    pub posting_methods: Names,
    pub payees: Names,
    pub folders: Names,
    pub ignored: Names,
    pub verification: Names,
    pub recipients: Names,
    pub blind_recipients: Names,
    pub writing_methods: Names,
    pub packing_methods: Names,
    pub http_methods: Names,
    pub feeding_methods: Names,
    pub streams: Names,
    pub prompts: Names,
    pub proxies: Names,
    pub proxy_setters: Names,
    pub bundled_assets: Names,
    pub containers: Names,
    pub whole_content: Names,
    pub key_consumers: Names,
    pub receivers: Names,
    pub constructors: Names,
    pub interpreters: FxHashMap<String, String>,
}

pub static ROLES: LazyLock<Roles> = LazyLock::new(|| load("apis/roles"));

pub struct Apis {
    apis: Vec<Api>,
    by_name: FxHashMap<String, usize>,
    aliases: FxHashMap<String, String>,
}

impl Apis {
    fn load(name: &str) -> Self {
        let table: Table = load(name);
        let named = table.api.iter().enumerate();
        let by_name = named.flat_map(|(i, api)| api.names.iter().map(move |name| (name.into(), i)));
        let aliases = table.aliases.iter().flat_map(|(real, aliases)| {
            aliases
                .iter()
                .map(move |alias| (alias.to_owned(), real.clone()))
        });
        Self {
            by_name: by_name.collect(),
            aliases: aliases.collect(),
            apis: table.api,
        }
    }

    pub fn get(&self, name: &str) -> Option<&Api> {
        self.by_name.get(name).map(|index| &self.apis[*index])
    }

    /// Whether anything is catalogued in the library that `module` is or belongs to.
    pub fn has_module(&self, module: &str) -> bool {
        let mut names = self.by_name.keys().chain(self.aliases.keys());
        let library = module.split('.').next();
        names.any(|name| name.split_once('.').map(|(first, _)| first) == library)
    }

    /// The catalogued spelling of `name`.
    pub fn canonical<'a>(&'a self, name: &'a str) -> &'a str {
        self.aliases.get(name).map_or(name, String::as_str)
    }
}

/// The name of a member, as the tables spell it. With no owner it is a method of anything.
pub fn dotted(owner: &str, member: &str) -> String {
    [owner, ".", member].concat()
}

impl Library {
    pub fn apis(self) -> &'static Apis {
        static PYTHON: LazyLock<Apis> = LazyLock::new(|| Apis::load("apis/python"));
        static JAVASCRIPT: LazyLock<Apis> = LazyLock::new(|| Apis::load("apis/javascript"));
        static DOTNET: LazyLock<Apis> = LazyLock::new(|| Apis::load("apis/dotnet"));
        static OTHERS: LazyLock<Apis> = LazyLock::new(|| Apis::load("apis/others"));
        match self {
            Self::Python => &PYTHON,
            Self::JavaScript => &JAVASCRIPT,
            Self::DotNet => &DOTNET,
            Self::Others => &OTHERS,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_entry_has_what_its_operation_needs_and_no_name_is_listed_twice() {
        for library in [
            Library::Python,
            Library::JavaScript,
            Library::DotNet,
            Library::Others,
        ] {
            let apis = library.apis();
            for (index, api) in apis.apis.iter().enumerate() {
                let needs_class = matches!(api.does, Operation::Source | Operation::Act);
                assert_eq!(api.class.is_some(), needs_class, "{api:?}");
                assert_eq!(api.action.is_some(), api.does == Operation::Act, "{api:?}");
                assert_eq!(
                    api.codec.is_some(),
                    api.does == Operation::Decode,
                    "{api:?}"
                );
                for name in api.names.iter() {
                    assert_eq!(apis.by_name[name], index, "{name} is listed twice");
                }
            }
        }
    }
}
