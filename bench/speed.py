#!/usr/bin/env python3
"""Time handoff beside its peers, in one run, with a scratch HOME and a cleared environment.

    bench/speed.py CORPUS [--chf PATH] [--deja PATH] [--floor PATH] [--large] [--only WORD]

CORPUS is the unpacked public corpus (docs/distiller.md). Inputs made from it go to CORPUS/bench.
--large adds a 1 GB session, ten times the history, and 5,000 sessions of other projects beside a
2 GB Cursor database. Times are whole-process medians with a warm disk cache.
"""

from __future__ import annotations

import argparse
import fcntl
import json
import os
import random
import re
import shutil
import sqlite3
import statistics
import subprocess
import time
import uuid
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parent.parent
Commands = dict[str, list[str | Path]]
UUID_START = re.compile(rb'("(?:uuid|parentUuid|logicalParentUuid)":")[0-9a-f]{4}')


@dataclass
class Job:
    name: str
    home: Path
    commands: Commands
    runs: int = 21
    stdin: Callable[[], str] = str
    cwd: Path | None = None
    before: Callable[[str], None] = field(default=lambda _program: None)


def long_session(store: Path, path: Path, megabytes: int) -> Path:
    """The history's sessions end to end, as one conversation, with fresh ids on each lap."""
    if not path.exists():
        with path.open("wb") as out:
            for lap, source in ((lap, source) for lap in range(99) for source in sorted(store.glob("*.jsonl"))):
                if out.tell() >= megabytes * 1e6:
                    break
                out.write(
                    UUID_START.sub(rb"\g<1>%04x" % lap, source.read_bytes()).replace(b'"parentUuid":null', b'"parentUuid":""')
                )
    return path


def linked_home(store: Path, home: Path, copies: int = 1) -> Path:
    """A HOME whose store holds the history, `copies` times over under new ids."""
    target = home / ".claude/projects" / store.name
    if not target.exists():
        target.mkdir(parents=True)
        for copy, source in ((copy, source) for copy in range(copies) for source in store.glob("*.jsonl")):
            os.link(source, target / (f"{uuid.uuid4()}.jsonl" if copy else source.name))
    return home


def crowded_home(store: Path, home: Path) -> Path:
    """The history, among 5,000 sessions of other projects and tools and a 2 GB Cursor database."""
    if home.exists():
        return home
    linked_home(store, home)
    for n in range(4000):
        cwd, name = f"/srv/project{n % 200}", uuid.uuid4()
        path, first = [
            (f".claude/projects/-srv-project{n % 200}/{name}.jsonl", {"type": "user", "cwd": cwd}),
            (f".codex/sessions/2026/{n % 12:02}/{n % 29:02}/rollout-2026-01-01T00-00-00-{name}.jsonl", {"cwd": cwd}),
            (f".copilot/session-state/{name}/events.jsonl", {"data": {"context": {"cwd": cwd}}}),
        ][n % 3]
        (home / path).parent.mkdir(parents=True, exist_ok=True)
        (home / path).write_text(json.dumps(first) + "\n")
    user = home / ".config/Cursor/User"
    for n in range(200):
        (user / f"workspaceStorage/w{n}").mkdir(parents=True)
        (user / f"workspaceStorage/w{n}/workspace.json").write_text(json.dumps({"folder": f"file:///srv/project{n}"}))
    (user / "globalStorage").mkdir()
    with sqlite3.connect(user / "globalStorage/state.vscdb") as database:
        database.execute("CREATE TABLE cursorDiskKV (key TEXT UNIQUE, value BLOB)")
        database.execute("CREATE TABLE composerHeaders (composerId, workspaceId, createdAt, lastUpdatedAt, isSubagent)")
        for n in range(1000):
            database.execute("INSERT INTO composerHeaders VALUES (?, ?, 1, 1, 0)", (f"c{n}", f"w{n % 200}"))
            keys = [f"composerData:c{n}", *(f"bubbleId:c{n}:{bubble}" for bubble in range(99))]
            database.executemany("INSERT INTO cursorDiskKV VALUES (?, zeroblob(20000))", [(key,) for key in keys])
    return home


