//! Seeded scenarios for the differential test: one event, and up to three hooks with random settings and outputs.
//!
//! Each hook's texts hold its own markers, such as `ctx-3-1z`, so that one can tell whose words reach Claude.

use fastrand::Rng;

use crate::hooks::specific;
use crate::support::*;

/// Far enough apart for the order of finishing to be the same on a busy machine.
pub const STEP_MS: u64 = 350;

#[derive(Clone, Debug)]
pub struct Scenario {
    pub event: &'static str,
    /// The tool call's command, in which `@` stands for the file that it touches.
    pub command: &'static str,
    pub hooks: Vec<Hook>,
}

#[derive(Clone, Debug)]
pub struct Hook {
    pub matcher: &'static str,
    /// The entry's other members.
    pub members: Value,
    pub is_http: bool,
    /// Whether the entry is there twice, the second time with no other members.
    pub has_a_copy: bool,
    pub delay_ms: u64,
    /// In it, `@` stands for the first letter of the file's name.
    pub output: String,
    pub stderr: String,
    /// The exit code, or the HTTP status.
    pub code: u16,
}

pub fn pick<T: Clone>(random: &mut Rng, choices: &[T]) -> T {
    choices[random.usize(..choices.len())].clone()
}

pub fn scenario(random: &mut Rng, event: &'static str, number: usize) -> Scenario {
    let mut delays = Vec::from_iter((0..pick(random, &[1, 1, 2, 2, 3])).map(|step| step * STEP_MS));
    random.shuffle(&mut delays);
    let hooks = delays
        .into_iter()
        .enumerate()
        .map(|(index, delay)| hook(random, event, &format!("{number}-{index}z"), delay))
        .collect();
    Scenario {
        event,
        hooks,
        command: pick(
            random,
            &["touch @", "touch @", "true && touch @", "timeout 9 touch @", "echo a | touch @"],
        ),
    }
}

fn hook(random: &mut Rng, event: &str, id: &str, delay_ms: u64) -> Hook {
    let (is_http, is_about_a_tool) = (random.u8(..5) == 0, !["Stop", "UserPromptSubmit"].contains(&event));
    let is_async = !is_http && random.u8(..12) == 0;
    let mut members = if is_async { json!({ "async": true }) } else { json!({}) };
    if random.u8(..4) == 0 {
        members["onFailure"] = "block".into();
    }
    if random.u8(..if is_about_a_tool { 4 } else { 20 }) == 0 {
        let rules = [
            "Bash(touch *)",
            "Bash(touch:*)",
            "Bash",
            "Bash(true)",
            "Bash(echo *)",
            "Bash(timeout *)",
            "Bash(git *)",
            "Bash(touch *",
            "Write(*)",
        ];
        members["if"] = pick(random, &rules).into();
    }
    let has_a_copy = random.u8(..10) == 0;
    // What an async hook says may reach Claude at any later time, or never.
    let id = if is_async { "" } else { id };
    Hook {
        matcher: if random.u8(..3) == 0 {
            pick(random, &["", "*", "Edit|Bash", "Write, Bash", "^Ba", "bash", "Bas", "Edit"])
        } else {
            "Bash"
        },
        output: output(random, event, id),
        stderr: pick(
            random,
            &[String::new(), format!("why-{id}"), format!("why-{id}"), format!("why-{id} No such file")],
        ),
        code: if is_http {
            pick(random, &[200, 200, 200, 201, 403, 500])
        } else {
            pick(random, &[0, 0, 0, 0, 0, 0, 1, 2, 2, 127])
        },
        members,
        is_http,
        has_a_copy: has_a_copy && !is_async,
        delay_ms,
    }
}

fn output(random: &mut Rng, event: &str, id: &str) -> String {
    let (context, reason) = (format!("ctx-{id}"), format!("why-{id}"));
    let rewrite = json!({ "command": format!("touch @-by-{id}") });
    let mut own = match event {
        "PreToolUse" if random.u8(..4) > 0 => {
            json!({ "permissionDecision": pick(random, &["allow", "ask", "deny"]), "permissionDecisionReason": reason })
        }
        "PermissionRequest" => {
            json!({ "decision": pick(random, &[json!({ "behavior": "allow" }), json!({ "behavior": "deny", "message": reason })]) })
        }
        _ => json!({}),
    };
    if event == "PreToolUse" && !id.is_empty() && random.u8(..4) == 0 {
        own["updatedInput"] = rewrite;
    }
    if event != "PermissionRequest" && random.u8(..3) == 0 {
        own["additionalContext"] = context.clone().into();
    }
    let block = json!({ "decision": "block", "reason": reason });
    let ends_turn = json!({ "continue": !["Stop", "UserPromptSubmit"].contains(&event) });
    let valid = specific(event, own.clone());
    let json = match random.u8(..14) {
        0 => block,
        1 => valid.with(block),
        2 => json!({ "decision": pick(random, &["approve", "deny"]), "reason": reason }),
        3 => pick(
            random,
            &[
                json!({ "hookSpecificOutput": own }),
                own.clone(),
                specific("SessionStart", own),
                valid.with(json!({ "reason": null })),
            ],
        ),
        4 => valid.with(ends_turn),
        _ => valid,
    };
    match random.u8(..16) {
        0 | 1 => String::new(),
        2 => context,
        3 => pick(
            random,
            &[
                format!("hello\n{json}"),
                format!("{json}\nbye"),
                format!("\n{json:#}\n\n"),
                format!("\u{feff}{json}"),
                "{}".into(),
                format!("{{{context}}}"),
            ],
        ),
        _ => json.to_string(),
    }
}
