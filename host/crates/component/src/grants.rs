//! The kinds of grant, one row each. The module under `imports/` that serves a grant checks it.

use hookproof_config::Grants;
use hookproof_model::Refusal;
use serde_json::Value;
use url::Url;

pub struct Grant {
    /// Its key under `grants`.
    pub key: &'static str,
    /// Marks a component that has one of `imports`.
    pub badge: &'static str,
    pub imports: &'static [&'static str],
    pub items: fn(&Grants) -> Vec<String>,
    /// WASI cannot say that a grant is missing. These words in a failure point to it.
    pub signs: &'static [&'static str],
    pub hint: &'static str,
}

pub const ALL: &[Grant] = &[
    Grant {
        key: "read",
        badge: "reads-files",
        imports: &["wasi:filesystem/", "hookproof:audit/files@", "hookproof:audit/sqlite@"],
        items: |grants| grants.read.iter().map(|folder| folder.display().to_string()).collect(),
        signs: &[
            "no such file",
            "notfounderror",
            "no-entry",
            "not permitted",
            "not-permitted",
            "permission",
            "read-only",
            "capabilit",
        ],
        hint: "If that file is there: a component sees only the folders under `grants.read`, and cannot write to them or leave them.",
    },
    Grant {
        key: "http",
        badge: "network",
        imports: &["wasi:http/outgoing-handler@", "hookproof:audit/http@"],
        items: |grants| grants.http.clone(),
        signs: &[],
        hint: "",
    },
    Grant {
        key: "tcp",
        badge: "network",
        imports: &["wasi:sockets/", "hookproof:audit/tcp@"],
        items: |grants| grants.tcp.clone(),
        signs: &[],
        hint: "",
    },
    Grant {
        key: "env",
        badge: "reads-env",
        imports: &["wasi:cli/environment@", "hookproof:audit/environment@"],
        items: |grants| grants.env.clone(),
        signs: &["environ", "variable", "<frozen os>"],
        hint: "A component sees only the variables under `grants.env`.",
    },
    Grant {
        key: "tools",
        badge: "calls-tools",
        imports: &[
            "hookproof:audit/tools@",
            "hookproof:audit/experiments@",
            "hookproof:audit/series@",
            "hookproof:audit/server@",
        ],
        items: |grants| grants.tools.clone(),
        signs: &[],
        hint: "",
    },
];

/// Each with its kind.
pub fn items(grants: &Grants) -> impl Iterator<Item = (&'static str, String)> {
    ALL.iter().flat_map(|grant| (grant.items)(grants).into_iter().map(|item| (grant.key, item)))
}

pub fn denied(what: &str, key: &str, item: &str) -> Refusal {
    Refusal::Denied(format!(
        "{what} is not granted; to allow it, add {} to `grants.{key}`",
        Value::from(item)
    ))
}

/// For the host's `http` import and for `wasi:http`.
pub fn permit_url(grants: &Grants, url: &str) -> Result<Url, Refusal> {
    let url = Url::parse(url).map_err(|error| Refusal::Other(format!("that is not a URL: {error}")))?;
    let origin = url.origin().ascii_serialization();
    if grants.http.contains(&origin) {
        Ok(url)
    } else {
        Err(denied(&format!("a request to {origin}"), "http", &origin))
    }
}
