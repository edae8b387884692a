"""Secrets known by their own shape, wherever they stand: those that detect-secrets misses or cannot place."""

import re
from functools import cache, partial
from importlib import import_module
from typing import Any

from fedmem.scan.scanner import Detector, Hit
from fedmem.scan.secret_values import UUID, is_placeholder, is_token

AN = "[A-Za-z0-9]"
URL = "[A-Za-z0-9_-]"
B64 = "[A-Za-z0-9+/]"
HEX = "[0-9a-f]"

_WORD_START = r"(?:\b|_|\\[nrt]|%[23][0-9A-F])"  # also after an escape, as in JSON and addresses
_MIN_BODY = r"[\w+/.=-]{16}"
_WORD_END = r"(?:\b|_)"

# Kind, prefix, body. A prefix with `\b` is short enough to be part of other words, so it must start one.
# Most lengths are least lengths, since providers lengthen their tokens. Particular comes before general.
_PREFIXED = (
    # AI providers
    ("Anthropic key", r"sk-ant-[a-z]{2,8}\d\d-", f"{URL}{{32,}}"),
    ("OpenAI key", "sk-(?:proj|svcacct|admin|service|None)-", f"{URL}{{32,}}"),
    ("OpenRouter key", "sk-or-v1-", f"{AN}{{32,}}"),
    ("Langfuse key", "sk-lf-", UUID),
    ("OpenAI-style key", r"\bsk-", f"{URL}*{AN}{{16}}{URL}*"),
    ("Hugging Face token", r"\b(?:hf|api_org)_", f"(?:oauth_)?{AN}{{30,}}"),
    ("Groq key", "gsk_", f"{AN}{{40,}}"),
    ("xAI key", r"\bxai-", f"{URL}{{40,}}"),
    ("Perplexity key", "pplx-", f"{AN}{{40,}}"),
    ("Replicate token", r"\br8_", f"{URL}{{35,}}"),
    ("Cerebras key", r"\bcsk-", f"{AN}{{40,}}"),
    ("Fireworks key", r"\bfw_", f"{AN}{{22,}}"),
    ("Together key", "tgp_v1_", f"{URL}{{40,}}"),
    ("NVIDIA key", "nvapi-", f"{URL}{{50,}}"),
    ("Anyscale key", "esecret_", f"{AN}{{20,}}"),
    ("LangSmith key", "lsv2_(?:pt|sk)_", f"{AN}{{32}}\\w*"),
    ("LlamaCloud key", r"\bllx-", f"{AN}{{40,}}"),
    ("Pinecone key", "pcsk_", r"\w{50,}"),
    ("Tavily key", "tvly-", f"(?:dev-|prod-)?{AN}{{28,}}"),
    ("Firecrawl key", r"\bfc-", f"{HEX}{{32}}\\b"),
    ("Jina key", r"\bjina_", f"{URL}{{50,}}"),
    ("Voyage key", r"\bpa-", f"{URL}{{43,}}"),
    ("Gemini key", r"AQ\.Ab8", f"{URL}{{40,}}"),
    ("Brave Search key", r"\bBSA", f"{URL}{{28}}\\b"),
    ("Weights & Biases key", "wandb_v1_", r"\w{60,}"),
    ("RunPod key", r"\brpa_", f"{AN}{{40,}}"),
    ("Amazon Bedrock key", "(?:ABSK|bedrock-api-key-)", f"{B64}{{100,}}=*"),
    # Code hosts and registries
    ("GitHub token", "gh[pousr]_", f"{AN}{{30,}}"),
    ("GitHub token", "github_pat_", r"\w{50,}"),
    ("Atlassian token", "AT(?:[AC]TT3|BB)", "[A-Za-z0-9_=-]{28,}"),
    ("Bitbucket token", "BBDC-", f"{B64}{{32,}}"),
    ("GitLab token", "gl(?:ffct|wt)-", f"{URL}{{20,}}"),
    ("Docker swarm token", "SWM(?:TKN|KEY)-1-", "[A-Za-z0-9+/-]{40,}"),
    ("Octopus Deploy key", r"\bAPI-", r"[A-Z0-9]{26,32}\b"),
    ("npm token", "npm_", f"{AN}{{36,}}"),
    ("RubyGems key", "rubygems_", f"{HEX}{{48,}}"),
    ("NuGet key", r"\boy2", r"[a-z0-9]{43}\b"),
    ("crates.io token", r"\bcio", f"{AN}{{32}}\\b"),
    ("Clojars token", "CLOJARS_", f"{AN}{{60,}}"),
    ("Docker token", "dckr_[po]at_", f"{URL}{{24,}}"),
    ("JFrog token", r"\b(?:AKCp|cmVmdGtu)", f"{AN}{{50,}}"),
    ("CircleCI token", "CCI(?:PAT|PRJ)_", r"\w{50,}"),
    ("Buildkite token", r"\bbk(?:ua|ct|aa)_", f"{AN}{{40,}}"),
    ("Sonar token", r"\bsq[upa]_", f"{HEX}{{40,}}"),
    ("Sourcegraph token", r"\bsgp_", r"\w{40,}"),
    # Clouds and hosting
    ("AWS access key", "(?:AKIA|ASIA|ABIA|ACCA)", r"[A-Z0-9]{16}\b"),
    ("AWS session token", "(?:IQoJb3JpZ2lu|FwoGZXIvYXdz)", f"{B64}{{100,}}=*"),
    ("Google API key", "AIza", f"{URL}{{35,}}"),
    ("Google OAuth secret", "GOCSPX-", f"{URL}{{24,}}"),
    ("Google access token", r"ya29\.", f"(?:[a-z]\\.)?{URL}{{40,}}"),
    ("Google refresh token", r"\b1//0", f"{URL}{{40,}}"),
    ("Alibaba Cloud key", r"\bLTAI", f"{AN}{{16,20}}\\b"),
    ("Tencent Cloud key", r"\bAKID", f"{AN}{{32}}\\b"),
    ("Yandex Cloud key", r"\bAQVN", f"{URL}{{35,}}"),
    ("DigitalOcean token", "do[por]_v1_", f"{AN}{{60,}}"),
    ("Cloudflare token", r"\bcf(?:ut|at|k)_", f"{AN}{{40,}}"),
    ("Heroku key", "HRKU-", f"{URL}{{36,}}"),
    ("Fly.io token", r"\b(?:fo1|fm[12][ar]?)_", "[A-Za-z0-9+/_=-]{40,}"),
    ("Vercel token", r"\bvc[pkiar]_", f"{AN}{{24,}}"),
    ("Netlify token", r"\bnf[pcoub]_", f"{AN}{{34,}}"),
    ("Render key", r"\brnd_", f"{AN}{{26,}}"),
    ("Supabase key", r"\b(?:sbp_|sb_secret_)", f"{URL}{{28,}}"),
    ("PlanetScale token", "pscale_(?:tkn|pw|oauth)_", f"{URL}{{32,}}"),
    ("Neon key", r"\bnapi_", f"{AN}{{48,}}"),
    ("MongoDB Atlas secret", "mdb_sa_sk_", f"{URL}{{40,}}"),
    ("Elastic Cloud key", "essu_", "[A-Za-z0-9+/_-]{60,}=*"),
    ("Astra token", "AstraCS:", f"{AN}{{20,}}(?::{HEX}+)?"),
    ("CockroachDB key", "CCDB1_", r"\w{60,}"),
    ("Aiven password", "AVNS_", f"{URL}{{16,}}"),
    ("Databricks token", r"\bdapi", f"{HEX}{{32}}(?:-\\d)?"),
    ("Pulumi token", r"\bpul-", f"{HEX}{{40,}}"),
    ("Tailscale key", "tskey-", f"{URL}{{24,}}"),
    ("OpenShift token", "sha256~", f"{URL}{{43,}}"),
    # Secret stores
    ("HashiCorp Vault token", r"\bhv[sbr]\.", f"{URL}{{24,}}"),
    ("Doppler token", r"\bdp\.(?:pt|st|ct|sa|scim|audit)\.", f"(?:[a-z0-9_-]+\\.)?{AN}{{40,}}"),
    ("1Password token", "ops_eyJ", "[A-Za-z0-9+/_=-]{100,}"),
    ("1Password secret key", r"\bA3-", "[A-Z0-9]{6}-[A-Z0-9]{6}(?:-?[A-Z0-9]{5}){4}"),
    ("age key", "AGE-SECRET-KEY-1", "[A-Z0-9]{58}"),
    # Payments, messaging and other services
    ("Stripe key", r"\b[sr]k_(?:live|test|prod)_", f"{AN}{{20,}}"),
    ("secret key", r"\bsk_", f"{AN}{{32,}}"),
    ("webhook secret", "whsec_", f"{B64}{{24,}}=*"),
    ("Shopify token", "shp(?:at|ca|pa|ss)_", f"{AN}{{32,}}"),
    ("Square token", "sq0atp-", f"{URL}{{22,}}"),
    ("Square token", r"\bEAAA", f"{URL}{{60}}\\b"),
    ("Mercado Pago token", "APP_USR-", rf"\d{{12,}}-\d{{6}}-{HEX}{{32}}-\d+"),
    ("Asaas key", r"\$aact_", "[A-Za-z0-9+/_=:-]{40,}"),
    ("Flutterwave key", "FLWSECK(?:_TEST)?-", f"{AN}{{32}}-X"),
    ("EasyPost key", "EZ[AT]K", f"{AN}{{54,}}"),
    ("Adobe client secret", r"\bp8e-", f"{URL}{{32,}}"),
    ("MailerSend token", r"mlsn\.", f"{AN}{{30,}}"),
    ("Slack cookie", "xoxd-", "[A-Za-z0-9%+/=]{80,}"),
    ("Meta token", r"\bEAA[B-Z]", f"{AN}{{90,}}"),
    ("Braintree token", r"access_token\$production\$", f"{AN}{{16}}\\${HEX}{{32}}"),
    ("Slack token", r"(?:xox[abceoprs]|xapp)-", f"\\d{URL}{{20,}}"),
    ("X bearer token", "A{21}", f"[B-Za-z0-9%]{AN}*%[A-Za-z0-9%]{{40,}}"),
    ("Mailgun key", r"\bkey-", f"{HEX}{{32}}\\b"),
    ("Brevo key", "x(?:key|smtp)sib-", f"{URL}{{64,}}"),
    ("Resend key", r"\bre_", f"{AN}{{8}}_{AN}{{24}}\\b"),
    ("Notion token", r"\b(?:ntn|secret)_", f"{AN}{{40,}}"),
    ("Linear key", "lin_(?:api|oauth)_", f"{AN}{{32,}}"),
    ("Figma token", r"\bfig[dur]_", f"{URL}{{38,}}"),
    ("Airtable token", rf"\bpat{AN}{{14}}\.", f"{HEX}{{64}}"),
    ("HubSpot token", r"\bpat-(?:na|eu|ap)\d-", UUID),
    ("Dropbox token", r"\bsl\.", f"(?:u\\.)?{URL}{{120,}}"),
    ("Postman key", "PMA[KT]-", f"{URL}{{26,}}"),
    ("Contentful token", "CFPAT-", f"{URL}{{40,}}"),
    ("Typeform token", r"\btfp_", r"\w{40,}"),
    ("Apify token", "apify_api_", f"{AN}{{32,}}"),
    ("Mapbox secret token", r"\bsk\.eyJ", f"{URL}{{20,}}\\.{URL}{{20,}}"),
    ("Sentry token", "sntry[sua]_", "[A-Za-z0-9+/_=]{50,}"),
    ("Grafana token", r"\b(?:glc_|glsa_|eyJrIjoi)", "[A-Za-z0-9+/_=]{32,}"),
    ("New Relic key", "NR(?:AK|AA|II)-", f"{URL}{{27,}}"),
    ("PostHog key", r"\bphx_", f"{AN}{{40,}}"),
    ("Dynatrace token", r"dt0[cs]\d\d\.", f"{AN}{{24}}\\.{AN}{{64}}"),
    ("Prefect key", r"\bpn[ub]_", f"{AN}{{36,}}"),
)

