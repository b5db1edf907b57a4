import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(language):
    fence = re.compile(rf"```{language}\n(.*?)```", re.DOTALL)
    return [(page, code) for page in PAGES for code in fence.findall(page.read_text("utf-8"))]


@pytest.mark.parametrize(
    "code", [pytest.param(code, id=page.stem) for page, code in blocks("python")]
)
def test_python_examples_run(code, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(code, {})


@pytest.mark.parametrize(
    "command", ["bench", "build-engines", "eval", "run", "synth", "train", "view"]
)
def test_commands_have_the_options_that_examples_use(command):
    program = Path(sys.executable).with_name(f"rtseg-{command}")
    usage = subprocess.run([program, "--help"], capture_output=True, text=True, check=True).stdout
    examples = [
        shlex.split(line[line.index(program.name) :].rstrip("\\"), comments=True)
        for _, code in blocks("sh")
        for line in code.splitlines()
        if program.name in line.partition("#")[0]
    ]
    assert examples
    used = {word for words in examples for word in words if word.startswith("--")}
    assert used <= set(re.findall(r"--[\w-]+", usage))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
