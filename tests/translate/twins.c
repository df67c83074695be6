#include "twins.h"

#include <orrery/snapshot.h>
#include <support/errors.h>
#include <support/work.h>

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void keep_line(void *context, const char *line) {
    twin *one = context;
    size_t size = strlen(line);
    ORR_ASSERT(ORR_EXTEND(NULL, &one->said, one->said.count + size + 1));
    char *end = one->said.items + one->said.count - 1;
    memcpy(end - size, line, size); // NOLINT(bugprone-not-null-terminated-result)
    *end = '\n';
}

static void keep_error(const orr_error *error, void *context) {
    keep_line(context, error->message);
}

static void start_twin(twin *one, const char *path, const char *const *params,
                       orr_translating when) {
    orr_error error;
    one->game = orr_load_lua(&(orr_lua_desc){path, .printer = {keep_line, one, keep_line}}, &error);
    cr_assert(one->game, "%s", error.message);
    orr_set_translation(one->game, when);
    orr_rehearsal_desc desc = {orr_lua_rules(one->game), .params = params, .on_error = keep_error,
                               .context = one};
    one->rehearsal = orr_create_rehearsal(&desc, &error);
    cr_assert(one->rehearsal, "%s", error.message);
    orr_set_budgets(orr_rehearsal_sim(one->rehearsal), ORR_BUDGETS_NONE);
}

void start_twins(twins *both, const char *path, const char *const *params, orr_translating when) {
    *both = (twins){.about = path};
    start_twin(&both->interpreted, path, params, ORR_TRANSLATE_NEVER);
    start_twin(&both->translated, path, params, when);
    both->threads = orr_create_threads(3, &(orr_error){0});
    cr_assert(both->threads);
    orr_set_executor(orr_rehearsal_world(both->translated.rehearsal),
                     orr_threads_executor(both->threads));
}

void start_twins_from(twins *both, const char *source, orr_translating when) {
    char folder[] = "/tmp/orrery-twins-XXXXXX";
    char path[sizeof folder + 16];
    cr_assert(mkdtemp(folder));
    snprintf(path, sizeof path, "%s/game.lua", folder);
    FILE *file = fopen(path, "w");
    cr_assert(file && fprintf(file, "local game = require 'orrery' %s", source) > 0 &&
              fclose(file) == 0);
    start_twins(both, path, NULL, when);
    both->about = source;
    cr_assert(remove(path) == 0 && rmdir(folder) == 0);
}

static uint64_t hash_of(const twin *one) {
    return orr_hash(orr_rehearsal_world(one->rehearsal));
}

static void compare_lines(twins *both) {
    cr_assert(ORR_PUSH(NULL, &both->interpreted.said, '\0') &&
              ORR_PUSH(NULL, &both->translated.said, '\0'));
    const char *wanted = both->interpreted.said.items;
    const char *got = both->translated.said.items;
    while (*wanted || *got) {
        size_t size = strcspn(wanted, "\n");
        if (strncmp(wanted, got, size + 1) != 0) {
            cr_assert_fail("%s\ninterpreted: %.*s\ntranslated:  %.*s", both->about, (int)size,
                           wanted, (int)strcspn(got, "\n"), got);
        }
        wanted += size + 1;
        got += size + 1;
        both->line_count++;
    }
    both->interpreted.said.count = 0;
    both->translated.said.count = 0;
}

void tick_twins(twins *both, int count) {
    orr_sim *sim = orr_rehearsal_sim(both->translated.rehearsal);
    for (int i = 0; i < count; i++) {
        orr_rehearse_ticks(both->interpreted.rehearsal, 1);
        orr_begin_profiled_tick(sim, &both->profile);
        orr_rehearse_ticks(both->translated.rehearsal, 1);
        orr_end_profiled_tick(sim);
        compare_lines(both);
        cr_assert_eq(hash_of(&both->interpreted), hash_of(&both->translated),
                     "%s\nthe hashes differ after %d ticks", both->about, i + 1);
    }
}

static void end_twin(twin *one) {
    cr_assert_eq(orr_validate(orr_rehearsal_world(one->rehearsal)), ORR_OK);
    orr_destroy_rehearsal(one->rehearsal);
    orr_unload_lua(one->game);
    ORR_FREE_ARRAY(NULL, &one->said);
}

void end_twins(twins *both) {
    end_twin(&both->interpreted);
    end_twin(&both->translated);
    orr_destroy_threads(both->threads);
    orr_free_profile(&both->profile);
}

orr_call_counts count_calls(const twins *both, const char *label) {
    orr_call_counts sum = {0};
    for (size_t i = 0; i < both->profile.functions.count; i++) {
        orr_call_counts counts = both->profile.functions.items[i];
        if (strstr(counts.label, label) && !strstr(counts.remark, "no query")) {
            counts.translated += sum.translated;
            counts.interpreted += sum.interpreted;
            counts.parallel += sum.parallel;
            sum = counts;
        }
    }
    return sum;
}

uint32_t seed_count(uint32_t usual) {
    const char *wanted = getenv("ORRERY_TEST_SEEDS");
    return wanted ? (uint32_t)strtoul(wanted, NULL, 10) : usual;
}
