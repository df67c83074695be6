// A forest fire on the ECS alone, with no server. It is saved halfway, and the saved world must end
// exactly as the first one does.
//
//     cc wildfire.c -ffp-contract=off -lorrery_core -lm && ./a.out
#include <orrery/ecs.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    TREES = 5000,
    FOREST_SIZE = 200,
    SPARK_RANGE = 5,
    BURN_TICKS = 12,
    HALFWAY_TICK = 100,
};

typedef struct {
    float x;
    float y;
} position;

typedef struct {
    orr_world *world;
    orr_component position;
    orr_component burning;
    orr_signal burnt_out;
} forest;

static void stop(const orr_error *error, void *context) {
    (void)context;
    fprintf(stderr, "wildfire: %s\n", error->message);
    exit(1);
}

static void spread(orr_chunk *chunk) {
    const forest *woods = chunk->context;
    const position *fire = orr_column(chunk, 0);
    for (uint32_t i = 0; i < chunk->count; i++) {
        orr_entities trees = orr_near(woods->world, (orr_point){fire[i].x, fire[i].y}, SPARK_RANGE);
        for (uint32_t j = 0; j < trees.count; j++) {
            if (orr_random(woods->world) < 0.05) {
                orr_ensure(woods->world, trees.ids[j], woods->burning, NULL);
            }
        }
    }
}

static void start_burning(const orr_change *change) {
    const forest *woods = change->context;
    orr_start_timer(woods->world, &(orr_event){woods->burnt_out, .about = change->entity},
                    BURN_TICKS);
}

static bool fall(orr_world *world, const orr_event *event, void *context) {
    (void)context;
    orr_destroy(world, event->about);
    return true;
}

static void declare(forest *woods) {
    orr_world *world = orr_create_world(&(orr_world_desc){.seed = 1, .on_error = stop});
    if (!world) {
        stop(&(orr_error){.message = "out of memory"}, NULL);
    }
    const orr_field_desc *xy = ORR_FIELDS({"x", "f32"}, {"y", "f32"});
    woods->world = world;
    woods->position = orr_define(world, &(orr_component_desc){"Position", xy, .spatial = true});
    woods->burning = orr_define(world, &(orr_component_desc){"Burning"});
    woods->burnt_out = orr_define_signal(world, &(orr_signal_desc){"BurntOut"});
    orr_add_system(world, &(orr_system_desc){"spread", "const Position, Burning", spread, woods});
    orr_add_hook(world, &(orr_hook_desc){"Burning", .on_set = start_burning, .context = woods});
    orr_add_receiver(world, woods->burnt_out, fall, NULL);
}

static void plant(const forest *woods) {
    for (int i = 0; i < TREES; i++) {
        position at;
        at.x = (float)orr_random_between(woods->world, 0, FOREST_SIZE);
        at.y = (float)orr_random_between(woods->world, 0, FOREST_SIZE);
        orr_spawn_with(woods->world, ORR_VALUES({woods->position, &at}));
    }
    position lightning = {FOREST_SIZE / 2.0F, FOREST_SIZE / 2.0F};
    orr_spawn_with(woods->world, ORR_VALUES({woods->position, &lightning}, {woods->burning}));
}

// Returns the hash of the world once the fire is out.
static uint64_t burn_out(const char *title, orr_world *world) {
    while (orr_select(world, "Burning").count > 0) {
        orr_tick(world);
    }
    uint64_t hash = orr_hash(world);
    printf("%s: out at tick %" PRIu64 ", with %u trees standing (hash %016" PRIx64 ")\n", title,
           orr_current_tick(world), orr_count_world(world).entities, hash);
    orr_destroy_world(world);
    return hash;
}

static bool write_to(void *file, const void *bytes, size_t size) {
    return fwrite(bytes, 1, size, file) == size;
}

int main(void) {
    forest first;
    declare(&first);
    plant(&first);
    while (orr_current_tick(first.world) < HALFWAY_TICK) {
        orr_tick(first.world);
    }

    char *image = NULL;
    size_t size = 0;
    FILE *memory = open_memstream(&image, &size);
    if (!memory || orr_save(first.world, write_to, memory) != ORR_OK || fclose(memory) != 0) {
        perror("wildfire");
        return 1;
    }
    forest second;
    declare(&second);
    orr_load(second.world, image, size);
    free(image);

    uint64_t hash = burn_out("straight", first.world);
    return burn_out("restored", second.world) == hash ? 0 : 1;
}
