// Tells what a program's calls are given, in a form that a short pattern can judge. It asks nothing
// of the rules or of refinement, so it is a second opinion on them.
//
//     shop_new(); non_null(shop_new#0); ?shop_configure(shop_new#0, 7); take_text([3]"ab")
//
// `[N]` is a pointer to N elements, which ends in `..0` if the last of them is zero, and `&#N=` one
// to statement N. `f#N` is the result of call N, and `?` marks the tracked call.
#ifndef TESTS_SUPPORT_STORY_H
#define TESTS_SUPPORT_STORY_H

#include "prog/prog.h"
#include "prog/rules/rules.h"

// Replaces `out` with the story of the statements before `end`, and gives it.
const char *story_tell(const struct prog *prog, uint32_t end, struct buffer *out);
// Whether an extended regular expression matches, or after a leading '!' whether it does not.
bool story_matches(const char *story, const char *pattern);

// The model of tests/fixtures/rules/shop.h, which lasts as long as the test program.
struct api *shop_api(void);
// Its hints with these rules of the user's. A mistake fails the test.
struct rules *shop_rules(const char *text);

#endif
