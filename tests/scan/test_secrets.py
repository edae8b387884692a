"""What counts as a secret, and what does not. Every value is generated when the test runs."""

import base64
import socket
import subprocess
import sys
from random import Random

import pytest
import yaml
from hypothesis import given, seed
from hypothesis import strategies as st

from benchmarks.tokens import ALPHABETS, CONTEXTS, SHAPES, UUID, draw
from fedmem.scan import secret_plugins
from fedmem.scan.sanitize import is_plainly_safe
from fedmem.scan.secrets import SCANNER, find_secrets, mask_secrets, redact

MORE_CONTEXTS = [
    "{}",
    "密钥是{}，请保管",
    "| ci | {} |",
    "**{}**",
    "(see {})",
    '{{"a":"x\\n{}"}}',
    "<!-- {} -->",
    "_{}_ 😀",
]


def found(text):
    return [text[secret.start : secret.end] for secret in find_secrets(text)]


@pytest.mark.parametrize("name", SHAPES)
def test_a_token_is_found_and_removed_in_any_context(name):
    random = Random(name)
    for context in [*CONTEXTS.values(), *MORE_CONTEXTS] * 3:
        token = draw(SHAPES[name], random)
        text = context.format(token)
        assert len(find_secrets(text)) == 1, text
        assert not is_plainly_safe(text), text
        assert token[-12:] not in redact(text), text
        assert find_secrets(redact(text)) == find_secrets(mask_secrets(text)) == []


PASSWORD_CONTEXTS = [
    "password: {}",
    'password: "{}"',
    "The database password is {}.",
    '"Server=db;User=app;Password={};"',
    "Server=db;Pwd={};Encrypt=true",
    "postgres://app:{}@db.internal:5432/app",
    "redis://:{}@cache:6379",
    "export DB_PASSWORD={}",
    "PGPASSWORD='{}' psql",
    "DB_PASS={}",
    '{{"password":"{}","user":"app"}}',
    "- **Password:** {}",
    "- **Password**: `{}`",
    "password:: {}",
    "| password | {} |",
    "<password>{}</password>",
    "The password for the staging database is {}, as of May.",
    "I changed the password to {}",
    "Wi-Fi password - {}",
    "Log in with password {} today.",
    "Log in as admin with the password `{}`.",
    "mysql -u root -p{} app",
    "tool --password {} --verbose",
    "curl -u admin:{} https://host/",
    "machine host login me password {}",
    "CREATE USER app WITH PASSWORD '{}';",
    "https://host/login?user=me&password={}&next=1",
    "JWT_SECRET={}",
    "Login: admin / {}",
    'password: str = "{}"',
    "password_prod = b'{}'",
    "The password:\n\n```\n{}\n```\n",
    '<add key="Password" value="{}" />',
    "| Host | Password | User |\n|---|---|---|\n| db1 | none | root2Admin |\n| db2 | `{}` | app |\n",
    "| 密码 | 主机 |\n| :-- | --- |\n| {} | db |",
    "A senha do banco é {}.",
    "La contraseña es {}",
    "Le mot de passe est {}.",
    "Das Passwort lautet {}.",
    "Пароль: {}",
    "数据库密码是{}，请勿外传",
    "密码：{}",
    "パスワードは{}です",
    "비밀번호: {}",
]


@pytest.mark.parametrize("context", PASSWORD_CONTEXTS)
def test_a_password_is_known_by_its_context(context):
    random = Random(context)
    for password in [draw("{a13}7", random) for _ in range(10)] + ["Tr0ub4dor&3x", "Winter2031", "k9$Lm!vQ2#zp"]:
        if "://" not in context or password.isalnum():
            assert found(context.format(password)) == [password]


def test_nearly_every_generated_password_with_symbols_is_found():
    random = Random(1)
    alphabet = ALPHABETS["a"] + "!@#$%^&*()[]{}<>.-_+=/"
    assert sum(bool(found("password: " + "".join(random.choices(alphabet, k=16)))) for _ in range(1000)) >= 970


def test_nearly_every_random_password_is_found_even_without_a_digit():
    random = Random(1)
    passwords = [draw(shape, random) for shape in ("{a14}", "{l14}") for _ in range(500)]
    assert sum(found(f"password: {password}") == [password] for password in passwords) >= 990


