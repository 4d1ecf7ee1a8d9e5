"""Texts of the kinds that a token count has to hold for."""

import random
import string
from pathlib import Path

import toktok

_PROSE = (
    "The client waits before it tries again, and gives up after the third failure.",
    "Nobody remembered why invoices were archived on Tuesdays.",
    "We considered a second database, but operating it would cost more than it saves.",
    "Après la migration, les commandes échouées sont rejouées pendant la nuit.",
)
_CHINESE = ("客户端在失败后最多重试三次。", "所有金额都以分为单位保存，不要使用浮点数。", "部署之前必须运行全部测试。")
_CODE = Path(string.__file__).read_text("utf-8").splitlines(keepends=True)

ALPHABETS = {
    "prose": [f"{each} " for each in _PROSE],
    "code": _CODE,
    "chinese": _CHINESE,
    "rare chinese": [chr(each) for each in range(0x4E00, 0x9FA5)],
    "korean": [chr(each) for each in range(0xAC00, 0xD7A3)],
    "hashes": "0123456789abcdef",
    "base64": string.ascii_letters + string.digits + "+/",
    "emoji": [chr(each) for each in range(0x1F300, 0x1F650)],
    "letters": string.ascii_lowercase,
    "capitals": string.ascii_uppercase,
    "punctuation": string.punctuation,
}


def sample(kind, length, seed=0):
    chooser, text = random.Random(seed), ""
    while len(text) < length:
        text += chooser.choice(ALPHABETS[kind])
    return text


def real_count(text):
    return toktok.batch_count([text], "o200k_base")[0]
