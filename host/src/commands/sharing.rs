//! `add` and `update`: what they would write into the config. The caller asks first.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, bail};
use hookproof_component::{Binary, Declaration, Kind, grants, plain_pin};
use hookproof_config::{self as config, Edited, Grants, Loaded, Source, Text, pins, shown, write_whole};
use hookproof_judge::refuse_builtin_names;
use hookproof_model::{Context, Rule, UserError};
use serde_json::{Value, json};

use super::components::Described;

/// A new text for the config.
pub struct Proposal {
    pub component: Described,
    /// What the person should know before they agree.
    pub notes: Vec<String>,
    source: Source,
    text: String,
}

impl Proposal {
    pub fn diff(&self) -> String {
        Edited::with_text(&self.source, self.text.clone()).diff()
    }

    pub fn write(&self, context: &Context) -> Result<()> {
        self.component.binary.keep(context);
        if self.source.path.exists() {
            Edited::with_text(&self.source, self.text.clone()).write()
        } else {
            write_whole(&self.source.path, &self.text, false)
                .with_context(|| format!("cannot write {}", shown(&self.source.path)))
        }
    }
}

fn read(file: &Path, context: &mut Context) -> Result<(config::Config, Source)> {
    let Loaded { config, source, .. } = Loaded::read_without_server(file, context)?;
    match source {
        Some(source) if !source.has("/mcpServers") => Ok((config, source)),
        _ => {
            bail!(UserError::new(format!("{} is not hookproof's config", shown(file)), "leave out --config"))
        }
    }
}

/// Relative to the config if it lies near that, so that the config works in any checkout.
fn as_written(path: &Path, folder: &Path) -> String {
    let near = folder.ancestors().zip(["", "..", "../.."]).filter(|(above, _)| above.parent().is_some());
    let relative =
        near.filter_map(|(above, up)| Some(Path::new(up).join(path.strip_prefix(above).ok()?))).next();
    Some(relative.as_deref().unwrap_or(path).to_string_lossy())
        .filter(|text| !text.is_empty())
        .map_or(".".into(), Into::into)
}

fn absolute(path: &Path) -> Result<PathBuf> {
    Ok(path_clean::clean(std::path::absolute(path)?))
}

/// An error for a suite that every audit would refuse.
async fn usable(binary: Binary, context: &Context) -> Result<Described> {
    let component = Described::of(binary, context).await?;
    if let Some(manifest) = &component.manifest {
        refuse_builtin_names(&component.binary.name, &manifest.name, &manifest.rules)?;
    }
    Ok(component)
}

