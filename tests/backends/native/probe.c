/* Reports, in the message, what crossed the ABI. The operator's name says what to do. */
#include <opconform.h>
#include <stddef.h>

#define SAY(...) snprintf(call->message + strlen(call->message), OC_MESSAGE_SIZE - strlen(call->message), __VA_ARGS__)
#define IS(name) (strcmp(call->op, name) == 0)

int32_t opconform_abi_version(void) { return OC_ABI_VERSION; }

OcStatus opconform_start(OcLibrary *library) {
    static char state[] = "kept";
    if (library->option_count) {
        snprintf(library->message, OC_MESSAGE_SIZE, "plug in %s %s", library->options[0].name,
                 library->options[0].strings[0]);
        return OC_FAILED;
    }
    library->name = "probe", library->version = "2.5", library->device = "abacus";
    library->max_workers = 3, library->software_device = 1, library->tf32 = 1, library->state = state;
    return OC_OK;
}

static void say_tensors(OcCall *call, const OcTensor *const *tensors, int count) {
    for (int i = 0; i < count; i++) {
        const OcTensor *t = tensors[i];
        if (!t) {
            SAY("null;");
            continue;
        }
        SAY("%d/%d/%d on %d.%d+%d", t->dtype.code, t->dtype.bits, t->dtype.lanes, (int)t->device.device_type,
            t->device.device_id, (int)t->byte_offset);
        for (int axis = 0; axis < t->ndim; axis++) SAY(" %dx%d", (int)t->shape[axis], (int)t->strides[axis]);
        SAY(";");
    }
}

static OcStatus non_zero(OcCall *call) {
    const OcTensor *x = call->inputs[0];
    int64_t shape[] = {1, 0};
    for (int64_t i = 0; i < oc_count(x); i++) shape[1] += *(float *)oc_at(x, i) != 0;
    int64_t *found = (int64_t *)call->allocate(call, 0, 2, shape)->data;
    for (int64_t i = 0; i < oc_count(x); i++)
        if (*(float *)oc_at(x, i) != 0) *found++ = i;
    return OC_OK;
}

OcStatus opconform_forward(OcCall *call) {
    if (IS("non_zero")) return non_zero(call);
    if (IS("status")) return oc_report(call, (OcStatus)oc_int(call, "status", 0), "%s", oc_string(call, "why", ""));
    if (IS("allocate")) {
        int64_t shape[] = {oc_int(call, "length", 0), 1 << 20};
        call->allocate(call, (int32_t)oc_int(call, "index", 0), (int32_t)oc_int(call, "ndim", 2), shape);
    }
    if (IS("tensors")) say_tensors(call, call->inputs, call->input_count);
    if (IS("alignment")) SAY("%d", (int)((uintptr_t)call->inputs[0]->data % 64));
    if (IS("state")) SAY("%s", (const char *)call->state);
    if (IS("sizes"))
        SAY("%zu %zu %zu %zu", sizeof(OcTensor), sizeof(OcAttr), offsetof(OcCall, message),
            offsetof(OcLibrary, message));
    for (int i = 0; IS("attrs") && i < call->attr_count; i++) {
        const OcAttr *attr = &call->attrs[i];
        SAY("%s:%s", attr->name, attr->ints ? "ints" : attr->floats ? "floats" : "strings");
        for (int64_t k = 0; k < attr->count; k++) {
            if (attr->ints) SAY(" %lld", (long long)attr->ints[k]);
            if (attr->floats) SAY(" %g", attr->floats[k]);
            if (attr->strings) SAY(" %s", attr->strings[k]);
        }
        SAY(";");
    }
    return OC_OK;
}

OcStatus opconform_backward(OcCall *call, const OcTensor *const *cotangents, OcTensor *const *gradients) {
    say_tensors(call, cotangents, call->output_count);
    say_tensors(call, (const OcTensor *const *)gradients, call->input_count);
    return OC_UNSUPPORTED;
}
