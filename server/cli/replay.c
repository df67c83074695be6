// `orrery replay`.
#include "source.h"

exit_code cli__replay_command(const settings *values, orr_error *error) {
    orr_hold_signals();
    saved_file file;
    if (!cli__open_saved_file(&file, values->operand, error)) {
        return FAILED;
    }
    uint64_t tick = cli__was_given(values, "tick") ? values->tick : file.archive.first_tick;
    orr_playback *playback = orr_create_playback(&file.archive, tick, error);
    exit_code code = FAILED;
    if (playback) {
        orr_daemon_desc desc = {.playback = playback, .speed = values->speed, .loop = values->loop};
        code = cli__run_daemon(values, desc, error);
    } else {
        orr_prefix_error(error, "%.200s", file.path);
    }
    orr_destroy_playback(playback);
    cli__close_saved_file(&file);
    return code;
}
