"""A busy computer: three copies of a job at once, against one alone. Also times imports.

python benchmarks/busy.py [imports] [fits] [chapters]
"""

import json
import subprocess
import sys
from pathlib import Path

from _timing import print_machine, print_table

COPIES = 3
SET_UP = """
from facelab import ica, nmf, recognition, sfa, sparse_coding as sc
from facelab.data import find_face, load_orl, load_video
faces, film = load_orl(), sc.whiten(load_video())
V, clips = faces.split(9)[0].matrix(), sc.sample_clips(film, 200)
bases = sc.random_bases(96).astype("f4")
patches, still = sc.sample_clips(film, 5000, length=1), sc.random_bases(144, frames=1)
"""
FITS = {
    "Eigenfaces": "for _ in range(10): recognition.Eigenfaces(40).fit_transform(faces.data)",
    "ArchitectureI": "for _ in range(4): recognition.ArchitectureI(60).fit(faces.data)",
    "ArchitectureII": "for _ in range(6): recognition.ArchitectureII(60).fit(faces.data)",
    "Block rule": "ica.infomax(V.T[::9], 'blocks', max_iter=100)",
    "nmf": "nmf.nmf(V, 40, 200, 0)",
    "nmf, fast": "nmf.nmf(V, 40, 50, method='fast')",
    "nmf_hoyer": "nmf.nmf_hoyer(V, 25, 100, 0, 0.75)",
    "compare_codes": "recognition.compare_codes(faces.shrink(2), n_splits=2)",
    "find_face": "for face in faces.images[:30]: find_face(face)",
    "learn_bases": "sc.learn_bases(film, n_steps=100)",
    "infer": "for _ in range(3): sc.infer(clips, bases)",
    "infer, still": "for _ in range(40): sc.infer(patches, still, 'l1')",
    "sfa": "for _ in range(3): sfa.sfa(clips.reshape(200, 32, -1), 24, n_components=40)",
}
# Every copy waits for a line of input, so that they all begin together.
TIMER = """
import sys, time, warnings
warnings.simplefilter("ignore")
exec(sys.argv[1]); print(flush=True); input()
start = time.perf_counter(); exec(sys.argv[2]); print(time.perf_counter() - start)
"""


def seconds(set_up, job, copies):
    command = [sys.executable, "-c", TIMER, set_up, job]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    processes = [subprocess.Popen(command, bufsize=0, **pipes) for _ in range(copies)]
    for process in processes:
        process.stdout.readline()
    for process in processes:
        process.stdin.write(b"\n")
    return max(json.loads(process.communicate()[0]) for process in processes)


def crowd(name, set_up, job):
    alone, together = seconds(set_up, job, 1), seconds(set_up, job, COPIES)
    return name, f"{alone:.1f}", f"{together / alone:.1f}×"


def chapters():
    for path in sorted(Path(__file__).parents[1].glob("book/[0-9]*.ipynb")):
        job = f"nbclient.execute(nbformat.read({str(path)!r}, 4))"
        yield crowd(path.stem, "import nbclient, nbformat", job)


if __name__ == "__main__":
    print_machine()
    parts, header = sys.argv[1:] or ["imports", "fits"], ["Job", "Seconds alone", "Three at once"]
    if "imports" in parts:
        names = "data", "nmf", "ica", "sparse_coding", "plots", "widgets", "recognition"
        times = [min(seconds("", f"import facelab.{n}", 1) for _ in range(3)) for n in names]
        print_table(["Import", *names], [["Seconds", *(f"{each:.2f}" for each in times)]])
    if "fits" in parts:
        print_table(header, [crowd(name, SET_UP, job) for name, job in FITS.items()])
    if "chapters" in parts:
        print_table(header, list(chapters()))
