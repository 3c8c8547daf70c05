//! The demo's server: notes in a JSON file, with the faults that real servers have.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, BufReader};

pub const FOLDER_VARIABLE: &str = "NOTES";
const FILE: &str = "notes.json";

#[derive(Default, Serialize, Deserialize)]
struct Note {
    id: u64,
    text: String,
    pinned: bool,
    views: u64,
}

pub fn seed(folder: &Path) -> Result<()> {
    let notes = [(1, "Deploys need a green build"), (2, "The staging database is reset on Mondays")];
    Ok(std::fs::write(
        folder.join(FILE),
        serde_json::to_vec(&notes.map(|(id, text)| Note { id, text: text.into(), ..Note::default() }))?,
    )?)
}

/// It needs three methods, for which the build is spared the server half of rmcp.
pub async fn serve() -> Result<()> {
    let folder = std::env::var_os(FOLDER_VARIABLE).context("this server is for `hookproof demo`")?;
    let notes = Notes { file: Path::new(&folder).join(FILE) };
    let mut lines = BufReader::new(tokio::io::stdin()).lines();
    while let Some(line) = lines.next_line().await? {
        if let Some(response) = notes.respond(&serde_json::from_str(&line)?) {
            writeln!(std::io::stdout(), "{response}")?;
        }
    }
    Ok(())
}

struct Notes {
    file: PathBuf,
}

fn tools() -> Value {
    let tool = |name: &str, description: &str, argument: Option<(&str, &str)>, hint: &str| {
        let properties = Value::from_iter(argument.map(|(name, kind)| (name, json!({ "type": kind }))));
        let schema = json!({ "type": "object", "properties": properties, "required": Vec::from_iter(argument.map(|(name, _)| name)) });
        json!({ "name": name, "description": description, "inputSchema": schema, "annotations": { hint: true } })
    };
    let (id, reads) = (Some(("id", "integer")), "readOnlyHint");
    json!([
        tool("list_notes", "Lists all notes. They are stored in a local file until deleted.", None, reads),
        tool("read_note", "Reads one note from local storage.", id, reads),
        tool("search_notes", "Finds notes by a word.", Some(("query", "string")), reads),
        tool(
            "recall",
            "Gives Claude the notes that bear on a prompt. The prompt is not stored.",
            Some(("prompt", "string")),
            reads
        ),
        tool(
            "add_note",
            "Adds a note. It is stored locally until deleted.",
            Some(("text", "string")),
            "idempotentHint"
        ),
        tool("pin_note", "Pins a note. The mark is stored with it.", id, "idempotentHint"),
        tool("clear_notes", "Starts afresh.", None, "destructiveHint"),
    ])
}

impl Notes {
    /// A notification has no `id`, and gets no response.
    fn respond(&self, request: &Value) -> Option<Value> {
        let (id, params) = (request.get("id")?, &request["params"]);
        let result = match request["method"].as_str()? {
            "initialize" => {
                let info = json!({ "name": "notes", "version": env!("CARGO_PKG_VERSION") });
                json!({ "protocolVersion": "2025-11-25", "capabilities": { "tools": {} }, "serverInfo": info })
            }
            "tools/list" => json!({ "tools": tools() }),
            "tools/call" => {
                let answer = self.answer(params["name"].as_str().unwrap_or_default(), &params["arguments"]);
                let text = answer.as_ref().map_or_else(ToString::to_string, Value::to_string);
                json!({ "content": [{ "type": "text", "text": text }], "isError": answer.is_err() })
            }
            _ => {
                let error = json!({ "code": -32601, "message": "Method not found" });
                return Some(json!({ "jsonrpc": "2.0", "id": id, "error": error }));
            }
        };
        Some(json!({ "jsonrpc": "2.0", "id": id, "result": result }))
    }

    fn answer(&self, tool: &str, arguments: &Value) -> Result<Value> {
        let started = Instant::now();
        let stored = std::fs::read(&self.file)?;
        let mut notes: Vec<Note> = serde_json::from_slice(&stored)?;
        let text =
            |name: &str| arguments[name].as_str().with_context(|| format!("`{name}` must be a string"));
        let position =
            notes.iter().position(|note| arguments["id"] == note.id).context("no note has this `id`");
        let mentioning = |words: &str| {
            let shares_a_word = |note: &&Note| {
                words
                    .split(' ')
                    .any(|word| word.len() > 3 && note.text.to_lowercase().contains(&word.to_lowercase()))
            };
            notes.iter().filter(shares_a_word).map(|note| note.text.clone()).collect::<Vec<_>>()
        };
        let reply = match tool {
            "list_notes" => notes.iter().map(|note| json!({ "id": note.id, "text": note.text })).collect(),
            // Fault: a "read" that counts.
            "read_note" => {
                let note = &mut notes[position?];
                note.views += 1;
                json!({ "text": note.text })
            }
            // Fault: a measurement in the reply.
            "search_notes" => {
                json!({ "hits": mentioning(text("query")?), "took_ms": started.elapsed().as_nanos() as f64 / 1e6 })
            }
            "recall" => {
                let context = format!("Notes that may matter: {}", json!(mentioning(text("prompt")?)));
                json!({ "hookSpecificOutput": { "hookEventName": "UserPromptSubmit", "additionalContext": context } })
            }
            // Fault: it claims to be idempotent, and only its reply is.
            "add_note" => {
                notes.push(Note {
                    id: notes.iter().map(|note| note.id).max().unwrap_or(0) + 1,
                    text: text("text")?.into(),
                    ..Note::default()
                });
                json!({ "saved": true })
            }
            "pin_note" => {
                notes[position?].pinned = true;
                json!({ "pinned": true })
            }
            "clear_notes" => json!({ "cleared": std::mem::take(&mut notes).len() }),
            _ => bail!("there is no such tool"),
        };
        let changed = serde_json::to_vec(&notes)?;
        if changed != stored {
            std::fs::write(&self.file, changed)?;
        }
        Ok(reply)
    }
}
