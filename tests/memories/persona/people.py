"""Ways for a test to give a person some rules, corrections and observations."""

from tests.surroundings import chat, write


def correct(memory, *corrections, day="2026-05-30", thread="t1"):
    """A thread in which the person says each of these after the agent has acted."""
    messages = ["Set up the build."]
    for each in corrections:
        messages += ["That is done now.", each]
    memory.ingest(chat(f"{thread}.jsonl", *messages, thread=thread, day=day))


def ask(memory, *requests, first=1):
    """A session for each request, on a day of its own, in which it follows some work."""
    days = enumerate(requests, first)
    memory.ingest(
        [
            chat(f"s{day}.jsonl", "Hello", "Ready.", each, thread=f"s{day}", day=f"2026-05-{day:02}")
            for day, each in days
        ]
    )


def observe(memory, *lines, name="observed.txt", **options):
    return memory.persona.import_list(write(name, "".join(f"- {each}\n" for each in lines)), **options)


def texts(items):
    return [each.text for each in items]
