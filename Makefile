# make run      filter a signal file serially and through braid (INPUT= and OUTPUT= name the files), run a solver,
#               and explain a bundled recording (TRACE= names your own)
# make test     build everything and run the tests
# make build    build the library, the command, the benchmark and the examples
# make package  make an archive and a .deb in build/packages
# make adoption build and run examples/consumer from the packages and from a git URL
# make wheel    make a manylinux wheel in build/wheels
# make test-wheel  install it outside the checkout, and run the Python tests
# make lint     check the format and the layers, and run clang-tidy, ruff and mypy
# make sanitize run the host device's tests under ASan, UBSan and TSan
#
# CUDA=OFF builds for the host device only; CMAKE_OPTIONS= passes more to CMake.

CUDA ?= AUTO
OUTPUT ?= build/filtered.f32
JOBS := $(shell nproc)

# The recipes read the file names from the environment, unexpanded, so that any name stays a name.
unexport INPUT OUTPUT TRACE
export BRAID_INPUT := $(value INPUT)
export BRAID_OUTPUT := $(value OUTPUT)
export BRAID_TRACE := $(value TRACE)

configure = cmake --preset $(1) -DBRAID_CUDA=$(CUDA) $(CMAKE_OPTIONS)

.PHONY: run test build package adoption wheel test-wheel lint sanitize clean
.NOTPARALLEL:

run:
	@scripts/install-packages library command
	$(call configure,no-tests)
	cmake --build build --target filter_signal conjugate_gradients braid-command
	@echo
	@build/bin/braid device
	@echo
	@echo "The library overlaps copies and builds CUDA graphs. With no GPU, these two examples show its results, not its speed."
	@echo
	@build/bin/filter_signal "$$BRAID_OUTPUT" $${BRAID_INPUT:+"$$BRAID_INPUT"}
	@echo
	@build/bin/conjugate_gradients
	@echo
	@echo "The command says why a program leaves the GPU idle. This needs only a trace, and no GPU."
	@echo
	@if [ -n "$$BRAID_TRACE" ]; then build/bin/braid explain -- "$$BRAID_TRACE"; \
	else build/bin/braid explain --range measured tests/tool/explain/recordings/launch-bound.before.json.gz; fi
	@echo
	@echo "On a GPU, try your own program: build/bin/braid record -- PROGRAM. In place of record, run speeds it up and check finds its races."

build:
	@scripts/install-packages library command
	$(call configure,no-tests)
	cmake --build build

test:
	@scripts/install-packages library command tests
	$(call configure,default)
	cmake --build build
	ctest --preset default --parallel 2

package:
	@scripts/install-packages library command deb
	$(call configure,package)
	cmake --build build/package --target braid-command
	cpack --config build/package/CPackConfig.cmake -B "$$PWD/build/packages"

adoption:
	@scripts/install-packages library command deb git
	$(call configure,no-tests)
	cmake --build build --target braid-command
	scripts/check-adoption build

# pip's own copy of the Sanitizer API is gone by the next build, and CMake would remember its place.
wheel:
	@scripts/install-packages library command python
	@scripts/install-sanitizer-api
	scripts/build-wheel -DBRAID_CUDA=$(CUDA) $(CMAKE_OPTIONS)

# The tests take their stand-ins for the driver and CUPTI from the C++ tests.
test-wheel: wheel
	@scripts/install-packages tests
	$(call configure,default)
	cmake --build build --target stand-ins
	scripts/check-wheel

lint:
	@scripts/install-packages library command tests python lint
	$(call configure,default)
	scripts/lint
	scripts/lint-python

# Afresh, since CMake drops a preset's variables when it finds another compiler in the cache.
sanitize:
	@scripts/install-packages library command tests clang
	for preset in asan tsan; do \
	  cmake --fresh --preset $$preset && cmake --build --preset $$preset && \
	  ctest --preset $$preset --parallel $$(($(JOBS) + 1)) || exit; \
	done

clean:
	rm -rf build
