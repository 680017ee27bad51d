"""Sessions in a real Redis: a single server, one that fails over, and a cluster."""

import json
import signal
import socket
import subprocess
import tempfile
import threading
from contextlib import suppress

import pytest
from programs import HERE, free_port, listening, output, wait_until
from stress import Server, Session, answer, next_message


class Redis:
    def __init__(self, stack, *options, port=None):
        self.port = port or free_port()
        self.url = f"redis://127.0.0.1:{self.port}"
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        usual = ["--bind", "127.0.0.1", "--port", str(self.port), "--save", "", "--dir", folder]
        self.process = stack.enter_context(listening(self.port, "redis-server", *usual, *options))

    def ask(self, *words):
        return output("redis-cli", "-p", str(self.port), *map(str, words))


@pytest.fixture
def redis(stack):
    return Redis(stack)


def test_what_the_first_release_stored_opens(stack, redis):
    stored = json.loads((HERE / "../data/release-1/redis.json").read_text())
    for key, value in stored["keys"].items():
        redis.ask("SET", key, value)
    server = Server(stack, SKILLBASE_REDIS_URL=redis.url)
    assert server.call("memo") == "by caller"
    assert Session(server, "other", stored["session"]).begin("memo").getresponse().status == 404
    session = Session(server, "owner", stored["session"])
    assert [session.call(tool) for tool in ["memo", "open_vault", "count", "count"]] == [
        "in a session",
        "VAULT-OPENED",
        "1",
        "2",
    ]
    assert Session(server, "owner", stored["unused_session"]).call("count") == "1"


def test_the_lock_outlasts_a_tool_that_blocks_its_thread(stack, redis):
    server = Server(stack, SKILLBASE_REDIS_URL=redis.url)
    assert server.call("inline_charge", millis=5500) == "charged"


def test_a_restart_during_a_call_never_hides_that_the_tool_ran(stack, redis):
    server = Server(stack, SKILLBASE_REDIS_URL=redis.url)
    assert server.call("count") == "1"
    call = server.begin("wipe", millis=600)
    wait_until(server.journal)
    redis.process.kill()
    assert answer(call).startswith("error: `wipe` ran, but")
    Redis(stack, port=redis.port)
    wait_until(lambda: server.call("count") == "1")


def test_updates_after_a_timeout_and_from_a_resource_are_kept(stack, redis):
    one, two = (Server(stack, SKILLBASE_REDIS_URL=redis.url) for _ in range(2))
    assert "timed out" in one.call("wipe", millis=1500)
    assert two.call("count") == "2"
    next_message(one.request("resources/read", {"uri": "skill://kit/visits"}).getresponse())
    assert two.call("count") == "4"


def test_calls_that_wait_for_a_session_count_as_in_flight(stack, redis):
    server = Server(stack, SKILLBASE_REDIS_URL=redis.url, S_IN_FLIGHT=3)
    first = server.begin("charge", millis=3000)
    wait_until(server.journal)
    answers = [answer(call) for call in [server.begin("count") for _ in range(10)]]
    assert sorted(said for said in answers if not said.startswith("error: ")) == ["1", "2"]
    assert answer(first) == "charged"


def test_neither_a_question_to_the_user_nor_a_read_holds_the_session(stack, redis):
    server = Server(stack, SKILLBASE_REDIS_URL=redis.url)
    session = Session(server)
    assert next_message(session.begin("pay", amount=1).getresponse())["method"] == "elicitation/create"
    session.begin("peek", millis=50_000)
    wait_until(server.journal)
    assert session.call("count") == "1"


def test_a_session_s_own_skills_are_set_up_once(stack, redis):
    server = Server(stack, SKILLBASE_REDIS_URL=redis.url, S_TENANTS=1)
    assert [server.call("own_tool", n=n) for n in range(3)] == ["Some(0)", "Some(1)", "Some(2)"]
    assert server.journal() == ["own setup"]


def test_an_approval_is_used_once_among_replicas(stack, redis):
    shared = {"SKILLBASE_REDIS_URL": redis.url, "S_USERS": "", "SKILLBASE_MCP_TOKEN": "token-of-owner"}
    replicas = [Server(stack, **shared) for _ in range(2)]
    payment = replicas[0].approved_payment()
    calls = [replica.request("tools/call", payment) for replica in replicas * 3]
    assert [answer(call) for call in calls].count("paid") == 1
    assert len(replicas[0].journal() + replicas[1].journal()) == 1


def test_a_replica_is_not_ready_while_redis_does_not_answer(stack, redis):
    server = Server(stack, SKILLBASE_REDIS_URL=redis.url)
    assert server.status("/ready") == 200
    redis.process.send_signal(signal.SIGSTOP)
    assert (server.status("/ready"), server.status("/health")) == (503, 200)
    redis.process.send_signal(signal.SIGCONT)
    wait_until(lambda: server.status("/ready") == 200)


