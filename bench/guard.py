#!/usr/bin/env python3
"""Replay a project's history through the hooks in time order, each session knowing only its past.

    bench/guard.py CORPUS OUT.jsonl [--handoff PATH]

Prints how often the guard spoke. OUT gets everything that it said, with what it was answering.
"""

from __future__ import annotations

import argparse
import json
import os
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

Json = dict[str, Any]


def records(path: Path) -> list[Json]:
    lines = []
    for line in path.read_bytes().splitlines():
        with suppress(ValueError):
            lines.append(json.loads(line))
    return [line for line in lines if line.get("type") in ("user", "assistant") and not line.get("isSidechain")]


def events(session: list[Json], seen: set[str]) -> Iterator[tuple[str, Json]]:
    """The hooks that Claude Code would have run. A fork's copy of its parent is not run again."""
    calls = {}
    for record in (record for record in session if record["uuid"] not in seen):
        seen.add(record["uuid"])
        content = record["message"]["content"]
        if record.get("isCompactSummary"):
            yield "compact", {}
        elif isinstance(content, str) and record["type"] == "user" and not record.get("isMeta"):
            yield "prompt", {"prompt": content}
        for block in content if isinstance(content, list) else []:
            if block["type"] == "tool_use":
                calls[block["id"]] = {"tool_name": block["name"], "tool_input": block["input"]}
                yield "pre-tool" if block["name"] in ("Bash", "Edit", "MultiEdit", "Write") else "other", calls[block["id"]]
            elif (call := calls.get(block.get("tool_use_id"))) and call["tool_name"] == "Bash":
                if not block.get("is_error"):
                    yield "post-tool", {**call, "tool_response": {"stdout": str(block["content"])}}
                elif str(block["content"]).startswith("Exit code"):
                    yield "post-tool", {**call, "error": block["content"]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--handoff", type=Path, default=Path(__file__).parent.parent / "target/release/handoff")
    args = parser.parse_args()
    store, project = next((args.corpus / "home/.claude/projects").iterdir()), args.corpus.resolve() / "project"
    sessions = {path: records(path) for path in store.glob("*.jsonl")}
    waiting = sorted(sessions, key=lambda path: sessions[path][-1]["timestamp"])
    counts: Counter[str] = Counter()
    seen: set[str] = set()
    with tempfile.TemporaryDirectory(dir=args.corpus) as home, args.out.open("w") as out, ThreadPoolExecutor(2) as pool:
        past = Path(home, ".claude/projects", store.name)
        past.mkdir(parents=True)

        def hook(event: str, payload: Json) -> Json:
            command, stdin = [args.handoff.resolve(), "hook", event], json.dumps({**payload, "cwd": str(project)}).encode()
            answer = subprocess.check_output(command, input=stdin, env={"HOME": home, "PATH": os.defpath})
            return dict(json.loads(answer or b"{}").get("hookSpecificOutput", {}))

        for path in sorted(sessions, key=lambda path: sessions[path][0]["timestamp"]):
            while sessions[waiting[0]][-1]["timestamp"] < sessions[path][0]["timestamp"]:
                os.link(waiting[0], past / waiting.pop(0).name)
            hook("catch-up", {})
            hook("session-start", {"session_id": path.stem})
            run = list(events(sessions[path], seen))
            counts["tool calls"] += sum(event in ("pre-tool", "other") for event, _ in run)
            run = [(event, {**payload, "session_id": path.stem}) for event, payload in run if event not in ("other", "compact")]
            for (event, payload), answer in zip(run, pool.map(lambda step: hook(*step), run), strict=True):
                for kind, key in (("denials", "permissionDecisionReason"), ("hints", "additionalContext")):
                    if key in answer:
                        counts.update([kind, f"{kind} at {event}"])
                        print(json.dumps({"kind": kind, "event": event, "said": answer[key], **payload}), file=out)
    for name, count in sorted(counts.items()):
        print(f"{name:24}{count:7}{1000 * count / counts['tool calls']:9.2f} per 1,000 calls")


if __name__ == "__main__":
    main()
