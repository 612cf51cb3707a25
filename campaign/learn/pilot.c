// Takes the steps of the pilot, and shows how far it has come.
#include "learn/pilot.h"
#include "base/clock.h"
#include "campaign/build/build.h"
#include "campaign/kind.h"
#include "campaign/learn/learn.h"
#include "campaign/lock.h"
#include "learn/exchange.h"
#include "learn/teach.h"
#include "learn/trial.h"
#include "prog/binary.h"
#include "prog/refine/seeds.h"

#include <stdlib.h>
#include <unistd.h>

#define STEP_SECONDS 0.4 // No one function has more in one round.
#define SHORTEST_STEP_SECONDS 0.03
#define DRAW_SECONDS 0.1
#define SAVE_SECONDS 1.0
#define PLAIN_LINE_SECONDS 10.0

enum {
    BAR_WIDTH = 24,
    PACE_FACTOR = 4, // After a head start, the pilot may expect this much time in all.
};

struct session {
    struct campaign *campaign;
    struct learner *learner;
    struct pilot *pilot;
    double start, next_draw, next_save;
    bool on_terminal;
};

static void write_seed(void *context, const char *name, const struct prog *prog)
{
    struct session *session = context;
    struct learner *learner = session->learner;
    char *path = memory_format("%s/%s", session->campaign->seeds, name);
    if (!learner->failed && binary_encode(prog, &learner->encoded, NULL))
        learner->failed =
            !file_write(path, learner->encoded.data, learner->encoded.size, &learner->failure);
    free(path);
}

static uint32_t count_learned(const struct rules *rules)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < rules->count; i++)
        count += rules->items[i]->source == SOURCE_FAULT && rules->items[i]->kind != RULE_ANY;
    return count;
}

static void draw(struct session *session, struct pilot_progress progress)
{
    static const char full[BAR_WIDTH + 1] = "########################";
    unsigned percent = progress.done * 100 / progress.total;
    uint32_t learned = count_learned(session->learner->rules);
    if (session->on_terminal)
        fprintf(stderr, "\r\033[KLearning [%-*.*s] %3u%%  %u rules  %.28s", BAR_WIDTH,
                (int)(percent * BAR_WIDTH / 100), full, percent, learned, progress.function);
    else
        fprintf(stderr, "Learning: %u%% done, %u rules.\n", percent, learned);
    session->next_draw = clock_now() + (session->on_terminal ? DRAW_SECONDS : PLAIN_LINE_SECONDS);
}

// Steps are cut to fit the whole pilot into `paced` seconds, though only `seconds` are spent here.
static void take_steps(struct session *session, double seconds, double paced)
{
    for (struct pilot_progress progress = pilot_progress(session->pilot);
         progress.done < progress.total; progress = pilot_progress(session->pilot)) {
        double now = clock_now();
        double left = seconds > 0 ? session->start + seconds - now : STEP_SECONDS * progress.total;
        // Most steps take a small part of their allowance, so each may have several shares.
        double allowance = MAX_OF((left + paced - seconds) * 16 / (progress.total - progress.done),
                                  SHORTEST_STEP_SECONDS);
        if (now >= session->next_draw)
            draw(session, progress);
        if (now >= session->next_save) {
            pilot_save(session->pilot);
            session->next_save = MAX_OF(now + SAVE_SECONDS, clock_after_rest(now, PILOT_SAVE_REST));
        }
        // A step may overrun its allowance by as much again.
        if (left < 2 * SHORTEST_STEP_SECONDS ||
            !pilot_step(session->pilot, MIN_OF(MIN_OF(allowance, left / 2), STEP_SECONDS)))
            break;
    }
    if (session->on_terminal)
        fputs("\r\033[K", stderr);
}

static void report(const struct session *session, bool is_whole, FILE *out)
{
    struct pilot_progress progress = pilot_progress(session->pilot);
    unsigned count = count_learned(session->learner->rules);
    fprintf(out, "Learned %u rule%s in %.1f s", count, plural(count), clock_now() - session->start);
    if (progress.done < progress.total)
        fprintf(out, ", with %u%% of the pilot left for later.\n",
                100 - progress.done * 100 / progress.total);
    else if (is_whole)
        fprintf(out, ", and found working calls of %u of %u functions.\n", progress.reached,
                api_count_true_functions(session->campaign->api));
    else
        fprintf(out, ".\n");
}

// Those that were copied in from other machines save the pilot from learning them again.
static bool take_in_rules(struct campaign *campaign, struct error *error)
{
    struct rule_history none = {0};
    struct rule_history merged = {0};
    bool taken = exchange_rules(
        &(struct exchange){campaign->api, campaign->dir, NULL, &none, &none}, &merged, error);
    rule_history_free(&merged);
    return taken;
}

bool learn_pilot(struct campaign *campaign, const char *seed, enum pilot_mode mode, double seconds,
                 struct error *error)
{
    if (mode == PILOT_HEAD_START && !take_in_rules(campaign, error))
        return false;
    struct session session = {
        .campaign = campaign, .start = clock_now(), .on_terminal = isatty(STDERR_FILENO)};
    session.next_draw = session.start + (session.on_terminal ? 0 : PLAIN_LINE_SECONDS);
    session.learner =
        learner_open(campaign->api, campaign->dir, seed ? strtoull(seed, NULL, 10) : 0, error);
    if (session.learner && file_make_folder(campaign->seeds, error))
        session.pilot = pilot_open(session.learner, (struct pilot_sink){write_seed, &session},
                                   mode == PILOT_AFRESH, error);
    bool done = session.pilot;
    struct pilot_progress before =
        done ? pilot_progress(session.pilot) : (struct pilot_progress){0};
    if (done)
        fputs(buffer_text(&session.learner->rules->warnings), stderr);
    if (done && mode != PILOT_ASIDE) {
        trial_by_tests(session.learner);
        trial_warn(session.learner);
        teach_save(session.learner);
    }
    if (before.done < before.total) {
        for (uint32_t left = session.learner->rules->count; mode == PILOT_AFRESH && left; left--)
            teach_recheck(session.learner);
        take_steps(&session, seconds, mode == PILOT_HEAD_START ? seconds * PACE_FACTOR : seconds);
        pilot_save(session.pilot);
        // The first seeds were made before there were rules to keep.
        done = learner_works(session.learner, error) &&
               seeds_write(campaign->api, campaign->dir, error);
        if (done)
            report(&session, before.done == 0, mode == PILOT_ASIDE ? stderr : stdout);
    }
    pilot_close(session.pilot);
    learner_close(session.learner);
    return done;
}

// A running campaign has its own pilot.
bool learn_prepare(const char *dir, struct campaign *campaign, double seconds, bool takes_drivers,
                   struct error *error)
{
    bool is_idle = lock_output(dir, NULL);
    bool ready = build_if_stale(dir, &(struct request){0}, error) &&
                 campaign_open(campaign, dir, takes_drivers, error) &&
                 (!is_idle || !campaign->kind->has_api ||
                  learn_pilot(campaign, NULL, PILOT_ASIDE, seconds, error));
    lock_release_output();
    return ready;
}
