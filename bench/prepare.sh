#!/usr/bin/env bash
# Builds what bench/run.py measures with and on, under .deps/bench. It takes 15 GB, and is kept for the next run.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=cmake/get-dependencies.sh
source cmake/get-dependencies.sh

[[ .deps/bench/ready -nt bench/prepare.sh && .deps/bench/ready -nt bench/environment.yml ]] && exit
if ! tool=$(conda_tool); then
    echo "Put micromamba, mamba or conda on PATH: the benchmark runs on conda-forge's PyTorch." >&2
    exit 1
fi

# from_conda_forge VERB NAME WORD...
from_conda_forge() {
    "$tool" "$1" --quiet --yes --prefix "$PWD/.deps/bench/$2" --override-channels --channel conda-forge "${@:3}"
}

rm -rf .deps/bench
conda_create .deps/bench/tools bench/environment.yml
from_conda_forge create conda python=3.10 numpy=2.2.6 mkl=2024.2.2 'pytorch=2.5.1=cpu_mkl_py310*'

# from_pypi NAME WORD...
from_pypi() {
    .deps/env/bin/uv venv --quiet --python .deps/env/bin/python ".deps/bench/$1"
    .deps/env/bin/uv pip install --quiet --python ".deps/bench/$1" --only-binary :all: "${@:2}"
}

from_pypi wheels torch==2.7.1 torchaudio==2.7.1
from_pypi behind torch==2.7.1
.deps/env/bin/uv pip install --quiet --python .deps/bench/behind --no-deps torchaudio==2.5.1
from_pypi wide --no-deps --requirement bench/wide.txt
touch .deps/bench/ready