_KEY_HEADER = "PRIVATE KEY(?: BLOCK)?-----"
_KEY_GAP = r"""(?:[\s>"'+,]|\\[nr])"""  # a key may be quoted, or folded into one string
_KEY_FIELDS = rf"(?:{_KEY_GAP}+(?:Proc-Type|DEK-Info|Version|Comment): [ -\[\]-~]*)*"
_KEY_BODY = rf"{_KEY_GAP}*{B64}{{40,}}(?:{_KEY_GAP}+{B64}{{40,}})*=*"
_KEY_END = rf"(?:(?:{_KEY_GAP}+[A-Za-z0-9+/=]+){{0,2}}{_KEY_GAP}*-----END [A-Z0-9 ]*{_KEY_HEADER})?"

# Kind, what comes before the cue, the cue, and what follows. A group, if there is one, is the secret.
_MARKED = (
    ("Azure client secret", r"[\w~.-]{3}", r"\dQ~", r"[\w~.-]{31,34}"),
    ("Azure key", f"{AN}{{52}}", "JQQJ99", f"{AN}{{26,}}"),
    ("Azure shared access key", "", "SharedAccessKey=", f"({B64}{{40,}}=*)"),
    ("Azure signature", r"\bsv=\d{4}-[\w&=%:;.-]*", "[&;]sig=", "([A-Za-z0-9%+/]{40,}=?)"),
    ("Terraform token", f"{AN}{{14}}", r"\.atlasv1\.", f"{URL}{{60,}}"),
    ("Salesforce token", f"00D{AN}{{12}}", "!A[QR]", r"[\w.]{80,}"),
    ("Telegram bot token", r"\d{7,11}", r"\d:AA", f"{URL}{{32,}}"),
    ("Slack webhook", "", r"hooks\.slack\.com/", r"(?:services|workflows|triggers)/(T[A-Z0-9]+/[\w/]{24,})"),
    ("Discord webhook", r"discord(?:app)?\.com", "/api/webhooks/", f"\\d+/({URL}{{60,}})"),
    ("Teams webhook", "", "/IncomingWebhook/", f"({HEX}{{32}}/[\\w/-]{{36,}})"),
    ("Feishu webhook", "", "/bot/v2/hook/", f"({UUID})"),
    ("WeCom webhook", "", r"/webhook/send\?key=", f"({UUID})"),
)


