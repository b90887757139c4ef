import re
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
RUNNABLE = [
    "README.md",
    "docs/python.md",
    "docs/studies.md",
    "docs/preparation.md",
    "docs/sessions.md",
    "docs/narx.md",
    "docs/wiener-hammerstein.md",
    "docs/kernel.md",
    "docs/coloured-noise.md",
    "docs/bayesian.md",
    "docs/continuous.md",
    "docs/exploring.md",
    "docs/export.md",
]


@pytest.mark.parametrize("page", RUNNABLE)
def test_examples_run(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)
    exec("\n".join(blocks), {})
    assert capsys.readouterr().out


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *ROOT.glob("docs/*.md")], ids=lambda p: p.name
)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\(([^)#:]+)[)#]", page.read_text("utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []
