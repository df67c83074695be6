// What clients send, through a real host.
#include "stage.h"
#include "targets.h"

void fuzz_messages(orr_bytes input) {
    stage *scene = open_stage();
    play_script(scene, input);
    settle_stage(scene);
    check_stage(scene);
    close_stage(scene);
}
