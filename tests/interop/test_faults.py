"""What the servers promise when a client, a hook or a tool behaves badly."""

import json
import signal
import socket
import subprocess
import time
from contextlib import suppress
from http.client import HTTPConnection, IncompleteRead

import pytest
from programs import wait_until
from stress import ACCEPTED, BASIC, HELLO, Program, Server, Session, Stdio, answer, next_message, text

SECRET = "made-up-key-4711"


def test_another_caller_finds_no_session_under_its_id(stack):
    server = Server(stack)
    owner = Session(server)
    other = Session(server, "other", owner.id)
    payment = owner.begin("pay", amount=900).getresponse()
    question = next_message(payment)
    attempts = [
        other.begin("memo"),
        other.post({"id": question["id"], "result": ACCEPTED}),
        server.send("GET", "/mcp", headers=other.headers | {"Last-Event-ID": "0"}),
        server.send("DELETE", "/mcp", headers=other.headers),
    ]
    assert [attempt.getresponse().status for attempt in attempts] == [404] * 4
    owner.post({"id": question["id"], "result": {"action": "decline"}}).getresponse()
    assert "did not approve" in text(next_message(payment))
    assert (owner.call("ping"), server.journal()) == ("pong", [])


@pytest.mark.parametrize(
    "variables", [{}, {"S_USERS": "", "SKILLBASE_MCP_TOKEN": "token-of-owner"}, {"S_USERS": "", "S_IDENTIFY": 1}]
)
def test_an_approval_runs_its_tool_once(stack, variables):
    server = Server(stack, **variables)
    payment = server.approved_payment(**{"X-User": "owner"})
    sent = [
        answer(server.request("tools/call", payment, **{"X-User": "owner", "Accept-Language": language}))
        for language in ["en", "fr", "en"]
    ]
    assert sent[0] == "paid"
    assert [said.startswith("error: `pay` was not run: this approval has been used already") for said in sent[1:]] == [
        True
    ] * 2
    assert len(server.journal()) == 1


def test_a_caller_with_too_many_sessions_loses_their_own(stack):
    server = Server(stack)
    quiet, first = Session(server, "other"), Session(server)
    assert quiet.call("count") == "1"
    connection = HTTPConnection("127.0.0.1", server.port, timeout=20)
    hello = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": HELLO})
    headers = {
        "Authorization": "Bearer token-of-owner",
        "Content-Type": "application/json",
        "Accept": "application/json, text/event-stream",
    }
    for _ in range(10_100):
        connection.request("POST", "/mcp", hello, headers)
        connection.getresponse().read()
    connection.close()
    assert first.begin("ping").getresponse().status == 404
    assert quiet.call("count") == "2"
    assert server.peak_mib() < 300


@pytest.mark.parametrize("hook", ["before_call", "on_session", "identify"])
def test_a_hook_that_hangs_on_mcp_is_answered_for(stack, hook):
    said = Server(stack, S_STALL=hook, S_TIMEOUT_MS=200, S_USERS="" if hook == "identify" else "owner").call("ping")
    assert said.startswith("error: ") and "200ms" in said


def start_hook(server):
    swaig = server.swaig()
    return server.begin_function(swaig, "startup_hook").getresponse()


def test_a_hook_that_hangs_on_swaig_is_answered_for(stack):
    assert b"200ms" in start_hook(Server(stack, S_STALL="on_start", S_TIMEOUT_MS=200)).read()


@pytest.mark.parametrize("place", ["identify", "on_start", "a task"])
def test_a_secret_in_a_panic_is_redacted(stack, place):
    server = Server(stack, S_PANIC=place, S_USERS="" if place == "identify" else "owner")
    said = start_hook(server).read().decode() if place == "on_start" else server.call("leak", how="spawn")
    wait_until(lambda: "key" in server.log())
    assert "[secret]" in server.log()
    assert SECRET not in said + server.log()


def test_a_long_error_is_cut(stack):
    said = Server(stack, S_TOKENS=100).call("lookup", text="token-" * 90_000)
    assert said.startswith("error: Nothing is filed") and len(said) < 4200


def test_arguments_over_the_limit_are_refused_unparsed(stack):
    server = Server(stack)
    assert "the limit is 4 MiB" in server.call("sum", items=[0] * 4_500_000)
    assert server.peak_mib() < 200


def test_a_huge_line_on_stdio_is_refused_in_bounded_memory(stack):
    client = Stdio(stack)
    for _ in range(200):
        client.input.sendall(b"x" * 2**20)
    client.write(b"")
    assert "error" in client.receive()
    assert client.call("ping") == "pong"
    assert client.peak_mib() < 120


