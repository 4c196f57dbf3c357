import re
import shutil

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from webarc_dagster.search.snippet import snippet
from webarc_dagster_tests.support.project import article


@pytest.fixture
def archived(workspace, site):
    def archived(*texts):
        workspace.map(*(site.serve(f"/{n}", article(text)) for n, text in enumerate(texts)))
        workspace.fetch()
        return workspace.project

    return archived


def keys(hits):
    return [hit.key for hit in hits]


def test_words_are_found_as_people_type_them(archived):
    project = archived(
        "Written in C++ with care.",
        "Written in C, for foo and for bar; a case of snake.",
        "The foo-bar flag takes snake_case names.",
        "東京都の天気予報です。",
        "The café’s queues were running.",
    )
    found = {query: keys(project.search(query)) for query in ("c++", "foo-bar", "snake_case")}
    assert found == {"c++": ["web:001"], "foo-bar": ["web:003"], "snake_case": ["web:003"]}
    assert keys(project.search("天気")) == keys(project.search("都")) == ["web:004"]
    assert keys(project.search("東京天気")) == keys(project.search("東京の天気は？")) == ["web:004"]
    assert keys(project.search("what's C++ for?")) == ["web:001"]
    assert keys(project.search("cafe")) == keys(project.search("RUNS")) == ["web:005"]
    assert keys(project.search('"with care" foo')) == ["web:001"]
    assert keys(project.search("written", within=["web:2"])) == ["web:002"]


def test_titles_headings_and_exact_wording_rank_first(workspace, site):
    filler = "Some more words follow, so that all of these pages are about as long as each other."
    pages = [
        article(f"A lease is named here. {filler}</p><h2>More</h2><p>On the quota. {filler}"),
        article(filler).replace("<title>Notes on queues", "<title>The lease"),
        article(f"{filler}</p><h2>Quota</h2><p>On the rest. {filler}"),
        article(f"A policy that is kept on retention. {filler}"),
        article(f"A retention policy, that is kept on. {filler} WHO says so."),
    ]
    workspace.map(*(site.serve(f"/{n}", page) for n, page in enumerate(pages)))
    workspace.fetch()
    search = workspace.project.search
    assert keys(search("lease")) == ["web:002", "web:001"]
    assert [(hit.key, hit.heading) for hit in search("quota")] == [
        ("web:003", "Notes on queues > Quota"),
        ("web:001", "Notes on queues > More"),
    ]
    assert keys(search("retention policy")) == ["web:005", "web:004"]
    assert set(keys(search("WHO lease"))) == {"web:001", "web:002", "web:005"}
    question = "which words follow the lease and the quota"
    scores = [hit.score for hit in search(question, limit=50)]
    assert scores == sorted(scores, reverse=True)
    assert search(question, limit=2) == search(question)[:2]


def test_a_filter_finds_what_the_best_passages_hide(workspace, site):
    watched = site.serve("/w", article("One zebra, among a good many other animals of the plain."))
    workspace.configure(f'[[watch]]\nname = "plain"\nurl = "{watched}"\n')
    long = "".join(f"<h2>Part {n}</h2><p>zebra zebra zebra {n}</p>" for n in range(60))
    workspace.map(site.serve("/a", article(long)))
    workspace.fetch()
    for name in ("watch", "plain", "watch:plain"):
        assert keys(workspace.project.search("zebra", within=[name])) == ["watch:plain"]
    assert "neither a key" in workspace.run("search", "zebra", "--source", "x", status=2).stderr


@pytest.mark.parametrize(
    ("query", "marked"),
    [
        ("what is running", ["runs"]),
        ("c++", ["C++"]),
        ("snake_case", ["snake_case"]),
        ('"the queue"', ["The queue"]),
        ("天気", ["天気"]),
    ],
)
def test_a_snippet_marks_what_matched_and_no_more(query, marked):
    passage = (
        "Filler. " * 80
        + "The [queue](http://a.test) is a snake. It runs C++, snake\\_case, 天の天気."
    )
    assert [piece for piece, matches in snippet(passage, query) if matches] == marked


@given(st.text("ab 天気_+[]\n", max_size=400), st.text('ab 天気_+"', max_size=12))
def test_a_snippet_is_one_short_line(passage, query):
    line = "".join(piece for piece, _ in snippet(passage, query))
    assert "\n" not in line and len(line) < 500


def test_only_the_current_version_is_found(workspace, site, archived):
    archived("aardvark")
    project = archived("buffalo")
    assert project.search("aardvark") == []
    assert project.search("buffalo")[0].sha256 == project.version("web:1").sha256


def test_one_long_page_does_not_crowd_out_the_rest(archived):
    long = "".join(f"<h2>Part {n}</h2><p>zebra zebra zebra {n}</p>" for n in range(60))
    project = archived(long, "One zebra, among a good many other animals of the plain.")
    assert keys(project.search("zebra", limit=3)) == ["web:001", "web:001", "web:002"]
    assert len(project.search("zebra", limit=9, within=["web:001"])) == 9


def test_a_deleted_index_comes_back_offline(workspace, site, archived):
    before = archived("aardvark", "buffalo").search("aardvark")
    request_count = len(site.requests)
    shutil.rmtree(workspace.root / ".webarc")
    assert keys(workspace.project.search("aardvark")) == keys(before) == ["web:001"]
    assert len(site.requests) == request_count


def test_any_text_is_a_query(archived):
    project = archived("aardvark")

    @settings(suppress_health_check=list(HealthCheck))
    @given(st.text() | st.text('"():*^~[]{}\\+-! ANDOR'))
    def search(noise):
        project.search(noise)
        assert keys(project.search(re.sub('["“”]', "", f"aardvark {noise}"))) == ["web:001"]

    search()
