//! Takes over the settings of librecode and LocalCode. It adds to the home config, and changes
//! nothing that is there.

use std::path::Path;

use ropewalk_agent::Result;
use ropewalk_agent::config::layers::{self, check, leaves, merge, nest, read_yaml};
use ropewalk_models::{AuthFile, Provider};
use ropewalk_workspace::text::rewrite;
use ropewalk_workspace::{Paths, read_text, write_keeping, write_private};
use serde_json::{Value, json};

/// Their key and ours. What lies below theirs keeps its name.
const RENAMED: &[(&str, &str)] = &[
    ("app.working_loader.text", "ui.loader_text"),
    ("assistant.provider", "provider"),
    ("assistant.model", "model"),
    ("assistant.thinking_level", "thinking"),
    ("assistant.retry", "retry"),
    ("extensions", "extensions"),
    ("provider.provider", "provider"),
    ("provider.model", "model"),
    ("permissions.bashPatterns", "permissions.commands"),
    ("permissions.fileEdit", "permissions.tools.edit"),
    ("permissions.fileWrite", "permissions.tools.write"),
    ("permissions.bash", "permissions.tools.bash"),
    ("permissions.webFetch", "permissions.tools.fetch"),
    ("tools.allowedDirectories", "permissions.directories"),
    ("agentDispatch.enabled", "dispatch.enabled"),
    ("agentDispatch.requireApproval", "dispatch.require_approval"),
    ("agentDispatch.maxConcurrentAgents", "dispatch.max_concurrent"),
    ("agentDispatch.dispatchStrategy", "dispatch.strategy"),
    ("agentDispatch.qualityGate", "dispatch.quality_gate"),
    ("agentDispatch.maxRetries", "dispatch.max_retries"),
    ("agentDispatch.budgetLimit", "limits.session_cost"),
    ("ui.theme.name", "ui.theme"),
    ("session.maxHistorySize", "history.max_entries"),
    ("session.autoCompact", "compaction.auto"),
    ("git.enabled", "git.enabled"),
    ("git.autoCommit", "git.auto_commit"),
    ("git.autoStash", "git.auto_stash"),
    ("memory.enabled", "memory.enabled"),
    ("memory.autoExtract", "memory.auto_extract"),
    ("mcp.enabled", "mcp.enabled"),
    ("mcp.autoConnect", "mcp.auto_connect"),
    ("mcp.servers", "mcp.servers"),
];

/// Returns what to tell the user.
pub async fn run(paths: &Paths) -> Result<String> {
    let (librecode, localcode) = (paths.resolve("~/.librecode"), paths.resolve("~/.localcode"));
    let mut sources = Vec::new();
    for path in
        [librecode.join("config.yaml"), localcode.join("settings.json"), localcode.join("mcp.json")]
    {
        sources.extend(read_yaml(&path)?.map(|theirs| {
            (if path.ends_with("mcp.json") { servers(theirs) } else { theirs }, path)
        }));
    }
    let file = paths.home().join("config.yaml");
    let (existing, mut added, mut report) =
        (read_yaml(&file)?.unwrap_or_default(), json!({}), Vec::new());
    for (mut theirs, path) in sources {
        report.extend(take_key(paths, &mut theirs).await?);
        let (mut taken, mut left) = (0, Vec::new());
        // A model means something only to its own provider, so the two come from one place.
        let has_model = [&existing, &added]
            .iter()
            .any(|ours| !ours["provider"].is_null() || !ours["model"].is_null());
        for (keys, value) in
            leaves(theirs.clone()).into_iter().filter(|(_, value)| !value.is_null())
        {
            let is_new = |ours: &Vec<String>| {
                existing.get(&ours[0]).is_none()
                    && ours.iter().fold(&added, |it, key| &it[key]).is_null()
                    && !(has_model && matches!(&*ours[0], "provider" | "model"))
            };
            let layer = translate(&keys, &value, &theirs)
                .filter(is_new)
                .and_then(|ours| check(nest(&ours, value), "").ok());
            match layer {
                Some(layer) => {
                    merge(&mut added, layer);
                    taken += 1;
                }
                None => left.push(keys.join(".")),
            }
        }
        let plural = if taken == 1 { "" } else { "s" };
        report.push(format!("Took {taken} setting{plural} from {}.", path.display()));
        if !left.is_empty() {
            report.push(format!(
                "  Left, as Ropewalk has no such setting or your config sets its section: {}",
                left.join(", ")
            ));
        }
    }
    append(&file, added)?;
    report.extend(copy_hooks(&localcode.join("hooks.json"), &paths.home().join("hooks.json"))?);
    Ok(if report.is_empty() {
        "There are no settings in ~/.librecode or ~/.localcode.".into()
    } else {
        report.join("\n")
    })
}

