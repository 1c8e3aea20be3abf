//! Streams as servers bend them.

use ropewalk_harness::model::{ScriptedModel, Step};
use ropewalk_models::*;
use serde_json::{Value, json};

use crate::{recorded::outcome, rig::*};

fn sse(events: &[Value]) -> String {
    events.iter().map(|event| format!("data: {event}\n\n")).collect()
}

fn delta(delta: Value) -> Value {
    json!({"choices": [{"delta": delta}]})
}

fn end(reason: &str) -> Value {
    json!({"choices": [{"finish_reason": reason}]})
}

fn call(call: Value) -> Value {
    delta(json!({"tool_calls": [call]}))
}

#[track_caller]
fn check(api: Api, stream: &str, expected: &str) {
    for at in 0..=stream.len() {
        let halves: [&[u8]; 2] = stream.as_bytes().split_at(at).into();
        assert_eq!(outcome(api, halves), expected, "split at {at}");
    }
}

#[track_caller]
fn chat(events: &[Value], expected: &str) {
    check(Api::OpenaiChat, &sse(events), expected);
}

#[test]
fn comments_line_ends_and_folded_data_follow_the_sse_rules() {
    let stream = "\u{feff}:\n\n: wait\n\nid: 1\ndata:{\"choices\":\ndata: [{\"delta\":{\"content\":\"é👩\"}}]}\n\ndata:\n\ndata: [DONE]";
    for ending in ["\n", "\r\n", "\r"] {
        check(Api::OpenaiChat, &stream.replace('\n', ending), r#"End 0/0/0 "" "é👩""#);
    }
}

#[test]
fn every_field_of_a_chunk_is_optional() {
    let usage = json!({"usage": {"prompt_tokens": 9, "completion_tokens": 2, "prompt_cache_hit_tokens": 4}});
    let nulls = delta(json!({"content": null, "tool_calls": null, "reasoning": null}));
    let events = [
        json!({"choices": []}),
        json!({"choices": [{}], "error": null}),
        nulls,
        delta(json!({"content": "Hi"})),
        end("stop"),
        usage,
    ];
    chat(&events, r#"End 9/4/2 "" "Hi""#);
}

#[test]
fn usage_is_found_wherever_a_provider_puts_it() {
    let counts =
        json!({"prompt_tokens": 9, "completion_tokens": 1, "total_tokens": 14, "cached_tokens": 4});
    for usage in [json!({"x_groq": {"usage": counts}}), json!({"choices": [{"usage": counts}]})] {
        chat(&[delta(json!({"content": "Hi"})), end("stop"), usage], r#"End 9/4/5 "" "Hi""#);
    }
}

#[test]
fn calls_are_told_apart_without_ids_or_indexes() {
    let function = |name: &str, arguments: &str| json!({"name": name, "arguments": arguments});
    let (a, b) = (r#"{"path":"a"}"#, r#"{"path":"b"}"#);
    let both = format!(r#"End 0/0/0 "" "" read{a} read{b}"#);
    for pieces in [
        // Neither id nor index, and then an entry with no name either.
        vec![
            json!({"function": function("read", a)}),
            json!({"function": function("read", b)}),
            json!({"index": 5, "id": "", "function": function("", "")}),
        ],
        // Every call is number 0.
        vec![
            json!({"index": 0, "id": "x", "function": function("read", a)}),
            json!({"index": 0, "id": "y", "function": function("read", b)}),
        ],
        // Interleaved, with the id and the name repeated.
        vec![
            json!({"index": 0, "id": "x", "function": function("read", &a[..4])}),
            json!({"index": 1, "id": "y", "function": function("read", b)}),
            json!({"index": 0, "id": "x", "function": function("read", &a[4..])}),
        ],
        // Objects for arguments.
        vec![
            json!({"function": {"name": "read", "arguments": {"path": "a"}}}),
            json!({"function": {"name": "read", "arguments": {"path": "b"}}}),
        ],
    ] {
        let events: Vec<_> = pieces.into_iter().map(call).chain([end("stop")]).collect();
        chat(&events, &both);
    }
}

#[test]
fn a_servers_id_is_kept_and_a_repeated_one_replaced() {
    let piece = |index| call(json!({"index": index, "id": "mine", "function": {"name": "read"}}));
    let stream = sse(&[piece(0), piece(1), end("tool_calls")]);
    let message = decode(Api::OpenaiChat, [stream.as_bytes()], &[], &mut |_| {}).unwrap().message;
    let calls: Vec<_> =
        message.calls().map(|call| (call.id == "mine", call.arguments.as_str())).collect();
    assert_eq!(calls, [(true, "{}"), (false, "{}")]);
}

#[test]
fn a_late_error_is_a_failure() {
    let text = delta(json!({"content": "Hi"}));
    chat(
        &[text.clone(), end("stop"), json!({"error": {"message": "upstream", "code": 502}})],
        "fault Transient",
    );
    chat(&[text, end("error")], "fault Transient");
    chat(
        &[json!([{"error": {"code": 400, "message": "The input token count is too high"}}])],
        "fault Overflow",
    );
    let overloaded =
        json!({"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}});
    check(Api::Anthropic, &sse(&[overloaded]), "fault Transient");
    let discarded =
        json!({"type": "message_delta", "delta": {"stop_reason": "schema_enforcement_failed"}});
    check(Api::Anthropic, &sse(&[discarded]), "fault Transient");
    let failed = json!({"type": "response.failed", "response": {"error": {"code": "context_length_exceeded", "message": "No"}}});
    check(Api::OpenaiResponses, &sse(&[failed]), "fault Overflow");
    let spent = json!({"type": "error", "code": "subscription_sharing_usage_limit_exceeded", "message": "No"});
    check(Api::OpenaiResponses, &sse(&[spent]), "fault Quota");
    check(
        Api::Ollama,
        "{\"message\":{\"content\":\"Hi\"}}\n{\"error\":\"the runner died\"}\n",
        "fault Transient",
    );
}

#[test]
fn a_body_that_is_no_stream_is_named() {
    check(Api::OpenaiChat, "<html>\n<p>Sign in to the network</p>\n", "fault Format");
    check(
        Api::OpenaiChat,
        "{\n \"error\": {\"message\": \"insufficient balance\"}\n}",
        "fault Quota",
    );
}

#[test]
fn a_refusal_runs_no_call() {
    let piece = call(json!({"id": "x", "function": {"name": "read", "arguments": "{}"}}));
    chat(&[piece, end("content_filter")], r#"Refused 0/0/0 "" """#);
}

#[test]
fn a_call_written_as_text_is_run_and_not_shown_but_a_quoted_one_is_text() {
    let tagged = r#"<tool_call>{"name":"read","arguments":{"path":"a"}}</tool_call>"#;
    let by_letter = |text: &str| {
        let letters = text.chars().map(|letter| delta(json!({"content": letter})));
        outcome(
            Api::OpenaiChat,
            [sse(&letters.chain([end("stop")]).collect::<Vec<_>>()).as_bytes()],
        )
    };
    assert_eq!(by_letter(tagged), r#"End 0/0/0 "" "" read{"path":"a"}"#);
    let quoted = format!("{tagged} is how a call looks.");
    assert_eq!(by_letter(&quoted), format!(r#"End 0/0/0 "" {quoted:?}"#));
}

/// The second request, after a first reply made of `events`.
async fn replayed(id: &str, events: &[Value]) -> (Response, Value) {
    let server = ScriptedModel::start([Step::raw(sse(events)), Step::text("Yes")]);
    let (model, mut chat) = (Rig::built_in(id, &server).await.connect().await, Chat::new());
    let response = chat.step(&model).await.unwrap();
    chat.say("More");
    chat.step(&model).await.unwrap();
    (response, server.requests().remove(1))
}

#[tokio::test]
async fn a_gateways_reasoning_details_go_back_whole_and_its_cost_is_taken() {
    let piece =
        |detail: Value| delta(json!({"reasoning": detail["text"], "reasoning_details": [detail]}));
    let sealed = json!({"type": "reasoning.encrypted", "index": 0, "data": "xyz"});
    let events = [
        piece(json!({"type": "reasoning.text", "index": 0, "text": "One "})),
        piece(json!({"type": "reasoning.text", "index": 0, "text": "two", "signature": null})),
        piece(json!({"type": "reasoning.text", "index": 0, "signature": "s"})),
        piece(sealed.clone()),
        delta(json!({"content": "Hi"})),
        end("stop"),
        json!({"usage": {"prompt_tokens": 9, "cost": 0.5}}),
    ];
    let (response, request) = replayed("openrouter", &events).await;
    let signed = json!({"type": "reasoning.text", "index": 0, "text": "One two", "signature": "s"});
    assert_eq!(request["messages"][2]["reasoning_details"], json!([signed, sealed]));
    assert_eq!(response.usage.cost, Some(0.5));
}

#[tokio::test]
async fn redacted_thinking_goes_back_and_cache_writes_are_counted() {
    let redacted = json!({"type": "redacted_thinking", "data": "xyz"});
    let usage = json!({"input_tokens": 1, "cache_read_input_tokens": 20, "cache_creation_input_tokens": 300});
    let events = [
        json!({"type": "message_start", "message": {"usage": usage}}),
        json!({"type": "content_block_start", "index": 0, "content_block": redacted}),
        json!({"type": "something_new"}),
        json!({"type": "content_block_start", "index": 1, "content_block": {"type": "text", "text": "Hi"}}),
        json!({"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": {"output_tokens": 7}}),
        json!({"type": "message_stop"}),
    ];
    let (Response { usage, .. }, request) = replayed("anthropic", &events).await;
    assert_eq!(request["messages"][1]["content"][0], redacted);
    assert_eq!((usage.input, usage.cached, usage.cache_written, usage.output), (321, 20, 300, 7));
}

#[test]
fn think_tags_are_found_only_at_the_start_however_they_are_split() {
    for (text, expected) in [
        ("\n<think>a < é</think>\n\n b", r#"End 0/0/0 "a < é" " b""#),
        ("<think>a</thi", r#"Empty 0/0/0 "a</thi" """#),
        ("a <think>b</think>", r#"End 0/0/0 "" "a <think>b</think>""#),
        ("<thin", r#"End 0/0/0 "" "<thin""#),
    ] {
        let pieces = text.chars().map(|c| delta(json!({"content": c})));
        chat(&pieces.chain([end("stop")]).collect::<Vec<_>>(), expected);
        chat(&[delta(json!({"content": text})), end("stop")], expected);
    }
}
