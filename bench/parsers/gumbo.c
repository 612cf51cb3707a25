// Parses HTML as a document and as a fragment, and reads each tree. Gumbo has no serialiser.
#include "driver.h"

#if __has_include(<gumbo.h>)
#include <gumbo.h>

static void walk(const GumboNode *node)
{
    if (node->type != GUMBO_NODE_ELEMENT && node->type != GUMBO_NODE_TEMPLATE)
        return;
    const GumboElement *element = &node->v.element;
    GumboStringPiece name = element->original_tag;
    gumbo_normalized_tagname(element->tag);
    if (name.length >= 2 && name.data[0] == '<' && name.data[name.length - 1] == '>') {
        gumbo_tag_from_original_text(&name);
        gumbo_normalize_svg_tagname(&name);
    }
    gumbo_get_attribute(&element->attributes, "href");
    for (unsigned i = 0; i < element->children.length; i++)
        walk(element->children.data[i]);
}

static void parse(const uint8_t *data, size_t size, GumboTag context)
{
    GumboOptions options = kGumboDefaultOptions;
    options.fragment_context = context;
    GumboOutput *output = gumbo_parse_with_options(&options, (const char *)data, size);
    walk(output->root);
    gumbo_destroy_output(&options, output);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    parse(data, size, GUMBO_TAG_LAST);
    parse(data, size, (GumboTag)(size % GUMBO_TAG_UNKNOWN));
    return 0;
}
#endif
