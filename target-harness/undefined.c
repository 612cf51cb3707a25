// A report of UndefinedBehaviorSanitizer is a fault, whether or not the library was built to go on
// after one. The sanitizer calls its hook before it prints anything.
#include "target-harness/fault.h"

#include <string.h>

// Only a harness with the sanitizer has this, and only there is the hook called.
HOOK void __ubsan_get_current_report_data(const char **kind, const char **message,
                                          const char **file, unsigned *line, unsigned *column,
                                          char **address) __attribute__((weak));
HOOK void __ubsan_on_report(void);

void __ubsan_on_report(void)
{
    const char *kind, *message, *file;
    unsigned line, column;
    char *address;
    if (!run_is_active() || run.is_bare)
        return;
    __ubsan_get_current_report_data(&kind, &message, &file, &line, &column, &address);
    // The sanitizer holds a lock now, and reports each place only once.
    run.retire = true;
    fault_note(FAULT_SANITIZER, address, kind);
    fault_add_message(": %.160s, at %s:%u", message, basename(file), line);
    fault_unwind();
    run_end(OUTCOME_FAULT);
}
