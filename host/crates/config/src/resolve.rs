//! Finishes a well-typed config: expands variables, makes paths absolute, grants the built-in
//! probes what they name, and checks what a schema cannot.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use hookproof_model::json::rewrite_strings;
use hookproof_model::{Address, Context, Launch, Server, Service, UserError};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::components::{DatabaseConfig, FilesConfig, HttpConfig, ListedProbe, SqliteConfig, remote};
use super::databases::Database;
use super::expand::with_home;
use super::file::ServiceEntry;
use super::{Builtin, Config, Grants, ProbeSpec, Source, StateProbe, Variables, conform, servers};

pub fn resolve(
    config: &mut Config,
    source: &Source,
    context: &Context,
) -> Result<(Option<Server>, Vec<Service>), UserError> {
    let file = std::path::absolute(&source.path).unwrap_or_default();
    let resolver = Resolver { source, context, folder: file.parent().unwrap_or(&file) };

    if config.tool_filter.as_ref().is_some_and(Vec::is_empty) {
        return resolver.refuse(
            "/toolFilter",
            "`toolFilter` is empty, so nothing would be audited",
            "name some tools, or remove the key",
        );
    }
    let mut names = HashSet::new();
    for (index, entry) in config.probes.iter_mut().enumerate() {
        if !names.insert(entry.name.clone()) {
            return resolver.refuse(
                &format!("/probes/{index}/name"),
                &format!("`{}` has two entries", entry.name),
                "merge them",
            );
        }
        if let Some(bad) =
            entry.volatile.iter().position(|pointer| !pointer.is_empty() && !pointer.starts_with('/'))
        {
            let help =
                format!("write \"/{}\"", entry.volatile[bad].trim_start_matches("$.").replace('.', "/"));
            return resolver.refuse(
                &format!("/probes/{index}/volatile/{bad}"),
                "this is not a JSON pointer",
                &help,
            );
        }
        if let Some(probe) = &mut entry.state_probe {
            resolver.state_probe(probe, &format!("/probes/{index}/stateProbe"))?;
        }
    }
    if let Some(probe) = &mut config.state_probe {
        resolver.state_probe(probe, "/stateProbe")?;
    }
    for (index, spec) in config.components.iter_mut().enumerate() {
        let pointer = format!("/components/{index}");
        spec.suite = resolver.component(&spec.suite, spec.sha256.is_some(), &format!("{pointer}/suite"))?;
        resolver.grants(&mut spec.grants, &pointer)?;
        resolver.expand_all(&mut spec.config, &pointer)?;
    }
    let service = |(index, entry)| resolver.service(entry, &format!("/services/{index}"));
    let services = config.services.iter().enumerate().map(service).collect::<Result<_, _>>()?;
    Ok((
        config.server.take().map(|entry| servers::resolve(entry, "/server", source, context)).transpose()?,
        services,
    ))
}

struct Resolver<'a> {
    source: &'a Source,
    context: &'a Context,
    folder: &'a Path,
}

