//! The session or the fact that an id names.

use anyhow::{Result, bail};
use handoff_core::fact::{Fact, Kind};
use handoff_core::memory::Library;

use super::{Filter, Listed, Scope};

pub fn session<'a>(libraries: &'a [Library], scope: &Scope, id: &str) -> Result<Listed<'a>> {
    let mut listed = Filter::default().apply(libraries, scope);
    listed.retain(|listed| listed.outline.meta.answers_to(id));
    if listed.iter().any(|listed| *listed.outline.meta.short_id() == *id) {
        listed.retain(|listed| *listed.outline.meta.short_id() == *id);
    }
    match &listed[..] {
        [_] => Ok(listed.remove(0)),
        [] => bail!("nothing here has the id {id}; `handoff list` shows the sessions and `handoff brief` the facts"),
        several => bail!(
            "{id} could be any of:{}",
            several
                .iter()
                .take(10)
                .map(|listed| format!("\n  {}  {}", listed.outline.meta.id, listed.outline.label()))
                .collect::<String>()
        ),
    }
}

/// The fact that an id or a citation names; `None` if it is neither.
pub fn fact(library: &Library, id: &str) -> Result<Option<Fact>> {
    let id = id.trim().trim_matches(['[', ']', '(', ')']);
    let Some((source, line)) = id.rsplit_once(':') else { return Ok(library.facts_named(&id.to_lowercase()).pop()) };
    if source.ends_with(".md") {
        bail!("{id} is a line of the notebook or of a written note, which is yours to edit");
    }
    let sessions = library.sessions().filter(|(_, outline)| outline.meta.answers_to(source));
    let mut cited: Vec<Fact> = sessions
        .flat_map(|(entry, _)| library.facts(entry))
        .filter(|fact| fact.quotes.iter().any(|quote| quote.line.to_string() == line))
        .collect();
    let is_filed = |fact: &Fact| fact.kind != Kind::Conversation;
    if cited.iter().any(is_filed) {
        cited.retain(is_filed);
    }
    match cited.len() {
        0 => bail!("no fact here is cited to {id}; `handoff brief` shows the facts with their ids"),
        1 => Ok(cited.pop()),
        _ => bail!(
            "{id} cites several facts; name one by its id:{}",
            cited.iter().map(|fact| format!("\n  {}  {}", fact.id(), fact.text())).collect::<String>()
        ),
    }
}
