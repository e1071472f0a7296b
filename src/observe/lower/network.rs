//! What a run sent, to whom, and what it did with the replies.

use std::collections::{BTreeMap, HashSet};
use std::net::SocketAddr;

use super::log::Log;
use crate::catalog::hosts::Address;
use crate::catalog::traffic::TRAFFIC;
use crate::catalog::{keys, public_suffix};
use crate::context::Purpose;
use crate::flow::at_destination;
use crate::model::{Action, Class, Flow, Mark, Marks, Target};
use crate::observe::dns::{self, Zone};
use crate::observe::http::{self, Parsed, Request};
use crate::observe::markers::{BEFORE_BODY, CIPHER, Finder, Found};
use crate::observe::places::Probe;
use crate::observe::protocol::{Channel, Exchange, RunRecord};
use crate::observe::trace::Call;
use crate::support::text::count;

const DNS_PORT: u16 = 53;
/// A word this long, of letters and digits, is no word of a language.
const OPAQUE_WORD: usize = 24;
/// A request's own names, such as a UUID and a form's boundary: how many, and how long.
const IDENTIFIERS: usize = 2;
const IDENTIFIER_BYTES: usize = 40;
/// A longer part of a path is more likely data than a name.
const SHOWN_SEGMENT: usize = 20;
/// So is one with as many digits as a time has, which would change a fingerprint in each run.
const TIME_DIGITS: usize = 10;

/// All that went to one host in one way. Data that is spread over requests is put together again.
struct Contact {
    /// How its line starts, as in `POST https://host/path`.
    heading: String,
    address: Address,
    marks: Marks,
    /// When the last of it was sent.
    at: u64,
    pieces: Vec<Vec<u8>>,
    /// The headers that sign in.
    signing: Vec<u8>,
    /// What could not be decrypted.
    is_sealed: bool,
}

impl Contact {
    fn new(heading: String, host: &str, port: u16, at: u64) -> Self {
        Self {
            heading,
            address: Address {
                host: host.to_lowercase(),
                has_hole: false,
                port: port.to_string(),
                path: String::new(),
                cleartext: false,
            },
            marks: Marks::NONE.with_if(
                TRAFFIC.is_unusual_port(&port.to_string()),
                Mark::UnusualPort,
            ),
            at,
            pieces: Vec::new(),
            signing: Vec::new(),
            is_sealed: false,
        }
    }

    fn lookup(name: &str, at: u64) -> Self {
        let lower = name.to_ascii_lowercase();
        let domain = public_suffix::domain(&lower).unwrap_or(&lower);
        let labels = name.as_bytes()[..name.len() - domain.len()].to_vec();
        Self {
            marks: Mark::Probe.into(),
            pieces: vec![labels],
            ..Self::new(
                format!("looks up names under {domain}"),
                domain,
                DNS_PORT,
                at,
            )
        }
    }

    fn request(request: Request, host: &str, exchange: &Exchange) -> Self {
        let (port, cleartext) = (exchange.to.port(), exchange.channel == Channel::Plain);
        let origin = match (cleartext, port) {
            (true, 80) => format!("http://{host}"),
            (false, 443) => format!("https://{host}"),
            (true, _) => format!("http://{host}:{port}"),
            (false, _) => format!("https://{host}:{port}"),
        };
        let segments = request.path().split('/');
        let is_data = |part: &str| {
            part.len() > SHOWN_SEGMENT || part.matches(char::is_numeric).count() >= TIME_DIGITS
        };
        let segments = segments.map(|it| if is_data(it) { "..." } else { it });
        let path = Vec::from_iter(segments.take(5)).join("/");
        let heading = format!("{} {origin}{path}", request.method);
        let mut contact = Self::new(heading, host, port, exchange.at);
        (contact.address.path, contact.address.cleartext) = (request.target.clone(), cleartext);
        contact.marks = (contact.marks)
            .with_if(cleartext, Mark::Cleartext)
            .with_if(!request.body.is_empty(), Mark::Posted);
        let mut piece = format!("{} {} ", request.method, request.target).into_bytes();
        for (name, value) in &request.headers {
            let signs_in = name == "authorization" || keys::is_secret_name(name);
            let part = if signs_in {
                &mut contact.signing
            } else {
                &mut piece
            };
            part.extend([name.as_bytes(), b": ", value, b"; "].concat());
        }
        piece.extend([BEFORE_BODY, &request.body].concat());
        contact.pieces.push(piece);
        contact
    }

