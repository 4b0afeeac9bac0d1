"""Credentials made up at test time, so that no scanner finds one in the repository."""

import random
import string

_ALNUM, _HEX, _UPPER = (
    string.ascii_letters + string.digits,
    "0123456789abcdef",
    string.ascii_uppercase + string.digits,
)

# The text around a secret, the alphabet of its random part, and the length of that.
_FORMATS = [
    *(
        (f"{prefix}{{}}", _ALNUM, 36)
        for prefix in ("ghp_", "gho_", "ghs_", "npm_", "hf_", "r8_", "nfp_", "figd_", "sb_secret_")
    ),
    *(
        (f"{prefix}{{}}", _ALNUM, 48)
        for prefix in ("sk-", "sk-proj-", "gsk_", "xai-", "pplx-", "lin_api_", "ntn_", "dp.pt.")
    ),
    *(
        (f"{prefix}{{}}", _ALNUM, 28)
        for prefix in (
            "glpat-",
            "sk_live_",
            "rk_live_",
            "whsec_",
            "GOCSPX-",
            "dckr_pat_",
            "sq0atp-",
        )
    ),
    *(
        (f"{prefix}{{}}", _ALNUM, 80)
        for prefix in (
            "github_pat_",
            "sk-ant-api03-",
            "ya29.",
            "pypi-AgEI",
            "hvs.",
            "ATATT3",
            "sntrys_",
        )
    ),
    *((f"{prefix}{{}}", _HEX, 32) for prefix in ("SK", "key-", "shpat_", "dapi")),
    *((f"{prefix}{{}}", _HEX, 64) for prefix in ("dop_v1_", "rubygems_", "sbp_", "sk-or-v1-")),
    ("AKIA{}", _UPPER, 16),
    ("ASIA{}", _UPPER, 16),
    ("AIza{}", _ALNUM, 35),
    ("NRAK-{}", _UPPER, 27),
    ("AGE-SECRET-KEY-1{}", _UPPER, 58),
    ("xoxb-1234567890-1234567890-{}", _ALNUM, 24),
    ("tskey-auth-k1234-{}", _ALNUM, 32),
    ("SG.abcdefghijklmnopqrstuv.{}", _ALNUM, 43),
    ("eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.{}", _ALNUM, 43),
    ("123456789:AA{}", _ALNUM, 33),
    ("-----BEGIN RSA PRIVATE" + " KEY-----\n{}\n-----END RSA PRIVATE KEY-----", _ALNUM, 64),
    ("-----BEGIN OPENSSH PRIVATE" + " KEY-----\n{}", _ALNUM, 64),
    ("https://hooks.slack.com/services/T0000/B0000/{}", _ALNUM, 24),
    ("https://discord.com/api/webhooks/123456789012345678/{}", _ALNUM, 60),
    ("https://a.blob.core.windows.net/c?sv=2024&sig={}", _ALNUM, 44),
    ("postgres://admin:{}@db.internal/shop", _ALNUM, 14),
    ("Authorization: Bearer {}", _ALNUM, 30),
    ("Authorization: Basic {}", _ALNUM, 24),
    ("curl -u admin:{} https://example.com", _ALNUM, 14),
    ("mysql -u root -p{} shop", _ALNUM, 14),
    ("DB_PASSWORD={}", _ALNUM, 12),
    ('"password": "{}"', _ALNUM, 12),
    ("the password is {}", _ALNUM, 12),
    ("aws_secret_access_key = {}", _ALNUM + "+", 40),
    ("AccountKey={}==;", _ALNUM, 86),
    ("client_secret: {}", _ALNUM, 32),
    ("export SERVICE_TOKEN='{}'", _HEX, 32),
    ("x-api-key: {}", _HEX, 32),
    ("//registry.example.com/:_authToken={}", _ALNUM, 36),
]


def made_up(seed=0):
    """For each format, its text and the part of it that must never be stored."""
    rng = random.Random(seed)
    secrets = ["".join(rng.choices(alphabet, k=length - 4)) for _, alphabet, length in _FORMATS]
    return [
        (
            text.format(f"{secret[:3]}7{secret[3:]}B4C" if alphabet != _HEX else f"{secret}7b4c"),
            secret[3:],
        )
        for (text, alphabet, _), secret in zip(_FORMATS, secrets, strict=True)
    ]


TOKEN = made_up()[0][0]
