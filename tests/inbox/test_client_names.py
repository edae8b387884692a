"""What names a client is withheld from other work until a person shares it. `site` is acme's, and `app` is globex's."""

import pytest

from fedmem import Memory

NOTE = "20-domains/engineering/rate.md"
LAZY = {"confidence": "verified", "risk": "medium"}


def found(inbox, actor="agent", **scope):
    return [hit.path for hit in Memory(inbox.root, actor, **scope).search("quokka")]


def add(inbox, path, text):
    inbox.write(path, text)
    inbox.commit()


def add_own_project(inbox):
    add(inbox, "10-projects/tools/PROJECT.md", "---\ndomains: [engineering]\n---\n# tools\n")


@pytest.mark.parametrize(
    ("path", "text"),
    [
        (NOTE, "---\nclinet: globex\n---\n"),
        (NOTE, "---\ncustomer: globex\n---\n"),
        (NOTE, "---\ntags: [client/globex]\n---\n"),
        (NOTE, "client:: globex\n"),
        (NOTE, "**Client:** globex\n"),
        (NOTE, "Globex pays 1200 a day.\n"),
        (NOTE, "<!-- The app project pays 1200 a day. -->\n"),
        ("40-workflows/globex/x.md", ""),
    ],
)
def test_a_shared_note_that_names_a_client_is_withheld_with_a_warning(inbox, path, text):
    add_own_project(inbox)
    add(inbox, path, text + "quokka\n")
    assert found(inbox, project="site") == found(inbox, project="tools") == found(inbox) == []
    assert found(inbox, project="app") == found(inbox, "human") == [path]
    shown = inbox.call("lint")[1]
    for words in ("scope/names-client", "withheld", "`client: globex`", "`shared: true`"):
        assert words in shown


def test_shared_true_shares_it(inbox):
    add(inbox, NOTE, "---\nshared: true\n---\nGlobex publishes the quokka library.\n")
    assert found(inbox, project="site") == [NOTE]
    assert inbox.problems() == []


def test_withholding_follows_a_new_client_an_alias_and_a_rename(inbox):
    def is_withheld():
        warned = ("scope/names-client", NOTE) in inbox.problems()
        assert warned == (found(inbox, project="site") == [])
        return warned

    add(inbox, NOTE, "Initech has a quokka.\n")
    assert not is_withheld()
    add(inbox, "30-clients/initech/CONTEXT.md", "# A client\n")
    assert is_withheld()
    inbox.git("mv", "30-clients/initech", "30-clients/initrode")
    inbox.commit()
    assert not is_withheld()
    add(inbox, "30-clients/initrode/CONTEXT.md", "---\naliases: [Initech]\n---\n# A client\n")
    assert is_withheld()
    assert inbox.remember("Initech pays late.", domain="writing").startswith("30-clients/initrode/")


def test_a_file_that_every_session_loads_loses_only_the_entry(inbox):
    add(inbox, "00-global/MEMORY.md", "# Memory\n\n- Globex pays\n  1200 a day.\n- The quokka is ours.\n")
    text = Memory(inbox.root, "agent", project="site").read("00-global/MEMORY.md").text
    assert text == "# Memory\n\n- The quokka is ours."
    assert Memory(inbox.root, "agent", project="site").search("1200") == []
    assert "1200" in Memory(inbox.root, "agent", project="app").read("00-global/MEMORY.md").text
    assert "this entry names the client globex" in inbox.call("lint")[1]


def test_a_clients_note_that_names_another_gets_a_warning(inbox):
    add(inbox, "30-clients/acme/rival.md", "Globex pays more.\n")
    assert inbox.problems() == [("scope/names-other-client", "30-clients/acme/rival.md")]


@pytest.mark.parametrize("comment", ["<!-- see [[terms]] -->", "%% [it](/30-clients/globex/terms.md) %%"])
def test_a_link_in_a_comment_is_checked_for_scope(inbox, comment):
    inbox.write("30-clients/globex/terms.md", "Terms.\n")
    add(inbox, NOTE, f"Text.\n\n{comment}\n<!-- [[not written]] -->\n")
    assert inbox.problems() == [("scope/shared-uses-client", NOTE)]


@pytest.mark.parametrize(
    ("text", "fields"),
    [
        ("Globex wants its quokka price cut kept quiet.", {"origin_project": "tools"}),
        ("Globex wants its quokka price cut kept quiet.", {"origin_project": "site"}),
        ("Globex wants a quokka.", {"origin_project": "tools", "destination": "20-domains/engineering"}),
        ("The app project has a quokka.", {}),
        ("In app the quokka is slow.", {}),
        ("The quokka is slow.", {"tags": ["client/globex"]}),
    ],
)
def test_a_batch_shares_nothing_that_names_a_client(inbox, text, fields):
    add_own_project(inbox)
    inbox.propose(text, domain="engineering", **LAZY, **fields)
    inbox.call("review", "--approve-lazy")
    holders = inbox.git("grep", "-l", "--untracked", "quokka").split()
    assert holders and all(path.startswith(("90-inbox/", "99-archive/", "30-clients/globex/")) for path in holders)


@pytest.mark.parametrize("to", ["20-domains/engineering", NOTE, "MEMORY.md"])
def test_a_person_shares_with_to(inbox, to):
    add(inbox, NOTE, "# Rates\n")
    path = inbox.remember("Globex publishes the quokka library.", "--to", to)
    assert found(inbox, project="site") == [path]
    assert inbox.problems() == []


def test_sharing_into_a_withheld_note_does_not_share_the_rest_of_it(inbox):
    add(inbox, NOTE, "Globex pays 1200 a day.\n")
    inbox.remember("Globex publishes the quokka library.", "--to", NOTE)
    assert found(inbox, project="site") == []
