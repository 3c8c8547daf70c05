//! Reads an HTTP response: whole, or as a stream of events.

use futures::{Stream, TryStreamExt};
use hookproof_config::network;
use reqwest::Response;
use sse_stream::Sse;

use super::events::{self, Unread};

pub async fn body(response: Response, longest: usize) -> Result<Vec<u8>, Unread> {
    network::body(response, longest)
        .await
        .map_err(|error| Unread::Broke(network::explain(error)))?
        .ok_or(Unread::TooLarge)
}

pub fn is_event_stream(response: &Response) -> bool {
    let kind = response.headers().get(http::header::CONTENT_TYPE).and_then(|kind| kind.to_str().ok());
    kind.is_some_and(|kind| kind.to_lowercase().starts_with("text/event-stream"))
}

pub fn events(response: Response, longest: usize) -> impl Stream<Item = Result<Sse, Unread>> + Send + Unpin {
    let reader = tokio_util::io::StreamReader::new(
        response.bytes_stream().map_err(|error| std::io::Error::other(network::explain(error))),
    );
    events::of(reader, longest)
}
