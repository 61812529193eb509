#!/usr/bin/env python3
"""Fit the distiller's weights, and measure them with each repository left out in turn.

    cargo build --release --example fitting
    bench/fit.py CORPUS target/release/examples/fitting [--write]

CORPUS is the unpacked public corpus (docs/distiller.md): `labelled/` and `home/`.
Needs numpy and scikit-learn.
"""

from __future__ import annotations

import argparse
import hashlib
import json
import re
import subprocess
import tempfile
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression

HERE = Path(__file__).resolve().parent
WEIGHTS = HERE.parent / "crates/core/src/distill/weights.txt"
# The heads after the first, which is "among the facts most needed", with the labels that train each.
HEADS = {"correction": "CR", "dead_end": "X", "decision": "D", "next_step": "N", "stale": "Z", "state": "S"}
HEADINGS = {
    "goal": "Summary",
    "state": "Summary|state|resume",
    "correction": "Corrections",
    "dead_end": "Dead ends",
    "decision": "Decisions",
    "next_step": "Next steps",
}
HISTORY_REPO = "entireio/cli"
Json = dict[str, Any]


@dataclass
class Session:
    path: Path
    repo: str
    facts: Json  # the corpus's own labels; empty for a session of the history
    passages: list[Json]
    features: Any
    targets: Any


def squeeze(text: str) -> str:
    return " ".join(re.sub(r"[`*\\]", "", text).replace("’", "'").casefold().split())


def states(text: str, groups: list[list[str]]) -> bool:
    """Whether one word of every group lies within the same 500 characters."""
    text = squeeze(text)
    found = [[m.span() for word in group for m in re.finditer(re.escape(squeeze(word)), text)] for group in groups]
    starts = [start for spans in found for start, _ in spans]
    return any(all(any(start <= a and b <= start + 500 for a, b in spans) for spans in found) for start in starts)


def sentence_labels() -> dict[str, list[list[str]]]:
    labels: dict[str, list[list[str]]] = {}
    for line in (HERE / "labels.txt").read_text().splitlines():
        if line.startswith("= "):
            facts = labels[line[2:]] = []
        elif line and not line.startswith("#"):
            facts.append(line.split())
    return labels


def holders(place: str, by_line: dict[int, list[tuple[int, str]]]) -> list[int]:
    """The passages that hold a labelled sentence."""
    line, length, digest = place.split(":")
    size = int(length)
    return [
        index
        for index, letters in by_line[int(line)]
        if any(hashlib.sha1(letters[at : at + size].encode()).hexdigest().startswith(digest) for at in range(len(letters)))
    ]


def load(path: Path, labels: list[list[str]], program: str) -> Session:
    beside = path.with_suffix(".labels.json")
    facts = json.loads(beside.read_text()) if beside.exists() else {}
    passages = json.loads(subprocess.check_output([program, path]))
    by_line = defaultdict(list)
    for index, passage in enumerate(passages):
        by_line[passage["line"]].append((index, re.sub(r"[\W_]+", "", passage["text"].lower())))
    targets = np.zeros((len(passages), 1 + len(HEADS)))
    for kind, *places in labels:
        found = sorted({index for place in places for index in holders(place, by_line)})
        for head, kinds in enumerate(HEADS.values(), 1):
            if kind[0] in kinds:
                targets[found, head] = 1
        if found and kind[0] != "Z":
            # A fact told in several passages needs only one of them.
            need = (1 if kind.endswith("!") else 0.15) / len(found) ** 0.5
            targets[found, 0] = np.maximum(targets[found, 0], need)
    if facts:
        targets[:, 0] *= 0.5
    for fact in facts.get("facts", []):
        found = [index for index, passage in enumerate(passages) if states(passage["text"], fact["match"])]
        targets[found, 0] = np.minimum(1, targets[found, 0] + 0.8 / max(len(found), 1) ** 0.5)
    features = np.array([[value for _, value in passage["features"]] for passage in passages])
    return Session(path, facts.get("source", {}).get("repo", HISTORY_REPO), facts, passages, features, targets)


def fit(sessions: list[Session]) -> str:
    """A table of weights: one logistic regression for each head, for the user's words and for the rest."""
    features = np.vstack([session.features for session in sessions])
    targets = np.vstack([session.targets for session in sessions])
    by_user = np.array([passage["by_user"] for session in sessions for passage in session.passages])
    # The history is one team's work, so each of its sessions counts for less.
    counts = np.concatenate([np.full(len(session.passages), 1 if session.facts else 0.5) for session in sessions])
    columns = []
    for rows in (by_user, ~by_user):
        for soft in targets[rows].T:
            model = LogisticRegression(C=0.5, max_iter=300, solver="newton-cholesky")
            shares = np.concatenate([soft + 1e-6, 1 - soft]) * np.tile(counts[rows], 2)
            model.fit(np.vstack([features[rows]] * 2), np.repeat([1, 0], rows.sum()), sample_weight=shares)
            columns.append(model.coef_[0] + np.eye(features.shape[1])[0] * model.intercept_[0])
    names = [name for name, _ in sessions[0].passages[0]["features"]]
    header = f"# Written by bench/fit.py. Columns: key, {', '.join(HEADS)}; for the user's words, then for the rest.\n"
    rows_of = zip(names, np.array(columns).T, strict=True)
    return header + "".join(f"{name:22}{''.join(f'{weight:6.2f}' for weight in row)}\n" for name, row in rows_of)


def section(note: str, kind: str) -> str:
    return "".join(part for part in note.split("\n## ")[1:] if re.search(HEADINGS[kind], part.split("\n")[0]))


def measure(sessions: list[Session], program: str) -> None:
    hits: Counter[str] = Counter()
    totals: Counter[str] = Counter()
    for repo in sorted({session.repo for session in sessions}):
        with tempfile.NamedTemporaryFile("w") as weights:
            print(fit([session for session in sessions if session.repo != repo]), file=weights, end="", flush=True)
            for session in (session for session in sessions if session.repo == repo and session.facts):
                long, short = (
                    subprocess.check_output([program, session.path, weights.name, budget], text=True)
                    for budget in ("9500", "4000")
                )
                checks = [("stale shown as current", section(long, fact["kind"]), fact) for fact in session.facts["stale"]]
                for fact in session.facts["facts"]:
                    checks += [("kept in 9,500", long, fact), ("kept in 4,000", short, fact)]
                    checks += [("under own heading", section(long, fact["kind"]), fact)]
                    checks += [("dead ends", long, fact)] * (fact["kind"] == "dead_end")
                    checks += [("cut off mid-task", long, fact)] * session.path.name.startswith("cut")
                    checks += [("not in English", long, fact)] * (session.facts["language"] != "en")
                for name, text, fact in checks:
                    hits[name] += states(text, fact["match"])
                    totals[name] += 1
    for name, total in sorted(totals.items()):
        print(f"{name:24}{hits[name]:4}/{total:<4}{hits[name] / total:6.1%}")


def load_all(corpus: Path, program: str) -> list[Session]:
    paths = {path.stem: path for path in corpus.glob("**/*.jsonl")}
    return [load(paths[name], labels, program) for name, labels in sentence_labels().items()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("program", help="the built example `fitting`")
    parser.add_argument("--write", action="store_true", help="fit on everything and write weights.txt")
    args = parser.parse_args()
    sessions = load_all(args.corpus, args.program)
    if args.write:
        WEIGHTS.write_text(fit(sessions))
    else:
        measure(sessions, args.program)


if __name__ == "__main__":
    main()
