# The short way in. CMake does the work; see CMakePresets.json.

PREFIX ?= /usr/local
CMAKE_FLAGS ?=
JOBS ?= $(shell nproc)
PYTHON = "$$(cat .deps/ready)"
export PATH := $(CURDIR)/.deps/env/bin:$(PATH)

.PHONY: all program demo test quick bench install stage dist wheel clean

all: program

.deps/ready: environment.yml cmake/get-dependencies.sh
	cmake/get-dependencies.sh

build/build.ninja: .deps/ready
	cmake --preset release -DPython3_EXECUTABLE=$(PYTHON) $(CMAKE_FLAGS)

program: build/build.ninja
	cmake --build build -j $(JOBS) --target programs

demo: program
	@fixtures/demo/run.sh build/bin/symdoctor build/demo

test: build/build.ninja
	cmake --build build -j $(JOBS)
	ctest --test-dir build --output-on-failure --exclude-regex program
	SYMDOCTOR=$(CURDIR)/build/bin/symdoctor $(PYTHON) -B -m pytest -q -n auto -rs

build-dev/build.ninja: .deps/ready
	cmake --preset dev -DPython3_EXECUTABLE=$(PYTHON) $(CMAKE_FLAGS)

# make quick ROOM=scan: an unoptimised build, and the tests that are named for that room.
UNIT = $(if $(wildcard tests/$(ROOM)/*.cpp),test_$(ROOM))
FILES = $(wildcard tests/program/test_$(ROOM)*.py)
quick: build-dev/build.ninja
	cmake --build build-dev -j $(JOBS) --target programs $(UNIT)
	$(if $(UNIT),build-dev/tests/$(UNIT))
	$(if $(FILES),SYMDOCTOR=$(CURDIR)/build-dev/bin/symdoctor $(PYTHON) -B -m pytest -q -n auto $(FILES))

bench: program
	cmake --build build -j $(JOBS) --target floor
	bench/prepare.sh
	$(PYTHON) -B bench/run.py

install: program
	DESTDIR="$(DESTDIR)" cmake --install build --prefix "$(PREFIX)"

stage: program
	JOBS=$(JOBS) packaging/stage.sh build/stage

dist: stage
	rm -rf dist
	$(PYTHON) -B packaging/pack.py build/stage dist tarball deb wheel

# For pip, through packaging/backend.py.
wheel: stage
	rm -rf build/wheel
	$(PYTHON) -B packaging/pack.py build/stage build/wheel wheel

clean:
	rm -rf build build-* dist
