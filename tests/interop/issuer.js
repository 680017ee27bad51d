// A real authorization server on loopback, at which the user `ann` signs in and agrees to anything.
import { generateKeyPairSync } from "node:crypto";
import { createServer } from "node:http";
import Provider from "oidc-provider";

const port = Number(process.argv[2]);
const key = generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ format: "jwk" });
const provider = new Provider(`http://127.0.0.1:${port}`, {
  jwks: { keys: [key] },
  scopes: ["openid", "offline_access", "use", "manage"],
  clients: [
    { client_id: "machine", client_secret: "secret", grant_types: ["client_credentials"], redirect_uris: [], response_types: [] },
  ],
  // A client registers with the first scope that it is told of, and may later ask for another.
  extraClientMetadata: {
    properties: ["software_id"],
    validator: (_context, _key, _value, metadata) => void delete metadata.scope,
  },
  issueRefreshToken: () => true,
  features: {
    clientCredentials: { enabled: true },
    devInteractions: { enabled: false },
    registration: { enabled: true },
    resourceIndicators: {
      enabled: true,
      getResourceServerInfo: (_context, audience) => ({ audience, scope: "use manage", accessTokenFormat: "jwt" }),
    },
  },
});

const handle = provider.callback();
createServer(async (request, response) => {
  if (!request.url?.startsWith("/interaction/")) {
    return handle(request, response);
  }
  const { params } = await provider.interactionDetails(request, response);
  const grant = new provider.Grant({ accountId: "ann", clientId: params.client_id });
  grant.addOIDCScope(params.scope);
  grant.addResourceScope(params.resource, params.scope);
  await provider.interactionFinished(request, response, { login: { accountId: "ann" }, consent: { grantId: await grant.save() } });
}).listen(port, "127.0.0.1");
