"""Real child processes. They are forked, to save importing, so the parent must have no store open."""

import multiprocessing
import os

from tests.surroundings import write_lines

SOAK = os.environ.get("LOREPATH_SOAK") == "1"
"""The long form. It is read on import, before the fixtures clear the environment."""

forking = multiprocessing.get_context("spawn" if os.name == "nt" else "fork")  # Windows only imports this.
_PATIENCE_SECONDS = 900


def start(work, *arguments):
    child = forking.Process(target=work, args=arguments, daemon=True)
    child.start()
    return child


def exit_code(child):
    child.join(_PATIENCE_SECONDS)
    return child.exitcode


def answer_of(work):
    """What a function returns in a child, which may change its own limits and user."""
    receiving, sending = forking.Pipe(duplex=False)
    child = start(lambda: sending.send(work()))
    sending.close()
    answer = receiving.recv()
    assert exit_code(child) == 0
    return answer


def backlog(path, threads, turns):
    """A chat file in which thread N alone has the word `topicN`. Odd threads are from 2020, even ones from 2026."""
    return write_lines(
        path,
        (
            {
                "thread": f"t{thread}",
                "id": f"t{thread}m{turn}",
                "role": ("user", "assistant")[turn % 2],
                "content": f"Step {turn} of topic{thread} moves the invoices of batch {turn * 7}.",
                "timestamp": f"{('2026-05-31', '2020-01-01')[thread % 2]}T10:{turn // 60:02}:{turn % 60:02}Z",
            }
            for thread in range(threads)
            for turn in range(turns)
        ),
    )
