"""Only the parts of an address that are known to be safe are stored or shown."""

import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

import runner
from tests.support import files_holding

SECRET = "s3cr3tPa55"
ADDRESSES = [
    "http://{place}/?api-key={secret}",
    "http://{place}/?passwd={secret}",
    "http://{place}/?a=1;sig={secret}#{secret}",
    "http://anne:open {secret}@{place}/",
    "http://anne:{secret} open@{place}/",
    "http://anne:a@b/c?{secret}@{place}/",
    "http://{secret}@{place}/",
    "mssql+pyodbc:///?odbc_connect=SERVER={place};UID=anne;PWD={secret}",
    "mssql+pyodbc:///?odbc_connect=SERVER%3D{place}%3BPWD%3D{secret}",
    "postgresql://{place}/db?sslmode=require&sslpassword=a&{secret}",
]


class _Refusing(BaseHTTPRequestHandler):
    """Cites the request in its refusal, as proxies do."""

    def do_GET(self):
        self.send_error(403, explain=self.path)

    do_POST = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def place():
    with HTTPServer(("127.0.0.1", 0), _Refusing) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.parametrize("address", ADDRESSES)
def test_no_config_or_message_shows_a_secret(cli, place, address):
    uri = address.format(place=place, secret=SECRET)
    config = cli(f"tracking.uri={uri}", "--cfg=job")
    assert (config.status, "***" in config.out) == (0, True)
    misspelled = cli(f"tracking.url={uri}", "--cfg=job")
    twice = cli(f"tracking.uri={uri}", f"tracking.uri={uri}2", "--dry-run")
    assert misspelled.status == 2 and "given twice" in twice.text
    assert SECRET not in config.text + misspelled.text + twice.text + cli("list", uri).text


def test_the_safe_parts_are_kept(cli, place):
    shown = cli(
        f"tracking.uri=postgresql://anne:{SECRET}@{place}/db?sslmode=require", "--cfg=job"
    ).out
    assert f"postgresql://***@{place}/db?sslmode=require" in shown


def test_no_file_of_a_run_holds_a_secret(here, cli, place):
    uri = f"tracking.uri=http://anne:open {SECRET}@{place}/?api-key={SECRET}x"
    done = cli("split.repeats=2", uri)
    assert (done.status, len(runner.load().summary)) == (0, 1)
    assert "python -m runner sync" in done.text
    assert SECRET not in done.text
    assert files_holding(SECRET, here) == []
