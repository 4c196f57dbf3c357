from collections.abc import Callable

import pytest

from webarc_dagster.model import Rules
from webarc_dagster_tests.parsers.pages import PROSE, bare, examined, in_old_site, in_site, reason

FRAMES = pytest.mark.parametrize("frame", [bare, in_site, in_old_site])
SIGN_IN_FORM = (
    '<form><label>Email</label><input name="u"><label>Password</label><input type="password">'
    "<button>Go</button></form>"
)


@FRAMES
@pytest.mark.parametrize(
    "content",
    [
        "<h1>404</h1>",
        "<h1>404 — Off the shelf</h1><p>Go home.</p>",
        "<h1>Not Found</h1><p>The requested URL /a.html was not found on this server.</p>",
        "<h1>Oops! That page can’t be found.</h1><p>Maybe try a search?</p>",
        "<h2>Well, this is awkward</h2><p>We couldn't find the page you asked for.</p>",
        "<div>404</div><h1>Lost in the clay?</h1><p>Head back to the shop.</p>",
        "<h1>Error 404</h1><p>It may have moved.</p><h2>Popular</h2><a href='/a'>Glazes</a>",
        "<p>Sorry, this article is no longer available.</p>",
        "<h1>This video isn't available anymore</h1>",
        "<h2>Information</h2><p>The requested topic does not exist.</p>",
        "<h1>Record not found</h1>",
        "<h1>Dead link</h1><p>That page was moved or deleted.</p>",
        "<h1>الصفحة غير موجودة</h1>",
        "<h1>Seite nicht gefunden</h1><p>Bitte prüfen Sie die Adresse.</p>",
        "<h1>Oups</h1><p>La page que vous cherchez n’existe pas.</p>",
        "<h1>Página no encontrada</h1>",
        "<h1>Página não encontrada</h1>",
        "<h1>Pagina non trovata</h1>",
        "<h1>Deze pagina bestaat niet</h1>",
        "<h1>Nie znaleziono strony</h1>",
        "<h1>Sidan kunde inte hittas</h1>",
        "<h1>Maaf, halaman tidak dijumpai</h1>",
        "<h1>Halaman tidak ditemukan</h1>",
        "<h1>Страница не найдена</h1>",
        "<p>抱歉，您访问的页面不存在。</p>",
        "<h1>お探しのページは見つかりませんでした</h1>",
        "<h1>페이지를 찾을 수 없습니다</h1>",
    ],
)
def test_a_not_found_page_is_a_soft_404(frame: Callable[[str], str], content: str) -> None:
    assert reason(examined(frame(content))) == "soft_404"


def test_a_not_found_page_may_recommend_other_reading() -> None:
    content = f"<h1>Page not found</h1><p>This link does not exist.</p>{PROSE * 6}"
    assert reason(examined(in_site(content, "Page not found | Kiln Works"))) == "soft_404"


@pytest.mark.parametrize("name", ["onetrust-consent-sdk", "didomi-host", "footer", "sidebar"])
def test_long_boilerplate_does_not_make_a_not_found_page_content(name: str) -> None:
    small_print = "<div>" + "We and our partners store data on your device. " * 100 + "</div>"
    page = bare(f"<h2>Page not found</h2><div id='{name}'>{small_print}</div>")
    assert reason(examined(page)) == "soft_404"


def test_a_not_found_page_with_playful_text_is_recognised_by_its_title() -> None:
    page = in_site("<h1>This pot has cracked</h1><p>Back to the wheel.</p>", "404 - Kiln Works")
    assert reason(examined(page)) == "soft_404"


@FRAMES
@pytest.mark.parametrize(
    "content",
    [
        "<h1>502 Bad Gateway</h1><hr><center>nginx</center>",
        "<h1>Something went wrong</h1><p>We are working to fix it.</p>",
        "<h1>We’ll be back soon</h1><p>The shop is down for scheduled maintenance.</p>",
        "<h1>Maintenance</h1><p>We are performing some upgrades. Please try again later.</p>",
        "<h1>Too Many Requests</h1><p>Slow down.</p>",
        "<h1>Error establishing a database connection</h1>",
        "<b>Fatal error</b>: Uncaught TypeError in /srv/shop.php on line 12",
        "<h1>Error</h1><p>Reference 8812</p>",
        "<h1>This domain is for sale</h1><p>Make an offer today.</p>",
        "<h1>Account Suspended</h1><p>Contact your hosting provider.</p>",
        "<h1>You are now in line</h1><p>Thank you for your patience.</p>",
        "<h1>Sorry</h1><p>This website is not available in your country.</p>",
        "<h1>Hang tight</h1><p>Our site is down for maintenance.</p>",
        "<h1>Forbidden</h1><p>The server will not show this address to anonymous visitors.</p>",
        "<h1>Uh oh</h1><p>Something broke on our end.</p>",
        "<h1>Unable to load page</h1>",
        "<h1>Es ist ein Fehler aufgetreten</h1>",
        "<h1>Site en maintenance</h1>",
        "<h1>Laman web sedang diselenggara</h1>",
        "<h1>Сервис временно недоступен</h1>",
        "<h1>系统维护中</h1>",
        "<h1>ただいまメンテナンス中です</h1>",
        "<h1>오류가 발생했습니다</h1>",
    ],
)
def test_an_error_page_is_not_the_content(frame: Callable[[str], str], content: str) -> None:
    assert reason(examined(frame(content))) == "error_page"


