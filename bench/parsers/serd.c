// Reads RDF in each of the four syntaxes, and writes it again in the same, as serdi does.
#include "driver.h"

#if __has_include(<serd/serd.h>)
#include <serd/serd.h>

static size_t discard(const void *bytes, size_t size, void *stream)
{
    (void)bytes;
    (void)stream;
    return size;
}

static SerdStatus ignore(void *handle, const SerdError *error)
{
    (void)handle;
    (void)error;
    return SERD_SUCCESS;
}

static void rewrite(const char *text, SerdSyntax syntax, SerdStyle style)
{
    SerdURI uri = SERD_URI_NULL;
    SerdNode base = serd_node_new_uri_from_string((const uint8_t *)"http://a.test/b/c", NULL, &uri);
    SerdEnv *env = serd_env_new(&base);
    SerdWriter *writer = serd_writer_new(syntax, style, env, &uri, discard, NULL);
    SerdReader *reader = serd_reader_new(
        syntax, writer, NULL, (SerdBaseSink)serd_writer_set_base_uri,
        (SerdPrefixSink)serd_writer_set_prefix, (SerdStatementSink)serd_writer_write_statement,
        (SerdEndSink)serd_writer_end_anon);
    // Lax reading never ends after an error in a last line that has no newline.
    serd_reader_set_strict(reader, true);
    serd_reader_set_error_sink(reader, ignore, NULL);
    serd_writer_set_error_sink(writer, ignore, NULL);
    serd_reader_read_string(reader, (const uint8_t *)text);
    serd_reader_free(reader);
    serd_writer_finish(writer);
    serd_writer_free(writer);
    serd_env_free(env);
    serd_node_free(&base);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const SerdStyle terse = SERD_STYLE_ABBREVIATED | SERD_STYLE_RESOLVED | SERD_STYLE_CURIED;
    char *text = strndup((const char *)data, size);
    if (!text)
        return 0;
    rewrite(text, SERD_TURTLE, terse);
    rewrite(text, SERD_TRIG, terse);
    rewrite(text, SERD_NTRIPLES, SERD_STYLE_ASCII);
    rewrite(text, SERD_NQUADS, SERD_STYLE_ASCII);
    free(text);
    return 0;
}
#endif
