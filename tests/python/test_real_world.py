"""Real noisy libraries, a real notebook kernel, and pytest."""

import json
import re
import sys
import textwrap

import pytest
from conftest import ROOT

MANUAL = (ROOT / "docs/python.md").read_text("utf-8")
SCRIPT, NOTEBOOK, SUITE, LIBRARY = re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL)

LSODA = """
    import warnings
    from scipy.integrate import odeint
    warnings.simplefilter("ignore")

    def make_noise():
        odeint(lambda y, t: y * y, 1, [0, 2], mxstep=5000)
"""
H5PY = """
    import h5py
    h5py._errors.unsilence_errors()

    def make_noise():
        try:
            h5py.File("missing.h5")
        except OSError:
            pass
"""
OPENCV = """
    import cv2

    def make_noise():
        cv2.imread("missing.png")
"""


# gfortran's runtime has a buffer of its own only for a regular file.
@pytest.mark.parametrize(
    ("library", "to_file", "word", "printer"),
    [
        (LSODA, False, "lsoda--", "_odepack"),
        (LSODA, True, "lsoda--", ""),
        (H5PY, False, "HDF5-DIAG", "libhdf5"),
        (OPENCV, False, "findDecoder", "libopencv"),
    ],
    ids=["lsoda", "lsoda to a file", "h5py", "opencv"],
)
def test_real_library(python, tmp_path, library, to_file, word, printer):
    script = f"""{library}
    with libquiet.silence():
        make_noise()
        print("mine", flush=True)
    with libquiet.capture() as messages:
        make_noise()
    assert any({word!r} in message.text for message in messages), messages
    assert messages[0].library[: len({printer!r}) or None] == {printer!r}, messages
    print(len(messages), flush=True)
    make_noise()
    """
    if to_file:
        with open(tmp_path / "out", "w") as file:
            _, err = python(script, stdout=file)
        out = (tmp_path / "out").read_text()
    else:
        out, err = python(script)
    mine, captured, *uncaptured = (out + err).splitlines()
    assert (mine, int(captured)) == ("mine", len(uncaptured))


def test_notebook_loses_the_noise_and_keeps_print(python):
    # The kernel forwards native output from a thread, so each cell ends with a mark to wait for.
    script = r"""
        import json
        from jupyter_client.manager import start_new_kernel

        def run_cell(code):
            client.execute(f"{code}\nvendor.out('END'); vendor.err('END')")
            shown = ""
            while shown.count("END\n") < 2:
                content = client.get_iopub_msg(timeout=120)["content"]
                assert "traceback" not in content, content
                shown += content.get("text", "")
            return sorted(shown.replace("END\n", "").splitlines())

        manager, client = start_new_kernel(startup_timeout=120)
        try:
            both = "print('mine', flush=True); vendor.out('noise'); vendor.err('noise')"
            rdkit = "print('mine', flush=True); Chem.MolFromSmiles('c1cc1'); sys.stderr.flush()"
            cells = [
                f"import libquiet, subprocess, sys, vendor; {both}",
                f"with libquiet.silence(): {both}",
                f"with libquiet.capture() as got: {both}\nprint(len(got), flush=True)",
                f"libquiet.install(drop='noise'); {both}",
                "print(len(subprocess.check_output(['echo', 'noise'])), flush=True)",
                f"libquiet.uninstall(); {both}",
                # RDKit makes this call by itself in a notebook, if it is able to draw.
                f"from rdkit import Chem, rdBase; rdBase.LogToPythonStderr(); {rdkit}",
                f"with libquiet.silence(): {rdkit}",
                f"with libquiet.silence(via='libRDKit*'): {rdkit}",
                f"with libquiet.capture(via='libRDKit*') as got: {rdkit}\n"
                "print(got[0].text, flush=True)",
                f"libquiet.install(via='*'); {rdkit}; libquiet.uninstall()",
                sys.argv[1] + rdkit,
            ]
            with open("cells.json", "w") as file:
                json.dump([run_cell(cell) for cell in cells], file)
        finally:
            client.stop_channels()
            manager.shutdown_kernel(now=True)
        print(open("cells.json").read())
    """
    noisy = ["mine", "noise", "noise"]
    shown = json.loads(python(script, NOTEBOOK)[0].splitlines()[-1])
    assert shown[:6] == [noisy, ["mine"], ["2", "mine"], ["mine"], ["6"], noisy]
    rdkit = [["kekulize" if "kekulize" in line else line for line in cell] for cell in shown[6:]]
    both = ["kekulize", "mine"]
    assert rdkit == [both, both, ["mine"], both, ["mine"], ["mine"]]


