"""Secrets that are recognised by their own shape: providers' tokens, webhook addresses and private keys.

These are the ones that detect-secrets misses or cannot locate. Those that it knows are in `secret_plugins`.
"""

import re

from fedmem.scan.scanner import Detector, Hit
from fedmem.scan.secret_values import UUID, is_placeholder, is_token

ALNUM = "[A-Za-z0-9]"
BASE64URL = "[A-Za-z0-9_-]"
BASE64 = "[A-Za-z0-9+/]"
HEX = "[0-9a-f]"

_WORD_START = r"(?:\b|_|\\[nrt]|%[23][0-9A-F])"  # A word also starts after an escape in JSON or a URL.
_MIN_BODY = r"[\w+/.=-]{16}"
_WORD_END = r"(?:\b|_)"

# Each row has a kind, a prefix and a body. A specific prefix comes before a more general one.
# A prefix that starts with `\b` is short enough to occur inside other words, so it must start a word.
# Most lengths are minimums, because providers lengthen their tokens.
_PREFIXED_TOKENS = (
    # AI providers
    ("Anthropic key", r"sk-ant-[a-z]{2,8}\d\d-", f"{BASE64URL}{{32,}}"),
    ("OpenAI key", "sk-(?:proj|svcacct|admin|service|None)-", f"{BASE64URL}{{32,}}"),
    ("OpenRouter key", "sk-or-v1-", f"{ALNUM}{{32,}}"),
    ("Langfuse key", "sk-lf-", UUID),
    ("OpenAI-style key", r"\bsk-", f"{BASE64URL}*{ALNUM}{{16}}{BASE64URL}*"),
    ("Hugging Face token", r"\b(?:hf|api_org)_", f"(?:oauth_)?{ALNUM}{{30,}}"),
    ("Groq key", "gsk_", f"{ALNUM}{{40,}}"),
    ("xAI key", r"\bxai-", f"{BASE64URL}{{40,}}"),
    ("Perplexity key", "pplx-", f"{ALNUM}{{40,}}"),
    ("Replicate token", r"\br8_", f"{BASE64URL}{{35,}}"),
    ("Cerebras key", r"\bcsk-", f"{ALNUM}{{40,}}"),
    ("Fireworks key", r"\bfw_", f"{ALNUM}{{22,}}"),
    ("Together key", "tgp_v1_", f"{BASE64URL}{{40,}}"),
    ("NVIDIA key", "nvapi-", f"{BASE64URL}{{50,}}"),
    ("Anyscale key", "esecret_", f"{ALNUM}{{20,}}"),
    ("LangSmith key", "lsv2_(?:pt|sk)_", f"{ALNUM}{{32}}\\w*"),
    ("LlamaCloud key", r"\bllx-", f"{ALNUM}{{40,}}"),
    ("Pinecone key", "pcsk_", r"\w{50,}"),
    ("Tavily key", "tvly-", f"(?:dev-|prod-)?{ALNUM}{{28,}}"),
    ("Firecrawl key", r"\bfc-", f"{HEX}{{32}}\\b"),
    ("Jina key", r"\bjina_", f"{BASE64URL}{{50,}}"),
    ("Voyage key", r"\bpa-", f"{BASE64URL}{{43,}}"),
    ("Gemini key", r"AQ\.Ab8", f"{BASE64URL}{{40,}}"),
    ("Brave Search key", r"\bBSA", f"{BASE64URL}{{28}}\\b"),
    ("Weights & Biases key", "wandb_v1_", r"\w{60,}"),
    ("RunPod key", r"\brpa_", f"{ALNUM}{{40,}}"),
    ("Amazon Bedrock key", "(?:ABSK|bedrock-api-key-)", f"{BASE64}{{100,}}=*"),
    # Code hosts and registries
    ("GitHub token", "gh[pousr]_", f"{ALNUM}{{30,}}"),
    ("GitHub token", "github_pat_", r"\w{50,}"),
    ("Atlassian token", "AT(?:[AC]TT3|BB)", "[A-Za-z0-9_=-]{28,}"),
    ("Bitbucket token", "BBDC-", f"{BASE64}{{32,}}"),
    ("GitLab token", "gl(?:ffct|wt)-", f"{BASE64URL}{{20,}}"),
    ("Docker swarm token", "SWM(?:TKN|KEY)-1-", "[A-Za-z0-9+/-]{40,}"),
    ("Octopus Deploy key", r"\bAPI-", r"[A-Z0-9]{26,32}\b"),
    ("npm token", "npm_", f"{ALNUM}{{36,}}"),
    ("RubyGems key", "rubygems_", f"{HEX}{{48,}}"),
    ("NuGet key", r"\boy2", r"[a-z0-9]{43}\b"),
    ("crates.io token", r"\bcio", f"{ALNUM}{{32}}\\b"),
    ("Clojars token", "CLOJARS_", f"{ALNUM}{{60,}}"),
    ("Docker token", "dckr_[po]at_", f"{BASE64URL}{{24,}}"),
    ("JFrog token", r"\b(?:AKCp|cmVmdGtu)", f"{ALNUM}{{50,}}"),
    ("CircleCI token", "CCI(?:PAT|PRJ)_", r"\w{50,}"),
    ("Buildkite token", r"\bbk(?:ua|ct|aa)_", f"{ALNUM}{{40,}}"),
    ("Sonar token", r"\bsq[upa]_", f"{HEX}{{40,}}"),
    ("Sourcegraph token", r"\bsgp_", r"\w{40,}"),
    # Clouds and hosting
    ("AWS access key", "(?:AKIA|ASIA|ABIA|ACCA)", r"[A-Z0-9]{16}\b"),
    ("AWS session token", "(?:IQoJb3JpZ2lu|FwoGZXIvYXdz)", f"{BASE64}{{100,}}=*"),
    ("Google API key", "AIza", f"{BASE64URL}{{35,}}"),
    ("Google OAuth secret", "GOCSPX-", f"{BASE64URL}{{24,}}"),
    ("Google access token", r"ya29\.", f"(?:[a-z]\\.)?{BASE64URL}{{40,}}"),
    ("Google refresh token", r"\b1//0", f"{BASE64URL}{{40,}}"),
    ("Alibaba Cloud key", r"\bLTAI", f"{ALNUM}{{16,20}}\\b"),
    ("Tencent Cloud key", r"\bAKID", f"{ALNUM}{{32}}\\b"),
    ("Yandex Cloud key", r"\bAQVN", f"{BASE64URL}{{35,}}"),
    ("DigitalOcean token", "do[por]_v1_", f"{ALNUM}{{60,}}"),
    ("Cloudflare token", r"\bcf(?:ut|at|k)_", f"{ALNUM}{{40,}}"),
    ("Heroku key", "HRKU-", f"{BASE64URL}{{36,}}"),
    ("Fly.io token", r"\b(?:fo1|fm[12][ar]?)_", "[A-Za-z0-9+/_=-]{40,}"),
    ("Vercel token", r"\bvc[pkiar]_", f"{ALNUM}{{24,}}"),
    ("Netlify token", r"\bnf[pcoub]_", f"{ALNUM}{{34,}}"),
    ("Render key", r"\brnd_", f"{ALNUM}{{26,}}"),
    ("Supabase key", r"\b(?:sbp_|sb_secret_)", f"{BASE64URL}{{28,}}"),
    ("PlanetScale token", "pscale_(?:tkn|pw|oauth)_", f"{BASE64URL}{{32,}}"),
    ("Neon key", r"\bnapi_", f"{ALNUM}{{48,}}"),
    ("MongoDB Atlas secret", "mdb_sa_sk_", f"{BASE64URL}{{40,}}"),
    ("Elastic Cloud key", "essu_", "[A-Za-z0-9+/_-]{60,}=*"),
    ("Astra token", "AstraCS:", f"{ALNUM}{{20,}}(?::{HEX}+)?"),
    ("CockroachDB key", "CCDB1_", r"\w{60,}"),
    ("Aiven password", "AVNS_", f"{BASE64URL}{{16,}}"),
    ("Databricks token", r"\bdapi", f"{HEX}{{32}}(?:-\\d)?"),
    ("Pulumi token", r"\bpul-", f"{HEX}{{40,}}"),
    ("Tailscale key", "tskey-", f"{BASE64URL}{{24,}}"),
    ("OpenShift token", "sha256~", f"{BASE64URL}{{43,}}"),
    # Secret stores
    ("HashiCorp Vault token", r"\bhv[sbr]\.", f"{BASE64URL}{{24,}}"),
    ("Doppler token", r"\bdp\.(?:pt|st|ct|sa|scim|audit)\.", f"(?:[a-z0-9_-]+\\.)?{ALNUM}{{40,}}"),
    ("1Password token", "ops_eyJ", "[A-Za-z0-9+/_=-]{100,}"),
    ("1Password secret key", r"\bA3-", "[A-Z0-9]{6}-[A-Z0-9]{6}(?:-?[A-Z0-9]{5}){4}"),
    ("age key", "AGE-SECRET-KEY-1", "[A-Z0-9]{58}"),
    # Payments, messaging and other services
    ("Stripe key", r"\b[sr]k_(?:live|test|prod)_", f"{ALNUM}{{20,}}"),
    ("secret key", r"\bsk_", f"{ALNUM}{{32,}}"),
    ("webhook secret", "whsec_", f"{BASE64}{{24,}}=*"),
    ("Shopify token", "shp(?:at|ca|pa|ss)_", f"{ALNUM}{{32,}}"),
    ("Square token", "sq0atp-", f"{BASE64URL}{{22,}}"),
    ("Square token", r"\bEAAA", f"{BASE64URL}{{60}}\\b"),
    ("Mercado Pago token", "APP_USR-", rf"\d{{12,}}-\d{{6}}-{HEX}{{32}}-\d+"),
    ("Asaas key", r"\$aact_", "[A-Za-z0-9+/_=:-]{40,}"),
    ("Flutterwave key", "FLWSECK(?:_TEST)?-", f"{ALNUM}{{32}}-X"),
    ("EasyPost key", "EZ[AT]K", f"{ALNUM}{{54,}}"),
    ("Adobe client secret", r"\bp8e-", f"{BASE64URL}{{32,}}"),
    ("MailerSend token", r"mlsn\.", f"{ALNUM}{{30,}}"),
    ("Slack cookie", "xoxd-", "[A-Za-z0-9%+/=]{80,}"),
    ("Meta token", r"\bEAA[B-Z]", f"{ALNUM}{{90,}}"),
    ("Braintree token", r"access_token\$production\$", f"{ALNUM}{{16}}\\${HEX}{{32}}"),
    ("Slack token", r"(?:xox[abceoprs]|xapp)-", f"\\d{BASE64URL}{{20,}}"),
    ("X bearer token", "A{21}", f"[B-Za-z0-9%]{ALNUM}*%[A-Za-z0-9%]{{40,}}"),
    ("Mailgun key", r"\bkey-", f"{HEX}{{32}}\\b"),
    ("Brevo key", "x(?:key|smtp)sib-", f"{BASE64URL}{{64,}}"),
    ("Resend key", r"\bre_", f"{ALNUM}{{8}}_{ALNUM}{{24}}\\b"),
    ("Notion token", r"\b(?:ntn|secret)_", f"{ALNUM}{{40,}}"),
    ("Linear key", "lin_(?:api|oauth)_", f"{ALNUM}{{32,}}"),
    ("Figma token", r"\bfig[dur]_", f"{BASE64URL}{{38,}}"),
    ("Airtable token", rf"\bpat{ALNUM}{{14}}\.", f"{HEX}{{64}}"),
    ("HubSpot token", r"\bpat-(?:na|eu|ap)\d-", UUID),
    ("Dropbox token", r"\bsl\.", f"(?:u\\.)?{BASE64URL}{{120,}}"),
    ("Postman key", "PMA[KT]-", f"{BASE64URL}{{26,}}"),
    ("Contentful token", "CFPAT-", f"{BASE64URL}{{40,}}"),
    ("Typeform token", r"\btfp_", r"\w{40,}"),
    ("Apify token", "apify_api_", f"{ALNUM}{{32,}}"),
    ("Mapbox secret token", r"\bsk\.eyJ", f"{BASE64URL}{{20,}}\\.{BASE64URL}{{20,}}"),
    ("Sentry token", "sntry[sua]_", "[A-Za-z0-9+/_=]{50,}"),
    ("Grafana token", r"\b(?:glc_|glsa_|eyJrIjoi)", "[A-Za-z0-9+/_=]{32,}"),
    ("New Relic key", "NR(?:AK|AA|II)-", f"{BASE64URL}{{27,}}"),
    ("PostHog key", r"\bphx_", f"{ALNUM}{{40,}}"),
    ("Dynatrace token", r"dt0[cs]\d\d\.", f"{ALNUM}{{24}}\\.{ALNUM}{{64}}"),
    ("Prefect key", r"\bpn[ub]_", f"{ALNUM}{{36,}}"),
)