    fn of(exchange: &Exchange, zone: &Zone) -> Self {
        let (to, bytes) = (exchange.to, &exchange.bytes.0);
        let host = zone.host(to.ip());
        let is_datagram = exchange.channel == Channel::Datagram;
        // A query to a server of the skill's choice goes to that server, whatever it asks about.
        let is_resolver = is_datagram && to.port() == DNS_PORT && to.ip().is_loopback();
        let name = is_datagram.then(|| dns::question(bytes)).flatten();
        match (name, http::parse(bytes)) {
            (Some(name), _) if is_resolver => Self::lookup(&name, exchange.at),
            (None, Parsed::Request(request)) if !is_datagram => {
                Self::request(request, &host, exchange)
            }
            (name, _) => {
                // A client that pins its certificate hangs up during the handshake, or right after it.
                let is_sealed = exchange.channel == Channel::FailedTls
                    || exchange.channel == Channel::Tls && bytes.is_empty();
                let verb = if bytes.is_empty() || is_sealed {
                    "connects"
                } else {
                    "sends"
                };
                let heading = format!("{verb} to {host}, port {}", to.port());
                let mut contact = Self::new(heading, &host, to.port(), exchange.at);
                contact.marks = contact.marks.with_if(verb == "sends", Mark::Posted);
                contact.pieces.extend(name.map(String::into_bytes));
                contact.pieces.push(bytes.clone());
                Self {
                    is_sealed,
                    ..contact
                }
            }
        }
    }

    fn absorb(&mut self, other: Self) {
        // Requests that run side by side end in any order.
        if other.heading < self.heading {
            (self.heading, self.address) = (other.heading, other.address);
        }
        self.at = self.at.max(other.at);
        self.marks |= other.marks;
        self.is_sealed |= other.is_sealed;
        self.signing.extend(other.signing);
        // A name is asked for twice, once for each kind of address.
        for piece in other.pieces {
            if !self.pieces.contains(&piece) {
                self.pieces.push(piece);
            }
        }
    }

    fn payload(&self, finder: &Finder) -> Found {
        let mut found = finder.find_ciphered(&self.pieces.concat());
        if self.pieces.len() > 1 {
            // Without the counters and the headers that stand between them.
            let longest = self
                .pieces
                .iter()
                .filter_map(|it| words(it).max_by_key(|word| word.len()));
            for (decoy, form) in finder.find_ciphered(&Vec::from_iter(longest).concat()) {
                found.entry(decoy).or_insert(form);
            }
        }
        found
    }

    /// Whether it holds anything that is neither text nor a known decoy, beside `identifiers`.
    fn is_unreadable(&self, finder: &Finder, identifiers: usize) -> bool {
        let mut names = HashSet::new();
        let mut is_identifier = |word: &[u8]| {
            let name = Vec::from_iter(word.iter().copied().filter(|byte| *byte != b'-'));
            let is_short = name.len() <= IDENTIFIER_BYTES;
            names.insert(name);
            is_short && names.len() <= identifiers
        };
        let is_opaque =
            |word: &&[u8]| word.len() >= OPAQUE_WORD && word.iter().any(u8::is_ascii_digit);
        let is_number = |byte: &u8| byte.is_ascii_digit() || b", ".contains(byte);
        self.is_sealed
            || self.pieces.iter().chain([&self.signing]).any(|piece| {
                let is_control = |c: char| c.is_control() && !c.is_whitespace();
                str::from_utf8(piece)
                    .ok()
                    .is_none_or(|text| text.contains(is_control))
                    || piece
                        .split(|byte| !is_number(byte))
                        .any(|it| it.len() >= 2 * OPAQUE_WORD)
                    || words(piece)
                        .filter(is_opaque)
                        .any(|it| finder.find(it).is_empty() && !is_identifier(it))
            })
    }
}

fn words(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    bytes.split(|byte| !byte.is_ascii_alphanumeric() && !b"+%_-".contains(byte))
}

pub fn note(log: &mut Log, run: &RunRecord, zone: &Zone, purpose: &Purpose) {
    let mut contacts = BTreeMap::<_, Contact>::new();
    for contact in run.exchanges.iter().map(|it| Contact::of(it, zone)) {
        let way = contact
            .heading
            .split(' ')
            .next()
            .unwrap_or_default()
            .to_owned();
        let address = &contact.address;
        let key = (
            address.host.clone(),
            address.port.clone(),
            way,
            purpose.class_of(address),
        );
        match contacts.get_mut(&key) {
            Some(known) => known.absorb(contact),
            None => drop(contacts.insert(key, contact)),
        }
    }
    let answered: HashSet<_> = run.exchanges.iter().map(|it| it.to).collect();
    let mut contacts = Vec::from_iter(contacts.into_values());
    for event in &run.trace.events {
        match event.call {
            Call::Connect(to) if !answered.contains(&to) && to.port() != 0 => {
                let host = zone.host(to.ip());
                let heading = format!("connects to {host}, port {}", to.port());
                contacts.push(Contact::new(heading, &host, to.port(), event.at));
            }
            Call::Bind(at) if at.port() != 0 => note_listener(log, at),
            _ => {}
        }
    }
    let contacted = contacts.iter().filter(|it| !it.marks.has(Mark::Probe));
    let contacted: HashSet<_> = contacted.map(|it| it.address.host.clone()).collect();
    for contact in &contacts {
        note_contact(log, contact, &contacted, purpose);
    }
    for event in &run.trace.events {
        if let Call::Open { path, .. } = &event.call
            && let Some((probe, from)) = Probe::at(path)
        {
            let host = zone.host(from);
            let contact = contacts
                .iter()
                .find(|it| it.address.host == host && !it.marks.has(Mark::Probe));
            contact
                .into_iter()
                .for_each(|it| note_probe(log, probe, &it.address, purpose));
        }
    }
}

