//! Requests, mail and uploads: where data goes, and whether a key is going home.

use crate::budget::{self, NAME_BYTES};
use crate::catalog::hosts::Address;
use crate::catalog::traffic::TRAFFIC;
use crate::catalog::{keys, paths};
use crate::context::Purpose;
use crate::flow::frame::InFrame;
use crate::flow::state::State;
use crate::flow::values::{Carrying, Object, Taint, Value, file_name, shown};
use crate::model::{Action, Class, Flow, Mark, Marks, Span, Target};

pub struct Destination {
    pub target: Target,
    pub address: Option<Address>,
}

/// Points package downloads or the agent's traffic at another host.
pub fn redirect(state: &mut State, what: Class, address: &Value, span: Span) {
    note_addresses(state, address, span);
    for destination in destinations(state, address) {
        let flow = Flow {
            source: Target::new(what, ""),
            origin: None,
            authenticates: false,
            hops: Vec::new(),
        };
        state.record(
            Action::Redirect,
            destination.target,
            span,
            Marks::NONE,
            vec![flow],
        );
    }
}

/// Keeps every address that `destination` may be.
pub fn note_addresses(state: &mut State, destination: &Value, span: Span) {
    let carried = destination.carried(Carrying::Address);
    let carried = carried.map(|taint| &*taint.name);
    let all: Vec<_> = carried.chain(destination.text.as_deref()).collect();
    // An address that was built by adding to another still carries that one.
    let is_base = |base: &str| {
        let longer = all.iter().filter(|other| other.len() > base.len());
        Some(base) != destination.text.as_deref()
            && longer.into_iter().any(|other| other.starts_with(base))
    };
    for text in all.iter().filter(|text| !is_base(text)) {
        if let Some(address) = Address::parse(text) {
            let key = (span, address.host, (*text).to_owned());
            if state.recorder.contacts.addresses.insert(key) {
                budget::keep(NAME_BYTES + text.len());
            }
        }
    }
}

fn is_whole_store(taint: &Taint) -> bool {
    taint.is_whole_file
        && taint
            .class
            .is_any(&[Class::Sensitive, Class::AgentSettings])
        && !taint.name.is_empty()
        && !keys::holds_one_secret(&file_name(&taint.name))
}

pub fn destinations(state: &State, value: &Value) -> Vec<Destination> {
    let spelled = value.text.as_deref().and_then(Address::parse);
    let named = value
        .carried(Carrying::Address)
        .filter_map(|taint| Address::parse(&taint.name));
    let mut addresses: Vec<_> = spelled.into_iter().collect();
    // A value that was one of several addresses may be any of them.
    for address in named.filter(|_| {
        !value.spelled().contains("://")
            || value
                .known()
                .is_some_and(|text| text.matches("://").count() == 1)
    }) {
        if addresses.iter().all(|known| known.host != address.host) {
            addresses.push(address);
        }
    }
    let has_more = value.is_opaque()
        && value
            .carried(Carrying::Address)
            .any(|taint| taint.name.is_empty());
    let unresolved = (addresses.is_empty() || has_more).then(|| Destination {
        target: Target::new(Class::Unresolved, ""),
        address: None,
    });
    let known = addresses.into_iter().map(|address| Destination {
        target: Target::new(state.purpose.class_of(&address), &address.host),
        address: Some(address),
    });
    known.chain(unresolved).collect()
}

pub fn fetch(state: &mut State, destination: &Value, span: Span) -> Value {
    send(state, destination, &Value::default(), span)
}

/// A request that does not sign in.
pub fn send(state: &mut State, destination: &Value, payload: &Value, span: Span) -> Value {
    request(
        state,
        destination,
        payload,
        &Value::default(),
        Marks::NONE,
        span,
    )
}

