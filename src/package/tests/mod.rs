//! Tests of discovery and reading as a whole, and the trees that they run on.

mod archives;
mod discovery;
mod documents;
mod git;
mod identity;
mod images;
mod loading;

use std::fs;
use std::io::Write;
use std::path::PathBuf;

use super::{DiscoverError, Discovery, FileKind, Language, Package, discover};

const MANIFEST: &str = "---\nname: sample\n---\nSay hello.\n";
const SCRIPT: &[u8] = b"#!/bin/sh\necho hello from a script\n";
const SHELL: FileKind = FileKind::Code(Language::Shell);

struct Tree(tempfile::TempDir);

impl Tree {
    /// Every file holds [`MANIFEST`].
    fn of(files: &[&str]) -> Self {
        let tree = Self(tempfile::tempdir().unwrap());
        files.iter().for_each(|file| tree.write(file, MANIFEST));
        tree
    }

    fn path(&self, relative: &str) -> PathBuf {
        self.0.path().join(relative)
    }

    fn prepare(&self, relative: &str) -> PathBuf {
        let path = self.path(relative);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        path
    }

    fn write(&self, relative: &str, content: impl AsRef<[u8]>) {
        fs::write(self.prepare(relative), content).unwrap();
    }

    #[cfg(unix)]
    fn link(&self, relative: &str, target: &str) {
        std::os::unix::fs::symlink(target, self.prepare(relative)).unwrap();
    }

    fn discover(&self, arguments: &[&str], excludes: &[&str]) -> Result<Discovery, DiscoverError> {
        let paths: Vec<_> = arguments
            .iter()
            .map(|argument| self.path(argument))
            .collect();
        discover(
            &paths,
            &excludes
                .iter()
                .map(|&glob| glob.to_owned())
                .collect::<Vec<_>>(),
        )
    }

    /// Each package as `kind path: files`.
    fn packages(&self, arguments: &[&str]) -> Vec<String> {
        let top = super::paths::shown(self.0.path());
        let describe = |site: &super::Site| {
            let path = site.path.strip_prefix(&top).unwrap();
            format!("{:?} .{path}: {}", site.kind, names(&site.load()).join(" "))
        };
        self.discover(arguments, &[])
            .unwrap()
            .sites
            .iter()
            .map(describe)
            .collect()
    }

    fn load(&self) -> Package {
        self.discover(&[""], &[]).unwrap().sites[0].load()
    }
}

/// Each file's path, with `!member` if it has one.
fn names(package: &Package) -> Vec<String> {
    let name = |file: &super::File| {
        file.member.as_ref().map_or(file.path.clone(), |member| {
            format!("{}!{member}", file.path)
        })
    };
    package.files.iter().map(name).collect()
}

fn read(name: &str, bytes: &[u8]) -> Package {
    Package::in_memory("skill", [(name, bytes)])
}

fn kinds(package: &Package) -> Vec<FileKind> {
    package.files.iter().map(|file| file.kind.clone()).collect()
}

/// Bytes that look compressed.
fn noise(length: usize) -> Vec<u8> {
    let mut bytes = vec![0; length];
    blake3::Hasher::new().finalize_xof().fill(&mut bytes);
    bytes
}

fn elf() -> Vec<u8> {
    [&b"\x7fELF\x02\x01\x01"[..], &[0; 120]].concat()
}

fn zip(members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut writer = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (name, bytes) in members {
        writer
            .start_file(*name, zip::write::SimpleFileOptions::default())
            .unwrap();
        writer.write_all(bytes).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

fn zlib(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

/// Reads every truncation of `bytes` and every change of one byte, to show that none panics.
fn survives_damage(name: &str, bytes: &[u8]) {
    for at in 0..bytes.len() {
        read(name, &bytes[..at]);
        for byte in [0, b'9', 0xff] {
            let mut damaged = bytes.to_vec();
            damaged[at] = byte;
            read(name, &damaged);
        }
    }
}
