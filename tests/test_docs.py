import re
import shlex
from pathlib import Path

import pytest
import typer

import freerun as fr
from freerun.cli.commands import app
from freerun.registry import METHODS

ROOT = Path(__file__).resolve().parents[1]
PAGES = {path.name: path for path in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))}
COMMANDS = typer.main.get_command(app).commands


def text(page):
    return PAGES[page].read_text("utf-8")


def blocks(page, language):
    return "\n".join(re.findall(rf"```{language}\n(.*?)```", text(page), re.DOTALL))


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")])
def test_examples_run(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exec(blocks(page, "python"), {})
    assert capsys.readouterr().out


def test_the_tutorial_s_commands_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for line in re.findall(r"^freerun (.*)", blocks("tutorial.md", "sh"), re.MULTILINE):
        assert not app(shlex.split(line, comments=True), standalone_mode=False)
    assert {"heater.h5", "heater.c", "report.html"} <= {path.name for path in tmp_path.iterdir()}


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\(([^)#:]+)[)#]", text(page))
    assert [link for link in links if not (PAGES[page].parent / link).exists()] == []


@pytest.mark.parametrize("page", PAGES)
def test_commands_use_options_that_exist(page):
    for name, rest in re.findall(r"^freerun (\w+)(.*)", text(page), re.MULTILINE):
        known = {flag for option in COMMANDS[name].params for flag in option.opts}
        assert set(re.findall(r"--[\w-]+", rest)) <= known


def unmentioned(names, page):
    return [name for name in names if not re.search(rf"(?<![\w-]){name}(?![\w-])", text(page))]


def test_the_references_are_complete():
    flags = {flag for c in COMMANDS.values() for option in c.params for flag in option.opts}
    wanted = [f"freerun {name}" for name in COMMANDS] + [f for f in flags if f.startswith("-")]
    assert unmentioned(wanted, "command-line.md") == []
    assert unmentioned(fr.__all__, "python.md") == []
    assert unmentioned([f"`{name}`" for name in METHODS], "choosing.md") == []
