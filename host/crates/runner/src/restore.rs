//! Turns the arguments that a suite built into those that the server needs.

use hookproof_model::{Input, Refusal, Secrets};
use serde_json::Value;

use super::run::Run;
use super::session::Session;

/// For the tool under audit.
pub fn inputs(
    mut all: Vec<Value>,
    run: &Run,
    session: &Session,
    secrets: &Secrets,
) -> Result<Vec<Input>, Refusal> {
    let first = run.first.as_ref().ok_or_else(|| Refusal::Denied("the tool was not called".into()))?;
    let now = session.resolved(&first.as_planned).map_err(Refusal::Other)?;
    for arguments in &mut all {
        restore_secrets(arguments, &first.arguments, secrets);
        renew_ids(arguments, &first.arguments, &now);
    }
    Ok(all.iter().map(|arguments| Input::tool(&run.tool, arguments)).collect())
}

/// After a reset, `setup` may have handed out other ids than those that a suite builds on.
fn renew_ids(arguments: &mut Value, old: &Value, new: &Value) {
    match arguments {
        _ if arguments == old => arguments.clone_from(new),
        Value::Object(members) => {
            members.iter_mut().for_each(|(key, member)| renew_ids(member, &old[key], &new[key]))
        }
        Value::Array(items) => {
            items.iter_mut().enumerate().for_each(|(at, item)| renew_ids(item, &old[at], &new[at]))
        }
        _ => {}
    }
}

/// A suite builds on arguments whose secrets are masked. The server gets them back, each in its own place.
fn restore_secrets(arguments: &mut Value, real: &Value, secrets: &Secrets) {
    match (arguments, real) {
        (Value::Object(members), Value::Object(real)) => {
            for (key, member) in members {
                real.get(key).into_iter().for_each(|real| restore_secrets(member, real, secrets));
            }
        }
        (Value::Array(items), Value::Array(real)) => {
            items.iter_mut().zip(real).for_each(|(item, real)| restore_secrets(item, real, secrets));
        }
        (Value::String(text), Value::String(real)) => {
            if let Some(masked) = secrets.masked_as_before(real) {
                *text = text.replace(&masked, real);
            }
        }
        (text, Value::Number(_))
            if text
                .as_str()
                .is_some_and(|text| secrets.masked_if_any(&real.to_string()).as_deref() == Some(text)) =>
        {
            text.clone_from(real);
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_secret_comes_back_only_where_it_was() {
        let secrets = Secrets::default();
        secrets.add("TOKEN", "s3cr3t-s3cr3t");
        secrets.add("PIN", "4829137");
        let real = json!({ "auth": ["Bearer s3cr3t-s3cr3t"], "pin": 4_829_137, "text": "a" });
        let mut sent = json!({ "auth": ["Bearer ${TOKEN} 2"], "pin": "${PIN}", "text": "${TOKEN}" });
        restore_secrets(&mut sent, &real, &secrets);
        assert_eq!(sent, json!({ "auth": ["Bearer s3cr3t-s3cr3t 2"], "pin": 4_829_137, "text": "${TOKEN}" }));
    }
}
