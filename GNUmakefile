# `make` builds $(BUILD)/callfuzz and the runtime folder beside it. It installs nothing.

BUILD ?= build
CFLAGS ?= -O2 -g
LLVM_CONFIG ?= $(firstword $(shell command -v llvm-config-14 llvm-config) llvm-config)
LLVM_PREFIX := $(shell $(LLVM_CONFIG) --prefix 2>/dev/null)

LANGUAGE = -std=c11 -D_GNU_SOURCE -I. -isystem $(LLVM_PREFIX)/include
WARNINGS = -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes $(WERROR)
COMPILE = $(CC) $(LANGUAGE) $(WARNINGS) -fPIC -fvisibility=hidden -MMD -MP $(CPPFLAGS)
CORE_LIBS = -ljansson -lm
TOOL_LIBS = $(CORE_LIBS) -lelf -L$(LLVM_PREFIX)/lib -Wl,-rpath,$(LLVM_PREFIX)/lib -lclang

sources = $(wildcard $(addsuffix /*.c,$(1)))
objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(call sources,$(1)))
CORE = base prog dict learn
RUNTIME = $(BUILD)/runtime

.PHONY: all clean
all: $(BUILD)/callfuzz $(RUNTIME)/mutator.so $(RUNTIME)/thunk.h

$(BUILD)/obj/%.o: %.c
	@mkdir -p $(@D)
	$(COMPILE) $(CFLAGS) -c $< -o $@

$(BUILD)/callfuzz: $(call objects,cli gen $(CORE))
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(TOOL_LIBS) -o $@

$(RUNTIME)/mutator.so: $(call objects,afl-mutator $(CORE))
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,-z,defs $^ $(CORE_LIBS) -o $@

$(RUNTIME)/thunk.h: prog/thunk.h
	@mkdir -p $(@D)
	cp $< $@

clean:
	rm -rf $(BUILD)

-include target-harness/rules.mk
-include tests/rules.mk
-include $(wildcard $(BUILD)/*/*/*.d $(BUILD)/*/*/*/*.d)
