//! The entries of the three logs: how they are written, and how they are read back.

use jiff::Timestamp;

use super::iso;
use crate::redact::Clean;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Log {
    Attempts,
    Decisions,
    Corrections,
}

impl Log {
    pub const ALL: [Self; 3] = [Self::Attempts, Self::Decisions, Self::Corrections];

    pub fn file(self) -> &'static str {
        ["attempts.md", "decisions.md", "corrections.md"][self as usize]
    }

    pub fn noun(self) -> &'static str {
        ["attempt", "decision", "correction"][self as usize]
    }
}

/// An entry to be logged. Empty fields are left out.
pub enum Draft {
    Attempt { what: Clean, error: Clean, fix: Clean, summary: Clean },
    Decision { choice: Clean, because: Clean, considered: Vec<Clean> },
    Correction { action: Clean, said: Clean, lesson: Clean },
}

impl Draft {
    pub fn log(&self) -> Log {
        match self {
            Self::Attempt { .. } => Log::Attempts,
            Self::Decision { .. } => Log::Decisions,
            Self::Correction { .. } => Log::Corrections,
        }
    }

    pub(super) fn render(&self, now: Timestamp) -> String {
        let field =
            |label: &str, value: &str| (!value.trim().is_empty()).then(|| format!("**{label}:** {}", escaped(value.trim())));
        let fields = match self {
            Self::Attempt { what, error, fix, summary } => {
                let error = (!error.trim().is_empty()).then(|| {
                    format!("**error:**\n\n```\n{}\n```", escaped(&format!("\n{}", error.trim_end())).trim_start_matches('\n'))
                });
                vec![field("tried", what), error, field("fix", fix), field("summary", summary)]
            }
            Self::Decision { choice, because, considered } => {
                let quoted = |other: &Clean| if other.contains(',') { format!("\"{other}\"") } else { other.to_string() };
                vec![
                    field("chose", choice),
                    field("because", because),
                    field("considered", &considered.iter().map(quoted).collect::<Vec<_>>().join(", ")),
                ]
            }
            Self::Correction { action, said, lesson } => {
                vec![field("agent did", action), field("user said", said), field("lesson", lesson)]
            }
        };
        format!("\n## {}\n{}\n---\n", iso(now), fields.into_iter().flatten().collect::<Vec<_>>().join("\n\n"))
    }
}

/// The fields that we or the Node program write. Any other bold word is a person's text.
const LABELS: [&str; 10] =
    ["tried", "error", "fix", "summary", "chose", "because", "considered", "agent did", "user said", "lesson"];

/// What would end an entry, a field or a fence if it began a line.
const STRUCTURE: [&str; 6] = ["#", "---", "```", "~~~", "**", "\\"];

/// A value that no reader of the format, old or new, takes for structure.
pub(super) fn escaped(value: &str) -> String {
    let line = |(index, line): (usize, &str)| {
        format!("{}{line}", if index > 0 && crate::text::starts_with_any(line.trim_start(), &STRUCTURE) { "\\" } else { "" })
    };
    value.split('\n').enumerate().map(line).collect::<Vec<_>>().join("\n").replace("<!--", "<\\!--")
}

pub(super) fn unescaped(value: &str) -> String {
    let line = |line| {
        str::strip_prefix(line, '\\').filter(|rest| crate::text::starts_with_any(rest.trim_start(), &STRUCTURE)).unwrap_or(line)
    };
    value.split('\n').map(line).collect::<Vec<_>>().join("\n").replace("<\\!--", "<!--")
}

/// A `## ` heading with the lines under it, as a program or a person wrote it.
#[derive(Debug, Default)]
pub struct Entry<'a> {
    pub line: u32,
    pub heading: &'a str,
    /// With their numbers, and without comments.
    pub lines: Vec<(u32, &'a str)>,
}

impl<'a> Entry<'a> {
    pub fn parse(text: &'a str) -> Vec<Self> {
        let mut entries = vec![Self { line: 1, ..Self::default() }];
        let (mut is_fenced, mut is_comment) = (false, false);
        for (line, number) in crate::text::lines(text).zip(1..) {
            let trimmed = line.trim_ascii();
            let heading = line.strip_prefix("## ").map(str::trim);
            // A dated heading starts an entry whatever was left open before it.
            let is_dated = heading.is_some_and(|heading| heading.as_bytes().get(10) == Some(&b'T') && heading.starts_with("20"));
            if let Some(heading) = heading.filter(|_| is_dated || !(is_fenced || is_comment)) {
                (is_fenced, is_comment) = (false, false);
                entries.push(Self { line: number, heading, lines: Vec::new() });
            } else if is_comment || (!is_fenced && trimmed.starts_with("<!--")) {
                let after = trimmed.split_once("-->").map(|(_, after)| after.trim_ascii());
                is_comment = after.is_none();
                entries
                    .last_mut()
                    .into_iter()
                    .zip(after.filter(|after| !after.is_empty()))
                    .for_each(|(entry, after)| entry.lines.push((number, after)));
            } else if trimmed == "---" && !is_fenced {
                entries.push(Self { line: number + 1, ..Self::default() });
            } else if let Some(entry) = entries
                .last_mut()
                .filter(|entry| (is_fenced || !line.starts_with("# ")) && !(trimmed.is_empty() && entry.lines.is_empty()))
            {
                is_fenced ^= trimmed.starts_with("```");
                entry.lines.push((number, line));
            }
        }
        entries.retain(|entry| !(entry.is_boilerplate() || entry.lines.is_empty() && entry.heading.is_empty()));
        entries
    }