/// `given` are the grants that the user names, and `settings` is the component's `config`.
pub async fn add(
    place: &Path,
    given: &Grants,
    settings: Option<Value>,
    file: &Path,
    context: &mut Context,
) -> Result<Proposal> {
    let (config, source) = if file.exists() {
        read(file, context)?
    } else {
        (
            Default::default(),
            Source::parse_json(file, Text { content: "{}\n".into(), was_utf8: true }, &context.limits)?.0,
        )
    };
    let folder = absolute(&file.with_file_name("."))?;
    let (place, written) = match config::remote(place) {
        Some(address) => (place.to_owned(), address.to_owned()),
        None => (absolute(place)?, as_written(&absolute(place)?, &folder)),
    };
    if let Some(entry) = pins::entries(&config).iter().find(|entry| entry.place == place) {
        bail!(source.error_at(
            &entry.pointer,
            "the config has this component already".into(),
            "edit that entry. `hookproof update` pins its newest version".into()
        ));
    }
    let component = usable(Binary::load(&place, None, context).await?, context).await?;
    let declaration = component.binary.declaration.as_ref();
    if let Some((kind, item)) = declaration.and_then(|declaration| declaration.exceeded_by(given)) {
        bail!(UserError::new(
            format!("{} does not declare `{kind}` {item}", component.binary.name),
            format!("leave out that --{kind}")
        ));
    }

    let mut granted = BTreeMap::<&str, Vec<String>>::new();
    let named =
        declaration.into_iter().flat_map(Declaration::named).map(|(kind, item)| (kind, item.to_owned()));
    let chosen = grants::items(given)
        .map(|(kind, item)| (kind, if kind == "read" { as_written(item.as_ref(), &folder) } else { item }));
    // The user's items of a kind take the place of the component's own, so a grant can be narrowed.
    let chosen = Vec::from_iter(chosen);
    for (kind, item) in
        named.filter(|(kind, _)| chosen.iter().all(|(other, _)| other != kind)).chain(chosen.clone())
    {
        granted.entry(kind).or_default().push(item);
    }
    let lacking = declaration
        .into_iter()
        .flat_map(|declaration| declaration.0.keys())
        .filter(|kind| !granted.contains_key(kind.as_str()));
    let lacking = lacking
        .map(|kind| format!("It gets no `{kind}` grant. Name one with --{kind}, or later under `grants`."));
    let missing = given.read.iter().filter(|folder| !folder.exists());
    let notes = granted
        .iter()
        .map(|(kind, items)| format!("It gets {kind} {}.", items.join(", ")))
        .chain(lacking)
        .chain(missing.map(|folder| format!("There is no {} yet.", shown(folder))))
        .collect();

    let mut entry = json!({ if component.kind == Kind::Suite { "suite" } else { "component" }: written, "sha256": component.binary.sha256 });
    if !granted.is_empty() {
        entry["grants"] = json!(granted);
    }
    if let Some(settings) = settings {
        entry["config"] = settings;
    }
    let text = match component.kind {
        Kind::Suite => pins::with_suite(&source, &entry)?,
        Kind::Probe => pins::with_probe(&source, config.state_probe.as_ref(), &entry)?,
    };
    Ok(Proposal { component, notes, source, text })
}

/// The pointer and the place of each pinned component whose place holds `wanted`.
pub fn pinned(wanted: Option<&str>, file: &Path, context: &mut Context) -> Result<Vec<(String, String)>> {
    let (config, _) = read(file, context)?;
    let name = |place: &Path| {
        config::remote(place)
            .map_or_else(|| shown(place), |address| context.console.secrets().masked(address))
    };
    let all = pins::entries(&config)
        .into_iter()
        .filter(|entry| entry.sha256.is_some())
        .map(|entry| (entry.pointer, name(entry.place)));
    let found = Vec::from_iter(all.filter(|(_, name)| wanted.is_none_or(|wanted| name.contains(wanted))));
    if found.is_empty() {
        let which =
            wanted.map(|wanted| format!(" with `{wanted}` in its path or address")).unwrap_or_default();
        bail!(UserError::new(
            format!("{} pins no component{which}", shown(file)),
            "`hookproof add` pins one"
        ));
    }
    Ok(found)
}

