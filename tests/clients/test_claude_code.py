"""Claude Code's own ways of losing a context, by set-up and by plugin."""

import subprocess
import time

import pytest
from desk import HEADLESS, REPOSITORY, Desk, shell
from model import Turn
from test_every_client import RECORD, RULE, TASK, claim

CLAUDE = "claude-code"


def install_plugin(desk: Desk) -> None:
    desk.run("claude", "plugin", "marketplace", "add", str(REPOSITORY))
    desk.run("claude", "plugin", "install", "handoff@handoff")


@pytest.fixture(params=["setup", "plugin"])
def wired(desk: Desk, request: pytest.FixtureRequest) -> Desk:
    if request.param == "plugin":
        install_plugin(desk)
    else:
        desk.run("handoff", "setup", "--yes")
    return desk


def test_the_plugin_is_valid(desk: Desk) -> None:
    for folder in (REPOSITORY, REPOSITORY / "plugin"):
        assert "passed" in desk.run("claude", "plugin", "validate", "--strict", str(folder))


def test_after_a_rate_limit(wired: Desk) -> None:
    wired.ask(CLAUDE, TASK, shell(CLAUDE, "ls"), Turn("Too many requests", status=429), code=1)
    heard = wired.ask(CLAUDE, "go on")
    assert heard.count(RULE) == 1 and "by a rate limit" in heard


def test_after_a_kill(wired: Desk) -> None:
    wired.model.script = [shell(CLAUDE, "ls"), Turn(delay=60)]
    command = [*HEADLESS[CLAUDE].split(), TASK]
    with subprocess.Popen(command, cwd=wired.project, env=wired.env, stdin=subprocess.DEVNULL) as client:
        wired.until(lambda: not wired.model.script and RULE in wired.run("handoff", code=None))
        client.kill()
    assert wired.ask(CLAUDE, "go on").count(RULE) == 1


@pytest.mark.parametrize("command", ["/clear", "/compact"])
def test_after_the_context_is_dropped(wired: Desk, command: str) -> None:
    wired.open("claude")
    wired.until(lambda: "shortcuts" in wired.screen() or "manual mode" in wired.screen())
    wired.model.script = [shell(CLAUDE, "ls")]
    wired.say(TASK, "The discount is half done.")
    wired.say("And round the prices too.", "Rounding is next.")
    wired.model.script = [Turn("<summary>Work went on.</summary>")] * (command == "/compact")
    wired.type(command)
    wired.until(lambda: "handoff: restored" in wired.screen())
    assert ("each dead end with the reason" in wired.model.requests[-1]) == (command == "/compact")
    heard = wired.say("go on", "Going on.")
    assert heard.count(RECORD) == 1 and RULE in heard.split(RECORD)[1]


def test_registered_twice_it_is_injected_once(desk: Desk) -> None:
    desk.ask(CLAUDE, TASK, shell(CLAUDE, "ls"))
    desk.run("handoff", "setup", "--yes")
    install_plugin(desk)
    assert desk.ask(CLAUDE, "go on").count(RECORD) == 1
    assert "registered twice" in desk.run("handoff", "doctor")


def test_a_subagent_gets_the_rules(wired: Desk) -> None:
    wired.ask("codex", TASK, shell("codex", "ls"))
    task = {"description": "Look", "prompt": "Look at the cart.", "subagent_type": "general-purpose", "run_in_background": False}
    wired.ask(CLAUDE, "delegate", Turn(tool="Agent", args=task))
    assert any("This is for a subagent" in heard and RULE in heard for heard in wired.model.requests)


def test_the_skill_saves_a_note_that_leads_the_next(wired: Desk) -> None:
    command = "handoff note <<'END_OF_NOTE'\n## Summary\n- Halfway through the coupon table.\nEND_OF_NOTE"
    assert "END_OF_NOTE" in wired.ask(CLAUDE, "/handoff", shell(CLAUDE, command))
    assert "## Summary\n- Halfway through the coupon table." in wired.ask(CLAUDE, "go on")
    assert wired.run("git", "status", "--porcelain") == ""


def test_the_plugin_improves_its_note_once_in_the_background(desk: Desk) -> None:
    install_plugin(desk)
    desk.model.aside = lambda request: claim(request) if "the summariser of" in request else Turn("Title")
    desk.ask(CLAUDE, TASK, shell(CLAUDE, "ls"))
    desk.ask(CLAUDE, "And round the prices too.", flags="--continue")
    note = desk.project / ".claude/HANDOFF.md"
    assert RULE in note.read_text()
    desk.until(lambda: "Prices are cents." in note.read_text())
    time.sleep(2)
    [heard] = [heard for heard in desk.model.asides if "the summariser of" in heard]
    assert "claude-haiku-4-5" in heard and "1 of 20 today" in desk.run("handoff", "status")
    assert desk.ask("claude-code", "go on").count("Prices are cents.") == 1


def test_without_the_program_the_plugin_says_how_to_get_it(desk: Desk) -> None:
    install_plugin(desk)
    (desk.home / "bin/handoff").unlink()
    desk.open("claude")
    desk.until(lambda: "cargo install" in desk.screen())


def test_near_a_limit_the_status_line_warns_and_the_agent_is_asked_once(desk: Desk) -> None:
    desk.write(".claude/settings.json", {"statusLine": {"type": "command", "command": "echo 'my own' line"}})
    desk.run("handoff", "setup", "--yes")
    desk.env["CLAUDE_CODE_OAUTH_TOKEN"] = f"sk-ant-oat01-{desk.env.pop('ANTHROPIC_API_KEY')}"
    reset = str(int(time.time()) + 3600)
    limit = {"status": "allowed", "5h-status": "allowed", "5h-utilization": "0.93", "5h-reset": reset, "reset": reset}
    headers = {f"anthropic-ratelimit-unified-{name}": value for name, value in limit.items()}
    desk.model.script, desk.model.aside = [Turn("First.", headers=headers)] * 2, lambda _request: Turn("Title", headers=headers)
    desk.open("claude", "--permission-mode", "manual")
    desk.until(lambda: "my own line" in desk.screen())
    for prompt in ("hello there", "and again"):
        desk.type(prompt)
        time.sleep(2)
    desk.until(lambda: "5-hour limit at 93%" in desk.screen() and "handoff switch codex" in desk.screen())
    desk.say("one more", "Third.")
    assert desk.say("the last", "Fourth.").count("a limit is near") == 1
