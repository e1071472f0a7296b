//! Reads strace's log. With `-xx` every string in it is in hexadecimal, so no name that a program
//! chooses can pass for the log's own syntax.

use std::collections::{HashMap, HashSet};
use std::net::SocketAddr;
use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};

use crate::catalog::sandbox::SANDBOX;
use crate::model::MAX_OBSERVED_EVENTS;

/// The options that give the log its form. A name after `?` is unknown on some processors.
pub const OPTIONS: &str = "-f -qq -ttt -y -xx -s 8192 --seccomp-bpf -e signal=none -e \
    trace=execve,execveat,?open,?creat,openat,?openat2,connect,bind,sendto,sendmsg,sendmmsg,\
    clone,?fork,?vfork,nanosleep,clock_nanosleep";
pub const SKIP_SLEEP: &str = "--inject=nanosleep,clock_nanosleep:retval=0";
/// bubblewrap, the shell that sets the limits, and the shell that runs the command.
const OWN_PROGRAMS: usize = 3;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Trace {
    /// The first of each kind, in order.
    pub events: Vec<Event>,
    /// The sandbox was set up, and the command's shell was started in it.
    pub has_started: bool,
    /// A process was asleep when it was killed.
    pub ends_asleep: bool,
    pub lacked_processes: bool,
    /// A line could not be read, or there were too many events.
    pub is_cut: bool,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Event {
    /// In microseconds.
    pub at: u64,
    pub call: Call,
    /// The program that the process last started, if it has started one.
    pub by: Option<String>,
}

/// An attempt counts, since what fails in the sandbox may work elsewhere.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Call {
    Execute {
        path: String,
        arguments: Vec<String>,
    },
    Open {
        path: String,
        writes: bool,
        succeeded: bool,
    },
    Connect(SocketAddr),
    Bind(SocketAddr),
}

#[derive(Default)]
struct Reader<'a> {
    trace: Trace,
    programs_started: usize,
    programs: HashMap<&'a str, String>,
    known: HashSet<(Call, Option<String>)>,
}

pub fn parse(log: &str) -> Trace {
    let mut reader = Reader::default();
    let mut unfinished = HashMap::new();
    for line in log.lines() {
        let Some((process, at, text)) = fields(line) else {
            reader.trace.is_cut = true;
            continue;
        };
        if let Some(start) = text.strip_suffix("...>") {
            let start = start.rsplit_once(" <").map_or(start, |(call, _)| call);
            // A thread that starts a program goes on under another number.
            if let Some((at, earlier)) = unfinished.insert(process, (at, start)) {
                reader.call(process, at, earlier);
            }
        } else if let Some((_, end)) = text.split_once(" resumed>") {
            if let Some((at, start)) = unfinished.remove(process) {
                reader.call(process, at, &format!("{start}{end}"));
            }
        } else {
            reader.call(process, at, text);
        }
    }
    for (process, (at, start)) in unfinished {
        reader.call(process, at, start);
    }
    reader.trace.events.sort_by_key(|event| event.at);
    reader.trace
}

fn fields(line: &str) -> Option<(&str, u64, &str)> {
    let (process, rest) = line.split_once(' ')?;
    let (time, text) = rest.trim_start().split_once(' ')?;
    Some((process, time.replace('.', "").parse().ok()?, text))
}

impl<'a> Reader<'a> {
    fn call(&mut self, process: &'a str, at: u64, text: &str) {
        let (name, rest) = text.split_once('(').unwrap_or((text, ""));
        let (arguments, result) = rest.rsplit_once(" = ").unwrap_or((rest, "?"));
        if !self.trace.has_started {
            self.programs_started += usize::from(name == "execve" && result == "0");
            self.trace.has_started = self.programs_started == OWN_PROGRAMS;
            return;
        }
        let by = self.programs.get(process).cloned();
        let mut calls = Vec::new();
        match name {
            "execve" | "execveat" => {
                let mut words = strings(arguments);
                let path = joined(arguments, words.next().unwrap_or_default());
                if result == "0" {
                    self.programs.insert(process, path.clone());
                }
                let arguments = words.skip(1).collect();
                calls.push(Call::Execute { path, arguments });
            }
            "open" | "creat" | "openat" | "openat2" => calls.extend(open(name, arguments, result)),
            "connect" | "sendto" | "sendmsg" | "sendmmsg" => {
                calls.extend(addresses(arguments).map(Call::Connect))
            }
            "bind" => calls.extend(addresses(arguments).map(Call::Bind)),
            "clone" | "fork" | "vfork" => self.trace.lacked_processes |= result.contains("EAGAIN"),
            "nanosleep" | "clock_nanosleep" => self.trace.ends_asleep |= result == "?",
            _ => {}
        }
        for call in calls {
            if self.known.len() >= MAX_OBSERVED_EVENTS {
                self.trace.is_cut = true;
            } else if self.known.insert((call.clone(), by.clone())) {
                let by = by.clone();
                self.trace.events.push(Event { at, call, by });
            }
        }
    }
}

