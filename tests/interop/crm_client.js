// Uses the example `crm` as a user who has signed in, and stands in for the REST API behind it.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { kept, signedIn } from "./sign_in.js";

const [url, mode, port, tokensFile] = process.argv.slice(2);
const contacts = ["Bakery", "Dairy", "Mill"].map((name, id) => ({ id, name }));
const seen = [];
let valid = "first-token";
let onRefusal = () => {};
const api = createServer(async (request, response) => {
  seen.push(request.headers.authorization);
  if (request.headers.authorization !== `Bearer ${valid}`) {
    onRefusal();
    return response.writeHead(401).end();
  }
  if (request.method === "POST") {
    contacts.push({ id: contacts.length, ...(await json(request)) });
    return response.end(JSON.stringify(contacts.at(-1)));
  }
  const start = Number(new URL(request.url, "http://api").searchParams.get("cursor"));
  const next_cursor = start + 2 < contacts.length ? String(start + 2) : null;
  response.end(JSON.stringify({ contacts: contacts.slice(start, start + 2), next_cursor }));
}).listen(Number(port), "127.0.0.1");
const link = (token) => writeFileSync(tokensFile, JSON.stringify({ ann: token, other: "not-hers" }));

link(valid);
const { client } = await signedIn(url, mode);
assert.equal(client.getServerVersion().title, "Contacts");
const list = async (cursor) => (await client.callTool({ name: "list_contacts", arguments: { cursor } })).structuredContent;
const add = () => client.callTool({ name: "add_contact", arguments: { name: "Farm" } });
const first = await list();
assert.deepEqual([...first.contacts, ...(await list(first.next_cursor)).contacts], contacts);

// The API withdraws her token. A call that is not safe to repeat is not repeated.
valid = "second-token";
seen.length = 0;
const refused = await add();
assert.match(refused.content[0].text, /sign in again/);
assert.match(refused._meta["mcp/www_authenticate"][0], /invalid_token/);
assert.equal(seen.length, 1);

// One that only reads makes the client get a new token and try again, by which time she has a new one for the API too.
const stale = kept.tokens.access_token;
onRefusal = () => link(valid);
assert.deepEqual(await list(), first);
assert.notEqual(kept.tokens.access_token, stale);
assert.deepEqual(seen, ["Bearer first-token", "Bearer first-token", "Bearer second-token"]);

const added = await Promise.all(Array.from({ length: 6 }, add));
assert.equal(contacts.length, 3 + 4);
assert.match(added.find((result) => result.isError).content[0].text, /5 calls in 1 hour. Try again in \d+ minutes/);
console.log(client.getNegotiatedProtocolVersion());
await client.close();
api.close();
api.closeAllConnections();
