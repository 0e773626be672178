// A tick with a thread for each particle, in the order of memory.
#pragma once

#include <braid/braid.hpp>
#include <memory>

#include "comparison.hpp"
#include "problems/particles.hpp"

namespace example::physics {

inline Version plain(braid::Device device, const braid::Buffer<Material>& where, braid::Buffer<Particle>& particles) {
  const auto stream = std::make_shared<braid::Stream>(device);
  return {Written::plainly, "a thread for each particle, in the order of memory", [&, stream] {
#ifdef __CUDACC__
            if (stream->device().is_gpu()) {
              launch_each(stream->native(), where.size(), Advance{}, where.data(), particles.data());
              return check(cudaStreamSynchronize(stream->native()));
            }
#endif
            stream->for_each(where.size(), Advance{}, braid::in(where), braid::inout(particles));
            stream->synchronize();
          }};
}

}  // namespace example::physics
