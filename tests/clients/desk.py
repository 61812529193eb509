"""One person's machine: a scratch HOME with a space in it, a project, and the real clients on a scripted model."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

from model import Json, Model, Turn

REPOSITORY = Path(__file__).resolve().parents[2]
CLIENTS = Path(os.environ.get("HANDOFF_CLIENTS", REPOSITORY / "target/tools/clients"))
PROGRAM = Path(os.environ.get("HANDOFF_PROGRAM", REPOSITORY / "target/debug/handoff"))
HEADLESS = {
    "claude-code": "claude --permission-mode manual --allowedTools=Bash,mcp__handoff,mcp__plugin_handoff_handoff -p",
    "codex": "codex exec --dangerously-bypass-hook-trust --dangerously-bypass-approvals-and-sandbox",
    "gemini": "gemini --yolo -p",
    "opencode": "opencode run",
    "opencode2": "opencode2 run --standalone",
    "copilot": "copilot --allow-all-tools -p",
}
CODEX = """\
model = "gpt-5.5"
model_provider = "mock"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false

[model_providers.mock]
name = "mock"
base_url = "{url}/v1"
env_key = "MOCK_API_KEY"
request_max_retries = 0

[projects."{project}"]
trust_level = "trusted"
"""


def shell(client: str, command: str) -> Turn:
    """The turn by which a client's model runs a command."""
    tools = {"claude-code": "Bash", "codex": "exec_command", "gemini": "run_shell_command", "opencode2": "shell"}
    args = {"cmd": command} if client == "codex" else {"command": command, "description": "Run it"}
    return Turn(tool=tools.get(client, "bash"), args=args)


class Desk:
    def __init__(self, root: Path) -> None:
        self.home, self.project, self.model = root / "my home", root / "shop", Model()
        self.socket, programs = root / "tmux", self.home / "bin"
        programs.mkdir(parents=True)
        self.project.mkdir()
        shutil.copy(PROGRAM, programs)
        for client, line in HEADLESS.items():
            name = line.split()[0]
            (programs / name).symlink_to(CLIENTS / client / "node_modules/.bin" / name)
        self.env = self.environment(f"{programs}:{Path(shutil.which('node') or '').parent}:/usr/bin:/bin")
        self.write(".codex/config.toml", CODEX.format(url=self.model.url, project=self.project))
        trusted = {str(self.project): {"hasTrustDialogAccepted": True}}
        onboarded = {"hasCompletedOnboarding": True, "customApiKeyResponses": {"approved": ["dummy"]}}
        self.write(".claude.json", {**onboarded, "projects": trusted})
        self.write(".claude/settings.json", {"permissions": {"defaultMode": "default"}})
        general = {"enableAutoUpdate": False, "enableAutoUpdateNotification": False}
        gemini = {"general": general, "privacy": {"usageStatisticsEnabled": False}, "model": {"name": "gemini-2.5-pro"}}
        self.write(".gemini/settings.json", {**gemini, "security": {"auth": {"selectedType": "gemini-api-key"}}})
        self.write(".gemini/trustedFolders.json", {str(self.project): "TRUST_FOLDER"})
        self.write(".copilot/config.json", {"trustedFolders": [str(self.project)]})
        self.run("git", "init", "-q")

    def environment(self, path: str) -> dict[str, str]:
        url = self.model.url
        provider = {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": f"{url}/v1", "apiKey": "dummy"}}
        models = {"models": {"mock": {"limit": {"context": 200_000, "output": 8_000}}}}
        opencode = {"provider": {"mock": provider | models}, "enabled_providers": ["mock"], "model": "mock/mock"}
        switches = """CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC DISABLE_AUTOUPDATER OPENCODE_DISABLE_AUTOUPDATE
            OPENCODE_DISABLE_MODELS_FETCH OPENCODE_DISABLE_LSP_DOWNLOAD"""
        return {
            **dict.fromkeys(switches.split(), "1"),
            **dict.fromkeys(["ANTHROPIC_API_KEY", "MOCK_API_KEY", "GEMINI_API_KEY", "COPILOT_PROVIDER_API_KEY"], "dummy"),
            **dict.fromkeys(["GEMINI_CLI_NO_RELAUNCH", "COPILOT_OFFLINE", "npm_config_offline"], "true"),
            **dict.fromkeys(["CLAUDE_CODE_MAX_RETRIES", "npm_config_fetch_retries"], "0"),
            **dict.fromkeys(["ANTHROPIC_BASE_URL", "GOOGLE_GEMINI_BASE_URL"], url),
            "HOME": str(self.home),
            "PWD": str(self.project),
            "PATH": path,
            "LANG": "C.UTF-8",
            "SHELL": "/bin/bash",
            "COPILOT_PROVIDER_BASE_URL": f"{url}/v1",
            "COPILOT_MODEL": "mock",
            "COPILOT_AUTO_UPDATE": "false",
            "OPENCODE_CONFIG_CONTENT": json.dumps(opencode),
        }

    def write(self, name: str, content: str | Json) -> None:
        (self.home / name).parent.mkdir(parents=True, exist_ok=True)
        (self.home / name).write_text(content if isinstance(content, str) else json.dumps(content, indent=2))

    def run(self, *command: str, code: int | None = 0) -> str:
        done = subprocess.run(
            command, cwd=self.project, env=self.env, input="", capture_output=True, text=True, timeout=150, check=False
        )
        assert code in (None, done.returncode), done
        return done.stdout

    def ask(self, client: str, prompt: str, *script: Turn, flags: str = "", code: int | None = 0) -> str:
        """Runs one headless turn, and returns the last thing that the model was sent."""
        self.model.script, self.model.requests = list(script), []
        self.run(*HEADLESS[client].split(), *flags.split(), prompt, code=code)
        assert not self.model.script
        return self.model.requests[-1]

    def tmux(self, *args: str) -> str:
        return self.run("tmux", "-S", str(self.socket), *args, code=None)

    def open(self, *command: str) -> None:
        self.model.requests = []
        self.tmux("new-session", "-d", "-x", "160", "-y", "50", "env", *command)

    def screen(self) -> str:
        return self.tmux("capture-pane", "-p")

    def until(self, is_so: Callable[[], object]) -> None:
        deadline = time.monotonic() + 90
        while not is_so():
            assert time.monotonic() < deadline, self.screen()
            time.sleep(0.2)

    def choose(self, second_option: str) -> None:
        self.until(lambda: second_option in self.screen())
        time.sleep(0.5)
        self.tmux("send-keys", "Down", "Enter")

    def type(self, text: str) -> None:
        self.tmux("send-keys", "-l", text)
        self.until(lambda: text[:40] in self.screen())
        time.sleep(0.5)
        self.tmux("send-keys", "Enter")

    def say(self, text: str, reply: str) -> str:
        """Types a prompt, waits for its reply, and returns what the model was sent."""
        self.model.script.append(Turn(reply))
        self.type(text)
        self.until(lambda: reply in self.screen())
        return self.model.requests[-1]

    def close(self) -> None:
        self.tmux("kill-server")
        # Some clients leave a server behind.
        for process in Path("/proc").glob("[0-9]*"):
            try:
                if f"HOME={self.home}\0".encode() in (process / "environ").read_bytes():
                    os.kill(int(process.name), 9)
            except OSError:
                continue
        self.model.shutdown()
        self.model.server_close()
        shutil.rmtree(self.home, ignore_errors=True)
