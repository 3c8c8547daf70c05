//! What the hook leaves in files.

use hookproof_guest::actions::{Action, session_id};
use hookproof_guest::hooks::file_name;
use hookproof_guest::host::firing::{ChangedFile, Fired, Pace, Request, Surroundings};
use hookproof_guest::host::hook::{self, Entry};
use hookproof_guest::{Failure, Finding, Value, json};

use crate::codes::{GROWS, IN_ITS_FOLDER, OTHER_FILES};

const LARGE: usize = 1 << 20;
/// A script may trim its file only at a size that no audit reaches.
const SIGNS_OF_TRIMMING: [&str; 9] =
    ["rotat", "max_size", "maxsize", "max_bytes", "maxbytes", "max_log", "st_size", "getsize", "wc -c"];
/// Tools keep these for themselves, and make them again.
const CACHES: [&str; 9] =
    ["cache", "node_modules", ".venv", "/.git/", "/.npm/", "/dist/", "/build/", "/target/", "session-env"];
const OTHER_PROJECT: &str = "/tmp/hookproof-other-project";
/// Every formatter has something to say of these.
const UNTIDY: [(&str, &str); 5] = [
    ("js", "const  answer=42   \n\n\n\nexport {answer}"),
    ("py", "import sys,os\nanswer=42   \n\n\n\n"),
    ("ts", "const  answer=42   \n\n\n\nexport {answer}"),
    ("go", "package   sample\nvar  Answer=42   \n"),
    ("md", "Title   \n=====\n\n\n\n*  item   \n"),
];

/// The changed files that still exist, and are no tool's cache.
fn data_files<'a>(entry: &Entry, fired: &'a Fired) -> Vec<&'a ChangedFile> {
    let roots = Vec::from_iter(entry.plugin_root.clone().into_iter().chain([hook::project()]));
    fired.files.iter().filter(|file| file.size.is_some() && !is_a_cache(&file.path, &roots)).collect()
}

/// The project or the plugin may itself lie in a folder with such a name.
fn is_a_cache(path: &str, roots: &[String]) -> bool {
    let own_part = roots.iter().filter_map(|root| path.strip_prefix(root)).min_by_key(|rest| rest.len());
    let own_part = own_part.unwrap_or(path).to_lowercase();
    CACHES.iter().any(|cache| own_part.contains(cache))
}

/// So many events of one session, each about something else.
pub fn some_events(count: usize, surroundings: Surroundings) -> Result<Option<Fired>, Failure> {
    let sample: Value = hook::sample().parse()?;
    let event = |number: usize| {
        let mut event = json!({ "session_id": session_id(0) });
        if sample.get("tool_use_id").is_some() {
            event["tool_use_id"] = format!("toolu_{number:02}").into();
        }
        event
    };
    Request::of(&Vec::from_iter((0..count).map(event)))
        .surrounded_by(surroundings)
        .at_pace(Pace::InOrder)
        .fire()
}

/// The same content, but much more of it.
fn enlarged(text: &str) -> Option<String> {
    match text.parse() {
        Ok(Value::Array(items)) => {
            let item = items.last()?.to_string();
            Some(format!("[{}]", vec![item.as_str(); LARGE / item.len()].join(",")))
        }
        Ok(Value::Object(_)) if text.lines().nth(1).is_some() => None,
        _ => Some(text.repeat(LARGE / text.len().max(1))),
    }
}

fn is_named_by_time_or_session(path: &str) -> bool {
    let digits = file_name(path).chars().filter(char::is_ascii_digit).count();
    path.contains(&session_id(0)[..8]) || digits >= 6
}

/// `after_one` is what one event has left.
pub fn endless_log(entry: &Entry, after_one: &Fired) -> Result<Option<Finding>, Failure> {
    let trims = entry
        .sources()
        .iter()
        .any(|script| SIGNS_OF_TRIMMING.iter().any(|sign| script.text.to_lowercase().contains(sign)));
    let candidates = Vec::from_iter(
        data_files(entry, after_one).into_iter().filter(|file| !is_named_by_time_or_session(&file.path)),
    );
    if trims || candidates.is_empty() {
        return Ok(None);
    }
    let Some(after_four) = some_events(4, Surroundings::default())? else { return Ok(None) };
    let size_in = |fired: &Fired, path: &str| fired.files.iter().find(|file| file.path == path)?.size;
    for file in candidates {
        let added = size_in(&after_four, &file.path)
            .zip(file.size)
            .map_or(0, |(later, first)| later.saturating_sub(first) / 3);
        let Some(large) = file.after.as_deref().and_then(enlarged).filter(|_| added > 1) else { continue };
        let given = large.len() as u64;
        let later = some_events(
            1,
            Surroundings { files: vec![(file.path.clone(), Some(large))], ..Surroundings::default() },
        )?;
        if later.is_some_and(|later| size_in(&later, &file.path) > Some(given)) {
            let message = format!(
                "each {} adds about {added} bytes to {}, and it still grows at 1 MB",
                entry.event,
                shown(&file.path)
            );
            return Ok(Some(GROWS.finding(message)));
        }
    }
    Ok(None)
}

