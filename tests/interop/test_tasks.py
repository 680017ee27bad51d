"""Tasks under the official clients and the conformance suite, on a phone call, in a shell, and on replicas that fail."""

import asyncio
import json
import random
import re
import signal
import subprocess
import time
from collections import defaultdict
from contextlib import ExitStack

import pytest
from clients import connected, every_way
from mcp import types
from programs import BUILT, TOKEN, free_port, listening, output, started, wait_until
from stress import CAPABILITIES, META, Server, next_message

WORKS = str(BUILT / "works")
EXTENSION = {"extensions": {"io.modelcontextprotocol/tasks": {}}}


class Replica(Server):
    program = WORKS
    meta = META | {"io.modelcontextprotocol/clientCapabilities": CAPABILITIES | EXTENSION}

    def ask(self, method, **params):
        connection = self.request(method, params)
        try:
            return next_message(connection.getresponse())
        finally:
            connection.close()

    def start(self, tool, **arguments):
        return self.ask("tools/call", name=tool, arguments=arguments)["result"]["taskId"]

    def status_of(self, task):
        return self.ask("tasks/get", taskId=task).get("result", {"status": "working"})


@pytest.fixture
def stack():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def works(tmp_path):
    return ["/usr/bin/env", f"SKILLBASE_DATA_DIR={tmp_path}", "SKILLBASE_TASK_WAIT=0.2", WORKS]


@pytest.mark.parametrize(
    "scenario",
    "lifecycle capability-negotiation wire-fields request-state-removal mrtr-input mrtr-composition request-headers "
    "dispatch-and-envelope".split(),
)
def test_conformance(scenario, tmp_path):
    with started(WORKS, "--no-auth", SKILLBASE_DATA_DIR=str(tmp_path)) as (_, address):
        options = ["--url", f"http://{address}/mcp", "--scenario", f"tasks-{scenario}", "--force"]
        report = output("node_modules/.bin/conformance", "server", *options)
    assert re.search(r"Passed: [1-9]\d*/\d+, 0 failed", report), report


@every_way
def test_python_follows_a_task_and_answers_its_question_without_the_extension(way, works):
    async def agree(*_):
        return types.ElicitResult(action="accept", content={"confirm": True})

    async def talk():
        async with connected(works, way, elicitation_callback=agree) as client:
            await client.list_tools()
            for tool, arguments, says in [
                ("slow_compute", {"seconds": 1}, "Computed ."),
                ("confirm_delete", {}, "Deleted."),
            ]:
                text = (await client.call_tool(tool, arguments)).content[0].text
                assert "task: " in text
                while handle := re.search(r"task: (\w+)", text):
                    text = (await client.call_tool("check_task", {"task": handle[1]})).content[0].text
                assert text == says

    asyncio.run(talk())


def test_typescript_follows_and_cancels_a_task_without_the_extension(works):
    with started(works) as (_, address):
        assert output("node", "task_client.js", f"http://{address}/mcp", TOKEN).split() == ["2025-11-25", "2026-07-28"]


def test_a_phone_call_gets_a_handle_and_a_shell_waits(stack, works, tmp_path):
    server = Replica(stack, SKILLBASE_DATA_DIR=tmp_path, SKILLBASE_TASK_WAIT=0.2)
    swaig = server.swaig()

    def said(name, **arguments):
        return str(json.load(server.begin_function(swaig, name, **arguments).getresponse())["response"])

    first = said("slow_compute", seconds=1, label="it")
    assert "Never say the handle aloud" in first
    wait_until(lambda: "Computed it." in said("check_task", task=re.findall(r"task: (\w+)", first)[0]))
    assert output(*works, "call", "slow_compute", "--seconds", "0.5") == "Computed .\n"
    assert (tmp_path / "works.sqlite3").stat().st_mode & 0o777 == 0o600


def test_a_damaged_file_starts_no_work_and_describing_the_agent_needs_none(works, tmp_path):
    assert "slow_compute" in output(*works, "list") and not list(tmp_path.iterdir())
    (tmp_path / "works.sqlite3").write_text("Not a database. " * 100)
    done = subprocess.run([*works, "call", "slow_compute", "--seconds", "0"], capture_output=True, text=True, check=False)
    assert (done.returncode, done.stdout) == (1, "") and "move it away" in done.stderr


def test_a_shutdown_hands_a_task_on_and_a_dropped_connection_does_not_end_one(stack, tmp_path):
    first = Replica(stack, SKILLBASE_DATA_DIR=tmp_path)
    task = first.start("count", name="a", steps=8)
    first.meta = META
    dropped = first.begin("count", name="b", steps=3)
    wait_until(lambda: any(line.startswith("began b") for line in first.journal()))
    dropped.close()
    wait_until(lambda: any(re.match(r"saved b \w+ 3", line) for line in first.journal()))
    first.process.terminate()
    assert first.process.wait(5) == 0

    # Nobody asks about it before it has ended.
    second = Replica(stack, SKILLBASE_DATA_DIR=tmp_path)
    wait_until(lambda: any(re.match(r"saved a \w+ 8", line) for line in second.journal()))
    wait_until(lambda: second.status_of(task)["status"] == "completed")


@pytest.mark.parametrize("store", ["sqlite", "redis"])
def test_replicas_that_are_killed_and_paused_end_each_task_once(stack, store, tmp_path):
    journal, choose = tmp_path / "journal", random.Random(31)
    journal.touch()
    variables = {"S_JOURNAL": journal, "SKILLBASE_DATA_DIR": tmp_path}
    if store == "redis":
        port = free_port()
        stack.enter_context(listening(port, "redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", ""))
        variables["SKILLBASE_REDIS_URL"] = f"redis://127.0.0.1:{port}"
    replicas, tasks = [Replica(stack, **variables) for _ in range(2)], {}
    for round in range(8):
        for number in range(25):
            tool, name = choose.choice(["count", "pay"]), f"{round}-{number}"
            tasks[name] = (tool, choose.choice(replicas).start(tool, name=name, steps=choose.randint(2, 8)))
        victim = choose.randrange(2)
        if round % 2:
            replicas[victim].process.kill()
            replicas[victim].process.wait()
            replicas[victim] = Replica(stack, **variables)
        else:
            # The pause is the input here, and is longer than a lease.
            replicas[victim].process.send_signal(signal.SIGSTOP)
            time.sleep(choose.uniform(2.5, 4))
            replicas[victim].process.send_signal(signal.SIGCONT)

    ends = {}
    for name, (_, task) in tasks.items():
        wait_until(lambda task=task: choose.choice(replicas).status_of(task)["status"] != "working")
        ends[name] = replicas[0].status_of(task)
    began, saved = defaultdict(list), defaultdict(list)
    for kind, name, run, rest in (line.split(" ") for line in journal.read_text().splitlines()):
        (began if kind == "began" else saved)[name].append((run, rest))

    reruns = 0
    for name, (tool, task) in tasks.items():
        end = ends[name]
        assert replicas[1].status_of(task) == end, name
        assert len(began[name]) <= (1 if tool == "pay" else 4), name
        # Two runs that both held the task would have saved the same step.
        steps = [step for _, step in saved[name]]
        assert len(steps) == len(set(steps)), name
        if end["status"] == "failed":
            assert "interrupted" in end["error"]["message"] and (tool == "pay" or "4 times" in end["error"]["message"]), end
            continue
        runs = json.loads(end["result"]["content"][0]["text"])
        assert all(runs[int(step) - 1] == run for run, step in saved[name]), name
        reruns += len(began[name]) > 1
    assert reruns > 10 and sum(end["status"] == "failed" for end in ends.values()) > 10
