"""The GitHub Action's review step, on the one-commit checkout that a pull request's job gets."""

from pathlib import Path

import pytest
from conftest import ROOT, Repo


@pytest.mark.parametrize(("fail_on", "status"), [("copied-code", 1), ("author-mismatch", 0)])
def test_a_pull_request_is_annotated_and_summarised(repo: Repo, tmp_path: Path, fail_on: str, status: int) -> None:
    merge = repo.git("commit-tree", "topic^{tree}", "-p", "main", "-p", "topic", "-m", "Merge")
    repo.git("update-ref", "refs/pull/1/merge", merge)
    job = Repo(tmp_path / "job")
    job.path.mkdir()
    job.git("init")
    job.git("remote", "add", "origin", repo.path.as_uri())
    job.git("fetch", "--depth=1", "origin", "refs/pull/1/merge")
    job.git("switch", "--detach", "FETCH_HEAD")

    log = job.run(
        "bash",
        ROOT / "packaging/action.sh",
        status=status,
        FAIL_ON=fail_on,
        PULL_REQUEST_BASE=repo.git("rev-parse", "main"),
        PULL_REQUEST_HEAD=repo.git("rev-parse", "topic"),
        BYLINE_HOME=str(repo.path.parent / "home"),
        RUNNER_TEMP=str(tmp_path),
        GITHUB_OUTPUT=str(tmp_path / "output"),
        GITHUB_STEP_SUMMARY=str(tmp_path / "summary"),
    )
    assert "::error file=rota.py," in log and "title=byline style-divergence::" in log
    assert "Committed by Author D" in (tmp_path / "summary").read_text()
    outputs = dict(line.split("=", 1) for line in (tmp_path / "output").read_text().splitlines())
    assert {name for name, path in outputs.items() if Path(path).stat().st_size} == {"sarif", "markdown", "html"}
    assert any((job.path / ".git/byline").iterdir()), "action.yml caches this folder"
