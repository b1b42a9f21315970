"""The PEP 517 backend behind `pip install .`. It calls make, so it needs no package index.

It runs in the user's Python, which on an old cluster is 3.6.
"""

import io
import os
import shutil
import subprocess
import tarfile

from about import NAME, PROJECT, VERSION, python_metadata


def build_wheel(wheel_directory: str, config_settings: object = None, metadata_directory: object = None) -> str:
    # pip isolates a build through PYTHONPATH, which would hide conda's own modules from conda.
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    subprocess.run(["make", "wheel"], cwd=PROJECT, env=environment, check=True)
    (wheel,) = (PROJECT / "build/wheel").glob("*.whl")
    shutil.copy(wheel, wheel_directory)
    return wheel.name


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    top = f"{NAME}-{VERSION}"
    tracked = os.fsdecode(subprocess.check_output(["git", "ls-files", "-z"], cwd=PROJECT)).split("\0")[:-1]
    metadata = python_metadata().encode()
    with tarfile.open(os.path.join(sdist_directory, f"{top}.tar.gz"), "w:gz", format=tarfile.PAX_FORMAT) as archive:
        for path in tracked:
            archive.add(PROJECT / path, f"{top}/{path}")
        entry = tarfile.TarInfo(f"{top}/PKG-INFO")
        entry.size = len(metadata)
        archive.addfile(entry, io.BytesIO(metadata))
    return f"{top}.tar.gz"
