#include "proxy.h"

#include <support/errors.h>
#include <support/memory.h>

#include <arpa/inet.h>
#include <poll.h>
#include <pthread.h>
#include <unistd.h>

proxy_faults faults;

static int listener = -1;
static struct sockaddr_in target;
static pthread_t thread;

static struct sockaddr_in loopback(int port) {
    return (struct sockaddr_in){AF_INET, htons((uint16_t)port), {htonl(INADDR_LOOPBACK)}};
}

static void relay(int client, int server) {
    struct pollfd ends[] = {{client, POLLIN}, {server, POLLIN}};
    size_t passed = 0;
    while (!faults.refuses && poll(ends, 2, 5) >= 0) {
        for (int from = 0; from < 2; from++) {
            if (!ends[from].revents) {
                continue;
            }
            char bytes[4096];
            size_t limit = faults.cut_after ? (size_t)faults.cut_after : SIZE_MAX;
            size_t wanted = passed < limit ? ORR_MIN(sizeof bytes, limit - passed) : 0;
            ssize_t size = read(ends[from].fd, bytes, wanted);
            if (size <= 0) {
                return;
            }
            passed += (size_t)size;
            if (from == 0 || !faults.drops_replies) {
                send(ends[1 - from].fd, bytes, (size_t)size, MSG_NOSIGNAL);
            }
        }
    }
}

static void *serve(void *unused) {
    for (int client; (client = accept(listener, NULL, NULL)) >= 0;) {
        int server = socket(AF_INET, SOCK_STREAM, 0);
        if (connect(server, (struct sockaddr *)&target, sizeof target) == 0) {
            relay(client, server);
        }
        faults.drops_replies = false;
        close(server);
        close(client);
    }
    return unused;
}

int start_proxy(int server_port) {
    target = loopback(server_port);
    struct sockaddr_in own = loopback(0);
    listener = socket(AF_INET, SOCK_STREAM, 0);
    ORR_ASSERT(bind(listener, (struct sockaddr *)&own, sizeof own) == 0);
    ORR_ASSERT(getsockname(listener, (struct sockaddr *)&own, &(socklen_t){sizeof own}) == 0);
    ORR_ASSERT(listen(listener, 8) == 0);
    ORR_ASSERT(pthread_create(&thread, NULL, serve, NULL) == 0);
    return ntohs(own.sin_port);
}

void stop_proxy(void) {
    if (listener < 0) {
        return;
    }
    faults.refuses = true;
    shutdown(listener, SHUT_RDWR);
    pthread_join(thread, NULL);
    close(listener);
}