def unless_placeholder(hit: Hit) -> Hit | None:
    """Also passes over a chance likeness inside base64 data, such as an embedded image."""
    among_data = re.fullmatch(f"{B64}{{60}}", hit.before[-60:]) or re.match(f"[+/]{B64}{{30}}", hit.after)
    embedded = among_data and re.fullmatch(f"{B64}+", hit.value[:20])
    return None if embedded or is_placeholder(hit.value) else hit


def unless_words(hit: Hit) -> Hit | None:
    """A short prefix also turns up in names, addresses and hashes, so it must stand apart and the rest look random."""
    if re.search(r"(?i)(?:[a-z0-9]-|(?:sha\d*|md5|hash|digest|checksum)\W{1,4})$", (hit.before + hit.label)[-16:]):
        return None
    return unless_placeholder(hit) if is_token(hit.value[-32:]) else None


def _prefixed(kind: str, prefix: str, body: str) -> Detector:
    start, judge = (_WORD_START, unless_words) if prefix.startswith(r"\b") else ("", unless_placeholder)
    end = _WORD_END if body.endswith(r"\b") else ""
    prefix, body = prefix.removeprefix(r"\b"), body.removesuffix(r"\b")
    return Detector(kind, prefix, f"{start}({prefix}{body}){end}", judge, (start, _MIN_BODY))


