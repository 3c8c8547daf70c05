//! Splits a shell line into its simple commands, as the client does before it holds a rule against it.

use std::ops::Range;

use tree_sitter::{Node, Parser};

/// The client gives up on a longer line.
const LONGEST: usize = 10_000;
const DEEPEST: usize = 100;
/// Variables whose values the client takes to be plain words.
const SAFE_VARIABLES: [&str; 10] =
    ["HOME", "PWD", "OLDPWD", "USER", "LOGNAME", "SHELL", "PATH", "HOSTNAME", "UID", "TMPDIR"];

/// How much of what a line runs can be told from its text.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
pub enum Clarity {
    #[default]
    Plain,
    /// Some arguments are known only when it runs.
    OpenArguments,
    /// It could run anything.
    Opaque,
}

#[derive(Debug, Default)]
pub struct Line {
    pub commands: Vec<Command>,
    pub clarity: Clarity,
    /// Where a variable stands whose value the shell splits at spaces.
    pub unquoted: Vec<Range<usize>>,
    /// The files that it redirects from and to.
    pub inputs: Vec<String>,
    pub outputs: Vec<String>,
}

#[derive(Debug)]
pub struct Command {
    /// As it is written, without its redirections.
    pub text: String,
    /// Without their quotes, and without the assignments in front.
    pub words: Vec<String>,
    /// Where each word stands in the line.
    pub spans: Vec<Range<usize>>,
    /// Whether it always runs, and nothing makes up for its failure.
    pub is_needed: bool,
}

pub fn parse(text: &str) -> Line {
    let mut parser = Parser::new();
    let is_ready = text.len() <= LONGEST && parser.set_language(&tree_sitter_bash::LANGUAGE.into()).is_ok();
    let Some(tree) = is_ready.then(|| parser.parse(text, None)).flatten() else {
        return Line { clarity: Clarity::Opaque, ..Line::default() };
    };
    let mut walk = Walk { text, line: Line::default(), assigned: Vec::new() };
    walk.visit(tree.root_node(), 0);
    walk.line
}

/// All words of a line, without their quotes. Operators stay in them.
pub fn words(line: &str) -> Vec<String> {
    shlex::split(line).unwrap_or_else(|| line.split_whitespace().map(String::from).collect())
}

struct Walk<'a> {
    text: &'a str,
    line: Line,
    assigned: Vec<&'a str>,
}

