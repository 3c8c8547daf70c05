//! The `data-flow` suite finds its marker through the probes.

use super::*;

fn finds(database: Database, seed: &str, statement: &str, place: &str) {
    let it = taking_text(writer("it", database.steps(statement)));
    let run = database.audit(seed, it, json!({}), &["--isolate", "--suite", "data-flow"]);
    run.finds("it", "data-flow", "WARN", &["DATA-001"]).says(place);
}

cases! { finds:
    #[ignore = "needs Redis and bubblewrap"]
    in_a_key(redis::database(), "", "rpush turns '{{arg:text}}'", "redis turns");
    #[ignore = "needs PostgreSQL and bubblewrap"]
    in_a_row(postgres::database("trust"), "'CREATE TABLE turns (body bytea)'", "\"INSERT INTO turns VALUES ('{{arg:text}}')\"", "postgres turns[");
}
