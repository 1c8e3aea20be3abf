//! Layered settings, strictly checked.

use ropewalk_harness::prelude::*;

fn shown(command: &mut std::process::Command) -> Value {
    serde_json::from_str(&Ran::of(command.args(["config", "show", "--json"]), b"").ok()).unwrap()
}

#[test]
fn later_layers_win_key_by_key() {
    let project = Project::new(
        &[
            (".ropewalk/config.yaml", "model: project\nretry: {max_attempts: 7}"),
            ("extra.yaml", "model: file"),
        ],
        [],
    );
    project.configure("retry: {base_delay: 5s}\nthinking: off");
    assert_eq!(shown(&mut project.command(&[]))["model"], "scripted");
    project.run(&["trust"]).ok();
    let with_variables = |arguments| {
        shown(
            project
                .command(arguments)
                .env("ROPEWALK_MODEL", "3.5")
                .env("ROPEWALK_RETRY__ENABLED", "false")
                .env("ROPEWALK_TOOLS", "x"),
        )
    };
    assert_eq!(shown(&mut project.command(&[]))["model"], "project");
    assert_eq!(with_variables(&[])["model"], "3.5");
    assert_eq!(with_variables(&["--config", "extra.yaml"])["model"], "file");
    assert_eq!(with_variables(&["--config", "extra.yaml", "--model", "flag"])["model"], "flag");
    let retry = &with_variables(&[])["retry"];
    assert_eq!(
        [&retry["enabled"], &retry["max_attempts"], &retry["base_delay"]],
        [&json!(false), &json!(7), &json!("5s")]
    );
}

#[test]
fn what_config_show_prints_is_a_valid_config() {
    let project = Project::new(&[], []);
    let before = shown(&mut project.command(&[]));
    project.write(project.home.join("config.yaml"), project.run(&["config", "show"]).ok());
    assert_eq!(shown(&mut project.command(&[])), before);
}

#[test]
fn a_wrong_setting_names_the_file_the_key_and_the_nearest_right_one() {
    let rows = [
        ("provder: a", "`provder`: unknown key; did you mean `provider`?"),
        (
            "retry: {max_atempts: 1}",
            "`retry.max_atempts`: unknown key; did you mean `max_attempts`?",
        ),
        ("limits: {session_cost: -1}", "`limits.session_cost` is below 0"),
        ("mode: fullauto", "did you mean `full-auto`?"),
        ("max_steps: many", "`max_steps`: invalid type"),
        ("permissions: {tools: {bsh: deny}}", "did you mean `bash`?"),
        ("providers: {a: {api: openai}}", "`providers.a.api`"),
        ("limits: {session_cost: $5}", "expected a number"),
        ("retry: {enabled: no}", "expected true or false"),
        ("providers: {a: {models: {b: {context: 0}}}}", "expected a whole number above 0"),
        (
            "providers: {a: {api_key_env: sk-1}}",
            "`providers.a.api_key_env`: it takes the bare name",
        ),
        ("mode: plan\nmode: plan", "`mode` is not allowed here"),
        ("mode: [", "not valid YAML"),
        ("just words", "`key: value`"),
    ];
    let project = Project::new(&[], []);
    for (yaml, why) in rows {
        project.write(project.home.join("config.yaml"), yaml);
        for command in [&["config", "validate"], &["prompt", "go"]] {
            assert_has(project.run(command).fails(1), &["config.yaml", why]);
        }
    }
}

#[test]
fn config_files_as_people_save_them_read_like_clean_ones() {
    let clean = "mode: plan\nui:\n  loader_text: Très occupé à réfléchir\n";
    let variants = [
        format!("\u{feff}{clean}").into_bytes(),
        clean.replace('\n', "  \r\n\r\n").into_bytes(),
        format!("---\n# Настройки\npermissions:\n{}", clean.trim_end()).into_bytes(),
        format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        clean.chars().map(|c| c as u8).collect(),
    ];
    let project = Project::new(&[], []);
    for bytes in variants {
        project.write(project.home.join("config.yaml"), bytes);
        let config = shown(&mut project.command(&[]));
        assert_eq!(
            [&config["mode"], &config["ui"]["loader_text"]],
            ["plan", "Très occupé à réfléchir"]
        );
    }
    project.write(project.home.join("config.yaml"), "# nothing yet\n");
    project.run(&["config", "validate"]).ok();
}

#[test]
fn an_editors_options_apply_and_a_wrong_setting_can_be_mended_while_it_runs() {
    let project = Project::new(&[], [write("a", ""), done()]);
    project.configure("modle: a");
    let mut editor = Editor::start_with(&project, Kind::Helix, |it| {
        it["initializationOptions"] = json!({"mode": "auto-edit"})
    });
    editor.wait_until(|editor| {
        editor.heard("window/showMessage").iter().any(|it| it.to_string().contains("modle"))
    });
    assert!(editor.execute("ropewalk.ask", json!(["go"])).is_err());
    project.configure("");
    editor.turn("go");
    assert!(project.has("a"));
}

#[test]
fn validation_covers_providers_and_their_addresses() {
    let project = Project::new(&[], []);
    for (yaml, why) in [
        ("provider: OpenAI", "Did you mean `openai`?"),
        ("provider: nope", "`nope`. Describe"),
        ("providers: {a: {base_url: 'localhost:1'}}", "`providers.a.base_url`"),
    ] {
        project.write(project.home.join("config.yaml"), yaml);
        assert_has(project.run(&["config", "validate"]).fails(1), &[why]);
    }
}

#[test]
fn an_empty_list_replaces_the_one_below() {
    let yaml = "permissions: {directories: [], commands: []}\nextensions: {use: []}";
    let project = Project::new(&[("extra.yaml", yaml)], []);
    project.configure("permissions: {directories: [../elsewhere]}");
    let config = shown(&mut project.command(&["--config", "extra.yaml"]));
    let lists = [&config["permissions"]["directories"], &config["extensions"]["use"]];
    assert_eq!(json!(lists), json!([[], []]));
}
