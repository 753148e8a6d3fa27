"""One pull request with every kind of remark, and markup wherever a contributor can put it."""

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
MARKUP = "<img src=x onerror=alert(1)> [link](https://example.invalid) **bold** `</code> @someone"
BORROWED = f'''

def merge_bookings(bookings, gap):
    # </pre><script>alert(1)</script> ``` {MARKUP}
    merged = []
    for start, end, owner in sorted(bookings, key=lambda booking: (booking[0], -booking[1])):
        if merged and merged[-1][2] == owner and start - merged[-1][1] <= gap:
            first, last, _ = merged.pop()
            merged.append((first, max(last, end), owner))
        elif merged and start < merged[-1][1]:
            raise ValueError("%s overlaps %s at %d" % (owner, merged[-1][2], start))
        else:
            merged.append((start, end, owner))
    longest = max((end - start for start, end, _ in merged), default=0)
    return [booking for booking in merged if (booking[1] - booking[0]) * 20 >= longest]
'''


@dataclass
class Repo:
    """A work tree that sees none of the user's git configuration or galleries."""

    path: Path

    def run(self, *command: str | Path, status: int = 0, **variables: str) -> str:
        env = {name: value for name, value in os.environ.items() if not name.startswith(("GIT", "BYLINE_"))}
        env |= {"GIT_CONFIG_GLOBAL": os.devnull, "BYLINE_HOME": str(self.path.parent / "home")}
        env |= {"PATH": f"{Path(os.environ['BYLINE']).parent}{os.pathsep}{env['PATH']}"} | variables
        done = subprocess.run(command, cwd=self.path, env=env, capture_output=True, text=True, check=False)
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout

    def git(self, *args: str | Path, author: str = "A") -> str:
        identity = ["-c", f"user.name=Author {author}", "-c", f"user.email={author[0].lower()}@example.invalid"]
        return self.run("git", *identity, *args).strip()

    def commit(self, author: str, message: str, files: dict[str, str]) -> None:
        for name, text in files.items():
            with (self.path / name).open("a") as file:
                file.write(text)
        self.git("add", "--all")
        self.git("commit", "--message", message, author=author)

    def report(self, form: str) -> str:
        return self.run("byline", "check", "--range=main..topic", f"--format={form}", status=1)


@pytest.fixture(scope="session")
def repo(tmp_path_factory: pytest.TempPathFactory) -> Repo:
    repo = Repo(tmp_path_factory.mktemp("review") / "work")
    repo.path.mkdir()
    repo.git("init", "--initial-branch=main")
    foreign = ""
    for number, source in enumerate(sorted((ROOT / "examples/toolshed").glob("*.py"))):
        native, opening, rest = source.read_text().partition("\n\ndef calcRoute")
        foreign += opening + rest
        repo.commit(["A", f"B {MARKUP}"][number % 2], f"Add {source.name}", {source.name: native})

    upstream = repo.path.parent / "upstream"
    upstream.mkdir()
    (upstream / "bookings.py").write_text(BORROWED)
    repo.run("byline", "gallery", "add", "upstream", upstream, "--author", f"Author U {MARKUP}", "--license", "MIT")

    repo.git("switch", "--create", "topic")
    ignored = foreign.replace("def ", f"# byline: ignore {MARKUP}\ndef ")
    repo.commit("C", f"Plan the route {MARKUP}", {"<b>route & van.py": ignored, "nul.py": "\0"})
    repo.commit("D", "Merge bookings", {"rota.py": BORROWED.replace("merged", "joined")})
    return repo
