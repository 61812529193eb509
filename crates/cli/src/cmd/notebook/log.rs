//! `attempt`, `decide` and `correct`. The MCP tools take the same arguments.

use anyhow::Result;
use handoff_core::Env;
use handoff_core::notebook::{Draft, iso};
use handoff_core::redact::{Clean, Redactor};
use rmcp::schemars;

#[derive(clap::Args, serde::Deserialize, schemars::JsonSchema)]
#[command(
    after_help = "Example:\n  handoff attempt 'npm run migrate' --error 'relation \"users\" exists' --fix 'npm run db:reset'"
)]
pub struct Attempt {
    /// What was tried. If it is a command, the guard stops its next run once
    what: String,
    /// What went wrong
    #[arg(long, allow_hyphen_values = true)]
    error: Option<String>,
    /// What worked instead
    #[arg(long, allow_hyphen_values = true)]
    fix: Option<String>,
    /// The lesson, in a line
    #[arg(long, allow_hyphen_values = true)]
    summary: Option<String>,
}

#[derive(clap::Args, serde::Deserialize, schemars::JsonSchema)]
#[command(after_help = "Example:\n  handoff decide Postgres --because 'we need row locks' --alt SQLite MySQL")]
pub struct Decide {
    /// What was chosen
    choice: String,
    /// Why
    #[arg(long, allow_hyphen_values = true)]
    because: Option<String>,
    /// What else was considered
    #[arg(long, num_args = 1..)]
    #[serde(default)]
    alt: Vec<String>,
}

#[derive(clap::Args, serde::Deserialize, schemars::JsonSchema)]
#[command(after_help = "Example:\n  handoff correct 'added lodash' --user-said 'no new dependencies'")]
pub struct Correct {
    /// What the agent did
    action: String,
    /// The user's own words
    #[arg(long, allow_hyphen_values = true)]
    user_said: String,
    /// The rule to follow from now on
    #[arg(long, allow_hyphen_values = true)]
    lesson: Option<String>,
}

fn clean(text: impl Into<Option<String>>) -> Clean {
    Redactor::default().clean(&text.into().unwrap_or_default())
}

impl From<Attempt> for Draft {
    fn from(Attempt { what, error, fix, summary }: Attempt) -> Self {
        Self::Attempt { what: clean(what), error: clean(error), fix: clean(fix), summary: clean(summary) }
    }
}

impl From<Decide> for Draft {
    fn from(Decide { choice, because, alt }: Decide) -> Self {
        Self::Decision { choice: clean(choice), because: clean(because), considered: alt.into_iter().map(clean).collect() }
    }
}

impl From<Correct> for Draft {
    fn from(Correct { action, user_said, lesson }: Correct) -> Self {
        Self::Correction { action: clean(action), said: clean(user_said), lesson: clean(lesson) }
    }
}

pub fn run(draft: Draft, env: &Env) -> Result<()> {
    crate::system::print(write(&draft, env)? + "\n")
}

pub fn write(draft: &Draft, env: &Env) -> Result<String> {
    let (Draft::Attempt { what: gist, .. } | Draft::Decision { choice: gist, .. } | Draft::Correction { said: gist, .. }) = draft;
    anyhow::ensure!(!gist.trim().is_empty(), "the {} is empty, so nothing was logged", draft.log().noun());
    super::here(env).write(env.now)?.log(draft)?;
    Ok(format!("logged {} at {}", draft.log().noun(), iso(env.now)))
}
