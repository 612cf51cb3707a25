# The harness, as objects that `callfuzz build` links with a library. Only the hooks in them stay
# global, so no other name can clash with the library's. CFLAGS does not apply: the harness replaces
# parts of the C library, and must carry no instrumentation of its own.

HARNESS_CFLAGS ?= -O2 -g
OBJCOPY ?= objcopy
HARNESS_FLAGS = $(HARNESS_CFLAGS) -U_FORTIFY_SOURCE -fno-common -fno-stack-protector \
	-fno-builtin-malloc -fno-builtin-calloc -fno-builtin-realloc -fno-strict-aliasing \
	-foptimize-sibling-calls
# A harness has one heap and one back end, besides all that is common.
OWN_HEAP = target-harness/heap/heap.c
ASAN_HEAP = target-harness/heap/heap_asan.c
AFL_BACKEND = $(addprefix target-harness/coverage/,afl.c cmplog.c)
TRACED_BACKEND = $(addprefix target-harness/coverage/,traced.c forkserver.c)
MARKERS = target-harness/markers.c
GUEST = $(call sources,target-harness/guest)
harness_sources = protocol/wire.c base/hash.c $(call sources,sandbox) $(1) \
	$(filter-out $(OWN_HEAP) $(ASAN_HEAP) $(AFL_BACKEND) $(TRACED_BACKEND) $(MARKERS) $(GUEST), \
	$(call sources,$(call trees,target-harness)))
harness_objects = $(patsubst %.c,$(BUILD)/harness/%.o,$(call harness_sources,$(1)))
HARNESSES = $(addprefix $(RUNTIME)/,harness.o harness-asan.o harness-traced.o)
TRACED_PARTS = $(OWN_HEAP) $(TRACED_BACKEND)

all: $(HARNESSES) $(addprefix $(RUNTIME)/,data-begin.o data-end.o cross.sh)

$(BUILD)/harness/%.o: %.c | $(PACKAGES_FOUND)
	@mkdir -p $(@D)
	$(COMPILE) $(HARNESS_FLAGS) -c $< -o $@

$(RUNTIME)/harness.o: $(call harness_objects,$(OWN_HEAP) $(AFL_BACKEND))
$(RUNTIME)/harness-asan.o: $(call harness_objects,$(ASAN_HEAP) $(AFL_BACKEND))
$(RUNTIME)/harness-traced.o: $(call harness_objects,$(TRACED_PARTS))
# These hooks must beat AddressSanitizer's, and elsewhere give way to a static library's own.
$(RUNTIME)/harness.o $(RUNTIME)/harness-traced.o: WEAK = read pread pread64 fread write pwrite \
	pwrite64 fwrite
$(HARNESSES):
	@mkdir -p $(@D)
	$(CC) -r -nostdlib $^ -o $@
	$(OBJCOPY) --localize-hidden $(addprefix --weaken-symbol=,$(WEAK)) $@
	$(OBJCOPY) --globalize-symbol=callfuzz_callback --globalize-symbol=callfuzz_extras $@

$(RUNTIME)/data-begin.o $(RUNTIME)/data-end.o: $(RUNTIME)/data-%.o: target-harness/markers.c
	@mkdir -p $(@D)
	$(CC) -DMARKER_SIDE='"$*"' -c $< -o $@

# For another architecture, `callfuzz build` compiles the harness itself.
$(RUNTIME)/cross.sh: target-harness/cross.sh $(RUNTIME)/harness-traced.o
	rm -rf $(@D)/source && mkdir $(@D)/source
	cp --parents $(call harness_sources,$(TRACED_PARTS) $(MARKERS)) \
		$(wildcard $(addsuffix /*.h,base protocol sandbox $(call trees,target-harness))) $(@D)/source
	echo -std=c11 -D_GNU_SOURCE -I. -idirafter /usr/include -fPIC -fvisibility=hidden \
		$(HARNESS_FLAGS) $(call harness_sources,$(TRACED_PARTS)) >$(@D)/source/flags
	cp $< $@
