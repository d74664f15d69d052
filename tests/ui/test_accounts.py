import time

from coterie.api.execution import CACHE
from ui import accounts


def test_idle_account_frees_its_memory_and_keeps_its_project(open_app):
    initial_bytes = CACHE.used_bytes
    idle_app, idle_session = open_app("iris", "pages/1_Data.py")
    one_table_bytes = CACHE.used_bytes - initial_bytes
    cutoff = time.monotonic()
    active_session = open_app("iris", "pages/1_Data.py")[1]
    assert CACHE.used_bytes - initial_bytes == 2 * one_table_bytes > 0
    accounts.close_idle_accounts(cutoff + accounts.IDLE_SECONDS)
    assert CACHE.used_bytes - initial_bytes == one_table_bytes
    assert list(accounts._accounts) == [active_session.owner_key]
    assert any("150 rows" in text.value for text in idle_app.run().markdown)
    assert [entry.name for entry in idle_session.account.store.list_projects()] == ["iris.csv"]
