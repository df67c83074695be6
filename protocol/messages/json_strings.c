#include <protocol/json_strings.h>

#include <errno.h>
#include <openssl/evp.h>
#include <stdlib.h>
#include <string.h>

bool orr_parse_number(orr_string text, bool is_float, msgpack_object *number) {
    msgpack_object read = {MSGPACK_OBJECT_POSITIVE_INTEGER};
    char *end;
    errno = 0;
    if (is_float) {
        read.type = MSGPACK_OBJECT_FLOAT64;
        read.via.f64 = strtod(text.text, &end);
    } else if (text.text[0] == '-') {
        read.type = MSGPACK_OBJECT_NEGATIVE_INTEGER;
        read.via.i64 = strtoll(text.text, &end, 10);
    } else {
        read.via.u64 = strtoull(text.text, &end, 10);
    }
    bool is_number = text.size > 0 && end == text.text + text.size && errno == 0 &&
                     !strpbrk(text.text, " \t\n\v\f\rxX");
    if (is_number) {
        *number = read;
    }
    return is_number;
}

bool orr_decode_base64(orr_string text, uint8_t *room, msgpack_object *bytes) {
    size_t padding = text.size - strcspn(text.text, "=");
    if (text.size % 4 != 0 || text.size > INT32_MAX || padding > 2 ||
        strspn(text.text + text.size - padding, "=") != padding) {
        return false;
    }
    int count = EVP_DecodeBlock(room, (const unsigned char *)text.text, (int)text.size);
    *bytes = (msgpack_object){MSGPACK_OBJECT_BIN,
                              .via.bin = {(uint32_t)count - (uint32_t)padding, (char *)room}};
    return count >= (int)padding;
}