@pytest.mark.parametrize(
    ("context", "shape"),
    [
        ("aws_secret_access_key = {}", "{b40}"),
        ("api_key: {}", "{h32}"),
        ("MISTRAL_API_KEY={}", "{a32}"),
        ("HEROKU_API_KEY={}", UUID),
        ('"client_secret": "{}"', "{u40}"),
        ("The Cloudflare API token is {}.", "{u40}"),
        ("Authorization: Bearer {}", "{a40}"),
        ("-H 'Authorization: Basic {}'", "{b26}=="),
        ("X-Api-Key: {}", "{a24}"),
        ("https://host/v1?apikey={}&q=1", "{a32}"),
        ("//registry.host/:_authToken={}", UUID),
        ("ibm_cloud_iam_api_key = '{}'", "{u44}"),
        ("cloudant_pw = {}", "{h64}"),
        ("softlayer_key: {}", "{s64}"),
        ("API 密钥：{}", "{a32}"),
        ('passphrase: "{}"', "plum otter gravel lantern"),
        ("password: {}", "plum-otter-gravel-lantern"),
        ("password: {}", "83920571"),
        ("DB_PASSWORD={}", "{s20}"),
        ('password = "{}"', "plumottergravellantern"),
        ("Use the API key {} for it.", "{h32}"),
        ("My Cohere key is {}", "{a40}"),
        ("GHOST_API_KEY={}", "{h32}"),
        ("AZURE_STORAGE_KEY={}", "{b86}=="),
        ("API_KEY_PROD={}", "{a24}"),
        ("https://{}@host/x.git", "{h40}"),
        ('api_key="{}"', "k4X{a6}7q"),
        ("SECRET_KEY = '{}'", "django-insecure-{s9}#{s5}(!{s9}@{s9}^{s9}"),
    ],
)
def test_a_shapeless_key_is_known_by_its_name(context, shape):
    random = Random(context)
    for _ in range(10):
        value = draw(shape, random)
        assert found(context.format(value)) == [value]


@pytest.mark.parametrize("shape", ["acme_{a39}7", "wd_user_{a59}7", "acme_live_{h40}", "ledger-api-{a24}"])
def test_an_unlisted_provider_is_known_by_convention(shape):
    random = Random(shape)
    for context in CONTEXTS.values():
        token = draw(shape, random)
        assert found(context.format(token)) == [token]


def private_key(random, kind="RSA ", joint="\n"):
    lines = [draw("{b64}", random) for _ in range(4)] + [draw("{b10}==", random)]
    return joint.join([f"-----BEGIN {kind}PRIVATE KEY-----", *lines, f"-----END {kind}PRIVATE KEY-----"])


@pytest.mark.parametrize("kind", ["", "RSA ", "EC ", "OPENSSH ", "ENCRYPTED "])
@pytest.mark.parametrize("joint", ["\n", "\r\n", "\\n", "\n    ", "\n> ", " "])
def test_a_private_key_is_taken_whole(kind, joint):
    key = private_key(Random(1), kind, joint)
    assert found(f"Deploy with\n{key}\nand wait.") == [key]


