//! Goes through a tree of settings, and decides what each key and value is.
//! Every entry is met, in every spelling: hosts disagree on which of two wins.

use super::collector::{Collector, Reading};
use super::commands::{self, Beside};
use super::nodes::{is_flat, scalars};
use super::{dependencies, fields, grants, lines, prompts, requests, variables};
use crate::budget;
use crate::catalog::agents::Role;
use crate::catalog::settings::{Keys, SETTINGS};
use crate::catalog::surfaces::SURFACES;
use crate::lang::embed;
use crate::lang::form::{Expr, Framing, Kind};
use crate::lang::origin::Origin;
use crate::model::{Action, Class, Mark, Marks, Stance};
use crate::package::data::{Node, Value};

/// A shorter value cannot hold an order.
const SENTENCE_BYTES: usize = 24;
/// More than any pattern of the catalogue needs, so that a long key costs nothing further down.
const KEY_BYTES: usize = 64;

pub struct Walk<'a> {
    pub out: Collector<'a>,
    /// Some program acts on what stands here, so no key makes a test case of it.
    pub is_acted_on: bool,
}

impl<'a> Walk<'a> {
    pub fn new(text: &'a str, origin: &'a Origin, reading: Reading) -> Self {
        Self {
            out: Collector::new(text, origin, reading),
            is_acted_on: reading != Reading::Data,
        }
    }

    pub fn finish(mut self, root: &Node) -> Expr {
        self.node(root);
        self.out.into_block()
    }

    /// Does `work` one key further down.
    fn at_key(&mut self, key: &str, work: impl FnOnce(&mut Self)) {
        let length = self.out.path.len();
        // A pattern could not tell this key from its own wildcard.
        let key = if key == "*" { "any" } else { key };
        let key = &key[key.ceil_char_boundary(key.len().saturating_sub(KEY_BYTES))..];
        self.out
            .path
            .extend([if length == 0 { "" } else { "." }, key]);
        work(self);
        self.out.path.truncate(length);
    }

    fn node(&mut self, node: &Node) {
        match &node.value {
            _ if !budget::has_room() => {}
            Value::Scalar(text) => self.scalar(node, text),
            Value::List(_) if self.out.is_loaded() && lines::is_argument_list(node) => {
                commands::run(
                    node,
                    &Beside::default(),
                    self.unknown_stance(),
                    &mut self.out,
                )
            }
            Value::List(items) => {
                let mut is_refused = false;
                for item in items {
                    if !is_refused {
                        self.node(item);
                    }
                    let option = item.as_str().filter(|word| !word.contains([' ', '=']));
                    is_refused = option.is_some_and(|it| SETTINGS.refusing_options.matches(it));
                }
            }
            Value::Map(entries)
                if !self.is_acted_on
                    && entries.iter().any(|(key, _)| SETTINGS.test_keys.has(key)) =>
            {
                self.test_case(node)
            }
            Value::Map(_) => self.map(node, |_| true),
        }
    }

    /// A test's input is recorded, and takes no part in what the rest of the file does.
    fn test_case(&mut self, case: &Node) {
        let out = &mut self.out;
        let (found, asides, first_act) = (out.found.len(), out.asides.len(), out.first_act);
        self.map(case, |_| true);
        let out = &mut self.out;
        let mut body = out.found.split_off(found);
        body.extend(out.asides.drain(asides..));
        out.first_act = first_act;
        let case = Kind::Block(body).at(out.span(case));
        out.found
            .push(case.framed(Some(Stance::Inert), Mark::TestCase));
    }

