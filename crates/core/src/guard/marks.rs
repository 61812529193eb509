//! What one session leaves for the guard: calls not to repeat, and what put errors right.

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::{keys, lint, remedy};
use crate::distill::setbacks::undone;
use crate::distill::words::{self, Cue};
use crate::fact::{Fact, Kind, Quote, Voice};
use crate::session::{Action, Call, Outcome, Session};
use crate::shell;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Marks {
    pub traps: Vec<(u64, Fact)>,
    pub remedies: Vec<(u64, Fact)>,
    /// Each finding of a linter that was answered: by an exception, or else by mending the code.
    pub findings: Vec<(u64, Option<Fact>)>,
    /// The calls that went through, and so are no dead end, whatever an earlier session found.
    pub cleared: Vec<u64>,
}

impl Marks {
    pub fn of(session: &Session, facts: &[Fact]) -> Self {
        let calls: Vec<(u32, &Call)> = crate::distill::observe::calls(&session.events).collect();
        let said_of = |line: u32, lead: &str| {
            facts.iter().find(|fact| fact.quotes.iter().any(|quote| quote.line == line && quote.lead.starts_with(lead)))
        };
        let observed =
            |quotes| Fact { source: session.meta.short_id(), at: session.meta.ended, ..Fact::new(Kind::DeadEnd, 0.0, quotes) };
        let (mut traps, mut remedies, mut cleared) = (Vec::new(), Vec::new(), FxHashSet::default());
        let mut findings = Vec::new();
        for (index, (line, call)) in calls.iter().enumerate().rev() {
            match call.outcome {
                Outcome::Ok => {
                    cleared.extend(keys::repeated_by(call));
                    cleared.extend(keys::of_call(call).into_iter().flat_map(|own| [own, keys::with_flags(own)]));
                }
                Outcome::Refused => {
                    let reason = said_of(*line, ", refusing");
                    let keys = reason.map(|reason| forbidden(call, &reason.quotes[0].text)).unwrap_or_default();
                    let open = keys.into_iter().filter(|key| !cleared.contains(key));
                    traps.extend(open.filter_map(|key| Some((key, reason?.clone()))));
                }
                Outcome::Failed if call.action == Action::Shell => {
                    let answers = lint::answers(*line, call, &calls[index + 1..]);
                    findings.extend(answers.into_iter().map(|(key, quotes)| (key, quotes.map(observed))));
                    // Once the person has spoken, the cure may be theirs.
                    let spoke = session.events[session.events.partition_point(|event| event.line <= *line)..]
                        .iter()
                        .take(60)
                        .find(|event| event.body.is_from_user());
                    let after = &calls[index + 1..];
                    let after = &after[..after.partition_point(|(later, _)| spoke.is_none_or(|spoke| *later < spoke.line))];
                    remedies.extend(remedy::of(*line, call, after).into_iter().flat_map(|(keys, quotes)| {
                        let fact = observed(quotes);
                        keys.into_iter().map(move |key| (key, fact.clone()))
                    }))
                }
                _ => {}
            }
        }
        for (from, to, change) in undone(&session.events) {
            let [from, to] = [from, to].map(|index| session.events[index].line);
            let bare = || {
                observed(vec![
                    Quote::new("This edit was made in ", Voice::Path, &change.path, from),
                    Quote::new(" and then undone: ", Voice::Code, &change.excerpt.clip(100), to),
                ])
            };
            traps.extend(keys::edit(change).map(|key| (key, said_of(from, "Edit undone").cloned().unwrap_or_else(bare))));
        }
        Self { traps, remedies, findings, cleared: cleared.into_iter().collect() }
    }
}

/// The keys of the calls that a refusal forbids from then on, which depends on its reason.
fn forbidden(call: &Call, reason: &str) -> Vec<u64> {
    let cues = words::analyse(reason).0;
    // Running the tests is normal work, and "not now" is no ban on it.
    let is_check = call.command().and_then(shell::check).is_some_and(|check| !shell::rewrites(check));
    let is_for_now = cues.has(Cue::Meanwhile) && !cues.any(&[Cue::Lasting, Cue::Rule]);
    // "Merge the other branch", said to `git merge main`, changes the call and does not forbid it.
    let verb = reason.split(' ').next().unwrap_or_default();
    let amends = call.subject.split(' ').any(|word| word.eq_ignore_ascii_case(verb));
    if is_for_now || amends || (is_check && !cues.any(&[Cue::Lasting, Cue::Choice])) {
        return Vec::new();
    }
    // What is banned is no better with a flag added, but other reasons may be asking for one.
    let is_ban = cues.has(Cue::Rule) && !reason.split([' ', '`']).any(|word| word.starts_with('-') && word.len() > 1);
    // "Do not push", said to a chain of commands, is about the one that pushes.
    let stages =
        call.command().filter(|line| is_ban && !line.contains(['=', '<']) && !line.starts_with("cd ")).map(shell::stages);
    let is_named = |stage: &&str| stage.split(' ').skip(1).any(|word| word.len() > 3 && reason.contains(word));
    let named = stages.into_iter().flatten().filter(is_named).flat_map(keys::trap);
    keys::of_call(call)
        .into_iter()
        .chain(named)
        .flat_map(|own| [Some(own), is_ban.then(|| keys::with_flags(own))])
        .flatten()
        .collect()
}
