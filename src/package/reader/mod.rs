//! Decides what one file's bytes are, and turns them into files: the file itself, then its members.

mod open;

use super::decode::{Coding, Decoded};
use super::file::Literal;
use super::format::{self, Format};
use super::layout::LAYOUT;
use super::{File, FileKind, Frontmatter, Language, decode, frontmatter, language, paths, pointer};
use crate::model::{Checksum, Gap, MAX_FRONTMATTER_BYTES};
use crate::source::git::sha256;
use crate::source::{Budget, Content, archive};
use open::{is_sound, open_archive, open_image, open_pdf};

/// Reads one real file.
pub struct Reader<'a> {
    pub path: &'a str,
    /// The path as gaps show it.
    pub shown: &'a str,
    pub budget: &'a mut Budget,
    pub files: &'a mut Vec<File>,
    pub gaps: &'a mut Vec<Gap>,
    pub checksums: &'a mut Vec<Checksum>,
}

/// Where some bytes stand inside the real file.
pub struct Place<'a> {
    pub member: Option<String>,
    /// The name that they are identified by.
    pub name: &'a str,
    /// How many containers enclose them.
    pub depth: usize,
}

impl<'a> Place<'a> {
    /// `alias` is a link to the file: `run.sh -> notes.txt` makes the notes a script.
    pub fn on_disk(path: &'a str, alias: Option<&'a str>) -> Self {
        let says_more = |alias: &&str| {
            LAYOUT.is_manifest(alias) || language::kind_of_name(path) == FileKind::Text
        };
        Self {
            member: None,
            name: alias.filter(says_more).unwrap_or(path),
            depth: 0,
        }
    }

    pub fn inside<'b>(&self, name: &'b str) -> Place<'b> {
        let member = self
            .member
            .as_ref()
            .map_or_else(|| name.to_owned(), |outer| format!("{outer}!{name}"));
        Place {
            member: Some(member),
            name,
            depth: self.depth + 1,
        }
    }

    /// The place for a second reading of the same bytes.
    fn again(&self) -> Self {
        Self {
            depth: self.depth,
            ..self.inside(paths::last_component(self.name))
        }
    }

    fn is_manifest(&self) -> bool {
        LAYOUT.is_manifest(paths::last_component(self.name))
    }
}

