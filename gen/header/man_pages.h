// Finds a function's page in section 3 of the manual, and takes what it says of that function.
#ifndef GEN_HEADER_MAN_PAGES_H
#define GEN_HEADER_MAN_PAGES_H

#include "api/api.h"
#include "base/words.h"

// Start with the paths of the headers that the user named.
struct man_pages {
    const struct words *headers;
    struct arena arena;
    struct table folders; // Those that were listed.
    struct table paths;   // By a function's name.
    struct table pages;   // By their real paths.
};

// `header` is the path of the one that declares it. A parameter with no name gets the page's.
void man_pages_add(struct man_pages *pages, struct api *api, struct function *function,
                   const char *header);
void man_pages_free(struct man_pages *pages);

#endif
