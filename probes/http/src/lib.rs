//! Snapshots the body of an HTTP GET, with one entry for each JSON pointer.
//!
//! Config: `{"url": URL, "headers": {NAME: VALUE}}`.

use hookproof_guest::diff::for_each_leaf;
use hookproof_guest::host::http;
use hookproof_guest::reply::json_or_text;
use hookproof_guest::{Entry, Failure, Probe, Value, required_text};

pub struct HttpProbe;

impl Probe for HttpProbe {
    fn take(config: &Value) -> Result<Vec<Entry>, Failure> {
        let mut headers = Vec::new();
        for name in config["headers"].as_object().into_iter().flat_map(|headers| headers.keys()) {
            headers.push((name.clone(), required_text(&config["headers"], name)?.to_owned()));
        }
        let response = http::get(required_text(config, "url")?, &headers)?;
        // An error page holds as still as any state, and would pass for "nothing changed".
        if !(200..300).contains(&response.status) {
            return Err(Failure::Other(format!("the GET was answered with HTTP {}", response.status)));
        }
        let text = String::from_utf8(response.body)
            .unwrap_or_else(|binary| binary.as_bytes().escape_ascii().to_string());
        let mut entries = Vec::new();
        for_each_leaf(&json_or_text(text), &mut |pointer, leaf| {
            entries.push(Entry::new(pointer, leaf.to_string()))
        });
        Ok(entries)
    }
}

hookproof_guest::export!(probe HttpProbe);
