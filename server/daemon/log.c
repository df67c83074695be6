#include <daemon/log.h>
#include <support/text.h>

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <xxhash.h>

void orr_log_line(const char *level, const char *format, ...) {
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    orr_make_printable(message, strlen(message));

    char stamp[32];
    struct tm now;
    strftime(stamp, sizeof stamp, "%FT%TZ", gmtime_r(&(time_t){time(NULL)}, &now));
    fprintf(stderr, "%s %s: %s\n", stamp, level, message);
}

// A message with no place is known by its words, since its numbers tend to be entities' ids.
static uint64_t place_key(const char *message) {
    const char *end = strstr(message, ": ");
    size_t size = end ? (size_t)(end - message) : strcspn(message, "0123456789");
    return XXH3_64bits(message, size);
}

void orr_log_mistake(const orr_error *error, void *mistakes) {
    orr_mistakes *tally = mistakes;
    uint64_t key = place_key(error->message);
    size_t i = 0;
    while (i + 1 < ORR_MAX_MISTAKE_PLACES && tally->places[i].count &&
           tally->places[i].key != key) {
        i++;
    }
    tally->places[i].key = key;
    uint64_t count = ++tally->places[i].count;
    if (count == 1) {
        orr_log_line("warning", "world %s: %s", tally->world, error->message);
    } else if ((count & (count - 1)) == 0) {
        orr_log_line("warning", "world %s: %s (%" PRIu64 " times so far)", tally->world,
                     error->message, count);
    }
}
