"""How long work tells how far it is. Nobody listens unless the command line asks to."""

from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import contextmanager

_listeners: list[Callable[[str], None]] = []


@contextmanager
def listening(listener: Callable[[str], None]) -> Iterator[None]:
    _listeners.append(listener)
    try:
        yield
    finally:
        _listeners.remove(listener)


def is_watched() -> bool:
    return bool(_listeners)


def report(text: str) -> None:
    for listener in _listeners:
        listener(text)


def counting[Item](items: Iterable[Item], activity: str) -> Iterable[Item]:
    """The same items. Taking one reports, for example, "Reading files: 12 of 40"."""
    return _counted(items, activity) if _listeners else items


def _counted[Item](items: Iterable[Item], activity: str) -> Iterator[Item]:
    total = f" of {len(items):,}" if isinstance(items, Sized) else ""
    for number, item in enumerate(items, 1):
        report(f"{activity}: {number:,}{total}")
        yield item
