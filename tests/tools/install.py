#!/usr/bin/env python3
"""Installs pinned programs, and prints a PATH of the folders that hold them.

A package comes from conda-forge unless it is written pypi:NAME=VERSION or apt:NAME[,NAME].
Of several apt names the first that exists is taken; NAME+NAME are packages that belong together.
"""

from __future__ import annotations

import argparse
import fcntl
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
RATTLER = "py-rattler==0.30.0"


class Package(NamedTuple):
    spec: str
    programs: list[str]

    @property
    def home(self) -> Path:
        return cache() / re.sub("[=:,+]", "-", self.spec)

    @property
    def links(self) -> Path:
        """Only the named programs, so that the package's dependencies shadow nothing on PATH."""
        return self.home / "programs"

    def is_installed(self) -> bool:
        return all((self.links / program).exists() for program in self.programs)


def cache() -> Path:
    user_cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return Path(os.environ.get("ARGOSY_TOOLS") or user_cache / "argosy" / "tools").resolve()


def read_pins(path: Path) -> list[Package]:
    lines = (line.partition("#")[0].split() for line in path.read_text().splitlines())
    return [Package(words[0], words[1:]) for words in lines if words]


def run(*command: str | Path) -> None:
    subprocess.run(command, check=True, stdin=subprocess.DEVNULL, stdout=sys.stderr)


def rattler_python() -> Path:
    venv = cache() / RATTLER.replace("==", "-")
    if not (venv / "ready").exists():
        run(sys.executable, "-m", "venv", "--clear", venv)
        run(venv / "bin" / "python", "-m", "pip", "install", "--quiet", RATTLER)
        (venv / "ready").touch()
    return venv / "bin" / "python"


def from_conda_forge(spec: str, prefix: Path) -> None:
    if shutil.which("micromamba"):
        run(
            *("micromamba", "create", "--yes", "--quiet", "--root-prefix", cache() / "micromamba"),
            *("--prefix", prefix, "--override-channels", "--channel", "conda-forge", spec),
        )
    else:
        run(rattler_python(), HERE / "rattler_install.py", spec, prefix, cache() / "rattler")


def from_pypi(spec: str, prefix: Path) -> None:
    run(sys.executable, "-m", "venv", prefix)
    run(prefix / "bin" / "python", "-m", "pip", "install", "--quiet", spec.replace("=", "=="))


def from_apt(names: list[str], prefix: Path) -> None:
    """Unpacks the first of these packages that exists, and what the system lacks for it.

    A package that is named is unpacked even if the system has it, since a program looks for its
    own files beside itself.
    """
    with tempfile.TemporaryDirectory() as folder:
        # State of its own lets apt download without root.
        apt = ["apt-get", "-qq", f"-oDir::State::Lists={folder}", f"-oDir::Cache={folder}"]
        for each in ("partial", "archives/partial"):
            (Path(folder) / each).mkdir(parents=True)
        run(*apt, "update")
        apt += ["-oDebug::NoLocking=1", "install", "--download-only", "--no-install-recommends"]
        apt += ["--reinstall"]
        attempts = (
            subprocess.run([*apt, *name.split("+")], capture_output=True, check=False)
            for name in names
        )
        if all(attempt.returncode != 0 for attempt in attempts):
            raise OSError(f"apt could not download {' or '.join(names)}")
        prefix.mkdir(parents=True)
        for archive in Path(folder).glob("archives/*.deb"):
            run("dpkg-deb", "--extract", archive, prefix)


def wrap_unpacked(programs: list[str], prefix: Path) -> None:
    """Lets programs find their libraries and fonts outside the places that they were built for."""
    libraries = os.pathsep.join(sorted({str(each.parent) for each in prefix.rglob("lib*.so*")}))
    fonts = prefix / "fonts.conf"
    fonts.write_text(f"<fontconfig><dir>/usr/share/fonts</dir><dir>{prefix}/usr</dir></fontconfig>")
    (prefix / "wrappers").mkdir()
    for program in programs:
        # Where both exist, the one in usr/bin is a script that names absolute paths.
        places = (prefix / "usr/lib" / program / program, prefix / "usr/bin" / program)
        if real := next((place for place in places if place.is_file()), None):
            words = ["env", f"LD_LIBRARY_PATH={libraries}", f"FONTCONFIG_FILE={fonts}", str(real)]
            wrapper = prefix / "wrappers" / program
            wrapper.write_text(f'#!/bin/sh\nexec {shlex.join(words)} "$@"\n')
            wrapper.chmod(0o755)


def from_path(programs: list[str], prefix: Path) -> None:
    (prefix / "bin").mkdir(parents=True)
    for program in programs:
        (prefix / "bin" / program).symlink_to(shutil.which(program) or program)


def create_environment(package: Package, prefix: Path) -> None:
    source, _, spec = package.spec.rpartition(":")
    if source == "pypi":
        from_pypi(spec, prefix)
    elif source == "apt" and all(map(shutil.which, package.programs)):
        from_path(package.programs, prefix)
    elif source == "apt":
        from_apt(spec.split(","), prefix)
        wrap_unpacked(package.programs, prefix)
    else:
        from_conda_forge(spec, prefix)


def install(package: Package) -> None:
    print(f"Installing {package.spec} into {package.home}", file=sys.stderr)
    prefix = package.home / "env"
    shutil.rmtree(package.home, ignore_errors=True)
    create_environment(package, prefix)
    package.links.mkdir()
    for program in package.programs:
        folders = ("wrappers", "bin", "sbin", "usr/sbin", "lib")
        found = [path for folder in folders if (path := prefix / folder / program).exists()]
        if not found:
            sys.exit(f"error: {package.spec} has no program named {program}")
        (package.links / program).symlink_to(found[0])


def install_if_missing(package: Package) -> None:
    if package.is_installed():
        return
    cache().mkdir(parents=True, exist_ok=True)
    with (cache() / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not package.is_installed():
            install(package)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", nargs="*", help="the default is all of them")
    parser.add_argument("--pins", type=Path, default=HERE / "pinned.txt")
    options = parser.parse_args()
    packages = read_pins(options.pins)
    wanted = set(options.programs)
    if unknown := wanted.difference(*(package.programs for package in packages)):
        sys.exit(f"error: {options.pins} does not list {', '.join(sorted(unknown))}")
    packages = [each for each in packages if not wanted or wanted.intersection(each.programs)]
    for package in packages:
        try:
            install_if_missing(package)
        except (OSError, subprocess.CalledProcessError) as error:
            sys.exit(
                f"error: could not install {package.spec}: {error}\n"
                "This needs access to the package's registry, and Python's venv module. "
                "Without apt, put the programs of an apt: package on PATH."
            )
    print(os.pathsep.join(str(package.links) for package in packages))


if __name__ == "__main__":
    main()
