// Uses the example database server with the official TypeScript client, over both transports.
import assert from "node:assert/strict";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const [program, url, token, mode] = process.argv.slice(2);
const [command, ...args] = JSON.parse(program);
const schema = "database://schema";
const transports = [
  new StdioClientTransport({ command, args: [...args, "mcp"] }),
  new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers: { Authorization: `Bearer ${token}` } } }),
];
for (const transport of transports) {
  const options = { capabilities: { elicitation: {} }, versionNegotiation: { mode } };
  const client = new Client({ name: "interop", version: "1.0.0" }, options);
  client.setRequestHandler("elicitation/create", ({ params }) => {
    assert.match(params.message, /The table orders will be dropped/);
    return { action: "accept", content: { keep_copy: false } };
  });
  const updated = new Promise((heard) => client.setNotificationHandler("notifications/resources/updated", heard));
  await client.connect(transport);
  await (mode === "legacy" ? client.subscribeResource({ uri: schema }) : client.listen({ resourceSubscriptions: [schema] }));

  await client.callTool({ name: "create_table", arguments: { sql: "CREATE TABLE orders (item TEXT)" } });
  assert.equal((await updated).params.uri, schema);
  await client.callTool({ name: "write_query", arguments: { sql: "INSERT INTO orders VALUES ('tea')" } });
  assert.equal((await client.readResource({ uri: "table://orders/rows" })).contents[0].text, '[{"item":"tea"}]');
  const completed = await client.complete({ ref: { type: "ref/prompt", name: "explain" }, argument: { name: "table", value: "o" } });
  assert.deepEqual(completed.completion.values, ["orders"]);
  assert.equal((await client.getPrompt({ name: "explain", arguments: { table: "orders" } })).messages.length, 2);
  assert.equal((await client.callTool({ name: "drop_table", arguments: { table: "orders" } })).content[0].text, "Dropped orders.");
  console.log(client.getNegotiatedProtocolVersion());
  await client.close();
}
