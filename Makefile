# `make demo` and `make test` do all their own set-up. See docs/install.md.

# Inside the environment of environment.yml, everything is there already and needs no root.
IN_CONDA := $(wildcard $(CONDA_PREFIX)/include/hwy)
INSTALL_DEPENDENCIES := $(if $(IN_CONDA),true,scripts/install-dependencies.sh)
PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
BUILD := build/release
CPP_FILES = $(shell git ls-files '*.cpp' '*.hpp')
# What the build does not compile. One fuzz target needs libFuzzer's header, which few have.
UNBUILT_FILES = $(filter-out fuzz/hdf5_chunks.cpp,$(wildcard fuzz/*.cpp tests/install/*.cpp))

.PHONY: demo build package test lint sanitize manual wheel clean

demo: build
	$(BUILD)/parcella demo -o demo --force

build:
	$(INSTALL_DEPENDENCIES)
	cmake --preset release
	cmake --build $(BUILD) --target parcella_command

$(VENV)/ready: pyproject.toml
	$(INSTALL_DEPENDENCIES) test
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --upgrade pip
	$(BIN)/pip install --quiet --group development
	touch $@

# One build serves the package, the C++ tests and clang-tidy.
package: $(VENV)/ready
	$(BIN)/pip install --quiet --no-build-isolation . -C build-dir=$(BUILD) \
	  -C cmake.define.PARCELLA_TESTS=ON -C cmake.define.CMAKE_EXPORT_COMPILE_COMMANDS=ON \
	  -C build.targets=all

test: package
	ctest --test-dir $(BUILD) --output-on-failure --parallel 2
	cmake --install $(BUILD) --prefix build/installed > /dev/null
	cmake -S tests/install -B build/uses -G Ninja -D CMAKE_PREFIX_PATH=$(abspath build/installed) > /dev/null
	cmake --build build/uses && build/uses/uses_parcella
	rm -rf build/uses/study && build/uses/runs_cohort build/uses/study
	$(BIN)/pytest --numprocesses 2 --dist loadfile

lint: package
	clang-format-22 --dry-run --Werror $(CPP_FILES)
	$(BIN)/ruff format --check
	$(BIN)/ruff check
	cp $(BUILD)/_core.pyi python/parcella/
	$(BIN)/mypy
	run-clang-tidy-22 -quiet -hide-progress -p $(BUILD) -source-filter '(?!.*/nanobind/)'
	clang-tidy-22 --quiet -p $(BUILD) $(UNBUILT_FILES)

sanitize:
	$(INSTALL_DEPENDENCIES)
	cmake --preset sanitize
	cmake --build build/sanitize --target parcella_tests
	ctest --test-dir build/sanitize --output-on-failure --parallel 2

manual:
	$(PYTHON) -m venv build/mkdocs
	build/mkdocs/bin/pip install --quiet --upgrade pip
	build/mkdocs/bin/pip install --quiet --group manual
	build/mkdocs/bin/mkdocs build

# A wheel that carries the shared libraries it needs.
wheel: $(VENV)/ready
	$(BIN)/pip install --quiet auditwheel patchelf
	rm -rf build/wheel
	$(BIN)/pip wheel --quiet --no-deps --no-build-isolation . --wheel-dir build/wheel -C build-dir=$(BUILD)
	PATH="$(abspath $(BIN)):$$PATH" auditwheel repair --strip --wheel-dir dist build/wheel/*.whl

clean:
	rm -rf build dist demo $(VENV)
