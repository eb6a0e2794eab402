"""nbgrader puts a course's path into patterns and into a URL as it is. So `ML [2027]` and `why?` would miss."""

import glob
import importlib
from types import SimpleNamespace
from typing import Any

import sqlalchemy
from nbgrader import api

MODULES_THAT_GLOB = (
    "apps.api",
    "apps.validateapp",
    "converters.base",
    "exchange.default.collect",
    "exchange.default.fetch_feedback",
    "exchange.default.list",
)


def mend_paths() -> None:
    for name in MODULES_THAT_GLOB:
        module: Any = importlib.import_module(f"nbgrader.{name}")
        module.glob = SimpleNamespace(glob=_glob_with_plain_brackets, escape=glob.escape)
    api.create_engine = _create_engine


def _glob_with_plain_brackets(pattern: str) -> list[str]:
    """A `*` or `?` in a name matches itself, but a bracket does not."""
    return glob.glob(pattern.replace("[", "[[]"))


def _create_engine(url: str, **options: Any) -> sqlalchemy.Engine:
    if url.startswith("sqlite:///") and url.endswith(".db"):
        return sqlalchemy.create_engine(
            sqlalchemy.URL.create("sqlite", database=url.removeprefix("sqlite:///")), **options
        )
    return sqlalchemy.create_engine(url, **options)
