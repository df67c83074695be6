// Secrets are kept and compared only as hashes, so no comparison's timing tells anything of them.
#include "state.h"

#include <protocol/token_file.h>

#include <openssl/crypto.h>
#include <openssl/rand.h>
#include <openssl/sha.h>
#include <unistd.h>

static void hash(orr_string secret, uint8_t digest[ORR_IDENTITY_BYTES]) {
    SHA256((const unsigned char *)secret.text, secret.size, digest);
}

static bool make_secret(char secret[ORR_SECRET_BYTES + 1], orr_error *error) {
    uint8_t random[ORR_SECRET_BYTES / 2];
    return (RAND_bytes(random, sizeof random) == 1 &&
            OPENSSL_buf2hexstr_ex(secret, ORR_SECRET_BYTES + 1, NULL, random, sizeof random,
                                  '\0')) ||
           ORR_FAIL(error, ORR_IO_FAILED, "the system gave no random bytes");
}

bool daemon__set_up_auth(daemon__auth *auth, const orr_daemon_desc *desc, const char *address,
                         orr_error *error) {
    if (desc->admin_token) {
        hash(orr_text(desc->admin_token), auth->token_hash);
        return true;
    }
    char secret[ORR_SECRET_BYTES + 1];
    if (!make_secret(secret, error)) {
        return false;
    }
    hash(orr_text(secret), auth->token_hash);
    secret[ORR_SECRET_BYTES] = '\n';
    orr_error problem = {.message = "HOME is not set"};
    if (orr_token_path(strrchr(address, ':') + 1, auth->token_path, sizeof auth->token_path) &&
        orr_replace_file(auth->token_path, secret, sizeof secret, true, &problem)) {
        orr_log_line(desc->log, "info", "the admin token is in %s", auth->token_path);
    } else {
        orr_log_line(desc->log, "warning",
                     "no one can be admin, as the token cannot be left in a file (%s); "
                     "set ORRERY_ADMIN_TOKEN",
                     problem.message);
        auth->token_path[0] = '\0';
    }
    return true;
}

void daemon__tear_down_auth(const daemon__auth *auth) {
    if (auth->token_path[0]) {
        unlink(auth->token_path);
    }
}

bool daemon__authenticate(const daemon__auth *auth, const orr_hello *hello, orr_arrival *arrival,
                          orr_error *error) {
    arrival->admin = hello->token.text != NULL;
    if (arrival->admin) {
        uint8_t digest[ORR_IDENTITY_BYTES];
        hash(hello->token, digest);
        if (CRYPTO_memcmp(digest, auth->token_hash, sizeof digest) != 0) {
            return ORR_FAIL(error, ORR_UNAUTHORIZED, "the token is not this server's admin token");
        }
    }
    arrival->identified = hello->guest.size > 0;
    if (arrival->identified) {
        hash(hello->guest, arrival->identity);
    }
    arrival->resuming = hello->resume.text != NULL;
    if (arrival->resuming) {
        memcpy(arrival->secret, hello->resume.text, ORR_MIN(hello->resume.size, ORR_SECRET_BYTES));
    } else if (!make_secret(arrival->secret, error)) {
        return false;
    }
    hash(arrival->resuming ? hello->resume : orr_text(arrival->secret), arrival->secret_hash);
    return true;
}
