#include "tests/unit/support/laws.h"

#include "afl-mutator/mutations/mutate.h"
#include "base/hash.h"
#include "prog/binary.h"
#include "prog/refine/refine.h"
#include "prog/refine/shrink.h"
#include "prog/text/text.h"

#include <stdlib.h>
#include <string.h>

enum {
    PARENTS = 8,
    SHRINK_EVERY = 64,
    MOST_CANDIDATES = 40,
};

struct checker {
    struct laws *laws;
    struct rng rng;
    struct pool pool;
    struct mutator mutator;
    struct prog parents[PARENTS], child, partner, other;
    struct buffer parent_bytes[PARENTS], bytes, other_bytes, text;
    struct shrinker shrinker;
    struct error error;
};

// Gives `holds`. `other` is a second program to show, or NULL.
static bool require(struct checker *checker, bool holds, const char *law, const struct prog *other)
{
    if (holds)
        return true;
    struct buffer evidence = {0};
    buffer_format(&evidence, "%s\n", checker->error.text);
    for (unsigned i = 0; i < checker->mutator.lineage.count; i++)
        buffer_format(&evidence, "after %s\n", checker->mutator.lineage.names[i]);
    text_print(&checker->child, &evidence);
    if (other) {
        buffer_format(&evidence, "and\n");
        text_print(other, &evidence);
    }
    checker->laws->broken(checker->laws, law, buffer_text(&evidence));
    buffer_free(&evidence);
    return false;
}

static bool encodes_as(struct checker *checker, const struct prog *prog, const struct buffer *bytes)
{
    struct buffer *again = &checker->other_bytes;
    return binary_encode(prog, again, &checker->error) && again->size == bytes->size &&
           memcmp(again->data, bytes->data, bytes->size) == 0;
}

static bool decode_other(struct checker *checker, const struct buffer *bytes)
{
    return binary_decode(&checker->other, bytes->data, bytes->size, &checker->error);
}

static bool keeps_rules(struct checker *checker, struct prog *prog)
{
    struct breach breach;
    if (refine_check(prog, checker->laws->rules, &breach))
        return true;
    struct buffer rule = {0};
    if (breach.rule)
        rule_print(breach.rule, &rule);
    error_format(&checker->error, "<%u>: %s: %s", breach.stmt->index, breach.why,
                 buffer_text(&rule));
    buffer_free(&rule);
    return breach.is_mark && checker->mutator.generator.may_forge;
}

static bool check_forms(struct checker *checker)
{
    checker->text.size = 0;
    text_print(&checker->child, &checker->text);
    return require(checker,
                   text_parse(&checker->other, "text", buffer_text(&checker->text),
                              checker->text.size, &checker->error) &&
                       encodes_as(checker, &checker->other, &checker->bytes),
                   "text round-trips", NULL) &&
           require(checker,
                   decode_other(checker, &checker->bytes) &&
                       encodes_as(checker, &checker->other, &checker->bytes),
                   "binary round-trips", NULL);
}

static bool check_settled(struct checker *checker)
{
    struct generator generator = checker->mutator.generator;
    generator.prog = &checker->other;
    return decode_other(checker, &checker->bytes) &&
           require(checker,
                   refine(&generator) && encodes_as(checker, &checker->other, &checker->bytes),
                   "refining again changes nothing", &checker->other);
}

// Zeros, ones and noise in turn reach both ends of every domain.
static bool check_payload(struct checker *checker)
{
    struct buffer *edited = &checker->other_bytes;
    uint32_t skeleton = 0;
    memcpy(&skeleton, checker->bytes.data + WIRE_MAGIC_SIZE + 1, sizeof skeleton);
    edited->size = 0;
    buffer_append(edited, checker->bytes.data, checker->bytes.size);
    uint32_t style = rng_below(&checker->rng, 4);
    for (size_t i = WIRE_HEADER_SIZE + skeleton; i < edited->size; i++) {
        const uint8_t bytes[] = {0, 0xff, '%', (uint8_t)rng_next(&checker->rng)};
        edited->data[i] = bytes[style];
    }
    return require(checker, decode_other(checker, edited), "any payload decodes", NULL) &&
           require(checker, keeps_rules(checker, &checker->other), "any payload keeps the rules",
                   &checker->other);
}

static void note_use(struct stmt **reference, void *context)
{
    (*reference)->link = context;
}

static bool uses_everything(struct prog *prog)
{
    for (uint32_t i = 0; i < prog->count; i++) {
        prog->stmts[i]->link = NULL;
        stmt_visit(prog->stmts[i], note_use, prog->stmts[i]);
    }
    for (uint32_t i = 0; i < prog->count; i++)
        if ((prog->stmts[i]->kind == STMT_LOAD || prog->stmts[i]->kind == STMT_FILE) &&
            !prog->stmts[i]->link)
            return false;
    return stmt_is_tracked(prog_target(prog));
}

static uint32_t count_files(const struct prog *prog)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < prog->count; i++)
        count += prog->stmts[i]->kind == STMT_FILE;
    return count;
}

