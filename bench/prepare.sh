#!/usr/bin/env bash
# Builds what bench/run.py measures with and on, under .deps/bench. It takes 6 GB, and is kept for the next run.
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
from_conda_forge create healthy python=3.10 numpy=2.2.6 mkl=2024.2.2 'pytorch=2.5.1=cpu_mkl_py310*' torchvision=0.20.1

# MKL 2024.1 no longer defines iJIT_NotifyEvent, which this build of PyTorch uses.
from_conda_forge create failing python=3.10 numpy=1.26.4 mkl=2023.2.0 'pytorch=2.1.2=cpu_mkl_py310*_104'
"$tool" remove --quiet --yes --prefix "$PWD/.deps/bench/failing" --force mkl
from_conda_forge install failing --no-deps mkl=2024.1.0
touch .deps/bench/ready