/// `None` if the entry's component is still the one that is pinned.
pub async fn update(pointer: &str, file: &Path, context: &mut Context) -> Result<Option<Proposal>> {
    let (config, source) = read(file, context)?;
    let entry = pins::entries(&config)
        .into_iter()
        .find(|entry| entry.pointer == pointer)
        .context("the config has changed meanwhile")?;
    let binary = Binary::load(entry.place, None, context).await?;
    let pin = plain_pin(entry.sha256.unwrap_or_default());
    if binary.sha256 == pin {
        return Ok(None);
    }
    binary.require(if pointer.starts_with("/components") { Kind::Suite } else { Kind::Probe })?;
    let component = usable(binary, context).await?;
    let old = match Binary::kept(entry.place, &pin, context) {
        Some(kept) => Some(kept),
        None => Binary::load(entry.place, Some(&pin), context).await.ok(),
    };
    let old = match old {
        Some(old) => Described::of(old, context).await.ok(),
        None => None,
    };
    let mut notes = changes(old.as_ref().map(wishes), wishes(&component));
    notes.extend(old.iter().flat_map(|old| changed_codes(old, &component)));

    let new = component.binary.declaration.as_ref();
    let before = old.as_ref().and_then(|old| old.binary.declaration.as_ref());
    let indexed = grants::ALL.iter().flat_map(|grant| {
        (grant.items)(entry.grants).into_iter().enumerate().map(|(index, item)| (grant.key, index, item))
    });
    let removed = indexed
        .filter(|(kind, _, item)| new.is_some_and(|new| !new.allows(kind, item)))
        .map(|(kind, index, _)| (kind, index));
    // What the pinned version may have wanted, and was not given, stays out.
    let is_given = |(kind, item): &(&str, &str)| {
        grants::items(entry.grants).any(|given| (given.0, given.1) == (*kind, config::with_home(item)))
    };
    let lacking = new.into_iter().flat_map(Declaration::named).filter(|wanted| !is_given(wanted));
    let (added, withheld): (Vec<_>, Vec<_>) =
        lacking.partition(|(kind, item)| before.is_some_and(|before| !before.allows(kind, item)));
    notes.extend(withheld.iter().map(|(kind, item)| format!("It is still not granted {kind} {item}.")));
    if new.is_none() && before.is_some() {
        notes.push("It no longer declares its grants, and keeps those that it has.".into());
    }
    let text = pins::repinned(&source, pointer, &component.binary.sha256, &Vec::from_iter(removed), &added)?;
    Ok(Some(Proposal { component, notes, source, text }))
}

/// All that it asks for, each with its reason.
fn wishes(component: &Described) -> Vec<(String, &str)> {
    let grants = match &component.binary.declaration {
        Some(declaration) => declaration.in_words(),
        None => component
            .binary
            .badges()
            .into_iter()
            .map(|badge| (badge.into(), "guessed from its imports, since it declares nothing"))
            .collect(),
    };
    let needs = component.needs().into_iter().map(|need| {
        (
            format!("the evidence `{need}`"),
            if need == "experiments" {
                "so it can call your tools"
            } else {
                hookproof_component::Evidence::named(need)
                    .map_or("its manifest needs it", |kind| kind.in_words())
            },
        )
    });
    let weight = component.manifest.iter().map(|manifest| {
        (format!("to run as `{}`, weight {}", manifest.name, manifest.weight), manifest.description.as_str())
    });
    grants.into_iter().chain(needs).chain(weight).collect()
}

fn changes(old: Option<Vec<(String, &str)>>, new: Vec<(String, &str)>) -> Vec<String> {
    let unknown =
        old.is_none().then(|| "The pinned version is not at hand, so this is all that it wants.".to_owned());
    let old = old.unwrap_or_default();
    let lacks = |list: &[(String, &str)], what: &String| list.iter().all(|(other, _)| other != what);
    let more = new
        .iter()
        .filter(|(what, _)| lacks(&old, what))
        .map(|(what, why)| format!("It now wants {what}: {why}"));
    let fewer = old
        .iter()
        .filter(|(what, _)| lacks(&new, what))
        .map(|(what, _)| format!("It no longer wants {what}."));
    let lines = Vec::from_iter(unknown.into_iter().chain(more).chain(fewer));
    if lines.is_empty() { vec!["It wants what it wanted before.".into()] } else { lines }
}

fn changed_codes(old: &Described, new: &Described) -> Vec<String> {
    let rules = |component: &Described| {
        component.manifest.iter().flat_map(|manifest| manifest.rules.clone()).collect::<Vec<_>>()
    };
    let (old, new) = (rules(old), rules(new));
    let only_in = |these: &[Rule], others: &[Rule], verb: &str| {
        let alone = these.iter().filter(|rule| others.iter().all(|other| other.code != rule.code));
        Vec::from_iter(alone.map(|rule| format!("It {verb} reports {}: {}", rule.code, rule.title)))
    };
    [only_in(&new, &old, "now"), only_in(&old, &new, "no longer")].concat()
}
