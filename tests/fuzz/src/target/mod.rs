#[path = "../../../../host/src/target/lines.rs"]
mod lines;

#[path = "../../../../host/src/target/mcp"]
pub mod mcp {
    mod answer;
    pub mod events;
    mod frame;
    pub mod tap;
}
