"""Builds the wheel, for pip (PEP 517) and for `make dist`. It needs only the standard library.

Usage: build_backend.py [BUILD_FOLDER PLATFORM_TAG] OUTPUT_FOLDER

With only the output folder, it writes the wheel without the library.
"""

from __future__ import annotations

import base64
import hashlib
import io
import os
import platform
import re
import shlex
import shutil
import stat
import subprocess
import sys
import sysconfig
import tarfile
import tempfile
import zipfile
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PACKAGE = ROOT / "python" / "libquiet"
SOURCES = "Makefile README.md pyproject.toml cli config docs include packaging python scripts shim"
# The Makefile's variable for each library, its file, and the Debian package that has it.
LIBRARIES = [
    ("LIBCONFIG_A", "libconfig.a", "libconfig-dev"),
    ("PCRE2_A", "libpcre2-8.a", "libpcre2-dev"),
]


def _setting(file: str, pattern: str) -> str:
    found: list[str] = re.findall(f"^{pattern}$", (ROOT / file).read_text("utf-8"), re.MULTILINE)
    return found[0]


def _project(key: str) -> str:
    return _setting("pyproject.toml", f'{key} = "(.*)"')


def _version() -> str:
    return _setting("Makefile", "VERSION := (.*)")


def _release() -> str:
    return f"{_project('name')}-{_version()}"


def _metadata() -> bytes:
    head = (
        "Metadata-Version: 2.2\n"
        f"Name: {_project('name')}\n"
        f"Version: {_version()}\n"
        f"Summary: {_project('description')}\n"
        f"Requires-Python: {_project('requires-python')}\n"
        "Description-Content-Type: text/markdown\n\n"
    )
    return head.encode() + (ROOT / _project("readme")).read_bytes()


def _missing_packages() -> list[str]:
    compiler = shlex.split(os.environ.get("CC", "cc"))
    tools = {"gcc": compiler[0], "make": "make"}
    missing = [package for package, program in tools.items() if shutil.which(program) is None]
    if missing:
        return missing
    for variable, file, package in LIBRARIES:
        asked = subprocess.check_output([*compiler, f"-print-file-name={file}"], text=True)
        if not Path(os.environ.get(variable, asked.strip())).is_file():
            missing.append(package)
    return missing


def _command(build: Path | None) -> dict[str, bytes]:
    if build is None:
        return {}
    # The command is installed as it is, since a Python launcher would pass its ignored signals and
    # its locale on to the program. It looks for the library in ../lib.
    paths = {
        f"{_release()}.data/scripts/quiet": build / "quiet",
        f"{_release()}.data/data/lib/libquiet.so": build / "libquiet.so",
    }
    for notice in sorted((build / "notices").iterdir()):
        paths[f"{_release()}.dist-info/licenses/{notice.name}"] = notice
    return {name: path.read_bytes() for name, path in paths.items()}


def _record_line(name: str, data: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
    return f"{name},sha256={digest},{len(data)}\n"


def _write_wheel(contents: dict[str, bytes], platform_tag: str, folder: Path) -> str:
    """Adds the metadata to these files, and returns the wheel's file name."""
    tag, is_pure = f"py3-none-{platform_tag}", str(platform_tag == "any").lower()
    info = f"{_release()}.dist-info"
    contents[f"{info}/METADATA"] = _metadata()
    contents[f"{info}/entry_points.txt"] = b"[pytest11]\nlibquiet = libquiet._pytest_plugin\n"
    contents[f"{info}/WHEEL"] = (
        f"Wheel-Version: 1.0\nGenerator: libquiet\nRoot-Is-Purelib: {is_pure}\nTag: {tag}\n"
    ).encode()
    record = f"{info}/RECORD"
    lines = [_record_line(name, data) for name, data in contents.items()]
    contents[record] = "".join([*lines, f"{record},,\n"]).encode()
    wheel = folder / f"{_release()}-{tag}.whl"
    with zipfile.ZipFile(wheel, "w") as archive:
        for name, data in contents.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = (stat.S_IFREG | (0o755 if "/scripts/" in name else 0o644)) << 16
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED)
    return wheel.name


def write_wheel(build: Path | None, platform_tag: str, folder: Path) -> str:
    """Packs the modules, and what `make` has built if `build` names its folder."""
    paths = [*sorted(PACKAGE.glob("*.py")), PACKAGE / "py.typed"]
    paths += [] if build is None else [build / "libquiet.so"]
    contents = {f"libquiet/{path.name}": path.read_bytes() for path in paths}
    return _write_wheel({**contents, **_command(build)}, platform_tag, folder)


def write_editable_wheel(build: Path | None, platform_tag: str, folder: Path) -> str:
    """The modules stay in the checkout, and the library is put beside them."""
    if build is not None:
        # Writing over the file would crash a process that has it loaded.
        (PACKAGE / "libquiet.so").unlink(missing_ok=True)
        shutil.copy(build / "libquiet.so", PACKAGE)
    contents = {"libquiet.pth": os.fsencode(PACKAGE.parent) + b"\n"}
    return _write_wheel({**contents, **_command(build)}, platform_tag, folder)


def _make(build: Path) -> None:
    missing = " ".join(_missing_packages())
    if missing:
        sys.exit(
            f"libquiet cannot be built without {missing}.\n"
            f"On Debian or Ubuntu: sudo apt install {missing}"
        )
    make = ["make", "-s", f"-j{len(os.sched_getaffinity(0))}", f"BUILD={build}"]
    flags = {"CFLAGS": "-O2", **os.environ}
    if subprocess.call([*make, "all", f"{build}/notices"], cwd=ROOT, env=flags) != 0:
        sys.exit("libquiet: make failed; its messages are above")


def _build(write: Callable[[Path | None, str, Path], str], folder: str) -> str:
    if sys.platform != "linux" or platform.libc_ver()[0] != "glibc":
        return write(None, "any", Path(folder))
    with tempfile.TemporaryDirectory() as build:
        _make(Path(build))
        return write(Path(build), sysconfig.get_platform().replace("-", "_"), Path(folder))


def build_wheel(
    wheel_directory: str, config_settings: object = None, metadata_directory: object = None
) -> str:
    return _build(write_wheel, wheel_directory)


def build_editable(
    wheel_directory: str, config_settings: object = None, metadata_directory: object = None
) -> str:
    return _build(write_editable_wheel, wheel_directory)


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    name = f"{_release()}.tar.gz"
    with tarfile.open(Path(sdist_directory) / name, "w:gz") as archive:
        for source in SOURCES.split():
            archive.add(
                ROOT / source,
                f"{_release()}/{source}",
                filter=lambda entry: None if entry.name.endswith(("__pycache__", ".so")) else entry,
            )
        metadata = _metadata()
        entry = tarfile.TarInfo(f"{_release()}/PKG-INFO")
        entry.size = len(metadata)
        archive.addfile(entry, io.BytesIO(metadata))
    return name


if __name__ == "__main__":
    if len(sys.argv) == 2:
        print(Path(sys.argv[1]) / write_wheel(None, "any", Path(sys.argv[1])))
    elif len(sys.argv) == 4:
        print(Path(sys.argv[3]) / write_wheel(Path(sys.argv[1]), sys.argv[2], Path(sys.argv[3])))
    else:
        sys.exit(__doc__)
