"""The models that can read a session: an agent's, run sealed, or the configured endpoint's."""

import threading
from pathlib import Path
from typing import NamedTuple

from lorepath.core.errors import InputError, ModelError
from lorepath.core.secrets.redaction import redact
from lorepath.hosts import sealed_run
from lorepath.hosts.home import Home
from lorepath.hosts.table import hosts
from lorepath.llm.distillation.instructions import SCHEMA
from lorepath.llm.distillation.request import Request
from lorepath.llm.endpoint import Endpoint, chosen
from lorepath.workspace.distill_state import FOLDER
from lorepath.workspace.settings import ModelSettings
from lorepath.workspace.user_folders import in_data_folder

ENDPOINT = "endpoint"
# Some agents wait out a rate limit for hours, and say nothing.
_AGENT_SECONDS = 300


class Model(NamedTuple):
    """One model. `name` is a host's, or `ENDPOINT`, and `title` is what a proposal names as its author."""

    name: str
    title: str
    endpoint: Endpoint | None = None
    provider: str | None = None
    """The only provider that the host may ask. The user can choose another while a run goes on."""

    def answer(self, request: Request, stop: threading.Event) -> str:
        if self.endpoint:
            messages = [{"role": "system", "content": request.instructions}, {"role": "user", "content": request.text}]
            return self.endpoint.complete(messages, schema=SCHEMA).text
        if self.provider and self.provider != present_provider(self.name):
            raise ModelError(f"{self.title} is no longer set to {self.provider}, which ran the session.")
        prompt = redact(f"{request.instructions}\n\n{request.text}\nNow reply with the JSON object.\n")
        seal = hosts()[self.name].sealed
        assert seal is not None
        return sealed_run.ask(self.name, self.title, seal, prompt, Path(in_data_folder(FOLDER)), _AGENT_SECONDS, stop)


def present_provider(agent: str) -> str | None:
    """Return the provider that a host which can have several would ask now, if that is known."""
    return provider(Home.current()) if (provider := hosts()[agent].provider) else None


def check_choice(name: str | None, settings: ModelSettings) -> None:
    """Raise unless the name is None, for each session's own agent, or is that of a model which can be asked."""
    if name == ENDPOINT:
        if chosen(settings, None, None) is None:
            raise ModelError("Distilling with the endpoint needs a model. Set [model] in config.toml.")
    elif name is not None:
        offered = ", ".join([*(each for each, host in hosts().items() if host.sealed), ENDPOINT])
        if name not in hosts():
            raise InputError(f"{name!r} is not an agent. Choose from {offered}.")
        if not hosts()[name].sealed:
            raise InputError(
                f"Lorepath knows no way to run {hosts()[name].title} without its tools, hooks and rule files, "
                f"so it is given no session. Choose from {offered}."
            )
        sealed_run.program_of(name, hosts()[name].title)
