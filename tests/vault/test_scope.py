"""Building a ScopeIndex, and the scopes that it gives."""

import json

import pytest

from fedmem.errors import FedmemError
from fedmem.vault.cache import Cache
from fedmem.vault.config import load_config
from fedmem.vault.note import Note
from fedmem.vault.scope import Ownership, ScopeIndex
from fedmem.vault.snapshot import WorkingTree, walk
from tests.support import AGENT, Folder

SETTINGS = b'format = 1\n[scope.places]\n"meetings/**" = "client:globex"\n'
FILES = {
    "10-projects/Web Site/PROJECT.md": "---\nclient: Acme Corp\ndomains: [engineering]\n---\n",
    "10-projects/joint/PROJECT.md": "---\nclients: [Acme Corp, globex]\n---\n",
    "10-projects/split/PROJECT.md": "---\nclient: Acme Corp\n---\n",
    "10-projects/split/project_context.md": "---\nclient: globex\n---\n",
    "10-projects/broken/PROJECT.md": "---\nclient: [globex\n---\n",
    "10-projects/hobby/notes.md": "A project with no PROJECT.md.\n",
    "20-domains/engineering/README.md": "# Engineering\n",
    "30-clients/Acme Corp/README.md": "# Acme\n",
    "30-clients/globex/README.md": "# Globex\n",
}


@pytest.fixture(params=["snapshot", "disk", "stored"])
def scope_index(request, tmp_path):
    """The same vault's index, built in each of the three ways."""
    folder = Folder(tmp_path)
    for path, text in FILES.items():
        folder.write(path, text)
    config = load_config(SETTINGS, Cache(None))
    if request.param == "disk":
        return ScopeIndex.from_disk(folder.root, config)
    built = ScopeIndex.from_snapshot(WorkingTree(folder.root, walk(folder.root, ())), config)
    if request.param == "stored":
        return ScopeIndex.from_dict(json.loads(json.dumps(built.to_dict())))
    return built


def test_a_name_is_found_under_any_spelling(scope_index):
    assert scope_index.folder_names("project") == ["Web Site", "broken", "hobby", "joint", "split"]
    for spelling in ("acme_corp", "[[Acme Corp|Acme]]", "[[30-clients/Acme Corp/README]]"):
        assert scope_index.folder_name("client", spelling) == "Acme Corp"
    with pytest.raises(FedmemError, match="there is no client `initech`"):
        scope_index.folder_name("client", "initech")


def test_a_project_has_the_client_and_domains_that_its_file_names(scope_index):
    assert scope_index.clients_of("Web Site") == {"acme-corp"}
    assert scope_index.domains_of("Web Site") == {"engineering"}
    assert scope_index.clients_of("hobby") == set()
    scope = scope_index.scope("web_site")
    assert (scope.project, scope.client, scope.domains) == ("web-site", "acme-corp", {"engineering"})


@pytest.mark.parametrize("project", ["joint", "split", "broken"])
@pytest.mark.parametrize("client", [None, "globex"])
def test_a_project_with_two_clients_or_an_unreadable_file_has_no_scope(scope_index, project, client):
    with pytest.raises(FedmemError, match=f"the client of project {project}"):
        scope_index.scope(project, client)


def test_neither_client_sees_a_project_that_names_both(scope_index):
    ownership = scope_index.ownership_of(Note("10-projects/joint/plan.md", "# Plan\n"))
    assert ownership.clients == {"acme-corp", "globex"}
    assert scope_index.scope(client="acme-corp").projects == {"web-site"}
    for client in ownership.clients:
        assert not scope_index.scope(client=client).sees(ownership)


def test_a_note_outside_the_standard_folders_is_seen_only_if_the_settings_cover_it(scope_index):
    meeting = scope_index.ownership_of(Note("meetings/may.md", "# May\n"))
    assert meeting == Ownership(clients={"globex"}, projects=set(), domains=set())
    scope = scope_index.scope(client="globex")
    assert scope.sees(meeting)
    assert not scope.sees(scope_index.ownership_of(Note("drafts/may.md", "# May\n")))


def test_an_agent_that_searches_a_project_with_two_clients_is_shown_neither_clients_notes(vault):
    vault.write("30-clients/acme/rates.md", "# Rates\n\nThe invoice total is 111.\n")
    vault.write("30-clients/globex/rates.md", "# Rates\n\nThe invoice total is 222.\n")
    vault.commit()
    found = vault.json("search", "invoice", "--project", "site", env=AGENT)["results"]
    assert [result["path"] for result in found] == ["30-clients/acme/rates.md"]

    vault.write("10-projects/site/PROJECT.md", "---\nclients: [acme, globex]\n---\n# site\n")
    vault.commit()
    refused = vault.fedmem("search", "invoice", "--project", "site", env=AGENT)
    assert (refused.returncode, refused.stdout) == (2, "")
    assert "the client of project site" in refused.stderr
