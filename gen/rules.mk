# The snippets are compiled only to check them. What callfuzz holds is their text.

$(addsuffix /gen/snippet.o,$(BUILD)/obj $(BUILD)/checked): \
	$(patsubst %.c,$(BUILD)/%.ok,$(call sources,gen/snippets))

$(BUILD)/gen/snippets/%.ok: gen/snippets/%.c | $(PACKAGES_FOUND)
	$(CC) $(LANGUAGE) $(WARNINGS) -Wno-unused -fsyntax-only $<
	@mkdir -p $(@D) && touch $@
