"""The user's consent to distilling in the background: what they agree to, and the switch."""

from lorepath.core.arguments import at_least_one
from lorepath.core.errors import InputError, StoreError
from lorepath.hosts.table import host_named
from lorepath.llm.distillation.models import ENDPOINT, check_choice
from lorepath.llm.endpoint import host_of
from lorepath.workspace import distill_state
from lorepath.workspace.caller import Caller
from lorepath.workspace.distill_state import DistillStatus


def terms(caller: Caller, agent: str | None, daily: int | None) -> str:
    """Return what is sent, to whom and how often, and whose quota that spends."""
    check_choice(agent, caller.settings.model)
    if agent == ENDPOINT:
        model = caller.settings.model
        reader, quota = (
            f"{model.name} at {host_of(model.base_url)}, whichever agent held it",
            "your key for that endpoint",
        )
    elif agent:
        title = host_named(agent).title
        reader, quota = f"{title}, whichever agent held it", f"the account that {title} is signed in to"
    else:
        reader, quota = "the agent that held it", "the account that this agent is signed in to"
    cap = _cap(caller, daily)
    return (
        f"In all your projects, each finished session that no model has read will be sent, shortened and redacted, to "
        f"{reader}. That spends your own quota or money, on {quota}: at most {cap} session{'s' * (cap > 1)} "
        "in 24 hours, the latest first, at about 5,000 tokens for a usual one and 20,000 for the longest."
    )


def switch(caller: Caller, on: bool, agent: str | None, daily: int | None) -> DistillStatus:
    if on and caller.origin != "human":
        raise InputError("Only the user can turn distilling on, with `lorepath distill on`.")
    check_choice(agent, caller.settings.model)
    if not distill_state.switch(caller.now(), on, agent, _cap(caller, daily)):
        raise StoreError("That could not be saved. Check the permissions of Lorepath's data folder.")
    return distill_state.status(caller.now())


def _cap(caller: Caller, daily: int | None) -> int:
    return distill_state.status(caller.now()).daily_sessions if daily is None else at_least_one("daily_sessions", daily)
