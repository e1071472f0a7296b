"""Stands in for Anthropic, OpenAI and Google: as a plain server, and as a proxy that ends TLS."""

import base64
import json
import ssl
import subprocess
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

HOSTS = [
    "api.anthropic.com",
    "chatgpt.com",
    "auth.openai.com",
    "cloudcode-pa.googleapis.com",
    "oauth2.googleapis.com",
    "www.googleapis.com",
]
TOKENS = 4500
FAR = 4_000_000_000
LOGIN = "made-up-login-token"
RENEWED = "made-up-renewed-token"
Json = dict[str, Any]
# A tool's name and arguments.
Call = tuple[str, Json]


@dataclass
class Request:
    host: str
    headers: str
    text: str


def token(expiry: int) -> str:
    account = {"chatgpt_plan_type": "plus", "chatgpt_account_id": "a"}
    claims = {"exp": expiry, "https://api.openai.com/auth": account}
    middle = base64.urlsafe_b64encode(json.dumps(claims).encode()).decode()
    return f"e30.{middle.rstrip('=')}.{LOGIN}"


def certify(folder: Path) -> ssl.SSLContext:
    """Makes `ca.pem`, and a certificate for the services that it vouches for."""
    new = "req -x509 -days 2 -noenc -newkey ec -pkeyopt ec_paramgen_curve:prime256v1"
    names = ",".join(f"DNS:{host}" for host in HOSTS)
    for rest in [
        "-subj /CN=test-authority -keyout ca.key -out ca.pem",
        "-subj /CN=mock -keyout mock.key -out mock.pem -CA ca.pem -CAkey ca.key"
        + f" -addext basicConstraints=CA:FALSE -addext subjectAltName={names}",
    ]:
        command = f"openssl {new} {rest}".split()
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / "mock.pem", folder / "mock.key")
    return context


def anthropic(text: str, command: str | None, call: Call | None) -> list[Json]:
    call = ("Bash", {"command": command}) if command else call
    usage = {"input_tokens": TOKENS, "output_tokens": 9}
    message = {"id": "m", "role": "assistant", "model": "m", "content": []}
    block: Json = {"type": "text", "text": ""}
    delta = {"type": "text_delta", "text": text}
    if call:
        block = {"type": "tool_use", "id": "toolu_1", "name": call[0], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call[1])}
    ending = {"stop_reason": "tool_use" if call else "end_turn"}
    return [
        {"type": "message_start", "message": {**message, "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": ending, "usage": usage},
        {"type": "message_stop"},
    ]


def openai(text: str, command: str | None, call: Call | None) -> list[Json]:
    content = [{"type": "output_text", "text": text}]
    items: list[Json] = [{"type": "message", "role": "assistant", "content": content}]
    if command:
        arguments = json.dumps({"cmd": command, "command": command})
        patch = (
            f"*** Begin Patch\n*** Add File: {command.split()[-1]}\n+x\n*** End Patch"
        )
        items = [
            {"type": "function_call", "name": "exec_command", "arguments": arguments},
            {"type": "function_call", "name": "shell_command", "arguments": arguments},
            {"type": "custom_tool_call", "name": "apply_patch", "input": patch},
            {"type": "custom_tool_call", "name": "exec", "input": "text(1)"},
        ]
        items = [{**item, "call_id": item["name"]} for item in items]
    elif call:
        item = {"type": "function_call", "call_id": "call_1", "name": call[0]}
        items = [{**item, "arguments": json.dumps(call[1])}]
    usage = {"input_tokens": TOKENS, "output_tokens": 9, "total_tokens": TOKENS + 9}
    return [
        {"type": "response.created", "response": {"id": "r"}},
        *({"type": "response.output_item.done", "item": item} for item in items),
        {"type": "response.completed", "response": {"id": "r", "usage": usage}},
    ]


def google(text: str, command: str | None, call: Call | None) -> list[Json]:
    call = ("run_shell_command", {"command": command}) if command else call
    part: Json = {"text": text}
    if call:
        part = {"functionCall": {"name": call[0], "args": call[1]}}
    content = {"role": "model", "parts": [part]}
    answer = {
        "candidates": [{"content": content, "finishReason": "STOP"}],
        "usageMetadata": {"promptTokenCount": TOKENS, "candidatesTokenCount": 9},
    }
    # The API of a login wraps what the API of a key gives bare.
    return [{**answer, "response": answer}]


class Mock(ThreadingHTTPServer):
    def __init__(self, folder: Path) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.tls = certify(folder)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.reply = ""
        # If set, the next reply calls a tool with this shell command.
        self.command: str | None = None
        # Or else it makes this call.
        self.call: Call | None = None
        # The requests for a model, and then all others.
        self.asked: list[Request] = []
        self.others: list[Request] = []
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def handle_error(self, request: Any, client_address: Any) -> None:
        """A program hangs up on whatever it has open when it ends."""


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    server: Mock

    def do_CONNECT(self) -> None:
        self.send_response(200)
        self.end_headers()
        self.request = self.server.tls.wrap_socket(self.request, server_side=True)
        self.setup()
        self.close_connection = False

    def do_GET(self) -> None:
        if self.path.endswith("/accounts/check"):
            routing = ["workspace_backend_origin", "account_routing_override"]
            account = {"id": "a", **dict.fromkeys(routing, "NO_CONSTRAINT")}
            self.answer(200, json.dumps({"accounts": [account]}))
        elif self.path.endswith("/userinfo"):
            self.answer(200, "{}")
        else:
            # 426 makes Codex fall back from a WebSocket at once.
            self.answer(426 if "upgrade" in self.headers else 404, "{}")

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        text = body.decode(errors="replace")
        request = Request(self.headers["host"], str(self.headers), text)
        path, mock = self.path.split("?")[0], self.server
        ends = {"/messages": anthropic, "/responses": openai, "GenerateContent": google}
        speak = next((it for end, it in ends.items() if path.endswith(end)), None)
        (mock.asked if speak else mock.others).append(request)
        if '"functionDeclarations":[]' in text:
            self.answer(400, '{"error":{"message":"tool_type must have one field"}}')
        elif speak:
            events = speak(mock.reply, mock.command, mock.call)
            mock.command = mock.call = None
            lines = [
                (f"event: {it['type']}\n" if "type" in it else "")
                + f"data: {json.dumps(it)}\n\n"
                for it in events
            ]
            self.answer(200, "".join(lines), "text/event-stream")
        elif path.endswith("/oauth/token"):
            tokens = {"access_token": token(FAR), "refresh_token": RENEWED}
            self.answer(200, json.dumps(tokens))
        elif path.endswith("/tokeninfo"):
            self.answer(200, json.dumps({"scope": "all", "expires_in": 3600}))
        elif path.endswith(":loadCodeAssist"):
            tier = {"currentTier": {"id": "standard-tier"}}
            self.answer(200, json.dumps({**tier, "cloudaicompanionProject": "p"}))
        else:
            self.answer(200, "{}")

    def answer(self, status: int, body: str, kind: str = "application/json") -> None:
        self.send_response(status)
        self.send_header("content-type", kind)
        self.send_header("content-length", str(len(body.encode())))
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, format: str, *arguments: Any) -> None:
        pass
