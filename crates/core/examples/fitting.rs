//! The distiller's side of `bench/fit.py`.
//!
//! `fitting TRANSCRIPT` prints each passage with its features, as JSON.
//! `fitting TRANSCRIPT WEIGHTS BUDGET` prints the note that other weights give.

use std::path::Path;

use handoff_core::distill::{Model, distill_with, samples};
use handoff_core::note::{Budget, Note};
use handoff_core::sources::{Options, read_all};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let (path, options) = (args.first().ok_or("name a transcript")?, Options::default());
    let mut read = None;
    read_all(Path::new(path), &options, &mut |session| read = Some(session))?;
    let session = read.ok_or("no session")??;
    if let [_, weights, budget] = &args[..] {
        let facts = distill_with(&session, &Model::parse(&std::fs::read_to_string(weights)?));
        let note = Note { sessions: vec![session.outline()], facts, file: Some(options.redactor.clean(path)), ..Note::default() };
        print!("{}", note.markdown(Budget::chars(budget.parse()?), jiff::Timestamp::now())?);
    } else {
        println!("{}", serde_json::to_string(&samples(&session))?);
    }
    Ok(())
}
