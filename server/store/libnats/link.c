#include "link.h"

#include <inttypes.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const store__link *link;
    natsSubscription *handle;
    store__listener *listener;
    void *context;
    sem_t completed;
} subscription;

// libnats gives "(file.c:12): words", and the words may hold a URL with a password.
const char *store__explain_status(natsStatus status) {
    if (status == NATS_SECURE_CONNECTION_WANTED) {
        return "TLS was asked for, and the server does not require it";
    }
    natsStatus last;
    const char *text = nats_GetLastError(&last);
    if (!text || last != status || strstr(text, "://")) {
        return natsStatus_GetText(status);
    }
    const char *words = text[0] == '(' ? strstr(text, "): ") : NULL;
    return words ? words + strlen("): ") : text;
}

bool store__check_status(const store__link *link, natsStatus status, orr_error *error) {
    if (status == NATS_OK) {
        return true;
    }
    if (link->connection && natsConnection_Status(link->connection) != NATS_CONN_STATUS_CONNECTED) {
        return ORR_FAIL(error, ORR_IO_FAILED, "no NATS server can be reached");
    }
    if (status == NATS_TIMEOUT || status == NATS_NO_RESPONDERS) {
        return ORR_FAIL(error, ORR_IO_FAILED, "NATS does not answer");
    }
    return ORR_FAIL(error, ORR_IO_FAILED, "NATS: %s", store__explain_status(status));
}

// Returns a server's last objection. libnats may write over the text as it is copied.
static store__name last_objection(const store__link *link) {
    const char *text = "";
    natsConnection_GetLastError(link->connection, &text);
    return store__make_name("%s", text);
}

// libnats gives up when a server refuses its credentials twice, or sends an error it does not know.
static bool check(store__nats *nats, orr_error *error) {
    const store__link *link = (store__link *)nats;
    return !natsConnection_IsClosed(link->connection) ||
           ORR_FAIL(error, ORR_IO_FAILED, "NATS has ended the connection: %s",
                    last_objection(link).text);
}

// A server objects to a subject that is not permitted, and names it between quotes.
static void explain_silence(store__nats *nats, const char *subject, orr_error *error) {
    const store__link *link = (store__link *)nats;
    store__name objection = last_objection(link);
    if (strstr(objection.text, store__make_name("\"%s\"", subject).text)) {
        orr_set_error(error, ORR_IO_FAILED, "NATS: %s", objection.text);
    } else {
        store__check_status(link, NATS_TIMEOUT, error);
    }
}

store__message store__view_message(natsMsg *message) {
    store__message view = {
        .subject = natsMsg_GetSubject(message),
        .reply = natsMsg_GetReply(message),
        .body = {(const uint8_t *)natsMsg_GetData(message), (size_t)natsMsg_GetDataLength(message)},
        .sequence = natsMsg_GetSequence(message),
    };
    natsMsgHeader_Get(message, MARK_HEADER, &view.mark);
    natsMsgHeader_Get(message, STARTS_HEADER, &view.starts);
    return view;
}

// A replicated stream checks the expected sequence before it agrees on the message, so two that
// race can both pass. It checks the id afterwards, so that lets in only one for each sequence.
static natsStatus add_headers(natsMsg *made, const store__message *message) {
    char sequence[24];
    char id[192];
    snprintf(sequence, sizeof sequence, "%" PRIu64, message->sequence);
    snprintf(id, sizeof id, "%s@%s", message->subject, sequence);
    const char *const headers[][2] = {
        {"Nats-Expected-Last-Subject-Sequence", sequence},
        {"Nats-Msg-Id", id},
        {MARK_HEADER, message->mark},
        {STARTS_HEADER, message->starts},
    };
    natsStatus status = NATS_OK;
    for (size_t i = 0; status == NATS_OK && i < ORR_COUNT_OF(headers) && headers[i][1]; i++) {
        status = natsMsgHeader_Set(made, headers[i][0], headers[i][1]);
    }
    return status;
}