FORTRAN = """
subroutine report(f) bind(c)
  use iso_c_binding
  interface
    integer(c_int) function f() bind(c)
      import c_int
    end function
  end interface
  print '(i1)', f()
end subroutine
"""


def test_block_in_a_callback_of_a_fortran_print_does_not_hang(python, run, tmp_path):
    (tmp_path / "f.f90").write_text(FORTRAN)
    run("gfortran", "-shared", "-fPIC", "f.f90", "-o", "libf.so")
    script = """
        callback = libquiet.silence(library="vendor*")(lambda: vendor.err("noise") or 7)
        ctypes.CDLL("./libf.so").report(ctypes.CFUNCTYPE(ctypes.c_int)(callback))
    """
    assert python(script) == ("7\n", "")
    with open(tmp_path / "out", "w") as file:
        python(script, stdout=file)
    assert (tmp_path / "out").read_text() == "7\n"


def test_gevent_goes_on_while_a_logger_waits(python):
    script = """
        from gevent import monkey
        monkey.patch_all()
        import gevent
        waits, wait = [], libquiet._native.wait
        libquiet._native.wait = lambda layer, timeout: waits.append(timeout) or wait(layer, timeout)

        arrived = threading.Event()
        logger = logging.getLogger("vendor")
        logger.addFilter(lambda record: arrived.set())
        libquiet.install(logger=logger)
        gevent.sleep(0.05)
        vendor.err("noise")
        assert arrived.wait(60)
        assert set(waits) == {0}, "a wait in native code stops every greenlet"

        def job(name):
            with libquiet.capture(match=name) as messages:
                gevent.sleep(0.001)
                vendor.err(name)
            return [message.text for message in messages]

        print([each.get() for each in [gevent.spawn(job, name) for name in "ab"]])
    """
    assert python(script) == ("[['a'], ['b']]\n", "")


USERS_TESTS = """
    import libquiet, logging, pytest, vendor

    def test_capture():
        with libquiet.capture() as messages:
            vendor.out("noise")
            vendor.err("noise")
            print("mine")
        assert [message.stream for message in messages] == ["stdout", "stderr"]

    @pytest.mark.parametrize("again", range(2))
    def test_beside_capfd(capfd, again):
        vendor.out("before")
        with libquiet.silence():
            vendor.out("noise")
            print("mine")
            assert capfd.readouterr() == ("before\\nmine\\n", "")
            vendor.err("noise")
            with capfd.disabled():
                vendor.out("noise")
        vendor.err("after")
        assert capfd.readouterr() == ("", "after\\n")

    def test_install(caplog):
        libquiet.install(drop="noise", logger=logging.getLogger("vendor"))
        vendor.out("noise")
        libquiet.flush()
        assert caplog.messages == ["noise"]
        libquiet.install(drop="noise")

    def test_installed_earlier(capfd):
        vendor.out("noise")
        vendor.out("other")
        assert capfd.readouterr() == ("other\\n", "")

    def test_fails():
        vendor.out("noi" + "se")
        vendor.out("kept for " + "the report")
        assert False
"""


@pytest.mark.parametrize("capturing", ["--capture=fd", "--capture=sys", "-s"])
def test_under_pytest(run, tmp_path, capturing):
    (tmp_path / "test_user.py").write_text(textwrap.dedent(USERS_TESTS))
    command = (sys.executable, "-m", "pytest", capturing, "test_user.py")
    out, err = run(*command, status=1, PYTEST_DISABLE_PLUGIN_AUTOLOAD="1")
    assert "1 failed, 5 passed" in out, out
    assert "kept for the report" in out
    assert "noise" not in out + err


@pytest.mark.parametrize("recipe", [SCRIPT, LIBRARY], ids=["script", "library"])
def test_recipe_of_the_manual_removes_its_noise(run, recipe):
    out, err = run(sys.executable, "-c", f"{recipe}cv2.imread('afterwards.png')")
    assert (out, re.findall(r"\w+\.png", err)) == ("", ["afterwards.png"])


def test_recipe_for_a_test_suite_passes(run, tmp_path):
    (tmp_path / "test_recipe.py").write_text(SUITE)
    options = re.search("`pytest (--native-warnings.*?)`", MANUAL)[1].split()
    assert "1 passed" in run(sys.executable, "-m", "pytest", *options, "test_recipe.py")[0]
