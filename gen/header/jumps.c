// A struct catches errors if it holds a jmp_buf, or if it is the first argument of a function whose
// signature mentions one, as in `jmp_buf *reader_catch(struct reader *)`.
#include "gen/header/jumps.h"

#include <string.h>

static char catches;
static char does_not_catch;

// What is left when pointers and arrays are taken off.
static CXType core_of(CXType type, bool *is_pointer)
{
    for (;;) {
        type = clang_getCanonicalType(type);
        CXType element = clang_getArrayElementType(type);
        if (type.kind != CXType_Pointer && element.kind == CXType_Invalid)
            return type;
        *is_pointer |= type.kind == CXType_Pointer;
        type = type.kind == CXType_Pointer ? clang_getPointeeType(type) : element;
    }
}

static bool is_jump_buffer(struct unit *unit, CXType core)
{
    return core.kind == CXType_Record &&
           strcmp(unit_name(unit, unit_declaration(core)), "__jmp_buf_tag") == 0;
}

static bool mentions_buffer(struct unit *unit, CXType type)
{
    bool is_pointer = false;
    type = core_of(type, &is_pointer);
    if (type.kind != CXType_FunctionProto)
        return is_jump_buffer(unit, type);
    for (int i = 0; i < clang_getNumArgTypes(type); i++)
        if (mentions_buffer(unit, clang_getArgType(type, (unsigned)i)))
            return true;
    return mentions_buffer(unit, clang_getResultType(type));
}

static bool record_catches(struct jumps *jumps, CXType record)
{
    const char *verdict = table_get(&jumps->verdicts, unit_tag_key(record));
    if (verdict)
        return verdict == &catches;
    struct cursors fields = unit_fields(jumps->unit, record);
    bool found = false;
    for (size_t i = 0; i < fields.count && !found; i++) {
        bool is_pointer = false;
        CXType core = core_of(clang_getCursorType(fields.items[i]), &is_pointer);
        found = is_jump_buffer(jumps->unit, core) ||
                (core.kind == CXType_Record && !is_pointer && record_catches(jumps, core));
    }
    table_put(&jumps->verdicts, unit_tag_key(record), found ? &catches : &does_not_catch);
    return found;
}

// Whether a parameter points to a struct, and which.
static bool takes_record(CXType function, int index, CXType *record)
{
    bool is_pointer = false;
    *record =
        core_of(clang_getArgType(clang_getCanonicalType(function), (unsigned)index), &is_pointer);
    return record->kind == CXType_Record;
}

void jumps_find(struct jumps *jumps, struct unit *unit, const struct owners *owners)
{
    *jumps = (struct jumps){.unit = unit};
    for (size_t i = 0; i < unit->cursors.count; i++) {
        CXCursor cursor = unit->cursors.items[i];
        if (cursor.kind != CXCursor_FunctionDecl || owners_of(owners, cursor) != OWNER_LIBRARY)
            continue;
        CXType function = clang_getCursorType(cursor);
        CXType record;
        if (takes_record(function, 0, &record) && mentions_buffer(unit, function))
            table_put(&jumps->verdicts, unit_tag_key(record), &catches);
    }
}

bool jumps_reported_by(struct jumps *jumps, CXType function)
{
    CXType record;
    for (int i = 0; i < clang_getNumArgTypes(function); i++)
        if (takes_record(function, i, &record) && record_catches(jumps, record))
            return true;
    return false;
}

void jumps_free(struct jumps *jumps)
{
    table_free(&jumps->verdicts);
}