QUIET = [
    'commit: "{h40}"',
    'integrity="sha256-{b43}="',
    "integrity sha512-{b86}==",
    "image: app@sha256:{h64}",
    f"id: {UUID}",
    f"token: {UUID}",
    "token: 0x{h40}",
    "https://docs.google.com/document/d/{u44}/edit",
    "https://zoom.us/j/{d11}?pwd={a32}",
    f"![](https://files.host/a.png?alt=media&token={UUID})",
    "https://www.host.com/explore/{h24}?xsec_token={u44}",
    "nextPageToken: {a40}",
    "STRIPE_PUBLISHABLE_KEY=pk_live_{a24}",
    "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAI{b43} me@host",
    "cache_key: {h32}",
    "Cache key: {h32}, SSH key: SHA256:{b43}, The key is {h40}",
    "https://{h32}@o1.ingest.sentry.io/2",
    "Password: KeePassXC",
    "password: Bitwarden/Work/staging-db2",
    "password: PBKDF2WithHmacSHA256",
    "See [[password|Password2FA]].",
    "/etc/passwd: root:x:0:0:root:/root:/bin/bash",
    "pwd: /Users/Ana/Projects/App2",
    "Chave: {d44}",
    "https://www.notion.so/Rotating-the-API-key-{h32}",
    "https://blog.host/sk-hynix-hbm3e-q4-{h12}",
    "app/main.py,sha256=r8_{u40},1204",
    "Customer cus_{a14} paid pi_{a24} in cs_test_{a58}; see msg_01{a22}, chatcmpl-{a29} and resp_{h48}.",
    "posthog.init('phc_{a43}')",
    "![[scan_{a40}.png]] https://host/share?id=doc_{a40}",
    "google-site-verification={u43}",
    "password:\n  minLength: 12\nsecret:\n  secretName: app2Credentials4Staging",
    "DB_PASSWORD=\nDB_HOST=db1.Internal",
    "| Host | Password |\n|---|---|\n| db1 | see 1Password |\n| db2 | required |\n| db3 | ${DB_PASSWORD} |",
    "password = ask_for_it(timeout=45)",
    "password_hash: $2b$12${a53}",
    'api_key = "your-key-here"',
    "OPENAI_API_KEY=sk-" + "x" * 48,
    "ghp_" + "X" * 36,
    "AKIA" + "IOSFODNN7EXAMPLE",
    "ANTHROPIC_API_KEY=sk-ant-api03-...",
    "Keys start with `sk-ant-`, `ghp_` or `AKIA`.",
    "-----BEGIN RSA PRIVATE KEY-----\n...\n-----END RSA PRIVATE KEY-----",
    "password: <your-password>",
    "password: ${DB_PASSWORD}",
    "password: $DB_PASSWORD",
    "password: ${{ secrets.DB_PASSWORD }}",
    "password: ********",
    "password: changeme123",
    "password: password123",
    "password: 12345678",
    "password: mySecretPassword",
    "password: op://Work/db/password",
    "password: [[Staging2024 access]]",
    "password: see-the-team-vault",
    "Password: 1Password",
    'password = os.environ["DB_PASSWORD"]',
    "password = request.form.get('password')",
    "password: hashedPassword,",
    "password: process.env.DB_PASSWORD,",
    "password: Optional[str] = None",
    "password=auth[1])",
    "| password | VARCHAR(255) |",
    "private_key: Ed25519PrivateKey",
    "const token = await getAccessTokenSilently();",
    "token = credentials.access_token_v2",
    "secret: my-app-tls-certificate-2024",
    "credentials: /home/me/.config/gcloud/app-4821.json",
    "The password is base64-encoded.",
    "The password is stored in 1Password, and the token is rotated every 90 days.",
    "The password is case-sensitive.",
    "Password: 12-character minimum",
    "Password reset is tracked in JIRA-4821.",
    "Reset the password 2026-03-15, see password RFC8018 notes.",
    "The secret to good bread is patience.",
    "PASS: test_login_v2",
    "pass: 120/120",
    "PWD=/home/me/src/app2",
    "postgres://user:password@localhost:5432/app",
    "postgres://postgres:postgres@db/app",
    "amqp://guest:guest@rabbit:5672",
    "https://host:8080/@me/a-post",
    "https://blog.host/risk-assessment-for-distributed-systems-in-2024-and-later",
    "sk-learn-compatible-estimators-and-pipelines",
    "hf_hub_download_with_retries_and_progress_bar",
    "A senha é obrigatória e o token é válido por 24h.",
    "密码是必填项，长度至少8位",
    "密码：bcrypt加密后存储",
]


@pytest.mark.parametrize("shape", QUIET)
def test_ordinary_text_is_quiet(shape):
    random = Random(shape)
    for _ in range(10):
        assert found(draw(shape, random)) == []


def test_an_embedded_image_is_quiet_even_where_it_looks_like_a_token():
    random = Random(1)
    noise = base64.b64encode(random.randbytes(1_500_000)).decode()
    assert found(f"![](data:image/png;base64,{noise}/{draw('AIza{a35}', random)}/{noise[:99]})") == []


def test_hashes_and_ids_are_quiet_in_bulk():
    random = Random(1)
    shapes = ("a.py,sha256={u43},12", "id: {u44}", "https://host/d/{u44}/edit", "sha512-{b86}==", "{h64}", UUID)
    assert found("\n".join(draw(shape, random) for shape in shapes for _ in range(5000))) == []


def test_masking_keeps_offsets_and_yaml():
    random = Random(1)
    key = private_key(random, joint="\n  ")
    text = draw(f"título: 缓存 😀\ntoken: ghp_{{a36}}\nkey: |\n  {key}\npassword: '{{a9}}4'\nz: 1\n", random)
    masked = mask_secrets(text)
    assert list(map(len, masked.split("\n"))) == list(map(len, text.split("\n")))
    for fields in map(yaml.safe_load, (masked, redact(text))):
        assert (fields["título"], fields["z"]) == ("缓存 😀", 1)
        assert {"".join(fields[name].split()).strip("•") for name in ("token", "key", "password")} <= {"", "(redacted)"}


