#include <games/games.h>
#include <loader/loader.h>
#include <support/errors.h>
#include <support/memory.h>
#include <support/text.h>

#include <string.h>

static const orr_game *const built_in[] = {&orr_swarm, &orr_blank};

const orr_game *orr_find_game(const char *name, orr_error *error) {
    orr_suggestion suggestion = {.wanted = orr_text(name)};
    for (size_t i = 0; i < ORR_COUNT_OF(built_in); i++) {
        if (strcmp(built_in[i]->name, name) == 0) {
            return built_in[i];
        }
        orr_consider(&suggestion, built_in[i]->name);
    }
    orr_set_error(error, ORR_BAD_ARGS, "unknown game \"%.80s\"%s; the games are swarm and blank",
                  name, suggestion.hint);
    return NULL;
}
