#include "learn/experiment/catalogue.h"

#include <stdio.h>
#include <string.h>

#define MARKER "cfz7marker"

enum {
    MARKER_DESCRIPTOR = 77,
};

// What a run did with the paths that hold some name.
struct uses {
    bool is_seen, is_written;
    bool is_opened, is_entered; // As a file; as a folder, or as a step to something in it.
};

static struct uses uses_of(const struct shared_run *run, const char *name)
{
    struct uses uses = {0};
    for (uint32_t i = 0; i < run->event_count; i++) {
        const struct shared_event *event = &run->events[i];
        const uint8_t *found = event->kind == EVENT_PATH
                                   ? memmem(event->bytes, event->size, name, strlen(name))
                                   : NULL;
        if (!found)
            continue;
        const uint8_t *rest = found + strlen(name);
        bool is_whole = rest == event->bytes + event->size;
        uses.is_seen = true;
        uses.is_written |= event->value != 0;
        uses.is_opened |= is_whole && event->other == PATH_OPENED;
        uses.is_entered |= is_whole ? event->other == PATH_ENTERED : *rest == '/';
    }
    return uses;
}

static struct uses uses_of_file(const struct shared_run *run, const struct stmt *file)
{
    char name[16];
    snprintf(name, sizeof name, WIRE_FILE_NAME, file->index);
    return uses_of(run, name);
}

// Passes an empty file or folder. An option may turn the one into the other, so all are off.
static struct uses try_form(struct experiment *experiment, const struct site *site,
                            enum file_form form)
{
    experiment_begin(experiment);
    FOR_SITES (other, experiment)
        if (other->call == site->call && site_is_number(other) &&
            site_is_named(other, MEANING_BIT_SET))
            experiment_set_int(experiment, other, 0);
    const struct stmt *file = experiment_set_file(experiment, site, form);
    return file ? uses_of_file(experiment_run(experiment, RUN_OBSERVE), file) : (struct uses){0};
}

// Where a file will do as well, its contents are worth more.
static bool find_folder(struct experiment *experiment, const struct site *site)
{
    if (try_form(experiment, site, FILE_PATH).is_opened ||
        !try_form(experiment, site, FILE_FOLDER).is_entered)
        return false;
    teach_forget(experiment->learner, experiment_rule(experiment, site, RULE_READ_FILE));
    teach_forget(experiment->learner, experiment_rule(experiment, site, RULE_WRITE_FILE));
    struct lesson lesson = experiment_observation(experiment, site, RULE_FOLDER);
    teach(experiment->learner, &lesson, "the library went into a folder of this name");
    return true;
}

static bool is_known(const struct experiment *experiment, const struct site *site,
                     enum rule_kind kind)
{
    const struct rule *rule = experiment_rule(experiment, site, kind);
    return rule && !rule->is_guess;
}

static uint64_t route_with(struct experiment *experiment, const struct site *site, const char *text)
{
    experiment_begin(experiment);
    experiment_set_text(experiment, site, text);
    experiment_run(experiment, RUN_TRACED);
    return experiment_finished(experiment)
               ? learner_route(experiment->learner, experiment_function(experiment, site))
               : 0;
}

// Other guesses fall once the call works, but a look-up that is given a file's name never will. So
// this one falls if the library takes the string apart, and opens nothing.
static void doubt_path(struct experiment *experiment, const struct site *site)
{
    const struct rule *guess = experiment_rule(experiment, site, RULE_READ_FILE);
    guess = guess ? guess : experiment_rule(experiment, site, RULE_WRITE_FILE);
    if (!guess || !guess->is_guess ||
        !rules_is_depended_on(experiment->rules, experiment_function(experiment, site)))
        return;
    uint64_t plain = route_with(experiment, site, MARKER),
             parted = route_with(experiment, site, "./" MARKER ".0");
    struct lesson lesson = experiment_observation(experiment, site, RULE_ANY);
    if (plain && parted && plain != parted)
        teach(experiment->learner, &lesson, "the header suggests a file, and none was opened");
}

bool files_watch_path(struct experiment *experiment, const struct site *site)
{
    const struct type *target = site->type->target;
    if (site->is_handle || !type_is_data_pointer(site->type) || !type_is_byte_or_void(target))
        return false;
    if (is_known(experiment, site, RULE_FOLDER))
        return true;
    experiment_begin(experiment);
    if (!experiment_set_text(experiment, site, MARKER))
        return false;
    struct uses uses = uses_of(experiment_run(experiment, RUN_OBSERVE), MARKER);
    if (!uses.is_seen)
        doubt_path(experiment, site);
    // A file with contents serves a writer as well as a reader, so reading settles the matter.
    if (!uses.is_seen || find_folder(experiment, site) ||
        is_known(experiment, site, RULE_READ_FILE))
        return uses.is_seen;
    if (!uses.is_written)
        teach_forget(experiment->learner, experiment_rule(experiment, site, RULE_WRITE_FILE));
    struct lesson lesson = experiment_observation(
        experiment, site, uses.is_written ? RULE_WRITE_FILE : RULE_READ_FILE);
    teach(experiment->learner, &lesson, "a file of this name was opened");
    return true;
}

