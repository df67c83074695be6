// The linker sends the store's calls here, so that a NATS server on a busy machine has more time to
// answer. No test of this suite waits for a request to time out.
#include <nats/nats.h>

enum {
    TIMEOUT_MS = 120000
};

natsStatus __real_natsConnection_RequestMsg(natsMsg **reply, natsConnection *connection,
                                            natsMsg *request, int64_t timeout_ms);
natsStatus __real_natsConnection_JetStream(jsCtx **jetstream, natsConnection *connection,
                                           jsOptions *options);
natsStatus __real_natsConnection_Connect(natsConnection **connection, natsOptions *options);

natsStatus __wrap_natsConnection_RequestMsg(natsMsg **reply, natsConnection *connection,
                                            natsMsg *request, int64_t timeout_ms) {
    (void)timeout_ms;
    return __real_natsConnection_RequestMsg(reply, connection, request, TIMEOUT_MS);
}

natsStatus __wrap_natsConnection_JetStream(jsCtx **jetstream, natsConnection *connection,
                                           jsOptions *options) {
    options->Wait = TIMEOUT_MS;
    return __real_natsConnection_JetStream(jetstream, connection, options);
}

natsStatus __wrap_natsConnection_Connect(natsConnection **connection, natsOptions *options) {
    natsOptions_SetTimeout(options, TIMEOUT_MS);
    natsOptions_SetPingInterval(options, TIMEOUT_MS);
    natsOptions_SetWriteDeadline(options, TIMEOUT_MS);
    return __real_natsConnection_Connect(connection, options);
}
