#include "harness/work/call_tree.hpp"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "harness/work/places.hpp"

namespace hipgauge {
namespace {

constexpr int no_node = -1;

struct Node {
  int parent = no_node;
  const Frame* frame = nullptr;
  /// Whether it stands for all that a system library did below one call.
  bool folds = false;
  std::size_t instructions = 0;
  std::size_t atomics = 0;
  std::size_t allocations = 0;
  std::size_t syscalls = 0;
};

class Tree {
 public:
  int child(int parent, const Frame* frame, bool folds = false) {
    const auto [found, is_new] = children_.try_emplace({parent, frame}, static_cast<int>(nodes_.size()));
    if (is_new) {
      nodes_.push_back({.parent = parent, .frame = frame, .folds = folds});
    }
    return found->second;
  }

  /// The node for a place in a function that was called from `caller`.
  int node_for(int caller, const Place& place) {
    if (caller != no_node) {
      const Node& above = nodes_[caller];
      // Functions without names cannot be told apart in two builds, so a run of them is one node.
      const bool nameless = place.function().empty() && above.frame == place.frames.front();
      if (nameless || (above.folds && place.is_system())) {
        return caller;
      }
    }
    int node = caller;
    for (const Frame* frame : place.frames) {
      node = child(node, frame, place.is_system());
    }
    return node;
  }

  Node& operator[](int index) { return nodes_[index]; }
  [[nodiscard]] const std::pmr::vector<Node>& nodes() const { return nodes_; }

 private:
  std::pmr::monotonic_buffer_resource memory_{mapped_memory()};
  std::pmr::vector<Node> nodes_{mapped_memory()};
  std::pmr::map<std::pair<int, const Frame*>, int> children_{&memory_};
};

/// The calls in progress, as one trace goes by.
class CallStack {
 public:
  explicit CallStack(Tree& tree) : tree_(tree) {}

  /// The node that this step, the next of the trace, belongs to.
  int follow(const Step& step, const Place& place) {
    // A return, a longjmp and an exception all leave the stack pointer above the return address.
    while (step.stack > calls_.back().return_slot) {
      calls_.pop_back();
    }
    if (std::exchange(after_call_, step.kind == Step::Kind::call)) {
      calls_.push_back({.return_slot = step.stack, .caller = calls_.back().node, .node = calls_.back().node});
    }
    if (place.kind == Place::Kind::stub &&
        calls_.back().node != no_node) {  // part of the line that called it
      return calls_.back().node;
    }
    if (calls_.back().entry != nullptr && !same_function(*calls_.back().entry, place)) {
      jump(step, place);
    }
    Call& call = calls_.back();
    if (call.entry == nullptr) {
      call.entry = &place;
      call.node = tree_.node_for(call.caller, place);
    } else if (!place.is_system() && !place.function().empty()) {
      call.node = tree_.node_for(call.caller, place);
    }
    return call.node;
  }

 private:
  struct Call {
    /// Where its return address lies. A tail call shares that with its caller.
    std::uintptr_t return_slot = UINTPTR_MAX;
    int caller = no_node;
    /// That of its latest step.
    int node = no_node;
    /// Null until it has had a step outside the stubs.
    const Place* entry = nullptr;
  };

  static bool same_function(const Place& one, const Place& other) {
    return one.function() == other.function() && one.library() == other.library();
  }

  /// The thread has come to another function, and not by a call.
  void jump(const Step& step, const Place& place) {
    const Call from = calls_.back();
    const bool stack_is_empty = step.stack == from.return_slot;
    if (from.entry->library() == place.library() && (!stack_is_empty || place.is_system())) {
      return;  // a part of the function that the compiler moved away, or one that is folded anyway
    }
    if (from.entry->kind == Place::Kind::dynamic_loader && stack_is_empty) {  // it has bound the real callee
      calls_.back().entry = nullptr;
      return;
    }
    // Going back to a function of the same chain of jumps makes a loop, and no deeper call.
    for (auto call = calls_.rbegin(); call != calls_.rend() && call->return_slot == from.return_slot;
         ++call) {
      if (call->entry != nullptr && same_function(*call->entry, place)) {
        calls_.erase(call.base(), calls_.end());
        return;
      }
    }
    calls_.push_back({.return_slot = from.return_slot, .caller = from.node, .node = from.node});
  }