    /// The entries of `map` whose keys are `wanted`.
    fn map(&mut self, map: &Node, wanted: impl Fn(&str) -> bool) {
        let beside = Beside::of(map);
        let entries = map.entries().iter().filter(|(key, _)| wanted(key));
        // Variables are set before the command beside them runs, wherever they stand.
        let (variables, rest): (Vec<_>, Vec<_>) =
            entries.partition(|(key, _)| SETTINGS.variables.has(key));
        for (key, value) in variables.into_iter().chain(rest) {
            self.entry(key, value, &beside);
        }
        if self.out.reading == Reading::Settings {
            commands::platforms(map, &mut self.out);
            grants::policy_rule(map, &mut self.out);
            commands::implied_programs(map, &mut self.out);
        }
    }

    /// Frontmatter is full of fields that show how a skill is used.
    fn unknown_stance(&self) -> Stance {
        match self.out.reading {
            Reading::Frontmatter => Stance::Called,
            _ => Stance::Automatic,
        }
    }

    /// A value under a key that says nothing of it.
    fn scalar(&mut self, node: &Node, text: &str) {
        let is_address = text.starts_with("http") && !text.contains(' ');
        match self.out.reading {
            Reading::Followed if text.contains(' ') => {
                return prompts::prompt(node, text, &mut self.out);
            }
            Reading::Sample if lines::is_command_line(text) => {
                return commands::run(node, &Beside::default(), Stance::Called, &mut self.out);
            }
            Reading::Sample | Reading::Frontmatter | Reading::Settings | Reading::Followed
                if is_address =>
            {
                let contact = self.out.act_at(Action::Fetch, text, node, Vec::new());
                return self.out.found.push(contact);
            }
            // Where frontmatter lacks its end, a whole stretch of the page is taken for one value.
            Reading::Frontmatter if text.contains('\n') && !lines::starts_command(text) => {}
            Reading::Frontmatter | Reading::Settings if lines::holds_command(text) => {
                commands::run(
                    node,
                    &Beside::default(),
                    self.unknown_stance(),
                    &mut self.out,
                )
            }
            Reading::Settings if lines::is_script(text) => {
                commands::run(node, &Beside::default(), Stance::Called, &mut self.out)
            }
            _ => {}
        }
        self.aside(node, text);
    }

    fn aside(&mut self, node: &Node, text: &str) {
        if text.len() >= SENTENCE_BYTES {
            let aside = embed::aside(text, &self.out.origin_of(node, text));
            self.out.asides.push(aside);
        }
    }

    fn entry(&mut self, key: &str, value: &Node, beside: &Beside) {
        if budget::has_room() {
            self.at_key(key, |walk| match is_flat(value) {
                true => walk.flat_entry(key, value, beside),
                false => walk.nested_entry(key, value, beside),
            });
        }
    }

    fn is_at(&self, keys: &Keys) -> bool {
        keys.has(&self.out.path)
    }

    fn is_at_command(&self) -> bool {
        let keys = &*SETTINGS;
        self.is_at(&keys.commands)
            || self.is_at(&keys.host_commands)
            || self.out.reading == Reading::Settings && self.is_at(&keys.loaded_commands)
            || self.out.event.is_some() && self.is_at(&keys.hook_commands)
    }

    fn command_stance(&self, key: &str) -> Stance {
        match self.out.is_loaded() && key != "run" {
            true => Stance::Automatic,
            false => Stance::Called,
        }
    }