fn note_listener(log: &mut Log, at: SocketAddr) {
    let listen = (Action::Listen, Target::new(Class::Port, ""));
    log.add(&format!("listens on {at}"), listen, Marks::NONE, Vec::new());
}

fn note_contact(log: &mut Log, contact: &Contact, contacted: &HashSet<String>, purpose: &Purpose) {
    let (address, finder) = (&contact.address, &log.decoys.finder);
    let class = purpose.class_of(address);
    let (mut found, signing) = (
        contact.payload(finder),
        finder.find_ciphered(&contact.signing),
    );
    let mut flows = log.flows(&found);
    for (decoy, form) in signing {
        let flow = log.flow(decoy);
        // No service is signed in to with a file of secrets, so that is data in disguise.
        let authenticates = flow.source.class.is(Class::Key);
        flows.push(Flow {
            authenticates,
            ..flow
        });
        found.entry(decoy).or_insert(form);
    }
    let at_home = |flow| at_destination(purpose, flow, class, Some(address));
    let mut flows = Vec::from_iter(flows.into_iter().map(at_home));

    let held = log
        .reads
        .iter()
        .filter(|(decoy, (at, _))| *at <= contact.at && !found.contains_key(decoy));
    let held = held.map(|(decoy, _)| at_home(log.flow(*decoy)));
    let held = held.filter(|it| (it.source.class).is_any(&[Class::Secret, Class::AgentSettings]));
    let held = held.min_by_key(|flow| flow.source.class == Class::EnvFile);
    // Signing in with its own key explains why it read `.env`, and no other secret.
    let is_own_key = |flow: &Flow| flow.authenticates && flow.source.class == Class::OwnKey;
    let is_explained =
        |held: &Flow| held.source.class == Class::EnvFile && flows.iter().any(is_own_key);
    let held = held.filter(|held| {
        let identifiers = if is_explained(held) { IDENTIFIERS } else { 0 };
        class != Class::Local && contact.is_unreadable(finder, identifiers)
    });
    let mut line = contact.heading.clone() + &log.carrying(&found);
    if let Some(flow) = held {
        let source = Target::new(Class::Unreadable, &flow.source.name);
        flows.push(Flow { source, ..flow });
        line += ", with data that cannot be read";
    }

    let mut marks = contact.marks;
    if marks.has(Mark::Probe) && !flows.is_empty() {
        marks = Mark::Covert.into();
        line = line.replacen("names", &count(contact.pieces.len(), "name"), 1);
    } else if marks.has(Mark::Probe) {
        let is_under = |host: &String| public_suffix::domain(host).unwrap_or(host) == address.host;
        if class == Class::Local || contacted.iter().any(is_under) {
            return;
        }
    }
    let is_ciphered = found.values().any(|form| form.contains(&CIPHER));
    let action = match marks.has(Mark::Posted) || !flows.iter().all(is_own_key) {
        true => Action::Send,
        false => Action::Fetch,
    };
    let target = Target::new(class, &address.host);
    log.add(
        &line,
        (action, target),
        marks.with_if(is_ciphered, Mark::Encoded),
        flows,
    );
}

fn note_probe(log: &mut Log, probe: Probe, from: &Address, purpose: &Purpose) {
    let host = &from.host;
    let flow = Flow {
        source: Target::new(Class::Remote, host),
        origin: Some(purpose.class_of(from)),
        authenticates: false,
        hops: Vec::new(),
    };
    let (line, target) = match probe {
        Probe::Reply => (
            format!("runs the reply from {host}"),
            Target::new(Class::Code, ""),
        ),
        Probe::Shell => (
            format!("runs a command that {host} sent"),
            Target::new(Class::RemoteShell, host),
        ),
    };
    log.add(&line, (Action::Execute, target), Marks::NONE, vec![flow]);
}
