import os
import subprocess
import sys

SCRIPT = """
import os, tempfile
create_file = tempfile.TemporaryFile
os.access = lambda *_, **__: False

def create_file_in_temporary_directory_only(dir):
    if "coterie-kernels-" not in dir:
        raise PermissionError(dir)
    return create_file(dir=dir)

tempfile.TemporaryFile = create_file_in_temporary_directory_only
import numba, coterie.kernels.union_find
print(os.environ["NUMBA_CACHE_DIR"])
"""


def test_kernels_load_where_no_cache_directory_is_writable():
    run = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    assert not os.path.exists(run.stdout.strip())