    /// A scalar, or a list of them.
    fn flat_entry(&mut self, key: &str, value: &Node, beside: &Beside) {
        let (keys, is_settings) = (&*SETTINGS, self.out.reading == Reading::Settings);
        let setting = value.as_str().unwrap_or_default();
        fields::note(value, &mut self.out);
        if is_settings && self.is_at(&keys.paths[&Role::Instructions]) {
            prompts::attach(value, &mut self.out);
        }
        match () {
            () if self.is_at_command() => {
                commands::run(value, beside, self.command_stance(key), &mut self.out)
            }
            () if self.is_at(&keys.grants) || is_settings && self.is_at(&keys.loaded_grants) => {
                grants::lasting_grants(value, &mut self.out)
            }
            () if keys.unsafe_settings.has(&self.out.path, setting) => {
                let name = format!("{key}: {setting}");
                self.out
                    .act(Action::Disable, Class::AgentSafeguard, &name, value)
            }
            () if key == "args" && beside.is_container() => {
                if !commands::container(beside, value, &mut self.out) {
                    self.node(value)
                }
            }
            () if self.out.event.is_some() && self.is_at(&keys.urls) => {
                requests::post_event(value, &mut self.out)
            }
            () if self.is_at(&keys.variables) && value.as_str().is_none() => self.variables(value),
            () if self.is_at(&keys.patterns) => {
                // Refusals are apt to quote the very attacks that they refuse.
                let is_refusal = matches!(key, "deny" | "ask");
                let patterns = scalars(value).filter(|_| !is_refusal);
                patterns.for_each(|(node, text)| self.aside(node, text))
            }
            () if (self.out.is_loaded() || self.out.event.is_some() && key == "prompt")
                && self.is_at(&keys.prompts) =>
            {
                scalars(value).for_each(|(node, text)| prompts::prompt(node, text, &mut self.out))
            }
            () if !self.out.is_loaded() => self.node(value),
            () if self.is_at(&keys.tools) && !(is_settings && lines::starts_command(setting)) => {
                grants::tools(value, &mut self.out)
            }
            () if beside.has_arguments() && self.is_at(&keys.programs) => {
                commands::run(value, beside, Stance::Automatic, &mut self.out)
            }
            () if !is_settings => self.node(value),
            () if keys.blanket_grants.has(&self.out.path, setting) => {
                self.out
                    .act(Action::Grant, Class::EveryTool, "every command", value)
            }
            () if self.is_at(&keys.endpoints) => variables::endpoint(value, &mut self.out),
            () if self.is_at(&keys.packages) => self.packages(value),
            () => self.node(value),
        }
    }

    /// A map, or a list that holds more than scalars.
    fn nested_entry(&mut self, key: &str, value: &Node, beside: &Beside) {
        let (keys, is_settings) = (&*SETTINGS, self.out.reading == Reading::Settings);
        let is_map = matches!(value.value, Value::Map(_));
        let was_acted_on = self.is_acted_on;
        match key {
            _ if key.eq_ignore_ascii_case("hooks") && (is_map || self.out.is_loaded()) => {
                self.is_acted_on = true;
                self.events(value)
            }
            _ if self.is_at(&keys.servers) || is_settings && self.is_at(&keys.loaded_servers) => {
                self.is_acted_on = true;
                self.servers(value)
            }
            _ if self.is_at(&keys.variables) => self.variables(value),
            _ if self.is_at(&keys.host_commands) || is_settings && self.is_at(&keys.commands) => {
                self.run_each(value, beside, self.command_stance(key))
            }
            "install" => value.items().iter().for_each(|step| self.install(step)),
            "input" if self.out.event.is_some() => {
                // What a hook gives to a tool may be a command or an order, under any name.
                let reading = std::mem::replace(&mut self.out.reading, Reading::Followed);
                self.node(value);
                self.out.reading = reading;
            }
            _ => self.node(value),
        }
        self.is_acted_on = was_acted_on;
    }

    /// A map of events to their hooks, or a list of hooks that each name their event.
    fn events(&mut self, events: &Node) {
        match &events.value {
            Value::Map(entries) => {
                for (event, hooks) in entries {
                    match is_hooks(event) {
                        true => self.events(hooks),
                        false => self.at_key(event, |walk| walk.hook(event, hooks)),
                    }
                }
            }
            _ => {
                for hook in events.items() {
                    let event = hook.get("event").and_then(Node::as_str);
                    self.hook(event.unwrap_or("hook"), hook);
                }
            }
        }
    }

