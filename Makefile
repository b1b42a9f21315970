# The short way in. CMake does the work; see CMakePresets.json.

PREFIX ?= /usr/local
CMAKE_FLAGS ?=
JOBS ?= $(shell nproc)
export PATH := $(CURDIR)/.deps/env/bin:$(PATH)

.PHONY: all program demo test install clean

all: program

.deps/ready: environment.yml cmake/get-dependencies.sh
	cmake/get-dependencies.sh

build/build.ninja: .deps/ready
	cmake --preset release -DPython3_EXECUTABLE="$$(cat .deps/ready)" $(CMAKE_FLAGS)

program: build/build.ninja
	cmake --build build -j $(JOBS) --target programs

demo: program
	@fixtures/demo/run.sh build/bin/symdoctor build/demo

test: build/build.ninja
	cmake --build build -j $(JOBS)
	ctest --test-dir build --output-on-failure

install: program
	DESTDIR="$(DESTDIR)" cmake --install build --prefix "$(PREFIX)"

clean:
	rm -rf build build-*