def notebook(project: Path, entries: int) -> Path:
    """A project whose log holds that many attempts, in the words of this repository's own source."""
    words = sorted(set(re.findall(r"[a-z]{4,}", "".join(path.read_text() for path in REPOSITORY.glob("crates/**/*.rs")))))
    pick = random.Random(7).choices
    entry = "\n## 2026-01-01T00:00:00Z\n**tried:** make {0} in {1}.py\n\n**fix:** {2}\n---\n"
    (project / ".handoff").mkdir(parents=True, exist_ok=True)
    log = "".join(entry.format(f"target{n}", *pick(words), " ".join(pick(words, k=16))) for n in range(entries))
    (project / ".handoff/attempts.md").write_text(log)
    return project


def growing(source: Path, home: Path, store: Path) -> Callable[[str], None]:
    """Adds a session to a HOME's history, and gives it one more turn on each call."""
    path = linked_home(store, home) / ".claude/projects" / store.name / "00000000-0000-4000-8000-000000000000.jsonl"
    shutil.copy(source, path)

    def grow(_program: str) -> None:
        with path.open("a") as transcript:
            print(json.dumps({"type": "user", "message": {"content": f"Now rename table {uuid.uuid4()}."}}), file=transcript)

    return grow


def unseen(home: Path) -> Callable[[str], None]:
    def forget(program: str) -> None:
        for folder in (f".cache/{program}", f".local/share/{program}"):
            shutil.rmtree(home / folder, ignore_errors=True)

    return forget


def interfaces(corpus: Path, store: Path, history: Path) -> Iterator[Job]:
    scratch, project = corpus / "bench", corpus / "project"
    logged = notebook(scratch / "notebook", 5000)

    def payload(cwd: Path = project, **fields: object) -> Callable[[], str]:
        return lambda: json.dumps({"session_id": str(uuid.uuid4()), "cwd": str(cwd), "source": "startup", **fields})

    def mcp(tool: str, **arguments: str) -> Callable[[], str]:
        hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "bench", "version": "1"}}
        calls = [("initialize", hello), ("tools/call", {"name": tool, "arguments": arguments})]
        return lambda: "".join(
            json.dumps({"jsonrpc": "2.0", "id": name, "method": name, "params": params}) + "\n" for name, params in calls
        )

    yield Job("brief", history, {"handoff": ["brief"], "chf": ["--brief", "-o", "-"]}, 7)
    grown = scratch / "grown"
    grow = growing(sorted(store.glob("*.jsonl"), key=lambda path: path.stat().st_size)[136], grown, store)
    yield Job("brief, after one more turn", grown, {"handoff": ["brief"], "chf": ["--brief", "-o", "-"]}, 7, before=grow)
    yield Job("note (bare handoff)", history, {"handoff": []})
    yield Job("show", history, {"handoff": ["show", f"{min(store.glob('*.jsonl')).stem}:5"]})
    yield Job("patterns", history, {"handoff": ["patterns"]}, 5)
    yield Job("view", history, {"handoff": ["view", "--no-open"]}, 5)
    start: Commands = {"handoff": ["hook", "session-start"], "chf": ["--brief-hook-stdin"], "deja": ["hook-context"]}
    yield Job("hook: start", history, start, 51, payload())
    hidden = (project / ".git").rename(scratch / "hidden.git")
    try:
        yield Job("hook: start, no repository", history, start, 51, payload())
    finally:
        hidden.rename(project / ".git")
    yield Job("git status alone", history, {"git": ["status", "--porcelain=v2", "--branch"]}, 51)
    yield Job("hook: start, after a turn", grown, {"handoff": start["handoff"]}, 9, payload(), before=grow)
    yield Job("hook: stop, after a turn", grown, {"handoff": ["hook", "stop"]}, 9, payload(), before=grow)
    grow = growing(long_session(store, scratch / "100.jsonl", 100), scratch / "grown100", store)
    for event in ("stop", "session-end"):
        yield Job(f"hook: {event}, 100 MB", scratch / "grown100", {"handoff": ["hook", event]}, 9, payload(), before=grow)
    before: Commands = {"handoff": ["hook", "pre-tool"], "deja": ["hook-tool"]}
    call = {"tool_name": "Bash", "tool_input": {"command": "go test -race -v ./... 2>&1 | tail -5"}}
    yield Job("hook: before a call", history, before, 101, payload(project, **call))
    yield Job("hook: a call, 5,000 facts", history, {"handoff": before["handoff"]}, 101, payload(logged, **call))
    prompt = payload(logged, prompt="Please add a retry to the upload, and keep the old signature")
    yield Job("hook: a prompt, 5,000 facts", history, {"handoff": ["hook", "prompt"]}, 101, prompt)
    failure = payload(project, **call, error="Exit code 1\ncart.go:3:1: undefined: total")
    yield Job("hook: a failed call", history, {"handoff": ["hook", "post-tool"]}, 51, failure)
    success = payload(project, **call, tool_response={"stdout": "ok  \tshop/cart\t0.02s\n" * 200})
    yield Job("hook: a call that passed", history, {"handoff": ["hook", "post-tool"]}, 51, success)
    for event in ("subagent-start", "pre-compact", "rate-limit"):
        yield Job(f"hook: {event}", history, {"handoff": ["hook", event]}, 21, payload())
    yield Job("status line", history, {"handoff": ["statusline"]}, 51, payload())
    servers: Commands = {"handoff": ["mcp"], "chf": ["--mcp"]}
    yield Job("mcp: list_sessions", history, servers, 9, mcp("list_sessions"))
    yield Job("mcp: handoff", history, servers, 9, mcp("handoff"))
    yield Job("mcp: search", history, {"handoff": ["mcp"]}, 9, mcp("search", query="goreleaser"))
    yield Job("mcp: show", history, {"handoff": ["mcp"]}, 9, mcp("show", citation=f"{min(store.glob('*.jsonl')).stem}:5"))
    yield Job("mcp: log_attempt", history, {"handoff": ["mcp"]}, 9, mcp("log_attempt", what="one more"), logged)