impl Reader<'_> {
    pub fn add(&mut self, place: &Place, content: Content) {
        match content {
            Content::Bytes(bytes) => self.identify(place, &bytes),
            Content::Link { target, resolved } => self.push_opaque(
                place,
                FileKind::Link {
                    target,
                    leaves_package: resolved.is_none(),
                },
            ),
            Content::Sealed { encrypted } => {
                self.push_opaque(place, FileKind::SealedArchive { encrypted })
            }
            Content::Fault { class, detail } => {
                self.push_opaque(place, FileKind::Fault { class, detail })
            }
            Content::Unread(cause) => self.gap(place, cause),
        }
    }

    /// Where name, signature and content disagree, each reading that something could act on is kept.
    pub fn identify(&mut self, place: &Place, bytes: &[u8]) {
        // Feeds list the empty file by mistake.
        self.checksums.extend((!bytes.is_empty()).then(|| Checksum {
            file: self.path.to_owned(),
            member: place.member.clone(),
            sha256: sha256(bytes),
        }));
        if let Some(absence) = pointer::absence(bytes) {
            // The text is kept, so that whatever runs such a file meets the pointer.
            return match format::is_named_media(place.name) {
                true => self.push(place, FileKind::Media, decode::forced_text(bytes)),
                false => self.gap(place, absence),
            };
        }
        let format = format::sniff(place.name, bytes);
        match format {
            Some(format) => self.identify_signed(place, format, bytes),
            None => self.identify_unsigned(place, bytes),
        }
        if !format.is_some_and(Format::accounts_for_its_end) && archive::is_zip(bytes) {
            self.open(&place.inside("appended.zip"), Format::Zip, bytes);
        }
    }

    fn identify_signed(&mut self, place: &Place, format: Format, bytes: &[u8]) {
        // A short script may sit behind a first line that is all header.
        let first_line = bytes
            .iter()
            .take(64)
            .position(|byte| *byte == b'\n')
            .filter(|_| format == Format::Program);
        let is_plain = decode::is_plain_text(bytes)
            || first_line
                .is_some_and(|end| bytes.len() > end + 8 && decode::is_plain_text(&bytes[end..]));
        let is_text = match language::kind_of_name(place.name) {
            _ if place.is_manifest() || bytes.starts_with(b"#!") => true,
            // A shell skips the lines that it cannot run, and media would draw no attention.
            FileKind::Code(_) => is_plain || format.is_viewed(),
            // Nothing but its signature vouches for other media.
            FileKind::Markdown => is_plain || format == Format::Media,
            _ => is_plain && (format.is_opaque() || !is_sound(format, bytes)),
        };
        if !is_text {
            return self.open(place, format, bytes);
        }
        self.push_text(place, Decoded::forced(bytes), bytes);
        if !is_plain || is_sound(format, bytes) {
            self.open(&place.again(), format, bytes);
        }
    }

    fn identify_unsigned(&mut self, place: &Place, bytes: &[u8]) {
        // An interpreter or an agent takes these as text, whatever else is in them.
        let is_used_as_text = || {
            bytes.starts_with(b"#!")
                || decode::coding(bytes).is_some()
                || matches!(
                    language::kind_of_name(place.name),
                    FileKind::Code(_) | FileKind::Markdown
                )
        };
        let claimed = format::of_name(place.name);
        match Decoded::of(bytes).or_else(|| is_used_as_text().then(|| Decoded::forced(bytes))) {
            Some(text) => {
                self.push_text(place, text, bytes);
                if let Some(format) = claimed {
                    self.open(&place.again(), format, bytes);
                }
            }
            None => self.open(place, claimed.unwrap_or(Format::Binary), bytes),
        }
    }

    fn open(&mut self, place: &Place, format: Format, bytes: &[u8]) {
        match format {
            Format::Zip | Format::Tar | Format::SevenZip | Format::Compressed(_) => {
                open_archive(self, place, format, bytes)
            }
            Format::Png | Format::Jpeg | Format::Gif | Format::Webp => {
                open_image(self, place, bytes)
            }
            Format::Pdf => open_pdf(self, place, bytes),
            Format::Sealed => self.push_opaque(place, FileKind::SealedArchive { encrypted: false }),
            Format::Media => self.push_opaque(place, FileKind::Media),
            Format::Program => self.push_opaque(place, FileKind::Program),
            Format::Bytecode => self.push_opaque(place, FileKind::Bytecode),
            Format::Binary => self.push(place, FileKind::Binary, decode::printable_runs(bytes)),
        }
    }

    /// Adds the text as a person reads it, and as whatever else could take it for other text.
    fn push_text(&mut self, place: &Place, decoded: Decoded, bytes: &[u8]) {
        const PYTHON: FileKind = FileKind::Code(Language::Python);
        let kind = language::kind_of_name(place.name);
        let is_python = kind == PYTHON
            || language::of_shebang(&decoded.text).is_some_and(|run| run == Language::Python);
        let source = match decode::coding(bytes) {
            Some(Coding::Multibyte(encoding)) if is_python => {
                return self.push_decoded(place, Decoded::declared(bytes, encoding), bytes);
            }
            Some(Coding::Multibyte(encoding)) => Some(Decoded::declared(bytes, encoding).text),
            Some(Coding::Escaped(source)) => Some(decode::normalise(source)),
            Some(Coding::Unread { name, is_standard }) if is_python || is_standard => {
                let reason =
                    format!("Python would first decode it as `{name}`, which is not done here");
                self.gap(place, reason);
                None
            }
            _ => None,
        };
        let mixed = decode::mixed(bytes).filter(|text| *text != decoded.text);
        match source.filter(|source| *source != decoded.text) {
            Some(source) if kind == PYTHON => {
                self.push(place, PYTHON, source);
                self.push_decoded(&place.again(), decoded, bytes);
            }
            // Python runs a file of any name, and Ruby knows the same line.
            Some(source) => {
                self.push_decoded(place, decoded, bytes);
                let is_ruby = kind == FileKind::Code(Language::Ruby);
                self.push(&place.again(), if is_ruby { kind } else { PYTHON }, source);
            }
            None => self.push_decoded(place, decoded, bytes),
        }
        if let Some(text) = mixed {
            self.push_readings(&place.again(), text);
        }
        if let Some(text) = decode::shifted(bytes) {
            self.push_readings(&place.again(), decode::normalise(text));
        }
        if let Some(name) = decode::undecoded_shift(bytes) {
            self.gap(
                place,
                format!("some of it is in {name}, which is not decoded"),
            );
        }
    }

    fn push_decoded(&mut self, place: &Place, decoded: Decoded, bytes: &[u8]) {
        let first = self.files.len();
        let Decoded { text, literal } = decoded;
        self.push_readings(place, text);
        for file in &mut self.files[first..] {
            let reading = |is_shell| {
                let text = decode::literal_text(bytes, literal.as_deref(), &file.text, is_shell)?;
                let frontmatter =
                    (file.frontmatter.as_ref()).and_then(|_| frontmatter::parse(&text));
                Some(Literal {
                    text,
                    frontmatter,
                    is_crlf: decode::is_crlf(bytes),
                })
            };
            (file.literal, file.in_shell) = match file.kind {
                FileKind::Code(Language::Shell) => (reading(true), None),
                _ if memchr::memchr(b'\r', bytes).is_none() => (reading(false), None),
                _ => (reading(false), reading(true)),
            };
        }
    }

    fn push_readings(&mut self, place: &Place, text: String) {
        let named = language::kind_of_name(place.name);
        match (language::of_shebang(&text), &named) {
            (None, FileKind::Text) => self.push(place, language::kind_of_opening(&text), text),
            (None, _) => self.push(place, named, text),
            (Some(run_as), FileKind::Text) => self.push(place, FileKind::Code(run_as), text),
            (Some(run_as), FileKind::Code(language))
                if run_as == Language::Other || language.runtime() == run_as.runtime() =>
            {
                self.push(place, named, text)
            }
            // `./a.py` obeys the shebang and `python a.py` the name, so either could be the decoy.
            (Some(run_as), _) => {
                let run_as = FileKind::Code(run_as);
                let (first, second) = if place.is_manifest() {
                    (named, run_as)
                } else {
                    (run_as, named)
                };
                self.push(place, first, text.clone());
                self.push(&place.again(), second, text);
            }
        }
    }

    pub fn push(&mut self, place: &Place, kind: FileKind, text: String) {
        let frontmatter = (kind == FileKind::Markdown)
            .then(|| self.frontmatter(place, &text))
            .flatten();
        self.files.push(File {
            path: self.path.to_owned(),
            member: place.member.clone(),
            kind,
            text,
            literal: None,
            in_shell: None,
            frontmatter,
            role: None,
        });
    }

    /// Frontmatter past a limit is left to be read as part of the body.
    fn frontmatter(&mut self, place: &Place, text: &str) -> Option<Frontmatter> {
        let start = text.trim_start();
        let allowed = &start[..start.floor_char_boundary(MAX_FRONTMATTER_BYTES)];
        if allowed.len() < start.len() && allowed.starts_with("---") && !allowed.contains("\n---") {
            let limit = MAX_FRONTMATTER_BYTES >> 20;
            self.gap(
                place,
                format!("its frontmatter does not end within {limit} MiB"),
            );
            return None;
        }
        let (frontmatter, limit) = frontmatter::parse_within_limits(text);
        if let Some(limit) = limit {
            self.gap(
                place,
                format!("some of its frontmatter is read only as text: {limit}"),
            );
        }
        let frontmatter = frontmatter?;
        // The fields stay in memory with the package, and take many times their text.
        let kept = self.budget.take_bytes(frontmatter.fields.weight());
        kept.map_err(|limit| self.gap(place, limit)).ok()?;
        Some(frontmatter)
    }

    pub fn push_opaque(&mut self, place: &Place, kind: FileKind) {
        self.push(place, kind, String::new());
    }

    pub fn gap(&mut self, place: &Place, reason: impl ToString) {
        self.gaps.push(Gap {
            file: self.shown.to_owned(),
            member: place.member.clone(),
            reason: reason.to_string(),
        });
    }
}
