"""What must hold in each real client."""

import json
import re

import pytest
from desk import Desk, shell
from model import Turn

RULE = "Never import lodash in this repo."
TASK = f"Add a discount to the cart total. {RULE}"
RECORD = "A record of earlier work"
CLIENTS = ["claude-code", "codex", "gemini", "opencode", "opencode2", "copilot"]


@pytest.mark.parametrize(("giver", "receiver"), list(zip(CLIENTS, CLIENTS[1:] + CLIENTS[:1], strict=True)))
def test_a_rule_given_in_one_reaches_another_once(desk: Desk, giver: str, receiver: str) -> None:
    desk.run("handoff", "setup", "--yes")
    assert RECORD not in desk.ask(giver, TASK, shell(giver, "ls"), Turn("The discount is half done."))
    heard = desk.ask(receiver, "go on")
    assert heard.count(RULE) == 1 and "The discount is half done." in heard
    assert RECORD not in desk.run("handoff", "export", "--merge", "--full", "-o", "-").split("\n", 2)[2]


@pytest.mark.parametrize("client", CLIENTS)
def test_a_project_can_be_wired_by_itself(desk: Desk, client: str) -> None:
    desk.ask("codex", TASK, shell("codex", "ls"))
    desk.run("handoff", "setup", "--yes", "--project")
    assert desk.ask(client, "go on").count(RULE) == 1


@pytest.mark.parametrize("client", CLIENTS)
def test_the_guard_stops_a_dead_end_once(desk: Desk, client: str) -> None:
    desk.run("handoff", "setup", "--yes")
    desk.run("handoff", "attempt", "sh migrate.sh --force", "--error", "it drops the users table")
    (desk.project / "migrate.sh").write_text("echo ran >> runs\n")
    heard = desk.ask(
        client, "migrate", shell(client, "cd . && sh  migrate.sh --force 2>&1"), shell(client, "sh migrate.sh --force")
    )
    assert heard.count("repeats a known dead end") == 1
    assert (desk.project / "runs").read_text() == "ran\n"


@pytest.mark.parametrize("pipe", ["", " | tail -5"])
@pytest.mark.parametrize("client", CLIENTS)
def test_an_error_seen_before_brings_its_fix(desk: Desk, client: str, pipe: str) -> None:
    desk.run("handoff", "setup", "--yes")
    desk.run("handoff", "attempt", "starting it", "--error", "Error: the port is already in use", "--fix", "stop the old worker")
    (desk.project / "serve.sh").write_text("echo 'Error: the port is already in use'; exit 1\n")
    # The note would hold the entry too, so it is pushed out by newer ones.
    entries = "".join(f"\n## 2027-01-01T00:00:00Z\n**tried:** variant {n} {'of the plan ' * 20}\n---\n" for n in range(200))
    with (desk.project / ".handoff/attempts.md").open("a") as log:
        log.write(entries)
    assert "stop the old worker" in desk.ask(client, "serve", shell(client, f"sh serve.sh{pipe}"))
    assert "stop the old worker" not in desk.model.requests[0]


@pytest.mark.parametrize(
    ("client", "tool"), [("claude-code", "mcp__handoff__"), ("gemini", "mcp_handoff_"), ("copilot", "handoff-")]
)
def test_a_client_calls_the_mcp_tools(desk: Desk, client: str, tool: str) -> None:
    desk.run("handoff", "setup", "--yes")
    log = Turn(tool=f"{tool}log_decision", args={"choice": "Postgres", "because": "row locks"})
    heard = desk.ask(client, "note it", log, Turn(tool=f"{tool}search", args={"query": "postgres"}))
    assert "logged decision at" in heard and "[decisions.md:" in heard


@pytest.mark.parametrize("client", ["claude-code", "codex", "gemini", "opencode", "copilot"])
def test_switch_starts_a_client_with_the_note_delivered_once(desk: Desk, client: str) -> None:
    awkward = "Keep \"100%\" & 'a;b' $HOME as it is in @secret.txt for the cart."
    (desk.project / "secret.txt").write_text("attached by mistake")
    desk.ask("codex", f"{awkward} {RULE}", shell("codex", "ls"))
    desk.run("handoff", "setup", "--yes")
    desk.model.script = [Turn("Carrying on now.")]
    desk.open("handoff", "switch", client)
    if client == "codex":
        for choice in ("Trust all", "Use existing model"):
            desk.choose(choice)
    desk.until(lambda: "Carrying on now." in desk.screen())
    heard = desk.model.requests[0]
    assert heard.count(RULE) == 1 and awkward.split("@")[0] in heard and "attached by mistake" not in heard
    assert (client == "codex") != ("Codex: the hooks are not trusted" in desk.run("handoff", "doctor"))


def claim(request: str) -> Turn:
    cite = re.findall(r'"cite":"(\w+:\d+)"', request)[0]
    return Turn(
        json.dumps({"facts": [{"kind": "decision", "text": "Prices are cents.", "cite": cite, "quote": "Add a discount"}]})
    )


@pytest.mark.parametrize("provider", ["claude-cli", "codex-cli", "gemini-cli"])
def test_a_client_summarises_with_no_hooks_files_or_session(desk: Desk, provider: str) -> None:
    (desk.home.parent / "secret.txt").write_text("attached by mistake")
    desk.ask("codex", f"{TASK} See @{desk.home.parent}/secret.txt", shell("codex", "ls"))
    desk.run("handoff", "setup", "--yes")
    desk.model.aside, desk.model.asides = claim, []
    assert "Prices are cents." in desk.run("handoff", "export", "--llm", provider, "-o", "-")
    [heard] = desk.model.asides
    assert not any(text in heard for text in ("attached by mistake", RECORD, "log_attempt", "run_shell_command", "exec_command"))
    assert len(json.loads(desk.run("handoff", "list", "--any", "--json"))) == 1
    assert not list(desk.home.glob(".gemini/tmp/*/chats/*"))
