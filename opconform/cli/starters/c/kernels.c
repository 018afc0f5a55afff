/* A library with one kernel: relu on float32. opconform.h documents the interface. */
#include "opconform.h"

int32_t opconform_abi_version(void) { return OC_ABI_VERSION; }

static int is_float32_relu(const OcCall *call) {
    return strcmp(call->op, "relu") == 0 && oc_is(call->dtype, OC_FLOAT, 32);
}

/* Inputs may be transposed, strided or reversed. oc_at follows the strides. */
static float element(const OcTensor *tensor, int64_t position) { return *(const float *)oc_at(tensor, position); }

OcStatus opconform_forward(OcCall *call) {
    if (!is_float32_relu(call)) return oc_report(call, OC_UNSUPPORTED, "only relu on float32");
    const OcTensor *x = call->inputs[0];
    const OcTensor *out = call->allocate(call, 0, x->ndim, x->shape);
    if (!out) return OC_FAILED;
    float *y = (float *)out->data;
    for (int64_t i = 0, count = oc_count(x); i < count; i++) y[i] = element(x, i) < 0 ? 0 : element(x, i);
    return OC_OK;
}

OcStatus opconform_backward(OcCall *call, const OcTensor *const *cotangents, OcTensor *const *gradients) {
    if (!is_float32_relu(call)) return oc_report(call, OC_UNSUPPORTED, "only relu on float32");
    const OcTensor *x = call->inputs[0];
    float *dx = (float *)gradients[0]->data;
    for (int64_t i = 0, count = oc_count(x); i < count; i++) dx[i] = element(x, i) > 0 ? element(cotangents[0], i) : 0;
    return OC_OK;
}
