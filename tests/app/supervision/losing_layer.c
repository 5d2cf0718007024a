// A Vulkan layer that goes between a program and any driver, and answers as a driver does after a reset.
//
// LOSE_DEVICE  "slicer" or "view". Only a view's device makes images.
// LOSE_IN      The call that first reports the loss: "submit", "wait" or "buffer".
// LOSE_AFTER   How many such calls succeed before that.
// LOSE_WHEN    A pattern of file names. Calls count only while a file matches it.
// LOSS_LOG     A file that gets a line for each device that is lost.
#include <glob.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// The little of Vulkan's headers that a layer needs.
enum { INSTANCE_LINKS = 47, DEVICE_LINKS = 48, ERROR_DEVICE_LOST = -4 };
typedef void *(*Finder)(void *owner, const char *name);
typedef struct Link { struct Link *next; Finder in_instance, in_device; } Link;
typedef struct Chained { int type; struct Chained *next; int function; Link *link; } Chained;

typedef struct { void *table, *handle; Finder find; int draws, calls, is_lost; } Device;
static Device devices[64];
static int device_count;
static Finder find_in_instance;

#define BELOW(device, name, ...) ((int (*)(__VA_ARGS__))(device)->find((device)->handle, name))

// A device and its queues begin with the same pointer, which a later device may get again.
static Device *device_of(void *handle) {
    Device *device = devices + device_count - 1;
    while (device->table != *(void **)handle) device--;
    return device;
}

static int is_set_to(const char *variable, const char *value) { return !strcmp(getenv(variable), value); }

static int is_time(void) {
    glob_t found;
    if (glob(getenv("LOSE_WHEN"), 0, NULL, &found)) return 0;
    globfree(&found);
    return 1;
}

static int fails(Device *device, const char *call) {
    const char *role = device->draws ? "view" : "slicer";
    if (!device->is_lost && is_set_to("LOSE_IN", call) && is_set_to("LOSE_DEVICE", role) && is_time() &&
        device->calls++ >= atoi(getenv("LOSE_AFTER"))) {
        FILE *log = fopen(getenv("LOSS_LOG"), "a");
        fprintf(log, "%s\n", role);
        fclose(log);
        device->is_lost = 1;
    }
    return device->is_lost;
}

static Link *take_link(Chained *info, int type) {
    while (info->type != type || info->function != 0) info = info->next;
    Link *link = info->link;
    info->link = link->next;
    return link;
}

static int create_instance(Chained *info, void *allocator, void **made) {
    find_in_instance = take_link(info, INSTANCE_LINKS)->in_instance;
    return ((int (*)(void *, void *, void **))find_in_instance(NULL, "vkCreateInstance"))(info, allocator, made);
}

static int create_device(void *adapter, Chained *info, void *allocator, void **made) {
    Link *link = take_link(info, DEVICE_LINKS);
    int (*create)(void *, void *, void *, void **) = link->in_instance(NULL, "vkCreateDevice");
    int result = create(adapter, info, allocator, made);
    if (!result) devices[__sync_fetch_and_add(&device_count, 1)] = (Device){*(void **)*made, *made, link->in_device};
    return result;
}

static int create_image(void *handle, void *info, void *allocator, void *made) {
    Device *device = device_of(handle);
    device->draws = 1;
    return BELOW(device, "vkCreateImage", void *, void *, void *, void *)(handle, info, allocator, made);
}

static int create_buffer(void *handle, void *info, void *allocator, void *made) {
    Device *device = device_of(handle);
    if (fails(device, "buffer")) return ERROR_DEVICE_LOST;
    return BELOW(device, "vkCreateBuffer", void *, void *, void *, void *)(handle, info, allocator, made);
}

static int queue_submit(void *queue, uint32_t count, void *batches, uint64_t fence) {
    Device *device = device_of(queue);
    if (fails(device, "submit")) return ERROR_DEVICE_LOST;
    return BELOW(device, "vkQueueSubmit", void *, uint32_t, void *, uint64_t)(queue, count, batches, fence);
}

static int wait_semaphores(void *handle, void *info, uint64_t timeout) {
    Device *device = device_of(handle);
    int result = BELOW(device, "vkWaitSemaphores", void *, void *, uint64_t)(handle, info, timeout);
    return fails(device, "wait") ? ERROR_DEVICE_LOST : result;
}

static void *own_function(const char *name);

void *vkGetDeviceProcAddr(void *handle, const char *name) {
    void *own = own_function(name);
    return own ? own : device_of(handle)->find(handle, name);
}

void *vkGetInstanceProcAddr(void *instance, const char *name) {
    void *own = own_function(name);
    return own ? own : find_in_instance(instance, name);
}

static void *own_function(const char *name) {
    struct { const char *name; void *function; } own[] = {
        {"vkGetInstanceProcAddr", vkGetInstanceProcAddr}, {"vkGetDeviceProcAddr", vkGetDeviceProcAddr},
        {"vkCreateInstance", create_instance},            {"vkCreateDevice", create_device},
        {"vkCreateImage", create_image},                  {"vkCreateBuffer", create_buffer},
        {"vkQueueSubmit", queue_submit},                  {"vkWaitSemaphores", wait_semaphores},
    };
    for (size_t row = 0; row < sizeof own / sizeof *own; row++)
        if (!strcmp(name, own[row].name)) return own[row].function;
    return NULL;
}
