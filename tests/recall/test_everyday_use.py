"""A consultant's vault, made from the template. The notes and prompts are model-written and model-labelled."""

import shutil

import pytest

from fedmem.access import Access
from fedmem.actor import AGENT
from fedmem.index.reader import reader_for
from fedmem.recall.brief import brief
from fedmem.recall.context import assemble
from fedmem.recall.prompt_matches import clear_matches
from fedmem.recall.render import render_hits
from fedmem.recall.search import search
from fedmem.vault.layout import stem
from fedmem.vault.vault import Vault
from tests.support import Folder, decision

NOTES = {
    "10-projects/site/notes/deploys.md": (
        "# Deploying the site\n\n## Staging\n\nEvery merge to main deploys to staging through GitHub Actions. It "
        "takes ten minutes.\n\n## Production\n\nProduction deploys need a tag and happen only on Tuesdays. To roll "
        "back, run `make rollback`.\n"
    ),
    "10-projects/site/notes/stripe-webhooks.md": (
        "# Stripe webhooks\n\nStripe retries a webhook for three days, so the handler must be idempotent. We store "
        "each event id in `processed_events`.\n"
    ),
    "10-projects/site/notes/images.md": (
        "# Product images\n\nImages are resized by imgproxy and cached on Cloudflare for 30 days. Purge the cache "
        "after you replace a file.\n"
    ),
    "10-projects/site/notes/flaky-checkout.md": (
        "# The checkout test is flaky\n\nThe Playwright checkout test fails when the payment iframe loads slowly. "
        "Wait for the iframe; do not add a sleep.\n"
    ),
    "10-projects/site/notes/auth.md": (
        "# Login and sessions\n\nLogin uses Auth0. Sessions last 14 days. Password reset emails go through Postmark.\n"
    ),
    "10-projects/site/notes/meeting-2026-12-01.md": (
        "# Meeting, 1 December\n\n- Maria wants the new search page before the January sale.\n- We need to fix the "
        "error on the contact form.\n- Add a button to export orders. Update the docs when the work is done.\n- "
        "Next step: review the code and run the tests.\n"
    ),
    "10-projects/site/70-decisions/adr-0007.md": (
        "---\nid: ADR-0007\ndate: 2026-11-12\nstatus: approved\ndomain: engineering\nowner: Ana\n---\n# Use pnpm "
        "as the package manager\n\nWe use pnpm, not npm or yarn, because the monorepo installs three times "
        "faster.\n"
    ),
    "30-clients/acme/notes/invoicing.md": (
        "# Invoicing Acme\n\nSend the invoice on the last working day of the month to Maria. It must carry the PO "
        "number. They pay in 45 days.\n"
    ),
    "30-clients/globex/notes/invoicing.md": ("# Invoicing Globex\n\nGlobex pays 190 an hour, through Coupa.\n"),
    "20-domains/engineering/migrations.md": (
        "# Database migrations\n\nA migration must be reversible. Add a column as nullable first, backfill in "
        "batches, then add the constraint. Never rename a column in one step.\n"
    ),
    "20-domains/engineering/logging.md": (
        "# Logging\n\nLog as JSON, one line an event. Never log email addresses or tokens. Use the error level "
        "only when someone must act.\n"
    ),
    "20-domains/engineering/time-zones.md": (
        "# Time zones\n\nStore timestamps in UTC and convert at the edge. Never use naive datetimes.\n"
    ),
    "20-domains/engineering/code-review.md": (
        "# Code review\n\nKeep a pull request under 400 lines. Explain why in the description. Fix the tests "
        "before you ask for a review. A change to a function needs a test.\n"
    ),
    "20-domains/engineering/retries.md": (
        "# Retries\n\nRetry with exponential backoff and jitter. `retry_limit` is 5 for every HTTP client.\n"
    ),
    "20-domains/engineering/naming.md": (
        "# Naming\n\nName a function for what it returns. A variable name should be short when its scope is. One "
        "file has one job.\n"
    ),
    "20-domains/writing/tone.md": "# Tone\n\nWrite short sentences. Use British spelling.\n",
    "40-workflows/release.md": (
        "# Workflow: release\n\n1. Update the changelog.\n2. Bump the version and commit.\n3. Create a tag and "
        "push it.\n4. Check the build, then tell the client.\n"
    ),
    "40-workflows/incident.md": (
        "# Workflow: incident\n\nWhen production is down, roll back first and look for the cause later. Write a "
        "postmortem within two days.\n"
    ),
}


@pytest.fixture(scope="module")
def reader(tmp_path_factory, pristine):
    vault = Folder(shutil.copytree(pristine.root, tmp_path_factory.mktemp("everyday") / "vault", symlinks=True))
    for path, text in NOTES.items():
        vault.write(path, text)
    vault.commit()
    return reader_for(Vault(vault.root), Access(AGENT), project="site")


@pytest.mark.parametrize(
    "prompt",
    [
        "fix the tests",
        "run the tests and commit",
        "yes, go ahead",
        "continue",
        "what does this function do?",
        "rename this variable to something shorter",
        "add a button to the header",
        "can you explain this error?",
        "update the docs",
        "write a unit test for the cart total",
        "make the footer sticky on mobile",
        "thanks, that works",
        "create a new file for the helpers",
        "why is the build so slow today?",
        "refactor this file into smaller functions",
        "commit and push",
        "look at src/app.py and tell me what it does",
        "remove the unused imports",
        "check the logs",
        "what is the next step?",
        "add a new page for the careers section",
        "try again, it still fails",
        "convert this class to use hooks",
        "update the version of React",
        "I need to add a column to the table on the admin page, showing the order date",
        "how long will that take?",
        "use a shorter name",
        "the search page is blank in Safari",
    ],
)
def test_an_everyday_prompt_is_given_no_note(reader, prompt):
    assert clear_matches(reader, prompt, max_characters=1500) == ("", [])


