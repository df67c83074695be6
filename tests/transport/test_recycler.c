#include <protocol/buffer.h>

#include <criterion/criterion.h>
#include <string.h>

static orr_shared *recycle(orr_recycler *recycler, const char *text) {
    orr_shared *shared = orr_recycle(recycler, &(orr_buffer){(uint8_t *)text, strlen(text)});
    cr_assert_eq(shared->size, strlen(text));
    cr_assert_arr_eq(shared->data, text, shared->size);
    return shared;
}

Test(recycler, reuses_memory_that_nobody_else_holds) {
    orr_recycler recycler = {0};
    uintptr_t first = (uintptr_t)recycle(&recycler, "first");
    cr_assert_eq((uintptr_t)recycle(&recycler, "next"), first);
    recycle(&recycler, "one that is too long for that memory");
    orr_free_recycler(&recycler);
}

Test(recycler, leaves_alone_what_is_still_held) {
    orr_recycler recycler = {0};
    orr_shared *held = orr_shared_retain(recycle(&recycler, "first"));
    recycle(&recycler, "other");
    orr_free_recycler(&recycler);
    cr_assert_arr_eq(held->data, "first", held->size);
    orr_shared_release(held);
}
