// One item of a long list or map changes in each tick. Prints the delta's size, and the CPU time of
// the server (edit, tick, mirror and encoding) and of the C client's decoder.
#include "../timing.h"

#include <orrery/ecs.h>
#include <orrery/edit.h>
#include <protocol/decoder.h>
#include <protocol/frame.h>
#include <replication/encoder.h>
#include <replication/mirror.h>

#include <stdio.h>

enum {
    WARM_TICKS = 10,
    TICKS = 2000,
};

typedef struct {
    uint32_t item;
    uint16_t count;
} stack;

typedef ORR_ENTRY(uint32_t, uint32_t) entry;

typedef struct {
    orr_world *world;
    orr_component bag;
    orr_entity entity;
    orr_schema *schema;
    orr_mirror *mirror;
    orr_encoder *encoder;
    orr_decoder *decoder;
    orr_buffer out;
} trial;

typedef enum {
    SET_ITEM,
    APPEND,
    SET_KEY,
} change;

static void decode(trial *run) {
    ORR_ASSERT(!run->out.failed);
    for (size_t at = 0, size; at < run->out.size; at += ORR_FRAME_HEADER_BYTES + size) {
        const uint8_t *bytes = run->out.data + at + ORR_FRAME_HEADER_BYTES;
        size = orr_frame_size(run->out.data + at);
        orr_unpacked message;
        orr_error error;
        ORR_ASSERT(orr_unpack(bytes, size, SIZE_MAX, &message, &error) &&
                   orr_decode(run->decoder, bytes, size, &message.root, &error));
        orr_free_unpacked(&message);
    }
    orr_buffer_clear(&run->out);
}

static void fill_world(trial *run, uint32_t count) {
    orr_define_enum(run->world, &(orr_enum_desc){"Item", ORR_MEMBERS({"wood"}, {"stone"})});
    orr_define_struct(run->world,
                      &(orr_struct_desc){"Stack", ORR_FIELDS({"item", "Item"}, {"count", "u16"})});
    run->bag = orr_define(
        run->world,
        &(orr_component_desc){"Bag", ORR_FIELDS({"loot", "Stack[]"}, {"tally", "map<u32,u32>"})});
    stack *loot = calloc(count, sizeof *loot);
    entry *tally = calloc(count, sizeof *tally);
    ORR_ASSERT(loot && tally);
    for (uint32_t i = 0; i < count; i++) {
        tally[i].key = i;
    }
    orr_list value[] = {{loot, count}, {tally, count}};
    run->entity = orr_spawn_with(run->world, ORR_VALUES({run->bag, value}));
    ORR_ASSERT(run->entity && orr_sync(run->world) == ORR_OK);
    free(loot);
    free(tally);
}

static trial open_trial(uint32_t count) {
    trial run = {orr_create_world(NULL), .encoder = orr_create_encoder(),
                 .decoder = orr_create_decoder(NULL)};
    fill_world(&run, count);
    orr_begin_schema(&run.out, run.world, 0);
    run.schema = orr_unpack_schema(&run.out, &(orr_error){0});
    run.mirror = orr_create_mirror(run.world, run.schema);
    ORR_ASSERT(orr_capture(run.mirror));
    orr_replica *replica = orr_mirror_replica(run.mirror);
    replica->makes_patches = true;
    orr_buffer_clear(&run.out);
    orr_write_schema(&run.out, run.schema, ORR_ALL_FEATURES);
    orr_write_snapshot(run.encoder, &run.out, &(orr_snapshot){ORR_PACKED, {replica, ORR_PUBLIC}},
                       SIZE_MAX);
    decode(&run);
    return run;
}

static void close_trial(trial *run) {
    orr_buffer_free(&run->out);
    orr_destroy_decoder(run->decoder);
    orr_destroy_encoder(run->encoder);
    orr_destroy_mirror(run->mirror);
    orr_destroy_schema(run->schema);
    orr_destroy_world(run->world);
}

static void send_change(trial *run, change kind, uint32_t index, uint32_t number) {
    orr_part field =
        orr_edit_field(run->world, run->entity, run->bag, kind == SET_KEY ? "tally" : "loot");
    stack item = {0, (uint16_t)number};
    orr_status status = kind == SET_ITEM ? orr_set_part(orr_item_part(field, index), &item)
                        : kind == APPEND ? orr_append_item(field, &item)
                                         : orr_put_entry(field, &index, &number);
    ORR_ASSERT(status == ORR_OK && orr_sync(run->world) == ORR_OK &&
               orr_tick(run->world) == ORR_OK && orr_capture(run->mirror));
    orr_scope scope = {orr_mirror_replica(run->mirror), ORR_PUBLIC, .patches = true};
    orr_write_delta(run->encoder, &run->out,
                    &(orr_delta){orr_current_tick(run->world), ORR_PACKED, scope});
}

static void measure(change kind, uint32_t count) {
    static const char *const names[] = {"an item set", "an item appended", "a key set"};
    trial run = open_trial(count);
    double server_ns = 0;
    double client_ns = 0;
    size_t most_bytes = 0;
    for (uint32_t tick = 1; tick <= WARM_TICKS + TICKS; tick++) {
        double start_ns = cpu_ns();
        send_change(&run, kind, tick * 7919 % count, tick);
        double sent_ns = cpu_ns();
        most_bytes = ORR_MAX(most_bytes, run.out.size);
        decode(&run);
        client_ns += tick > WARM_TICKS ? cpu_ns() - sent_ns : 0;
        server_ns += tick > WARM_TICKS ? sent_ns - start_ns : 0;
    }
    printf("| %s | %u | %zu | %.1f | %.1f |\n", names[kind], count, most_bytes,
           server_ns / 1e3 / TICKS, client_ns / 1e3 / TICKS);
    close_trial(&run);
}

int main(void) {
    puts("| change | of items | most bytes | server, µs | client, µs |\n|---|---|---|---|---|");
    for (change kind = SET_ITEM; kind <= SET_KEY; kind++) {
        for (uint32_t count = 1000; count <= 1000000; count *= 10) {
            measure(kind, count);
        }
    }
    return 0;
}
