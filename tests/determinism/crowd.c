// Systems that do a little of everything, as their draws say, must leave the same world and the
// same trail of calls whether they are serial, or parallel on any number of threads.
// ORRERY_TEST_SEEDS=200 makes a long run. It is a program of its own for ThreadSanitizer's sake.
#include <orrery/ecs.h>
#include <orrery/threads.h>
#include <support/errors.h>
#include <support/memory.h>
#include <support/storage.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define OK(call) ORR_ASSERT((call) == ORR_OK)
#define DEFINE(...) orr_define(world, &(orr_component_desc){__VA_ARGS__})

enum {
    TICKS = 6,
    SIDE = 200,
};

typedef struct {
    float x;
    float y;
} vector;

typedef struct {
    orr_string label;
    int32_t number;
    orr_list words;
} text;

static orr_world *world;
static orr_component A, B, D, K, Pull, Place, Sum, Text;
static orr_signal Shout;

// All that the game is told, in order.
static uint64_t trail;

static void leave_trail(uint64_t word) {
    trail = (trail ^ word) * 0x9e3779b97f4a7c15U + 1;
}

static void give_command(orr_world *lane, uint32_t kind, orr_entity self, orr_entity other,
                         int32_t number) {
    orr_string words[] = {orr_text("one"), orr_text(number % 2 ? "two" : "three")};
    text value = {words[1], number, {words, 2}};
    switch (kind) {
    case 0:
        orr_set(lane, other, B, &number);
        break;
    case 1:
        orr_set(lane, other, Sum, &number);
        break;
    case 2:
        orr_set_fields(lane, other, Text, &value, (orr_field_mask)number % 8);
        break;
    case 3:
        orr_ensure(lane, other, D, NULL);
        break;
    case 4:
        orr_remove(lane, other, number % 2 ? D : B);
        break;
    case 5:
        orr_relate(lane, self, K, other, &number);
        break;
    case 6:
        orr_unrelate(lane, other, K, number % 2 ? self : ORR_ANY);
        break;
    case 7:
        orr_destroy(lane, other);
        break;
    case 8:
        orr_emit(lane, &(orr_event){Shout, &value, .about = other});
        break;
    case 9:
        orr_queue_event(lane, &(orr_event){Shout, &value, .about = self});
        break;
    case 10:
        orr_set(lane, other + ((orr_entity)999 << 32), B, NULL); // a mistake
        break;
    case 11:
        (number % 2 ? orr_disable : orr_enable)(lane, other);
        break;
    default:
        break;
    }
}

static uint32_t look_about(orr_world *lane, uint32_t kind, orr_entity self, vector at) {
    orr_point from = {at.x, at.y};
    switch (kind) {
    case 0:
        return orr_cast_ray(lane, &(orr_ray){from, {1, 2}, 20, 1}).count;
    case 1:
        return orr_in_box(lane, from, (orr_point){at.x + 30, at.y + 1}).count;
    case 2:
        return orr_descendants(lane, self, K).count;
    case 3:
        return orr_select(lane, "Text, D, !B").count;
    default:
        return orr_holders(lane, K, self).count;
    }
}

// It reads nothing through the world that it writes, which is where serial would differ.
static void act(orr_chunk *chunk) {
    vector *place = orr_column(chunk, 0);
    int32_t *a = orr_column(chunk, 1);
    for (uint32_t i = 0; i < chunk->count; i++) {
        orr_entity self = chunk->entities[i];
        uint32_t bits = orr_draw_bits(chunk->random_key, self, 0);
        orr_entities near = orr_near(chunk->world, (orr_point){place[i].x, place[i].y}, 6);
        orr_entity other = near.ids[bits % near.count];
        uint32_t seen = look_about(chunk->world, bits >> 8 & 31, self, place[i]);
        give_command(chunk->world, bits >> 16 & 31, self, other, (int32_t)(seen + (bits >> 24)));
        const int32_t *b = orr_get(chunk->world, other, B);
        a[i] += b && bits % 3 == 0 ? *b % 100 : 0;
        place[i].x += bits % 5 == 0 ? orr_draw(chunk->random_key, self, 1) : 0;
    }
}

static void follow(orr_chunk *chunk) {
    const int32_t *a = orr_column(chunk, 0);
    int32_t *b = orr_column(chunk, 1);
    for (uint32_t i = 0; i < chunk->count; i++) {
        if (b) {
            b[i] ^= a[i] & 1;
        }
        orr_set(chunk->world, chunk->entities[i], Sum, &(int32_t){1});
    }
}

static void weigh(orr_chunk *chunk) {
    int32_t *weight = orr_column(chunk, 0);
    weight[0] += (int32_t)(orr_draw_bits(chunk->random_key, chunk->entities[0], 0) % 2);
}

