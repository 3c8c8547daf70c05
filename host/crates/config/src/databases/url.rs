//! Reads a database's URL, and makes its probe.

use std::collections::BTreeMap;
use std::path::Path;

use hookproof_model::{Address, Secrets, UserError};
use percent_encoding::percent_decode_str;
use serde_json::json;
use url::Url;

use crate::components::{Builtin, Grants, ProbeSpec};

#[derive(Clone, Debug, PartialEq)]
pub struct Database {
    pub kind: Builtin,
    /// By libpq's names: `host`, `port`, `user`, `password`, `dbname`, `sslmode` and `sslrootcert`.
    pub settings: BTreeMap<String, String>,
}

impl Database {
    /// Also reads such schemes as `postgresql+asyncpg`.
    pub fn of_url(text: &str) -> Option<Self> {
        let url = Url::parse(text.trim().trim_start_matches("jdbc:")).ok()?;
        let scheme = url.scheme().split('+').next()?;
        let kind = match scheme {
            "postgres" | "postgresql" => Builtin::Postgres,
            "redis" | "rediss" | "valkey" | "valkeys" => Builtin::Redis,
            "mysql" | "mysql2" | "mariadb" => Builtin::Mysql,
            // `mongodb+srv` names no host, but a record in DNS.
            "mongodb" if url.scheme() == scheme => Builtin::Mongodb,
            _ => return None,
        };
        let port = url.port().map(|port| port.to_string());
        let dbname = url.path().strip_prefix('/').filter(|_| kind != Builtin::Redis);
        let parts = [
            ("host", url.host_str()),
            ("port", port.as_deref()),
            ("user", Some(url.username())),
            ("password", url.password()),
            ("dbname", dbname),
            ("sslmode", ["rediss", "valkeys"].contains(&scheme).then_some("verify-full")),
        ];
        let decoded = |(name, part): (&str, Option<&str>)| {
            Some((name.into(), percent_decode_str(part?).decode_utf8_lossy().into()))
        };
        let mut settings: BTreeMap<String, String> = parts.into_iter().filter_map(decoded).collect();
        for (name, value) in url.query_pairs() {
            let (name, value) = match (&*name, &*value) {
                ("tls" | "ssl", "true") if kind == Builtin::Mongodb => ("sslmode", "verify-full"),
                ("tlsInsecure" | "tlsAllowInvalidCertificates", "true") => ("insecure", "true"),
                ("ssl_cert_reqs", "none") | ("ssl" | "tls", "true") | ("ssl-mode", "REQUIRED") => {
                    ("sslmode", "require")
                }
                ("ssl-mode", "DISABLED") => ("sslmode", "disable"),
                ("ssl-mode", "VERIFY_CA") => ("sslmode", "verify-ca"),
                ("ssl-mode", "VERIFY_IDENTITY") => ("sslmode", "verify-full"),
                ("ssl_ca_certs" | "ssl-ca" | "ssl_ca" | "tlsCAFile", file) => ("sslrootcert", file),
                other => other,
            };
            settings.insert(name.into(), value.into());
        }
        settings.retain(|_, value| !value.is_empty());
        Some(Self { kind, settings })
    }

    /// Fills in what PostgreSQL's own clients take from the environment.
    pub fn with_defaults(mut self, variable: impl Fn(&str) -> Option<String>) -> Self {
        if self.kind != Builtin::Postgres {
            return self;
        }
        let names = [
            ("host", "PGHOST"),
            ("port", "PGPORT"),
            ("user", "PGUSER"),
            ("user", "USER"),
            ("password", "PGPASSWORD"),
            ("dbname", "PGDATABASE"),
            ("sslmode", "PGSSLMODE"),
            ("sslrootcert", "PGSSLROOTCERT"),
        ];
        for (setting, name) in names {
            if let Some(value) = variable(name) {
                self.settings.entry(setting.into()).or_insert(value);
            }
        }
        self
    }

