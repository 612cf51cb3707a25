# The man page and bash completion, installing, and the Debian package. See docs/guide/install.md.

PREFIX ?= /usr/local
DEB_DIR ?= $(BUILD)

.PHONY: install uninstall deb
all: $(BUILD)/callfuzz.1 $(BUILD)/callfuzz.bash

$(BUILD)/callfuzz.1: packaging/manual.sh packaging/help.bash $(BUILD)/callfuzz
	$< $(BUILD)/callfuzz >$@

$(BUILD)/callfuzz.bash: packaging/completion.sh packaging/help.bash packaging/complete.bash \
		$(BUILD)/callfuzz
	$< $(BUILD)/callfuzz >$@

# Paths go through the environment, where spaces and quotes need no escaping.
install uninstall: export PREFIX := $(PREFIX)
install uninstall: export DESTDIR := $(DESTDIR)
deb: export DEB_DIR := $(DEB_DIR)

install: all
	@packaging/install.sh install $(BUILD)

uninstall:
	@packaging/install.sh uninstall

deb: all
	@scripts/packages.sh check run deb
	@packaging/deb.sh $(BUILD) "$$DEB_DIR"
