// Signs in, refreshes a token and steps up to another scope.
import assert from "node:assert/strict";
import { UnauthorizedError } from "@modelcontextprotocol/client";
import { kept, signedIn } from "./sign_in.js";

const [url, mode] = process.argv.slice(2);
const { client, transport } = await signedIn(url, mode);
/** @type {string | undefined} */
let conversation;
const bump = async () => {
  const { structuredContent } = await client.callTool({ name: "bump", arguments: { conversation } });
  conversation ??= JSON.stringify(structuredContent).match(/conversation: (\w+)/)?.[1];
  return structuredContent.count;
};
const first = await bump();

// A token that is refused makes the client use its refresh token.
const stale = kept.tokens.access_token;
kept.tokens.access_token = "spoilt";
assert.equal(await bump(), first + 1);
assert.ok(![stale, "spoilt"].includes(kept.tokens.access_token));
assert.equal(kept.scopes.length, 1);

await assert.rejects(client.callTool({ name: "audit" }), UnauthorizedError);
await transport.finishAuth(kept.callback);
assert.notEqual((await client.callTool({ name: "audit" })).isError, true);
assert.deepEqual(kept.scopes.map((scopes) => scopes.includes("manage")), [false, true]);
console.log(client.getNegotiatedProtocolVersion());
await client.close();
