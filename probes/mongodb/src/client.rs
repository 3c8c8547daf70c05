//! Signs in to MongoDB, and runs commands.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use hmac::{Hmac, KeyInit, Mac};
use hookproof_guest::host::random;
use hookproof_guest::tcp::Connection;
use hookproof_guest::{Failure, Value, json};
use sha2::{Digest, Sha256};

use crate::bson;

const OP_MSG: u32 = 2013;
/// The header, the flags, and the kind of the one section.
const BEFORE_THE_BODY: usize = 21;
const LONGEST_MESSAGE: usize = 48_000_000;

fn broken() -> Failure {
    Failure::Other("the answer is not that of MongoDB".into())
}

pub struct Client(Connection);

impl Client {
    pub fn connect(config: &Value) -> Result<Self, Failure> {
        let client = Self(Connection::open(config)?);
        if config["tls"] != "off" {
            client.0.start_tls(config)?;
        }
        if let Some((user, password)) = config["user"].as_str().zip(config["password"].as_str()) {
            client.sign_in(config["authSource"].as_str().unwrap_or("admin"), user, password)?;
        }
        Ok(client)
    }

    /// The inner error is the server's own, after which the connection can go on.
    pub fn run(
        &self,
        database: &str,
        name: &str,
        value: Value,
        options: Value,
    ) -> Result<Result<Value, String>, Failure> {
        let (database, any_member) = (Value::from(database), json!({ "mode": "primaryPreferred" }));
        let options = options.as_object().into_iter().flatten().map(|(key, option)| (key.as_str(), option));
        let members = [(name, &value), ("$db", &database), ("$readPreference", &any_member)];
        let body = bson::encode(members.into_iter().chain(options).collect());
        let header = [(BEFORE_THE_BODY + body.len()) as u32, 1, 0, OP_MSG, 0].map(u32::to_le_bytes).concat();
        self.0.send(&[&header[..], &[0], &body].concat())?;

        let mut received = Vec::new();
        loop {
            match received.first_chunk().map(|length| u32::from_le_bytes(*length) as usize) {
                Some(length) if length > LONGEST_MESSAGE => return Err(broken()),
                Some(length) if received.len() >= length => break,
                _ => received.extend(self.0.receive()?),
            }
        }
        let answer = received.get(BEFORE_THE_BODY..).and_then(bson::decode).ok_or_else(broken)?;
        Ok(match answer["ok"].as_f64() {
            Some(1.0) => Ok(answer),
            _ => Err(answer["errmsg"].as_str().unwrap_or("it gives no reason").into()),
        })
    }

    /// All the documents of a command that answers with a cursor.
    pub fn list(
        &self,
        database: &str,
        name: &str,
        value: Value,
        options: Value,
    ) -> Result<Result<Vec<Value>, String>, Failure> {
        let mut documents = Vec::new();
        let mut answer = self.run(database, name, value, options)?;
        loop {
            let mut cursor = match answer {
                Ok(mut answer) => answer["cursor"].take(),
                Err(why) => return Ok(Err(why)),
            };
            for key in ["firstBatch", "nextBatch"] {
                documents.append(cursor[key].as_array_mut().unwrap_or(&mut Vec::new()));
            }
            let collection = cursor["ns"].as_str().and_then(|namespace| namespace.split_once('.'));
            let Some((_, collection)) = collection.filter(|_| cursor["id"] != 0) else {
                return Ok(Ok(documents));
            };
            answer =
                self.run(database, "getMore", cursor["id"].clone(), json!({ "collection": collection }))?;
        }
    }

    /// SCRAM-SHA-256, as in RFC 5802. The server's own proof is not checked, since nothing is written to it.
    fn sign_in(&self, database: &str, user: &str, password: &str) -> Result<(), Failure> {
        let refused = |why| Failure::Other(format!("the sign-in by SCRAM-SHA-256 was refused: {why}"));
        let user = user.replace('=', "=3D").replace(',', "=2C");
        let first = format!("n={user},r={:x}{:x}", random::next(), random::next());
        let start = json!({
            "mechanism": "SCRAM-SHA-256",
            "payload": { "$binary": format!("n,,{first}") },
            "options": { "skipEmptyExchange": true },
        });
        let answer = self.run(database, "saslStart", 1.into(), start)?.map_err(refused)?;
        let last = last_message(&first, &answer["payload"], password).ok_or_else(broken)?;
        let end = json!({ "conversationId": { "$numberInt": answer["conversationId"] }, "payload": { "$binary": last } });
        self.run(database, "saslContinue", 1.into(), end)?.map(drop).map_err(refused)
    }
}

fn last_message(first: &str, challenge: &Value, password: &str) -> Option<String> {
    let challenge = String::from_utf8(STANDARD.decode(challenge["$binary"].as_str()?).ok()?).ok()?;
    let field = |start: &str| challenge.split(',').find_map(|field| field.strip_prefix(start));
    let (salt, rounds) = (STANDARD.decode(field("s=")?).ok()?, field("i=")?.parse().ok()?);
    let salted = pbkdf2::pbkdf2_hmac_array::<Sha256, 32>(password.as_bytes(), &salt, rounds);
    let sign = |key: &[u8], text: &str| {
        Some(Hmac::<Sha256>::new_from_slice(key).ok()?.chain_update(text).finalize().into_bytes())
    };

    let (key, start) = (sign(&salted, "Client Key")?, format!("c=biws,r={}", field("r=")?));
    let signature = sign(&Sha256::digest(key), &format!("{first},{challenge},{start}"))?;
    let proof = Vec::from_iter(key.iter().zip(signature).map(|(key, signature)| key ^ signature));
    Some(format!("{start},p={}", STANDARD.encode(proof)))
}
