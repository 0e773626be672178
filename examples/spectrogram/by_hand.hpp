#pragma once

#include <braid/device.hpp>
#include <cstddef>
#include <cstdint>
#include <string>

#include "feed.hpp"

namespace example::spectrogram {

enum class Launches : std::uint8_t {
  /// Each slot has a stream, and an event orders the running average between them.
  streams,
  /// The same with a graph for each slot, in which the event's wait and record are nodes.
  graphs,
  /// A graph for each slot, all in one stream: chunks do not overlap on the GPU, but need no event nodes.
  graphs_in_one_stream,
};

enum class Copies : std::uint8_t { by_engine, by_kernel };

struct Design {
  Launches launches;
  Copies copies;
  /// Chunks in flight.
  std::size_t depth;

  [[nodiscard]] std::string words() const {
    return std::string{launches == Launches::streams ? "streams" : "graphs"} +
           (launches == Launches::graphs_in_one_stream ? " in one stream" : "") +
           (copies == Copies::by_kernel ? ", copy kernels" : "") + ", depth " + std::to_string(depth);
  }
};

/// `with_braid`'s job, in chunks of `chunk_size` samples. `gpu` must be the current device.
/// It calls `write` on another thread.
void by_hand(braid::Device gpu, const Read& read, const Write& write, std::size_t chunk_size, Design design);

}  // namespace example::spectrogram
