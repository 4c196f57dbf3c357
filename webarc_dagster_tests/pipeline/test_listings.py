import pytest

from webarc_dagster.errors import DamagedFileError
from webarc_dagster.pipeline import listings


def test_a_damaged_listing_is_named_by_its_path_with_the_remedy(workspace):
    path = "visits/listings/docs.json"
    workspace.write(f"data/{path}", "[{")
    with pytest.raises(DamagedFileError, match="delete it to have it rebuilt") as raised:
        listings.load(workspace.project.archive, "docs")
    assert raised.value.path == path
