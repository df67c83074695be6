// The event loops. Each owns its sockets for life, and is woken through one async handle. That is
// signalled under the lock, so the loop cannot close it while another thread still uses it.
#include "state.h"

#include <unistd.h>

static void adopt_accepted(daemon__loop *loop) {
    for (size_t i = 0; i < loop->accepted.count; i++) {
        if (loop->sockets) {
            orr_adopt_socket(loop->sockets, loop->accepted.items[i]);
        } else {
            close(loop->accepted.items[i]);
        }
    }
    loop->accepted.count = 0;
}

static void close_sockets(daemon__loop *loop) {
    if (loop->index == 0 && loop->daemon->listener) {
        orr_close_listener(loop->daemon->listener);
        loop->daemon->listener = NULL;
    }
    daemon__client *client;
    TAILQ_FOREACH(client, &loop->clients, link) {
        daemon__refuse(client, &(orr_error){ORR_SHUTTING_DOWN, "the server is stopping"});
    }
    orr_close_sockets(loop->sockets);
    loop->sockets = NULL;
    daemon__finish_loop_if_done(loop);
}

static void on_wake(uv_async_t *handle) {
    daemon__loop *loop = handle->data;
    STAILQ_HEAD(, daemon__parcel) parcels = STAILQ_HEAD_INITIALIZER(parcels);
    STAILQ_HEAD(, daemon__search) searches = STAILQ_HEAD_INITIALIZER(searches);
    pthread_mutex_lock(&loop->lock);
    STAILQ_CONCAT(&parcels, &loop->parcels);
    STAILQ_CONCAT(&searches, &loop->searches);
    adopt_accepted(loop);
    bool stopping = loop->stopping;
    pthread_mutex_unlock(&loop->lock);
    for (daemon__parcel *parcel; (parcel = STAILQ_FIRST(&parcels)) != NULL;) {
        STAILQ_REMOVE_HEAD(&parcels, link);
        daemon__open_parcel(loop, parcel);
    }
    for (daemon__search *search; (search = STAILQ_FIRST(&searches)) != NULL;) {
        STAILQ_REMOVE_HEAD(&searches, link);
        daemon__end_search(search);
    }
    if (stopping && loop->sockets) {
        close_sockets(loop);
    }
}

bool daemon__open_loop(daemon__state *daemon, uint32_t index, orr_error *error) {
    daemon__loop *loop = &daemon->loops[index];
    *loop = (daemon__loop){.daemon = daemon, .index = index, .lock = PTHREAD_MUTEX_INITIALIZER};
    TAILQ_INIT(&loop->clients);
    STAILQ_INIT(&loop->parcels);
    STAILQ_INIT(&loop->searches);
    int status = uv_loop_init(&loop->uv);
    if (status == 0 && (status = uv_async_init(&loop->uv, &loop->wake, on_wake)) != 0) {
        uv_loop_close(&loop->uv);
    }
    if (status != 0) {
        return ORR_FAIL(error, ORR_IO_FAILED, "cannot make an event loop: %s", uv_strerror(status));
    }
    loop->wake.data = loop;
    orr_sockets_desc callbacks = daemon__client_callbacks(loop);
    loop->sockets = orr_create_sockets(&loop->uv, &callbacks);
    if (!loop->sockets) {
        daemon__close_loop(loop);
    }
    return loop->sockets || ORR_FAIL_MEMORY(error);
}

void daemon__hand_to_loop(daemon__loop *loop, int descriptor) {
    pthread_mutex_lock(&loop->lock);
    if (!loop->stopping && ORR_PUSH(NULL, &loop->accepted, descriptor)) {
        uv_async_send(&loop->wake);
    } else {
        close(descriptor);
    }
    pthread_mutex_unlock(&loop->lock);
}

void daemon__post_parcel(daemon__loop *loop, daemon__parcel *parcel) {
    pthread_mutex_lock(&loop->lock);
    STAILQ_INSERT_TAIL(&loop->parcels, parcel, link);
    uv_async_send(&loop->wake);
    pthread_mutex_unlock(&loop->lock);
}

void daemon__post_search(daemon__search *search) {
    daemon__loop *loop = ((daemon__client *)search->arrival->owner)->loop;
    pthread_mutex_lock(&loop->lock);
    STAILQ_INSERT_TAIL(&loop->searches, search, link);
    uv_async_send(&loop->wake);
    pthread_mutex_unlock(&loop->lock);
}

void daemon__stop_loop(daemon__loop *loop) {
    pthread_mutex_lock(&loop->lock);
    if (!loop->stopping) {
        loop->stopping = true;
        uv_async_send(&loop->wake);
    }
    pthread_mutex_unlock(&loop->lock);
}

// Parcels and searches come for as long as it has clients.
void daemon__finish_loop_if_done(daemon__loop *loop) {
    if (!loop->sockets && TAILQ_EMPTY(&loop->clients) &&
        !uv_is_closing((uv_handle_t *)&loop->wake)) {
        uv_close((uv_handle_t *)&loop->wake, NULL);
    }
}

// On any thread, once the loop's own has ended or if it never ran.
void daemon__close_loop(daemon__loop *loop) {
    if (loop->sockets) {
        close_sockets(loop);
    }
    daemon__finish_loop_if_done(loop);
    uv_run(&loop->uv, UV_RUN_DEFAULT);
    uv_loop_close(&loop->uv);
    ORR_FREE_ARRAY(NULL, &loop->accepted);
}
