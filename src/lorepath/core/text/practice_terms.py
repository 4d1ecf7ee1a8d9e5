"""The terms of a request, in which all words for one practice of software work, in any language, become one term.

The lists only sharpen: a word that is in none of them is a term like any other, so every language has terms.
"""

import re
import unicodedata
from functools import cache, lru_cache

from lorepath.core.text.analysis import stem
from lorepath.core.text.english import CHAT_WORDS, FRAMING_WORDS, STOP_WORDS

# To name one of these is to ask for it, whatever the verb: "the changelog too", "did you lint?".
_CHORES = {
    "changelog": """changelog change_log release_notes releasenotes registro_de_alterações registro_de_cambios
        変更履歴 リリースノート 更新日志 变更日志 변경_로그""",
    "readme": "readme",
    "lint": "lint linter linting eslint ruff clippy リント 린트",
    "typecheck": "typecheck type_check mypy pyright tsc 型チェック 类型检查",
    "format": "formatter prettier gofmt 格式化",
}
# These are in all kinds of request, and it takes a second word to say what is wanted.
_PRACTICES = {
    "commit": "commit commite commitar commiter committe comitar コミット 提交 커밋 коммит закоммить",
    "push": "push pousse プッシュ 推送 푸시 запушь",
    "pr": "pr prs pull_request merge_request mr プルリク プルリクエスト",
    "branch": "branch worktree branche rama ramo ブランチ 分支 브랜치 ветка ветку ветке",
    "main": "main master trunk",
    "merge": "merge rebase squash マージ 合并 머지",
    "review": "review reviewer revisão revisar revisión revue レビュー 审查 리뷰 ревью",
    "test": "test pytest teste testes testar prueba pruebas テスト 测试 테스트 тест тесты",
    "build": "build compile ビルド 构建 编译 빌드",
    "docs": "doc docs document documentation documentação documentación doku ドキュメント 文档 문서 документацию",
    "comment": "comment docstring comentário comentarios commentaire kommentar コメント 注释 评论 주석 комментарии",
    "plan": "plan plano 計画 プラン 计划 계획 план",
    "todo": "todo todos ticket backlog チケット",
    "release": "release publish deploy リリース デプロイ 发布 部署 배포 релиз",
    "agent": "agent subagent agente エージェント",
    "short": "short shorter shorten concise curto corto breve kurz 簡潔 简洁 简短 кратко",
    "reply": "reply respond responda responde réponds antworte 回答 返信 回复 답변 отвечай",
}
# Verbs that take their meaning from what they govern.
_VERBS = {
    "make": """make create add open write update new fresh separate crie criar abra abrir adicione atualize nova
        novo crea abre añade actualiza nueva crée créer ouvre ajoute nouvelle erstelle aktualisiere
        作成 作 追加 更新 创建 添加 加 新建 создай добавь обнови""",
    "run": "run rerun execute rode rodar ejecuta lance lancer 実行 运行 запусти",
    "use": "use usa utilize utilise verwende nutze 使用 使 用 используй",
}
# What joins or softens a request, assents, or points at the matter in hand.
_FILLERS = """im ive id dont lets pls plz okay yea ya ah hm ensure seem maybe still well now change changes thing stuff
    file code current issue problem forgot told didnt havent
    o os as um uma de do da dos das em no na nos nas por para pra com que se e ou mas isso isto esse essa este esta eu
    você vc me meu ao já mais como é são está foi ser tem pode podemos vamos faça fazer favor sim não agora também
    depois então tudo obrigado continuar seguir
    el la los las un una del al y con lo es esto eso puedes haz sí ahora también gracias vale
    le les une des du au aux et à dans sur pour avec ce ça cette ces je tu il on nous vous est sont pas ne qui peux
    fais faire oui non merci stp aussi maintenant vas l d j c n qu
    der die das den dem ein eine einen und oder zu mit für auf ist ich du wir nicht bitte ja nein auch jetzt noch
    kannst mach weiter danke
    и в на с не что это как по я ты мы да нет давай пожалуйста теперь тоже ещё продолжай спасибо
    的 了 吗 呢 吧 把 请 你 我 们 是 在 和 也 都 就 再 这 那 个 下 一 好 要 不 帮 给 继续 可以 然后 现在 谢谢
    并 到 代码 用户
    願 続 進 下 確認 修正 対応 계속 해줘 주세요"""
# Phrases that only look like a listed word.
_FALSE_FRIENDS = {"": "todo_o todos_os todo_el todos_los de_novo make_sure make_sense"}
# Inflection is mostly at the end of a word, in languages that the stemmer does not know too.
_KEY_LETTERS, _HANGUL_LETTERS = 6, 2
_HAN = "\u3400-\u9fff"
_NOT_WORDS = re.compile(r"https?://\S+|(?<=\w)\.[a-z]{1,4}\b(?![./])|['’]")

CHORES, PRACTICES, VERBS = frozenset(_CHORES), frozenset({*_CHORES, *_PRACTICES}), frozenset(_VERBS)


def terms_of(request: str) -> list[str]:
    """Return the terms of a request in order, without fillers."""
    named, fillers = _terms_by_phrase(), _fillers()
    keys = [_key(word) for word in _word_pattern().findall(unicodedata.normalize("NFKC", _NOT_WORDS.sub("", request)))]
    terms, at = [], 0
    while at < len(keys):
        size = next((size for size in (3, 2) if tuple(keys[at : at + size]) in named), 1)
        if term := named.get(tuple(keys[at : at + size]), "" if keys[at] in fillers else keys[at][:_KEY_LETTERS]):
            terms.append(term)
        at += size
    return terms


@cache
def _word_pattern() -> re.Pattern[str]:
    """Return the pattern for a word.

    Chinese and Japanese are cut at listed words, and between them into twos. Hiragana is mostly grammar.
    """
    listed = " ".join((*_CHORES.values(), *_PRACTICES.values(), *_VERBS.values(), _FILLERS)).split()
    known = "|".join(sorted((word for word in listed if "\u3041" <= word[0] <= "\u9fff"), key=len, reverse=True))
    han, katakana, thai = rf"[{_HAN}](?:(?!{known})[{_HAN}])?", "[\u30a1-\u30ff]+", "[\u0e00-\u0eff]{1,4}"
    # Indic scripts write vowels as marks, which are no letters to `\w`.
    spaced = r"(?!\d)(?:[^\W_\u0e00-\u0eff\u3041-\u9fff]|[\u0900-\u0963\u0970-\u0dff])+"
    return re.compile("|".join((known, han, katakana, thai, spaced)))


@lru_cache(maxsize=20_000)
def _key(word: str) -> str:
    if "\uac00" <= word[0] <= "\ud7a3":
        return word[:_HANGUL_LETTERS]
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", word.casefold()))
    return stem(plain)


@cache
def _terms_by_phrase() -> dict[tuple[str, ...], str]:
    rows = (_CHORES | _PRACTICES | _VERBS | _FALSE_FRIENDS).items()
    return {tuple(map(_key, word.split("_"))): term for term, words in rows for word in words.split()}


@cache
def _fillers() -> frozenset[str]:
    return frozenset(map(_key, {*STOP_WORDS, *FRAMING_WORDS, *CHAT_WORDS, *_FILLERS.split()}))
