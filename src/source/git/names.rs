//! Finds the commit that a name stands for. Whoever can push a tag or a branch chooses its name,
//! and git would prefer it to the remote branch or the commit that the user meant.

use super::{GitError, Repository, object};

/// Where git looks for a short name, in its own order.
const PLACES: [(&str, &str); 5] = [
    ("refs/", ""),
    ("refs/tags/", ""),
    ("refs/heads/", ""),
    ("refs/remotes/", ""),
    ("refs/remotes/", "/HEAD"),
];

impl Repository {
    /// The id of the commit that `name` stands for.
    pub fn commit(&self, name: &str) -> Result<String, GitError> {
        let commit = format!("{name}^{{commit}}");
        let found = self.line(&["rev-parse", "--verify", "--end-of-options", &commit]);
        let id = found.ok().filter(|id| object::is_id(id));
        let id = id.ok_or_else(|| self.unknown(name))?;
        let stem = name.split(['~', '^']).next().unwrap_or(name);
        self.check_meaning(stem.split("@{").next().unwrap_or(stem))?;
        Ok(id)
    }

    fn unknown(&self, name: &str) -> GitError {
        match name {
            "HEAD" => GitError::Unborn,
            _ if name.contains("..") => GitError::Range {
                name: name.to_owned(),
            },
            _ => GitError::UnknownRevision {
                name: name.to_owned(),
                fix: self.fetch_command(name),
            },
        }
    }

    /// Fails if `name` fits two things, or looks like one thing and is another.
    fn check_meaning(&self, name: &str) -> Result<(), GitError> {
        // No ref can displace these.
        if matches!(name, "" | "@" | "HEAD") || object::is_id(name) {
            return Ok(());
        }
        let places = PLACES.map(|(before, after)| format!("{before}{name}{after}"));
        let mut arguments = vec!["for-each-ref", "--format=%(refname)", "--", name];
        arguments.extend(places.iter().map(String::as_str));
        let listed = self.line(&arguments)?;
        if name.starts_with("refs/") {
            let is_there = listed.lines().any(|full| full == name);
            return is_there.then_some(()).ok_or_else(|| self.unknown(name));
        }
        let is_place = |full: &&str| places.iter().any(|place| place == full);
        let mut meanings: Vec<_> = listed.lines().filter(is_place).map(String::from).collect();
        if let [only] = &meanings[..] {
            meanings.extend(self.rival_of(name, only)?);
        }
        match meanings.len() {
            0 | 1 => Ok(()),
            _ => Err(GitError::Ambiguous {
                name: name.to_owned(),
                meanings: meanings.join(" or "),
            }),
        }
    }

    /// What else `name` looks like, when the only ref that it fits is `full`.
    fn rival_of(&self, name: &str, full: &str) -> Result<Option<String>, GitError> {
        if name.len() >= 4 && name.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            let objects = self.line(&["rev-parse", &format!("--disambiguate={name}")])?;
            return Ok(objects.lines().next().map(String::from));
        }
        let short = name.strip_prefix("remotes/").unwrap_or(name);
        let Some((first, _)) = short.split_once('/') else {
            return Ok(None);
        };
        // The remote branch may not have been fetched.
        let is_remote = !full.starts_with("refs/remotes/")
            && (first == "origin" || self.line(&["remote"])?.lines().any(|own| own == first));
        Ok(is_remote.then(|| format!("refs/remotes/{short}")))
    }
}