static uint32_t count_lengths(const struct prog *prog)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < prog->count; i++)
        count +=
            prog->stmts[i]->value.kind == VALUE_LENGTH || prog->stmts[i]->value.kind == VALUE_SIZE;
    return count;
}

static void check_shrinking(struct checker *checker)
{
    struct shrinker *shrinker = &checker->shrinker;
    size_t size = checker->bytes.size;
    shrink_start(shrinker, &checker->child, checker->laws->rules, rng_percent(&checker->rng, 50));
    for (int i = 0; i < MOST_CANDIDATES && shrink_next(shrinker); i++) {
        checker->laws->candidates++;
        if (!require(checker, decode_other(checker, &shrinker->encoded), "a candidate is valid",
                     NULL) ||
            !require(checker,
                     shrinker->encoded.size <= size ||
                         count_files(&checker->other) < count_files(&shrinker->best) ||
                         count_lengths(&checker->other) > count_lengths(&shrinker->best),
                     "a candidate is no larger, or has fewer files or more true lengths",
                     &checker->other) ||
            !require(checker, keeps_rules(checker, &checker->other), "a candidate keeps the rules",
                     &checker->other))
            return;
        bool keep = rng_percent(&checker->rng, 25);
        size = keep ? shrinker->encoded.size : size;
        shrink_judge(shrinker, keep);
    }
}

static bool check_child(struct checker *checker)
{
    struct prog *child = &checker->child;
    if (!require(checker, prog_validate(child, &checker->error), "it validates", NULL) ||
        !require(checker, binary_encode(child, &checker->bytes, &checker->error), "it encodes",
                 NULL))
        return false;
    checker->laws->digest =
        hash_bytes(checker->bytes.data, checker->bytes.size, checker->laws->digest);
    return check_forms(checker) &&
           require(checker, keeps_rules(checker, &checker->other), "it keeps the rules", NULL) &&
           require(checker, uses_everything(child), "no unused statement stays", NULL) &&
           check_payload(checker) && check_settled(checker);
}

static struct prog *give_partner(void *context)
{
    struct checker *checker = context;
    prog_copy(&checker->partner, &checker->parents[rng_below(&checker->rng, PARENTS)]);
    return checker->partner.count ? &checker->partner : NULL;
}

static void keep_child(struct checker *checker, uint32_t place)
{
    struct prog *parent = &checker->parents[place];
    prog_copy(parent, &checker->child);
    binary_encode(parent, &checker->parent_bytes[place], NULL);
    const struct stmt *call = prog_target(parent);
    if (!call->operand_count)
        return;
    uint32_t i = rng_below(&checker->rng, call->operand_count);
    const struct sort *sort = rules_of(checker->laws->rules, call->function)->usages[i].sort;
    pool_keep(&checker->pool,
              sort ? pool_key_of_sort(sort) : pool_key_of_argument(call->function, i),
              &checker->rng, parent, call->operands[i], call->index);
}

static void check_one(struct checker *checker)
{
    uint32_t place = rng_below(&checker->rng, PARENTS);
    const struct prog *parent = &checker->parents[place];
    bool mutates = parent->count && rng_percent(&checker->rng, 90);
    checker->error.text[0] = 0;
    prog_copy(&checker->child, parent);
    bool refined =
        (mutates ? mutate(&checker->mutator) : mutate_generate(&checker->mutator, NULL)) &&
        mutate_finish(&checker->mutator);
    checker->laws->tried++;
    checker->laws->refined += refined;
    if (mutates)
        require(checker, encodes_as(checker, parent, &checker->parent_bytes[place]),
                "mutating a copy spares the original", parent);
    if (!refined || !check_child(checker) || checker->mutator.generator.may_forge)
        return;
    if (checker->laws->refined % SHRINK_EVERY == 0)
        check_shrinking(checker);
    if (rng_percent(&checker->rng, 70))
        keep_child(checker, place);
}

void laws_check(struct laws *laws, uint32_t count)
{
    struct checker *checker = memory_alloc(sizeof *checker);
    struct api *api = laws->rules->api;
    checker->laws = laws;
    checker->rng.state = laws->seed;
    checker->child.api = checker->other.api = checker->pool.scratch.api = api;
    for (int i = 0; i < PARENTS; i++)
        checker->parents[i].api = api;
    checker->mutator = (struct mutator){
        .generator = {.prog = &checker->child,
                      .rules = laws->rules,
                      .rng = &checker->rng,
                      .pool = &checker->pool},
        .partner = give_partner,
        .context = checker,
    };
    for (uint32_t i = 0; i < count; i++)
        check_one(checker);
    for (int i = 0; i < PARENTS; i++) {
        prog_free(&checker->parents[i]);
        buffer_free(&checker->parent_bytes[i]);
    }
    prog_free(&checker->child);
    prog_free(&checker->partner);
    prog_free(&checker->other);
    buffer_free(&checker->bytes);
    buffer_free(&checker->other_bytes);
    buffer_free(&checker->text);
    shrink_free(&checker->shrinker);
    pool_free(&checker->pool);
    free(checker);
}
