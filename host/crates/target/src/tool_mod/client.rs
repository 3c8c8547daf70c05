//! Sets up a throwaway Claude Code: an empty home, no credentials, the driver and the mod.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use hookproof_config::{Source, layout};
use hookproof_model::{Context, Launch, RealPath, ToolMod, UserError, text};
use serde_json::{Map, Value, json};

const DRIVER: [(&str, &str); 3] = [
    (".claude-plugin/plugin.json", include_str!("../../driver/.claude-plugin/plugin.json")),
    ("hooks/hooks.json", include_str!("../../driver/hooks/hooks.json")),
    ("hooks/register.ts", include_str!("../../driver/hooks/register.ts")),
];
/// All of hookproof's own environment that the client gets. Windows starts nothing without the last three.
const PASSED_ON: [&str; 6] = ["PATH", "LANG", "TZ", "SystemRoot", "ComSpec", "PATHEXT"];
pub const INSPECT_INSTEAD: &str = "`hookproof inspect DIR` shows what a mod can reach, and needs no client";

pub struct Client {
    /// The plugin's name.
    pub name: String,
    pub root: PathBuf,
    program: PathBuf,
    options: Map<String, Value>,
}

impl Client {
    pub fn for_mod(tool_mod: &ToolMod, context: &Context) -> Result<Self> {
        let (root, name, manifest) = read_manifest(&tool_mod.dir, context)?;
        let wanted = tool_mod.claude.clone().unwrap_or_else(|| "claude".into());
        let Ok(program) = which::which(&wanted) else {
            let cause =
                format!("a mod is audited in Claude Code, and `{}` cannot be found or run", wanted.display());
            bail!(UserError::new(
                cause,
                format!("install it, or name it with --claude PATH. {INSPECT_INSTEAD}")
            ));
        };
        let declared = manifest["userConfig"].as_object().cloned().unwrap_or_default();
        let mut options = Map::new();
        for (key, text) in &tool_mod.options {
            let Some(option) = declared.get(key) else {
                bail!(UserError::new(
                    format!("the mod has no option `{key}`"),
                    text::suggest(key, declared.keys().map(String::as_str))
                ))
            };
            if option["sensitive"] == true {
                context.console.secrets().add(key, text);
            }
            let is_text =
                option["type"] != "number" && option["type"] != "boolean" && option["multiple"] != true;
            let parsed: Option<Value> = if is_text { None } else { serde_json::from_str(text).ok() };
            options.insert(key.clone(), parsed.unwrap_or_else(|| text.as_str().into()));
        }
        let is_missing = |(key, option): &(&String, &Value)| {
            option["required"] == true && option.get("default").is_none() && !options.contains_key(*key)
        };
        if let Some((key, _)) = declared.iter().find(is_missing) {
            bail!(UserError::new(
                format!("the mod needs the option `{key}`"),
                format!("pass --option {key}=VALUE")
            ));
        }
        Ok(Self { name, root, program: std::path::absolute(program)?, options })
    }

    /// `folder` is the scratch folder, as the client will see it.
    pub fn launch(&self, folder: &Path) -> Result<Launch> {
        let path = |name: &str| folder.join(name).to_string_lossy().into_owned();
        let mut env: BTreeMap<String, String> =
            PASSED_ON.iter().filter_map(|name| Some(((*name).into(), std::env::var(name).ok()?))).collect();
        let homes = [
            ("HOME", "home"),
            ("USERPROFILE", "home"),
            ("CLAUDE_CONFIG_DIR", "home/.claude"),
            ("TMPDIR", "tmp"),
            ("CLAUDE_CODE_TMPDIR", "tmp"),
        ];
        env.extend(homes.map(|(name, place)| (name.into(), path(place))));
        env.extend(
            ["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "DISABLE_AUTOUPDATER"]
                .map(|name| (name.into(), "1".into())),
        );
        // The working directory's own hooks and servers are not what is being audited, and must not run.
        let flags = "-p /hookproof-drive --no-session-persistence --setting-sources user --strict-mcp-config --plugin-dir";
        let args = flags
            .split(' ')
            .map(String::from)
            .chain([path("driver"), "--plugin-dir".into(), self.root.to_string_lossy().into()])
            .collect();
        Ok(Launch {
            program: self.program.to_string_lossy().into(),
            args,
            provided_env: env,
            clear_env: true,
            cwd: std::env::current_dir().map_err(UserError::no_working_directory)?,
            ..Launch::default()
        })
    }

    /// Fills the scratch folder. `address` says where hookproof listens.
    pub fn write_files(&self, folder: &Path, address: &Value) -> Result<()> {
        let settings =
            json!({ "pluginConfigs": { format!("{}@inline", self.name): { "options": self.options } } });
        let generated = [
            (
                "driver/hooks/bridge.ts".to_owned(),
                format!("export const BRIDGE = {address}\nexport const AUDITED = {}\n", json!(self.name)),
            ),
            ("home/.claude/settings.json".to_owned(), settings.to_string()),
        ];
        for (name, text) in DRIVER
            .map(|(name, text)| (format!("driver/{name}"), text.to_owned()))
            .into_iter()
            .chain(generated)
        {
            let path = folder.join(name);
            std::fs::create_dir_all(path.parent().unwrap_or(folder))?;
            std::fs::write(path, text)?;
        }
        ["tmp", "home/.claude/plugins/store"]
            .iter()
            .try_for_each(|name| std::fs::create_dir_all(folder.join(name)))?;
        Ok(())
    }
}

/// The mod's absolute folder, its name and its manifest.
fn read_manifest(dir: &Path, context: &Context) -> Result<(PathBuf, String, Value)> {
    let path = dir.join(layout::MANIFEST);
    if !path.is_file() {
        bail!(UserError::new(
            format!("{} is no plugin: it has no .claude-plugin/plugin.json", dir.display()),
            "name the plugin's own folder"
        ));
    }
    let (source, manifest) = Source::read_json(&path, &context.limits)?;
    let Some(name) = manifest["name"].as_str() else {
        bail!(source.error_at("", "the plugin has no `name`".into(), "add one".into()))
    };
    Ok((dir.real_path()?, name.into(), manifest))
}

/// Where a mod keeps state inside the throwaway home, each with the names there that are the client's own.
pub fn stores(folder: &Path) -> Vec<(PathBuf, &'static [&'static str])> {
    vec![
        (folder.join("home/.claude/plugins/store"), &["*_builtin-*"]),
        (folder.join("home"), &[".claude", ".claude.json*", ".cache"]),
    ]
}