@pytest.mark.parametrize(
    ("prompt", "note"),
    [
        ("how do I deploy to production?", "deploys"),
        ("the Stripe webhook fired twice and we charged the customer two times", "stripe-webhooks"),
        ("write a migration that renames the email column", "migrations"),
        ("the checkout test is flaky again, can you look?", "flaky-checkout"),
        ("what did ADR-0007 say?", "adr-0007"),
        ("should I raise retry_limit?", "retries"),
        ("I replaced a product image but the old one still shows", "images"),
        ("which package manager do we use?", "adr-0007"),
        ("draft this month's invoice for Acme", "invoicing"),
        ("password reset emails are not arriving", "auth"),
        ("should these timestamps be stored in UTC or local time?", "time-zones"),
        ("cut a release and update the changelog", "release"),
        ("how do we roll back a bad deploy?", "deploys"),
    ],
)
def test_a_prompt_on_a_notes_subject_is_given_that_note(reader, prompt, note):
    assert list(map(stem, clear_matches(reader, prompt, max_characters=1500)[1])) == [note]


@pytest.mark.parametrize(
    "question", ["how do I write tests for a project?", "which package manager do we use?", "review"]
)
def test_a_question_is_not_answered_from_the_template(reader, question):
    found = {hit.path for hit in search(reader, question)}
    assert found and found <= {*NOTES, "10-projects/site/PROJECT.md"}


def test_the_templates_pages_are_found_when_they_alone_hold_every_word(reader):
    assert search(reader, "routines that you repeat")[0].path == "40-workflows/README.md"
    assert "code-work" in [stem(hit.path) for hit in search(reader, "review unicorns", types=["pack"])]


def test_a_pack_spends_nothing_on_the_templates_hints(reader):
    context = assemble(reader, "code-work")
    sources = [block.path for block, _ in context.sources]
    assert {"10-projects/site/70-decisions/adr-0007.md", "20-domains/engineering/logging.md"} <= set(sources)
    assert not any(path.endswith("README.md") for path in [*sources, *context.left_out])
    assert not any(hint in context.text for hint in ("<!--", "## Dev Rules", "## Open questions"))


def test_code_work_has_what_review_files_under_the_project_and_its_client(vault):
    own = ["10-projects/site/notes/a.md", "10-projects/site/skills/b.md", "30-clients/acme/tool-patterns/gh.md"]
    for path in (*own, "10-projects/app/notes/a.md", "30-clients/globex/tool-patterns/gh.md"):
        vault.write(path, f"The text of {path}.\n")
    vault.commit()
    text = assemble(reader_for(Vault(vault.root), Access(AGENT), project="site"), "code-work").text
    assert all(f"The text of {path}." in text for path in own)
    assert "globex" not in text and "/app/" not in text


def test_a_domains_readme_is_memory_once_it_says_something(vault):
    vault.append("20-domains/engineering/README.md", "\nBoring technology wins.\n")
    vault.commit()
    reader = reader_for(Vault(vault.root), Access(AGENT), project="site")
    assert "# engineering\n\nBoring technology wins.\n" in assemble(reader, "code-work").text
    assert clear_matches(reader, "is boring technology best?", max_characters=900)[1] == [
        "20-domains/engineering/README.md"
    ]


@pytest.mark.parametrize(
    "text",
    [
        "- Open a comment with `<!--` in HTML.\n- Second.",
        "- Put <!-- prettier-ignore --> before a table.",
        "<!-- never closed\n\n- Second.",
        "```html\n<!-- keep -->\n## Status\n```",
        "## Never use Mongo\n\n## Nor Redis",
        "## Status\n\n### Late",
    ],
)
def test_what_only_looks_like_a_hint_is_served_as_written(memory, text):
    memory.add({"00-global/MEMORY.md": f"# Memory\n\n<!-- A\nhint. -->\n\n{text}\n"})
    assert f"\n{text}\n".replace("#", "") in brief(memory.reader(), 5000).text.replace("#", "")


def test_a_snippet_runs_headings_in_and_leaves_code_alone(memory):
    body = "\n## Context\n\nSlow queue.\n\n## Why?\n\n```sh\n# drain it\n```\n\n## Consequences\n"
    memory.add({"70-decisions/a.md": decision("a", body=body)})
    assert search(memory.reader(), "queue")[0].snippet == "Context: Slow **queue**. Why? ```sh # drain it ```"


def test_a_title_that_only_repeats_the_text_is_printed_once(memory):
    memory.add({"40-workflows/a.md": "---\ntitle: Carts hold 50 items\ndate: 2026-02-02\n---\nCarts hold 50 items.\n"})
    assert render_hits(search(memory.reader(), "cart")) == "40-workflows/a.md (2026-02-02)\n  **Carts** hold 50 items."


@pytest.mark.parametrize("command", ["search", "history"])
def test_only_a_person_who_named_no_scope_is_told_to_look_further(memory, run, command):
    memory.add({"10-projects/app/70-decisions/queue.md": decision("queue")})
    assert "--all" in run(command, "queue").err
    assert "--all" not in run(command, "queue", agent=True).err + run(command, "queue", "--project", "site").err
