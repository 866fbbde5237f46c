# `make` builds the programs, `make demo` trains a Go2 to walk, `make test` runs the tests.

CACHE ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/landfall
BUILD ?= build
DIST ?= dist
COMPILER = $(ENV)/bin/g++
FUZZ_SECONDS ?= 300
JOBS ?= $(shell nproc)
DEMO_RUN ?= runs/go2_walk
PREFIX ?= $(HOME)/.local
DOCKER ?= docker
TAG ?= latest
LIBTORCH ?= cpu
# Other people's models and recordings, for the benchmarks (CONTRIBUTING.md).
DATA ?= ../shared/data
# The Python that `make wheel` builds for: the user's own, which the environments below would hide.
PYTHON := $(shell command -v python3)
COMMIT = $(shell scripts/commit.sh)

# An environment is named after the file that pins it, so a changed pin gets a fresh one.
env_of = $(CACHE)/env-$(shell sha256sum $(1) | cut -c1-12)
ENV := $(call env_of,environment.yml)
CHECKERS := $(call env_of,scripts/environment.yml)
CUDA_ENV = $(call env_of,docker/cuda_environment.yml)
PEER_ENV = $(call env_of,tests/bench/environment.yml)
UNILAB_ENV = $(call env_of,tests/bench/unilab_environment.yml)
STEPPING_ENV = $(call env_of,tests/bench/stepping_environment.yml)
OUTSIDE_ENV = $(call env_of,tests/outside/environment.yml)
OUTSIDE_MODELS = $(call env_of,tests/models/requirements.txt)
DRIVERS_ENV = $(call env_of,tests/drivers/environment.yml)
DRIVER_PEERS = $(call env_of,tests/drivers/requirements.txt)
python_id = $(shell $(PYTHON) -c 'import sys; print(sys.base_prefix, sys.version)' | cat - $(1) | sha256sum | cut -c1-12)
WHEEL_TOOLS = $(CACHE)/wheel-$(call python_id,python/requirements.txt)
DEPLOY_ENV = $(call env_of,deploy/environment.yml)
KUBERNETES_ENV = $(call env_of,tests/deploy/environment.yml)
DEPLOY_PYTHON = PATH=$(DEPLOY_ENV)/bin:$(KUBERNETES_ENV)/bin:$(CACHE)/prometheus/usr/bin:$$PATH \
  LANDFALL_BIN=$(abspath $(BUILD))/bin LANDFALL_CACHE=$(CACHE) LANDFALL_COMMIT=$(COMMIT) \
  PYTHONPATH=deploy $(DEPLOY_ENV)/bin/python

export PATH := $(ENV)/bin:$(CHECKERS)/bin:$(PATH)
export CCACHE_DIR ?= $(CACHE)/ccache
export CCACHE_BASEDIR := $(CURDIR)
export CCACHE_NOHASHDIR := 1

.PHONY: all env checkers peer-env deploy-env configure tests test outside-package test-outside driver-peers test-drivers outside-models test-models sanitized test-sanitized fuzz demo bench bench-lanes bench-agreement bench-walk bench-python bench-cloning bench-corrections bench-pushed bench-fleet bench-scale bench-machines bench-runtime bench-drivers bench-stops bench-logs figures recipes recipes-must-fail recipes-gymnasium recipes-init ablation intervals rehearsals soak \
  wheel view install install-built libtorch-cuda install-libtorch-cpu install-libtorch-cuda gpu-kit images up package deploy-files \
  test-deploy-files test-compose test-kubernetes test-install test-package docs format lint clean

all: configure
	cmake --build $(BUILD) --parallel $(JOBS) --target programs

env:
	@scripts/create_env.sh environment.yml $(ENV)

checkers:
	@scripts/create_env.sh scripts/environment.yml $(CHECKERS)

peer-env:
	@scripts/create_env.sh tests/bench/environment.yml $(PEER_ENV)

deploy-env:
	@scripts/create_env.sh deploy/environment.yml $(DEPLOY_ENV)
	@scripts/get_prometheus.sh $(CACHE)/prometheus

configure: env
	@grep -qsx 'CMAKE_CXX_COMPILER:[A-Z]*=$(COMPILER)' $(BUILD)/CMakeCache.txt && test -e $(BUILD)/build.ninja || \
	  cmake --fresh -S . -B $(BUILD) -G Ninja --log-level=WARNING -DCMAKE_PREFIX_PATH=$(ENV) \
	    -DCMAKE_CXX_COMPILER=$(COMPILER) -DCMAKE_CXX_COMPILER_LAUNCHER=$(ENV)/bin/ccache \
	    -DCMAKE_MAKE_PROGRAM=$(ENV)/bin/ninja $(CMAKE_ARGS)

tests: configure
	cmake --build $(BUILD) --parallel $(JOBS)

