// Finding the admin token, and players' tokens.
#pragma once

#include <client/url.h>
#include <support/memory.h>

#include <limits.h>

typedef struct {
    char text[8192];       // empty if none was found
    char source[PATH_MAX]; // the variable or the file that held it
} admin_token;

// Finding none is no failure; a file that was named and cannot be read is.
bool find_admin_token(const orr_url *url, admin_token *token, orr_error *error);

// Whether it has the shape of a JWT.
bool is_player_token(const char *text);

typedef ORR_ARRAY_OF(char *) token_list;

// One on a line. Free the list afterwards, even after a failure.
bool read_player_tokens(const char *path, token_list *tokens, orr_error *error);
void free_player_tokens(token_list *tokens);
