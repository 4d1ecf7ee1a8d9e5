"""This module converts reStructuredText and AsciiDoc to Markdown line for line, so spans point into the source.

Only what carries structure is converted: headings, fields, lists, code and links. docutils would lose the lines.
"""

import posixpath
import re

_RULE = re.compile(r"([=\-~^\"'`#*+.:_])\1{2,}")
_CODE_INDENT = "    "
_Rules = tuple[tuple[re.Pattern[str], str], ...]


def _compiled(*rules: tuple[str, str]) -> _Rules:
    return tuple((re.compile(pattern), replacement) for pattern, replacement in rules)


_RST_CODE = re.compile(
    r"\s*\.\. (?:code|code-block|sourcecode|math|toctree|raw|uml|graphviz|mermaid)::|(?!\s*\.\. ).*::$"
)
_RST_COMMENT = re.compile(r"\s*\.\.(?: (?![\w-]+::|[\[_|])|$)")
_RST = _compiled(
    (r"^\s*\.\. (?:_.*|[\w-]+::\s*$|(?:code|code-block|sourcecode|image|figure|include|contents)::.*)", ""),
    (r"^\s*\.\. [\w-]+:: ", ""),
    (r"^ {0,3}:([^\W\d][\w -]{0,40}):(?:\s+|$)", r"- **\1:** "),
    (r"^(\s*)#\. ", r"\g<1>1. "),
    (r"(?<=\S)::$", ":"),
    (r"\s*::$", ""),
    (r":doc:`([^`<>]{1,200}?) ?<([^`<>]{1,200})>`", r"[\1](\2.rst)"),
    (r":doc:`([^`<>]{1,200})`", r"[\1](\1.rst)"),
    (r"`([^`<>]{1,200}?) ?<([^`<>]{1,400})>`__?", r"[\1](\2)"),
    (r":ref:`([^`<>]{1,200}?)(?: ?<[^`<>]{1,200}>)?`", r"\1"),
    (r"(?::[a-z]{1,20}){1,2}:(?=`)", ""),
    (r"``", "`"),
)
_ADOC_FENCE = re.compile(r"-{4,}|\.{4,}|/{4,}|```\w*")
_ADOC = _compiled(
    (r"^(?://.*|\[[^\]]*\]+|[=_*]{4,}|\|={3,}|--|\+|(?:ifn?def|endif|include|image|toc)::.*)$", ""),
    (r"^:(?:rev)?date: +", "- **Date:** "),
    (r"^:(?:adr[-_])?((?i:status|supersedes|superseded[-_]by|deciders)): +", r"- **\1:** "),
    (r"^:[\w!-]+:(?: .*)?$", ""),
    (r"(?<![\w*])\*(?=[^\s*])([^*]{1,200}?)(?<=\S)\*(?![\w*])", r"**\1**"),
    (r"^\*{2,5} ", "  * "),
    (r"^\. ", "1. "),
    (r"^\.{2,5} ", "   1. "),
    (r"^\.(\w.*)", r"**\1**"),
    (r"^\**([^\s*:][^*:]{0,80}?)\**::(?:\s+|$)", r"**\1:** "),
    (r"^h?\| ?\**([^|*]{1,40}?)\** *\| ?([^|]+)$", r"- **\1:** \2"),
    (r"\b(?:link:|xref:|(?=https?://))([^\s\[\]]{1,400})\[([^\[\]]{0,200})\]", r"[\2](\1)"),
    (r"<<([^<>,#]{1,200}?)(?:\.adoc)?#[^<>,]{0,200}(?:, ?([^<>]{1,200}))?>>", r"[\2](\1.adoc)"),
    (r"\[\]\(([^()]{1,400})\)", r"[\1](\1)"),
    (r" \+$", ""),
)


def as_markdown(name: str, text: str) -> str:
    """Return a file's text as Markdown, going by its ending. Any other text is given back as it is."""
    convert = {".rst": _from_rst, ".adoc": _from_asciidoc, ".asciidoc": _from_asciidoc}.get(
        posixpath.splitext(name)[1].lower()
    )
    return "\n".join(convert([line.rstrip() for line in text.split("\n")])) if convert else text


def _rewritten(line: str, rules: _Rules) -> str:
    for pattern, replacement in rules:
        line = pattern.sub(replacement, line)
    return line


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _from_rst(lines: list[str]) -> list[str]:
    """Convert lines of reStructuredText. A heading's level is that of its style's first use."""
    result: list[str] = []
    styles: list[tuple[str, bool]] = []
    block: tuple[int, bool] | None = None  # The indent of what opened a block of code or a comment, and which it is.
    for at, line in enumerate(lines):
        above, below = lines[at - 1] if at else "", lines[at + 1] if at + 1 < len(lines) else ""
        if block and (not line or _indent(line) > block[0]):
            result.append(_CODE_INDENT + line if line and block[1] else "")
            continue
        is_code = bool(_RST_CODE.match(line))
        block = (_indent(line), is_code) if is_code or _RST_COMMENT.match(line) else None
        if _RULE.fullmatch(line) or (block and not is_code):
            result.append("")
        elif line and _RULE.fullmatch(below) and (not above or _RULE.fullmatch(above)):
            style = below[0], above == below and not (at > 1 and result[-2].startswith("#"))
            styles += [] if style in styles else [style]
            result.append(f"{'#' * min(styles.index(style) + 1, 6)} {_rewritten(line.strip(), _RST)}")
        elif not above and _indent(below) and re.fullmatch(r"[^\W\d][\w ]{0,40}", line):  # A definition.
            result.append(f"**{line}:**")
        else:
            result.append(_rewritten(line, _RST))
    return result


def _from_asciidoc(lines: list[str]) -> list[str]:
    result: list[str] = []
    fence = None
    for at, line in enumerate(lines):
        above, below = lines[at - 1] if at else "", lines[at + 1] if at + 1 < len(lines) else ""
        if fence:
            is_closed = line == fence
            result.append("" if fence[0] == "/" else "```" if is_closed else line)
            fence = None if is_closed else fence
        elif heading := re.match(r"(={1,6}) +(.*?)(?: =+)?$", line[:1000]):
            result.append(f"{'#' * len(heading[1])} {_rewritten(heading[2], _ADOC)}")
        elif _underlines(below, line):
            result.append(f"{'#' * ('=-~^+'.index(below[0]) + 1)} {line}")
        elif _underlines(line, above) and result[-1].startswith("#"):
            result.append("")
        elif _ADOC_FENCE.fullmatch(line):
            fence = "```" if line[0] == "`" else line
            result.append("" if line[0] == "/" else "```")
        else:
            result.append(_rewritten(line, _ADOC))
    return result


def _underlines(rule: str, title: str) -> bool:
    """Return whether a rule underlines an AsciiDoc title. The two are about as long, unlike a block's delimiter."""
    return bool(re.fullmatch(r"([=\-~^+])\1{2,}", rule)) and title[:1].isalnum() and abs(len(rule) - len(title)) <= 2