static void record_rows(orr_chunk *chunk) {
    for (uint32_t i = 0; i < chunk->count; i++) {
        leave_trail(chunk->entities[i]);
    }
}

static void spawn_somewhere(void) {
    vector place = {(float)orr_random(world) * SIDE};
    place.y = (float)orr_random(world) * SIDE;
    orr_spawn_with(world, ORR_VALUES({Place, &place}, {A}));
}

static bool hear(orr_world *target, const orr_event *event, void *context) {
    (void)target, (void)context;
    const text *said = event->args;
    leave_trail(event->about + said->label.size + ((orr_string *)said->words.items)[1].size);
    spawn_somewhere();
    return true;
}

static void record_change(const orr_change *change) {
    leave_trail(change->entity);
}

static void record_error(const orr_error *error, void *context) {
    (void)context;
    for (const char *letter = error->message; *letter; letter++) {
        leave_trail((uint8_t)*letter);
    }
}

static void record_marks(void) {
    for (uint32_t table = 0; table < orr_table_count(world); table++) {
        orr_table_view rows = orr_view_table(world, table);
        for (uint32_t column = 0; column < rows.column_count; column++) {
            for (uint32_t row = 0; row < rows.row_count; row += ORR_CHUNK_ROWS) {
                leave_trail(orr_view_column(world, table, column).marks[row / ORR_CHUNK_ROWS]);
            }
        }
    }
    orr_next_mark(world);
}

static void declare(bool parallel) {
    const orr_field_desc *xy = ORR_FIELDS({"x", "f32"}, {"y", "f32"});
    const orr_field_desc *number = ORR_FIELDS({"value", "i32"});
    const orr_field_desc *summed = ORR_FIELDS({"value", "i32", ORR_MERGE_SUM});
    const orr_field_desc *words =
        ORR_FIELDS({"label", "string"}, {"number", "i32"}, {"words", "string[]"});
    A = DEFINE("A", number);
    B = DEFINE("B", number);
    D = DEFINE("D");
    K = DEFINE("K", number, .relation = true);
    Pull = DEFINE("Pull", number, .relation = true, .exclusive = true);
    Place = DEFINE("Place", xy, .spatial = true);
    Sum = DEFINE("Sum", summed, .merge_stored = true);
    Text = DEFINE("Text", words, .size = sizeof(text));
    Shout = orr_define_signal(world, &(orr_signal_desc){"Shout", words});
    orr_add_receiver(world, Shout, hear, NULL);
    orr_add_hook(world, &(orr_hook_desc){"B", .on_set = record_change, .on_remove = record_change});
    const orr_system_desc systems[] = {
        {"act", "Place, A", act, .parallel = parallel},
        {"follow", "changed A, ?B", follow, .parallel = parallel},
        {"weigh", "(Pull, *)", weigh, .parallel = parallel},
        {"watch_b", "changed B", record_rows},
        {"watch_pull", "changed (Pull, *)", record_rows},
    };
    for (size_t i = 0; i < ORR_COUNT_OF(systems); i++) {
        OK(orr_add_system(world, &systems[i]));
    }
}

// 0 threads means serial systems.
static uint64_t play(uint64_t seed, uint32_t thread_count) {
    orr_threads *threads = orr_create_threads(thread_count, &(orr_error){0});
    world = orr_create_world(&(orr_world_desc){seed, .on_error = record_error,
                                               .executor = orr_threads_executor(threads)});
    declare(thread_count > 0);
    trail = 0;
    for (int64_t left = orr_random_int(world, 1, seed % 2 ? 2500 : 100); left > 0; left--) {
        spawn_somewhere();
        OK(orr_relate(world, orr_spawn(world), Pull, ORR_WORLD_ENTITY, NULL));
    }
    for (int tick = 0; tick < TICKS; tick++) {
        OK(orr_tick(world));
        leave_trail(orr_hash(world));
        record_marks();
    }
    OK(orr_validate(world));
    orr_destroy_world(world);
    orr_destroy_threads(threads);
    return trail;
}

int main(void) {
    const char *wanted = getenv("ORRERY_TEST_SEEDS");
    uint64_t previous = 0;
    for (uint64_t seed = 1; seed <= (wanted ? strtoull(wanted, NULL, 10) : 4); seed++) {
        uint64_t serial = play(seed, 0);
        ORR_ASSERT(serial != previous);
        previous = serial;
        for (const uint32_t *count = (const uint32_t[]){1, 2, 3, 8, 0}; *count; count++) {
            if (play(seed, *count) != serial) {
                fprintf(stderr, "seed %" PRIu64 " goes differently on %u threads\n", seed, *count);
                return 1;
            }
        }
    }
    return 0;
}
