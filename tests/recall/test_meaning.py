"""Search by meaning, with the real model."""

import shutil
import sqlite3
from contextlib import closing

import pytest

from fedmem import Memory
from fedmem.api.embeddings import install_embeddings
from fedmem.index.embedding_model import load_model
from tests.support import AGENT, decision

pytestmark = pytest.mark.slow

SHARED = "20-domains/engineering"
POSTGRES = f"{SHARED}/storage.md"
NOTES = {
    POSTGRES: "We moved the site to Postgres 16.\n",
    f"{SHARED}/fridays.md": "Nobody deploys on a Friday afternoon.\n",
    f"{SHARED}/retries.md": "Set `retry_limit` to five for the mail queue.\n",
    f"{SHARED}/attempts.md": "A failed job is attempted three more times.\n",
    f"{SHARED}/mixed.md": "# Odds\n\n- Lunch is at noon.\n- Passwords are hashed with Argon2id.\n- Logs are JSON.\n",
}


@pytest.fixture
def vault(vault, model):
    for path, text in NOTES.items():
        vault.write(path, text)
    vault.commit()
    return vault


def paths(vault, query, *options, env=None):
    return [hit["path"] for hit in vault.json("search", query, *options, env=env)["results"]]


def stored_vectors(vault, table="passages"):
    [file] = (vault.root / ".git/fedmem").glob("vectors-*.sqlite")
    with closing(sqlite3.connect(file)) as database:
        return dict(database.execute(f"SELECT key, data FROM {table}"))


def health(vault):
    return next(check for check in vault.json("status")["signs"] if check["name"] == "embeddings")


def test_a_note_that_shares_no_word_is_found_and_labelled(vault):
    first = vault.json("search", "database")["results"][0]
    assert (first["path"], first["labels"]) == (POSTGRES, ["similar in meaning"])
    assert vault.json("search", "Postgres")["results"][0]["labels"] == []


def test_one_bullet_among_others_is_found_and_shown(vault):
    first = vault.json("search", "what protects stored credentials?")["results"][0]
    assert first["path"] == f"{SHARED}/mixed.md"
    assert first["snippet"].startswith("- Passwords are hashed")


def test_phrases_and_identifiers_stay_exact(vault):
    assert paths(vault, '"the database"') == []
    assert paths(vault, "retry_limit") == [f"{SHARED}/retries.md"]
    assert paths(vault, "retry_count") == []
    assert paths(vault, "what is retry_limit set to?")[0] == f"{SHARED}/retries.md"


@pytest.mark.parametrize(
    ("note", "unrelated", "by_words"),
    [
        ("O gato dorme no sofá da sala durante a tarde.", "qual banco de dados usamos?", "gato"),
        ("고양이는 거실 소파에서 잠을 잡니다.", "어떤 데이터베이스를 사용합니까", "고양이"),
        ("Кошка спит на диване в гостиной.", "какую базу данных мы используем", "диване"),
    ],
)
def test_an_unknown_language_stays_on_words(vault, note, unrelated, by_words):
    path = f"{SHARED}/cat.md"
    vault.write(path, note + "\n")
    assert path not in paths(vault, unrelated)
    assert paths(vault, by_words)[0] == path


def test_scope_and_trust_apply_before_ranking(vault):
    before = vault.json("search", "relational database", "--project", "site", env=AGENT)
    for number in range(40):
        vault.write(f"30-clients/globex/db-{number}.md", f"The relational database number {number} is MySQL.\n")
    vault.write("70-decisions/old.md", decision("old", "superseded", "Our relational database is Oracle.\n"))
    vault.commit()
    assert vault.fedmem("embeddings", "install").returncode == 0
    assert vault.json("search", "relational database", "--project", "site", env=AGENT) == before


def test_the_name_of_a_withheld_note_has_no_meaning(vault):
    vault.write("30-clients/globex/bankruptcy-and-insolvency-filing.md", "Private.\n")
    vault.write(f"{SHARED}/pointer.md", "See [[bankruptcy-and-insolvency-filing]].\n")
    vault.commit()
    query = "a company that cannot pay its debts"
    assert f"{SHARED}/pointer.md" in paths(vault, query, "--client", "globex")
    assert f"{SHARED}/pointer.md" not in paths(vault, query, "--project", "site", env=AGENT)


def test_an_unverified_note_is_not_sunk_by_unrelated_approved_ones(vault):
    vault.write(f"{SHARED}/pets.md", "---\nstatus: unverified\n---\nDogs are welcome in the office.\n")
    assert paths(vault, "may I bring my puppy to work on a Friday?")[:2].count(f"{SHARED}/pets.md") == 1
    assert paths(vault, "may I bring my puppy to work?")[0] == f"{SHARED}/pets.md"


@pytest.mark.parametrize("table", ["passages", "phrases"])
def test_vectors_outlive_the_index_and_are_erased_with_their_text(vault, table):
    vault.fedmem("embeddings", "install")
    before = stored_vectors(vault, table)
    for file in (vault.root / ".git/fedmem").glob("recall-*"):
        file.unlink()
    vault.fedmem("rules")
    assert stored_vectors(vault, table) == before

    (vault.root / POSTGRES).unlink()
    vault.commit()
    vault.fedmem("rules")
    [erased] = set(before.values()) - set(stored_vectors(vault, table).values())
    assert not any(erased[:64] in file.read_bytes() for file in (vault.root / ".git/fedmem").glob("vectors-*"))


