import os
import subprocess
import sys

LATE_BLAS = """
from threadpoolctl import threadpool_info, threadpool_limits
from tabee.threads import single_blas

def threads():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

with single_blas():
    pass
import scipy.linalg
threadpool_limits(2)
before = threads()
with single_blas():
    assert threads() <= {1}, threadpool_info()
assert threads() == before
"""


def test_a_blas_that_loads_later_is_held_to_one_thread_too():
    subprocess.run([sys.executable, "-c", LATE_BLAS], check=True)


FORKED = """
import faulthandler, os, signal, sys, threading, time
from unittest import mock
import numpy as np, pandas as pd, torch
from sklearn.cluster import KMeans
import tabee
from tabee import threads
from tabee.api.reporting import inner
from tabee.probing import prediction

rng, group = np.random.default_rng(0), np.arange(600) % 3
vectors = np.eye(64)[group] * 20 + rng.normal(size=(600, 64))
table = pd.DataFrame({"group": group, "size": group + rng.normal(size=600), "tags": [["a"]] * 600})
table.to_json("table.jsonl", orient="records", lines=True)
tensor, models = torch.tensor(vectors).bfloat16(), {"all": vectors, "part": vectors[:, 2:]}

def results():
    found = tabee.explain("table.jsonl", tensor, k=3)
    found.to_html(), found.plot()
    yield inner(found).map().xy.tolist()
    yield found.drift(table, vectors + 1).to_html()
    yield tabee.explain(table, vectors, clustering=KMeans(), k=3).labels.tolist()
    yield tabee.audit(table, vectors, target="size").to_html()
    for learner in (prediction.learner_name(), "Gradient boosting"):
        with mock.patch.object(prediction, "learner_name", lambda *_: learner):
            yield tabee.compare(table, models, target="group", k=3).to_html()

def hold_lock():
    with threads._lock:
        held.set()
        time.sleep(0.5)

expected, held = list(results()), threading.Event()
KMeans(3).fit(vectors)  # the user's own work, which starts OpenMP's pool
threading.Thread(target=hold_lock).start()
held.wait()
if child := os.fork():
    sys.exit(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
faulthandler.register(signal.SIGALRM, chain=True)
signal.alarm(120)
assert list(results()) == expected
"""


def test_a_forked_child_gets_its_parents_results_and_ends_cleanly(tmp_path):
    pools = {"OMP_NUM_THREADS": "2", "RAYON_NUM_THREADS": "2"}
    subprocess.run([sys.executable, "-c", FORKED], check=True, cwd=tmp_path, env=os.environ | pools)
