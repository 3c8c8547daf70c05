//! The handshake: TLS, and the proof of a password.

use hookproof_guest::host::random;
use hookproof_guest::{Failure, Value, required_text};
use rsa::pkcs8::DecodePublicKey;
use rsa::rand_core::{self, CryptoRng, RngCore};
use rsa::{Oaep, RsaPublicKey};
use sha1::Sha1;
use sha2::{Digest, Sha256};

use crate::wire::{Fields, Wire, broken};

const TLS: u32 = 1 << 11;
/// Long passwords, protocol 4.1, transactions, the newer sign-in, and its plugins.
const CAPABILITIES: u32 = 1 | 1 << 9 | 1 << 13 | 1 << 15 | 1 << 19;
const UTF8MB4: u8 = 45;

const OK: u8 = 0;
const MORE: u8 = 1;
const OTHER_METHOD: u8 = 0xfe;
const ASK_FOR_KEY: u8 = 2;
const IS_CACHED: u8 = 3;
const IS_NOT_CACHED: u8 = 4;

struct Greeting {
    capabilities: u32,
    nonce: Vec<u8>,
}

impl Greeting {
    fn parse(message: &[u8]) -> Result<Self, Failure> {
        let mut fields = Fields(message);
        if fields.number(1)? != 10 {
            return Err(broken());
        }
        let _version = fields.terminated();
        let _connection_id = fields.bytes(4)?;
        let start = &fields.bytes(9)?[..8];
        let capabilities = fields.number(2)? as u32;
        let _status_and_reserved = fields.bytes(16)?;
        Ok(Self { capabilities, nonce: [start, fields.terminated()].concat() })
    }
}

pub fn sign_in(wire: &mut Wire, config: &Value) -> Result<(), Failure> {
    let Greeting { capabilities, mut nonce } = Greeting::parse(&wire.receive()?.map_err(Failure::Other)?)?;
    let uses_tls = config["tls"] != "off" && capabilities & TLS != 0;
    if !uses_tls && config["tls"] != "off" && config["tls"] != "prefer" {
        return Err(Failure::Other("the URL demands TLS, and the database has none".into()));
    }
    let ours = if uses_tls { CAPABILITIES | TLS } else { CAPABILITIES };
    let start = [&ours.to_le_bytes()[..], &(1u32 << 30).to_le_bytes(), &[UTF8MB4], &[0; 23]].concat();
    if uses_tls {
        wire.send(&start)?;
        wire.connection.start_tls(config)?;
    }

    // The server names another method if the user has one.
    let (user, password) = (required_text(config, "user")?, config["password"].as_str().unwrap_or_default());
    let method = b"caching_sha2_password";
    let first = proof(method, password, &nonce)?;
    wire.send(&[&start, user.as_bytes(), &[0, first.len() as u8], &first, method, &[0]].concat())?;
    let plain = [password.as_bytes(), &[0]].concat();
    loop {
        match wire.receive()?.map_err(Failure::Other)?.as_slice() {
            [OK, ..] => return Ok(()),
            [OTHER_METHOD, rest @ ..] => {
                let mut fields = Fields(rest);
                let method = fields.terminated();
                nonce = fields.terminated().into();
                wire.send(&proof(method, password, &nonce)?)?;
            }
            [MORE, IS_CACHED] => {}
            [MORE, IS_NOT_CACHED] if uses_tls => wire.send(&plain)?,
            [MORE, IS_NOT_CACHED] => wire.send(&[ASK_FOR_KEY])?,
            [MORE, key @ ..] => wire.send(&encrypted(&xor(&plain, &nonce), key).ok_or_else(broken)?)?,
            _ => return Err(broken()),
        }
    }
}

fn proof(method: &[u8], password: &str, nonce: &[u8]) -> Result<Vec<u8>, Failure> {
    match method {
        _ if password.is_empty() => Ok(Vec::new()),
        b"mysql_native_password" => {
            let hash = Sha1::digest(password);
            Ok(xor(&hash, &Sha1::new_with_prefix(nonce).chain_update(Sha1::digest(hash)).finalize()))
        }
        b"caching_sha2_password" => {
            let hash = Sha256::digest(password);
            Ok(xor(&hash, &Sha256::new_with_prefix(Sha256::digest(hash)).chain_update(nonce).finalize()))
        }
        other => Err(Failure::Other(format!(
            "the database asks for a sign-in by {}, which the probe does not speak",
            other.escape_ascii()
        ))),
    }
}

fn xor(bytes: &[u8], key: &[u8]) -> Vec<u8> {
    bytes.iter().zip(key.iter().cycle()).map(|(byte, key)| byte ^ key).collect()
}

fn encrypted(message: &[u8], pem: &[u8]) -> Option<Vec<u8>> {
    let key = RsaPublicKey::from_public_key_pem(str::from_utf8(pem).ok()?.trim()).ok()?;
    key.encrypt(&mut HostRandom, Oaep::new::<Sha1>(), message).ok()
}

struct HostRandom;

impl RngCore for HostRandom {
    fn next_u32(&mut self) -> u32 {
        random::next() as u32
    }

    fn next_u64(&mut self) -> u64 {
        random::next()
    }

    fn fill_bytes(&mut self, bytes: &mut [u8]) {
        rand_core::impls::fill_bytes_via_next(self, bytes);
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), rand_core::Error> {
        self.fill_bytes(bytes);
        Ok(())
    }
}

impl CryptoRng for HostRandom {}
