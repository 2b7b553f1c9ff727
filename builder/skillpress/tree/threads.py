"""Threads for work on many files, most of which happens in git or in the kernel."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from skillpress import progress

_THREADS = 4


def in_batches[Item, Result](
    work: Callable[[Sequence[Item]], Result], items: Sequence[Item], size: int, activity: str
) -> list[Result]:
    """The result of each batch, in order. After an error too, no work goes on once this ends."""
    if len(items) <= size:
        return [work(items)]
    from concurrent.futures import ThreadPoolExecutor

    batches = [items[start : start + size] for start in range(0, len(items), size)]
    pool = ThreadPoolExecutor(_THREADS)
    try:
        return list(_reporting(pool.map(work, batches), size, len(items), activity))
    finally:
        pool.shutdown(cancel_futures=True)


def _reporting[Result](
    results: Iterable[Result], size: int, total: int, activity: str
) -> Iterator[Result]:
    for number, result in enumerate(results, 1):
        progress.report(f"{activity}: {min(number * size, total):,} of {total:,}")
        yield result
