//! Events become cited facts through a model, when a person asks for it. This is the only code
//! that reaches a network.

mod allowance;
mod claims;
mod client;
mod http;
mod prompt;

use std::path::PathBuf;
use std::str::FromStr;
use std::sync::atomic::{AtomicBool, Ordering};

use rayon::prelude::*;

pub use allowance::Allowance;
pub use prompt::OPENING;

use crate::env::Env;
use crate::error::{Error, Result, refuse};
use crate::fact::Fact;
use crate::files::{self, Kind};
use crate::redact::Clean;
use crate::session::{Session, Tool};
use claims::Claim;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Provider {
    Claude,
    Openai,
    Gemini,
    Ollama,
    ClaudeCli,
    CodexCli,
    GeminiCli,
}

const NAMES: [(Provider, &str); 7] = [
    (Provider::Claude, "claude"),
    (Provider::Openai, "openai"),
    (Provider::Gemini, "gemini"),
    (Provider::Ollama, "ollama"),
    (Provider::ClaudeCli, "claude-cli"),
    (Provider::CodexCli, "codex-cli"),
    (Provider::GeminiCli, "gemini-cli"),
];

impl Provider {
    pub fn id(self) -> &'static str {
        NAMES[self as usize].1
    }

    /// The provider that sends a tool's session to no vendor but its own.
    pub fn of(tool: Tool) -> Option<Self> {
        NAMES[4..].iter().map(|(provider, _)| *provider).find(|provider| provider.tool() == Some(tool))
    }

    fn tool(self) -> Option<Tool> {
        match self {
            Self::ClaudeCli => Some(Tool::ClaudeCode),
            Self::CodexCli => Some(Tool::Codex),
            Self::GeminiCli => Some(Tool::Gemini),
            _ => None,
        }
    }

    /// The bytes of transcript in one request, and how many requests run at once.
    fn capacity(self) -> (usize, usize) {
        match self {
            Self::Claude | Self::Openai | Self::Gemini => (200_000, 4),
            Self::Ollama => (24_000, 1),
            _ => (200_000, 1),
        }
    }
}

impl FromStr for Provider {
    type Err = String;

    fn from_str(typed: &str) -> Result<Self, String> {
        let known = NAMES.iter().find(|(_, name)| name.eq_ignore_ascii_case(typed.trim())).map(|(provider, _)| *provider);
        known.ok_or_else(|| format!("no such provider; choose from {}", NAMES.map(|(_, name)| name).join(", ")))
    }
}

pub struct Summariser<'a> {
    pub env: &'a Env,
    pub provider: Provider,
    pub model: Option<String>,
    pub focus: Clean,
    pub is_cached: bool,
}

pub struct Summary {
    pub facts: Vec<Fact>,
    /// Claims that their citations did not bear out.
    pub dropped: usize,
}

impl Summariser<'_> {
    /// `progress` hears how many more requests are done, and how many there are in all.
    pub fn summarise(&self, sessions: &[Session], progress: &(dyn Fn(u64, u64) + Sync)) -> Result<Summary> {
        let (size, at_once) = self.provider.capacity();
        let chunks: Vec<String> = sessions.iter().flat_map(|session| prompt::chunks(prompt::transcript(session), size)).collect();
        if let [only] = &chunks[..] {
            return self.conclude(&prompt::map(only, &self.focus), sessions);
        }
        let pool = rayon::ThreadPoolBuilder::new().num_threads(at_once).build().map_err(std::io::Error::other)?;
        let (has_failed, total) = (AtomicBool::new(false), chunks.len() as u64 + 1);
        progress(0, total);
        let ask_all = |prompts: Vec<String>| -> Result<Vec<Vec<Claim>>> {
            // After a failure nothing more is spent. What is done is cached, so a rerun resumes.
            let ask = |prompt: &String| match has_failed.load(Ordering::Relaxed) {
                true => Ok(Vec::new()),
                false => {
                    self.ask(prompt).inspect(|_| progress(1, total)).inspect_err(|_| has_failed.store(true, Ordering::Relaxed))
                }
            };
            pool.install(|| prompts.par_iter().map(ask).collect())
        };
        let mut found = ask_all(chunks.iter().map(|chunk| prompt::map(chunk, "")).collect())?;
        let mut most = usize::MAX;
        loop {
            let mut batches = prompt::chunks(found.iter().flatten().map(Claim::line), size);
            let has_stalled = batches.len() >= most;
            while has_stalled && batches.len() > 1 {
                // The model will not condense any further, so each reply gives up its last claims.
                found.iter_mut().for_each(|claims| claims.truncate(claims.len() * 3 / 4));
                batches = prompt::chunks(found.iter().flatten().map(Claim::line), size);
            }
            if batches.len() <= 1 {
                return self.conclude(&prompt::reduce(&batches.concat(), &self.focus), sessions).inspect(|_| progress(1, total));
            }
            most = batches.len();
            found = ask_all(batches.iter().map(|batch| prompt::reduce(batch, &self.focus)).collect())?;
        }
    }

    /// The last request. A reply that its citations do not bear out is not kept, so that a rerun asks again.
    fn conclude(&self, prompt: &str, sessions: &[Session]) -> Result<Summary> {
        claims::check(self.ask(prompt)?, sessions).inspect_err(|_| drop(self.cached(prompt).map(std::fs::remove_file)))
    }

    /// One request, on as much of a session's two ends as fits in it.
    pub fn summarise_once(&self, session: &Session) -> Result<Summary> {
        let ends = prompt::ends(prompt::transcript(session).collect(), self.provider.capacity().0 / 2);
        self.conclude(&prompt::map(&ends, &self.focus), std::slice::from_ref(session))
    }

    fn model(&self) -> Option<&str> {
        self.model.as_deref().or(http::default_model(self.provider, self.env))
    }

    fn cached(&self, prompt: &str) -> Option<PathBuf> {
        let name = crate::text::digest(&format!("{}\n{:?}\n{prompt}", self.provider.id(), self.model()), 32);
        self.is_cached.then(|| cache_dir(self.env).join(format!("chunk-{name}.json")))
    }

    fn ask(&self, prompt: &str) -> Result<Vec<Claim>> {
        let (model, path) = (self.model(), self.cached(prompt));
        if let Some(claims) = path.as_ref().and_then(|path| claims::parse(&files::load_text(path).ok()??)) {
            return Ok(claims);
        }
        let reply = match self.provider.tool() {
            Some(tool) => client::ask(self.env, tool, model, prompt),
            None => http::ask(self.env, self.provider, model.unwrap_or_default(), prompt),
        };
        let reply = reply.map_err(|error| Error::Refused(format!("{}: {error}", self.provider.id())))?;
        let Some(claims) = claims::parse(&reply) else {
            let said = crate::redact::Redactor::default().clean(&reply).one_line().clip(200);
            refuse!("{} replied with no facts: {said}", self.provider.id());
        };
        if let Some(path) = path {
            files::write(&path, serde_json::json!({ "facts": claims }).to_string().as_bytes(), Kind::Private).ok();
        }
        Ok(claims)
    }
}

fn cache_dir(env: &Env) -> PathBuf {
    if env.var("CLAUDE_HANDOFF_CACHE").is_some() { env.dir("CLAUDE_HANDOFF_CACHE", "") } else { env.cache_dir().join("chunks") }
}

/// Deletes every cached reply, since any of them may repeat what was just forgotten.
pub fn clear_cache(env: &Env) {
    let chunks = files::entries(&cache_dir(env)).filter(|file| file.file_name().to_string_lossy().starts_with("chunk-"));
    chunks.for_each(|file| drop(std::fs::remove_file(file.path())));
}
