"""Each fit and transform beside its best peer, at the course's size and at ten times it.

python benchmarks/fits.py [JOB ...]    The sparse-coding peer needs: pip install spams-bin

The faces are shifted, mirrored and noisy copies of ORL's, and the film is the other bundled one.
"""

import sys
import warnings
from functools import partial

import numpy as np
from _timing import print_machine, print_table, timed
from scipy.linalg import eigh
from sklearn.decomposition import NMF, PCA, non_negative_factorization
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures

from facelab import ica, nmf, recognition, sfa
from facelab import sparse_coding as sc
from facelab.data import load_example_video, load_orl, load_photographs

RNG = np.random.default_rng(7)
KL = {"solver": "mu", "beta_loss": 1, "tol": 0}


def faces(count, shrink=1, crop=np.s_[:, :]):
    """Images as rows, and their people."""
    orl = load_orl().shrink(shrink)
    which = RNG.integers(len(orl), size=count)
    moved = [
        np.roll(i, RNG.integers(-3, 4, 2), (0, 1))[:, :: RNG.choice([-1, 1])][crop]
        for i in orl.images[which]
    ]
    data = np.reshape(moved, (count, -1))
    return np.abs(data + 0.02 * RNG.standard_normal(data.shape, np.float32)), orl.labels[which]


def film():
    return sc.whiten(load_example_video("realshort"))


def shortest(run, loss, goal, lengths):
    """`run` at the first of these lengths at which its loss reaches the goal, and that length."""
    for length in lengths:
        if loss(run(length)) <= goal:
            return partial(run, length), length
    raise RuntimeError(f"No run of up to {length} reached {goal:g}.")


def until(goal, fit, max_iter):
    """Likewise for an NMF fit, whose history shows how many iterations it needs."""
    history = fit(max_iter).history
    if history[-1] > goal:
        raise RuntimeError(f"{max_iter} iterations reached {history[-1]:g}, and not {goal:g}.")
    length = int(np.argmax(history <= goal))
    return partial(fit, length), length


# Each job yields: what is timed, the peer's name, our run, the peer's run, and a loss of a result.


def eigenfaces(size):
    X, _ = faces(250 * size, crop=np.s_[8:104, 4:88])
    total = X.var(axis=0, ddof=1, dtype=float).sum()

    def unexplained(fit):
        return 1 - (X @ fit.components_.T).var(axis=0, ddof=1, dtype=float).sum() / total

    ours, peer = recognition.Eigenfaces(40), PCA(40)
    name = f"Eigenfaces(40), {len(X):,} × {X.shape[1]:,}"
    yield name, "scikit-learn", lambda: ours.fit(X), lambda: peer.fit(X), unexplained
    yield (
        "  its transform",
        "scikit-learn",
        lambda: ours.transform(X),
        lambda: peer.transform(X),
        None,
    )


def recogniser(size):
    X, people = faces(400 * size)

    def errors(estimator):
        return lambda: 1 - estimator.fit(X[::2], people[::2]).score(X[1::2], people[1::2])

    ours = recognition.Recogniser(recognition.Eigenfaces(40))
    peer = make_pipeline(PCA(40), KNeighborsClassifier(1, metric="cosine"))
    yield f"Recogniser, {len(X):,} faces", "scikit-learn", errors(ours), errors(peer), float


def infomax(size):
    import picard

    X = RNG.random((40, 40)) @ RNG.laplace(size=(40, 10_000 * size))
    logistic = picard.densities.Tanh({"alpha": 0.5})

    def peer():
        return picard.picard(X, logistic, ortho=False, extended=False, tol=1e-4, random_state=0)[2]

    def gradient(U):
        return np.abs(ica.relative_gradient(U)).max()

    yield (
        f"infomax, 40 × {X.shape[1]:,}",
        "python-picard",
        lambda: ica.infomax(X).sources,
        peer,
        gradient,
    )


def half_size_faces(size):
    return np.ascontiguousarray(faces(360 * size, shrink=2)[0].T)


def factors(result):
    return (result.B, result.W) if isinstance(result, nmf.Factorisation) else result


