# What `callfuzz drivers` compiles and links with a library's tests, and the mutator for them.

DRIVERS = $(RUNTIME)/drivers
DRIVER_OWN = $(addprefix driver-runtime/,main.c faults.c)
DRIVER_SOURCES = $(filter-out $(DRIVER_OWN),$(call sources,driver-runtime)) prog/driver.c \
	base/hash.c $(addprefix target-harness/,scratch.c denied.c)
DRIVER_MAIN = $(DRIVER_OWN) base/load.c \
	$(addprefix target-harness/,startup.c environment.c handlers.c section.c sandbox.c \
	syscall_filter.c)
DRIVER_TEXTS = $(addprefix $(DRIVERS)/,hooks.h swap.h framework.h gtest.cc boost.cc)

all: $(DRIVER_TEXTS) $(addprefix $(DRIVERS)/,driver.h entry.o harness.o mutator.so)

# entry.o is for a fuzzer that brings its own main.
$(DRIVERS)/entry.o: $(patsubst %.c,$(BUILD)/harness/%.o,$(DRIVER_SOURCES))
$(DRIVERS)/harness.o: $(patsubst %.c,$(BUILD)/harness/%.o,$(DRIVER_SOURCES) $(DRIVER_MAIN))
$(DRIVERS)/entry.o $(DRIVERS)/harness.o:
	@mkdir -p $(@D)
	$(CC) -r -nostdlib $^ -o $@
	$(OBJCOPY) --localize-hidden $@

$(DRIVER_TEXTS): $(DRIVERS)/%: driver-runtime/%
	install -D -m 644 $< $@

$(DRIVERS)/driver.h: prog/driver.h
	install -D -m 644 $< $@

$(DRIVERS)/mutator.so: $(addprefix $(BUILD)/obj/afl-mutator/,havoc.o home.o tokens.o) \
		$(filter-out %/dictionary_write.o,$(call objects,driver-mutator base prog dict))
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,-z,defs $^ $(CORE_LIBS) -o $@
