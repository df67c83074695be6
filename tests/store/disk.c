#include "disk.h"

#include <criterion/criterion.h>

#include <errno.h>
#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MAX_FILES = 64
};

test_disk disk;

// Only the thread that syncs adds to these.
static struct {
    _Atomic ino_t inode;
    atomic_size_t size;
} synced[MAX_FILES];

void make_disk(void) {
    snprintf(disk.path, sizeof disk.path, "/tmp/orrery-store-XXXXXX");
    cr_assert(mkdtemp(disk.path));
    disk.call_count = 0;
    for (size_t i = 0; i < MAX_FILES; i++) {
        synced[i].inode = 0;
        synced[i].size = 0;
    }
}

static int remove_one(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status;
    (void)kind;
    (void)place;
    return remove(path);
}

void remove_disk(void) {
    nftw(disk.path, remove_one, 8, FTW_DEPTH | FTW_PHYS);
}

static size_t place_of(ino_t inode) {
    size_t i = 0;
    while (i + 1 < MAX_FILES && synced[i].inode && synced[i].inode != inode) {
        i++;
    }
    return i;
}

size_t durable_size(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 ? synced[place_of(status.st_ino)].size : 0;
}

static bool fails(void) {
    int number = ++disk.call_count;
    errno = EIO;
    return disk.first_failure && number >= disk.first_failure &&
           number - disk.first_failure < disk.failure_count;
}

ssize_t __real_pwrite(int descriptor, const void *bytes, size_t size, off_t offset);
int __real_rename(const char *from, const char *to);

ssize_t __wrap_pwrite(int descriptor, const void *bytes, size_t size, off_t offset) {
    if (fails()) {
        __real_pwrite(descriptor, "?", 1, offset + (off_t)size / 2);
        errno = ENOSPC;
        return -1;
    }
    return __real_pwrite(descriptor, bytes, size, offset);
}

int __wrap_fdatasync(int descriptor) {
    struct stat status;
    fstat(descriptor, &status);
    size_t place = place_of(status.st_ino);
    synced[place].inode = status.st_ino;
    if (fails()) {
        errno = ftruncate(descriptor, (off_t)synced[place].size) == 0 ? EIO : errno;
        return -1;
    }
    synced[place].size = (size_t)status.st_size;
    return 0;
}

int __wrap_fsync(int descriptor) {
    (void)descriptor;
    return fails() ? -1 : 0;
}

int __wrap_rename(const char *from, const char *to) {
    return fails() ? -1 : __real_rename(from, to);
}
