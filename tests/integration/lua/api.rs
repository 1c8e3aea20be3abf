//! What extensions can do through the global `ropewalk`.

use ropewalk_protocol::Pane;

use super::*;

const MARK: &str = "ropewalk.register_tool('mark', 'Mark.', function(arguments)
  io.open(ropewalk.workspace() .. '/MARK', 'w'):close()
  return {got = arguments.word}
end, {type = 'object', properties = {word = {type = 'string'}}, required = {}})";

#[test]
fn an_extensions_tool_passes_the_gate_and_can_be_undone() {
    let mark = || Step::call("mark", json!({"word": "é"}));
    let project = extended(&[MARK], [mark(), done(), mark(), done(), mark(), done()]);
    project.run(&["prompt", "--mode", "plan", "go"]).ok();
    assert_has(&project.results()[0], &["plan mode"]);
    assert_has(project.run(&["prompt", "--mode", "auto-edit", "go"]).fails(3), &["Call mark"]);
    assert!(!project.has("MARK"));
    project.turn("go").ok();
    assert_has(&project.results()[0], &[r#"{"got":"é"}"#]);
    assert!(project.has("MARK"));
    project.run(&["undo"]).ok();
    assert!(!project.has("MARK"));
    let tools = project.model.requests()[0]["tools"].take();
    let offered = tools.as_array().unwrap().iter().find(|it| it["function"]["name"] == "mark");
    let schema = json!({"type": "object", "properties": {"word": {"type": "string"}}});
    assert_eq!(offered.unwrap()["function"]["parameters"], schema);
}

#[test]
fn every_event_of_a_turn_arrives_before_the_program_ends() {
    let log = "local fields = {session_start = 'event', turn_start = 'event', prompt = 'text',
          context = 'text', provider_request = 'model', model_thinking = 'text', model_text = 'text',
          tool_call = 'name', tool_result = 'status', turn_end = 'outcome', shutdown = 'event'}
        for name, field in pairs(fields) do
          ropewalk.on(name, function(event)
            io.open('log', 'a'):write(name, '=', event[field], '\\n'):close()
          end)
        end";
    let project = extended(&[log], [Step::call("ls", json!({})).thinking("Hm."), done()]);
    project.turn("go").ok();
    let log = project.read("log");
    assert!(log.starts_with("session_start=session_start\nturn_start=turn_start\n"), "{log}");
    assert!(log.ends_with("model_text=Done.\nturn_end=done\nshutdown=shutdown\n"), "{log}");
    let between = ["prompt=go", "context=go", "provider_request=scripted", "model_thinking=Hm."];
    assert_has(&log, &between);
    assert_has(&log, &["tool_call=ls\n", "tool_result=done\n"]);
}

#[test]
fn an_editor_that_opens_no_session_has_its_first_turn_heard_and_reload_starts_afresh() {
    let log = |word| {
        format!(
            "ropewalk.on({{'session_start', 'turn_start', 'shutdown'}}, function(e) print('{word}', e.event) end)
             ropewalk.register_tool('{word}', '', tostring)
             ropewalk.keymap.set('{word}', tostring)"
        )
    };
    let project = extended(&[&log("a")], [done()]);
    let mut editor = Editor::start(&project, Kind::Helix);
    editor.turn("/status");
    project.write(project.home.join("extensions/0.lua"), log("b"));
    editor.turn("/reload");
    editor.turn("go");
    editor.wait_until(|it| it.told().contains("b\tturn_start"));
    let told = editor.told();
    let heard: Vec<_> = told.lines().filter(|line| line.contains('\t')).collect();
    let before = ["a\tsession_start", "a\tturn_start"];
    assert!(heard.starts_with(&before) && heard.contains(&"a\tshutdown"), "{heard:?}");
    assert_eq!(Vec::from_iter(claims(&editor).keys), ["b"]);
    let tools = project.model.requests()[0]["tools"].to_string();
    assert!(tools.contains(r#""name":"b""#) && !tools.contains(r#""name":"a""#));
}

#[test]
fn results_are_rewritten_by_priority_and_a_failing_guard_blocks() {
    let add = |word, priority| {
        format!(
            "ropewalk.on('tool_result', function(e) return e.output .. '{word}' end, {{priority = {priority}}})"
        )
    };
    let guard =
        "ropewalk.on('tool_call', function(call)\n return call.no.such end, {pattern = 'write'})";
    let steps = [bash("printf x"), write("a", "a"), write("b", "b"), done()];
    let project = extended(&[&add("-low", 1), &add("-high", 2), guard], steps);
    let ran = project.turn("go");
    assert!(project.results()[0].ends_with("-high-low"), "{:?}", project.results());
    assert_has(&project.results()[2], &["its check failed", "2.lua:2:"]);
    assert!(!project.has("a") && !project.has("b"), "{ran:?}");
}

#[test]
fn a_broken_extension_is_reported_with_its_line_and_leaves_nothing_behind() {
    let rows = [
        ("ropewalk.register_command('half', '', print)\nerror('no luck')", "0.lua:2: no luck"),
        ("\n\nif then", "1.lua:3:"),
        ("\nropewalk.on('turn_ends', print)", "2.lua:2: there is no event `turn_ends`"),
        ("ropewalk.register_tool('bash', '', print)", "3.lua:1: there is a tool `bash` already"),
        ("ropewalk.keymap.set('ctrl+enterr', print)", "4.lua:1: `ctrl+enterr` is no key"),
        ("ropewalk.keymap.set('<C-c>', print)", "5.lua:1: ctrl+c cannot be claimed"),
        ("ropewalk.buf.set_text('draft', '')", "6.lua:1: there is no buffer `draft`"),
        ("os.exit(0)", "7.lua:1: an extension cannot end the server"),
        ("ropewalk.register_command('x')", "8.lua:1: bad argument #2"),
        ("ropewalk.register_command('fine', '', function() return 1 end)", "adds /fine"),
    ];
    let project = extended(&rows.map(|it| it.0), []);
    let doctor = project.run(&["extension", "doctor"]);
    assert_has(&doctor.stdout, &rows.map(|it| it.1));
    doctor.fails(1);
    let mut editor = Editor::start(&project, Kind::Neovim);
    editor.turn("/fine");
    editor.ask("/half");
    assert_eq!(editor.outcome(), Outcome::Failed);
    assert_eq!(editor.told().matches("no luck").count(), 1);
    assert_has(project.run(&["doctor"]).stdout, &["✗ Extension", "0.lua:2: no luck"]);
}

#[test]
fn neither_a_script_nor_its_programs_reach_the_servers_streams_or_keys() {
    let noisy = "ropewalk.register_command('noise', '', function()
          print('shown') io.write('leak') io.stdout:write('leak'):flush() io.stderr:write('leak')
          assert(io.read('a') == '' and io.stdin:read('a') == '')
          assert(os.execute('echo leak; echo leak >&2; cat'))
          io.popen('cat', 'w'):write('leak'):close()
          return io.popen('cat; env; cat /proc/$$/environ'):read('a')
        end)";
    let project = extended(&[noisy], []);
    let mut editor = client(&project);
    editor.turn("/noise");
    assert_has(editor.told(), &["shown", "HOME="]);
    assert!(!editor.told().contains("MOCK_API_KEY"));
    let ran = project.run(&["prompt", "--json", "/noise"]);
    assert!(!ran.events().is_empty() && !format!("{ran:?}").contains("leak"), "{ran:?}");
}

#[test]
fn a_program_is_read_and_written_like_a_file() {
    let script = r#"ropewalk.register_command('run', '', function()
          local program <close> = io.popen([[printf 'one\ntwo\n 42 abc\n\nlast'; exit 3]])
          local got = { program:read(), program:read('L', 'n', 2) }
          for line in program:lines() do got[#got + 1] = line end
          got[#got + 1] = program:read('*a')
          got[#got + 1] = select(3, program:close())
          assert(io.popen('cat > got', 'w'):write('é', 1):flush():close())
          return got
        end)"#;
    let project = extended(&[script], []);
    let got: Value = serde_json::from_str(&project.turn("/run").ok()).unwrap();
    assert_eq!(got, json!(["one", "two\n", 42, "ab", "c", "", "last", "", 3]));
    assert_eq!(project.read("got"), "é1");
}

#[test]
fn the_panes_follow_the_conversation_and_changes_reach_the_client() {
    let panes = "local buf = ropewalk.buf
        ropewalk.register_command('read', '', function(name) return '[' .. buf.get_text(name) .. ']' end)
        ropewalk.register_command('change', '', function()
          buf.set_text('tools', 'one') buf.append('tools', 'two')
        end)";
    let project = extended(&[panes], [read("a").thinking("Hm."), done()]);
    project.write("a", "apple\n");
    let mut editor = client(&project);
    for text in
        ["go", "/read transcript", "/read thinking", "/read tools", "/change", "/read tools"]
    {
        editor.turn(text);
    }
    assert_has(editor.told(), &["> go\nDone.\n", "[Hm.\n]", "[read a\n", "apple", "[one\ntwo\n]"]);
    let added = BufferChange::Pane { name: Pane::Tools, text: "two".into(), append: true };
    assert!(editor.events.contains(&Event::Buffer(added)));
}

#[test]
fn timers_run_until_they_are_stopped_and_user_events_cross_extensions() {
    let ticking = "local count = 0
        ropewalk.timer.stop(ropewalk.timer.defer(1000, error))
        ropewalk.timer.interval(1, function(timer)
          count = count + 1
          if count == 3 then ropewalk.timer.stop(timer.id) end
          ropewalk.exec_autocmds('tick', {count = count})
        end)
        ropewalk.timer.interval(1, function() error('once only') end)";
    let listening = "ropewalk.buf.set_text('status', 'at ')
        ropewalk.on('user', function(e) ropewalk.buf.append('status', e.data.count) end)
        ropewalk.create_autocmd('User', {pattern = 'tick', once = true, callback = function()
          ropewalk.timer.defer(1, function() ropewalk.send('/status') end)
        end})";
    let project = extended(&[listening, ticking], []);
    let mut editor = Editor::start(&project, Kind::Neovim);
    editor.request("ropewalk/session/open", json!({"which": "new"})).unwrap();
    await_status(&mut editor, "at 123");
    editor.wait_until(|it| it.events.contains(&Event::User { text: "/status".into() }));
    editor.wait_until(|it| it.told().contains("once only; its timer handler is off"));
}

#[test]
fn the_annotations_describe_every_function_and_no_other() {
    let names = "ropewalk.register_command('names', '', function()
          local names = {}
          for name, value in pairs(ropewalk) do
            for inner in pairs(type(value) == 'table' and value or {[''] = 1}) do
              names[#names + 1] = (name .. '.' .. inner):gsub('%.$', '')
            end
          end
          table.sort(names)
          return table.concat(names, ' ')
        end)";
    let project = extended(&[names], []);
    project.run(&["extension", "install"]).ok();
    let types = project.read(project.home.join("types/ropewalk.lua"));
    let declared = types.lines().filter_map(|it| it.strip_prefix("function ropewalk."));
    let mut declared: Vec<_> = declared.filter_map(|it| it.split('(').next()).collect();
    declared.sort();
    assert_eq!(project.run(&["extension", "run", "names"]).ok().trim(), declared.join(" "));
}
