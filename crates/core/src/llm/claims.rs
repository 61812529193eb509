//! What a model claims, and the check of each claim against the line that it cites.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Summary;
use crate::error::{Result, refuse};
use crate::fact::{Fact, Kind, Origin, Quote, Voice};
use crate::redact::Redactor;
use crate::session::Session;
use crate::text::letters;

#[derive(Clone, Serialize, Deserialize)]
pub struct Claim {
    kind: String,
    text: String,
    cite: String,
    quote: String,
}

impl Claim {
    pub fn line(&self) -> String {
        super::prompt::line(&serde_json::json!(self))
    }

    fn fact(&self, sessions: &[Session], rank: usize) -> Option<Fact> {
        // Corrections are the person's own words, so they never come from a model.
        let kind = serde_json::from_value(self.kind.to_lowercase().into())
            .ok()
            .filter(|kind| !matches!(kind, Kind::Rule | Kind::Correction))?;
        let (source, line) = self.cite.trim_matches(['[', ']', ' ']).split_once(':')?;
        let (line, quote): (u32, _) = (line.parse().ok()?, letters(&self.quote));
        let sessions = sessions.iter().filter(|session| *session.meta.short_id() == *source);
        let (session, event) =
            sessions.flat_map(|session| session.events.iter().map(move |event| (session, event))).find(|(_, event)| {
                let said = (event.line == line).then(|| letters(&event.body.describe()));
                said.is_some_and(|said| said.contains(&quote) && quote.len() >= said.len().clamp(1, 10))
            })?;
        let text = Redactor::default().clean(&self.text).clip(600);
        let fact = Fact::new(kind, 1.0 + 1.0 / (2.0 + rank as f32), vec![Quote::new("", Voice::Agent, &text, line)]);
        (!text.is_empty()).then(|| Fact {
            origin: Origin::Model,
            source: session.meta.short_id(),
            at: event.at,
            remark: "model".into(),
            ..fact
        })
    }
}

/// The claims of a reply, whatever prose or fence is around them; `None` if it is no such reply.
pub fn parse(reply: &str) -> Option<Vec<Claim>> {
    let value_at = |(at, _)| serde_json::Deserializer::from_str(&reply[at..]).into_iter::<Value>().next()?.ok();
    let facts = reply
        .match_indices('{')
        .take(20)
        .filter_map(value_at)
        .find_map(|mut value| value.get_mut("facts")?.as_array_mut().map(std::mem::take))?;
    let field = |fact: &Value, name: &str| Redactor::default().clean(fact[name].as_str().unwrap_or_default()).to_string();
    let claim = |fact: &Value| Claim {
        kind: field(fact, "kind"),
        text: field(fact, "text"),
        cite: field(fact, "cite"),
        quote: field(fact, "quote"),
    };
    Some(facts.iter().map(claim).collect())
}

pub fn check(claims: Vec<Claim>, sessions: &[Session]) -> Result<Summary> {
    let mut facts: Vec<Fact> = claims.iter().enumerate().filter_map(|(rank, claim)| claim.fact(sessions, rank)).collect();
    if facts.is_empty() {
        refuse!("the model made {}, and none is borne out by the line that it cites", crate::text::count(claims.len(), "claim"));
    }
    let (dropped, mut seen) = (claims.len() - facts.len(), rustc_hash::FxHashSet::default());
    facts.retain(|fact| seen.insert(fact.id()));
    Ok(Summary { facts, dropped })
}