@pytest.mark.parametrize(
    "value", [b"[" * 125 + b"]" * 125, b"[" * 126 + b"]" * 126, b"[" * 9999, b"NaN", b'"a\tb"', b'"\xff"']
)
def test_every_request_on_stdio_is_answered(stack, value):
    client = Stdio(stack)
    client.write(b'{"jsonrpc":"2.0","id":9,"method":"tools/call","params":{"name":"any","arguments":{"value":%b}}}' % value)
    assert text(client.receive()).startswith("error: ")
    assert client.call("ping") == "pong"


def test_a_call_is_answered_after_stdin_closes_and_main_then_ends(stack):
    client = Stdio(stack, S_DESTRUCTOR=1)
    client.begin("nap", millis=6500)
    client.input.close()
    assert text(client.receive()) == "woke"
    assert (client.process.wait(20), client.journal()) == (0, ["nap", "cleanup", "main ended"])


def test_sigterm_lets_a_running_call_finish(stack):
    server = Server(stack)
    call = server.begin_function(server.swaig(), "charge", millis=2000)
    wait_until(server.journal)
    server.process.terminate()
    assert json.load(call.getresponse()) == {"response": "charged"}
    assert server.process.wait(30) == 0


@pytest.mark.parametrize("has_session", [False, True])
def test_a_call_that_outlasts_shutdown_fails_and_says_why(stack, has_session):
    server = Server(stack, S_DEADLINE_MS=300)
    call = (Session(server) if has_session else server).begin("charge", millis=60_000)
    wait_until(server.journal)
    server.process.terminate()
    assert answer(call) == "error: `charge` did not finish: the agent is shutting down."


def test_stuck_threads_hold_up_no_other_call_and_a_late_one_never_starts(stack):
    client = Stdio(stack)
    for _ in range(520):
        client.begin("stuck", millis=6000)
    answers = [text(client.receive()) for _ in range(520)]
    assert all("timed out" in said for said in answers)
    assert [client.call("ping"), client.call("quick_blocking")] == ["pong", "quick"]
    wait_until(lambda: client.call("stuck", millis=0) == "unstuck")
    began = client.journal().count("stuck for 6000")
    assert began == sum("It was not run" not in said for said in answers) and began < 520


def test_progress_that_nobody_reads_is_dropped(stack):
    client = Stdio(stack)
    client.may_read.clear()
    flood = {"name": "flood", "arguments": {"reports": 2000, "size": 4000}, "_meta": {"progressToken": 1}}
    client.request("tools/call", flood)
    client.begin("nap", millis=100)
    wait_until(lambda: sorted(client.journal()) == ["flooded", "nap"], 15)


def test_a_result_that_nobody_reads_is_let_go(stack):
    server = Server(stack)
    call = server.begin("big", bytes=20_000_000)
    call.sock.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 65536)
    response = call.getresponse()
    time.sleep(35)
    with pytest.raises((IncompleteRead, ConnectionError)):
        response.read()


def test_after_call_hears_of_a_phone_call_that_went_away(stack):
    server = Server(stack, S_AUDIT=1)
    call = server.begin_function(server.swaig(), "wipe", millis=700)
    wait_until(server.journal)
    call.close()
    wait_until(lambda: server.journal() == ["wiping", "wiped", "audit wipe true"], 10)


def test_a_phone_call_s_own_skills_are_set_up_once(stack):
    server = Server(stack, S_TENANTS=1)
    swaig = server.swaig()
    for n in range(3):
        assert json.load(server.begin_function(swaig, "own_tool", n=n).getresponse())["response"] == f"Some({n})"
    assert server.journal() == ["own setup"]


def test_a_log_that_nobody_reads_holds_nothing_up(stack):
    server = Server(stack, {"stderr": subprocess.PIPE})
    for _ in range(1000):
        call = server.begin("leak", how="internal")
        assert answer(call).startswith("error: ")
        call.close()
    assert server.send("GET", "/", headers=BASIC).getresponse().status == 200


def test_any_spelling_of_load_skill_tells_the_client_that_the_list_changed(stack):
    client = Stdio(stack, S_PROGRESSIVE=1)
    client.begin("load-skill", skill_name="kit")
    assert "notifications/tools/list_changed" in {client.receive().get("method") for _ in range(2)}


def test_sigint_during_setup_cleans_up_what_was_set_up(stack):
    program = Program(stack, ["list"], {"S_SLOW_SETUP": 1})
    wait_until(program.journal)
    program.process.send_signal(signal.SIGINT)
    assert (program.process.wait(20) != 0, program.journal()) == (True, ["setting up", "cleanup"])


@pytest.mark.parametrize("command", [["list"], ["prompt"], ["schema", "--for", "mcp"], ["--caller", "u-17", "check"]])
def test_a_command_fails_if_its_session_cannot_be_set_up(stack, command):
    program = Program(stack, command, {"S_PANIC": "on_session"}, stdout=subprocess.PIPE)
    assert (program.process.communicate(timeout=20)[0], program.process.returncode) == (b"", 1)


