# The probes, in the form that e9tool calls: position-independent, and with no C library.

ifeq ($(shell uname -m),x86_64)
all: $(RUNTIME)/e9-probes
endif

$(RUNTIME)/e9-probes: e9-mode/probes.c protocol/tracer.h protocol/comparisons.h | $(PACKAGES_FOUND)
	@mkdir -p $(@D)
	$(CC) $(LANGUAGE) $(WARNINGS) -O2 -fpie -mgeneral-regs-only -fno-stack-protector -pie -nostdlib \
		-Wl,-z,max-page-size=4096,-z,norelro,--export-dynamic,--entry=0,--strip-all $< -o $@
