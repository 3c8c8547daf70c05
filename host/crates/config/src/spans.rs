//! Where in a file each part of its JSON value stands.

use std::collections::HashMap;
use std::ops::Range;

use hookproof_model::json;
use jsonc_parser::ast;
use jsonc_parser::common::Ranged;

/// The bytes of each key and each value, by JSON pointer.
#[derive(Debug, Default)]
pub struct Spans {
    pub keys: HashMap<String, Range<usize>>,
    pub values: HashMap<String, Range<usize>>,
}

pub fn collect_spans(tree: &ast::Value, pointer: String, spans: &mut Spans) {
    match tree {
        ast::Value::Object(object) => {
            for property in &object.properties {
                let below = json::pointer_to(&pointer, property.name.as_str());
                spans.keys.insert(below.clone(), property.name.start()..property.name.end());
                collect_spans(&property.value, below, spans);
            }
        }
        ast::Value::Array(array) => {
            for (index, element) in array.elements.iter().enumerate() {
                collect_spans(element, json::pointer_to(&pointer, index), spans);
            }
        }
        _ => {}
    }
    spans.values.insert(pointer, tree.start()..tree.end());
}
