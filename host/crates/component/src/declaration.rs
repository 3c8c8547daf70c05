//! The grants that a component says it wants. They are JSON in a custom section, so the hash covers them
//! and nothing has to run to read them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use hookproof_config::{self as config, Grants};
use hookproof_model::{Address, View, text};
use hookproof_system as system;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::grants;

pub const SECTION: &str = "hookproof:grants";

/// By kind of grant.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Declaration(pub BTreeMap<String, Wanted>);

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Wanted {
    pub why: String,
    /// `None` for whichever the user names.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub items: Option<Vec<String>>,
}

impl Declaration {
    pub fn parse(bytes: &[u8]) -> Result<Self, String> {
        let kinds: Map<String, Value> =
            serde_json::from_str(&encoding_rs::UTF_8.decode(bytes).0).map_err(|error| error.to_string())?;
        // serde would take a list for the fields in their order, and so its first item for `why`.
        if let Some((kind, _)) = kinds.iter().find(|(_, wanted)| !wanted.is_object()) {
            return Err(format!(r#"write `{kind}` as {{"why": "...", "items": ["..."]}}"#));
        }
        let mut declaration: Self =
            serde_json::from_value(kinds.into()).map_err(|error| error.to_string())?;
        for (kind, wanted) in &mut declaration.0 {
            if grants::ALL.iter().all(|grant| grant.key != kind) {
                return Err(format!(
                    "there is no grant `{kind}`; {}",
                    text::suggest(kind, grants::ALL.iter().map(|grant| grant.key))
                ));
            }
            for item in wanted.items.iter_mut().flatten() {
                *item = in_usual_form(kind, item)
                    .map_err(|form| format!("`{item}` under `{kind}` is not {form}"))?;
            }
        }
        Ok(declaration)
    }

    pub fn allows(&self, kind: &str, item: &str) -> bool {
        let covers = |declared: &String| match kind {
            "read" => real(item).starts_with(real(declared)),
            _ => declared == item,
        };
        self.0
            .get(kind)
            .is_some_and(|wanted| wanted.items.as_ref().is_none_or(|items| items.iter().any(covers)))
    }

    /// The first grant that it did not declare, as its kind and its item.
    pub fn exceeded_by(&self, given: &Grants) -> Option<(&'static str, String)> {
        grants::items(given).find(|(kind, item)| !self.allows(kind, item))
    }

    /// The items that it names itself.
    pub fn named(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().flat_map(|(kind, wanted)| {
            wanted.items.iter().flatten().map(move |item| (kind.as_str(), item.as_str()))
        })
    }

    /// Each thing that it wants, with its reason.
    pub fn in_words(&self) -> Vec<(String, &str)> {
        let of_kind = self.0.iter().flat_map(|(kind, wanted)| {
            let items = wanted.items.clone().unwrap_or_else(|| vec!["(any that you name)".into()]);
            items.into_iter().map(move |item| (format!("{kind} {item}"), wanted.why.as_str()))
        });
        of_kind.collect()
    }
}

/// A link must not lead a grant out of the folder that was declared.
fn real(path: &str) -> PathBuf {
    let path = path_clean::clean(config::with_home(path));
    system::resolve(&View::default(), &path).unwrap_or(path)
}

/// The error names the form that is needed.
fn in_usual_form(kind: &str, item: &str) -> Result<String, &'static str> {
    match kind {
        // In a config it would be expanded, and so be another grant than the one that was shown.
        _ if item.contains("${") || item.is_empty() => Err("plain text with no variable"),
        "read" if item.split(['/', '\\']).any(|step| step == "..") => Err("a path without `..`"),
        "read" if !item.starts_with('/') && !item.starts_with("~/") && !Path::new(item).is_absolute() => {
            Err("an absolute path, or one under `~/`")
        }
        "http" => config::origin(item).map_err(|_| "an origin, such as https://api.example.com"),
        "tcp" => Address::parse(item).map(|address| address.to_string()).ok_or("a host and a port"),
        _ => Ok(item.into()),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn wanting(kind: &str, items: Value) -> Result<Declaration, String> {
        Declaration::parse(json!({ kind: { "why": "", "items": items } }).to_string().as_bytes())
    }

    #[test]
    fn a_folder_covers_what_is_below_it_and_other_items_only_themselves() {
        let folder = wanting("read", json!(["/srv/notes"])).unwrap();
        assert_eq!(
            ["/srv/notes/a", "/srv/notes2", "/srv"].map(|path| folder.allows("read", path)),
            [true, false, false]
        );
        let origin = wanting("http", json!(["HTTPS://A.invalid:443/"])).unwrap();
        assert!(origin.allows("http", "https://a.invalid") && !origin.allows("http", "http://a.invalid"));
        let any = wanting("env", Value::Null).unwrap();
        assert!(any.allows("env", "A") && !any.allows("tools", "A"));
    }

    #[cfg(unix)]
    #[test]
    fn a_link_counts_as_its_target() {
        let folder = tempfile::tempdir().unwrap();
        std::os::unix::fs::symlink("/", folder.path().join("link")).unwrap();
        let declared = wanting("read", json!([folder.path()])).unwrap();
        assert_eq!(
            ["new", "link"].map(|name| declared.allows("read", &folder.path().join(name).to_string_lossy())),
            [true, false]
        );
    }

    #[test]
    fn the_form_of_the_config_is_refused() {
        assert!(Declaration::parse(br#"{"read": ["/srv"]}"#).is_err_and(|why| why.contains("items")));
    }

    #[test]
    fn an_item_that_could_mean_more_than_it_shows_is_refused() {
        let items = [
            ("http", "https://${KEY}.invalid"),
            ("http", "https://a.invalid/docs"),
            ("read", "/srv/.."),
            ("read", "data"),
            ("write", "/"),
        ];
        assert!(items.into_iter().all(|(kind, item)| wanting(kind, json!([item])).is_err()));
    }
}
