use std::collections::BTreeMap;
use std::sync::Mutex;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use rmcp::RoleClient;
use rmcp::model::{CallToolRequestParams, CallToolResult, ProtocolVersion};
use rmcp::service::{ClientLifecycleMode, ClientServiceExt, Peer, RunningService, ServiceError};
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use rmcp::transport::{StreamableHttpClientTransport, TokioChildProcess};
use serde_json::Value;
use skillbase::prelude::*;
use skillbase::{Environment, Section, Tool};

/// The only variables that a server inherits, so that it does not get this program's keys.
const INHERITED: &[&str] = &[
    "PATH",
    "HOME",
    "USER",
    "LANG",
    "TMPDIR",
    "SYSTEMROOT",
    "APPDATA",
    "USERPROFILE",
    "TEMP",
];

#[derive(Config)]
struct Settings {
    /// The program of a server that speaks on stdio.
    command: Option<String>,
    /// Its arguments. No shell reads them.
    #[config(default)]
    args: Vec<String>,
    /// Its variables, besides PATH, HOME and the like.
    #[config(default)]
    env: BTreeMap<String, Secret>,
    /// The URL of a server that speaks streamable HTTP, instead.
    #[config(pattern = "^https?://")]
    gateway_url: Option<String>,
    /// Its bearer token.
    auth_token: Option<Secret>,
    /// Goes before the tools' names, and names the instance.
    tool_prefix: Option<String>,
    /// How many seconds connecting, and then each call, may take.
    #[config(default = 30, min = 0.1, max = 3600)]
    request_timeout: f64,
}

struct Gateway {
    settings: Settings,
    server: Peer<RoleClient>,
    tools: Vec<rmcp::model::Tool>,
    connection: Mutex<Option<RunningService<RoleClient, ()>>>,
}

/// Offers the tools of an MCP server as a skill, so that any host can use them.
#[skill(name = "mcp_gateway", multiple)]
impl Gateway {
    #[setup]
    async fn new(
        settings: Settings,
        #[inject] environment: &Environment,
    ) -> Result<Self, ToolError> {
        let opening = async {
            let connection = connect(&settings, environment).await?;
            Ok::<_, ToolError>((connection.list_all_tools().await?, connection))
        };
        let opened =
            tokio::time::timeout(Duration::from_secs_f64(settings.request_timeout), opening).await;
        let (tools, connection) = opened.map_err(|_| {
            ToolError::new(
                "the server did not answer in time; check it, or raise `request_timeout`",
            )
        })??;
        Ok(Self {
            settings,
            server: connection.peer().clone(),
            tools,
            connection: Mutex::new(Some(connection)),
        })
    }

    #[register]
    fn register(&self, registrar: &mut Registrar) {
        let mut names = Vec::new();
        for remote in &self.tools {
            let mut name = remote
                .name
                .replace(|c: char| !c.is_ascii_alphanumeric(), "_");
            name.truncate(
                63_usize.saturating_sub(self.settings.tool_prefix.as_ref().map_or(0, String::len)),
            );
            let tool = self.tool(&name, remote);
            match tool.check() {
                Err(problem) => tracing::warn!("a tool of an MCP server was left out: {problem}"),
                Ok(()) if names.contains(&name) => {
                    tracing::warn!("a second tool of an MCP server named `{name}` was left out")
                }
                Ok(()) => _ = registrar.tool(tool),
            }
            names.push(name);
        }
        let server = self.server.clone();
        registrar.health_check(move || {
            let is_gone = server.is_transport_closed();
            async move {
                if is_gone {
                    Err(ToolError::new("its server has gone"))
                } else {
                    Ok(())
                }
            }
        });
        if let Some(prefix) = &self.settings.tool_prefix {
            registrar.prefix(prefix);
        }
        if let Some(instructions) = self
            .server
            .peer_info()
            .and_then(|server| server.instructions.clone())
        {
            registrar.section(Section::new("From the server of these tools").body(instructions));
        }
    }

    #[cleanup]
    async fn close(&self) -> Result<(), ToolError> {
        let connection = self.connection.lock()?.take();
        if let Some(connection) = connection {
            connection.cancel().await?;
        }
        Ok(())
    }

