//! Runs queries, and gives their rows as text.

use hookproof_guest::tcp::Connection;
use hookproof_guest::{Failure, Value};

use crate::sign_in::sign_in;
use crate::wire::{Fields, Wire};

const QUIT: u8 = 1;
const QUERY: u8 = 3;

/// `None` is NULL.
pub type Row = Vec<Option<String>>;

pub struct Client(Wire);

impl Client {
    pub fn connect(config: &Value) -> Result<Self, Failure> {
        let mut wire = Wire::new(Connection::open(config)?);
        sign_in(&mut wire, config)?;
        Ok(Self(wire))
    }

    /// The inner error is the database's own, after which the connection can go on.
    pub fn try_query(&mut self, sql: &str) -> Result<Result<Vec<Row>, String>, Failure> {
        self.0.send_command(QUERY, sql)?;
        match self.0.receive()? {
            Ok(first) if first.first() == Some(&0) => return Ok(Ok(Vec::new())),
            Ok(_number_of_columns) => {}
            Err(why) => return Ok(Err(why)),
        }
        let (mut rows, mut is_past_the_columns) = (Vec::new(), false);
        loop {
            let message = match self.0.receive()? {
                Ok(message) => message,
                Err(why) => return Ok(Err(why)),
            };
            let is_an_end = message.first() == Some(&0xfe) && message.len() < 9;
            match (is_an_end, is_past_the_columns) {
                (true, true) => return Ok(Ok(rows)),
                (true, false) => is_past_the_columns = true,
                (false, true) => rows.push(row_in(&message)?),
                (false, false) => {}
            }
        }
    }

    pub fn query(&mut self, sql: &str) -> Result<Vec<Row>, Failure> {
        self.try_query(sql)?.map_err(Failure::Other)
    }

    /// Keeps the database from logging a lost connection.
    pub fn close(mut self) -> Result<(), Failure> {
        self.0.send_command(QUIT, "")
    }
}

fn row_in(message: &[u8]) -> Result<Row, Failure> {
    let (mut fields, mut row) = (Fields(message), Row::new());
    while !fields.0.is_empty() {
        row.push(fields.value()?.map(|bytes| String::from_utf8_lossy(bytes).into()));
    }
    Ok(row)
}
