//! A temporary home, an emptied environment and a fixed clock; and transcripts written to order.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use assert_cmd::Command;
use serde_json::{Value, json};

pub const NOW: &str = "2027-01-02T18:00:00Z";

pub struct World {
    _dir: tempfile::TempDir,
    pub root: PathBuf,
    pub cwd: PathBuf,
}

pub fn fixture(name: &str) -> String {
    format!("{}/tests/fixtures/{name}", env!("CARGO_MANIFEST_DIR"))
}

/// A made-up token, built here so that no scanner finds one in the source.
pub fn secret() -> String {
    format!("ghp_{}", "q7ZkM2wX9rTb".repeat(3))
}

/// The items under a heading.
pub fn section<'a>(note: &'a str, heading: &str) -> &'a str {
    note.split("\n## ").find(|section| section.starts_with(heading)).unwrap_or_default()
}

pub fn seeded(cases: u32) -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        cases,
        rng_seed: proptest::test_runner::RngSeed::Fixed(7),
        failure_persistence: None,
        ..Default::default()
    }
}

impl World {
    /// Stands in the folder `shop`.
    pub fn new() -> Self {
        let dir = tempfile::tempdir().unwrap();
        let root = handoff_core::files::resolved(dir.path());
        ["home", "shop", "bin"].iter().for_each(|name| fs::create_dir(root.join(name)).unwrap());
        // PATH holds these alone, so that no test can start a developer's own agent or clipboard.
        #[cfg(unix)]
        for name in ["git", "sh", "cat", "install", "sleep"] {
            let found =
                std::env::split_paths(&std::env::var_os("PATH").unwrap()).map(|dir| dir.join(name)).find(|path| path.exists());
            std::os::unix::fs::symlink(found.unwrap(), root.join("bin").join(name)).unwrap();
        }
        Self { cwd: root.join("shop"), root, _dir: dir }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root.join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> String {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path.to_str().unwrap().into()
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn enter(&mut self, dir: &str) {
        self.cwd = self.path(dir);
        fs::create_dir_all(&self.cwd).unwrap();
    }

    pub fn database(&self, name: &str, sql: &str) -> rusqlite::Connection {
        let database = rusqlite::Connection::open(self.write(name, "")).unwrap();
        database.execute_batch(&format!("PRAGMA foreign_keys = OFF; {sql}")).unwrap();
        database
    }

    pub fn process(&self, program: impl AsRef<std::ffi::OsStr>) -> std::process::Command {
        let mut command = std::process::Command::new(program);
        command.env_clear().current_dir(&self.cwd).env("HANDOFF_NOW", NOW).env("TZ", "UTC");
        command.envs(["HOME", "USERPROFILE"].map(|name| (name, self.path("home"))));
        command.envs(["PATH", "SYSTEMROOT"].iter().filter_map(|name| Some((name, std::env::var_os(name)?))));
        command.envs(cfg!(unix).then(|| ("PATH", self.path("bin"))));
        command
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::from_std(self.process(env!("CARGO_BIN_EXE_handoff")));
        command.args(args);
        command
    }

    pub fn git(&self, args: &[&str]) -> String {
        let output = self
            .process("git")
            .args(["-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "init.defaultBranch=main"])
            .args(args)
            .output()
            .unwrap();
        assert!(output.status.success(), "git {args:?}: {output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    pub fn repository(&self) {
        self.git(&["init", "-q"]);
        self.git(&["commit", "-q", "--allow-empty", "-m", "Start"]);
    }

    fn shown(&self, bytes: &[u8]) -> String {
        String::from_utf8(bytes.to_vec())
            .unwrap()
            .replace(self.root.to_str().unwrap(), "$ROOT")
            .replace("$ROOT\\", "$ROOT/")
            .replace(env!("CARGO_MANIFEST_DIR"), ".")
    }

    /// Standard output and standard error of a run that must end with `code`.
    pub fn finish(&self, command: &mut Command, code: i32) -> (String, String) {
        let output = command.output().unwrap();
        let streams = (self.shown(&output.stdout), self.shown(&output.stderr));
        assert_eq!(output.status.code(), Some(code), "{streams:?}");
        streams
    }

    pub fn ok(&self, args: &[&str]) -> String {
        self.finish(&mut self.command(args), 0).0
    }

    /// Standard output of a run that is given some input.
    pub fn piped(&self, args: &[&str], input: impl Into<Vec<u8>>) -> String {
        self.finish(self.command(args).write_stdin(input), 0).0
    }

    /// A hook's answer, or null. The payload gets this directory as its `cwd`.
    pub fn hook(&self, args: &str, mut payload: Value) -> Value {
        payload["cwd"] = json!(self.cwd);
        let (answer, errors) = self.finish(self.command(&["hook"]).args(args.split(' ')).write_stdin(payload.to_string()), 0);
        assert!(!errors.contains("hook "), "{errors}");
        if answer.is_empty() { Value::Null } else { serde_json::from_str(&answer).unwrap() }
    }

    /// What Claude Code would give the model after a hook.
    pub fn context(&self, args: &str, payload: Value) -> String {
        self.hook(args, payload)["hookSpecificOutput"]["additionalContext"].as_str().unwrap_or_default().into()
    }

    pub fn start(&self, session: &str, source: &str) -> String {
        self.context("session-start", json!({ "session_id": session, "source": source }))
    }

    /// The notebook that the Node program wrote.
    pub fn old_notebook(&self) {
        for file in handoff_core::files::entries(fixture("notebook-v1").as_ref()) {
            self.write(&format!("shop/.handoff/{}", file.file_name().display()), fs::read(file.path()).unwrap());
        }
    }

    pub fn json(&self, args: &[&str]) -> Value {
        serde_json::from_str(&self.ok(args)).unwrap()
    }

    pub fn fails(&self, args: &[&str]) -> String {
        self.finish(&mut self.command(args), 1).1
    }

    pub fn note(&self, chat: &Chat) -> String {
        self.ok(&["export", &self.write("chat.jsonl", chat.jsonl("abc123", Path::new("/home/dev/shop"))), "-o", "-"])
    }

    /// Files a session, run in the current directory, in Claude Code's store. A larger `age` is older.
    pub fn store(&self, id: &str, age: u64, chat: &Chat) -> String {
        let folder = self.cwd.to_str().unwrap().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        let ended = NOW.parse::<jiff::Timestamp>().unwrap() - Duration::from_secs(3600 * age);
        let text = chat.jsonl(id, &self.cwd).replace("2027-01-02T17", &(ended - Duration::from_secs(3600)).to_string()[..13]);
        let path = self.write(&format!("home/.claude/projects/{folder}/{id}.jsonl"), text);
        fs::File::options()
            .write(true)
            .open(&path)
            .unwrap()
            .set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(ended.as_second() as u64))
            .unwrap();
        path
    }

    /// The content of every file under a folder, run together.
    pub fn everything_in(&self, dir: &str) -> String {
        files_in(&self.path(dir))
            .iter()
            .map(|path| String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into_owned())
            .collect()
    }

    pub fn cache(&self) -> PathBuf {
        self.path(if cfg!(windows) { "home/AppData/Local/handoff/cache" } else { "home/.cache/handoff" })
    }

    pub fn data(&self) -> PathBuf {
        self.path(if cfg!(windows) { "home/AppData/Local/handoff/data" } else { "home/.local/share/handoff" })
    }
}

pub fn files_in(path: &Path) -> Vec<PathBuf> {
    if path.is_file() {
        vec![path.into()]
    } else {
        handoff_core::files::entries(path).flat_map(|entry| files_in(&entry.path())).collect()
    }
}

/// A Claude Code transcript, one record for each step.
#[derive(Clone, Debug, Default)]
pub struct Chat(Vec<(&'static str, Value)>);

impl Chat {
    /// A real session: a request, some work and a reply.
    pub fn about(request: &str) -> Self {
        Self::default().user(request).edit("a.py", "one", "two").agent("Done, and the tests pass.")
    }

    pub fn user(mut self, text: &str) -> Self {
        self.0.push(("user", text.into()));
        self
    }

    pub fn agent(mut self, text: &str) -> Self {
        self.0.push(("assistant", json!([{ "type": "text", "text": text }])));
        self
    }

    /// A call with no result.
    pub fn start(mut self, name: &str, input: Value) -> Self {
        self.0.push((
            "assistant",
            json!([{ "type": "tool_use", "id": format!("t{}", self.0.len()), "name": name, "input": input }]),
        ));
        self
    }

    pub fn result(mut self, output: &str, is_error: bool) -> Self {
        self.0.push(("user", json!([{ "type": "tool_result", "tool_use_id": format!("t{}", self.0.len() - 1), "content": output, "is_error": is_error }])));
        self
    }

    pub fn refused(self, reason: &str) -> Self {
        self.result(
            &format!("The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:\n{reason}"),
            true,
        )
    }

    pub fn run(self, command: &str) -> Self {
        self.start("Bash", json!({ "command": command }))
    }

    pub fn propose(self, file: &str, old: &str, new: &str) -> Self {
        self.start("Edit", json!({ "file_path": file, "old_string": old, "new_string": new }))
    }

    pub fn edit(self, file: &str, old: &str, new: &str) -> Self {
        self.propose(file, old, new).result("ok", false)
    }

    pub fn jsonl(&self, id: &str, cwd: &Path) -> String {
        let record = |(index, (kind, content)): (usize, &(&str, Value))| {
            let record = json!({
                "parentUuid": index.checked_sub(1).map(|parent| format!("u{parent}")), "uuid": format!("u{index}"), "type": kind, "sessionId": id, "cwd": cwd,
                "timestamp": format!("2027-01-02T17:{:02}:00Z", index.min(59)), "message": { "role": kind, "content": content }, "toolUseResult": { "interrupted": false },
            });
            format!("{record}\n")
        };
        self.0.iter().enumerate().map(record).collect()
    }
}

#[cfg(unix)]
impl World {
    /// Puts a shell script in `bin`.
    pub fn program(&self, name: &str, script: &str) {
        // Another test's child could inherit a file that we had open for writing, which would make it busy.
        let source = self.write(&format!("bin/{name}.sh"), format!("#!/bin/sh\n{script}\n"));
        assert!(
            self.process("install").args(["-m", "755", &source]).arg(self.path("bin").join(name)).status().unwrap().success()
        );
    }
}
