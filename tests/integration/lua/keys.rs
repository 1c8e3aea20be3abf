//! Claimed keys, and vim-mode.

use super::*;

#[test]
fn handlers_get_a_key_by_priority_until_one_takes_it() {
    let low = "ropewalk.keymap.set({'<C-k>', 'F2', 'Alt+Shift+x'}, function()
          ropewalk.buf.append('composer', ' low')
          ropewalk.keymap.del('ctrl+k')
        end)";
    let high = "ropewalk.keymap.set('ctrl+K', function() error('replaced') end)
        ropewalk.keymap.set('ctrl+k', function()
          ropewalk.buf.append('composer', ' high')
          return false
        end, {priority = 5})";
    let project = extended(&[low, high], []);
    let (mut editor, mut draft) =
        (client(&project), Draft { text: "é".into(), ..Draft::default() });
    assert_eq!(Vec::from_iter(claims(&editor).keys), ["alt+X", "ctrl+k", "f2"]);
    assert!(press(&mut editor, "ctrl+k", &mut draft));
    assert!(!press(&mut editor, "ctrl+k", &mut draft));
    assert_eq!(draft, Draft { text: "é high low high".into(), cursor: 15, selection: None });
}

#[test]
fn keys_are_answered_in_order_however_long_each_takes() {
    let slow = "ropewalk.keymap.set('a', function() os.execute('sleep 0.05') end)";
    let quick =
        "ropewalk.on('composer_change', function(e) ropewalk.buf.set_text('status', e.text) end)";
    let project = extended(&[slow, quick], []);
    let mut editor = client(&project);
    let draft = json!({"text": "typed", "cursor": 0});
    editor.send("ropewalk/key", json!({"key": "a", "draft": draft}));
    editor.send("ropewalk/key", json!({"key": "b", "draft": draft}));
    let answers = [(); 2].map(|()| editor.next_event(|it| matches!(it, Event::Key { .. })));
    assert_eq!(answers, [true, false].map(|handled| Event::Key { handled }));
    await_status(&mut editor, "typed");
}

#[test]
fn a_handler_that_loops_gives_its_key_back() {
    let project = extended(&["ropewalk.on('key', function()\nwhile true do end end)"], []);
    let mut editor = client(&project);
    assert!(claims(&editor).all);
    assert!(!press(&mut editor, "a", &mut Draft::default()));
    assert!(!claims(&editor).all);
    assert_has(editor.told(), &["0.lua:2: stopped after 1 s; its key handler is off"]);
}

#[test]
fn a_busy_extension_does_not_hold_up_anothers_keys() {
    let busy =
        "ropewalk.register_command('spin', '', function() print('on') while true do end end)";
    let project = extended(&[busy, "ropewalk.keymap.set('a', function() end)"], []);
    let mut editor = client(&project);
    editor.ask("/spin");
    editor.next_event(|event| matches!(event, Event::Notice { text, .. } if text == "on"));
    assert!(press(&mut editor, "a", &mut Draft::default()));
}

/// Each row is a text with its caret, keys, and what Neovim makes of them.
#[test]
fn vim_mode_edits_as_neovim_does() {
    let project = Project::new(&[], []);
    project.configure("extensions: {use: ['official:vim-mode']}");
    let (mut editor, mut wrong) = (client(&project), Vec::new());
    for row in include_str!("../../../fixtures/lua/vim.tsv").lines() {
        let [before, mut keys, after] = row.split('\t').collect::<Vec<_>>()[..] else { panic!() };
        assert!(!press(&mut editor, "enter", &mut Draft::default()));
        assert!(press(&mut editor, "esc", &mut Draft::default()));
        let (head, tail) = before.split_once('|').unwrap();
        let text = format!("{head}{tail}").replace('⏎', "\n");
        let mut draft = Draft { text, cursor: head.chars().count(), selection: None };
        while !keys.is_empty() {
            let named = keys.strip_prefix('<').and_then(|it| it.split_once('>'));
            let (key, rest) = named.unwrap_or_else(|| keys.split_at(keys.ceil_char_boundary(1)));
            let Claims { all, keys: claimed } = claims(&editor);
            if !((all || claimed.contains(key)) && press(&mut editor, key, &mut draft)) {
                insert(&mut draft, key);
            }
            keys = rest;
        }
        insert(&mut draft, "|");
        if draft.text.replace('\n', "⏎") != after {
            wrong.push(format!("{row} but got {:?}", draft.text));
        }
    }
    assert!(wrong.is_empty(), "{}\n{}", wrong.join("\n"), editor.told());
}

fn insert(draft: &mut Draft, text: &str) {
    let at = draft.text.chars().take(draft.cursor).map(char::len_utf8).sum();
    draft.text.insert_str(at, text);
    draft.cursor += 1;
}
