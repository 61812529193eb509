"""A scripted model on loopback, which speaks the four protocols that the clients use."""

from __future__ import annotations

import json
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

Json = dict[str, Any]


@dataclass
class Turn:
    text: str = ""
    tool: str = ""
    args: Json = field(default_factory=dict)
    status: int = 200
    delay: float = 0
    headers: dict[str, str] = field(default_factory=dict)


def strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings(item)


def anthropic(turn: Turn, key: str, is_stream: bool) -> Json | list[Json]:
    block: Json = {"type": "text", "text": turn.text}
    delta, empty = {"type": "text_delta", "text": turn.text}, {**block, "text": ""}
    if turn.tool:
        block = {"type": "tool_use", "id": f"toolu_{key}", "name": turn.tool, "input": turn.args}
        delta, empty = {"type": "input_json_delta", "partial_json": json.dumps(turn.args)}, {**block, "input": {}}
    usage, stop = {"input_tokens": 1000, "output_tokens": 50}, {"stop_reason": "tool_use" if turn.tool else "end_turn"}
    message = {"id": f"msg_{key}", "type": "message", "role": "assistant", "model": "mock", "content": [], "usage": usage}
    if not is_stream:
        return {**message, **stop, "content": [block]}
    return [
        {"type": "message_start", "message": message},
        {"type": "content_block_start", "index": 0, "content_block": empty},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": stop, "usage": usage},
        {"type": "message_stop"},
    ]


def responses(turn: Turn, key: str, _is_stream: bool) -> list[Json]:
    content = [{"type": "output_text", "text": turn.text}]
    item: Json = {"type": "message", "id": f"msg_{key}", "role": "assistant", "phase": "final_answer", "content": content}
    if turn.tool:
        item = {"type": "function_call", "id": f"fc_{key}", "call_id": key, "name": turn.tool, "arguments": json.dumps(turn.args)}
    usage = {"input_tokens": 1000, "output_tokens": 20, "total_tokens": 1020}
    return [
        {"type": "response.created", "response": {"id": key}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": key, "usage": usage}},
    ]


def gemini(turn: Turn, _key: str, is_stream: bool) -> Json | list[Json]:
    part = {"functionCall": {"name": turn.tool, "args": turn.args}} if turn.tool else {"text": turn.text}
    reply = {"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}], "totalTokens": 1000}
    return [reply] if is_stream else reply


def chat(turn: Turn, key: str, is_stream: bool) -> Json | list[Json]:
    message: Json = {"role": "assistant", "content": turn.text}
    if turn.tool:
        function = {"name": turn.tool, "arguments": json.dumps(turn.args)}
        message["tool_calls"] = [{"index": 0, "id": key, "type": "function", "function": function}]
    choice = {"index": 0, "delta" if is_stream else "message": message, "finish_reason": "tool_calls" if turn.tool else "stop"}
    reply = {"id": key, "created": 0, "model": "mock", "choices": [choice], "usage": {"prompt_tokens": 9, "completion_tokens": 9}}
    return [reply] if is_stream else reply


class Model(ThreadingHTTPServer):
    """A request that offers tools gets the script's next turn; any other gets `aside`."""

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script: list[Turn] = []
        self.requests: list[str] = []
        self.asides: list[str] = []
        self.aside: Callable[[str], Turn] = lambda _request: Turn("{}")
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def answer(self, request: Json) -> Turn:
        text = "\n".join(strings(request))
        if (
            not any(tool and tool != {"functionDeclarations": []} for tool in request.get("tools") or [])
            or "the summariser of" in text
        ):
            self.asides.append(text)
            return self.aside(text)
        self.requests.append(text)
        return self.script.pop(0) if self.script else Turn("Understood.")


class Handler(BaseHTTPRequestHandler):
    server: Model

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        turn = Turn() if "count" in self.path else self.server.answer(request)
        time.sleep(turn.delay)
        protocols = {"/messages": anthropic, "/responses": responses, "/models/": gemini, "": chat}
        speak = next(speak for mark, speak in protocols.items() if mark in self.path)
        reply = speak(turn, uuid.uuid4().hex, bool(request.get("stream")) or ":stream" in self.path)
        if turn.status != 200:
            reply = {"type": "error", "error": {"type": "rate_limit_error", "message": turn.text}}
        kind, body = "application/json", json.dumps(reply)
        if isinstance(reply, list):
            events = (
                (f"event: {event['type']}\n" if "type" in event else "") + f"data: {json.dumps(event)}\n\n" for event in reply
            )
            kind, body = "text/event-stream", "".join(events) + "data: [DONE]\n\n" * (speak is chat)
        with suppress(ConnectionError):
            self.send_response(turn.status)
            for name, value in {"Content-Type": kind, "Content-Length": str(len(body.encode())), **turn.headers}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body.encode())

    def log_message(self, format: str, *args: object) -> None:
        """The requests are the record."""
