//! Damage costs only what it touches, and a refusal names its cause.

use proptest::prelude::*;

use crate::world::{Chat, World, fixture, seeded};

#[test]
fn damage_to_one_record_loses_nothing_else() {
    let world = World::new();
    let clean = Chat::about("Fix SURROGATE the cart BYTE total.")
        .user("Ship the order.")
        .agent("The order has shipped.")
        .jsonl("abc123", "/x".as_ref());
    let mut lines: Vec<String> = clean.replace("SURROGATE", "\\ud83d").lines().map(str::to_owned).collect();
    lines[4].insert_str(0, "{\"type\":\"user\",\"mess");
    lines.insert(1, "null".into());
    let mut bytes = (lines.join("\r\n") + "\n{\"type\":\"assistant\",\"mess").into_bytes();
    let at = bytes.windows(4).position(|window| window == b"BYTE").unwrap();
    bytes.splice(at..at + 4, [0xff]);
    let (note, problems) =
        world.finish(&mut world.command(&["export", &world.write("chat.jsonl", bytes), "-o", "-", "--debug"]), 0);
    assert!(
        ["\"Fix \u{fffd} the cart \u{fffd} total.\"", "Ship the order.", "The order has shipped.", "3 lines of the transcript"]
            .iter()
            .all(|kept| note.contains(kept)),
        "{note}"
    );
    assert_eq!(problems, "handoff: $ROOT/chat.jsonl: skipped 3 damaged lines: line 2, 6, 8\n");
}

#[test]
fn a_file_with_nothing_understood_is_an_error_and_the_last_output_stays() {
    let world = World::new();
    world.ok(&["export", &world.write("good.jsonl", Chat::about("Fix the cart.").jsonl("abc123", "/x".as_ref()))]);
    let before = world.read("shop/handoff.md");
    for content in [&b"{\"type\":\"novel\"}\n"[..], b"not json\n", b"\0\x01\x02", b"[{\"a\":1}]"] {
        assert!(
            world.fails(&["export", &world.write("bad.jsonl", content)]).contains("bad.jsonl: no record was understood"),
            "{content:?}"
        );
    }
    assert!(world.fails(&["export", &world.write("empty.jsonl", "")]).contains("holds no conversation"));
    assert!(world.fails(&["export", "missing.jsonl"]).contains("missing.jsonl: "));
    assert_eq!(world.read("shop/handoff.md"), before);
}

#[test]
fn unknown_kinds_are_counted_and_keep_their_place_in_the_chain() {
    let world = World::new();
    let text =
        Chat::about("Fix the cart.").jsonl("abc123", "/x".as_ref()).replacen("\"type\":\"assistant\"", "\"type\":\"novel\"", 1);
    let (note, problems) =
        world.finish(world.command(&["export", &world.write("chat.jsonl", text), "-o", "-"]).env("CLAUDE_HANDOFF_DEBUG", "1"), 0);
    assert!(note.contains("Fix the cart.") && problems.contains("1 record of unknown kind \"novel\""), "{note}{problems}");
}

#[test]
fn lines_longer_than_a_block_keep_their_order_and_numbers() {
    let filler = "x".repeat(200_000);
    let chat = (0..12).fold(Chat::about("Fix the cart."), |chat, _| chat.run("cat big").result(&filler, false));
    assert!(World::new().note(&chat.user("Ship the order.")).contains("\"Ship the order.\" [abc123:29]"));
}

#[test]
fn one_unreadable_session_is_named_and_skipped() {
    let world = World::new();
    world.store("good01", 1, &Chat::about("Fix the cart."));
    let bad = world.store("bad002", 0, &Chat::default());
    std::fs::write(bad, serde_json::json!({ "type": "novel", "cwd": world.cwd }).to_string()).unwrap();
    for args in [&["list"][..], &["search", "cart"], &["export", "-o", "-"]] {
        let (out, problems) = world.finish(&mut world.command(args), 0);
        assert!(out.contains("good01") && problems.contains("bad002.jsonl: no record was understood"), "{out}{problems}");
    }
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn any_cut_or_scrambled_recording_gives_a_note_or_a_message(
        name in prop::sample::select(&["claude/c94d0998-8fe7-4acd-91e0-b0b7b25730de.jsonl", "codex/0.140.0.jsonl", "gemini/0.72.0-tui.jsonl", "gemini/0.36.0.json", "copilot/shop.jsonl"][..]),
        end in any::<prop::sample::Index>(),
        flips in prop::collection::vec(any::<(prop::sample::Index, u8)>(), 0..40),
    ) {
        let mut bytes = std::fs::read(fixture(name)).unwrap();
        bytes.truncate(end.index(bytes.len()) + 1);
        flips.iter().for_each(|(at, byte)| *at.get_mut(&mut bytes) = *byte);
        let world = World::new();
        let output = world.command(&["export", &world.write("input", bytes), "-o", "-"]).output().unwrap();
        let is_note = output.status.success() && output.stdout.starts_with(b"# Handoff: ");
        prop_assert!(is_note || (output.status.code() == Some(1) && output.stderr.starts_with(b"handoff: error: ")), "{output:?}");
    }
}

#[test]
fn input_past_a_limit_is_refused_by_name() {
    let world = World::new();
    let paste = world.write("paste.txt", "words\n".repeat(11 << 20) + "the end");
    assert!(world.fails(&["export", &paste]).contains("over the limit of 64 MB"));
    for (start, what) in [("{\"type\":\"user\",\"text\":\"", "a line"), ("[{\"title\":\"", "a conversation")] {
        let endless = std::io::Read::chain(start.as_bytes(), std::io::Read::take(std::io::repeat(b'a'), 260 << 20));
        let packed = world.write("long.zst", zstd::encode_all(endless, 1).unwrap());
        assert!(world.fails(&["export", &packed]).contains(&format!("{what} is over the limit of 256 MB")));
    }
}

#[test]
fn a_results_copy_of_a_file_hides_neither_the_result_nor_a_record_written_onto_it() {
    let world = World::new();
    let copy = format!(r#"{{"filePath":"a.py","originalFile":"{}"}}"#, "x".repeat(5000));
    let chat = Chat::default().user("Fix the cart.").edit("a.py", "one", "two").user("Never use floats.");
    let transcript = chat.jsonl("abc123", "/x".as_ref());
    let mut lines: Vec<String> = transcript.lines().map(String::from).collect();
    lines[2] = lines[2].replace(r#"{"interrupted":false}"#, &copy);
    let note = |text: String| world.ok(&["export", &world.write("chat.jsonl", text), "-o", "-"]);
    assert!(note(lines.join("\n")).contains("Last edited: a.py"));
    let crashed = format!("{}\n{}\n{}{}", lines[0], lines[1], &lines[2][..4500], lines[3]);
    assert!(note(crashed).contains("Never use floats."));
}
