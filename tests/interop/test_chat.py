"""`chat` at a real terminal, the `tool_loop` example, and our requests as the providers' own packages read them."""

import json
import queue
import signal
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pexpect
import pytest
from anthropic.types.message_create_params import MessageCreateParamsStreaming
from google.genai import types as gemini
from openai.types.chat.completion_create_params import CompletionCreateParamsStreaming
from openai.types.responses.response_create_params import ResponseCreateParamsStreaming
from programs import BUILT, PROBE, output
from test_providers import accept

STALL = object()


class Model(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.requests.put(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        self.send_response(200)
        self.end_headers()
        for event in self.server.script.pop(0):
            if event is STALL:
                self.rfile.read()
            elif isinstance(event, threading.Event):
                event.wait(30)
            else:
                self.wfile.write(f"data: {json.dumps(event)}\n\n".encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def model():
    with ThreadingHTTPServer(("127.0.0.1", 0), Model) as server:
        server.requests, server.url = queue.SimpleQueue(), f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def says(text, reason="stop"):
    return [{"choices": [{"delta": {"content": text}, "finish_reason": reason}]}]


def calls(name, **arguments):
    call = {"index": 0, "id": "c", "function": {"name": name, "arguments": json.dumps(arguments)}}
    return [{"choices": [{"delta": {"tool_calls": [call]}, "finish_reason": "tool_calls"}]}]


def terminal(model, program, *words):
    env = {"TERM": "xterm", "DESK_LABEL": "front", "OPENAI_BASE_URL": model.url}
    return pexpect.spawn(str(BUILT / program), list(words), env=env, encoding="utf-8", timeout=30)


def type_at(chat, prompt, keys):
    # The editor turns on bracketed paste once it has the keyboard.
    chat.expect_exact("\x1b[?2004h")
    chat.expect_exact(prompt)
    chat.send(keys)


def last_words(model):
    return model.requests.get(timeout=30)["messages"][-1]["content"]


def status(chat):
    chat.expect(pexpect.EOF)
    return chat.wait()


def test_a_line_is_edited_and_ctrl_c_stops_only_the_reply(model):
    model.script = [[*says("Once\x1b]0;x\x07 upon", None), STALL], says("Fine.")]
    chat = terminal(model, "probe", "chat", "--model", "openai:m")
    type_at(chat, "> ", "never mind\x03")
    type_at(chat, "> ", "story\x01A \r")
    assert last_words(model) == "A story"
    chat.expect_exact("Once]0;x upon")
    chat.sendintr()
    chat.expect_exact("Stopped.")
    type_at(chat, "> ", "\x1b[A, please\r")
    assert last_words(model) == "A story, please"
    chat.expect_exact("Fine.")
    type_at(chat, "> ", "\x04")
    assert status(chat) == 0


def test_a_question_is_answered_or_interrupted_at_the_terminal(model):
    drop = calls("drop_table", table="orders")
    model.script = [drop, drop, says("Gone."), [STALL]]
    chat = terminal(model, "questions", "chat", "--model", "openai:m")
    type_at(chat, "> ", "Drop it\r")
    chat.expect_exact("Keep a copy of orders?")
    type_at(chat, "? ", "\x03")
    type_at(chat, "> ", "Again\r")
    type_at(chat, "? ", "perhaps\r")
    chat.expect_exact("expected true or false")
    type_at(chat, "? ", "true\r")
    type_at(chat, "> ", "More\r")
    heard = [last_words(model) for _ in range(4)]
    assert heard[:2] == ["Drop it", "Again"] and "copy true" in heard[2]
    chat.kill(signal.SIGTERM)
    assert status(chat) == 143


def test_what_was_typed_ahead_approves_nothing_and_a_signal_restores_the_terminal(model):
    typed = threading.Event()
    model.script = [[typed, *calls("clear")], says("Fine.")]
    chat = terminal(model, "desk", "--access", "admin", "chat", "--model", "openai:m")
    type_at(chat, "> ", "Go\r")
    assert last_words(model) == "Go"
    chat.sendline("y")
    chat.expect_exact("y\r\n")
    typed.set()
    type_at(chat, "? ", "n\r")
    assert "did not approve" in last_words(model)
    type_at(chat, "> ", "")
    chat.kill(signal.SIGTERM)
    chat.expect_exact("\x1b[?2004l")
    assert chat.getecho() and status(chat) == 143


@pytest.mark.parametrize(("typed", "result"), [("y", "Order 7 is cancelled."), ("", "did not approve")])
def test_the_example_asks_before_it_acts(model, typed, result):
    model.script = [calls("cancel_order", number=7), says("So be it.")]
    chat = terminal(model, "tool_loop", "openai:m", "Cancel order 7.")
    chat.expect_exact("Cancel order 7? [y/N]")
    chat.sendline(typed)
    chat.expect_exact("So be it.")
    assert status(chat) == 0 and last_words(model) == "Cancel order 7." and result in last_words(model)


def responses(item):
    return [{"type": "response.completed", "response": {"output": [item]}}]


def anthropic(block):
    return [
        {"type": "message_start", "message": {"role": "assistant", "content": []}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "message_stop"},
    ]


def candidates(part):
    return [{"candidates": [{"content": {"parts": [part]}, "finishReason": "STOP"}]}]


SCRIPTS = {
    "openai": [calls("search", query="a"), says("Hi.")],
    "openai-responses": [
        responses({"type": "function_call", "call_id": "c", "name": "search", "arguments": '{"query": "a"}'}),
        responses({"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Hi."}]}),
    ],
    "anthropic": [
        anthropic({"type": "tool_use", "id": "c", "name": "search", "input": {"query": "a"}}),
        anthropic({"type": "text", "text": "Hi."}),
    ],
    "gemini": [candidates({"functionCall": {"name": "search", "args": {"query": "a"}}}), candidates({"text": "Hi."})],
}
REQUEST_TYPES = {
    "openai": CompletionCreateParamsStreaming,
    "openai-responses": ResponseCreateParamsStreaming,
    "anthropic": MessageCreateParamsStreaming,
}


@pytest.mark.parametrize("api", SCRIPTS)
def test_the_provider_s_types_take_the_request_after_a_call(model, api):
    model.script = list(SCRIPTS[api])
    assert output(PROBE, "chat", "--model", f"{api}:m", "--base-url", model.url, "Hello") == "Hi.\n"
    _, request = model.requests.get(), model.requests.get()
    if api == "gemini":
        assert len([gemini.Content.model_validate(content) for content in request.pop("contents")]) == 3
        assert gemini.GenerateContentConfig.model_validate(request).tools
    else:
        accept(REQUEST_TYPES[api], [request])
