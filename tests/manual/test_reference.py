import html
import inspect
import re
from importlib import import_module
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

from docs.hooks import notebooks
from fair_envs.cli import COMMANDS
from fair_envs.evaluation.agents import registered_agents

ROOT = Path(__file__).parents[2]


def public_objects():
    """Every name in an ``__all__``, and every shipped agent's class, by dotted path."""
    files = [file for package in ("fair_envs", "baselines") for file in (ROOT / package).rglob("*.py")]
    paths = [file.relative_to(ROOT).with_suffix("") for file in files if "\n__all__ = " in file.read_text()]
    modules = [import_module(".".join(path.parts).removesuffix(".__init__")) for path in paths]
    found = {f"{module.__name__}.{name}": getattr(module, name) for module in modules for name in module.__all__}
    ours = [entry for entry in registered_agents().values() if entry.module.startswith("baselines.")]
    return found | {f"{entry.module}.{entry.attr}": entry.load() for entry in ours}


def missing_from(reference, objects):
    """An object that is public under two names needs an entry under one."""
    headings = set(re.findall(r'<h\d id="([\w.]+)"', reference))
    described = {(id(each), path.rpartition(".")[2]) for path, each in objects.items() if path in headings}
    return [path for path, each in objects.items() if (id(each), path.rpartition(".")[2]) not in described]


def test_every_public_name_is_in_the_reference(manual):
    reference = "".join(page.read_text() for page in (manual / "reference").glob("*.html"))
    assert not missing_from(reference, public_objects())
    without = reference.replace('id="fair_envs.testing.check_problem"', "")
    assert missing_from(without, public_objects()) == ["fair_envs.testing.check_problem"]


def test_every_public_class_and_function_has_a_docstring():
    def is_described(each):  # a dataclass without one is given its signature
        return each.__doc__ and not each.__doc__.startswith(f"{each.__name__}(")

    objects = {path: getattr(each, "py_func", each) for path, each in public_objects().items()}
    callables = {path: each for path, each in objects.items() if inspect.isclass(each) or inspect.isroutine(each)}
    assert not [path for path, each in callables.items() if not is_described(each)]


@pytest.mark.parametrize("command", COMMANDS)
def test_every_flag_is_in_the_reference(manual, cli, command):
    page = html.unescape((manual / "reference" / "commands.html").read_text())
    (section,) = [each for each in page.split("<h2 ") if each.startswith(f'id="{command}"')]
    flags = set(re.findall(r"(?m)^  (--[\w-]+)", cli(command, "--help")[1]))
    assert flags - set(re.findall(r"<code>(--[\w-]+)", section)) == {"--help"}


@pytest.mark.parametrize("page", notebooks.PAGES, ids=lambda page: page.stem)
def test_a_notebook_is_its_page(page):
    stored = page.with_suffix(".ipynb").read_text()
    assert stored == notebooks.notebook_for(page), "`make docs` writes it anew"
    nbformat.validate(nbformat.reads(stored, 4))


@pytest.mark.slow
@pytest.mark.parametrize("page", notebooks.PAGES, ids=lambda page: page.stem)
def test_a_notebook_runs_at_full_length(page, tmp_path):
    notebook = nbformat.read(page.with_suffix(".ipynb"), 4)
    NotebookClient(notebook, timeout=900, resources={"metadata": {"path": tmp_path}}).execute()
    assert any("mean" in output.get("text", "") for cell in notebook.cells for output in cell.get("outputs", []))
