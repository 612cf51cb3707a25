# Tests and static checks. DEVELOPERS.md says how to run one test alone.

CHECKED = $(BUILD)/checked
SANITIZE = -O1 -g -fno-omit-frame-pointer -fsanitize=address,undefined -fno-sanitize-recover=all
checked = $(patsubst %.c,$(CHECKED)/%.o,$(1))

# The rest of the harness replaces main and malloc, and is tested from outside.
UNIT_PRODUCT = $(call sources,$(CORE) $(TOOLS) $(MUTATOR)) \
	libfuzzer/cargo.c $(addprefix sandbox/,sandbox.c scratch.c syscall_filter.c)
UNIT_TESTS = $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/*_test.c tests/unit/*/*_test.c))
SUITES = $(wildcard tests/e2e/*.bats) $(UNIT_TESTS)

$(CHECKED)/%.o: %.c | $(PACKAGES_FOUND)
	@mkdir -p $(@D)
	$(COMPILE) -Werror $(SANITIZE) -c $< -o $@

$(CHECKED)/product.a: $(call checked,$(UNIT_PRODUCT))
	@mkdir -p $(@D) && rm -f $@
	$(AR) qcs $@ $^

$(CHECKED)/support.a: $(call checked,$(call sources,tests/unit/support))
	@mkdir -p $(@D) && rm -f $@
	$(AR) qcs $@ $^

$(UNIT_TESTS): $(BUILD)/%: $(CHECKED)/%.o $(CHECKED)/support.a $(CHECKED)/product.a
	@mkdir -p $(@D)
	$(CC) $(SANITIZE) $(LDFLAGS) $^ -Wl,--as-needed $(TOOL_LIBS) -lcmocka -o $@

.PHONY: test suites lint lint-format lint-tidy lint-shell lint-layers
suites: all $(SUITES)

test:
	@scripts/packages.sh install build run test
	@$(MAKE) $(SUBMAKE) suites
	@CALLFUZZ_BUILD=$(abspath $(BUILD)) JOBS=$(JOBS) tests/run.sh $(BUILD)/logs $(SUITES)

project_files = $(sort $(patsubst ./%,%,$(shell find . \( -name .git -o -path ./build \
	-o -path ./$(BUILD) \) -prune -o -type f \( $(1) \) -print)))
C_FILES = $(call project_files,-name '*.[ch]' -o -name '*.cc' -o -name '*.hpp')
SHELL_FILES = .ci/run $(call project_files,-name '*.sh' -o -name '*.bash' -o -name '*.bats')

lint:
	@scripts/packages.sh install build test lint
	@$(MAKE) $(SUBMAKE) --keep-going lint-layers lint-format lint-shell lint-tidy

lint-layers:
	scripts/layers.sh

lint-format:
	clang-format --dry-run --Werror $(C_FILES)

lint-shell:
	shellcheck --external-sources --source-path=SCRIPTDIR $(SHELL_FILES)

# C++ comes first, as it takes longest.
lint-tidy: $(patsubst %,$(BUILD)/tidy/%.ok,$(filter %.cc,$(C_FILES))) \
	$(patsubst %.c,$(BUILD)/tidy/%.ok,$(filter %.c,$(C_FILES)))

# The analyser's steps for one function. Its own default, 225000, takes three times as long.
TIDY_STEPS = 50000
TIDY_FLAGS = -fno-caret-diagnostics -Xclang -analyzer-config -Xclang max-nodes=$(TIDY_STEPS)

# clang-tidy also gives clang's own warnings, so both compilers see every file.
$(BUILD)/tidy/%.ok: %.c $(call project_files,-name .clang-tidy) | $(PACKAGES_FOUND)
	@mkdir -p $(@D)
	clang-tidy --quiet $< -- $(LANGUAGE) $(WARNINGS) $(TIDY_FLAGS)
	$(CC) $(LANGUAGE) -MM -MP -MT $@ -MF $(@:.ok=.d) $<
	@touch $@

$(BUILD)/tidy/%.cc.ok: %.cc $(call project_files,-name .clang-tidy) | $(PACKAGES_FOUND)
	@mkdir -p $(@D)
	clang-tidy --quiet $< -- -std=c++17 -Wall -Wextra $(TIDY_FLAGS)
	@touch $@
