//! Adds Ropewalk to Helix's own files, keeping their comments and each language's servers.
//!
//! A list of servers replaces Helix's default, and there is no way to add to all of them. So a
//! block of `languages.toml` repeats the lists that Helix reports, with Ropewalk last. It stands
//! before the user's own entries, which win.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use ropewalk_agent::Health::{Advice, Broken, Well};
use ropewalk_agent::{Finding, Result};
use ropewalk_protocol::without_styles;
use ropewalk_workspace::{Error, read_text};
use toml_edit::{Array, ArrayOfTables, Decor, DocumentMut, Item, RawString, Table};

use super::{first_on_path, output_of, remove_folder, scratch};

const LANGUAGES: &str = include_str!("../../../../editors/helix/languages.toml");
const CONFIG: &str = include_str!("../../../../editors/helix/config.toml");
const QUERY: &str = include_str!("../../../../editors/helix/queries.scm");
const QUERIES: &str = "runtime/queries/ropewalk-chat";
const BEGIN: &str =
    "# Ropewalk's block begins. `ropewalk setup helix` rewrites it; your entries below win.\n";
const END: &str = "# Ropewalk's block ends.\n\n";
const MARK: &str = " # for Ropewalk";
const SERVER: &str = "ropewalk";
/// Their default lists give each server only some features, which `hx --health` does not show.
const LEFT_ALONE: [&str; 3] = ["pkgbuild", "gjs", "gts"];

fn folder() -> Result<PathBuf> {
    Ok(ropewalk_platform::paths::helix_config().ok_or("there is no home folder")?)
}

pub fn install(auto_save: bool) -> Result<String> {
    let (folder, block) = (folder()?, block()?);
    let mut report = Vec::from_iter(rewrite(&folder.join("languages.toml"), |text| {
        let text = with_sections(&without_block(text))?;
        let text = with_lists(&text, |servers| servers.push(SERVER))?;
        // Keys outside any table must stay first, and a comment stays with its table.
        let lines: Vec<_> = text.split_inclusive('\n').collect();
        let first = lines.iter().position(|line| line.starts_with('[')).unwrap_or(lines.len());
        let first =
            first - lines[..first].iter().rev().take_while(|line| line.starts_with('#')).count();
        let above = lines[..first].concat();
        Ok(format!(
            "{above}{}{block}{}",
            if above.is_empty() || above.ends_with('\n') { "" } else { "\n" },
            lines[first..].concat()
        ))
    })?);
    let (mut wanted, mut taken) = (parse(CONFIG)?, Vec::new());
    if !auto_save {
        wanted["editor"].as_table_mut().map(|editor| editor.remove("auto-save"));
    }
    report.extend(rewrite(&folder.join("config.toml"), |text| {
        let mut config = parse(text)?;
        add_missing(config.as_table_mut(), wanted.as_table(), &mut taken);
        Ok(config.to_string())
    })?);
    for name in ["highlights.scm", "injections.scm"] {
        ropewalk_workspace::write_private(&folder.join(QUERIES).join(name), QUERY.as_bytes())?;
    }
    report.extend(taken.iter().map(|key| format!("Your own `{key}` stays as it is.")));
    report.push(
        "In Helix, `space i` asks, `space I` opens the chat, and `space a` answers a request."
            .into(),
    );
    Ok(report.join("\n"))
}

pub fn remove() -> Result<String> {
    let folder = folder()?;
    let mut report = Vec::from_iter(rewrite(&folder.join("languages.toml"), |text| {
        with_lists(&without_block(text), |_| {})
    })?);
    report.extend(rewrite(&folder.join("config.toml"), |text| {
        let mut config = parse(text)?;
        drop_marked(config.as_table_mut());
        Ok(config.to_string())
    })?);
    remove_folder(&folder.join(QUERIES))?;
    report.push("Helix no longer starts Ropewalk.".into());
    Ok(report.join("\n"))
}

