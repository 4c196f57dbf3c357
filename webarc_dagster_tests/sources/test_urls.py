import pytest

from webarc_dagster.sources.adapter import ListingError
from webarc_dagster_tests.sources.saved import discover, paths, saved_web, site_url

FILE = f"# Reading\n{site_url('/a#part')}\tIssue #12, café\n\n{site_url('/b')} # Later\n"


@pytest.fixture
def read(tmp_path):
    def read(text, **limits):
        (tmp_path / "urls.txt").write_bytes(text.encode() if isinstance(text, str) else text)
        web = saved_web({})
        return discover("urls", web, tmp_path, limits, file="urls.txt"), web.problems

    return read


@pytest.mark.parametrize(
    "text",
    [
        FILE,
        "\ufeff" + FILE.replace("\n", "\r\n"),
        FILE.replace("\n", "\r"),
        FILE.replace("\t", "   "),
        FILE.replace("\n", " \t\n\t\n  "),
        FILE.replace("café", "café\tA remark"),
        FILE.replace("# Later", "#later"),
        "Our sources\n\nURL\tLabel\n" + FILE,
        FILE.replace("Issue #12, café", '"Issue #12, café"'),
        FILE + site_url("/a") + "\tAgain",
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(read, text):
    items, problems = read(text)
    assert (paths(items), problems) == (["/a#part", "/b"], [])
    assert [item.title for item in items] == ["Issue #12, café", ""]


@pytest.mark.parametrize(
    "line",
    [
        "example.org/c",
        "ftp://example.org/c",
        "https://",
        "https://example.org:x/",
        f"Label\t{site_url('/c')}",
        f"{site_url('/c')} {site_url('/d')}",
    ],
)
def test_a_bad_line_is_reported_by_number_even_on_top_and_the_others_are_listed(read, line):
    items, problems = read(f"{line}\n{site_url('/a')}\nstray words\n{site_url('/b')}")
    assert paths(items) == ["/a", "/b"]
    assert [problem.partition(": ")[0] for problem in problems] == ["urls.txt:1", "urls.txt:3"]


def test_an_unreadable_file_is_a_failed_listing(read, tmp_path):
    with pytest.raises(ListingError, match=r"no file urls\.txt"):
        discover("urls", saved_web({}), tmp_path, file="urls.txt")
    with pytest.raises(ListingError, match=r"urls\.txt:2: .*UTF-8"):
        read(FILE.encode("latin-1"))


def test_too_many_urls_and_too_many_bad_lines_are_reported(read):
    assert read("a.example\n" * 25)[1][-1] == "urls.txt: 5 more lines cannot be read"
    assert read(FILE, max_urls=1)[1] == ["urls.txt:4: more than the limit of 1 URLs"]


@pytest.mark.parametrize("mark", ",;")
def test_a_csv_file_is_refused_rather_than_read_as_wrong_urls(read, mark):
    with pytest.raises(ListingError, match=r"urls\.txt:1: this is CSV"):
        read(f"URL{mark}Label\n{site_url('/a')}{mark}Tolls\n")


def test_the_case_of_a_host_does_not_change_the_key(read):
    (upper,), _ = read("HTTPS://EXAMPLE.ORG/a")
    (lower,), _ = read(site_url("/a"))
    assert upper.key == lower.key
