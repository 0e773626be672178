// Particles, and the physics of each material.
#pragma once

#include <braid/probe.hpp>
#include <braid/span.hpp>
#include <cmath>
#include <cstddef>
#include <cstdint>

namespace example::physics {

enum class Material : std::uint8_t { air, water, steel, plasma };
constexpr int materials = 4;

struct alignas(8) Particle {
  float position;
  float speed;
};

/// One tick of time, in small steps under the material's force.
struct Advance {
  template <class Force>
  BRAID_HOST_DEVICE static void integrate(Particle& particle, const Force& force) {
    constexpr int steps = 64;
    constexpr float dt = 1.0F / steps;
    for (int step = 0; step < steps; ++step) {
      particle.speed += force(particle.position, particle.speed) * dt;
      particle.position += particle.speed * dt;
    }
  }

  BRAID_HOST_DEVICE void operator()(std::size_t i, const Material* material, Particle* particles) const {
    Particle particle = particles[i];
    switch (material[i]) {
      case Material::air:
        BRAID_PROBE("air");
        integrate(particle, [](float /*x*/, float v) { return -1.0F - (0.1F * v * fabsf(v)); });
        break;
      case Material::water:
        BRAID_PROBE("water");
        integrate(particle, [](float x, float v) { return -0.2F * x - (v * (1.5F + sqrtf(fabsf(v)))); });
        break;
      case Material::steel:
        BRAID_PROBE("steel");
        integrate(particle, [](float x, float v) { return (-x * (2 + (x * x))) - (0.5F * v); });
        break;
      case Material::plasma:
        BRAID_PROBE("plasma");
        integrate(particle, [](float x, float v) { return -x - (v / (1 + (v * v))); });
        break;
    }
    particles[i] = particle;
  }
};

}  // namespace example::physics
