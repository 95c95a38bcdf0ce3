// Streams and events.
#include <algorithm>

#include "runtime.hpp"

using sim::call;
using sim::require;
using sim::Time;

struct ihipEvent_t {
  /// When the latest record took place. Shared with the queued work, which may outlive the event.
  std::shared_ptr<std::optional<Time>> time = std::make_shared<std::optional<Time>>(Time{});
};

namespace {

hipError_t create_stream(const char* name, hipStream_t* stream, unsigned flags, int priority) {
  return call(name, [&] {
    sim::spend(Time(2000));
    *stream = sim::create<ihipStream_t>("stream", {flags, std::clamp(priority, -1, 1)});
  });
}

hipError_t enqueue(const char* name, hipStream_t stream, const sim::Work& work) {
  return call(name, [&] { sim::submit(stream, work); });
}

}  // namespace

hipError_t hipStreamCreate(hipStream_t* stream) {
  return create_stream(__func__, stream, hipStreamDefault, 0);
}

hipError_t hipStreamCreateWithFlags(hipStream_t* stream, unsigned flags) {
  return create_stream(__func__, stream, flags, 0);
}

hipError_t hipStreamCreateWithPriority(hipStream_t* stream, unsigned flags, int priority) {
  return create_stream(__func__, stream, flags, priority);
}

hipError_t hipExtStreamCreateWithCUMask(hipStream_t* stream, uint32_t /*words*/, const uint32_t* /*mask*/) {
  return create_stream(__func__, stream, hipStreamDefault, 0);
}

hipError_t hipStreamDestroy(hipStream_t stream) {
  return sim::releasing_call(__func__, [&] {
    sim::finish(stream);
    sim::destroy(stream, "stream");
  });
}

hipError_t hipStreamSynchronize(hipStream_t stream) {
  return call(__func__, [&] { sim::finish(stream); });
}

hipError_t hipStreamQuery(hipStream_t stream) {
  return call(__func__, [&] { require(sim::queue(stream).pending.empty(), hipErrorNotReady); });
}

hipError_t hipStreamGetFlags(hipStream_t stream, unsigned* flags) {
  return call(__func__, [&] { *flags = sim::queue(stream).flags; });
}

hipError_t hipStreamGetPriority(hipStream_t stream, int* priority) {
  return call(__func__, [&] { *priority = sim::queue(stream).priority; });
}

hipError_t hipStreamIsCapturing(hipStream_t stream, hipStreamCaptureStatus* status) {
  return call(__func__, [&] {
    *status = sim::queue(stream).captured ? hipStreamCaptureStatusActive : hipStreamCaptureStatusNone;
  });
}

hipError_t hipStreamWaitEvent(hipStream_t stream, hipEvent_t event, unsigned /*flags*/) {
  return call(__func__,
              [&] { sim::submit(stream, {.gate = [time = event->time](Time, Time) { return *time; }}); });
}

hipError_t hipLaunchHostFunc(hipStream_t stream, hipHostFn_t function, void* data) {
  return enqueue(__func__, stream, {.effect = [=](Time) { function(data); }});
}

hipError_t hipStreamAddCallback(hipStream_t stream, hipStreamCallback_t callback, void* data,
                                unsigned /*flags*/) {
  return enqueue(__func__, stream, {.effect = [=](Time) { callback(stream, hipSuccess, data); }});
}

hipError_t hipStreamWriteValue32(hipStream_t stream, void* word, uint32_t value, unsigned /*flags*/) {
  return enqueue(__func__, stream, {.effect = [=](Time) { *static_cast<uint32_t*>(word) = value; }});
}

hipError_t hipStreamWaitValue32(hipStream_t stream, void* word, uint32_t value, unsigned /*flags*/,
                                uint32_t mask) {
  return enqueue(__func__, stream, {.gate = [=](Time, Time present) {
                   return (*static_cast<uint32_t*>(word) & mask) == value ? std::optional(present)
                                                                          : std::nullopt;
                 }});
}

hipError_t hipEventCreate(hipEvent_t* event) {
  return call(__func__, [&] { *event = sim::create<ihipEvent_t>("event"); });
}

hipError_t hipEventCreateWithFlags(hipEvent_t* event, unsigned /*flags*/) {
  return call(__func__, [&] { *event = sim::create<ihipEvent_t>("event"); });
}

hipError_t hipEventDestroy(hipEvent_t event) {
  return sim::releasing_call(__func__, [&] { sim::destroy(event, "event"); });
}

hipError_t hipEventRecord(hipEvent_t event, hipStream_t stream) {
  return call(__func__, [&] {
    event->time = std::make_shared<std::optional<Time>>();
    sim::submit(stream, {.effect = [time = event->time](Time end) { *time = end; }});
  });
}

hipError_t hipEventQuery(hipEvent_t event) {
  return call(__func__, [&] { require(event->time->has_value(), hipErrorNotReady); });
}

hipError_t hipEventSynchronize(hipEvent_t event) {
  return call(__func__, [&] { sim::wait_until([&] { return event->time->has_value(); }); });
}

hipError_t hipEventElapsedTime(float* milliseconds, hipEvent_t start, hipEvent_t stop) {
  return call(__func__, [&] {
    require(*start->time && *stop->time, hipErrorNotReady);
    const std::chrono::duration<double, std::milli> between = **stop->time - **start->time;
    *milliseconds = static_cast<float>(between.count() * sim::settings().event_scale);
  });
}
