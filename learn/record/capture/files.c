// Captures the files that a call is given, as paths, streams or descriptors.
#include "learn/record/capture/capture.h"

#include "api/lexicon.h"
#include "base/hash.h"
#include "prog/generate/buffers.h"
#include "prog/value.h"

#include <limits.h>
#include <string.h>

static struct stmt *add_file(struct capture *capture, enum file_form form,
                             const struct remote_file *file)
{
    struct prog *prog = &capture->trace->prog;
    struct stmt *contents = file->is_for_writing
                                ? NULL
                                : capture_bytes(capture, file->contents.data, file->contents.size);
    uint32_t at = prog->count;
    return prog_insert_file(prog, &at, form, contents);
}

// With no rule, a string is a path only if the function is named to take one, and it leads to a
// file with contents.
static struct stmt *capture_path(struct capture *capture, uint64_t address,
                                 const struct usage *usage)
{
    if (usage_has(usage, RULE_FOLDER))
        return add_file(capture, FILE_FOLDER, &(struct remote_file){.is_for_writing = true});
    char path[PATH_MAX] = {0};
    struct remote_file file = {0};
    bool reads = usage_has(usage, RULE_READ_FILE), writes = usage_has(usage, RULE_WRITE_FILE);
    remote_read(capture->remote, address, path, reads || writes ? sizeof path - 1 : NAME_MAX);
    if (!*path ||
        (!reads && !writes &&
         (usage->is_measured || !name_means(capture->function->name, MEANING_FILE_LOADER))))
        return NULL;
    remote_path(capture->remote, path, &file);
    bool is_file = file.contents.size || writes || (reads && (file.is_open || *path != ':'));
    file.is_for_writing = !file.contents.size;
    struct stmt *stmt = is_file ? add_file(capture, FILE_PATH, &file) : NULL;
    buffer_free(&file.contents);
    return stmt;
}

// One that is passed again goes on from where it is, unless the test has wound it back.
static struct stmt *capture_open_file(struct capture *capture, uint64_t bits, enum file_form form)
{
    struct process *process = capture->process;
    struct remote_file file = {0};
    if (form == FILE_STREAM)
        remote_stream(&process->remote, bits, &file);
    else
        remote_descriptor(&process->remote, (int)bits, 0, &file);
    uint64_t key = hash_number(bits, file.inode + file.is_for_writing);
    struct stmt *stmt = table_get(&process->streams, key);
    const struct prog *prog = &process->trace->prog;
    bool goes_on = stmt && prog_has(prog, stmt) && stmt->operand_count &&
                   file.contents.size < stmt->operands[0]->count;
    if (!goes_on && (file.is_open || form == FILE_STREAM)) {
        stmt = add_file(capture, form, &file);
        trace_note(process->trace, stmt)->is_handle = true;
        table_put(&process->streams, key, stmt);
    }
    buffer_free(&file.contents);
    return file.is_open || form == FILE_STREAM ? stmt : NULL;
}

bool files_capture(struct capture *capture, struct value *value, struct datum datum,
                   const struct usage *usage)
{
    const struct type *type = datum.type;
    struct stmt *file = NULL;
    if (type_is_integer(type) && usage->kinds & rule_kinds_with(TRAIT_FILE))
        file = capture_open_file(capture, datum_bits(datum),
                                 usage_has(usage, RULE_SOCKET) ? FILE_SOCKET : FILE_DESCRIPTOR);
    else if (type_is_stream(type) && datum_bits(datum) &&
             !products_at(capture->process, datum_bits(datum)))
        file = capture_open_file(capture, datum_bits(datum), FILE_STREAM);
    else if (type_is_data_pointer(type) && datum_bits(datum) &&
             (usage->kinds & rule_kinds_with(TRAIT_FILE) ||
              (type_is_char(type->target) && type->const_target)))
        file = capture_path(capture, datum_bits(datum), usage);
    if (file)
        value_set_reference(value, VALUE_READ, file);
    return file;
}
