#!/usr/bin/env python3
"""Installs pinned programs, and prints a PATH of the folders that hold them.

A package comes from conda-forge unless it is written pypi:NAME=VERSION or apt:NAME[,NAME].
"""

from __future__ import annotations

import argparse
import fcntl
import os
import re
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
        return cache() / re.sub("[=:,]", "-", self.spec)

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
    """Unpacks the first of these packages that the distribution has. It needs no root."""
    with tempfile.TemporaryDirectory() as folder:
        state = [f"-oDir::State::Lists={folder}", f"-oDir::Cache={folder}", "-qq"]
        (Path(folder) / "partial").mkdir()
        run("apt-get", *state, "update")
        download = ["apt-get", *state, "download"]
        for name in names:
            if subprocess.run([*download, name], cwd=folder, capture_output=True).returncode == 0:
                prefix.mkdir(parents=True)
                return run("dpkg-deb", "--extract", next(Path(folder).glob("*.deb")), prefix)
    raise OSError(f"apt could not download {' or '.join(names)}")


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
    else:
        from_conda_forge(spec, prefix)


def install(package: Package) -> None:
    print(f"Installing {package.spec} into {package.home}", file=sys.stderr)
    prefix = package.home / "env"
    shutil.rmtree(package.home, ignore_errors=True)
    create_environment(package, prefix)
    package.links.mkdir()
    for program in package.programs:
        folders = ("bin", "sbin", "usr/bin")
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