    fn get(&self, name: &str) -> Option<&str> {
        self.settings.get(name).map(String::as_str)
    }

    /// `None` for a unix socket, or a list of hosts.
    pub fn address(&self) -> Option<Address> {
        let port = self.get("port").unwrap_or(match self.kind {
            Builtin::Postgres => "5432",
            Builtin::Mysql => "3306",
            Builtin::Mongodb => "27017",
            _ => "6379",
        });
        let host = self.get("host").unwrap_or("localhost");
        if host.contains(['/', ',']) {
            return None;
        }
        Some(Address::new(host, port.parse().ok()?))
    }

    /// The built-in probe for a URL that the user gave.
    pub fn named(kind: Builtin, url: &str, folder: &Path, secrets: &Secrets) -> Result<ProbeSpec, UserError> {
        // One that is not percent-encoded may be why the URL cannot be read.
        let credentials =
            url.split_once("://").and_then(|(_, rest)| rest.rsplit_once('@')?.0.split_once(':'));
        secrets.add("password", credentials.unwrap_or_default().1);
        let database = Self::of_url(url).filter(|database| database.kind == kind).ok_or_else(|| {
            let help = format!(
                "write it as \"{}://USER:PASSWORD@HOST:PORT\", with odd characters percent-encoded",
                kind.name()
            );
            UserError::new(format!("this is not a {} URL", kind.name()), help)
        })?;
        database.with_defaults(|name| std::env::var(name).ok()).probe(folder, secrets)
    }

    /// It is granted the database's address. A file of authorities is relative to `folder`.
    pub fn probe(&self, folder: &Path, secrets: &Secrets) -> Result<ProbeSpec, UserError> {
        secrets.add("password", self.get("password").unwrap_or_default());
        let address = self.address().ok_or_else(|| {
            UserError::new(
                "the URL does not name one host and port",
                "the probe connects over TCP; write 127.0.0.1 for this machine",
            )
        })?;
        let tls = match (self.get("sslmode"), self.kind) {
            (Some("disable"), _) | (None, Builtin::Redis | Builtin::Mongodb) => "off",
            _ if self.get("insecure").is_some() => "require",
            (None | Some("allow" | "prefer"), _) => "prefer",
            // Given authorities, libpq checks the certificate under `require` too.
            (Some("require"), Builtin::Postgres) if self.get("sslrootcert").is_some() => "verify",
            (Some("require" | "no-verify"), _) => "require",
            (Some("verify-ca" | "verify-full"), _) => "verify",
            (Some(other), _) => {
                return Err(UserError::new(
                    format!("there is no sslmode `{other}`"),
                    "write disable, prefer, require or verify-full",
                ));
            }
        };
        let read = |file| {
            let unreadable = |error| {
                UserError::new(format!("cannot read the authorities in {file}: {error}"), "check the path")
            };
            std::fs::read_to_string(folder.join(file)).map_err(unreadable)
        };
        let authorities = self
            .get("sslrootcert")
            .filter(|file| tls == "verify" && *file != "system")
            .map(read)
            .transpose()?;
        let user = self.get("user").or(match self.kind {
            Builtin::Postgres => Some("postgres"),
            Builtin::Mysql => Some("root"),
            _ => None,
        });
        let dbname = if self.kind == Builtin::Postgres { self.get("dbname").or(user) } else { None };
        let mut config = json!({
            "host": address.host,
            "port": address.port,
            "user": user,
            "password": self.get("password"),
            "database": dbname,
            "tls": tls,
            "authorities": authorities,
        });
        if self.kind == Builtin::Mongodb {
            config["authSource"] = self.get("authSource").or(self.get("dbname")).into();
        }
        let grants = Grants {
            tcp: vec![address.to_string()],
            any_host_name: self.get("sslmode") != Some("verify-full"),
            ..Grants::default()
        };
        Ok(ProbeSpec { builtin: Some(self.kind), config: Some(config), grants, ..ProbeSpec::default() })
    }
}