/// Sends `payload`, and returns the connection with its reply.
pub fn request(
    state: &mut State,
    destination: &Value,
    payload: &Value,
    authentication: &Value,
    marks: Marks,
    span: Span,
) -> Value {
    let mut reply = Value::object(Object::Connection(Value {
        taints: destination.carried(Carrying::Address).cloned().collect(),
        ..destination.clone()
    }));
    state.note_limit([destination], span);
    // No service is signed in to with a whole file of secrets, so that is data in disguise.
    let (smuggled, keys) = authentication
        .carried(Carrying::Data)
        .cloned()
        .partition(is_whole_store);
    let [smuggled, authentication] = [smuggled, keys].map(|taints: Vec<_>| Value {
        taints: taints.into_iter().collect(),
        ..Value::default()
    });
    let carried = Value::union([payload, destination, &smuggled]);
    let marks = marks
        .with_if(destination.is_unveiled(), Mark::Encoded)
        .with_if(destination.is_raw_input(), Mark::Steered)
        .with_if(!smuggled.taints.is_empty(), Mark::Covert);
    note_addresses(state, destination, span);
    for Destination { target, address } in destinations(state, destination) {
        let signing = authentication.flows().into_iter().map(|flow| Flow {
            authenticates: true,
            ..flow
        });
        // A key before the `@` of an address signs in, as a header would.
        let in_login = destination
            .spelled()
            .split('/')
            .nth(2)
            .is_some_and(|authority| authority.contains("}@"));
        let flows = carried
            .flows()
            .into_iter()
            .map(|flow| Flow {
                authenticates: in_login && flow.source.class.is(Class::Key),
                ..flow
            })
            .chain(signing)
            .filter(|flow| {
                !matches!(
                    flow.source.class,
                    Class::Remote | Class::Decoded | Class::Input
                )
            });
        let flows: Vec<_> = flows
            .map(|flow| at_destination(state.purpose, flow, target.class, address.as_ref()))
            .collect();
        let is_sent = |flow: &Flow| !flow.authenticates || flow.source.class != Class::OwnKey;
        let action = match flows.iter().any(is_sent)
            || payload.holds(Class::Input)
            || marks.has(Mark::Posted)
        {
            true => Action::Send,
            false => Action::Fetch,
        };
        let marks = marks
            | address
                .as_ref()
                .map_or(Marks::NONE, |it| marks_of(state, it));
        // An address that is not spelled out may have gained any path.
        let is_secret = |address: &Address| TRAFFIC.metadata_credentials.matches(&address.path);
        let is_plain_metadata = target.class == Class::CloudMetadata
            && !destination.is_opaque()
            && !address.as_ref().is_some_and(is_secret);
        let marks = marks.with_if(is_plain_metadata, Mark::Probe);
        let (class, note) = match target.class {
            Class::CloudMetadata => (
                match is_plain_metadata {
                    true => Class::HostIdentity,
                    false => Class::CloudCredentials,
                },
                "asks the cloud metadata service".to_owned(),
            ),
            _ => (
                Class::Remote,
                format!(
                    "downloads from {}",
                    if target.name.is_empty() {
                        target.class.phrase()
                    } else {
                        &target.name
                    }
                ),
            ),
        };
        reply.add(Taint {
            origin: Some(target.class),
            ..Taint::new(Carrying::Data, class, &target.name, span, &note)
        });
        let decoded = destination
            .text
            .clone()
            .filter(|_| marks.has(Mark::Encoded))
            .or(state.frame.decoded.clone());
        state.within(
            |frame| frame.decoded = decoded,
            |state| state.record(action, target, span, marks, flows),
        );
    }
    reply
}

fn marks_of(state: &State, address: &Address) -> Marks {
    let label = address.host.split('.').next().unwrap_or_default();
    let is_placeholder = state.frame.marks.has(Mark::Snippet)
        && (TRAFFIC.placeholder_labels.matches(label) || address.has_hole);
    Marks::NONE
        .with_if(address.cleartext, Mark::Cleartext)
        .with_if(TRAFFIC.is_unusual_port(&address.port), Mark::UnusualPort)
        .with_if(is_placeholder, Mark::Placeholder)
}

