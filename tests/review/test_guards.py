"""The server answers its own page on this machine, and serves nothing else."""

import hashlib
import re
import signal
import subprocess
import sys

import httpx
import pytest

from osteoplan.cli import main
from osteoplan.review.app import STATIC


def get(url, **more):
    return httpx.get(url, trust_env=False, **more)


def test_it_listens_on_loopback_with_a_new_token_each_time(spine, serve):
    first, second = serve(spine), serve(spine)
    assert first.server.socket.getsockname()[0] == "127.0.0.1"
    assert first.server.guard.token != second.server.guard.token
    assert len(first.server.guard.token) >= 32


@pytest.mark.parametrize("token", [None, "", "wrong", "é"])
def test_every_route_needs_the_token(spine, serve, token):
    site = serve(spine)
    case, params = site.path(), {} if token is None else {"token": token}
    for path in ("/", "/static/main.js", "/api/cases", case, f"{case}/report"):
        assert site.client.get(path).status_code == 200
        assert get(site.base + path, params=params).status_code == 403
    for path in (f"{case}/edit", f"{case}/save"):
        response = httpx.post(site.base + path, params=params, json={}, trust_env=False)
        assert response.status_code == 403


def test_another_host_or_origin_is_refused_even_with_the_token(spine, serve):
    site = serve(spine)
    port = site.server.guard.port
    for headers in ({"Host": f"other.test:{port}"}, {"Origin": "http://other.test"}):
        assert site.client.get("/api/cases", headers=headers).status_code == 403
    assert site.client.get("/api/cases", headers={"Host": f"localhost:{port}"}).status_code == 200


def test_the_address_for_starting_a_browser_works_once(spine, serve):
    site = serve(spine)
    address = site.server.guard.single_use_address()
    assert site.server.guard.token not in address
    assert get(address).headers["location"] == site.address
    assert get(address).status_code == get(f"{site.base}/?ticket=").status_code == 403


def test_nothing_outside_the_plans_is_served(spine, serve, run, tmp_path):
    (tmp_path / "private.js").write_text("private")
    run("spine", tmp_path / "standing.csv", "-o", tmp_path / "elsewhere")
    (spine / "link").symlink_to(tmp_path / "elsewhere")
    (spine / "report.html").unlink()
    (spine / "report.html").symlink_to(tmp_path / "private.js")
    site = serve(spine)
    assert [case["name"] for case in site.cases()] == ["plan"]
    assert "private" not in site.client.get(f"{site.path()}/report").text
    for path in ("/docs", "/openapi.json", "/static/..%2Fapp.py", "/api/cases/..%2Felsewhere"):
        assert site.client.get(path).status_code == 404


def test_answers_are_not_cached_or_framed_and_set_no_cookie(spine, serve):
    site = serve(spine)
    for path in ("/", "/api/cases", f"{site.path()}/report"):
        headers = site.client.get(path).headers
        assert headers["cache-control"] == "no-store" and "set-cookie" not in headers
        assert headers["referrer-policy"] == "no-referrer"
        assert re.match(
            "default-src 'none'.*frame-ancestors 'none'", headers["content-security-policy"]
        )


def test_bad_requests_get_a_message_and_change_nothing(spine, serve):
    tab = serve(spine).open()
    assert tab.save(comment="x" * 2**21).status_code == 413
    assert tab.act("drag", vertebra=99, corner=0, by=[1, 1]).status_code == 422
    assert tab.act("drag", vertebra=1).status_code == tab.act("plane").status_code == 422
    tab.edit["corners"][4][0][1] += 900
    assert "T5" in tab.save().text and not (spine / "correction.json").exists()


def test_the_bundled_niivue_is_the_pinned_one():
    digest = hashlib.sha256((STATIC / "vendor/niivue.umd.js").read_bytes()).hexdigest()
    licences = (STATIC / "vendor/LICENSES.txt").read_text(encoding="utf-8")
    assert digest in licences and "BSD 2-Clause" in licences


def test_no_plan_or_a_taken_port_is_one_clear_error(spine, serve, tmp_path, capsys):
    assert main(["review", str(tmp_path / "nothing")]) == 1
    assert "holds no plan" in capsys.readouterr().err
    assert main(["review", str(spine), "--port", str(serve(spine).server.guard.port)]) == 1
    assert "another --port" in capsys.readouterr().err


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
def test_the_command_prints_its_address_and_stops_quietly(spine):
    command = [sys.executable, "-m", "osteoplan", "review", spine, "--no-browser"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as run:
        try:
            address = run.stdout.readline().strip()
            assert re.fullmatch(r"http://127\.0\.0\.1:\d+/\?token=[\w-]+", address)
            assert get(address, timeout=60).status_code == 200
        finally:
            run.send_signal(signal.SIGINT)
        assert run.wait() == 0 and "Traceback" not in run.stderr.read()
