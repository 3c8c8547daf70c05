//! What is at hand for making up arguments: the server's folders, and values from its replies.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use hookproof_model::text::words_of;
use hookproof_model::{Containment, Location, credentials, setup};
use hookproof_system::locate;
use serde_json::Value;

use super::files;
use super::samples::holds_a_stand_in;

const MOST_VALUES: usize = 2000;
pub const IDENTIFIERS: [&str; 7] = ["id", "name", "key", "slug", "uri", "uuid", "title"];
const LONGEST_VALUE: usize = 200;

/// A value from a reply.
pub struct Known {
    /// The words of its key, in the singular.
    pub key: Vec<String>,
    /// The words of the keys above it, and of the tool's name.
    pub context: Vec<String>,
    pub value: Value,
}

#[derive(Clone, Default)]
pub struct Hints {
    /// The folders that the server was given, else its working directory.
    pub folders: Vec<PathBuf>,
    /// Whether a write to a file in them is thrown away. If not, a tool gets a sample file.
    pub are_throwaway: bool,
    pub known: Vec<Arc<Known>>,
    /// How many of those, from the first, are from the calls that set the tool up.
    pub from_setup: usize,
    /// By the words of a property's name, a value that another tool took.
    pub worked: HashMap<Vec<String>, Value>,
}

impl Hints {
    pub fn around(place: Location, containment: Containment) -> Self {
        let given: Vec<PathBuf> = place.paths.into_iter().filter(|path| path.is_dir()).collect();
        Self {
            folders: if given.is_empty() { place.cwd.into_iter().collect() } else { given },
            are_throwaway: containment.is_sandboxed(),
            ..Self::default()
        }
    }

    /// Remembers the values in a tool's reply or arguments.
    pub fn harvest(&mut self, tool: &str, data: &Value) {
        let context = singular_words(tool);
        self.collect(data, context.last().map_or("", String::as_str), &context);
    }

    /// The first thing that `setup` sent or got under a key that passes the test.
    pub fn of_setup(&self, test: impl Fn(&[String]) -> bool) -> Option<&Value> {
        self.known[..self.from_setup].iter().find(|known| test(&known.key)).map(|known| &known.value)
    }

    /// Remembers arguments that worked on the real data, unless they name nothing that is there.
    pub fn note_arguments(&mut self, arguments: &Value) {
        for (name, value) in arguments.as_object().into_iter().flatten() {
            let is_real = |text: &str| {
                !holds_a_stand_in(value) && (!Path::new(text).is_absolute() || Path::new(text).exists())
            };
            if value.as_str().is_some_and(is_real) {
                self.worked.entry(singular_words(name)).or_insert_with(|| value.clone());
            }
        }
    }

    fn collect(&mut self, value: &Value, key: &str, context: &[String]) {
        match value {
            _ if setup::target_of(value).is_some() => {}
            Value::Array(items) => {
                for item in items.iter().take(3) {
                    self.collect(item, key, context);
                }
            }
            Value::Object(members) => {
                let context = [context, &singular_words(key)].concat();
                for (key, member) in members.iter().take(50) {
                    self.collect(member, key, &context);
                }
            }
            Value::String(text) if text.is_empty() || text.len() > LONGEST_VALUE => {}
            Value::String(text)
                if text.contains(['.', '/']) && credentials::files::is_named_as_one(text.as_ref()) => {}
            Value::String(_) | Value::Number(_) if self.known.len() < MOST_VALUES => {
                self.known.push(Arc::new(Known {
                    key: singular_words(key),
                    context: context.to_vec(),
                    value: value.clone(),
                }));
            }
            _ => {}
        }
    }

    /// Known values for a property, the best match first. `entityName` matches that key, then the
    /// `name` of something under `entities`, then any `name`.
    pub fn values_for(&self, property: &[String], tool: &[String]) -> Vec<Value> {
        let Some((last, qualifiers)) = property.split_last() else { return Vec::new() };
        let rank = |known: &Known| {
            let is_about = |words: &[String]| {
                words.iter().any(|word| known.context.contains(word) || known.key.contains(word))
            };
            let identifies = |word: &String| IDENTIFIERS.contains(&word.as_str());
            match known.key.last()? {
                _ if known.key == property => Some(if is_about(tool) { 0 } else { 1 }),
                key if key == last && is_about(qualifiers) => Some(0),
                key if identifies(key) && known.key.starts_with(property) => Some(1),
                key if identifies(key) && known.context.contains(last) => Some(2),
                _ if identifies(last) && !qualifiers.is_empty() && known.key == qualifiers => Some(2),
                key => (key == last && (identifies(last) || qualifiers.is_empty())).then_some(3),
            }
        };
        let mut ranked: Vec<_> =
            self.known.iter().filter_map(|known| Some((rank(known)?, known.value.clone()))).collect();
        ranked.sort_by_key(|(rank, _)| *rank);
        ranked.dedup();
        ranked.into_iter().take(2).map(|(_, value)| value).collect()
    }

    /// A small, visible file in one of the folders: always the same one, and text if there is any.
    pub fn sample_file(&self) -> Option<PathBuf> {
        if !self.are_throwaway {
            return Some(self.folders.first()?.join(files::name_of_a_text()));
        }
        let is_plain = |entry: &walkdir::DirEntry| {
            let name = entry.file_name().to_string_lossy();
            entry.depth() == 0 || !(name.starts_with('.') || locate::SKIPPED.contains(&&*name))
        };
        let walk = |folder| {
            walkdir::WalkDir::new(folder)
                .max_depth(3)
                .sort_by_file_name()
                .into_iter()
                .filter_entry(is_plain)
                .take(500)
                .flatten()
        };
        let files = self.folders.iter().flat_map(walk).filter(|entry| {
            entry.metadata().is_ok_and(|file| file.is_file() && (1..1 << 20).contains(&file.len()))
                && !credentials::files::is_named_as_one(entry.path())
        });
        let is_text = |path: &Path| path.extension().is_some_and(|ending| ending == "txt" || ending == "md");
        files.min_by_key(|entry| (!is_text(entry.path()), entry.depth())).map(walkdir::DirEntry::into_path)
    }
}

/// Whether a property could pick one of the user's own things, and not only say how or when.
pub fn names_a_thing(property: &str) -> bool {
    let manners = "format type kind mode level priority unit language lang locale color colour duration window interval \
        period timeout ttl schedule cron date time month timezone version currency size encoding order sort";
    !singular_words(property)
        .last()
        .is_some_and(|last| manners.split_whitespace().any(|manner| manner == last))
}

/// Whether `words` hold those of `phrase` in a row.
pub fn mentions(words: &[String], phrase: &[String]) -> bool {
    !phrase.is_empty() && words.windows(phrase.len()).any(|some| some == phrase)
}

pub fn singular_words(name: &str) -> Vec<String> {
    let singular = |word: String| match (word.strip_suffix("ies"), word.strip_suffix('s')) {
        (Some(stem), _) => format!("{stem}y"),
        (_, Some(stem)) if !stem.ends_with(['s', 'u']) && !stem.is_empty() => stem.into(),
        _ => word,
    };
    words_of(name).into_iter().map(singular).collect()
}
