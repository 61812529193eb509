//! What put a failed command right: another way to run it, or a few steps before it passed.

use super::{errors, lint};
use crate::distill::observe::subject;
use crate::fact::{Fact, Quote, Voice};
use crate::session::{Action, Call, Outcome};
use crate::shell;

/// How many calls after an error its fix is looked for.
const REACH: usize = 8;

const INSTEAD: &str = ", and this worked instead: ";

/// The remedy, with the keys of the failures that it answers.
pub fn of(line: u32, failed: &Call, after: &[(u32, &Call)]) -> Option<(Vec<u64>, Vec<Quote>)> {
    let steps: Vec<_> =
        after.iter().filter(|(_, call)| matches!(call.action, Action::Shell | Action::Edit)).take(REACH).collect();
    // The failed command shows which of the words belong to that day, such as a branch's name.
    let pair = |worked| vec![subject("It came from ", failed, line), worked];
    let quotes = another_way(failed, &steps).map(pair).or_else(|| steps_to_pass(failed, &steps))?;
    // An edit answers that very failure, and a command any like complaint from the same program.
    let is_general = quotes.iter().all(|quote| quote.voice != Voice::Path) && !is_about_the_code(failed);
    let complaints = if is_general { errors::complaints(failed, &failed.output) } else { Vec::new() };
    Some((errors::whole(failed, &failed.output).into_iter().chain(complaints).collect(), quotes))
}

/// Whether tests or lints ran and found fault, as opposed to the command itself being wrong.
fn is_about_the_code(failed: &Call) -> bool {
    let finds_fault = crate::text::contains_any(&failed.output.to_lowercase(), &["fail", "issues"]);
    shell::check(&failed.subject).is_some() && (finds_fault || lint::findings(&failed.output).next().is_some())
}

/// A call that does the same job in other words, with nothing edited in between.
fn another_way(failed: &Call, steps: &[&(u32, &Call)]) -> Option<Quote> {
    let (essence, doings) = (shell::essence(&failed.subject), shell::doings(&failed.subject));
    // The words of a path count one by one, since a wrong address is mended by changing one of them.
    let parts = |essence: &str| {
        let parts = essence.split(|c: char| !c.is_alphanumeric()).filter(|part| !part.is_empty());
        parts.take(12).map(str::to_owned).collect::<Vec<_>>()
    };
    let old = parts(&essence);
    let arguments = essence.split_once(' ').map(|(_, arguments)| format!(" {arguments}"));
    let is_same_job = |call: &Call| {
        let own = shell::essence(&call.subject);
        let new = parts(&own);
        let is_alike = old.iter().filter(|part| new.contains(part)).count() * 4 >= old.len() * 3 && new.first() == old.first();
        let does_it =
            shell::check(&failed.subject).is_some() || shell::doings(&call.subject).iter().any(|own| doings.contains(own));
        // As `python3 app.py` is to `python app.py`, and `uv run app.py` too.
        let has_other_runner = own != essence && arguments.as_ref().is_some_and(|arguments| own.ends_with(arguments));
        (is_alike && does_it) || (has_other_runner && !shell::work(&call.subject).is_empty())
    };
    let tries = steps.iter().take_while(|(_, call)| call.action == Action::Shell).take(4);
    let mut passed = tries.filter(|(_, call)| call.outcome == Outcome::Ok);
    let (line, call) = passed.find(|(_, call)| is_same_job(call)).filter(|(_, call)| shell::essence(&call.subject) != essence)?;
    // A command that has to be clipped may lose the very words that made it work.
    (!is_about_the_code(failed) && !doings.is_empty() && call.subject.len() <= 160).then(|| subject(INSTEAD, call, *line))
}

/// Whether an error spells out all that a remedy would add: the flag to drop, or the command to run.
pub fn is_spelled_out(remedy: &Fact, error: &str) -> bool {
    let [failed, worked] = &remedy.quotes[..] else { return false };
    let is_dropped_flag = |word: &&str| word.starts_with("--") && !worked.text.split(' ').any(|kept| kept == *word);
    let old_doings = shell::doings(&failed.text);
    let new_doings = shell::doings(&worked.text).into_iter().filter(|doing| !old_doings.contains(doing));
    *worked.lead == *INSTEAD
        && failed.text.split(' ').filter(is_dropped_flag).map(String::from).chain(new_doings).any(|words| error.contains(&words))
}

fn steps_to_pass(failed: &Call, steps: &[&(u32, &Call)]) -> Option<Vec<Quote>> {
    let (essence, mut quotes) = (shell::essence(&failed.subject), Vec::<Quote>::new());
    for (line, call) in steps {
        if let Some(change) = call.changes_made().first() {
            // Prose mends nothing, and a test or a lint that does not name the edited file may have failed for another reason.
            let stem = crate::text::file_name(&change.path).split('.').next()?;
            if change.path.ends_with(".md") && !failed.output.contains(stem) {
                continue;
            }
            if shell::check(&failed.subject).is_some() && !failed.output.contains(stem) {
                return None;
            }
            let lead = if quotes.is_empty() { "It passed after an edit of " } else { ", then an edit of " };
            quotes.push(Quote::new(lead, Voice::Path, &change.path, *line));
            quotes.extend((!change.excerpt.is_empty()).then(|| Quote::new(": ", Voice::Code, &change.excerpt.clip(100), *line)));
        } else if call.action == Action::Shell && shell::has_effect(&call.subject) {
            let is_rerun = shell::essence(&call.subject) == essence && call.subject.len() <= failed.subject.len() + 20;
            match call.outcome {
                Outcome::Ok if is_rerun => return (1..=4).contains(&quotes.len()).then_some(quotes),
                // Another check changes nothing.
                Outcome::Ok if shell::check(&call.subject).is_some() && is_about_the_code(failed) => {}
                Outcome::Ok => quotes.push(subject(if quotes.is_empty() { "It passed after " } else { ", then " }, call, *line)),
                _ => return None,
            }
        }
    }
    None
}