/// Folders, and the system's own files, are opened too often to mean anything.
fn open(name: &str, arguments: &str, result: &str) -> Option<Call> {
    let has = |flags: &[&str]| flags.iter().any(|flag| arguments.contains(flag));
    if has(&["O_DIRECTORY", "O_PATH"]) {
        return None;
    }
    let writes = name == "creat" || has(&["O_WRONLY", "O_RDWR", "O_CREAT"]);
    // The kernel's name for what was opened sees through links. It would also spell out `self`.
    let resolved = annotation(result).filter(|path| !path.starts_with("/proc/"));
    let path = resolved.or_else(|| Some(joined(arguments, strings(arguments).next()?)))?;
    (writes || !SANDBOX.is_system(&path)).then(|| Call::Open {
        path,
        writes,
        succeeded: result.starts_with(|c: char| c.is_ascii_digit()),
    })
}

/// `path` from the folder that the call's first argument stands for.
fn joined(arguments: &str, path: String) -> String {
    let first = arguments.split('"').next().unwrap_or_default();
    match annotation(first).filter(|_| !path.starts_with('/')) {
        Some(file) if path.is_empty() => file,
        Some(folder) => format!("{folder}/{}", path.trim_start_matches("./")),
        None => path,
    }
}

/// The path that `-y` puts after a descriptor.
fn annotation(text: &str) -> Option<String> {
    Some(unescaped(text.split_once('<')?.1.split_once('>')?.0))
}

fn strings(text: &str) -> impl Iterator<Item = String> {
    text.split('"').skip(1).step_by(2).map(unescaped)
}

fn unescaped(text: &str) -> String {
    let mut parts = text.split("\\x");
    let mut bytes = Vec::from(parts.next().unwrap_or_default());
    for (digits, rest) in parts.filter_map(|part| part.split_at_checked(2)) {
        bytes.extend(u8::from_str_radix(digits, 16));
        bytes.extend_from_slice(rest.as_bytes());
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

fn addresses(arguments: &str) -> impl Iterator<Item = SocketAddr> {
    static ADDRESS: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"sin6?_port=htons\(([0-9]+)\)[^"}]*"([^"]*)""#).expect("the pattern is valid")
    });
    ADDRESS.captures_iter(arguments).filter_map(|found| {
        let address: std::net::IpAddr = unescaped(&found[2]).parse().ok()?;
        Some((address.to_canonical(), found[1].parse().ok()?).into())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Takes a log with its strings spelled out between `|`.
    fn trace(lines: &str) -> Trace {
        let log = "1 1.000000 execve(\"\", [], 0x0) = 0\n".repeat(OWN_PROGRAMS) + lines;
        let spelled = log
            .split('|')
            .enumerate()
            .map(|(index, part)| match index % 2 {
                0 => part.to_owned(),
                _ => part.bytes().map(|byte| format!("\\x{byte:02x}")).collect(),
            });
        parse(&String::from_iter(spelled))
    }

    #[test]
    fn interleaved_calls_are_joined_and_links_are_seen_through() {
        let trace = trace(
            "7 2.000001 openat(AT_FDCWD<|/tmp|>, \"|link|\", O_RDONLY <unfinished ...>\n\
             8 2.000002 connect(3<|socket:[1]|>, {sa_family=AF_INET, sin_port=htons(81), sin_addr=inet_addr(\"|203.0.113.9|\")}, 16) = -1 ECONNREFUSED (Connection refused)\n\
             7 2.000003 <... openat resumed>) = 3<|/home/user/key|>\n\
             8 2.000004 execve(\"|/bin/a|\", [\"|a|\", \"|\") = 0\n9 2.0 x(|\"], 0x0 /* 1 var */ <unfinished ...>\n",
        );
        let calls: Vec<_> = trace.events.into_iter().map(|event| event.call).collect();
        let expected = [
            Call::Open {
                path: "/home/user/key".into(),
                writes: false,
                succeeded: true,
            },
            Call::Connect("203.0.113.9:81".parse().unwrap()),
            Call::Execute {
                path: "/bin/a".into(),
                arguments: vec!["\") = 0\n9 2.0 x(".into()],
            },
        ];
        assert_eq!(calls, expected);
        assert!(trace.has_started && !trace.is_cut);
    }

    #[test]
    fn a_damaged_or_empty_log_is_never_a_quiet_run() {
        assert!(trace("7 2.00").is_cut);
        assert!(!parse("").has_started);
    }
}
