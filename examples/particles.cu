// Particles cross several materials, each with physics of its own. Neighbours in memory are in
// different materials, so a plain kernel's warps run every path in turn; grouped by material, each
// warp runs one. Build with -DBRAID_PROBES to see how many lanes are active in each path.
#include <algorithm>
#include <array>
#include <braid/braid.hpp>
#include <braid/probe.hpp>
#include <cmath>
#include <cstdio>
#include <random>
#include <string>
#include <vector>

#include "comparison.hpp"
#include "plain/particles.hpp"
#include "problems/particles.hpp"
#ifdef __CUDACC__
#include "by_hand/particles.hpp"
#endif

namespace {

using namespace example::physics;
using braid::Buffer, braid::in, braid::inout;

void tick(braid::Flow& flow, const Buffer<Material>& where, Buffer<Particle>& particles) {
  flow.for_each_grouped(particles.size(), in(where), materials, Advance{}, in(where), inout(particles));
  flow.wait();
}

// The rest is the comparison.

/// What the probes have counted since the last call; nothing, in a build without them.
std::string take_lanes(braid::Device device) {
  std::string text;
  for (const braid::ProbeCount& probe : braid::take_probe_counts(device)) {
    std::array<char, 16> mean{};
    std::snprintf(mean.data(), mean.size(), " %.1f", probe.mean_lanes());
    text += (text.empty() ? "lanes of 32: " : ", ") + probe.label + mean.data();
  }
  return text;
}

bool is_near(const Particle& a, const Particle& b) {
  return std::fabs(a.position - b.position) < 1e-4F && std::fabs(a.speed - b.speed) < 1e-4F;
}

bool compare() {
  const braid::Device device = braid::Device::best();
  const std::size_t count = device.is_gpu() ? 8'000'000 : 20'000;
  std::vector<Material> material(count);
  std::vector<Particle> start(count);
  std::mt19937 random{1};
  std::uniform_real_distribution<float> any{-1, 1};
  for (std::size_t i = 0; i < count; ++i) {
    material[i] = static_cast<Material>(random() % materials);
    start[i] = {any(random), any(random)};
  }
  example::print_device(device);

  braid::Flow flow{device};
  Buffer<Material> where{device, count};
  Buffer<Particle> at_start{device, count};
  Buffer<Particle> particles{device, count};
  device.copy(material, where);
  device.copy(start, at_start);
  std::vector<Particle> expected = start;
  for (std::size_t i = 0; i < count; ++i) Advance{}(i, material.data(), expected.data());

  std::vector<example::Version> versions{plain(device, where, particles)};
#ifdef __CUDACC__
  if (device.is_gpu()) add_by_hand(versions, count, where.data(), particles.data());
#endif
  versions.push_back({example::Written::with_braid, "for_each_grouped", [&] { tick(flow, where, particles); }});

  std::vector<Particle> found(count);
  const auto reset = [&] {
    take_lanes(device);
    device.copy(at_start, particles);
  };
  const auto judge = [&] {
    device.copy(particles, found);
    return example::Verdict{std::equal(found.begin(), found.end(), expected.begin(), is_near), take_lanes(device)};
  };
  return example::compare_versions(versions,
                                   example::shortened_on_host(device, {.reset = reset, .judge = judge, .rounds = 31}));
}

}  // namespace

int main(int argc, char** /*argv*/) { return example::exit_status("particles", argc, compare); }
