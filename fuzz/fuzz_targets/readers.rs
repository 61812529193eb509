//! Any bytes, as a file: whichever reader takes them, then the distiller, the guard's marks and the composer.
#![no_main]

use handoff_core::memory::brief::History;
use handoff_core::note::{Budget, Note};
use handoff_core::sources::{self, Options};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    let mut compose = |session: handoff_core::Result<_>| {
        let Ok(session) = session else { return };
        History::default().push(&session);
        let note = Note::of(&[session]).markdown(Budget::chars(2000), Default::default()).unwrap();
        assert!(note.chars().count() <= 2000 && !note.contains('\x1b'));
    };
    sources::read_all(file.path(), &Options::default(), &mut compose).ok();
});
