"""Generated secrets of 30 kinds, and text that must be spared."""

import random
import re
import uuid
from functools import reduce
from statistics import mean
from string import ascii_letters, ascii_uppercase, digits

from curator.language.redaction import redact

ALPHABETS = {
    "a": ascii_letters + digits,
    "h": "0123456789abcdef",
    "U": ascii_uppercase + "234567",
    "b": ascii_letters + digits + "+/",
    "d": digits,
}
# {a36} stands for 36 letters and digits, h for hex, U for upper case, b for base64 and d for digits.
KINDS = """\
ghp_{a36}|github_pat_{a22}_{a59}|glpat-{a20}|npm_{a36}|pypi-AgEI{a60}|sk-ant-api03-{a90}|sk-proj-{a48}|hf_{a34}|AKIA{U16}
|aws_secret_access_key = {b40}|AIza{a35}|GOCSPX-{a28}|sk_live_{a24}|whsec_{a32}|xoxb-{d12}-{d12}-{a24}
|https://hooks.slack.com/services/T{U8}/B{U8}/{a24}|SG.{a22}.{a43}|SK{h32}|{h32}-us12|{d9}:AA{a33}|dop_v1_{h64}|shpat_{h32}
|eyJ{a30}.eyJ{a40}.{a43}|-----BEGIN PRIVATE KEY-----\\n{b64}\\n-----END PRIVATE KEY-----|postgres://app:{a14}@db.example.com/x
|Authorization: Bearer {a32}|AccountKey={b86}==|DB_PASSWORD={a12}|"client_secret": "{a30}"|DD_API_KEY={h32}""".replace(
    "\n", ""
).split("|")
FRAMES = ("{}", "use {} for staging", "export X=1\n{}\nrun it", "it is {}, keep it safe")


def measure(each=200):
    rng, found = random.Random(0), {}
    for kind in KINDS:
        hidden = []
        for _ in range(each):
            parts = {
                m[0]: "".join(rng.choices(ALPHABETS[m[1]], k=int(m[2]))) for m in re.finditer(r"\{(\w)(\d+)\}", kind)
            }
            secret = reduce(lambda text, pair: text.replace(*pair), parts.items(), kind.replace("\\n", "\n"))
            left = redact(rng.choice(FRAMES).format(secret))
            hidden.append(not any(part[:8] in left or part[-8:] in left for part in parts.values()))
        found[kind] = mean(hidden)
    harmless = [
        f"commit {rng.getrandbits(160):040x} of {uuid.UUID(int=rng.getrandbits(128))} in "
        f"/srv/App{n}/src/UserProfileCard{n}.tsx"
        for n in range(each)
    ]
    return found, mean(redact(text) == text for text in harmless)
