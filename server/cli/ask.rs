//! Puts the server's requests to the user on the terminal, a line at a time.

use std::io::IsTerminal;
use std::sync::Arc;

use ropewalk_platform::terminal::Keyboard;
use ropewalk_protocol::client::Client;
use ropewalk_protocol::{Answer, Question, Request, choice};
use tokio::task::JoinHandle;

use crate::console::note;

const KEYS: [(&str, &str); 4] =
    [(choice::ALLOW, "y"), (choice::TURN, "t"), (choice::ALWAYS, "a"), (choice::DENY, "n")];

pub struct Terminal {
    client: Client,
    keyboard: Arc<Keyboard>,
    asking: Option<JoinHandle<()>>,
}

impl Terminal {
    /// Standard input may be a pipe while the user is still there.
    pub fn open(client: Client) -> Option<Self> {
        let keyboard = std::io::stderr().is_terminal().then(Keyboard::open)?.ok()?;
        Some(Self { client, keyboard: Arc::new(keyboard), asking: None })
    }

    pub fn ask(&mut self, request: Request) {
        self.withdraw();
        // What was typed before the question is no answer to it.
        self.keyboard.discard_typed();
        self.keyboard.echo(request.question != Question::Secret);
        let (client, keyboard) = (self.client.clone(), self.keyboard.clone());
        self.asking = Some(tokio::spawn(async move {
            client.call(converse(&request, &keyboard).await).await.ok();
        }));
    }

    pub fn withdraw(&mut self) {
        if let Some(asking) = self.asking.take() {
            asking.abort();
            self.keyboard.echo(true);
        }
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        self.withdraw();
    }
}

async fn converse(request: &Request, keyboard: &Keyboard) -> Answer {
    let is_permission = matches!(request.question, Question::Permission { .. });
    let key = |(index, id): (usize, &str)| match KEYS
        .iter()
        .find(|(known, _)| *known == id && is_permission)
    {
        Some((_, key)) => (*key).to_owned(),
        None => (index + 1).to_string(),
    };
    let keys: Vec<_> = request
        .choices()
        .iter()
        .map(|it| &*it.id)
        .enumerate()
        .map(key)
        .zip(request.choices())
        .collect();
    request.diffs().iter().for_each(note);
    note(format_args!("{}\n", [&*request.title, &request.detail].join("\n").trim_end()));
    keys.iter().for_each(|(key, choice)| note(format_args!("  {key}  {}\n", choice.label)));
    loop {
        note("> ");
        let Some(line) = keyboard.read_line().await else {
            return Answer::new(request.id, choice::DENY);
        };
        if keys.is_empty() {
            return Answer::new(request.id, line);
        }
        // Words after the key are a note for the model.
        let (typed, rest) = line.split_once(' ').unwrap_or((&line, ""));
        let typed = typed.to_lowercase();
        let typed = if ["yes", "no"].contains(&&*typed) { &typed[..1] } else { &typed };
        if let Some((_, choice)) = keys.iter().find(|(key, _)| key == typed) {
            return Answer {
                note: Some(rest.to_owned()).filter(|it| !it.is_empty()),
                ..Answer::new(request.id, &choice.id)
            };
        }
    }
}
