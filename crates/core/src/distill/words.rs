//! Words: the terms that a text is about, and the cue phrases in it (`cues.txt`).

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use crate::text::is_cjk;

macro_rules! cues {
    ($($(#[$doc:meta])* $variant:ident),* $(,)?) => {
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub enum Cue { $($(#[$doc])* $variant),* }
        pub const CUES: &[(Cue, &str)] = &[$((Cue::$variant, stringify!($variant))),*];
    };
}

cues! {
    /// "Let me check": says what is about to happen and nothing else.
    Narration,
    /// Something was tried and did not work.
    Failed,
    /// The same as a finding about an approach, and not a symptom: "didn't help", "won't work because".
    Verdict,
    /// An approach was weighed and turned down.
    Rejected,
    Undone,
    Tried,
    /// Something cannot be done.
    Obstacle,
    Broken,
    /// The speaker takes back an earlier claim.
    Retract,
    Concede,
    Cause,
    Reason,
    /// One way rather than another.
    Choice,
    Decided,
    Fix,
    Design,
    Contrast,
    Done,
    /// Housekeeping, which nobody decided.
    Routine,
    Shipped,
    Next,
    Deferred,
    Offer,
    Maybe,
    /// The person objects.
    Pushback,
    Rule,
    /// "never", "from now on": a rule that outlasts the task in hand.
    Lasting,
    /// What heads a list of rules.
    Rules,
    /// "Not yet", "run the tests first": a refusal that holds only for the moment.
    Meanwhile,
    /// Looks like a rule or an objection and is neither: "don't know".
    Unsure,
    Prefer,
    /// The person allows what they had forbidden.
    Lifted,
    /// "You can …", which lifts a rule only if it repeats the rule's words.
    Allows,
    Approve,
    /// "commit", "go on": a prompt that is no task.
    Chore,
    /// The sentence leans on the one before it.
    Refers,
    /// Too common to be a term.
    Common,
}

#[derive(Clone, Copy, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Cues(u64);

impl Cues {
    pub fn has(self, cue: Cue) -> bool {
        self.0 & 1 << cue as u32 != 0
    }

    pub fn any(self, cues: &[Cue]) -> bool {
        cues.iter().any(|cue| self.has(*cue))
    }

    /// "You can …", with no "but", "maybe" or "never" beside it.
    pub fn gives_leave(self) -> bool {
        self.has(Cue::Allows) && !self.any(&[Cue::Rule, Cue::Contrast, Cue::Maybe])
    }

    pub fn with(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// A word's stem, or a pair of CJK characters, as a hash.
pub type Term = u32;

/// What the words so far are the start of.
#[derive(Clone, Copy, Default)]
struct Prefix {
    /// The cues of the phrases that end here: anywhere, and only at the start of a sentence.
    anywhere: Cues,
    opening: Cues,
    goes_on: bool,
}

/// Every start of a phrase, by the hash of its words.
static PHRASES: LazyLock<FxHashMap<u64, Prefix>> = LazyLock::new(|| {
    let mut phrases: FxHashMap<u64, Prefix> = FxHashMap::with_capacity_and_hasher(3500, Default::default());
    let rows = include_str!("cues.txt").lines().filter(|line| !line.starts_with('#')).filter_map(|line| line.split_once(": "));
    for (head, list) in rows {
        let class = head.split(' ').next().unwrap_or_default();
        let (cue, _) = CUES.iter().find(|(_, name)| name.eq_ignore_ascii_case(class)).expect("every class in cues.txt is a Cue");
        for phrase in list.split(',') {
            let whole = words(phrase).fold(0, |prefix, word| {
                phrases.entry(prefix).or_default().goes_on = true;
                extended(prefix, &word)
            });
            let end = phrases.entry(whole).or_default();
            (if phrase.trim_start().starts_with('^') { &mut end.opening } else { &mut end.anywhere }).0 |= 1 << *cue as u32;
        }
    }
    phrases
});

fn extended(prefix: u64, word: &Word) -> u64 {
    prefix.wrapping_mul(0x9E37_79B9_7F4A_7C15) ^ u64::from(word.hash)
}

/// Builds the cue table ahead of its first use.
pub fn warm_up() {
    LazyLock::force(&PHRASES);
}

struct Word {
    hash: u32,
    stem: u32,
    length: u32,
    is_cjk: bool,
    is_code: bool,
}

fn mix(hash: u32, c: u32) -> u32 {
    (hash ^ c).wrapping_mul(0x0100_0193)
}

/// The first letters are a crude stem that suits any language with endings.
const STEM: usize = 5;

/// A short word loses its ending too, so that "pushing" meets "push".
fn stem_length(length: usize, ending: [u8; 4]) -> usize {
    let ending = match ending {
        [_, b'i', b'n', b'g'] => 3,
        [.., b'e', b'd' | b's'] => 2,
        [.., b's', b's'] => 0,
        [.., b'e' | b's'] => 1,
        _ => 0,
    };
    length.saturating_sub(ending).max(3).min(length).min(STEM)
}

/// Lower-cased words, and CJK characters one by one.
fn words(text: &str) -> impl Iterator<Item = Word> {
    let (mut chars, mut is_code) = (text.chars(), false);
    std::iter::from_fn(move || {
        let mut word = Word { hash: 0x811c_9dc5, stem: 0, length: 0, is_cjk: false, is_code };
        // The hash after each of the first letters, and the last letters, a byte each.
        let (mut is_name, mut starts, mut ending) = (false, [0; STEM + 1], 0);
        while !word.is_cjk {
            let before = chars.clone();
            let lower = match chars.next() {
                Some(c @ 'a'..='z') => c,
                Some(' ') | None if word.length > 0 => break,
                None => return None,
                Some(c) => {
                    let c = if c == '’' { '\'' } else { c };
                    let is_letter = c.is_alphanumeric() || c == '_' || (c == '\'' && word.length > 0);
                    if word.length > 0 && (!is_letter || is_cjk(c)) {
                        chars = before;
                        break;
                    }
                    is_code ^= c == '`';
                    if !is_letter {
                        continue;
                    }
                    (is_name, word.is_cjk) = (is_name || (word.length > 0 && !c.is_lowercase()), is_cjk(c));
                    if c.is_ascii() { c.to_ascii_lowercase() } else { c.to_lowercase().next().unwrap_or(c) }
                }
            } as u32;
            word.hash = mix(word.hash, lower);
            starts[STEM.min(word.length as usize)] = word.hash;
            (word.length, ending) = (word.length + 1, ending << 8 | lower.min(0xff));
        }
        let stem = starts[stem_length(word.length as usize, u32::to_be_bytes(ending)) - 1];
        Some(Word { stem: if is_name { word.hash } else { stem }, is_code, ..word })
    })
}

/// The cues of one sentence. Its terms are added to `terms`.
pub fn read(sentence: &str, terms: &mut Vec<Term>) -> Cues {
    let mut words = Vec::with_capacity(sentence.len() / 4);
    words.extend(self::words(sentence));
    terms.reserve(words.len());
    let mut cues = Cues::default();
    for (index, word) in words.iter().enumerate() {
        let (mut prefix, mut found) = (0, Cues::default());
        for next in &words[index..] {
            prefix = extended(prefix, next);
            let known = PHRASES.get(&prefix).copied().unwrap_or_default();
            found = found.with(known.anywhere).with(if index == 0 { known.opening } else { Cues::default() });
            if !known.goes_on {
                break;
            }
        }
        cues = if word.is_code { cues } else { cues.with(found) };
        match words.get(index + 1) {
            Some(next) if word.is_cjk && next.is_cjk => terms.push(mix(word.hash, next.hash)),
            _ if word.length >= 3 && !found.has(Cue::Common) => terms.push(word.stem),
            _ => {}
        }
    }
    cues
}

/// A text's cues and its distinct terms, sorted.
pub fn analyse(text: &str) -> (Cues, Vec<Term>) {
    let mut terms = Vec::new();
    let cues = super::sentences(text).fold(Cues::default(), |cues, sentence| cues.with(read(sentence, &mut terms)));
    terms.sort_unstable();
    terms.dedup();
    (cues, terms)
}

/// The terms that two sorted lists share.
pub fn shared<'a>(a: &'a [Term], b: &'a [Term]) -> impl Iterator<Item = Term> + 'a {
    a.iter().copied().filter(|term| b.binary_search(term).is_ok())
}

/// The share of the shorter list that the other has too.
pub fn overlap(a: &[Term], b: &[Term]) -> f32 {
    shared(a, b).count() as f32 / a.len().min(b.len()).max(1) as f32
}
