// One of the rig's peers may speak TLS. `say` and `hear` then go through these.
#pragma once

#include "rig.h"

// Starts the rig with a certificate of its own.
void start_tls_rig(void);
void stop_tls_rig(void);

// Returns once the handshake is done.
int connect_tls_peer(void);

// Another peer, which has only begun its handshake. The loop does not turn.
int connect_tls_stranger(void);

bool is_tls_peer(int descriptor);
void say_sealed(const void *bytes, size_t size);
void hear_sealed(void *bytes, size_t size);

// Sends TLS's notice that no more will come, and leaves the socket open.
void say_sealed_end(void);
