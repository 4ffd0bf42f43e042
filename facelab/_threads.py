"""How facelab uses the cores.

BLAS's threads wait for each other by spinning. On a busy computer that makes a fit tens of times
slower, and even on an idle one the element-wise steps between products use a single core. So BLAS
is held to one thread, and the work is cut into pieces that plain threads take as they come free.
The cuts never depend on the number of cores, so neither do the results.

Where BLAS cannot be held to one thread, as with Apple's, it keeps the cores and we add no threads.
"""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from threading import Lock
from typing import Any, TypeVar

import numpy as np
from numpy.typing import DTypeLike
from threadpoolctl import ThreadpoolController

from facelab._browser import IN_BROWSER
from facelab._checks import Array

Result = TypeVar("Result")

MAX_THREADS = 4  # Past this, threads mostly queue for the interpreter lock.
WORTH_SHARING = 2e7  # multiplications
NUMPYS_BLAS = np.show_config(mode="dicts")["Build Dependencies"]["blas"]["name"]

_taken = Lock()  # BLAS has one setting for all threads, so only one call at a time may change it.
_cores = 1


@lru_cache(1)
def _pool(process_id: int) -> ThreadPoolExecutor:
    """Threads do not survive a fork. The argument is only the cache's key."""
    return ThreadPoolExecutor(MAX_THREADS)


@lru_cache(1)
def _blas(modules_loaded: int) -> ThreadpoolController:
    """The BLAS libraries that are loaded. An import may add one, so that renews the cache."""
    return ThreadpoolController().select(user_api="blas")


def _includes_numpys(libraries: list[dict[str, Any]]) -> bool:
    """Whether the BLAS that NumPy calls is among those that threadpoolctl can limit."""
    if NUMPYS_BLAS == "accelerate":
        return False
    if NUMPYS_BLAS == "scipy-openblas":
        # A wheel carries its own copy, so it is not enough to have found SciPy's.
        folders = (Path(library["filepath"]).parent for library in libraries)
        return any(
            folder.match("numpy.libs") or folder.match("numpy/.dylibs") for folder in folders
        )
    return bool(libraries)


@contextmanager
def own_threads() -> Iterator[None]:
    """Hold BLAS to one thread, and let `parallel_map` use as many as BLAS was allowed.

    Use it in a `with`, or as a decorator.
    """
    global _cores
    if not _taken.acquire(blocking=False):
        yield  # A caller, or another thread, has taken them over already.
        return
    try:
        blas = _blas(len(sys.modules))
        libraries = blas.info()
        if _includes_numpys(libraries):
            _cores = min(library["num_threads"] for library in libraries)
        else:
            _cores = 1
        with blas.limit(limits=1):
            yield
    finally:
        _taken.release()


@own_threads()
def parallel_map(work: Callable[[Any], Result], jobs: Sequence) -> list[Result]:
    """`work` of each job, in the jobs' order. This thread and its helpers share the jobs."""
    results: list[Any] = [None] * len(jobs)
    waiting = iter(range(len(jobs)))

    def take_jobs() -> None:
        for index in waiting:
            results[index] = work(jobs[index])

    n_helpers = min(_cores, MAX_THREADS, len(jobs)) - 1
    helpers = [_pool(os.getpid()).submit(take_jobs) for _ in range(n_helpers)]
    try:
        take_jobs()
    finally:
        for _ in waiting:  # After Ctrl+C, this leaves the helpers nothing more to take.
            pass
    for helper in helpers:
        has_started = not helper.cancel()
        if has_started:
            helper.result()
    return results


def parallel_sums(work: Callable[[Any], tuple], jobs: Sequence) -> list[Any]:
    """`work` gives a tuple for each job. Add up their first entries, their second, and so on."""
    return [sum(terms) for terms in zip(*parallel_map(work, jobs), strict=True)]


def pieces(length: int, count: int) -> list[slice]:
    """Up to `count` slices of nearly equal size, which together cover `length` items."""
    count = max(1, min(count, length))
    edges = [length * i // count for i in range(count + 1)]
    return [slice(start, stop) for start, stop in pairwise(edges)]


def dot(A: Array, B: Array) -> Array:
    """A @ B, for two matrices, on one core."""
    if not IN_BROWSER:
        return A @ B
    # In a browser only SciPy has a BLAS, and NumPy's own loops take 2 to 5 times as long.
    from scipy.linalg import get_blas_funcs

    gemm = get_blas_funcs("gemm", (A, B))
    return gemm(1, B.T, A.T).T  # It wants columns, and a transpose gives those with no copy.


def matmul(A: Array, B: Array) -> Array:
    """A @ B, with the cores sharing its longer side."""
    if IN_BROWSER:
        return dot(A, B)
    if B.shape[1] > len(A):
        return matmul(B.T, A.T).T
    product = np.empty((len(A), B.shape[1]), np.result_type(A, B))

    def multiply(rows: slice) -> None:
        np.matmul(A[rows], B, out=product[rows])

    parallel_map(multiply, _shares(len(A), multiplications=A.size * B.shape[1]))
    return product


def gram(A: Array, dtype: DTypeLike = np.float64) -> Array:
    """AᵀA. It is in float64 by default, since squaring the data squares their range."""

    def part(rows: slice) -> Array:
        piece = A[rows].astype(dtype, copy=False)
        return dot(piece.T, piece)

    total, *others = parallel_map(part, _shares(len(A), multiplications=A.size * A.shape[1]))
    for other in others:
        total += other
    return total


def _shares(n_rows: int, multiplications: int) -> list[slice]:
    return pieces(n_rows, MAX_THREADS if multiplications > WORTH_SHARING else 1)
