"""Finds credentials in bytes."""

import re
from collections.abc import Iterator

# For prefixes that also occur inside words and encoded data. It stands after a prefix's first
# three characters, and requires that no letter or digit comes before them, unless as an escape.
_OPENS_A_WORD = rb"""(?: (?<![A-Za-z0-9]...) | (?<=[\\`][abfnrtv0]...)
    | (?<=[%=][0-9A-Fa-f]{2}...) | (?<=%25[0-9A-Fa-f]{2}...) | (?<=\\[0-7]{3}...)
    | (?<=\\x[0-9A-Fa-f]{2}...) | (?<=\\u[0-9A-Fa-f]{4}...)
    | (?<=[\[;]\dm...) | (?<=[\[;]\d\dm...) )"""
# Each pattern opens with fixed text, and looks behind it for the rest of the prefix: searching
# for alternatives from the first character takes ten times as long.
_PATTERNS = [
    re.compile(pattern.replace(b"OPENS_A_WORD", _OPENS_A_WORD), re.VERBOSE)
    for pattern in (
        rb"""_(?<=[pousrtemgc]_)(?: (?<=gh[pousr]_) (?P<GitHub>[A-Za-z0-9]{36,255})
            | (?<=github_pat_) (?P<GitHub_>[A-Za-z0-9]{22}_[A-Za-z0-9]{59})
            | (?<=ghs_) \d{1,12}_ (?P<GitHub__>eyJ[\w.-]{36,999})
            | (?: (?<=[sr]k_live_) | (?<=sk_org_)(?:live_)? | (?<=whsec_) )
              (?P<Stripe>[A-Za-z0-9]{24,255})
            | (?<=npm_) (?P<npm>[A-Za-z0-9]{36}) )(?![A-Za-z0-9])""",
        rb"""A(?: (?:KI|SI|BI|CC) OPENS_A_WORD A (?P<AWS>[A-Z0-9]{16})(?![A-Za-z0-9])
            | BSK (?P<AWS_>QmVkcm9ja0FQSUtleS[A-Za-z0-9+/]{60,255})
            | (?<=PRIVA)TE\ KEY(?:\ BLOCK)?-----
              # Quotes, comment marks, escaped line ends and headers come before the body.
              (?: (?: \s++ | \\[rnt] | %0[AD] | <br\ ?/?> | &\#?\w{2,4}; | [bru]["']
                    | [A-Z][\w-]{1,20}:[^\n\\]{0,99}+ | [^\w-] ){1,200}+
                # So may any code, if the body opens as DER or OpenSSH keys do.
                | (?:(?!-----)[\s\S]){1,120}? (?=MI[IG]|MH[cQ]|MC4C|b3BlbnNz) )
              (?P<key>[A-Za-z0-9+/]{24,99}) )""",
        rb"""k-(?<=sk-) OPENS_A_WORD
            (?: ant-(?:api|admin|oat|ort|sid)\d\d- (?P<Anthropic>[\w-]{80,255})
            | (?:proj|svcacct|admin)- (?P<OpenAI>[\w-]{60,255})
            | (?P<OpenAI_>[\w-]{20,99}?T3BlbkFJ[\w-]{20,99}) )""",
        rb"""x(?: ox[abcoprs]-(?:\d{1,15}-){2,3} (?P<Slack>[A-Za-z0-9]{24,64})
            | (?:app|wfp)-(?:[A-Z0-9]{1,15}-){1,4} (?P<Slack_>[A-Za-z0-9]{24,255})
            | ox[bep]-\d- (?P<Slack__>[A-Za-z0-9]{100,255}) )""",
        rb"""gl(?:pat|oas|dt|rtr?|cbt|ptt|ft|imt|agent|wt|soat|ffct)- (?P<GitLab>[\w-]{20,255})""",
        rb"GR1348941 (?P<GitLab>[\w-]{20,255})",
    )
]
# In UTF-16 of either byte order, ASCII alternates with zero bytes.
_WIDE_TEXT = re.compile(rb"\x00(?:[\t-~]\x00){18,}+")
_PLACEHOLDER = re.compile(
    rb"(?i)example|sample|dummy|placeholder|your|redacted|xxxx|abcdef|123456|(.)\1{5}"
)


def find_secrets(data: bytes) -> Iterator[tuple[int, int, str]]:
    """The start, end and kind of each unmistakable credential."""
    yield from _find_in_ascii(data)
    if b"\0" not in data:
        return
    for run in _WIDE_TEXT.finditer(data):
        first = run.start() - 1 if run.start() else 1
        for start, end, kind in _find_in_ascii(data[first : run.end() + 1 : 2]):
            yield first + 2 * start, first + 2 * end - 1, kind


def _find_in_ascii(data: bytes) -> Iterator[tuple[int, int, str]]:
    for pattern in _PATTERNS:
        for found in pattern.finditer(data):
            issuer = found.lastgroup or ""
            if issuer == "key":
                if _is_key_body(found[issuer]) and not data.startswith(b"...", found.end()):
                    yield *found.span(issuer), "a private key"
            elif len(set(found[issuer])) > 8 and not _PLACEHOLDER.search(found[issuer]):
                yield *found.span(issuer), f"a token for {issuer.rstrip('_')}"


def _is_key_body(text: bytes) -> bool:
    # Keys open with structure, which can look like a placeholder's repetition.
    is_path_or_hash = text.islower() or text.isupper()
    is_identifier = text.isalpha() and len(text) < 60
    return len(set(text)) > 12 and not is_path_or_hash and not is_identifier


def without_secrets(text: str) -> str:
    data = text.encode(errors="backslashreplace")
    pieces, done = [], 0
    for start, end, _ in sorted(find_secrets(data)):
        pieces += [data[done:start], b"***"]
        done = max(done, end)
    return b"".join([*pieces, data[done:]]).decode(errors="replace")
