"""Scopes: the stored form of a namespace's owner and project.

A project's memory is shared by everyone who uses the store. What is learned about a person is theirs,
within one project or across all of them.
"""


def user_scope(owner: str) -> str:
    return f"~{owner}"


def personal_scope(project: str, owner: str) -> str:
    return f"{project}~{owner}"


def project_of(scope: str) -> str | None:
    """Return the project's key, or None for a user's own scope."""
    return scope.partition("~")[0] or None


def is_owner(speaker: str | None, owner: str) -> bool:
    """Return whether the speaker is the owner. An unnamed person in the owner's own transcripts is the owner."""
    return (speaker or owner).casefold() in (owner.casefold(), "user", "me")
