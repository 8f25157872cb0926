"""Builds the wheel, for pip (PEP 517) and for `make dist`. It needs only the standard library.

Usage: build_backend.py BUILD_FOLDER PLATFORM_TAG OUTPUT_FOLDER
"""

from __future__ import annotations

import base64
import hashlib
import io
import os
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
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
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
        "Metadata-Version: 2.1\n"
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


def _contents(build: Path, tag: str) -> dict[str, bytes]:
    release = _release()
    package = ROOT / "python" / "libquiet"
    paths = {f"libquiet/{path.name}": path for path in sorted(package.glob("*.py"))}
    paths["libquiet/py.typed"] = package / "py.typed"
    paths["libquiet/libquiet.so"] = build / "libquiet.so"
    # The command is installed as it is, since a Python launcher would pass its ignored signals and
    # its locale on to the program. It looks for the library in ../lib.
    paths[f"{release}.data/scripts/quiet"] = build / "quiet"
    paths[f"{release}.data/data/lib/libquiet.so"] = build / "libquiet.so"
    for notice in sorted((build / "notices").iterdir()):
        paths[f"{release}.dist-info/licenses/{notice.name}"] = notice
    contents = {name: path.read_bytes() for name, path in paths.items()}
    contents[f"{release}.dist-info/METADATA"] = _metadata()
    contents[f"{release}.dist-info/WHEEL"] = (
        f"Wheel-Version: 1.0\nGenerator: libquiet\nRoot-Is-Purelib: false\nTag: {tag}\n".encode()
    )
    return contents


def _record_line(name: str, data: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
    return f"{name},sha256={digest},{len(data)}\n"


def write_wheel(build: Path, platform: str, folder: Path) -> str:
    """Packs what `make` has built, and returns the wheel's file name."""
    tag = f"py3-none-{platform}"
    contents = _contents(build, tag)
    record = f"{_release()}.dist-info/RECORD"
    lines = [_record_line(name, data) for name, data in contents.items()]
    contents[record] = "".join([*lines, f"{record},,\n"]).encode()
    wheel = folder / f"{_release()}-{tag}.whl"
    with zipfile.ZipFile(wheel, "w") as archive:
        for name, data in contents.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = (stat.S_IFREG | (0o755 if "/scripts/" in name else 0o644)) << 16
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED)
    return wheel.name


def build_wheel(
    wheel_directory: str, config_settings: object = None, metadata_directory: object = None
) -> str:
    missing = " ".join(_missing_packages())
    if missing:
        sys.exit(
            f"libquiet cannot be built without {missing}.\n"
            f"On Debian or Ubuntu: sudo apt install {missing}"
        )
    with tempfile.TemporaryDirectory() as build:
        make = ["make", "-s", f"-j{len(os.sched_getaffinity(0))}", f"BUILD={build}"]
        flags = {"CFLAGS": "-O2", **os.environ}
        if subprocess.call([*make, "all", f"{build}/notices"], cwd=ROOT, env=flags) != 0:
            sys.exit("libquiet: make failed; its messages are above")
        platform = sysconfig.get_platform().replace("-", "_")
        return write_wheel(Path(build), platform, Path(wheel_directory))


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    name = f"{_release()}.tar.gz"
    with tarfile.open(Path(sdist_directory) / name, "w:gz") as archive:
        for source in SOURCES.split():
            archive.add(
                ROOT / source,
                f"{_release()}/{source}",
                filter=lambda entry: None if entry.name.endswith("__pycache__") else entry,
            )
        metadata = _metadata()
        entry = tarfile.TarInfo(f"{_release()}/PKG-INFO")
        entry.size = len(metadata)
        archive.addfile(entry, io.BytesIO(metadata))
    return name


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    print(Path(sys.argv[3]) / write_wheel(Path(sys.argv[1]), sys.argv[2], Path(sys.argv[3])))
