// Keeps what the analysis has found of each function and field.
#include "learn/source/analysis.h"

#include "base/hash.h"
#include "learn/source/libc.h"

enum {
    MOST_FACTS = 256, // Of one function or field.
};

void analysis_free(struct analysis *analysis)
{
    bitcode_free(&analysis->bitcode);
    table_free(&analysis->summaries);
    table_free(&analysis->foreign);
    table_free(&analysis->by_field);
    arena_free(&analysis->arena);
}

struct summary *analysis_foreign(struct analysis *analysis, const char *name)
{
    struct summary *summary =
        table_obtain(&analysis->foreign, hash_text(name, 0), &analysis->arena, sizeof *summary);
    if (!summary->has_facts)
        libc_summarise(&analysis->arena, name, summary);
    summary->has_facts = true;
    return summary;
}

struct summary *analysis_summary(struct analysis *analysis, LLVMValueRef function)
{
    return LLVMIsDeclaration(function)
               ? analysis_foreign(analysis, bitcode_name(function))
               : table_obtain(&analysis->summaries, hash_number((uintptr_t)function, 0),
                              &analysis->arena, sizeof(struct summary));
}

const struct facts *analysis_of_field(const struct analysis *analysis, struct root field)
{
    static const struct facts none;
    const struct facts *facts = table_get(&analysis->by_field, field.id);
    return facts ? facts : &none;
}

void analysis_note(struct reading *reading, struct fact fact)
{
    struct analysis *analysis = reading->analysis;
    bool is_field = fact.subject.kind == ROOT_FIELD;
    bool is_mixed = fact.other.kind && is_field != (fact.other.kind == ROOT_FIELD);
    if (!fact.subject.kind || is_mixed != (fact.kind == FACT_STORED) || (is_field && is_mixed) ||
        root_equal(fact.subject, fact.other))
        return;
    struct facts *facts = is_field ? table_obtain(&analysis->by_field, fact.subject.id,
                                                  &analysis->arena, sizeof *facts)
                                   : &reading->summary->facts;
    fact.file = reading->file;
    fact.line = reading->line;
    if (facts->count < MOST_FACTS)
        facts_add(&analysis->arena, facts, &fact);
}
