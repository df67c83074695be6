// A dump is a header and then a function:
//
//     source, first line, last line, parameter count, variadic flag, slot count,
//     instructions, constants, upvalues, inner functions,
//     line steps, absolute lines, locals, upvalues' names
//
// Each list starts with its length. A length or a line has seven bits in each byte, highest first,
// and the top bit of its last byte is set. A string starts with its size plus 1, or 0 if absent.
#include "bytecode.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_INSTRUCTIONS = 1 << 14,
    MAX_NESTING = 200,    // as in Lua's parser
    ABSOLUTE_LINE = -128, // in place of a step
};

typedef struct {
    const uint8_t *next;
    size_t left;
    bool failed; // From then on, everything reads as 0.
    translate__blocks *blocks;
} reader;

void *translate__allocate(translate__blocks *blocks, size_t count, size_t size) {
    void *block = calloc(ORR_MAX(count, 1), ORR_MAX(size, 1));
    if (block && !ORR_PUSH(NULL, blocks, block)) {
        free(block);
        return NULL;
    }
    return block;
}

void translate__free_blocks(translate__blocks *blocks) {
    for (size_t i = 0; i < blocks->count; i++) {
        free(blocks->items[i]);
    }
    ORR_FREE_ARRAY(NULL, blocks);
}

static const uint8_t *take(reader *in, size_t size) {
    in->failed |= size > in->left;
    if (in->failed) {
        return NULL;
    }
    in->next += size;
    in->left -= size;
    return in->next - size;
}

static void read_bytes(reader *in, void *into, size_t size) {
    const uint8_t *bytes = take(in, size);
    if (bytes) {
        memcpy(into, bytes, size);
    }
}

static uint8_t read_byte(reader *in) {
    const uint8_t *byte = take(in, 1);
    return byte ? *byte : 0;
}

static uint32_t read_varint(reader *in) {
    uint32_t number = 0;
    for (uint8_t byte = 0; byte < 0x80 && !in->failed;) {
        in->failed = number >> 23 != 0;
        byte = read_byte(in);
        number = number << 7 | (byte & 0x7fU);
    }
    return in->failed ? 0 : number;
}

// Every item takes a byte at least, so a false length cannot ask for much memory.
static uint32_t read_length(reader *in) {
    uint32_t length = read_varint(in);
    in->failed |= length > in->left;
    return in->failed ? 0 : length;
}

static orr_string read_string(reader *in) {
    uint32_t size = read_varint(in);
    const char *text = size > 1 ? (const char *)take(in, size - 1) : NULL;
    return text ? (orr_string){text, size - 1} : (orr_string){""};
}

static void *allocate(reader *in, size_t count, size_t size) {
    void *block = translate__allocate(in->blocks, count, size);
    in->failed |= !block;
    return block;
}

static translate__bytecode decode(uint32_t bits) {
    translate__bytecode code = {bits & 0x7f,     .a = bits >> 7 & 0xff, .b = bits >> 16 & 0xff,
                                .c = bits >> 24, .k = bits >> 15 & 1,   .index = bits >> 15};
    if (code.opcode == OP_JMP) {
        code.immediate = (int32_t)(bits >> 7) - 0xffffff;
    } else if (code.opcode == OP_LOADI || code.opcode == OP_LOADF) {
        code.immediate = (int32_t)code.index - 0xffff;
    } else {
        code.immediate = (int32_t)(code.opcode >= OP_EQI ? code.b : code.c) - 0x7f;
    }
    return code;
}

static void read_code(reader *in, translate__function *function) {
    function->code_count = read_length(in);
    in->failed |= function->code_count > MAX_INSTRUCTIONS;
    function->code = in->failed ? NULL : allocate(in, function->code_count, sizeof *function->code);
    for (uint32_t i = 0; i < function->code_count && !in->failed; i++) {
        uint32_t bits = 0;
        read_bytes(in, &bits, sizeof bits);
        function->code[i] = decode(bits);
    }
}

static orr_lua_value read_text_constant(reader *in) {
    orr_string text = read_string(in);
    char *copy = allocate(in, text.size + 1, 1);
    if (!copy || memchr(text.text, '\0', text.size)) {
        return (orr_lua_value){ORR_LUA_UNKNOWN};
    }
    return (orr_lua_value){ORR_LUA_STRING, {.pointer = memcpy(copy, text.text, text.size)}};
}