impl Resolver<'_> {
    fn refuse<T>(&self, pointer: &str, cause: &str, help: &str) -> Result<T, UserError> {
        Err(self.source.error_at(pointer, cause.into(), help.into()))
    }

    fn expand(&self, text: &str, pointer: &str) -> Result<String, UserError> {
        let mut unset = Vec::new();
        let expanded =
            with_home(&Variables::default().expand(text, self.context.console.secrets(), &mut unset));
        unset.first().map_or(Ok(expanded), |name| Err(servers::unset_variable(name, pointer, self.source)))
    }

    fn expand_all(&self, config: &mut Option<Value>, pointer: &str) -> Result<(), UserError> {
        let mut outcome = Ok(());
        if let Some(config) = config {
            rewrite_strings(config, &format!("{pointer}/config"), &mut |pointer, text| match self
                .expand(text, pointer)
            {
                Ok(expanded) => *text = expanded,
                Err(error) => outcome = Err(error),
            });
        }
        outcome
    }

    fn path(&self, path: &Path, pointer: &str) -> Result<PathBuf, UserError> {
        Ok(path_clean::clean(self.folder.join(self.expand(&path.to_string_lossy(), pointer)?)))
    }

    fn component(&self, place: &Path, is_pinned: bool, pointer: &str) -> Result<PathBuf, UserError> {
        let expanded = PathBuf::from(self.expand(&place.to_string_lossy(), pointer)?);
        match remote(&expanded) {
            None => Ok(path_clean::clean(self.folder.join(expanded))),
            Some(_) if is_pinned => Ok(expanded),
            Some(_) => self.refuse(
                pointer,
                "a component from the network needs a `sha256`",
                "remove this entry, and let `hookproof add` write it",
            ),
        }
    }

    fn address(&self, text: &str, pointer: &str) -> Result<Address, UserError> {
        match Address::parse(&self.expand(text, pointer)?) {
            Some(address) => Ok(address),
            None => self.refuse(pointer, "this is not a host and a port", "write it as \"127.0.0.1:5432\""),
        }
    }

    fn service(&self, entry: &ServiceEntry, pointer: &str) -> Result<Service, UserError> {
        let expand =
            |(index, word): (usize, &String)| self.expand(word, &format!("{pointer}/command/{index}"));
        let mut args = entry.command.iter().enumerate().map(expand).collect::<Result<Vec<_>, _>>()?;
        self.context.console.secrets().add_arguments(&args);
        let program = args.drain(..1.min(args.len())).collect();
        let cwd = std::env::current_dir().map_err(UserError::no_working_directory)?;
        let ready = self.address(&entry.ready, &format!("{pointer}/ready"))?;
        Ok(Service { launch: Launch { program, args, cwd, ..Launch::default() }, ready })
    }

    fn state_probe(&self, probe: &mut StateProbe, pointer: &str) -> Result<(), UserError> {
        match probe {
            StateProbe::Mode(_) => Ok(()),
            StateProbe::One(spec) => self.probe(spec, pointer),
            StateProbe::Many(listed) => {
                listed.iter_mut().enumerate().try_for_each(|(index, probe)| match probe {
                    ListedProbe::One(spec) => self.probe(spec, &format!("{pointer}/{index}")),
                    ListedProbe::Mode(_) => Ok(()),
                })
            }
        }
    }

    fn probe(&self, spec: &mut ProbeSpec, pointer: &str) -> Result<(), UserError> {
        let kinds =
            [spec.tool.is_some(), spec.resource.is_some(), spec.builtin.is_some(), spec.component.is_some()];
        if kinds.into_iter().filter(|given| *given).count() != 1 {
            let cause = "a state probe needs exactly one of `tool`, `resource`, `builtin` and `component`";
            return self.refuse(pointer, cause, "for several probes, give a list");
        }
        self.expand_all(&mut spec.config, pointer)?;
        self.grants(&mut spec.grants, pointer)?;
        if let Some(component) = &mut spec.component {
            *component = self.component(component, spec.sha256.is_some(), &format!("{pointer}/component"))?;
        }
        spec.builtin.map_or(Ok(()), |builtin| self.builtin(builtin, spec, &format!("{pointer}/config")))
    }

    fn builtin(&self, builtin: Builtin, spec: &mut ProbeSpec, pointer: &str) -> Result<(), UserError> {
        let config = spec.config.take().unwrap_or_else(|| json!({}));
        let watched = |path: &String| {
            let path = path_clean::clean(self.folder.join(path));
            if !path.exists() {
                self.context.console.warn(&format!(
                    "{}: {} does not exist yet",
                    self.source.value_at(pointer).position(),
                    path.display()
                ));
            }
            path
        };
        spec.config = Some(match builtin {
            Builtin::Files => {
                let FilesConfig { paths, ignore } = self.typed(config, pointer)?;
                spec.grants.read = paths.iter().map(watched).collect();
                json!({ "paths": spec.grants.read, "ignore": ignore })
            }
            Builtin::Sqlite => {
                let SqliteConfig { path } = self.typed(config, pointer)?;
                spec.grants.read = vec![watched(&path)];
                json!({ "path": spec.grants.read[0] })
            }
            Builtin::Http => {
                let HttpConfig { url, headers } = self.typed(config, pointer)?;
                let located = |error: UserError| {
                    self.source.error_at(&format!("{pointer}/url"), error.cause, error.help)
                };
                servers::http_endpoint(&url, headers.clone(), false, Default::default())
                    .map_err(located)?
                    .hide_in(self.context.console.secrets());
                spec.grants.http.push(servers::web_url(&url)?.origin().ascii_serialization());
                json!({ "url": url, "headers": headers })
            }
            Builtin::Postgres | Builtin::Redis | Builtin::Mysql | Builtin::Mongodb => {
                let DatabaseConfig { url } = self.typed(config, pointer)?;
                let named = Database::named(builtin, &url, self.folder, self.context.console.secrets());
                *spec = named.map_err(|error| {
                    self.source.error_at(&format!("{pointer}/url"), error.cause, error.help)
                })?;
                return Ok(());
            }
        });
        Ok(())
    }

    fn typed<T: JsonSchema + DeserializeOwned>(
        &self,
        mut config: Value,
        pointer: &str,
    ) -> Result<T, UserError> {
        conform::part_to_schema::<T>(&mut config, pointer, self.source, Some(&*self.context.console))?;
        serde_json::from_value(config)
            .or_else(|error| self.refuse(pointer, &error.to_string(), "correct the probe's `config`"))
    }

    fn grants(&self, grants: &mut Grants, pointer: &str) -> Result<(), UserError> {
        for (index, folder) in grants.read.iter_mut().enumerate() {
            *folder = self.path(folder, &format!("{pointer}/grants/read/{index}"))?;
        }
        for (index, address) in grants.tcp.iter_mut().enumerate() {
            *address = self.address(address, &format!("{pointer}/grants/tcp/{index}"))?.to_string();
        }
        for (index, origin) in grants.http.iter_mut().enumerate() {
            let pointer = format!("{pointer}/grants/http/{index}");
            *origin = servers::origin(&self.expand(origin, &pointer)?)
                .map_err(|error| self.source.error_at(&pointer, error.cause, error.help))?;
        }
        Ok(())
    }
}
