import pytest

from webarc_dagster.errors import UsageError
from webarc_dagster.stages import TEXT, StageSpec, select_stages


@pytest.mark.parametrize("names", [None, 3, b"raw"])
def test_a_value_that_names_no_stage_is_a_usage_error(names):
    with pytest.raises(UsageError, match="there is no stage"):
        select_stages(names)


@pytest.mark.parametrize("view", ["words/{source}/{stem}.txt", "derived/words/{stem}.txt"])
def test_a_view_that_the_stores_would_not_copy_is_refused(view):
    with pytest.raises(ValueError, match="must start with derived/"):
        StageSpec("words", after=TEXT, module="pipeline.words", view=view)
