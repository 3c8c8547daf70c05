//! Snapshots every database of a MongoDB that the user may see: collections, indexes, documents and users.
//!
//! Config: `host`, `port`, `user`, `password`, `authSource`, `authorities`, and `tls`, which is `off`, `require` or
//! `verify`. hookproof makes them from the user's `url`.

mod bson;
mod client;

use client::Client;
use hookproof_guest::host::gaps;
use hookproof_guest::{Entry, Failure, Probe, Value, json};

/// A larger collection is summed up by the server, so that no snapshot holds its documents.
const MOST_DOCUMENTS: f64 = 5000.0;
const MOST_BYTES: f64 = (2 << 20) as f64;
const TRIES: usize = 4;
const SYSTEM_DATABASES: [&str; 3] = ["admin", "config", "local"];

#[derive(Default, PartialEq)]
struct Seen {
    entries: Vec<(String, String)>,
    /// Each place with its cause.
    gaps: Vec<(String, String)>,
}

pub struct MongoDb;

impl Probe for MongoDb {
    /// A lone server has no transactions, so it reads until it has seen the same twice.
    fn take(config: &Value) -> Result<Vec<Entry>, Failure> {
        let client = Client::connect(config)?;
        let (mut seen, mut is_consistent) = (read_all(&client)?, false);
        for _ in 1..TRIES {
            let earlier = std::mem::replace(&mut seen, read_all(&client)?);
            is_consistent = earlier == seen;
            if is_consistent {
                break;
            }
        }
        for (place, why) in seen.gaps.iter().take(5) {
            gaps::report(place, &format!("cannot read {place}: {why}"));
        }
        if !is_consistent {
            gaps::report("", "MongoDB is written to faster than it can be read");
        }
        Ok(seen.entries.into_iter().map(|(key, value)| Entry { key, value }).collect())
    }
}

fn names_in(list: &Value) -> impl Iterator<Item = &str> {
    list.as_array().into_iter().flatten().filter_map(|item| item["name"].as_str())
}

fn read_all(client: &Client) -> Result<Seen, Failure> {
    let mut seen = Seen::default();
    // A user who may not list the others may not change them either.
    let users =
        client.run("admin", "usersInfo", json!({ "forAllDBs": true }), Value::Null)?.unwrap_or_default();
    for user in users["users"].as_array().into_iter().flatten() {
        seen.entries
            .push((format!("user {}", user["_id"].as_str().unwrap_or_default()), user["roles"].to_string()));
    }
    let listing = json!({ "nameOnly": true, "authorizedDatabases": true });
    let databases = client.run("admin", "listDatabases", 1.into(), listing)?.map_err(Failure::Other)?;
    for database in names_in(&databases["databases"]).filter(|name| !SYSTEM_DATABASES.contains(name)) {
        match client.list(database, "listCollections", 1.into(), Value::Null)? {
            Ok(mut collections) => {
                collections.sort_by_key(|collection| collection["name"].to_string());
                collections
                    .iter()
                    .try_for_each(|collection| read_collection(client, database, collection, &mut seen))?;
            }
            Err(why) => seen.gaps.push((format!("the database {database}"), why)),
        }
    }
    Ok(seen)
}

fn read_collection(client: &Client, database: &str, listed: &Value, seen: &mut Seen) -> Result<(), Failure> {
    let name = listed["name"].as_str().unwrap_or_default();
    // Views and time series are listed by their own names too, and the profile is a log of the probe's own reading.
    if name.starts_with("system.") && name != "system.js" {
        return Ok(());
    }
    let label = format!("{database}.{name}");
    let kind = listed["type"].as_str().unwrap_or_default().to_uppercase();
    seen.entries.push((label.clone(), format!("CREATE {kind} {}", listed["options"])));
    if kind == "VIEW" {
        return Ok(());
    }
    for index in client.list(database, "listIndexes", name.into(), Value::Null)?.unwrap_or_default() {
        let key = format!("index {} on {label}", index["name"].as_str().unwrap_or_default());
        seen.entries.push((key, format!("CREATE INDEX {index}")));
    }
    match documents(client, database, name)? {
        Ok(found) => seen
            .entries
            .extend(found.into_iter().map(|(key, value)| (label.clone() + &key, value.to_string()))),
        Err(why) => seen.gaps.push((format!("the collection {label}"), why)),
    }
    Ok(())
}

/// Each with the end of its key. The inner error says why the server does not show them.
fn documents(
    client: &Client,
    database: &str,
    name: &str,
) -> Result<Result<Vec<(String, Value)>, String>, Failure> {
    let sizes = match client.run(database, "collStats", name.into(), Value::Null)? {
        Ok(sizes) => sizes,
        Err(why) => return Ok(Err(why)),
    };
    if sizes["count"].as_f64() > Some(MOST_DOCUMENTS) || sizes["size"].as_f64() > Some(MOST_BYTES) {
        let hashes = client.run(database, "dbHash", 1.into(), json!({ "collections": [name] }))?;
        return Ok(hashes.and_then(|hashes| {
            let digest =
                hashes["collections"][name].as_str().ok_or("it is too large to list, and has no digest")?;
            Ok(vec![(
                " (summary)".into(),
                json!({ "count": sizes["count"], "digest": format!("h{digest}") }),
            )])
        }));
    }
    let keyed = |document: Value| {
        let id = &document["_id"];
        (format!("[{}]", id.as_str().map_or_else(|| id.to_string(), String::from)), document)
    };
    let found = client.list(database, "find", name.into(), json!({ "batchSize": 1000 }))?;
    Ok(found.map(|documents| documents.into_iter().map(keyed).collect()))
}

hookproof_guest::export!(probe MongoDb);
