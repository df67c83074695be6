#include "server_options.h"

#include <protocol/address.h>
#include <tools/secrets.h>

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define AT(member) ORR_MEMBER(server_options, member)

const orr_flag cli__server_flags[] = {
    {"listen", "HOST:PORT", AT(daemon.edge.address), "where to accept clients; port 0 picks one",
     "127.0.0.1:7777"},
    {"paused", NULL, AT(daemon.worlds.paused), "start paused"},
    {"grace", "SECONDS", AT(daemon.worlds.limits.grace_seconds),
     "how long a dropped client keeps its seat", "10", 0, 1e6},
    {"stall-timeout", "SECONDS", AT(daemon.edge.stall_timeout_seconds),
     "how long a client may read nothing of what waits for it", "30", 0.1, 1e6},
    {"no-io-uring", NULL, AT(daemon.edge.avoids_io_uring),
     "write to each client with a system call of its own"},
    {"stuck-after", "SECONDS", AT(daemon.worlds.stuck_seconds),
     "how long one tick may take before /healthz fails", "5", 0.01, 1e6},
    {"drain", "SECONDS", AT(daemon.drain_seconds),
     "how long to let the players finish after SIGTERM, taking no one new", "0", 0, 1e6},
    {"admin-token-file", "FILE", AT(admin_token_path),
     "holds the admin token, unless ORRERY_ADMIN_TOKEN does"},
    {"jwt-secret-file", "FILE", AT(jwt_secret_path),
     "players need a token that is signed with the secret in it"},
    {"jwt-keys", "FILE|URL", AT(daemon.issuer.keys),
     "players need a token that is signed with a key of this JWKS"},
    {"jwt-issuer", "TEXT", AT(daemon.edge.tokens.issuer), "what a token's iss must be"},
    {"jwt-audience", "TEXT", AT(daemon.edge.tokens.audiences),
     "what a token's aud must have; may be repeated, for any one of them", .joined = true},
    {"jwt-close-expired", NULL, AT(daemon.edge.closes_expired),
     "end a connection when its token expires"},
    {"metrics-token-file", "FILE", AT(metrics_token_path), "/metrics needs the token in it"},
    {"outbound-ca", "FILE", AT(daemon.issuer.ca_path),
     "the authorities to trust for --jwt-keys and --service (default: the system's)"},
    {"tls-cert", "FILE", AT(access.tls_certificate_path),
     "the certificate and its chain, as PEM; SIGHUP reads it again"},
    {"tls-key", "FILE", AT(access.tls_key_path), "its key, unless that is in the same file"},
    {"allow-plain", NULL, AT(access.allows_plain),
     "with a certificate, still take other machines without TLS"},
    {"allow-origin", "ORIGIN", AT(access.allowed_origins),
     "only these web pages and our own may connect; may be repeated", .joined = true},
    {"trusted-proxy", "ADDRESS[/BITS]", AT(access.trusted_proxies),
     "whose X-Forwarded-For is believed; may be repeated", .joined = true},
    {"max-players", "N", AT(daemon.worlds.limits.max_players), "in each world", "10000", 0, 1e7},
    {"max-connections", "N", AT(daemon.edge.max_connections),
     "in this server; admins may exceed it", "65536", 1, 1e7},
    {"max-connections-per-address", "N", AT(access.max_connections_per_address),
     "an IPv6 /64 counts as one address", "4096", 1, 1e7},
    {"hello-timeout", "SECONDS", AT(daemon.edge.hello_timeout_seconds),
     "how long a new connection may take to say hello", "10", 0.01, 1e6},
    {"max-message", "BYTES", AT(daemon.edge.max_message_bytes), "from a client", "16777215", 256,
     16777215},
    {"max-hello", "BYTES", AT(access.max_hello_bytes),
     "in the first message, before its client is known", "262144", 256, 16777215},
    {"max-half-read", "BYTES", AT(access.max_half_read_bytes),
     "in all clients' unfinished messages, and as many in unfinished hellos", "67108864", 65536,
     0x1p40},
    {"max-depth", "N", AT(daemon.edge.max_depth),
     "of maps and lists inside each other, in a client's message", "32", 2, 32},
    {"max-command-rate", "N", AT(daemon.worlds.limits.commands_per_second),
     "commands, queries and pings a second, from each client but admins", "1000", 0.01, 1e9},
    {"max-byte-rate", "BYTES", AT(daemon.worlds.limits.bytes_per_second),
     "a second, from each client but admins", "1048576", 1, 0x1p40, .whole = true},
    {"max-query-entities", "N", AT(daemon.worlds.limits.max_query_entities),
     "that a client may see and still query, unless it is an admin", "131072", 1, 0x1p28},
    {"query-budget", "N", AT(daemon.worlds.limits.query_budget),
     "entities that a world's queries may look over a second; more of them wait", "2000000", 1,
     0x1p40, .whole = true},
    {"max-backlog", "BYTES", AT(daemon.worlds.limits.max_backlog_bytes),
     "unread by a client, beyond its snapshot, before its deltas are skipped", "4194304", 1024,
     0x1p40},
    {"threads", "N", AT(daemon.thread_count),
     "for sockets, and as many for worlds (default: one for each core)", NULL, 1, 256},
    {0},
};

