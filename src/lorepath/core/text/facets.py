"""Which facet of a persona a sentence is about, judged by its words."""

import re
from collections import Counter
from functools import cache

from lorepath.core.text.analysis import terms

_WORDS = {
    "communication": """answer apologise ask brief concise emoji english explain explanation language preamble
        reply respond response summary summarize tone verbose wording 回答 回复 中文 解释""",
    "coding_style": """abstraction annotation argument camelcase class comment const docstring error exception
        format function hint import indent interface lint method name naming parameter quote readable refactor
        return semicolon snakecase struct style tabs type variable 命名 注释 类型 风格 函数""",
    "stack": """bun cargo django docker dependency eslint fastapi framework golang java javascript jest library
        mypy mysql node npm package pip pnpm poetry postgres postgresql prettier pydantic pytest python react redis
        ruff rust sdk sqlite swift typescript uv vite vitest vue yarn zig 依赖 框架""",
    "workflow": """branch build changelog ci commit deploy issue merge plan pr push rebase release review run
        squash test verify 提交 测试 分支""",
    "environment": """bash directory editor env environment folder install linux machine macos os
        platform port shell terminal venv vim vscode windows wsl zsh 环境 目录""",
}
_AVERSION = re.compile(
    r"\b(?:never|avoid|do not|don['’]?t|must not|should not|stop|dislike|hate|no more)\b|不要|禁止|避免",
    re.IGNORECASE,
)


@cache
def _lexicon() -> dict[str, frozenset[str]]:
    return {facet: frozenset(terms(word)[0] for word in words.split()) for facet, words in _WORDS.items()}


def topics_of(text: str) -> list[str]:
    """Return the facet whose words the text uses most, and then any whose words it uses at least half as much."""
    used = set(terms(text))
    counts = Counter({facet: len(words & used) for facet, words in _lexicon().items()})
    most = max(counts.values())
    return [facet for facet, count in counts.most_common() if count and 2 * count >= most]


def is_aversion(text: str) -> bool:
    return _AVERSION.search(text) is not None


def facet_of(text: str) -> str:
    """Return the main facet of an observation, which is `workflow` if its words suggest none."""
    return next(iter(facets_of(text)), "workflow")


def facets_of(text: str) -> list[str]:
    """Return every facet of a text: its topics, and `anti_preferences` if it says what not to do."""
    return [*topics_of(text), "anti_preferences"] if is_aversion(text) else topics_of(text)
