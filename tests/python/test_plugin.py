"""The pytest plugin, in pytest runs of their own."""

import re
import sys

import pytest

USERS_TESTS = """
import libquiet, pytest, unittest, vendor

def test_fixture(native_output):
    vendor.out("one")
    print("mine")
    vendor.err("two")
    assert [(m.text, m.stream) for m in native_output.read()] == [
        ("one", "stdout"), ("two", "stderr")]
    assert native_output.read() == []

def test_unread(native_output):
    vendor.err("left " + "unread")

def test_prints():
    vendor.out("surpr" + "ise")

@pytest.mark.filterwarnings("ignore:known:libquiet.NativeWarning")
def test_allowed():
    vendor.err("known")

def test_expected():
    with pytest.warns(libquiet.NativeWarning, match="expected"), libquiet.as_warnings():
        vendor.err("expected")

def test_silent():
    print("mine")

class Case(unittest.TestCase):
    def test_method(self):
        vendor.err("from a method")
"""


@pytest.fixture
def run_pytest(run, tmp_path):
    """Only the plugins that a test names are loaded, since a machine may have any others."""

    def run_pytest(tests, *options, status=0):
        (tmp_path / "test_user.py").write_text(tests)
        command = (sys.executable, "-m", "pytest", "-p", "libquiet", *options, "test_user.py")
        return "".join(run(*command, status=status, PYTEST_DISABLE_PLUGIN_AUTOLOAD="1"))

    return run_pytest


@pytest.mark.parametrize("mode", [["--capture=fd"], ["-s"], ["-p", "xdist.plugin", "-n2"]])
def test_warnings_as_errors_fail_the_tests_that_printed(run_pytest, mode):
    options = ("--native-warnings", "-W", "error::libquiet.NativeWarning", *mode)
    out = run_pytest(USERS_TESTS, *options, status=1)
    failed = re.findall(r"^FAILED \S+::(\w+) - libquiet.NativeWarning", out, re.MULTILINE)
    assert sorted(failed) == ["test_method", "test_prints", "test_unread"], out
    assert "3 failed, 4 passed" in out


def test_ini_setting_gives_warnings_at_the_test(run_pytest, tmp_path):
    (tmp_path / "pytest.ini").write_text("[pytest]\nnative_warnings = true\n")
    out = run_pytest(USERS_TESTS)
    assert "7 passed, 3 warnings" in out
    assert "test_user.py:15: NativeWarning: surprise" in out


def test_without_the_option_nothing_warns_and_unread_lines_are_shown(run_pytest):
    out = run_pytest(USERS_TESTS, "-s", "-W", "error::libquiet.NativeWarning")
    assert "7 passed" in out
    assert "surprise" in out and "left unread" in out and "two" not in out


def test_plugin_loads_no_library_until_it_is_asked(run_pytest):
    tests = "def test(): assert 'libquiet.so' not in open('/proc/self/maps').read()"
    assert "1 passed" in run_pytest(tests)
