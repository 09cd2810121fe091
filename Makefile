# A thin front for CMake. `make help` lists the targets.

BUILD ?= build
PREFIX ?= /usr/local
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
CMAKE_FLAGS ?=
DIST ?= $(BUILD)/dist

# Homebrew leaves LLVM's tools off the path.
ifeq ($(shell uname),Darwin)
lint format sanitized: export PATH := $(shell brew --prefix)/opt/llvm/bin:$(PATH)
endif

SANITIZED := $(BUILD)-sanitize
RACES := $(BUILD)-races
SECOND := $(BUILD)-second
CONFIGURE = cmake -S . --log-level=WARNING -DCMAKE_RULE_MESSAGES=OFF \
	$(if $(CI),-DENGRAM_WERROR=ON) $(CMAKE_FLAGS)
COMPILE = MAKEFLAGS=--no-print-directory cmake --build

.PHONY: all demo install test test-full lint format bench bench-vec bench-paper clean help
.PHONY: wheel deb test-install stress fuzz develop sanitized second races
.NOTPARALLEL:

all: ## build build/engram, libengram and libengram_vec
	@scripts/install-packages.sh build
	@$(CONFIGURE) -B $(BUILD)
	@$(COMPILE) $(BUILD) --parallel $(JOBS) --target installable

demo: all ## read Engram's own docs, and answer questions about them
	@scripts/demo.sh $(BUILD)

# Under sudo, building would fill the tree with root's files, and compile llama.cpp again for root.
install: $(if $(SUDO_USER),,all) ## install under PREFIX
	@cmake --install $(BUILD) --prefix $(PREFIX)

wheel: all ## make a wheel for any CPU, in DIST
	@packaging/wheel.sh $(BUILD) $(DIST)

deb: all ## make a Debian package for any CPU, in DIST
	@packaging/deb.sh $(BUILD) $(DIST)

test: develop ## run the tests
	@scripts/test.sh $(BUILD)

test-install: export ENGRAM_CPUS ?= few
test-install: develop ## install the wheel, a git URL, the .deb and `make install`, and use each
	@scripts/install-packages.sh package
	@rm -rf $(BUILD)/trial
	@packaging/deb.sh $(BUILD) $(BUILD)/trial
	@packaging/wheel.sh $(BUILD) $(BUILD)/trial
	@scripts/test.sh $(BUILD) --install

test-full: develop second sanitized test-install ## the slow tests (servers, sanitizers, fuzzers, Arm)
	@scripts/install-packages.sh arm
	@scripts/install-packages.sh browser
	@scripts/test.sh $(BUILD) --slow
	@scripts/test.sh $(BUILD) --postgres
	@scripts/test.sh $(BUILD) --proxy
	@scripts/test.sh $(BUILD) --state $(SECOND)
	@scripts/test.sh $(SANITIZED) --tiny
	@scripts/test.sh $(SANITIZED) --proxy "pinned and (trouble or apis or damage or router)"
	@scripts/fuzz.sh $(SANITIZED)

stress: develop races ## every fault in turn, 1,000 kills, crowds, a full disk and ThreadSanitizer
	@scripts/test.sh $(BUILD) --stress
	@scripts/test.sh $(RACES) --races

fuzz: sanitized ## fuzz each parser, or those in ONLY, for ten minutes
	@scripts/fuzz.sh $(SANITIZED) 600 $(ONLY)

lint: develop ## check format, layers, types and static analysis
	@scripts/install-packages.sh lint
	@scripts/install-packages.sh arm
	@scripts/lint.sh $(BUILD)

format: ## format the C and Python
	@scripts/install-packages.sh lint
	@scripts/lint.sh --format

bench: develop ## run the benchmarks on the data in DATA; see docs/benchmarks.md
	$(if $(DATA),,$(error set DATA to a folder of benchmark data; see docs/benchmarks.md))
	@"$$(scripts/python-tools.sh)/python" bench/run.py $(DATA) --build $(BUILD) $(BENCH_FLAGS)

bench-vec: develop ## measure vector search beside other libraries, on the books in DATA
	$(if $(DATA),,$(error set DATA to a folder of benchmark data; see docs/benchmarks.md))
	@tools=$$(scripts/python-tools.sh bench) && \
		PYTHONPATH=bench "$$tools/python" -m vec $(DATA) --build $(BUILD) $(BENCH_FLAGS)

bench-paper: develop ## repeat the ENGRAM paper's experiments, on the texts in DATA
	$(if $(DATA),,$(error set DATA to a folder of benchmark data; see docs/paper.md))
	@tools=$$(scripts/python-tools.sh paper) && OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 \
		PYTHONPATH=bench "$$tools/python" -m paper $(DATA) --build $(BUILD) $(BENCH_FLAGS)

clean: ## remove the build folders, but not the cached llama.cpp
	rm -rf $(BUILD) $(SANITIZED) $(SECOND) $(RACES)

help:
	@sed -n 's/^\([a-z-]*\):.*## /\1:/p' Makefile | awk -F: '{ printf "%-13s %s\n", $$1, $$2 }'

develop:
	@scripts/install-packages.sh build
	@scripts/install-packages.sh test
	@$(CONFIGURE) -B $(BUILD) -DENGRAM_DEVELOP=ON
	@$(COMPILE) $(BUILD) --parallel $(JOBS)

second:
	@prefix=$$(scripts/second-llama.sh) && $(CONFIGURE) -B $(SECOND) -DENGRAM_DEVELOP=ON \
		-DENGRAM_LLAMA_PREFIX="$$prefix" -DCMAKE_C_FLAGS_RELEASE=-O1 -DCMAKE_CXX_FLAGS_RELEASE=
	@$(COMPILE) $(SECOND) --parallel $(JOBS) --target state_tests

races:
	@$(CONFIGURE) -B $(RACES) -DCMAKE_C_FLAGS=-fsanitize=thread -DCMAKE_CXX_FLAGS=-fsanitize=thread \
		-DCMAKE_C_FLAGS_RELEASE="-O1 -g1" -DCMAKE_CXX_FLAGS_RELEASE=
	@$(COMPILE) $(RACES) --parallel $(JOBS) --target engram_program

sanitized:
	@scripts/install-packages.sh sanitize
	@CC=clang CXX=clang++ $(CONFIGURE) -B $(SANITIZED) -DENGRAM_DEVELOP=ON -DENGRAM_SANITIZE=ON \
		-DCMAKE_BUILD_TYPE=Debug -DCMAKE_C_FLAGS=-O2 \
		$(if $(CI),-DCMAKE_C_FLAGS_DEBUG=-gline-tables-only)
	@$(COMPILE) $(SANITIZED) --parallel $(JOBS)
