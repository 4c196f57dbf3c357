import random

from webarc_dagster.archive.records import View
from webarc_dagster.archive.stores.local import LocalStore
from webarc_dagster.archive.working_state import WorkingState


def test_writers_that_save_and_compact_in_any_order_lose_no_row(tmp_path):
    store = LocalStore(tmp_path)
    store.prepare()
    rng, writers, expected = random.Random(7), [WorkingState(store) for _ in range(3)], {}
    for value in range(300):
        writer, key = rng.choice(writers), f"web:{rng.randrange(40)}"
        if rng.random() < 0.5:
            writer.refresh()
        writer.pauses.put(key, value)
        writer.save()
        expected[key] = value

    reader = WorkingState(store)
    reader.refresh()
    assert {key: reader.pauses.get(key) for key in reader.pauses} == expected
    assert len(store.paths("visits/state")) < 60


def test_an_erased_row_is_in_no_file_and_every_other_row_stays(tmp_path):
    store = LocalStore(tmp_path)
    store.prepare()
    state = WorkingState(store)
    for edition in range(3):
        state.view_owners.put("web:1", f"secret {edition}")
        state.view_owners.put(f"web:1{edition}", "kept")
        state.save()
    state.erase({state.view_owners.row_name("web:1")})
    assert b"secret" not in b"".join(store.read_many(store.paths("visits/state")))
    reader = WorkingState(store)
    reader.refresh()
    found = [reader.view_owners.get(key) for key in sorted(reader.view_owners)]
    assert found == [None, "kept", "kept", "kept"]


def test_a_large_state_gives_the_same_rows_whether_searched_or_fully_parsed(tmp_path):
    store = LocalStore(tmp_path)
    store.prepare()
    rng, writer, expected = random.Random(11), WorkingState(store), {}
    tables = ("raw", "raw-2", "memo-é", "visit")
    keys = [f"web:{n}{tail}" for n in range(150) for tail in ("", ".2", " é", "!", "\x01")]
    for _ in range(3):
        for table in tables:
            for key in rng.sample(keys, 500 if table != "raw-2" else 5):
                expected[table, key] = View(str(rng.random()), "x" * rng.randrange(1500), "", 0)
                writer.views(table).put(key, expected[table, key])
        writer.save()

    for size in (20, len(keys)):
        reader = WorkingState(store)
        reader.refresh()
        for table in tables:
            for key in rng.sample(keys, size):
                assert reader.views(table).get(key) == expected.get((table, key))
            wanted = {
                key for row_table, key in expected if row_table == table and key.startswith("web:1")
            }
            assert set(reader.views(table).keys("web:1")) == wanted
