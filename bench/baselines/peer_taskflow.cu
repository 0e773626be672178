// Taskflow's CUDA graphs, whose edges are explicit.
#include <memory>
#include <taskflow/cuda/cudaflow.hpp>
#include <vector>

#include "baselines/peers.hpp"

namespace braid::bench {
namespace {

struct Written {
  Written(const Loop& loop, int iteration) {
    loop.for_each_step(iteration, [&](float* x, int step, float addend) {
      tf::cudaTask task = graph.kernel(loop.grid(), Loop::block, 0, loop.kernel, x, loop.size, addend, loop.cycles);
      if (step > 0) task.succeed(tasks.back());
      tasks.push_back(task);
    });
    executable = tf::cudaGraphExec{graph};
  }

  void patch(const Loop& loop, int iteration) {
    auto task = tasks.begin();
    loop.for_each_step(iteration, [&](float* x, int /*step*/, float addend) {
      executable.kernel(*task++, loop.grid(), Loop::block, 0, loop.kernel, x, loop.size, addend, loop.cycles);
    });
  }

  tf::cudaGraph graph;
  std::vector<tf::cudaTask> tasks;
  tf::cudaGraphExec executable;
};

}  // namespace

std::vector<Variant> with_taskflow(const Loop& loop) {
  const auto stream = std::make_shared<tf::cudaStream>();
  const auto kept = std::make_shared<Written>(loop, 0);
  // A graph that is patched before its upload stays slower.
  cudaGraphUpload(kept->executable.get(), stream->get());
  const bool changes = loop.changing != Changing::none;
  const auto written_anew = [=] {
    for (int iteration = 0; iteration < loop.iterations; ++iteration) stream->run(Written{loop, iteration}.executable);
    stream->synchronize();
  };
  const auto written_once = [=] {
    for (int iteration = 0; iteration < loop.iterations; ++iteration) {
      if (changes) kept->patch(loop, iteration);
      stream->run(kept->executable);
    }
    stream->synchronize();
  };
  return {{"Taskflow: written anew", written_anew},
          {changes ? "Taskflow: every node patched" : "Taskflow: unchanging", written_once}};
}

}  // namespace braid::bench
