// The official TypeScript client, given nothing but the server's URL: it finds the issuer, registers and signs in.
import assert from "node:assert/strict";
import { Client, StreamableHTTPClientTransport, UnauthorizedError } from "@modelcontextprotocol/client";

const [url, mode] = process.argv.slice(2);
const redirectUrl = "http://127.0.0.1/signed-in";
const kept = { scopes: [] };

/** Follows redirects with cookies, as a browser does, up to the client's own address. */
async function browse(address) {
  const cookies = new Map();
  while (!address.href.startsWith(redirectUrl)) {
    const response = await fetch(address, { redirect: "manual", headers: { cookie: [...cookies.values()].join("; ") } });
    for (const cookie of response.headers.getSetCookie()) {
      cookies.set(cookie.split("=")[0], cookie.split(";")[0]);
    }
    assert.ok(response.headers.has("location"), await response.text());
    address = new URL(response.headers.get("location"), address);
  }
  return address.searchParams;
}

const authProvider = {
  redirectUrl,
  clientMetadata: {
    redirect_uris: [redirectUrl],
    grant_types: ["authorization_code", "refresh_token"],
    token_endpoint_auth_method: "none",
  },
  clientInformation: () => kept.client,
  saveClientInformation: (client) => void (kept.client = client),
  tokens: () => kept.tokens,
  saveTokens: (tokens) => void (kept.tokens = tokens),
  codeVerifier: () => kept.verifier,
  saveCodeVerifier: (verifier) => void (kept.verifier = verifier),
  discoveryState: () => kept.discovery,
  saveDiscoveryState: (discovery) => void (kept.discovery = discovery),
  redirectToAuthorization: async (address) => {
    kept.scopes.push(address.searchParams.get("scope").split(" "));
    kept.callback = await browse(address);
  },
};

const newTransport = () => new StreamableHTTPClientTransport(new URL(url), { authProvider });
const newClient = () => new Client({ name: "interop", version: "1.0.0" }, { versionNegotiation: { mode } });
let transport = newTransport();
await assert.rejects(newClient().connect(transport), UnauthorizedError);
await transport.finishAuth(kept.callback);

const client = newClient();
await client.connect((transport = newTransport()));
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
