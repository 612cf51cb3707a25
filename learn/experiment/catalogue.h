// The experiments that find rules, by the file that holds each.
#ifndef LEARN_EXPERIMENT_CATALOGUE_H
#define LEARN_EXPERIMENT_CATALOGUE_H

#include "learn/experiment/extent.h"

// probe.c: seeks a function's rules on purpose, from a program in which it works: each argument in
// turn is made null, empty, zero or huge, and each guess from the header is put to the test.

// About the last call of the experiment's base, which must not fault.
void probe_arguments(struct experiment *experiment);
// Gives each integer of the base that sizes a block the values that make such a size wrap, whatever
// its range. It does so once for each integer and last function.
void probe_wrapping(struct experiment *experiment);
// Sets aside the guesses about a function's files and releases that nothing has confirmed.
// Says whether there were any.
bool probe_drop_guesses(struct learner *learner, const struct function *function);

// watch.c: rules that show in what a call does, with no fault: ownership, and what files.c finds.

// Runs the base, and learns from the events of all its calls. Says whether it learned.
bool watch_base(struct experiment *experiment);
// The flags for a run of this program that watch_is_news is to read.
unsigned watch_flags(const struct rules *rules, const struct prog *prog);
// Whether a run's events hold anything that the rules do not yet say, so that watch_base would pay.
bool watch_is_news(struct learner *learner, struct prog *prog, const struct shared_run *run);
// Whether a maker's product is known to be the caller's, though it may lie in an older block.
bool watch_is_recycled(const struct learner *learner, const struct function *function,
                       struct rule_path path);

// files.c: arguments that the library passes to the kernel as a file, a folder or a socket.

enum {
    NEWS_OF_PATH = 1,
    NEWS_OF_DESCRIPTOR = 2,
};

// Which of those a run uses in a way that no file statement accounts for.
unsigned files_find_news(const struct prog *prog, const struct shared_run *run);
// Give the site a name or a number that nothing else has, and look for it in the system calls.
// These say whether the site is what they look for, known already or not.
bool files_watch_path(struct experiment *experiment, const struct site *site);
bool files_watch_descriptor(struct experiment *experiment, const struct site *site);

// readers.c: what a callback that reads must answer at the end of its data.

// For a base that hangs: does it also hang on no data at all, unless the reader then gives -1?
bool readers_find_end(struct experiment *experiment);
// Asks the same with a setter's reader handed to an argument of the base's last call. Until that
// is known, the setter would seem to cure nothing.
void readers_try_setter(struct experiment *experiment, const struct function *setter,
                        uint32_t argument);

// bounds.c: rules about one integer by itself: a divisor, or a range.

// Each looks for an integer that explains the base's fault, and says whether it learned.
bool bounds_find_divisor(struct experiment *experiment);
// For a fault that comes with every value past some point, and with none before it. A fault at one
// value alone is a finding. `least` is the smallest value that is suspected.
bool bounds_find_range(struct experiment *experiment, uint64_t least);
// Keeps learned ranges from hiding the base's fault, where the value is one that the header names
// or that the library's own check lets by.
void bounds_loosen(struct experiment *experiment);

// constants.c: arguments that must be one particular value: the header's version, or the size of a
// struct.

// Tries the likely values in the base's last call, alone and in pairs. One becomes a rule if the
// call goes further with it, and turns down in one and the same way every other that is tried.
bool constants_find(struct experiment *experiment);

// lengths.c: rules that tie an array's size to something else: EQUAL, RANGE by length, and
// ARRAY-LEN.
//
// An overrun that follows the integer arguments shows a rule. One that depends on the bytes, or
// that remains when a confirmed length is the true size, is left as a finding.

// These two are about a site that points to an object of the program's, and say whether they
// learned.

// Looks for integers that say how much of the array is used. The base need not fault.
bool lengths_relate(struct experiment *experiment, const struct site *array);
// For a base that overruns the array, and no such integers: a terminator, or a size of its own.
bool lengths_require(struct experiment *experiment, const struct site *array);

// Sets aside the header's guess at the array's length, if an experiment speaks against it.
void lengths_refute_guess(struct experiment *experiment, const struct site *array);
// Clears away what was believed of the array's size, for a rule that replaces it.
void lengths_forget(struct experiment *experiment, const struct site *array);
// Sets aside only what the header guessed of that.
void lengths_forget_guesses(struct experiment *experiment, const struct site *array,
                            const char *why);
// Whether the site points to an object whose size a gauge may vary.
bool lengths_can_measure(const struct experiment *experiment, const struct site *array);
// Gives one value to each integer that a rule or the program makes the length of the gauge's array.
void lengths_fix(struct gauge *gauge, uint64_t value);
// Whether a rule that is no guess passes the array's length along with it.
bool lengths_are_confirmed(const struct experiment *experiment, const struct site *array);
// Whether the site is an integer that is not named as flags,
bool lengths_could_be_one(const struct site *number);
// and is also in the array's call, but no field of another argument.
bool lengths_is_plausible(const struct site *number, const struct site *array);

// terminators.c: arrays of characters or numbers that are read up to a zero.

// Is this one? The base need not fault.
bool terminators_find(struct experiment *experiment, const struct site *array);
// For a base that overruns a string in a field: does the call ignore the length beside it?
bool terminators_find_in_field(struct experiment *experiment, const struct site *array);

// sentinels.c: arrays of structs or pointers that are read up to a sentinel.

