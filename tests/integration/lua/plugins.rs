//! Sandboxed plugins.

use super::*;

fn plugin(project: &Project, name: &str, body: &str) {
    let code =
        format!("return {{trigger = '/{name}', execute = function(args, context)\n{body}\nend}}");
    project.write(project.home.join(format!("plugins/{name}.lua")), code);
}

#[test]
fn a_plugin_reaches_no_file_program_or_code() {
    let project = Project::new(&[], []);
    let names = "io require package load loadfile dofile debug coroutine ropewalk";
    let body = "for name in args:gmatch('%S+') do assert(_G[name] == nil, name) end
        assert(not (os.execute or os.getenv or os.remove or os.exit or string.dump))
        print('shut', 1) context:add_display('at') return os.date('%Y', 86400 * 400)";
    plugin(&project, "probe", body);
    assert_eq!(project.turn(&format!("/probe {names}")).ok().trim(), "shut\t1\n\nat\n\n1971");
}

#[test]
fn broken_plugins_are_reported_once_with_their_line_and_the_rest_go_on() {
    let project = Project::new(&[], []);
    plugin(&project, "typo", "return return");
    plugin(&project, "help", "");
    plugin(&project, "fails", "error('no luck')");
    let saved =
        "\u{feff}return {\r\n  name = 'café',\r\n  execute = function() return 'crème' end }\r\n";
    for (name, text) in [("old.js", "module.exports = {}"), ("empty.lua", ""), ("bom.lua", saved)] {
        project.write(project.home.join("plugins").join(name), text);
    }
    let mut editor = Editor::start(&project, Kind::Neovim);
    editor.turn("/café");
    editor.turn("/café");
    let once = ["typo.lua:2:", "a command /help already", "not JavaScript", "must return {name"];
    assert_eq!(once.map(|it| editor.told().matches(it).count()), [1; 4], "{}", editor.told());
    assert_has(editor.told(), &["crème"]);
    assert_has(project.turn("/fails").fails(1), &["fails.lua:2: no luck"]);
    assert_has(project.turn("/plugins").ok(), &["café, as /café", "typo.lua:2:"]);
    assert_has(project.run(&["doctor"]).stdout, &["✗ Plugin", "typo.lua:2:"]);
}

#[test]
fn a_plugin_that_allocates_or_prints_without_end_is_stopped() {
    let project = Project::new(&[], []);
    plugin(&project, "grow", "local s = 'x' while true do s = s .. s end");
    plugin(&project, "flood", "while true do print(('x'):rep(9999)) end");
    assert_has(project.turn("/grow").fails(1), &["too much memory"]);
    assert_has(project.turn("/flood").fails(1), &["flood.lua:2:", "over 1 MiB"]);
}

#[test]
fn a_plugin_that_loops_leaves_the_server_free_and_is_cancelled_even_through_pcall() {
    let project = Project::new(&[], []);
    let body = "while args == 'on' do pcall(function() while true do end end) end return 'free'";
    plugin(&project, "spin", body);
    let mut editor = Editor::start(&project, Kind::Neovim);
    editor.ask("/spin on");
    editor.next_event(|event| matches!(event, Event::User { .. }));
    editor.execute("ropewalk.cancel", json!([])).unwrap();
    assert_eq!(editor.outcome(), Outcome::Cancelled);
    editor.turn("/spin off");
    assert_has(editor.told(), &["free"]);
}

#[test]
fn a_plugin_that_loops_while_it_loads_is_stopped() {
    let project = Project::new(&[], []);
    project.write(project.home.join("plugins/stuck.lua"), "\nwhile true do end");
    assert_has(project.turn("/plugins").ok(), &["stuck.lua:2: stopped after 3 s"]);
}

#[test]
fn a_projects_plugin_waits_for_trust_and_reload_reads_changes() {
    let code = |word| format!("return {{execute = function() return '{word}' end}}");
    let project = Project::new(&[(".ropewalk/plugins/theirs.lua", &code("first"))], []);
    assert_has(project.turn("/theirs").fails(1), &["not trusted", "no command /theirs"]);
    project.run(&["trust"]).ok();
    project.write(project.home.join("plugins/ours.lua"), code("old"));
    let mut editor = Editor::start(&project, Kind::Neovim);
    editor.turn("/theirs");
    project.write(project.home.join("plugins/ours.lua"), code("new"));
    editor.turn("/reload");
    editor.turn("/ours");
    assert_has(editor.told(), &["first", "new"]);
    project.write(".ropewalk/plugins/theirs.lua", code("second"));
    editor.ask("/theirs");
    assert_eq!(editor.outcome(), Outcome::Failed);
}
