"""Credentials in pairs, tables and blocks, bare and as tools show files. § is the value."""

import pytest

from moorline.text.secrets import Redactor, drop_private

redact = Redactor()
GENERATED = "q7Rk2" + "ZxV9mB4tLw8" + "Hc3NpY6dJf5sGu1A"
HEXADECIMAL = "4f1c9a7be2d0" + "83565b7a9c1de4f2" + "0a6b8c3d5e7f"
PASSWORDS = ["Maple#Fox77", "Tr0ub4dor&3", "Winter2024!", "vX9kLq2Zp8Wm"]
VIEWS = [
    "{line}",
    "{number:6}→{line}",
    "{number:6}\t{line}",
    "{number}:{line}",
    "+{line}",
    "-{line}",
]

OF_PASSWORDS = [
    "the login is admin / §",
    "Log in to Grafana with admin / § and look",
    "creds are deploy:§",
    "test account: qa@shop.test / §",
    "credentials for staging:\n  deploy / §",
    "sign in as admin with §",
    "user/pass: root/§",
    "use admin:§ for the dashboard",
    'btoa("admin:§")',
    "page.getByLabel('Password').fill('§')",
    'gh secret set DB_PASSWORD --body "§"',
    "new Sequelize('shop', 'app', '§', {",
    'User.objects.create_superuser("ann", "a@shop.test", "§")',
    'cx_Oracle.connect("scott/§@host/orcl")',
    "SET PASSWORD FOR 'a'@'%' = '§';",
    "xfreerdp /u:bob /p:§ /v:host",
    'bcrypt.hash("§", 10)',
    "I changed it to § (the admin password)",
    "server.login('a@example.com', '§')",
    'DriverManager.getConnection(url, "root", "§");',
    'DriverManager.getConnection(\n    "jdbc:mysql://db/shop",\n    "root",\n    "§"\n);',
    "new PDO('mysql:host=db', 'root', '§');",
    'mysqli_connect("localhost", "root", "§", "shop");',
    'smtp.PlainAuth("", "me@shop.test", "§", host)',
    'req.SetBasicAuth(user, "§")',
    'conn.simple_bind_s("cn=admin,dc=shop", "§")',
    "sqlplus scott/§@//host:1521/orcl",
    "sqlplus -s scott/§ as sysdba",
    "rabbitmqctl add_user app §",
    "net user backup § /add",
    "lftp -u deploy,§ ftp.shop.test",
    "name,password,role\nann,§,admin\nbob,§,user",
    'name;password\n"ann";"§"',
    "host\tuser\tpassword\ndb\tann\t§",
    "USER    PASSWORD      ROLE\nann     §   admin",
    " name | password\n------+---------\n ann  | §",
    "| Host | Password |\n| --- | --- |\n| db1 | `§` |",
    "INSERT INTO users (name, password, role) VALUES ('ann', '§', 1), ('bob', '§', 2);",
    'variable "db_password" {\n  type      = string\n  sensitive = true\n  default   = "§"\n}',
    'variable "db_password" { default = "§" }',
    "DbPassword:\n  Type: String\n  Default: §",
    "env:\n  - name: DB_PASSWORD\n    value: §",
    "<property>\n  <name>db.password</name>\n  <value>§</value>\n</property>",
    "kind: Secret\nmetadata:\n  name: db\nstringData:\n  app: §\n  other: §",
    "password:\n  §",
    "password: §",
    "the password is below\n\n§",
]
OF_KEYS = [
    "Access key ID,Secret access key\nAKIA" + "Q7RK2ZXV9MB4TLW8,§",
    "apiVersion: v1\ndata:\n  dsn: §\nkind: Secret",
    '{"apiVersion":"v1","data":{"dsn":"§"},"kind":"Secret"}',
    "wandb login §",
    "Secret Access Key [None]: §",
    "snyk auth §",
    "jwt.sign(payload, '§')",
    "createHmac('sha256', '§')",
    "GH_PAT=§",
    "curl -u §: https://api.test",
    "mailgun.client({ user: 'api', key: '§' })",
]
PHRASES = [
    ('smtp.login("ann@shop.test", "§")', "qzkvhwtmxbrpndfl"),
    ("the app password is §, for Gmail", "qzkv hwtm xbrp ndfl"),
    ("SMTP_PASSWORD=§", "qzkv hwtm xbrp ndfl"),
    ('MNEMONIC="§"', "ripple oven cactus lunar velvet harbor tissue orbit maple sketch dune frost"),
    (
        "my seed phrase is §",
        "ripple oven cactus lunar velvet harbor tissue orbit maple sketch dune elk",
    ),
]
PLAIN = [
    "PASSWORD_HASHER = 'argon2id'",
    "password_encryption = 'scram-sha-256'",
    f"by key printf/facts for package list: open /tmp/go-build/41/{HEXADECIMAL}-a: no such file",
    "the login / logout flow is in auth/Login2FA.tsx",
    "login failed at 2024-05-01T10:00:00Z on host:8080",
    "docker login then pull node:20-alpine",
    "auth fix is on feature/PROJ-1234",
    "socket.connect(host, 'db-01', 'utf8mb4')",
    "login(user, password)",
    "const TOKEN_SHAPE = /tok_[A-Za-z0-9]{36}/;",
    "arn:aws:kms:eu-west-1:111122223333:key/123e4567-e89b-12d3-a456-426614174000",
    f"restored from key: Linux-pip-{HEXADECIMAL}",
    f"gpg --send-keys {HEXADECIMAL}",
    "it returns the SQL table/index names",
    '{"text":"log in on another device","fill":"#EF4444"}',
    "name,password_hash\nann,5f4dcc3b5aa765d61d8327deb882cf99",
    "| Field | Password |\n| --- | --- |\n| type | required |",
    'variable "db_password" {\n  type = string\n}\nvariable "size" {\n  default = "Large2024"\n}',
    "kind: ConfigMap\ndata:\n  release: Winter2024",
    "kind: Secret\ndata:\n  dsn: ${DSN}\nmetadata:\n  uid: Winter2024",
    "the password will then have been sent",
    "seed: the script fills the table with rows that are used for each test run",
]


