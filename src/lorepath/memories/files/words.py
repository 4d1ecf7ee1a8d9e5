"""The terms by which a file is indexed, and how well they match a query."""

import re
from collections import Counter
from collections.abc import Container, Mapping, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from lorepath.core.text.analysis import query_terms, stem, term_counts, terms
from lorepath.core.text.prompts import subject_terms
from lorepath.search import bm25, tuning
from lorepath.store.file_words import FileWords, ListedFile, Postings

_IN_PATH = " "
"""This prefix marks the terms of a file's path. No term of a text has it."""
_WORD = re.compile(r"\w+(?:-\w+)*")
_LETTERS = re.compile(r"[^\W\d_]+")
_EXTENSION = re.compile(r"(?<=\w\.)[a-z]{1,4}\b(?!\.?[\w(])")
# Longer ones are keys, hashes and encoded data.
_WORD_CHARS = 80
_QUERY_CHARS, _QUERY_TERMS = 4000, 96


def text_terms(text: str) -> Counter[str]:
    """Count the terms of a source file's words."""
    return term_counts(" ".join([word for word in _WORD.findall(text) if len(word) <= _WORD_CHARS]))


def path_terms(path: str) -> dict[str, int]:
    return {_IN_PATH + term: 1 for term in terms(path)}


class WordMatches:
    """The scores of each file's text and path for a query. A text of average length with every word scores about 1."""

    def __init__(self, index: FileWords, unlisted: Sequence[ListedFile], query: str) -> None:
        """`unlisted` are files that the index lacks. They follow its own, and are matched by their paths alone."""
        self._query = query = query[:_QUERY_CHARS]
        self.files = [*index.files, *unlisted]
        # The extension in `utils.py` is a part of that name, and alone it says nothing of any other file.
        extensions = set(terms(" ".join(_EXTENSION.findall(query)))) - set(terms(_EXTENSION.sub("", query)))
        self.asked = dict([each for each in query_terms(query).items() if each[0] not in extensions][:_QUERY_TERMS])
        self._subject = set(subject_terms(query)) & self.asked.keys()
        # "row group" also asks for `rowGroup`, where there is such a name.
        joined = [stem(first + second) for first, second in pairwise(_LETTERS.findall(query)[:_QUERY_TERMS])]
        wanted = dict.fromkeys(joined, tuning.JOINED_WORDS) | self.asked
        found = index.postings([*wanted, *(_IN_PATH + term for term in wanted)])
        for position, file in enumerate(unlisted, len(index.files)):
            for term in (each for each in path_terms(file.path) if each.removeprefix(_IN_PATH) in wanted):
                files = np.append(found[term].files if term in found else np.zeros(0, np.intp), position)
                found[term] = Postings(files, np.ones(len(files), np.float32))
        self._in_text = {term: found[term] for term in wanted if term in found}
        self._in_path = {term: found[_IN_PATH + term] for term in wanted if _IN_PATH + term in found}
        weights = {t: w for t, w in wanted.items() if t in self.asked or t in self._in_text or t in self._in_path}
        lengths = np.array([file.length for file in self.files], np.float32)
        texts = int(np.count_nonzero(lengths))
        self.text = _scores(self._in_text, weights, texts, bm25.relative_lengths(lengths, texts))
        self.path = _scores(self._in_path, weights, len(self.files), np.ones(len(self.files)))

    def could_be_meant(self) -> NDArray[np.bool_]:
        """Mark the files that the query could be about. One about process, such as "open a PR", needs their names."""
        steering = sum(weight == 1 for term, weight in self.asked.items() if term not in self._subject)
        if self._subject and steering < tuning.PROCESS_WORDS * len(self._subject):
            return np.ones(len(self.files), bool)
        needed = self._subject or self.asked.keys()
        having = [self._in_path[term].files for term in needed if term in self._in_path]
        return np.asarray(
            np.bincount(np.concatenate([*having, np.zeros(0, np.intp)]), minlength=len(self.files)) == len(needed)
        )

    def words_in(self, position: int) -> tuple[list[str], list[str]]:
        """Return the query's words that a file's path has, and the others that its text has, the rarest first."""
        in_path = self._words(self._in_path, self.asked, position)
        in_text = self._words(self._in_text, self._subject, position)
        in_text = in_text if in_path or in_text else self._words(self._in_text, self.asked, position)
        return in_path, [word for word in in_text if word not in in_path]

    def _words(self, postings: Mapping[str, Postings], among: Container[str], position: int) -> list[str]:
        had = {term: len(each.files) for term, each in postings.items() if term in among and position in each.files}
        words = {whole[-1]: word for word in reversed(_WORD.findall(self._query)) if (whole := terms(word))}
        return [words[term] for term in sorted(had, key=lambda term: had[term] / self.asked[term]) if term in words]


def _scores(
    postings: Mapping[str, Postings], asked: Mapping[str, float], documents: int, lengths: NDArray[np.floating]
) -> NDArray[np.float64]:
    """Return each file's BM25 score as a share of a full match. A term that no file has counts as a rare one."""
    having = {term: len(each.files) for term, each in postings.items()}
    documents += tuning.FILE_BACKGROUND
    weights = {term: weight * bm25.idf(documents, having.get(term) or 1) for term, weight in asked.items()}
    found = ((weights[term], each.files, each.counts) for term, each in postings.items())
    return bm25.scores(found, lengths, tuning.FILE_K1, tuning.FILE_B) / bm25.full_score(weights.values())
