#include "entries.h"
#include "system.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static orr_path path_of(const store__entry *entry) {
    return orr_segment_path(entry->journal->folder, entry->segment->number);
}

static orr_path unloaded_mark(const store__files *journal) {
    return orr_make_path("%s/unloaded", journal->folder);
}

bool store__is_barrier(const store__entry *entry) {
    return entry == &entry->journal->retirement;
}

static bool create_segment(store__entry *entry, orr_error *error) {
    const char *folder = entry->journal->folder;
    orr_segment_numbers numbers = {0};
    bool listed = store__make_folder(folder, error) && orr_list_segments(folder, &numbers, error);
    entry->segment->number = numbers.count ? numbers.items[numbers.count - 1] + 1 : 1;
    ORR_FREE_ARRAY(NULL, &numbers);
    if (!listed) {
        return false;
    }
    orr_path mark = unloaded_mark(entry->journal);
    if (unlink(mark.text) != 0 && errno != ENOENT) {
        return store__fail(mark.text, "remove", error);
    }
    orr_path path = path_of(entry);
    entry->segment->descriptor = open(path.text, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    return entry->segment->descriptor >= 0 || store__fail(path.text, "create", error);
}

// The mark is made here, in the queue's order, so that it cannot outlast the world's next load.
static void mark_if_unloaded(const store__entry *entry) {
    const store__files *journal = entry->journal;
    if (entry == &journal->last_entry && journal->base.ending == ORR_WORLD_UNLOADED &&
        !journal->base.retired) {
        int mark = open(unloaded_mark(journal).text, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
        if (mark >= 0) {
            close(mark);
        }
    }
}

bool store__write_entry(store__entry *entry, orr_error *error) {
    if (!entry->segment) {
        mark_if_unloaded(entry);
        return true;
    }
    if (entry->segment->descriptor < 0 && !create_segment(entry, error)) {
        return false;
    }
    const orr_buffer *bytes = &entry->chunk.bytes;
    for (size_t done = 0; done < bytes->size;) {
        ssize_t written = pwrite(entry->segment->descriptor, bytes->data + done, bytes->size - done,
                                 (off_t)(entry->offset + done));
        if (written < 0 && errno != EINTR) {
            return store__fail(path_of(entry).text, "write", error);
        }
        done += written > 0 ? (size_t)written : 0;
    }
    return true;
}

static bool sync_data_folder(const store__files *journal, orr_error *error) {
    orr_path data = orr_make_path("%s", journal->folder);
    *strrchr(data.text, '/') = '\0';
    return store__sync_folder(data.text, error);
}

// Only what the store has put there: a folder with anything else in it stays.
static void remove_world_folder(const char *folder) {
    orr_segment_numbers numbers = {0};
    orr_list_segments(folder, &numbers, &(orr_error){0});
    for (size_t i = 0; i < numbers.count; i++) {
        unlink(orr_segment_path(folder, numbers.items[i]).text);
    }
    ORR_FREE_ARRAY(NULL, &numbers);
    unlink(orr_crashes_path(folder).text);
    rmdir(folder);
}

// It is renamed even if it is to go, so that a crash cannot leave a part of it as a world.
static bool rename_as_closed(const store__files *journal, orr_error *error) {
    orr_path closed;
    unsigned number = 1;
    do {
        closed = orr_make_path("%s.closed-%u", journal->folder, number++);
    } while (access(closed.text, F_OK) == 0);
    if (rename(journal->folder, closed.text) != 0 && errno != ENOENT) {
        return store__fail(journal->folder, "rename", error);
    }
    bool synced = sync_data_folder(journal, error);
    if (synced && !journal->base.kept) {
        remove_world_folder(closed.text);
    }
    return synced;
}

bool store__sync_entry(store__entry *entry, uint64_t round, orr_error *error) {
    store__segment *segment = entry->segment;
    if (!segment) {
        return !store__is_barrier(entry) || rename_as_closed(entry->journal, error);
    }
    if (segment->synced_round != round && fdatasync(segment->descriptor) != 0) {
        return store__fail(path_of(entry).text, "sync", error);
    }
    segment->synced_round = round;
    return !entry->chunk.begins_segment ||
           (store__sync_folder(entry->journal->folder, error) &&
            (segment->number > 1 || sync_data_folder(entry->journal, error)));
}

void store__finish_entry(const store__entry *entry, uint32_t kept_segment_count) {
    orr_segment_numbers numbers = {0};
    const char *folder = entry->journal->folder;
    if (entry->chunk.has_snapshot && orr_list_segments(folder, &numbers, &(orr_error){0})) {
        for (size_t i = 0;
             i < numbers.count && numbers.items[i] + kept_segment_count <= entry->segment->number;
             i++) {
            unlink(orr_segment_path(folder, numbers.items[i]).text);
        }
    }
    ORR_FREE_ARRAY(NULL, &numbers);
}

void store__free_entry(store__entry *entry) {
    if (entry->superseded && entry->superseded->descriptor >= 0) {
        close(entry->superseded->descriptor);
    }
    free(entry->superseded);
    orr_buffer_free(&entry->chunk.bytes);
    store__files *journal = entry->journal;
    if (entry == &journal->last_entry) {
        orr_buffer_free(&journal->base.spare);
        free(journal->folder);
        free(journal);
    } else if (entry != &journal->retirement) {
        free(entry);
    }
}
