"""Each test runs a script in an interpreter of its own, and reads what really came out.

The package is that of the checkout with the library in BUILD, or else that of the wheel in WHEEL.
"""

import os
import shutil
import signal
import subprocess
import sys
import sysconfig
import textwrap
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / os.environ.get("BUILD", "build")
PRELUDE = "import ctypes, logging, os, sys, threading\nimport libquiet, vendor\n"


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    """A folder with the package, and with the extension `vendor`."""
    folder = tmp_path_factory.mktemp("site")
    if "WHEEL" in os.environ:
        with zipfile.ZipFile(os.environ["WHEEL"]) as wheel:
            wheel.extractall(folder)
    else:
        shutil.copytree(ROOT / "python/libquiet", folder / "libquiet")
        # pytest finds the plugin by the metadata, which is that of the wheel without the library.
        backend = [sys.executable, "-B", ROOT / "python/build_backend.py", folder]
        with zipfile.ZipFile(subprocess.check_output(backend, text=True).strip()) as wheel:
            wheel.extractall(folder, [name for name in wheel.namelist() if ".dist-info/" in name])
        shutil.copy(BUILD / "libquiet.so", folder / "libquiet")
    headers = sysconfig.get_path("include")
    source = Path(__file__).with_name("vendor.c")
    command = ["cc", "-shared", "-fPIC", "-pthread", f"-I{headers}", source, "-o", "vendor.so"]
    subprocess.run(command, cwd=folder, check=True)
    return folder


@pytest.fixture
def run(site, tmp_path):
    """Runs a command in the test's folder, and leaves no process of it behind."""

    def run(*command, status=0, stdout=subprocess.PIPE, **variables):
        environment = {
            "PATH": os.environ["PATH"],
            "HOME": str(tmp_path),
            "PYTHONPATH": str(site),
            "OPENBLAS_NUM_THREADS": "1",
            **variables,
        }
        with subprocess.Popen(
            command,
            cwd=tmp_path,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=stdout,
            stderr=subprocess.PIPE,
            errors="replace",
            start_new_session=True,
        ) as process:
            try:
                out, err = process.communicate(timeout=120)
            except BaseException:
                os.killpg(process.pid, signal.SIGKILL)
                raise
        assert process.returncode == status, f"{out}\n{err}"
        return out, err

    return run


@pytest.fixture
def python(run, tmp_path):
    """Runs a script after PRELUDE, and returns its stdout and stderr."""

    def python(script, *arguments, **options):
        (tmp_path / "script.py").write_text(PRELUDE + textwrap.dedent(script), "utf-8")
        return run(sys.executable, "script.py", *arguments, **options)

    return python
