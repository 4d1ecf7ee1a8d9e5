"""Large inputs with the shape of real ones: text with real word frequencies, and transcripts with fresh ids."""

import json
import random
import re
from collections import Counter
from itertools import accumulate, count
from pathlib import Path

from bench import corpus
from lorepath.core.text.english import STOP_WORDS

_UUID_START = re.compile(rb"[0-9a-f]{8}(?=-[0-9a-f]{4}-[0-9a-f]{4}-)")


class Prose:
    """Words drawn with the frequencies that they have in the real decision records and conversations."""

    def __init__(self, seed: int = 0) -> None:
        texts = [each.read_text("utf-8")[:60_000] for each in sorted((corpus.folder() / "adr").rglob("*.md"))]
        for source in sorted((corpus.folder() / "locomo").glob("*.jsonl")):
            texts += [json.loads(line)["content"] for line in source.read_text("utf-8").splitlines()]
        counts = Counter(word for text in texts for word in re.findall(r"\b[a-z]{1,20}\b", text.lower()))
        self._words, self._weights = list(counts), list(accumulate(counts.values()))
        self.random = random.Random(seed)

    def words(self, number: int) -> list[str]:
        return self.random.choices(self._words, cum_weights=self._weights, k=number)

    def line(self) -> str:
        return " ".join(self.words(self.random.randint(8, 32)))

    def query(self) -> str:
        """Two to eight words, at least one of which is not a stop word."""
        words = self.words(self.random.randint(2, 8))
        return " ".join(words) if without_stop_words(" ".join(words)) else self.query()


def without_stop_words(query: str) -> str:
    return " ".join(each for each in query.split() if each not in STOP_WORDS)


def write_chat(path: Path, prose: Prose, items: int) -> None:
    """Turns in threads of fifty, which is the most work for Lorepath's ranking."""
    with path.open("w", encoding="utf-8") as stream:
        for number in range(items):
            time = 1_700_000_000 + number * 60
            message = {"thread": f"t{number // 50}", "id": f"m{number}", "role": ("user", "assistant")[number % 2]}
            stream.write(json.dumps({**message, "content": prose.line(), "timestamp": time}) + "\n")


def write_transcripts(folder: Path, megabytes: int) -> int:
    """Copies of the real Claude Code sessions, each with its own ids. Returns the bytes written."""
    sources = sorted((corpus.folder() / "transcripts/claude-code").rglob("*.jsonl"))
    originals = [
        data for each in sources if len(data := each.read_bytes()) > 20_000 and b'"agentId"' not in data[:2000]
    ]
    written = 0
    for copy in count():
        (folder / str(copy)).mkdir(parents=True)
        for number, data in enumerate(originals):
            written += (folder / f"{copy}/{number}.jsonl").write_bytes(
                _UUID_START.sub(lambda match, copy=copy: b"%08x" % ((int(match[0], 16) + copy + 1) % (1 << 32)), data)
            )
            if written >= megabytes * 1_000_000:
                return written
    raise AssertionError
