// When afl-fuzz trims a program, it deletes the file and then writes a new one. A kill or a full
// disk in between would lose the program, so while it runs each has a second name in out/.spares.
#ifndef PROTOCOL_SPARES_H
#define PROTOCOL_SPARES_H

// `instance` is the folder of one instance of afl-fuzz, and `path` a file in its queue.
void spares_keep(const char *instance, const char *path);
void spares_discard(const char *instance);
// For an instance that is not running: puts back the programs that are missing from its queue or
// cut short, and discards the other spares.
void spares_restore(const char *instance);

#endif
