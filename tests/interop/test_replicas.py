"""Two replicas behind nginx, sharing one Redis."""

import json
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from types import SimpleNamespace

import httpx2
import pytest
from programs import BUILT, CREDENTIALS, free_port, listening, started, wait_until

# A request goes to the other replica only if it was never sent: nginx does not repeat a POST.
NGINX = """
daemon off; master_process off; pid nginx.pid; error_log stderr crit;
events {{}}
http {{
    access_log off;
    upstream replicas {{ server {0}; server {1}; }}
    server {{
        listen 127.0.0.1:{port};
        location / {{
            proxy_pass http://replicas;
            proxy_http_version 1.1;
            proxy_buffering off;
            proxy_set_header Host $http_host;
            add_header X-Replica $upstream_addr always;
        }}
    }}
}}
"""
META = {"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {}}
ACCEPT = {"Accept": "application/json, text/event-stream"}
USERS = ["a", "b", "c", "d"]


@pytest.fixture
def cluster(tmp_path):
    with ExitStack() as stack:
        store_port, port = free_port(), free_port()
        options = f"--bind 127.0.0.1 --port {store_port} --dir {tmp_path} --appendonly yes --appendfsync always".split()

        def start_redis():
            return stack.enter_context(listening(store_port, "redis-server", *options))

        redis = start_redis()
        shared = {"SKILLBASE_REDIS_URL": f"redis://127.0.0.1:{store_port}", "SIGNALWIRE_SWAIG_SECRET": "s" * 32}
        replicas, addresses = zip(*(stack.enter_context(started(str(BUILT / "tally"), **shared)) for _ in "12"), strict=True)
        (tmp_path / "nginx.conf").write_text(NGINX.format(*addresses, port=port))
        stack.enter_context(listening(port, "nginx", "-e", "stderr", "-p", str(tmp_path), "-c", "nginx.conf"))
        http = stack.enter_context(httpx2.Client(base_url=f"http://127.0.0.1:{port}", timeout=60, trust_env=False))
        yield SimpleNamespace(
            http=http, replicas=replicas, addresses=addresses, redis=redis, start_redis=start_redis, handles={}
        )


def message(response):
    return json.loads(re.findall(r"^(?:data: ?)?(\{.*)$", response.text, re.MULTILINE)[-1])


def call(cluster, user, pause_ms=0):
    headers = {
        **ACCEPT,
        "X-User": user,
        "MCP-Protocol-Version": "2026-07-28",
        "Mcp-Method": "tools/call",
        "Mcp-Name": "count",
    }
    arguments = {"pause_ms": pause_ms, "conversation": cluster.handles.get(user)}
    params = {"name": "count", "arguments": arguments, "_meta": META}
    response = cluster.http.post(
        "/mcp", headers=headers, json={"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
    )
    if started := re.search(r"conversation: (\w+)", response.text):
        cluster.handles[user] = started[1]
    return response


def count(response):
    return int(message(response)["result"]["content"][0]["text"])


def replicas_of(responses):
    return {response.headers["X-Replica"] for response in responses}


def test_a_voice_call_moves_between_replicas(cluster):
    login = (CREDENTIALS["SWML_BASIC_AUTH_USER"], CREDENTIALS["SWML_BASIC_AUTH_PASSWORD"])
    [query, *_] = re.findall(r'/swaig/(\?__token=[^"]+)', cluster.http.get("/?call_id=c", auth=login).text)
    data, responses = {}, []
    for expected in range(1, 5):
        body = {"function": "count", "call_id": "c", "argument": {"parsed": [{}], "raw": "{}"}, "global_data": data}
        responses.append(cluster.http.post(f"/swaig/{query}", auth=login, json=body))
        assert responses[-1].json()["response"] == str(expected)
        for action in responses[-1].json()["action"]:
            data |= action["set_global_data"]
    assert replicas_of(responses) == set(cluster.addresses)


def test_a_protocol_session_moves_between_replicas(cluster):
    def send(headers, **body):
        return cluster.http.post("/mcp", headers=headers, json={"jsonrpc": "2.0", **body})

    hello = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    session = send(ACCEPT, id=0, method="initialize", params=hello).headers["Mcp-Session-Id"]
    headers = {**ACCEPT, "Mcp-Session-Id": session, "MCP-Protocol-Version": "2025-11-25"}
    send(headers, method="notifications/initialized").raise_for_status()
    responses = [send(headers, id=n, method="tools/call", params={"name": "count"}) for n in range(1, 5)]
    assert [count(response) for response in responses] == [1, 2, 3, 4]
    assert replicas_of(responses) == set(cluster.addresses)


def test_no_update_overwrites_another(cluster):
    assert count(call(cluster, "a")) == 1
    with ThreadPoolExecutor(8) as pool:
        responses = list(pool.map(lambda _: call(cluster, "a", 5), range(40)))
    assert sorted(map(count, responses)) == list(range(2, 42))
    assert replicas_of(responses) == set(cluster.addresses)
    assert count(call(cluster, "b")) == 1


def test_a_call_may_outlast_its_first_lease(cluster):
    assert count(call(cluster, "a", 6000)) == 1


def under_load(cluster, upset):
    """Each user's responses to 30 calls in a row, with `upset` done while they are under way."""
    responses = {user: [] for user in USERS}

    def converse(user):
        for _ in range(30):
            responses[user].append(call(cluster, user, 30))

    with ThreadPoolExecutor(len(USERS)) as pool:
        conversations = pool.map(converse, USERS)
        wait_until(lambda: all(len(so_far) >= 5 for so_far in responses.values()))
        upset()
        list(conversations)
    return responses


def test_a_replica_that_is_stopped_loses_no_call_that_it_accepted(cluster):
    responses = under_load(cluster, cluster.replicas[0].terminate)
    assert cluster.replicas[0].wait(30) == 0
    for user, all_of_them in responses.items():
        # A connection that was never accepted may be reset. Every call that ran was answered, or the counts would skip.
        counts = [count(response) for response in all_of_them if response.status_code != 502]
        assert [*counts, count(call(cluster, user))] == list(range(1, len(counts) + 2))
        assert len(counts) >= 29


def test_a_replica_that_is_killed_loses_no_update_that_it_acknowledged(cluster):
    for user, all_of_them in under_load(cluster, cluster.replicas[0].kill).items():
        counts = [count(response) for response in all_of_them if response.status_code != 502]
        counts.append(count(call(cluster, user)))
        assert counts == sorted(set(counts))
        assert len(counts) >= 30


def test_a_call_fails_clearly_while_the_store_is_down(cluster):
    assert [count(call(cluster, "a")) for _ in "12"] == [1, 2]
    cluster.redis.kill()
    cluster.redis.wait()
    for _ in "12":
        assert "session store is unavailable" in message(call(cluster, "a"))["error"]["message"]
    cluster.start_redis()
    responses = []
    wait_until(lambda: responses.append(call(cluster, "a")) or "result" in message(responses[-1]))
    assert count(responses[-1]) == 3
