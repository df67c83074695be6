// Finding the admin token.
#pragma once

#include <client/url.h>

#include <limits.h>

typedef struct {
    char text[8192];       // empty if none was found
    char source[PATH_MAX]; // the variable or the file that held it
} admin_token;

// Finding none is no failure; a file that was named and cannot be read is.
bool find_admin_token(const orr_url *url, admin_token *token, orr_error *error);
