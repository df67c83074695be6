// systemd's notifications, each one datagram to the socket that it names.
#include "state.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum {
    FEEDS_PER_PERIOD = 3
};

void daemon__notify_systemd(const daemon__state *daemon, const char *state) {
    const char *path = getenv("NOTIFY_SOCKET");
    struct sockaddr_un address = {AF_UNIX};
    size_t size = path ? strlen(path) : 0;
    if (size == 0 || size > sizeof address.sun_path) {
        return;
    }
    memcpy(address.sun_path, path, size);
    if (path[0] == '@') {
        address.sun_path[0] = '\0'; // an abstract socket
    }
    int sender = socket(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (sender < 0 || sendto(sender, state, strlen(state), 0, (struct sockaddr *)&address,
                             (socklen_t)(offsetof(struct sockaddr_un, sun_path) + size)) < 0) {
        orr_log_line(daemon->desc->log, "warning", "cannot tell systemd %s: %s", state,
                     strerror(errno));
    }
    if (sender >= 0) {
        close(sender);
    }
}

static void feed(uv_timer_t *timer) {
    daemon__state *daemon = timer->data;
    orr_error trouble;
    if (daemon__check_health(daemon, &trouble)) {
        daemon__notify_systemd(daemon, "WATCHDOG=1");
    } else {
        orr_log_line(daemon->desc->log, "error", "the watchdog is not fed: %s", trouble.message);
    }
}

void daemon__start_watchdog(daemon__state *daemon) {
    const char *period_us = getenv("WATCHDOG_USEC");
    const char *pid = getenv("WATCHDOG_PID");
    uint64_t interval_ms = period_us ? strtoull(period_us, NULL, 10) / 1000 / FEEDS_PER_PERIOD : 0;
    if (interval_ms > 0 && (!pid || strtol(pid, NULL, 10) == getpid())) {
        uv_timer_start(&daemon->watchdog, feed, interval_ms, interval_ms);
    }
}
