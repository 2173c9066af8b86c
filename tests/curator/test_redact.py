import pytest
from hypothesis import given
from hypothesis import strategies as st

from curator.language.redaction import redact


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
    ],
)
def test_a_secret_is_masked_by_where_it_stands(form):
    assert "tr0ub4dor3horse" not in redact(form.format("tr0ub4dor3horse"))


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
        "sk-learn-is-a-library-that-we-use",
    ],
)
def test_ordinary_text_is_spared(text):
    assert redact(text) == text


@given(st.text(st.characters()))
def test_any_text_comes_out_encodable(text):
    assert redact(text).encode().decode() == redact(text)
