//! Orders a server's other tools by how much their names have in common with one tool's.

use hookproof_model::{OtherTool, Tool};

use super::chains::Creators;
use super::hints::singular_words;

const MOST: usize = 100;

pub fn related(tool: &Tool, tools: &[Tool]) -> Vec<OtherTool> {
    let own = singular_words(&tool.name);
    let mut others = Vec::from_iter(tools.iter().filter(|other| other.name != tool.name));
    others.sort_by_cached_key(|other| {
        std::cmp::Reverse(singular_words(&other.name).iter().filter(|word| own.contains(word)).count())
    });
    let others = Vec::from_iter(others.into_iter().take(MOST).cloned());
    let creators = Creators::among(&others);
    let described =
        |Tool { name, listing, .. }| OtherTool { creates: creators.includes(&name), name, listing };
    others.into_iter().map(described).collect()
}
