# The harness, as objects that `callfuzz build` links with a library. Only the hooks in them stay
# global, so no other name can clash with the library's. CFLAGS does not apply: the harness replaces
# parts of the C library, and must carry no instrumentation of its own.

HARNESS_CFLAGS ?= -O2 -g
OBJCOPY ?= objcopy
HARNESS_COMPILE = $(COMPILE) $(HARNESS_CFLAGS) -U_FORTIFY_SOURCE -fno-common -fno-stack-protector \
	-fno-builtin-malloc -fno-builtin-calloc -fno-builtin-realloc -fno-strict-aliasing \
	-foptimize-sibling-calls
HARNESS_SOURCES = prog/wire.c base/hash.c \
	$(filter-out $(addprefix target-harness/,heap.c heap_asan.c markers.c),$(call sources,target-harness))
harness_objects = $(patsubst %.c,$(BUILD)/harness/%.o,$(HARNESS_SOURCES) target-harness/$(1))

all: $(addprefix $(RUNTIME)/,harness.o harness-asan.o data-begin.o data-end.o)

$(BUILD)/harness/%.o: %.c | $(PACKAGES_FOUND)
	@mkdir -p $(@D)
	$(HARNESS_COMPILE) -c $< -o $@

$(RUNTIME)/harness.o: $(call harness_objects,heap.c)
$(RUNTIME)/harness-asan.o: $(call harness_objects,heap_asan.c)
$(RUNTIME)/harness.o $(RUNTIME)/harness-asan.o:
	@mkdir -p $(@D)
	$(CC) -r -nostdlib $^ -o $@
	$(OBJCOPY) --localize-hidden $@
	$(OBJCOPY) --globalize-symbol=callfuzz_callback $@

$(RUNTIME)/data-begin.o $(RUNTIME)/data-end.o: $(RUNTIME)/data-%.o: target-harness/markers.c
	@mkdir -p $(@D)
	$(CC) -DMARKER_SIDE='"$*"' -c $< -o $@