def _whole_key(hit: Hit) -> Hit | None:
    return hit if len(set(hit.value.split("-----")[2])) > 12 else None


TOKEN_DETECTORS = [
    *(_prefixed(*row) for row in _PREFIXED),
    *(Detector(kind, cue, before + cue + after, unless_placeholder) for kind, before, cue, after in _MARKED),
    Detector(
        "private key", _KEY_HEADER, f"-----BEGIN [A-Z0-9 ]*{_KEY_HEADER}{_KEY_FIELDS}{_KEY_BODY}{_KEY_END}", _whole_key
    ),
    Detector("private key", "Private-Lines: ", rf"Private-Lines: \d+\s+({B64}{{40,}}(?:\s+[A-Za-z0-9+/=]{{8,}})*)"),
    # A PEM key encoded once more, as Kubernetes settings hold it.
    Detector(
        "private key", "LS0tLS1CRUdJTi", f"LS0tLS1CRUdJTi(?:BSU0EgUFJJ|BFQyBQUklW|BQUklWQVRF|BPUEVOU1NI){B64}{{60,}}=*"
    ),
]

_LONGEST_PASSAGE = 4096  # the plugins' patterns backtrack
_SAMPLE_CLAIMS = ".eyJzdWIiOiIxMjM0NTY3ODkw"  # of the web token that every tutorial shows
_NAMED = r"""["'\]]* *(?:=>|[:=]{1,2}| ) *["']?"""

