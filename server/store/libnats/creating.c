// Making a stream that the servers and the account will take.
#include "link.h"

#include <string.h>

#define USUAL_STORAGE_BYTES (INT64_C(5) << 30) // to share out, if the account has no limit

enum {
    REPLICA_COUNT = 3,
    MIN_STREAM_BYTES = 1 << 20,
};

// An account has one set of limits, or one for each number of replicas.
static jsAccountLimits limits_for(const jsAccountInfo *account, int64_t replica_count) {
    for (int i = 0; i < account->TiersLen; i++) {
        if (strcmp(account->Tiers[i]->Name, replica_count == 1 ? "R1" : "R3") == 0) {
            return account->Tiers[i]->Limits;
        }
    }
    return account->Limits;
}

static natsStatus take_share(const store__link *link, uint32_t share_count, jsStreamConfig *config,
                             jsErrCode *code) {
    jsAccountInfo *account = NULL;
    natsStatus status = js_GetAccountInfo(&account, link->jetstream, NULL, code);
    if (status != NATS_OK) {
        return status;
    }
    jsAccountLimits limits = limits_for(account, config->Replicas);
    jsAccountInfo_Destroy(account);
    int64_t total_bytes =
        limits.MaxStore > 0 ? limits.MaxStore / config->Replicas : USUAL_STORAGE_BYTES;
    config->MaxBytes = ORR_MAX(total_bytes / share_count, 1);
    if (limits.StoreMaxStreamBytes > 0) {
        config->MaxBytes = ORR_MIN(config->MaxBytes, limits.StoreMaxStreamBytes);
    }
    config->Discard = js_DiscardNew; // or a full stream would drop its oldest worlds
    return NATS_OK;
}

static bool lacks_room(jsErrCode code) {
    return code == JSStorageResourcesExceededErr || code == JSInsufficientResourcesErr ||
           code == JSAccountResourcesExceededErr;
}

// Other streams may have reserved a part of the room, and a server does not say how much it has.
static natsStatus add_with_limit(const store__link *link, uint32_t share_count,
                                 jsStreamConfig config, jsErrCode *code) {
    natsStatus status = take_share(link, share_count, &config, code);
    for (bool goes_on = status == NATS_OK; goes_on; config.MaxBytes /= 2) {
        *code = 0;
        status = js_AddStream(NULL, link->jetstream, &config, NULL, code);
        goes_on = lacks_room(*code) && config.MaxBytes > MIN_STREAM_BYTES;
    }
    return status;
}

static natsStatus add(const store__link *link, uint32_t share_count, jsStreamConfig *config,
                      jsErrCode *code) {
    *code = 0;
    natsStatus status = js_AddStream(NULL, link->jetstream, config, NULL, code);
    return *code == JSStreamMaxBytesRequiredErr ? add_with_limit(link, share_count, *config, code)
                                                : status;
}

bool store__add_stream(store__nats *nats, const store__stream *stream, orr_error *error) {
    const store__link *link = (store__link *)nats;
    jsStreamConfig config;
    jsStreamConfig_Init(&config);
    config.Name = stream->name;
    config.Description = stream->description;
    config.Subjects = (const char *[]){stream->subjects[0], stream->subjects[1]};
    config.SubjectsLen = stream->subjects[1][0] ? 2 : 1;
    config.Storage = js_FileStorage;
    config.MaxAge = (int64_t)stream->max_age_ns;
    config.Duplicates = (int64_t)stream->remembers_ns;
    config.MaxMsgsPerSubject = stream->remembers_ns ? -1 : 1;
    config.Replicas = REPLICA_COUNT;
    jsErrCode code;
    natsStatus status = add(link, stream->share_count, &config, &code);
    if (code == JSStreamReplicasNotSupportedErr) {
        config.Replicas = 1;
        status = add(link, stream->share_count, &config, &code);
    }
    return code == JSStreamNameExistErr || store__check_jetstream(link, status, code, error);
}
