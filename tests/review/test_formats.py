"""Reports and settings, as independent validators and parsers read them."""

import json
import os
import re
import tomllib
from html.parser import HTMLParser
from pathlib import Path

import jsonschema
import pytest
from conftest import ROOT, Repo
from markdown_it import MarkdownIt


def test_sarif_is_valid_and_points_at_the_source(repo: Repo) -> None:
    log = json.loads(repo.report("sarif"))
    schema = json.loads(Path(os.environ["SARIF_SCHEMA"]).read_text())
    jsonschema.validate(log, schema, format_checker=jsonschema.FormatChecker())
    results = {result["ruleId"]: result for result in log["runs"][0]["results"]}
    assert {"copied-code", "style-divergence", "added-ignore-comment"} <= results.keys()
    source = results["copied-code"]["relatedLocations"][0]["physicalLocation"]
    assert source["artifactLocation"]["uri"] == "upstream/bookings.py"

    results["copied-code"]["level"] = "fatal"
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(log, schema)


def test_markdown_renders_only_its_own_elements(repo: Repo) -> None:
    tags: set[str] = set()
    texts: list[str] = []

    class Collector(HTMLParser):
        def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
            tags.add(tag)

        def handle_data(self, data: str) -> None:
            texts.append(data)

    Collector().feed(MarkdownIt("commonmark").render(repo.report("markdown")))
    assert tags == {"h3", "h4", "p", "ul", "li", "code", "pre", "details", "summary", "sub"}
    assert "<b>route & van.py" in "".join(texts)


def test_the_settings_schema_takes_the_manuals_example_and_refuses_mistakes() -> None:
    validator = jsonschema.Draft7Validator(json.loads((ROOT / "byline.schema.json").read_text()))
    example = re.findall(r"```toml\n(.*?)```", (ROOT / "docs/settings.md").read_text(), re.DOTALL)[0]
    validator.validate(tomllib.loads(example))
    for mistake in ["exlude = []", "false_alarm_rate = 3", "rules.copied-code = 'fatal'"]:
        assert not validator.is_valid(tomllib.loads(mistake))
