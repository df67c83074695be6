#include "auth.h"

#include <protocol/token.h>
#include <protocol/token_file.h>
#include <store/files.h>
#include <support/text.h>

#include <openssl/crypto.h>
#include <openssl/rand.h>
#include <openssl/sha.h>
#include <strings.h>

#define BEARER "Bearer "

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

bool edge__set_up_auth(edge__auth *auth, const orr_edge_desc *desc, const char *address,
                       orr_log_format log, orr_error *error) {
    auth->rules = desc->tokens;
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
        orr_log_line(log, "info", "the admin token is in %s", auth->token_path);
    } else {
        orr_log_line(log, "warning",
                     "no one can be admin, as the token cannot be left in a file (%s); "
                     "set ORRERY_ADMIN_TOKEN",
                     problem.message);
        auth->token_path[0] = '\0';
    }
    return true;
}

static bool has_hash(orr_string token, const uint8_t wanted[ORR_IDENTITY_BYTES]) {
    uint8_t digest[ORR_IDENTITY_BYTES];
    hash(token, digest);
    return CRYPTO_memcmp(digest, wanted, sizeof digest) == 0;
}

static bool is_bearer(const char *authorization, const uint8_t wanted[ORR_IDENTITY_BYTES]) {
    if (!authorization || strncasecmp(authorization, BEARER, strlen(BEARER)) != 0) {
        return false;
    }
    const char *token = authorization + strlen(BEARER);
    return has_hash(orr_text(token + strspn(token, " ")), wanted);
}

bool edge__is_admin_bearer(const edge__auth *auth, const char *authorization) {
    return is_bearer(authorization, auth->token_hash);
}

bool orr_is_bearer(const char *authorization, const char *token) {
    uint8_t wanted[ORR_IDENTITY_BYTES];
    hash(orr_text(token), wanted);
    return is_bearer(authorization, wanted);
}

static bool check_world(const orr_token *token, const orr_hello *hello, orr_error *error) {
    orr_string wanted = hello->world.text ? hello->world : orr_text(ORR_MAIN_WORLD);
    return !token->world.text || (!hello->match && orr_same_string(wanted, token->world)) ||
           ORR_FAIL(error, ORR_UNAUTHORIZED, "the token is only for the world \"%.*s\"",
                    ORR_QUOTED(token->world));
}

// A subject is hashed in another way than a guest's secret, so that no guest's secret can stand for
// a subject.
static bool take_claims(const orr_token *token, orr_arrival *arrival, orr_error *error) {
    uint8_t digest[SHA512_DIGEST_LENGTH];
    SHA512((const unsigned char *)token->subject.text, token->subject.size, digest);
    memcpy(arrival->identity, digest, sizeof arrival->identity);
    arrival->identified = true;
    arrival->spectator = token->is_spectator;
    uint8_t *claims = orr_zone_allocate(arrival->hello->body.zone, token->claims.size);
    if (!claims) {
        return ORR_FAIL_MEMORY(error);
    }
    memcpy(claims, token->claims.data, token->claims.size);
    arrival->claims = (orr_bytes){claims, (uint32_t)token->claims.size};
    return true;
}

static bool read_jwt(const edge__auth *auth, const orr_hello *hello, orr_arrival *arrival,
                     edge__verdict *verdict, orr_error *error) {
    if (!hello->token.text) {
        return ORR_FAIL(error, ORR_UNAUTHORIZED, "this server needs a token in hello");
    }
    orr_token token;
    bool is_read =
        auth->issuer
            ? orr_read_issued_token(auth->issuer, hello->token, auth->rules, &token, error)
            : orr_read_token(hello->token, &auth->rules, (double)time(NULL), &token, error);
    *verdict = (edge__verdict){token.expiry_seconds, token.lacks_key};
    bool valid =
        is_read && check_world(&token, hello, error) && take_claims(&token, arrival, error);
    orr_free_token(&token);
    return valid;
}

static bool identify(const edge__auth *auth, const orr_hello *hello, orr_arrival *arrival,
                     edge__verdict *verdict, orr_error *error) {
    arrival->admin = hello->token.text && has_hash(hello->token, auth->token_hash);
    if (!arrival->admin && (auth->rules.secret || auth->issuer)) {
        return read_jwt(auth, hello, arrival, verdict, error);
    }
    if (!arrival->admin && hello->token.text) {
        return ORR_FAIL(error, ORR_UNAUTHORIZED,
                        "the token is not this server's admin token, and its players need none");
    }
    arrival->identified = hello->guest.size > 0;
    if (arrival->identified) {
        hash(hello->guest, arrival->identity);
    }
    return true;
}

bool edge__authenticate(const edge__auth *auth, const orr_hello *hello, orr_arrival *arrival,
                        edge__verdict *verdict, orr_error *error) {
    if (!identify(auth, hello, arrival, verdict, error)) {
        return false;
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