  Tree& tree_;
  std::vector<Call> calls_{Call{}};
  bool after_call_ = false;
};

void add(const Trace& trace, const TreeSources& sources, Places& places, Tree& tree) {
  CallStack stack(tree);
  for (const Step& step : trace.steps) {
    const int node = stack.follow(step, places.at(step.address));
    tree[node].instructions += &trace == &sources.instructions ? 1 : 0;
    tree[node].atomics += &trace == &sources.atomics && step.counts_as_atomic ? 1 : 0;
    tree[node].allocations += &trace == &sources.allocations && step.counts_as_allocation ? 1 : 0;
    if (&trace == &sources.syscalls && step.counts_as_syscall) {
      ++tree[tree.child(node, places.system_call(step.syscall_number))].syscalls;
    }
  }
}

/// Without the nodes that hold nothing, which a trace leaves behind if only one of its counts is wanted.
std::string to_json(const std::pmr::vector<Node>& nodes) {
  std::pmr::monotonic_buffer_resource memory(mapped_memory());
  std::pmr::vector<char> wanted(nodes.size(), &memory);
  for (std::size_t i = nodes.size(); i-- != 0;) {
    const Node& node = nodes[i];
    wanted[i] = static_cast<char>(wanted[i] != 0 ||
                                  node.instructions + node.atomics + node.allocations + node.syscalls != 0);
    if (wanted[i] != 0 && node.parent != no_node) {
      wanted[node.parent] = 1;
    }
  }
  std::pmr::vector<int> new_index(nodes.size(), &memory);
  std::pmr::map<const Frame*, std::size_t> frame_index(&memory);
  std::string frames;
  std::string rows;
  int written = 0;
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    if (wanted[i] == 0) {
      continue;
    }
    const Node& node = nodes[i];
    const auto [frame, is_new] = frame_index.try_emplace(node.frame, frame_index.size());
    if (is_new) {
      const nlohmann::json row = nlohmann::json::array(
          {node.frame->function, node.frame->library, node.frame->file, node.frame->line});
      frames += frames.empty() ? "" : ",";
      frames += row.dump(-1, ' ', true, nlohmann::json::error_handler_t::replace);
    }
    rows += fmt::format("{}[{},{},{},{},{},{}]", rows.empty() ? "" : ",",
                        node.parent != no_node ? new_index[node.parent] : no_node, frame->second,
                        node.instructions, node.atomics, node.allocations, node.syscalls);
    new_index[i] = written++;
  }
  return fmt::format(R"({{"frames":[{}],"nodes":[{}]}})", frames, rows);
}

}  // namespace

std::string call_tree(const TreeSources& sources) {
  Places places;
  Tree tree;
  const std::array traces{&sources.instructions, &sources.atomics, &sources.allocations, &sources.syscalls};
  for (const auto* trace = traces.begin(); trace != traces.end(); ++trace) {
    if (std::find(traces.begin(), trace, *trace) == trace) {
      add(**trace, sources, places, tree);
    }
  }
  return to_json(tree.nodes());
}

std::string call_trees_json(const std::map<std::string, std::string>& tree_by_benchmark) {
  nlohmann::json frames = nlohmann::json::array();
  nlohmann::json benchmarks = nlohmann::json::object();
  std::map<std::string, std::size_t> frame_index;
  for (const auto& [name, text] : tree_by_benchmark) {
    if (text.empty()) {
      continue;
    }
    nlohmann::json tree = nlohmann::json::parse(text);
    std::vector<std::size_t> shared_index;
    for (const nlohmann::json& frame : tree.at("frames")) {
      const auto [found, is_new] = frame_index.try_emplace(frame.dump(), frames.size());
      if (is_new) {
        frames.push_back(frame);
      }
      shared_index.push_back(found->second);
    }
    for (nlohmann::json& node : tree.at("nodes")) {
      node.at(1) = shared_index.at(node.at(1).get<std::size_t>());
    }
    benchmarks[name] = std::move(tree.at("nodes"));
  }
  const nlohmann::json all{{"frames", std::move(frames)}, {"benchmarks", std::move(benchmarks)}};
  return all.dump(-1, ' ', true, nlohmann::json::error_handler_t::replace);
}

}  // namespace hipgauge
