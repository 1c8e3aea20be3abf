//! One connection to a server, over stdio or streamable HTTP, in either generation of the protocol.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use rmcp::model::{ClientCapabilities, ClientConfig, Implementation, ProtocolVersion};
use rmcp::service::{ClientLifecycleMode, ClientServiceExt, NotificationContext, RunningService};
use rmcp::transport::StreamableHttpClientTransport;
use rmcp::transport::common::client_side_sse::ExponentialBackoff;
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use rmcp::{ClientHandler, RoleClient};
use ropewalk_agent::config::{McpServer, Word};
use ropewalk_workspace::Workspace;
use ropewalk_workspace::shell::{Child, Command};
use tokio::io::AsyncReadExt;
use tokio::process::ChildStderr;
use tokio::sync::Notify;
use tokio::time::timeout;

use super::config::{ONE_OF, expand};

/// How long a server may tidy up after its input has closed.
const GRACE: Duration = Duration::from_millis(300);

pub(super) type Service = RunningService<RoleClient, Client>;

#[derive(Clone, Default)]
pub(super) struct Client {
    pub tools_changed: Arc<Notify>,
}

impl ClientHandler for Client {
    fn get_info(&self) -> ClientConfig {
        let us = Implementation::new("ropewalk", env!("CARGO_PKG_VERSION"));
        let mut info = ClientConfig::new(ClientCapabilities::default(), us);
        info.protocol_version = ProtocolVersion::LATEST_WITH_INITIALIZE;
        info
    }

    async fn on_tool_list_changed(&self, _: NotificationContext<RoleClient>) {
        self.tools_changed.notify_one();
    }
}

/// A server's process, if it has one here.
#[derive(Default)]
pub(super) struct Process {
    child: Option<Child>,
    /// The end of its stderr.
    last_words: Arc<Mutex<Vec<u8>>>,
}

impl Process {
    /// Ends it, and returns how it ended if it did so by itself.
    pub(super) async fn end(&mut self) -> Option<String> {
        let status = timeout(GRACE, self.child.take()?.wait()).await.ok()?;
        // Lets the last of its stderr in.
        tokio::task::yield_now().await;
        let words = String::from_utf8_lossy(&self.last_words.lock().unwrap()).into_owned();
        let words = words.split_whitespace().collect::<Vec<_>>().join(" ");
        (!status.success())
            .then(|| format!("it ended ({status}). {words}").trim_end_matches(['.', ' ']).into())
    }

    fn listen(&mut self, mut stderr: ChildStderr) {
        const KEPT: usize = 400;
        self.last_words = Arc::default();
        let (kept, mut bytes) = (self.last_words.clone(), [0; 4096]);
        tokio::spawn(async move {
            while let Ok(length @ 1..) = stderr.read(&mut bytes).await {
                let mut kept = kept.lock().unwrap();
                kept.extend(&bytes[..length]);
                let excess = kept.len().saturating_sub(KEPT);
                kept.drain(..excess);
            }
        });
    }
}

/// The older greeting goes first: a newer server refuses it at once, whereas an older one may
/// meet the newer greeting with silence, or die of it.
pub(super) async fn open(
    workspace: &Workspace,
    config: &McpServer,
    hidden: &[String],
    process: &mut Process,
) -> Result<Service, String> {
    let refusal =
        match greet(workspace, config, hidden, process, ClientLifecycleMode::Initialize).await {
            Ok(service) => return Ok(service),
            Err(why) => process.end().await.unwrap_or(why),
        };
    let newer = ClientLifecycleMode::Discover { preferred_versions: vec![ProtocolVersion::LATEST] };
    let service = greet(workspace, config, hidden, process, newer).await;
    if service.is_err() {
        process.child = None;
    }
    service.map_err(|_| refusal)
}

async fn greet(
    workspace: &Workspace,
    config: &McpServer,
    hidden: &[String],
    process: &mut Process,
    greeting: ClientLifecycleMode,
) -> Result<Service, String> {
    let pairs = |pairs: &BTreeMap<String, Word>| -> Result<Vec<_>, String> {
        pairs.iter().map(|(name, value)| Ok((name.clone(), expand(value, hidden)?))).collect()
    };
    let service = match (&config.command, &config.url) {
        (Some(program), None) => {
            let words = [program].into_iter().chain(&config.args).map(|word| expand(word, hidden));
            let command = Command {
                words: &words.collect::<Result<Vec<_>, _>>()?,
                hidden,
                folder: workspace.root(),
            };
            let (child, pipes) = workspace
                .shell
                .pipe(&command, &pairs(&config.env)?)
                .map_err(|it| it.to_string())?;
            process.child = Some(child);
            process.listen(pipes.stderr);
            Client::default().serve_with_lifecycle((pipes.stdout, pipes.stdin), greeting).await
        }
        (None, Some(url)) => {
            let transport = http(&expand(url, hidden)?, pairs(&config.headers)?)?;
            Client::default().serve_with_lifecycle(transport, greeting).await
        }
        _ => return Err(ONE_OF.into()),
    };
    service.map_err(|error| match error.is_authorization_required() {
        true => "it wants a token; give one in its `headers`, as `Authorization: Bearer …`".into(),
        false => cause(&error),
    })
}

fn http(
    url: &str,
    headers: Vec<(String, String)>,
) -> Result<StreamableHttpClientTransport<reqwest::Client>, String> {
    let address = reqwest::Url::parse(url).ok().filter(|it| it.scheme().starts_with("http"));
    let address = address.ok_or("its `url` must start with http:// or https://")?;
    let header = |(name, value): (String, String)| {
        name.parse()
            .ok()
            .zip(value.parse().ok())
            .ok_or(format!("its header `{name}` has a character that no header may"))
    };
    let headers = headers.into_iter().map(header).collect::<Result<HashMap<_, _>, _>>()?;
    let client = ropewalk_agent::web::client_for(&address);
    let mut config = StreamableHttpClientTransportConfig::with_uri(url).custom_headers(headers);
    // By default a broken stream is resumed for ever, and its call never learns of the loss.
    let mut resume = ExponentialBackoff::default();
    (resume.max_times, resume.base_duration) = (Some(3), Duration::from_millis(250));
    config.retry_config = Arc::new(resume);
    Ok(StreamableHttpClientTransport::with_client(client.build().map_err(|it| cause(&it))?, config))
}

/// The innermost error. The outer ones spell out types, and addresses that may hold a token.
pub(super) fn cause(error: &dyn std::error::Error) -> String {
    error.source().map_or_else(|| error.to_string(), cause)
}
