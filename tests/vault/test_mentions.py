"""Which texts name a client."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fedmem.vault.mentions import Name, Names, clients_in

CLIENTS = ["globex", "acme-corp", "acme-corp-labs", "apple", "next", "at-t", "Société Générale", "東芝", "home-depot"]
CLIENTS += ["zorblax-health", "the-cobalt-trust"]
NAMES = Names(
    [Name(client, "client", client, (client,)) for client in CLIENTS]
    + [Name(project, "project", project, ("globex",)) for project in ("site", "app", "shop", "api", "zorvex")]
    + [Name("GBX", "client", "globex", ("globex",)), Name("handbook", "project", "handbook", ())],
    domains=["engineering"],
)
NAMING = {
    "globex": [
        *(
            "GLOBEX pays",
            "ask globex.",
            "Glóbex",
            "Glo\u200bbex",
            "Ｇｌｏｂｅｘ",
            "与Globex合作",
            "globexApi",
            "a@globex.com",
        ),
        *("gbx pays", "<!-- for globex -->", "the zorvex build", "the shop project", "In project shop, use pnpm."),
        *("Deploy `shop` first.", "We moved Shop to Postgres.", "shop's checkout is slow", "tags: [project/api]"),
        *("projcet: shop", "See [[shop]].", "Done #shop"),
    ],
    "acme-corp": ["ACME CORP.", "acme_corp", "AcmeCorp", "Acme pays", "Acme\nCorp"],
    "acme-corp-labs": ["Acme Corp Labs pays"],
    "apple": [
        *("clinet: apple", "customer: 'Apple'", "client:: apple", "Met [who:: apple] today", "**Client:** apple"),
        *("- **Client**: apple", "tags: [a, client/apple]", "tags:\n  - a\n  - apple\n", "We bill Apple monthly."),
        *("Apple pays 1200 a day.", "Apple's rate", "Apple is late.", "## Apple", "#client/apple"),
    ],
    "next": ["We bill Next monthly.", "Next wants a discount.", "customer: next"],
    "at-t": ["AT&T pays late."],
    "Société Générale": ["societe generale pays"],
    "東芝": ["これは東芝の料金です"],
    "home-depot": ["Home Depot renewed."],
    "zorblax-health": ["At Zorblax the table had 40 million rows.", "the zorblax-api host"],
    "the-cobalt-trust": ["At Cobalt we use MySQL.", "Cobalt's rate", "Cobalt pays late."],
}
NOT_NAMING = [
    *("An apple a day.", "Apple trees grow.", "Next, run the tests.", "## Next Steps", "Next is the build."),
    *("We use Next.js here.", "Then click Next.", "the next client", "status: next", "type: app", "nextPage()"),
    *("The site is down, so restart the app.", "Call the API.", "A REST API is enough.", "the app's settings"),
    *("It runs on Google App Engine.", "a coffee shop", "a mobile app project", "Acmeology", "the handbook project"),
    *("# Home", "Go to Home.", "We work at home.", "with Home Assistant", "a health check", "the Cobalt view"),
    *("See 30-clients/globex/rates.md.", "- Globex lets us say so. <!-- shared -->"),
]


@pytest.mark.parametrize(("client", "text"), [(client, text) for client, texts in NAMING.items() for text in texts])
def test_a_text_that_names_a_client(client, text):
    assert clients_in(NAMES.client_mentions("", text)) == {client}


@pytest.mark.parametrize("text", NOT_NAMING)
def test_a_text_that_names_none(text):
    assert NAMES.client_mentions("", text) == []


PIECES = ["app", "App", "APP", "acme", "Acme", "corp", "at", "t", "東芝", "s", "S", "é", "2", " ", "_", "\n", "与"]


@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=4).map("".join), min_size=20, max_size=20))
def test_the_first_pass_loses_no_name(texts):
    unfiltered = Names(NAMES.names, NAMES.domains)
    unfiltered._candidates = lambda _: unfiltered._spellings
    for text in texts:
        assert NAMES.mentions("", text) == unfiltered.mentions("", text)


@pytest.mark.parametrize(
    ("path", "clients"),
    [
        ("40-workflows/globex/x.md", {"globex"}),
        ("40-workflows/Globex rates.png", {"globex"}),
        ("40-workflows/apple/x.md", {"apple"}),
        ("40-workflows/shop/x.md", {"globex"}),
        ("40-workflows/apple-pie.md", set()),
        ("20-domains/engineering/api.md", set()),
        ("20-domains/api/x.md", set()),
    ],
)
def test_a_path(path, clients):
    assert clients_in(NAMES.client_mentions(path, "")) == clients


def test_an_entry_goes_whole_and_its_neighbours_stay():
    kept = ["# Memory\n", "- one", "- Apple's own", "- two\n", "## Other\n", "| a | b |", "Last."]
    withheld = [
        "",
        "- The rate is 1200\n  for Globex.\n  - or 1300\n",
        "",
        "- Globex:\n\n  1400\n",
        "## Globex\n\n- 1500\n### More\n1600\n",
        "Rates of Globex:\n- 1700\n",
        "| globex | 1800 |\n",
    ]
    text = "\n".join(before + line for before, line in zip(withheld, kept, strict=True))
    assert NAMES.without_entries(text, "apple").split() == " ".join(kept).split()


@pytest.mark.parametrize("path", ["30-clients/globex/a.md", "10-projects/site/notes/a.md"])
def test_a_file_in_a_clients_folder_can_name_only_other_clients(path):
    assert clients_in(NAMES.client_mentions(path, "Globex pays for zorvex, and so does Acme.")) == {"acme-corp"}
