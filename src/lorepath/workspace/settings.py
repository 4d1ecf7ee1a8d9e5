"""The user's own configuration. Addresses and keys come from here and never from a repository."""

import getpass
import os
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from lorepath.core.errors import InputError, ReadError
from lorepath.workspace.user_folders import config_folder, data_folder


class ModelSettings(Struct, frozen=True, forbid_unknown_fields=True):
    """An OpenAI-compatible endpoint. No model is used until both `name` and `base_url` are given."""

    name: str = ""
    base_url: str = ""
    api_key_env: str = ""
    """The environment variable that holds the key. The key itself is never in a file of Lorepath's."""
    timeout_seconds: float = 60.0
    max_reply_tokens: Annotated[int, Meta(ge=1)] = 4096
    """The longest reply. A reasoning model spends part of this before it writes anything."""
    input_price: float = 0.0
    output_price: float = 0.0
    """The two prices are for a million tokens, and apply where the endpoint does not report what a call cost."""


class Settings(Struct, frozen=True, forbid_unknown_fields=True):
    """The user's `config.toml`, under their environment."""

    owner: str = ""
    emails: tuple[str, ...] = ()
    """The owner's commit addresses, besides the one that git is configured with."""
    store: str = ""
    model: ModelSettings = ModelSettings()
    languages: tuple[str, ...] = ()
    """The Snowball names of the languages that the user writes in and whose script does not tell them apart."""

    def __post_init__(self) -> None:
        if self.languages:
            from lorepath.core.text.analysis import languages

            if unknown := [each for each in self.languages if each not in languages()]:
                raise ValueError(f"`languages` has {unknown[0]!r}, which is none of {', '.join(languages())}")


def load_settings() -> Settings:
    """Return the settings: the environment over `config.toml` over the defaults."""
    settings = _read(config_folder() / "config.toml")
    model = msgspec.structs.replace(
        settings.model,
        name=os.environ.get("LOREPATH_MODEL") or settings.model.name,
        base_url=os.environ.get("LOREPATH_MODEL_URL") or settings.model.base_url,
    )
    return msgspec.structs.replace(
        settings,
        model=model,
        owner=os.environ.get("LOREPATH_OWNER") or settings.owner or _login_name(),
        store=os.environ.get("LOREPATH_STORE") or settings.store or str(data_folder() / "memory.db"),
    )


def _read(path: Path) -> Settings:
    if not path.exists():
        return Settings()
    from lorepath.readers.decoding import read_text

    try:
        return msgspec.toml.decode(read_text(path), type=Settings)
    except (ReadError, msgspec.DecodeError, RecursionError) as error:
        cause = "it is nested too deeply" if isinstance(error, RecursionError) else error
        raise InputError(f"The settings in {path} cannot be used: {cause}. Correct that file.") from error


def _login_name() -> str:
    try:
        return getpass.getuser()
    except (ImportError, KeyError, OSError):  # Windows has no `pwd` to fall back on.
        return "user"
