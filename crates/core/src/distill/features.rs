//! What is known about a passage, as numbers. Most of it is structure, which holds in any language.

use rustc_hash::FxHashMap;

use super::passages::{Passage, Source, weight};
use super::words::{CUES, Cue, Cues, Term, shared};
use crate::session::{Body, Event, Outcome};
use crate::text::QUESTION;

/// How a term is used across the session.
#[derive(Clone, Copy, Default)]
struct Usage {
    messages: u32,
    rarity: f32,
    first: u32,
    last: u32,
    by_user: bool,
    in_summary: bool,
}

/// What surrounds an event.
#[derive(Clone, Copy, Default)]
pub struct Setting {
    pub turns_after: u32,
    pub edits_after: u32,
    pub calls_after: u32,
    /// What is still to come in its own turn.
    turn_calls_after: u32,
    turn_edits_after: u32,
    messages_after: u32,
    pub turn_edits: u32,
    calls_before: u32,
    pub after_failure: bool,
    /// The person had just stopped the agent, or spoke while it worked.
    pub after_stop: bool,
    /// The passages of the prompt before it and the prompt after it.
    prompt: Option<u32>,
    next_prompt: Option<u32>,
    next_reply: Option<u32>,
}

impl Setting {
    /// Whether nothing has been changed or said yet, so that "it doesn't work" is the task itself.
    pub fn is_at_outset(&self) -> bool {
        self.turn_edits == 0 && self.prompt.is_none_or(|prompt| prompt == 0)
    }
}

pub struct Context<'a> {
    pub events: &'a [Event],
    pub passages: &'a [Passage],
    pub settings: Vec<Setting>,
    usage: FxHashMap<Term, Usage>,
    messages: f32,
    is_cut_off: bool,
}

impl<'a> Context<'a> {
    pub fn new(events: &'a [Event], passages: &'a [Passage], is_cut_off: bool) -> Self {
        let mut usage: FxHashMap<Term, Usage> = FxHashMap::default();
        for passage in passages {
            for term in &passage.terms {
                let used = usage.entry(*term).or_insert(Usage { first: passage.event, last: u32::MAX, ..Usage::default() });
                used.messages += u32::from(used.last != passage.event);
                used.last = passage.event;
                used.by_user |= passage.source == Source::User && passage.siblings <= 4;
                used.in_summary |= matches!(passage.source, Source::Compaction | Source::Commit);
            }
        }
        let messages = passages.iter().filter(|passage| passage.index == 0).count() as f32;
        usage.values_mut().for_each(|used| used.rarity = ((messages + 1.0) / used.messages as f32).ln());
        Self { events, passages, settings: settings(events, passages), usage, messages, is_cut_off }
    }

    /// How much a term tells: more if few messages have it.
    pub fn rarity(&self, term: Term) -> f32 {
        self.usage.get(&term).map_or_else(|| (self.messages + 1.0).ln(), |used| used.rarity)
    }

