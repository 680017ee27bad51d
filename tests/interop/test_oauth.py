"""OAuth with a real authorization server, oidc-provider, and the official TypeScript client."""

import httpx2
import pytest
from clients import VERSIONS
from programs import BUILT, HERE, SHOWCASE, free_port, listening, output, started
from stress import HELLO


def issuer(stack):
    port = free_port()
    return f"http://127.0.0.1:{port}", stack.enter_context(listening(port, "node", str(HERE / "issuer.js"), str(port)))


def server(stack, issuer_url):
    port = free_port()
    url = f"http://127.0.0.1:{port}/mcp"
    oauth = {"ISSUER": issuer_url, "RESOURCE": url, "USER_SCOPE": "use", "ADMIN_SCOPE": "manage"}
    stack.enter_context(
        started(SHOWCASE, PORT=str(port), **{f"SKILLBASE_OAUTH_{name}": value for name, value in oauth.items()})
    )
    return url


@pytest.mark.parametrize("mode", VERSIONS)
def test_a_client_finds_the_issuer_signs_in_refreshes_and_steps_up(stack, mode):
    url = server(stack, issuer(stack)[0])
    assert output("node", "oauth_client.js", url, mode).strip() == VERSIONS[mode]


def test_real_tokens_from_elsewhere_or_for_elsewhere_are_refused(stack):
    (ours, process), (other, _) = issuer(stack), issuer(stack)
    url, later = server(stack, ours), server(stack, ours)
    http = stack.enter_context(httpx2.Client(trust_env=False))

    def token(issuer_url, resource, scope="use"):
        form = {"grant_type": "client_credentials", "resource": resource, "scope": scope}
        return http.post(f"{issuer_url}/token", data=form, auth=("machine", "secret")).json()["access_token"]

    def status(at, bearer):
        headers = {"Authorization": f"Bearer {bearer}", "Accept": "application/json, text/event-stream"}
        return http.post(
            at, json={"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": HELLO}, headers=headers
        ).status_code

    tokens = [token(ours, url), token(other, url), token(ours, later), token(ours, url, "")]
    assert [status(url, one) for one in tokens] == [200, 401, 401, 403]
    process.kill()
    process.wait()
    assert [status(url, tokens[0]), status(later, tokens[2])] == [200, 503]


@pytest.mark.parametrize("mode", VERSIONS)
def test_the_crm_example_calls_its_api_with_each_users_own_token(stack, mode, tmp_path):
    port, api_port, tokens = free_port(), free_port(), str(tmp_path / "tokens.json")
    url = f"http://127.0.0.1:{port}/mcp"
    oauth = {
        "SKILLBASE_OAUTH_ISSUER": issuer(stack)[0],
        "SKILLBASE_OAUTH_RESOURCE": url,
        "SKILLBASE_OAUTH_USER_SCOPE": "use",
    }
    crm = {"CRM_URL": f"http://127.0.0.1:{api_port}", "CRM_TOKENS": tokens, "NO_PROXY": "127.0.0.1"}
    stack.enter_context(started(str(BUILT / "crm"), "--only", "mcp", PORT=str(port), **oauth, **crm))
    assert output("node", "crm_client.js", url, mode, str(api_port), tokens).strip() == VERSIONS[mode]
    http = stack.enter_context(httpx2.Client(trust_env=False))
    assert [http.get(f"http://127.0.0.1:{port}{path}").status_code for path in ("/", "/health")] == [404, 200]
