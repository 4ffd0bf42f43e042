"""What all the iterative fits share."""

import io
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
import warnings
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from copy import deepcopy
from types import SimpleNamespace

import numpy as np
import pytest
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import threadpool_info, threadpool_limits

from facelab import _threads
from facelab import sparse_coding as sc
from facelab._messages import progress_bar
from facelab._threads import gram, matmul, own_threads, parallel_map
from facelab.autoencoder import linear_autoencoder, sparse_autoencoder
from facelab.ica import infomax
from facelab.nmf import nmf, nmf_hoyer, nmf_sparse
from facelab.recognition import ArchitectureI, ArchitectureII, NMFFaces

RNG = np.random.default_rng(0)
V, X = RNG.random((60, 40)), RNG.random((4, 4)) @ RNG.laplace(size=(4, 2000))
MOVIE = RNG.standard_normal((20, 12, 12))
CONVERGING = {
    "nmf": lambda **k: nmf(V, 3, **k),
    "fast": lambda **k: nmf(V, 3, method="fast", **k),
    "sparse": lambda **k: nmf_sparse(V, 3, **k),
    "hoyer": lambda **k: nmf_hoyer(V, 3, sparseness_B=0.3, **k),
    "lbfgs": lambda **k: infomax(X, **k),
    "blocks": lambda **k: infomax(X, "blocks", schedule=[(1e-3, 30), (1e-4, 30)], **k),
}
FITS = CONVERGING | {
    "bases": lambda max_iter, **k: sc.learn_bases(MOVIE, 4, 5, 2, n_steps=max_iter, **k),
    "top-k": lambda max_iter, **k: sparse_autoencoder(V, 6, 2, n_steps=max_iter, **k),
    "linear": lambda max_iter, **k: linear_autoencoder(V, 3, n_steps=max_iter, **k),
}
ESTIMATORS = {
    code.__name__: lambda code=code, **k: code(3, **k).fit(V)
    for code in (ArchitectureI, ArchitectureII, NMFFaces)
}


def blas_threads():
    return {
        library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"
    }


needs_limits = pytest.mark.skipif(not blas_threads(), reason="this BLAS cannot be limited")


@pytest.mark.parametrize("name", CONVERGING | ESTIMATORS)
def test_a_fit_that_is_cut_short_says_so_once_from_the_callers_line(name):
    with pytest.warns(ConvergenceWarning, match="did not converge") as caught:
        fit = (CONVERGING | ESTIMATORS)[name](max_iter=2)
    assert [warning.filename for warning in caught] == [__file__]
    assert not (fit.converged if name in CONVERGING else fit.converged_)


@pytest.mark.parametrize("name", CONVERGING)
def test_a_converged_fit_and_one_of_fixed_length_say_nothing(name):
    with warnings.catch_warnings(action="error"):
        assert CONVERGING[name]().converged
        assert not CONVERGING[name](max_iter=2, tol=0).converged


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@needs_limits
@pytest.mark.parametrize("name", FITS)
def test_callbacks_count_from_the_start_get_copies_and_run_on_one_blas_thread(name):
    def spoil(iteration, *arrays):
        seen.append((iteration, blas_threads(), arrays[0].copy()))
        for array in arrays:
            array[...] = np.nan

    seen = []
    with threadpool_limits(2):
        FITS[name](max_iter=3, callback=spoil)
        assert blas_threads() == {2}
    assert [step[:2] for step in seen] == [(n, {1}) for n in range(4)]
    assert np.isfinite(seen[-1][2]).all()


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", FITS)
def test_every_history_has_one_form_and_survives_saving(name):
    fit = FITS[name](max_iter=3)
    assert fit.n_iter == 3 and fit.history.shape == (4,) and fit.history.dtype == np.float64
    assert np.isfinite(fit.history).all() and type(fit.history[1:]) is np.ndarray
    for again in pickle.loads(pickle.dumps(fit)), deepcopy(fit):
        np.testing.assert_array_equal(again.history, fit.history)
        np.testing.assert_equal(vars(again.history), vars(fit.history))
        assert all(values.shape == (4,) for values in vars(again.history).values())


