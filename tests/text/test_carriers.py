"""Credentials as people write them, and the code that looks like them. § is the value."""

import pytest

from moorline.text.secrets import Redactor

redact = Redactor()
GENERATED = "q7Rk2" + "ZxV9mB4tLw8" + "Hc3NpY6dJf5sGu1A"
PASSWORDS = ["Kx9(mQ2vLp7zR", "$uperS3cret9x", "Winter.Is2024", "/Xk9mQ2vL7pz", "Maple#Fox77"]

OF_PASSWORDS = [
    "DB_PW=§",
    "DB_PASSWORD_PROD=§",
    "export PGPASSWORD='§'",
    "pass: §",
    "  POSTGRES_PASSWORD: §",
    "spring.datasource.password=§",
    "- name: DB_PASSWORD\n  value: §",
    '{"name": "DB_PASSWORD", "value": "§"}',
    '{\\"password\\":\\"§\\"}',
    "<password>§</password>",
    '<add key="ClearTextPassword" value="§" />',
    "define('DB_PASSWORD', '§');",
    'os.getenv("DB_PASSWORD", "§")',
    "process.env.DB_PASS || '§'",
    "${DB_PASSWORD:-§}",
    'config.setPassword("§");',
    "Server=db;User Id=sa;Password=§;Encrypt=true",
    "**Password:** §",
    "| Password | § |",
    "| Host | Password |\n| --- | --- |\n| db1 | § |",
    "password:\n  §",
    "密码：§",
    "数据库密码是§，别告诉别人",
    "パスワードは § です",
    "비밀번호는 §입니다",
    "Пароль от базы: §",
    "la contraseña del servidor es §",
    "le mot de passe est §",
    "Das Passwort für den Server lautet §.",
    "the password for the staging box is § if you need it",
    "log in with § as the password",
    "postgres://app:§@db.internal/shop",
    '"url": "redis:\\/\\/app:§@cache"',
    "app:§@tcp(db:3306)/shop",
    "curl https://api.test \\\n  -u admin:§",
    "docker login -u me -p § registry.test",
    "sshpass -p '§' ssh -p 2222 me@box",
    "redis-cli -h cache -a §",
    "tool --password §",
    "keytool -list -storepass §",
    'new NetworkCredential("me", "§")',
    "machine box login me password §",
    "CREATE USER app IDENTIFIED BY '§';",
    "ALTER ROLE app WITH PASSWORD '§';",
    'requests.get(url, auth=("me", "§"))',
]
OF_KEYS = [
    "OPENAI_KEY=§",
    '"auth": "§"',
    'API_KEY: str = "§"',
    'const TOKEN: &str = "§";',
    "https://§@git.test/a/b.git",
    "https://maps.test/api?key=§&q=1",
    "Cookie: theme=dark; sid=§",
    "Authorization: §",
    'headers.set("X-Api-Key", "§")',
    "cargo login cio§",
    "here is my key for the weather service §",
    "and the token:\n\n```\n§\n```",
    "вот токен §",
    "client-key-data: §",
]
PLAIN = [
    "password: Uint8Array",
    "render_pass: RenderPass2",
    "password = password1",
    "the password is base64-encoded",
    "the password is hashed with argon2id and PBKDF2",
    "mysql -P3306 -u root -p",
    "mysql -u root -p shop",
    "docker run -u 1000:1000 -p 8080:80 mysql",
    "mkdir -p build/output",
    'password = getpass("Password: ")',
    '<input type="password" autocomplete="new-password">',
    '"password": "Password must not be empty"',
    'fields = ["password", "email"]',
    "PASSWORD_MIN_LENGTH=12345",
    "DB_PASSWORD_FILE=/run/secrets/db",
    "password: ${{ secrets.DB_PASSWORD }}",
    "password=self.password2,",
    "--- PASS: TestLogin2024 (0.01s)",
    "token = tokens[index1]",
    "private_key: ed25519.Ed25519PrivateKey",
    "mysql://<user>:<password>@<host>:3306/<database>",
    f"-----BEGIN PUBLIC KEY----- {GENERATED} -----END PUBLIC KEY-----",
    "the token bug came in commit 9fceb02d0ae598e95dc970b74767f19372d61af8",
    "cache_key = '9fceb02d0ae598e95dc970b74767f19372d61af8'",
    "Idempotency-Key: 123e4567-e89b-12d3-a456-426614174000",
    f"PUBLIC_KEY={GENERATED}",
    f'"nextPageToken": "{GENERATED}"',
    "https://registry.test:8443/@scope/package",
    'if line == "-----BEGIN PRIVATE KEY-----":',
]


@pytest.mark.parametrize("carrier", OF_PASSWORDS)
def test_a_password_is_redacted_whatever_it_looks_like(carrier):
    for password in [*PASSWORDS, GENERATED]:
        redacted = redact(carrier.replace("§", password))
        assert password[:5] not in redacted
        assert password[-4:] not in redacted
        assert redact(redacted) == redacted


@pytest.mark.parametrize("carrier", OF_KEYS)
def test_a_generated_key_is_redacted(carrier):
    redacted = redact(carrier.replace("§", GENERATED))
    assert GENERATED[:8] not in redacted
    assert GENERATED[-8:] not in redacted


@pytest.mark.parametrize("line", PLAIN)
def test_plain_code_passes(line):
    assert redact(line) == line


@pytest.mark.parametrize("cut", [6, 22])
def test_a_token_wrapped_over_two_lines_goes_whole(cut):
    wrapped = f"use ghp_{GENERATED[:cut]}\n{GENERATED[cut:]}\nthanks"
    assert redact(wrapped) == "use [redacted GitHub token]\nthanks"


@pytest.mark.parametrize("part", [slice(0, 3), slice(2, None), slice(None)])
def test_part_of_a_private_key_goes_despite_line_numbers(part):
    mark = "-----{} RSA PRIVATE" + " KEY-----"
    lines = [mark.format("BEGIN"), *[GENERATED * 2] * 3, "Zm9v==", mark.format("END")]
    numbered = [f"{number:6}→{line}" for number, line in enumerate(lines, 1)]
    assert GENERATED[:12] not in redact("\n".join(numbered[part]))
