"""`fedmem graph`, with the real Graphiti on an embedded Kuzu store."""

import socket
from importlib.util import find_spec

import pytest

from tests.support import AGENT, decision

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not find_spec("kuzu"), reason="the graph extra is not installed")]

CHAIN = {"mysql": "2024-01-10", "postgres": "2025-02-01", "cockroach": "2026-03-01"}


@pytest.fixture
def vault(vault):
    previous = {}
    for name, day in CHAIN.items():
        text = decision(name, body=f"\nThe database engine is {name}. See [[backups]].\n", date=day, **previous)
        vault.write(f"70-decisions/{name}.md", text)
        previous = {"supersedes": name}
    vault.write("20-domains/engineering/backups.md", "Snapshots are taken nightly.\n")
    vault.write("20-domains/engineering/gossip.md", "Globex wants zeppelins.\n")
    vault.write("30-clients/acme/billing.md", "Invoices go out monthly.\n")
    vault.write("30-clients/globex/billing.md", "Invoices go out by zeppelin.\n")
    vault.commit()
    return vault


@pytest.fixture
def store(vault, tmp_path):
    done = vault.fedmem("graph", "export", tmp_path / "graph", "--project", "site")
    assert (done.returncode, done.stderr) == (0, "")
    return tmp_path / "graph"


def found(vault, store, *arguments):
    return [hit["path"] for hit in vault.json("graph", "search", store, *arguments)["results"]]


def test_a_chain_gives_the_decision_that_held_on_each_day(vault, store):
    for day, name in (("2024-06-01", "mysql"), ("2025-02-01", "postgres"), ("2026-12-01", "cockroach")):
        assert found(vault, store, "which database engine?", "--on", day) == [f"70-decisions/{name}.md"]
    assert found(vault, store, "database", "--on", "2023-01-01") == []
    assert found(vault, store, "it's a \"database') --") == ["70-decisions/cockroach.md"]


def test_owners_links_and_replacements_are_edges(store):
    import kuzu

    with kuzu.Database(store / "graph.kuzu") as database, kuzu.Connection(database) as connection:
        facts = {fact for [fact] in connection.execute("MATCH (e:RelatesToNode_) RETURN e.fact").get_all()}
    assert {"me decided mysql", "postgres supersedes mysql"} <= facts
    assert any(fact.startswith("mysql links to") for fact in facts)


@pytest.mark.parametrize("scope", [("--project", "site"), ()])
def test_the_store_holds_no_other_client_and_nothing_withdrawn(vault, store, scope):
    assert found(vault, store, "snapshots") == ["20-domains/engineering/backups.md"]
    vault.write("20-domains/engineering/backups.md", "---\nstatus: wrong\n---\nSnapshots are taken nightly.\n")
    vault.commit()
    assert vault.fedmem("graph", "export", store, *scope).returncode == 0
    assert found(vault, store, "snapshots zeppelin zeppelins") == []
    assert not any(b"zeppelin" in file.read_bytes() or b"nightly" in file.read_bytes() for file in store.iterdir())


def test_with_the_model_the_graph_is_searched_by_meaning(vault, model, store):
    assert found(vault, store, "how often do we bill customers?")[0] == "30-clients/acme/billing.md"


def test_what_is_refused(vault, tmp_path):
    with socket.socket() as closed:  # It is bound but does not listen, so a connection is refused.
        closed.bind(("127.0.0.1", 0))
        address = f"me:letmein@127.0.0.1:{closed.getsockname()[1]}"
        for arguments, env, message in [
            (("export", tmp_path / "graph"), AGENT, "only a person"),
            (("export", tmp_path / "graph", "--all"), None, "one scope"),
            (("export", vault.root / "graph"), None, "outside the vault"),
            (("search", tmp_path / "graph", "database"), None, "no graph"),
            (("export", f"bolt://{address}"), None, "could not be used"),
            (("export", f"falkor://{address}"), None, "could not be used"),
        ]:
            done = vault.fedmem("graph", *arguments, env=env)
            assert done.returncode and message in done.stderr and "letmein" not in done.stderr
