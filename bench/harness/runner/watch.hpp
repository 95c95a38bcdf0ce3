// Lets whoever started this process learn in which benchmark it crashed or hung.
#pragma once

#include "harness/runner/options.hpp"

namespace hipgauge::watch {

/// The longest that one repetition may take.
Nanoseconds patience(const Options& options);

/// From here on, the first line of the file that --watch names is the benchmark that is running, if any.
void open(const Options& options);

/// A benchmark begins. SIGALRM ends the process if it outlasts the patience.
void enter(const Entry& entry);
/// One begins in a child process, whose hang only ends that child.
void enter_child(const Entry& entry);
void leave();

}  // namespace hipgauge::watch
