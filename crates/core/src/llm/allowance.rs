//! The bounds on background summaries: one call for each session, and a daily cap.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::env::Env;
use crate::error::{Error, Result};
use crate::files::{self, Kind};

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Allowance {
    /// The latest calls, each as its day in UTC and a hash of its session's id.
    calls: Vec<(String, String)>,
    pub last_error: Option<String>,
}

fn today(env: &Env) -> String {
    env.now.strftime("%Y-%m-%d").to_string()
}

impl Allowance {
    pub const DAILY: usize = 20;

    pub fn load(env: &Env) -> Self {
        std::fs::read(env.data_dir().join("summaries.json"))
            .ok()
            .and_then(|bytes| serde_json::from_slice(&bytes).ok())
            .unwrap_or_default()
    }

    pub fn calls_today(&self, env: &Env) -> usize {
        self.calls.iter().filter(|(day, _)| *day == today(env)).count()
    }

    /// Counts a call before it is made, so that one which fails is not tried again.
    pub fn claim(env: &Env, session: &str) -> Result<bool> {
        let session = crate::text::digest(session, 16);
        Self::update(env, |used| {
            let is_free = used.calls_today(env) < Self::DAILY && used.calls.iter().all(|(_, earlier)| *earlier != session);
            used.calls.extend(is_free.then(|| (today(env), session)));
            used.calls.drain(..used.calls.len().saturating_sub(1000));
            is_free
        })
    }

    pub fn settle(env: &Env, error: Option<&Error>) -> Result<()> {
        Self::update(env, |used| {
            used.last_error =
                error.map(|error| crate::redact::Redactor::default().clean(&error.to_string()).one_line().clip(300).to_string())
        })
    }

    fn update<T>(env: &Env, change: impl FnOnce(&mut Self) -> T) -> Result<T> {
        files::make_dir(&env.data_dir(), Kind::Private)?;
        let _lock = files::lock(&env.data_dir().join("summaries.lock"), Duration::from_secs(10))?;
        let mut used = Self::load(env);
        let result = change(&mut used);
        files::write(&env.data_dir().join("summaries.json"), &serde_json::to_vec(&used)?, Kind::Private).map(|()| result)
    }
}
