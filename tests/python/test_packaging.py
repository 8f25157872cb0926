"""Installing with pip, offline."""

import os
import shutil
import subprocess
import sys
import tarfile
import zipfile

import pytest
from conftest import BUILD, ROOT

PIP_INSTALL = ("-m", "pip", "install", "--quiet", "--no-index", "--no-build-isolation")


SCRIPT = """if True:
    import ctypes, importlib.resources, libquiet
    assert (importlib.resources.files(libquiet) / "py.typed").is_file()
    print("noise", flush=True)
    with libquiet.capture() as messages:
        ctypes.CDLL(None).puts(b"native")
    print("got", messages[0].text)
"""
QUICK_BUILD = {"CFLAGS": "-O0", "LTO": "", "PYTHONPATH": ""}


@pytest.fixture
def backend(run, tmp_path):
    """Calls a function of the build backend, and returns the path of the file that it wrote."""

    def backend(call, root=ROOT):
        script = f"from build_backend import *; print({call})"
        name = run(sys.executable, "-B", "-c", script, PYTHONPATH=str(root / "python"))[0]
        return tmp_path / name.strip()

    return backend


@pytest.fixture
def checkout(backend, tmp_path):
    """An unpacked sdist. It holds the files as they are now, whether or not they are committed."""
    archive = backend("build_sdist('.')")
    with tarfile.open(archive) as source:
        source.extractall(tmp_path)
    return tmp_path / archive.name.removesuffix(".tar.gz")


@pytest.fixture
def built():
    """The arguments for a wheel of the library under test. Compiling it again would be slow."""
    subprocess.run(["make", "-s", f"BUILD={BUILD}", BUILD / "notices"], cwd=ROOT, check=True)
    return f"Path({str(BUILD)!r}), 'linux_{os.uname().machine}', Path()"


@pytest.fixture
def wheel(backend, built):
    return backend(f"write_wheel({built})")


def install_in_venv(run, *what):
    run(sys.executable, "-m", "venv", "--without-pip", "venv")
    pip = (sys.executable, *PIP_INSTALL[:2], "--python", "venv/bin/python", *PIP_INSTALL[2:])
    run(*pip, *what, **QUICK_BUILD)


def assert_package_and_command_work(run, python, quiet, path=""):
    assert run(python, "-c", SCRIPT, PYTHONPATH=path) == ("noise\ngot native\n", "")
    quiet_run = (quiet, "run", "-d", "^noise", "--")
    assert run(*quiet_run, python, "-c", SCRIPT, PYTHONPATH=path) == ("got native\n", "")


def test_installed_from_git_it_works_without_the_checkout(run, checkout):
    assert (checkout / "PKG-INFO").read_text("utf-8").startswith("Metadata-Version: 2.2\n")
    author = "-c user.name=test -c user.email=test@example.invalid"
    run("sh", "-ec", f"cd {checkout.name}; git init -q; git add .; git {author} commit -qm all")
    install_in_venv(run, f"git+{checkout.as_uri()}")
    shutil.rmtree(checkout)
    assert_package_and_command_work(run, "venv/bin/python", "venv/bin/quiet")


def test_editable_install_follows_the_checkout(run, backend, built, checkout):
    install_in_venv(run, backend(f"write_editable_wheel({built})", checkout))
    assert_package_and_command_work(run, "venv/bin/python", "venv/bin/quiet")
    with open(checkout / "python/libquiet/__init__.py", "a") as module:
        module.write("print('edited')")
    assert run("venv/bin/python", "-c", "import libquiet", PYTHONPATH="") == ("edited\n", "")


def test_installed_into_a_target_folder(run, wheel):
    run(sys.executable, *PIP_INSTALL, "--target", "target", wheel, PYTHONPATH="")
    assert_package_and_command_work(run, sys.executable, "target/bin/quiet", "target")


def test_installed_as_links_into_an_unpacked_wheel(run, wheel, tmp_path):
    """This is the layout of uv's symlink mode."""
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path / "cache")
    shutil.copytree(
        tmp_path / "cache/libquiet", tmp_path / "site/libquiet", copy_function=os.symlink
    )
    (command,) = tmp_path.glob("cache/*.data/scripts/quiet")
    command.chmod(0o755)
    (tmp_path / "quiet").symlink_to(command)
    assert_package_and_command_work(run, sys.executable, "./quiet", "site")


def test_wheel_without_the_library_does_nothing(run, backend):
    wheel = backend("write_wheel(None, 'any', Path())")
    assert wheel.name.endswith("-py3-none-any.whl")
    run(sys.executable, *PIP_INSTALL, "--target", "target", wheel, PYTHONPATH="")
    script = """if True:
        import ctypes, logging, os, threading
        write = ctypes.CDLL(None).write
        del os.register_at_fork  # Windows lacks it
        import libquiet
        libquiet.install(presets="alsa", logger=logging.getLogger())
        with libquiet.mute(), libquiet.silence(via="*"), libquiet.as_warnings():
            with libquiet.context(a=1), libquiet.capture() as messages:
                write(1, b"native\\n", 7)
                libquiet.flush()
                print(libquiet.available(), messages, threading.active_count())
        libquiet.uninstall()
    """
    assert run(sys.executable, "-c", script, PYTHONPATH="target") == ("native\nFalse [] 1\n", "")


def test_missing_library_is_named_by_its_package(run):
    command = (sys.executable, "-B", *PIP_INSTALL, "--target", "target", ROOT)
    _, err = run(*command, status=1, LIBCONFIG_A="/nowhere/libconfig.a")
    assert "sudo apt install libconfig-dev\n" in err
