//! Carries past rmcp the arguments that it would refuse, drop or alter, so that the agent repairs or explains them.
//!
//! Those are a call's arguments if they are not an object, repeat a key, or hold a number or an escape that no value can.
//! They travel as the one string of an object.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::pin::Pin;
use std::task::{Context, Poll, ready};
use std::{fmt, io};

use rmcp::model::CallToolRequestParams;
use serde::Deserialize;
use serde::de::{Error, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;
use serde_json::{Value, json};
use tokio::io::{AsyncBufRead, AsyncRead, BufReader, ReadBuf};

const KEY: &str = "\0verbatim";

/// The message with its arguments wrapped, if they need it.
pub(super) fn wrap(message: &[u8]) -> Option<Vec<u8>> {
    #[derive(Deserialize)]
    struct Call<'a> {
        #[serde(borrow)]
        method: Cow<'a, str>,
        #[serde(borrow)]
        params: Params<'a>,
    }
    #[derive(Deserialize)]
    struct Params<'a> {
        #[serde(borrow)]
        arguments: &'a RawValue,
    }

    let call = serde_json::from_slice::<Call<'_>>(message)
        .ok()
        .filter(|call| call.method == "tools/call")?;
    let text = call.params.arguments.get();
    if text.starts_with('{') && serde_json::from_str::<Plain>(text).is_ok() {
        return None;
    }
    let start = text.as_ptr().addr() - message.as_ptr().addr();
    Some(
        [
            &message[..start],
            json!({ KEY: text }).to_string().as_bytes(),
            &message[start + text.len()..],
        ]
        .concat(),
    )
}

/// The arguments as the client sent them.
pub(super) fn arguments(request: &CallToolRequestParams) -> Cow<'_, str> {
    match request
        .arguments
        .as_ref()
        .map(|arguments| (arguments, arguments.get(KEY)))
    {
        Some((arguments, Some(Value::String(text)))) if arguments.len() == 1 => text.into(),
        Some((arguments, _)) => serde_json::to_string(arguments).unwrap_or_default().into(),
        None => "{}".into(),
    }
}

/// JSON that a `Value` holds without loss.
struct Plain;

impl<'de> Deserialize<'de> for Plain {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self)
    }
}

macro_rules! accept {
    ($($visit:ident($($scalar:ty)?)),*) => {$(
        fn $visit<E: Error>(self $(, _: $scalar)?) -> Result<Self, E> {
            Ok(self)
        }
    )*};
}

impl<'de> Visitor<'de> for Plain {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("JSON")
    }

    accept!(
        visit_unit(),
        visit_bool(bool),
        visit_i64(i64),
        visit_u64(u64),
        visit_f64(f64),
        visit_str(&str)
    );

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Self, A::Error> {
        while items.next_element::<Self>()?.is_some() {}
        Ok(self)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Self, A::Error> {
        let mut seen = BTreeSet::new();
        while let Some((key, Self)) = entries.next_entry::<String, Self>()? {
            if !seen.insert(key) {
                return Err(Error::custom("a key is repeated"));
            }
        }
        Ok(self)
    }
}

/// A stream of messages, one a line, each passed through [`wrap`].
pub(super) struct Lines<R> {
    input: BufReader<R>,
    line: Vec<u8>,
    /// How much of the line has been handed on, once it is whole.
    sent: Option<usize>,
}

impl<R: AsyncRead> Lines<R> {
    pub(super) fn new(input: R) -> Self {
        Self {
            input: BufReader::new(input),
            line: Vec::new(),
            sent: None,
        }
    }
}

impl<R: AsyncRead + Unpin> AsyncRead for Lines<R> {
    fn poll_read(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        out: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let Self { input, line, sent } = self.get_mut();
        let start = loop {
            if let Some(start) = *sent {
                break start;
            }
            let mut available = ready!(Pin::new(&mut *input).poll_fill_buf(cx))?;
            let taken = io::BufRead::read_until(&mut available, b'\n', line)?;
            Pin::new(&mut *input).consume(taken);
            if taken == 0 || line.ends_with(b"\n") {
                *line = wrap(line).unwrap_or_else(|| std::mem::take(line));
                *sent = Some(0);
            }
        };
        let end = line.len().min(start + out.remaining());
        out.put_slice(&line[start..end]);
        *sent = (end < line.len()).then_some(end);
        if sent.is_none() {
            line.clear();
        }
        Poll::Ready(Ok(()))
    }
}
