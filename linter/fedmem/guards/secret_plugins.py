"""Secrets that detect-secrets knows. RE2 picks the passages, and a plugin decides.

The library takes longer to import than a commit may, so it is loaded only when a passage needs it. Its scanner is
not used: that skips files by name and encoding, and can verify a key with its provider. `analyze_string` only matches.
"""

from functools import cache, partial
from importlib import import_module
from typing import Any

from fedmem.guards.scanner import Detector, Hit
from fedmem.guards.secret_tokens import HEX, URL, unless_words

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


DETECTORS = [
    Detector(kind, cue, before + cue + after, partial(_confirmed, plugin))
    for plugin, kind, before, cue, after in PLUGINS
]
