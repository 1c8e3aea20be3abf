//! Fits a model's arguments to a tool's schema, forgiving what has only one meaning.

use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use super::aliases;
use crate::Result;

/// Remarks that other agents' tools ask for, and that change nothing.
const REMARKS: [&str; 3] = ["description", "explanation", "prompt"];

/// An object's schema from `(name, type)` pairs. A name that ends in `?` is optional.
pub fn object(fields: &[(&str, Value)]) -> Value {
    let schema = |kind: &Value| if kind.is_string() { json!({"type": kind}) } else { kind.clone() };
    let properties: Map<_, _> =
        fields.iter().map(|(name, kind)| (name.replace('?', ""), schema(kind))).collect();
    let required: Vec<_> =
        fields.iter().map(|(name, _)| name).filter(|name| !name.ends_with('?')).collect();
    let mut object = json!({"type": "object", "properties": properties});
    if !required.is_empty() {
        object["required"] = json!(required);
    }
    object
}

pub(super) fn adapt(text: &str, schema: &Value) -> Result<Value> {
    let text = if text.trim().is_empty() { "{}" } else { text };
    let value =
        serde_json::from_str(text).map_err(|error| format!("they are not valid JSON ({error})"))?;
    Ok(fit(value, schema))
}

pub(super) fn parse<A: DeserializeOwned>(arguments: Value) -> Result<A> {
    serde_path_to_error::deserialize(arguments).map_err(|error| error.to_string().into())
}

fn fit(value: Value, schema: &Value) -> Value {
    match (schema["type"].as_str(), value) {
        (Some("string") | None, value) => value,
        // A number, a list or an object written inside a string.
        (Some(_), Value::String(text)) => match serde_json::from_str(&text) {
            Ok(Value::String(_)) | Err(_) => text.into(),
            Ok(value) => fit(value, schema),
        },
        (Some("array"), Value::Array(items)) => {
            items.into_iter().map(|it| fit(it, &schema["items"])).collect()
        }
        (Some("array"), item @ Value::Object(_)) => json!([fit(item, &schema["items"])]),
        (Some("object"), Value::Object(fields)) => fit_fields(fields, schema),
        (_, value) => value,
    }
}

fn fit_fields(fields: Map<String, Value>, schema: &Value) -> Value {
    let Some(properties) = schema["properties"].as_object() else { return fields.into() };
    let (mut fitted, mut strangers) = (Map::new(), Map::new());
    // A null means nothing, unless the schema offers a choice of types.
    let may_be_null = |name: &str| properties.get(name).is_some_and(|it| !it["type"].is_string());
    for (name, value) in fields.into_iter().filter(|(name, it)| !it.is_null() || may_be_null(name))
    {
        let alias = || properties.iter().find(|(ours, _)| aliases::means(&name, ours));
        match properties.get_key_value(&name).or_else(alias) {
            Some((ours, schema)) => fitted.insert(ours.clone(), fit(value, schema)),
            None if REMARKS.contains(&&*name) => None,
            None => strangers.insert(name, value),
        };
    }
    // The fields of a list's only item, given in place of the list.
    let list = properties
        .iter()
        .find(|(name, it)| it["items"]["type"] == "object" && !fitted.contains_key(*name));
    match list.filter(|_| !strangers.is_empty()) {
        Some((name, schema)) => drop(fitted.insert(name.clone(), fit(strangers.into(), schema))),
        None => fitted.extend(strangers),
    }
    fitted.into()
}

/// Such as `path, edits: [{old, new, all?}]`.
pub(super) fn usage(schema: &Value) -> String {
    let required = |name: &str| {
        schema["required"].as_array().is_some_and(|all| all.iter().any(|it| it == name))
    };
    let field = |(name, field): (&String, &Value)| {
        let name = format!("{name}{}", if required(name) { "" } else { "?" });
        match field["items"]["type"].as_str() {
            Some("object") => format!("{name}: [{{{}}}]", usage(&field["items"])),
            Some(kind) => format!("{name}: [{kind}]"),
            None => name,
        }
    };
    schema["properties"].as_object().into_iter().flatten().map(field).collect::<Vec<_>>().join(", ")
}