def upkeep(corpus: Path, store: Path, history: Path) -> Iterator[Job]:
    """The notebook's commands, with 5,000 entries, and those that are run once in a while."""
    scratch = corpus / "bench"
    logged, vault = notebook(scratch / "notebook", 5000), scratch / "vault"
    (vault / ".obsidian").mkdir(parents=True, exist_ok=True)
    lines = ["attempt again", "decide Postgres", "correct guessed --user-said ask", "prime", "status", "save", "search target42"]
    for line in [*lines, f"patterns --root {logged}", f"obsidian sync --vault {vault}"]:
        yield Job(f"5,000 entries: {line.split()[0]}", history, {"handoff": [*line.split()]}, 9, cwd=logged)
    for name in ("capture", "note"):
        yield Job(f"5,000 entries: {name}", history, {"handoff": [name]}, 9, lambda: f"TODO: rename {uuid.uuid4()}", logged)
    yield Job("ingest", history, {"handoff": ["ingest"]}, 9)
    yield Job("setup --dry-run", history, {"handoff": ["setup", "--dry-run", "--tool", "claude-code,codex,gemini"]}, 9)
    home, session = linked_home(store, scratch / "forgetful"), min(store.glob("*.jsonl")).stem
    yield Job("first pass, then forget", home, {"handoff": ["forget", session]}, 1, before=unseen(home))


