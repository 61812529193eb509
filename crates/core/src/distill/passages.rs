//! Cutting what was said into passages: a few whole sentences that can stand by themselves.

use std::borrow::Cow;

use rayon::prelude::*;

use super::words::{self, Cue, Cues, Term};
use crate::redact::Clean;
use crate::session::{Action, Body, Event, Outcome};
use crate::text::{is_cjk, starts_with_any};

/// A passage is closed at the first sentence end past `ENOUGH`, and clipped at `LONGEST`.
const ENOUGH: usize = 120;
const LONGEST: usize = 440;

/// Where a passage comes from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Source {
    User,
    /// The agent's last message of a turn.
    Report,
    /// What the agent says between tool calls.
    Aside,
    Plan,
    Compaction,
    Notice,
    Commit,
}

pub struct Passage {
    pub event: u32,
    pub source: Source,
    pub text: Clean,
    pub cues: Cues,
    /// The cues of the heading or lead-in that it stands under.
    pub heading: Cues,
    pub terms: Vec<Term>,
    pub is_listed: bool,
    pub is_row: bool,
    pub is_bold: bool,
    /// Whether it opens with a word that points back, such as "That".
    pub leans: bool,
    /// Its place in its message, and how many passages that has.
    pub index: u16,
    pub siblings: u16,
}

/// The passages of the last `recent` bytes of prose, and before that, of the person's words alone.
pub fn cut(events: &[Event], recent: usize) -> Vec<Passage> {
    let mut room = recent;
    let old = events.iter().rposition(|event| {
        room.checked_sub(event.body.text().map_or(0, |text| text.len())).inspect(|left| room = *left).is_none()
    });
    let last_reply = events.iter().rposition(|event| matches!(event.body, Body::Reply(_)));
    let request = events.iter().position(|event| event.body.is_from_user());
    let of_event = |(index, event): (usize, &Event)| {
        let is_typed =
            || event.body.is_from_user() && event.body.text().is_some_and(|text| text.len() < 2000 || Some(index) == request);
        if Some(index) <= old && !is_typed() {
            return None;
        }
        let ends_turn = || {
            events[index + 1..]
                .iter()
                .find(|next| !matches!(next.body, Body::Todos(_)))
                .is_none_or(|next| next.body.call().is_none())
        };
        let (source, whole, text) = match &event.body {
            Body::Prompt(text) | Body::Feedback(text) => (Source::User, text, &**text),
            Body::Reply(text) => (if ends_turn() { Source::Report } else { Source::Aside }, text, &**text),
            Body::Plan(_) if is_replaced(&events[index + 1..]) => return None,
            Body::Plan(text) => (Source::Plan, text, &**text),
            Body::Compaction(text) => (Source::Compaction, text, &**text),
            Body::Notice(text) => (Source::Notice, text, &text[..text.floor_char_boundary(3000)]),
            Body::Call(call) if call.action == Action::Shell && call.outcome == Outcome::Ok => {
                (Source::Commit, &call.subject, crate::shell::commit_message(&call.subject).unwrap_or_default())
            }
            _ => return None,
        };
        let mut passages = Vec::new();
        let mut cutter = Cutter {
            whole,
            event: index as u32,
            source,
            out: &mut passages,
            open: None,
            heading: Cues::default(),
            is_lead: false,
            last_line: 0,
            is_final: Some(index) == last_reply,
        };
        cutter.message(text);
        let count = passages.len() as u16;
        passages.iter_mut().enumerate().for_each(|(index, passage)| (passage.index, passage.siblings) = (index as u16, count));
        Some(passages)
    };
    events.par_iter().enumerate().with_min_len(super::BATCH).filter_map(of_event).flatten_iter().collect()
}

/// A text's length as a reader feels it: one CJK character says as much as two or three letters.
pub fn weight(text: &str) -> usize {
    if text.is_ascii() { text.len() } else { text.chars().map(|c| if is_cjk(c) { 2 } else { 1 }).sum() }
}

