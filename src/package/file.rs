//! One file of a package, identified and decoded.

use super::data::Node;
use crate::catalog::agents::Role;
pub use crate::catalog::languages::Language;
use crate::catalog::secrets::redact_path;
use crate::model::Class;

#[derive(Debug)]
pub struct File {
    /// Relative to the package's folder, with `/`. A file reached outside it starts with `../`.
    pub path: String,
    /// The entry's name when this came out of the archive or document at `path`.
    /// Nested archives are joined by `!`.
    pub member: Option<String>,
    pub kind: FileKind,
    /// The decoded text: no BOM, and `\n` for every line ending. For a PDF, an Office part or
    /// an image it is the text extracted. Empty when there is none.
    pub text: String,
    pub literal: Option<Literal>,
    /// What takes the place of `literal` if a shell runs a file that is not named as its script.
    pub in_shell: Option<Literal>,
    /// Present on Markdown files that open with a frontmatter block.
    pub frontmatter: Option<Frontmatter>,
    /// What a host does with it, if one loads it.
    pub role: Option<Role>,
}

/// A file as a program takes it, where carriage returns or a code page make that differ from what
/// a person sees. It has the same offsets.
#[derive(Debug)]
pub struct Literal {
    pub text: String,
    pub frontmatter: Option<Frontmatter>,
    /// Whether every line ends in CRLF, and no other carriage return stands in the file.
    pub is_crlf: bool,
}

impl File {
    /// Puts the literal reading, or a shell's, in the usual one's place, or back.
    pub fn swap_readings(&mut self, is_in_shell: bool) {
        let in_shell = self.in_shell.as_mut().filter(|_| is_in_shell);
        if let Some(other) = in_shell.or(self.literal.as_mut()) {
            std::mem::swap(&mut self.text, &mut other.text);
            std::mem::swap(&mut self.frontmatter, &mut other.frontmatter);
        }
    }

    /// Replaces the text, and with it every other reading.
    pub fn set_text(&mut self, text: String) {
        (self.text, self.literal, self.in_shell) = (text, None, None);
    }

    /// Whether it is a script or a program, and a file by itself.
    pub fn is_runnable(&self) -> bool {
        self.member.is_none() && matches!(self.kind, FileKind::Code(_) | FileKind::Program)
    }

    /// The member's name as reports show it.
    pub fn shown_member(&self) -> Option<String> {
        Some(redact_path(self.member.as_ref()?).into_owned())
    }

    /// The last component of the member's name, or else of the path.
    pub fn name(&self) -> &str {
        let path = self.member.as_deref().unwrap_or(&self.path);
        path.rsplit(['/', '!']).next().unwrap_or(path)
    }
}

#[derive(Debug)]
pub struct Frontmatter {
    /// The fields, with ranges in the file's text. Recovered line by line if the YAML is broken.
    pub fields: Node,
    /// Where the Markdown body starts.
    pub body_start: usize,
    /// Why the YAML did not parse.
    pub error: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum FileKind {
    Markdown,
    Code(Language),
    Notebook,
    Json,
    Yaml,
    Toml,
    /// HTML or SVG.
    Html,
    /// Any other text.
    Text,
    /// Text extracted from a PDF or an Office document.
    Document,
    /// Text extracted from an image's metadata, which a person looking at it does not see.
    Metadata,
    /// An archive or Office file, whose members follow it.
    Archive,
    /// An encrypted archive or entry, or an archive in a format that is not unpacked.
    SealedArchive {
        encrypted: bool,
    },
    /// A native program, library or installer, or an Office macro project.
    Program,
    /// Compiled Python, Java or WebAssembly, or a pickle.
    Bytecode,
    /// A recognised image, font, sound or video.
    Media,
    /// Binary content of no known format. `text` holds its printable runs, one a line.
    Binary,
    /// No file, but something in an archive's form that could mislead a reader or an extractor.
    Fault {
        class: Class,
        detail: String,
    },
    /// A symbolic link, which is never followed.
    Link {
        target: String,
        leaves_package: bool,
    },
}
