"""The example database server, from the official Python and TypeScript clients."""

import asyncio
import json
from contextlib import asynccontextmanager

import pytest
from clients import VERSIONS, connected, every_way, over_http
from mcp import Client, MCPError, types
from programs import DATABASE, TOKEN, output, started
from test_redis import Redis

SCHEMA = "database://schema"
ROWS = "table://{name}/rows{?limit}"
pytestmark = pytest.mark.filterwarnings("ignore:.*(deprecated|removed)")


@pytest.fixture
def database(tmp_path):
    return [DATABASE, "--set", f"database.file={tmp_path / 'shop.db'}"]


class Updates:
    """The URIs of the resources that have changed, in either protocol version."""

    def __init__(self):
        self.queue = asyncio.Queue()

    async def hear(self, message):
        if isinstance(message, types.ResourceUpdatedNotification):
            self.queue.put_nowait(str(message.params.uri))

    @asynccontextmanager
    async def of(self, client, uri):
        if client.protocol_version == VERSIONS["legacy"]:
            await client.subscribe_resource(uri)
            yield lambda: asyncio.wait_for(self.queue.get(), 10)
            return
        async with client.listen(resource_subscriptions=[uri]) as subscription:

            async def next_uri():
                return (await asyncio.wait_for(anext(subscription), 10)).uri

            yield next_uri


@every_way
def test_python_uses_all_of_it(database, way):
    answers = [("decline", None), ("accept", {"keep_copy": "perhaps"}), ("accept", {"keep_copy": True})]

    async def answer(_context, question):
        assert question.message.startswith("The table my orders will be dropped.")
        assert question.requested_schema["required"] == ["keep_copy"]
        action, content = answers.pop(0)
        return types.ElicitResult(action=action, content=content)

    async def talk():
        updates = Updates()
        async with (
            connected(database, way, elicitation_callback=answer, message_handler=updates.hear) as client,
            updates.of(client, SCHEMA) as next_update,
        ):
            await client.call_tool("create_table", {"sql": 'CREATE TABLE "my orders" (item TEXT)'})
            assert await next_update() == SCHEMA
            await client.call_tool("write_query", {"sql": "INSERT INTO \"my orders\" VALUES ('tea'), ('rice')"})

            assert [one.uri_template for one in (await client.list_resource_templates()).resource_templates] == [ROWS]
            rows = (await client.read_resource("table://my%20orders/rows?limit=1")).contents[0]
            assert (rows.mime_type, json.loads(rows.text)) == ("application/json", [{"item": "tea"}])
            with pytest.raises(MCPError, match="no such table") as missing:
                await client.read_resource("table://other/rows")
            assert missing.value.code == {"legacy": -32002, "auto": -32602}[way[1]]

            [prompt] = (await client.list_prompts()).prompts
            assert [(one.name, one.required) for one in prompt.arguments] == [("table", True)]
            request, schema = (await client.get_prompt("explain", {"table": "my orders"})).messages
            assert "table my orders" in request.content.text and "CREATE TABLE" in schema.content.resource.text
            with pytest.raises(MCPError, match="table: missing"):
                await client.get_prompt("explain", {})
            for ref, name in [
                (types.PromptReference(name="explain"), "table"),
                (types.ResourceTemplateReference(uri=ROWS), "name"),
            ]:
                assert (await client.complete(ref, {"name": name, "value": "my"})).completion.values == ["my orders"]

            for says in ("declined", "keep_copy: expected true or false", "Dropped"):
                assert says in (await client.call_tool("drop_table", {"table": "my orders"})).content[0].text
            assert await next_update() == SCHEMA
            assert "my orders_copy" in (await client.read_resource(SCHEMA)).contents[0].text

    asyncio.run(talk())


@pytest.mark.parametrize("mode", VERSIONS)
def test_typescript_uses_all_of_it(database, mode):
    with started(database) as (_, address):
        printed = output("node", "database_client.js", json.dumps(database), f"http://{address}/mcp", TOKEN, mode)
    assert printed.split() == [VERSIONS[mode]] * 2


@pytest.mark.parametrize("mode", VERSIONS)
def test_a_change_on_one_replica_reaches_the_stream_on_another(stack, database, mode):
    shared = {"SKILLBASE_REDIS_URL": Redis(stack).url}
    one, two = (stack.enter_context(started(database, **shared))[1] for _ in range(2))

    async def talk():
        updates = Updates()
        async with (
            Client(over_http(one), mode=mode, message_handler=updates.hear) as listener,
            Client(over_http(two), mode=mode) as writer,
            updates.of(listener, SCHEMA) as next_update,
        ):
            await writer.call_tool("create_table", {"sql": "CREATE TABLE orders (item TEXT)"})
            assert await next_update() == SCHEMA

    asyncio.run(talk())
