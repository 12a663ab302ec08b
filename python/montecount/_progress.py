"""A line of progress that rewrites itself, as terminals and notebooks both allow."""

import shutil
import sys
from collections.abc import Callable

Show = Callable[[str, float], object]
_BAR = 20


def chosen(progress: bool | Show | None) -> Show:
    """What to call with each line, for the keyword `progress`."""
    if progress is None:
        return _if_watched
    return progress if callable(progress) else _always if progress else _never


def _if_watched(line: str, share: float) -> None:
    if "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty()):
        _always(line, share)


def _always(line: str, share: float) -> None:
    width = shutil.get_terminal_size((100, 1)).columns - 1
    text = f"[{'#' * int(_BAR * share):{_BAR}}] {line}" if line else ""
    print(f"\r{text:{width}.{width}}", end="" if line else "\r", file=sys.stderr, flush=True)


def _never(line: str, share: float) -> None:
    pass