    /// Gives `put` each feature's name and value, always in the same order.
    pub fn describe(&self, index: usize, put: &mut impl FnMut(&'static str, f32)) {
        let passage = &self.passages[index];
        self.flags(index, &mut |name, is| put(name, f32::from(is)));
        self.amounts(passage, put);
        self.topic(passage, put);
        for (cue, name) in &CUES[..CUES.len() - 1] {
            put(name, f32::from(passage.cues.has(*cue)));
        }
    }

    fn cues_of(&self, passage: Option<u32>) -> Cues {
        passage.map(|index| self.passages[index as usize].cues).unwrap_or_default()
    }

    fn flags(&self, index: usize, put: &mut impl FnMut(&'static str, bool)) {
        let passage = &self.passages[index];
        let (setting, text) = (self.settings[passage.event as usize], &*passage.text);
        let before = self.cues_of(index.checked_sub(1).filter(|_| passage.index > 0).map(|index| index as u32));
        let after = self.cues_of((index + 1 < self.passages.len()).then_some(index as u32 + 1));
        let setback = [Cue::Failed, Cue::Undone, Cue::Retract];
        put("bias", true);
        put("report", passage.source == Source::Report);
        put("plan", passage.source == Source::Plan);
        put("compaction", passage.source == Source::Compaction);
        put("first_report", passage.source == Source::Report && setting.prompt.is_none_or(|prompt| prompt == 0));
        put("last_report", passage.source == Source::Report && setting.turns_after == 0);
        put(
            "precedes_edit",
            self.events
                .get(passage.event as usize + 1)
                .and_then(|next| next.body.call())
                .is_some_and(|call| !call.changes.is_empty()),
        );
        put("notice", passage.source == Source::Notice);
        put("commit", passage.source == Source::Commit);
        put("opens_message", passage.index == 0);
        put("closes_message", passage.index + 1 == passage.siblings);
        put("first_turn", setting.prompt.is_none_or(|prompt| prompt == 0));
        put("last_turn", setting.turns_after == 0);
        put("last_turn_of_cut_off", setting.turns_after == 0 && self.is_cut_off);
        put("no_edits_after", setting.edits_after == 0);
        put("after_failure", setting.after_failure);
        put("after_stop", setting.after_stop);
        put("opens_turn", setting.calls_before == 0);
        put("listed", passage.is_listed);
        put("table_row", passage.is_row);
        put("bold", passage.is_bold);
        put("question", text.ends_with(QUESTION));
        put("lead_in", text.ends_with([':', '：']));
        put("has_code", text.contains('`'));
        put("has_number", text.contains(|c: char| c.is_ascii_digit()));
        put(
            "has_link",
            text.contains("://") || text.split('#').skip(1).any(|rest| rest.starts_with(|c: char| c.is_ascii_digit())),
        );
        put("prompt_objects", self.cues_of(setting.prompt).any(&[Cue::Pushback, Cue::Failed, Cue::Undone]));
        put("next_prompt_objects", self.cues_of(setting.next_prompt).any(&[Cue::Pushback, Cue::Failed, Cue::Undone]));
        put("next_prompt_approves", self.cues_of(setting.next_prompt).has(Cue::Approve));
        put("next_reply_concedes", self.cues_of(setting.next_reply).any(&[Cue::Concede, Cue::Retract]));
        put("follows_setback", before.any(&setback) || before.has(Cue::Concede));
        put("precedes_setback", after.any(&setback));
        put("under_next", passage.heading.any(&[Cue::Next, Cue::Deferred]));
        put("under_cause", passage.heading.any(&[Cue::Cause, Cue::Fix, Cue::Decided]));
        put("under_options", passage.heading.has(Cue::Maybe));
    }

    fn amounts(&self, passage: &Passage, put: &mut impl FnMut(&'static str, f32)) {
        let setting = self.settings[passage.event as usize];
        let fade = |count: u32, half: f32| half / (half + count as f32);
        let symbols = passage.text.bytes().filter(|b| b"/\\{}[]()<>=|_:;$".contains(b)).count();
        put("position", passage.event as f32 / self.events.len() as f32);
        put("near_last_turn", fade(setting.turns_after, 2.0));
        put("near_last_message", fade(setting.messages_after, 3.0));
        put("near_last_edit", fade(setting.edits_after, 5.0));
        put("near_message_start", fade(passage.index.into(), 2.0));
        put("message_length", f32::from(passage.siblings).ln() / 3.0);
        put("length", (weight(&passage.text) as f32 / 100.0).ln());
        put("brevity", fade(passage.terms.len() as u32, 4.0));
        put("symbols", (symbols as f32 * 10.0 / passage.text.len() as f32).min(2.0));
        put("turn_edits", 1.0 - fade(setting.turn_edits, 3.0));
        put("work_before", 1.0 - fade(setting.calls_before, 8.0));
        put("work_after", 1.0 - fade(setting.turn_calls_after, 8.0));
        put("turn_edits_after", 1.0 - fade(setting.turn_edits_after, 3.0));
        put("session_length", (self.passages.len() as f32 / 200.0).ln().clamp(-1.5, 1.5));
    }

    fn topic(&self, passage: &Passage, put: &mut impl FnMut(&'static str, f32)) {
        let uses: Vec<Usage> = passage.terms.iter().map(|term| self.usage[term]).collect();
        let total = uses.iter().map(|used| used.rarity).sum::<f32>() + 4.0;
        let share =
            |test: &dyn Fn(&Usage) -> bool| uses.iter().filter(|used| test(used)).map(|used| used.rarity).sum::<f32>() / total;
        let echo = |other: Option<u32>| {
            other.map_or(0.0, |other| {
                shared(&passage.terms, &self.passages[other as usize].terms).map(|term| self.rarity(term)).sum::<f32>() / total
            })
        };
        let setting = self.settings[passage.event as usize];
        let late = self.events.len() as u32 * 4 / 5;
        put("rarity", total / (passage.terms.len() as f32 + 1.0) / (self.messages + 2.0).ln());
        put("new_terms", share(&|used| used.first == passage.event));
        put("coined_terms", share(&|used| used.first == passage.event && used.messages > 2));
        put("lone_terms", share(&|used| used.messages == 1));
        put("last_mentions", share(&|used| used.last == passage.event && used.messages > 1));
        put("lasting_terms", share(&|used| used.last >= late && used.last > passage.event));
        put("user_terms", share(&|used| used.by_user && used.messages > 1));
        put("summary_terms", share(&|used| used.in_summary && used.messages > 1));
        put("echoes_prompt", if passage.source == Source::User { 0.0 } else { echo(setting.prompt) });
        put("echoed_by_prompt", echo(setting.next_prompt));
        put("echoed_by_reply", echo(setting.next_reply));
    }
}

fn settings(events: &[Event], passages: &[Passage]) -> Vec<Setting> {
    let mut opening: Vec<Option<u32>> = vec![None; events.len()];
    passages
        .iter()
        .enumerate()
        .filter(|(_, passage)| passage.index == 0)
        .for_each(|(index, passage)| opening[passage.event as usize] = Some(index as u32));
    let edits = |event: &Event| u32::from(event.body.call().is_some_and(|call| !call.changes_made().is_empty()));
    let mut settings = Vec::with_capacity(events.len());
    let mut now = Setting::default();
    for (event, opening) in events.iter().zip(&opening) {
        if event.body.is_prompt() {
            now = Setting { prompt: *opening, after_stop: now.after_stop, ..Setting::default() };
        }
        settings.push(now);
        match &event.body {
            Body::Call(call) => {
                now.after_failure |= matches!(call.outcome, Outcome::Failed | Outcome::Denied);
                (now.calls_before, now.turn_edits, now.after_stop) = (now.calls_before + 1, now.turn_edits + edits(event), true);
            }
            Body::Interrupt => now.after_stop = true,
            Body::Reply(_) | Body::Prompt(_) => (now.after_failure, now.after_stop) = (false, false),
            _ => {}
        }
    }
    let mut later = Setting::default();
    for ((event, opening), setting) in events.iter().zip(opening).zip(&mut settings).rev() {
        let Setting { turn_edits, calls_before, after_failure, after_stop, prompt, .. } = *setting;
        *setting = Setting { turn_edits, calls_before, after_failure, after_stop, prompt, ..later };
        let calls = u32::from(event.body.call().is_some());
        (later.calls_after, later.turn_calls_after) = (later.calls_after + calls, later.turn_calls_after + calls);
        (later.edits_after, later.turn_edits_after) = (later.edits_after + edits(event), later.turn_edits_after + edits(event));
        later.messages_after += u32::from(opening.is_some());
        match event.body {
            Body::Prompt(_) => {
                later = Setting {
                    turns_after: later.turns_after + 1,
                    next_prompt: opening,
                    turn_calls_after: 0,
                    turn_edits_after: 0,
                    ..later
                }
            }
            Body::Reply(_) => later.next_reply = opening.or(later.next_reply),
            _ => {}
        }
    }
    settings
}
