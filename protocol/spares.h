// Version 0.1.0 had afl-fuzz trim programs, for which it deletes a file and then writes a new one.
// So a campaign that was killed then may have some only under a second name, in out/.spares.
#ifndef PROTOCOL_SPARES_H
#define PROTOCOL_SPARES_H

// For an instance that is not running: puts back the programs that are missing from its queue or
// cut short, and discards the other spares.
void spares_restore(const char *instance);

#endif
