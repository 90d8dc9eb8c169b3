"""Runs the Action against a stand-in for GitHub, which holds each request to its published API."""

import copy
import http.server
import json
import os
import re
import threading
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import jsonschema
import pytest

LARGEST_BODY = 65_536


@pytest.fixture(scope="session")
def description():
    path = os.environ.get("GAVEL_GITHUB_API") or pytest.skip("GAVEL_GITHUB_API names no api.github.com.json")
    return json.loads(Path(path).read_text())


class GitHub(http.server.BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def resolve(self, part):
        for key in part.get("$ref", "#").split("/")[1:]:
            part = (self.server.description if key == "components" else part)[key]
        return part

    def handle_any(self):
        site, address = self.server, urlsplit(self.path)
        described = [
            operations[self.command.lower()]
            for template, operations in site.description["paths"].items()
            if re.fullmatch(re.sub(r"\{\w+\}", "[^/]+", template), address.path)
            and self.command.lower() in operations
        ]
        query = dict(parse_qsl(address.query))
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "null")
        try:
            (operation,) = described
            assert query.keys() <= {self.resolve(p)["name"] for p in operation["parameters"]}
            assert self.headers["Authorization"] == "Bearer job-token"
            if body is not None:
                jsonschema.validate(body, operation["requestBody"]["content"]["application/json"]["schema"])
                assert len(body["body"]) <= LARGEST_BODY
            status, reply = self.carry_out(operation["operationId"], query, body)
        except Exception as fault:
            site.faults.append((self.command, self.path, fault))
            status, reply = 422, {}
        data = json.dumps(reply).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    do_GET = do_POST = do_PATCH = handle_any

    def carry_out(self, operation, query, body):
        site = self.server
        if operation == "users/get-authenticated" or body and site.read_only:
            return 403, {"message": "Resource not accessible by integration"}
        if operation == "issues/list-comments":
            size = min(int(query.get("per_page", 30)), 100)
            return 200, site.comments[(int(query.get("page", 1)) - 1) * size :][:size]
        if operation == "issues/create-comment":
            return 201, add_comment(site, body["body"], "Bot")
        assert operation == "issues/update-comment"
        comment = site.comments[int(self.path.rpartition("/")[2]) - 1]
        comment.update(body)
        return 200, comment


def add_comment(site, body, author):
    comment = copy.deepcopy(site.description["components"]["examples"]["issue-comment"]["value"])
    comment.update(id=len(site.comments) + 1, body=body)
    comment["user"]["type"] = author
    site.comments.append(comment)
    return comment


@pytest.fixture
def github(description, tmp_path, step):
    site = http.server.HTTPServer(("127.0.0.1", 0), GitHub)
    site.description, site.comments, site.faults, site.read_only = description, [], [], False
    threading.Thread(target=site.serve_forever, daemon=True).start()
    (tmp_path / "event.json").write_text('{"pull_request": {"number": 12}}')
    env = {"GITHUB_API_URL": f"http://127.0.0.1:{site.server_port}", "GITHUB_REPOSITORY": "shop/bot"}
    env |= {"GITHUB_EVENT_PATH": tmp_path / "event.json"}
    site.step = lambda **inputs: step(env=env, token="job-token", **inputs)
    yield site
    site.shutdown()
    assert site.faults == []


def test_one_comment_is_kept_up_to_date(github, tmp_path):
    for _ in range(130):
        add_comment(github, "Looks good.", "User")
    assert github.step().returncode == 1
    assert "Seen." in github.comments[-1]["body"]
    github.comments[0]["body"] = copied = github.comments[-1]["body"]

    cases = tmp_path / "cases.jsonl"
    cases.write_text(cases.read_text().replace("RUDE", "Welcome"))
    assert github.step().returncode == 0
    assert len(github.comments) == 131
    assert "Seen." not in github.comments[-1]["body"]
    assert github.comments[0]["body"] == copied


def test_a_suite_that_cannot_run_leaves_no_old_report(github, tmp_path):
    github.step()
    (tmp_path / "cases.jsonl").write_text("{")
    assert github.step().returncode == 2
    assert ["could not run" in comment["body"] for comment in github.comments] == [True]


def test_a_large_report_fits(github, tmp_path):
    judge = tmp_path / "judge.py"
    judge.write_text(judge.read_text().replace("Seen.", "Seen at length. " * 300))
    rows = [{"question": f"Hi {i}", "answer": "RUDE"} for i in range(30)]
    (tmp_path / "cases.jsonl").write_text("\n".join(map(json.dumps, rows)))
    github.step()
    assert "10 more" in github.comments[0]["body"]


def test_a_fork_falls_back_to_the_summary(github):
    github.read_only = True
    done = github.step(tags="smoke")
    assert (done.returncode, github.comments) == (0, [])
    assert "::notice title=Gavel::The report is in the job's summary" in done.stdout
    assert "PASS" in done.summary


def test_the_comment_can_be_turned_off(github):
    github.step(comment="false")
    assert github.comments == []
