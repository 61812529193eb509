//! `--llm` and its flags, for `export`, `brief` and MCP.

use anyhow::{Result, anyhow};
use handoff_core::fact::Fact;
use handoff_core::llm::{Provider, Summariser};
use handoff_core::redact::Redactor;
use handoff_core::session::Session;
use handoff_core::{Env, text::count};
use indicatif::{ProgressBar, ProgressStyle};

use crate::args::Usage;
use crate::config::Config;
use crate::system::tell;

#[derive(clap::Args, Clone, Default)]
#[command(next_help_heading = "Model summary")]
pub struct Model {
    /// Add a model's facts: claude, openai, gemini, ollama, claude-cli, codex-cli or gemini-cli
    #[arg(long, value_name = "PROVIDER")]
    pub llm: Option<Provider>,
    /// The provider's model
    #[arg(long, value_name = "NAME")]
    pub model: Option<String>,
    /// What the model should attend to
    #[arg(long, value_name = "TEXT")]
    pub focus: Option<String>,
    /// Append the whole turns
    #[arg(long)]
    pub with_transcript: bool,
    /// Neither use nor keep cached replies
    #[arg(long)]
    pub no_cache: bool,
}

impl Model {
    pub fn configured(mut self, config: &Config) -> Result<Self> {
        let configured = config.llm.as_deref().map(str::parse).transpose();
        let configured =
            configured.inspect_err(|why| tell(format_args!("ignoring \"llm\" in the config file: {why}"))).unwrap_or_default();
        self.llm = self.llm.or(configured);
        if self.llm.is_none() && (self.model.is_some() || self.focus.is_some()) {
            return Err(Usage("--model and --focus need --llm PROVIDER".into()).into());
        }
        // A configured model belongs to the configured provider.
        self.model = self.model.or(config.model.clone().filter(|_| configured.is_none() || self.llm == configured));
        self.focus = self.focus.or(config.focus.clone());
        Ok(self)
    }

    /// The model's checked facts; none if no model was asked for.
    pub fn facts(&self, sessions: &[Session], env: &Env) -> Result<Vec<Fact>> {
        let Some(provider) = self.llm else { return Ok(Vec::new()) };
        let focus = Redactor::default().clean(self.focus.as_deref().unwrap_or_default());
        let summariser = Summariser { env, provider, model: self.model.clone(), focus, is_cached: !self.no_cache };
        let bar = ProgressBar::new(1)
            .with_style(ProgressStyle::with_template("{spinner} asking {msg} {bar:30} {pos}/{len}")?)
            .with_message(provider.id());
        bar.enable_steady_tick(std::time::Duration::from_millis(120));
        let summary = summariser.summarise(sessions, &|done, total| {
            bar.inc(done);
            bar.set_length(total.max(bar.position()));
        });
        bar.finish_and_clear();
        let summary = summary.map_err(|error| anyhow!("the model failed, so only the model-free result was given: {error}"))?;
        if summary.dropped > 0 {
            tell(format_args!("dropped {} that the cited line did not bear out", count(summary.dropped, "claim")));
        }
        Ok(summary.facts)
    }
}
