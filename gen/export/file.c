// Each makes what target-harness/interpreter/files.c makes. A driver also removes it again.
#include "gen/export/parts.h"

static const char *apply(struct exporter *exporter, const char *helper, const char *arguments)
{
    return TEXT(exporter, "%s(%s)", export_helper(exporter, helper), arguments);
}

// An address and a size.
static const char *contents_of(struct exporter *exporter, const struct stmt *file)
{
    if (!file->operand_count)
        return "NULL, 0";
    const struct stmt *source = file->operands[0];
    return TEXT(exporter, "%s, %s", export_object_address(exporter, source, NULL),
                export_size(exporter, source, false).text);
}

static const char *make_folder(struct exporter *exporter, const struct stmt *file, const char *name)
{
    const char *path = exporter->is_driver ? apply(exporter, "temporary_folder", "")
                                           : apply(exporter, "make_folder", name);
    return file->operand_count ? apply(exporter, "fill_folder",
                                       TEXT(exporter, "%s, %s", path, contents_of(exporter, file)))
                               : path;
}

static const char *make_file(struct exporter *exporter, const struct stmt *file, const char *name)
{
    const char *contents = contents_of(exporter, file);
    return exporter->is_driver
               ? apply(exporter, "temporary_file", contents)
               : apply(exporter, "make_file", TEXT(exporter, "%s, %s", name, contents));
}

static const char *make_path(struct exporter *exporter, const struct stmt *file)
{
    const char *name = TEXT(exporter, "\"" WIRE_FILE_NAME "\"", file->index);
    const char *path =
        (file->variant == FILE_FOLDER ? make_folder : make_file)(exporter, file, name);
    if (exporter->is_driver || !wire_form_is_path(file->variant) ||
        !export_is_overrun(exporter, file))
        return path;
    return TEXT(exporter, "strcpy(%s(sizeof %s), %s)", export_helper(exporter, "guarded_alloc"),
                name, path);
}

static const char *make_value(struct exporter *exporter, const struct stmt *file)
{
    if (file->variant == FILE_SOCKET)
        return apply(exporter, exporter->is_driver ? "open_socket" : "make_socket",
                     contents_of(exporter, file));
    const char *path = make_path(exporter, file);
    if (wire_form_is_path(file->variant))
        return path;
    if (file->variant == FILE_STREAM)
        return exporter->is_driver ? apply(exporter, "open_stream", path)
                                   : TEXT(exporter, "fopen(%s, \"r+\")", path);
    exporter_include(exporter, "fcntl.h");
    return exporter->is_driver ? apply(exporter, "open_descriptor", path)
                               : TEXT(exporter, "open(%s, O_RDWR)", path);
}

void export_file(struct exporter *exporter, const struct stmt *file)
{
    const char *value = make_value(exporter, file);
    exporter_line(exporter, "%s%s;", export_receiver(exporter, file), value);
}