def jobs(corpus: Path, large: bool) -> Iterator[Job]:
    scratch, store = corpus / "bench", next((corpus / "home/.claude/projects").iterdir())
    empty, history = scratch / "empty", linked_home(store, scratch / "history")
    empty.mkdir(exist_ok=True)

    def note(name: str, path: Path, runs: int) -> Job:
        return Job(name, empty, {"handoff": ["export", path, "-o", "-"], "chf": [path, "-o", "-"]}, runs)

    yield note("note, 4 MB session", corpus / "labelled/cc-a08.jsonl", 21)
    codex = max(corpus.glob("labelled/cx-*.jsonl"), key=lambda path: path.stat().st_size)
    yield Job("note, largest Codex session", empty, {"handoff": ["export", codex, "-o", "-"]})
    yield note("note, 100 MB session", long_session(store, scratch / "100.jsonl", 100), 7)
    for size, path in (("4 MB", corpus / "labelled/cc-a08.jsonl"), ("100 MB", scratch / "100.jsonl")):
        yield Job(f"reading alone, {size}", empty, {"handoff": ["show", f"{path}:5"], "floor": [path]})
    first: Commands = {"handoff": ["list"], "chf": ["--brief", "-o", "-"], "deja": ["index"], "floor": [*store.glob("*.jsonl")]}
    yield Job("first pass over the history", history, first, 3, before=unseen(history))
    by_id = min(store.glob("*.jsonl"), key=lambda path: abs(path.stat().st_size - 4e6))
    named: Commands = {"handoff": ["export", by_id.stem, "-o", "-"], "chf": [by_id, "-o", "-"], "deja": ["handoff", by_id.stem]}
    yield Job("note, 4 MB session by its id", history, named)
    yield Job("list", history, {"handoff": ["list"], "chf": ["--list"], "deja": ["last", "300"]})
    for word in ("goreleaser", "checkpoint"):
        yield Job(f"search {word}", history, {"handoff": ["search", word], "chf": ["--list", "--grep", word], "deja": [word]}, 9)
    cold = linked_home(store, scratch / "cold")
    yield Job("hook: start, history unseen", cold, {"handoff": ["hook", "session-start"]}, 3, before=unseen(cold))
    yield from interfaces(corpus, store, history)
    yield from upkeep(corpus, store, history)
    if large:
        yield note("note, 1 GB session", long_session(store, scratch / "1000.jsonl", 1000), 1)
        tenfold = linked_home(store, scratch / "tenfold", 10)
        yield Job("first pass, 10x history", tenfold, {"handoff": first["handoff"]}, 1, before=unseen(tenfold))
        crowded = crowded_home(store, scratch / "crowded")
        yield Job("note, among 5,000 others", crowded, {"handoff": ["export", "-o", "-"], "chf": ["-o", "-"]})
        for size, home in (("10x history", tenfold), ("5,000 others", crowded)):
            for line in ("list", "search goreleaser", "brief", "view --no-open", "hook session-start", "hook pre-tool"):
                yield Job(f"{size}: {line}", home, {"handoff": [*line.split()]}, 5, lambda: "{}")


def wait_for_background(home: Path) -> None:
    """A hook leaves work to a process of its own, which must not slow the next run."""
    time.sleep(0.01)
    for lock in home.glob(".cache/handoff/*.lock"):
        with lock.open() as file:
            fcntl.flock(file, fcntl.LOCK_EX)


def run(job: Job, name: str, command: list[str | Path], cwd: Path) -> tuple[float, bytes]:
    """The milliseconds that one run takes, and its standard error."""
    job.before(name)
    stdin, env = job.stdin().encode(), {"HOME": str(job.home), "PATH": os.defpath}
    start = time.perf_counter()
    done = subprocess.run(command, cwd=job.cwd or cwd, env=env, input=stdin, capture_output=True, check=True)
    elapsed = (time.perf_counter() - start) * 1000
    if job.commands[name][:1] == ["hook"]:
        wait_for_background(job.home)
    return elapsed, done.stderr


def measure(job: Job, programs: dict[str, Path], cwd: Path) -> dict[str, tuple[float, int]]:
    """Each program's median milliseconds and peak memory in MB. They take turns, to share the machine's noise."""
    commands: Commands = {name: [program, *job.commands[name]] for name, program in programs.items()}
    # A child's peak would include this process's own, so `time` starts the warm-up that is weighed.
    weighed = {name: run(job, name, ["/usr/bin/time", "-f", "%M", *command], cwd)[1] for name, command in commands.items()}
    rounds = [{name: run(job, name, command, cwd)[0] for name, command in commands.items()} for _ in range(job.runs)]
    return {
        name: (statistics.median(times[name] for times in rounds), int(weighed[name].split()[-1]) // 1024) for name in commands
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--handoff", type=Path, default=REPOSITORY / "target/release/handoff")
    parser.add_argument("--chf", type=Path, help="claude-handoff's program")
    parser.add_argument("--deja", type=Path, help="deja-vu's program")
    parser.add_argument("--floor", type=Path, help="the example of that name, which only parses")
    parser.add_argument("--git", type=Path, default=shutil.which("git", path=os.defpath))
    parser.add_argument("--large", action="store_true")
    parser.add_argument("--only", default="", help="run the jobs whose name matches this")
    args = parser.parse_args()
    corpus = args.corpus.resolve()
    for job in (job for job in jobs(corpus, args.large) if re.search(args.only, job.name)):
        programs = {name: getattr(args, name).resolve() for name in job.commands if getattr(args, name)}
        results = measure(job, programs, corpus / "project")
        ours = next(iter(results.values()))[0]
        cells = [f"{name} {ms:.1f} ms, {mb} MB ({ms / ours:.1f}x)" for name, (ms, mb) in results.items()]
        print(f"{job.name:30}", " | ".join(cells), flush=True)


if __name__ == "__main__":
    main()