def scikit_learn_nmf(V, start, **options):
    model = NMF(len(start[1]), init="custom", **options)
    return lambda: (model.fit_transform(V, None, *map(np.copy, start)), model.components_)


def divergence(V, result, alpha=0, beta=0):
    B, W = factors(result)
    return nmf.compute_objective_sparse(V, W, B, alpha, beta)


def squared_error(V, result):
    B, W = factors(result)
    return np.sum((V - B @ W) ** 2, dtype=float) / 2


def plain_nmf(size):
    V = half_size_faces(size)
    start = [factor.astype(V.dtype) for factor in nmf.random_start(V.shape, 40)]
    ours = partial(nmf.nmf, V, 40, tol=0, init=start)
    peer = scikit_learn_nmf(V, start, max_iter=200, **KL)
    D = partial(divergence, V)
    yield f"nmf, {len(V):,} × {V.shape[1]:,}", "scikit-learn", partial(ours, 200), peer, D
    yield "  fast", "scikit-learn", partial(ours, 5, method="fast"), peer, D

    B = ours(5, method="fast").B

    def peer_weights():
        found = non_negative_factorization(V.T, None, B.T, 40, update_H=False, max_iter=100, **KL)
        return B, found[0].T

    yield "  encode", "scikit-learn", lambda: (B, nmf.encode(V, B)), peer_weights, D


def sparse_nmf(size):
    """To the objective of the peer's 500 iterations. β grows with V, to keep its effect."""
    V = half_size_faces(size)
    start = [factor.astype(V.dtype) for factor in nmf.random_start(V.shape, 40)]
    beta = size
    for alpha in 1, 25:
        # scikit-learn multiplies each penalty by a side of V.
        penalties = {"l1_ratio": 1, "alpha_W": alpha / V.shape[1], "alpha_H": beta / len(V)}
        peer = scikit_learn_nmf(V, start, max_iter=500, **KL, **penalties)
        objective = partial(divergence, V, alpha=alpha, beta=beta)
        fit = partial(nmf.nmf_sparse, V, 40, tol=0, alpha=alpha, beta=beta, init=start)
        ours, length = until(objective(peer()), partial(fit, method="fast"), 150)
        name = f"nmf_sparse, {V.shape[1]:,} images, α = {alpha}, {length} iterations"
        yield name, "scikit-learn", ours, peer, objective


def gradient_steps(V, B, W, target, iterations):
    """Hoyer's own method, as chapter 6 gives it."""

    def projected(B):
        directions = nmf.project_sparseness(B, target, axis=0)
        return directions * np.vecdot(B, directions, axis=0)

    B, step = projected(B), 1 / np.linalg.norm(W, 2) ** 2
    for _ in range(iterations):
        gram = W @ W.T
        gradient = B @ gram - V @ W.T
        for _ in range(30):
            move = projected(B - step * gradient) - B
            if np.vdot(move, gradient + move @ gram / 2) <= 0:
                B, step = B + move, 1.2 * step
                break
            step /= 2
        W = W * (B.T @ V) / (B.T @ B @ W)
    return B, W


def hoyer(size):
    """To the error of the peer's default 200 iterations, or of 500 gradient steps."""
    V = half_size_faces(size)
    error = partial(squared_error, V)

    def peer():
        model = NMF(40, solver="cd", random_state=0)
        return model.fit_transform(V), model.components_

    ours, length = until(error(peer()), partial(nmf.nmf_hoyer, V, 40, tol=0), 200)
    yield (
        f"nmf_hoyer, {V.shape[1]:,} images, {length} iterations",
        "scikit-learn",
        ours,
        peer,
        error,
    )

    def by_gradient():
        rough = nmf.nmf(V, 25, max_iter=1, tol=0, method="fast")
        return gradient_steps(V, rough.B, rough.W, 0.75, 500)

    fit = partial(nmf.nmf_hoyer, V, 25, tol=0, sparseness_B=0.75)
    ours, length = until(error(by_gradient()), fit, 200)
    yield f"  at sparseness 0.75, {length} iterations", "Gradient steps", ours, by_gradient, error


