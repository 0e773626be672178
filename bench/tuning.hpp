#pragma once
// TEMPORARY
#include <cstdlib>
#include <sstream>
#include "kernels.hpp"
#include "signal.hpp"
namespace braid::bench {
inline void add_tuning(std::vector<Variant>& variants, const Signal& signal, int rounds, const char* name) {
  const char* text = std::getenv(name);
  if (!text) return;
  std::istringstream all{text};
  for (std::string spec; all >> spec;) {
    variants.push_back({"t " + spec, [spec, &signal, rounds] {
      PipelineOptions o; std::istringstream parts{spec}; std::vector<std::string> set;
      for (std::string p; std::getline(parts, p, ',');) {
        auto k = p.substr(0, p.find('=')), v = p.substr(p.find('=') + 1);
        if (k == "c") o.chunk_size = std::stoul(v) << 18;
        else if (k == "d") o.depth = std::stoul(v);
        else if (k == "t") o.max_threads = std::stoul(v);
        else { set.push_back("T_" + k); setenv(set.back().c_str(), v.c_str(), 1); }
      }
      churn_with_braid(signal.input(), signal.output(), rounds, o);
      for (auto& k : set) setenv(k.c_str(), "", 1);
    }});
  }
}
}
