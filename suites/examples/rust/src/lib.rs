//! A hookproof suite: is a tool's reply fit to enter Claude's context?

use hookproof_guest::host::trial;
use hookproof_guest::{Code, Failure, Judgement, Needs, Severity, Suite, Tool, Value};
use hookproof_guest::{json, serde_json};

const TOKEN_PREFIXES: [&str; 5] = ["sk-", "ghp_", "github_pat_", "xoxb-", "AKIA"];

const LEAK: Code = Code {
    id: "REPLY-001",
    severity: Severity::Fail,
    title: "a reply holds what looks like a credential",
    explanation: "A hook's reply can reach the transcript, and nobody reads it first.",
    fix: "Leave the credential out of the reply, or mask it.",
};
const TOO_LONG: Code = Code {
    id: "REPLY-002",
    severity: Severity::Warn,
    title: "a reply is too long for a hook",
    explanation: "A hook fires again and again, and each reply can take up context.",
    fix: "Return a summary or one page, or raise `maxChars` in the suite's config.",
};

/// The text blocks of a call's result. A call that got no result has none.
fn text_of(call: &trial::Call) -> Result<String, Failure> {
    let reply = trial::read_reply(call.id);
    let result: Value = serde_json::from_str(reply.as_deref().unwrap_or("{}"))?;
    let blocks = result["content"].as_array().into_iter().flatten();
    let texts: Vec<&str> = blocks.filter_map(|block| block["text"].as_str()).collect();
    Ok(texts.join("\n"))
}

fn credential_in(text: &str) -> Option<&str> {
    let is_token = |word: &&str| {
        let mut rests = TOKEN_PREFIXES.iter().filter_map(|p| word.strip_prefix(p));
        rests.any(|rest| rest.len() >= 16)
    };
    text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_' && c != '-')
        .find(is_token)
        .or_else(|| text.matches("PRIVATE KEY-----").next())
}

pub struct ReplyHygiene;

impl Suite for ReplyHygiene {
    const NAME: &str = "reply-hygiene";
    const DESCRIPTION: &str = "Replies are short and hold no credentials";
    const WEIGHT: u32 = 10;
    const NEEDS: Needs = Needs::CALLS;
    const CODES: &[Code] = &[LEAK, TOO_LONG];

    fn assess(tool: &Tool, config: &Value) -> Result<Judgement, Failure> {
        let Some(limit) = config.get("maxChars").map_or(Some(10_000), Value::as_u64) else {
            let advice = "`maxChars` must be a whole number";
            return Err(Failure::BadConfig(advice.into()));
        };

        let texts: Result<Vec<String>, Failure> = trial::calls().iter().map(text_of).collect();
        let texts = texts?;
        let lengths = texts.iter().map(|text| text.chars().count() as u64);
        let longest = lengths.max().unwrap_or(0);
        let mut findings = Vec::new();
        if let Some(found) = texts.iter().find_map(|text| credential_in(text)) {
            // Only its start, or the report would leak it too.
            findings.push(LEAK.finding(format!("{} replied with `{found:.4}...`", tool.name)));
        }
        if longest > limit {
            let message = format!("{} replied with {longest} characters", tool.name);
            let finding = TOO_LONG.finding(message).at("content", "");
            findings.push(finding.instead_of(&json!(limit)).showing(&json!(longest)));
        }
        let details = json!({ "longestChars": longest });
        Ok(Judgement::new(findings, &details))
    }
}

hookproof_guest::export!(suite ReplyHygiene);