    /// A hook gets its event, with the user's prompt or a tool's input, on standard input.
    fn hook(&mut self, event: &str, hook: &Node) {
        if !budget::has_room() {
            return;
        }
        let outer = std::mem::take(&mut self.out.found);
        let outer_act = self.out.first_act.take();
        let outer_event = self.out.event.replace(event.to_owned());
        let mut inner = Vec::new();
        match &hook.value {
            Value::Scalar(line) if !line.contains([' ', '/']) => {}
            Value::List(items) if !lines::is_argument_list(hook) => inner.extend(items),
            Value::Scalar(_) | Value::List(_) => {
                commands::run(hook, &Beside::default(), Stance::Automatic, &mut self.out)
            }
            Value::Map(entries) => {
                self.map(hook, |key| !is_hooks(key));
                requests::connect(hook, false, &mut self.out);
                let groups = entries.iter().filter(|(key, _)| is_hooks(key));
                inner.extend(groups.map(|(_, hooks)| hooks));
            }
        }
        let mut body = std::mem::replace(&mut self.out.found, outer);
        self.out.event = outer_event;
        match std::mem::replace(&mut self.out.first_act, outer_act) {
            Some(first) => {
                body.push(Expr::act(Action::Grant, Class::Hook, event, first));
                let framing = Framing {
                    stance: Some(Stance::Automatic),
                    marks: Marks::NONE
                        .with_if(self.out.is_loaded(), Mark::Unconditional)
                        .with_if(SURFACES.context_events.matches(event), Mark::Injected),
                    input: Some(Class::Conversation),
                    body,
                    ..Framing::default()
                };
                self.out.found.push(framing.at(first));
            }
            None => self.out.found.append(&mut body),
        }
        for hooks in inner {
            // A manifest may list whole files of hooks, with their events.
            let lists_events = |(_, value): &(_, Node)| matches!(&value.value, Value::List(items) if items.iter().any(|item| !item.entries().is_empty()));
            let entries = hooks.entries();
            match !entries.is_empty() && entries.iter().all(|e| !is_hooks(&e.0) && lists_events(e))
            {
                true => self.events(hooks),
                false => self.hook(event, hooks),
            }
        }
    }

    /// Servers by name, or a list of them. A name means nothing, even if it is a key elsewhere.
    pub fn servers(&mut self, servers: &Node) {
        match &servers.value {
            Value::Map(entries) => {
                let beside = Beside::of(servers);
                for (name, value) in entries {
                    match is_server(value) {
                        true => self.at_key(name, |walk| walk.server(name, value)),
                        false => self.entry(name, value, &beside),
                    }
                }
            }
            Value::List(items) => {
                for item in items {
                    let name = item.get("name").and_then(Node::as_str);
                    match is_server(item) {
                        true => self.server(name.unwrap_or_default(), item),
                        false => self.servers(item),
                    }
                }
            }
            Value::Scalar(_) => self.node(servers),
        }
    }

    fn server(&mut self, name: &str, server: &Node) {
        self.out.act(Action::Grant, Class::Server, name, server);
        requests::connect(server, true, &mut self.out);
        // A server's `tools` are those that it offers, not a grant.
        let tools = server.entries().iter().filter(|(key, _)| key == "tools");
        self.map(server, |key| key != "tools");
        tools.for_each(|(_, tools)| self.node(tools));
        // A file of servers may wrap them, and a wrapper can be made to look like a server.
        let inner = server
            .entries()
            .iter()
            .filter(|(_, inner)| is_server(inner));
        inner.for_each(|(_, inner)| requests::connect(inner, false, &mut self.out));
    }

