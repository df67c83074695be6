#include <daemon/log.h>
#include <support/text.h>

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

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

void orr_log_mistake(const orr_error *error, void *mistakes) {
    orr_mistakes *tally = mistakes;
    tally->count++;
    if ((tally->count & (tally->count - 1)) == 0) {
        orr_log_line("warning", "world %s: %s (the game's error number %" PRIu64 ")", tally->world,
                     error->message, tally->count);
    }
}
