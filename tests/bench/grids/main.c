// What a grid's calls cost, by the processor's clock. Each figure includes the sync that follows.
#include "../timing.h"

#include <orrery/grid.h>
#include <orrery/rehearsal.h>
#include <support/errors.h>

#include <stdio.h>

enum {
    AGENTS = 5000,
    ROUNDS = 9,
};

typedef struct {
    orr_world *world;
    orr_grid *grid;
    uint32_t side;
    orr_entity agents[AGENTS];
} trial;

static void declare(orr_sim *sim) {
    const trial *job = orr_sim_game(sim)->context;
    orr_component cell = orr_define(
        orr_sim_world(sim), &(orr_component_desc){"Cell", ORR_FIELDS({"x", "u16"}, {"y", "u16"})});
    orr_define_grid(sim,
                    &(orr_grid_desc){"Map", job->side, job->side, .torus = true,
                                     .fields = ORR_FIELDS({"heat", "f32"}), .occupants = cell});
}

static int32_t draw(const trial *job) {
    return (int32_t)orr_random_int(job->world, 0, job->side - 1);
}

// Each returns how many cells or calls it stands for.
static uint32_t fill(trial *job) {
    orr_fill_cells(job->grid, NULL, 0, &(float){(float)orr_random(job->world)});
    return job->side * job->side;
}

static uint32_t count(trial *job) {
    ORR_ASSERT(orr_count_cells(job->grid, NULL, 0, &(float){-1}) == 0);
    return job->side * job->side;
}

static uint32_t diffuse(trial *job) {
    orr_diffuse(job->grid, 0, &(orr_diffusion){.rate = 0.5, .decay = 0.01});
    return job->side * job->side;
}

static uint32_t write_many(trial *job) {
    for (int i = 0; i < AGENTS; i++) {
        orr_set_cell_number(job->grid, draw(job), draw(job), 0, orr_random(job->world));
    }
    return AGENTS;
}

static uint32_t write_and_sync(trial *job) {
    for (int i = 0; i < AGENTS; i++) {
        orr_set_cell_number(job->grid, draw(job), draw(job), 0, orr_random(job->world));
        orr_sync(job->world);
    }
    return AGENTS;
}

static uint32_t move(trial *job) {
    for (int i = 0; i < AGENTS; i++) {
        int32_t x = 0;
        int32_t y = 0;
        ORR_ASSERT(orr_random_empty_cell(job->grid, &x, &y));
        orr_place(job->grid, job->agents[i], x, y);
    }
    return AGENTS;
}

static uint32_t look_around(trial *job) {
    for (int i = 0; i < AGENTS; i++) {
        orr_neighbors(job->grid, draw(job), draw(job), &(orr_neighborhood){.radius = 1});
    }
    return AGENTS;
}

static void measure(trial *job, const char *name, uint32_t (*run)(trial *job)) {
    double best_ns = 0;
    for (int round = 0; round < ROUNDS; round++) {
        double start_ns = cpu_ns();
        uint32_t units = run(job);
        ORR_ASSERT(orr_sync(job->world) == ORR_OK);
        double each_ns = (cpu_ns() - start_ns) / units;
        best_ns = round == 0 || each_ns < best_ns ? each_ns : best_ns;
    }
    printf("%5u  %-32s %9.2f ns\n", job->side, name, best_ns);
}

int main(void) {
    static trial job;
    const orr_game game = {"grids", "1", declare, &job};
    for (const uint32_t *side = (const uint32_t[]){100, 4096, 0}; *side; side++) {
        job.side = *side;
        orr_rehearsal *play = orr_create_rehearsal(&(orr_rehearsal_desc){&game}, &(orr_error){0});
        ORR_ASSERT(play);
        job.world = orr_rehearsal_world(play);
        job.grid = orr_find_grid(orr_rehearsal_sim(play), "Map");
        orr_spawn_many(job.world, AGENTS, ORR_VALUES({0}), job.agents);
        measure(&job, "fill, a cell", fill);
        measure(&job, "count, a cell", count);
        measure(&job, "diffuse, a cell", diffuse);
        measure(&job, "write a random cell", write_many);
        measure(&job, "write one, and sync", write_and_sync);
        measure(&job, "move to a random empty cell", move);
        measure(&job, "list the eight neighbors", look_around);
        ORR_ASSERT(orr_rehearsal_error_count(play) == 0);
        orr_destroy_rehearsal(play);
    }
    return 0;
}