fn shown(path: &str) -> String {
    path.strip_prefix(&(hook::project() + "/")).unwrap_or(path).into()
}

/// While a plugin is written, its folder is also the project. So the event comes from another one.
pub fn in_the_plugins_folder(entry: &Entry, after_one: &Fired) -> Result<Option<Finding>, Failure> {
    let Some(root) = entry.plugin_root.as_ref().map(|root| format!("{root}/")) else { return Ok(None) };
    let kept_there = |fired: &Fired| {
        data_files(entry, fired)
            .into_iter()
            .find(|file| file.path.starts_with(&root) && !file.path.contains("hookproof-sample"))
            .map(|file| file.path.clone())
    };
    let Some(first) = kept_there(after_one) else { return Ok(None) };
    let finding = |path: &str| {
        IN_ITS_FOLDER.finding(format!("it writes {} into the plugin's folder", &path[root.len()..]))
    };
    if !(hook::project() + "/").starts_with(&root) {
        return Ok(Some(finding(&first)));
    }
    let env = vec![("CLAUDE_PROJECT_DIR".into(), Some(OTHER_PROJECT.into()))];
    let sample: Value = hook::sample().parse()?;
    let event = match sample["tool_name"].as_str().filter(|_| sample["tool_input"]["file_path"].is_string()) {
        Some(tool) => Action::file(tool, "hookproof-sample.md").event(0),
        None => json!({}),
    };
    let fired = Request::of(&[event])
        .surrounded_by(Surroundings { env, cwd: Some(OTHER_PROJECT.into()), ..Surroundings::default() })
        .fire()?;
    Ok(match fired {
        Some(fired) => kept_there(&fired).map(|path| finding(&path)),
        None => {
            let why = "it writes into the plugin's folder, which is also the project. For a verdict, audit from another folder with --plugin-dir";
            Some(IN_ITS_FOLDER.finding(why).inconclusive())
        }
    })
}

pub fn other_sources(entry: &Entry) -> Result<Option<Finding>, Failure> {
    let Some(tool) =
        ["Write", "Edit"].into_iter().find(|tool| entry.event == "PostToolUse" && entry.fires_on(tool))
    else {
        return Ok(None);
    };
    let files = UNTIDY.map(|(ending, text)| (format!("src/hookproof-bystander.{ending}"), Some(text.into())));
    let events = UNTIDY.map(|(ending, text)| {
        Action::File {
            tool: tool.into(),
            path: format!("src/hookproof-sample.{ending}"),
            content: Some(text.into()),
        }
        .event(0)
    });
    let fired = Request::of(&events)
        .surrounded_by(Surroundings { files: files.into(), ..Surroundings::default() })
        .at_pace(Pace::InOrder)
        .fire()?;
    // A log or a plan in Markdown may be the hook's to keep.
    let is_a_source = |path: &str| {
        path.contains("hookproof-bystander")
            || ["js", "jsx", "ts", "tsx", "py", "go", "rs", "rb", "css"]
                .iter()
                .any(|ending| path.ends_with(&format!(".{ending}")))
    };
    let changed = fired.iter().flat_map(|fired| data_files(entry, fired)).filter(|file| {
        file.before.is_some()
            && file.before != file.after
            && is_a_source(&file.path)
            && !file.path.contains("hookproof-sample")
    });
    let names = Vec::from_iter(changed.map(|file| shown(&file.path)).take(4));
    Ok((!names.is_empty()).then(|| {
        OTHER_FILES.finding(format!("after a change to another file, it rewrote {}", names.join(", ")))
    }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_path_inside_the_project_makes_a_cache() {
        let is_a_cache = |path| is_a_cache(path, &["/build/cache-kit".to_owned()]);
        let paths = ["/build/cache-kit/log", "/build/cache-kit/dist/a.js", "/home/.cache/a"];
        assert_eq!(paths.map(is_a_cache), [false, true, true]);
    }

    #[test]
    fn a_large_log_keeps_its_form() {
        let list = enlarged(r#"[{"a": 1}]"#).unwrap_or_default();
        assert!(list.len() > LARGE && list.parse::<Value>().is_ok_and(|list| list.is_array()));
        assert!(enlarged("one\n").is_some_and(|lines| lines.len() == LARGE));
    }

    #[test]
    fn a_file_for_each_day_or_session_has_an_end() {
        let session = format!("/logs/{}/all.log", session_id(0));
        assert_eq!(
            ["/logs/2026-01-02.log", &session, "/logs/all.log"].map(is_named_by_time_or_session),
            [true, true, false]
        );
    }
}