impl<'a> Walk<'a> {
    fn text_of(&self, node: Node) -> &'a str {
        self.text.get(node.byte_range()).unwrap_or_default()
    }

    fn visit(&mut self, node: Node, depth: usize) {
        let clarity = if depth > DEEPEST { Clarity::Opaque } else { self.clarity_of(node) };
        if clarity > self.line.clarity {
            self.line.clarity = clarity;
        }
        match node.kind() {
            _ if depth > DEEPEST => return,
            "variable_assignment" => {
                self.assigned.extend(node.child_by_field_name("name").map(|name| self.text_of(name)))
            }
            "command" | "declaration_command" | "unset_command" | "test_command" => self.add_command(node),
            "file_redirect" => self.add_redirection(node),
            "simple_expansion" | "expansion" if is_split(node) => self.line.unquoted.push(node.byte_range()),
            _ => {}
        }
        for child in node.named_children(&mut node.walk()) {
            self.visit(child, depth + 1);
        }
    }

    /// Without its quotes.
    fn word_at(&self, node: Node) -> String {
        let text = self.text_of(node);
        shlex::split(text)
            .filter(|words| words.len() == 1)
            .map_or_else(|| text.into(), |mut words| words.remove(0))
    }

    fn add_redirection(&mut self, node: Node) {
        let Some(file) = node.child_by_field_name("destination") else { return };
        match file.prev_sibling().map(|operator| operator.kind()) {
            Some("<") => self.line.inputs.push(self.word_at(file)),
            Some(">" | ">>" | ">|" | "&>" | "&>>") => self.line.outputs.push(self.word_at(file)),
            _ => {}
        }
    }

    fn add_command(&mut self, node: Node) {
        let is_word = |part: &Node| {
            !part.kind().ends_with("redirect")
                && (node.kind() != "command" || part.kind() != "variable_assignment")
        };
        let words = node.children(&mut node.walk()).filter(is_word).map(|part| self.word_at(part)).collect();
        self.line.commands.push(Command {
            text: self.text_of(node).into(),
            words,
            spans: node.children(&mut node.walk()).filter(is_word).map(|part| part.byte_range()).collect(),
            is_needed: is_needed(node),
        });
    }

    fn clarity_of(&self, node: Node) -> Clarity {
        let text = self.text_of(node);
        let parent = node.parent();
        let is_in = |kind: &str| parent.is_some_and(|parent| parent.kind() == kind);
        match node.kind() {
            "compound_statement"
            | "function_definition"
            | "case_statement"
            | "process_substitution"
            | "expansion"
            | "ansi_c_string"
            | "brace_expression"
            | "c_style_for_statement" => Clarity::Opaque,
            "heredoc_start" if !text.contains(['\'', '"', '\\']) => Clarity::Opaque,
            "word" if text.contains("\\ ") => Clarity::Opaque,
            "concatenation"
                if text.contains('{')
                    && text.contains(',')
                    && text.contains('}')
                    && !text.contains(['\'', '"']) =>
            {
                Clarity::Opaque
            }
            "simple_expansion"
                if SAFE_VARIABLES.contains(&&text[1..]) || self.assigned.contains(&&text[1..]) =>
            {
                Clarity::Plain
            }
            "simple_expansion" if is_in("command") && !has_above(node, "do_group") => Clarity::OpenArguments,
            "simple_expansion" => Clarity::Opaque,
            "command_substitution" if is_in("command_name") || is_in("file_redirect") => Clarity::Opaque,
            // Text around it, or a quoted here-document in it, makes it an ordinary argument.
            "command_substitution"
                if is_in("string")
                    && (text.contains("<<'")
                        || parent.is_some_and(|string| string.named_child_count() > 1)) =>
            {
                Clarity::Plain
            }
            "command_substitution" if is_in("variable_assignment") => Clarity::Plain,
            "command_substitution" => Clarity::OpenArguments,
            _ => Clarity::Plain,
        }
    }
}

fn is_split(variable: Node) -> bool {
    let mut above = std::iter::successors(variable.parent(), Node::parent).map(|node| node.kind());
    matches!(
        above.find(|kind| *kind != "concatenation"),
        Some("command" | "command_name" | "unary_expression")
    )
}

fn has_above(node: Node, kind: &str) -> bool {
    std::iter::successors(node.parent(), Node::parent).any(|above| above.kind() == kind)
}

fn is_needed(node: Node) -> bool {
    let Some(parent) = node.parent() else { return true };
    let is_passed_on = match parent.kind() {
        "program" | "pipeline" | "redirected_statement" => true,
        "list" => {
            parent.named_child(0) == Some(node) && node.next_sibling().is_some_and(|next| next.kind() == "&&")
        }
        _ => false,
    };
    is_passed_on && is_needed(parent)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_always_runs_with_no_fallback_is_needed() {
        let line = parse("A=1 a 'x y' >log | b; c && d; e || f; if g; then h; fi; i $(j)");
        let needed = line.commands.iter().filter(|command| command.is_needed);
        assert_eq!(
            Vec::from_iter(needed.map(|command| command.words.join(","))),
            ["a,x y", "b", "c", "i,$(j)"]
        );
    }

    #[test]
    fn deep_nesting_is_opaque() {
        assert_eq!(parse(&format!("{}a{}", "( ".repeat(2000), " )".repeat(2000))).clarity, Clarity::Opaque);
    }
}
