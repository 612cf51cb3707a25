# The plugin, which QEMU loads and which gets QEMU's own functions from it, and the launcher.

all: $(RUNTIME)/qemu-plugin.so $(RUNTIME)/afl-qemu-trace

$(RUNTIME)/qemu-plugin.so: $(call objects,qemu-mode) \
		$(addprefix $(BUILD)/obj/sandbox/,sandbox.o syscall_filter.o)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -shared $^ -lZydis -o $@

$(RUNTIME)/afl-qemu-trace: qemu-mode/launcher.sh
	@mkdir -p $(@D)
	cp $< $@
