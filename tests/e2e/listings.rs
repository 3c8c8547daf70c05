//! Odd listings and schemas, and the arguments that are made from them.

use crate::support::*;

fn taking(schema: Value) -> Value {
    reader("odd", json!({})).with(json!({ "inputSchema": schema }))
}

/// The schema of an object with one required member, `value`.
fn needing(value: Value) -> Value {
    json!({ "type": "object", "properties": { "value": value }, "required": ["value"] })
}

fn gets_valid_arguments(schema: Value) {
    let (scratch, server) = (Scratch::new(), Server::of([taking(schema.clone())]).logged());
    let runs = [(); 2].map(|()| scratch.check(&server, json!({}), &[]));
    runs[0].passes("odd", "idempotency");
    let arguments = &runs[0].tool("odd")["args"];
    assert!(jsonschema::is_valid(&schema, arguments), "{arguments}");
    assert_eq!(scratch.calls("odd"), vec![arguments.clone(); 12], "the same on every run");
}

cases! { gets_valid_arguments:
    bounds(needing(json!({ "type": "integer", "exclusiveMinimum": 40, "maximum": 60, "multipleOf": 7 })));
    a_pattern(needing(json!({ "type": "string", "pattern": "^[A-Z]{3}-[0-9]{4}$" })));
    an_enum(needing(json!({ "enum": ["red", "green"] })));
    unique_items(needing(json!({ "type": "array", "items": { "type": "string" }, "minItems": 3, "uniqueItems": true })));
    all_of(json!({ "type": "object", "allOf": [needing(json!({ "type": "string" })), { "required": ["more"] }] }));
    one_of(needing(json!({ "oneOf": [{ "type": "string", "minLength": 12 }, { "type": "boolean" }] })));
    a_local_reference(needing(json!({ "$ref": "#/$defs/size" })).with(json!({ "$defs": { "size": { "const": 9 } } })));
    a_recursion_that_can_end(needing(json!({ "type": "array", "items": { "$ref": "#" } })));
}

#[test]
fn a_made_up_host_cannot_exist() {
    let server = Server::of([taking(needing(json!({ "type": "string", "format": "uri" })))]);
    let run = Scratch::new().check(&server, json!({}), &[]);
    assert!(run.tool("odd")["args"]["value"].as_str().unwrap().contains(".invalid"), "{run}");
}

fn costs_only_that_tool(schema: Value) {
    let scratch = Scratch::new();
    let run = scratch.check(&Server::of([taking(schema), steady()]).logged(), json!({}), &[]);
    run.finds("odd", "idempotency", "INDETERMINATE", &["CALL-002"]).passes("steady", "idempotency");
    assert!(scratch.calls("odd").is_empty());
}

cases! { costs_only_that_tool:
    a_schema_that_is_text(json!("see the manual"));
    a_dangling_reference(needing(json!({ "$ref": "#/$defs/absent" })));
    a_recursion_without_end(needing(json!({ "$ref": "#" })));
    absurd_min_items(needing(json!({ "type": "array", "minItems": 4_000_000_000_u64 })));
    bounds_that_nothing_meets(needing(json!({ "type": "integer", "minimum": 5, "maximum": 1 })));
}

#[test]
fn no_reference_is_fetched() {
    let scratch = Scratch::new();
    let schemas = scratch.listen(&Server::of([]).logged());
    let remote = needing(json!({ "$ref": schemas.url }));
    let promising =
        reader("promises", json!({ "result": { "content": [], "structuredContent": { "value": 1 } } }));
    let server = Server::of([taking(remote.clone()), promising.with(json!({ "outputSchema": remote }))]);
    let run = scratch.check(&server, json!({}), &[]);
    run.finds("odd", "idempotency", "INDETERMINATE", &["CALL-002"]).passes("promises", "idempotency");
    assert!(scratch.logged("http").is_empty());
}

#[test]
fn a_tool_with_no_schema_is_called_with_no_arguments() {
    let bare = json!({ "name": "bare", "annotations": { "readOnlyHint": true } });
    let run = Scratch::new().check(&Server::of([bare]), json!({}), &[]);
    run.passes("bare", "idempotency").says("inputSchema");
    assert_eq!(run.tool("bare")["args"], json!({}));
}

#[test]
fn duplicate_and_nameless_entries_are_dropped() {
    let server = Server::of([steady(), json!({ "description": "no name" }), json!(7), steady()]);
    let run = Scratch::new().check(&server, json!({}), &[]);
    assert_eq!(run.exits(0).says("more than once").tool_names(), ["steady"]);
}
