//! Server-sent events. They go through the reader that stdio uses, for its cap and its tolerance of
//! bytes that are not UTF-8.

use futures::{Stream, StreamExt};
use sse_stream::Sse;
use tokio::io::AsyncRead;

use crate::lines::{Line, Lines};

pub enum Unread {
    TooLarge,
    Broke(String),
}

pub fn of(
    reader: impl AsyncRead + Send + Unpin,
    longest: usize,
) -> impl Stream<Item = Result<Sse, Unread>> + Send + Unpin {
    let last_blank_line = futures::stream::iter([Ok(Line::Whole(bytes::BytesMut::new()))]);
    let mut event = Sse::default();
    Lines::of(reader, longest).chain(last_blank_line).filter_map(move |line| {
        std::future::ready(match line {
            Err(error) => Some(Err(Unread::Broke(error.to_string()))),
            Ok(Line::TooLong) => Some(Err(Unread::TooLarge)),
            Ok(Line::Whole(line)) if line.is_empty() => {
                (event != Sse::default()).then(|| Ok(std::mem::take(&mut event)))
            }
            Ok(Line::Whole(line)) => {
                add_field(&mut event, &String::from_utf8_lossy(&line));
                event.data.as_ref().filter(|data| data.len() > longest).map(|_| Err(Unread::TooLarge))
            }
        })
    })
}

fn add_field(event: &mut Sse, line: &str) {
    let (field, value) = line.split_once(':').unwrap_or((line, ""));
    let value = value.strip_prefix(' ').unwrap_or(value);
    match (field, &mut event.data) {
        ("data", Some(data)) => data.extend(["\n", value]),
        ("data", None) => event.data = Some(value.into()),
        ("event", _) => event.event = Some(value.into()),
        ("id", _) => event.id = Some(value.into()),
        ("retry", _) => event.retry = value.parse().ok(),
        _ => {}
    }
}
