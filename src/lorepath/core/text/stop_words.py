"""The words of a text that name no subject, in languages other than English.

One language's stop word is another's telling word, or a programmer's, so only the list of the text's own language
applies. These lists serve a new store. `search/own_wording.py` learns the same from a person's history.
"""

import re
from collections import Counter, defaultdict
from functools import cache, lru_cache

from stop_words import LANGUAGE_MAPPING, get_stop_words

from lorepath.core.text.english import ASSENT_WORDS, STOP_WORDS

# What the library's lists lack: assent, thanks, "go on", and the verbs with which people ask about the past.
_TALK = {
    "de": r"danke\w* bitte gut genau weiter\w* (?:ge)?mach(?:e|en|t)? entschied\w* beschloss\w* erinnerst weißt",
    "es": r"vale gracias favor dale adelante perfecto contin[uú]ar? decidi(?:mos|ó) recuerdas acuerdas hicimos",
    "fr": r"oui merci stp plaît accord parfait vas y allez continue[zr]? décidé souviens rappelles qu",
    "it": r"sì grazie favore perfetto vai avanti continua procedi deciso ricordi",
    "pt": r"sim obrigad[oa] favor valeu beleza perfeito continu(?:e|ar?) segu(?:e|ir) decidi(?:mos|u) lembra fizemos",
    "ru": r"ок ладно отлично давай\w* продолж\w* дальше реши[лт]\w* помни\w* с?делали насч[её]т поводу",
    "ko": r"네 응 뭘 (?:좋아|감사|고마|계속|진행|부탁|해줘|해주|주세|결정|기억|대해|했|뭐)\w*",
    "ja": "続け 続き 続行 進め お願い 了解 大丈夫 決め 決ま 覚え 何",
    "zh": "继续 接着 谢谢 多谢 好的 可以 没问题 为什么 什么 怎么样 怎么 如何 我们 关于 决定 还记得 记得 之前 当时 一下 "
    "的 了 吗 呢 吧 啊 嗯",
}
_KANA, _HAN = re.compile("[\u3041-\u30ff]"), re.compile("[\u3400-\u9fff]+")
# Japanese writes its grammar in hiragana.
_HIRAGANA = "[\u3041-\u309f]+"
# A word in code marks, a path or an identifier is a name, whatever it spells.
_WORD = re.compile(r"(?<![\w`./])(?:[^\W\d_]|[\u0900-\u0963])++(?![\w`/]|\.\w)")
_READ_CHARS = 4000
# The lists also hold nouns, such as the Portuguese for "state" and "value", and those are longer than this.
_SHORT_LETTERS = 4


@lru_cache(maxsize=64)
def without_stop_words(text: str) -> tuple[str, str]:
    """Return the text without its stop words, and those of them that could still be its subject."""
    if not text.isascii() and (_KANA.search(text) or _HAN.search(text)):
        return _without_unspaced(text), ""
    language, doubtful = language_of(text) or "en", []
    if language == "en":
        return text, ""

    def kept(found: re.Match[str]) -> str:
        word = found[0].lower()
        is_talk = _languages_of_word(word).get(language)
        if is_talk is False and len(word) > _SHORT_LETTERS:
            doubtful.append(word)
        return found[0] if is_talk is None else ""

    return _WORD.sub(kept, text), " ".join(doubtful)


def language_of(text: str) -> str | None:
    """Return the code of the language whose stop words the text uses most, or None if it shows none."""
    words = set(_WORD.findall(text[:_READ_CHARS].lower()))
    english = {each for each in words if each in STOP_WORDS or each in ASSENT_WORDS}
    if text.isascii() and sum(len(each) > 2 for each in english) > 1:
        return "en"  # Most prompts need no list to be read.
    votes: Counter[str] = Counter()
    for word in words:
        for language, is_talk in _languages_of_word(word).items():
            # Short words in plain letters are shared by many languages, and by programs: `pod`, `ci`, `os`.
            votes[language] += 1 if word in english else 5 if not word.isascii() else 3 if is_talk else 2
    language = max(sorted(votes), key=lambda each: (votes[each], each in _TALK), default="en")
    count = votes[language]
    is_clear = count > 2 * len(english) and (count > 4 or count == 3 * len(words))
    return language if is_clear else "en" if english else None


def _without_unspaced(text: str) -> str:
    if _KANA.search(text):
        return re.sub("|".join((*_TALK["ja"].split(), _HIRAGANA)), " ", text)
    # The library's Chinese stop words are single characters, which are parts of telling words too.
    characters = set(get_stop_words("zh"))
    rest = re.sub("|".join(_TALK["zh"].split()), " ", text)
    return _HAN.sub(lambda run: "" if len(run[0]) == 1 and run[0] in characters | {"请"} else run[0], rest)


@lru_cache(maxsize=20_000)
def _languages_of_word(word: str) -> dict[str, bool]:
    """Return the languages in which the word says nothing, each with whether that is by `_TALK`."""
    talk = (language for language, words in _TALK.items() if re.fullmatch(words.replace(" ", "|"), word))
    return dict.fromkeys(_languages_by_word().get(word, ()), False) | dict.fromkeys(talk, True)


@cache
def _languages_by_word() -> dict[str, list[str]]:
    found = defaultdict(list)
    for language in sorted(LANGUAGE_MAPPING.keys() - {"en", "ja", "zh"}):
        for word in get_stop_words(language):
            found[word].append(language)
    return found
