#!/usr/bin/env python3
"""Time handoff beside its peers, in one run, with a scratch HOME and a cleared environment.

    bench/speed.py CORPUS [--chf PATH] [--deja PATH] [--large] [--only WORD]

CORPUS is the unpacked public corpus (docs/distiller.md). Inputs made from it go to CORPUS/bench.
--large adds a 1 GB session, ten times the history, and 5,000 sessions of other projects beside a
2 GB Cursor database. Times are whole-process medians with a warm disk cache.
"""

from __future__ import annotations

import argparse
import json
import os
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

UUID_START = re.compile(rb'("(?:uuid|parentUuid|logicalParentUuid)":")[0-9a-f]{4}')


@dataclass
class Job:
    name: str
    home: Path
    commands: dict[str, list[str | Path]]
    runs: int = 21
    stdin: str = ""
    before: Callable[[str], None] = field(default=lambda _program: None)


def long_session(store: Path, path: Path, megabytes: int) -> Path:
    """The history's sessions end to end, as one conversation, with fresh ids on each lap."""
    if not path.exists():
        with path.open("wb") as out:
            for lap, source in ((lap, source) for lap in range(99) for source in sorted(store.glob("*.jsonl"))):
                if out.tell() >= megabytes * 1e6:
                    break
                out.write(UUID_START.sub(rb"\g<1>%04x" % lap, source.read_bytes()))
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


def jobs(corpus: Path, large: bool) -> Iterator[Job]:
    scratch, store = corpus / "bench", next((corpus / "home/.claude/projects").iterdir())
    empty, history = scratch / "empty", linked_home(store, scratch / "history")
    empty.mkdir(exist_ok=True)

    def note(name: str, path: Path, runs: int) -> Job:
        return Job(name, empty, {"handoff": ["export", path, "-o", "-"], "chf": [path, "-o", "-"]}, runs)

    def unseen(home: Path) -> Callable[[str], None]:
        def forget(program: str) -> None:
            for folder in (f".cache/{program}", f".local/share/{program}"):
                shutil.rmtree(home / folder, ignore_errors=True)

        return forget

    yield note("note, 4 MB session", corpus / "labelled/cc-a08.jsonl", 21)
    yield note("note, 100 MB session", long_session(store, scratch / "100.jsonl", 100), 7)
    first: dict[str, list[str | Path]] = {"handoff": ["list"], "chf": ["--brief", "-o", "-"], "deja": ["index"]}
    yield Job("first pass over the history", history, first, 3, before=unseen(history))
    yield Job("list", history, {"handoff": ["list"], "chf": ["--list"], "deja": ["last", "300"]})
    for word in ("goreleaser", "checkpoint"):
        yield Job(f"search {word}", history, {"handoff": ["search", word], "chf": ["--list", "--grep", word], "deja": [word]}, 9)
    if large:
        yield note("note, 1 GB session", long_session(store, scratch / "1000.jsonl", 1000), 1)
        tenfold = linked_home(store, scratch / "tenfold", 10)
        yield Job("first pass, 10x history", tenfold, {"handoff": first["handoff"]}, 1, before=unseen(tenfold))
        crowded = crowded_home(store, scratch / "crowded")
        yield Job("newest among 5,000 others", crowded, {"handoff": ["export", "-o", "-"], "chf": ["-o", "-"]})


def measure(job: Job, name: str, program: Path, cwd: Path) -> tuple[float, int]:
    """The median milliseconds after one warm-up, and the peak memory in MB."""
    command, env = [program, *job.commands[name]], {"HOME": str(job.home), "PATH": os.defpath}
    times = []
    # A child's peak would include this process's own, so `time` starts the run that is weighed.
    for prefix in [["/usr/bin/time", "-f", "%M"], *[[]] * job.runs]:
        job.before(name)
        start = time.perf_counter()
        done = subprocess.run([*prefix, *command], cwd=cwd, env=env, input=job.stdin.encode(), capture_output=True, check=True)
        if prefix:
            peak = int(done.stderr.split()[-1]) // 1024
        else:
            times.append((time.perf_counter() - start) * 1000)
    return statistics.median(times), peak


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--handoff", type=Path, default=Path(__file__).parent.parent / "target/release/handoff")
    parser.add_argument("--chf", type=Path, help="claude-handoff's program")
    parser.add_argument("--deja", type=Path, help="deja-vu's program")
    parser.add_argument("--large", action="store_true")
    parser.add_argument("--only", default="", help="run the jobs whose name matches this")
    args = parser.parse_args()
    corpus = args.corpus.resolve()
    for job in (job for job in jobs(corpus, args.large) if re.search(args.only, job.name)):
        programs = {name: getattr(args, name).resolve() for name in job.commands if getattr(args, name)}
        results = {name: measure(job, name, program, corpus / "project") for name, program in programs.items()}
        ours = results["handoff"][0]
        cells = [f"{name} {ms:.1f} ms, {mb} MB ({ms / ours:.1f}x)" for name, (ms, mb) in results.items()]
        print(f"{job.name:30}", " | ".join(cells), flush=True)


if __name__ == "__main__":
    main()
