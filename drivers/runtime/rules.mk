# What `callfuzz drivers` compiles and links with a library's tests, and the mutator for them.

DRIVERS = $(RUNTIME)/drivers
DRIVER_OWN = $(addprefix drivers/runtime/,main.c faults.c)
DRIVER_SOURCES = $(filter-out $(DRIVER_OWN),$(call sources,drivers/runtime)) protocol/driver.c \
	base/hash.c sandbox/scratch.c sandbox/denied.c
DRIVER_MAIN = $(DRIVER_OWN) base/load.c $(filter-out $(DRIVER_SOURCES),$(call sources,sandbox))
DRIVER_TEXTS = $(addprefix $(DRIVERS)/,hooks.h swap.h framework.h gtest.cc boost.cc)

all: $(DRIVER_TEXTS) $(addprefix $(DRIVERS)/,driver.h entry.o harness.o mutator.so)

# entry.o is for a fuzzer that brings its own main.
$(DRIVERS)/entry.o: $(patsubst %.c,$(BUILD)/harness/%.o,$(DRIVER_SOURCES))
$(DRIVERS)/harness.o: $(patsubst %.c,$(BUILD)/harness/%.o,$(DRIVER_SOURCES) $(DRIVER_MAIN))
$(DRIVERS)/entry.o $(DRIVERS)/harness.o:
	@mkdir -p $(@D)
	$(CC) -r -nostdlib $^ -o $@
	$(OBJCOPY) --localize-hidden $@

$(DRIVER_TEXTS): $(DRIVERS)/%: drivers/runtime/%
	install -D -m 644 $< $@

$(DRIVERS)/driver.h: protocol/driver.h
	install -D -m 644 $< $@

$(DRIVERS)/mutator.so: $(addprefix $(BUILD)/obj/afl-mutator/,home.o mutations/havoc.o mutations/tokens.o) \
		$(filter-out %/dictionary_write.o,$(call objects,drivers/mutator base protocol $(call trees,api prog) dict))
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,-z,defs $^ $(CORE_LIBS) -o $@
