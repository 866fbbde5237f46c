# `make` builds the programs, `make demo` trains a Go2 to walk, `make test` runs the tests.

CACHE ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/landfall
BUILD ?= build
JOBS ?= $(shell nproc)
DEMO_RUN ?= runs/go2_walk

# An environment is named after the file that pins it, so a changed pin gets a fresh one.
env_of = $(CACHE)/env-$(shell sha256sum $(1) | cut -c1-12)
ENV := $(call env_of,environment.yml)
PEER_ENV := $(call env_of,tests/bench/environment.yml)
OUTSIDE_ENV := $(call env_of,tests/outside/environment.yml)

export PATH := $(ENV)/bin:$(PATH)
export CCACHE_DIR ?= $(CACHE)/ccache
export CCACHE_BASEDIR := $(CURDIR)
export CCACHE_NOHASHDIR := 1

.PHONY: all env peer-env configure tests test test-outside demo bench bench-fleet soak docs format lint clean

all: configure
	cmake --build $(BUILD) --parallel $(JOBS) --target programs

env:
	@scripts/create_env.sh environment.yml $(ENV)

peer-env:
	@scripts/create_env.sh tests/bench/environment.yml $(PEER_ENV)

configure: env
	@grep -qsx 'CMAKE_CXX_COMPILER:[A-Z]*=$(ENV)/bin/g++' $(BUILD)/CMakeCache.txt && test -e $(BUILD)/build.ninja || \
	  cmake --fresh -S . -B $(BUILD) -G Ninja --log-level=WARNING -DCMAKE_PREFIX_PATH=$(ENV) \
	    -DCMAKE_CXX_COMPILER=$(ENV)/bin/g++ -DCMAKE_CXX_COMPILER_LAUNCHER=$(ENV)/bin/ccache \
	    -DCMAKE_MAKE_PROGRAM=$(ENV)/bin/ninja $(CMAKE_ARGS)

tests: configure
	cmake --build $(BUILD) --parallel $(JOBS)

test: tests
	ctest --test-dir $(BUILD) --parallel $(JOBS) --output-on-failure --no-tests=error $(CTEST_ARGS)

test-outside: all
	@scripts/create_env.sh tests/outside/environment.yml $(OUTSIDE_ENV)
	LANDFALL_BIN=$(BUILD)/bin $(OUTSIDE_ENV)/bin/python tests/outside/outside_test.py

# A second `make demo` goes on from the first one's checkpoint.
demo: all
	$(BUILD)/bin/landfall train configs/go2_walk.yaml --out $(DEMO_RUN) --resume
	$(BUILD)/bin/landfall eval $(DEMO_RUN) --episodes 500

bench: all peer-env
	cmake --build $(BUILD) --parallel $(JOBS) --target landfall-bench
	$(PEER_ENV)/bin/python tests/bench/compare.py --bin $(BUILD)/bin $(BENCH_ARGS)

bench-fleet: configure
	cmake --build $(BUILD) --parallel $(JOBS) --target landfall-fleet
	$(BUILD)/bin/landfall-fleet

soak: configure
	cmake --build $(BUILD) --parallel $(JOBS) --target landfall-soak
	$(BUILD)/bin/landfall-soak

docs: all
	$(BUILD)/bin/landfall reference > docs/reference.md

SOURCES = $(shell git ls-files --cached --others --exclude-standard '*.cc' '*.h' '*.proto')

format: env
	clang-format -i $(SOURCES)
	ruff format

lint: tests
	@clang-format --dry-run --Werror $(SOURCES)
	ruff format --check
	ruff check
	mypy
	python scripts/tidy.py --build $(BUILD) --cache $(CACHE)/tidy --jobs $(JOBS)

clean:
	rm -rf $(BUILD)
