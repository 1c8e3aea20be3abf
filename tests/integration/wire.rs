//! The server answers what it does not understand, keeps its order, and lives.

use ropewalk_harness::prelude::*;

fn frame(body: &str) -> String {
    format!("Content-Length: {}\r\n\r\n{body}", body.len())
}

/// Sends everything at once, and returns the exit status and the replies.
fn exchange(input: &[String]) -> (Option<i32>, Vec<Value>) {
    let ran = Ran::of(&mut Project::new(&[], []).command(&["--stdio"]), input.concat().as_bytes());
    assert!(ran.stdout.starts_with("Content-Length: ") && ran.stderr.is_empty(), "{ran:?}");
    let bodies =
        ran.stdout.split("Content-Length: ").skip(1).map(|it| it.split_once("\r\n\r\n").unwrap().1);
    (ran.code, bodies.map(|body| serde_json::from_str(body).unwrap()).collect())
}

const INITIALIZE: &str =
    r#"{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"capabilities":{}}}"#;
const EXIT: &str = r#"{"jsonrpc":"2.0","method":"exit"}"#;

#[test]
fn bad_frames_are_answered_and_the_server_lives() {
    let (code, replies) = exchange(&[
        frame(r#"{"jsonrpc":"2.0","id":9,"method":"ropewalk/cancel"}"#),
        frame(INITIALIZE),
        frame("{not json"),
        "Content-Length: many\r\n\r\n{}".into(),
        frame("[1]"),
        frame(r#"{"jsonrpc":"2.0","id":1,"method":"no/such"}"#),
        frame(r#"{"jsonrpc":"2.0","id":2,"method":"ropewalk/prompt","params":{"txt":1}}"#),
        frame(r#"{"jsonrpc":"2.0","id":77,"result":null}"#),
        frame(
            r#"{"jsonrpc":"2.0","id":3,"method":"ropewalk/complete","params":{"text":"\ud800 \\ud800 \ud83d\ude00"}}"#,
        ),
        frame(r#"{"jsonrpc":"2.0","id":4,"method":"shutdown","params":null}"#),
        frame(EXIT),
    ]);
    let outcomes: Vec<_> = replies
        .iter()
        .map(|it| (it["id"].as_i64(), it["error"]["code"].as_i64().unwrap_or(0)))
        .collect();
    let expected = [
        (9, -32002),
        (0, 0),
        (-1, -32700),
        (-1, -32700),
        (-1, -32600),
        (1, -32601),
        (2, -32602),
        (3, 0),
        (4, 0),
    ];
    assert_eq!(outcomes, expected.map(|(id, code)| ((id >= 0).then_some(id), code)));
    assert_eq!(code, Some(0));
}

#[test]
fn it_ends_with_its_input_and_says_when_shutdown_was_skipped() {
    let (code, replies) = exchange(&[frame(INITIALIZE)]);
    assert_eq!(
        (code, &replies[0]["result"]["capabilities"]["positionEncoding"]),
        (Some(0), &json!("utf-16"))
    );
    assert_eq!(exchange(&[frame(INITIALIZE), frame(EXIT)]).0, Some(1));
}

#[test]
fn a_flood_of_random_changes_leaves_the_rope_equal_to_the_buffer() {
    for (seed, kind) in (0..).zip(Kind::ALL) {
        let project = Project::new(&[("a", "start\n")], [read("a"), done()]);
        let (mut editor, mut rng) = (Editor::start(&project, kind), fastrand::Rng::with_seed(seed));
        editor.open("a");
        for _ in 0..1000 {
            let old: String =
                editor.text("a").chars().skip(rng.usize(..200)).take(rng.usize(..3)).collect();
            editor.type_over(
                "a",
                &old,
                rng.choice(["x", "é", "😀", "\n", "日本\n", "\u{2028}", "\u{c}"]).unwrap(),
            );
        }
        editor.turn("go");
        assert_eq!(project.results()[0], editor.text("a"), "{kind:?}");
    }
}

#[test]
fn rich_clients_open_list_and_complete() {
    let project = Project::new(&[], [Step::text("Answer.")]);
    project.turn("Question?").ok();
    let mut editor = Editor::start(&project, Kind::VsCode);
    let listed = editor.request("ropewalk/session/list", json!({})).unwrap();
    editor.request("ropewalk/session/open", json!({"which": "id", "id": listed[0]["id"]})).unwrap();
    let Event::Session { history, .. } = editor.next_event(|_| true) else {
        panic!("{:?}", editor.events)
    };
    let [retold @ .., Event::Usage(usage)] = &history[..] else { panic!("{history:?}") };
    assert!(usage.input > 0 && usage.cost.is_none());
    assert_eq!(
        retold,
        [Event::User { text: "Question?".into() }, Event::Text { text: "Answer.".into() }]
    );
    assert_eq!(
        editor.request("ropewalk/complete", json!({"text": "/und"})).unwrap()["items"][0]["text"],
        "/undo"
    );
}
