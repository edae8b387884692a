"""Made-up tokens in the shapes that providers issue, and the places where notes hold them.

The shapes are written from public descriptions, apart from the detectors. No provider was asked about any.
"""

import base64
import json
import re
import string
from random import Random

ALPHABETS = {
    "a": string.ascii_letters + string.digits,
    "u": string.ascii_letters + string.digits + "-_",
    "b": string.ascii_letters + string.digits + "+/",
    "l": string.ascii_letters,
    "s": string.ascii_lowercase + string.digits,
    "C": string.ascii_uppercase + string.digits,
    "B": string.ascii_uppercase + "234567",
    "h": "0123456789abcdef",
    "d": string.digits,
}
UUID = "{h8}-{h4}-{h4}-{h4}-{h12}"

# `{a36}` is 36 characters drawn from ALPHABETS["a"].
SHAPES = {
    "Anthropic API": "sk-ant-api03-{u93}AA",
    "Anthropic OAuth": "sk-ant-oat01-{u95}",
    "Anthropic admin": "sk-ant-admin01-{u93}AA",
    "OpenAI project": "sk-proj-{u74}T3BlbkFJ{u74}",
    "OpenAI service account": "sk-svcacct-{u74}T3BlbkFJ{u74}",
    "OpenAI legacy": "sk-{a20}T3BlbkFJ{a20}",
    "OpenRouter": "sk-or-v1-{h64}",
    "DeepSeek": "sk-{h32}",
    "Hugging Face": "hf_{l34}",
    "Groq": "gsk_{a52}",
    "xAI": "xai-{a80}",
    "Perplexity": "pplx-{a48}",
    "Replicate": "r8_{a37}",
    "Cerebras": "csk-{s48}",
    "NVIDIA": "nvapi-{u64}",
    "ElevenLabs": "sk_{h48}",
    "LangSmith": "lsv2_pt_{h32}_{h10}",
    "Pinecone": "pcsk_{a6}_{a63}",
    "Tavily": "tvly-dev-{a32}",
    "Firecrawl": "fc-{h32}",
    "GitHub classic": "ghp_{a36}",
    "GitHub OAuth": "gho_{a36}",
    "GitHub app": "ghs_{a36}",
    "GitHub fine-grained": "github_pat_{a22}_{a59}",
    "GitLab": "glpat-{u20}",
    "GitLab runner": "glrt-{u20}",
    "Atlassian": "ATATT3xFfGF0{u171}={C8}",
    "npm": "npm_{a36}",
    "PyPI": "pypi-AgEIcHlwaS5vcmc{u150}",
    "RubyGems": "rubygems_{h48}",
    "Docker": "dckr_pat_{u27}",
    "AWS key id": "AKIA{B16}",
    "AWS temporary key id": "ASIA{B16}",
    "Google API": "AIza{u35}",
    "Google OAuth secret": "GOCSPX-{u28}",
    "Google access token": "ya29.a0{u160}",
    "Azure storage": "AccountKey={b86}==",
    "Azure client secret": "{a3}8Q~{u34}",
    "Alibaba Cloud": "LTAI{a20}",
    "DigitalOcean": "dop_v1_{h64}",
    "Heroku": "HRKU-AA{u58}",
    "Netlify": "nfp_{a36}",
    "Fly.io": "fo1_{u43}",
    "Supabase": "sbp_{h40}",
    "PlanetScale": "pscale_tkn_{u43}",
    "Databricks": "dapi{h32}",
    "Terraform": "{a14}.atlasv1.{a67}",
    "Pulumi": "pul-{h40}",
    "Tailscale": "tskey-auth-{a17}-{a33}",
    "HashiCorp Vault": "hvs.{u95}",
    "Doppler": "dp.pt.{a43}",
    "age": "AGE-SECRET-KEY-1{C58}",
    "Stripe": "sk_live_{a99}",
    "Stripe restricted": "rk_live_{a24}",
    "Stripe webhook": "whsec_{a32}",
    "Shopify": "shpat_{h32}",
    "Square": "sq0csp-{u43}",
    "Slack bot": "xoxb-{d13}-{d13}-{a24}",
    "Slack app": "xapp-1-A{C10}-{d13}-{h64}",
    "Slack webhook": "https://hooks.slack.com/services/T{C10}/B{C10}/{a24}",
    "Discord bot": "MT{a24}.G{u5}.{u38}",
    "Discord webhook": "https://discord.com/api/webhooks/{d19}/{u68}",
    "Telegram": "{d10}:AA{u33}",
    "Twilio": "SK{h32}",
    "SendGrid": "SG.{u22}.{u43}",
    "Mailchimp": "{h32}-us14",
    "Mailgun": "key-{h32}",
    "Resend": "re_{a8}_{a24}",
    "Notion": "ntn_{d11}{a35}",
    "Linear": "lin_api_{a40}",
    "Figma": "figd_{u40}",
    "Airtable": "pat{a14}.{h64}",
    "HubSpot": f"pat-na1-{UUID}",
    "Postman": "PMAK-{h24}-{h34}",
    "Sentry": "sntryu_{h64}",
    "Grafana": "glsa_{a32}_{h8}",
    "New Relic": "NRAK-{C27}",
    "JSON Web Token": "{j0}.{j1}.{u43}",
}

CONTEXTS = {
    "prose": "Use {} for the job.\n",
    "inline code": "Use `{}` for the job.\n",
    "fence": "```sh\nexport X={}\n```\n",
    "frontmatter": "---\napi_key: {}\n---\n# Job\n",
    "quotes": 'The value is "{}" here.\n',
}


def draw(shape: str, random: Random) -> str:
    def part(match: re.Match[str]) -> str:
        alphabet, count = match[1], int(match[2])
        if alphabet != "j":
            return "".join(random.choices(ALPHABETS[alphabet], k=count))
        fields = {"sub": str(random.getrandbits(48))} if count else {"alg": "HS256", "typ": "JWT"}
        return base64.urlsafe_b64encode(json.dumps(fields, separators=(",", ":")).encode()).decode().rstrip("=")

    return re.sub(r"\{([A-Za-z])(\d+)\}", part, shape)
