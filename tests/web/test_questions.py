import queue
import threading

from separatrix.core.errors import InputError
from separatrix.core.progress import report_progress
from separatrix.web.jobs import Job
from separatrix.web.questions import QUESTIONS
from tests.web.tab import Tab


def ask(tab, question):
    return QUESTIONS[question](tab.run.problem, tab.run.settings, tab.run.steps)


def test_xor_with_no_hidden_layer_lacks_capacity():
    answer = ask(Tab("data=xor&hidden=0"), "diagnose")
    assert answer["title"] == "Verdict: capacity"
    question, short, _, basis = answer["rows"][0]
    assert (question, short, basis) == ("Represent", "no", "proof")


def test_the_seeds_that_succeed_are_the_last_bar():
    answer = ask(Tab("data=xor&hidden=2"), "seeds")
    counts = answer["histogram"]["counts"]
    assert sum(counts) == 1000
    assert 0 < counts[-1] < 1000
    assert answer["title"] == f"{counts[-1]} of 1,000 seeds succeed"


def test_the_perceptron_learns_whether_it_can_stop():
    tab = Tab("mode=perceptron&data=xor")
    assert ask(tab, "separate")["title"] == "It can never stop"
    tab.set(features=("xy",))
    assert ask(tab, "separate")["title"] == "It is not stuck for good"


def test_a_cancelled_job_ends_without_an_answer():
    messages, ended = queue.Queue(), threading.Event()

    def work():
        try:
            while not ended.wait(0.01):
                report_progress("still going")
        finally:
            ended.set()

    job = Job(work, messages.put)
    assert messages.get(timeout=30) == {"type": "progress", "text": "still going"}
    job.cancel()
    assert ended.wait(30)
    assert all(message["type"] == "progress" for message in list(messages.queue))


def test_a_refused_job_says_why():
    def work():
        raise InputError("too many rows")

    messages = queue.Queue()
    Job(work, messages.put)
    assert messages.get(timeout=30)["text"] == "too many rows"
