from concurrent.futures import ThreadPoolExecutor

import pytest

from serve.web import TOKEN, serving
from siftline.config.serve import HttpOptions
from siftline.errors import ConfigError
from siftline.serve.http.guard import Guard

PUBLIC = {"/healthz", "/readyz", "/metrics", "/v1/activity"}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("state"), "serve.http.hosts=Filter.example") as one:
        yield one


@pytest.mark.parametrize("address", ["0.0.0.0", "::", "192.0.2.7"])
def test_off_loopback_it_does_not_start_without_a_token(address):
    with pytest.raises(ConfigError, match="needs a token"):
        Guard(HttpOptions(), ["127.0.0.1", address])
    with pytest.raises(ConfigError, match="16 or more"):
        Guard(HttpOptions(token="short"), [address])
    Guard(HttpOptions(token=TOKEN), [address])


def test_processes_that_start_together_agree_on_a_private_random_token(tmp_path):
    options = HttpOptions(token_file=str(tmp_path / "token"))
    with ThreadPoolExecutor(8) as pool:
        guards = list(pool.map(Guard, [options] * 8, [["0.0.0.0"]] * 8))
    (file,) = tmp_path.iterdir()
    assert file.stat().st_mode & 0o777 == 0o600
    for guard in guards:
        guard.check({"Authorization": f"Bearer {file.read_text()}"}, private=True)


def test_with_a_token_only_counts_are_public(tmp_path, caplog):
    caplog.set_level("DEBUG")
    with serving(tmp_path, f"serve.http.token={TOKEN}") as server:
        for path, methods in server.ok("/openapi.json")["paths"].items():
            body = {"text": "a", "label": "spam"} if "post" in methods else None
            for given in ("", "Bearer", f"Bearer {TOKEN}x", f"Basic {TOKEN}", "Bearer é"):
                status = server.ask(path, body, Authorization=given).status
                assert status == (200 if path in PUBLIC else 401), path
        status = server.ok("/v1/model", Authorization=f"bearer {TOKEN}", Host="any.example")
        assert status["labels"] == {}
        assert server.ask("/metrics", Host="any.example").status == 403
        assert TOKEN not in f"{caplog.text} {server.service.replica.model.config}"


@pytest.mark.parametrize("host", ["localhost", "127.0.0.1:80", "[::1]:8783", "filter.EXAMPLE:1"])
def test_our_own_names_and_pages_are_let_in(server, host):
    server.ok("/v1/explain", b"a", "text/plain", Host=host, Origin=f"http://{host}")


@pytest.mark.parametrize(
    "host", ["other.example", "localhost.other.example", "127.0.0.1.test", "["]
)
def test_a_name_that_was_pointed_at_us_gets_nothing(server, host):
    for path in ("/", "/v1/documents", "/metrics"):
        assert server.ask(path, Host=host, Origin=f"http://{host}").status == 403


@pytest.mark.parametrize("origin", ["https://other.example", "null", "", "http://127.0.0.1:1"])
def test_another_site_cannot_teach_with_a_simple_post(server, origin):
    reply = server.ask("/v1/feedback?label=ham", b"a", "text/plain", Origin=origin)
    assert reply.status == 403
    assert "Access-Control-Allow-Origin" not in reply.headers
    assert server.ok("/v1/model")["labels"] == {}


def test_no_answer_may_be_framed_sniffed_or_run_as_inline_code(server):
    for path in ("/", "/icon.svg", "/v1/documents", "/nothing"):
        headers = server.ask(path).headers
        policy = headers["Content-Security-Policy"]
        assert policy.startswith("default-src 'none'; frame-ancestors 'none'")
        assert "unsafe" not in policy
        assert headers["X-Content-Type-Options"] == "nosniff"
