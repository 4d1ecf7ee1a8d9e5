"""This module reads what is inside a Markdown block: its plain words, links, wiki links and paths."""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from typing import TYPE_CHECKING
from urllib.parse import unquote

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

# The inline parser is quadratic on some input, so it never sees more than this at once.
_WINDOW = 4000

_MARKUP = re.compile(r"[*_`\[<&\\~]")
# As each of a changelog's thousands of headings does. They need no parser.
_STARTS_WITH_BRACKETS = re.compile(
    r"(?:\[([\w .+-]++)\]\(https?://[\w/.@%+-]++\)|(\[[\w .+-]++\])(?!\())([\w ().,:-]*+)"
)
_CODE_SPAN = re.compile(r"(?<!`)(`{1,3})(?!`)(.{1,400}?)(?<!`)\1(?!`)", re.DOTALL)
_WIKI_LINK = re.compile(r"\[\[([^\[\]|\n]{1,200})(?:\|[^\[\]\n]{0,200})?\]\](?!\()")
_HREF = re.compile(r"""<a\s[^<>]{0,400}?href=["']([^"'<>]+)""", re.IGNORECASE)
_NOT_RELATIVE = re.compile(r"[a-z][a-z0-9+.-]*:|//|www\.", re.IGNORECASE)
# Other tags are more often a type's parameter or a placeholder, as in `List<T>`, and so are words.
_HTML_TAG = re.compile(
    r"</?(?:a|b|br|center|code|details|div|em|font|h\d|i|img|kbd|p|small|span|strong|su[bp]|summary|u)\b",
    re.IGNORECASE,
)

_PATH = re.compile(r"(?:\./)?(?P<path>[\w.@+/-]{2,200})(?::\d+(?:-\d+)?|#L\d+(?:-L?\d+)?)?")
_FILE_NAME = re.compile(
    r"""[\w.@+-]*\.(?:
        adoc|bash|bat|c|cc|cfg|clj|cmake|conf|cpp|cs|csproj|css|csv|dart|erl|exs?|go|gradle|graphql|h|hcl|hpp
        |hs|html|ini|ipynb|java|[cm]?[jt]sx?|json[c5l]?|kts?|lock|lua|md[cx]?|mk|mod|nix|php|properties|proto
        |ps1|pyi?|rb|rs|rst|scala|scss|sh|sql|svelte|swift|tf|tfvars|toml|txt|vue|xml|ya?ml|zig)
    |(?:Docker|Container|Gem|Jenkins|Just|Make|Proc|Rake)file|CODEOWNERS|LICEN[CS]E
    |\.(?:\w+ignore|\w+rc|env(?:\.\w+)?|editorconfig|gitattributes|mailmap|cursorrules)""",
    re.VERBOSE,
)
_NOT_A_PATH = re.compile(
    r"""[/@-] | .*(?://|\.\.\.) | [\d./-]+$                    # routes, packages, flags, dates
    | [\w.-]+\.(?:com|org|net|io|dev|ai)/ | .*@v?\d            # hosts, pinned versions
    | (?:application|text|image|audio|video|multipart)/[\w+.-]+(?<!\.py)$ | [A-Z]+/[A-Z\d.]+$
    | (?:Node|Next|Nuxt|Vue|React|Express|Three|D3)\.js$ | \.(?:[a-z]{1,4})(?<!env)$""",
    re.VERBOSE,
)


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    parser = MarkdownIt("commonmark").enable("strikethrough")
    parser.normalizeLink = lambda url: url  # type: ignore[method-assign]
    return parser


def _tokens(text: str, references: Mapping[str, str]) -> Iterator["Token"]:
    environment = {"references": _References(references)}
    start = 0
    while start < len(text):
        end = start + _WINDOW
        if end < len(text):
            end = text.rfind("\n", start, end) + 1 or end
        for inline in _parser().parseInline(text[start:end], environment):
            yield from inline.children or ()
        start = end


class _References:
    """This class holds link definitions in the shape in which markdown-it looks them up."""

    def __init__(self, targets: Mapping[str, str]) -> None:
        self._targets = targets

    def get(self, label: str, default: None = None) -> dict[str, str] | None:
        target = self._targets.get(label.casefold())
        return {"href": target, "title": ""} if target else default


def plain(text: str) -> str:
    """Return the words that a reader sees, on one line."""
    if _MARKUP.search(text):
        linked = "_" not in text and _STARTS_WITH_BRACKETS.fullmatch(text)
        text = (linked[1] or linked[2]) + linked[3] if linked else "".join(map(_words, _tokens(text, {})))
    return " ".join(text.split())


def _words(token: "Token") -> str:
    if token.type == "html_inline":
        return (" " if token.content.startswith("<br") else "") if _HTML_TAG.match(token.content) else token.content
    if token.type in ("softbreak", "hardbreak"):
        return " "
    return "" if token.type == "image" else token.content


def without_code(text: str) -> str:
    return _CODE_SPAN.sub(" ", text) if "`" in text else text


def links(text: str, references: Mapping[str, str]) -> Iterator[str]:
    """Yield the targets of relative links. Images are not links."""
    if "[" not in text and "href" not in text:
        return
    targets = [str(token.attrs["href"]) for token in _tokens(text, references) if token.type == "link_open"]
    for target in targets + _HREF.findall(without_code(text)):
        if target and not _NOT_RELATIVE.match(target):
            yield unquote(target)


def wiki_links(text: str) -> Iterator[str]:
    if "[[" in text:
        # Inside a table the bar is written `\|`.
        names = (name.removesuffix("\\").strip() for name in _WIKI_LINK.findall(without_code(text)))
        yield from filter(None, names)


def code_spans(text: str) -> list[str]:
    return [span.strip() for _, span in _CODE_SPAN.findall(text)]


def paths(text: str) -> Iterator[str]:
    """Yield the code spans that look like a relative path, without any line number."""
    for span in code_spans(text):
        match = _PATH.fullmatch(span.replace("\\", "/") if "." in span else span)
        path = match["path"] if match else ""
        if ("/" in path or _FILE_NAME.fullmatch(path)) and not _NOT_A_PATH.match(path):
            yield path


def unique(values: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(values))