// Gives the site tables of two lengths, with and without one. The base need not fault.
bool sentinels_find(struct experiment *experiment, const struct site *site);
// The same for each site of the base's last call.
bool sentinels_probe(struct experiment *experiment);

// rows.c: arguments of the header's initialiser macros.

// For a base that aborts: makes `$null` each such pointer that does so with whatever is made up.
bool rows_find_refused(struct experiment *experiment);

// honesty.c: overruns that are the library's, and that no rule about size may explain.

// Whether an integer only switches something on, and the call uses less of the array with it off.
bool honesty_is_option(const struct gauge *gauge, uint32_t i);
// Whether the base's overrun comes only with such an option.
bool honesty_is_by_option(struct experiment *experiment, const struct site *array);
// Whether the base passes the array's true length, and goes just one element past it, though other
// lengths are kept to.
bool honesty_is_off_by_one(struct experiment *experiment, const struct site *array);

// sizers.c: learns which call tells the size that an array must have.

// For an array that needs `need` elements whatever is in it: looks for a function that gives just
// that number. True if it has taught a rule.
bool sizers_find(struct experiment *experiment, const struct site *array, uint32_t need);
// Whether the array that the base overruns has the size that the user's rules ask a call for, or
// that of a learned bound which holds for other bytes. Either way, the library is to blame.
bool sizers_are_trusted(struct experiment *experiment);
// If the base overruns an array that has the size which a learned rule asks for, puts plain room in
// that rule's place, and gives true.
bool sizers_refute(struct experiment *experiment);

// initial.c: structs that the caller allocates and the library initialises.

// Whether the site is an argument that points to one struct of the caller's.
bool initial_is_struct(const struct experiment *experiment, const struct site *site);

// These are about such a site of the base's last call, and say whether they learned.

// Does the call initialise the struct? It does if it takes one full of rubbish, and sets it up.
bool initial_find_initialiser(struct experiment *experiment, const struct site *site);
// Which of the known initialisers does the call need first, if any?
bool initial_find_need(struct experiment *experiment, const struct site *site);
// Asks that again wherever it has been answered. An initialiser that had not yet worked, or was not
// known, would otherwise stay barred.
void initial_review(struct experiment *experiment);
// Does the call free what the struct holds?
bool initial_find_release(struct experiment *experiment, const struct site *site);

// origins.c: rules about where an argument must come from, and what must happen to it first. Each
// is tried by putting it in force for a moment, refining the faulting program by it, and running
// that.

// Each looks for a rule that explains the base's fault, and says whether it learned.

// A pointer to plain bytes that should be from malloc, from a function, or to another type.
bool origins_find_source(struct experiment *experiment);
// A struct that needs an initialiser, or another one.
bool origins_find_initialiser(struct experiment *experiment);
// A call that failed, and whose object was used all the same.
bool origins_find_failure(struct experiment *experiment);
// A result that was released, and was only lent.
bool origins_find_loan(struct experiment *experiment);
// Two handles of one call that must be related, or must not be.
bool origins_find_kinship(struct experiment *experiment);
// An object that was made, and never opened.
bool origins_find_opening(struct experiment *experiment);
// A call that sets things up, or supplies what the function found missing.
bool origins_find_setup(struct experiment *experiment);

// Whether new programs for the base's last function all fault too, or pass it NULL.
bool origins_never_works(struct experiment *experiment);

// ownership.c: who owns what after a call. The experiment is to release one of its handles, and see
// what else goes with it, so it needs the releasing functions to be known.

// About the last call of the experiment's base.
void ownership_probe(struct experiment *experiment);
// A maker may hand out a block that its parent keeps for reuse. That looks like a loan, but a
// release only gives it back. Makes such a product of the base's call `index` $owned.
bool ownership_find_recycling(struct experiment *experiment, uint32_t index);

// kinds.c: one `void*` typedef may stand for several kinds of object, which no signature tells
// apart.

// If the function's result is such a handle, whose sort is not yet in `tried`, splits that
// sort with `alias` rules. Producers are grouped by the size of what they allocate, and the split
// stands only if some function faults on one group's objects and works on another's.
void kinds_split(struct experiment *experiment, const struct function *function,
                 struct table *tried);

// handles.c: pointers that look like the caller's data, and are the library's objects.

// For each bare `void*` of the base's last call that is read as holding pointers: looks for the
// functions whose results it works on, and makes them one sort with `alias` rules.
bool handles_find_bare(struct experiment *experiment);
// Makes `$opaque` a struct that is only the head of the block in which the library hands it out:
// the one that the base's last call returns, or the one that it overruns.
bool handles_find_head(struct experiment *experiment);

// variants.c: one type of handle may stand for several variants, each with functions of its own.

// If the base's last call faults on the objects of most makers, and works on those of a few,
// demands those with `$ret_from` rules.
bool variants_find(struct experiment *experiment);

// relations.c: relations between calls (Hopper, 3.4.2). Signatures give the candidates; one is
// confirmed when the tracked call's coverage changes on deleting it.

// Records that, in a program, the tracked call covers something else without `earlier`.
void relations_confirm(struct learner *learner, struct prog *prog, struct stmt *earlier);

// Tries calls that share a type with the base's last, before it. `found` gets each program in which
// one opened up new edges.
void relations_probe(struct experiment *experiment, void (*found)(void *context, struct prog *prog),
                     void *context);

#endif
