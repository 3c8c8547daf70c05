//! Properties of the config reader as a whole.

use std::sync::Arc;

use hookproof_model::Limits;
use hookproof_testing::{Silent, seeded};
use proptest::prelude::*;

use super::*;

const CLEAN: &str = r#"{
  "server": { "name": "señor", "transport": "stdio", "command": "node", "env": { "TOKEN": "t0p-s3cr3t" } },
  "tries": 7,
  "thresholds": { "latencyP50Ms": 250 },
  "probes": [{ "name": "search", "args": { "query": "a, b" }, "intent": "append" }],
  "stateProbe": ["auto", { "tool": "list" }]
}"#;

/// Ways to write the same config.
const RESPELLINGS: [(&str, &str); 8] = [
    ("\n", "\r\n"),
    ("  ", "\t"),
    ("\"tries\": 7,", "\"tries\": \"7\", // enough"),
    ("250 }", "\"250\", /* ms */ }"),
    ("\"stdio\"", "\"STDIO\""),
    ("\"append\"", "\"Append\","),
    ("\"node\"", "\"${HOOKPROOF_UNSET:-node}\""),
    ("\"transport\": ", "\"type\": "),
];

/// What was read, or the marked text. The outer error is one that marks none.
fn read(bytes: &[u8]) -> Result<Result<String, String>> {
    let file = tempfile::NamedTempFile::new()?;
    std::fs::write(&file, bytes)?;
    let mut context = Context { limits: Limits::default(), console: Arc::new(Silent::default()) };
    Ok(match Loaded::read(file.path(), None, &mut context) {
        Ok(loaded) => Ok(format!("{:?} {:?}", loaded.config, loaded.server)),
        Err(error) => {
            let excerpt = error
                .downcast::<UserError>()?
                .excerpt
                .ok_or_else(|| anyhow::anyhow!("the error marks no line"))?;
            Err(excerpt
                .text
                .get(excerpt.mark)
                .ok_or_else(|| anyhow::anyhow!("the mark is not in the line"))?
                .into())
        }
    })
}

fn encoded(text: &str, encoding: usize) -> Vec<u8> {
    let marked = format!("\u{feff}{text}");
    match encoding {
        0 => text.into(),
        1 => marked.into(),
        2 => marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        _ => marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn however_it_is_saved_it_reads_the_same(chosen in prop::sample::subsequence(RESPELLINGS.to_vec(), 0..=8), encoding in 0..4_usize) {
        let text = chosen.iter().fold(CLEAN.to_owned(), |text, (clean, other)| text.replace(clean, other));
        let (clean, saved) = (read(CLEAN.as_bytes()).ok(), read(&encoded(&text, encoding)).ok());
        prop_assert!(matches!(clean, Some(Ok(_))));
        prop_assert_eq!(saved, clean);
    }

    #[test]
    fn a_damaged_file_is_read_or_gets_a_marked_line(at in 0..CLEAN.len(), length in 0..4_usize, junk in prop::collection::vec(any::<u8>(), 0..3)) {
        let mut bytes = CLEAN.as_bytes().to_vec();
        bytes.splice(at..CLEAN.len().min(at + length), junk);
        let outcome = read(&bytes);
        prop_assert!(outcome.is_ok(), "{outcome:?}");
    }
}
