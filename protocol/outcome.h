// The ways in which a program can end, and what holds for each.
#ifndef PROTOCOL_OUTCOME_H
#define PROTOCOL_OUTCOME_H

#include <stdbool.h>

enum outcome {
    OUTCOME_DONE,    // Every statement ran.
    OUTCOME_REFUSED, // Not a program for this harness.
    // Quiet ends:
    OUTCOME_ASSERT,
    OUTCOME_FREED,    // A statement would have used freed memory.
    OUTCOME_NO_VALUE, // A path met a bad pointer, an index had no range, or an array was too large.
    OUTCOME_EXIT,
    OUTCOME_ESCAPE,  // The library reported an error by longjmp, or a handler did not return.
    OUTCOME_BLOCKED, // A call waited for something that cannot come.
    OUTCOME_FAULT,
    OUTCOMES,
};

static const struct {
    const char *phrase;         // Why one program stopped.
    const char *cause, *remedy; // For a campaign in which most programs end so.
    bool has_record;            // The run's `fault` is filled in.
    bool skips_call;            // The statement at which it stopped was not carried out.
    bool leaves_call;           // The library chose not to return from that statement.
} outcome_info[OUTCOMES] = {
    [OUTCOME_DONE] = {.phrase = "done"},
    [OUTCOME_REFUSED] = {"the harness refused the program", "were refused by the harness",
                         "run 'callfuzz build' again", .has_record = true},
    [OUTCOME_ASSERT] = {"the assert does not hold", "failed to get an object that they needed",
                        .remedy = "set the library up with --init, or add a seed that does"},
    [OUTCOME_FREED] = {"it would have used freed memory", "would have used freed memory",
                       "add a seed that works", .skips_call = true},
    [OUTCOME_NO_VALUE] = {"its value cannot be had", "lacked a value that they needed",
                          "add a seed that works", .skips_call = true},
    [OUTCOME_EXIT] = {"the library ended the process", "made the library end the process",
                      "set the library up with --init", .leaves_call = true},
    [OUTCOME_ESCAPE] = {"the library reported an error and did not return",
                        "made the library report a fatal error", "set the library up with --init",
                        .leaves_call = true},
    [OUTCOME_BLOCKED] =
        {"it would have waited for ever", "blocked, waiting for something that cannot come",
         .remedy = "supply it with --init, or leave out the functions that wait with --skip"},
    [OUTCOME_FAULT] = {"it faulted", "faulted or ran out of time",
                       "see 'callfuzz triage', and state what the library needs in user.rules",
                       .has_record = true},
};

#endif
