//! Better values for the places that a schema leaves open. The rules go by what a property and
//! its tool are called and how they are described, never by which server it is.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use hookproof_model::{Tool, json, verbs};
use serde_json::Value;

use super::build::{Slot, names_a_path};
use super::hints::{Hints, IDENTIFIERS, mentions, names_a_thing, singular_words};
use super::{files, wording};

const FOLDER_WORDS: [&str; 9] =
    ["dir", "directory", "folder", "repo", "repository", "root", "cwd", "workspace", "project"];
const FILE_WORDS: [&str; 5] = ["file", "filename", "filepath", "source", "src"];
const NEW_PLACE_WORDS: [&str; 5] = ["destination", "dest", "dst", "output", "new"];

/// What made-up arguments may lead to.
#[derive(Clone, Copy, PartialEq)]
pub enum Freedom {
    /// The tool may write real data, so they name nothing that is real.
    None,
    /// The tool only reads.
    Read,
    /// All that it writes is thrown away.
    Write,
}

/// The guesses for each slot, the best first, after its JSON pointer.
pub fn for_each_slot(
    base: &Value,
    slots: &[Slot],
    tool: &Tool,
    hints: &Hints,
    freedom: Freedom,
) -> Vec<(String, Vec<Value>)> {
    let guesser =
        Guesser { tool, tool_words: singular_words(&tool.name), hints, freedom, file: OnceCell::new() };
    let guess =
        |slot: &Slot| Some((slot.pointer.clone(), guesser.for_slot(slot, base.pointer(&slot.pointer)?)));
    slots.iter().take(20).filter_map(guess).collect()
}

/// `base` with the best guess in every slot, then with the next best in one slot at a time.
pub fn variations(base: &Value, slots: &[Slot], tool: &Tool, hints: &Hints, freedom: Freedom) -> Vec<Value> {
    let guesses = for_each_slot(base, slots, tool, hints, freedom);
    let best = guesses
        .iter()
        .fold(base.clone(), |arguments, (pointer, values)| json::with(&arguments, pointer, &values[0]));
    let mut variations = vec![best.clone()];
    for rank in 1..guesses.iter().map(|(_, values)| values.len()).max().unwrap_or(0) {
        variations.extend(
            guesses
                .iter()
                .rev()
                .filter_map(|(pointer, values)| Some(json::with(&best, pointer, values.get(rank)?))),
        );
    }
    variations
}

struct Guesser<'a> {
    tool: &'a Tool,
    tool_words: Vec<String>,
    hints: &'a Hints,
    freedom: Freedom,
    file: OnceCell<Option<PathBuf>>,
}

fn distinct(values: Vec<Value>) -> Vec<Value> {
    values
        .iter()
        .enumerate()
        .filter(|(at, value)| !values[..*at].contains(value))
        .map(|(_, value)| value.clone())
        .collect()
}

fn has_any(words: &[String], wanted: &[&str]) -> bool {
    words.iter().any(|word| wanted.contains(&word.as_str()))
}