# The parts of a private key in PEM or PGP form.
_KEY_HEADER = "PRIVATE KEY(?: BLOCK)?-----"
_KEY_GAP = r"""(?:[\s>"'+,]|\\[nr])"""  # A key may be quoted, or folded into one string.
_KEY_FIELDS = rf"(?:{_KEY_GAP}+(?:Proc-Type|DEK-Info|Version|Comment): [ -\[\]-~]*)*"
_KEY_BODY = rf"{_KEY_GAP}*{BASE64}{{40,}}(?:{_KEY_GAP}+{BASE64}{{40,}})*=*"
_KEY_END = rf"(?:(?:{_KEY_GAP}+[A-Za-z0-9+/=]+){{0,2}}{_KEY_GAP}*-----END [A-Z0-9 ]*{_KEY_HEADER})?"
_PEM_KEY = f"-----BEGIN [A-Z0-9 ]*{_KEY_HEADER}{_KEY_FIELDS}{_KEY_BODY}{_KEY_END}"
_PUTTY_KEY = rf"Private-Lines: \d+\s+({BASE64}{{40,}}(?:\s+[A-Za-z0-9+/=]{{8,}})*)"
# A PEM key that was encoded in base64 once more, as Kubernetes settings hold it.
_ENCODED_PEM_KEY = f"LS0tLS1CRUdJTi(?:BSU0EgUFJJ|BFQyBQUklW|BQUklWQVRF|BPUEVOU1NI){BASE64}{{60,}}=*"

