import pytest
from hypothesis import given
from hypothesis import strategies as st

from byheart.opening import assemble
from curator.clock import now
from curator.config import Config
from curator.home import Home
from curator.language.redaction import redact
from curator.language.text import slugify
from curator.model import Category, Change, Entry, Memory, Passage, Run, Source, Speaker
from tests.support.damage import everything_on_disk


@pytest.mark.parametrize(
    "form",
    [
        "the password is {}",
        "DB_PASSWORD={}",
        '{{"api_key": "{}"}}',
        "postgres://app:{}@db.example.com/x",
        "curl -u admin:{} https://example.com",
        "mysql -u root -p{} shop",
        "Authorization: Bearer {}",
        "deploy --token {}",
        "the password for the staging db is {}.",
        "-----BEGIN RSA PRIVATE KEY-----\n{}",
        "<private>a <private>b</private> {}</private>",
        "<PRIVATE>{}",
        "the password for the staging postgres admin user is {}",
        "use {} as the password",
        "**Password:** {}",
        "the staging password is:\n{}",
        "the admin login is admin / {}",
        "| host | password |\n| --- | --- |\n| db | {} |",
        "数据库密码是 {}",
        "Das Passwort lautet {}.",
        "пароль от сервера {}, зайди",
        "DBPASS={}",
        "HASH_SALT={}",
        "NEO4J_AUTH=neo4j/{}",
        "PASSWORD=${}",
        "PASSWORD=x({}",
        "- name: DB_PASSWORD\n  value: {}",
        "<password>{}</password>",
        'password      = "{}"',
        "db.example.com:5432:shop:app:{}",
        "define('DB_PASSWORD', '{}');",
        "CREATE USER app IDENTIFIED BY '{}';",
        'getenv("DB_PASSWORD", "{}")',
        'const password: string = "{}"',
        "app:{}@tcp(db:3306)/shop",
        "sqlplus scott/{}@orcl",
        'smtp.login("me@example.com", "{}")',
    ],
)
@pytest.mark.parametrize("secret", ["tr0ub4dor3horse", "Maple4911xq", "Wint3r!2026"])
def test_a_secret_is_masked_by_where_it_stands(form, secret):
    masked = redact(form.format(secret))
    assert secret[-6:] not in masked
    assert redact(masked) == masked


@pytest.mark.parametrize(
    "form",
    [
        "here's the key: {}",
        "AZURE_OPENAI_KEY={}",
        "<key>API_KEY</key>\n<string>{}</string>",
        'curl -H "Authorization: {}" https://example.com',
        "https://example.com/maps?key={}&zoom=3",
    ],
)
def test_hex_is_masked_beside_a_word_for_a_key_and_nothing_else_is(form):
    assert redact(form.format("9f3c1a7e5b2d48f6a0c4e8b1d7f39a52")) == form.format("[REDACTED]")


@pytest.mark.parametrize("text", ["the admin login is admin / hunter2", "my password is hunter2, sadly"])
def test_a_weak_password_is_masked_where_it_is_pointed_at(text):
    assert redact(text) == text.replace("hunter2", "[REDACTED]")


@pytest.mark.parametrize("form", ["postgres://app:{}@db/shop", "it is DB_PASSWORD={}, keep it safe"])
@pytest.mark.parametrize("secret", ["nviZilRBDmgV0d", "KCGWzkKYnetz", "7yogSybxyiWnDolqo7a/d/u5gE0cKSIFiU9/3b/Y"])
def test_a_generated_password_is_not_taken_for_a_name_or_a_path(form, secret):
    assert redact(form.format(secret)) == form.format("[REDACTED]")


@pytest.mark.parametrize("key", ["q7m2x9k4w1z8r5t3v6y0n2p8j4h7g1s5u9d3", "Q7M2X9K4W1Z8R5T3V6Y0N2P8J4H7G1S5U9D3"])
def test_a_long_key_in_one_case_is_masked_whatever_its_vendor(key):
    assert redact(f"try acme_{key} on staging") == "try acme_[REDACTED] on staging"


@pytest.mark.parametrize(
    "form", ['let password = String::from("{}");', 'WiFi.begin("HomeNet", "{}");', "zip is encrypted with {}"]
)
def test_a_password_in_words_is_masked_where_it_is_handed_over(form):
    assert redact(form.format("Otter_Tango97")) == form.format("[REDACTED]")


def test_doctor_finds_what_an_earlier_release_stored_and_erases_only_that(box):
    text = "For staging, use Maple4911xq as the password."
    memory = Memory("ab" * 8, slugify(text), text, text, Category.ENTITY, "app", now(), now())
    said = [Passage("cd" * 8, "so Maple4911xq it is", "app", now(), Source(), Speaker.PERSON)]
    parts = assemble(Home(box.home), Config())
    with parts.store.journal.writing():
        parts.store.journal.append([Entry(1, now(), Run.new("save"), (Change(memory),))])
    parts.indexes.archive.add(said)
    report = box.text("doctor")
    assert ("--erase-secrets" in report, "Maple" in report) == (True, False)
    assert "--yes" in box.fails("doctor", "--erase-secrets", status=2)
    assert "--erase-secrets" not in box.text("doctor", "--erase-secrets", "--yes")
    assert box.texts() == ["For staging, use [REDACTED] as the password."]
    assert "maple" not in everything_on_disk(box)


@pytest.mark.parametrize(
    "text",
    [
        "commit 9fceb02d0ae598e95dc970b74767f19372d61af8",
        "id 123E4567-E89B-12D3-A456-426614174000",
        "/Users/dev/Projects/MyApp2/src/components/UserProfileCard.tsx",
        "AbstractSingletonProxyFactoryBean2Test",
        "the token is stored in the keychain",
        "password: str",
        "API_KEY=$API_KEY",
        "token = request.headers.get('x')",
        "http://localhost:3000/@user",
        "max_tokens=4096",
        "the password field is required",
        "the password check broke in commit 9fceb02d0ae598e95dc970b74767f19372d61af8",
        "hash the password with argon2id, not sha256",
        "the auth token code is in src/auth/token_v2.py",
        "--- PASS: TestE2E_Login (1.2s)",
        '{"sessionId": "28c304f6-3c5f-4539-af1d-07ae450e639d", "input_tokens": 18342}',
        "postgres://${PGUSER}:${PGPASSWORD}@db:5432/app",
        "Das Passwort ist abgelaufen.",
        "the order is 01J8ZQ4V7X3M9K2T5W6Y1R0N8P",
        "Always connect with ssh -p 2222 deploy@web01, never on port 22.",
        "Always connect to prod01db first",
        "npm i user-agents@1.1.0-beta2",
        "The password column moved to users_2024.",
        "Revert the token change 9fceb02d0ae598e95dc970b74767f19372d61af8",
        "sk-learn-is-a-library-that-we-use",
    ],
)
def test_ordinary_text_is_spared(text):
    assert redact(text) == text


@given(st.text(st.characters()))
def test_any_text_comes_out_encodable(text):
    assert redact(text).encode().decode() == redact(text)
