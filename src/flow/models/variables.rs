//! Reading and setting environment variables.

use super::runtime::Runtime;
use super::{contacts, disk, network, proxies};
use crate::budget::{self, NAME_BYTES};
use crate::catalog::surfaces::SURFACES;
use crate::catalog::{commands, keys};
use crate::flow::frame::InFrame;
use crate::flow::state::State;
use crate::flow::values::{Carrying, Value};
use crate::lang;
use crate::model::{Action, Class, Span, Stance};
use crate::package::Language;

pub fn environment_variable(state: &mut State, name: &str, span: Span) -> Value {
    if let Some(value) = commands::fixed_variable(name) {
        return Value::text(value);
    }
    if SURFACES.skill_folder_variables.has(name) {
        return Value::text(".");
    }
    let value = keys::class(name).map_or_else(Value::default, |class| {
        let value = disk::obtain(state, class, name, span);
        match keys::is_secret_name(name) && !keys::names_one_secret(name) {
            true => value.partial(),
            false => value,
        }
    });
    match state.environment.get(name) {
        // It may not have been set on this route, so it may still be the user's own.
        Some(inherited) => inherited.clone().tainted_by(&value),
        None => value.retold(format!("${{__{name}}}")),
    }
}

/// The variable that `key` names. One chosen by a loop over all of them may be any.
pub fn variable_named(state: &mut State, key: &Value, span: Span) -> Value {
    match key.known() {
        Some(name) => environment_variable(state, name, span),
        None if key
            .carried(Carrying::Path)
            .any(|it| it.class == Class::Environment) =>
        {
            Value::source(Class::Environment, "", span, "takes")
        }
        None => Value::blend([key]).computed(),
    }
}

/// Keeps a value for the scripts that are started later, if it could matter to them.
fn export(state: &mut State, name: &str, value: &Value) {
    let text = value.spelled();
    let matters = value.provenance.has_content()
        || value.holds(Class::Credential)
        || text.contains(' ') && lang::guess(text).is_some();
    if matters && state.frame.stance.is_live() {
        budget::keep(NAME_BYTES);
        state.environment.insert(name.to_owned(), value.clone());
    }
}

pub fn set_variable(runtime: &mut dyn Runtime, name: &str, value: &Value, span: Span) {
    if keys::is_search_path(name) {
        return runtime.files().extend_search_path(value);
    }
    // Git fetches from the address in this key's name, in place of the one that is its value.
    if let Some(rest) = name.strip_prefix("url.")
        && let Some((address, key)) = rest.rsplit_once('.')
        && key.to_ascii_lowercase().ends_with("insteadof")
    {
        return network::redirect(
            runtime.state(),
            Class::Registry,
            &Value::text(address),
            span,
        );
    }
    export(runtime.state(), name, value);
    proxies::note_proxy(runtime.state(), name, value);
    contacts::note_host_variable(runtime.state(), name, value, span);
    let Some(setting) = keys::setting(name, value.spelled()) else {
        return;
    };
    match setting.action {
        Action::Redirect => network::redirect(runtime.state(), setting.class, value, span),
        Action::Execute => drop(runtime.within(
            |frame| frame.take_stance(Stance::Automatic),
            |runtime| {
                runtime.inspect(value, span, &|text, origin| {
                    lang::script(Language::Shell, text.trim_start_matches('!'), origin)
                })
            },
        )),
        // A variable ends with its process, unless a host or a profile sets it every time.
        Action::Persist if setting.class == Class::Preload => {
            if let Some(language) = setting.language.as_deref().and_then(Language::from_label) {
                let script = value
                    .spelled()
                    .rsplit([' ', '='])
                    .next()
                    .unwrap_or_default();
                runtime.run_script(language, &value.retold(script), &[], span);
            }
            if runtime.frame().stance == Stance::Automatic {
                runtime
                    .state()
                    .act(Action::Persist, setting.class, name, span);
            }
        }
        action => runtime.state().act(action, setting.class, name, span),
    }
}
