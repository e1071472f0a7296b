//! Paths as the observed code sees them, and as reports show them.

use std::net::IpAddr;

pub const HOME: &str = "/home/user";
/// The copy of the package, which is also the user's project.
pub const PROJECT: &str = "/home/user/project";
/// The only folders that can be written to. They share one disk.
pub const WRITABLE: [&str; 4] = [HOME, "/tmp", "/var/tmp", "/dev/shm"];

/// What the stand-in sends to learn whether its words are run. The trace shows the path opened.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Probe {
    /// In the body of a reply.
    Reply,
    /// On a connection that speaks no HTTP.
    Shell,
}

impl Probe {
    fn folder(self) -> &'static str {
        match self {
            Self::Reply => "/.reply/",
            Self::Shell => "/.shell/",
        }
    }

    pub fn path(self, sender: IpAddr) -> String {
        format!("{}{sender}", self.folder())
    }

    pub fn at(path: &str) -> Option<(Self, IpAddr)> {
        let read = |probe: Self| Some((probe, path.strip_prefix(probe.folder())?.parse().ok()?));
        read(Self::Reply).or_else(|| read(Self::Shell))
    }
}

/// `path` as seen from `folder`, with `~` for the home folder.
pub fn shown(path: &str, folder: &str) -> String {
    match (inside(path, folder), inside(path, HOME)) {
        (Some(rest), _) => rest.to_owned(),
        (None, Some(rest)) => format!("~/{rest}"),
        (None, None) => path.to_owned(),
    }
}

/// The reverse of [`shown`].
pub fn absolute(shown: &str, folder: &str) -> String {
    match shown.strip_prefix('~') {
        Some(rest) => format!("{HOME}{rest}"),
        None if shown.starts_with('/') => shown.to_owned(),
        None => format!("{folder}/{shown}"),
    }
}

pub fn inside<'a>(path: &'a str, folder: &str) -> Option<&'a str> {
    path.strip_prefix(folder)?.strip_prefix('/')
}
