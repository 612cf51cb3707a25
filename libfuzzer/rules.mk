# What `callfuzz bundle` copies out: the source of a libFuzzer target, and the scripts around it.

HOST_SOURCES = $(call sources,libfuzzer $(CORE) $(MUTATOR) triage/judge) triage/grounds.c \
	$(addprefix triage/programs/,replay.c verdict.c)
BUNDLE_HOST = $(filter-out $(call harness_sources) %/dictionary_write.c afl-mutator/hooks.c,$(HOST_SOURCES))
BUNDLE_HEADERS = $(wildcard $(addsuffix /*.h,libfuzzer sandbox $(CORE) $(MUTATOR) \
	$(call trees,triage target-harness)))
BUNDLE_FILES = $(sort $(BUNDLE_HOST) $(call harness_sources,$(GUEST) $(OWN_HEAP) $(ASAN_HEAP) $(MARKERS)) \
	$(BUNDLE_HEADERS) $(wildcard project/tools/* $(addsuffix /*.def,$(CORE) $(MUTATOR))))

# The objects are compiled only to check them.
all: $(RUNTIME)/bundle/build.sh $(call objects,libfuzzer) $(patsubst %.c,$(BUILD)/harness/%.o,$(GUEST))

$(RUNTIME)/bundle/build.sh: $(wildcard libfuzzer/files/*) $(BUNDLE_FILES) libfuzzer/rules.mk
	@rm -rf $(@D) && mkdir -p $(@D)/source
	@cp --parents $(BUNDLE_FILES) $(@D)/source
	@printf '%s\n' $(BUNDLE_HOST) >$(@D)/source/host.list
	@printf '%s\n' $(call harness_sources,$(GUEST)) >$(@D)/source/harness.list
	@echo $(filter-out $(HARNESS_CFLAGS),$(HARNESS_FLAGS)) >$(@D)/source/harness.flags
	cp libfuzzer/files/* $(@D)
