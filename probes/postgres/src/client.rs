//! Signs in to PostgreSQL, and runs simple queries.

use bytes::BytesMut;
use fallible_iterator::FallibleIterator;
use hookproof_guest::tcp::Connection;
use hookproof_guest::{Failure, Value, required_text};
use postgres_protocol::authentication::md5_hash;
use postgres_protocol::authentication::sasl::{ChannelBinding, SCRAM_SHA_256, ScramSha256};
use postgres_protocol::message::backend::{ErrorResponseBody, Message};
use postgres_protocol::message::frontend;

/// Its columns as text. NULL is empty.
pub type Row = Vec<String>;

pub struct Client {
    connection: Connection,
    received: BytesMut,
}

fn broken(error: impl std::fmt::Display) -> Failure {
    Failure::Other(format!("the answer is not PostgreSQL's: {error}"))
}

fn message_of(error: &ErrorResponseBody) -> String {
    let field = error.fields().find(|field| Ok(field.type_() == b'M')).ok().flatten();
    field.map(|field| String::from_utf8_lossy(field.value_bytes()).into()).unwrap_or_default()
}

impl Client {
    pub fn connect(config: &Value) -> Result<Self, Failure> {
        let mut client = Self { connection: Connection::open(config)?, received: BytesMut::new() };
        if config["tls"] != "off" {
            client.send(|out| {
                frontend::ssl_request(out);
                Ok(())
            })?;
            if client.connection.receive()? == b"S" {
                client.connection.start_tls(config)?;
            } else if config["tls"] != "prefer" {
                return Err(Failure::Other(
                    "the URL's `sslmode` demands TLS, and the database has none".into(),
                ));
            }
        }
        let (user, database) = (required_text(config, "user")?, required_text(config, "database")?);
        let parameters = [
            ("user", user),
            ("database", database),
            ("application_name", "hookproof"),
            ("client_encoding", "UTF8"),
        ];
        client.send(|out| frontend::startup_message(parameters, out))?;
        client.sign_in(user, config["password"].as_str())?;
        Ok(client)
    }

    fn sign_in(&mut self, user: &str, password: Option<&str>) -> Result<(), Failure> {
        let password = || {
            password.map(str::as_bytes).ok_or_else(|| {
                Failure::Other("the database asks for a password, and the URL has none".into())
            })
        };
        let mut scram = None;
        loop {
            match (self.next()?, &mut scram) {
                (Message::ReadyForQuery(_), None) => return Ok(()),
                (Message::ErrorResponse(error), _) => return Err(Failure::Other(message_of(&error))),
                (Message::AuthenticationCleartextPassword, _) => {
                    let password = password()?;
                    self.send(|out| frontend::password_message(password, out))?;
                }
                (Message::AuthenticationMd5Password(body), _) => {
                    let hash = md5_hash(user.as_bytes(), password()?, body.salt());
                    self.send(|out| frontend::password_message(hash.as_bytes(), out))?;
                }
                (Message::AuthenticationSasl(_), scram) => {
                    let scram = scram.insert(ScramSha256::new(password()?, ChannelBinding::unsupported()));
                    self.send(|out| frontend::sasl_initial_response(SCRAM_SHA_256, scram.message(), out))?;
                }
                (Message::AuthenticationSaslContinue(body), Some(scram)) => {
                    scram.update(body.data()).map_err(broken)?;
                    self.send(|out| frontend::sasl_response(scram.message(), out))?;
                }
                (Message::AuthenticationSaslFinal(body), Some(exchange)) => {
                    exchange.finish(body.data()).map_err(broken)?;
                    scram = None;
                }
                (
                    Message::AuthenticationOk
                    | Message::ParameterStatus(_)
                    | Message::BackendKeyData(_)
                    | Message::NoticeResponse(_),
                    None,
                ) => {}
                _ => {
                    return Err(Failure::Other(
                        "the database asks for a sign-in other than by password".into(),
                    ));
                }
            }
        }
    }

    /// The inner error is the database's own, after which the connection can go on.
    pub fn try_query(&mut self, sql: &str) -> Result<Result<Vec<Row>, String>, Failure> {
        self.send(|out| frontend::query(sql, out))?;
        let mut outcome = Ok(Vec::new());
        loop {
            let message = self.next().map_err(|lost| outcome.clone().err().map_or(lost, Failure::Other))?;
            match (message, &mut outcome) {
                (Message::ReadyForQuery(_), _) => return Ok(outcome),
                (Message::ErrorResponse(error), _) => outcome = Err(message_of(&error)),
                (Message::DataRow(row), Ok(rows)) => {
                    let text = |range: Option<_>| {
                        Ok(String::from_utf8_lossy(&row.buffer()[range.unwrap_or(0..0)]).into())
                    };
                    rows.push(row.ranges().map(text).collect().map_err(broken)?);
                }
                _ => {}
            }
        }
    }

    pub fn query(&mut self, sql: &str) -> Result<Vec<Row>, Failure> {
        self.try_query(sql)?.map_err(Failure::Other)
    }

    /// Keeps the database from logging a lost connection.
    pub fn close(self) -> Result<(), Failure> {
        self.send(|out| {
            frontend::terminate(out);
            Ok(())
        })
    }

    fn send(&self, write: impl FnOnce(&mut BytesMut) -> std::io::Result<()>) -> Result<(), Failure> {
        let mut out = BytesMut::new();
        write(&mut out).map_err(|error| Failure::BadConfig(error.to_string()))?;
        self.connection.send(&out)
    }

    fn next(&mut self) -> Result<Message, Failure> {
        loop {
            // Another protocol's text reads as a message of some gigabytes.
            if self.received.get(1).is_some_and(|size| *size >= 16) {
                return Err(broken("it is too long"));
            }
            match Message::parse(&mut self.received).map_err(broken)? {
                Some(message) => return Ok(message),
                None => self.received.extend_from_slice(&self.connection.receive()?),
            }
        }
    }
}

/// SCRAM needs a nonce, and this target has no source of its own.
#[cfg(target_arch = "wasm32")]
#[expect(unsafe_code, reason = "getrandom finds its backend by this name")]
#[unsafe(no_mangle)]
unsafe extern "Rust" fn __getrandom_v03_custom(
    start: *mut u8,
    length: usize,
) -> Result<(), getrandom::Error> {
    for offset in 0..length {
        // SAFETY: getrandom passes a buffer of `length` bytes.
        unsafe { start.add(offset).write(hookproof_guest::host::random::next() as u8) };
    }
    Ok(())
}
