# What `fuzz --project` runs a project's build and tests with.

all: $(addprefix $(RUNTIME)/project/,confine step.sh compiler.sh)

$(RUNTIME)/project/%.sh: project/tools/%.sh
	@mkdir -p $(@D)
	cp $< $@

$(RUNTIME)/project/confine: $(call objects,sandbox/confine) \
	$(addprefix $(BUILD)/obj/sandbox/,sandbox.o syscall_filter.o)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ -o $@