// The secrets last as long as the command line.
static bool read_secret(const orr_common_options *common, const char *flag, const char *path,
                        const char **secret, orr_error *error) {
    if (!path) {
        return true;
    }
    char *text = orr_read_secret_file(path, error);
    *secret = text;
    return text ? orr_free_with_line(common->line, text, error) : ORR_FAIL_IN(error, "%s", flag);
}

static bool read_secrets(const orr_common_options *common, server_options *options,
                         orr_error *error) {
    orr_daemon_desc *desc = &options->daemon;
    const char *variable = getenv("ORRERY_ADMIN_TOKEN");
    if (variable && variable[0]) {
        char *token = strdup(variable);
        desc->edge.admin_token = token;
        if (!orr_free_with_line(common->line, token, error)) {
            return false;
        }
    }
    if (!read_secret(common, "--admin-token-file", options->admin_token_path,
                     &desc->edge.admin_token, error) ||
        !read_secret(common, "--metrics-token-file", options->metrics_token_path,
                     &desc->metrics_token, error)) {
        return false;
    }
    if (!options->jwt_secret_path) {
        return true;
    }
    char *secret = orr_read_jwt_secret(options->jwt_secret_path, common->log, error);
    desc->edge.tokens.secret = secret;
    return secret && orr_free_with_line(common->line, secret, error);
}

static bool check_tokens(const orr_command_line *line, const server_options *options,
                         orr_error *error) {
    const orr_issuer_desc *issuer = &options->daemon.issuer;
    const orr_token_rules *rules = &options->daemon.edge.tokens;
    if (issuer->ca_path && access(issuer->ca_path, R_OK) != 0) {
        return ORR_FAIL(error, ORR_IO_FAILED, "--outbound-ca: %.200s: cannot read: %s",
                        issuer->ca_path, strerror(errno));
    }
    if (!issuer->keys) {
        const char *odd =
            orr_first_given(line, (const char *[]){"jwt-issuer", "jwt-audience", NULL});
        odd = options->daemon.edge.closes_expired ? "jwt-close-expired" : odd;
        return !odd || options->jwt_secret_path ||
               ORR_FAIL(error, ORR_BAD_ARGS, "--%s goes with --jwt-keys or --jwt-secret-file", odd);
    }
    if (!rules->issuer || !rules->audiences) {
        return ORR_FAIL(error, ORR_BAD_ARGS,
                        "--jwt-keys needs --jwt-issuer and --jwt-audience, since the same keys "
                        "may sign tokens for other applications");
    }
    return orr_check_issuer(issuer, error) || ORR_FAIL_IN(error, "--jwt-keys");
}

// Destroy the daemon's policy whatever this returns.
static bool complete_desc(const orr_common_options *common, server_options *options,
                          orr_error *error) {
    const orr_access_desc *access = &options->access;
    if (access->tls_key_path && !access->tls_certificate_path) {
        return ORR_FAIL(error, ORR_BAD_ARGS, "--tls-key goes with --tls-cert");
    }
    orr_access *policy = orr_create_access(access, error);
    time_t expiry = policy ? orr_certificate_expiry(policy) : 0;
    if (expiry && expiry < time(NULL)) {
        orr_log_line(common->log, "warning", "%s has expired, so clients will refuse it",
                     access->tls_certificate_path);
    }
    options->daemon.worlds.log = common->log;
    options->daemon.edge.policy = policy;
    options->daemon.worlds.limits.max_sessions_per_address = access->max_connections_per_address;
    return policy && check_tokens(common->line, options, error) &&
           read_secrets(common, options, error);
}

bool cli__check_server(const orr_common_options *common, server_options *options,
                       orr_error *error) {
    const char *address = options->daemon.edge.address;
    bool valid = complete_desc(common, options, error) &&
                 orr_parse_address(address, strlen(address), NULL, &(orr_address){0}, error);
    orr_destroy_access(options->daemon.edge.policy);
    return valid;
}

bool cli__run_server(const orr_common_options *common, server_options *options, orr_error *error) {
    bool ran = complete_desc(common, options, error) && orr_run_daemon(&options->daemon, error);
    orr_destroy_access(options->daemon.edge.policy);
    return ran;
}
