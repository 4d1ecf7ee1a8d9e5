"""Text without its accents. Index terms rest on this, so a change here means raising `analysis.VERSION`."""

import unicodedata

# Accents and invisible characters go, and letters that Unicode does not decompose become plain ones.
_FOLDS: dict[int, str | None] = dict.fromkeys([*range(0x300, 0x370), 0xAD, 0x200B, 0x200C, 0x200D, 0xFEFF])
_FOLDS.update(zip(map(ord, "øØłŁđĐıæœ"), [*"oOlLdDi", "ae", "oe"], strict=True))
# So do the vowel points of Hebrew and Arabic, which most writers leave out.
_FOLDS.update(dict.fromkeys([*range(0x5B0, 0x5BE), 0x5C1, 0x5C2, 0x640, *range(0x64B, 0x660), 0x670]))


def folded(text: str) -> str:
    """Return the text without accents. Russian's short i stays, because its endings are told apart by it."""
    apart = unicodedata.normalize("NFKD", text).replace("и\u0306", "й").replace("И\u0306", "Й")
    return unicodedata.normalize("NFC", apart.translate(_FOLDS))