def test_offsets_survive_text_that_is_not_unicode():
    token = draw("ghp_{a36}", Random(1))
    assert found(f"caf\udce9 {token} \udcff") == [token]


@st.composite
def lines(draw_from):
    """Tokens, passwords and near misses, some of them damaged, among scraps that sit on the patterns' edges."""
    random = draw_from(st.randoms(use_true_random=True))
    shapes = [*SHAPES.values(), *(context.format("{a14}") for context in PASSWORD_CONTEXTS), *QUIET]
    pieces = []
    for _ in range(20):
        piece = draw(random.choice(shapes), random)
        cut = random.randrange(len(piece))
        scrap = draw_from(st.text(" \n_-.:=\"'`/aZ9é密", max_size=3))
        pieces += [piece if random.random() < 0.5 else piece[:cut] + scrap + piece[cut + 1 :], scrap]
    return "".join(pieces)


@pytest.mark.parametrize("underscore", ["%5F", "&#95;", "\\_", "_\u200b"])
def test_the_shared_first_pass_does_not_clear_an_escaped_token(underscore):
    text = draw("ghp_{a36}", Random(1)).replace("_", underscore)
    assert find_secrets(text) and not is_plainly_safe(text)
    assert is_plainly_safe("Keep the token in the password manager & rotate it.")


@given(lines())
def test_picking_by_cue_drops_nothing_that_a_detector_would_flag(text):
    data = text.encode()
    kept = [(len(text[:start].encode()), len(text[:end].encode())) for start, end, _ in find_secrets(text)]
    for detector in SCANNER.detectors:
        for start, end, kind in detector.spans(data):
            assert any(first <= start and end <= last for first, last in kept), kind


PLUGIN_SHAPES = [
    *(f"gl{kind}-{{u{length}}}" for kind, length in (("pat", 20), ("dt", 50), ("imt", 25), ("ptt", 40), ("oas", 64))),
    "GR1348941{u20}",
    "pypi-AgENdGVzdC5weXBpLm9yZw{u70}",
    "N{l1}{a22}.{u6}.{u27}",
    "{s32}-us3",
    "SK{s32}",
    *(SHAPES[name] for name in ("JSON Web Token", "PyPI", "SendGrid", "Square", "Twilio", "Azure storage")),
]


# Very rarely a random token reads as words and is let through. Without a seed, each edit here would draw new tokens.
@seed(1)
@given(st.randoms(use_true_random=True), st.sampled_from([*CONTEXTS.values(), *MORE_CONTEXTS]))
def test_picking_drops_no_line_that_detect_secrets_would_flag(random, context):
    plugins = [secret_plugins.load(plugin.name) for plugin in secret_plugins.PLUGINS]
    for shape in PLUGIN_SHAPES:
        line = context.format(draw(shape, random))
        flagged = any(any(plugin.analyze_string(line)) for plugin in plugins)
        assert find_secrets(line) or not flagged, line


def test_nothing_is_verified_over_the_network(monkeypatch):
    attempts = []
    monkeypatch.setattr(socket.socket, "connect", lambda *arguments: attempts.append(arguments))
    monkeypatch.setattr(socket, "getaddrinfo", lambda *arguments: attempts.append(arguments))
    random = Random(1)
    assert len(find_secrets("\n".join(draw(shape, random) for shape in SHAPES.values()))) == len(SHAPES)
    assert attempts == []


def test_clean_text_does_not_load_detect_secrets():
    program = (
        "import sys; from fedmem.scan.sanitize import require_safe;"
        "require_safe(sys.stdin.buffer.read().decode()); print('detect_secrets' in sys.modules)"
    )
    text = "\n".join(draw(shape, Random(1)) for shape in QUIET)
    assert subprocess.check_output([sys.executable, "-c", program], input=text.encode()).strip() == b"False"


@pytest.mark.parametrize(
    "unit", ["a", "eyJ", "password:", "token is ", "sk-", "://a:", "curl ", "-----BEGIN ", "|密码|"]
)
def test_a_secret_at_the_end_of_a_megabyte_line_is_found(unit):
    token = draw("ghp_{a36}", Random(1))
    assert found(unit * (1_000_000 // len(unit)) + " ... " + token)[-1] == token
