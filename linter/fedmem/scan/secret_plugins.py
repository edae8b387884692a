"""Secrets that the detect-secrets library knows.

The library is slow to import and does not say where a secret is. So a pattern here finds each candidate, and the
library's plugin is loaded only to confirm it.
"""

from functools import cache, partial
from importlib import import_module
from typing import Any, NamedTuple

from fedmem.scan.scanner import Detector, Hit
from fedmem.scan.secret_tokens import BASE64URL, HEX, judge_ambiguous_token

_MAX_CONFIRMED_CHARACTERS = 4096  # The plugins' patterns backtrack, so a longer candidate is reported unconfirmed.
_TUTORIAL_CLAIMS = ".eyJzdWIiOiIxMjM0NTY3ODkw"  # Part of the JSON Web Token that every tutorial shows.
_ASSIGNMENT = r"""["'\]]* *(?:=>|[:=]{1,2}| ) *["']?"""


class Plugin(NamedTuple):
    """A plugin, and the pattern for its candidates in three parts. If there is a group, only that is the secret."""

    name: str  # Its module and class under `detect_secrets.plugins`.
    kind: str
    before: str
    cue: str
    after: str


PLUGINS = (
    Plugin(
        "jwt.JwtTokenDetector",
        "JSON Web Token",
        "",
        "eyJ",
        rf"{BASE64URL}{{8,}}=*\.{BASE64URL}{{8,}}=*\.{BASE64URL}{{16,}}",
    ),
    Plugin(
        "gitlab_token.GitLabTokenDetector",
        "GitLab token",
        "",
        "(?:gl(?:pat|dt|ft|soat|rt|cbt|imt|ptt|agent|oas)-|GR1348941)",
        rf"{BASE64URL}{{20,}}(?:\.\w\w\.\w{{9}})?",
    ),
    Plugin("pypi_token.PypiTokenDetector", "PyPI token", "", "pypi-AgE", f"{BASE64URL}{{70,}}"),
    Plugin("sendgrid.SendGridDetector", "SendGrid key", "", r"SG\.", rf"{BASE64URL}{{22}}\.{BASE64URL}{{43,}}"),
    Plugin("mailchimp.MailchimpDetector", "Mailchimp key", "[0-9a-z]{32}", r"-us\d", r"\d?"),
    Plugin("square_oauth.SquareOAuthDetector", "Square secret", "", "sq0csp-", f"{BASE64URL}{{43,}}"),
    Plugin("twilio.TwilioKeyDetector", "Twilio key", "", "SK[a-z0-9]{4}", "[a-z0-9]{28}"),
    Plugin(
        "discord.DiscordBotTokenDetector",
        "Discord token",
        f"[MNO]{BASE64URL}{{23,25}}",
        rf"\.{BASE64URL}{{6}}\.{BASE64URL}{{10}}",
        f"{BASE64URL}{{17,}}",
    ),
    Plugin("azure_storage_key.AzureStorageKeyDetector", "Azure storage key", "", "AccountKey=", "([A-Za-z0-9+/=]{88})"),
    Plugin("npm.NpmDetector", "npm token", r"//[\w./:@-]+", "/:_authToken=", r" *([A-Fa-f0-9-]{36})"),
    Plugin(
        "ibm_cloud_iam.IbmCloudIamDetector",
        "IBM Cloud key",
        "",
        "(?i:ibm[_-]?(?:cloud|iam|api|key))",
        rf"[\w-]*{_ASSIGNMENT}({BASE64URL}{{44,}})",
    ),
    Plugin(
        "softlayer.SoftlayerDetector", "SoftLayer key", "", "(?i:softlayer)", rf"[\w-]*{_ASSIGNMENT}([a-z0-9]{{64}})"
    ),
    Plugin(
        "cloudant.CloudantDetector",
        "Cloudant key",
        "",
        "(?i:cloudant)",
        rf"[\w-]*{_ASSIGNMENT}({HEX}{{64}}|[a-z]{{24}})",
    ),
)


@cache
def load(name: str) -> Any:
    """Import a plugin, and return an instance of it."""
    module_name, _, class_name = name.partition(".")
    module = import_module(f"detect_secrets.plugins.{module_name}")
    return getattr(module, class_name)()


def _confirm(plugin: Plugin, hit: Hit) -> Hit | None:
    if _TUTORIAL_CLAIMS in hit.value or judge_ambiguous_token(hit) is None:
        return None
    candidate = hit.label + hit.value
    if len(candidate) > _MAX_CONFIRMED_CHARACTERS:
        return hit
    return hit if any(load(plugin.name).analyze_string(candidate)) else None


def _detector(plugin: Plugin) -> Detector:
    pattern = plugin.before + plugin.cue + plugin.after
    return Detector(plugin.kind, plugin.cue, pattern, partial(_confirm, plugin))


PLUGIN_DETECTORS = [_detector(plugin) for plugin in PLUGINS]