static orr_lua_value read_constant(reader *in) {
    enum {
        NIL = 0x00,
        FALSE = 0x01,
        TRUE = 0x11,
        INTEGER = 0x03,
        FLOAT = 0x13,
        SHORT_STRING = 0x04,
        LONG_STRING = 0x14,
    };
    uint8_t tag = read_byte(in);
    orr_lua_value constant = {ORR_LUA_NIL};
    if (tag == FALSE || tag == TRUE) {
        constant = (orr_lua_value){ORR_LUA_BOOLEAN, {tag == TRUE}};
    } else if (tag == INTEGER || tag == FLOAT) {
        constant.type = tag == INTEGER ? ORR_LUA_INTEGER : ORR_LUA_FLOAT;
        read_bytes(in, &constant.word, sizeof constant.word);
    } else if (tag == SHORT_STRING || tag == LONG_STRING) {
        constant = read_text_constant(in);
    } else {
        in->failed |= tag != NIL;
    }
    return constant;
}

static void read_lines(reader *in, translate__function *function, uint32_t line) {
    in->failed |= read_length(in) != function->code_count;
    const int8_t *steps = (const int8_t *)take(in, function->code_count);
    uint32_t absolute_count = read_length(in);
    for (uint32_t i = 0; i < function->code_count && !in->failed; i++) {
        if (steps[i] == ABSOLUTE_LINE) {
            in->failed = absolute_count-- == 0;
            in->failed |= read_varint(in) != i;
            line = read_varint(in);
        } else {
            line = (uint32_t)((int64_t)line + steps[i]);
        }
        function->code[i].line = (int)line;
    }
    in->failed |= absolute_count != 0;
}

static void skip_names(reader *in) {
    for (uint32_t left = read_length(in); left > 0; left--) {
        read_string(in);
        read_varint(in);
        read_varint(in);
    }
    for (uint32_t left = read_length(in); left > 0; left--) {
        read_string(in);
    }
}

static void read_function(reader *in, translate__function *function, int depth) {
    orr_string source = read_string(in); // It starts with a character that says what kind it is.
    int mark = source.size > 0;
    snprintf(function->file, sizeof function->file, "%.*s", (int)source.size - mark,
             source.text + mark);
    uint32_t first_line = read_varint(in);
    read_varint(in);
    function->parameter_count = read_byte(in);
    function->is_variadic = read_byte(in);
    function->slot_count = read_byte(in);
    read_code(in, function);

    function->constant_count = read_length(in);
    function->constants = allocate(in, function->constant_count, sizeof *function->constants);
    for (uint32_t i = 0; i < function->constant_count && !in->failed; i++) {
        function->constants[i] = read_constant(in);
    }
    take(in, (size_t)read_length(in) * 3);

    // Closures are not translated, but the lines come after them.
    in->failed |= depth > MAX_NESTING;
    for (uint32_t left = read_length(in); left > 0 && !in->failed; left--) {
        read_function(in, &(translate__function){0}, depth + 1);
    }
    read_lines(in, function, first_line);
    skip_names(in);
}

static void read_header(reader *in) {
    static const char signature[] = "\x1bLua\x54\0\x19\x93\r\n\x1a\n\4\10\10";
    char found[sizeof signature] = "";
    int64_t integer = 0;
    double number = 0;
    read_bytes(in, found, sizeof signature - 1);
    read_bytes(in, &integer, sizeof integer);
    read_bytes(in, &number, sizeof number);
    read_byte(in); // the count of upvalues
    in->failed |=
        memcmp(found, signature, sizeof found) != 0 || integer != 0x5678 || number != 370.5;
}

translate__function *translate__read_function(translate__blocks *blocks, orr_bytes dump) {
    reader in = {dump.data, dump.size, .blocks = blocks};
    translate__function *function = allocate(&in, 1, sizeof *function);
    read_header(&in);
    if (!in.failed) {
        read_function(&in, function, 0);
    }
    return in.failed || function->code_count == 0 ? NULL : function;
}
