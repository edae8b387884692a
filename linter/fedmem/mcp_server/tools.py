"""The six tools. Their signatures and docstrings are what a model reads."""

from collections.abc import Callable, Sequence
from typing import Annotated

from mcp.server.mcpserver import Context
from pydantic import Field

from fedmem.errors import Refusal
from fedmem.guards.display import clean
from fedmem.inbox.propose import Draft, propose_many
from fedmem.recall import context, history, pack_list, rules, search
from fedmem.recall.budget import DEFAULT_BUDGET
from fedmem.recall.reader import Reader
from fedmem.vault.layout import name_key, slug
from fedmem.vault.suggestions import UNCLASSIFIED, choices

_PAGE_CHARACTERS = 40_000  # clients cut or refuse a much longer result


def offered(reader: Reader) -> list[str]:
    """The tools that every list in the committed settings allows to this scope."""
    settings, scope = reader.config["mcp"], reader.scope
    lists = [tools for name, tools in settings["clients"].items() if name_key(name) == scope.client]
    lists += [
        tools for name, tools in settings["domains"].items() if scope.domains is None or name_key(name) in scope.domains
    ]
    return [name for name in dict.fromkeys(settings["tools"]) if all(name in tools for tools in lists)]


def _one_of(field: str, description: str) -> object:
    return Field(description=description, json_schema_extra={"enum": list(choices(field))})


def _client_name(request: Context) -> str:
    """What the client calls itself. It cannot pass as the person."""
    parameters = request.session.client_params
    name = slug(parameters.client_info.name) if parameters else ""
    return "mcp" if name in ("", "human") else name


class Tools:
    """`open_reader` is called for each request, so that a new commit, or a narrower setting, holds at once."""

    def __init__(self, open_reader: Callable[[], Reader]) -> None:
        self._open_reader = open_reader

    def search(
        self,
        query: Annotated[str, Field(description="Plain words, a question or an identifier.")],
        limit: Annotated[int, Field(description="The most notes to return.")] = 10,
        types: Annotated[Sequence[str], Field(description="Only notes of these types, such as decision.")] = (),
        tags: Annotated[Sequence[str], Field(description="Only notes with these tags.")] = (),
    ) -> str:
        """Search the user's approved notes and decisions. Returns paths with snippets, best first."""
        return search.render(search.search(self._reader("search"), query, limit=limit, types=types, tags=tags))

    def read(
        self,
        path: Annotated[str, Field(description="Relative to the vault, as search or context shows it.")],
        offset: Annotated[int, Field(ge=0, description="Where to go on in a long note, in characters.")] = 0,
    ) -> str:
        """Read one note."""
        document = self._reader("read").read(path)
        end = offset + _PAGE_CHARACTERS
        more = f"\n\n[The note goes on: read it with offset {end}.]" if end < len(document.text) else ""
        return f"{document.source}\n\n{document.text[offset:end]}{more}"

    def context(
        self,
        pack: Annotated[str, Field(description="A pack's name. Leave it out to list the packs.")] = "",
        budget: Annotated[int, Field(description="The most tokens to return.")] = DEFAULT_BUDGET,
    ) -> str:
        """Load a context pack: the notes that the user chose for one kind of task."""
        reader = self._reader("context")
        if not pack:
            return pack_list.render_packs(pack_list.list_packs(reader))
        return context.assemble(reader, pack, budget=budget).text

    def rules(self) -> str:
        """The rules in force for this project, with approved overrides applied."""
        return rules.render(rules.effective_rules(self._reader("rules")))

    def history(self, id: Annotated[str, Field(description="A decision's id or path.")]) -> str:
        """Show what a decision replaced and what replaced it, oldest first."""
        return history.render(history.chain(self._reader("history"), id))

    def propose(
        self,
        request: Context,
        text: Annotated[str, Field(description="One lasting statement, clear without this conversation.")],
        type: Annotated[str, _one_of("type", "What it is.")] = UNCLASSIFIED["type"],
        confidence: Annotated[str, _one_of("confidence", "Verified only if checked.")] = UNCLASSIFIED["confidence"],
        risk: Annotated[str, _one_of("risk", "The harm if it is wrong.")] = UNCLASSIFIED["risk"],
        domain: Annotated[str, Field(description="The domain that it belongs to, if any.")] = "",
        supersedes: Annotated[Sequence[str], Field(description="The ids of decisions that it replaces.")] = (),
        tool: Annotated[str, Field(description="For a tool_pattern, the tool. The text is the symptom.")] = "",
        fix: Annotated[str, Field(description="For a tool_pattern, what mends it.")] = "",
    ) -> str:
        """Suggest something to remember. It waits in the inbox for the user's review. Never include a secret."""
        reader = self._reader("propose")
        scope, agent = reader.scope, _client_name(request)
        draft = Draft(text, agent, type, confidence, risk, domain=domain, supersedes=supersedes, tool=tool, fix=fix)
        draft = draft._replace(
            runtime=agent, origin_project=scope.project, client=None if scope.project else scope.client
        )
        (proposed,) = propose_many(reader.vault, [draft])
        return clean(proposed.message)

    def _reader(self, tool: str) -> Reader:
        reader = self._open_reader()
        if tool not in offered(reader):
            raise Refusal(f"the vault's settings no longer offer `{tool}` here")
        return reader
