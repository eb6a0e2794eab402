"""Jinja, set up so that text stays text."""

import functools
from typing import Any

import jinja2
import mistune
from markupsafe import Markup
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

_markdown = mistune.create_markdown(escape=True, plugins=["table"])
_lexer, _formatter = PythonLexer(), HtmlFormatter(nowrap=True)


@functools.lru_cache(256)
def _python(source: str) -> Markup:
    # Very long cells are left plain: the lexer and the Markdown parser can be slow on odd input.
    return Markup(highlight(source, _lexer, _formatter)) if len(source) < 10_000 else Markup.escape(source)


def _prose(source: str) -> Markup:
    return Markup(_markdown(source)) if len(source) < 10_000 else Markup("<pre>{}</pre>").format(source)


_templates = jinja2.Environment(
    loader=jinja2.PackageLoader("ficourse.reports"),
    autoescape=True,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_templates.filters.update(python=_python, prose=_prose, points=lambda value: f"{round(value, 2):g}")


def render(template: str, **values: Any) -> str:
    return _templates.get_template(template).render(**values)
