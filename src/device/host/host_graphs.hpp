#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "device/graph_backend.hpp"
#include "order/captures.hpp"

namespace braid::detail {

struct HostProgram;

/// An operation with its own copy of its arguments, to be run any number of times.
struct HostOperation {
  OpKind kind = OpKind::none;
  std::function<void()> work = nullptr;
  std::string name = {};
  NativeEvent event = nullptr;
  std::shared_ptr<const HostProgram> child = nullptr;
  /// A copy's or a fill's rows, which limit how it can be patched.
  Region to = {};
};

HostOperation host_operation(const Op& op);

/// What the host device's graphs need of its streams.
class HostStreams {
 public:
  virtual order::StreamId resolve(NativeStream stream) = 0;
  virtual order::StreamKind kind_of(order::StreamId stream) = 0;
  /// Runs an operation after `after`, and if `in_order` as the stream's next.
  virtual order::OperationId put(order::StreamId stream, const HostOperation& operation,
                                 const std::vector<order::OperationId>& after, bool in_order) = 0;

 protected:
  ~HostStreams() = default;
};

/// Capture and graphs on the host device.
class HostGraphs final : public GraphBackend {
 public:
  explicit HostGraphs(HostStreams& streams) : streams_(&streams) {}

  /// Calls `use` on the captures under their lock, and turns a violation into `CaptureError`.
  template <class F>
  auto with_captures(const F& use) {
    const std::scoped_lock lock{mutex_};
    try {
      return use(captures_);
    } catch (const order::Violation& violation) {
      throw capture_error(violation);
    }
  }
  /// Adds the operation to the stream's capture, if it has one.
  bool capture(order::StreamId stream, const HostOperation& operation);

  void begin_capture(NativeStream stream, CaptureMode mode) override;
  NativeGraph end_capture(NativeStream stream) override;
  std::optional<std::uint64_t> capture_of(NativeStream stream) override;
  bool bars_legacy_stream() override;

  NativeGraph create() override;
  void destroy(NativeGraph graph) noexcept override;
  NativeNode add(NativeGraph graph, const Op& op) override;
  void connect(NativeGraph graph, NativeNode from, NativeNode to, bool early) override;
  std::optional<LoopBody> add_loop(NativeGraph /*graph*/, const LoopSpec& /*loop*/) override { return std::nullopt; }

  std::vector<NativeNode> nodes(NativeGraph graph) override;
  std::vector<NativeNode> followers(NativeNode node) override;
  std::pair<OpKind, std::string> describe(NativeNode node) override;

  NativeExecutable instantiate(NativeGraph graph, bool uses_node_priorities) override;
  void destroy(NativeExecutable executable) noexcept override;
  void upload(NativeExecutable /*executable*/, NativeStream /*stream*/) override {}
  void launch(NativeExecutable executable, NativeStream stream) override;
  bool patch(NativeExecutable executable, NativeNode node, const Op& op, bool has_same_attributes) override;
  const char* update(NativeExecutable executable, NativeGraph graph) override;

 private:
  std::vector<order::OperationId> run(const HostProgram& program, order::StreamId stream,
                                      const std::vector<order::OperationId>& after);

  HostStreams* streams_;
  std::mutex mutex_;
  order::Captures captures_;
  std::map<order::CaptureId, NativeGraph> captured_;
};

}  // namespace braid::detail
