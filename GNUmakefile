# `make` builds $(BUILD)/callfuzz and the runtime folder beside it. It installs nothing.
# `make demo`, `make test` and `make lint` first install the Debian packages that they lack.
# `make install`, `make uninstall` and `make deb` are in packaging/rules.mk.

BUILD ?= build
CFLAGS ?= -O2 -g
JOBS ?= $(shell nproc)
LLVM_CONFIG ?= llvm-config
LLVM_PREFIX := $(shell $(LLVM_CONFIG) --prefix 2>/dev/null)
# Where libclang's own headers are. Only Debian's finds them unaided.
CLANG_RESOURCES := $(shell $(LLVM_PREFIX)/bin/clang -print-resource-dir 2>/dev/null)

LANGUAGE = -std=c11 -D_GNU_SOURCE -I. -isystem $(BUILD)/llvm \
	-DCLANG_RESOURCES='"$(CLANG_RESOURCES)"'
WARNINGS = -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes $(WERROR)
COMPILE = $(CC) $(LANGUAGE) $(WARNINGS) -fPIC -fvisibility=hidden -MMD -MP $(CPPFLAGS)
CORE_LIBS = -ljansson -lm
# Debian's LLVM is on the loader's path. A run path would lead to the links in its -dev package, and
# dpkg-shlibdeps could then not tell what to depend on.
LLVM_RUN_PATH = -Wl,-rpath,$(LLVM_PREFIX)/lib
TOOL_LIBS = $(CORE_LIBS) -ldw -lelf -lZydis -lz -lstdc++ -L$(LLVM_PREFIX)/lib -lclang \
	$(if $(filter /usr/lib/llvm-%,$(LLVM_PREFIX)),,$(LLVM_RUN_PATH)) \
	$(shell $(LLVM_CONFIG) --libs 2>/dev/null)

sources = $(wildcard $(addsuffix /*.c,$(1)))
objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(call sources,$(1)))
# Folders with their subfolders, but for those whose C is only text to callfuzz.
trees = $(1) $(filter-out %/snippets,$(patsubst %/,%,$(wildcard $(addsuffix /*/,$(1)))))
# The folders that the mutator links too, and those that only the program does.
CORE = base protocol $(call trees,api prog) dict runner learn learn/experiment learn/oracles
TOOLS = $(call trees,gen triage campaign) learn/source learn/record learn/record/capture drivers \
	drivers/analysis drivers/build drivers/triage project report
MUTATOR = $(call trees,afl-mutator)
RUNTIME = $(BUILD)/runtime
PACKAGES_FOUND = $(BUILD)/llvm/packages-found
# A target that installs packages goes on in a second make, which sees them.
SUBMAKE = --silent --no-print-directory $(if $(filter -j%,$(MAKEFLAGS)),,-j$(JOBS))

.PHONY: all clean demo
.DELETE_ON_ERROR:
all: $(BUILD)/callfuzz $(RUNTIME)/mutator.so $(RUNTIME)/thunk.h

# What only a campaign needs is named, but does not stop the build. LLVM's headers are linked
# one folder at a time, as its prefix may hold others that would hide the system's.
$(PACKAGES_FOUND):
	@scripts/packages.sh check build run || scripts/packages.sh check build 2>/dev/null
	@mkdir -p $(@D)
	@ln -sfn $(addprefix $(LLVM_PREFIX)/include/,clang-c llvm-c llvm) $(@D)/.
	@touch $@

$(BUILD)/obj/%.o: %.c | $(PACKAGES_FOUND)
	@mkdir -p $(@D)
	$(COMPILE) $(CFLAGS) -c $< -o $@

$(BUILD)/callfuzz: $(call objects,cli $(TOOLS) $(MUTATOR) $(CORE)) $(BUILD)/obj/libfuzzer/cargo.o
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(TOOL_LIBS) -o $@

$(RUNTIME)/mutator.so: $(filter-out %/dictionary_write.o,$(call objects,$(MUTATOR) $(CORE)))
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,-z,defs $^ $(CORE_LIBS) -o $@

$(RUNTIME)/thunk.h: protocol/thunk.h
	@mkdir -p $(@D)
	cp $< $@

demo:
	@scripts/packages.sh install build run
	@echo "Building $(BUILD)/callfuzz"
	@$(MAKE) $(SUBMAKE) all
	@examples/demo.sh $(BUILD)/callfuzz $(BUILD)/demo

clean:
	rm -rf $(BUILD)

include target-harness/rules.mk qemu-mode/rules.mk e9-mode/rules.mk learn/record/preload/rules.mk
include gen/rules.mk drivers/runtime/rules.mk project/rules.mk libfuzzer/rules.mk packaging/rules.mk tests/rules.mk
-include $(shell find $(BUILD) -name '*.d' -type f 2>/dev/null)
