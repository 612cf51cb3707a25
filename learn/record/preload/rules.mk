# The recorder, as one object that `callfuzz record` links with each library's entries. It takes none
# of CFLAGS, since a sanitizer's runtime would not be there in the test.

ifeq ($(shell uname -m),x86_64)
all: $(RUNTIME)/recorder.o
endif

$(RUNTIME)/recorder.o: $(wildcard learn/record/preload/*.[chS]) base/hook.h protocol/tap.h | $(PACKAGES_FOUND)
	@mkdir -p $(@D)
	$(CC) $(LANGUAGE) $(WARNINGS) -O2 -g -fPIC -fvisibility=hidden -r -nostdlib $(filter %.c %.S,$^) -o $@
