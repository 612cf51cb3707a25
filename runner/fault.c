#include "runner/fault.h"

#include "api/names.h"
#include "base/file.h"
#include "base/hash.h"
#include "base/words.h"
#include "prog/binary.h"
#include "prog/format.h"
#include "prog/loop.h"
#include "prog/text/text.h"

#include <inttypes.h>
#include <string.h>

enum {
    ALLOCATION_FRAMES = 3,
};

enum fault_kind fault_kind_named(const char *name)
{
    enum fault_kind kind = 0;
    while (kind < FAULT_KINDS && strcmp(fault_kind_name(kind), name) != 0)
        kind++;
    return kind;
}

const char *fault_aspect(const struct shared_fault *fault)
{
    static const char *const phrases[ASPECTS] = {
        [ASPECT_NONE] = "what it does",
        [ASPECT_END] = "whether it returns",
        [ASPECT_VALUE] = "what it writes to an argument",
        [ASPECT_POINTEE] = "what its pointer leads to",
        [ASPECT_TEXT] = "the string that it gives",
        [ASPECT_OUTPUT] = "what it prints or writes to a file",
        [ASPECT_PATH] = "which code it runs",
    };
    return fault->aspect == ASPECT_VALUE && fault->object == fault->statement
               ? "its result"
               : phrases[fault->aspect];
}

void fault_describe(const struct shared_fault *fault, struct buffer *out)
{
    const char *access = fault->is_write ? "wrote" : "read";
    if (fault->kind == FAULT_NULL)
        buffer_format(out, "%s address %#" PRIx64, access, fault->address);
    else if (fault->kind == FAULT_SEGV)
        buffer_format(out, "%s through a wild pointer", access);
    else if (fault->kind == FAULT_OVERRUN)
        buffer_format(out, "%s byte %" PRId64 " of <%u>, which has %u", access,
                      fault->object_offset, fault->object, fault->object_size);
    else if (fault->kind == FAULT_MEMORY)
        buffer_format(out, "asked for %" PRIu64 " bytes", fault->address);
    else if (fault->kind == FAULT_LEAK)
        buffer_format(out, "lost %" PRIu64 " byte%s", fault->address, plural(fault->address));
    else if (fault->kind == FAULT_UNINITIALISED)
        buffer_format(out, "let uninitialised %s memory decide %s",
                      fault->allocation ? "heap" : "stack", fault_aspect(fault));
    else
        buffer_format(out, "%s", fault_kind_info(fault->kind)->phrase);
    if (fault->failure)
        buffer_format(out, " after a failed %s", text_failure_names[fault->failure]);
    if (fault->is_after_body)
        buffer_format(out, " once the callback had returned");
    if (fault->message[0]) {
        buffer_format(out, ": ");
        buffer_quote(out, fault->message, strnlen(fault->message, sizeof fault->message));
    }
}

struct stmt *fault_call(const struct shared_fault *fault, const struct prog *prog)
{
    struct stmt *stmt = fault->statement < prog->count ? prog->stmts[fault->statement] : NULL;
    if (stmt && stmt->kind == STMT_ASSERT)
        stmt = stmt_ends_trip(stmt) ? prog_find_undoer(prog) : stmt->operands[0];
    return stmt && stmt->kind == STMT_CALL ? stmt : NULL;
}

bool fault_leave_loop(struct prog *prog, struct shared_fault *fault)
{
    struct stmt *loop = fault->statement < prog->count ? prog->stmts[fault->statement] : NULL;
    if (!loop || loop->kind != STMT_REPEAT || fault->round >= loop->count ||
        fault->part >= loop_length(loop) || prog->count > LIMIT_STATEMENTS / 2)
        return false;
    fault->statement = loop_peel(prog, loop, fault->round, fault->part)->index;
    return true;
}

// Were its doer dropped, a round trip would fail too, even after an earlier call of that function.
static uint64_t hash_doer(const struct prog *prog, const struct stmt *undoer, uint64_t seed)
{
    const struct stmt *doer = prog_call_before(prog, undoer);
    for (uint32_t i = 0; doer && i < prog->count; i++)
        if (prog->stmts[i]->function == doer->function)
            seed = hash_number(doer->function->hash, seed);
    return seed;
}

uint64_t fault_place(const struct shared_fault *fault)
{
    if (fault_kind_has(fault->kind, FAULT_STOPS_ANYWHERE))
        return 0;
    for (uint32_t i = 0; i < fault->frame_count; i++)
        if (fault->frames[i].in_library)
            return fault->frames[i].offset;
    return 0;
}

uint64_t fault_signature(const struct shared_fault *fault, const struct prog *prog)
{
    const struct stmt *call = fault_call(fault, prog);
    uint64_t signature = hash_number(call ? call->function->hash : 0,
                                     fault->kind + (fault->failure << 8) + (fault->aspect << 16));
    if (call && fault->kind == FAULT_ROUND_TRIP)
        return hash_doer(prog, call, signature);
    // The stack of an allocation often starts in a wrapper.
    unsigned frames = fault_kind_has(fault->kind, FAULT_STOPS_ANYWHERE) ? 0
                      : fault->allocation                               ? ALLOCATION_FRAMES
                                                                        : 1;
    for (uint32_t i = 0; frames > 0 && i < fault->frame_count; i++) {
        if (fault->frames[i].in_library) {
            signature = hash_number(fault->frames[i].offset, signature);
            frames--;
        }
    }
    return signature;
}

const struct function *fault_find_guesser(const struct prog *prog, const struct rules *rules)
{
    for (uint32_t i = 0; i < prog->count; i++) {
        const struct function *function = prog->stmts[i]->function;
        if (function && function_takes_more(function) &&
            (!(rules_of(rules, function)->kinds & RULE_BIT(RULE_FORMAT)) ||
             (prog->stmts[i]->extra_count && !format_is_printf(function))))
            return function;
    }
    return NULL;
}

bool fault_save(const char *dir, const struct shared_fault *fault, const struct prog *prog,
                const char *label, struct error *error)
{
    struct arena arena = {0};
    struct buffer bytes = {0};
    const struct stmt *call = fault_call(fault, prog);
    const char *folder = file_join(&arena, dir, "faults");
    const char *path =
        arena_format(&arena, "%s/%.150s,%s,%08" PRIx32 ",%s", folder,
                     call ? name_for_file(&arena, call->function->name) : "none",
                     fault_kind_name(fault->kind), (uint32_t)fault_signature(fault, prog), label);
    bool saved = file_exists(path) ||
                 (binary_encode(prog, &bytes, error) && file_make_folder(folder, error) &&
                  file_write(path, bytes.data, bytes.size, error));
    buffer_free(&bytes);
    arena_free(&arena);
    return saved;
}
