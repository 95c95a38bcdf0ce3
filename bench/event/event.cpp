#include "harness/runner/catalogue.hpp"

namespace hipgauge {
namespace {

using Events = std::array<Event, enqueue_batch>;

void record(const Event& event, hipStream_t stream) { HIP_CHECK(hipEventRecord(event.get(), stream)); }

Event completed_event(hipStream_t stream) {
  Event event = make_event();
  record(event, stream);
  synchronise(stream);
  return event;
}

void create(Bench& bench, std::optional<unsigned> flags) {
  bench.sample([&](Timer& timer) {
    Events events;
    timer.time_each(events, [&](Event& event) {
      flags ? HIP_CHECK(hipEventCreateWithFlags(event.out(), *flags))
            : HIP_CHECK(hipEventCreate(event.out()));
    });
  });
}

void destroy(Bench& bench) {
  bench.sample([&](Timer& timer) {
    Events events;
    std::generate(events.begin(), events.end(), [] { return make_event(); });
    timer.time_each(events, [](Event& event) { event.destroy(); });
  });
}

void time_record(Bench& bench, hipStream_t stream, unsigned flags) {
  const Event event = make_event(flags);
  bench.time_enqueue(stream, [&] { record(event, stream); });
}

void record_in_crowd(Bench& bench, bool null_stream) {
  if (!on_amd && bench.budget().count) {
    throw NotCounted("with NVIDIA's driver, its count differs by up to half from process to process");
  }
  bench.device().prepare_for_many_streams();
  const std::vector<Stream> others = make_used_streams(64, hipStreamDefault);
  time_record(bench, null_stream ? nullptr : others.front().get(), hipEventDefault);
}

void round_trip(Bench& bench) {
  const Event event = make_event();
  bench.time([&, stream = bench.stream()] {
    record(event, stream);
    HIP_CHECK(hipEventSynchronize(event.get()));
  });
}

template <class Call>
auto on_completed_events(Call call) {
  return [call](Bench& bench) {
    const Event earlier = completed_event(bench.stream());
    const Event later = completed_event(bench.stream());
    bench.time_batch(query_batch, [&] { call(earlier.get(), later.get()); });
  };
}

const Registrar registrar([](Catalogue& catalogue) {
  constexpr std::string_view life = "hipEventCreate, hipEventCreateWithFlags or hipEventDestroy, in batches.";
  catalogue.add("event/create", {life, Suite::quick}, [](Bench& bench) { create(bench, std::nullopt); });
  catalogue.add("event/create/timing:off", {life},
                [](Bench& bench) { create(bench, hipEventDisableTiming); });
  catalogue.add("event/destroy", {life}, destroy);

  constexpr std::string_view recording = "hipEventRecord alone, in batches.";
  catalogue.add("event/record", {recording, Suite::quick},
                [](Bench& bench) { time_record(bench, bench.stream(), hipEventDefault); });
  catalogue.add("event/record/timing:off", {recording},
                [](Bench& bench) { time_record(bench, bench.stream(), hipEventDisableTiming); });
  const Traits crowded{.about = "hipEventRecord alone, in batches, while 64 blocking streams exist.",
                       .child = child::many_streams};
  catalogue.add("event/crowded/record/stream:null", crowded,
                [](Bench& bench) { record_in_crowd(bench, true); });
  catalogue.add("event/crowded/record/stream:blocking", crowded,
                [](Bench& bench) { record_in_crowd(bench, false); });
  catalogue.add(
      "event/round_trip",
      {.about = "hipEventRecord and hipEventSynchronize.", .suite = Suite::quick, .tail = Tail::reported},
      round_trip);

  constexpr std::string_view done = "The call on events that have completed, in batches.";
  catalogue.add("event/query", {done},
                on_completed_events([](hipEvent_t event, hipEvent_t) { HIP_CHECK(hipEventQuery(event)); }));
  catalogue.add("event/sync_completed", {done}, on_completed_events([](hipEvent_t event, hipEvent_t) {
                  HIP_CHECK(hipEventSynchronize(event));
                }));
  catalogue.add("event/elapsed_time", {done}, on_completed_events([](hipEvent_t earlier, hipEvent_t later) {
                  float milliseconds = 0;
                  HIP_CHECK(hipEventElapsedTime(&milliseconds, earlier, later));
                }));
});

}  // namespace
}  // namespace hipgauge