class Address:
    """Stands for a name that is moved to the new primary. Open connections stay where they are."""

    def __init__(self, stack, target):
        self.target = target
        self.listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        self.url = f"redis://127.0.0.1:{self.listener.getsockname()[1]}"
        threading.Thread(target=self.accept, daemon=True).start()

    def accept(self):
        with suppress(OSError):
            while True:
                ends = self.listener.accept()[0], socket.create_connection(("127.0.0.1", self.target.port))
                for pair in ends, ends[::-1]:
                    threading.Thread(target=self.copy, args=pair, daemon=True).start()

    def copy(self, source, sink):
        with suppress(OSError), sink:
            while data := source.recv(65536):
                sink.sendall(data)


def test_a_session_goes_on_after_a_failover(stack):
    primary = Redis(stack, "--repl-diskless-sync-delay", "0")
    standby = Redis(stack, "--replicaof", "127.0.0.1", str(primary.port))
    address = Address(stack, primary)
    server = Server(stack, SKILLBASE_REDIS_URL=address.url)
    assert server.call("count") == "1"
    wait_until(lambda: "state=online" in primary.ask("INFO", "replication"))
    primary.ask("FAILOVER")
    wait_until(lambda: "role:master" in standby.ask("INFO") and "no-failover" in primary.ask("INFO"))
    address.target = standby
    assert server.call("count") == "2"


@pytest.mark.parametrize("size", [1, 3])
def test_a_cluster_keeps_sessions(stack, size):
    ports = [free_port() for _ in range(size)]
    nodes = [Redis(stack, "--cluster-enabled", "yes", "--cluster-port", str(port)) for port in ports]
    if size == 1:
        nodes[0].ask("CLUSTER", "ADDSLOTSRANGE", 0, 16383)
    else:
        addresses = [f"127.0.0.1:{node.port}" for node in nodes]
        subprocess.run(["redis-cli", "--cluster", "create", *addresses, "--cluster-yes"], check=True, timeout=60)
    wait_until(lambda: all("cluster_state:ok" in node.ask("CLUSTER", "INFO") for node in nodes))
    server = Server(stack, SKILLBASE_REDIS_URL=nodes[0].url)
    for _ in range(30):
        session = Session(server)
        assert [session.call("count") for _ in range(2)] == ["1", "2"]
    assert all(int(node.ask("DBSIZE")) > 0 for node in nodes)


def test_a_subscription_made_on_one_replica_is_served_by_the_one_that_holds_the_stream(stack, redis):
    one, two = (Server(stack, SKILLBASE_REDIS_URL=redis.url) for _ in range(2))
    on_one = Session(one)
    stream = one.send("GET", "/mcp", None, on_one.headers).getresponse()
    on_two = Session(two, session_id=on_one.id)
    for method, uri in [("subscribe", "visits"), ("subscribe", "other"), ("unsubscribe", "other")]:
        answered = next_message(on_two.request(f"resources/{method}", {"uri": f"skill://kit/{uri}"}).getresponse())
        assert ("error" in answered) == ((method, uri) == ("subscribe", "other"))
    redis.ask("CLIENT", "KILL", "TYPE", "normal")
    for uri in ("other", "visits"):
        two.call("announce", uri=f"skill://kit/{uri}")
    assert next_message(stream)["params"] == {"uri": "skill://kit/visits"}


def test_tls_needs_no_set_up_and_checks_the_certificate(stack, tmp_path):
    key, certificate, port = str(tmp_path / "key.pem"), str(tmp_path / "certificate.pem"), free_port()
    extensions = ["-addext", "subjectAltName=IP:127.0.0.1", "-addext", "basicConstraints=critical,CA:FALSE"]
    new_key = ["-newkey", "rsa:2048", "-nodes", "-keyout", key]
    output("openssl", "req", "-x509", *new_key, "-out", certificate, "-subj", "/CN=test", *extensions)
    Redis(stack, "--tls-port", str(port), "--tls-cert-file", certificate, "--tls-key-file", key, "--tls-auth-clients", "no")
    url = f"rediss://127.0.0.1:{port}"
    one, two = (Server(stack, SKILLBASE_REDIS_URL=url, SSL_CERT_FILE=certificate) for _ in range(2))
    assert [one.call("count"), two.call("count")] == ["1", "2"]
    assert "unavailable" in Server(stack, SKILLBASE_REDIS_URL=url).call("count")


def test_a_redis_that_evicts_is_warned_of_and_cannot_have_an_approval_run_twice(stack):
    redis = Redis(stack, "--maxmemory-policy", "volatile-lru")
    server = Server(stack, SKILLBASE_REDIS_URL=redis.url)
    payment = server.approved_payment()
    assert "paid" in answer(server.request("tools/call", payment))
    redis.ask("FLUSHALL")
    assert "ask again" in answer(server.request("tools/call", payment))
    assert len(server.journal()) == 1
    wait_until(lambda: "noeviction" in server.log())


def test_the_variable_gives_phone_calls_the_store_too(stack, redis):
    one, two = (Server(stack, SKILLBASE_REDIS_URL=redis.url) for _ in range(2))
    first = one.begin_function(one.swaig(), "wipe", millis=900)
    wait_until(one.journal)
    repeat = two.begin_function(two.swaig(), "wipe", millis=900)
    assert json.load(repeat.getresponse()) == json.load(first.getresponse())
    assert two.journal() == []
