// What the store's parts share of the file system.
#pragma once

#include <protocol/records.h>

// Says why by `errno`, and returns false.
bool store__fail(const char *path, const char *action, orr_error *error);

// A new name lasts through a power cut only once its folder is synced.
bool store__sync_folder(const char *path, orr_error *error);

// For its owner only. One that is there already is fine.
bool store__make_folder(const char *path, orr_error *error);

// A failure shows when `path` itself is made.
void store__make_parents(const char *path);

// Unless it is -1, which it is afterwards.
void store__close(int *descriptor);

// For these three, `path` is only for messages. The first makes a file in memory, or returns -1.
int store__open_memory(const char *path, orr_error *error);
bool store__write_all(int descriptor, const char *path, orr_file_bytes bytes, orr_error *error);
bool store__map_descriptor(int descriptor, const char *path, orr_file_bytes *bytes,
                           orr_error *error);