    fn tool(&self, name: &str, remote: &rmcp::model::Tool) -> Tool {
        let (server, remote_name) = (self.server.clone(), remote.name.clone());
        let forward = move |arguments: Value| {
            let (server, mut request) = (
                server.clone(),
                CallToolRequestParams::new(remote_name.clone()),
            );
            request.arguments = arguments.as_object().cloned();
            async move { reply(server.call_tool(request).await) }
        };
        let description = remote
            .description
            .as_deref()
            .filter(|text| !text.trim().is_empty())
            .unwrap_or(&remote.name);
        let tool = Tool::raw(
            name,
            description,
            remote.input_schema.as_ref().clone().into(),
            forward,
        )
        .checked_elsewhere()
        .open_world();
        let tool = tool.timeout(Duration::from_secs_f64(self.settings.request_timeout));
        if remote
            .annotations
            .as_ref()
            .is_some_and(|hints| hints.read_only_hint == Some(true))
        {
            tool.read_only()
        } else {
            tool
        }
    }
}

async fn connect(
    settings: &Settings,
    environment: &Environment,
) -> Result<RunningService<RoleClient, ()>, ToolError> {
    let lifecycle = ClientLifecycleMode::Auto {
        preferred_versions: vec![ProtocolVersion::V_2026_07_28],
        legacy_version: None,
    };
    match (&settings.command, &settings.gateway_url) {
        (Some(program), None) => {
            let program = environment.program(program).ok_or_else(|| {
                ToolError::new(format!(
                    "the program `{program}` is not on PATH; install it"
                ))
            })?;
            let mut command = tokio::process::Command::new(program);
            command.args(&settings.args).env_clear().kill_on_drop(true);
            command.envs(
                INHERITED
                    .iter()
                    .filter_map(|name| Some((name, std::env::var_os(name)?))),
            );
            command.envs(
                settings
                    .env
                    .iter()
                    .map(|(name, value)| (name, value.expose())),
            );
            let (child, _) = TokioChildProcess::builder(command)
                .process_tree_cleanup(true)
                .spawn()?;
            Ok(().serve_with_lifecycle(child, lifecycle).await?)
        }
        (None, Some(url)) => {
            let config = StreamableHttpClientTransportConfig::with_uri(url.as_str());
            let config = settings
                .auth_token
                .iter()
                .fold(config, |config, token| config.auth_header(token.expose()));
            Ok(()
                .serve_with_lifecycle(
                    StreamableHttpClientTransport::from_config(config),
                    lifecycle,
                )
                .await?)
        }
        _ => Err(ToolError::new(
            "it needs one server; set either `command` or `gateway_url`",
        )),
    }
}

fn reply(outcome: Result<CallToolResult, ServiceError>) -> Result<Reply, ToolError> {
    let result = outcome.map_err(|error| match error {
        ServiceError::McpError(refusal) => ToolError::new(refusal.message),
        lost => ToolError::new("The server of this tool is not answering.").with_detail(lost),
    })?;
    let (mut texts, mut media) = (Vec::new(), Vec::new());
    for block in result.content.iter().map(|block| json!(block)) {
        let block = block.get("resource").unwrap_or(&block);
        match (
            block["text"].as_str(),
            block["data"].as_str().or(block["blob"].as_str()),
        ) {
            (Some(text), _) => texts.push(text.to_owned()),
            (_, Some(base64)) => media.push((
                block["mimeType"]
                    .as_str()
                    .unwrap_or("application/octet-stream")
                    .to_owned(),
                BASE64_STANDARD.decode(base64)?,
            )),
            _ => texts.push(block.to_string()),
        }
    }
    let text = texts.join("\n");
    let reply = match result.structured_content {
        _ if result.is_error == Some(true) => return Err(ToolError::new(text)),
        // The text usually only repeats the data.
        Some(data)
            if text.is_empty()
                || serde_json::from_str::<Value>(&text).is_ok_and(|repeated| repeated == data) =>
        {
            Reply::new().with_data(data)
        }
        data => data
            .into_iter()
            .fold(Reply::llm_output(text), Reply::with_data),
    };
    Ok(media
        .into_iter()
        .fold(reply, |reply, (mime, bytes)| reply.with_media(mime, bytes)))
}
