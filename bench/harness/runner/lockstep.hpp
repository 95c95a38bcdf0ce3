// Taking turns with other processes, as `hipgauge ab` directs over the socket that --lockstep names.
//
// This process opens with a JSON object that gives each benchmark's stage: the child that it runs in, or "".
// A stage that begins "alone:" is measured whole at its first turn, in a child that then ends.
// Each request is answered with one line, until the requests end.
//
//   prepare NAME        Start what NAME's stage needs. Nobody measures meanwhile.   Answer: ready
//   turn NAME CORE      One repetition, begun on this core (or -1).                 Answer: CORE WISH
//   sustain NAME CORE   The sustained repetition, after the last turn.              Answer: CORE WISH
//
// The answer to a turn has the core on which it ended, and whether the benchmark `needs` another turn,
// `takes` one if offered, or is `done`.
#pragma once

#include "harness/json.hpp"
#include "harness/runner/channel.hpp"
#include "harness/runner/child.hpp"

namespace hipgauge {

/// Adds every repetition of every benchmark that `results` does not have yet.
void measure_in_lockstep(const Selection& selection, const Options& options, Channel& director,
                         Runner& runner, Repetitions& results);

/// Health readings that do not count the other set-ups' processes as intruders.
Fields without_neighbours(Fields readings, const Options& options);

}  // namespace hipgauge