def still_lasso(size):
    """Timed to within 0.1% of the peer's cost. ADMM's ρ was tuned on the photographs."""
    yield from code_patches("a film", film(), size)
    yield from code_patches("photographs", sc.whiten(load_photographs()), size)


def code_patches(source, video, size):
    import spams

    patches = sc.sample_clips(video, 2000 * size, length=1)
    X = np.asfortranarray(patches.reshape(len(patches), -1).T)
    bases = sc.learn_bases(video, 144, 10, 1, "l1", n_steps=100).bases
    D = np.asfortranarray(bases.reshape(144, -1).T)

    def cost(a):
        if not isinstance(a, np.ndarray):
            a = a.toarray().T[:, None]
        return sc.coding_cost(patches, a, bases, "l1").total / patches.size

    peer = partial(spams.lasso, X, D=D, lambda1=1.5)
    code = partial(sc.infer, patches, bases, "l1", None)
    ours, length = shortest(code, cost, 1.001 * cost(peer()), range(1, 100))
    yield (
        f"infer, {len(patches):,} patches of {source}, {length} iterations",
        "SPAMS",
        ours,
        peer,
        cost,
    )
    yield "  with its default 15", "SPAMS", code, peer, cost


def still_learning(size):
    """Timed to the peer's cost on the last quarter of the film, which neither learns from."""
    import spams

    video = film()
    seen, unseen = np.array_split(video, [3 * len(video) // 4])
    new_patches = sc.sample_clips(unseen, 4000, length=1)
    training = sc.sample_clips(seen, 50_000, length=1, seed=1).reshape(-1, 100)
    training = np.asfortranarray(training.T)

    def held_out(bases):
        history = sc.inference_history(new_patches, bases, "l1", max_iter=40)
        return history[-1] / new_patches.size

    def learn(n_steps):
        return sc.learn_bases(seen, 144, 10, 1, "l1", n_steps=n_steps).bases

    def peer_learn():
        found = spams.trainDL(
            training, K=144, lambda1=1.5, batchsize=512, iter=100 * size, verbose=False
        )
        return found.T.reshape(144, 1, 10, 10)

    lengths = np.geomspace(25, 3200, 29).round().astype(int).tolist()
    ours, length = shortest(learn, held_out, held_out(peer_learn()), lengths)
    name = f"learn_bases, {length} batches against {100 * size:,}"
    yield name, "SPAMS", ours, peer_learn, held_out


def slow_features(size):
    X = RNG.standard_normal((5000 * size, 30)).cumsum(axis=0) % 20

    def by_hand():
        terms = PolynomialFeatures(2, include_bias=False).fit_transform(X - X.mean(axis=0))
        C, C_dot = np.cov(terms.T), np.cov(np.diff(terms, axis=0).T)
        return terms @ eigh(C_dot, C, subset_by_index=(0, 9))[1]

    name = f"sfa, {len(X):,} × 30"
    yield (
        name,
        "SciPy's eigh",
        lambda: sfa.sfa(X, 10).features,
        by_hand,
        lambda Y: sfa.slowness(Y).sum(),
    )


def median_time(run):
    """A run of under a second is repeated, since its time is less steady."""
    seconds, result = timed(run)
    return timed(run, 5) if seconds < 1 else (seconds, result)


def race(name, peer, ours, theirs, loss):
    seconds, result = median_time(ours)
    other, rival = median_time(theirs)
    losses = f"{loss(result):.5g}, {loss(rival):.5g}" if loss else ""
    return name, f"{seconds:.3f}", peer, f"{other / seconds:.1f}×", losses


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print_machine("scikit-learn", "python-picard")
    jobs = (
        eigenfaces,
        recogniser,
        infomax,
        plain_nmf,
        sparse_nmf,
        hoyer,
        still_lasso,
        still_learning,
        slow_features,
    )
    chosen = [job for job in jobs if job.__name__ in sys.argv or not sys.argv[1:]]
    rows = [race(*each) for job in chosen for size in (1, 10) for each in job(size)]
    print_table(["Job", "Seconds", "Peer", "Speed", "Loss: ours, the peer's"], rows)
