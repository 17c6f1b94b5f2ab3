"""Self-contained HTML pages, from the templates in this package."""

import base64
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from osteoplan import __version__


def render_page(template: str, **context: Any) -> str:
    """Fill a template, escaping every value that is not `markupsafe.Markup`.

    A report extends `base.html`, passes `plan`, and fills the blocks `title` and `content`
    (and `style`, for CSS of its own). Templates have the filters `number` and `data_uri`.
    """
    return _environment().get_template(template).render(context)


def number(value: float | None, digits: int = 1, unit: str = "") -> str:
    """A rounded value with its unit and a true minus sign; a dash for `None`."""
    return "–" if value is None else f"{value:z.{digits}f}".replace("-", "−") + unit


def data_uri(content: bytes, media_type: str = "image/png") -> str:
    """An address that holds a picture in the page itself."""
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("osteoplan.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters.update(number=number, data_uri=data_uri)
    environment.globals["version"] = __version__
    return environment
