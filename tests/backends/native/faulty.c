/* concat of one float32 or uint8 input, which is a copy, with the real fault that the option `fault` names. */
#include <opconform.h>
#include <pthread.h>
#include <stdlib.h>

int32_t opconform_abi_version(void) { return OC_ABI_VERSION; }

OcStatus opconform_start(OcLibrary *library) {
    library->state = strdup(library->options[0].strings[0]);
    return OC_OK;
}

static void *write_zero(void *address) {
    *(volatile float *)address = 0;
    return NULL;
}

static void copy_floats(const char *fault, const OcTensor *from, const OcTensor *to) {
    volatile float *x = from->data, *y = to->data;
    int64_t n = oc_count(from);
#define HAS(name) (strcmp(fault, name) == 0)
    int64_t written = HAS("skips-tail") ? n / 4 * 4 : n;
    for (int64_t i = 0; i < written; i++) {
        float value = *(float *)oc_at(from, i);
        if (HAS("accumulates"))
            y[i] += value;
        else if (HAS("keeps-larger"))
            y[i] = y[i] > value ? y[i] : value;
        else if (HAS("random"))
            y[i] = (float)(rand() >> 8 & 1);
        else if (HAS("rounds-by-alignment"))
            y[i] = value * (1 + 1e-7f * ((uintptr_t)x % 64 != 0));
        else if (!HAS("skips-zeros") || value != 0)
            y[i] = value;
    }
    if (HAS("reads-past-end")) (void)x[n];
    if (HAS("reads-before-start")) (void)x[-1];
    if (HAS("reads-a-row-past-end")) (void)x[n + 20000];
    if (HAS("ignores-negative-strides")) (void)x[n - 1];
    if (HAS("writes-past-end")) y[n] = 0;
    if (HAS("writes-before-start")) y[-1] = 0;
    if (HAS("writes-past-input")) x[n] = x[n];
    if (HAS("pads-to-cache-line"))
        for (volatile float *pad = y + n; (uintptr_t)pad % 64; pad++) *pad = 0;
    if (HAS("aligns-downward"))
        for (volatile float *pad = y; (uintptr_t)pad % 64;) *--pad = 0;
    if (HAS("changes-input")) *(float *)oc_at(from, n - 1) = -1;
    if (HAS("writes-between-elements")) x[1] = -1;
    if (HAS("writes-past-end-in-a-thread")) {
        pthread_t thread;
        pthread_create(&thread, NULL, write_zero, (void *)(y + n));
        pthread_join(thread, NULL);
    }
    if (HAS("runs-away"))
        for (;;) *y++ = 0;
    if (HAS("follows-null")) write_zero(NULL);
}

OcStatus opconform_forward(OcCall *call) {
    const char *fault = call->state;
    const OcTensor *x = call->inputs[0], *out = call->outputs[0];
    if (HAS("does-nothing")) return OC_OK;
    if (oc_is(x->dtype, OC_FLOAT, 32)) {
        copy_floats(fault, x, out);
        return HAS("writes-before-start") && oc_count(x) == 1 ? OC_VALUE_ERROR : OC_OK;
    }
    uint8_t *y = out->data;
    for (int64_t i = 0; i < oc_count(x); i++) y[i] = (HAS("accumulates") ? y[i] : 0) | *(uint8_t *)oc_at(x, i);
    return OC_OK;
}

OcStatus opconform_backward(OcCall *call, const OcTensor *const *cotangents, OcTensor *const *gradients) {
    copy_floats(call->state, cotangents[0], gradients[0]);
    return OC_OK;
}
