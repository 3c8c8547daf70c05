//! `probe`, `inspect` and `explain`: what a component shows or says of itself, with no server.

use std::path::Path;

use anyhow::{Result, anyhow, bail};
use hookproof_component::{
    Access, Binary, Kind, Manifest, Needs, Probe, Runs, Runtime, Suite, builtin_names,
};
use hookproof_config::databases::Database;
use hookproof_config::{Builtin, Grants, Loaded, ProbeSpec};
use hookproof_judge::{Selection, Suites, codes};
use hookproof_model::{Context, Rule, UserError};
use serde_json::Value;

/// A file of that name comes before a built-in.
pub async fn binary_at(path: &Path, context: &Context) -> Result<Binary> {
    match path.to_str().filter(|_| !path.is_file()).and_then(Binary::builtin) {
        Some(builtin) => Ok(builtin),
        None => Binary::load(path, None, context).await,
    }
}

/// The entries of one snapshot, with their secrets masked.
pub async fn snapshot(
    path: &Path,
    config: &Value,
    grants: Grants,
    context: &Context,
) -> Result<Vec<(String, String)>> {
    let binary = binary_at(path, context).await?;
    let database =
        Builtin::DATABASES.into_iter().find(|kind| binary.is_builtin && kind.name() == binary.name);
    let spec = match database.zip(config["url"].as_str()) {
        Some((kind, url)) => Database::named(kind, url, ".".as_ref(), context.console.secrets())?,
        None => ProbeSpec { config: Some(config.clone()), grants, ..ProbeSpec::default() },
    };
    let probe = Probe::load(&Runtime::new(context), binary, spec.config.as_ref(), spec.grants).await?;
    context.console.progress(0, 0, "");
    let (snapshot, gaps) = match probe.take(Access::default()).await {
        Ok(taken) => taken,
        Err(cause) => bail!(UserError::new(
            format!("the probe failed: {cause}"),
            if cause.contains("grant") || cause.contains("`config`") {
                "here, grants are given with --read, --http, --tcp and --env, and the config with --config"
            } else {
                "fix that in the probe, and build it again"
            }
        )),
    };
    let (entries, unread) = hookproof_system::entries(&snapshot, &context.limits);
    gaps.iter().chain(&unread).for_each(|gap| context.console.warn(&gap.cause));
    let secrets = context.console.secrets();
    Ok(entries.iter().map(|(key, value)| (secrets.masked(key), secrets.masked(value))).collect())
}

/// A component, and all that it says of itself.
pub struct Described {
    pub binary: Binary,
    pub kind: Kind,
    /// A suite's.
    pub manifest: Option<Manifest>,
}

impl Described {
    pub async fn of(binary: Binary, context: &Context) -> Result<Self> {
        let (kind, mut manifest) = (binary.kind().unwrap_or(Kind::Probe), None);
        binary.require(kind)?;
        if kind == Kind::Suite {
            let suite = Suite::load(&Runtime::new(context), binary.clone(), None, Grants::default()).await?;
            manifest =
                Some(suite.manifest.map_err(|cause| anyhow!("the suite has no usable manifest: {cause}"))?);
        }
        context.console.progress(0, 0, "");
        Ok(Self { binary, kind, manifest })
    }

    /// The evidence that a suite reads.
    pub fn needs(&self) -> Vec<&'static str> {
        let all = [
            (Needs::CALLS, "calls"),
            (Needs::STATE, "state"),
            (Needs::EXPERIMENTS, "experiments"),
            (Needs::EVENT, "event"),
            (Needs::TOOL_MOD, "tool-mod"),
        ];
        let is_needed = |(need, _): &(Needs, _)| {
            self.manifest.as_ref().is_some_and(|manifest| manifest.needs.contains(*need))
        };
        let on_hooks = self.manifest.iter().flat_map(|manifest| &manifest.evidence).map(|kind| kind.name());
        all.into_iter().filter(is_needed).map(|(_, name)| name).chain(on_hooks).collect()
    }

    pub fn badges(&self) -> Vec<&'static str> {
        let mut badges = self.binary.badges();
        badges.extend(self.needs().contains(&"experiments").then_some("calls-tools"));
        badges.extend(self.needs().contains(&"firing").then_some("runs-hooks"));
        badges.into_iter().collect()
    }
}

/// The codes of one suite, or of one part of the host.
pub struct Chapter {
    pub name: String,
    pub description: String,
    pub rules: Vec<Rule>,
}

pub async fn builtin_chapters(context: &Context) -> Result<Vec<Chapter>> {
    let mut all =
        chapters(&Loaded::default(), builtin_names(Kind::Suite).map(String::from).collect(), context).await?;
    let wiring = hookproof_hooks::lint::rules();
    let of_the_host = [
        ("calls", "The host adds these to any suite", &codes::ALL[..]),
        ("wiring", "`hookproof hooks` gives these, on how a hook is wired up", &wiring[..]),
        ("test", "`hookproof test` gives these, on a case", &hookproof_judge::cases::CODES[..]),
        (
            "session",
            "`hookproof session` gives these, and those of growth, on a hook",
            &hookproof_judge::session::CODES[..],
        ),
        ("history", "`hookproof history` gives these, on a hook", &hookproof_judge::history::CODES[..]),
    ];
    all.extend(of_the_host.map(|(name, what, rules)| Chapter {
        name: name.into(),
        description: what.into(),
        rules: rules.to_vec(),
    }));
    Ok(all)
}

pub async fn chapters(loaded: &Loaded, names: Vec<String>, context: &Context) -> Result<Vec<Chapter>> {
    let selection = Selection {
        names,
        has_event: true,
        is_mod: true,
        occasion: Some(Runs::OnHooks),
        ..Selection::default()
    };
    let chapter = |manifest: &Manifest| Chapter {
        name: manifest.name.clone(),
        description: format!("{} (weight {})", manifest.description, manifest.weight),
        rules: manifest.rules.clone(),
    };
    Ok(Suites::load(&Runtime::new(context), loaded, &selection).await?.manifests().map(chapter).collect())
}
