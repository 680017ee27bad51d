// Follows and cancels a task with the official TypeScript client, which does not declare the tasks extension.
import assert from "node:assert/strict";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";

/** @type {string[]} */
const [url, token] = process.argv.slice(2);
for (const mode of ["legacy", "auto"]) {
  const client = new Client({ name: "interop", version: "1.0.0" }, { versionNegotiation: { mode } });
  const requestInit = { headers: { Authorization: `Bearer ${token}` } };
  await client.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit }));
  await client.listTools();
  /** @type {(name: string, given: object) => Promise<string>} */
  const call = async (name, given) => (await client.callTool({ name, arguments: given })).content[0].text;

  let text = await call("slow_compute", { seconds: 1, label: "it" });
  const [, task] = text.match(/task: (\w+)/);
  while (text.includes("task: ")) text = await call("check_task", { task });
  assert.equal(text, "Computed it.");

  const [, endless] = (await call("slow_compute", { seconds: 600 })).match(/task: (\w+)/);
  assert.match(await call("cancel_task", { task: endless }), /was cancelled|asked to stop/);
  console.log(client.getNegotiatedProtocolVersion());
  await client.close();
}
