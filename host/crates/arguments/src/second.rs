//! The calls that make more of each thing after `setup`, and a reader's arguments for the second things.

use hookproof_model::setup::{self, SetupCall};
use hookproof_model::{Secrets, Tool, json};
use serde_json::Value;

use super::names::{Leaf, leaves, names_in, other, sent_by};

pub struct Second {
    /// For each call of `setup`, the calls to try in turn: for a second thing, and then for a third. So
    /// the second is neither the first nor the newest, and to select it is a change that lasts.
    pub setup: Vec<Vec<SetupCall>>,
    /// For the first things, and then for the second.
    pub arguments: Vec<Value>,
}

/// `tried` are arguments of `reader`. `None` if none of them name anything.
pub fn second(
    reader: &Tool,
    tried: &[Value],
    setup: &[SetupCall],
    tools: &[Tool],
    secrets: &Secrets,
) -> Option<Second> {
    let sent = sent_by(setup);
    let all_tried = Value::from(tried);
    // A later call may name under any key what an earlier one made.
    let names = &names_in(&sent, setup, &leaves(&all_tried));
    let round = |number| Round { number, setup, names, secrets };

    let mut firsts = Vec::new();
    let mut seconds = Vec::new();
    for first in tried {
        let second = round(1).renamed(first, reader.input_schema())?;
        if second != *first {
            firsts.push(first.clone());
            seconds.push(second);
        }
    }
    let mut more = Vec::new();
    for number in [1, 2] {
        for call in setup {
            more.push(round(number).tries(call, tools.iter().find(|tool| tool.name == call.tool)?)?);
        }
    }
    (!firsts.is_empty() && !more.is_empty())
        .then(|| Second { setup: more, arguments: [firsts, seconds].concat() })
}

/// One more run of `setup`.
struct Round<'a> {
    /// From 1.
    number: usize,
    setup: &'a [SetupCall],
    names: &'a [Leaf<'a>],
    secrets: &'a Secrets,
}

impl Round<'_> {
    /// With other names, and then with all values new, as an address or a port may have to be.
    fn tries(&self, call: &SetupCall, tool: &Tool) -> Option<Vec<SetupCall>> {
        let sent = Value::from(call.args.clone());
        let schema = tool.input_schema();
        let renamed = self.renamed(&sent, schema)?;
        let is_free = |leaf: &Leaf| {
            choices_with(schema, leaf.value).is_none() && sent.pointer(&leaf.pointer) == Some(leaf.value)
        };
        let all_new = self.changed(&renamed, leaves(&renamed).into_iter().filter(is_free).collect(), schema);
        let mut all = vec![renamed, all_new];
        all.dedup();
        all.iter()
            .map(|args| Some(SetupCall { tool: call.tool.clone(), args: args.as_object()?.clone() }))
            .collect()
    }

    /// They name this round's things.
    fn renamed(&self, arguments: &Value, schema: &Value) -> Option<Value> {
        let arguments = setup::renumbered(arguments, |index| Some(index + self.number * self.setup.len()))?;
        Some(self.changed(&arguments, names_in(&arguments, self.setup, self.names), schema))
    }

    fn changed(&self, arguments: &Value, places: Vec<Leaf>, schema: &Value) -> Value {
        places.into_iter().filter(|place| !place.is_secret(self.secrets)).fold(
            arguments.clone(),
            |arguments, Leaf { pointer, value, .. }| {
                let new = match choices_with(schema, value) {
                    Some(choices) => {
                        choices.iter().filter(|choice| *choice != value).nth(self.number - 1).cloned()
                    }
                    // Where the server counts ids up, each round's thing has the next.
                    None => (0..self.number).try_fold(value.clone(), |value, _| other(&value, 1)),
                };
                json::with(&arguments, &pointer, new.as_ref().unwrap_or(value))
            },
        )
    }
}

/// The first enum or constant, anywhere in the schema, that has the value.
fn choices_with<'a>(schema: &'a Value, value: &Value) -> Option<&'a [Value]> {
    let own = schema["enum"].as_array().map(Vec::as_slice).or(schema.get("const").map(std::slice::from_ref));
    let members = schema.as_object().into_iter().flat_map(|members| members.values());
    let mut inner = members.chain(schema.as_array().into_iter().flatten());
    own.filter(|choices| choices.contains(value))
        .or_else(|| inner.find_map(|inner| choices_with(inner, value)))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// The arguments of the further `setup` calls, and the reader's. Each tool takes two enums.
    fn second_of(setup: Value, tried: Value) -> Option<[Value; 2]> {
        let setup: Vec<SetupCall> = serde_json::from_value(setup).ok()?;
        let schema = json!({ "properties": { "env": { "enum": ["dev", "prod"] }, "rank": { "enum": ["low", "high"] } } });
        let tool =
            |name: &str| Tool { listing: json!({ "inputSchema": schema }).into(), ..Tool::unlisted(name) };
        let tools = Vec::from_iter(setup.iter().map(|call| tool(&call.tool)));
        let secrets = Secrets::default();
        secrets.add("PIN", "4829137");
        let Second { setup, arguments } = second(&tool("get"), tried.as_array()?, &setup, &tools, &secrets)?;
        Some([setup.iter().map(|calls| sent_by(calls)).collect(), arguments.into()])
    }

    #[test]
    fn the_second_things_build_on_each_other() {
        let setup = json!([
            { "tool": "create_board", "args": { "name": "x" } },
            { "tool": "add_card", "args": { "on": "x", "column": { "$setup": "/0/first" }, "board_id": 1, "label": "l" } },
        ]);
        let card = |name, board, id| json!([{ "on": name, "column": setup::reference(board, "/first"), "board_id": id, "label": name }]);
        assert_eq!(
            second_of(setup, json!([{ "card": "l" }])),
            Some([
                json!([[{ "name": "a" }], card("a", 2, 2), [{ "name": "b" }], card("b", 4, 3)]),
                json!([{ "card": "l" }, { "card": "a" }])
            ])
        );
    }

    #[test]
    fn other_values_change_only_at_the_second_try_and_an_enum_only_as_a_name() {
        let setup = json!([{ "tool": "deploy", "args": { "env": "dev", "port": 80, "rank": "low" } }]);
        let tries = |env, new| [80, new].map(|port| json!({ "env": env, "port": port, "rank": "low" }));
        assert_eq!(
            second_of(setup, json!([{ "env": "dev" }])),
            Some([
                json!([tries("prod", 81), tries("dev", 82)]),
                json!([{ "env": "dev" }, { "env": "prod" }])
            ])
        );
    }

    #[test]
    fn a_secret_stays_as_it_is() {
        let setup = json!([{ "tool": "create", "args": { "name": "x", "key": "4829137" } }]);
        let calls = ["a", "b"].map(|name| json!([{ "name": name, "key": "4829137" }]));
        assert_eq!(second_of(setup, json!([{ "name": "x" }])).map(|[calls, _]| calls), Some(json!(calls)));
    }

    #[test]
    fn only_arguments_that_name_something_are_tried() {
        let setup = json!([{ "tool": "new_session" }]);
        let [first, second] = [0, 1].map(|index| json!({ "in": setup::reference(index, "/id") }));
        assert_eq!(second_of(setup.clone(), json!([{ "limit": 5 }])), None);
        assert_eq!(second_of(setup, json!([{}, first])), Some([json!([[{}], [{}]]), json!([first, second])]));
    }
}
