//! Events become cited facts. Pure, and ignorant of which tool wrote them; `docs/distiller.md`
//! explains the steps.

mod features;
mod filing;
mod heading;
mod model;
pub(crate) mod observe;
mod passages;
mod rank;
pub(crate) mod setbacks;
mod summary;
pub(crate) mod words;

pub(crate) use heading::lifts;
pub use model::Model;
pub(crate) use passages::sentences;
pub(crate) use rank::{NEEDED, RULE};
pub(crate) use summary::{names_task, taken_up};

use rayon::prelude::*;

use crate::fact::Fact;
use crate::session::{Ending, Session};
use features::Context;

/// Of a session with more prose than this, only the person's words are taken from the older part.
const RECENT_PROSE: usize = 300 << 10;

/// Fewer events or passages than this are not worth another thread.
const BATCH: usize = 64;

/// A session's facts, in the order in which they happened.
pub fn distill(session: &Session) -> Vec<Fact> {
    distill_with(session, &model::FITTED)
}

/// Starts to build the tables that distilling needs, so that it is done while the caller reads.
pub fn warm_up() {
    rayon::spawn(|| {
        words::warm_up();
        std::sync::LazyLock::force(&model::FITTED);
    });
}

/// The same as [`distill`] with other weights, for measuring a fit.
pub fn distill_with(session: &Session, model: &Model) -> Vec<Fact> {
    let passages = passages::cut(&session.events, RECENT_PROSE);
    let context = Context::new(&session.events, &passages, session.ending() != Ending::Finished);
    let scores: Vec<_> =
        (0..passages.len()).into_par_iter().with_min_len(BATCH).map(|index| model.score(&context, index)).collect();
    let mut board = filing::Board::new(&context, &scores);
    observe::add(&mut board);
    setbacks::add(&mut board);
    summary::add(&mut board, session.ending());
    let mut facts = rank::rank(&context, board.finish());
    let source = session.meta.short_id();
    for fact in &mut facts {
        let event = session.events.partition_point(|event| event.line < fact.line());
        (fact.source, fact.at) = (source.clone(), session.events.get(event).and_then(|event| event.at).or(session.meta.ended));
    }
    facts
}

/// A passage with its features, for fitting weights.
#[derive(serde::Serialize)]
pub struct Sample {
    pub line: u32,
    pub by_user: bool,
    pub text: String,
    pub features: Vec<(&'static str, f32)>,
}

pub fn samples(session: &Session) -> Vec<Sample> {
    let passages = passages::cut(&session.events, RECENT_PROSE);
    let context = Context::new(&session.events, &passages, session.ending() != Ending::Finished);
    let sample = |(index, passage): (usize, &passages::Passage)| {
        let mut features = Vec::new();
        context.describe(index, &mut |name, value| features.push((name, value)));
        Sample {
            line: session.events[passage.event as usize].line,
            by_user: passage.source == passages::Source::User,
            text: passage.text.to_string(),
            features,
        }
    };
    passages.iter().enumerate().map(sample).collect()
}
