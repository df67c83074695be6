// What a rollback puts back.
#pragma once

#include "commands/buffer.h"

typedef struct {
    bool open;
    orr__savepoint commands;
    uint64_t generator;
    uint64_t timers_started;
    size_t component_count;
} orr__transaction;
