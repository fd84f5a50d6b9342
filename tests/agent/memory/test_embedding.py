import subprocess
import sys

from longcall.memory.embedding import load_embedder

# onnxruntime aborts the process if Python shuts down around a thread that is inside it.
ENDS_WHILE_LOADING = """
import threading, time
import onnxruntime
from longcall.memory.embedding import load_embedder
from longcall.threads import in_daemon

def session(*args, load=onnxruntime.InferenceSession, **kwargs):
    loading.set()
    time.sleep(0.5)
    loaded = load(*args, **kwargs)
    print("loaded")
    return loaded

loading, onnxruntime.InferenceSession = threading.Event(), session
in_daemon(load_embedder)
loading.wait()
"""
ENDS_WHILE_DOWNLOADING = """
import threading
from longcall.memory import embedding
from longcall.threads import in_daemon

def fetch(*_):
    downloading.set()
    threading.Event().wait()

downloading, embedding.fetch = threading.Event(), fetch
in_daemon(embedding.load_embedder)
downloading.wait()
"""


def ended(program):
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, timeout=60)
    return done.returncode, done.stdout


def test_a_program_that_ends_while_the_model_loads_waits_for_it():
    assert load_embedder()
    assert ended(ENDS_WHILE_LOADING) == (0, "loaded\n")


def test_a_program_does_not_wait_for_the_download():
    assert ended(ENDS_WHILE_DOWNLOADING) == (0, "")
