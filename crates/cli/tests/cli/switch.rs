//! `switch`, against stand-ins for the tools and the clipboard. `tests/clients` has the real ones.
#![cfg(unix)]

use crate::world::{Chat, World};

const AWKWARD: &str = "Keep \"100%\" & 'a;b' $HOME in the cart.";

fn world() -> World {
    let world = World::new();
    world.store("abc123", 0, &Chat::about(AWKWARD));
    world
}

#[test]
fn the_target_gets_the_whole_note_and_its_hook_does_not_repeat_it() {
    let world = world();
    let hook = format!("echo '{{\"session_id\":\"new\"}}' | '{}' hook session-start --host codex", env!("CARGO_BIN_EXE_handoff"));
    world.program("codex", &format!("printf '%s' \"$1\"; {hook}"));
    let heard = world.ok(&["switch", "codex"]);
    assert!(
        heard.starts_with("# Handoff: shop") && heard.ends_with("> End of the record.\n") && heard.contains(AWKWARD),
        "{heard}"
    );
    // A tool that quit before its hook ran must not cost the next session its note.
    world.program("claude", "true");
    world.ok(&["switch", "claude"]);
    assert!(world.start("later", "startup").contains(AWKWARD));
}

#[test]
fn copying_is_reported_truthfully() {
    let world = world();
    let (note, told) = world.finish(&mut world.command(&["switch", "codex", "--no-launch"]), 1);
    assert!(note.contains(AWKWARD) && told.contains("no clipboard") && !told.contains("copied"), "{told}");
    world.program("xclip", "cat > ../copied");
    assert!(world.finish(&mut world.command(&["switch", "claude-desktop"]), 0).1.contains("copied to the clipboard"));
    assert_eq!(world.read("copied"), note);
    assert!(world.fails(&["switch", "gemini"]).contains("Gemini CLI is not on PATH"));
    world.program("codex", "true");
    assert!(world.fails(&["switch"]).contains("name a tool: codex,"));
}

#[test]
fn a_hotkey_finds_the_project_by_itself() {
    let mut world = world();
    world.enter("home");
    world.program("gemini", "pwd; echo $1");
    assert_eq!(world.ok(&["switch", "gemini", "--latest"]), "$ROOT/shop\n-i\n");
}
