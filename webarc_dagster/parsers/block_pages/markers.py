"""Evidence in the parts of a page that it does not show: its head and its scripts."""

from selectolax.lexbor import LexborHTMLParser

# Protected sites load some of these on every page, so one counts only where there is no content.
_VENDORS = {
    "Cloudflare": (b"_cf_chl_opt", b"cf-browser-verification", b"/orchestrate/chl_page/"),
    "Akamai": (b"sec-if-cpt-container", b"/_sec/cp_challenge/", b"bm-verify="),
    "Imperva": (b"_Incapsula_Resource", b"Incapsula incident ID", b"distil_r_captcha"),
    "DataDome": (b"captcha-delivery.com",),
    "PerimeterX": (b"px-captcha", b"captcha.px-cdn.net"),
    "AWS WAF": (b"gokuProps", b"AwsWafIntegration", b".awswaf.com"),
    "Anubis": (b"anubis_challenge", b"/.within.website/x/"),
    "Sucuri": (b"sucuri_cloudproxy_js",),
    "Kasada": (b"KPSDK",),
    "DDoS-Guard": (b"/.well-known/ddos-guard/",),
    "F5": (b'window["bobcmn"]', b"/TSPD/"),
    "SiteGround": (b"/.well-known/sgcaptcha/",),
    "Fastly": (b"/_fs-ch-",),
    "a captcha": (b"g-recaptcha", b"h-captcha", b"cf-turnstile", b"geetest", b"/validateCaptcha"),
}
# Challenges are small, and searching a large page for every marker is slow.
_MAX_SEARCH_BYTES = 60_000


def has_meta_refresh(tree: LexborHTMLParser) -> bool:
    return tree.css_first('head > meta[http-equiv="refresh" i][content*="url" i]') is not None


def bot_defence_vendor(body: bytes) -> str | None:
    """The vendor of the bot defence whose code is in the page."""
    body = body[:_MAX_SEARCH_BYTES]
    found = (name for name, markers in _VENDORS.items() if any(it in body for it in markers))
    return next(found, None)
