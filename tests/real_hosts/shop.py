"""The project that the hosts work in: a command that is easy to get wrong, a doc, two facts and three notes."""

MISTAKE, REPAIR = "./tea pour --fast", "./tea pour --quick"
LESSON = f'"unknown flag: --fast". What worked: `{REPAIR}`.'
FACT, QUESTION = "The aquarium is drained on Mondays.", "When is the aquarium drained?"
ALWAYS, ON_README = "The shop has no staging server.", "The manual is printed, so its lines stay short."
ON_ERROR = "The flags were renamed in spring."
DOC = "Invoices are numbered by year & month, as `ledger <n> 2>&1` shows."
# Long enough that a host might cut it, or put it in a file.
LONG_FACT = " ".join(
    f"Shelf {number} holds the jars of one estate, with their labels facing the door." for number in range(200)
)

_TEA = """#!/bin/sh
[ "$2" = --quick ] || { echo "unknown flag: $2" >&2; exit 2; }
echo Poured.
"""


SHOP = {"tea": _TEA, "README.md": f"# Shop\n\n## Invoices\n\n{DOC}\n"}