# What comes before a value that only happens to have a token's prefix: part of a hyphenated name, or a hash's label.
_NAME_OR_HASH = r"(?i)(?:[a-z0-9]-|(?:sha\d*|md5|hash|digest|checksum)\W{1,4})$"

# Tokens with a fixed mark inside or before them. Each row has a kind, what comes before the cue, the cue, and what
# follows it. If there is a group, only that is the secret.
_MARKED_TOKENS = (
    ("Azure client secret", r"[\w~.-]{3}", r"\dQ~", r"[\w~.-]{31,34}"),
    ("Azure key", f"{ALNUM}{{52}}", "JQQJ99", f"{ALNUM}{{26,}}"),
    ("Azure shared access key", "", "SharedAccessKey=", f"({BASE64}{{40,}}=*)"),
    ("Azure signature", r"\bsv=\d{4}-[\w&=%:;.-]*", "[&;]sig=", "([A-Za-z0-9%+/]{40,}=?)"),
    ("Terraform token", f"{ALNUM}{{14}}", r"\.atlasv1\.", f"{BASE64URL}{{60,}}"),
    ("Salesforce token", f"00D{ALNUM}{{12}}", "!A[QR]", r"[\w.]{80,}"),
    ("Telegram bot token", r"\d{7,11}", r"\d:AA", f"{BASE64URL}{{32,}}"),
    ("Slack webhook", "", r"hooks\.slack\.com/", r"(?:services|workflows|triggers)/(T[A-Z0-9]+/[\w/]{24,})"),
    ("Discord webhook", r"discord(?:app)?\.com", "/api/webhooks/", f"\\d+/({BASE64URL}{{60,}})"),
    ("Teams webhook", "", "/IncomingWebhook/", f"({HEX}{{32}}/[\\w/-]{{36,}})"),
    ("Feishu webhook", "", "/bot/v2/hook/", f"({UUID})"),
    ("WeCom webhook", "", r"/webhook/send\?key=", f"({UUID})"),
)


