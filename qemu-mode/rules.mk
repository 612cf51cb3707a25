# The plugin, which QEMU loads and which gets QEMU's own functions from it, and the launcher.

PLUGINS = $(RUNTIME)/qemu-plugin.so $(RUNTIME)/qemu-plugin-7.so
all: $(PLUGINS) $(RUNTIME)/afl-qemu-trace

$(BUILD)/obj/qemu-mode/plugin-7.o: qemu-mode/plugin.c | $(PACKAGES_FOUND)
	@mkdir -p $(@D)
	$(COMPILE) $(CFLAGS) -DQEMU_INTERFACE_7 -c $< -o $@

$(PLUGINS): $(RUNTIME)/qemu-%.so: $(BUILD)/obj/qemu-mode/%.o $(BUILD)/obj/qemu-mode/decode.o \
		$(addprefix $(BUILD)/obj/sandbox/,sandbox.o syscall_filter.o)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -shared $^ -lZydis -o $@

$(RUNTIME)/afl-qemu-trace: qemu-mode/launcher.sh
	@mkdir -p $(@D)
	cp $< $@