@pytest.mark.parametrize(
    "page",
    [
        bare(
            "<h1>kiln.example</h1><noscript>Enable JavaScript and cookies to continue</noscript>"
            "<script>window._cf_chl_opt={}</script>",
            "Just a moment...",
        ),
        bare("<h1>Access Denied</h1>You may not open this address.<p>Reference #18.2f</p>"),
        bare('<iframe src="/_Incapsula_Resource?a=1">Incapsula incident ID: 1-2</iframe>'),
        bare("<p>Please enable JS</p><script src='//ct.captcha-delivery.com/c.js'></script>"),
        bare('<div id="px-captcha"></div><script src="/c.js"></script>'),
        bare('<div id="challenge-container"></div><script>window.gokuProps={}</script>'),
        bare(
            f"<h1>Making sure you're not a bot!</h1><p>Loading...</p>{PROSE * 5}"
            '<script id="anubis_challenge">{}</script>',
            "Making sure you're not a bot!",
        ),
        bare("<noscript>Javascript is required.</noscript><script>sucuri_cloudproxy_js=1</script>"),
        in_site(
            '<h2>One more thing</h2><p>Please confirm you are human.</p><div class="h-captcha">'
        ),
        in_site('<form><div class="g-recaptcha"></div><button>Continue</button></form>'),
        in_site("<h1>Подтвердите, что вы не робот</h1>"),
        in_site("<h1>Your IP has been banned</h1>"),
        in_site("<p>请完成安全验证</p>"),
    ],
)
def test_a_bot_challenge_is_a_block_page(page: str) -> None:
    assert reason(examined(page)) == "challenge"


@pytest.mark.parametrize(
    "page",
    [
        bare(SIGN_IN_FORM),
        in_site(f"<h1>Sign in</h1>{SIGN_IN_FORM}<p>New here? Create an account.</p>"),
        in_old_site(f"<h2>Anmelden</h2>{SIGN_IN_FORM}"),
        in_site(f"<h1>Kiln Works</h1>{SIGN_IN_FORM}"),
        in_site(f"<h1>ログイン</h1>{SIGN_IN_FORM}"),
        in_site("<p>You must be logged in to view this page.</p>"),
        in_site("<h1>Firing stoneware</h1><p>Please log in to read this article.</p>"),
        in_site("<h1>Glazes</h1><p>This article is for subscribers only.</p><p>Subscribe now.</p>"),
        in_site("<h1>This content is private</h1><p>Ask the owner for access.</p>"),
        in_site("<h1>Are you over 18?</h1><button>Yes</button><button>No</button>"),
        in_site("<h1>Sila log masuk</h1>"),
        bare(
            "<h1>Before you continue</h1><p>We and our partners use cookies to measure visits.</p>"
            "<form><button>Reject all</button><button>Accept all</button></form>"
        ),
        bare('<div id="consent"><p>Wir nutzen Cookies.</p><button>Zustimmen</button></div>'),
        bare(
            '<div role="dialog"><h2>We value your privacy</h2><p>We store cookies.</p>'
            "<button>I agree</button></div>"
        ),
    ],
)
def test_a_sign_in_or_consent_form_is_a_block_page(page: str) -> None:
    assert reason(examined(page)) == "login"


@pytest.mark.parametrize(
    "page",
    [
        bare('<div id="root"></div><script src="/app.js"></script>', "Kiln Works"),
        bare('<noscript>This app needs JavaScript.</noscript><div id="app"></div>'),
        bare('<app-root>Loading…</app-root><script src="/main.js"></script>'),
        bare(
            '<div id="root"><img src="/spinner.gif"></div><noscript>Enable JavaScript.</noscript>'
        ),
        in_site('<div id="__next"></div><script src="/app.js"></script>'),
        in_site("<h1>JavaScript is disabled</h1><p>Turn it on in your browser and reload.</p>"),
        in_site("<p>Bitte aktivieren Sie JavaScript.</p>"),
        in_old_site("<p>Please enable JavaScript to view this site.</p>"),
        bare("<p>JavaScriptを有効にしてください。</p>"),
    ],
)
def test_a_page_that_only_asks_for_javascript_is_a_block_page(page: str) -> None:
    assert reason(examined(page)) == "needs_js"


@pytest.mark.parametrize("content_type", ["text/html", "text/plain", "application/pdf", None])
@pytest.mark.parametrize("body", ["", " \r\n", "\ufeff", "<html><body> </body></html>"])
def test_an_empty_body_is_an_error(body: str, content_type: str | None) -> None:
    assert reason(examined(body, content_type)) == "error_page"


@pytest.mark.parametrize("content_type", ["text/html", "text/plain", "application/pdf"])
@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("File does not exist (1)", "soft_404"),
        ("Fail tidak wujud", "soft_404"),
        ("ORA-01017: cannot open stream", "error_page"),
    ],
)
def test_a_line_of_text_is_not_a_pdf(line: str, expected: str, content_type: str) -> None:
    assert reason(examined(line, content_type, "https://kiln.example/a.pdf")) == expected


@pytest.mark.parametrize(
    ("line", "expected"), [("404 page not found\n", "soft_404"), ("Bad Gateway", "error_page")]
)
def test_a_plain_error_line_is_not_the_content(line: str, expected: str) -> None:
    assert reason(examined(line, "text/plain")) == expected


def test_a_selector_that_matches_nothing_is_reported_unless_the_page_is_blocked() -> None:
    rules = Rules(selector="#offer")
    assert reason(examined(in_site(PROSE), rules=rules)) == "selector_empty"
    assert reason(examined(in_site("<h1>Are you a robot?</h1>"), rules=rules)) == "challenge"


def test_the_detail_says_what_was_seen_without_secrets() -> None:
    fault = examined(bare("<h1>Page /a?token=hunter2 not found</h1>")).fault
    assert fault is not None
    assert "not found" in fault.detail
    assert "hunter2" not in fault.detail
