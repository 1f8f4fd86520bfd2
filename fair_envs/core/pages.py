"""Filling a web page's template, in which users' text stays text."""

from collections.abc import Callable, Mapping
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined, Template


def page_template(package: str, name: str, filters: Mapping[str, Callable[..., Any]] | None = None) -> Template:
    """``name`` is a file in the package's ``templates`` folder."""
    environment = Environment(
        loader=PackageLoader(package), autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= filters or {}
    return environment.get_template(name)