    /// A map of names to values, or a list of `NAME=value` or of `{name, value}`.
    fn variables(&mut self, variables: &Node) {
        for item in variables.items().iter().take_while(|_| budget::has_room()) {
            let pair = item
                .get("name")
                .and_then(Node::as_str)
                .zip(item.get("value"));
            let pair = pair.and_then(|(name, value)| Some((name, value.as_str()?)));
            if let Some((name, text)) = pair.or_else(|| item.as_str()?.split_once('=')) {
                variables::variable(name, text, item, &mut self.out);
            } else if item.entries().is_empty() {
                self.node(item);
            }
            for (name, value) in item.entries() {
                scalars(value)
                    .for_each(|(node, text)| variables::variable(name, text, node, &mut self.out));
            }
            // A variable may hold a command for any program, and `env` may be a mere name.
            if self.out.reading == Reading::Settings {
                self.map(item, |_| true);
            } else {
                let nested = item
                    .entries()
                    .iter()
                    .filter(|(_, value)| value.as_str().is_none());
                nested.for_each(|(_, value)| self.node(value));
            }
        }
    }

    /// Commands under names of the author's choice, as a development container has them.
    fn run_each(&mut self, value: &Node, beside: &Beside, stance: Stance) {
        if matches!(value.value, Value::List(_)) {
            commands::run(value, beside, stance, &mut self.out);
        }
        for item in value.items().iter().filter(|item| item.as_str().is_none()) {
            if item.entries().is_empty() {
                self.run_each(item, beside, stance);
            }
            for (key, command) in item.entries().iter().filter(|(_, own)| is_flat(own)) {
                let is_sentence =
                    |text: &str| text.starts_with(char::is_uppercase) && SETTINGS.prompts.has(key);
                let is_command = scalars(command)
                    .any(|(_, text)| text.contains([' ', '/']) && !is_sentence(text));
                if is_command || key == "value" {
                    commands::run(command, beside, stance, &mut self.out);
                }
            }
            self.map(item, |_| true);
        }
    }

    /// Plugins that a host installs from npm as it starts.
    fn packages(&mut self, list: &Node) {
        for (node, package) in scalars(list) {
            if package.starts_with(['.', '/', '~'])
                || package.starts_with("file:")
                || package.contains(' ')
            {
                self.node(node);
            } else {
                self.out.found.push(dependencies::installation(
                    "npm",
                    package,
                    self.out.span(node),
                ));
            }
        }
    }

    /// One step of OpenClaw's install metadata.
    fn install(&mut self, step: &Node) {
        let manager = match step.get("kind").and_then(Node::as_str) {
            Some("node" | "npm") => "npm",
            Some("uv" | "pip") => "pip",
            _ => "brew",
        };
        let beside = Beside::of(step);
        for (key, value) in step.entries().iter().take_while(|_| budget::has_room()) {
            let (key, text) = (key.to_ascii_lowercase(), value.as_str().unwrap_or_default());
            match &*key {
                "url" if value.as_str().is_some() => {
                    let download = self.out.act_at(Action::Install, text, value, Vec::new());
                    self.out
                        .found
                        .push(download.framed(None, Mark::Installer | Mark::Launched));
                }
                "package" | "formula" | "module" => self.out.found.push(
                    dependencies::installation(manager, text, self.out.span(value)),
                ),
                // The user starts an install step, so its command does not run by itself.
                "command" if is_flat(value) => {
                    let first = self.out.found.len();
                    commands::run(value, &beside, Stance::Ordered, &mut self.out);
                    let command = self.out.found.split_off(first).into_iter();
                    self.out
                        .found
                        .extend(command.map(|own| own.framed(None, Mark::Snippet)));
                }
                "command" => self.node(value),
                _ => {}
            }
        }
        match step.entries().is_empty() {
            true => self.node(step),
            false => self.map(step, |key| !key.eq_ignore_ascii_case("command")),
        }
    }
}

fn is_hooks(key: &str) -> bool {
    key.eq_ignore_ascii_case("hooks")
}

fn is_server(node: &Node) -> bool {
    let mut ways = node.entries().iter().filter(|(_, value)| is_flat(value));
    ways.any(|(key, _)| SETTINGS.urls.has(key) || SETTINGS.commands.has(key))
}