def test_a_build_that_is_stopped_goes_on_from_there(vault):
    for number in range(150):
        vault.write(f"{SHARED}/many/{number}.md", f"Shelf {number} holds the spare cables.\n")

    def stop(done, total):
        if done:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        install_embeddings(Memory(vault.root), None, stop)
    saved = len(stored_vectors(vault))
    assert saved and not health(vault)["ok"]
    totals = []
    install_embeddings(Memory(vault.root), None, lambda done, total: totals.append(total))
    assert totals[0] == len(stored_vectors(vault)) - saved
    assert health(vault)["ok"]


@pytest.mark.parametrize("name", ["model.onnx", "tokenizer.json", "manifest.json"])
@pytest.mark.parametrize("is_deleted", [True, False])
def test_a_damaged_model_falls_back_to_words_and_status_says_so(vault, model, name, is_deleted):
    if is_deleted:
        (model / name).unlink()
    else:
        (model / name).write_bytes((model / name).read_bytes()[:-9])
    assert paths(vault, "Postgres") == [POSTGRES]
    assert (health(vault)["ok"], health(vault)["command"]) == (False, "fedmem embeddings install")


def test_damaged_vectors_are_made_again(vault):
    vault.fedmem("embeddings", "install")
    [file] = (vault.root / ".git/fedmem").glob("vectors-*.sqlite")
    file.write_bytes(b"not a database" * 100)
    assert paths(vault, "database")[0] == POSTGRES


def test_remove_goes_back_to_words_and_a_folder_installs(vault, model, tmp_path):
    folder = shutil.copytree(model, tmp_path / "my model")
    vault.fedmem("embeddings", "install")
    assert vault.fedmem("embeddings", "remove").returncode == 0
    assert not model.exists() and not list((vault.root / ".git/fedmem").glob("vectors-*"))
    assert "fedmem embeddings install" in vault.fedmem("search", "credentials").stderr

    assert vault.fedmem("embeddings", "install", folder).returncode == 0
    assert paths(vault, "database")[0] == POSTGRES


def test_a_failed_install_keeps_the_working_model(vault, tmp_path):
    folder = tmp_path / "broken"
    folder.mkdir()
    assert "no model was found" in vault.fedmem("embeddings", "install", folder).stderr
    (folder / "model.onnx").write_bytes(b"junk")
    (folder / "tokenizer.json").write_bytes(b"{}")
    assert "cannot be loaded" in vault.fedmem("embeddings", "install", folder).stderr
    assert "is no folder" in vault.fedmem("embeddings", "install", tmp_path / "absent").stderr
    assert paths(vault, "database")[0] == POSTGRES


def test_only_a_person_installs_or_removes(vault, model):
    for command in ("install", "remove"):
        assert vault.fedmem("embeddings", command, env=AGENT).returncode == 1
    assert model.exists()


def test_searching_leaves_no_telemetry_file(vault, home):
    before = set(home.rglob("*"))
    assert paths(vault, "database")
    assert set(home.rglob("*")) == before


def test_a_note_that_loses_an_entry_to_another_client_is_still_found_by_the_rest(vault):
    path = "00-global/MEMORY.md"
    vault.write(path, "# Facts\n\n- Dogs are welcome in the office.\n")
    vault.commit()
    without_the_entry = paths(vault, "where are the drinks stored?", "--project", "site", env=AGENT)
    vault.write(path, "# Facts\n\n- Dogs are welcome in the office.\n- Globex keeps its wine in a cellar.\n")
    vault.commit()
    vault.fedmem("embeddings", "install")
    assert paths(vault, "may I bring my puppy?", "--project", "site", env=AGENT)[0] == path
    assert paths(vault, "where are the drinks stored?", "--project", "site", env=AGENT) == without_the_entry
    hits = vault.json("search", "where are the drinks stored?", "--client", "globex")["results"]
    assert [hit["snippet"] for hit in hits if hit["path"] == path] == ["- Globex keeps its wine in a cellar."]


def test_a_term_and_a_phrase_tell_two_passages_apart_better_than_their_whole_texts(model):
    loaded = load_model()
    query, name, subject, absent = loaded.embed_with_words(
        "Which desserts does Priya like?", ["Priya", "desserts", "x"]
    )
    opening = "Priya said that the meeting has moved to Tuesday, and that the report is nearly done."
    with_cake, *phrases_with_cake = loaded.embed_with_phrases(f"{opening} She baked a peach cobbler and a cake.")
    without_cake, *other_phrases = loaded.embed_with_phrases(f"{opening} She fixed the printer and a lamp.")

    def lead_of_phrases(term):
        return max(term @ phrase for phrase in phrases_with_cake) - max(term @ phrase for phrase in other_phrases)

    assert lead_of_phrases(subject) > query @ with_cake - query @ without_cake > 0
    assert lead_of_phrases(subject) > lead_of_phrases(name)
    assert (absent == query).all()


@pytest.mark.parametrize(
    "query",
    [
        "Priya Raman desserts",
        "priya raman desserts",
        "PRIYA RAMAN DESSERTS",
        "does Priya Raman like desserts",
        "Priya Raman's desserts",
    ],
)
def test_names_do_not_make_a_query_or_a_note_foreign(vault, query):
    vault.write(f"{SHARED}/cake.md", "Oluwaseun Adebayo loves cake.\n")
    assert f"{SHARED}/cake.md" in paths(vault, query)


def test_a_language_is_told_whatever_names_a_text_has(model):
    english = ["Дмитрий Иванов desserts", "Siobhán Ó Briain birthday", "kubernetes postgres upgrade"]
    foreign = ["sobremesas da Priya Raman", "Welche Datenbank benutzen wir?", "Какую базу данных", "senhas armazenadas"]
    assert list(filter(load_model().knows_language, english + foreign)) == english
