//! What one session leaves for the guard: calls not to repeat, and what put errors right.

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::keys;
use crate::distill::observe::{subject, undone};
use crate::distill::words::{self, Cue};
use crate::fact::{Fact, Kind, Quote, Voice};
use crate::session::{Action, Call, Outcome, Session};
use crate::shell;

/// How many calls after an error its fix is looked for.
const REACH: usize = 8;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Marks {
    pub traps: Vec<(u64, Fact)>,
    pub remedies: Vec<(u64, Fact)>,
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
        for (index, (line, call)) in calls.iter().enumerate().rev() {
            match call.outcome {
                Outcome::Ok => cleared.extend(keys::of_call(call).into_iter().chain(keys::stages(call))),
                Outcome::Refused => {
                    let keys = keys::of_call(call).into_iter().filter(|key| !cleared.contains(key));
                    // Running the tests is normal work, and "not now" is no ban on it.
                    let is_check = call.action == Action::Shell && shell::check(&call.subject).is_some();
                    let reason = said_of(*line, ", refusing")
                        .filter(|fact| !is_check || words::analyse(&fact.quotes[0].text).0.any(&[Cue::Lasting, Cue::Choice]));
                    // "Merge the other branch", said to `git merge main`, changes the call and does not forbid it.
                    let amends = |fact: &&Fact| {
                        fact.quotes[0]
                            .text
                            .split(' ')
                            .next()
                            .is_some_and(|verb| call.subject.split(' ').any(|word| word.eq_ignore_ascii_case(verb)))
                    };
                    let reason = reason.filter(|fact| !amends(fact));
                    traps.extend(keys.filter_map(|key| Some((key, reason?.clone()))));
                }
                Outcome::Failed if call.action == Action::Shell => remedies.extend(
                    keys::failure(&call.output).and_then(|key| Some((key, observed(remedy(call, &calls[index + 1..])?)))),
                ),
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
        Self { traps, remedies, cleared: cleared.into_iter().collect() }
    }
}

/// The few steps between a failure and the next run that passed.
fn remedy(failed: &Call, after: &[(u32, &Call)]) -> Option<Vec<Quote>> {
    let (essence, mut quotes) = (shell::essence(&failed.subject), Vec::<Quote>::new());
    let words: Vec<&str> = essence.split(' ').collect();
    for (line, call) in after.iter().filter(|(_, call)| matches!(call.action, Action::Shell | Action::Edit)).take(REACH) {
        let lead = if quotes.is_empty() { "It passed after " } else { ", then " };
        if let Some(change) = call.changes_made().first() {
            // A test or a lint that does not name the edited file may have failed for another reason.
            let stem = change.path.rsplit(['/', '\\']).next()?.split('.').next()?;
            if shell::check(&failed.subject).is_some() && !failed.output.contains(stem) {
                return None;
            }
            quotes.push(Quote::new(
                if quotes.is_empty() { "It passed after an edit of " } else { ", then an edit of " },
                Voice::Path,
                &change.path,
                *line,
            ));
            quotes.extend((!change.excerpt.is_empty()).then(|| Quote::new(": ", Voice::Code, &change.excerpt.clip(100), *line)));
        } else if call.action == Action::Shell && !shell::work(&call.subject).is_empty() {
            let own = shell::essence(&call.subject);
            let is_variant = words.len() > 1 && own.split(' ').filter(|word| words.contains(word)).count() + 1 >= words.len();
            match call.outcome {
                Outcome::Ok if own == essence && call.subject.len() <= failed.subject.len() + 20 => {
                    return (1..=4).contains(&quotes.len()).then_some(quotes);
                }
                Outcome::Ok if is_variant && quotes.is_empty() && shell::check(&call.subject).is_none() => {
                    return Some(vec![subject("This worked instead: ", call, *line)]);
                }
                Outcome::Ok => quotes.push(subject(lead, call, *line)),
                _ => return None,
            }
        }
    }
    None
}
