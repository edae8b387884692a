"""Whether a person or an agent is running this process."""

import os
from collections.abc import Mapping
from typing import NamedTuple

from fedmem.agents.model import all_profiles


def agent_variables() -> dict[str, str]:
    """Return the variables that mark an agent's shell, each with that agent's name. The first that is set decides."""
    variables = {}
    for name, profile in all_profiles().items():
        for variable in profile.shell_variables:
            variables[variable] = name
    # These belong to agents that fedmem can recognise, but has no file for.
    variables["ANTIGRAVITY_AGENT"] = "antigravity"
    variables["AI_AGENT"] = "agent"
    return variables


class Actor(NamedTuple):
    """A person or an agent."""

    is_agent: bool
    name: str  # "human", the agent's name, or "agent"
    evidence: str = ""  # the environment variable that showed which it is
    session: str = ""  # the id of the agent's conversation, if its shell has that


PERSON = Actor(is_agent=False, name="human")
AGENT = Actor(is_agent=True, name="agent")


def current_actor(environment: Mapping[str, str] = os.environ) -> Actor:
    """Return the actor that the environment shows. Only `fedmem.api` asks; all other code is given the answer."""
    stated = environment.get("FEDMEM_ACTOR", "").strip().lower()
    if stated == "human":
        return PERSON._replace(evidence="FEDMEM_ACTOR")
    for variable, name in agent_variables().items():
        if environment.get(variable):
            profile = all_profiles().get(name)
            session = environment.get(profile.session_variable, "") if profile else ""
            return Actor(is_agent=True, name=name, evidence=variable, session=session)
    if stated:
        return AGENT._replace(evidence="FEDMEM_ACTOR")
    return PERSON