def judge_token(hit: Hit) -> Hit | None:
    """Report a token, unless it is a placeholder or a chance match inside base64 data such as an embedded image."""
    if is_placeholder(hit.value) or _is_inside_base64(hit):
        return None
    return hit


def _is_inside_base64(hit: Hit) -> bool:
    follows_data = re.fullmatch(f"{BASE64}{{60}}", hit.before[-60:])
    precedes_data = re.match(f"[+/]{BASE64}{{30}}", hit.after)
    if not follows_data and not precedes_data:
        return False
    return bool(re.fullmatch(f"{BASE64}+", hit.value[:20]))


def judge_ambiguous_token(hit: Hit) -> Hit | None:
    """Report a token whose prefix also occurs in names, URLs and hashes, if it stands apart and looks random."""
    preceding = hit.before + hit.label
    if re.search(_NAME_OR_HASH, preceding[-16:]) or not is_token(hit.value[-32:]):
        return None
    return judge_token(hit)


def _judge_pem_key(hit: Hit) -> Hit | None:
    """Report a key, unless its body has so few different characters that it must be a placeholder."""
    body = hit.value.split("-----")[2]
    return hit if len(set(body)) > 12 else None


def _prefixed_detector(kind: str, prefix: str, body: str) -> Detector:
    start = ""
    end = ""
    judge = judge_token
    if prefix.startswith(r"\b"):
        prefix = prefix.removeprefix(r"\b")
        start = _WORD_START
        judge = judge_ambiguous_token
    if body.endswith(r"\b"):
        body = body.removesuffix(r"\b")
        end = _WORD_END
    return Detector(kind, cue=prefix, pattern=f"{start}({prefix}{body}){end}", judge=judge, around=(start, _MIN_BODY))


TOKEN_DETECTORS = [
    *(_prefixed_detector(kind, prefix, body) for kind, prefix, body in _PREFIXED_TOKENS),
    *(Detector(kind, cue, before + cue + after, judge_token) for kind, before, cue, after in _MARKED_TOKENS),
    Detector("private key", _KEY_HEADER, _PEM_KEY, _judge_pem_key),
    Detector("private key", "Private-Lines: ", _PUTTY_KEY),
    Detector("private key", "LS0tLS1CRUdJTi", _ENCODED_PEM_KEY),
]
