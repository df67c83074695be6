// `--record-dir`: each world's recording, in a file of its own. Whatever waits for the disk is done
// on the writer's thread.
#include "state.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct daemon__recording {
    char world[ORR_MAX_WORLD_NAME_BYTES + 1];
    orr_log_format log;
    orr_path path;
    orr_file *file;
    atomic_uint references; // the world's, and one for each write that waits
    atomic_bool failed;
};

bool daemon__prepare_record_dir(const char *path, orr_error *error) {
    if (path && mkdir(path, 0777) != 0 && errno != EEXIST) {
        return ORR_FAIL(error, ORR_IO_FAILED, "%.200s: cannot make the folder: %s", path,
                        strerror(errno));
    }
    return !path || orr_check_writable(orr_make_path("%s/main.replay", path).text, error);
}

// A world that comes back, or a new one with an old name, takes the next number.
static bool claim_path(const char *folder, daemon__recording *recording, orr_error *error) {
    recording->path = orr_make_path("%s/%s.replay", folder, recording->world);
    for (unsigned next = 2;; next++) {
        int descriptor = open(recording->path.text, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (descriptor >= 0) {
            close(descriptor);
            return true;
        }
        if (errno != EEXIST) {
            return ORR_FAIL(error, ORR_IO_FAILED, "%.200s: cannot write: %s", recording->path.text,
                            strerror(errno));
        }
        recording->path = orr_make_path("%s/%s.%u.replay", folder, recording->world, next);
    }
}

static void note_failure(daemon__recording *recording, const orr_error *error) {
    if (!atomic_exchange(&recording->failed, true)) {
        orr_log_line(recording->log, "error", "world %s: its recording has stopped: %s",
                     recording->world, error->message);
    }
}

static void on_written(void *context, const orr_error *error) {
    daemon__recording *recording = context;
    if (error) {
        note_failure(recording, error);
    }
    if (--recording->references > 0) {
        return;
    }
    orr_error problem;
    if (!recording->failed && !orr_publish_file(recording->file, &problem)) {
        note_failure(recording, &problem);
    }
    if (!recording->failed) {
        orr_log_line(recording->log, "info", "world %s: recorded to %s", recording->world,
                     recording->path.text);
    }
    orr_close_file(recording->file);
    free(recording);
}

static void on_first_written(void *context, const orr_error *error) {
    daemon__recording *recording = context;
    orr_error problem;
    if (!error && !orr_publish_file(recording->file, &problem)) {
        error = &problem;
    }
    on_written(recording, error);
}

// The job takes over a reference.
static void write_later(daemon__world *world, orr_buffer bytes,
                        void (*done)(void *context, const orr_error *error)) {
    daemon__recording *recording = world->recording;
    orr_write_later(world->daemon->writer,
                    (orr_write_job){bytes, recording->file, NULL, done, recording});
}

static bool begin(daemon__world *world, daemon__recording *recording, orr_error *error) {
    memcpy(recording->world, world->name, sizeof recording->world);
    recording->log = world->daemon->desc->log;
    if (!daemon__check_descriptors(world->daemon, 1, error) ||
        !claim_path(world->daemon->desc->record_dir, recording, error)) {
        return false;
    }
    recording->file = orr_begin_file(recording->path.text, false, error);
    if (recording->file && orr_start_recording(daemon__live_of(world), error)) {
        return true;
    }
    orr_close_file(recording->file);
    unlink(recording->path.text);
    return false;
}

void daemon__start_recording(daemon__world *world) {
    orr_live *live = daemon__live_of(world);
    if (!world->daemon->desc->record_dir || orr_is_recording(live)) {
        return;
    }
    orr_error error;
    daemon__recording *recording = calloc(1, sizeof *recording);
    if (!(recording || ORR_FAIL_MEMORY(&error)) || !begin(world, recording, &error)) {
        orr_log_line(world->daemon->desc->log, "error", "world %s is not recorded: %s", world->name,
                     error.message);
        free(recording);
        return;
    }
    recording->references = 2;
    world->recording = recording;
    write_later(world, orr_take_recorded(live), on_first_written);
}

void daemon__write_recording(daemon__world *world) {
    orr_buffer bytes =
        world->recording ? orr_take_recorded(daemon__live_of(world)) : (orr_buffer){0};
    if (bytes.size > 0 || bytes.failed) {
        world->recording->references++;
        write_later(world, bytes, on_written);
    }
}

void daemon__end_recording(daemon__world *world) {
    if (world->recording) {
        orr_stop_recording(daemon__live_of(world));
        write_later(world, orr_take_recorded(daemon__live_of(world)), on_written);
        world->recording = NULL;
    }
}
