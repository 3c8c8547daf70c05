//! Where in a file each part of its JSON value stands.

use std::collections::HashMap;
use std::ops::Range;

/// The bytes of each key and each value, by JSON pointer.
#[derive(Debug, Default)]
pub struct Spans {
    pub keys: HashMap<String, Range<usize>>,
    pub values: HashMap<String, Range<usize>>,
}
