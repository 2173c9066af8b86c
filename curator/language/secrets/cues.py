"""The words that announce a secret, alone or in an identifier, in the common languages."""

import re
import string
from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple


class Kind(IntEnum):
    # It only says that someone is logging in somewhere.
    ACCESS = 0
    # It has many other meanings: key, auth, pass.
    LOOSE = 1
    SECRET = 2
    PASSWORD = 3


class Cue(NamedTuple):
    """It spans the whole word or identifier, which is its `name`."""

    start: int
    end: int
    name: str
    kind: Kind

    @property
    def is_a_password(self) -> bool:
        return self.kind is Kind.PASSWORD


# These count wherever they stand in a word. An underscore is a space.
_ANYWHERE = {
    Kind.PASSWORD: """assword passwd pasword passwrod passphrase passcode securestring identified_by passwort
        kennwort wachtwoord contraseña contrasena mot_de_passe palavra-passe passord lösenord salasana adgangskode
        jelszó hasło haslo heslo şifre парол mật_khẩu kata_sandi
        密码 密碼 口令 パスワード 暗証番号 비밀번호 비번 암호 पासवर्ड المرور סיסמ รหัสผ่าน κωδικ""",
    Kind.SECRET: """secret token credenti credencia authtok authorization bearer apikey zugangsdaten identifiants
        schlüssel ключ токен секрет 密钥 密鑰 秘钥 令牌 金鑰 トークン キー シークレット 토큰 시크릿""",
    Kind.ACCESS: "log_in logged_in sign_in signed_in connect authenticat unlock decrypt encrypted superuser",
}
# These only as a whole part of an identifier.
_WHOLE = {
    Kind.PASSWORD: "pwd pw pword psk senha clave mdp parola",
    Kind.SECRET: "creds cred salt pepper jwt pat 키",
    Kind.LOOSE: "pass pin key auth sig signature sessionid sid sessid cookie hmac seed appid clé chave chiave",
    Kind.ACCESS: "login user username admin root sudo ssh vpn wifi mysqli pdo crypt account",
}
_WORDS = [
    (word.replace("_", " "), kind, table is _WHOLE)
    for table in (_ANYWHERE, _WHOLE)
    for kind, words in table.items()
    for word in words.split()
]
_ASCII_WORDS = [entry for entry in _WORDS if entry[0].isascii()]
_CREDENTIAL_KEY = re.compile(
    r"(?:api|access|account|auth|sign\w*|encryption|license|master|app|private|jwt|shared)[_ -]?key$"
)
_COMPOUND = re.compile(r"(?:db|root|admin|user|require|store|key|master|bind|my|access|license)(?:pass|pw|auth|key)$")
_ENDINGS = ("PASS", "PWD", "PW", "KEY", "AUTH", "SALT")
_REST = re.compile(r"[A-Za-z0-9_\u0400-\u04ff]{0,40}(?:-[A-Za-z]{1,20}){0,3}")
# PASSWORD_MIN_LENGTH is no password. DB_PASSWORD_PROD is, and so is a word with another language's ending.
_HARMLESS_REST = re.compile(
    r"(?i)[_-]?(?:\d*|value|base|b64|base64|hex|str|plain|prod|dev|test|staging|live|old|new)|[а-я]+|(?-i:[a-z]{1,3})"
)
_IN_A_NAME = frozenset(string.ascii_letters + string.digits + "_-")
_LONGEST_NAME = 60


def cues_in(text: str) -> Iterator[Cue]:
    lower = text.lower()
    if len(lower) != len(text):  # İ becomes two characters.
        lower = "".join(c.lower()[0] for c in text)
    for word, kind, only_whole in _ASCII_WORDS if text.isascii() else _WORDS:
        at = lower.find(word)
        while at >= 0:
            end = at + len(word)
            if (not only_whole or _is_a_part(text, at, end)) and (cue := _cue(text, at, end, kind=kind)):
                yield cue
            at = lower.find(word, end)


def _cue(text: str, at: int, end: int, *, kind: Kind) -> Cue | None:
    start, rest = at, _REST.match(text, end)
    while start > max(0, at - _LONGEST_NAME) and text[start - 1] in _IN_A_NAME:
        start -= 1
    stop = rest.end() if rest else end
    name, word = text[start:stop], text[at:end].lower()
    if name.lower().endswith("tokens") or not (kind is Kind.ACCESS or _HARMLESS_REST.fullmatch(text, end, stop)):
        return None
    if word in ("pass", "pin") and start < at:  # In DB_PASS it is no verb.
        kind = Kind.PASSWORD
    elif word == "key" and _CREDENTIAL_KEY.search(text[max(0, at - 12) : end].lower()):
        kind = Kind.SECRET
    return Cue(start, stop, name, kind)


def _is_a_part(text: str, start: int, end: int) -> bool:
    word, before, after = text[start:end], text[start - 1 : start], text[end : end + 1]
    if _is_a_latin_letter(after) and (after.islower() or word.isupper()):
        return False
    begins = not _is_a_latin_letter(before) or (word[0].isupper() and before.islower()) or word in _ENDINGS
    return begins or bool(_COMPOUND.search(text, max(0, start - 8), end))


def _is_a_latin_letter(character: str) -> bool:
    return character.isalpha() and character < "\u0250"