pub(super) fn examine() -> Option<Finding> {
    helix().ok()?;
    let text = read_text(&folder().ok()?.join("languages.toml"))
        .ok()?
        .unwrap_or_default()
        .replace("\r\n", "\n");
    Some(match text.contains(BEGIN).then(block) {
        None => Advice.of("Helix", "run `ropewalk setup helix`."),
        Some(Err(error)) => Broken.of("Helix", error),
        Some(Ok(block)) if !text.contains(&block) => {
            Advice.of("Helix", "its own lists of language servers have changed since the set-up; run `ropewalk setup helix` again.")
        }
        Some(Ok(_)) => Well.of("Helix", "it is set up. A file with no language, such as .txt, is not attached: save it before asking."),
    })
}

fn helix() -> Result<PathBuf> {
    Ok(first_on_path(&["hx", "helix"]).ok_or("Helix is not on PATH as `hx` or `helix`")?)
}

fn block() -> Result<String> {
    let entry = |(language, servers): (String, Vec<String>)| {
        let servers = Array::from_iter(servers.iter().map(String::as_str).chain([SERVER]));
        format!("\n[[language]]\nname = {language:?}\nlanguage-servers = {servers}\n")
    };
    Ok(format!(
        "{BEGIN}{LANGUAGES}{}{END}",
        default_lists()?.into_iter().map(entry).collect::<String>()
    ))
}

/// Each language's servers, as this Helix has them with no config.
fn default_lists() -> Result<BTreeMap<String, Vec<String>>> {
    let (helix, empty) = (helix()?, scratch()?);
    let health = |subject: &str| {
        let mut command = Command::new(&helix);
        command
            .args(["--health", subject])
            .current_dir(empty.path())
            .env("XDG_CONFIG_HOME", empty.path())
            .env("NO_COLOR", "1");
        // With no terminal of its own, it takes its width from here and cuts no name short.
        command.env("COLUMNS", "1000").env("TERM", "xterm");
        output_of(command).map(|text| without_styles(&text))
    };
    let mut lists = BTreeMap::new();
    for row in health("languages")?
        .lines()
        .skip(1)
        .filter(|row| row.contains(['✓', '✘']) && !row.starts_with(' '))
    {
        let mut cells = row.split_whitespace();
        let (language, has_none) = (cells.next().unwrap_or_default(), cells.next() == Some("None"));
        let report = if has_none { String::new() } else { health(language)? };
        let servers = report.lines().skip(1).take_while(|line| line.starts_with(' '));
        let servers: Vec<_> = servers
            .filter_map(|line| Some(line.split_whitespace().nth(1)?.strip_suffix(':')?.into()))
            .collect();
        if language.contains('…') || servers.is_empty() != has_none {
            return Err(format!("this Helix reports `{language}` in a way that is new to Ropewalk, so nothing was changed").into());
        }
        lists.extend((!LEFT_ALONE.contains(&language)).then(|| (language.into(), servers)));
    }
    if lists.is_empty() {
        Err("`hx --health languages` listed no language, so nothing was changed".into())
    } else {
        Ok(lists)
    }
}

fn without_block(text: &str) -> String {
    let (above, rest) = text.split_once(BEGIN).unwrap_or((text, ""));
    [
        above,
        rest.split_once(END.trim_end()).map_or(rest, |(_, below)| below.trim_start_matches('\n')),
    ]
    .concat()
}

/// Rewrites inline languages and servers as sections, since TOML cannot add to an inline value.
fn with_sections(text: &str) -> Result<String> {
    let mut document = parse(text)?;
    make_section(&mut document, "language-server");
    if let Some((mut name, item)) = document.get_key_value_mut("language")
        && let Some(inline) = item.as_array()
    {
        let comments = |raw: Option<&RawString>| -> String {
            let lines = raw.and_then(RawString::as_str).unwrap_or_default().lines().map(str::trim);
            lines.filter(|line| line.starts_with('#')).flat_map(|line| [line, "\n"]).collect()
        };
        let around = [name.leaf_decor().prefix(), Some(inline.trailing()), inline.decor().suffix()];
        let (mut above, mut sections) = (around.map(comments).concat(), ArrayOfTables::new());
        for language in inline {
            let table = language.as_inline_table().ok_or("each `language` must be a table")?;
            above.extend([table.decor().prefix(), table.decor().suffix()].map(comments));
            let mut section = table.clone().into_table();
            *section.decor_mut() = Decor::new(format!("\n{}", std::mem::take(&mut above)), "");
            sections.push(section);
        }
        name.leaf_decor_mut().clear();
        *item = sections.into();
    }
    Ok(document.to_string())
}

