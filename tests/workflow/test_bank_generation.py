"""Reply caching and edit protection, through the real workflow."""

import os
import shutil
import signal
import subprocess
import time

import pytest
import yaml

from support.llm_server import make_error_response

KEY = "sk-test-0123456789abcdef"
SCORES = "results/d/scores/generated-1.h5"
DRAFT = "results/d/work/drafts/generated-1.json"
RESCORING_RULES = {"encode_bank", "match", "score", "postprocess"}


@pytest.fixture
def project(project, server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    project.write_yaml(
        "home.yaml", {"footage": "care home footage", "categories": ["Fall", "Fire"]}
    )
    project.config["datasets"] = {"d": {"videos": "videos", "domain": "home.yaml", "generate": 1}}
    project.config["llm"] = {"base_url": server.url}
    project.config["method"] = {
        "sentences_per_side": 2,
        "calm_anchors": 1,
        "ambiguity_threshold": 1,
    }
    project.bank = project.directory / "banks/d/generated-1.yaml"
    return project


def test_a_rerun_after_a_kill_repeats_no_answered_request(project, server):
    project.config["llm"]["concurrency"] = 1
    server.enqueue("sentences", server.wait_until_closed, prompt_contains="Fire")
    with subprocess.Popen(
        project.build_command(DRAFT), cwd=project.directory, start_new_session=True
    ) as run:
        deadline = time.monotonic() + 120
        while len(server.requests) < 5 and run.poll() is None and time.monotonic() < deadline:
            time.sleep(0.05)
        os.killpg(run.pid, signal.SIGKILL)
    assert len(server.requests) == 5
    assert not project.bank.exists()

    project.run("--unlock")
    project.run(DRAFT, "--rerun-incomplete")
    assert [request.body for request in server.requests[5:]] == [server.requests[4].body]

    shutil.rmtree(project.directory / "results")
    project.run(DRAFT)
    assert len(server.requests) == 6


@pytest.mark.system
def test_generated_bank_lifecycle(project, server):
    output = project.run(SCORES).output
    first_text = project.bank.read_text()
    assert len(server.requests) == 5
    assert project.run(SCORES).rules == set()

    # A failed refinement leaves the bank unchanged, and the next run resumes it.
    project.config["method"] |= {"ambiguity_threshold": -1, "refinement_rounds": 1}
    server.enqueue("rewrite", make_error_response(401, f"Incorrect API key provided: {KEY}"))
    output += project.run(SCORES, ok=False).output
    assert "did not accept the API key" in output
    assert project.bank.read_text() == first_text
    assert project.run(SCORES).rules == {"refine_bank", *RESCORING_RULES}
    assert set(server.list_templates()[5:]) == {"rewrite"}
    refined_text = project.bank.read_text()
    assert len(yaml.safe_load(refined_text)["provenance"]["refinement"]["Fall"]["rewrites"]) == 2

    server.requests.clear()
    scores = project.read_scores("generated-1")["fight"]
    edited_text = refined_text.replace("slips here", "is down")
    project.bank.write_text(edited_text)
    assert project.run(SCORES).rules == RESCORING_RULES
    assert (project.read_scores("generated-1")["fight"] != scores).any()

    forced_run = project.run("prefetch", "--forceall")
    assert "generated-1.yaml has been edited" in forced_run.output
    assert project.bank.read_text() == edited_text

    project.bank.unlink()
    project.run(SCORES)
    assert project.bank.read_text() == refined_text
    assert (project.read_scores("generated-1")["fight"] == scores).all()
    assert project.run(SCORES).rules == set()
    assert server.requests == []

    assert KEY not in output
    files = [path for path in project.directory.rglob("*") if path.is_file()]
    assert [path for path in files if KEY.encode() in path.read_bytes()] == []
