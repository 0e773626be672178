"""`braid explain` and `braid diff`, as objects."""

import html
import json
import os
import tempfile
from collections.abc import Sequence
from pathlib import Path
from types import SimpleNamespace

from braid._command import StrPath, flags, output_of


class Report(SimpleNamespace):
    """The JSON's fields as attributes, at every depth. It prints as the text, and shows as the page in a notebook."""

    __slots__ = ("_page", "_text")
    _page: str
    _text: str

    def __repr__(self) -> str:
        return self._text

    def save_html(self, path: StrPath) -> None:
        """Writes the page that `--html` would. It replaces a file only if that is named as a page, so never a trace."""
        target = Path(path)
        if target.is_file() and target.stat().st_size != 0 and target.resolve().suffix.lower() not in (".html", ".htm"):
            raise FileExistsError(f"{os.fspath(path)!r} exists and is not named as a page; name an .html file")
        target.write_text(self._page, encoding="utf-8")

    def _repr_html_(self) -> str:
        # The frame keeps the page's style and script apart from the notebook's.
        frame = 'title="braid" sandbox="allow-scripts" style="width:100%;height:40em;border:0;resize:vertical"'
        return f'<iframe {frame} srcdoc="{html.escape(self._page)}"></iframe>'

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (), (vars(self), {"_page": self._page, "_text": self._text})


def _report(subcommand: str, selection: list[str], paths: Sequence[StrPath]) -> Report:
    if pipes := [path for path in paths if Path(path).is_fifo()]:
        raise ValueError(f"{os.fspath(pipes[0])!r} is a pipe, which can be read only once; save the trace to a file")
    # Everything is read now, since the next recording may replace the file.
    arguments = [*selection, "--", *(os.fspath(path) for path in paths)]
    fields = json.loads(output_of([subcommand, "--json", *arguments]), object_hook=lambda keys: SimpleNamespace(**keys))
    report = Report(**vars(fields))
    with tempfile.TemporaryDirectory() as folder:
        page = Path(folder, "page.html")
        report._text = output_of([subcommand, *flags(html=page), *arguments]).decode().rstrip("\n")
        report._page = page.read_text(encoding="utf-8")
    return report


def _selection(device: int | None, start: str | None, end: str | None, name: str | None, step: int | None) -> list[str]:
    for keyword, time in ("start", start), ("end", end):
        if not isinstance(time, str | None):
            raise TypeError(f'{keyword} must be a time with its unit, such as "2ms", not {time!r}')
    return flags(**{"device": device, "from": start, "to": end, "range": name, "step": step})


def explain(
    path: StrPath,
    *more: StrPath,
    device: int | None = None,
    start: str | None = None,
    end: str | None = None,
    range: str | None = None,
    step: int | None = None,
) -> Report:
    """Says why the GPU waits in a trace, or in several of one run, and what each fix would gain. It needs no GPU.

    The keywords are the flags of `braid explain`; `start` and `end` are `--from` and `--to`, as in "2ms".
    Raises RuntimeError, with the command's message, for a file that it cannot read.
    """
    return _report("explain", _selection(device, start, end, range, step), [path, *more])


def diff(
    before: StrPath,
    after: StrPath,
    *,
    device: int | None = None,
    start: str | None = None,
    end: str | None = None,
    range: str | None = None,
    step: int | None = None,
) -> Report:
    """Compares the steady steps of two traces. The keywords and errors are those of `explain`."""
    return _report("diff", _selection(device, start, end, range, step), [before, after])