pub fn sentences(line: &str) -> impl Iterator<Item = &str> {
    let mut rest = line.trim();
    std::iter::from_fn(move || {
        let mut is_code = false;
        // The marks of Chinese and Japanese start with one of these two bytes.
        let marks = rest.bytes().enumerate().filter(|(_, b)| matches!(b, b'`' | b'.' | b'!' | b'?' | b'\n' | 0xE3 | 0xEF));
        let end = marks.filter_map(|(at, _)| Some((at, rest[at..].chars().next()?))).find(|&(at, c)| {
            is_code ^= c == '`';
            let is_stop = matches!(c, '.' | '!' | '?') && !is_code && rest[at + 1..].starts_with(' ');
            let is_short_form = || {
                ["e.g", "i.e", " vs", "etc", " cf", ".."].iter().any(|form| rest[..at].ends_with(form))
                    || rest[..at].bytes().all(|b| b.is_ascii_digit())
            };
            (is_stop && !is_short_form()) || matches!(c, '。' | '！' | '？' | '\n')
        });
        let (sentence, after) = rest.split_at(end.map_or(rest.len(), |(at, c)| at + c.len_utf8()));
        rest = after.trim_start();
        (!sentence.is_empty()).then_some(sentence.trim_end())
    })
}

/// A passage that is still growing.
#[derive(Default)]
struct Open {
    text: String,
    cues: Cues,
    terms: Vec<Term>,
    is_listed: bool,
    is_row: bool,
    is_bold: bool,
    leans: bool,
    /// Whether something was left out after it.
    has_gap: bool,
}

struct Cutter<'a> {
    whole: &'a Clean,
    event: u32,
    source: Source,
    out: &'a mut Vec<Passage>,
    open: Option<Open>,
    heading: Cues,
    /// Whether the open passage is only a heading or a lead-in so far.
    is_lead: bool,
    last_line: usize,
    /// Whether this is the message that the session was cut off at, in which an intention is news.
    is_final: bool,
}

