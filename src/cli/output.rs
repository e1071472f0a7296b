//! Where output goes: standard output, standard error or a file, in colour or not.

use std::fs::{self, File};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};

use anstream::{AutoStream, ColorChoice};
use clap::ValueEnum;

use super::error::Error;
use crate::report::Palette;
use crate::support::draft::{Draft, folder_of, followed, link_chain};

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Color {
    Auto,
    Always,
    Never,
}

impl Color {
    /// `detected` is what the stream and the environment, such as `NO_COLOR`, call for.
    fn palette(self, detected: ColorChoice) -> Palette {
        match (self, detected) {
            (Self::Never, _) | (Self::Auto, ColorChoice::Never) => Palette::Plain,
            _ => Palette::Colored,
        }
    }
}

pub fn to_stdout(
    color: Color,
    render: impl FnOnce(&mut dyn Write, Palette) -> io::Result<()>,
) -> Result<(), Error> {
    let stdout = io::stdout().lock();
    let palette = color.palette(AutoStream::choice(&stdout));
    // The palette decides on colour. The stream only adapts it to a Windows console.
    write_buffered(AutoStream::always(stdout), |out| render(out, palette)).map_err(Error::Stdout)
}

/// Prints a line. If that fails, there is nowhere left to say so.
pub fn to_stderr(color: Color, line: impl FnOnce(Palette) -> String) {
    let stderr = io::stderr().lock();
    let palette = color.palette(AutoStream::choice(&stderr));
    let _ = writeln!(AutoStream::always(stderr), "{}", line(palette));
}

fn write_buffered(
    stream: impl Write,
    render: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    let mut out = BufWriter::new(stream);
    match render(&mut out).and_then(|()| out.flush()) {
        // The reader has seen enough, as with `| head`.
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        outcome => outcome,
    }
}

/// Under `ulimit -f`, a write then fails as on a full disk, and its draft is removed.
#[cfg(unix)]
pub fn survive_file_size_limit() {
    let unread = std::sync::Arc::new(std::sync::atomic::AtomicBool::new(false));
    let _ = signal_hook::flag::register(signal_hook::consts::SIGXFSZ, unread);
}

/// A file known to be writable, and left as it was until all of its new content is written.
pub struct OutputFile {
    path: PathBuf,
    destination: Destination,
}

enum Destination {
    /// A regular file, or the place for one, behind any links.
    File(PathBuf),
    /// Kept open, because closing a named pipe would end its reader's input.
    Stream(Box<dyn Write>),
}

impl OutputFile {
    pub fn check(path: &Path) -> Result<Self, Error> {
        let path = path.to_owned();
        match Destination::of(&path) {
            Ok(destination) => Ok(Self { path, destination }),
            Err(source) => Err(Error::OutputFile { path, source }),
        }
    }

    /// The file that writing replaces. `None` for a pipe, a device or an inherited descriptor.
    pub fn replaces(&self) -> Option<&Path> {
        match &self.destination {
            Destination::File(file) => Some(file),
            Destination::Stream(_) => None,
        }
    }

    pub fn write(
        self,
        color: Color,
        render: impl FnOnce(&mut dyn Write, Palette) -> io::Result<()>,
    ) -> Result<(), Error> {
        let Self { path, destination } = self;
        let render = |out: &mut dyn Write| render(out, color.palette(ColorChoice::Never));
        let written = match destination {
            Destination::Stream(stream) => write_buffered(stream, render),
            Destination::File(file) => Draft::new(&file).and_then(|mut draft| {
                write_buffered(draft.file(), render)?;
                draft.commit()
            }),
        };
        written.map_err(|source| Error::OutputFile { path, source })
    }
}