def checked(stack, arguments, **variables):
    program = Program(stack, arguments.split(), variables, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    return program.process.communicate(timeout=20)[0].decode()


def test_check_says_that_a_phone_call_cannot_ask_for_approval(stack):
    assert "`pay` needs approval" in checked(stack, "check")
    assert "`pay` needs approval" in checked(stack, "check --for swaig")
    assert "`pay` needs approval" not in checked(stack, "check --for mcp")


def test_check_sees_the_skills_of_a_caller_who_is_named(stack):
    assert "own_tool" not in checked(stack, "check", S_TENANTS=1)
    assert "own_tool" in checked(stack, "--claim tenant=north check", S_TENANTS=1)
    assert "own_tool" in checked(stack, "--caller u-17 check", S_TENANTS=1)
    assert "This caller is banned." in checked(stack, "--caller banned check", S_TENANTS=1)


def test_check_warns_of_a_step_whose_tool_the_caller_lacks(stack):
    warning = "names the unknown tool `calculate`"
    assert warning in checked(stack, "--claim tenant=no-math check", S_TENANTS=1, S_STEPS=1)
    assert warning not in checked(stack, "--claim tenant=north check", S_TENANTS=1, S_STEPS=1)


def test_a_client_that_stops_listening_is_no_error(stack):
    server = Server(stack)
    for _ in range(50):
        listening = server.request("subscriptions/listen", {"notifications": {"toolsListChanged": True}})
        response = listening.getresponse()
        assert next_message(response)["method"] == "notifications/subscriptions/acknowledged"
        response.close()
        listening.close()
    server.process.terminate()
    assert server.process.wait(20) == 0
    assert "ERROR" not in server.log()


@pytest.mark.parametrize(
    ("content", "told"),
    [(False, "did not approve"), ("no", "expected true or false"), ([False], "expected true or false")],
)
def test_an_answer_of_the_wrong_form_approves_nothing(stack, content, told):
    server = Server(stack)
    payment = server.approved_payment() | {"inputResponses": {"approval": {"action": "accept", "content": content}}}
    assert told in answer(server.request("tools/call", payment))
    assert server.journal() == []


def test_ending_a_session_cancels_its_calls(stack):
    server = Server(stack, S_IN_FLIGHT=1)
    session = Session(server)
    session.begin("charge", millis=60_000).getresponse()
    # The headers come before the call starts, so a ping sent at once could take the only place.
    wait_until(server.journal)
    assert "Too many" in server.call("ping")
    # The official Python client reports any other status than this or 200 as a failure.
    assert server.send("DELETE", "/mcp", headers=session.headers).getresponse().status == 204
    deadline = time.monotonic() + 4
    while server.call("ping") != "pong":
        assert time.monotonic() < deadline
    server.process.terminate()
    assert server.process.wait(20) == 0
    assert "ERROR" not in server.log()


@pytest.mark.parametrize("bad_id", ["null", "1.5", "true", "[1]"])
def test_a_request_with_an_unusable_id_is_answered_on_stdio(stack, bad_id):
    client = Stdio(stack)
    client.write(b'{"jsonrpc": "2.0", "method": "ping", "id": %s}' % bad_id.encode())
    assert client.receive()["error"]["code"] == -32600


@pytest.mark.parametrize(("deadline_ms", "status"), [(30_000, 0), (500, 1)])
def test_a_slow_reader_has_until_the_deadline_for_its_last_answers(stack, deadline_ms, status):
    client = Stdio(stack, S_DEADLINE_MS=deadline_ms)
    client.may_read.clear()
    for _ in range(3):
        client.begin("big", bytes=2_000_000)
    client.input.shutdown(socket.SHUT_WR)
    with suppress(subprocess.TimeoutExpired):
        client.process.wait(timeout=9)
    if status == 0:
        client.may_read.set()
        assert [len(text(client.receive())) for _ in range(3)] == [2_000_000] * 3
    assert client.process.wait(timeout=20) == status


def test_a_request_on_stdio_whose_id_is_in_use_is_refused(stack):
    client = Stdio(stack)
    for meta in [{}, {"progressToken": "through rmcp"}]:
        params = {"name": "pay", "arguments": {"amount": 5}, "_meta": meta}
        client.request("tools/call", params)
        question = client.receive()
        client.requests -= 1
        assert "its own ID" in client.call("ping")
        client.write(json.dumps({"jsonrpc": "2.0", "id": question["id"], "result": {"action": "accept"}}).encode())
        assert "paid" in str(client.receive()["result"])


def test_results_that_are_not_read_on_stdio_take_bounded_memory_and_all_arrive(stack):
    client = Stdio(stack)
    client.may_read.clear()
    for _ in range(500):
        client.begin("big", bytes=1_000_000)
    wait_until(lambda: client.peak_mib() > 128)
    client.may_read.set()
    assert all("result" in client.receive() for _ in range(500))
    assert client.peak_mib() < 400