test: tests
	ctest --test-dir $(BUILD) --parallel $(JOBS) --output-on-failure --no-tests=error $(CTEST_ARGS)

# The wheel, built for the outside tests' Python and unpacked beside the build.
outside-package: all
	cmake --build $(BUILD) --parallel $(JOBS) --target landfall-record landfall-replay landfall-rounds
	@scripts/create_env.sh tests/outside/environment.yml $(OUTSIDE_ENV)
	$(MAKE) --no-print-directory wheel PYTHON=$(OUTSIDE_ENV)/bin/python DIST=$(BUILD)/outside
	$(OUTSIDE_ENV)/bin/python -m pip install --quiet --no-deps --upgrade --root-user-action ignore \
	  --target $(BUILD)/outside/site $(BUILD)/outside/*.whl

OUTSIDE_PYTHON = LANDFALL_BIN=$(BUILD)/bin PYTHONPATH=$(abspath $(BUILD))/outside/site $(OUTSIDE_ENV)/bin/python

test-outside: outside-package
	$(OUTSIDE_PYTHON) -m unittest discover tests/outside '*_test.py' $(UNITTEST_ARGS)

driver-peers:
	@scripts/create_env.sh tests/drivers/environment.yml $(DRIVERS_ENV)
	@test -e $(DRIVER_PEERS)/.complete || { $(DRIVERS_ENV)/bin/python -m venv --clear $(DRIVER_PEERS) && \
	  $(DRIVER_PEERS)/bin/pip install --quiet --no-deps --require-hashes -r tests/drivers/requirements.txt && \
	  touch $(DRIVER_PEERS)/.complete; }

# The policies are trained once, into $(BUILD)/drivers.
DRIVERS_PYTHON = LANDFALL_BIN=$(BUILD)/bin tests/drivers/isolated.sh $(DRIVER_PEERS)/bin/python

test-drivers: all driver-peers
	$(DRIVERS_PYTHON) -m unittest discover tests/drivers '*_test.py' $(UNITTEST_ARGS)

bench-drivers: all driver-peers
	PYTHONPATH=tests/bench $(DRIVERS_PYTHON) tests/drivers/cycle_times.py

outside-models: checkers
	@test -e $(OUTSIDE_MODELS)/.complete || python -m pip install --quiet --no-deps --no-compile --upgrade \
	  --ignore-requires-python --only-binary :all: --target $(OUTSIDE_MODELS) -r tests/models/requirements.txt
	@touch $(OUTSIDE_MODELS)/.complete

test-models: configure outside-models
	cmake --build $(BUILD) --parallel $(JOBS) --target landfall-models
	$(BUILD)/bin/landfall-models $(OUTSIDE_MODELS) $(MODELS)

# Clang takes the standard library and the system's headers of the environment's g++.
SANITIZED = $(BUILD)/sanitized
CLANG_FLAGS = --gcc-install-dir=$$(dirname $$($(ENV)/bin/g++ -print-libgcc-file-name)) \
  --sysroot=$$($(ENV)/bin/g++ -print-sysroot) -idirafter $(ENV)/include -Qunused-arguments
# The libraries are not instrumented, and they keep what they allocate at the start.
SANITIZER_OPTIONS = ASAN_OPTIONS=detect_container_overflow=0:detect_leaks=0:verify_asan_link_order=0 \
  UBSAN_OPTIONS=print_stacktrace=1

sanitized: env checkers
	CXXFLAGS="$(CLANG_FLAGS)" LDFLAGS="-L$(ENV)/lib -Wl,-rpath,$(ENV)/lib" $(MAKE) --no-print-directory configure \
	  BUILD=$(SANITIZED) COMPILER=$(CHECKERS)/bin/clang++-22 CMAKE_ARGS='-DLANDFALL_SANITIZE=ON -DLANDFALL_WERROR=OFF'

test-sanitized: sanitized
	cmake --build $(SANITIZED) --parallel $(JOBS)
	$(SANITIZER_OPTIONS) ctest --test-dir $(SANITIZED) --parallel $(JOBS) --output-on-failure $(CTEST_ARGS)

fuzz: sanitized
	cmake --build $(SANITIZED) --parallel $(JOBS) --target landfall-fuzz
	$(SANITIZER_OPTIONS) scripts/fuzz.sh $(SANITIZED) $(FUZZ_SECONDS) $(JOBS) $(FUZZ_TARGETS)

# A second `make demo` goes on from the first one's checkpoint.
demo: all
	$(BUILD)/bin/landfall train configs/go2_walk.yaml --out $(DEMO_RUN) --resume
	$(BUILD)/bin/landfall eval $(DEMO_RUN) --episodes 500

bench: all peer-env
	cmake --build $(BUILD) --parallel $(JOBS) --target landfall-bench
	@scripts/create_env.sh tests/bench/unilab_environment.yml $(UNILAB_ENV)
	$(PEER_ENV)/bin/python tests/bench/compare.py --bin $(BUILD)/bin \
	  --unilab-python $(UNILAB_ENV)/bin/python $(BENCH_ARGS)

# The benchmarks share the trained runs of `make recipes`, and train those that are missing.
WITH_RECIPES = --bin $(BUILD)/bin --runs $(BUILD)/recipes $(BENCH_ARGS)

bench-lanes: all
	cmake --build $(BUILD) --parallel $(JOBS) --target landfall-bench-lanes
	@scripts/create_env.sh tests/bench/stepping_environment.yml $(STEPPING_ENV)
	$(STEPPING_ENV)/bin/python tests/bench/lanes.py $(WITH_RECIPES)

bench-agreement: all checkers
	cmake --build $(BUILD) --parallel $(JOBS) --target landfall-bench-lanes
	python tests/bench/lanes.py --success $(WITH_RECIPES)

bench-walk: all peer-env
	$(PEER_ENV)/bin/python tests/bench/time_to_walk.py --bin $(BUILD)/bin $(BENCH_ARGS)

bench-python: outside-package
	$(OUTSIDE_PYTHON) tests/bench/python_package.py $(WITH_RECIPES)

bench-cloning: all checkers
	python tests/bench/cloning.py $(WITH_RECIPES)

bench-corrections: outside-package
	$(OUTSIDE_PYTHON) tests/bench/corrections.py $(WITH_RECIPES)

bench-pushed: all checkers
	python tests/bench/pushed_object.py --bin $(BUILD)/bin $(BENCH_ARGS)

bench-runtime: all checkers
	cmake --build $(BUILD) --parallel $(JOBS) --target landfall-example
	python tests/bench/runtime_step.py $(WITH_RECIPES)

bench-stops: all checkers
	cmake --build $(BUILD) --parallel $(JOBS) --target faulty_driver
	python tests/bench/stops.py $(WITH_RECIPES)

bench-fleet bench-scale: bench-%: configure
	cmake --build $(BUILD) --parallel $(JOBS) --target landfall-$*
	$(BUILD)/bin/landfall-$*

bench-machines: all checkers
	cmake --build $(BUILD) --parallel $(JOBS) --target simulated_programs
	python tests/bench/machines.py --build $(BUILD) $(BENCH_ARGS)

figures: checkers
	python scripts/figures.py docs/performance.md --kept $(BUILD)/figures $(FIGURES)

RECIPES = python tests/bench/recipes.py --bin $(BUILD)/bin --out $(BUILD)/recipes $(BENCH_ARGS)

recipes: all checkers
	$(RECIPES)

recipes-must-fail: all checkers
	$(RECIPES) --table must_fail

recipes-gymnasium: all checkers
	$(RECIPES) --table gymnasium --models $(DATA)/robots

recipes-init: all outside-models
	$(RECIPES) --table init --models $(DATA)/robots --models $(OUTSIDE_MODELS)

bench-logs: all checkers
	python tests/bench/real_logs.py --bin $(BUILD)/bin --logs $(DATA)/real_logs

ablation: all checkers
	python tests/bench/ablation.py --bin $(BUILD)/bin $(BENCH_ARGS)

intervals: all checkers
	python tests/bench/intervals.py --bin $(BUILD)/bin $(BENCH_ARGS)

rehearsals: all checkers
	python tests/bench/rehearsal.py $(WITH_RECIPES)

# With several arenas, the memory of a process grows for a while as new threads come to each of them.
soak: configure
	cmake --build $(BUILD) --parallel $(JOBS) --target landfall-soak
	MALLOC_ARENA_MAX=1 $(BUILD)/bin/landfall-soak

# Its folder is as deep as the usual build's, so that ccache finds what that has compiled.
wheel: env
	@$(PYTHON) -c 'import sys; assert sys.version_info >= (3, 11)' 2>/dev/null || \
	  { echo 'error: the wheel needs Python 3.11 or later; give its path as PYTHON=...' >&2; exit 2; }
	@test -e $(WHEEL_TOOLS)/.complete || { $(PYTHON) -m venv --clear $(WHEEL_TOOLS) && \
	  $(WHEEL_TOOLS)/bin/pip install --quiet -r python/requirements.txt && touch $(WHEEL_TOOLS)/.complete; }
	@grep -qsx 'CMAKE_CXX_COMPILER:[A-Z]*=$(COMPILER)' $(BUILD)-wheel/CMakeCache.txt && \
	  grep -qs '$(WHEEL_TOOLS)' $(BUILD)-wheel/CMakeCache.txt || rm -rf $(BUILD)-wheel
	rm -f $(DIST)/landfall-*.whl
	CMAKE_BUILD_PARALLEL_LEVEL=$(JOBS) $(WHEEL_TOOLS)/bin/pip wheel . --wheel-dir $(DIST) --quiet --no-deps \
	  --no-build-isolation -C build-dir=$(BUILD)-wheel -C cmake.define.CMAKE_PREFIX_PATH=$(ENV) \
	  -C cmake.define.CMAKE_CXX_COMPILER=$(COMPILER) -C cmake.define.CMAKE_CXX_COMPILER_LAUNCHER=$(ENV)/bin/ccache
	@ls $(DIST)/landfall-*.whl

# `landfall view` runs the landfall-view that is beside it, or on the PATH.
view: all checkers
	$(MAKE) --no-print-directory wheel PYTHON=$(CHECKERS)/bin/python DIST=$(BUILD)/view-wheel
	$(CHECKERS)/bin/python -m venv $(BUILD)/view
	$(BUILD)/view/bin/pip install --quiet "$$(ls $(BUILD)/view-wheel/*.whl)[view]"
	$(BUILD)/view/bin/pip install --quiet --force-reinstall --no-deps $(BUILD)/view-wheel/*.whl
	ln -sf ../view/bin/landfall-view $(BUILD)/bin/landfall-view

install: all
	$(MAKE) --no-print-directory install-built

install-built:
	cmake --install $(BUILD) --prefix $(abspath $(PREFIX)) --strip $(if $(COMPONENT),--component $(COMPONENT))

# The machine that builds it need not have a GPU.
libtorch-cuda: env
	@CONDA_OVERRIDE_CUDA=12.9 scripts/create_env.sh docker/cuda_environment.yml $(CUDA_ENV)
	cmake --fresh -S learner/ppo/libtorch -B $(BUILD)/cuda -G Ninja --log-level=WARNING \
	  -DCMAKE_PREFIX_PATH=$(CUDA_ENV) -DCMAKE_CXX_COMPILER=$(COMPILER)
	cmake --build $(BUILD)/cuda

install-libtorch-cpu:
	cmake --install $(BUILD) --prefix $(abspath $(PREFIX)) --strip --component libtorch

install-libtorch-cuda: libtorch-cuda
	rm -rf $(abspath $(PREFIX))/lib/landfall/libtorch
	cmake --install $(BUILD)/cuda --prefix $(abspath $(PREFIX)) --strip

gpu-kit: all
	scripts/gpu_kit/pack.sh $(BUILD) dist/landfall-gpu-kit.tar.gz

images:
	for target in learner worker; do \
	  $(DOCKER) build --file docker/Dockerfile --target $$target --tag landfall-$$target:$(TAG) \
	    --build-arg COMMIT=$(COMMIT) --build-arg LIBTORCH=$(LIBTORCH) $(DOCKER_ARGS) . || exit; \
	done

up: images
	LANDFALL_TAG=$(TAG) $(DOCKER) compose --file deploy/compose.yaml up --detach

package: deploy-env
	LANDFALL_COMMIT=$(COMMIT) $(DEPLOY_ENV)/bin/rattler-build build --recipe deploy/conda/recipe.yaml \
	  --channel conda-forge --output-dir $(CACHE)/channel

deploy-files: deploy-env
	@$(DEPLOY_PYTHON) deploy/generate.py

test-deploy-files: deploy-env
	@$(DEPLOY_PYTHON) tests/deploy/files_test.py

test-compose: all deploy-env
	@$(DEPLOY_PYTHON) tests/deploy/compose_test.py

test-kubernetes: all deploy-env
	@scripts/create_env.sh tests/deploy/environment.yml $(KUBERNETES_ENV)
	@$(DEPLOY_PYTHON) tests/deploy/kubernetes_test.py

test-install: deploy-env
	@$(DEPLOY_PYTHON) tests/deploy/install_test.py InstallTest.test_make_install

test-package: package
	@$(DEPLOY_PYTHON) tests/deploy/install_test.py InstallTest.test_conda_package

docs: all checkers
	$(BUILD)/bin/landfall reference > docs/reference.md
	python scripts/commands_page.py $(BUILD)/bin > docs/commands.md

SOURCES = $(shell git ls-files --cached --others --exclude-standard '*.cc' '*.h' '*.proto')

format: checkers
	@clang-format -i $(SOURCES)
	ruff format

lint: tests outside-package checkers
	@clang-format --dry-run --Werror $(SOURCES)
	ruff format --check
	ruff check
	mypy
	python scripts/tidy.py --build $(BUILD) --cache $(CACHE)/tidy --jobs $(JOBS) -- $(CLANG_FLAGS)
	python scripts/tidy.py --build $(BUILD)-wheel --target _core --cache $(CACHE)/tidy -- $(CLANG_FLAGS)

clean:
	rm -rf $(BUILD) $(BUILD)-wheel