# Plugin, kind, what comes before the cue, the cue, and what follows. A group, if there is one, is the secret.
PLUGINS = (
    ("jwt.JwtTokenDetector", "JSON Web Token", "", "eyJ", rf"{URL}{{8,}}=*\.{URL}{{8,}}=*\.{URL}{{16,}}"),
    (
        "gitlab_token.GitLabTokenDetector",
        "GitLab token",
        "",
        "(?:gl(?:pat|dt|ft|soat|rt|cbt|imt|ptt|agent|oas)-|GR1348941)",
        rf"{URL}{{20,}}(?:\.\w\w\.\w{{9}})?",
    ),
    ("pypi_token.PypiTokenDetector", "PyPI token", "", "pypi-AgE", f"{URL}{{70,}}"),
    ("sendgrid.SendGridDetector", "SendGrid key", "", r"SG\.", rf"{URL}{{22}}\.{URL}{{43,}}"),
    ("mailchimp.MailchimpDetector", "Mailchimp key", "[0-9a-z]{32}", r"-us\d", r"\d?"),
    ("square_oauth.SquareOAuthDetector", "Square secret", "", "sq0csp-", f"{URL}{{43,}}"),
    ("twilio.TwilioKeyDetector", "Twilio key", "", "SK[a-z0-9]{4}", "[a-z0-9]{28}"),
    (
        "discord.DiscordBotTokenDetector",
        "Discord token",
        f"[MNO]{URL}{{23,25}}",
        rf"\.{URL}{{6}}\.{URL}{{10}}",
        f"{URL}{{17,}}",
    ),
    ("azure_storage_key.AzureStorageKeyDetector", "Azure storage key", "", "AccountKey=", "([A-Za-z0-9+/=]{88})"),
    ("npm.NpmDetector", "npm token", r"//[\w./:@-]+", "/:_authToken=", r" *([A-Fa-f0-9-]{36})"),
    (
        "ibm_cloud_iam.IbmCloudIamDetector",
        "IBM Cloud key",
        "",
        "(?i:ibm[_-]?(?:cloud|iam|api|key))",
        rf"[\w-]*{_NAMED}({URL}{{44,}})",
    ),
    ("softlayer.SoftlayerDetector", "SoftLayer key", "", "(?i:softlayer)", rf"[\w-]*{_NAMED}([a-z0-9]{{64}})"),
    ("cloudant.CloudantDetector", "Cloudant key", "", "(?i:cloudant)", rf"[\w-]*{_NAMED}({HEX}{{64}}|[a-z]{{24}})"),
)


@cache
def load(plugin: str) -> Any:
    module, _, name = plugin.partition(".")
    return getattr(import_module(f"detect_secrets.plugins.{module}"), name)()


def _confirmed(plugin: str, hit: Hit) -> Hit | None:
    if _SAMPLE_CLAIMS in hit.value or not unless_words(hit):
        return None
    passage = hit.label + hit.value
    return hit if len(passage) > _LONGEST_PASSAGE or any(load(plugin).analyze_string(passage)) else None


PLUGIN_DETECTORS = [
    Detector(kind, cue, before + cue + after, partial(_confirmed, plugin))
    for plugin, kind, before, cue, after in PLUGINS
]

KIND = "token with a provider's prefix"

_STANDS_ALONE = r"""(?:^|[\s"'`(\[<|*=:,]|[^\x00-\x7f])"""  # not inside a path, a name or encoded data
_SAYS_SECRET = "[_-](?:api|apikey|key|sk|pat|oat|secret|sec|token|live|prod|production)[_-]"
_MIXED_CASE = f"_[a-z0-9]*[A-Z]{AN}{{16}}"
_MIN_UNMARKED_BODY = 32  # the ids of customers, messages and requests are shorter

# Keys that are meant to be published, hashes, and the ids and file names that run as long as a token.
_NOT_SECRET = (
    r"(?i)(?:^|[_-])(?:pk|pub|public|publishable|phc|pkey|site|client|cache|sha\d*|md5|h1|nonce|cs|id|msg|req|resp"
    r"|img|image|file|verification)[_-]"
)


def _unlisted(hit: Hit) -> Hit | None:
    in_address = re.search(r"(?:://|www\.)\S*$", hit.before + hit.label)
    in_file_name = re.match(r"\.[a-z]|[/+=]|\]\]", hit.after)
    if in_address or in_file_name or re.search(_NOT_SECRET, hit.value[:24]):
        return None
    return unless_words(hit)


def _unmarked(hit: Hit) -> Hit | None:
    """With no word to say that it is secret, the shape must be one that base64 seldom takes."""
    body = hit.value.rpartition("_")[2]
    drawn = len(body) >= _MIN_UNMARKED_BODY and re.search("[a-z][A-Z]", body) and re.search(r"\d", body)
    is_an_id = hit.after.startswith(("-", "_")) or re.search(r"(?i)(?:id|etag|nonce)\W{1,4}$", hit.before + hit.label)
    return _unlisted(hit) if drawn and not is_an_id else None


UNLISTED_DETECTORS = [
    Detector(
        KIND,
        f"{_SAYS_SECRET}{AN}{{20}}",
        f"{_STANDS_ALONE}([A-Za-z]{{2,12}}(?:_[a-z]+)?{_SAYS_SECRET}{AN}{{20}}{URL}*)",
        _unlisted,
    ),
    Detector(KIND, _MIXED_CASE, f"{_STANDS_ALONE}((?:[a-z]{{2,12}}_)?[a-z]{{3,12}}{_MIXED_CASE}{AN}*)", _unmarked),
]