impl Guesser<'_> {
    /// Never empty: `plain`, what the schema alone gave, is among them unless the slot is a path.
    fn for_slot(&self, slot: &Slot, plain: &Value) -> Vec<Value> {
        let words = singular_words(&slot.name);
        let ends_in = |key: &[String], endings: &[&str]| {
            key.last().is_some_and(|last| endings.contains(&last.as_str()))
        };
        let same_type = |value: Value| match (plain, value) {
            (Value::String(_), Value::Number(number)) => Some(number.to_string().into()),
            (Value::Number(_), Value::String(text)) => text.parse::<i64>().ok().map(Value::from),
            (_, value) => Some(value),
        };
        // A count or a limit from a reply is no better than 1.
        let is_worth_knowing = plain.is_string() || has_any(&words, &["id", "number"]);
        let mut known = Vec::from_iter(self.hints.of_setup(|key| key == words).cloned());
        // One tool's `key` is another's `name`.
        let is_bare = |key: &[String]| key.len() == 1 && ends_in(key, &["key", "name"]);
        if is_bare(&words) {
            known.extend(self.hints.of_setup(is_bare).cloned());
        }
        let worked = self.hints.worked.get(&words).cloned();
        let from_setup = known.len();
        let mut found = self.hints.values_for(&words, &self.tool_words);
        // The id of a thing that was just made is better than one that worked on another.
        found.splice(
            if self.hints.from_setup > 0 && ends_in(&words, &["id"]) {
                found.len()..found.len()
            } else {
                0..0
            },
            worked.clone(),
        );
        known.extend(found);
        let mut known: Vec<Value> =
            if is_worth_knowing { known.into_iter().filter_map(same_type).collect() } else { Vec::new() };

        let mut wordings = vec![slot.description.clone(), self.sentence_on(&words)];
        wordings.retain(|text| !text.is_empty());
        let mut guesses: Vec<Value> = Vec::new();
        if plain.is_string() {
            let paths = self.paths(&words, slot);
            if !paths.is_empty() {
                guesses.extend(known.drain(..from_setup).chain(worked));
                guesses.extend(paths.iter().map(|path| path.to_string_lossy().into()).chain(known));
                return distinct(guesses);
            }
            let described = wordings.iter().find_map(|text| wording::time_in(text));
            guesses.extend(
                described.into_iter().chain(self.by_meaning(&words, &slot.description)).map(Value::from),
            );
            if has_any(&words, &["query", "q", "search", "keyword", "term"]) {
                guesses.extend(
                    self.hints
                        .of_setup(|key| ends_in(key, &["text", "content", "body", "title", "name", "value"]))
                        .cloned(),
                );
            }
        } else if ends_in(&words, &["start", "offset", "skip", "index", "idx", "position", "pos"])
            && !has_any(&words, &["end"])
        {
            guesses.push(0.into());
        } else if has_any(&words, &["ttl", "expire", "expiry", "expiration"]) {
            guesses.push(3600.into());
        }
        // What is to be made should not exist yet, so there the plain value goes first.
        let is_its_own =
            words.len() == 1 && (ends_in(&words, &IDENTIFIERS) || self.tool_words.contains(&words[0]));
        let makes_it = self.makes() && !has_any(&words, &["id"]) && (is_its_own || worked.is_none());
        if makes_it {
            guesses.push(plain.clone());
        }
        guesses.extend(known);
        if plain.is_string() && (self.freedom != Freedom::None || !names_a_thing(&slot.name)) {
            for text in &wordings {
                let schema = self.tool.input_schema().to_string();
                // A description also quotes the names of other properties, and their values.
                let is_a_value = |word: &String| !schema.contains(&format!("\"{word}\""));
                let described = wording::choices_in(text).into_iter().chain(wording::examples_in(text));
                guesses.extend(described.filter(is_a_value).take(2).map(Value::from));
            }
        }
        guesses.push(plain.clone());
        distinct(guesses)
    }

    /// What the tool's description says of a property.
    fn sentence_on(&self, words: &[String]) -> String {
        let description = self.tool.description();
        let sentences = description.lines().flat_map(|line| line.split_inclusive(". "));
        let mut sentences: Vec<String> = sentences.fold(Vec::new(), |mut whole, piece| {
            match whole.last_mut().filter(|last| last.ends_with("e.g. ")) {
                Some(last) => last.push_str(piece),
                None => whole.push(piece.into()),
            }
            whole
        });
        sentences.retain(|sentence| mentions(&singular_words(sentence), words));
        sentences.join("\n")
    }

    fn makes(&self) -> bool {
        let described = singular_words(self.tool.description().split_whitespace().next().unwrap_or_default());
        let is_a_writer =
            !self.tool.claims("readOnlyHint") && !self.tool_words.iter().any(|word| word == "get");
        is_a_writer
            && self.tool_words.iter().chain(&described).any(|word| verbs::creating_rank(word).is_some())
    }

    fn file(&self) -> Option<&Path> {
        self.file.get_or_init(|| self.hints.sample_file()).as_deref()
    }

    fn paths(&self, words: &[String], slot: &Slot) -> Vec<PathBuf> {
        let Some((last, folder)) = words.last().zip(self.hints.folders.first()) else { return Vec::new() };
        let is = |kinds: &[&str]| kinds.contains(&last.as_str());
        let description = singular_words(&slot.description);
        let described_as_path = has_any(&description, &["path", "file", "directory", "folder"]);
        let is_path = names_a_path(&slot.name)
            || ((is(&FOLDER_WORDS) || is(&FILE_WORDS) || is(&NEW_PLACE_WORDS))
                && (described_as_path || has_any(&self.tool_words, &["file", "directory"])));
        if !is_path {
            return Vec::new();
        }
        let is_about_folders = has_any(&self.tool_words, &FOLDER_WORDS)
            || (has_any(&description, &["directory", "folder", "repository"])
                && !has_any(&description, &["file"]))
            || has_any(&self.tool_words, &["list", "search", "find", "tree", "ls", "grep", "glob"]);
        let file = self.file().map(Path::to_owned);
        let ending = wording::endings_in(&slot.description).next().unwrap_or(".txt");
        let new_name: String = if is_about_folders { "sample".into() } else { format!("sample{ending}") };
        let new = if self.freedom == Freedom::Write { Some(folder.join(new_name)) } else { None };
        let sample = self.sample_to_read(words, &description).map(|name| folder.join(name));
        let folder = Some(folder.clone());
        let order = if has_any(words, &FOLDER_WORDS) {
            [folder, None, None]
        } else if sample.is_some() {
            [sample, file, new]
        } else if has_any(words, &NEW_PLACE_WORDS) || (self.makes() && !has_any(words, &FILE_WORDS)) {
            [new, file, folder]
        } else if is_about_folders && !has_any(words, &FILE_WORDS) {
            [folder, file, None]
        } else {
            [file, folder, new]
        };
        order.into_iter().flatten().collect()
    }

    /// The name of a file that a sandbox provides, if the property is one that the tool takes data from.
    fn sample_to_read(&self, words: &[String], description: &[String]) -> Option<String> {
        let takes_in = has_any(&self.tool_words, &["import", "upload", "load", "ingest", "attach", "insert"]);
        let is_input = has_any(words, &["input", "source", "src"]);
        if self.freedom != Freedom::Write || has_any(words, &NEW_PLACE_WORDS) || !(takes_in || is_input) {
            return None;
        }
        let by_tool = || files::name_for(&singular_words(self.tool.description()));
        files::name_for(words)
            .or_else(|| files::name_for(description))
            .or_else(|| if is_input { by_tool() } else { None })
            .or_else(|| self.file().is_none().then(files::name_of_a_text))
    }

    /// Values for things that many tools take: SQL, a revision, a glob, text to find in a file.
    fn by_meaning(&self, words: &[String], description: &str) -> Vec<String> {
        let about = format!("{description} {}", self.tool.description());
        let is_repository = self.hints.folders.first().is_some_and(|folder| folder.join(".git").exists());
        match words.last().map_or("", String::as_str) {
            "query" | "sql" | "statement"
                if ["SQL", "SELECT", "INSERT"].iter().any(|word| about.contains(word))
                    || has_any(words, &["sql"]) =>
            {
                self.statements(&about)
            }
            "revision" | "rev" | "ref" | "commit" | "sha" | "target" | "base" | "hash" if is_repository => {
                vec!["HEAD".into()]
            }
            _ if is_repository
                && has_any(words, &["branch"])
                && !has_any(words, &["type"])
                && !self.makes() =>
            {
                let head =
                    std::fs::read_to_string(self.hints.folders[0].join(".git/HEAD")).unwrap_or_default();
                head.trim().strip_prefix("ref: refs/heads/").map(String::from).into_iter().collect()
            }
            "glob" => vec!["*".into()],
            "where" if self.freedom != Freedom::None => vec!["1=1".into()],
            _ if has_any(words, &["old", "find"]) => {
                let text =
                    self.file().and_then(|file| std::fs::read_to_string(file).ok()).unwrap_or_default();
                text.lines()
                    .find(|line| (1..200).contains(&line.trim().len()))
                    .map(String::from)
                    .into_iter()
                    .collect()
            }
            _ => Vec::new(),
        }
    }

    fn statements(&self, about: &str) -> Vec<String> {
        let table = self
            .hints
            .values_for(&["table".into(), "name".into()], &[])
            .first()
            .and_then(|name| Some(format!("\"{}\"", name.as_str()?.replace('"', ""))));
        let select = table
            .as_ref()
            .map_or_else(|| "SELECT 1".into(), |table| format!("SELECT * FROM {table} LIMIT 1"));
        let writes = [
            ("INSERT", table.map(|table| format!("INSERT INTO {table} DEFAULT VALUES"))),
            ("CREATE", Some("CREATE TABLE IF NOT EXISTS sample (value TEXT)".into())),
        ];
        let writes = writes
            .into_iter()
            .filter(|(verb, _)| self.freedom == Freedom::Write && about.contains(verb))
            .filter_map(|(_, statement)| statement);
        writes.chain([select]).collect()
    }
}
