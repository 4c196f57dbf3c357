import subprocess

from hypothesis import given, settings
from hypothesis import strategies as st

from webarc_dagster.pipeline.diff import by_word, hunks, mark_up, unified

TEXTS = st.lists(st.sampled_from(["a", "b", "c d", "", "-e", "+f"]), max_size=25).map(
    lambda lines: "".join(f"{line}\n" for line in lines)
)


def word_diff_text(old, new):
    return "".join(mark_up(*piece) for hunk in hunks(old, new) for piece in by_word(hunk))


def test_a_price_is_one_word_and_a_rewritten_phrase_is_one_edit():
    assert word_diff_text("It is $1,299.00 now.", "It is $1,399.00 now.") == (
        "It is $[-1,299.00-]{+1,399.00+} now.\n"
    )
    assert (
        word_diff_text("We may share it.", "We will sell it.")
        == "We [-may share-]{+will sell+} it.\n"
    )


def test_far_apart_edits_are_separate_hunks():
    lines = [f"line {number}" for number in range(30)]
    edited = ["first", *lines[1:-1], "last"]
    assert [hunk.new_line for hunk in hunks("\n".join(lines), "\n".join(edited))] == [1, 28]


@settings(max_examples=60)
@given(TEXTS, TEXTS)
def test_git_can_apply_the_unified_diff(tmp_path_factory, old, new):
    folder = tmp_path_factory.mktemp("patch")
    (folder / "f").write_text(old)
    if patch := unified(hunks(old, new)):
        command = ["git", "apply", "--unidiff-zero", "--whitespace=nowarn", "-"]
        subprocess.run(command, input=f"--- a/f\n+++ b/f\n{patch}".encode(), cwd=folder, check=True)
    assert (folder / "f").read_text() == new


def test_texts_too_different_to_align_are_one_replacement():
    old, new = ("".join(f"{n}{end}\n" for n in range(100_000)) for end in "ab")
    (hunk,) = hunks(f"same\n{old}", f"same\n{new}")
    assert len(hunk.edits[-1].old) == 100_001
    assert next(piece for piece in by_word(hunk) if piece[0] == "old") == ("old", "0a")
