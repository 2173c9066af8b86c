"""Keys that give themselves away wherever they stand: by a vendor's prefix, or by being random."""

import re
from collections.abc import Iterator

from curator.language.secrets.looks import Span, is_random

_SHORTEST = 20
_LONGEST_WEBHOOK = 200
_LONG_WORD = re.compile(rf"[A-Za-z0-9_+/=.~:-]{{{_SHORTEST},}}")
_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----.*?(?:-----END [A-Z ]{1,50}-----|\Z)", re.S
)
_VENDOR_KEY = re.compile(
    r"""(?<![A-Za-z0-9])(?:
      (?:gh[pousr]_|github_pat_|gl(?:pat|rt|dt|ptt|sa|c|cbt|ft|ffct|imt|soat|oas|agent)[-_]|npm_|pypi-|hf_|r8_|gsk_|xai-
        |pplx-|dapi|do[por]_v1_|shp(?:at|ss|ca|pa)_|lin_api_|ntn_|secret_|whsec_|sk-|sq0(?:atp|csp)-|xox[a-s]-|xapp-
        |PMAK-|dckr_pat_|sntry[su]_|sbp_|hv[sb]\.|dp\.(?:pt|st)\.|tskey-|pul-|NRAK-|ATATT|figd_|key-|rubygems_|nfp_
        |GOCSPX-|ya29\.|AIza|SG\.|AGE-SECRET-KEY-|pscale_(?:tkn|pw|oauth)_|xkeysib-|HRKU-|FLWSECK|p8e-|dt0c01\.|fio-u-
        |s-s4t2\w\w-|api_org_|(?:[sr]k|duffel|shippo)_(?:live|test)_|[a-z]{2,10}_[aps]at_)
        (?=[\w.-]{0,200}?(?:[A-Za-z0-9]{16}|(?=[a-z]{0,12}[A-Z0-9])[A-Za-z0-9]{10}))[\w.=+-]{14,}[\w=-]
    | (?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}
    | SK[0-9a-f]{32}
    | LTAI[A-Za-z0-9]{20} | API-[A-Z0-9]{26} | A3-[A-Z0-9]{6}(?:-[A-Z0-9]{5,11}){4,5}
    | pat[A-Za-z0-9]{14}\.[0-9a-f]{64} | v1\.0-[0-9a-f]{24}-[0-9a-f]{146} | \w{14}\.atlasv1\.[\w=-]{60,}
    | [\w~.]{3}\dQ~[\w~.-]{31,34}
    | [0-9a-f]{32}-us\d{1,2}
    | \d{8,10}:AA[\w-]{30,}
    | eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*
    )""",
    re.X | re.A,
)
_WEBHOOK = re.compile(r"(hooks\.slack\.com/\w+/|discord(?:app)?\.com/api/webhooks/|office\.com/webhookb2/)[\w/@-]{16,}")
_RANDOM_RUN = re.compile(r"[A-Za-z0-9+/_-]{24,}={0,2}")
# Ids in one case, such as ULIDs, are shorter than this. Hex is a hash unless a word beside it says otherwise.
_IN_ONE_CASE = re.compile(r"(?<![A-Za-z0-9])[A-Z]{0,4}(?:[a-z0-9]{32,}|[A-Z0-9]{32,})(?![A-Za-z0-9])")
_CONTENT_ADDRESS = re.compile(r"baf[a-z]|k51|k2k|bc1")
_CHECKSUM = re.compile(r"(?i:sha\d{1,3}|md5|h1)[-:=]|toolu_|msg_|req_|call_")


def keys_in(text: str) -> Iterator[Span]:
    if "PRIVATE KEY" in text:
        yield from (found.span() for found in _PRIVATE_KEY.finditer(text))
    if max(map(len, text.split()), default=0) < _SHORTEST:
        return
    for word in _LONG_WORD.finditer(text):
        # A placeholder such as ghp_xxxx… has few different characters.
        yield from (found.span() for found in _VENDOR_KEY.finditer(text, *word.span()) if len(set(found[0])) > 8)
        if "hook" in word[0] and (found := _WEBHOOK.search(text, word.start(), word.end() + _LONGEST_WEBHOOK)):
            yield found.end(1), found.end()
        if "/" not in word[0] and not _CHECKSUM.match(word[0]):
            yield from (run.span() for run in _IN_ONE_CASE.finditer(text, *word.span()) if _is_a_key(run[0]))
        if not (word[0].islower() or _CHECKSUM.match(word[0])):
            yield from (span for run in _RANDOM_RUN.finditer(text, *word.span()) for span in _random_parts(run))


def marked_keys_in(text: str) -> Iterator[Span]:
    """Only those with a vendor's mark, placeholders included. Code is full of other random strings."""
    yield from (found.span() for found in _PRIVATE_KEY.finditer(text))
    yield from (found.span() for found in _WEBHOOK.finditer(text))
    for word in _LONG_WORD.finditer(text):
        yield from (found.span() for found in _VENDOR_KEY.finditer(text, *word.span()))


def _random_parts(run: re.Match[str]) -> Iterator[Span]:
    is_a_path = run[0].startswith("/") or run[0].count("/") > 1 + len(run[0]) // 16
    start = run.start()
    for part in run[0].split("/") if is_a_path else [run[0]]:
        if len(part) >= 24 and is_random(part):
            yield start, start + len(part)
        start += len(part) + 1


def _is_a_key(run: str) -> bool:
    is_hex = len(re.findall(r"[g-zG-Z]", run)) < len(run) / 4
    return not (is_hex or _CONTENT_ADDRESS.match(run)) and len(re.findall(r"\d+", run)) >= len(run) / 10
