//! The file of `--record` and `--replay`.

use std::collections::HashMap;
use std::io::{BufWriter, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context as _, Result, bail};
use hookproof_config as config;
use hookproof_model::{Context, Limit, Limits, RealPath, Recording, UserError, json};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::outline::Outline;

const VERSION: u32 = 1;
/// How much deeper than a server's own JSON the file's may be.
const WRAPPING: usize = 16;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RecordingFile {
    schema_version: u32,
    pub recording_of: Outline,
    /// The built-in suites that ran.
    pub suites: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unasked: Vec<String>,
    pub is_mod: bool,
    pub tools: Vec<RecordedTool>,
    /// Each reply and each file's content, once. In `tools`, its index stands in its place.
    blobs: Vec<Arc<str>>,
}

#[derive(Serialize, Deserialize)]
pub struct RecordedTool {
    pub place: usize,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub snippet: Option<Value>,
    #[serde(flatten)]
    pub recording: Recording,
}

/// Where a recording will go. It is checked first, so that a bad path costs no audit.
pub struct Destination(PathBuf);

impl Destination {
    pub fn new(path: &Path) -> Result<Self> {
        let real = Self(path.real_path().or_else(|_| std::path::absolute(path))?);
        if real.0.exists() && !real.may_be_replaced() {
            bail!(UserError::new(
                format!("--record would replace {}, which is no recording", path.display()),
                "name a new file after --record"
            ));
        }
        real.draft().map(|_| real)
    }

    fn may_be_replaced(&self) -> bool {
        let mut start = String::new();
        self.0.is_file()
            && std::fs::File::open(&self.0).and_then(|file| file.take(40).read_to_string(&mut start)).is_ok()
            && (start.is_empty() || start.contains("\"recordingOf\""))
    }

    fn draft(&self) -> Result<tempfile::NamedTempFile> {
        let draft =
            tempfile::Builder::new().prefix(".hookproof-").tempfile_in(self.0.parent().unwrap_or(&self.0));
        let cause = |error: std::io::Error| match error.kind() {
            std::io::ErrorKind::NotFound => {
                format!("cannot write {}: its folder does not exist", self.0.display())
            }
            kind => format!("cannot write {}: {kind}", self.0.display()),
        };
        Ok(draft
            .map_err(|error| UserError::new(cause(error), "name a file in a folder that you can write to"))?)
    }

    /// The file appears whole or not at all, and only its owner can read it.
    pub fn write(&self, file: &RecordingFile, context: &Context) -> Result<()> {
        let (draft, cannot_write) = (self.draft()?, || format!("cannot write {}", self.0.display()));
        let mut writer = BufWriter::new(draft.as_file());
        serde_json::to_writer(&mut writer, file).with_context(cannot_write)?;
        writer.flush().and_then(|()| draft.as_file().sync_all()).with_context(cannot_write)?;
        drop(writer);
        if draft.as_file().metadata()?.len() > context.limits.bytes(Limit::ReportMiB) as u64 {
            context.console.warn(&format!(
                "for --replay, the recording is over {}",
                context.limits.describe(Limit::ReportMiB)
            ));
        }
        draft.persist(&self.0).map(drop).with_context(cannot_write)
    }
}

impl RecordingFile {
    pub fn new(
        recording_of: Outline,
        suites: Vec<String>,
        unasked: Vec<String>,
        is_mod: bool,
        mut tools: Vec<RecordedTool>,
    ) -> Self {
        let (mut blobs, mut indexes) = (Vec::new(), HashMap::new());
        for tool in &mut tools {
            tool.recording.for_each_blob(|blob| {
                let index = *indexes.entry(blob.clone()).or_insert(blobs.len());
                blobs.extend((index == blobs.len()).then(|| blob.clone()));
                *blob = index.to_string().into();
            });
        }
        Self { schema_version: VERSION, recording_of, suites, unasked, is_mod, tools, blobs }
    }

    pub fn read(path: &Path, limits: &Limits) -> Result<Self, UserError> {
        Self::parse(path, &config::read_text(path, limits, Limit::ReportMiB)?.content, limits)
    }

    fn parse(path: &Path, text: &str, limits: &Limits) -> Result<Self, UserError> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Head {
            schema_version: u64,
            #[serde(rename = "recordingOf")]
            _of: serde::de::IgnoredAny,
        }
        let refuse = |why: &dyn std::fmt::Display| {
            UserError::new(
                format!("{} is not a whole recording: {why}", path.display()),
                "make one with `hookproof check --record FILE`",
            )
        };
        let depth = limits.count(Limit::JsonDepth);
        let too_deep = || refuse(&format!("its nesting is over {}", limits.describe(Limit::JsonDepth)));
        if json::is_deeper_than(text, depth + WRAPPING) {
            return Err(too_deep());
        }
        config::refuse_newer(
            path,
            json::parse::<Head>(text).map_err(|error| refuse(&error))?.schema_version,
            VERSION,
        )?;
        let migrated = super::recording_migration::migrated(text);
        let mut file: Self =
            json::parse(migrated.as_deref().unwrap_or(text)).map_err(|error| refuse(&error))?;

        let (blobs, mut lacks_one) = (std::mem::take(&mut file.blobs), false);
        for tool in &mut file.tools {
            tool.recording.for_each_blob(|blob| {
                match blob.parse().ok().and_then(|index: usize| blobs.get(index)) {
                    Some(found) => *blob = found.clone(),
                    None => lacks_one = true,
                }
            });
        }
        // A reply is parsed with no limit of its own.
        let mut replies = file.tools.iter().flat_map(|tool| tool.recording.replies());
        match () {
            () if lacks_one => Err(refuse(&"one of its `blobs` is missing")),
            () if replies.any(|raw| json::is_deeper_than(raw, depth)) => Err(too_deep()),
            () => {
                drop(replies);
                Ok(file)
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use hookproof_testing::{Recorded, appended, seeded};

    fn saved() -> (Recording, String) {
        let recording = Recorded::writer().writing(|nth| vec![appended("/p/notes.txt", nth)]).recording;
        let tool = RecordedTool { place: 0, snippet: None, recording: recording.clone() };
        let file =
            RecordingFile::new(Outline::Check(Default::default()), Vec::new(), Vec::new(), false, vec![tool]);
        (recording, serde_json::json!(file).to_string())
    }

    fn parse(text: &str) -> Result<RecordingFile, String> {
        RecordingFile::parse("run.json".as_ref(), text, &Limits::default()).map_err(|error| error.cause)
    }

    #[test]
    fn a_recording_comes_back_as_it_was_and_holds_each_reply_once() {
        let (recording, text) = saved();
        assert_eq!(
            parse(&text).map(|file| serde_json::json!(file.tools[0].recording)),
            Ok(serde_json::json!(recording))
        );
        assert_eq!(text.matches("content").count(), 1);
    }

    #[test]
    fn a_newer_version_and_a_missing_blob_are_named() {
        let (_, text) = saved();
        let error = |text: String| parse(&text).err().unwrap_or_default();
        assert!(
            error(text.replacen("\"schemaVersion\":1", "\"schemaVersion\":2", 1)).contains("reads up to 1")
        );
        assert!(error(text.replace("\"raw\":\"0\"", "\"raw\":\"99\"")).contains("`blobs` is missing"));
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn a_cut_recording_is_refused_by_name(cut in any::<prop::sample::Index>()) {
            let (_, text) = saved();
            prop_assert!(parse(&text[..cut.index(text.len())]).is_err_and(|cause| cause.starts_with("run.json")));
        }
    }
}