/// Takes Ropewalk out of each of the user's own lists, and then lets `finish` have the list.
fn with_lists(text: &str, finish: impl Fn(&mut Array)) -> Result<String> {
    let mut document = parse(text)?;
    for language in document
        .get_mut("language")
        .and_then(Item::as_array_of_tables_mut)
        .into_iter()
        .flat_map(|it| it.iter_mut())
    {
        if let Some(servers) = language.get_mut("language-servers").and_then(Item::as_array_mut) {
            servers.retain(|server| server.as_str() != Some(SERVER));
            finish(servers);
        }
    }
    Ok(document.to_string())
}

/// Adds what `theirs` lacks, marked as ours. The keys that they have set otherwise go to `taken`.
fn add_missing(theirs: &mut Table, ours: &Table, taken: &mut Vec<String>) {
    for (key, wanted) in ours {
        if wanted.is_table() {
            make_section(theirs, key);
        }
        match (wanted, &mut theirs[key]) {
            (Item::Table(wanted), Item::Table(table)) => add_missing(table, wanted, taken),
            (Item::Value(value), slot @ Item::None) => {
                *slot = Item::Value(value.clone().decorated(" ", MARK))
            }
            (wanted, set)
                if set.to_string().trim_end_matches(MARK).trim() != wanted.to_string().trim() =>
            {
                taken.push(key.into())
            }
            _ => {}
        }
    }
}

/// Gives `key` a `[section]` if it is missing or written inline, where a line cannot be marked.
fn make_section(parent: &mut Table, key: &str) {
    let Some((mut name, item)) = parent.get_key_value_mut(key) else {
        let mut section = Table::new();
        section.set_implicit(true);
        return parent[key] = section.into();
    };
    if let Some(inline) = item.as_inline_table() {
        // The comments above it and after it go with the heading.
        let mut section = inline.clone().into_table();
        let (above, after) = (name.leaf_decor().prefix(), inline.decor().suffix());
        *section.decor_mut() =
            Decor::new(above.cloned().unwrap_or_default(), after.cloned().unwrap_or_default());
        name.leaf_decor_mut().clear();
        *item = section.into();
    }
}

fn drop_marked(table: &mut Table) {
    table.retain(|_, item| match item {
        Item::Table(table) if !table.is_empty() => {
            drop_marked(table);
            !table.is_empty()
                || table
                    .decor()
                    .prefix()
                    .and_then(|it| it.as_str())
                    .is_some_and(|it| it.contains('#'))
        }
        Item::Value(value) => value.decor().suffix().and_then(|it| it.as_str()) != Some(MARK),
        _ => true,
    });
}

fn parse(text: &str) -> Result<DocumentMut> {
    Ok(text.parse().map_err(|error: toml_edit::TomlError| error.to_string())?)
}

/// Changes a file, after a backup, if the result is new and valid. Says what it did.
fn rewrite(path: &Path, change: impl FnOnce(&str) -> Result<String>) -> Result<Option<String>> {
    let old = read_text(path)?.unwrap_or_default();
    let valid = change(&old.replace("\r\n", "\n")).and_then(|new| parse(&new).map(|_| new));
    let new = ropewalk_workspace::text::rewrite(
        &old,
        &valid.map_err(|error| format!("{} was not changed: {error}", path.display()))?,
    );
    if new == old {
        return Ok(None);
    }
    let names = (1..).map(|number| path.with_extension(format!("toml.before-ropewalk-{number}")));
    let backup = names.into_iter().find(|name| !name.exists()).filter(|_| path.exists());
    backup.iter().try_for_each(|backup| {
        std::fs::copy(path, backup).map(drop).map_err(Error::io("write", backup))
    })?;
    ropewalk_workspace::write_keeping(path, new.as_bytes())?;
    Ok(Some(match backup {
        Some(backup) => format!(
            "Changed {}; the old one is {}.",
            path.display(),
            backup.file_name().unwrap_or_default().display()
        ),
        None => format!("Wrote {}.", path.display()),
    }))
}
