/* A library that uses each function, field and status of ABI 1. */
#include "opconform.h"

static char device[32];

static float at(const OcTensor *tensor, int64_t position) { return *(const float *)oc_at(tensor, position); }

static int is(const OcCall *call, const char *op) { return strcmp(call->op, op) == 0; }

int32_t opconform_abi_version(void) { return OC_ABI_VERSION; }

OcStatus opconform_start(OcLibrary *library) {
    if (library->option_count != 1 || strcmp(library->options[0].name, "device")) {
        snprintf(library->message, sizeof library->message, "give the option device");
        return OC_FAILED;
    }
    snprintf(device, sizeof device, "%s", library->options[0].strings[0]);
    library->name = "frozen";
    library->version = "1.2.3";
    library->device = library->state = device;
    library->max_workers = library->software_device = library->tf32 = 1;
    return OC_OK;
}

static OcStatus leaky_relu(OcCall *call) {
    const OcTensor *x = call->inputs[0];
    if (call->input_count != 1 || call->output_count != 1 || x->device.device_type != 1 || x->byte_offset)
        return oc_report(call, OC_FAILED, "the call is not as the header describes it");
    float alpha = (float)oc_float(call, "alpha", 0), *out = call->outputs[0]->data;
    for (int64_t i = 0; i < oc_count(x); i++) out[i] = at(x, i) * (at(x, i) < 0 ? alpha : 1);
    return oc_report(call, OC_OK, "ran on %s", (const char *)call->state);
}

static OcStatus non_zero_of_vector(OcCall *call) {
    const OcTensor *x = call->inputs[0];
    int64_t shape[] = {1, 0};
    for (int64_t i = 0; i < oc_count(x); i++) shape[1] += at(x, i) != 0;
    if (call->outputs[0]->ndim != -1 || !call->allocate(call, 0, 2, shape)) return OC_FAILED;
    int64_t *index = call->outputs[0]->data;
    for (int64_t i = 0; i < oc_count(x); i++)
        if (at(x, i) != 0) *index++ = i;
    return OC_OK;
}

static OcStatus pad_vector(OcCall *call) {
    const OcAttr *pads = oc_attr(call, "pads");
    if (strcmp(oc_string(call, "mode", ""), "edge") || pads->count != 2) return OC_UNSUPPORTED;
    int64_t last = oc_count(call->inputs[0]) - 1;
    float *out = call->outputs[0]->data;
    for (int64_t i = 0; i < oc_count(call->outputs[0]); i++) {
        int64_t from = i - pads->ints[0];
        out[i] = at(call->inputs[0], from < 0 ? 0 : from > last ? last : from);
    }
    return OC_OK;
}

OcStatus opconform_forward(OcCall *call) {
    if (is(call, "norm") && oc_is(call->dtype, OC_INT, 32)) return oc_report(call, OC_TYPE_ERROR, "integers");
    if (!oc_is(call->dtype, OC_FLOAT, 32)) return oc_report(call, OC_UNSUPPORTED, "only float32");
    if (is(call, "norm") && oc_int(call, "axis", 0) >= call->inputs[0]->ndim) return OC_VALUE_ERROR;
    if (is(call, "leaky_relu")) return leaky_relu(call);
    if (is(call, "non_zero")) return non_zero_of_vector(call);
    if (is(call, "pad")) return pad_vector(call);
    if (is(call, "abs")) return OC_FAILED;
    if (is(call, "neg")) return OC_DEVICE_ERROR;
    return OC_UNSUPPORTED;
}

OcStatus opconform_backward(OcCall *call, const OcTensor *const *cotangents, OcTensor *const *gradients) {
    if (!is(call, "leaky_relu") || !oc_is(call->dtype, OC_FLOAT, 32)) return OC_UNSUPPORTED;
    const OcTensor *x = call->inputs[0];
    float alpha = (float)oc_float(call, "alpha", 0), *gradient = gradients[0]->data;
    for (int64_t i = 0; i < oc_count(x); i++) gradient[i] = at(cotangents[0], i) * (at(x, i) < 0 ? alpha : 1);
    return OC_OK;
}
