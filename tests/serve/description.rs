//! Checks an answer against the OpenAPI description.

use std::sync::LazyLock;

use serde_json::{Value, json};

use crate::client::{Request, Response};

pub static API: LazyLock<Value> =
    LazyLock::new(|| serde_json::from_str(include_str!("../../schema/openapi.json")).unwrap());

fn resolved(node: &Value) -> &Value {
    let target = node["$ref"]
        .as_str()
        .map(|to| API.pointer(&to[1..]).unwrap());
    target.unwrap_or(node)
}

/// What is wrong with `value`, by a schema that may refer to the description's components.
pub fn faults(schema: &Value, value: &Value) -> Vec<String> {
    let whole = json!({"allOf": [schema], "components": API["components"]});
    let validator = jsonschema::draft202012::new(&whole).unwrap();
    let errors = validator.iter_errors(value);
    errors.map(|error| error.to_string()).collect()
}

/// The path and method, as the description spells them.
pub fn operation(request: &Request) -> (&str, String) {
    let path = request.target.split('?').next().unwrap();
    (path, request.method.to_lowercase())
}

#[track_caller]
pub fn assert_described(request: &Request, response: &Response) {
    let (path, method) = operation(request);
    let status = response.status.to_string();
    let described = match &API["paths"][path][&method] {
        Value::Null => {
            assert!(
                matches!(response.status, 401 | 403..=405),
                "{method} {path} is served"
            );
            &API["components"]["responses"]["Failed"]
        }
        operation => resolved(&operation["responses"][&status]),
    };
    assert!(
        described.is_object(),
        "not described: {method} {path} {response:?}"
    );
    for (name, _) in described["headers"].as_object().into_iter().flatten() {
        assert!(response.header(name).is_some(), "{status} lacks {name}");
    }
    let kind = response.header("content-type").unwrap();
    let kind = kind.split(';').next().unwrap();
    let schema = &described["content"][kind]["schema"];
    assert!(
        schema.is_object(),
        "not described: {method} {path} {status} as {kind}"
    );
    let body = match kind.ends_with("json") {
        true => serde_json::from_str(&response.body).unwrap(),
        false => json!(response.body),
    };
    assert_eq!(faults(schema, &body), [""; 0], "{method} {path} {status}");

    assert_eq!(response.header("cache-control"), Some("no-store"));
    assert_eq!(response.header("x-frame-options"), Some("DENY"));
    assert_eq!(response.header("x-content-type-options"), Some("nosniff"));
    let mut names = response.headers.iter().map(|(name, _)| name);
    assert!(!names.any(|name| name.starts_with("access-control-")));
}
