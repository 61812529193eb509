//! Formats with no recording. These inputs are constructed from their descriptions.

use std::io::Write;

use serde_json::{Value, json};

use crate::world::{World, section};

#[test]
fn constructed_cursor_ide_chat_is_found_by_its_workspace_while_the_database_is_open() {
    let world = World::new();
    let user = match std::env::consts::OS {
        "windows" => "home/AppData/Roaming/Cursor/User",
        "macos" => "home/Library/Application Support/Cursor/User",
        _ => "home/.config/Cursor/User",
    };
    world.write(
        &format!("{user}/workspaceStorage/w1/workspace.json"),
        json!({ "folder": format!("file://{}", world.cwd.display()) }).to_string(),
    );
    let database = world.database(
        &format!("{user}/globalStorage/state.vscdb"),
        "PRAGMA journal_mode = WAL;
         CREATE TABLE cursorDiskKV (key TEXT UNIQUE ON CONFLICT REPLACE, value BLOB);
         CREATE TABLE composerHeaders (composerId, workspaceId, createdAt, lastUpdatedAt, isSubagent);
         INSERT INTO composerHeaders VALUES ('c0ffee01', 'w1', 1, 1798900000000, 0), ('other', 'w2', 1, 1798909000000, 0);",
    );
    let put =
        |key: &str, value: Value| database.execute("INSERT INTO cursorDiskKV VALUES (?, ?)", [key, &value.to_string()]).unwrap();
    let order: Vec<_> = ["b", "z", "a"].map(|id| json!({ "bubbleId": id })).into();
    put(
        "composerData:c0ffee01",
        json!({ "name": "Cart", "fullConversationHeadersOnly": order, "todos": [{ "content": "Cover discounts", "status": "pending" }] }),
    );
    put("bubbleId:c0ffee01:b", json!({ "type": 1, "text": "Fix the cart total." }));
    put("bubbleId:c0ffee01:orphan", json!({ "type": 1, "text": "An edited-away prompt." }));
    put("bubbleId:c0ffee01:z", json!({ "type": 1, "text": "A simulated prompt.", "isSimulatedMsg": true }));
    let result = json!({ "output": "AssertionError: 3 != 4", "exitCodeV2": 1 }).to_string();
    put(
        "bubbleId:c0ffee01:a",
        json!({ "type": 2, "toolFormerData": { "name": "run_terminal_cmd", "status": "completed", "rawArgs": r#"{"command":"pytest"}"#, "result": result } }),
    );
    insta::assert_snapshot!(world.ok(&["export", "-o", "-"]));
}

#[test]
fn constructed_cursor_cli_store_follows_its_root_blob_and_outranks_the_transcript() {
    let world = World::new();
    world.write("home/.cursor/chats/x/beef01/meta.json", json!({ "cwd": world.cwd }).to_string());
    let database =
        world.database("home/.cursor/chats/x/beef01/store.db", "CREATE TABLE meta (key, value); CREATE TABLE blobs (id, data);");
    let messages = [
        json!({ "role": "user", "content": "<user_info>linux</user_info>\n<user_query>Fix the cart total.</user_query>" }),
        json!({ "role": "assistant", "content": [{ "type": "tool-call", "toolCallId": "1", "toolName": "Shell", "args": { "command": "pytest" } }] }),
        json!({ "role": "tool", "content": [{ "type": "tool-result", "toolCallId": "1", "result": "Exit code: 1\nAssertionError: 3 != 4" }] }),
        json!({ "role": "user", "content": "An abandoned turn." }),
    ];
    for (index, message) in messages.iter().enumerate() {
        database
            .execute("INSERT INTO blobs VALUES (?, ?)", (format!("{index:02}").repeat(32), message.to_string().into_bytes()))
            .unwrap();
    }
    let root: Vec<u8> = (0..3).flat_map(|index| [0x0a, 0x20].into_iter().chain([index; 32])).collect();
    database.execute("INSERT INTO blobs VALUES ('root', ?)", [root]).unwrap();
    let about: String = json!({ "agentId": "beef01", "latestRootBlobId": "root" })
        .to_string()
        .bytes()
        .map(|byte| format!("{byte:02x}"))
        .collect();
    database.execute("INSERT INTO meta VALUES ('0', ?)", [about]).unwrap();
    world.write("home/.cursor/projects/p/.workspace-trusted", json!({ "workspacePath": world.cwd }).to_string());
    for id in ["beef01", "beef02"] {
        let line = json!({ "role": "user", "message": { "content": [{ "type": "text", "text": "<user_query>From the transcript.</user_query>" }] } });
        world.write(&format!("home/.cursor/projects/p/agent-transcripts/{id}/{id}.jsonl"), line.to_string());
    }
    assert_eq!(world.json(&["list", "--json"]).as_array().unwrap().len(), 2);
    let note = world.ok(&["export", "beef01", "-o", "-"]);
    assert!(note.contains("\"Fix the cart total.\"") && note.contains("Failing: `pytest`: `AssertionError: 3 != 4`"), "{note}");
    assert!(!note.contains("abandoned") && !note.contains("linux"), "{note}");
}

fn chatgpt(id: &str, time: u32, prompt: &str) -> Value {
    let node = |parent: Option<&str>, role: &str, text: &str| json!({ "parent": parent, "message": { "author": { "role": role }, "create_time": time, "content": { "content_type": "text", "parts": [text] } } });
    let mapping = json!({ "a": node(Some("c"), "user", prompt), "b": node(Some("a"), "assistant", "A regenerated reply."), "c": node(Some("a"), "assistant", "Use integer cents.") });
    json!({ "id": id, "title": prompt, "current_node": "c", "mapping": mapping })
}

#[test]
fn constructed_chatgpt_zip_has_shards_branches_and_a_cycle() {
    let world = World::new();
    let mut zip = zip::ZipWriter::new(std::fs::File::create(world.path("export.dat")).unwrap());
    let shards = [json!([chatgpt("old111", 1, "Price the cart")]), json!([chatgpt("new222", 2, "Ship the order")])];
    for (name, content) in [
        ("conversations-000.json", shards[0].to_string()),
        ("conversations-001.json", format!("\u{feff}{}", shards[1])),
        ("user.json", "{".into()),
    ] {
        zip.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(content.as_bytes()).unwrap();
    }
    zip.finish().unwrap();
    assert!(world.ok(&["export", "../export.dat", "-o", "-"]).contains("Goal: \"Ship the order\""));
    let note = world.ok(&["export", "../export.dat", "--name", "PRICE", "-o", "-"]);
    assert!(note.contains("Price the cart") && note.contains("Use integer cents.") && !note.contains("regenerated"), "{note}");
    assert_eq!(world.ok(&["export", "../export.dat", "--list"]).lines().count(), 2);
}

#[test]
fn constructed_claude_ai_export_is_put_in_order_and_loses_its_thinking() {
    let world = World::new();
    let messages = json!([
        { "sender": "assistant", "created_at": "2026-01-01T10:00:00Z", "text": "<antThinking>Hidden.</antThinking>The total is in cents." },
        { "sender": "human", "created_at": "2026-01-01T10:00:00Z", "text": "flat", "content": [{ "type": "text", "text": "Explain the cart total." }] },
    ]);
    let export =
        format!("\u{feff}{:#}", json!([{ "uuid": "abcdef", "name": "Cart", "chat_messages": messages }])).replace('\n', "\r\n");
    let note = world.ok(&["export", &world.write("conversations.json", export), "-o", "-"]);
    assert_eq!(
        section(&note, "Summary").lines().take(3).collect::<Vec<_>>(),
        ["Summary", "- Goal: \"Explain the cart total.\" [abcdef:1]", "- Last report: The total is in cents. [abcdef:2]"]
    );
}

#[test]
fn a_paste_reads_the_same_however_it_was_saved() {
    let world = World::new();
    let clean = "User: Fix the cart. Never use floats.\nAssistant: The total is now in cents.\n";
    let note = |bytes: Vec<u8>| world.finish(world.command(&["export", "-", "-o", "-"]).write_stdin(bytes), 0).0;
    let expected = note(clean.into());
    assert!(section(&expected, "Corrections").contains("\"Never use floats.\""), "{expected}");
    let utf16 = format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for saved in [
        format!("\u{feff}{}", clean.replace('\n', "\r\n")).into(),
        clean.replace("User:", "USER:").replace("Assistant:", "**assistant:**").into(),
        clean.replace(' ', "\u{a0}").into(),
        utf16,
    ] {
        assert_eq!(note(saved), expected);
    }
}

/// The whole conversation of some records, with its calls.
fn conversation(records: &[Value]) -> String {
    let world = World::new();
    let path = world.write("session.jsonl", records.iter().map(|record| format!("{record}\n")).collect::<String>());
    world.ok(&["export", &path, "--full", "--include-tools", "-o", "-"])
}

#[test]
fn constructed_codex_calls_that_never_ran_are_not_shown_as_passed() {
    let item = |payload: Value| json!({ "type": "response_item", "payload": payload });
    let script = "await tools.exec_command({cmd: 'npm test'}); await tools.exec_command({cmd: 'git push'});";
    let note = conversation(&[
        json!({ "type": "session_meta", "payload": { "id": "c0de01", "cwd": "/home/dev/shop" } }),
        json!({ "type": "event_msg", "payload": { "type": "user_message", "message": "Ship the cart." } }),
        item(
            json!({ "type": "function_call", "name": "exec_command", "call_id": "1", "arguments": r#"{"cmd":"npm run build"}"# }),
        ),
        item(json!({ "type": "function_call_output", "call_id": "1", "output": "exec_command failed: no such directory" })),
        item(json!({ "type": "custom_tool_call", "name": "exec", "call_id": "2", "input": script })),
        item(json!({ "type": "custom_tool_call_output", "call_id": "2", "output": "Script failed\nOutput:\nFAIL cart.test.js" })),
    ]);
    insta::assert_snapshot!(section(&note, "Conversation"));
}

#[test]
fn constructed_gemini_command_that_timed_out_has_failed() {
    let output = "Command was automatically cancelled because it exceeded the timeout of 5.0 minutes without output.";
    let result = json!([{ "functionResponse": { "id": "1", "name": "run_shell_command", "response": { "output": output } } }]);
    let call = json!({ "id": "1", "name": "run_shell_command", "args": { "command": "npm test" }, "status": "success", "result": result });
    let note = conversation(&[
        json!({ "sessionId": "9e3101", "projectHash": "0" }),
        json!({ "id": "a", "type": "user", "content": "Run the cart's tests." }),
        json!({ "id": "b", "type": "gemini", "content": "", "toolCalls": [call] }),
    ]);
    assert!(note.contains("Failing: `npm test`: `Command was automatically cancelled"), "{note}");
}

#[test]
fn constructed_opencode_export_ends_where_it_was_undone() {
    let message =
        |id: &str, text: &str| json!({ "info": { "id": id, "role": "user" }, "parts": [{ "type": "text", "text": text }] });
    let messages = [message("m1", "Fix the cart total."), message("m2", "Drop the users table.")];
    let note = conversation(&[json!({ "info": { "id": "ses_1", "revert": { "messageID": "m2" } }, "messages": messages })]);
    assert!(note.contains("Fix the cart total.") && !note.contains("users table"), "{note}");
}

#[test]
fn constructed_claude_records_lose_only_their_bulk() {
    let bulk = "a \"quoted\" line }]} \\\n".repeat(200);
    let record = |id: u32, parent: u32, fields: Value| {
        let mut record = json!({ "parentUuid": parent.to_string() });
        record.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        record["uuid"] = id.to_string().into();
        record
    };
    let said = |role: &str, content: Value| json!({ "type": role, "message": { "content": content } });
    let read =
        |id: &str| said("assistant", json!([{ "type": "tool_use", "id": id, "name": "Read", "input": { "file_path": id } }]));
    let shown = |id: &str| json!({ "tool_use_id": id, "type": "tool_result", "content": bulk });
    let mut records = [
        record(1, 0, said("user", "Fix the cart total.".into())),
        record(2, 1, read("cart.py")),
        record(3, 2, said("user", json!([shown("cart.py")]))),
        record(4, 3, read("tax.py")),
        record(5, 4, said("user", json!([shown("tax.py"), { "type": "text", "text": "Leave the rates alone." }]))),
        record(6, 5, json!({ "type": "progress", "data": { "message": { "uuid": "inner", "text": bulk } } })),
        record(7, 6, said("user", "A rewound prompt.".into())),
        record(8, 6, said("user", "Round it last.".into())),
    ];
    [2, 4].into_iter().for_each(|index| records[index]["toolUseResult"] = json!({ "type": "text", "file": { "content": bulk } }));
    insta::assert_snapshot!(section(&conversation(&records), "Conversation"));

    let (world, queued) =
        (World::new(), json!({ "type": "queue-operation", "operation": "enqueue", "content": "Never touch billing." }));
    for crashed in [&records[2], &records[5]].map(Value::to_string) {
        let path = world.write("crash.jsonl", format!("{}\n{}{queued}\n", records[0], &crashed[..crashed.len() - 1]));
        assert!(world.ok(&["export", &path, "-o", "-"]).contains("Never touch billing."));
    }
}
