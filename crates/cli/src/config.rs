//! claude-handoff's config file. Flags win, and a bad file or key is a warning.

use handoff_core::{Env, hosts};
use serde_json::Value;

use crate::system::tell;

/// There is deliberately no key that turns redaction off.
#[derive(Default)]
pub struct Config {
    pub llm: Option<String>,
    pub model: Option<String>,
    pub focus: Option<String>,
    pub output: Option<String>,
    pub fit: Option<usize>,
    pub max_chars: Option<usize>,
    pub include_tools: bool,
    pub include_sidechains: bool,
    pub anonymize: bool,
    pub full: bool,
}

/// `32k`, `1.5m` or `80,000`.
pub fn amount(typed: &str) -> Result<usize, String> {
    let typed = typed.trim().to_lowercase().replace(['_', ','], "");
    let (digits, scale) = [("k", 1e3), ("m", 1e6)]
        .into_iter()
        .find_map(|(suffix, scale)| Some((typed.strip_suffix(suffix)?, scale)))
        .unwrap_or((&typed, 1.0));
    let number = digits.parse::<f64>().ok().map(|number| number * scale).filter(|number| number.is_finite() && *number >= 1.0);
    number.map(|number| number as usize).ok_or_else(|| "expected a positive number such as 4000, 32k or 1m".into())
}

impl Config {
    pub fn load(env: &Env) -> Self {
        let path = env.dir("CLAUDE_HANDOFF_CONFIG", ".config/claude-handoff/config.json");
        let mut config = Self::default();
        let settings = hosts::settings(&path)
            .inspect_err(|error| tell(format_args!("ignoring the config file: {error}")))
            .unwrap_or_default();
        if !settings.is_null() && !settings.is_object() {
            tell(format_args!("ignoring the config file: {} is not a JSON object", path.display()));
        }
        for (key, value) in settings.as_object().into_iter().flatten() {
            if let Err(why) = config.set(&key.to_lowercase().replace('-', "_"), value) {
                tell(format_args!("ignoring \"{key}\" in {}: {why}", path.display()));
            }
        }
        config
    }

    fn set(&mut self, key: &str, value: &Value) -> Result<(), String> {
        let spelled = value.as_str().map_or(value.to_string(), str::to_owned);
        let text = || value.as_str().map(|text| Some(text.to_owned())).ok_or("expected a string");
        let flag = || spelled.to_lowercase().parse::<bool>().map_err(|_| "expected true or false");
        match key {
            _ if value.is_null() => {}
            "llm" => self.llm = text()?,
            "model" => self.model = text()?,
            "focus" => self.focus = text()?,
            "output" => self.output = text()?,
            "fit" => self.fit = Some(amount(&spelled)?),
            "max_chars" => self.max_chars = Some(amount(&spelled)?),
            "include_tools" => self.include_tools = flag()?,
            "include_sidechains" => self.include_sidechains = flag()?,
            "anonymize" => self.anonymize = flag()?,
            "full" => self.full = flag()?,
            _ if key.contains("redact") => return Err("only --no-redact on the command line turns redaction off".into()),
            _ => return Err("no such key".into()),
        }
        Ok(())
    }
}
