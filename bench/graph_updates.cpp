// What it costs to give an executable of 50 nodes other arguments, in each of the ways.
#include <array>
#include <stdexcept>
#include <utility>

#include "graph_cases.hpp"
#include "loop_trial.hpp"

namespace braid::bench {
namespace {

constexpr int nodes = 50;
/// A run switches this many times between two versions, whose nodes add 1 and 2.
constexpr int changes = 50;

template <class Target>
auto launch_in(const Target& target, const Loop& loop, int addend) {
  return target.launch(loop.kernel, {loop.grid(), Loop::block}, inout(Span{loop.data, loop.size}), loop.size,
                       static_cast<float>(addend), loop.cycles);
}

Graph chain_of(const Loop& loop, int addend) {
  Graph graph{Device::gpu()};
  Node last = launch_in(graph, loop, addend);
  for (int step = 1; step < nodes; ++step) {
    const Node next = launch_in(graph, loop, addend);
    graph.edge(std::exchange(last, next), next);
  }
  return graph;
}

void update_in_place(Executable& executable, const Graph& graph) {
  const Update update = executable.try_update(graph);
  if (!update.in_place) throw std::runtime_error{"an update was refused: " + update.reason};
}

struct Way {
  std::string name;
  std::function<void(Executable&, int version)> change;
};

}  // namespace

void changing_an_executable(const Context& context) {
  LoopTrial trial{{}};
  const Loop& loop = trial.loop();
  const Stream stream = Stream::borrow(Device::gpu(), loop.stream);
  const std::array<Graph, 2> versions{chain_of(loop, 1), chain_of(loop, 2)};
  std::vector<Node> names(nodes);
  for (int i = 0; i < nodes; ++i) names[i] = versions[0].node(i);

  const std::vector<Way> ways{
      // The one node adds as much more as all of them do in the other ways.
      {"patch one node", [&](Executable& target,
                             int version) { launch_in(target.patch(names[nodes / 2]), loop, 1 + (version * nodes)); }},
      {"patch every node",
       [&](Executable& target, int version) {
         for (const Node node : names) launch_in(target.patch(node), loop, 1 + version);
       }},
      {"update from a graph", [&](Executable& target, int version) { update_in_place(target, versions[version]); }},
      {"build a graph and update from it",
       [&](Executable& target, int version) { update_in_place(target, chain_of(loop, 1 + version)); }},
      {"instantiate again", [&](Executable& target, int version) { target = Executable{versions[version]}; }}};

  std::deque<Executable> executables;
  std::vector<Variant> alone;
  for (const Way& way : ways) {
    Executable& executable = executables.emplace_back(versions[0]);
    alone.push_back({way.name, [&] {
                       for (int i = 0; i < changes; ++i) way.change(executable, i % 2);
                     }});
    trial.add(way.name, [&] {
      for (int i = 0; i < changes; ++i) {
        way.change(executable, i % 2);
        executable.launch(stream);
        stream.synchronize();
      }
    });
  }
  const std::array<Executable, 2> ready{Executable{versions[0]}, Executable{versions[1]}};
  trial.add("no change", [&] {
    for (int i = 0; i < changes; ++i) {
      ready[i % 2].launch(stream);
      stream.synchronize();
    }
  });

  // CUDA leaves part of a change to the next launch, which also shows that it took effect.
  context.report(trial.run("Changing a graph of 50 nodes, then launching it and waiting", "us", changes, 7,
                           1.5F * nodes * changes));
  context.report({"Changing a graph of 50 nodes, the calls alone", "us", measure(alone, {7, 1e6 / changes}), {}});
}

}  // namespace braid::bench