@needs_limits
def test_overlapping_fits_give_blas_its_threads_back():
    first, second = own_threads(), own_threads()
    with threadpool_limits(2), ThreadPoolExecutor(1) as other_thread:
        first.__enter__()
        other_thread.submit(second.__enter__).result()
        first.__exit__(None, None, None)
        other_thread.submit(second.__exit__, None, None, None).result()
        assert blas_threads() == {2}


NUMPYS_COPY = "site-packages/numpy.libs/libscipy_openblas64_.dll"
SCIPYS_COPY = "site-packages/scipy.libs/libscipy_openblas.dll"


@pytest.mark.parametrize(
    ("numpys_blas", "found", "threads"),
    [
        ("scipy-openblas", [NUMPYS_COPY, SCIPYS_COPY], 3),
        ("scipy-openblas", ["site-packages/numpy/.dylibs/libscipy_openblas64_.dylib"], 3),
        ("scipy-openblas", [SCIPYS_COPY], 1),
        ("scipy-openblas", [], 1),
        ("accelerate", [SCIPYS_COPY], 1),
        ("blas", ["conda/lib/libopenblas.so"], 3),
        ("blas", [], 1),
    ],
)
def test_threads_are_added_only_if_numpys_blas_is_held(monkeypatch, numpys_blas, found, threads):
    def work(job):
        together.wait()
        time.sleep(0.005)  # A thread too many would have time to take a job.
        return threading.get_ident()

    libraries = [{"filepath": path, "num_threads": 3} for path in found]
    blas = SimpleNamespace(info=lambda: libraries, limit=lambda limits: nullcontext())
    monkeypatch.setattr(_threads, "_blas", lambda _: blas)
    monkeypatch.setattr(_threads, "NUMPYS_BLAS", numpys_blas)
    together = threading.Barrier(threads, timeout=10)
    assert len(set(parallel_map(work, range(6)))) == threads


@pytest.mark.skipif(os.name != "posix", reason="sends a signal")
def test_ctrl_c_drops_the_jobs_that_have_not_begun():
    def work(job):
        begun.append(job)
        if job == 5:
            os.kill(os.getpid(), signal.SIGINT)
        time.sleep(0.01)

    begun, before = [], signal.signal(signal.SIGINT, signal.default_int_handler)
    with threadpool_limits(2), pytest.raises(KeyboardInterrupt):
        parallel_map(work, range(1000))
    signal.signal(signal.SIGINT, before)
    time.sleep(0.1)
    assert len(begun) < 100


@pytest.mark.parametrize("shape", [(3, 4, 5), (701, 300, 130), (130, 300, 701)])
def test_shared_products_are_numpys(shape):
    A, B = RNG.random(shape[:2]), RNG.random(shape[1:])
    np.testing.assert_allclose(matmul(A, B), A @ B)
    np.testing.assert_allclose(gram(A), A.T @ A)


def test_a_bar_stays_out_of_logs(monkeypatch):
    monkeypatch.delenv("FACELAB_PROGRESS", raising=False)
    for is_terminal in True, False:
        monkeypatch.setattr(sys, "stderr", stream := io.StringIO())
        stream.isatty = lambda answer=is_terminal: answer
        with progress_bar(100, "Fit") as bar:
            assert bar.disable != is_terminal


def test_submodules_are_reached_lazily_and_a_first_cell_loads_nothing_heavy():
    script = """
import sys, facelab
assert "numpy" not in sys.modules and "sfa" in dir(facelab)
facelab.nmf.nmf, facelab.ica.infomax, facelab.sparse_coding.infer, facelab.pca.pca, facelab.sfa.sfa
facelab.autoencoder.top_k, facelab.data.load_orl, facelab.plots.ica.cloud, facelab.widgets.explore
assert not {"sklearn", "scipy.stats", "scipy.optimize"} & sys.modules.keys()
assert facelab.recognition.Eigenfaces and not hasattr(facelab, "absent")
"""
    subprocess.run([sys.executable, "-c", script], check=True)
