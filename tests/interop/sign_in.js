// The official TypeScript client, given nothing but the server's URL: it finds the issuer, registers and signs in.
import assert from "node:assert/strict";
import { Client, StreamableHTTPClientTransport, UnauthorizedError } from "@modelcontextprotocol/client";

const redirectUrl = "http://127.0.0.1/signed-in";
export const kept = { scopes: [] };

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

/**
 * A client that has signed in at whichever issuer the server names, with its transport.
 * @param {string} url
 * @param {string} mode
 */
export async function signedIn(url, mode) {
  const newTransport = () => new StreamableHTTPClientTransport(new URL(url), { authProvider });
  const newClient = () => new Client({ name: "interop", version: "1.0.0" }, { versionNegotiation: { mode } });
  const first = newTransport();
  await assert.rejects(newClient().connect(first), UnauthorizedError);
  await first.finishAuth(kept.callback);

  const [client, transport] = [newClient(), newTransport()];
  await client.connect(transport);
  return { client, transport };
}
