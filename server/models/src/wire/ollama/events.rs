//! Reads the lines of an Ollama reply.

use serde::{Deserialize, de::IgnoredAny};
use serde_json::value::RawValue;

use crate::{
    Fault, Stop, ToolCall,
    wire::{Reply, Text, text},
};

#[derive(Deserialize)]
struct Line<'a> {
    #[serde(borrow)]
    message: Option<Message<'a>>,
    done: Option<bool>,
    done_reason: Option<Text<'a>>,
    prompt_eval_count: Option<u64>,
    eval_count: Option<u64>,
    error: Option<IgnoredAny>,
}

#[derive(Deserialize)]
struct Message<'a> {
    #[serde(borrow)]
    content: Option<Text<'a>>,
    thinking: Option<Text<'a>>,
    tool_calls: Option<Vec<Call<'a>>>,
}

#[derive(Deserialize)]
struct Call<'a> {
    id: Option<String>,
    #[serde(borrow)]
    function: Option<Function<'a>>,
}

#[derive(Default, Deserialize)]
struct Function<'a> {
    name: Option<String>,
    #[serde(borrow)]
    arguments: Option<&'a RawValue>,
}

pub(in crate::wire) fn read(event: &str, reply: &mut Reply) -> Result<(), Fault> {
    let line: Line = serde_json::from_str(event)?;
    if line.error.is_some() {
        return Err(Fault::reported(None, event));
    }
    if let Some(message) = line.message {
        reply.thinking(text(&message.thinking));
        reply.tagged_text(text(&message.content));
        for Call { id, function } in message.tool_calls.into_iter().flatten() {
            let Function { name, arguments } = function.unwrap_or_default();
            let call = ToolCall {
                id: id.unwrap_or_default(),
                name: name.unwrap_or_default(),
                arguments: arguments.map(RawValue::to_string).unwrap_or_default(),
                ..ToolCall::default()
            };
            reply.add_call(None, call);
        }
    }
    if line.done == Some(true) {
        reply.done = true;
        reply.stop = (text(&line.done_reason) == "length").then_some(Stop::Length);
        reply.usage.input = line.prompt_eval_count.unwrap_or(0);
        reply.usage.output = line.eval_count.unwrap_or(0);
    }
    Ok(())
}