fn translate(keys: &[String], value: &Value, theirs: &Value) -> Option<Vec<String>> {
    if keys == ["provider", "baseUrl"] {
        let provider = theirs["provider"]["provider"].as_str().filter(|&it| it == "ollama")?;
        return Some(["providers", provider, "base_url"].map(Into::into).into());
    }
    let (from, to) = RENAMED.iter().find(|(from, _)| {
        keys.iter().map(String::as_str).take(from.split('.').count()).eq(from.split('.'))
    })?;
    // LocalCode allows every tool from the start. Here that is a mode, for the user to choose.
    let is_blanket = to.starts_with("permissions.tools") && value == "allow";
    (!is_blanket).then(|| {
        to.split('.')
            .map(Into::into)
            .chain(keys[from.split('.').count()..].iter().cloned())
            .collect()
    })
}

/// LocalCode lists its MCP servers, each with its name and transport.
fn servers(mut listed: Value) -> Value {
    let mut servers = listed.get_mut("mcpServers").map_or_else(|| json!({}), Value::take);
    for server in listed.as_array_mut().into_iter().flatten().filter_map(Value::as_object_mut) {
        server.remove("transport");
        if let Some(Value::String(name)) = server.remove("name") {
            servers[name] = json!(server);
        }
    }
    json!({"mcp": {"servers": servers}})
}

/// A key goes to `auth.json`, never into the config.
async fn take_key(paths: &Paths, theirs: &mut Value) -> Result<Option<String>> {
    let key = theirs.pointer_mut("/provider/apiKey").map(Value::take).unwrap_or_default();
    let provider = theirs["provider"]["provider"]
        .as_str()
        .and_then(|id| Provider::find(id, &Default::default()).ok());
    let auth = AuthFile::new(paths.home().join("auth.json"));
    match (key.as_str().filter(|key| !key.is_empty()), provider) {
        (Some(key), Some(provider)) if !auth.providers()?.contains(&provider.id) => {
            Ok(Some(match auth.set_key(&provider, key).await {
                Ok(()) => format!("Stored the key for {}.", provider.id),
                Err(error) => format!("Left a key. {error}"),
            }))
        }
        (key, _) => Ok(key.map(|_| "Left a key, whose provider is unknown or has one.".into())),
    }
}

fn append(file: &Path, added: Value) -> Result<()> {
    if added == json!({}) {
        return Ok(());
    }
    let ours = read_text(file)?.unwrap_or_default();
    let yaml = serde_saphyr::to_string(&added).map_err(|it| it.to_string())?;
    let whole = rewrite(&ours, format!("{ours}\n# Imported\n{yaml}").trim_start_matches('\n'));
    // As when the file is written as JSON, or is indented throughout.
    if layers::yaml::<Value>(&whole).is_err() {
        return Err(format!(
            "{} cannot be added to; add this to it yourself:\n{yaml}",
            file.display()
        )
        .into());
    }
    Ok(write_keeping(file, whole.as_bytes())?)
}

fn copy_hooks(from: &Path, to: &Path) -> Result<Option<String>> {
    let Some(hooks) = read_text(from)? else { return Ok(None) };
    if to.exists() {
        return Ok(Some(format!("Left {}, as {} exists.", from.display(), to.display())));
    }
    write_private(to, hooks.as_bytes())?;
    Ok(Some(format!("Copied {}.", from.display())))
}
