# Only presets and scripts are called here, so the same steps work where there is no make.

PYTHON := build/venv/bin/python
RUNNABLE_PLATFORMS := linux-x64 linux-arm64 windows-x64
PLATFORMS := $(RUNNABLE_PLATFORMS) macos-arm64

.PHONY: build build-all extension godot release abi demo test test-full test-platforms lint format sanitize clean tools
.PHONY: generate build-apart fuzz fuzz-short bench bench-assets bench-helpers bench-correctives bench-published
.PHONY: bench-godot gpu-check

build:
	scripts/setup.sh build
	cmake --preset release --log-level=WARNING
	cmake --build --preset release

build-all: build
	cmake --build --preset all

build-apart:
	scripts/setup.sh build
	cmake --preset apart --log-level=WARNING
	cmake --build --preset apart

tools:
	scripts/setup.sh python

extension: build tools
	$(PYTHON) scripts/package.py

godot: tools
	$(PYTHON) scripts/package.py --godot build/dist

release: tools
	scripts/setup.sh build cross macos
	rm -rf build/release
	for preset in $(PLATFORMS); do \
		cmake --preset $$preset --log-level=WARNING && cmake --build build/$$preset --target bonewright_product && \
		$(PYTHON) scripts/package.py $$preset || exit; \
	done
	$(PYTHON) scripts/package.py --godot build/release

abi: tools
	scripts/setup.sh install
	$(PYTHON) scripts/abi.py --write

demo:
	scripts/setup.sh build
	cmake --preset demo --log-level=WARNING
	cmake --build --preset demo
	build/demo/bin/bonewright bake examples/skirt_walk.npz -o build/skirt_walk.glb --bones 16 --engine unity \
		--report build/skirt_walk.json --report build/skirt_walk.html --force
	@echo
	@echo "To see the bake beside its source, open $(CURDIR)/build/skirt_walk.html in a browser."
	@echo "The demo's program is not optimised. 'make build' compiles the fast one, build/bin/bonewright."

test: build-all extension demo
	scripts/setup.sh install unity blender browser
	ctest --preset release
	$(PYTHON) -m pytest -m "not full"
	scripts/test-blender.sh --half

test-full: test sanitize test-platforms build-apart
	scripts/setup.sh window godot
	build/bin/bonewright_faults "[each_allocation]" --warn NoTests
	$(PYTHON) -m pytest -m full
	scripts/test-blender.sh

test-platforms: build release
	scripts/setup.sh emulators blender
	for preset in $(RUNNABLE_PLATFORMS); do \
		cmake --build build/$$preset && ctest --test-dir build/$$preset --output-on-failure --parallel 2 || exit; \
	done
	$(PYTHON) -m pytest tests/platforms

generate: build tools
	$(PYTHON) scripts/generate_options.py
	$(PYTHON) scripts/generate_messages.py

lint: build tools
	scripts/setup.sh lint
	scripts/lint.sh

format: tools
	scripts/setup.sh lint
	scripts/lint.sh --fix

sanitize:
	scripts/setup.sh build
	for preset in asan tsan; do \
		cmake --preset $$preset && cmake --build --preset $$preset && ctest --preset $$preset || exit; \
	done

fuzz-short: tools
	scripts/setup.sh build fuzz
	cmake --preset fuzz --log-level=WARNING
	cmake --build --preset fuzz
	$(PYTHON) tests/fuzz/run.py

fuzz: tools
	scripts/setup.sh build fuzz
	cmake --preset fuzz-long --log-level=WARNING
	cmake --build --preset fuzz-long
	$(PYTHON) tests/fuzz/run.py --preset fuzz-long --seconds 600 $(ARGS)

bench: build-all
	build/bin/bonewright-bench $(ARGS)

bench-assets: build tools
	scripts/setup.sh blender
	$(PYTHON) benchmarks/assets.py

bench-helpers: build tools
	$(PYTHON) benchmarks/helper_drivers.py

bench-correctives: build tools
	$(PYTHON) benchmarks/corrective_gaps.py

bench-godot: build tools
	scripts/setup.sh godot
	$(PYTHON) benchmarks/godot/figures.py

bench-published: extension
	scripts/setup.sh blender
	build/venv-blender5/bin/python benchmarks/blender/published.py $(ARGS) 2>build/published.log || \
		{ tail -n 30 build/published.log; exit 1; }

gpu-check: build-all
	scripts/gpu-check.sh

clean:
	rm -rf build
