//! Snapshots every database of a Redis: each key's type and value, and whether it expires.
//!
//! Config: `host`, `port`, `user`, `password`, `authorities`, and `tls`, which is `off`, `require` or
//! `verify`. hookproof makes them from the user's `url`.

mod client;
mod values;

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use client::{Client, bytes, command, items, text};
use hookproof_guest::host::gaps;
use hookproof_guest::{Entry, Failure, Probe, Value, json};
use redis_protocol::resp2::types::OwnedFrame as Frame;

/// In a larger database, the keys of a prefix that has more than a few are summed up by the server.
const MOST_KEYS: i64 = 5000;
const FEW: usize = 50;
const TRIES: usize = 3;

#[derive(Default, PartialEq)]
struct Seen {
    entries: Vec<(String, String)>,
    /// Each place with its cause.
    gaps: Vec<(String, String)>,
}

/// How many keys have it, their digest, and the keys if they are few.
type Prefix = (usize, i64, Vec<Vec<u8>>);

pub struct Redis;

impl Probe for Redis {
    /// A transaction over all keys would stop the server, so it reads until nothing was written meanwhile.
    fn take(config: &Value) -> Result<Vec<Entry>, Failure> {
        let client = Client::connect(config)?;
        let (mut seen, mut is_consistent) = (None, false);
        for _ in 0..TRIES {
            let (before, now) = (writes_so_far(&client)?, Some(read_all(&client)?));
            // A user who may not count the writes reads twice.
            is_consistent = if before.is_some() { before == writes_so_far(&client)? } else { seen == now };
            seen = now;
            if is_consistent {
                break;
            }
        }
        let Seen { entries, gaps } = seen.unwrap_or_default();
        gaps.iter()
            .take(5)
            .for_each(|(place, why)| gaps::report(place, &format!("cannot read {place}: {why}")));
        if !is_consistent {
            gaps::report("", "Redis is written to faster than it can be read");
        }
        Ok(entries.into_iter().map(|(key, value)| Entry { key, value }).collect())
    }
}

fn writes_so_far(client: &Client) -> Result<Option<String>, Failure> {
    let counters = |info: String| info.lines().filter(|line| line.contains("_last_save")).collect();
    Ok(client.ask(command("INFO persistence", b""))?.ok().map(bytes).map(text).map(counters))
}

/// Messages that were published, settings, users and libraries of functions. An older server, or a user with few
/// rights, has none of them.
fn beside_the_keys(client: &Client) -> Result<Vec<(String, String)>, Failure> {
    let statistics = client.ask(command("INFO commandstats", b""))?.map(bytes).map(text).unwrap_or_default();
    let count = |line: &str| line.split_once("publish:calls=")?.1.split(',').next()?.parse::<u64>().ok();
    let mut entries =
        vec![("(messages published)".into(), statistics.lines().filter_map(count).sum::<u64>().to_string())];
    // They hold passwords. A part of a hash shows a change, and is too little to guess one by.
    for (key, words, per_item) in [("(settings)", "CONFIG GET *", 2), ("(users)", "ACL LIST", 1)] {
        if let Ok(frames) = client.ask(command(words, b""))?.map(items) {
            let texts = Vec::from_iter(frames.into_iter().map(bytes));
            let mut hasher = DefaultHasher::new();
            BTreeSet::from_iter(texts.chunks(per_item)).hash(&mut hasher);
            entries.push((key.into(), format!("h{:06x}", hasher.finish() >> 40)));
        }
    }
    for library in client.ask(command("FUNCTION LIST WITHCODE", b""))?.map(items).unwrap_or_default() {
        let mut fields = items(library).into_iter().map(bytes).map(text);
        entries.extend(fields.nth(1).map(|name| format!("(library {name})")).zip(fields.next_back()));
    }
    Ok(entries)
}

fn read_all(client: &Client) -> Result<Seen, Failure> {
    let mut seen = Seen { entries: beside_the_keys(client)?, gaps: Vec::new() };
    for number in 0.. {
        // A cluster, or a user who may not choose, has only the first.
        if client.ask(command(&format!("SELECT {number}"), b""))?.is_err() && number > 0 {
            break;
        }
        let prefix = if number == 0 { String::new() } else { format!("db{number}/") };
        let keys = match client.ask(command("DBSIZE", b""))? {
            Ok(Frame::Integer(0)) => continue,
            Ok(Frame::Integer(count)) if count > MOST_KEYS => sum_up(client, &prefix, &mut seen)?,
            _ => all_keys(client)?,
        };
        for keys in keys.chunks(100) {
            for (key, value) in keys.iter().zip(values::read(client, keys)?) {
                let key = format!("{prefix}{}", text(key.clone()));
                match value {
                    Ok(value) => seen.entries.push((key, value.to_string())),
                    Err(why) => seen.gaps.push((format!("the key {key}"), why)),
                }
            }
        }
    }
    Ok(seen)
}

/// Follows a cursor to its end. `page` gets what comes after the cursor in each answer.
fn scan(
    mut ask: impl FnMut(&[u8]) -> Result<Frame, Failure>,
    mut page: impl FnMut(Frame),
) -> Result<(), Failure> {
    let mut cursor = b"0".to_vec();
    loop {
        let mut parts = items(ask(&cursor)?).into_iter();
        cursor = parts.next().map(bytes).unwrap_or_default();
        parts.for_each(&mut page);
        if cursor == b"0" {
            return Ok(());
        }
    }
}

fn all_keys(client: &Client) -> Result<Vec<Vec<u8>>, Failure> {
    let mut keys = BTreeSet::new();
    let ask = |cursor: &[u8]| client.ask(command("SCAN KEY COUNT 1000", cursor))?.map_err(Failure::Other);
    scan(ask, |page| keys.extend(items(page).into_iter().map(bytes)))?;
    Ok(keys.into_iter().collect())
}

/// Adds an entry for each prefix with many keys, and returns the other keys.
fn sum_up(client: &Client, database: &str, seen: &mut Seen) -> Result<Vec<Vec<u8>>, Failure> {
    let ask = |cursor: &[u8]| {
        let run = |verb: &str| {
            let words =
                [verb.as_bytes(), include_bytes!("summary.lua"), b"0", cursor, FEW.to_string().as_bytes()]
                    .map(Vec::from);
            client.ask(words.into())
        };
        // The read-only form came with Redis 7.
        let answer = match run("EVAL_RO")? {
            Err(why) if why.contains("unknown command") => run("EVAL")?,
            answer => answer,
        };
        answer.map_err(|why| {
            Failure::Other(format!("over {MOST_KEYS} keys are summed up by a script, which failed: {why}"))
        })
    };
    let mut groups: BTreeMap<Vec<u8>, Prefix> = BTreeMap::new();
    scan(ask, |group| {
        if let Ok([prefix, Frame::Integer(count), Frame::Integer(digest), keys]) =
            <[Frame; 4]>::try_from(items(group))
        {
            let (total, sum, first) = groups.entry(bytes(prefix)).or_default();
            (*total, *sum) = (*total + count as usize, sum.wrapping_add(digest));
            first.extend(items(keys).into_iter().map(bytes).filter(|_| *total <= FEW));
        }
    })?;

    let mut keys = Vec::new();
    for (prefix, (count, digest, first)) in groups {
        if count <= FEW {
            keys.extend(first);
        } else {
            let summary = json!({ "keys": count, "digest": format!("h{digest:x}") });
            seen.entries.push((format!("{database}{}* (summary)", text(prefix)), summary.to_string()));
        }
    }
    Ok(keys)
}

hookproof_guest::export!(probe Redis);
