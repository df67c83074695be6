#include "names.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

static int compare(const void *a, const void *b) {
    return strcmp(a, b);
}

bool daemon__has_name(const daemon__names *names, const char *name) {
    return tfind(name, &names->tree, compare) != NULL;
}

bool daemon__add_name(daemon__names *names, const char *name) {
    if (daemon__has_name(names, name)) {
        return true;
    }
    char *copy = strdup(name);
    if (!copy || !tsearch(copy, &names->tree, compare)) {
        free(copy);
        return false;
    }
    names->count++;
    return true;
}

void daemon__remove_name(daemon__names *names, const char *name) {
    char **found = tfind(name, &names->tree, compare);
    if (found) {
        char *copy = *found;
        tdelete(name, &names->tree, compare);
        free(copy);
        names->count--;
    }
}

void daemon__free_names(daemon__names *names) {
    tdestroy(names->tree, free);
    *names = (daemon__names){0};
}