    /// What the Node program logged by itself, which says nothing about the project.
    fn is_boilerplate(&self) -> bool {
        (self.heading.starts_with("don't re-explain") && self.body().contains("`handoff init`"))
            || self.lines.first().is_some_and(|(_, line)| line.trim_end() == "**tried:** hit Claude Code rate limit")
    }

    pub fn time(&self) -> Option<Timestamp> {
        let first = self.heading.split(' ').next()?.replace('/', "-");
        first.parse().ok().or_else(|| jiff::tz::TimeZone::UTC.to_timestamp(first.parse().ok()?).ok())
    }

    /// The heading, unless it is only a date.
    pub fn title(&self) -> &'a str {
        match self.heading.split_once(' ') {
            _ if self.time().is_none() => self.heading,
            Some((_, rest)) if !rest.contains("captured ") => rest.trim_start_matches(['—', '-', ':', ' ']),
            _ => "",
        }
    }

    pub fn body(&self) -> String {
        self.lines.iter().map(|(_, line)| *line).collect::<Vec<_>>().join("\n").trim().to_owned()
    }

    /// The `**label:** value` fields, with labels in lower case. Text before any has no label.
    pub fn fields(&self) -> Vec<(String, String)> {
        let (mut fields, mut is_fenced) = (vec![(String::new(), String::new())], false);
        for (_, line) in &self.lines {
            let labelled = line
                .strip_prefix("**")
                .and_then(|rest| rest.split_once(":**").or(rest.split_once("**:")))
                .filter(|(label, _)| !is_fenced && LABELS.iter().any(|known| known.eq_ignore_ascii_case(label)));
            match (labelled, fields.last_mut()) {
                (Some((label, value)), _) => fields.push((label.to_lowercase(), format!("{value}\n"))),
                _ if line.trim_start().starts_with("```") => is_fenced = !is_fenced,
                (_, last) => last.into_iter().for_each(|(_, value)| value.extend([*line, "\n"])),
            }
        }
        fields.into_iter().map(|(label, value)| (label, unescaped(value.trim()))).filter(|(_, value)| !value.is_empty()).collect()
    }

    /// The entry's first words.
    pub fn gist(&self) -> String {
        let first = self.fields().into_iter().next().map(|(_, value)| value).unwrap_or_default();
        [self.title(), &first]
            .iter()
            .find_map(|text| text.lines().next())
            .unwrap_or_default()
            .trim_start_matches(['-', '*', ' '])
            .to_owned()
    }

    /// Each list item or paragraph, with its line.
    pub fn items(&self) -> Vec<(u32, String)> {
        let (mut items, mut is_open) = (Vec::<(u32, String)>::new(), false);
        for (number, line) in self.lines.iter().filter(|(_, line)| !line.trim_start().starts_with("```")) {
            let marked = ["- ", "* ", "+ "]
                .iter()
                .find_map(|mark| {
                    line.strip_prefix(mark).or(line
                        .trim_start()
                        .strip_prefix(mark)
                        .filter(|item| item.starts_with("[ ]") || item.starts_with("[x]")))
                })
                .or(line.split_once(". ").filter(|(n, _)| n.parse::<u8>().is_ok()).map(|(_, rest)| rest));
            match items.last_mut() {
                _ if line.trim().is_empty() || (line.starts_with('#') && line.trim_start_matches('#').starts_with(' ')) => {
                    is_open = false
                }
                Some((_, text)) if is_open && marked.is_none() => text.extend([" ", line.trim()]),
                _ => {
                    items.push((*number, unescaped(marked.unwrap_or(line).trim())));
                    is_open = true;
                }
            }
        }
        items
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::redact::Redactor;

    proptest! {
        #![proptest_config(crate::seeded(256))]

        #[test]
        fn any_values_come_back_as_they_were_logged(values in prop::array::uniform4(r"[a-z](## |---|```|<!--|-->|\*\*fix:\*\* |## 2027-01-02T10:00:00Z|\\|\n|\n| |[a-z]{1,4}){0,12}[a-z]")) {
            let [what, error, fix, summary] = values.clone().map(|value| Redactor::default().clean(&value));
            let text = Draft::Attempt { what, error, fix, summary }.render(Timestamp::UNIX_EPOCH).repeat(2);
            let entries = Entry::parse(&text);
            prop_assert_eq!(entries.len(), 2);
            prop_assert_eq!(entries[1].fields().into_iter().map(|(_, value)| value).collect::<Vec<_>>(), values);
        }
    }
}