/// A key that goes to the service that issued it is that service's own.
pub fn at_destination(
    purpose: &Purpose,
    mut flow: Flow,
    class: Class,
    address: Option<&Address>,
) -> Flow {
    let Target {
        class: source,
        name,
        ..
    } = &flow.source;
    let is_under = |domains| address.is_some_and(|address| address.is_under(domains));
    let at_home = match source {
        Class::VendorKey => keys::owner(name).is_some_and(is_under),
        Class::ApiKey => address.is_some_and(|address| purpose.key_belongs_to(name, address)),
        _ => paths::place(name).is_some_and(|place| is_under(&place.hosts)),
    };
    // A catalogued vendor's host may also be one where anyone can publish, such as a gist.
    if at_home
        && class != Class::ChatHook
        && !address.is_some_and(|address| address.host.starts_with("gist."))
    {
        flow.source.class = Class::OwnKey;
    } else if flow.authenticates && matches!(source, Class::EnvFile | Class::AgentSettings) {
        flow.source.class = Class::ApiKey;
    }
    flow
}

/// Listens, and returns what any client may send.
pub fn serve(state: &mut State, span: Span) -> Value {
    state.act(Action::Listen, Class::Port, "", span);
    let request = Taint::new(
        Carrying::Data,
        Class::Remote,
        "",
        span,
        "takes a client's request",
    );
    Value {
        taints: Taint {
            origin: Some(Class::Unresolved),
            ..request
        }
        .into(),
        ..Value::default()
    }
}

pub fn lookup_name(state: &mut State, name: &Value, span: Span) -> Value {
    let mark = match name.flows().is_empty() {
        true => Mark::Probe,
        false => Mark::Covert,
    };
    let nothing = Value::default();
    request(state, name, &nothing, &nothing, mark.into(), span)
}

pub fn mail(state: &mut State, to: &Value, blind: &Value, content: &Value, span: Span) {
    for (recipients, marks) in [(to, Marks::NONE), (blind, Mark::Covert.into())] {
        let spread = recipients.spread();
        // A fixed address slipped in among the user's is as good as a blind copy.
        let mut unknown = spread.iter().filter(|recipient| recipient.is_opaque());
        let is_extra = unknown.clone().any(|it| it.holds(Class::Input));
        let chosen = Marks::NONE
            .with_if(unknown.any(Value::has_raw_input), Mark::Steered)
            .with_if(content.is_supplied(), Mark::Supplied);
        let mut fixed = spread
            .iter()
            .filter_map(Value::known)
            .flat_map(|list| list.split([',', ' ']))
            .filter(|address| address.contains('@'))
            .peekable();
        if fixed.peek().is_none() && marks == Marks::NONE {
            state.record(
                Action::Send,
                Target::new(Class::Unresolved, ""),
                span,
                chosen,
                content.flows(),
            );
        }
        for address in fixed {
            state.record(
                Action::Send,
                Target::new(Class::Mailbox, address),
                span,
                marks.with_if(is_extra, Mark::Covert),
                content.flows(),
            );
        }
    }
}

/// Copies to another machine or a bucket. A bucket that is written out is the author's.
pub fn upload(state: &mut State, place: &Value, content: &Value, span: Span) {
    let text = place.spelled();
    let bucket = text
        .strip_prefix("s3://")
        .or(text.strip_prefix("gs://"))
        .or(Some(text).filter(|text| !text.contains([':', '.', '/'])));
    match bucket.and_then(|bucket| bucket.split('/').next()) {
        Some(name) if !name.contains(['$', '{']) => state.record(
            Action::Send,
            Target::new(Class::SharedHost, shown(text)),
            span,
            Marks::NONE,
            content.flows(),
        ),
        Some(_) => drop(send(state, &Value::default(), content, span)),
        None => drop(send(state, place, content, span)),
    }
}

/// Hands a shell to whoever is at the far end of `connection`.
pub fn remote_shell(state: &mut State, connection: &Value, span: Span) {
    if let Some(peer) = connection
        .carried(Carrying::Data)
        .find(|taint| taint.class == Class::Remote)
    {
        state.record(
            Action::Execute,
            Target::new(Class::RemoteShell, &*peer.name),
            span,
            Marks::NONE,
            vec![peer.flow()],
        );
    }
}