// Fails while there is no connection, or libnats would queue the message.
static natsStatus make_message(const store__link *link, const store__message *message,
                               natsMsg **made) {
    if (natsConnection_Status(link->connection) != NATS_CONN_STATUS_CONNECTED) {
        return NATS_CONNECTION_DISCONNECTED;
    }
    natsStatus status = natsMsg_Create(made, message->subject, message->reply,
                                       (const char *)message->body.data, (int)message->body.size);
    return status == NATS_OK && message->mark ? add_headers(*made, message) : status;
}

static bool publish(store__nats *nats, const store__message *message, orr_error *error) {
    const store__link *link = (store__link *)nats;
    natsMsg *made = NULL;
    natsStatus status = make_message(link, message, &made);
    if (status == NATS_OK) {
        status = natsConnection_PublishMsg(link->connection, made);
    }
    natsMsg_Destroy(made);
    return store__check_status(link, status, error);
}

static bool request(store__nats *nats, const store__message *message, uint64_t timeout_ns,
                    store__listener *on_reply, void *context, orr_error *error) {
    const store__link *link = (store__link *)nats;
    natsMsg *made = NULL;
    natsMsg *reply = NULL;
    natsStatus status = make_message(link, message, &made);
    if (status == NATS_OK) {
        status = natsConnection_RequestMsg(&reply, link->connection, made,
                                           (int64_t)(timeout_ns / 1000000));
    }
    if (status == NATS_OK) {
        store__message view = store__view_message(reply);
        on_reply(context, &view);
    }
    natsMsg_Destroy(reply);
    natsMsg_Destroy(made);
    return store__check_status(link, status, error);
}

static void on_message(natsConnection *connection, natsSubscription *handle, natsMsg *message,
                       void *context) {
    const subscription *own = context;
    store__message view = store__view_message(message);
    (void)connection;
    (void)handle;
    own->listener(own->context, &view);
    natsMsg_Destroy(message);
}

static void on_completed(void *context) {
    sem_post(&((subscription *)context)->completed);
}

// libnats 3.4 frees a subscription even while its reader hands it a message. That thread also takes
// the answer to a flush, so it has let go by then.
void store__unsubscribe(const store__link *link, natsSubscription *handle) {
    if (handle) {
        natsSubscription_Unsubscribe(handle);
        natsConnection_FlushTimeout(link->connection, link->timeout_ms);
        natsSubscription_Destroy(handle);
    }
}

static void *subscribe(store__nats *nats, const char *subject, store__listener *listener,
                       void *context, orr_error *error) {
    const store__link *link = (store__link *)nats;
    subscription *own = malloc(sizeof *own);
    if (!own) {
        (void)ORR_FAIL_MEMORY(error);
        return NULL;
    }
    *own = (subscription){link, .listener = listener, .context = context};
    sem_init(&own->completed, 0, 0);
    natsStatus status =
        natsConnection_Subscribe(&own->handle, link->connection, subject, on_message, own);
    if (status == NATS_OK) {
        status = natsSubscription_SetOnCompleteCB(own->handle, on_completed, own);
    }
    if (!store__check_status(link, status, error)) {
        store__unsubscribe(own->link, own->handle);
        free(own);
        return NULL;
    }
    return own;
}

static void unsubscribe(void *handle) {
    subscription *own = handle;
    if (own) {
        store__unsubscribe(own->link, own->handle);
        while (sem_wait(&own->completed) != 0) {
        }
        free(own);
    }
}

static size_t max_body_bytes(store__nats *nats) {
    return (size_t)natsConnection_GetMaxPayload(((store__link *)nats)->connection);
}

void store__add_message_calls(store__nats *table) {
    table->max_body_bytes = max_body_bytes;
    table->check = check;
    table->explain_silence = explain_silence;
    table->publish = publish;
    table->request = request;
    table->subscribe = subscribe;
    table->unsubscribe = unsubscribe;
}
