// `server`, with which a test gives the inputs that clients would.
#include "testing/testing.h"

#include <orrery/admin.h>
#include <sim/admin.h>

script__server *script__check_server(lua_State *lua) {
    if (!lua_istable(lua, 1)) {
        script__raise(lua, "a method of the server is called with a colon, as in server:tick()");
    }
    return lua_touserdata(lua, lua_upvalueindex(1));
}

void script__suspend_test(lua_State *lua) {
    script__state *script = script__of(lua);
    if (script->frame != script->test) {
        script__raise(lua, "the server takes no input from inside world:each or a callback");
    }
    orr_sync(script->world);
    script__check(lua);
    script__poll_budget(&script->budget);
    script__stop_budget(&script->budget);
    orr_divert_errors(script->sim, NULL);
    script->frame = NULL;
    script->last_serial++;
}

// A new serial number expires the test's references, since the world has moved on.
void script__resume_test(lua_State *lua, const orr_error *refusal) {
    script__state *script = script__of(lua);
    ORR_ASSERT(!script->frame);
    script->frame = script->test;
    script->frame->serial = ++script->last_serial;
    script__update_dt(lua);
    orr_divert_errors(script->sim, &script->failure);
    script__start_budget(&script->budget, script->budget.seconds * SCRIPT__ONCE_BUDGETS);
    if (refusal) {
        script__raise(lua, "%s: %s", orr_status_name(refusal->code), refusal->message);
    }
}

static int join(lua_State *lua) {
    orr_rehearsal *rehearsal = script__check_server(lua)->rehearsal;
    lua_settop(lua, 3);
    bool has_claims = lua_istable(lua, 3);
    const char *guest = has_claims || lua_isnil(lua, 3) ? NULL : script__check_text(lua, 3);
    script__scratch scratch = script__open_scratch(lua);
    const void *args = script__read_value(&scratch, 2, orr_join_type(script__sim(lua)), NULL, NULL);
    orr_datum claims = has_claims ? script__read_datum(&scratch, 3) : (orr_datum){0};
    orr_error error;
    script__suspend_test(lua);
    uint32_t client = has_claims ? orr_rehearse_login(rehearsal, &claims, args, &error)
                                 : orr_rehearse_join(rehearsal, guest, args, &error);
    script__resume_test(lua, client ? NULL : &error);
    return script__push_client(lua, client);
}

static int resume_with_answer(lua_State *lua, const orr_answer *answer) {
    script__resume_test(lua, answer->error.code == ORR_OK ? NULL : &answer->error);
    if (answer->type) {
        script__push_value(lua, answer->type, answer->result);
    } else {
        script__push_datum(lua, answer->datum);
    }
    return 1;
}

static int send(lua_State *lua) {
    orr_rehearsal *rehearsal = script__check_server(lua)->rehearsal;
    uint32_t client = script__check_client(lua, 2);
    const char *name = script__check_text(lua, 3);
    const orr_command *command =
        orr_find_command(script__sim(lua), orr_text(name), &script__of(lua)->failure);
    script__check(lua);
    lua_settop(lua, 5);
    orr_rehearse_seeing(rehearsal, luaL_optnumber(lua, 5, 0));
    script__scratch scratch = script__open_scratch(lua);
    const void *args = script__read_value(&scratch, 4, command->args, NULL, NULL);
    script__suspend_test(lua);
    return resume_with_answer(lua, orr_rehearse_command(rehearsal, client, name, args));
}

static int send_as_admin(lua_State *lua) {
    orr_rehearsal *rehearsal = script__check_server(lua)->rehearsal;
    const char *name = script__check_text(lua, 2);
    const orr_command *command = orr_find_command_of(script__sim(lua), ORR_ADMIN_CLIENT,
                                                     orr_text(name), &script__of(lua)->failure);
    script__check(lua);
    lua_settop(lua, 3);
    script__scratch scratch = script__open_scratch(lua);
    const void *args = script__read_value(&scratch, 3, command->args, NULL, NULL);
    script__suspend_test(lua);
    return resume_with_answer(lua, orr_rehearse_admin_command(rehearsal, name, args));
}

static int give_input(lua_State *lua) {
    orr_rehearsal *rehearsal = script__check_server(lua)->rehearsal;
    uint32_t client = script__check_client(lua, 2);
    const orr_type *type = orr_input_signature(script__sim(lua)).type;
    if (!type) {
        script__raise(lua, "this game has no input stream: declare it with game.input");
    }
    lua_settop(lua, 4);
    orr_rehearse_seeing(rehearsal, luaL_optnumber(lua, 4, 0));
    script__scratch scratch = script__open_scratch(lua);
    const void *input = script__read_value(&scratch, 3, type, NULL, NULL);
    orr_error error;
    script__suspend_test(lua);
    bool taken = orr_rehearse_input(rehearsal, client, input, &error);
    script__resume_test(lua, taken ? NULL : &error);
    return 0;
}

