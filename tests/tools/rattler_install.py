"""Creates one conda environment without micromamba: rattler_install.py SPEC PREFIX CACHE"""

import asyncio
import sys
from pathlib import Path

import rattler


async def create(spec: str, prefix: Path, cache: Path) -> None:
    records = await rattler.solve(
        ["conda-forge"],
        [spec],
        gateway=rattler.Gateway(cache_dir=cache / "repodata"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, prefix, cache_dir=cache / "packages", show_progress=False)


if __name__ == "__main__":
    asyncio.run(create(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3])))
