"""Installing with pip, offline."""

import shutil
import sys
import tarfile

from conftest import ROOT

PIP_INSTALL = ("-m", "pip", "install", "--quiet", "--no-index", "--no-build-isolation")


def test_installed_from_git_it_works_without_the_checkout(run, tmp_path):
    # The source archive holds the files as they are now, whether or not they have been committed.
    script = "import build_backend; print(build_backend.build_sdist('.'))"
    archive = run(sys.executable, "-B", "-c", script, PYTHONPATH=str(ROOT / "python"))[0].strip()
    with tarfile.open(tmp_path / archive) as source:
        source.extractall(tmp_path)
    checkout = tmp_path / archive.removesuffix(".tar.gz")
    author = "-c user.name=test -c user.email=test@example.invalid"
    run("sh", "-ec", f"cd {checkout.name}; git init -q; git add .; git {author} commit -qm all")

    run(sys.executable, "-m", "venv", "--without-pip", "venv")
    install = (*PIP_INSTALL[:2], "--python", "venv/bin/python", *PIP_INSTALL[2:])
    run(sys.executable, *install, f"git+{checkout.as_uri()}", CFLAGS="-O0", LTO="", PYTHONPATH="")
    shutil.rmtree(checkout)

    script = """if True:
        import ctypes, importlib.resources, libquiet
        assert (importlib.resources.files(libquiet) / "py.typed").is_file()
        print("noise", flush=True)
        with libquiet.capture() as messages:
            ctypes.CDLL(None).puts(b"native")
        print("got", messages[0].text)
    """
    python = ("venv/bin/python", "-c", script)
    assert run(*python, PYTHONPATH="") == ("noise\ngot native\n", "")
    quiet_run = ("venv/bin/quiet", "run", "-d", "^noise", "--")
    assert run(*quiet_run, *python, PYTHONPATH="") == ("got native\n", "")


def test_missing_library_is_named_by_its_package(run):
    command = (sys.executable, "-B", *PIP_INSTALL, "--target", "target", ROOT)
    _, err = run(*command, status=1, LIBCONFIG_A="/nowhere/libconfig.a")
    assert "sudo apt install libconfig-dev\n" in err
