"""The patches of private Streamlit names work on the installed release, and fail one by one."""

import re
from types import SimpleNamespace

import pytest
from streamlit import net_util, runtime
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.runtime import forward_msg_queue
from streamlit.runtime.media_file_manager import MediaFileManager
from streamlit.runtime.media_file_storage import MediaFileStorageError
from streamlit.runtime.memory_media_file_storage import MemoryMediaFileStorage
from streamlit.web.server import server_util

from ui import compat, server
from ui.compat import BUTTON_SWEEPS, HOLD_SECONDS, apply_patches, sweep_downloads


@pytest.fixture
def manager(monkeypatch):
    manager = MediaFileManager(MemoryMediaFileStorage("/media"))
    monkeypatch.setattr(runtime, "exists", lambda: True)
    monkeypatch.setattr(runtime, "get_instance", lambda: SimpleNamespace(media_file_mgr=manager))
    assert apply_patches() == []
    return manager


def test_button_works_during_a_rerun_and_then_expires(manager):
    button = manager.add_deferred(lambda: b"rows", "text/csv", "1.2")
    manager.clear_session_refs()
    for _ in range(3):
        manager.remove_orphaned_files()
    for sweep in range(BUTTON_SWEEPS):
        sweep_downloads(sweep * HOLD_SECONDS)
    assert manager.execute_deferred(button).startswith("/media")
    sweep_downloads(BUTTON_SWEEPS * HOLD_SECONDS)
    with pytest.raises(MediaFileStorageError):
        manager.execute_deferred(button)


def test_built_file_is_retained_for_a_slow_browser_and_then_expires(manager):
    name = manager.execute_deferred(manager.add_deferred(lambda: b"rows", "text/csv", "1.2")).split("/")[-1]
    for second in range(0, 180, 30):
        sweep_downloads(second)
    assert manager.read_file(name).content == b"rows"
    sweep_downloads(HOLD_SECONDS)
    assert manager.read_file(name) is None


@pytest.mark.parametrize("reply_type", ["backend_operation_response", "file_urls_response"])
def test_rerun_drops_page_messages_but_not_replies(reply_type):
    apply_patches()
    queue, reply, delta = forward_msg_queue.ForwardMsgQueue(), ForwardMsg(), ForwardMsg()
    getattr(reply, reply_type).SetInParent()
    delta.delta.new_element.markdown.body = "old"
    queue.enqueue(reply)
    queue.enqueue(delta)
    queue.clear(retain_lifecycle_msgs=True)
    assert queue.flush() == [reply]


def test_server_starts_without_address_lookups(monkeypatch):
    lookups, launches = [], []
    for name in ("get_external_ip", "get_internal_ip"):
        monkeypatch.setattr(net_util, name, lambda name=name: lookups.append(name))
    monkeypatch.setattr(server, "run_streamlit", launches.append)
    assert not server_util.is_url_from_allowed_origins("http://other.invalid")
    assert "get_external_ip" in lookups
    lookups.clear()
    monkeypatch.setenv("STREAMLIT_SERVER_HEADLESS", "true")
    server.start_server(1)
    assert not server_util.is_url_from_allowed_origins("http://other.invalid")
    assert lookups == []
    assert launches[0][:3] == ["run", str(server.ROOT_DIRECTORY / "app.py"), "--server.port=1"]


@pytest.mark.parametrize(
    ("owner", "attribute", "patch_name"),
    [
        (net_util, "get_external_ip", "disable_address_lookup"),
        (forward_msg_queue, "_LIFECYCLE_MSG_TYPES", "retain_replies"),
        (MediaFileManager, "_drop_deferred_id", "retain_downloads"),
    ],
)
def test_missing_name_disables_only_its_patch(manager, monkeypatch, owner, attribute, patch_name):
    monkeypatch.delattr(owner, attribute)
    compat._define_manager_classes.cache_clear()
    assert apply_patches() == [patch_name]


def test_only_compat_imports_streamlit_internals():
    root = server.ROOT_DIRECTORY
    paths = [root / "app.py", *root.glob("pages/*.py"), *root.glob("ui/**/*.py")]
    pattern = re.compile(r"streamlit\.(runtime|web|net_util)|from streamlit import|\bst\._")
    assert [path.name for path in paths if pattern.search(path.read_text("utf-8"))] == ["compat.py"]