// RULE_SOCKET or RULE_DESCRIPTOR by how the latest run used the marker, or else the descriptor of
// `file`; RULE_ANY if it did not.
static enum rule_kind use_of_descriptor(const struct experiment *experiment,
                                        const struct stmt *file)
{
    enum rule_kind kind = RULE_ANY;
    for (uint32_t i = 0; i < experiment->run->event_count && kind != RULE_SOCKET; i++) {
        const struct shared_event *event = &experiment->run->events[i];
        if (event->kind == EVENT_DESCRIPTOR &&
            (file ? event->subject == file->index : event->value == MARKER_DESCRIPTOR))
            kind = event->other ? RULE_SOCKET : RULE_DESCRIPTOR;
    }
    return kind;
}

bool files_watch_descriptor(struct experiment *experiment, const struct site *site)
{
    experiment_begin(experiment);
    if (site->is_handle || site->type->kind != TYPE_INT || site->type->size < sizeof(int) ||
        !experiment_set_int(experiment, site, MARKER_DESCRIPTOR))
        return false;
    experiment_run(experiment, RUN_OBSERVE);
    if (use_of_descriptor(experiment, NULL) == RULE_ANY)
        return false;
    // The marker is not open, so the library may give up on it before its kind shows.
    experiment_begin(experiment);
    const struct stmt *socket = experiment_set_file(experiment, site, FILE_SOCKET);
    experiment_run(experiment, RUN_OBSERVE);
    bool is_socket = socket && use_of_descriptor(experiment, socket) == RULE_SOCKET;
    if (is_socket)
        teach_forget(experiment->learner, experiment_rule(experiment, site, RULE_DESCRIPTOR));
    else if (is_known(experiment, site, RULE_SOCKET))
        return true;
    // A call that only takes a socket in shows no more than this, so a guess at one stands.
    bool is_named = experiment_rule(experiment, site, RULE_SOCKET);
    struct lesson lesson = experiment_observation(
        experiment, site, is_socket || is_named ? RULE_SOCKET : RULE_DESCRIPTOR);
    teach(experiment->learner, &lesson, "it was passed to the kernel as %s",
          is_socket ? "a socket" : "one");
    return true;
}

// The forms of a program's file statements, a bit for each.
static unsigned forms_in(const struct prog *prog, bool only_empty)
{
    unsigned forms = 0;
    for (uint32_t i = 0; i < prog->count; i++) {
        const struct stmt *stmt = prog->stmts[i];
        if (stmt->kind == STMT_FILE && (!only_empty || stmt->flags & STMT_WRITE))
            forms |= 1U << stmt->variant;
    }
    return forms;
}

static bool enters_file(const struct prog *prog, const struct shared_run *run)
{
    for (uint32_t i = 0; i < prog->count; i++) {
        const struct stmt *file = prog->stmts[i];
        struct uses uses = file->kind == STMT_FILE && file->variant == FILE_PATH
                               ? uses_of_file(run, file)
                               : (struct uses){0};
        if (uses.is_entered && !uses.is_opened)
            return true;
    }
    return false;
}

unsigned files_find_news(const struct prog *prog, const struct shared_run *run)
{
    const unsigned paths = 1U << FILE_PATH | 1U << FILE_FOLDER;
    unsigned forms = forms_in(prog, false), news = 0;
    bool has_blank = forms_in(prog, true) & 1U << FILE_PATH, opens = false;
    for (uint32_t i = 0; i < run->event_count; i++) {
        const struct shared_event *event = &run->events[i];
        if (event->call >= prog->count || prog->stmts[event->call]->kind != STMT_CALL)
            continue;
        opens |= event->kind == EVENT_PATH;
        if (event->kind == EVENT_PATH && (!(forms & paths) || (!event->value && has_blank)))
            news |= NEWS_OF_PATH;
        if (event->kind != EVENT_DESCRIPTOR)
            continue;
        const struct stmt *opener =
            event->subject < prog->count ? prog->stmts[event->subject] : NULL;
        bool is_no_socket =
            !opener || (opener->kind == STMT_FILE && opener->variant != FILE_SOCKET);
        if (event->other ? is_no_socket : !opens && !(forms & ~paths))
            news |= NEWS_OF_DESCRIPTOR;
    }
    return opens && enters_file(prog, run) ? news | NEWS_OF_PATH : news;
}
