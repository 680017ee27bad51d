//! A model's server that follows a script, down to where its chunks end.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use serde_json::Value;
use skillbase::Session;
use skillbase_models::chat::{Chat, Model};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};

#[derive(Clone)]
pub struct Response {
    head: String,
    chunks: Vec<Vec<u8>>,
    pub end: End,
}

#[derive(Clone, Copy)]
pub enum End {
    Clean,
    Dropped,
    Never,
}

impl Response {
    pub fn stream(chunks: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Self {
        Self {
            head: "200 OK\r\ncontent-type: text/event-stream\r\n".into(),
            chunks: chunks
                .into_iter()
                .map(|chunk| chunk.as_ref().to_vec())
                .collect(),
            end: End::Clean,
        }
    }

    pub fn status(status: u16, headers: &[&str], body: impl ToString) -> Self {
        let headers = headers.iter().map(|header| format!("{header}\r\n"));
        Self {
            head: format!("{status} X\r\n{}", Vec::from_iter(headers).concat()),
            ..Self::stream([body.to_string()])
        }
    }

    pub fn ending(self, end: End) -> Self {
        Self { end, ..self }
    }
}

pub struct Request {
    pub head: String,
    pub body: Value,
}

type Answer = Box<dyn Fn(&Value) -> Response + Send>;

#[derive(Clone)]
pub struct Server {
    pub url: String,
    script: Arc<Mutex<VecDeque<Response>>>,
    answer: Arc<Mutex<Option<Answer>>>,
    requests: Arc<Mutex<Vec<Request>>>,
}

impl Server {
    pub async fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let server = Self {
            url,
            script: Arc::default(),
            answer: Arc::default(),
            requests: Arc::default(),
        };
        let serving = server.clone();
        tokio::spawn(async move {
            while let Ok((socket, _)) = listener.accept().await {
                tokio::spawn(serving.clone().answer(socket));
            }
        });
        server
    }

    /// Forgets what is left of the last script, and its requests.
    pub fn will(&self, responses: impl IntoIterator<Item = Response>) {
        *self.script.lock().unwrap() = responses.into_iter().collect();
        self.requests();
    }

    /// Answers each request by what it says, in place of a script.
    pub fn answers(&self, answer: impl Fn(&Value) -> Response + Send + 'static) {
        *self.answer.lock().unwrap() = Some(Box::new(answer));
    }

    pub fn requests(&self) -> Vec<Request> {
        std::mem::take(&mut self.requests.lock().unwrap())
    }

    pub fn last_body(&self) -> Value {
        self.requests().pop().unwrap().body
    }

    pub fn model(&self, api: &str) -> Model {
        Model::new(&format!("{api}:m"))
            .unwrap()
            .base_url(&self.url)
            .key("sk-made-up-for-a-test")
    }

    pub fn chat(&self, api: &str, session: &Session) -> Chat {
        Chat::new(session.clone(), self.model(api)).unwrap()
    }

    async fn answer(self, socket: TcpStream) -> std::io::Result<()> {
        let (mut socket, mut head) = (BufReader::new(socket), String::new());
        while !head.ends_with("\r\n\r\n") && socket.read_line(&mut head).await? > 0 {}
        let length = head
            .lines()
            .find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
        let mut body = vec![0; length.unwrap_or(0)];
        socket.read_exact(&mut body).await?;
        let body = serde_json::from_slice(&body)?;
        let answer = self
            .answer
            .lock()
            .unwrap()
            .as_ref()
            .map(|answer| answer(&body));
        self.requests.lock().unwrap().push(Request { head, body });

        let next = answer.or_else(|| self.script.lock().unwrap().pop_front());
        let response = next.unwrap_or_else(|| Response::status(400, &[], "the script has ended"));
        let mut bytes = format!(
            "HTTP/1.1 {}connection: close\r\ntransfer-encoding: chunked\r\n\r\n",
            response.head
        )
        .into_bytes();
        for chunk in response.chunks.iter().filter(|chunk| !chunk.is_empty()) {
            bytes.extend([format!("{:x}\r\n", chunk.len()).as_bytes(), chunk, b"\r\n"].concat());
        }
        socket.write_all(&bytes).await?;
        match response.end {
            End::Clean => socket.write_all(b"0\r\n\r\n").await,
            End::Dropped => Ok(()),
            End::Never => std::future::pending().await,
        }
    }
}
