// A game that stands still, in a tick or in a restore, for as long as a file of that name exists.
// Its command tells a player who the server takes it for.
#include <orrery/module.h>

#include <fcntl.h>
#include <unistd.h>

static void wait_while(const char *path) {
    while (access(path, F_OK) == 0) {
        close(open("held", O_WRONLY | O_CREAT, 0600));
        usleep(1000);
    }
}

static void hold_tick(orr_chunk *chunk) {
    (void)chunk;
    wait_while("hold-tick");
}

static void hold_restore(orr_call *call) {
    (void)call;
    wait_while("hold-restore");
}

static void tell_subject(orr_call *call) {
    const char *subject = orr_subject(call->sim, call->client);
    const orr_datum *level = orr_claim(call->sim, call->client, "level");
    const orr_datum both[] = {{ORR_DATUM_STRING, .string = orr_text(subject ? subject : "nobody")},
                              level ? *level : (orr_datum){ORR_DATUM_NIL}};
    orr_reply_datum(call, &(orr_datum){ORR_DATUM_LIST, .list = {both, 2}});
}

static void declare(orr_sim *sim) {
    orr_add_system(orr_sim_world(sim), &(orr_system_desc){.name = "hold", .run = hold_tick});
    orr_add_command(sim, &(orr_command_desc){"who", .run = tell_subject});
    orr_set_callbacks(sim, &(orr_callbacks){.on_restore = hold_restore});
}

static const orr_game held = {"held", "1", declare};

ORR_MODULE(held);
