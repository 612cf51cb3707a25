// Turns Markdown into HTML, with a table of contents and styles: once as it comes, and once in
// GitHub's flavour with the extensions on.
#include "driver.h"

#if __has_include(<mkdio.h>)
#include <mkdio.h>

static void render(MMIOT *document, mkd_flag_t flags)
{
    if (!document)
        return;
    if (mkd_compile(document, flags)) {
        char *html = NULL, *contents = NULL, *styles = NULL;
        mkd_doc_title(document);
        mkd_document(document, &html);
        if (mkd_toc(document, &contents) > 0)
            free(contents);
        if (mkd_css(document, &styles) > 0)
            free(styles);
    }
    mkd_cleanup(document);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const mkd_flag_t extensions = MKD_TOC | MKD_AUTOLINK | MKD_EXTRA_FOOTNOTE | MKD_DLEXTRA |
                                  MKD_FENCEDCODE | MKD_GITHUBTAGS | MKD_LATEX;
    render(mkd_string((const char *)data, (int)size, 0), 0);
    render(gfm_string((const char *)data, (int)size, extensions), extensions);
    return 0;
}
#endif