impl Cutter<'_> {
    fn message(&mut self, text: &str) {
        // A person's short message is one thought, however it is laid out.
        let is_one = self.source == Source::User && weight(text) <= LONGEST;
        let text =
            if text.contains("[Image #") { crate::text::without_spans(text, "[Image #", "]").into() } else { Cow::from(text) };
        let mut fence: Option<&str> = None;
        let mut lines = text.lines().map(str::trim).peekable();
        while let Some(line) = lines.next() {
            let ticks = &line[..line.bytes().take_while(|b| *b == b'`').count()];
            if ticks.len() >= 3 && !line[ticks.len()..].contains("```") && fence.is_none_or(|open| ticks.len() >= open.len()) {
                fence = if fence.is_none() { Some(ticks) } else { None };
                self.open.iter_mut().for_each(|open| open.has_gap = true);
            } else if fence.is_some() {
                // A one-line block is usually the command or the error that a lead-in announced.
                if self.is_lead && line.len() < 120 && lines.peek().is_some_and(|next| next.starts_with("```")) {
                    self.open.iter_mut().for_each(|open| open.has_gap = false);
                    self.add(&format!("`{line}`"));
                }
                self.is_lead = false;
            } else if is_one {
                self.typed(line);
            } else if !line.contains(char::is_alphanumeric)
                || starts_with_any(line, &["Co-Authored-By", "Co-authored-by", "🤖", "`★", "::"])
            {
                if !self.is_lead {
                    self.close();
                }
            } else if !(line.starts_with('|') && lines.peek().is_some_and(|next| next.starts_with('|') && next.contains("--"))) {
                self.line(line, lines.peek().is_none());
            }
        }
        if self.is_lead
            && self.source != Source::User
            && self.open.as_ref().is_some_and(|open| !self.is_final && open.terms.len() < 9)
        {
            self.open = None;
        }
        self.close();
    }

    fn line(&mut self, line: &str, is_last: bool) {
        let unmarked = without_marker(line);
        let (is_listed, is_row) = (unmarked.len() < line.len() && !line.starts_with('#'), line.starts_with('|'));
        let is_title = line.starts_with('#')
            || (unmarked.starts_with("**")
                && unmarked.ends_with("**")
                && unmarked.matches("**").count() == 2
                && weight(unmarked) < 80);
        let plain = without_bold(unmarked);
        let plain = plain.trim_matches(['|', ' ']);
        let length = self.open.as_ref().map_or(0, |open| weight(&open.text));
        // Pasted text and commit messages come wrapped by hand, and short list items belong together.
        let is_unfinished =
            self.open.as_ref().is_some_and(|open| !open.is_row && !open.text.ends_with(['.', '!', '?', ':', '。']));
        let runs_on = self.last_line >= 60
            && (plain.starts_with(char::is_lowercase) || matches!(self.source, Source::Commit | Source::User));
        let is_wrapped = !is_listed && !is_title && is_unfinished && runs_on && length < LONGEST;
        self.last_line = line.len();
        // Steps are finished one by one.
        let is_short_item =
            (is_listed || is_row) && !self.heading.has(Cue::Next) && length < ENOUGH && length + weight(plain) < 2 * ENOUGH;
        if is_title && self.is_lead {
            self.open = None;
        } else if is_title || !(self.is_lead || is_wrapped || is_short_item) {
            self.close();
        } else if let Some(open) = self
            .open
            .as_mut()
            .filter(|open| !is_wrapped && !open.has_gap && !open.text.ends_with(['.', ':', '!', '?', '。', '：']))
        {
            open.text.push(if self.is_lead { ':' } else { ';' });
        }
        let mut is_first = true;
        for sentence in sentences(plain) {
            let mut terms = Vec::new();
            let cues = words::read(sentence, &mut terms);
            // A last sentence that ends in a colon announces a tool call, in any language.
            let announces = is_last && sentence.ends_with([':', '：']);
            let has_news = cues.any(&[Cue::Choice, Cue::Undone]) && terms.len() >= 3
                || (!cues.has(Cue::Narration) && (cues.any(&[Cue::Reason, Cue::Cause]) || terms.len() >= 9));
            let is_narration = (announces || cues.has(Cue::Narration))
                && !has_news
                && !(self.is_final && terms.len() >= 3 && !sentence.contains("et me "));
            let is_filler = terms.len() < 2
                && sentence.len() < 16
                && sentence.ends_with(['!', '.'])
                && self.open.is_none()
                && !cues.any(&[Cue::Failed, Cue::Undone, Cue::Done, Cue::Retract]);
            if matches!(self.source, Source::Report | Source::Aside) && (is_narration || is_filler) {
                self.open.iter_mut().for_each(|open| open.has_gap = true);
                continue;
            }
            let length = self.open.as_ref().map_or(0, |open| weight(&open.text));
            let leans = cues.has(Cue::Refers) && length + weight(sentence) <= LONGEST - 60;
            let turns_to_future = cues.any(&[Cue::Next, Cue::Offer]) && length > 0 && self.source != Source::User;
            // What failed and what was chosen must not share a heading.
            let verdicts = |failed: Cues, chosen: Cues| {
                failed.has(Cue::Failed) && !chosen.has(Cue::Failed) && chosen.any(&[Cue::Decided, Cue::Done])
            };
            let changes_verdict = self.source != Source::User
                && self.open.as_ref().is_some_and(|open| verdicts(open.cues, cues) || verdicts(cues, open.cues));
            if !is_first
                && !leans
                && (length >= ENOUGH || length + weight(sentence) > LONGEST || turns_to_future || changes_verdict)
            {
                self.close();
            }
            self.append(sentence, cues, terms);
            self.open.iter_mut().for_each(|open| {
                (open.is_listed, open.is_row, open.is_bold) = (is_listed, is_row, open.is_bold || line.contains("**"))
            });
            is_first = false;
        }
        self.is_lead = !is_first
            && (is_title || plain.ends_with([':', '：']))
            && self.open.as_ref().is_some_and(|open| weight(&open.text) < ENOUGH);
        if self.is_lead && (is_title || !is_listed) {
            self.heading = self.open.as_ref().map(|open| open.cues).unwrap_or_default();
        } else if !is_listed && !is_row && length == 0 {
            self.heading = Cues::default();
        }
    }

    /// A line of a person's short message. Each rule stands alone, so that lifting one leaves the next.
    fn typed(&mut self, line: &str) {
        let item = without_marker(line);
        if item.len() < line.len()
            && self.open.as_ref().is_some_and(|open| open.cues.has(Cue::Rules) && open.text.ends_with([':', '：']))
        {
            let heading = self.open.as_ref().map(|open| open.cues).unwrap_or_default();
            self.close();
            self.heading = heading;
        }
        if self.heading.has(Cue::Rules) && !line.is_empty() {
            self.close();
            self.heading = if item.len() < line.len() { self.heading } else { Cues::default() };
        }
        for sentence in sentences(if self.heading.has(Cue::Rules) { item } else { line }) {
            if self.open.as_ref().is_some_and(|open| open.cues.has(Cue::Rule)) && super::heading::states_rule(sentence) {
                self.close();
            }
            self.add(sentence);
        }
    }

    fn add(&mut self, sentence: &str) {
        let mut terms = Vec::new();
        let cues = words::read(sentence, &mut terms);
        self.append(sentence, cues, terms);
    }

    fn append(&mut self, sentence: &str, cues: Cues, terms: Vec<Term>) {
        let open = self.open.get_or_insert_with(|| Open { leans: cues.has(Cue::Refers), ..Open::default() });
        if !open.text.is_empty() {
            open.text.push_str(if std::mem::take(&mut open.has_gap) {
                " … "
            } else if open.text.ends_with(['。', '！', '？']) {
                ""
            } else {
                " "
            });
        }
        open.text.push_str(sentence);
        open.cues = open.cues.with(cues);
        open.terms.extend(terms);
    }

    fn close(&mut self) {
        self.is_lead = false;
        let Some(Open { text, cues, mut terms, is_listed, is_row, is_bold, leans, .. }) = self.open.take() else { return };
        terms.sort_unstable();
        terms.dedup();
        terms.shrink_to_fit();
        let text = self.whole.derive(|_| text).clip(LONGEST + 60);
        self.out.push(Passage {
            event: self.event,
            source: self.source,
            text,
            cues,
            heading: self.heading,
            terms,
            is_listed,
            is_row,
            is_bold,
            leans,
            index: 0,
            siblings: 0,
        });
    }
}

/// A line without its heading, quote or list marker.
fn without_marker(line: &str) -> &str {
    let Some((marker, rest)) = line.split_once(' ') else { return line };
    let is_number = marker.len() <= 3 && marker.strip_suffix(['.', ')']).is_some_and(|digits| digits.parse::<u8>().is_ok());
    if is_number || ["-", "*", "+", "•", ">"].contains(&marker) || marker.bytes().all(|b| b == b'#') {
        rest.trim_start()
    } else {
        line
    }
}

/// Whether a plan was turned down and another followed.
fn is_replaced(after: &[Event]) -> bool {
    let is_refused = after.first().and_then(|next| next.body.call()).is_some_and(|call| call.outcome == Outcome::Refused);
    is_refused && after.iter().any(|later| matches!(later.body, Body::Plan(_)))
}

/// A line without the `**` of bold type; those in code and in globs stay.
fn without_bold(line: &str) -> Cow<'_, str> {
    if !line.contains("**") {
        return line.into();
    }
    let pieces = line
        .split('`')
        .enumerate()
        .map(|(index, piece)| if index % 2 == 0 && !piece.contains("**/") { piece.replace("**", "") } else { piece.into() });
    pieces.collect::<Vec<_>>().join("`").into()
}
