"""PowerShell's own spellings, put so that the parser of Bash reads them. The result is still valid PowerShell.

Most hosts give their shell one name on every system, so a command is known by its text and not by its tool.
"""

import re

VARIABLE = "$env:"
"""The start of `$env:NAME='value'`, which is parsed as a word of its own, in the place of Bash's `export`."""
# A cmdlet's verb says whether it changes anything.
LOOKS = (
    r"(?i:(?:Get|Test|Select|Where|Sort|Measure|Format|Resolve|Compare|ConvertFrom|ConvertTo|Write)-\w+"
    r"|Out-(?:String|Host|Null)|Start-Sleep|dir|gc|gci|sls|findstr|where(?:\.exe)?)"
)
SHOWS_TEXT = r"(?i:Get-Content|Select-String|gc|sls|findstr)"
INERT = frozenset({"Write-Output", "Write-Host", "Get-ChildItem", "Get-Location"})
WRITERS = ("Set-Content", "Add-Content", "Out-File")

_HERE_STRING = re.compile(r"""@(['"])\r?\n\s*+([^\r\n]*+).*?\n\1@""", re.DOTALL)
_STARTS_STEP = r"(?m)((?:^|[;&({])[ \t]*)"
_MOVE = re.compile(rf"{_STARTS_STEP}(?i:(?:Set|Push)-Location(?: +-(?:Literal)?Path)?)(?= )")
_ASSIGNMENT = re.compile(rf"{_STARTS_STEP}\$(?i:env):(\w+) *= *")
# A word that is a path from a drive or from `.\`, or else one in which no backslash could be an escape of Bash's.
_PATH = re.compile(
    r"""(?<![^\s=(])(?:"(?:[A-Za-z]:|\.\.?)\\[^"\n:]*"|'(?:[A-Za-z]:|\.\.?)\\[^'\n:]*'"""
    r"""|(?:[A-Za-z]:|\.\.?)\\[\w.*\\-]*|[\w.-]+(?:\\[\w*][\w.*-]*)+\\?)(?![^\s;|)])"""
)
_PATH_OR_TEXT = re.compile(rf"""({_PATH.pattern})|"(?:[^"\\]|\\.)*+"|'[^']*+'""", re.DOTALL)


def respelled(command: str) -> str:
    """Return a command with `cd`, forward slashes, no continued lines, and of a here-string only its first line."""
    command = _HERE_STRING.sub(lambda found: _quoted(found[2]), command)
    command = re.sub(r" `\r?\n", " ", command)
    command = _ASSIGNMENT.sub(rf"\1{VARIABLE} \2=", _MOVE.sub(r"\1cd", command))
    if "\\" not in command:
        return command
    return _PATH_OR_TEXT.sub(lambda found: found[0].replace("\\", "/") if found[1] else found[0], command)


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '\\"') + '"' if "'" in text else f"'{text}'"