impl Destination {
    fn of(path: &Path) -> io::Result<Self> {
        if path == "-" {
            return Ok(Self::Stream(Box::new(io::stdout())));
        }
        if let Some(stream) = link_chain(path).find_map(|step| inherited(&step)) {
            return stream.map(Self::Stream);
        }
        let file = followed(path);
        // The trial files go at once: inside the scanned tree, they would change a digest.
        match File::options().write(true).open(path) {
            Ok(opened) if !is_regular(&opened) => return Ok(Self::Stream(Box::new(opened))),
            Ok(_) => drop(Draft::new(&file)?),
            Err(error) if error.kind() == ErrorKind::NotFound => {
                drop(Draft::new(&file)?);
                if !path
                    .as_os_str()
                    .as_encoded_bytes()
                    .ends_with(name_of(path)?)
                {
                    return Err(ErrorKind::IsADirectory.into());
                }
            }
            Err(error) => return Err(error),
        }
        Ok(Self::File(file))
    }
}

fn name_of(path: &Path) -> io::Result<&[u8]> {
    let name = path.file_name().ok_or(ErrorKind::InvalidFilename)?;
    Ok(name.as_encoded_bytes())
}

/// Windows has no metadata for a device.
fn is_regular(file: &File) -> bool {
    file.metadata().as_ref().is_ok_and(fs::Metadata::is_file)
}

/// The open descriptor that `path` names, as `/dev/fd/3` does. A file behind it is not replaced
/// or emptied, because whoever opened it chose between `>` and `>>`, and may write more.
fn inherited(path: &Path) -> Option<io::Result<Box<dyn Write>>> {
    let folder = folder_of(path).canonicalize().ok()?;
    let is_own = Path::new("/dev/fd").canonicalize().ok() == Some(folder.clone());
    if !(is_own || folder.starts_with("/proc") && folder.ends_with("fd")) {
        return None;
    }
    Some(match path.file_name()?.to_str()? {
        "1" if is_own => Ok(Box::new(io::stdout())),
        "2" if is_own => Ok(Box::new(io::stderr())),
        _ => (File::options().append(true).open(path)).map(|file| Box::new(file) as _),
    })
}

/// Whether two paths name one file, which need not exist yet. Devices go by their names alone.
pub fn is_same_file(one: &Path, other: &Path) -> bool {
    let place = |path: &Path| {
        let file = followed(path);
        let is_device = path.metadata().is_ok_and(|found| !found.is_file());
        let real = || {
            Some(
                folder_of(&file)
                    .canonicalize()
                    .ok()?
                    .join(file.file_name()?),
            )
        };
        let real = file.canonicalize().ok().or_else(real);
        real.filter(|_| !is_device)
            .or_else(|| std::path::absolute(path).ok())
    };
    place(one) == place(other)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn checking_changes_nothing_and_writing_replaces_everything() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("report");
        let write =
            |file: OutputFile, text| file.write(Color::Auto, |out, _| write!(out, "{text}"));

        let new = OutputFile::check(&path).unwrap();
        assert!(!path.exists());
        write(new, "a long report").unwrap();

        let existing = OutputFile::check(&path).unwrap();
        assert_eq!(fs::read_to_string(&path).unwrap(), "a long report");
        write(existing, "short").unwrap();
        assert_eq!(fs::read_to_string(&path).unwrap(), "short");
    }

    #[test]
    fn a_report_that_fails_half_way_replaces_nothing() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("report");
        fs::write(&path, "earlier").unwrap();
        let written = OutputFile::check(&path)
            .unwrap()
            .write(Color::Auto, |out, _| {
                out.write_all(&[b'a'; 100_000])?;
                Err(ErrorKind::InvalidData.into())
            });
        assert!(written.is_err());
        assert_eq!(fs::read_to_string(&path).unwrap(), "earlier");
    }

    #[test]
    fn a_folder_or_a_missing_parent_is_refused() {
        let folder = tempfile::tempdir().unwrap();
        assert!(OutputFile::check(folder.path()).is_err());
        assert!(OutputFile::check(&folder.path().join("missing/report")).is_err());
        assert!(OutputFile::check(&folder.path().join("missing/")).is_err());
    }

    #[test]
    fn only_a_closed_pipe_is_forgiven() {
        let failing = |kind: ErrorKind| write_buffered(io::sink(), |_| Err(kind.into()));
        assert!(failing(ErrorKind::BrokenPipe).is_ok());
        assert!(failing(ErrorKind::StorageFull).is_err());
    }
}