def shown(text, view):
    lines = enumerate(text.split("\n"), 8)
    return "\n".join(view.format(number=number, line=line) for number, line in lines)


def assert_redacted(carrier, secret):
    for view in VIEWS:
        redacted = redact(shown(carrier.replace("§", secret), view))
        assert secret[:6] not in redacted
        assert secret[-5:] not in redacted
        assert redact(redacted) == redacted


@pytest.mark.parametrize("carrier", OF_PASSWORDS)
def test_a_password_is_redacted_in_every_view(carrier):
    for password in PASSWORDS:
        assert_redacted(carrier, password)


@pytest.mark.parametrize("carrier", OF_KEYS)
def test_a_key_is_redacted_in_every_view(carrier):
    for key in (GENERATED, HEXADECIMAL):
        assert_redacted(carrier, key)


@pytest.mark.parametrize(("carrier", "phrase"), PHRASES)
def test_a_secret_of_letters_or_words_goes_whole(carrier, phrase):
    assert_redacted(carrier, phrase)


@pytest.mark.parametrize("text", PLAIN)
def test_what_only_looks_like_one_passes(text):
    for view in VIEWS:
        assert redact(shown(text, view)) == shown(text, view)


@pytest.mark.parametrize(
    "text",
    [
        "add support for the <private> tag, then run the tests",
        "what does <private> do here? Also fix the build",
        'grep for "<private>" and list the files',
        "I think <private> is dropped too early. Check it",
    ],
)
def test_a_mention_of_the_private_tag_loses_nothing(text):
    assert drop_private(text) == text


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("a <private >x</private > b", "a [private] b"),
        ('a <private reason="pay">x</ private\n> b', "a [private] b"),
        ("a <private> tag hides <private>x</private> b", "a <private> tag hides [private] b"),
        ("a <private> is my pay</private> b", "a [private] b"),
        ("my pay is <private> 90k a year", "my pay is [private]"),
    ],
)
def test_a_private_span_is_dropped_however_its_tags_are_spelled(text, left):
    assert drop_private(text) == left
