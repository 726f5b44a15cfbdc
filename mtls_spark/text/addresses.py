"""A page's address: spelled in one way, and without what would let a reader log in as the crawler."""

import re
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

from mtls_spark.text.digest import digest

_TRACKING = (
    r"(?:utm|at|ns|mc|pk|mtm|hsa|itm|guce|wt|oly|vero)[_.].*|_hs\w+|_ga|_gl|__twitter_impression"
    r"|(?:fb|g|d|ms|y|tw|tt)clid|[gw]braid|igshid|mkt_tok|guccounter|phpsessid|jsessionid"
)
# Most sites track by these too, but on some one of them says which article it is.
_MOSTLY_TRACKING = (
    r"cmp|cmpid|ocid|ncid|icid|intcmp|ito|smid|smtyp|xtor|mbid|ref|ref_src|ref_url|referrer|share|sharetype|rss"
    r"|feedtype|feedname|partner|emc|ftag|taid|amp|outputtype"
)
_SURELY, _LIKELY = re.compile(_TRACKING, re.I), re.compile(f"{_TRACKING}|{_MOSTLY_TRACKING}", re.I)

_LOGIN = re.compile(r"^((?:[a-z][a-z0-9+.-]*:)?//|(?=[^/:@\s]+:[^/\s]*@))[^/]*@", re.I)
_PARAMETER = re.compile(r"([?&;#])([\w.%-]+)=([^&;#?]*)")
_SECRET = re.compile(
    r".*(?:(?:api|app|access|auth|client|secret|private|subscription|license)key(?:id)?|.token|secret|password|passwd"
    r"|signature|credential|sessid|sessionid)|pass|pwd|auth|authorization|jwt|sig|hmac|bearer"
)
_MAYBE_SECRET = re.compile("key|token")  # or the article's id, so a digest takes its place
_HIDDEN = "hidden-"


def canonical_url(url: str, *, strict: bool = False) -> str:
    """Spell a page's address in one way: no scheme, `www`, fragment, trailing slash or tracking parameters.

    `strict` keeps the fragment, and every parameter that could tell two articles apart.
    """
    url = url.strip()
    try:
        parts = urlsplit(url if "://" in url or url.startswith("//") else "//" + url)
        host = (parts.hostname or "").removeprefix("www.").rstrip(".")
        port = "" if parts.port in (None, 80, 443) else f":{parts.port}"
    except ValueError:
        return url
    pairs = parse_qsl(parts.query.replace("&amp;", "&"), keep_blank_values=True, encoding="latin-1")
    if strict:
        pairs = [pair for pair in pairs if not _SURELY.fullmatch(pair[0])]
    else:
        pairs = [pair for pair in pairs if not (_LIKELY.fullmatch(pair[0]) or pair[1].startswith(_HIDDEN))]
    query = urlencode(sorted(pairs), errors="replace")
    path = unquote(parts.path.partition(";jsessionid=")[0], errors="backslashreplace").rstrip("/")
    # In a single-page site, a fragment such as `#!/story/7` is the page's address.
    route = "#" + parts.fragment if parts.fragment and (strict or parts.fragment.startswith(("!", "/"))) else ""
    return host + port + path + ("?" + query if query else "") + route


def without_secrets(url: str) -> str:
    """Take the login, keys, tokens and signatures out of an address. One without any stays as it is."""
    url = _LOGIN.sub(r"\1", url) if "@" in url else url
    if "=" not in url:
        return url
    mended = _PARAMETER.sub(_public_parameter, url)
    return url if mended == url else re.sub(r"(?<=[?#])&+|[?#]&*$|\?&*(?=#)", "", mended)


def _public_parameter(match: re.Match[str]) -> str:
    mark, given, value = match.groups()
    name = re.sub(r"[\W_]", "", unquote(given)).lower()
    if _SECRET.fullmatch(name):
        return mark if mark in "?#" else ""
    if _MAYBE_SECRET.fullmatch(name) and value and not value.isdecimal() and not value.startswith(_HIDDEN):
        return f"{mark}{given}={_HIDDEN}{digest(value)[:10]}"
    return match[0]
