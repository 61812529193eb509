//! Whole turns, tool calls and subagents, for `--full`, `--include-tools` and `--include-sidechains`.

use super::{Budget, inert};
use crate::redact::Clean;
use crate::session::{Body, Event, Session};

/// How much of one turn `--full` shows.
pub fn cap(body: &Body) -> usize {
    if body.is_from_user() { 8000 } else { 5000 }
}

/// A heading line with a text quoted under it, where no line can pass for the note's own.
pub fn block(speaker: &str, source: &str, line: u32, text: &Clean) -> String {
    let quoted: String = text
        .lines()
        .map(|line| format!("  > {}{}\n", &line[..line.len() - line.trim_start().len()], quoted_line(line.trim_start())))
        .collect();
    format!("- {speaker} [{source}:{line}]\n{quoted}")
}

fn quoted_line(line: &str) -> String {
    // List markers are harmless inside a quote, as long as what follows them is.
    line.strip_prefix("- ").map_or_else(|| inert(line), |item| format!("- {}", inert(item)))
}

fn tool_line(event: &Event, source: &str) -> Option<String> {
    let call = event.body.call()?;
    Some(format!(
        "- {} {}[{source}:{}]\n",
        inert(&call.headline()),
        call.outcome.remark().map(|remark| format!("{remark} ")).unwrap_or_default(),
        event.line
    ))
}

/// A session's prose, its tool calls, or both, in order.
pub fn blocks(session: &Session, prose: bool, tools: bool) -> Vec<String> {
    let source = session.meta.short_id();
    let spoken = |event: &Event| {
        event.body.text().map(|_| block(event.body.speaker(), &source, event.line, &event.body.describe().clip(cap(&event.body))))
    };
    session
        .events
        .iter()
        .filter_map(|event| prose.then(|| spoken(event)).flatten().or_else(|| tool_line(event, &source).filter(|_| tools)))
        .collect()
}

pub fn subagents(session: &Session) -> Vec<String> {
    let each = session.subagents.iter().map(|agent| {
        let said = Clean::join(
            agent
                .events
                .iter()
                .filter(|event| matches!(event.body, Body::Prompt(_) | Body::Reply(_)))
                .filter_map(|event| event.body.text()),
            "\n\n",
        );
        let name = format!("Subagent {}", inert(&agent.label.one_line().clip(80)));
        block(
            name.trim_end(),
            &inert(&agent.id.one_line().clip(20)),
            agent.events.first().map_or(0, |event| event.line),
            &said.clip(2000),
        )
    });
    each.collect()
}

/// A section with as many blocks as fit: a third of the room for its start, the rest for its end.
pub(super) fn fitted(heading: &str, blocks: &[String], budget: Budget, room: usize) -> String {
    let title = format!("\n## {heading}\n");
    let gap = |count: usize| format!("- ({count} left out)\n");
    let sizes: Vec<usize> = blocks.iter().map(|block| budget.size(block)).collect();
    let Some(mut left) = room.checked_sub(title.len()).filter(|_| !blocks.is_empty()) else { return String::new() };
    let mut body = blocks.concat();
    if sizes.iter().sum::<usize>() > left {
        left = left.saturating_sub(gap(blocks.len()).len());
        let fit = |sizes: &mut dyn Iterator<Item = &usize>, mut left: usize| {
            sizes.take_while(|size| left.checked_sub(**size).inspect(|rest| left = *rest).is_some()).count()
        };
        let start = fit(&mut sizes.iter(), left * 35 / 100);
        let end = fit(&mut sizes[start..].iter().rev(), left - sizes[..start].iter().sum::<usize>());
        if start + end == 0 {
            return String::new();
        }
        body = blocks[..start].concat() + &gap(blocks.len() - start - end) + &blocks[blocks.len() - end..].concat();
    }
    title + &body
}
