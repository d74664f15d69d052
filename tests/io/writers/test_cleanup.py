"""A write that fails or is terminated leaves no file. Each case runs in its own process."""

import os
import signal
import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="uses POSIX signals and resource limits")

PREAMBLE = """
import os, resource, signal, sys, zipfile
import numpy as np, pandas as pd
from coterie.io.writers.export_table import build_export_table
from coterie.io.writers.output import to_bytes, write_table
from coterie.messages import InputError
table = build_export_table(pd.DataFrame(np.random.default_rng(0).random((2000, 5))))
def terminate_process(*arguments):
    signal.raise_signal(signal.SIGTERM)
"""


def run_script(script, directory):
    return subprocess.run(
        [sys.executable, "-B", "-c", PREAMBLE + script],
        cwd=directory,
        env=os.environ | {"TMPDIR": str(directory)},
        capture_output=True,
        text=True,
        check=False,
    )


@pytest.mark.parametrize(
    "script",
    [
        "os.fsync = terminate_process; write_table(table, 'out.csv')",
        "zipfile.ZipFile.write = terminate_process; write_table(table, 'out.xlsx')",
        "zipfile.ZipFile.write = terminate_process; to_bytes(table, 'xlsx')",
    ],
)
def test_sigterm_removes_temporary_files(script, tmp_path):
    process = run_script(script, tmp_path)
    assert (process.returncode, process.stderr, list(tmp_path.iterdir())) == (-signal.SIGTERM, "", [])


def test_failed_xlsx_write_raises_input_error_and_removes_temporary_files(tmp_path):
    script = """
import gc, io
from coterie.io.writers.workbook import write_workbook
class FullFile(io.BytesIO):
    def write(self, content):
        if self.tell() > 5000:
            raise OSError(28, "No space left on device")
        return super().write(content)
try:
    write_workbook({"Rows": table}, FullFile())
except InputError as error:
    print(error.code)
resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))
try:
    write_table(table, "out.xlsx")
except InputError as error:
    print(error.code)
gc.collect()
"""
    process = run_script(script, tmp_path)
    assert (process.stdout.split(), process.stderr, list(tmp_path.iterdir())) == (["unwritable"] * 2, "", [])
