import pytest

from webarc_dagster_tests.parsers.pages import PROSE, examined, in_site, reason


def reason_after_redirect(requested: str, final: str, content: str = PROSE) -> str | None:
    return reason(
        examined(in_site(content), url=f"https://{final}", requested_url=f"https://{requested}")
    )


@pytest.mark.parametrize(
    ("requested", "final"),
    [
        ("kiln.example/guides/firing", "kiln.example/"),
        ("kiln.example/pricing", "www.kiln.example/?utm_source=old"),
        ("kiln.example/en/guides/firing", "kiln.example/en/"),
        ("kiln.example/a.pdf", "kiln.example/index.php"),
        ("kiln.example/?p=12", "kiln.example/"),
        ("kiln.example/2019/firing-stoneware.html", "buyer.example/"),
        ("kiln.example/guides/firing", "kiln.example/404.html"),
    ],
)
def test_a_deep_link_sent_to_the_front_page_is_gone(requested: str, final: str) -> None:
    assert reason_after_redirect(requested, final) == "soft_404"


@pytest.mark.parametrize(
    ("requested", "final"),
    [
        ("kiln.example/index.html", "kiln.example/"),
        ("kiln.example/", "kiln.example/en-gb/"),
        ("kiln.example/de/", "kiln.example/"),
        ("kiln.example/en/latest/", "kiln.example/"),
        ("short.example/x7Qa", "kiln.example/"),
        ("doi.org/10.1000/182", "kiln.example/"),
        ("forge.example/team/kiln", "kiln.example/"),
        ("kiln.example/blog", "blog.kiln.example/"),
        ("kiln.example/old", "kiln.example/new"),
        ("kiln.example/old", "kiln.example/?page_id=4"),
        ("kiln.example/pricing", "kiln.example/#pricing"),
        ("kiln.example/bug/404", "kiln.example/issues/404"),
    ],
)
def test_a_moved_page_or_an_alias_is_not_gone(requested: str, final: str) -> None:
    assert reason_after_redirect(requested, final) is None


@pytest.mark.parametrize(
    "final",
    ["kiln.example/users/sign_in?next=/guides", "login.idp.example/x", "consent.kiln.example/m"],
)
def test_a_redirect_to_a_sign_in_page_is_a_block_page(final: str) -> None:
    assert (
        reason_after_redirect("kiln.example/guides", final, "<p>Choose how to go on.</p>")
        == "login"
    )


def test_a_moved_article_about_signing_in_is_content() -> None:
    assert (
        reason_after_redirect("kiln.example/help/12", "kiln.example/help/login", PROSE * 6) is None
    )
