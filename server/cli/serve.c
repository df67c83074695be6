// `orrery serve`.
#include "source.h"

#include <store/files.h>

#include <ctype.h>
#include <stdlib.h>

enum {
    MAX_TOKEN_BYTES = 4096
};

// Without the white space that editors and `echo` leave around it.
static bool read_token(const char *path, char token[MAX_TOKEN_BYTES + 1], orr_error *error) {
    orr_file_bytes file;
    if (!orr_map_file(path, &file, error)) {
        return false;
    }
    size_t start = file.size >= 3 && memcmp(file.data, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    size_t end = file.size;
    while (start < end && isspace(file.data[start])) {
        start++;
    }
    while (start < end && isspace(file.data[end - 1])) {
        end--;
    }
    bool valid = start < end && end - start <= MAX_TOKEN_BYTES && !memchr(file.data, 0, file.size);
    if (valid) {
        memcpy(token, file.data + start, end - start);
        token[end - start] = '\0';
    }
    orr_unmap_file(file);
    return valid || ORR_FAIL(error, ORR_BAD_ARGS, "%.200s: a token is 1 to %d bytes of UTF-8 text",
                             path, MAX_TOKEN_BYTES);
}

exit_code cli__run_daemon(const settings *values, orr_daemon_desc desc, orr_error *error) {
    char token[MAX_TOKEN_BYTES + 1];
    const char *variable = getenv("ORRERY_ADMIN_TOKEN");
    if (values->admin_token_file && !read_token(values->admin_token_file, token, error)) {
        return FAILED;
    }
    desc.admin_token = values->admin_token_file ? token : variable && variable[0] ? variable : NULL;
    desc.address = values->listen;
    desc.paused = values->paused;
    desc.max_worlds = (uint32_t)values->max_worlds;
    desc.max_connections = (uint32_t)values->max_connections;
    desc.stall_timeout_seconds = values->stall_timeout_seconds;
    desc.thread_count = (uint32_t)values->threads;
    desc.limits = (orr_host_limits){values->grace_seconds, values->send_rate_hz,
                                    (uint32_t)values->max_players, values->max_backlog_bytes};
    return orr_run_daemon(&desc, error) ? FINE : exit_code_of(error);
}

exit_code cli__serve_game(const settings *values, orr_daemon_desc desc, orr_error *error) {
    live_world world;
    exit_code code = cli__open_live_world(values, &world, error);
    if (code == FINE) {
        desc.live = world.live;
        desc.save_path = values->save;
        desc.record_path = values->record;
        desc.record_dir = values->record_dir;
        desc.data = world.data;
        desc.recovery = &world.recovery;
        desc.code = world.code;
        desc.new_worlds = world.desc;
        desc.create_on_join = values->create_on_join;
        desc.lockstep = (uint32_t)values->lockstep;
        desc.watch = values->watch;
        desc.lossy = values->lossy;
        desc.check_determinism = values->check_determinism;
        code = cli__run_daemon(values, desc, error);
    }
    return cli__close_live_world(&world, code, error);
}

exit_code cli__serve_command(const settings *values, orr_error *error) {
    orr_hold_signals();
    return cli__serve_game(values, (orr_daemon_desc){0}, error);
}
