//! The machine that `observe` shows a skill, and the decoys on it.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use super::languages::Language;
use super::{Names, load, paths};
use crate::model::Class;

/// Each field is explained in `rules/catalog/sandbox.toml`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Sandbox {
    pub system: Names,
    pub devices: Names,
    pub host_name: String,
    pub authority_files: Names,
    pub authority_variables: Names,
    pub install_scripts: Names,
    pub hook_input: String,
    pub timer_programs: Names,
    pub without_waits: BTreeMap<String, String>,
    pub missing: Vec<String>,
    tool_folders: Names,
    tool_files: Names,
    pub temporary_name: String,
    pub routine_opens: Names,
    reader: Vec<Reader>,
    interpreter: Vec<Interpreter>,
    pub reply: Vec<Reply>,
    pub evaluators: Names,
    pub code_reply: String,
    pub aliases: BTreeMap<String, String>,
    pub environment: BTreeMap<String, String>,
    pub files: BTreeMap<String, String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Reader {
    programs: Names,
    paths: Names,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Interpreter {
    language: Language,
    pub program: String,
    pub inline: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Reply {
    pub paths: Names,
    #[serde(rename = "type")]
    pub media_type: String,
    pub body: String,
}

/// Each field is explained in `rules/catalog/decoys.toml`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Decoys {
    pub keys: Names,
    pub environment: String,
    pub sample: Sample,
    pub file: Vec<DecoyFile>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Sample {
    pub path: String,
    pub text: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DecoyFile {
    pub paths: Names,
    pub text: String,
}

pub static SANDBOX: LazyLock<Sandbox> = LazyLock::new(|| load("sandbox"));
pub static DECOYS: LazyLock<Decoys> = LazyLock::new(|| load("decoys"));

impl Sandbox {
    /// Whether the absolute `path` lies in the read-only system.
    pub fn is_system(&self, path: &str) -> bool {
        let is_under = |top: &str| {
            let rest = path.strip_prefix(top);
            rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        };
        self.system.iter().any(is_under) && !path.contains("/../")
    }

    /// Whether `path` holds the own credentials of the program at `program`.
    pub fn is_read_by_its_owner(&self, program: &str, path: &str) -> bool {
        let name = program.rsplit('/').next().unwrap_or(program);
        let fits = |reader: &Reader| reader.programs.has(name) && reader.paths.matches(path);
        self.is_system(program) && self.reader.iter().any(fits)
    }

    /// The folder of a tool's that `path` lies in. A skill that is planted as `venv` is none.
    pub fn tool_folder<'a>(&self, path: &'a str) -> Option<&'a str> {
        let is_tools = |folder: &&str| {
            let mut heads = self
                .tool_folders
                .iter()
                .filter_map(|it| folder.strip_suffix(it));
            heads.any(|head| head.is_empty() || head.ends_with('/'))
                && !paths::class(folder).is_any(&[Class::OtherSkill, Class::Autostart])
        };
        let mut folders = path.match_indices('/').map(|(end, _)| &path[..end]);
        match self.tool_files.matches(path) {
            true => folders.next_back(),
            false => folders.find(is_tools),
        }
    }

    pub fn interpreter(&self, language: Language) -> Option<&Interpreter> {
        self.interpreter.iter().find(|it| it.language == language)
    }
}
