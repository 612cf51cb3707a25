// What the thunks of a C++ library are written with, besides the macros of thunks.c.
#ifdef __cplusplus

//= cxx_thunk_parts
#include <memory>
#include <sstream>
#include <string>
#include <utility>
#define _Bool bool
// The locals of a call live on, and this list shows that they are no leaks.
struct callfuzz_kept { const void *cf_object; callfuzz_kept *cf_next; };
static callfuzz_kept *callfuzz_all_kept;
CALLFUZZ_BARE void *callfuzz_plain_keep(void *cf_object) { callfuzz_all_kept = new callfuzz_kept{cf_object, callfuzz_all_kept}; return cf_object; }
//=
#endif
typedef int callfuzz_not_empty;