static int tick(lua_State *lua) {
    orr_rehearsal *rehearsal = script__check_server(lua)->rehearsal;
    lua_Integer count = lua_isnone(lua, 2) ? 1 : script__check_between(lua, 2, 0, UINT32_MAX);
    script__suspend_test(lua);
    orr_rehearse_ticks(rehearsal, (uint64_t)count);
    script__resume_test(lua, NULL);
    return 0;
}

static int change_presence(lua_State *lua,
                           void (*input)(orr_rehearsal *rehearsal, uint32_t client)) {
    orr_rehearsal *rehearsal = script__check_server(lua)->rehearsal;
    uint32_t client = script__check_client(lua, 2);
    script__suspend_test(lua);
    input(rehearsal, client);
    script__resume_test(lua, NULL);
    return 0;
}

SCRIPT__VARIANT(leave, change_presence, orr_rehearse_leave)
SCRIPT__VARIANT(drop, change_presence, orr_rehearse_drop)
SCRIPT__VARIANT(come_back, change_presence, orr_rehearse_return)

static int kick_reason(lua_State *lua) {
    const orr_rehearsal *rehearsal = script__check_server(lua)->rehearsal;
    lua_pushstring(lua, orr_rehearsal_kick_reason(rehearsal, script__check_client(lua, 2)));
    return 1;
}

static int destination(lua_State *lua) {
    const orr_rehearsal *rehearsal = script__check_server(lua)->rehearsal;
    orr_destination sent = orr_rehearsal_destination(rehearsal, script__check_client(lua, 2));
    if (!sent.world) {
        return 0;
    }
    lua_newtable(lua);
    lua_pushstring(lua, sent.url);
    lua_setfield(lua, -2, "url");
    lua_pushstring(lua, sent.world);
    lua_setfield(lua, -2, "world");
    return 1;
}

static int listing(lua_State *lua) {
    orr_listing listed = orr_rehearsal_listing(script__check_server(lua)->rehearsal);
    if (!listed.meta) {
        return 0;
    }
    lua_newtable(lua);
    lua_pushboolean(lua, listed.open);
    lua_setfield(lua, -2, "open");
    if (listed.max_players) {
        lua_pushinteger(lua, listed.max_players);
        lua_setfield(lua, -2, "max_players");
    }
    script__push_datum(lua, listed.meta);
    lua_setfield(lua, -2, "meta");
    return 1;
}

static int finished(lua_State *lua) {
    const orr_datum *result = orr_rehearsal_result(script__check_server(lua)->rehearsal);
    lua_pushboolean(lua, result != NULL);
    script__push_datum(lua, result);
    return 2;
}

static int take_events(lua_State *lua) {
    orr_rehearsal *rehearsal = script__check_server(lua)->rehearsal;
    orr_signal wanted = lua_isnone(lua, 2) ? 0 : script__check_signal(lua, 2)->component;
    size_t count;
    const orr_event *events = orr_take_rehearsed_events(rehearsal, &count);
    lua_newtable(lua);
    for (size_t i = 0; i < count; i++) {
        if (wanted && events[i].signal != wanted) {
            continue;
        }
        const orr_type *type = script__shape_of(lua, events[i].signal)->type;
        lua_newtable(lua);
        lua_pushstring(lua, type->name);
        lua_setfield(lua, -2, "name");
        script__push_value(lua, type, events[i].args);
        lua_setfield(lua, -2, "args");
        script__push_entity(lua, events[i].about);
        lua_setfield(lua, -2, "about");
        script__push_client(lua, events[i].client);
        lua_setfield(lua, -2, "to");
        lua_rawseti(lua, -2, (lua_Integer)lua_rawlen(lua, -2) + 1);
    }
    return 1;
}

static int take_errors(lua_State *lua) {
    script__test *test = script__check_server(lua)->test;
    lua_newtable(lua);
    for (size_t i = 0; i < ORR_MIN(test->error_count, SCRIPT__MAX_TEST_ERRORS); i++) {
        lua_pushstring(lua, test->errors[i].message);
        lua_rawseti(lua, -2, (lua_Integer)i + 1);
    }
    test->error_count = 0;
    return 1;
}

void script__push_server(lua_State *lua, script__server *server) {
    static const luaL_Reg methods[] = {{"join", join},
                                       {"send", send},
                                       {"admin", send_as_admin},
                                       {"tick", tick},
                                       {"leave", leave},
                                       {"drop", drop},
                                       {"resume", come_back},
                                       {"events", take_events},
                                       {"errors", take_errors},
                                       {"kick_reason", kick_reason},
                                       {"input", give_input},
                                       {"destination", destination},
                                       {"listing", listing},
                                       {"finished", finished},
                                       {0}};
    lua_newtable(lua);
    lua_pushlightuserdata(lua, server);
    luaL_setfuncs(lua, methods, 1);
    lua_pushlightuserdata(lua, server);
    luaL_setfuncs(lua, script__server_world_methods, 1);
    script__guard_library(lua, "server");
}
